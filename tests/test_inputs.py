"""Files as people type them give the clean file's result, or exit 2 with the cause."""

from datetime import UTC, date, datetime

import numpy as np
import pytest
import rasterio
from PIL import Image
from rasterio.transform import Affine

from rover_sim import InputError, load_controller, load_scenario

CLEAN = """name: Rim
rover: solar
site: gale
start: 2018-05-30
sols: 0.5
tau: 0.001
anomalies:
  - {kind: dust_storm, at_h: 2, severity: 0.8}
"""


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sols: 2\nseeed: 4", "bad.yaml, line 2: seeed: unknown key; did you mean seed?"),
        ("rover:\n  extends: solar\n  battery: {capacity: 3}", "line 3: rover.battery.capacity: unknown key"),
        ("anomalies:\n- {kind: dust_strom, at_h: 1}", "anomalies[0].kind: dust_strom is neither shipped nor"),
        ("sols: -1", "line 1: sols: should be greater than or equal to 0.01, not -1"),
        ("sols: 1e9", "sols: should be less than or equal to 2000"),
        ("sols: nan", "sols: should be a finite number"),
        ("sols: 5 sols", "sols: should be a plain number"),
        ("sols: 10:30", "sols: should be a plain number"),
        ("sols:", "sols: has no value"),
        ("sols: 2\nsols: 3", "line 2: sols is already set on line 1; keep one"),
        ("My mission\nsols: 2", "put # before a title"),
        ("sols: 2; seed: 3", "give each key its own line"),
        ("extend: nominal", "did you mean extends?"),
        ("start: 2018-366", "is not a date"),
        (
            "rover: {extends: solar, instruments: [dril]}",
            "dril is not in what this extends; did you mean drill?",
        ),
        ("rover: ~scout.yaml", "there is no file"),
        ("name: [" + 250_000 * "1," + "]", "more than the limit of 200,000 values"),
        ("name: " + 30 * "[" + 30 * "]", "nested deeper than the limit"),
        ("sols: 2000\nstep_s: 1", "step_s: makes more than 1,000,000 steps"),
        ("anomalies:\n- {kind: sand_trap, at_h: 1, severity: 80}", "anomalies[0].severity: should be less"),
        ("anomalies:\n- {kind: sand_trap, at_h: 1, severity: 0,8}", "with a point and no comma"),
        (
            "anomalies:\n- {kind: sand_trap, at_h: 500}",
            "line 2: anomalies[0].at_h: 500 is not before the mission's end",
        ),
        ("anomalies:\n- {kind: sand_trap, at_h: 1, peak_tau: 3}", "peak_tau is for storms"),
        ("anomalies:\n  kind: sand_trap", "anomalies: should be a list"),
        ("anomalies:\n" + 40 * "- {kind: sand_trap, at_h: 1}\n", "anomalies: should have at most"),
        ("start: 01/02/2020", "could be more than one date"),
        ("start: 18-05-30", "could be more than one date"),
        ("start: 2018-05-30 10:00 CST", "is not a date"),
        ("start: 1850-01-01", "outside the years"),
        ("targets: [{critical: dril}]", "did you mean drill?"),
        ("targets: [{east_m: 900, north_m: 9}]", "targets[0] (900, 9) is off the mission's map"),
        ("start_pose: {east_m: 90}", "give east_m and north_m together"),
        ("site: {terrain: absent.tif}", "absent.tif: there is no such terrain file"),
        ("rover: {battery: {capacity_wh: 3}}", "rover.loads: is required, unless `extends`"),
        (
            "rover: {extends: mmrtg, array: {area_m2: 2}}",
            "rover.array: has an area, and so needs an efficiency",
        ),
        (
            "rover: {extends: solar, thermal: [{name: electronics, fatal_low_c: 0}, battery, actuators]}",
            "fatal_low_c (0) is above low_limit_c (-40)",
        ),
        ("rover: " + 300 * "x", "name too long"),
        ("extends: bad.yaml", "refers back to itself"),
        ("extends: nomnal", "extends: nomnal is neither shipped nor a file; did you mean nominal?"),
        ("version: 2", "reads version 1, not 2"),
        ("site:\n\textends: gale", "line 2: not valid YAML"),
        ("", "expected lines of `key: value`"),
        ("name: " + 1_000_000 * "x", "larger than the limit"),
        ("name: " + 5000 * "[" + 5000 * "]", "nested deeper than the limit"),
        (
            "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{9 * f'*a{n}, '}]\n" for n in range(12)),
            "counting aliases",
        ),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_scenario_gets_exit_2_and_its_cause(write, rover, text, message):
    status, out, err = rover("run", write("bad.yaml", text), "--json")
    assert (status, out) == (2, "")
    assert message in err


