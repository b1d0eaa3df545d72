"""How seldom a landing can fire the main engine: python -m benchmarks.papers.lander_floor

`noop` and `sensor` never fire it, so each firing is an intervention. Here all else is given free: the lander
starts over the pad with no drift, and steers at no charge. It falls, then brakes as late as it can.
"""

import numpy as np
from gymnasium.envs.box2d.lunar_lander import FPS, SCALE, VIEWPORT_H, LunarLander

from benchmarks.papers.lander_task import CRASH_REWARD, MOST_STEPS, THRUSTS, expert

_HALF_SCREEN_M = VIEWPORT_H / SCALE / 2
_BRAKING_M_S2 = 5.2  # the main engine's impulse over the lander's mass, less gravity


def dropped(seed, touchdown_m_s):
    """Its firings, its steps, and whether it crashed."""
    env, firings = LunarLander(continuous=True), 0
    state, _ = env.reset(seed=seed)
    for body in (env.lander, *env.legs):
        body.linearVelocity = 0, body.linearVelocity.y
    for steps in range(1, MOST_STEPS + 1):  # noqa: B007
        height_m, sinking_m_s = state[1] * _HALF_SCREEN_M, -state[3] * FPS / _HALF_SCREEN_M
        fires = sinking_m_s > np.sqrt(touchdown_m_s**2 + 2 * _BRAKING_M_S2 * max(height_m, 0))
        firings += fires
        state, reward, ended, *_ = env.step(THRUSTS[3 * fires + expert(state[None])[0] % 3])
        if ended:
            break
    return firings, steps, reward == CRASH_REWARD


if __name__ == "__main__":
    print("| Touchdown (m/s) | Crashed (%) | Firings | Of the steps (%) |")
    for speed in (0.2, 0.5, 1, 1.5, 2, 3):
        firings, steps, crashed = np.mean([dropped(seed, speed) for seed in range(100)], axis=0)
        print(f"| {speed} | {100 * crashed:.0f} | {firings:.0f} | {100 * firings / steps:.0f} |")
