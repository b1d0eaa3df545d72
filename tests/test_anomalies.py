"""Each kind acts through the physics, and its response helps. Twins differ in one thing only."""

import numpy as np
import pytest

from benchmarks.yard import incline_m, mission_on, yard
from rover_sim import Action, Mission
from rover_sim.mission.readings import ANOMALY_KINDS
from rover_sim.terrain.tile import Soil
from tests.missions import NOON, ROVERS, last, repeat, small_scenario, until, with_anomaly

SEVERITY = 0.8


def twins(kind, **changes):
    """Healthy; faulty; and faulty, for a response to be tried on."""
    faulty = [with_anomaly(kind, settings={"severity": SEVERITY}, **changes) for _ in range(2)]
    return Mission(small_scenario(**changes)), *faulty


def test_a_storm_takes_the_stated_sunlight_cools_the_day_and_blinds_the_cameras():
    clear, stormy, _ = twins("dust_storm", sols=2, tau=0.6)
    clear_noon, stormy_noon = (repeat(mission, Action.SLEEP, 2 * 96) for mission in (clear, stormy))
    clear_wh, stormy_wh = (np.diff(each.telemetry["array_wh"][96::96])[0] for each in (clear, stormy))
    # Severity is set for level cells; the deck tilts a little, and dust settles faster in the storm.
    assert stormy_wh / clear_wh == pytest.approx(1 - 0.7 * SEVERITY, abs=0.02)
    assert stormy.telemetry["air_c"][96:].max() < clear.telemetry["air_c"][96:].max() - 10
    assert stormy_noon.camera_range_m / clear_noon.camera_range_m == pytest.approx(
        1 - 0.9 * SEVERITY, abs=0.05
    )


def test_in_a_storm_deep_sleep_saves_a_rover_that_sleep_does_not():
    def survives(rest):
        mission = with_anomaly("dust_storm", settings={"peak_tau": 10, "duration_h": 200}, sols=6)
        repeat(mission, rest, 6 * 96)
        return mission.outcome.survived

    assert survives(Action.DEEP_SLEEP) and not survives(Action.SLEEP)


def test_parking_toward_the_sun_gains_energy_in_a_storm():
    def harvest_wh(first):
        ridge = yard(np.maximum(incline_m(14) - 0.6, 0), latitude_deg=35)  # faces south, from 2 m north
        mission = mission_on(ridge, anomalies=[{"kind": "dust_storm", "at_h": 0, "severity": 0.3}])
        repeat(mission, first, 3)
        repeat(mission, Action.SLEEP, 93)
        return last(mission, "array_wh")

    assert harvest_wh(Action.PARK_SUNWARD) > 1.02 * harvest_wh(Action.SLEEP)


def test_an_instrument_fault_slows_work_and_floods_storage_until_reset_and_purged():
    healthy, faulty, mended = twins("instrument_fault", rover="mmrtg", battery_fraction=1)
    for mission in (healthy, faulty, mended):
        until(mission, Action.TARGET_0, lambda seen: seen.allows(Action.INSTRUMENT_1))
        repeat(mission, Action.DEPLOY_ARM, 8)
    assert last(faulty, "backlog_mbit") == pytest.approx(8 * 1000 * SEVERITY, rel=0.05)  # ends on a tick
    repeat(mended, Action.RESET, 3)
    assert mended.step(Action.PURGE).backlog_mbit == 0
    usual, slow, restored = (each.step(Action.INSTRUMENT_1).progress for each in (healthy, faulty, mended))
    assert (slow, restored) == pytest.approx((usual * (1 - SEVERITY), usual))