@pytest.mark.parametrize(
    "typed",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("sols: ", "sols:\t").encode(),
        CLEAN.replace("rover: solar", "Rover:  Solar  # the small one").encode(),
        CLEAN.replace("kind: dust_storm, at_h", "Kind: Dust Storm, at-h").encode(),
        CLEAN.replace("0.001", "1e-3").replace("0.5", '"0.5"').encode(),
        CLEAN.replace("2018-05-30", "30 May 2018").encode(),
        CLEAN.replace("2018-05-30", "2018/5/30").encode(),
        CLEAN.replace("2018-05-30", "2018-150").encode(),
        f"---\nversion: 1.0\n{CLEAN}".encode(),
    ],
)
def test_ways_of_typing_one_scenario_give_the_same_one(write, typed):
    path = write("scenario.yaml", CLEAN)
    clean = load_scenario(path).model_dump()
    path.write_bytes(typed)
    assert load_scenario(path).model_dump() == clean


def test_text_that_yaml_would_convert_stays_text(write):
    scenario = load_scenario(write("scenario.yaml", "name: no\ndescription: 10:30"))
    assert (scenario.name, scenario.description) == ("no", "10:30")


def test_a_typeset_minus_is_a_minus(write):
    path = write("scenario.yaml", "site: {latitude_deg: \N{MINUS SIGN}4.5, longitude_deg: 137}")
    assert load_scenario(path).site.latitude_deg == -4.5


def test_a_file_in_a_legacy_encoding_is_refused(write):
    path = write("scenario.yaml", "")
    path.write_bytes("sols: 2\nname: Cratère Gale".encode("cp1252"))
    with pytest.raises(InputError, match="line 2: not UTF-8"):
        load_scenario(path)


@pytest.mark.parametrize("text", ["12:00", "12:00Z", "12:00 UTC", "14:00+02:00", "14:00 GMT+2", "7am -05:00"])
def test_times_are_read_as_utc_unless_they_give_an_offset(text):
    assert load_scenario({"start": f"2018-05-30 {text}"}).start == datetime(2018, 5, 30, 12, tzinfo=UTC)
    assert load_scenario({"start": "2018-05-30"}).start == date(2018, 5, 30)


@pytest.mark.parametrize(
    ("text", "message"),
    [("noisy,chance=0.1,Chance=0.2", "chance is set twice"), ("noisy,chanse=0.1", "did you mean chance")],
)
def test_a_repeated_or_unknown_parameter_of_a_controller_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        load_controller(text)


def write_elevation_model(path, pixel_m):
    """A gentle slope, with no data in its western quarter."""
    heights_m = np.tile(np.arange(80, dtype=np.float32) * 0.05, (80, 1))
    heights_m[:, :20] = -32767
    grid = {"width": 80, "height": 80, "transform": Affine(pixel_m, 0, 0, 0, -pixel_m, 1000)}
    with rasterio.open(
        path, "w", count=1, dtype="float32", nodata=-32767, crs="+proj=eqc +R=3396190", **grid
    ) as file:
        file.write(heights_m, 1)


@pytest.mark.parametrize(
    ("pixel_m", "east_m", "status", "message"),
    [
        (2, 100, 0, ""),
        (2, 20, 2, "start_pose (20, 80) is on nodata"),
        (200, 100, 2, "too coarse to drive on"),
    ],
)
def test_a_start_on_nodata_and_a_coarse_map_are_refused(write, rover, pixel_m, east_m, status, message):
    scenario = write("mine.yaml", f"sols: 0.2\nstart_pose: {{east_m: {east_m}, north_m: 80}}")
    write_elevation_model("ground.tif", pixel_m)
    result = rover("run", scenario, "--terrain", "ground.tif")
    assert result.status == status and message in result.err


def test_a_map_that_states_no_place_takes_the_sites_and_says_so(write, rover):
    Image.new("L", (80, 80)).save("ground.png")
    scales = ("--pixel-m", 2, "--height-scale-m", 0.1)
    result = rover("run", write("mine.yaml", "sols: 0.2\nsite: gale"), "--terrain", "ground.png", *scales)
    assert result.status == 0 and "latitude -4.59°" in result.err


def test_an_error_in_a_referenced_file_names_that_file(write, rover):
    write("parts/radar.yaml", "power_w: 9\nduration_min: 0\ndata_mbit: 1\nvalue: 1")
    write("parts/scout.yaml", "extends: solar\ninstruments: [radar.yaml]")
    result = rover("run", write("mine.yaml", "rover: parts/scout.yaml"))
    assert result.status == 2 and "radar.yaml, line 2: duration_min: should be greater than 0" in result.err
