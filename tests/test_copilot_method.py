"""The method, on a task small enough to solve by hand."""

import numpy as np
import pytest
import torch

from autonomy.copilot.learner import Learner, Mix, Settings
from autonomy.copilot.network import Scales, Situation
from autonomy.copilot.optimiser import orthogonalised
from autonomy.copilot.replay import Replay
from autonomy.copilot.terms import Account, Terms
from benchmarks.copilot_curves import cost_needed

LANES = 64


class Tolls:
    """The pilot always takes action 0, which pays a toll drawn evenly from 0 to 1. Action 1 is free.

    So under a penalty the best copilot intervenes where the toll exceeds it.
    """

    scales = Scales(reward=5.0, slight_penalty=1.0, most_penalty=1.0, most_budget=4)
    likeness, pilot_of = np.eye(2), np.zeros(LANES, int)

    def __init__(self, length=1):
        self.length = length

    def begin(self, seed):
        self.generator, self.steps = np.random.default_rng(seed), 0
        return self.drawn()

    def drawn(self):
        self.tolls = self.generator.random(LANES)
        return self.shown(self.tolls, self.steps % self.length)

    @staticmethod
    def shown(tolls, step=0):
        features = np.column_stack([4 * tolls - 2, np.full(len(tolls), step)])
        return Situation(features, np.zeros(len(tolls), int), np.ones((len(tolls), 2), bool))

    def step(self, actions):
        rewards, self.steps = -self.tolls * (actions == 0), self.steps + 1
        return self.drawn(), rewards, np.full(LANES, self.steps % self.length == 0)


def learned(task, rounds=500, **settings):
    small = {"width": 32, "batch": 128, "learning_rate": 1e-2, "target_lag": 10, "replay_rows": 100}
    learner = Learner(task, Settings(rounds, exploration=(0.5, 0.5), **small | settings))
    learner.advance(learner.rounds_left)
    return learner


def share_overruled(learner, terms, step=0):
    situation = Tolls.shown(np.linspace(0, 1, 201), step)
    return Account(201, terms).judge(learner.network, situation, Tolls.likeness).actions.mean()


@pytest.mark.parametrize("muon", [False, True])
def test_one_network_learns_the_best_threshold_for_every_penalty(muon):
    learner = learned(Tolls(), terms=Mix(penalty=1), muon=muon)
    for penalty in (0.2, 0.5, 0.8):
        assert share_overruled(learner, Terms(penalty)) == pytest.approx(1 - penalty, abs=0.05)
    assert share_overruled(learner, Terms(budget=0)) == 0


def test_the_adaptive_penalty_finds_the_one_that_gives_its_rate():
    learner = learned(Tolls(), terms=Terms(), rates=(0.25,), settling=200, dual_step=5e-3)
    penalty = learner.penalties.item()
    assert penalty == pytest.approx(0.75, abs=0.05)
    assert share_overruled(learner, Terms(penalty)) == pytest.approx(0.25, abs=0.02)


def test_a_budget_is_saved_for_the_greater_need():
    """With one intervention for two tolls, the first is worth it above the mean of the second."""
    learner = learned(Tolls(length=2), 700, terms=Terms(budget=1), discount=1)
    assert share_overruled(learner, Terms(budget=1), step=0) == pytest.approx(0.5, abs=0.1)
    assert share_overruled(learner, Terms(budget=1), step=1) > 0.9


def test_a_return_stops_at_an_exploring_action_and_at_the_end():
    replay, yes = Replay(8, 3, 1, 1, reach=3, discount=0.5), np.ones(3, bool)
    for step in range(4):
        greedy, ended = np.array([True, step != 2, True]), np.array([False, False, step == 1])
        replay.add(np.full((3, 1), step), yes[:, None], np.arange(3), greedy, np.full(3, 8.0), ended)
    batch = replay.sample(40, np.random.default_rng(0))
    found = set(zip(batch.actions, batch.returns, batch.discounts, batch.later_inputs[:, 0], strict=True))
    assert found == {(0, 14, 0.125, 3), (1, 12, 0.25, 2), (2, 12, 0, 3)}


def test_orthogonalising_keeps_directions_and_evens_their_sizes():
    matrix = torch.randn(8, 20, generator=torch.Generator().manual_seed(0)) * torch.arange(1, 9)[:, None]
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    sizes = left.T @ orthogonalised(matrix) @ right.T
    assert torch.allclose(sizes, torch.eye(8), atol=0.35)  # Muon leaves them from about 0.7 to 1.2
    assert torch.allclose(sizes, sizes.diag().diag(), atol=1e-4)


def test_a_curve_is_read_between_its_points():
    curve = [(0, -100), (0.1, 0), (0.3, 100), (0.9, 50)]
    assert [cost_needed(curve, level) for level in (-50, 50, 101)] == pytest.approx([0.05, 0.2, np.inf])
