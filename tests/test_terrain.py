"""Generated ground: its rocks, soils and slopes, and the routes found across it."""

import math

import numpy as np
import pytest
from scipy import sparse

from benchmarks.yard import MIDDLE_M, incline_m, yard
from rover_sim import InputError
from rover_sim.core.layout import records
from rover_sim.terrain import rocks
from rover_sim.terrain.building import build_terrain
from rover_sim.terrain.geology import slopes_deg
from rover_sim.terrain.routes import Route, Search, find_route, line_cost
from rover_sim.terrain.site import Site
from rover_sim.terrain.tile import NO_GO, ROCK_STEP_M, TOLL_PER_M, Access, Soil, height_m, hides_sun
from tests.grounds import packed
from tests.missions import SITES


def generated(seed=0, extends="gale", **settings):
    return build_terrain(Site.load({"extends": extends} | settings), seed)


@pytest.mark.parametrize("abundance", [0.05, 0.1, 0.19])
@pytest.mark.parametrize("least_m", [0.3, 0.6])
def test_rocks_cover_the_area_that_golombeks_law_gives(abundance, least_m):
    diameters_m = ROCK_STEP_M * rocks.scatter(np.full((1000, 1000), abundance), np.random.default_rng(1))
    covered = (
        np.sum(math.pi / 4 * diameters_m[diameters_m > least_m - ROCK_STEP_M / 2] ** 2) / diameters_m.size
    )
    law = abundance * math.exp(-(1.79 + 0.152 / abundance) * least_m)
    assert covered == pytest.approx(law, rel=0.08)  # sizes are rounded to 2 cm, and large rocks are few


@pytest.mark.parametrize("name", SITES)
def test_soils_take_the_shares_that_the_site_asks_for(name):
    site, cells = Site.load(name), generated(3, name).cells
    sand = cells["soil"] == Soil.SAND
    assert sand.mean() == pytest.approx(site.sand_share, abs=0.01)
    assert np.mean(cells["soil"] == Soil.BEDROCK) == pytest.approx(site.outcrop_share, abs=0.01)
    assert np.mean(cells["mapped_sand"][sand] == 0) == pytest.approx(site.hidden_sand_share, abs=0.02)
    assert not cells["mapped_sand"][~sand].any()
    assert not cells["looseness"][~sand].any()


def test_hidden_sand_looks_sandier_than_soil_but_less_so_than_open_sand():
    cells = generated().cells
    hidden = (cells["soil"] == Soil.SAND) & (cells["mapped_sand"] == 0)
    soil_cue, hidden_cue, open_cue = (
        cells["sand_cue"][where].mean()
        for where in (cells["soil"] != Soil.SAND, hidden, cells["mapped_sand"] > 0)
    )
    assert soil_cue + 30 < hidden_cue < open_cue - 30


def test_the_orbital_map_shows_boulders_and_no_smaller_rocks():
    cells = generated(rock_abundance=0.2).cells
    diameters_m = cells["rock"] * ROCK_STEP_M
    assert np.count_nonzero(diameters_m >= 1.5) > 10
    assert cells["mapped_rock"][diameters_m >= 1.5].all()
    assert cells["mapped_rock"][cells["mapped_rock"] > 0].min() * ROCK_STEP_M >= 1.5


def test_a_seed_always_gives_the_same_ground_and_another_seed_other_ground():
    first = generated(5).cells.tobytes()
    assert generated(5, description="not from the cache").cells.tobytes() == first
    assert generated(6).cells.tobytes() != first


@pytest.mark.parametrize("slope_deg", [0, 2, 10])
def test_bare_relief_has_the_median_slope_asked_for(slope_deg):
    bare = generated(median_slope_deg=slope_deg, craters_per_km2=0, outcrop_share=0, ripple_height_m=0)
    assert np.median(slopes_deg(bare.cells["height_m"])) == pytest.approx(slope_deg, rel=0.02)


@pytest.mark.parametrize("name", SITES)
def test_every_tile_has_a_no_go_edge_and_safe_places_to_start(name):
    for seed in range(4):
        cells = generated(seed, name).cells
        assert (cells["slope_deg"][[0, -1]] == NO_GO).all() and (
            cells["slope_deg"][:, [0, -1]] == NO_GO
        ).all()
        camps = cells[cells["access"] == Access.CAMPSITE]
        assert len(camps) > 1000
        assert camps["slope_deg"].max() <= 8
        assert not camps["looseness"].any()