def test_communication_loss_thins_and_delays_the_link_until_the_radio_is_switched():
    missions = twins("communication_loss", critical_mbit=1500, sols=3)
    repeat(missions[2], Action.SWITCH_RADIO, 2)
    sent_mbit, arrival_h = [], []
    for mission in missions:
        until(mission, Action.SLEEP, lambda seen: seen.allows(Action.RELAY))
        until(mission, Action.RELAY, lambda seen: not seen.allows(Action.RELAY))
        sent_mbit.append(last(mission, "in_transit_mbit"))
        seen = until(mission, Action.SLEEP, lambda _, flown=mission: flown.outcome.delivered_mbit > 0)
        arrival_h.append(seen.time_h)
    assert np.divide(sent_mbit, sent_mbit[0]) == pytest.approx([1, 1 - 0.5 * SEVERITY, 1])
    assert np.subtract(arrival_h, arrival_h[0]) == pytest.approx([0, 24 * SEVERITY, 0], abs=0.26)


@pytest.mark.parametrize("rover", ROVERS)
def test_a_power_anomaly_drains_the_bus_until_the_load_is_shed_and_costs_cells_for_good(rover):
    healthy, faulty, mended = twins("power_anomaly", rover=rover, battery_fraction=1)
    mended.step(Action.SHED_LOAD)
    for mission in (healthy, faulty, mended):
        repeat(mission, Action.SLEEP, 48)
    assert last(healthy, "stray_wh") == 0
    assert last(mended, "stray_wh") < 0.05 * last(faulty, "stray_wh")
    assert last(faulty, "charge_wh") < last(mended, "charge_wh") < last(healthy, "charge_wh")


def test_a_thermal_fault_freezes_a_rover_that_does_not_heat():
    healthy, faulty, heated = twins("thermal_fault", start="2018-05-10", site="gusev", sols=1.5)
    repeat(healthy, Action.SLEEP, 144)
    repeat(faulty, Action.SLEEP, 144)
    while not heated.done:
        heated.step(Action.HEAT if heated.observe().electronics_c < -45 else Action.SLEEP)
    assert [each.outcome.cause for each in (healthy, faulty, heated)] == [
        "completed",
        "too_cold",
        "completed",
    ]
    assert last(heated, "heaters_wh") > last(healthy, "heaters_wh") + 50


@pytest.mark.parametrize("kind", ["wheel_fault", "sand_trap"])
def test_driving_on_a_mobility_fault_digs_in_and_backing_out_frees_the_rover(kind):
    anomalies = [{"kind": kind, "at_h": 0, "severity": 1, "detection_delay_h": 0}]
    healthy, faulty, freed = (
        mission_on(
            yard(soil=Soil.SAND), anomalies=each, rover={"extends": "solar", "battery": {"capacity_wh": 5000}}
        )
        for each in ([], anomalies, anomalies)
    )
    usual_m = healthy.step(Action.NORTH).moved_m
    assert faulty.step(Action.NORTH).moved_m < 0.5 * usual_m
    repeat(faulty, Action.NORTH, 20)
    assert faulty.outcome.cause == "embedded"
    freed.step(Action.NORTH)
    until(freed, Action.BACK_OUT, lambda seen: not seen.flagged)
    assert freed.step(Action.NORTH).moved_m > 0.8 * usual_m


def test_a_sensor_fault_misleads_the_gauges_and_the_heater_until_reset():
    healthy, faulty, mended = twins("sensor_fault", battery_fraction=0.3)
    repeat(mended, Action.RESET, 3)
    errors = [
        repeat(each, Action.SLEEP, 4).battery_fraction - last(each, "battery_fraction")
        for each in (healthy, faulty, mended)
    ]
    assert errors == pytest.approx([0, 0.4 * SEVERITY, 0], abs=0.02)
    heated_wh = [np.diff(each.telemetry["heaters_wh"][-2:])[0] for each in (healthy, faulty, mended)]
    assert heated_wh[1] > 5 and heated_wh[0] == heated_wh[2] == 0


