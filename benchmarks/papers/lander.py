"""The copilot on Lunar Lander: python -m benchmarks.papers.lander FOLDER

For each seed it trains two networks alike: the baseline's, and one for every penalty and budget.
The folder keeps each one's flights, so that the same command resumes, and gets the picture.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from copy import deepcopy
from itertools import product
from pathlib import Path

import numpy as np
import torch

from autonomy.copilot.learner import Learner, Mix, Settings
from autonomy.copilot.terms import Account, Terms
from autonomy.learning.runs import Run, chosen_device
from benchmarks.copilot_curves import Point, Totals, plot, print_comparison
from benchmarks.papers.lander_task import CRASH_REWARD, PILOTS, Landers

LANES = 65
METHODS = {
    # The baseline's values diverge under the copilot's longer horizon and quicker target network.
    "baseline": {
        "terms": Mix(tolerance=1),
        "discount": 0.99,
        "reach": 4,
        "target_lag": 40,
        "replay_rows": 14_000,
    },
    "copilot": {
        "terms": Mix(adaptive=0.15, penalty=0.7, budget=0.15),
        "discount": 0.995,
        "reach": 3,
        "target_lag": 15,
        "replay_rows": 5000,
        "rates": (0.1, 0.2),
        "settling": 8000,
    },
}
GRIDS = {
    "baseline": {"tolerance": (0, 0.2, 0.35, 0.5, 0.62, 0.74, 0.85, 0.95)},
    "copilot": {"penalty": (0.6, 1.3, 2, 2.7, 3.6, 5, 7, 11), "budget": (10, 30, 100)},
}
_VALIDATION = {
    "baseline": [Terms(tolerance=each) for each in (0.2, 0.5)],
    "copilot": [Terms(penalty=each) for each in (1.3, 3.6)],
}
_CHECKPOINTS = (0.6, 0.8, 1)  # of the way through the learning
_VALIDATION_SEED, _VALIDATION_EPISODES, _TEST_SEED = 2_000_000, 50, 3_000_000


def flown(network, pilots, terms, episodes, seed):
    """`Totals` as an array. With one seed, every setting meets the same starts."""
    task, account = Landers(pilots, episodes, restarts=False), Account(episodes, terms)
    situation, totals = task.begin(seed), np.zeros((len(Totals._fields), episodes))
    while (flying := task.flying.copy()).any():
        actions = account.judge(network, situation, task.likeness).actions
        intervened = flying & (actions != situation.proposed)
        account.left -= intervened
        situation, rewards, ended = task.step(actions)
        totals += Totals(flying, intervened, rewards, ended & (rewards == CRASH_REWARD))
    assert Totals(*totals).interventions.max() <= terms.budget
    return totals


def trained(method, seed, rounds, device):
    """The checkpoint with the best of what its method maximises, on starts of its own."""
    task, settings = Landers(PILOTS, LANES), Settings(rounds, seed=seed, muon=True, **METHODS[method])
    learner, scored = Learner(task, settings, device=device), []
    for share in _CHECKPOINTS:
        learner.advance(round(share * rounds) - learner.round)
        score = 0
        for terms in _VALIDATION[method]:
            totals = Totals(*flown(learner.network, PILOTS, terms, _VALIDATION_EPISODES, _VALIDATION_SEED))
            score += np.mean(totals.outcome - terms.penalty * totals.interventions)
        scored.append((score, deepcopy(learner.state())))
    _, best = max(scored, key=lambda each: each[0])
    print(f"{method} {seed}: round {best['round']:,}, of scores", *(f"{score:.0f}" for score, _ in scored))
    learner = Learner(task, settings, best | {"round": rounds}, device)
    learner.advance(settings.settling)
    return learner


def trials(method, learner, episodes):
    """The pilot, form, setting, terms and episodes of each point."""
    for pilot, penalties in zip(PILOTS, learner.penalties, strict=True):
        if method == "baseline":
            yield pilot, "alone", 0, Terms(budget=0), episodes
        for form, grid in GRIDS[method].items():
            yield from ((pilot, form, each, Terms(**{form: each}), episodes) for each in grid)
        for rate, penalty in zip(learner.settings.rates, penalties, strict=True):
            # Enough to read a rate to 0.01. Flights with no main engine are short, and differ the most.
            yield pilot, "adaptive", rate, Terms(penalty), episodes * (16 if pilot in PILOTS[:2] else 4)


def measured(folder, method, seed, rounds, episodes, device):
    run = Run(folder / f"{method}-{seed}", "lander", {"rounds": rounds, "episodes": episodes})
    if not run.kept():
        torch.set_num_threads(1)
        learner = trained(method, seed, rounds, chosen_device(device))
        flights = [
            [pilot, form, setting, flown(learner.network, [pilot], terms, count, _TEST_SEED + seed)]
            for pilot, form, setting, terms, count in trials(method, learner, episodes)
        ]
        run.keep({"flights": flights, "layers": learner.network.layers, "penalties": learner.penalties})
    return run.kept()["flights"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=14_000, help=f"of {LANES} steps, for each network")
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--episodes", type=int, default=60, help="for each point and seed")
    parser.add_argument("--workers", type=int, help="by default, one for each core")
    parser.add_argument("--device", help="by default a GPU where there is one")
    given = parser.parse_args()
    with ProcessPoolExecutor(given.workers) as pool:
        jobs = [
            pool.submit(measured, given.folder, method, seed, given.rounds, given.episodes, given.device)
            for seed, method in product(range(given.seeds), METHODS)
        ]
    by_seed = {}
    for job in jobs:
        for pilot, form, setting, totals in job.result():
            by_seed.setdefault((pilot, form, setting), []).append(totals)
    points = [Point(*key, np.array(totals)) for key, totals in by_seed.items()]
    print_comparison(points)
    plot(points, given.folder / "copilot-lander.png", "Crashed")