@pytest.mark.parametrize("seed", range(24))
def test_any_mix_of_extreme_settings_gives_finite_ground(seed):
    extremes = {
        "median_slope_deg": (0, 20),
        "craters_per_km2": (0, 2000),
        "ripple_height_m": (0, 1.5),
        "rock_abundance": (0, 0.4),
        "size_m": (64, 101),
    } | dict.fromkeys(("outcrop_share", "sand_share", "loose_sand_share", "hidden_sand_share"), (0, 1))
    rng = np.random.default_rng(seed)
    settings = {name: ends[rng.integers(2)] for name, ends in extremes.items()}
    with np.errstate(invalid="raise", divide="raise", over="raise"):
        cells = generated(seed, **settings).cells
    assert cells.shape == (settings["size_m"],) * 2
    assert np.isfinite(cells["height_m"]).all()
    assert np.mean(cells["soil"] == Soil.SAND) == settings["sand_share"]
    assert cells["rock"].any() == bool(settings["rock_abundance"])


@pytest.mark.parametrize(
    ("site", "cause"),
    [
        ({"latitude_deg": 4}, "latitude_deg and longitude_deg together"),
        ({"albedo": 0.2}, "needs latitude_deg and longitude_deg"),
        ({"extends": "gale", "rock_abundance": 0.5}, "rock_abundance"),
        ({"extends": "gale", "thermal_inerta": 200}, "did you mean thermal_inertia"),
    ],
)
def test_a_bad_site_is_refused_with_the_cause(site, cause):
    with pytest.raises(InputError, match=cause):
        Site.load(site)


def test_heights_between_cells_lie_on_the_plane_through_them():
    ground = packed(yard(incline_m(20, uphill_deg=30)))
    for east_m, north_m in np.random.default_rng(0).uniform(-50, 50, (20, 2)):
        plane_m = math.tan(math.radians(20)) * (east_m / 2 + north_m * math.sqrt(3) / 2)
        assert height_m(*ground, MIDDLE_M + east_m, MIDDLE_M + north_m) == pytest.approx(plane_m, abs=1e-4)


@pytest.mark.parametrize(
    ("north", "elevation_deg", "hidden"), [(1, 13, True), (1, 15.5, False), (-1, 1, False)]
)
def test_a_hillside_hides_only_a_sun_that_is_behind_it(north, elevation_deg, hidden):
    sun = 0.0, north * math.cos(math.radians(elevation_deg)), math.sin(math.radians(elevation_deg))
    assert hides_sun(*packed(yard(incline_m(15))), MIDDLE_M, MIDDLE_M, 0.7, sun) == hidden


def cheapest_cost(cells, start, goal):
    """Dijkstra's algorithm over every cell and its eight neighbours."""
    index = np.arange(cells.size).reshape(cells.shape)
    toll = np.where(cells["slope_deg"] == NO_GO, 1e6, cells["toll"] / TOLL_PER_M).ravel()
    pairs = [
        (index[:, :-1], index[:, 1:], 1),
        (index[:-1], index[1:], 1),
        (index[:-1, :-1], index[1:, 1:], math.sqrt(2)),
        (index[:-1, 1:], index[1:, :-1], math.sqrt(2)),
    ]
    one, other, cost = (
        np.concatenate(part, axis=None)
        for part in zip(*((a, b, metres * (toll[a] + toll[b]) / 2) for a, b, metres in pairs), strict=True)
    )
    graph = sparse.csr_array((cost, (one, other)), shape=(cells.size, cells.size))
    return sparse.csgraph.dijkstra(graph, directed=False, indices=index[start])[index[goal]]


@pytest.mark.parametrize("seed", range(8))
def test_routes_on_rough_ground_keep_the_searchs_promise_of_twice_the_cheapest_cost(seed):
    terrain = generated(seed, "gusev", size_m=96, sand_share=0.3)
    worksites = np.argwhere(terrain.cells["access"] >= Access.WORKSITE)
    start, goal = tuple(worksites[0]), tuple(worksites[-1])
    start_m, goal_m = ((column + 0.5, row + 0.5) for row, column in (start, goal))
    route, ground = records(Route, 1)[0], packed(terrain)
    find_route(route, records(Search, 1)[0], *ground, 90.0, *start_m, *goal_m)
    points_m = [start_m, *zip(route.east_m[: route.length], route.north_m[: route.length], strict=True)]
    assert points_m[-1] == goal_m
    cost = sum(line_cost(*ground, 90.0, *points_m[leg], *points_m[leg + 1]) for leg in range(route.length))
    assert cost < 2 * cheapest_cost(terrain.cells, start, goal)
