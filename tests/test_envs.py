"""The Gymnasium environments."""

import subprocess
import sys
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from rover_sim import Action, InputError, Mission, fly, load_scenario
from rover_sim.mission.command import ACTIONS
from tests.missions import small_scenario

ENV = "RoverSim/Mission-v0"
SHORT = {"recipe": {"sols": 0.75, "tiles": 4, "battery_fraction": [0.1, 0.9], "rovers": ["solar", "mmrtg"]}}
LANES = 4


def test_gymnasiums_checker_passes_without_a_warning():
    with warnings.catch_warnings(action="error"):
        check_env(gymnasium.make(ENV, **SHORT).unwrapped, skip_render_check=True)


def test_the_default_environment_draws_a_fresh_scenario_at_each_reset():
    env = gymnasium.make(ENV)
    first = [env.reset(seed=3)[0].tobytes(), *(env.reset()[0].tobytes() for _ in range(5))]
    assert len(set(first)) == 6
    assert [env.reset(seed=3)[0].tobytes(), env.reset()[0].tobytes()] == first[:2]


def assert_holds(ours, theirs):
    """Every value in Gymnasium's `info` is in ours, in the same rows."""
    for key in (key for key in theirs if not key.startswith("_")):
        rows = theirs[f"_{key}"]
        assert ours[f"_{key}"][rows].all(), key
        if isinstance(theirs[key], dict):
            assert_holds(ours[key], theirs[key])
        else:
            assert np.array_equal(list(ours[key][rows]), list(theirs[key][rows])), key


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("reward", [None, lambda terms, flat: 1 + flat[..., 0] - terms["lost"]])
def test_each_autoreset_mode_agrees_with_gymnasiums_own(mode, reward):
    settings = SHORT | {"reward": reward}
    ours = gymnasium.make_vec(ENV, LANES, autoreset_mode=mode, threads=2, **settings)
    theirs = SyncVectorEnv(LANES * [lambda: gymnasium.make(ENV, **settings)], autoreset_mode=mode)
    assert np.array_equal(ours.reset(seed=11)[0], theirs.reset(seed=11)[0])
    rng, endings = np.random.default_rng(0), np.zeros(2)
    for _ in range(300):
        actions = rng.integers(ACTIONS, size=LANES)
        *results, info = ours.step(actions)
        *expected, their_info = theirs.step(actions)
        for one, other in zip(results, expected, strict=True):
            assert np.array_equal(one, other)
        assert_holds(info, their_info)
        endings += results[2].sum(), results[3].sum()
        if mode == AutoresetMode.DISABLED and (ended := results[2] | results[3]).any():
            assert np.array_equal(*(env.reset(options={"reset_mask": ended})[0] for env in (ours, theirs)))
    assert endings.min() >= 2, "some rovers were lost, and some missions ran out of time"
    ours.close()


def test_an_episode_is_the_mission_that_the_step_api_flies():
    scenario = load_scenario("compound", sols=3)
    env = gymnasium.make(ENV, scenario=scenario).unwrapped
    flat, info = env.reset(seed=5)
    drawn_seed = int(env._lanes.world.plans["setup"]["seed"][0])
    mission = Mission(scenario.changed(seed=drawn_seed, terrain_seed=scenario.seed))
    batch = gymnasium.make_vec(ENV, 3, scenario=scenario, threads=3, autoreset_mode=AutoresetMode.DISABLED)
    batch.reset(seed=[5, 5, 5])
    rng = np.random.default_rng(0)
    while not mission.done:
        assert np.array_equal(flat, mission.observe().flat)
        assert np.array_equal(info["action_mask"], mission.observe().action_mask)
        action = rng.integers(ACTIONS) if rng.uniform() < 0.3 else Action.SLEEP
        flat, reward, terminated, truncated, info = env.step(action)
        batch.step(np.full(3, action))
        mission.step(action)
        assert (info["reward_terms"], info["cost"]) == (mission.reward_terms, mission.cost)
        assert reward == pytest.approx(sum(info["reward_terms"].values()))
        assert (terminated or truncated) == mission.done
    assert [env.outcome, *batch.outcomes] == 4 * [mission.outcome]
    batch.close()


def test_threads_do_not_change_what_a_batch_does():
    def digests(threads):
        envs = gymnasium.make_vec(ENV, 32, threads=threads, **SHORT)
        envs.reset(seed=0)
        for actions in np.random.default_rng(0).integers(ACTIONS, size=(200, 32)):
            envs.step(actions)
        envs.close()
        return [outcome.digest for outcome in envs.outcomes]

    assert digests(1) == digests(2) == digests(7)


@pytest.mark.parametrize(("reward", "lost"), [(None, -100), ("science-only", 0), ({"lost": -7}, -7)])
def test_a_lost_rover_terminates_with_the_chosen_weight_and_a_cost(reward, lost):
    env = gymnasium.make(ENV, scenario=small_scenario(battery_fraction=0.2, tau=8), reward=reward)
    env.reset(seed=0)
    while not any((step := env.step(Action.IDLE))[2:4]):
        pass
    _, _, terminated, truncated, info = step
    assert (terminated, truncated, info["survived"]) == (True, False, False)
    assert info["reward_terms"]["lost"] == lost and info["cost"] >= 10
    with pytest.raises(ResetNeeded):
        env.step(Action.IDLE)


def test_the_default_reward_prefers_work_to_sleep_and_sleep_to_loss():
    def total(controller):
        flown = fly("dust-storm", controller)
        mission, rewards = Mission(flown.scenario), []
        for order in flown.orders:
            mission.repeat_order(order.tobytes())
            rewards.append(mission.reward_terms)
        assert sum(terms["science"] for terms in rewards) == pytest.approx(flown.outcome.science)
        return sum(sum(terms.values()) for terms in rewards)

    assert total("flight-rules") > total("safe-mode") > 0 > total("greedy")


def test_returned_arrays_are_not_overwritten_by_later_steps():
    envs = gymnasium.make_vec(ENV, 2, **SHORT)
    flat, info = envs.reset(seed=0)
    kept = flat.copy(), info["action_mask"].copy()
    for _ in range(60):
        envs.step(np.array([1, 1]))
    assert np.array_equal(flat, kept[0]) and np.array_equal(info["action_mask"], kept[1])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"scenario": "nominal", "recipe": "recovery"}, "only one of"),
        ({"scenario": "nominl"}, "did you mean nominal"),
        ({"recipe": {"sol": 1}}, "did you mean sols"),
        (SHORT | {"reward": "science"}, "did you mean science-only"),
        (SHORT | {"threads": 0}, "threads must be"),
        (SHORT | {"num_envs": 10**6}, "num_envs must be"),
        ({"senario": "nominal"}, "did you mean scenario"),
        ({"render_mode": "human"}, "for the single environment"),
        ({"num_envs": 60_000, "scenario": small_scenario(sols=2000)}, "too many at once"),
        ({"recipe": {"sites": {"extends": "gale", "size_m": 4096}}}, "64 maps would cover"),
    ],
)
def test_bad_settings_name_their_fault(settings, message):
    with pytest.raises(InputError, match=message):
        gymnasium.make_vec(ENV, **settings)


@pytest.mark.parametrize("modules", ["rover_sim, gymnasium", "gymnasium, rover_sim"])
def test_the_environment_is_registered_whichever_is_imported_first(modules):
    subprocess.run(
        [sys.executable, "-c", f"import {modules}; gymnasium.spec('RoverSim/Mission-v0')"], check=True
    )
