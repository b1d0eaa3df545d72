"""Elevation models in each format, written here from a surface whose every height is known."""

import math
import tracemalloc
import warnings

import numpy as np
import pytest
import rasterio
from PIL import Image
from rasterio.transform import Affine
from rasterio.windows import Window

from benchmarks import flight_data
from rover_sim import InputError, Mission, load_scenario
from rover_sim.terrain.building import build_terrain
from rover_sim.terrain.site import Site
from rover_sim.terrain.tile import NO_GO
from tests.grounds import needs_flight_data

RADIUS_M = 3_396_190
M_PER_DEG = math.radians(RADIUS_M)
MARS_DEGREES = f"+proj=longlat +R={RADIUS_M}"
SIDE_M = 120
TWO_M = Affine(2, 0, 0, 0, -2, SIDE_M)
HERE = {"latitude_deg": 10, "longitude_deg": 20}


def surface_m(east_m, north_m):
    """No flip or stretch of it looks the same."""
    return -2500 + 0.05 * east_m - 0.08 * north_m + 0.5 * np.sin(east_m / 9)


def sampled_m(pixel_east_m=2.0, pixel_north_m=2.0):
    """North first, as pictures are."""
    east_m = np.arange(pixel_east_m / 2, SIDE_M, pixel_east_m)
    north_m = np.arange(pixel_north_m / 2, SIDE_M, pixel_north_m)[::-1, None]
    return surface_m(east_m, north_m).astype(np.float32)


def write(path, levels, transform=TWO_M, driver="GTiff", band=None, **profile):
    rows, columns = levels.shape
    with (
        warnings.catch_warnings(action="ignore", category=rasterio.errors.NotGeoreferencedWarning),
        rasterio.open(
            path, "w", driver, columns, rows, 1, dtype=levels.dtype, transform=transform, **profile
        ) as file,
    ):
        file.write(levels, 1)
        for name, value in (band or {}).items():
            setattr(file, name, [value])
    return path


def read(path, centre_m=None, **settings):
    return build_terrain(Site.load({"terrain": path} | settings), 0, centre_m)


def assert_is_the_surface(terrain, above_m=0.0, tolerance_m=0.02):
    """Away from the edge, where resampling has pixels on one side only."""
    west_m, east_m, south_m, north_m = terrain.extent_m
    assert (east_m - west_m, north_m - south_m) == pytest.approx((SIDE_M, SIDE_M), abs=1)
    true_m = surface_m(np.arange(west_m, east_m) + 0.5, np.arange(south_m, north_m)[:, None] + 0.5)
    assert abs(terrain.cells["height_m"] - true_m - above_m)[8:-8, 8:-8].max() < tolerance_m


def place_of(terrain):
    return terrain.latitude_deg, terrain.longitude_deg


@pytest.fixture
def tif(tmp_path):
    return tmp_path / "ground.tif"


@pytest.mark.parametrize(("east_m", "north_m"), [(2, 2), (0.25, 0.25), (1, 3), (4, 0.5)])
def test_pixels_of_any_size_and_shape_land_on_the_metre_grid(tif, east_m, north_m):
    write(tif, sampled_m(east_m, north_m), Affine(east_m, 0, 0, 0, -north_m, SIDE_M))
    assert_is_the_surface(read(tif, **HERE))


@pytest.mark.parametrize(("across", "down"), [(1, -1), (-1, 1), (-1, -1)])
def test_south_up_and_mirrored_grids_are_turned_the_right_way(tif, across, down):
    write(tif, sampled_m()[::down, ::across], Affine(2 * across, 0, 500, 0, -2 * down, 500))
    assert_is_the_surface(read(tif, **HERE))


@pytest.mark.parametrize("crs", [MARS_DEGREES, "EPSG:4326"])
def test_degrees_are_measured_on_mars_at_the_files_latitude(tif, crs):
    pixel_deg = 2 / M_PER_DEG
    grid = Affine(2 * pixel_deg, 0, -5.5 - 60 * pixel_deg, 0, -pixel_deg, 60 + 30 * pixel_deg)
    terrain = read(write(tif, sampled_m(), grid, crs=crs))
    assert_is_the_surface(terrain)
    assert place_of(terrain) == pytest.approx((60, 354.5), abs=1e-4)


