"""Rovers, sites, instruments and anomalies from a user's own files."""

import json

import pytest

from rover_sim import Action, Activity, Command, InputError, Mission, fly, forecast, load_scenario
from rover_sim.mission.anomalies import AnomalyKind
from rover_sim.rover.spec import Battery, Rover
from tests.missions import last, repeat, small_scenario, until, with_anomaly

RADAR = "power_w: 9\nduration_min: 12\ndata_mbit: 7\nvalue: 3\nrange_m: 200\npriority: high\n"
LEAK = """
detection_delay_h: 0.5
cleared_by: deep_sleep
effects:
  - {parameter: loads.stray_w, add: {per_severity: 20}}
  - {parameter: sensors.tau.frozen, set: 1, after_h: 1}
"""


def test_an_instrument_from_a_file_takes_its_time_energy_and_data(write):
    write("parts/radar.yaml", RADAR)
    write(
        "parts/scout.yaml", "extends: solar\nloads: {payload_standby_w: 0}\ninstruments: [drill, radar.yaml]"
    )
    mission = Mission(small_scenario(rover="parts/scout.yaml", targets=[{"worth": 2}]))
    assert [each.name for each in mission.scenario.rover.instruments] == ["drill", "radar"]
    mission.step(Command.observe("radar"))
    assert [
        last(mission, name) for name in ("payload_wh", "high_mbit", "science_collected")
    ] == pytest.approx([9 * 12 / 60, 7, 3 * 2])
    assert fly(mission, "greedy").outcome.science >= 6


def test_an_anomaly_from_a_file_acts_in_time_and_is_cleared_by_its_command(write):
    mission = with_anomaly(write("leak.yaml", LEAK), settings={"severity": 0.5})
    seen = repeat(mission, Action.SLEEP, 8)
    assert (seen.flagged, seen.known_remedies) == (["other"], [Activity.DEEP_SLEEP])
    assert last(mission, "stray_wh") == pytest.approx(10 * seen.time_h)
    sensed = mission.telemetry["sensed_tau"]
    assert len(set(sensed[:4])) == 4 and len(set(sensed[3:])) == 1
    mission.step(Action.DEEP_SLEEP)
    assert repeat(mission, Action.SLEEP, 2).flagged == []
    assert last(mission, "stray_wh") == pytest.approx(10 * seen.time_h)


def test_a_record_of_a_users_parts_verifies_without_their_files(write, rover):
    parts = [write("radar.yaml", RADAR), write("leak.yaml", LEAK)]
    text = (
        "sols: 1\nrover: {extends: mmrtg, instruments: [radar.yaml]}\nanomalies: [{kind: leak.yaml, at_h: 1}]"
    )
    parts.append(write("mine.yaml", text))
    assert json.loads(rover("run", "mine.yaml", "--out", "record", "--json").out)["science"] > 0
    for path in parts:
        path.unlink()
    assert json.loads(rover("replay", "record", "--verify", "--json").out)["exact"]


def test_a_site_from_a_file_sets_the_climate(write):
    polar = write("north.yaml", "extends: gale\nlatitude_deg: 60\n")
    assert forecast(polar, date="2018-10-01").array_wh < 0.1 * forecast("gale", date="2018-10-01").array_wh


def test_effects_stay_within_a_parameters_range():
    mission = with_anomaly({"name": "glare", "effects": [{"parameter": "array.efficiency", "add": -5}]})
    assert repeat(mission, Action.SLEEP, 2).sun_up > 0.5 and last(mission, "array_wh") == 0


def test_an_extended_kind_keeps_its_flag(write):
    mission = with_anomaly(write("squall.yaml", "extends: dust_storm\nstorm: {rise_h: 1}"))
    assert until(mission, Action.SLEEP, lambda seen: seen.flagged).flagged == ["dust_storm"]


def test_a_nested_base_replaces_what_the_outer_base_gave():
    scenario = load_scenario(
        {
            "extends": "dust-storm",
            "rover": {"extends": "mmrtg"},
            "site": {"extends": "gale", "albedo": 0.3},
            "reward": {"preset": "science-only"},
        }
    )
    assert scenario.rover.generator.power_w == 110
    assert (scenario.site.latitude_deg, scenario.site.albedo) == (-4.59, 0.3)
    assert scenario.reward.lost == 0
    assert scenario.anomalies == load_scenario("dust-storm").anomalies


def test_a_copied_rover_flies_with_its_changes():
    solar = Rover.load("solar")
    Mission(small_scenario(rover=solar))
    bigger = solar.model_copy(update={"battery": Battery(capacity_wh=1000)})
    assert last(Mission(small_scenario(rover=bigger, battery_fraction=1)), "charge_wh") == 1000


@pytest.mark.parametrize(
    ("effect", "message"),
    [
        ({"parameter": "batery.capacity_wh", "scale": 0.5}, "did you mean battery.capacity_wh"),
        ({"parameter": "arm.reach_m", "scale": 0.5}, "cannot change during a mission"),
        ({"parameter": "arm.power_w", "scale": {"per_severity": -0.5}}, "add base: 1"),
        ({"parameter": "arm.power_w", "scale": 2, "add": 1}, "exactly one of"),
        ({"parameter": "arm.power_w", "add": {"base": 1, "times": "loads.awake"}}, "mean loads.awake_w"),
        ({"parameter": "arm.power_w", "set": 1, "cleared_by": "reboot"}, "reboot is unknown"),
        ({"parameter": "instruments.*", "set": 1}, "the limit is 16"),
    ],
)
def test_an_effect_that_cannot_work_is_refused(effect, message):
    with pytest.raises(InputError, match=message):
        with_anomaly({"name": "mine", "effects": [effect]})


def test_the_built_in_faults_are_files_like_any_other(write):
    built_in = AnomalyKind.load("sensor_fault")
    copy = write("copy.yaml", built_in.model_dump_json())
    assert fly(with_anomaly(copy)).outcome == fly(with_anomaly("sensor_fault")).outcome
