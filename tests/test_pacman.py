"""`pacman` on the rover: whole missions, edited laws, teaching, the console and the commands."""

import json
import re
import time
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
import pytest

from autonomy.learning.runs import Run
from autonomy.learning.weights import WEIGHTS_FILE, load_weights, save_weights
from autonomy.pacman import training
from autonomy.pacman.controller import Pacman
from autonomy.pacman.domain import SHIPPED_LAWS, spoken
from autonomy.pacman.senses import BY_INSTRUMENT, SENSED
from benchmarks.pacman_rover import broken_rules, steps_of
from rover_sim import Action, Activity, Fleet, InputError, Mission, fly, load_scenario
from rover_sim.console.flight import Flight
from rover_sim.console.operations import Operations
from rover_sim.console.resuming import resume
from rover_sim.control.controller import controller_seed
from rover_sim.control.registry import parse_controller
from rover_sim.toolkit import ELECTRONICS, Feedback, Overlay, Sketch, cautions
from tests.console_driver import Operator

DOCS = (Path(__file__).parents[1] / "docs/pacman.md").read_text("utf-8")


def short(name="nominal", **changes):
    return load_scenario(name, **{"sols": 2} | changes)


def uses(mission, instrument):
    orders = mission.orders
    return int(((orders["activity"] == Activity.OBSERVE) & (orders["instrument"] == instrument)).sum())


@pytest.mark.parametrize("weights", [None, "none"])
def test_no_command_breaks_a_rule_whatever_the_policy(weights):
    pacman, taken = Pacman(weights=weights), set()
    fleet = Fleet([short(), short(rover="mmrtg", start="2018-01-01"), short("wheel-fault")])
    for flying, before, actions, after in steps_of(pacman, fleet):
        assert [
            rule for rule, each in broken_rules(before, actions, after).items() if each[flying].any()
        ] == []
        taken.update(actions.tolist())
    assert {Action.TARGET_0, Action.DEPLOY_ARM, Action.RELAY, Action.INSTRUMENT_3} <= taken


def test_it_replans_round_a_fault_and_recovers():
    mission = fly("instrument-fault", "pacman")
    assert mission.outcome.recovered and mission.outcome.science > 5
    assert {Activity.RESET, Activity.PURGE} <= set(mission.orders["activity"].tolist())


def test_a_mission_flies_the_same_alone_and_in_a_batch():
    scenarios, pacman = [short(sols=1), short(sols=1, rover="mmrtg")], Pacman(weights="none")
    pacman.reset_batch(np.array([controller_seed(each.seed) for each in scenarios]))
    list(steps_of(pacman, fleet := Fleet(scenarios)))
    alone = [fly(each, Pacman(weights="none")).outcome.digest for each in scenarios]
    assert [each.digest for each in fleet.outcomes] == alone


def test_the_shipped_goals_can_be_reached_from_any_sensed_state():
    pacman, rng = Pacman(), Random(0)
    planner, laws = pacman.domain.planner, pacman.domain.laws
    for _ in range(2):
        values = {fluent: rng.choice(name.values) for fluent, name in laws.fluents.items()}
        start = planner.transitions.state(
            values | {"has_target": "true", "more_targets": "true", "data": "true"}
        )
        for goal in laws.goals:
            plan = planner.plan(start, goal, pacman.learner.policy, rng)
            end = plan[-1].after if plan else start
            assert all(end[place] in allowed for place, allowed in goal.wanted)


def test_the_documented_edit_changes_the_flight(write):
    added = re.search(r"```\n(% Added.*?)```", DOCS, re.DOTALL)[1]
    path = write("mine.bc", SHIPPED_LAWS.read_text() + added)
    assert uses(fly(short(), "pacman"), 3) > 0
    pacman = Pacman(path)
    mission, drilled = Mission(short(sols=3)), set()
    seen = mission.observe()
    while not mission.done:
        if (command := pacman.act(seen)).instrument == 3:
            assert seen.instrument_uses[2] > 0
            drilled.add(int(seen.target_ids[0]))
        seen = mission.step(command)
    assert len(drilled) == 1 and pacman.domain.remembered == ["bit_worn"]


def test_every_sensed_fluent_is_documented():
    names = {each.partition("(")[0] for each in (*SENSED, *BY_INSTRUMENT)}
    assert names <= set(re.findall(r"`(\w+)[`(]", DOCS))


def test_a_rover_without_some_of_the_laws_instruments_uses_the_rest():
    mission = fly(short(rover={"extends": "solar", "instruments": ["microscope"]}), "pacman")
    assert mission.outcome.science > 0 and not [each for each in mission.events if each.kind == "refused"]


