"""Driving, by flying real missions on hand-made ground whose answers are known."""

import math

import numpy as np
import pytest

from benchmarks.yard import EAST_M, MIDDLE_M, NORTH_M, incline_m, mission_on, yard
from rover_sim import Command
from rover_sim.mars.clock import STEP_S
from rover_sim.rover import traction
from rover_sim.rover.spec import Rover
from rover_sim.terrain.tile import NO_GO, Soil
from tests.grounds import position_m, put_rock
from tests.missions import ROVERS, repeat

FOOTPRINT_M = Rover.load("solar").body.footprint_radius_m
OVERLAP_M = 0.03  # pymunk lets shapes sink in by up to a substep's travel


def chassis_of(mission):
    return mission.truth["chassis"]


def slip_so_far(mission, slope_deg=0):
    chassis = chassis_of(mission)
    return 1 - chassis["odometer_m"] / math.cos(math.radians(slope_deg)) / chassis["wheel_m"]


def facing(terrain, rock_m, aside_m=0.0, **settings):
    """A mission five metres south of the rock, and this far east of it."""
    pose = {"east_m": rock_m[0] + aside_m, "north_m": rock_m[1] - 5, "heading_deg": 0}
    return mission_on(terrain, start_pose=pose, **settings)


def drift_beyond(north_m):
    terrain = yard(soil=Soil.SAND)
    terrain.cells["looseness"][north_m < NORTH_M] = 255
    return terrain


def track_m(mission):
    """Where the rover was after each step, from the yard's middle."""
    return mission.telemetry["east_m"] - MIDDLE_M, mission.telemetry["north_m"] - MIDDLE_M


def drive_until_stopped(mission, command):
    return repeat(mission, command, 400, lambda seen: seen.blocked or not seen.waypoints_left)


# Tilt


@pytest.mark.parametrize("seed", range(6))
def test_the_deck_lies_in_the_plane_of_the_ground_at_any_heading(seed):
    slope_deg, uphill_deg, heading_deg = np.random.default_rng(seed).random(3) * (28, 360, 360)
    chassis = chassis_of(mission_on(yard(incline_m(slope_deg, uphill_deg)), heading_deg))
    assert chassis["tilt_deg"] == pytest.approx(slope_deg, abs=1e-3)
    assert math.degrees(math.atan2(chassis["grade_east"], chassis["grade_north"])) % 360 == pytest.approx(
        uphill_deg, abs=0.01
    )


def test_a_stone_under_one_wheel_tilts_the_deck_as_a_least_squares_plane():
    terrain, body = yard(), Rover.load("solar").body
    rock_m = put_rock(terrain, 0, 0, diameter_m=0.4)
    wheels_m = np.array(
        [(x * body.track_m / 2, y * body.wheelbase_m / 2) for x in (1, -1) for y in (1, 0, -1)]
    )
    east_m, north_m = rock_m - wheels_m[0]
    mission = mission_on(terrain, start_pose={"east_m": east_m, "north_m": north_m, "heading_deg": 0})
    plane = np.linalg.lstsq(np.c_[wheels_m, np.ones(6)], [0.2, 0, 0, 0, 0, 0])[0]
    assert chassis_of(mission)[["grade_east", "grade_north", "height_m"]].tolist() == pytest.approx(plane)


def test_driving_blind_off_a_cliff_tips_the_rover():
    mission = mission_on(yard(-2 * np.clip(NORTH_M - 5, 0, 10)))
    repeat(mission, Command.drive(0, blind=True), 2)
    assert mission.outcome.cause == "tipped_over"


def test_guarded_driving_keeps_back_from_the_cliff():
    mission = mission_on(yard(-2 * np.clip(NORTH_M - 5, 0, 10)))
    repeat(mission, Command.drive(0), 4)
    assert not mission.done
    assert mission.outcome.steepest_tilt_deg < mission.scenario.rover.body.tilt_limit_deg


# Speed, slip and sinkage


@pytest.mark.parametrize("rover", ROVERS)
@pytest.mark.parametrize("blind", [False, True])
def test_wheels_turn_at_the_rated_speed(rover, blind):
    mission = mission_on(yard(), rover=rover)
    mission.step(Command.drive(0, blind=blind, speed_fraction=0.5))
    rated = mission.scenario.rover.mobility
    speed_m_s = rated.blind_speed_m_s if blind else rated.guarded_speed_m_s
    assert chassis_of(mission)["wheel_m"] == pytest.approx(0.5 * speed_m_s * STEP_S, rel=1e-3)
    assert position_m(mission) - MIDDLE_M == pytest.approx([0, chassis_of(mission)["odometer_m"]])


