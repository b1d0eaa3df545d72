"""Energy and data are conserved whatever is commanded, and the tick does not decide the result."""

import numpy as np
import pytest

from rover_sim import Action, Mission, load_scenario
from rover_sim.rover.power import Load
from rover_sim.rover.storage import Queue
from tests.missions import ROVERS, fly_at_random, last, random_scenario

LOADS = [f"{load.name.lower()}_wh" for load in Load]
QUEUES = [f"{queue.name.lower()}_mbit" for queue in Queue]
ROUNDING = 1e-8  # in Wh and Mbit, on totals of thousands


@pytest.fixture(scope="module")
def flights():
    return [fly_at_random(random_scenario(seed, rover))[0] for rover in ROVERS for seed in range(40)]


def energy_error_wh(data):
    gained = data["array_wh"] + data["generator_wh"] + data["unmet_wh"]
    spent = sum(data[name] for name in LOADS) + data["battery_loss_wh"] + data["shunted_wh"]
    return abs(data["charge_wh"] - data["charge_wh"][0] - gained + spent).max()


def data_error_mbit(data):
    gone = data["in_transit_mbit"] + data["delivered_mbit"] + data["dropped_mbit"]
    return abs(data["collected_mbit"] - sum(data[name] for name in QUEUES) - gone).max()


def test_energy_balances_at_every_step(flights):
    assert max(energy_error_wh(mission.telemetry) for mission in flights) < ROUNDING


def test_data_balances_at_every_step(flights):
    assert max(data_error_mbit(mission.telemetry) for mission in flights) < ROUNDING


def test_stores_stay_within_their_bounds_and_totals_never_fall(flights):
    for mission in flights:
        data, rover = mission.telemetry, mission.scenario.rover
        assert all(np.isfinite(values).all() for values in data.values())
        assert 0 <= data["charge_wh"].min() <= data["charge_wh"].max() <= rover.battery.capacity_wh + ROUNDING
        assert sum(data[name] for name in QUEUES).max() <= rover.storage.capacity_mbit + 1e-5
        assert min(data[name].min() for name in QUEUES) >= 0
        assert (data["science"] <= data["science_collected"] + ROUNDING).all()
        for name in (*LOADS, "array_wh", "battery_loss_wh", "shunted_wh", "delivered_mbit", "odometer_m"):
            assert np.diff(data[name]).min() >= -ROUNDING, name


def test_the_random_flights_use_every_entry_of_both_ledgers(flights):
    for name in (*LOADS, *QUEUES, "shunted_wh", "unmet_wh", "dropped_mbit", "delivered_mbit", "science"):
        assert any(mission.telemetry[name].max() > 0 for mission in flights), name
    assert sum(mission.outcome.rock_strikes for mission in flights) > 50
    assert {"completed", "battery_exhausted"} <= {mission.outcome.cause for mission in flights}


# From 08:00. Fixed in advance, so that no decision of a controller turns on the last digits.
WORKING_SOL = [
    *4 * [Action.SLEEP],
    *4 * [Action.WARM_UP],
    *6 * [Action.TARGET_0],
    Action.DEPLOY_ARM,
    *3 * [Action.INSTRUMENT_0],
    *4 * [Action.DIRECT],
    *40 * [Action.SLEEP],
    *20 * [Action.HEAT],
    *14 * [Action.DEEP_SLEEP],
]


def sol_energies_wh(scenario):
    """Generated, and used."""
    mission = Mission(scenario)
    for action in WORKING_SOL:
        mission.step(action)
    assert mission.done and mission.outcome.distance_m > 10
    generated = last(mission, "array_wh") + last(mission, "generator_wh")
    return np.array([generated, sum(last(mission, name) for name in LOADS)])


@pytest.mark.parametrize("rover", ROVERS)
@pytest.mark.parametrize("site", ["meridiani", "gusev", "jezero"])
@pytest.mark.parametrize("anomalies", [[], [{"kind": "dust_storm", "at_h": 0, "severity": 0.9}]])
def test_halving_the_tick_moves_a_sols_energy_by_under_one_percent(rover, site, anomalies):
    scenario = load_scenario("nominal", rover=rover, site=site, sols=1, anomalies=anomalies)
    halved = scenario.changed(ticks_per_sol=192)
    assert sol_energies_wh(halved) == pytest.approx(sol_energies_wh(scenario), rel=0.01)
