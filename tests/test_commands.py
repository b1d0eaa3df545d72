"""Commands, refusals, the action mask and what a step gives back."""

import math

import numpy as np
import pytest

from benchmarks.yard import MIDDLE_M, mission_on, yard
from rover_sim import Action, Activity, Command, Fleet, InputError, Mission, fly, load_controller
from rover_sim.mars.clock import BEAT_S, SOL_H
from rover_sim.mission.readings import FLAT_BOUND, FLAT_SIZE, INTERFACE_VERSION
from rover_sim.mission.reward import TERMS
from rover_sim.mission.rules import REASONS
from tests.missions import ROVERS, last, random_command, random_scenario, repeat, small_scenario, until


def test_the_sizes_that_trained_weights_depend_on_change_only_with_the_version():
    assert (INTERFACE_VERSION, len(Action), FLAT_SIZE, len(TERMS)) == (1, 35, 227, 7)


def test_the_mask_agrees_with_refusals_for_every_action():
    reasons, planner = set(), load_controller("flight-rules")
    for seed in range(12):
        rng, mission = np.random.default_rng(seed), Mission(random_scenario(seed, ROVERS[seed % 2]))
        seen = mission.observe()
        while not mission.done:
            if rng.uniform() < 0.25:
                snapshot = mission.snapshot()
                for action in Action:
                    answer = mission.step(action)
                    assert seen.action_mask[action] == seen.allows(action) == (not answer.refused), action
                    reasons.add(answer.refusal_reason)
                    mission.restore(snapshot)
            seen = mission.step(random_command(rng, seen) if rng.uniform() < 0.2 else planner.act(seen))
    assert reasons >= {None, *REASONS.values()} - {"there is no such target"}


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (Command.observe("laser"), "the rover has no such instrument"),
        (Command.observe("drill"), "the target is out of the instrument's reach"),
        (Command.drive_to_target(99), "there is no such target"),
        (Command("follow_route"), "no route is loaded"),
    ],
)
def test_a_refusal_is_an_event_with_a_reason_and_the_rover_idles(command, reason):
    mission = Mission(small_scenario())
    seen = mission.step(command)
    assert (seen.refusal_reason, seen.activity, mission.outcome.refusals) == (reason, Activity.IDLE, 1)
    assert [(event.kind, reason in event.message) for event in mission.last_events] == [("refused", True)]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"activity": "fly"}, "no activity"),
        ({"activity": "drive"}, "needs heading_deg"),
        ({"activity": "drive", "heading_deg": math.nan}, "heading_deg must be"),
        ({"activity": "drive", "heading_deg": 0, "speed_fraction": 2}, "from 0 to 1"),
        ({"activity": "drive", "heading_deg": 0, "speed_fraction": None}, "needs speed_fraction"),
        ({"activity": "drive", "heading_deg": 0, "blind": "no"}, "True or False"),
        ({"activity": "follow_route", "route": [1, 2]}, "pairs"),
        ({"activity": "follow_route", "route": 999 * [(1, 2)]}, "the limit is"),
        ({"activity": "follow_route", "route": [(math.inf, 2)]}, "route must be"),
        ({"activity": "observe", "instrument": 0, "target": 1.5}, "whole number"),
        ({"activity": "sleep", "step_s": 5000}, "step_s must be"),
    ],
)
def test_a_malformed_command_names_its_fault(settings, message):
    with pytest.raises(InputError, match=message):
        Command(**settings)


@pytest.mark.parametrize("action", [-1, 35, 1.0, True, None, "sleep", Activity.OBSERVE])
def test_what_is_not_an_action_is_refused_and_takes_no_time(action):
    mission = Mission(small_scenario())
    with pytest.raises(InputError):
        mission.step(action)
    assert mission.observe().time_h == 0


def test_a_fleet_checks_its_actions():
    fleet = Fleet([small_scenario(), "nominal"])
    for actions in (np.array([0]), np.array([0, 35]), np.array([0.0, 1.0]), [0, 1, 2]):
        with pytest.raises(InputError, match="expected 2"):
            fleet.step(actions)


