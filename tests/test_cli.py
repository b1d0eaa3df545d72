"""`rover run`, `forecast`, `check` and `list`."""

import json
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest

from benchmarks.yard import mission_on, yard
from rover_sim import Action, fly, forecast, load_scenario
from rover_sim.core.documents import shipped
from tests.missions import last, repeat

SHORT = "extends: nominal\nsols: 0.3\nsite: {size_m: 64}"


def test_a_lost_rover_is_a_result_and_json_is_all_that_is_printed():
    command = [
        sys.executable,
        "-m",
        "rover_sim",
        "run",
        "dust-storm",
        "-c",
        "greedy",
        "--seed",
        "3",
        "--json",
    ]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    outcome = json.loads(process.stdout)
    assert outcome == asdict(fly(load_scenario("dust-storm", seed=3), "greedy").outcome)
    assert outcome.keys() >= {"survived", "recovered", "cause", "science", "distance_m", "sols", "digest"}
    assert not outcome["survived"]


def test_run_writes_nothing_unless_asked(rover):
    result = rover("run", "nominal", "--rover", "mmrtg")
    assert result.status == 0 and "RECOVERED" in result.out and "--out" in result.out
    assert list(Path().iterdir()) == []


def test_a_result_is_replaced_only_on_request_and_other_files_survive_it(write, rover):
    scenario = write("short.yaml", SHORT)
    assert rover("run", scenario, "--out", "runs/a").status == 0
    notes, first = write("runs/a/notes.txt", "mine"), Path("runs/a/record.json").read_text()
    again = rover("run", scenario, "--seed", 2, "--out", "runs/a")
    assert again.status == 2 and "--overwrite" in again.err
    assert Path("runs/a/record.json").read_text() == first
    assert rover("run", scenario, "--seed", 2, "--out", "runs/a", "--overwrite").status == 0
    assert Path("runs/a/record.json").read_text() != first and notes.read_text() == "mine"
    assert [path.name for path in Path("runs").iterdir()] == ["a"]


@pytest.mark.parametrize("out", ["papers", "papers/thesis.txt", "papers/thesis.txt/run", 300 * "x"], ids=len)
def test_a_place_that_is_not_ours_is_never_written_to(write, rover, out):
    thesis = write("papers/thesis.txt", "mine")
    assert rover("run", write("short.yaml", SHORT), "--out", out, "--overwrite").status == 2
    assert list(thesis.parent.iterdir()) == [thesis] and thesis.read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run dust-strom", "did you mean dust-storm?"),
        ("run absent.yaml", "there is no file absent.yaml"),
        ("run nominal --seed -1", "seed: should be greater than or equal to 0"),
        ("run nominal --rover big", "choose from mmrtg, solar"),
        ("run nominal --pixel-m 2", "go with --terrain"),
        ("replay absent", "holds no record.json"),
        ("forecast --date yesterday", "date: yesterday is not a date"),
        ("forecast --tau 99", "tau: should be less than or equal to 12"),
        ("check nominal --kind rovr", "did you mean rover?"),
        ("list rover", "did you mean rovers?"),
    ],
)
def test_a_bad_argument_gets_exit_2_and_its_cause(rover, arguments, message):
    status, out, err = rover(*arguments.split())
    assert (status, out) == (2, "") and message in err


def test_a_file_of_another_kind_is_sent_to_its_own_command(write, rover):
    assert (
        "name one of them, as in mine:0" in rover("run", Path(write("mine/set.json", "{}")).parent.name).err
    )
    assert "`rover laws`" in rover("check", write("mine.bc", "")).err


def test_forecast_prints_what_the_function_returns(rover):
    arguments = "forecast --site gale --date 2019-05-15 --tau 0.5 --dust-factor 0.8".split()  # noqa: SIM905
    sol = forecast(site="gale", rover="solar", date="2019-05-15", tau=0.5, dust_factor=0.8)
    assert json.loads(rover(*arguments, "--json").out) == asdict(sol)
    assert f"{sol.array_wh:.0f} Wh" in rover(*arguments).out


def test_a_forecast_is_what_a_mission_on_level_ground_meets():
    site = {"extends": "meridiani", "latitude_deg": 0, "longitude_deg": 0}
    mission = mission_on(yard(), site=site, tau=0.9, dust_factor=0.7)
    repeat(mission, Action.SLEEP, 96)
    sol = forecast(site, "solar", mission.scenario.start, tau=0.9, dust_factor=0.7)
    assert last(mission, "array_wh") == pytest.approx(sol.array_wh, rel=0.005)  # a sol's dust settles
    air_c = mission.telemetry["air_c"]
    assert (air_c.min(), air_c.max()) == pytest.approx((sol.air_min_c, sol.air_max_c), abs=1)


@pytest.mark.parametrize(
    ("folder", "kind"),
    [
        ("scenarios", "scenario"),
        ("scenarios/recipes", "recipe"),
        ("assets/rovers", "rover"),
        ("assets/sites", "site"),
        ("assets/anomalies", "anomaly"),
    ],
)
def test_check_knows_every_shipped_file_and_prints_one_that_loads_again(write, rover, folder, kind):
    for path in shipped(folder).values():
        checked = json.loads(rover("check", path, "--json").out)
        assert checked["kind"] == kind
    filled_in = write("again.json", json.dumps(checked[kind]))
    assert json.loads(rover("check", filled_in, "--json").out) == checked


def test_check_tries_an_anomaly_on_a_rover(write, rover):
    anomaly = write("blunt.yaml", "effects: [{parameter: instruments.drill.pace, scale: 0.5}]")
    assert rover("check", anomaly).status == 0
    result = rover("check", anomaly, "--rover", write("bare.yaml", "extends: solar\ninstruments: []"))
    assert result.status == 2 and "instruments.drill.pace, which this rover lacks" in result.err


def test_list_describes_what_is_installed(rover):
    listed = json.loads(rover("list", "--json").out)
    assert listed["controllers"].keys() >= {"random", "greedy", "safe-mode", "flight-rules"}
    assert listed["sites"].keys() == {"meridiani", "gusev", "gale", "jezero"}
    assert all(text for topic in listed.values() for text in topic.values())
    parameters = json.loads(rover("list", "parameters", "--rover", "mmrtg", "--json").out)["parameters"]
    assert parameters["battery.capacity_wh"] == "2352"