def test_turning_in_place_takes_time_and_goes_nowhere():
    mission = mission_on(yard())
    mission.step(Command.drive(270, speed_fraction=0, step_s=10))
    turned_deg = 360 - mission.telemetry["heading_deg"][-1]
    assert turned_deg == pytest.approx(10 * mission.scenario.rover.mobility.turn_rate_deg_s, rel=0.01)
    assert mission.outcome.distance_m == 0


def test_reversing_moves_against_the_heading():
    mission = mission_on(yard(), heading_deg=90)
    mission.step(Command.drive(90, reverse=True))
    assert mission.telemetry["heading_deg"][-1] == pytest.approx(90)
    assert position_m(mission)[0] < MIDDLE_M - 8


def test_slip_grows_from_bedrock_to_soil_to_sand_and_from_downhill_to_uphill():
    def slip(soil, heading_deg):
        mission = mission_on(yard(incline_m(12), soil), heading_deg)
        mission.step(Command.drive(heading_deg))
        return slip_so_far(mission, 12 * math.cos(math.radians(heading_deg)))

    assert slip(Soil.BEDROCK, 0) < slip(Soil.COHESIVE, 0) < slip(Soil.SAND, 0)
    assert slip(Soil.SAND, 180) < slip(Soil.SAND, 90) < slip(Soil.SAND, 0)


def test_distance_does_not_depend_on_how_the_drive_is_cut_into_steps():
    whole, cut = (mission_on(yard(incline_m(17), Soil.SAND)) for _ in range(2))
    whole.step(Command.drive(0))
    repeat(cut, Command.drive(0, step_s=STEP_S / 32), 32)
    # Slip answers to the rut a stride late, which matters most here, on the verge of embedding.
    assert cut.outcome.distance_m == pytest.approx(whole.outcome.distance_m, rel=0.03)


def test_static_sinkage_bears_the_load_under_bekkers_pressure_law():
    """Integrates Wong's dry sand over the wheel's arc. Bekker's closed form drops terms worth about 3 %."""
    rover = Rover.load("mmrtg")
    radius_m, width_m = rover.mobility.wheel_radius_m, rover.mobility.wheel_width_m
    sinkage_m = traction.static_sinkage_radii(rover.packed[0], Soil.SAND) * radius_m
    ahead_m = np.linspace(0, radius_m, 2000)
    depth_m = np.maximum(np.sqrt(radius_m**2 - ahead_m**2) - radius_m + sinkage_m, 0)
    load_kn = width_m * np.trapezoid((0.99 / width_m + 1528.43) * depth_m**1.1, ahead_m)
    assert load_kn == pytest.approx(rover.body.mass_kg * 3.71 / 6000, rel=0.05)


def test_a_slip_limit_stops_the_wheels_within_a_stride_of_loose_sand():
    mission = mission_on(drift_beyond(3))
    mission.step(Command.drive(0, slip_limit=0.6))
    assert 3 < position_m(mission)[1] - MIDDLE_M < 6.5  # the stride that crosses the edge may be 3 m
    assert chassis_of(mission)["wheel_m"] < mission.outcome.distance_m + 1.5


@pytest.mark.parametrize("rover", ROVERS)
@pytest.mark.parametrize(("slope_deg", "embeds"), [(16, False), (19, True)])
def test_climbing_sand_embeds_the_rover_only_past_17_degrees(rover, slope_deg, embeds):
    mission = mission_on(yard(incline_m(slope_deg), Soil.SAND), rover=rover)
    repeat(mission, Command.drive(0, blind=True), 12, lambda seen: seen.blocked)
    assert (mission.outcome.cause == "embedded") == embeds
    assert (mission.outcome.distance_m > 50) != embeds


def test_a_rover_that_has_dug_in_can_back_out_and_drive_away():
    mission = mission_on(drift_beyond(3))
    repeat(mission, Command.drive(0), 20, lambda seen: seen.sinkage > 0.7)
    stuck_north_m = position_m(mission)[1]
    assert chassis_of(mission)["sinkage_radii"] > 0.6
    repeat(mission, Command("back_out"), 20, lambda seen: not seen.backing_out)
    assert chassis_of(mission)["sinkage_radii"] < 0.2
    assert position_m(mission)[1] < stuck_north_m - 1
    repeat(mission, Command.drive(180), 2)
    assert position_m(mission)[1] < MIDDLE_M


# Rocks


