"""`moderl` and `stop-on-slip` in the test yard, with their files, commands and report."""

import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from autonomy.learning.weights import load_weights, save_weights, shipped_weights
from autonomy.moderl import ground
from autonomy.moderl.controller import ModeRL
from autonomy.moderl.sand_model import SandModel
from benchmarks.sand_flights import flown
from benchmarks.yard import EAST_M, MIDDLE_M, NORTH_M, mission_on, yard
from rover_sim import Activity, InputError, fly, load_controller, load_set
from rover_sim.console.overlay import Overlay, settled
from rover_sim.report.overlays import SHOWN, Moments
from rover_sim.terrain.tile import Soil

DUNE_M = np.array([MIDDLE_M, MIDDLE_M + 17])


def dune(shows=False, **settings):
    """Drift that the orbital map misses lies between the rover and its target."""
    terrain, drift = yard(soil=Soil.COHESIVE), np.hypot(EAST_M, NORTH_M - 17) < 7
    cells = terrain.cells
    cells["soil"][drift], cells["looseness"][drift] = Soil.SAND, 255
    cells["sand_cue"] = np.where(drift & shows, 153, 51)
    target = {"east_m": MIDDLE_M, "north_m": MIDDLE_M + 34}
    return mission_on(terrain, **{"targets": [target], "sols": 1.2} | settings)


def backed_out(mission):
    return (mission.orders["activity"] == Activity.BACK_OUT).any()


@pytest.fixture(scope="module")
def felt():
    """A flight that could find the dune only by touch, and the controller that flew it."""
    controller = ModeRL(cues=False)
    return fly(dune(), controller), controller


def test_the_dune_embeds_greedy_but_not_stop_on_slip():
    assert fly(dune(), "greedy").outcome.cause == "embedded"
    mission = fly(dune(), "stop-on-slip")
    assert mission.outcome.survived and mission.outcome.targets_visited == 1 and backed_out(mission)


def test_by_touch_it_backs_out_learns_the_place_and_goes_round(felt):
    mission, controller = felt
    assert mission.outcome.survived and mission.outcome.targets_visited == 1 and backed_out(mission)
    places_m = np.array([DUNE_M, DUNE_M + 50, [MIDDLE_M, MIDDLE_M]])
    touched, unknown, driven = 1 - controller.drivers[0].belief.model.probability(places_m)
    assert touched > 3 * unknown and unknown > 3 * driven


@pytest.mark.parametrize("name", ["moderl", "moderl+filter"])
def test_cameras_keep_it_out_of_sand_that_it_has_never_touched(name):
    mission = fly(dune(shows=True), name)
    assert mission.outcome.targets_visited == 1 and mission.telemetry["sensed_slip"].max() < 0.2


def test_without_cues_the_look_of_the_ground_changes_nothing(felt):
    assert fly(dune(shows=True), "moderl,cues=false").orders.tobytes() == felt[0].orders.tobytes()


def test_it_crosses_sand_when_there_is_no_other_way():
    terrain, moat = yard(soil=Soil.COHESIVE), np.abs(np.hypot(EAST_M, NORTH_M) - 9) < 3
    for name, value in {"soil": Soil.SAND, "looseness": 140, "sand_cue": 220, "mapped_sand": 255}.items():
        terrain.cells[name][moat] = value
    controller, said = ModeRL(delta=0.1), []
    mission = mission_on(terrain, targets=[{"east_m": MIDDLE_M, "north_m": MIDDLE_M + 20}], sols=0.15)
    fly(mission, controller, lambda *_: said.append(controller.explain().says))
    assert mission.outcome.targets_visited == 1 and "No way keeps δ = 0.1" in said[0]


def test_the_overlay_shows_the_belief_and_asking_for_it_changes_nothing(felt):
    controller, overlays = ModeRL(cues=False), []
    mission = fly(dune(), controller, lambda *_: overlays.append(settled(controller.explain())))
    assert mission.outcome.digest == felt[0].outcome.digest
    radii_m = [each.radius_m for each in overlays[0].markers]
    assert len(radii_m) == 4 and radii_m == sorted(radii_m)
    first, last = (
        [each for each in overlay.traces if each.tone == "bad"] for overlay in (overlays[0], overlays[-1])
    )
    assert not first and np.linalg.norm(last[0].points_m.mean(0) - DUNE_M) < 7
    values, west_m, south_m, pitch_m, _ = overlays[-1].regions[0]
    row, column = np.unravel_index(values.argmax(), values.shape)
    assert np.linalg.norm((west_m + pitch_m * column, south_m + pitch_m * row) - DUNE_M) < 7


