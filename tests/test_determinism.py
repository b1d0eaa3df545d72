"""The same seed and commands give the same flight, however it is run."""

import copy
import json
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest

from rover_sim import Action, Command, Fleet, InputError, Mission, fly, load_scenario
from tests.missions import (
    BOULDER_FIELD,
    ROVERS,
    fly_at_random,
    random_scenario,
    repeat,
    small_scenario,
    until,
)


@pytest.fixture(scope="module")
def flights():
    return [fly_at_random(random_scenario(seed, rover)) for rover in ROVERS for seed in range(100, 106)]


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_a_batch_on_any_thread_count_matches_missions_flown_alone(flights, threads):
    assert sum(mission.outcome.rock_strikes for mission, _ in flights) > 0
    fleet = Fleet([mission.scenario for mission, _ in flights], threads)
    for step in range(max(len(commands) for _, commands in flights)):
        fleet.step([commands[min(step, len(commands) - 1)] for _, commands in flights])
    assert fleet.outcomes == [mission.outcome for mission, _ in flights]


def test_the_digest_follows_the_seed_and_the_commands():
    def digest(seed, first):
        mission = Mission(small_scenario(seed=seed, terrain_seed=0))
        mission.step(first)
        repeat(mission, Action.SLEEP, 96)
        return mission.outcome.digest

    assert digest(1, Action.IDLE) == digest(1, Action.IDLE)
    assert len({digest(1, Action.IDLE), digest(2, Action.IDLE), digest(1, Action.SLEEP)}) == 3


def assert_restores(mission, commands):
    """From here, these commands end alike in this mission, after a detour, and in a fresh one."""

    def ending(of):
        for command in commands:
            if not of.done:
                of.step(command)
        return of.outcome, of.events, {name: values.tolist() for name, values in of.telemetry.items()}

    snapshot = mission.snapshot()
    expected = ending(mission)
    mission.restore(snapshot)
    repeat(mission, Command.drive(200, blind=True), 3)
    mission.restore(snapshot)
    assert ending(mission) == expected
    fresh = Mission(load_scenario(mission.scenario.model_dump(mode="json")))
    fresh.restore(snapshot)
    assert ending(fresh) == expected


def test_restoring_in_mid_drive():
    mission = Mission(small_scenario(anomalies=[{"kind": "dust_storm", "at_h": 3}]))
    seen = mission.step(Command.drive_to_target(step_s=300))
    assert seen.moved_m > 0 and seen.waypoints_left > 0
    assert_restores(mission, 8 * [Action.TARGET_0] + 90 * [Action.SLEEP])


@pytest.mark.parametrize("rover", ROVERS)
def test_restoring_in_mid_contact(rover):
    mission = Mission(small_scenario(rover=rover, site=BOULDER_FIELD, start="2018-05-31T19:00"))
    push = Command.drive(90, blind=True, step_s=2)
    until(mission, push, lambda seen: seen.struck_rock)
    contacts = mission.truth["tally"]["contacts"]
    snapshot = mission.snapshot()
    mission.step(push)
    assert mission.truth["tally"]["contacts"] > contacts, "the rover is still against the rock"
    mission.restore(snapshot)
    assert_restores(mission, 30 * [push] + 3 * [Command.drive(45, blind=True)])


def test_restoring_at_any_step_of_random_flights(flights):
    for finished, commands in flights:
        mission, middle = Mission(finished.scenario), len(commands) * 2 // 3
        for command in commands[:middle]:
            mission.step(command)
        assert_restores(mission, commands[middle:])
        assert mission.outcome == finished.outcome


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda snapshot: pickle.loads(pickle.dumps(snapshot))])
def test_the_snapshot_of_a_long_mission_can_be_copied_and_pickled(duplicate):
    scenario = small_scenario(rover="mmrtg", sols=20)
    mission, twin = Mission(scenario), Mission(scenario)
    repeat(mission, Action.SLEEP, 1500)
    twin.restore(duplicate(mission.snapshot()))
    assert fly(twin).outcome == fly(mission).outcome
    assert twin.events == mission.events and np.array_equal(twin.orders, mission.orders)


def test_a_snapshot_of_another_fleet_is_refused():
    short, long = small_scenario(), small_scenario(sols=9)
    for other in ([short], [short, long]):
        with pytest.raises(InputError, match="another fleet"):
            Fleet([short, short]).restore(Fleet(other).snapshot())


def test_a_snapshot_of_another_scenario_is_refused():
    with pytest.raises(InputError, match="another scenario"):
        Mission(small_scenario(seed=1)).restore(Mission(small_scenario(seed=2)).snapshot())


def test_a_mission_refuses_to_be_copied_and_names_the_way():
    with pytest.raises(TypeError, match="snapshot"):
        copy.deepcopy(Mission(small_scenario()))


def test_weather_and_passes_do_not_depend_on_the_controller():
    scenario = load_scenario("dust-storm", sols=2)
    busy, asleep = fly(scenario, "flight-rules"), fly(scenario, "safe-mode")
    for name in ("tau", "air_c", "ground_c", "dust_factor", "sun_elevation_deg"):
        assert np.array_equal(busy.telemetry[name], asleep.telemetry[name])
    assert busy.observe().briefing.passes == asleep.observe().briefing.passes


_INTERPRETED = """
import dataclasses, json, sys
import rover_sim

mission = rover_sim.fly(rover_sim.load_scenario(json.loads(sys.argv[1])), "greedy")
telemetry = {name: values.tolist() for name, values in mission.telemetry.items()}
print(json.dumps([dataclasses.asdict(mission.outcome), telemetry, mission.observe().flat.tolist()]))
"""


def test_plain_python_flies_the_same_mission_as_compiled_code():
    kinds = ("dust_storm", "instrument_fault", "thermal_fault", "sensor_fault")
    scenario = load_scenario(
        "compound",
        sols=1,
        site={"extends": "gale", "size_m": 96},
        anomalies=[{"kind": kind, "at_h": 1 + hour} for hour, kind in enumerate(kinds)],
    )
    process = subprocess.run(
        [sys.executable, "-c", _INTERPRETED, scenario.model_dump_json()],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr
    outcome, telemetry, flat = json.loads(process.stdout)
    compiled = fly(scenario, "greedy")
    assert compiled.outcome.survival_violation_h > 0 and compiled.outcome.distance_m > 0
    # numpy keeps sums of 32-bit floats in 32 bits, where numba widens them.
    close = {"rel": 1e-3, "abs": 1e-3}
    del outcome["digest"]
    for name, value in outcome.items():
        expected = getattr(compiled.outcome, name)
        assert value == (pytest.approx(expected, **close) if isinstance(value, float) else expected), name
    assert flat == pytest.approx(compiled.observe().flat, **close)
    for name, values in compiled.telemetry.items():
        assert telemetry[name] == pytest.approx(values, **close), name