def test_feedback_is_saved_and_changes_later_flights(write):
    pacman, mission = Pacman(memory="mine.safetensors"), Mission(short(sols=5, seed=2))
    seen = mission.observe()
    while not mission.done:
        if (command := pacman.act(seen)).instrument == 3:
            pacman.receive(Feedback(False))
            command = pacman.act(seen)
            assert command.instrument != 3
        seen = mission.step(command)
    assert uses(fly(short(), "pacman,memory=mine.safetensors"), 3) == 0 < uses(fly(short(), "pacman"), 3)


def test_teaching_goes_on_from_a_memory_file_as_if_it_had_never_stopped(write):
    mission, unbroken = Mission(short()), Pacman(memory="unbroken.safetensors")
    for number in range(6):
        for pacman in (unbroken, Pacman(memory="reloaded.safetensors")):
            pacman.reset(0)
            command = pacman.act(mission.observe())
            pacman.receive(Feedback(number % 2 == 0))
        for _ in range(3):
            mission.step(command)
    reloaded = Pacman(memory="reloaded.safetensors").learner
    assert reloaded.heard == unbroken.learner.heard and len(reloaded.heard) > 2
    assert Path("reloaded.safetensors").read_bytes() == Path("unbroken.safetensors").read_bytes()

    edited = write("mine.bc", SHIPPED_LAWS.read_text() + "fluent dusty. inertial dusty.")
    carried = Pacman(edited, memory="reloaded.safetensors").learner
    assert carried.preferences == reloaded.preferences and carried.heard == []


def test_a_file_that_holds_weights_but_no_list_of_lessons_opens(write):
    arrays = {"critic": np.zeros((1, 1)), "habits": np.zeros((1, 1)), "lessons": np.full((1, 1), -6.0)}
    save_weights(Path("mine.safetensors"), "pacman", arrays, {"features": ["always"], "actions": ["drive"]})
    learner = Pacman(memory="mine.safetensors").learner
    assert learner.preferences["drive"] == {"always": -6} and learner.heard == []


def test_it_stops_heating_as_soon_as_the_chill_is_off():
    pacman, mission, heated_c = Pacman(), Mission(short("thermal-fault")), []
    seen = mission.observe()
    while not mission.done:
        if (command := pacman.act(seen)).activity == Activity.HEAT:
            heated_c.append(seen.electronics_c)
        seen = mission.step(command)
    assert heated_c and max(heated_c) < mission.scenario.rover.thermal[ELECTRONICS].fatal_low_c + 8


@pytest.mark.parametrize("typed", ["pacman", "pacman+filter", "pacman,memory=mine.safetensors"])
def test_lessons_outlast_a_rewind_and_a_saved_flight(write, typed):
    def teach(operations):
        """Returns how many lessons the controller then knows."""
        operations.reply = None
        operations.tell(Feedback(True))
        while not operations.reply:
            time.sleep(0.001)
            operations.advance(0)
        return len(load_weights(operations.reply.says.partition("Saved in ")[2], "pacman").about["heard"])

    def fly_on(operations):
        operations.flight.step(Action.SLEEP)
        operations.seek(operations.last_h)

    operations = Operations(Flight(short()), parse_controller(typed))
    operations.paused = True
    for _ in range(40):
        fly_on(operations)
    assert teach(operations) == 1
    operations.seek(0)
    assert teach(operations) == 2 and len(operations.log) == 1
    resumed = resume(operations.record(), Path("saved"))
    operations.close()
    for _ in range(20):
        fly_on(resumed)
    assert teach(resumed) == 3
    resumed.close()


