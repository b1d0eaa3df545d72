"""A site's own rasters, places in map coordinates, and GeoJSON."""

import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from PIL import Image
from rasterio.transform import Affine

from rover_sim import InputError, Mission, fly, load_scenario
from rover_sim.terrain.tile import NO_GO, Soil
from tests.test_elevation import M_PER_DEG, MARS_DEGREES, RADIUS_M, SIDE_M, sampled_m
from tests.test_elevation import write as write_raster

PLATE = f"+proj=eqc +R={RADIUS_M}"  # on the equator, where its units are metres
WEST_M, SOUTH_M = 200 * M_PER_DEG - 360 * M_PER_DEG, 500.0
BARE = {"terrain": "dtm.tif", "sand_share": 0, "rock_abundance": 0, "outcrop_share": 0}


def metres(pixel_m):
    return Affine(pixel_m, 0, WEST_M, 0, -pixel_m, SOUTH_M + SIDE_M)


@pytest.fixture(autouse=True)
def dtm(write):
    write_raster("dtm.tif", sampled_m(), metres(2), crs=PLATE)


def cells_with(**maps):
    return Mission(load_scenario({"site": BARE | maps})).terrain.cells


def north_west_quarter(side, value, dtype=np.uint8):
    levels = np.zeros((side, side), dtype)
    levels[: side // 2, : side // 2] = value
    return levels


def test_a_soil_map_lands_alike_in_metres_in_degrees_and_as_a_picture():
    write_raster("metres.tif", north_west_quarter(40, 5), metres(3), crs=PLATE)
    pixel_deg = 0.5 / M_PER_DEG
    degrees = Affine(pixel_deg, 0, 200, 0, -pixel_deg, (SOUTH_M + SIDE_M) / M_PER_DEG)
    write_raster("degrees.tif", north_west_quarter(240, 5), degrees, crs=MARS_DEGREES)
    Image.fromarray(north_west_quarter(10, 5)).save("picture.png")
    write_raster("earth.tif", north_west_quarter(240, 5), degrees, crs="EPSG:4326")
    shifted = Affine(3, 0, 20 * M_PER_DEG, 0, -3, SOUTH_M + SIDE_M)
    write_raster("corner.tif", np.full((20, 20), 5, np.uint8), shifted, crs=f"{PLATE} +lon_0=180")
    for name in ("metres.tif", "degrees.tif", "picture.png", "earth.tif", "corner.tif"):
        cells = cells_with(soil_map=name)
        assert (
            (cells["soil"] == Soil.SAND) == north_west_quarter(SIDE_M, 1)[::-1, : cells.shape[1]]
        ).all(), name
        assert (cells["looseness"][90, 30], cells["mapped_sand"][90, 30]) == (255, 0)


def test_rocks_lie_where_the_map_says():
    write_raster("rocks.tif", north_west_quarter(60, 0.3, np.float32), metres(2), crs=PLATE)
    rocky = cells_with(rock_map="rocks.tif")["rock"] > 0
    assert rocky[60:, :60].sum() == rocky.sum() > 500


@pytest.mark.parametrize(
    ("key", "marker"),
    [("soil_map", 255), ("soil_map", -9999), ("rock_map", -3.4e38), ("keep_out_map", -32768)],
)
def test_undeclared_nodata_leaves_the_ground_as_generated(key, marker):
    write_raster("gap.tif", north_west_quarter(60, marker, np.float32), metres(2), crs=PLATE)
    assert cells_with(**{key: "gap.tif"}).tobytes() == cells_with().tobytes()


@pytest.mark.parametrize(("east_m", "north_m"), [(0.4, 0.4), (0.7, 0.7), (0.25, 4)])
def test_a_fence_one_pixel_wide_is_never_missed(east_m, north_m):
    grid = Affine(east_m, 0, WEST_M, 0, -north_m, SOUTH_M + SIDE_M)
    for column in range(70, 75):
        fence = np.zeros((round(SIDE_M / north_m), round(SIDE_M / east_m)), np.uint8)
        fence[:, column] = 1
        write_raster("fence.tif", fence, grid, crs=PLATE)
        assert (cells_with(keep_out_map="fence.tif")["slope_deg"][:, int(column * east_m)] == NO_GO).all()


@pytest.mark.parametrize("indexed", [False, True])
def test_a_fence_may_be_drawn_in_any_colour(indexed):
    picture = Image.fromarray(north_west_quarter(60, 255)[..., None] * np.uint8([0, 0, 1]))
    (picture.quantize() if indexed else picture).save("fence.png")
    no_go = cells_with(keep_out_map="fence.png")["slope_deg"] == NO_GO
    assert no_go[60:, :60].all() and not no_go[4:58, 4:-4].any()


def test_a_map_read_in_patches_has_no_seams():
    side = 300
    codes = np.random.default_rng(0).integers(1, 3, (side, side), np.uint8)
    grid = Affine(1, 0, 0, 0, -1, side)
    write_raster("dtm.tif", np.zeros((side, side), np.float32), grid)
    write_raster("soil.tif", codes, grid)
    assert (cells_with(soil_map="soil.tif", latitude_deg=0, longitude_deg=0)["soil"] == codes[::-1] - 1).all()


def test_an_environment_made_after_its_terrain_file_changed_flies_the_new_ground():
    def first_observation():
        return gymnasium.make("RoverSim/Mission-v0", recipe={"sites": BARE}).reset(seed=0)[0]

    before = first_observation()
    write_raster("dtm.tif", sampled_m() / 2, metres(2), crs=PLATE)
    assert (first_observation() != before).any()


@pytest.mark.parametrize("controller", ["greedy", "lookahead"])
def test_a_rover_goes_round_a_thin_fence(controller):
    fence = np.zeros((4 * SIDE_M, 4 * SIDE_M), np.uint8)
    fence[200:280, 240] = 255
    write_raster("fence.tif", fence, metres(0.25), crs=PLATE)
    places = {"start_pose": {"east_m": 45, "north_m": 60}, "targets": [{"east_m": 75, "north_m": 60}]}
    mission = fly(
        load_scenario({"site": BARE | {"keep_out_map": "fence.tif"}, "sols": 3} | places), controller
    )
    rows, columns = (mission.telemetry[name].astype(int) for name in ("north_m", "east_m"))
    assert (mission.terrain.cells["slope_deg"][rows, columns] != NO_GO).all()
    assert abs(rows - 60).max() >= 10
    assert mission.outcome.targets_visited == 1


@pytest.mark.parametrize(
    ("key", "levels", "transform", "cause"),
    [
        ("soil_map", north_west_quarter(60, 9), metres(2), "holds 9"),
        ("rock_map", north_west_quarter(60, 15), metres(2), "no percentage"),
        ("keep_out_map", north_west_quarter(60, 1), Affine(2, 0, 0, 0, -2, 0), "covers none"),
    ],
)
def test_a_map_that_cannot_be_meant_is_refused(key, levels, transform, cause):
    write_raster("bad.tif", levels, transform, crs=PLATE)
    with pytest.raises(InputError, match=rf"bad\.tif.*{cause}"):
        cells_with(**{key: "bad.tif"})


def test_places_go_in_as_map_coordinates_and_come_out_as_degrees(rover, write):
    longitude_deg, latitude_deg = 200 + 70 / M_PER_DEG, (SOUTH_M + 80) / M_PER_DEG
    targets = [{"longitude_deg": longitude_deg, "latitude_deg": latitude_deg}]
    scenario = {"site": BARE, "start_pose": {"map_x": WEST_M + 50, "map_y": SOUTH_M + 40}, "targets": targets}
    loaded = load_scenario(write("here.yaml", json.dumps(scenario)))
    assert (*loaded.start_pose.position_m, *loaded.targets[0].position_m) == pytest.approx(
        (50, 40, 70, 80), abs=0.01
    )
    rover("run", "here.yaml", "--out", "run")
    Path("dtm.tif").unlink()
    assert rover("replay", "run", "--geojson", "run.geojson").status == 0
    track, target = (
        each["geometry"]["coordinates"] for each in json.loads(Path("run.geojson").read_text())["features"]
    )
    assert track[0] == pytest.approx([-160 + 50 / M_PER_DEG, (SOUTH_M + 40) / M_PER_DEG], abs=1e-7)
    assert target == pytest.approx([longitude_deg - 360, latitude_deg], abs=1e-7)
    assert "already exists" in rover("replay", "run", "--geojson", "run.geojson").err


@pytest.mark.parametrize(
    ("site", "target", "cause"),
    [
        (BARE, {"map_x": 0, "map_y": 0}, "is off the terrain file"),
        (BARE, {"map_x": 0}, "together"),
        (BARE, {"map_x": 0, "map_y": 0, "east_m": 5, "north_m": 5}, "not both"),
        ("gale", {"latitude_deg": 0, "longitude_deg": 0}, "need a site with a `terrain` file"),
    ],
)
def test_a_place_that_cannot_be_found_is_refused(site, target, cause):
    with pytest.raises(InputError, match=cause):
        load_scenario({"site": site, "targets": [target]})
