"""The paper's task."""

import numpy as np
import pytest

pytest.importorskip("Box2D", reason="Lunar Lander needs the `bench` extra")

from autonomy.copilot.network import tolerated
from benchmarks.papers.lander_task import Landers, expert


def test_the_baseline_takes_the_most_alike_action_that_is_good_enough():
    values, is_open = np.tile([0.0, 6, 2, 10, 9, 1], (3, 1)), np.ones((3, 6), bool)
    alike = Landers.likeness[[2, 2, 2]]
    assert tolerated(values, is_open, alike, np.array([0.85, 0.5, 0.1])).tolist() == [2, 1, 3]


def test_the_mirror_turns_the_pilots_command_with_the_state():
    """`sensor` steers towards the pad from either side, so in the mirror it steers only one way."""
    task = Landers(["sensor"], 12, restarts=False)
    situation = task.begin(0)
    assert (task.shown[:, 0] >= 0).all() and set(situation.proposed) == {0, 1}


def test_the_landers_expert_lands_on_a_pad_that_moves():
    task = Landers(["noop"], 6, restarts=False)
    total = 0
    assert np.ptp(task.begin(2).features[:, 0]) > 0.3
    while task.flying.any():
        total += task.step(expert(task.shown))[1].mean()
    assert total > 200  # Gymnasium's mark for a solution
