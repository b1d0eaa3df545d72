"""`gymnasium.make_vec("RoverSim/Mission-v0", num_envs=1024, threads=1)`."""

from functools import cache
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from rover_sim.core.errors import InputError
from rover_sim.core.layout import Array, blank
from rover_sim.envs import lanes
from rover_sim.mission.briefings import Briefings
from rover_sim.mission.fleet import checked_actions
from rover_sim.mission.observation import Observations
from rover_sim.mission.outcome import Outcome, outcomes_of
from rover_sim.mission.readings import Readings
from rover_sim.mission.reward import TERMS
from rover_sim.mission.stepping import copy_readings

_RESTARTS = {
    AutoresetMode.NEXT_STEP: lanes.Restart.NEXT_STEP,
    AutoresetMode.SAME_STEP: lanes.Restart.SAME_STEP,
    AutoresetMode.DISABLED: lanes.Restart.NEVER,
}


def _marked(values: dict[str, Any], present: Array) -> dict[str, Any]:
    """Gymnasium pairs each key of a vector `info` with `_key`, which says which rows hold a value."""
    return values | dict.fromkeys(_marks(*values), present)


@cache
def _marks(*keys: str) -> list[str]:
    return [f"_{key}" for key in keys]


class MissionVectorEnv(VectorEnv[Array, Array, Array]):
    """Lane `i` of `reset(seed=s)` flies the same missions as a single environment seeded `s + i`."""

    def __init__(
        self,
        num_envs: int = 1,
        threads: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: None = None,
        render_mode: None = None,
        **settings: Any,
    ) -> None:
        if max_episode_steps is not None:
            raise InputError("max_episode_steps is not supported; set `sols` in the recipe or scenario")
        if render_mode is not None:
            raise InputError("render_mode is for the single environment; use gymnasium.make")
        self._mode = AutoresetMode(autoreset_mode)
        self.metadata = {"autoreset_mode": self._mode, "render_modes": []}
        self.num_envs = num_envs
        self.single_observation_space = lanes.observation_space()
        self.single_action_space = lanes.action_space()
        self._lanes = lanes.Lanes(num_envs, _RESTARTS[self._mode], threads, **settings)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._everyone = np.ones(num_envs, bool)
        self._everyone.flags.writeable = False
        self._mask: Array | None = None

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """`options={"reset_mask": ...}` restarts only those lanes."""
        chosen = np.asarray((options or {}).get("reset_mask", self._everyone))
        if chosen.shape != (self.num_envs,) or chosen.dtype != bool:
            raise InputError(f"reset_mask must be {self.num_envs} booleans")
        if self._mask is None:
            chosen = self._everyone
            self._lanes.seed(chosen, self.np_random.integers(2**62, size=self.num_envs))
        if seed is not None:
            seeds = [seed + lane for lane in range(self.num_envs)] if np.ndim(seed) == 0 else list(seed)
            if len(seeds) != self.num_envs:
                raise InputError(f"expected one seed or {self.num_envs}, not {len(seeds)}")
            if np.ndim(seed) == 0:
                super().reset(seed=int(seed))
            seeded = [lane for lane in np.flatnonzero(chosen) if seeds[lane] is not None]
            self._lanes.seed(seeded, [int(seeds[lane]) % 2**63 for lane in seeded])
        results = self._lanes.run(np.where(chosen, lanes.RESET, lanes.STAY))
        self._mask = results.mask
        return results.flat, _marked({"action_mask": results.mask}, self._everyone)

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        if self._mask is None:
            raise ResetNeeded("call reset() first")
        if self._mode == AutoresetMode.DISABLED and self._lanes.world.states["cause"].any():
            raise ResetNeeded(
                'some missions are over; call reset(options={"reset_mask": terminated | truncated})'
            )
        flat, self._mask, numbers, flags = self._lanes.run(checked_actions(actions, self.num_envs))
        reward, cost, science, *weighted = numbers
        terminated, truncated, recovered = flags
        ended = terminated | truncated
        terms = dict(zip(TERMS, weighted, strict=True))
        always = {"action_mask": self._mask, "cost": cost, "reward_terms": _marked(terms, self._everyone)}
        info = _marked(always, self._everyone)
        reached = flat
        if np.count_nonzero(ended):
            at_end = {"survived": truncated.copy(), "recovered": recovered, "science": science}
            info |= _marked(at_end, ended)
            if self._mode == AutoresetMode.SAME_STEP:
                final_flat, final_obs = self._lanes.settings.final_flat, np.full(self.num_envs, None, object)
                for lane in np.flatnonzero(ended):
                    final_obs[lane] = final_flat[lane].copy()
                last = {"action_mask": self._lanes.settings.final_mask.copy(), "cost": cost}
                final_info = _marked(at_end | last | {"reward_terms": _marked(terms, ended)}, ended)
                info |= _marked({"final_obs": final_obs, "final_info": final_info}, ended)
                if self._lanes.reward_function:
                    reached = np.where(ended[:, None], final_flat, flat)
        if self._lanes.reward_function:
            # A lane that only restarted took no step, and earns nothing.
            stepped = ended | (self._lanes.world.states["now"] > 0)
            reward = np.where(stepped, self._lanes.reward_function(terms, reached), 0.0)
        return flat, reward, terminated, truncated, info

    def observe(self) -> Observations:
        """The present observations as a `BatchController` takes them."""
        if self._mask is None:
            raise ResetNeeded("call reset() first")
        world, catalog = self._lanes.world, self._lanes.pool.catalog
        readings = blank(Readings, self.num_envs)
        copy_readings(world.states, np.arange(self.num_envs), readings)
        rover_of = world.plans["setup"]["rover"].copy()
        return Observations(readings, Briefings(catalog, world), catalog.rovers, rover_of)

    def action_masks(self) -> Array | None:
        return self._mask

    @property
    def outcomes(self) -> list[Outcome]:
        """Of the missions now in each lane."""
        return outcomes_of(self._lanes.world.states, self._lanes.world.plans)

    def close_extras(self, **kwargs: Any) -> None:
        self._lanes.crew.close()