@pytest.mark.parametrize(
    ("crs", "grid", "latitude_deg"),
    [
        (f"+proj=eqc +lon_0=180 +R={RADIUS_M}", Affine(4, 0, 0, 0, -2, 60 * M_PER_DEG + 60), 60),
        (f"+proj=eqc +units=km +R={RADIUS_M}", Affine(0.002, 0, 0, 0, -0.002, 0.06), 0),
        (f"+proj=stere +lat_0=90 +R={RADIUS_M}", Affine(2, 0, 9000, 0, -2, 9000), 89),
        ("EPSG:32633", Affine(2 * 0.9996, 0, 500_000, 0, -2 * 0.9996, 60), 0),
    ],
    ids=["stretched far from the standard parallel", "kilometres", "at the pole", "surveyed on Earth"],
)
def test_projected_pixels_get_their_true_size_on_the_ground(tif, crs, grid, latitude_deg):
    terrain = read(write(tif, sampled_m(), grid, crs=crs))
    assert_is_the_surface(terrain)
    assert terrain.latitude_deg == pytest.approx(latitude_deg, abs=1e-3)


def test_a_place_in_the_site_overrides_the_files(tif):
    assert place_of(read(write(tif, sampled_m(), crs=f"+proj=eqc +R={RADIUS_M}"), **HERE)) == (10, 20)


def test_scale_and_offset_turn_levels_into_metres(tif):
    levels = np.rint((sampled_m() + 2400) / 0.01).astype(np.int16)
    assert_is_the_surface(read(write(tif, levels, band={"scales": 0.01, "offsets": -2400}), **HERE))


@pytest.mark.parametrize(
    ("unit", "unit_m"), [("km", 1000), ("Kilometers", 1000), ("ft", 0.3048), ("cm", 0.01), ("metre", 1)]
)
def test_stated_height_units_are_converted(tif, unit, unit_m):
    assert_is_the_surface(read(write(tif, sampled_m().astype(float) / unit_m, band={"units": unit}), **HERE))


def test_planetary_radii_become_heights(tif):
    assert_is_the_surface(read(write(tif, sampled_m().astype(float) + RADIUS_M), **HERE))


def write_pds3(folder):
    """Big-endian integers with a detached label, as MOLA's are."""
    np.rint((sampled_m() + 2500) / 0.01).astype(">i2").tofile(folder / "ground.img")
    label = f"""PDS_VERSION_ID = PDS3
        RECORD_TYPE = FIXED_LENGTH
        RECORD_BYTES = 120
        FILE_RECORDS = 60
        ^IMAGE = "ground.img"
        OBJECT = IMAGE
          LINES = 60
          LINE_SAMPLES = 60
          SAMPLE_TYPE = MSB_INTEGER
          SAMPLE_BITS = 16
          SCALING_FACTOR = 0.01
          OFFSET = -2500
        END_OBJECT = IMAGE
        OBJECT = IMAGE_MAP_PROJECTION
          MAP_PROJECTION_TYPE = "EQUIRECTANGULAR"
          A_AXIS_RADIUS = 3396.19 <KM>
          C_AXIS_RADIUS = 3396.19 <KM>
          CENTER_LATITUDE = 0.0 <DEG>
          CENTER_LONGITUDE = 137.0 <DEG>
          MAP_SCALE = 2.0 <METERS/PIXEL>
          LINE_PROJECTION_OFFSET = {30 - M_PER_DEG / 2}
          SAMPLE_PROJECTION_OFFSET = 30.0
        END_OBJECT = IMAGE_MAP_PROJECTION
        END
    """
    (folder / "ground.lbl").write_text("\r\n".join(line.strip() for line in label.splitlines()))
    return folder / "ground.lbl"


def test_pds3_is_read_through_its_label(tmp_path):
    terrain = read(write_pds3(tmp_path))
    assert_is_the_surface(terrain)
    assert place_of(terrain) == pytest.approx((-1, 137), abs=1e-3)


def test_pds3_data_given_without_its_label_says_which_file_to_give(tmp_path):
    with pytest.raises(InputError, match=r"give the \.lbl file"):
        read(write_pds3(tmp_path).with_suffix(".img"))


def test_isis3_cubes_are_read(tmp_path):
    crs = f"+proj=eqc +lon_0=77 +R={RADIUS_M}"
    terrain = read(write(tmp_path / "ground.cub", sampled_m(), driver="ISIS3", crs=crs))
    assert_is_the_surface(terrain)
    assert place_of(terrain) == pytest.approx((0, 77), abs=0.01)


@pytest.mark.parametrize(("dtype", "level_m"), [(np.uint16, 0.001), (np.uint8, 0.08)])
def test_a_picture_is_read_with_its_stated_scales(tmp_path, dtype, level_m):
    Image.fromarray(np.rint((sampled_m() + 2511) / level_m).astype(dtype)).save(tmp_path / "ground.png")
    terrain = read(tmp_path / "ground.png", pixel_m=2, height_scale_m=level_m, **HERE)
    assert_is_the_surface(terrain, above_m=2511, tolerance_m=0.02 + level_m)


