"""Lunar Lander as Tan et al. (AAAI 2022) pose it: six actions, a pad that moves, and five impaired pilots."""

import numpy as np
from gymnasium.envs.box2d.lunar_lander import SCALE, VIEWPORT_W, LunarLander

from autonomy.copilot.network import Scales, Situation

PILOTS = ("noop", "sensor", "laggy", "noisy", "limited")
MOST_STEPS = 1000
CRASH_REWARD = -100
# An action is 3 times the main engine (off, on), plus the steering (one way, none, the other).
THRUSTS = np.array([(main, side) for main in (-0.75, 0.75) for side in (-0.75, 0.0, 0.75)])
_MIRRORED = np.array([2, 1, 0, 5, 4, 3])
_NOTHING = 1
_FARTHEST_PAD = 0.5  # from the start, in half-widths of the screen
_GAINS = np.array([2, 1.5, 2, 2, 3, 3, 1, 1], np.float32)
# A landing counts once Box2D puts the lander to sleep: after 25 steps below 0.01 m/s and 2°/s.
_REST_STEPS, _REST_SPEEDS = 25, np.array([0.002, 0.00133, 0.014])


def expert(states):
    """The control law of Gymnasium's heuristic lander, for a batch and with the engines on or off."""
    x, y, x_speed, y_speed, angle, spin = states[:, :6].T
    landed = states[:, 6:8].any(axis=1)
    turn = ~landed * (0.5 * (np.clip(0.5 * x + x_speed, -0.4, 0.4) - angle) - spin)
    climb = 0.5 * (~landed * (0.55 * abs(x) - y) - y_speed)
    return 3 * (climb > 0.05) + 1 + (turn < -0.025) - (turn > 0.025)


class Landers:
    """A lander left of the pad is shown, and flown, in a mirror, which halves what there is to learn."""

    scales = Scales(reward=50.0, slight_penalty=1.0, most_penalty=20.0, most_budget=200)
    # The baseline tries to correct the steering alone before it touches the main engine.
    likeness = np.eye(6) + np.kron(np.eye(2), np.ones((3, 3)))

    def __init__(self, pilots, lanes, restarts=True):
        """Without `restarts`, a lane stops at the end of its first episode."""
        self._restarts, self.pilot_of = restarts, np.arange(lanes) % len(pilots)
        self._kinds = np.array([PILOTS.index(each) for each in pilots])[self.pilot_of]
        self._envs = [LunarLander(continuous=True) for _ in range(lanes)]
        self._states = np.zeros((lanes, 8), np.float32)
        self._steps, self._rested, self._flips = np.zeros((3, lanes), int)
        self._proposed, self.flying = np.full(lanes, _NOTHING), np.ones(lanes, bool)

    def begin(self, seed):
        self._generator = np.random.default_rng(seed)
        self.flying[:] = True
        for lane in range(len(self._envs)):
            self._restart(lane)
        return self._situation()

    def _restart(self, lane):
        """Gymnasium's pad is fixed, so the lander is moved in its place. States are relative to the pad."""
        env, pad = self._envs[lane], self._generator.uniform(-_FARTHEST_PAD, _FARTHEST_PAD)
        env.reset(seed=int(self._generator.integers(2**31)))
        for body in (env.lander, *env.legs):
            body.position = body.position[0] - pad * VIEWPORT_W / SCALE / 2, body.position[1]
        self._states[lane] = env.step(THRUSTS[_NOTHING])[0]  # its reward is for the move, and is dropped
        self._steps[lane] = 0

    def step(self, actions):
        rewards, ended = np.zeros(len(actions)), np.zeros(len(actions), bool)
        thrusts = THRUSTS[self._reflected(actions)]
        for lane in np.flatnonzero(self.flying).tolist():
            self._states[lane], rewards[lane], ended[lane], *_ = self._envs[lane].step(thrusts[lane])
        self._steps += self.flying
        ended |= self.flying & (self._steps >= MOST_STEPS)
        for lane in np.flatnonzero(ended):
            if self._restarts:
                self._restart(lane)
            else:
                self.flying[lane] = False
        return self._situation(), rewards, ended

    def _reflected(self, actions):
        return np.where(self._flips, _MIRRORED[actions], actions)

    def _situation(self):
        states = self._states
        self._rested = (self._rested + 1) * (abs(states[:, [2, 3, 5]]) < _REST_SPEEDS).all(axis=1)
        self._proposed, self._flips = self._commands(), states[:, 0] < 0
        mirrored = states[:, [0, 1, 2, 3, 4, 5, 7, 6]] * np.float32([-1, 1, -1, 1, -1, -1, 1, 1])
        self.shown = np.where(self._flips[:, None], mirrored, states)
        return Situation(self._features(), self._reflected(self._proposed), np.ones((len(states), 6), bool))

    def _commands(self):
        skilled, x = expert(self._states), self._states[:, 0]
        main, steering = divmod(skilled, 3)
        lags, toggles, slips, ways = self._generator.random((4, len(x)))
        commands = (
            np.full(len(x), _NOTHING),
            _NOTHING + (x < -0.1) - (x > 0.1),
            np.where((lags < 0.8) & (self._steps > 0), self._proposed, skilled),
            3 * (main ^ (toggles < 0.15)) + (steering + (slips < 0.15) * (1 + (ways < 0.5))) % 3,
            3 * main + _NOTHING,  # limited: it cannot steer
        )
        return np.choose(self._kinds, commands)

    def _features(self):
        shown = self.shown
        sizes = np.hypot(*shown[:, :2].T), np.hypot(*shown[:, 2:4].T), abs(shown[:, 4])  # as in the reward
        fine = np.tanh(8 * shown[:, :6])  # a touchdown turns on small differences
        clocks = self._rested > 0, 2 * (self._rested / _REST_STEPS).clip(0, 1), self._steps / MOST_STEPS
        who = 2 * np.eye(len(PILOTS))[self._kinds]  # the paper has a network for each pilot
        columns = [shown * _GAINS, 2 * np.transpose(sizes), fine, *clocks, who]
        return np.column_stack(columns).astype(np.float32)
