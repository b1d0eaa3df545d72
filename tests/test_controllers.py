"""The baselines, and users' controllers."""

import json
import sys
from importlib.metadata import EntryPoint

import numpy as np
import pytest

from rover_sim import Action, Fleet, Mission, fly, load_controller, load_scenario
from rover_sim.control import registry
from rover_sim.control.controller import controller_seed
from tests.missions import small_scenario

BASELINES = ("random", "greedy", "safe-mode", "flight-rules")
MINE = """
from rover_sim import Command

class Wanderer:
    def __init__(self, heading_deg=0, blind=False):
        self.command = Command.drive(heading_deg, blind=blind)

    def act(self, observation):
        print("thinking")
        return self.command if observation.time_h < 3 else Command("sleep")

class Forgetful:
    def act(self, observation):
        pass

class Misspelt:
    def act(self, observation):
        return self.decide(observation)

    def decide(self, observation):
        return observation.batery_fraction

class Seedless(Wanderer):
    def reset(self):
        pass

class Inert:
    pass
"""


@pytest.mark.parametrize("name", BASELINES)
def test_a_baseline_flies_a_batch_as_it_flies_each_mission_and_is_never_refused(name):
    scenarios = [
        load_scenario(each) for each in ("compound", "communication-loss", "sand-trap", "sensor-fault")
    ]
    fleet, controller = Fleet(scenarios), load_controller(name)
    controller.reset_batch(np.array([controller_seed(scenario.seed) for scenario in scenarios]))
    observations = fleet.observe()
    while not fleet.done.all():
        observations = fleet.step(controller.act_batch(observations))
    assert fleet.outcomes == [fly(scenario, name).outcome for scenario in scenarios]
    assert [outcome.refusals for outcome in fleet.outcomes] == [0, 0, 0, 0]


def test_random_follows_its_seed():
    def actions(seed):
        mission, controller = Mission(small_scenario()), load_controller("random")
        controller.reset(seed)
        return [controller.act(mission.step(Action.SLEEP)) for _ in range(40)]

    assert actions(1) == actions(1) != actions(2)
    assert len(set(actions(1))) > 10


def test_thresholds_change_what_flight_rules_does():
    timid = "flight-rules,morning_battery=1,evening_battery=1"
    assert fly("nominal", timid).outcome.science < 0.5 * fly("nominal", "flight-rules").outcome.science


def test_reset_is_called_once_before_the_first_step_and_not_with_the_scenarios_seed():
    calls = []

    class Recorder:
        reset = calls.append

        def act(self, observation):
            calls.append("act")
            return Action.SLEEP

    fly(small_scenario(sols=2 / 96, seed=5), Recorder())
    assert calls == [controller_seed(5), "act", "act"] and controller_seed(5) != 5


def test_a_controller_in_a_file_takes_parameters_and_a_label_and_cannot_spoil_the_json(write, rover):
    write("mine.py", MINE)
    short = write("short.yaml", "sols: 0.2")
    guarded = rover("run", short, "-c", "mine.py:Wanderer", "--json")
    blind = rover("run", short, "-c", "mine.py:Wanderer,heading_deg=90,blind=true", "--json")
    assert json.loads(blind.out)["distance_m"] > 2 * json.loads(guarded.out)["distance_m"] > 0
    assert "thinking" in blind.err
    assert "flown by Walker" in rover("run", short, "-c", "mine.py:Wanderer,label=Walker").out


def test_a_controller_is_found_by_module_and_by_entry_point(write, monkeypatch, tmp_path):
    write("wandering.py", MINE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "wandering", raising=False)
    point = EntryPoint("wanderer", "wandering:Wanderer", "rover_sim.controllers")
    monkeypatch.setitem(registry.installed_controllers(), "wanderer", point)
    assert type(load_controller("wanderer")) is type(load_controller("wandering:Wanderer"))
    assert load_controller("wanderer,heading_deg=45").command.heading_deg == 45


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gredy", "did you mean greedy?"),
        ("flight-rules,relay_batery=0.5", "did you mean relay_battery?"),
        ("greedy,speed", "key=value"),
        ("mine.py", "mine.py:ClassName"),
        ("absent.py:Mine", "cannot import absent.py"),
        ("mine.py:Wanderr", "did you mean Wanderer?"),
        ("mine.py:Wanderer,speed=2", "unexpected keyword argument 'speed'"),
        ("mine.py:Inert", "has no act(observation)"),
        ("mine.py:Forgetful", "mine.py:Forgetful failed: expected a Command"),
        ("mine.py:Misspelt", "mine.py, line 21: AttributeError"),
        ("mine.py:Seedless", "Seedless.reset() takes 1 positional argument"),
    ],
)
def test_a_broken_controller_gets_exit_2_and_its_cause(write, rover, name, message):
    write("mine.py", MINE)
    result = rover("run", "nominal", "-c", name)
    assert result.status == 2 and message in result.err


def test_a_controller_may_be_annotated_with_names_that_only_a_type_checker_imports(write):
    source = "class Mine:\n    def __init__(self, net: Network = None): ...\n    def act(self, _): return 7\n"
    assert load_controller(f"{write('typed.py', source)}:Mine,net=3").act(None) == 7