def test_a_blind_rover_stops_against_a_bedded_rock_and_is_damaged_once():
    terrain = yard()
    rock_m = put_rock(terrain, 0, 0, diameter_m=1.0)
    mission = facing(terrain, rock_m)
    seen = repeat(mission, Command.drive(0, blind=True), 3)
    assert seen.blocked
    assert math.dist(position_m(mission), rock_m) == pytest.approx(FOOTPRINT_M + 0.5, abs=OVERLAP_M)
    assert mission.outcome.rock_strikes == 1
    assert chassis_of(mission)["damage"] > 0


def test_damage_grows_as_the_square_of_the_speed():
    def damage(speed_fraction):
        terrain = yard()
        mission = facing(terrain, put_rock(terrain, 0, 0, diameter_m=1.0))
        mission.step(Command.drive(0, blind=True, speed_fraction=speed_fraction))
        return chassis_of(mission)["damage"]

    assert damage(1) == pytest.approx(4 * damage(0.5))


@pytest.mark.parametrize("side", [-1, 1])
def test_a_glancing_blow_slides_the_rover_round_the_rock(side):
    terrain = yard()
    rock_m = put_rock(terrain, 0, 0, diameter_m=1.0)
    mission = facing(terrain, rock_m, aside_m=side * 1.1)
    mission.step(Command.drive(0, blind=True))
    east_m, north_m = position_m(mission) - rock_m
    assert north_m > 10
    assert side * east_m == pytest.approx(FOOTPRINT_M + 0.5, abs=0.1)
    assert mission.outcome.rock_strikes == 1


@pytest.mark.parametrize(("diameter_m", "shoved"), [(0.52, True), (0.8, False)])
def test_a_loose_stone_moves_only_if_traction_beats_its_friction(diameter_m, shoved):
    """The wheels push with half of 180 kg. The stones hold with 0.6 of 103 kg and of 375 kg."""
    terrain = yard()
    rock_m = put_rock(terrain, 0, 0, diameter_m, anchored=False)
    mission = facing(terrain, rock_m)
    mission.step(Command.drive(0, blind=True, step_s=150))
    chassis = chassis_of(mission)
    assert (position_m(mission)[1] > rock_m[1]) == shoved
    assert chassis["stone_count"] == shoved
    if shoved:
        stone_m = chassis["stones"][0][["east_m", "north_m"]].tolist()
        assert math.dist(stone_m, rock_m) > 1
        assert math.dist(stone_m, position_m(mission)) > FOOTPRINT_M + diameter_m / 2 - OVERLAP_M


def test_a_rock_low_enough_to_climb_is_no_obstacle():
    terrain = yard()
    rock_m = put_rock(terrain, 0, 0, diameter_m=0.9)
    mission = facing(terrain, rock_m, rover="mmrtg")
    mission.step(Command.drive(0, blind=True))
    assert mission.outcome.rock_strikes == 0
    assert position_m(mission)[0] == pytest.approx(rock_m[0])
    assert position_m(mission)[1] > rock_m[1] + 20


def test_guarded_driving_steers_round_the_rock():
    terrain = yard()
    rock_m = put_rock(terrain, 0, 0, diameter_m=1.0)
    mission = facing(terrain, rock_m)
    repeat(mission, Command.drive(0), 2)
    assert mission.outcome.rock_strikes == 0
    assert position_m(mission)[1] > rock_m[1] + 5


@pytest.mark.parametrize("seed", range(5))
def test_blind_driving_through_a_boulder_field_never_passes_into_a_rock(seed):
    rng, terrain = np.random.default_rng(seed), yard()
    places = {tuple(place) for place in rng.integers(-14, 15, (70, 2)) if abs(place).max() > 3}
    diameters_m = 0.02 * rng.integers(26, 101, len(places))
    rocks_m = np.array(
        [put_rock(terrain, *place, size) for place, size in zip(places, diameters_m, strict=True)]
    )
    mission = mission_on(terrain)
    for heading_deg in np.repeat(360 * rng.random(15), 8):
        mission.step(Command.drive(heading_deg, blind=True, step_s=20))
        gaps_m = np.linalg.norm(rocks_m - position_m(mission), axis=1) - diameters_m / 2 - FOOTPRINT_M
        assert gaps_m.min() > -OVERLAP_M
    assert mission.outcome.rock_strikes > 0


# Routes and no-go ground


@pytest.mark.parametrize("blind", [False, True])
def test_no_drive_enters_no_go_ground(blind):
    terrain = yard()
    terrain.cells["slope_deg"][NORTH_M > 5] = NO_GO
    mission = mission_on(terrain)
    repeat(mission, Command.drive(0, blind=blind), 2)
    assert 3.9 < track_m(mission)[1].max() < 5


