"""What both environments share: lanes of missions that restart, step and observe in one compiled call."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from rover_sim.core.compiled import entry, fixed_types, kernel
from rover_sim.core.documents import validate
from rover_sim.core.errors import InputError, suggest
from rover_sim.core.layout import Array, view_as
from rover_sim.mission.beginning import begin
from rover_sim.mission.command import ACTIONS
from rover_sim.mission.crew import Crew
from rover_sim.mission.drawing import Source, draw_setup
from rover_sim.mission.fleet import new_world
from rover_sim.mission.pool import listed_pool, recipe_pool, scenario_pool
from rover_sim.mission.prefetching import prefetch_after
from rover_sim.mission.readings import FLAT_BOUND, FLAT_SIZE, flatten
from rover_sim.mission.recipe import Recipe
from rover_sim.mission.reward import TERMS, Reward
from rover_sim.mission.scenario import Scenario
from rover_sim.mission.state import Cause, Workspace, World, stage_of
from rover_sim.mission.step import step

MAX_LANES = 65_536
_SETTINGS = ("scenario", "recipe", "scenario_set", "reward", "render_mode", "threads", "autoreset_mode")
RESET, STAY = -1, -2  # in place of an action
RewardFunction = Callable[[dict[str, Any], Array], Any]

# Rows of `Results.numbers`; the reward's terms follow. Science is zero until a mission's last step.
REWARD, COST, SCIENCE, FIRST_TERM = range(4)
# Rows of `Results.flags`.
TERMINATED, TRUNCATED, RECOVERED = range(3)


class Restart(IntEnum):
    NEVER = 0
    NEXT_STEP = 1
    SAME_STEP = 2


class Settings(NamedTuple):
    seeds: Array
    episodes: Array  # begun so far in each lane
    weights: Array
    final_flat: Array
    final_mask: Array
    restart: int


class Results(NamedTuple):
    flat: Array
    mask: Array
    numbers: Array
    flags: Array


def observation_space() -> spaces.Box:
    return spaces.Box(-FLAT_BOUND, FLAT_BOUND, (FLAT_SIZE,), np.float32)


def action_space() -> spaces.Discrete[Any]:
    return spaces.Discrete(ACTIONS)


class Lanes:
    def __init__(
        self,
        count: int,
        restart: Restart,
        threads: int = 1,
        scenario: Any = None,
        recipe: Any = None,
        scenario_set: Any = None,
        reward: str | dict[str, Any] | RewardFunction | None = None,
        **unknown: Any,
    ) -> None:
        for name in unknown:
            raise InputError(f"{name} is no setting of the environment; {suggest(name, _SETTINGS)}")
        if not 1 <= count <= MAX_LANES:
            raise InputError(f"num_envs must be from 1 to {MAX_LANES:,}, not {count}")
        if sum(given is not None for given in (scenario, recipe, scenario_set)) > 1:
            raise InputError("give only one of scenario, recipe and scenario_set")
        if scenario_set is not None:
            from rover_sim.recovery.sets import load_set  # pyarrow is slow to import

            self.pool = listed_pool(*load_set(scenario_set).packed(), reseeds=False)
        elif scenario is None:
            self.pool = recipe_pool(Recipe.load(recipe or {}))
        else:
            scenario = Scenario.load(scenario)
            self.pool = scenario_pool([scenario])
        self.reward_function = reward if callable(reward) else None
        weights = np.ones(len(TERMS))
        if not self.reward_function:
            weights = validate(
                Reward, reward or (scenario.reward if scenario else "aligned"), "reward"
            ).weights
        self.world = new_world(self.pool.catalog, count, self.pool.sols, self.pool.ticks_per_sol)
        self.crew = Crew(self.world, threads)
        final_flat = np.zeros((count if restart == Restart.SAME_STEP else 0, FLAT_SIZE), np.float32)
        final_mask = np.zeros((len(final_flat), ACTIONS), np.bool_)
        self.settings = Settings(
            np.zeros(count, np.int64),
            np.zeros(count, np.int64),
            weights,
            final_flat,
            final_mask,
            int(restart),
        )
        self.count = count

    def seed(self, lanes: Any, seeds: Any) -> None:
        self.settings.seeds[lanes], self.settings.episodes[lanes] = seeds, 0

    def run(self, actions: Array) -> Results:
        """Fresh arrays each time, so that a caller may keep them."""
        count, actions = self.count, np.ascontiguousarray(actions, np.int64)
        results = Results(
            np.empty((count, FLAT_SIZE), np.float32),
            np.empty((count, ACTIONS), np.bool_),
            np.empty((FIRST_TERM + len(TERMS), count)),
            np.empty((RECOVERED + 1, count), np.bool_),
        )
        world, source, settings = self.world, self.pool.source, self.settings
        self.crew.run(
            lambda works, first, last: _run(world, works, source, settings, actions, results, first, last)
        )
        return results


@fixed_types
@entry
def _run(
    world: World,
    works: Array,
    source: Source,
    settings: Settings,
    actions: Array,
    results: Results,
    first: int,
    last: int,
) -> int:
    numbers, flags = results.numbers, results.flags
    for lane in range(first, last):
        state, action = world.states[lane], actions[lane]
        prefetch_after(world, lane, last, actions)
        ended = state.cause != Cause.IN_PROGRESS
        restarts = action == RESET or (ended and action >= 0 and settings.restart == Restart.NEXT_STEP)
        steps = action >= 0 and not ended
        if steps and not step(state, stage_of(world, lane, works[0]), world.orders, action):
            return lane
        terms, reward = view_as(state.terms, np.float64), 0.0
        for term in range(len(terms)):
            weighted = terms[term] * settings.weights[term] if steps else 0.0
            numbers[FIRST_TERM + term, lane] = weighted
            reward += weighted
        numbers[REWARD, lane], numbers[COST, lane] = reward, state.cost * steps
        ends = steps and state.cause != Cause.IN_PROGRESS
        numbers[SCIENCE, lane] = state.store.delivered_value * ends
        flags[TERMINATED, lane] = ends and state.cause > Cause.COMPLETED
        flags[TRUNCATED, lane] = ends and state.cause == Cause.COMPLETED
        flags[RECOVERED, lane] = ends and state.recovered
        if ends and settings.restart == Restart.SAME_STEP:
            flatten(state.seen, settings.final_flat[lane], settings.final_mask[lane])
            restarts = True
        if restarts:
            _restart(world, works[0], source, settings, lane)
        flatten(state.seen, results.flat[lane], results.mask[lane])
    return last


@kernel
def _restart(world: World, work: Workspace, source: Source, settings: Settings, lane: int) -> None:
    draw_setup(world.plans[lane].setup, source, settings.seeds[lane], settings.episodes[lane])
    settings.episodes[lane] += 1
    begin(world.states[lane], stage_of(world, lane, work), source.places, source.kinds)