@pytest.mark.parametrize("kind", ANOMALY_KINDS)
def test_onset_detection_and_end_come_when_the_scenario_says(kind):
    fading = {"decay_h": 1} if kind == "dust_storm" else {}
    settings = {"severity": 0.3, "detection_delay_h": 2, "duration_h": 4} | fading
    mission = with_anomaly(kind, 1, settings, battery_fraction=1)
    assert until(mission, Action.SLEEP, lambda seen: seen.flagged).flagged == [kind]
    until(mission, Action.SLEEP, lambda seen: not seen.flagged)
    times_h = {event.kind: event.time_h for event in mission.events}
    expected_h = [1, 3, 5 + 2 * fading.get("decay_h", 0)]
    late_h = np.subtract([times_h[name] for name in ("onset", "detection", "fault_over")], expected_h)
    assert ((late_h >= 0) & (late_h < 0.26)).all()


def test_faults_combine_and_each_is_cleared_by_its_own_remedy():
    kinds = ["communication_loss", "power_anomaly", "sensor_fault"]
    mission = Mission(
        small_scenario(anomalies=[{"kind": kind, "at_h": 0, "detection_delay_h": 0} for kind in kinds])
    )
    assert mission.observe().flagged == kinds
    assert repeat(mission, Action.RESET, 3).flagged == kinds[:2]
    assert repeat(mission, Action.SWITCH_RADIO, 2).flagged == kinds[1:2]


def test_an_interrupted_reset_starts_again():
    mission = with_anomaly("sensor_fault", settings={"detection_delay_h": 0})
    for action in (Action.RESET, Action.RESET, Action.IDLE, Action.RESET, Action.RESET):
        assert mission.step(action).flagged == ["sensor_fault"]
    assert mission.step(Action.RESET).flagged == []


def readings_while_asleep(mission, steps):
    return [mission.step(Action.SLEEP).readings.tobytes() for _ in range(steps)]


@pytest.mark.parametrize("kind", ANOMALY_KINDS)
def test_nothing_foretells_an_anomaly(kind):
    healthy, doomed = Mission(small_scenario()), with_anomaly(kind, at_h=5.14)  # as step 21 starts
    assert readings_while_asleep(doomed, 19) == readings_while_asleep(healthy, 19)
    assert doomed.observe().briefing.passes == healthy.observe().briefing.passes


@pytest.mark.parametrize("kind", ["wheel_fault", "sand_trap", "communication_loss"])
def test_a_fault_without_symptoms_is_invisible_until_detected(kind):
    healthy, faulty = Mission(small_scenario()), with_anomaly(kind, 1, {"detection_delay_h": 4})
    assert readings_while_asleep(faulty, 19) == readings_while_asleep(healthy, 19)
    assert last(faulty, "critical_mbit") > 0
    assert faulty.step(Action.SLEEP).critical_mbit > 0


def test_hidden_sand_is_in_neither_the_readings_nor_the_briefing():
    firm, crusted = yard(soil=Soil.COHESIVE), yard(soil=Soil.COHESIVE)
    crusted.cells["soil"][66:], crusted.cells["looseness"][66:] = Soil.SAND, 255
    on_firm, on_crust = mission_on(firm), mission_on(crusted)
    assert readings_while_asleep(on_crust, 1) == readings_while_asleep(on_firm, 1)
    for one, other in zip(
        *(each.observe().briefing.orbital_map for each in (on_firm, on_crust)), strict=True
    ):
        assert np.array_equal(one, other)
    assert on_crust.step(Action.NORTH).slip > on_firm.step(Action.NORTH).slip + 0.3


def test_a_command_that_meets_a_hidden_fault_is_accepted_and_fails():
    reads_warm = {"name": "stuck", "effects": [{"parameter": "thermal.actuators.sensor.bias", "add": 60}]}
    mission = with_anomaly(reads_warm, settings={"detection_delay_h": 99}, start=NOON.replace("07:", "23:"))
    seen = mission.step(Action.DEPLOY_ARM)
    assert not seen.refused and seen.arm == 0
    assert [event.kind for event in mission.last_events] == ["stalled"]
