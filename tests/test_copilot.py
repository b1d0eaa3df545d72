"""The pilots, the wrapper, training, cloning and the report."""

import json
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from autonomy.copilot import training
from autonomy.copilot.learner import Learner
from autonomy.copilot.wrapper import Copilot
from autonomy.learning.weights import load_weights, save_weights, shipped_weights
from rover_sim import (
    Action,
    Command,
    Fleet,
    InputError,
    Mission,
    fly,
    load_controller,
    load_scenario,
    load_set,
    save_record,
)
from rover_sim.console.flight import Flight
from rover_sim.mars.clock import STEP_S
from rover_sim.toolkit import Rover, cautions


@pytest.fixture(scope="module")
def packed():
    return load_set("smoke").packed()


def flown(packed, name, beside="flight-rules"):
    """The controller, the fleet, and for each step flown its action and the other controller's."""
    fleet, pair = Fleet.from_setups(*packed), [load_controller(each) for each in (name, beside)]
    for each in pair:
        each.reset_batch(np.arange(len(fleet)))
    seen, rows = fleet.observe(), []
    while (flying := ~fleet.done).any():
        actions = np.array([each.act_batch(seen) for each in pair])
        rows.append(np.where(flying, actions, -1))
        seen = fleet.step(actions[0])
    return pair[0], fleet, *np.stack(rows, axis=1)


def lost(fleet):
    return sum(not outcome.survived for outcome in fleet.outcomes)


def test_each_pilot_departs_from_its_expert_as_stated(packed):
    *_, own, experts = flown(packed, "noisy")
    assert np.mean((own != experts)[own >= 0]) == pytest.approx(0.15 * 0.95, abs=0.015)  # some hit by luck
    *_, own, experts = flown(packed, "laggy")
    assert np.mean((own[1:] == own[:-1])[experts[1:] != own[:-1]]) == pytest.approx(0.8, abs=0.03)
    *_, own, experts = flown(packed, "limited,missing=Relay/deep-sleep")
    assert (own == np.where(np.isin(experts, [Action.RELAY, Action.DEEP_SLEEP]), Action.SLEEP, experts)).all()
    *_, own, _ = flown(packed, "sensor")
    assert Action.TARGET_0 in own and not np.isin(own, [Action.RELAY, Action.RESET, Action.DEEP_SLEEP]).any()


def test_a_restarted_lane_gives_a_pilot_fresh_luck():
    env, pilot = gymnasium.make_vec("RoverSim/Mission-v0", 64, scenario="nominal"), load_controller("noisy")
    pilot.reset_batch(np.arange(64))
    firsts = []
    for _ in range(2):
        flat, _ = env.reset(seed=0)
        assert (env.observe().flat_and_mask()[0] == flat).all()
        firsts.append(pilot.act_batch(env.observe()))
        env.step(firsts[-1])
        pilot.act_batch(env.observe())
    assert (firsts[0] != firsts[1]).any()


@pytest.mark.parametrize("budget", [0, 7])
def test_the_budget_is_never_exceeded(packed, budget):
    copilot, _, own, pilots = flown(packed, f"sensor+copilot,penalty=0,budget={budget}", beside="sensor")
    overruled = (own != pilots).sum(axis=0)
    assert overruled.max() == budget
    assert (overruled == copilot.interventions).all()


def test_a_budget_alone_is_kept_for_a_need(packed):
    copilot, *_ = flown(packed, "noisy+copilot,penalty=0,budget=10")
    assert 0 < copilot.interventions.mean() < 5


def test_the_shipped_copilot_saves_rovers_with_few_interventions(packed):
    copilot, fleet, own, _ = flown(packed, "sensor+copilot")
    assert 3 * lost(fleet) <= lost(flown(packed, "sensor")[1]) >= 3
    assert copilot.interventions.sum() < 0.2 * (own >= 0).sum()


def test_a_penalty_that_adapts_in_flight_holds_the_rate(packed):
    copilot, _, own, _ = flown(packed, "noisy+copilot,rate=0.08")
    assert copilot.interventions.sum() / (own >= 0).sum() == pytest.approx(0.08, abs=0.02)


class Creeper:
    def act(self, observation):
        return Command.drive_to(observation.east_m + 3, observation.north_m, step_s=STEP_S / 8)


def test_short_steps_spend_the_budget_by_time():
    mission = Mission(load_scenario("nominal", sols=0.5, battery_fraction=0.2))
    copilot, seen, overruled = Copilot(Creeper(), tolerance=0, budget=3), mission.observe(), 0
    while not mission.done:
        command = copilot.act(seen)
        assert command.step_s == STEP_S / 8
        overruled += command != Creeper().act(seen)
        seen = mission.step(command)
    assert overruled == copilot.interventions[0] == 3 * 8
    assert copilot.explain().gauges[0].text == "0 of 3"