def test_in_the_console_the_keys_judge_the_action_on_show(write, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    operations = Operations(Flight(short()), parse_controller("pacman"))
    operations.paused = True
    operator = Operator().fly(operations)

    def step():
        steps = len(operations.log)
        operator.press(".")
        while len(operations.log) == steps:  # drawing frames would starve the controller's thread
            assert operations.helm.automatic, operations.notices.latest
            operations.advance(0)
        operator.wait()

    def step_until(words):
        while f"Y or N to {words}?" not in operator.screen_text:
            step()

    step_until("context image")  # it is over in one step, so the next action is already due
    assert "context image → deploy arm" in operator.screen_text
    operator.press("y")
    operator.wait_until(lambda: "Yes to context image" in operator.screen_text)
    step_until("drill")
    operator.press("n")
    operator.wait_until(lambda: "No to drill" in operator.screen_text)
    step()
    assert uses(operations.flight.mission, 3) == 1
    (saved,) = Path("runs").glob("pacman-*.safetensors")
    lessons = Pacman(weights=saved).learner.preferences
    assert lessons["use(drill)"]["always"] < 0 <= lessons["use(context_image)"]["always"]
    operations.close()


def test_cues_with_nothing_to_judge_save_nothing(write):
    pacman = Pacman()
    pacman.receive(Feedback(True))
    pacman.act(Mission(short()).observe())
    pacman.receive(Sketch(((0.0, 0.0),)))
    assert "not sketches" in pacman.explain().says and not Path("runs").exists()
    assert pacman.explain().gauges[0].label == spoken(pacman.executives[0].plan[0].action)


def test_bad_weights_are_refused_and_left_alone(write):
    arrays = {"critic": np.zeros((1, 1)), "habits": np.full((1, 1), np.nan), "lessons": np.zeros((1, 1))}
    save_weights(Path("nan.safetensors"), "pacman", arrays, {"features": ["always"], "actions": ["drive"]})
    with pytest.raises(InputError, match=r"nan\.safetensors: .*not finite"):
        Pacman(weights="nan.safetensors")
    with pytest.raises(InputError, match=r"notes\.txt: is damaged"):
        Pacman(memory=write("notes.txt", "mine"))


def test_rover_laws_copies_checks_and_reports(rover):
    assert rover("laws", "--out", "mine.bc").status == 0
    assert "already exists" in rover("laws", "--out", "mine.bc").err
    assert "drive" in json.loads(rover("laws", "mine.bc", "--json").out)["plans"]["study"]
    assert "occurs(drive,T)" in rover("laws", "mine.bc", "--asp").out
    Path("few.bc").write_text("fluent imaged. inertial imaged.\naction drive.\ngoal look: imaged.")
    for command in (("laws", "few.bc"), ("run", "nominal", "-c", "pacman,laws=few.bc")):
        result = rover(*command)
        assert result.status == 2 and "few.bc, line 3: goal look is impossible" in result.err


@pytest.fixture
def train(rover, write, monkeypatch):
    for name, value in (("_REHEARSED", 300), ("_TOGETHER", 1), ("SUMMARISED", 1)):
        monkeypatch.setattr(training, name, value)
    write("tiny.yaml", "extends: nominal\nsols: 1\ntiles: 1\nsites: [meridiani]\nrovers: [solar]")
    return partial(rover, "train", "pacman", "--recipe", "tiny.yaml", "--missions", 2)


@pytest.mark.parametrize("feedback", [0, 1])
def test_training_moves_the_actor_and_the_critic(train, feedback):
    assert json.loads(train("--feedback", feedback, "--out", "out", "--json").out)["missions"] == 2
    pacman = Pacman(weights="out")
    assert any(pacman.learner.habits.values.values())
    assert any(pacman.learner.habits.preferences["drive"].values())
    assert cautions(pacman, "pacman", [short().rover]) == []
    assert "flew mmrtg" in cautions(pacman, "pacman", [short(rover="mmrtg").rover])[0]
    assert "different feedback" in train("--feedback", 0.5, "--out", "out").err


def test_interrupted_training_resumes_to_the_same_weights(train, monkeypatch):
    def keep_and_stop(run, state):
        keep(run, state)
        raise KeyboardInterrupt

    keep, half = Run.keep, partial(train, "--feedback", 0.5, "--out")
    assert half("whole").status == 0
    monkeypatch.setattr(Run, "keep", keep_and_stop)
    for _ in range(2):  # each flies one more mission
        assert "The same command goes on" in half("parts").err
    assert half("parts").status == 0
    assert Path("parts", WEIGHTS_FILE).read_bytes() == Path("whole", WEIGHTS_FILE).read_bytes()


def test_training_from_other_weights_under_the_same_name_is_another_run(train):
    assert train("--weights", "none", "--out", "first").status == 0
    Path("start.safetensors").write_bytes(Path("first", WEIGHTS_FILE).read_bytes())
    assert train("--weights", "start.safetensors", "--out", "second").status == 0
    Path("start.safetensors").write_bytes(Path("second", WEIGHTS_FILE).read_bytes())
    assert "different weights" in train("--weights", "start.safetensors", "--out", "second").err


def test_a_key_is_not_counted_against_a_choice_that_was_never_on_show(write):
    def press():
        operations.reply = None
        operations.tell(Feedback(False))
        while not operations.reply:
            time.sleep(0.001)
            operations.advance(0)
        return operations.reply.says

    flight = Flight(short())
    while not flight.latest.observation.allows(Action.TARGET_0):
        flight.step(Action.SLEEP)
    flight.step(Action.SLEEP, "pacman", Overlay("Y or N to something else?"))
    operations = Operations(flight, parse_controller("pacman"))
    operations.paused = True
    assert press().startswith("Not counted") and not Path("runs").exists()
    assert press().startswith("No to")
    operations.close()