def test_a_palette_pictures_heights_are_its_greys_and_not_their_indices(tmp_path):
    greys = np.rint((sampled_m() + 2511) / 0.08).astype(np.uint8)
    picture = Image.fromarray(255 - greys)
    picture.putpalette([255 - index for index in range(256) for _ in "rgb"])
    picture.save(tmp_path / "ground.png")
    terrain = read(tmp_path / "ground.png", pixel_m=2, height_scale_m=0.08, **HERE)
    assert_is_the_surface(terrain, above_m=2511, tolerance_m=0.1)


def with_gap(marker, dtype=np.float32):
    """Nodata from 20 to 40 m east and 80 to 100 m north."""
    levels = sampled_m().astype(dtype)
    levels[10:20, 10:20] = marker
    return levels


@pytest.mark.parametrize(
    ("marker", "dtype", "declared"),
    [
        (math.nan, np.float32, False),
        (math.nan, np.float32, True),
        (math.inf, np.float32, False),
        (-3.4028226550889045e38, np.float32, False),
        (-3.4028234663852886e38, np.float32, True),
        (-1.7976931348623157e308, np.float64, False),
        (-32767, np.float32, False),
        (-32768, np.int16, False),
        (32767, np.int16, False),
        (-9999, np.float32, False),
        (0, np.float32, True),
        (0, np.float32, False),
        (-999, np.float32, False),
        (9999, np.float32, False),
    ],
)
def test_nodata_is_no_go_and_leaves_the_ground_beside_it_true(tif, marker, dtype, declared):
    cells = read(write(tif, with_gap(marker, dtype), nodata=marker if declared else None), **HERE).cells
    no_go = cells["slope_deg"] == NO_GO
    assert no_go[80:100, 20:40].all()
    no_go[75:105, 15:45] = False
    assert not no_go[4:-4, 4:-4].any()
    assert sampled_m().min() - 1 < cells["height_m"].min() < cells["height_m"].max() < sampled_m().max() + 1


def test_a_start_on_nodata_is_refused(tif):
    site = {"terrain": write(tif, with_gap(math.nan))} | HERE
    with pytest.raises(InputError, match=r"start_pose \(30, 90\) is on nodata"):
        Mission(load_scenario({"site": site, "start_pose": {"east_m": 30, "north_m": 90}}))


def test_undeclared_nodata_is_found_among_scaled_levels(tif):
    levels = np.rint((sampled_m() + 2500) / 0.01).astype(np.int16)
    levels[10:20, 10:20] = -9999
    cells = read(write(tif, levels, band={"scales": 0.01, "offsets": -2500}), **HERE).cells
    assert (cells["slope_deg"][80:100, 20:40] == NO_GO).all()


def test_a_level_floor_under_a_tall_slope_is_no_marker(tif):
    terrain = read(write(tif, np.maximum(20 * (sampled_m() + 2500), 0)), **HERE)
    assert (terrain.cells["slope_deg"][4:-4, 4:-4] != NO_GO).all()


@pytest.mark.parametrize("plain_m", [0, -2400])
def test_a_level_plain_round_a_sheer_mesa_is_no_marker(tif, plain_m):
    levels = np.full(sampled_m().shape, plain_m, np.float32)
    levels[10:20, 10:20] += 80 + np.arange(10)
    assert (read(write(tif, levels), **HERE).cells["slope_deg"][4:-4, 4:-4] != NO_GO).all()


def test_the_window_moves_off_undeclared_nodata_in_the_middle_of_the_file(tif):
    levels = np.zeros((200, 200), np.float32)
    levels[:60, 140:] = sampled_m()
    assert read(write(tif, levels), size_m=64, **HERE).extent_m == pytest.approx((308, 372, 308, 372), abs=2)


def test_the_window_moves_to_the_data_when_the_middle_of_the_file_has_none(tif):
    levels = np.full((200, 200), np.nan, np.float32)
    levels[:60, 140:] = sampled_m()
    terrain = read(write(tif, levels), size_m=64, **HERE)
    assert terrain.extent_m == pytest.approx((308, 372, 308, 372), abs=2)
    with pytest.raises(InputError, match="all around it is nodata"):
        read(tif, (60, 60), size_m=64, **HERE)