def test_a_fleet_too_large_for_memory_is_refused_before_it_is_built():
    with pytest.raises(InputError, match="too many at once"):
        Fleet(2000 * [small_scenario(sols=2000)])
    vast = {"extends": "gale", "size_m": 4096}
    with pytest.raises(InputError, match="60 maps would cover 1,007 km²"):
        Fleet([small_scenario(site=vast, seed=seed) for seed in range(60)])


def test_a_finished_mission_takes_no_more_steps():
    mission = fly(small_scenario(sols=0.1))
    with pytest.raises(InputError, match="over"):
        mission.step(Action.SLEEP)


def test_a_step_is_a_96th_of_a_sol_unless_shortened():
    mission = Mission(small_scenario())
    assert mission.step(Action.IDLE).time_h == pytest.approx(SOL_H / 96)
    assert 3600 * (mission.step(Command("idle", step_s=30)).time_h - SOL_H / 96) == pytest.approx(
        30, abs=BEAT_S
    )
    assert 3600 * Mission(small_scenario(step_s=60)).step(Action.IDLE).time_h == pytest.approx(60, abs=BEAT_S)


@pytest.mark.parametrize("action", range(Action.NORTH, Action.NORTH_WEST + 1))
def test_compass_actions_drive_the_way_that_they_are_named(action):
    seen = mission_on(yard()).step(action)
    bearing_deg = math.degrees(math.atan2(seen.east_m - MIDDLE_M, seen.north_m - MIDDLE_M)) % 360
    assert seen.moved_m > 5 and bearing_deg == pytest.approx(45 * (action - Action.NORTH), abs=0.01)


def test_a_loaded_route_is_followed_by_the_bare_action():
    mission = mission_on(yard())
    mission.step(Command.follow([(64, 76), (76, 76)]))
    seen = until(mission, Action.FOLLOW_ROUTE, lambda seen: not seen.waypoints_left)
    assert (seen.east_m, seen.north_m) == pytest.approx((76, 76), abs=0.5)
    assert mission.outcome.distance_m == pytest.approx(24, abs=1.5)


def test_imaging_reveals_worth_and_repeats_are_worth_less():
    mission = mission_on(yard(), targets=[{"east_m": 64, "north_m": 70, "worth": 4}])
    assert mission.observe().targets["worth"][0] != 4
    assert repeat(mission, Command.observe("context_image"), 3).targets["worth"][0] == 4
    assert np.diff(mission.telemetry["science_collected"]) == pytest.approx([2, 0.5, 0.125])


def test_a_long_observation_keeps_its_progress_through_sleep_but_not_through_a_drive():
    mission = mission_on(yard(), targets=[{"east_m": 64, "north_m": 65}])
    measure = Command.observe("spectrometer")
    before = repeat(mission, measure, 3).progress
    mission.step(Action.SLEEP)
    assert mission.step(measure).progress > before
    mission.step(Command.drive(0, step_s=270))  # stows the arm first
    assert 0 < mission.step(measure).progress < before
    assert last(mission, "collected_mbit") == 0


def test_observations_are_the_controllers_own_and_fit_the_flat_bounds():
    mission = Mission(small_scenario())
    first, digest = mission.observe(), mission.outcome.digest
    first.hazard_map[:] = 7
    assert mission.outcome.digest == digest
    later = mission.step(Action.TARGET_0)
    assert first.time_h == 0 and later.hazard_map.max() <= 1
    assert later.flat.shape == (FLAT_SIZE,) and abs(later.flat).max() <= FLAT_BOUND
    with pytest.raises(AttributeError, match="did you mean battery_fraction"):
        later.batery_fraction  # noqa: B018


def test_a_controller_cannot_mark_the_map_that_later_missions_share():
    with pytest.raises(ValueError, match="read-only"):
        Mission(small_scenario()).observe().briefing.orbital_map.toll[0, 0] = 1


def test_the_briefing_lists_the_passes_that_come():
    mission = Mission(small_scenario(rover="mmrtg", critical_mbit=30_000))
    planned = [each for each in mission.observe().briefing.passes if each.end_h < SOL_H]
    while not mission.done:
        mission.step(Action.RELAY if mission.observe().allows(Action.RELAY) else Action.SLEEP)
    assert len(planned) >= 2
    assert 30_000 - last(mission, "critical_mbit") == pytest.approx(sum(each.mbit for each in planned))
