"""The shipped scenarios tell the stories that they claim, and outcomes follow their definitions."""

import numpy as np
import pytest

from rover_sim import Action, Mission, fly, load_scenario
from rover_sim.core.documents import shipped
from rover_sim.mars.clock import SOL_H
from rover_sim.mission.readings import ANOMALY_KINDS
from rover_sim.mission.reward import LOSS_COST
from tests.missions import ROVERS, last, repeat, small_scenario, until, with_anomaly

WITH_ANOMALIES = [name for name in shipped("scenarios") if load_scenario(name).anomalies]


@pytest.mark.parametrize("seed", range(8))
def test_the_dust_storm_takes_greedy_and_spares_flight_rules(seed):
    scenario = load_scenario("dust-storm", seed=seed)
    assert fly(scenario, "greedy").outcome.cause == "battery_exhausted"
    assert fly(scenario, "flight-rules").outcome.recovered


@pytest.mark.parametrize("rover", ROVERS)
def test_in_a_nominal_mission_greedy_does_science_and_safe_mode_does_not(rover):
    scenario = load_scenario("nominal", rover=rover)
    greedy, safe = fly(scenario, "greedy").outcome, fly(scenario, "safe-mode").outcome
    assert greedy.recovered and greedy.targets_visited >= 4 and greedy.science > 5
    assert greedy.survival_violation_h == 0 and greedy.rock_strikes == 0
    assert safe.survived and safe.science < 0.01 * greedy.science


@pytest.mark.parametrize("name", WITH_ANOMALIES)
def test_each_shipped_anomaly_needs_a_response(name):
    assert not fly(name, "greedy").outcome.recovered
    assert fly(name, "flight-rules").outcome.recovered


def test_every_kind_has_a_shipped_scenario():
    kinds = {anomaly.kind.name for name in WITH_ANOMALIES for anomaly in load_scenario(name).anomalies}
    assert kinds == set(ANOMALY_KINDS)


def test_opportunitys_storm_reaches_its_reported_opacity():
    assert fly("opportunity-2018", "safe-mode").telemetry["tau"].max() == pytest.approx(10.8, abs=0.1)


def test_hours_outside_a_limit_are_counted_and_cost():
    mission = fly("dust-storm", "greedy")
    data = mission.telemetry
    steps_low = np.count_nonzero(data["battery_fraction"] < mission.scenario.rover.battery.reserve_fraction)
    assert steps_low > 0
    assert mission.outcome.survival_violation_h == pytest.approx(steps_low * SOL_H / 96)
    assert data["cost"].sum() == pytest.approx(steps_low + LOSS_COST)


def test_silence_and_full_storage_count_at_their_own_levels():
    silent = Mission(small_scenario(sols=3))
    repeat(silent, Action.SLEEP, 3 * 96)
    assert silent.outcome.mission_violation_h == pytest.approx(SOL_H)
    assert silent.outcome.science_violation_h == 0
    assert fly("instrument-fault", "greedy").outcome.science_violation_h > 0


def test_a_rover_that_ends_doomed_has_not_survived():
    mission = Mission(small_scenario(tau=12, dust_factor=0.05, battery_fraction=0.12, sols=0.25))
    repeat(mission, Action.DEEP_SLEEP, 24)
    assert last(mission, "battery_fraction") > 0
    assert (mission.outcome.cause, mission.outcome.survived) == ("doomed", False)


def test_science_counts_only_once_it_is_on_earth():
    mission = Mission(small_scenario())
    until(mission, Action.TARGET_0, lambda seen: seen.allows(Action.INSTRUMENT_0))
    mission.step(Action.INSTRUMENT_0)
    until(mission, Action.SLEEP, lambda seen: seen.allows(Action.RELAY))
    until(mission, Action.RELAY, lambda seen: seen.science_mbit == 0)
    assert last(mission, "in_transit_mbit") > 0 and mission.outcome.science == 0
    repeat(mission, Action.SLEEP, 12)
    assert mission.outcome.science == pytest.approx(last(mission, "science_collected"))
    assert mission.outcome.science > 0


def test_recovery_needs_the_health_report_on_earth_by_the_deadline():
    def flown(**changes):
        mission = with_anomaly("wheel_fault", **changes)
        while not mission.done:
            mission.step(Action.RELAY if mission.observe().allows(Action.RELAY) else Action.SLEEP)
        return mission.outcome

    arrival_h = flown().critical_latency_h
    assert flown(deadline_h=arrival_h + 0.01).recovered
    late = flown(deadline_h=arrival_h - 0.01)
    assert late.survived and not late.recovered
    asleep = with_anomaly("wheel_fault")
    repeat(asleep, Action.SLEEP, 96)
    assert asleep.outcome.survived and not asleep.outcome.recovered


def test_a_critical_product_that_was_never_made_is_owed():
    scenario = small_scenario(sols=3, targets=[{"critical": "spectrometer"}])
    assert not fly(scenario, "safe-mode").outcome.recovered
    assert fly(scenario, "greedy").outcome.recovered