def test_a_huge_file_is_read_by_window(tif):
    """Read whole, it would take 14 GB."""
    side, grid = 60_000, Affine(2, 0, 0, 0, -2, 0)
    profile = {"dtype": "float32", "transform": grid, "tiled": True, "sparse_ok": True, "nodata": -32767}
    with rasterio.open(tif, "w", "GTiff", side, side, 1, **profile) as file:
        file.write(sampled_m(), 1, window=Window(50_000, side - 10_060, 60, 60))
    tracemalloc.start()
    terrain = read(tif, (100_060, 20_060), size_m=96, **HERE)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert terrain.extent_m == (100_012, 100_108, 20_012, 20_108)
    assert terrain.cells["height_m"][48, 48] == pytest.approx(surface_m(60.5, 60.5), abs=0.02)
    assert peak_bytes < 20e6


@pytest.mark.parametrize(
    ("levels", "grid", "settings", "cause"),
    [
        (sampled_m(), Affine(200, 0, 0, 0, -200, 0), HERE, "too coarse to drive on: its pixels are 200 m"),
        (sampled_m(), Affine(2, 0, 0, 0, -45, 0), HERE, "too coarse to drive on: its pixels are 45 m"),
        (sampled_m(), Affine(0.1, 0, 0, 0, -0.1, 0), HERE, "covers only 6 by 6 m"),
        (sampled_m(), Affine(2, 0.5, 0, 0.5, -2, 0), HERE, "rotated"),
        (sampled_m(), None, HERE, "states no pixel size; give pixel_m"),
        (sampled_m(), TWO_M, {}, "give latitude_deg and longitude_deg"),
        (sampled_m() * np.nan, TWO_M, HERE, "nodata everywhere"),
    ],
)
def test_an_unusable_model_is_refused_by_name_and_cause(tif, levels, grid, settings, cause):
    with pytest.raises(InputError, match=rf"ground\.tif: .*{cause}"):
        read(write(tif, levels, grid), **settings)


def test_a_start_off_the_map_is_refused(tif):
    with pytest.raises(InputError, match="off the map, which runs 120 m east and 120 m north"):
        read(write(tif, sampled_m()), (500, 20), **HERE)


def test_a_picture_without_a_height_scale_is_refused(tmp_path):
    Image.new("L", (64, 64)).save(tmp_path / "ground.png")
    with pytest.raises(InputError, match="give height_scale_m"):
        read(tmp_path / "ground.png", pixel_m=1, **HERE)


def test_a_colour_geotiff_is_a_picture_too(tif):
    with rasterio.open(tif, "w", "GTiff", 60, 60, 3, dtype="uint8", transform=TWO_M) as file:
        file.write(np.zeros((3, 60, 60), np.uint8))
    with pytest.raises(InputError, match="a picture states no heights"):
        read(tif, **HERE)


def test_a_table_of_points_is_refused_as_its_numbers_would_be_misread(tmp_path):
    with pytest.raises(InputError, match="is a table of points"):
        read(write(tmp_path / "ground.xyz", sampled_m(), driver="XYZ"), **HERE)


def test_a_file_beyond_its_own_projection_is_refused(tif):
    with pytest.raises(InputError, match="beyond the reach"):
        read(write(tif, sampled_m(), Affine(2, 0, 9e7, 0, -2, 9e7), crs=f"+proj=ortho +R={RADIUS_M}"))


@pytest.mark.parametrize("kept_bytes", [0, 6, 3000])
def test_a_truncated_file_is_refused(tif, kept_bytes):
    tif.write_bytes(write(tif, sampled_m()).read_bytes()[:kept_bytes])
    with pytest.raises(InputError, match="cannot be read as an elevation model"):
        read(tif, **HERE)


def test_a_missing_file_is_refused(tif):
    with pytest.raises(InputError, match="no such terrain file"):
        read(tif, **HERE)


@needs_flight_data
def test_the_real_gale_model_gives_its_own_place_and_keeps_off_its_empty_corners():
    path = flight_data.FOLDER / "terrain" / "gale_ctx_20m.tif"
    terrain = read(path, size_m=128)
    assert place_of(terrain) == pytest.approx((-4.7, 137.4), abs=0.4)
    assert -4511 <= terrain.cells["height_m"].min() <= terrain.cells["height_m"].max() <= -2285
    with pytest.raises(InputError, match="nodata"):
        read(path, (10, 10), size_m=128)


@needs_flight_data
def test_the_real_global_model_opens_and_is_too_coarse():
    with pytest.raises(InputError, match=r"its pixels are 14,8\d\d m"):
        read(flight_data.FOLDER / "terrain" / "megt90n000cb.lbl")