def test_it_composes_with_the_filter_and_its_vetoes_are_logged():
    scenario = load_scenario("power-anomaly", sols=2)
    assert not fly(scenario, "sensor").outcome.survived
    mission = fly(scenario, "sensor+copilot+filter")
    assert mission.outcome.survived
    assert any("The copilot chose" in event.message for event in fly(scenario, "sensor+copilot").events)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("noisy+copilot,budget=-1", "budget"),
        ("noisy+copilot,budget=2.5", "budget"),
        ("noisy+copilot,penalty=nan", "penalty"),
        ("noisy+copilot,penalty=1,rate=0.1", "only one of"),
        ("noisy+copilot,weights=nowhere", "no such weights file"),
        ("noisy,chance=2", "chance"),
        ("limited,missing=haet", "heat"),
        ("clone", "weights"),
    ],
)
def test_bad_parameters_are_named(text, complaint):
    with pytest.raises(InputError, match=complaint):
        load_controller(text)


def test_weights_of_another_shape_are_refused(tmp_path):
    shipped = load_weights(shipped_weights("copilot"), "copilot")
    save_weights(tmp_path / "cut", "copilot", shipped.arrays | {"0": shipped.arrays["0"][1:]}, shipped.about)
    with pytest.raises(InputError, match="does not hold what its header says"):
        load_controller(f"noop+copilot,weights={tmp_path / 'cut'}")


def test_training_resumes_and_its_weights_keep_their_terms(rover, write, monkeypatch):
    write("short.yaml", "sols: 0.5\ntiles: 1\nsites: gale")
    options = "--out run --recipe short.yaml --steps 10000 --budget 2 -c sensor --json"
    command = ["train", "copilot", *options.split()]
    rounds, advance = [], Learner.advance

    def interrupted(learner, count):
        rounds.append(learner.round)
        if rounds == [0, 10]:
            raise InputError("cut short")
        advance(learner, count)

    monkeypatch.setattr(Learner, "advance", interrupted)
    monkeypatch.setattr(training, "_ROUNDS_A_REPORT", 10)
    monkeypatch.setattr(training, "_ROUNDS_A_CHECKPOINT", 10)
    assert rover(*command).status == 2
    assert json.loads(rover(*command).out)["terms"]["budget"] == 2
    assert rounds == [0, 10, 10]
    assert "different terms" in rover(*command, "--penalty", 1).err

    copilot = load_controller("sensor+copilot,weights=run")
    fly(load_scenario("nominal", sols=0.5), copilot)
    assert copilot.interventions[0] <= 2 == copilot.budgets[0]
    assert not cautions(copilot, "mine", [Rover.load("solar")])
    with pytest.raises(InputError, match="its own terms"):
        load_controller("sensor+copilot,weights=run,penalty=1")


def test_a_clone_copies_the_person_and_not_who_took_over(rover):
    flight = Flight(load_scenario("nominal", sols=4, rover="mmrtg"))
    while not flight.done:
        seen = flight.latest.observation
        if seen.time_h > 74:
            flight.step(Command("warm_up"), "copilot")
        else:
            flight.step(replace(Command("idle" if seen.sun_up > 0 else "sleep"), step_s=STEP_S / 2))
    flight.record().save(Path("flights/one"))
    summary = json.loads(rover("train", "clone", "flights", "--out", "me", "--json").out)
    assert (summary["pilot"], summary["steps"]) == ("human", pytest.approx(288, abs=1))

    mission, clone, alike = (
        Mission(load_scenario("nominal", sols=1, rover="mmrtg", seed=8)),
        load_controller("clone,weights=me"),
        [],
    )
    seen = mission.observe()
    while not mission.done:
        alike.append((command := clone.act(seen)) == Command("idle" if seen.sun_up > 0 else "sleep"))
        seen = mission.step(command)
    assert np.mean(alike) > 0.9

    save_record(fly(load_scenario("nominal", sols=0.5)), "brief")
    assert "a clone needs" in rover("train", "clone", "brief", "--out", "other").err
    assert "flew none" in rover("train", "clone", "flights", "--out", "other", "--pilot", "nobody").err


def test_the_report_accounts_for_every_intervention(rover):
    name = "laggy+copilot,label=<b>"
    summary = json.loads(rover("interventions", "smoke", "-c", name, "--out", "seen", "--json").out)
    assert sum(each["count"] for each in summary["changes"]) == summary["interventions"] > 0
    assert summary["by_fault"]["no fault"]["intervention_rate"] < summary["intervention_rate"]
    assert "&lt;b&gt;" in Path("seen/report.html").read_text("utf-8")
    assert "already holds" in rover("interventions", "smoke", "-c", name, "--out", "seen").err
    assert "overrules nothing" in rover("interventions", "smoke", "-c", "laggy", "--out", "other").err