def test_a_saved_model_remembers_its_own_map_only(felt, tmp_path):
    _, controller = felt
    controller.save(path := tmp_path / "dune.safetensors")
    with pytest.raises(InputError, match="already exists"):
        controller.save(path)
    again = fly(dune(), f"moderl,cues=false,weights={path}")
    assert not backed_out(again) and again.outcome.targets_visited == 1
    elsewhere = ground.Ground(mission_on(yard(heights_m=5.0)).observe())
    SandModel.load(path).recall(elsewhere)
    assert not len(elsewhere.slips)


def test_the_memory_of_slip_is_bounded(monkeypatch):
    monkeypatch.setattr(ground, "MOST_SAMPLES", 5)
    controller = ModeRL()
    mission = fly(dune(shows=True, sols=0.1), controller)
    assert mission.observe().slip_samples > 10 and len(controller.drivers[0].ground.slips) == 5


def test_a_mission_flies_the_same_alone_and_in_a_batch():
    catalog, setups = load_set("sand-v1").part(0, 2).packed()
    setups["sols"] = 0.3
    together, alone = (flown(ModeRL(), catalog, each).outcomes[-1] for each in (setups, setups[1:]))
    assert together.digest == alone.digest and alone.distance_m > 10


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("moderl,delta=0", "delta"),
        ("moderl,dleta=0.2", "did you mean delta"),
        ("moderl,weights=absent", "no such weights file"),
        ("stop-on-slip,slip_limit=1", "slip_limit"),
    ],
)
def test_bad_settings_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        load_controller(text)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("slip_only.noise", [[np.nan], [1]]),
        ("with_cues.gate.weights", [1.0]),
        ("with_cues.firm.variance", [-1.0]),
    ],
)
def test_damaged_weights_are_refused(tmp_path, name, value):
    arrays, about, _ = load_weights(shipped_weights("moderl"), "moderl")
    save_weights(tmp_path / "bad", "moderl", arrays | {name: value}, about)
    with pytest.raises(InputError, match=r"bad: (does not hold|slip_only.noise: is not finite)"):
        ModeRL(tmp_path / "bad")


def test_training_separates_grip_from_slip(rover):
    too_few = rover("train", "moderl", "sand-v1", "--missions", 1, "--out", "model")
    assert too_few.status == 2 and "give more scenarios" in too_few.err and not Path("model").exists()
    result = rover("train", "moderl", "sand-v1", "--missions", 8, "--steps", 5, "--out", "model", "--json")
    elbo = json.loads(result.out)["elbo"]
    assert elbo["with_cues"] > elbo["slip_only"]
    firm, loose = (SandModel.load("model").with_cues.predict(np.zeros((1, 1)), mode) for mode in (0, 1))
    assert firm[0] == approx(0.04, abs=0.02) and loose[0] > 0.3
    assert np.sqrt(firm[1]) == approx(0.03, abs=0.01)  # the slip sensor's noise


def test_the_report_draws_overlays_and_keeps_their_text_as_text(rover, write):
    write("short.yaml", "{sols: 0.01, seed: 1}")
    write(
        "talks.py",
        "from rover_sim.toolkit import Marker, Overlay, Region, Trace\n"
        "class Talks:\n"
        "    def act(self, seen): self.at = seen.east_m, seen.north_m; return 1\n"
        "    def explain(self):\n"
        "        shapes = [Trace([self.at])], [Marker(*self.at, '<i>here', 2)], [Region([[1]], *self.at)]\n"
        "        return Overlay('<b>hello', '', [], *shapes)\n",
    )
    assert rover("run", "short.yaml", "-c", "talks.py:Talks", "--out", "flight").status == 0
    page = Path("flight/report.html").read_text("utf-8")
    assert "&lt;b&gt;hello" in page and "&lt;i&gt;here" in page and "<i>here" not in page


def test_moments_span_a_long_flight():
    moments = Moments()
    for hour in range(1000):
        moments.add(hour, Overlay(f"{hour}"))
    assert [each.time_h for each in moments.chosen()] == approx(np.linspace(0, 999, SHOWN), abs=25)