def test_a_route_finds_the_gap_in_a_wall_and_is_nearly_the_shortest():
    terrain = yard()
    terrain.cells["slope_deg"][(abs(NORTH_M - 10) < 2) & (abs(EAST_M - 20) > 3)] = NO_GO
    mission = mission_on(terrain)
    seen = drive_until_stopped(mission, Command.drive_to(MIDDLE_M, MIDDLE_M + 20))
    assert not seen.blocked
    assert position_m(mission) - MIDDLE_M == pytest.approx([0, 20], abs=0.3)
    shortest_m = 2 * math.hypot(17, 8) + 4
    assert shortest_m - 0.5 < mission.outcome.distance_m < 1.3 * shortest_m


def test_a_route_goes_round_ground_that_the_map_calls_costly():
    terrain = yard()
    terrain.cells["toll"][np.hypot(EAST_M, NORTH_M - 15) < 8] = 200
    mission = mission_on(terrain)
    drive_until_stopped(mission, Command.drive_to(MIDDLE_M, MIDDLE_M + 30, step_s=100))
    east_m, north_m = track_m(mission)
    assert north_m[-1] == pytest.approx(30, abs=0.3)
    assert np.hypot(east_m, north_m - 15).min() > 7


def test_a_goal_with_no_way_to_it_is_reported_without_moving():
    terrain = yard()
    terrain.cells["slope_deg"][abs(np.hypot(EAST_M, NORTH_M - 25) - 8) < 2] = NO_GO
    mission = mission_on(terrain)
    assert mission.step(Command.drive_to(MIDDLE_M, MIDDLE_M + 25)).blocked
    assert mission.outcome.distance_m == 0


def test_waypoints_are_visited_in_turn():
    corners_m = MIDDLE_M + np.array([(6, 0), (6, 6), (0, 6), (0, 0)])
    mission = mission_on(yard())
    drive_until_stopped(mission, Command.follow(corners_m, step_s=30))
    track = np.transpose(track_m(mission))[3:] + MIDDLE_M
    apart_m = np.linalg.norm(track[:, None] - corners_m, axis=2)
    assert apart_m.min(axis=0).max() < 0.5
    assert np.all(np.diff(apart_m.argmin(axis=0)) > 0)


# Sunlight on the deck


def array_wh_over_a_sol(mission):
    start_wh = mission.truth["power"]["array_wh"]
    repeat(mission, Command("sleep"), 96)
    return mission.truth["power"]["array_wh"] - start_wh


def test_a_wall_to_the_west_shades_the_array_from_when_the_sun_sinks_behind_it():
    """Under a clear sky there is no diffuse light, so shade is darkness."""
    wall_deg = 30
    terrain = yard(np.maximum(incline_m(wall_deg, 270) - 1, 0))
    mission = mission_on(terrain, tau=0)
    repeat(mission, Command("sleep"), 24)
    lit = np.diff(mission.telemetry["array_wh"]) > 0
    sunset_deg = mission.telemetry["sun_elevation_deg"][:-1][lit].min()
    # The Sun sinks 3.75 degrees in a tick, and the deck stands a little back from the wall's foot.
    assert wall_deg - 3 < sunset_deg < wall_deg + 3.75


def test_tilting_toward_the_sun_is_worth_as_much_as_moving_that_far_toward_the_equator():
    """True of the direct beam in winter, but for the day's first and last light."""
    winter = {"start": "2019-08-01", "tau": 0, "sols": 1.1}
    tilted = mission_on(yard(incline_m(10, uphill_deg=180), latitude_deg=-20), **winter)
    moved = mission_on(yard(latitude_deg=-10), **winter)
    assert array_wh_over_a_sol(tilted) == pytest.approx(array_wh_over_a_sol(moved), rel=0.02)


@pytest.mark.parametrize(
    ("latitude_deg", "start", "sunward"), [(-20, "2019-08-01", 1), (20, "2018-09-16", -1)]
)
def test_parking_finds_the_slope_that_faces_the_winter_sun(latitude_deg, start, sunward):
    hill = yard(3 * np.exp(-(EAST_M**2 + NORTH_M**2) / 15**2), latitude_deg=latitude_deg)
    parked, level = (mission_on(hill, start=start, sols=3) for _ in range(2))
    assert repeat(parked, Command("park_sunward"), 96, lambda seen: seen.parked).parked
    assert sunward * (position_m(parked)[1] - MIDDLE_M) > 5
    assert array_wh_over_a_sol(parked) > 1.05 * array_wh_over_a_sol(level)
