"""`rover train copilot`."""

import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from threadpoolctl import threadpool_limits

from autonomy.copilot.asked import Asked
from autonomy.copilot.learner import Learner, Mix, Settings
from autonomy.copilot.task import REWARD, Missions
from autonomy.copilot.terms import Terms
from autonomy.copilot.trained import METHOD, Trained
from autonomy.learning.runs import Run, chosen_device
from autonomy.learning.weights import WEIGHTS_FILE
from rover_sim import InputError
from rover_sim.toolkit import described
from rover_sim.toolkit.batches import Recipe, progress_bars

LANES = 500
FAMILY = Mix(adaptive=0.2, penalty=0.31, both=0.17, budget=0.11, tolerance=0.21)
FAMILY_RATES = (0.02, 0.05)  # these adapt along the way when all terms are learned
MOST_PILOTS, MOST_STEPS = 20, 10**10
_ROUNDS_A_REPORT, _ROUNDS_A_CHECKPOINT = 100, 5000


def _settings(asked: Asked, rounds: int, seed: int) -> Settings:
    settings = Settings(
        rounds, FAMILY, FAMILY_RATES, seed=seed, discount=0.995, reach=5, batch=768, replay_rows=600
    )
    if asked.tolerance is not None:
        # With no penalty to hold it to the pilot, the baseline must tell small gaps apart, and it finds
        # long chores only in the pilot's hands. Its values serve every tolerance, so it meets them all.
        return settings._replace(terms=Mix(tolerance=1), rates=(), huber=0.02, follows_tolerance=True)
    if asked != Asked():
        terms = Terms(asked.penalty or 0, math.inf if asked.budget is None else asked.budget)
        settings = settings._replace(terms=terms, rates=(asked.rate,) if asked.rate else ())
    settling = rounds // 10 if settings.rates else 0
    return settings._replace(rounds=rounds - settling, settling=settling)


def train(
    out: Path,
    pilots: Sequence[str],
    recipe: Any,
    asked: Asked,
    steps: int,
    seed: int = 0,
    device: str | None = None,
) -> dict[str, Any]:
    """Train, or go on with it. With nothing `asked`, the one network learns every penalty and budget."""
    if not 1 <= len(pilots) <= MOST_PILOTS or len(set(pilots)) < len(pilots):
        raise InputError(f"--pilot: name from 1 to {MOST_PILOTS} pilots, each once")
    if not 20 * LANES <= steps <= MOST_STEPS:
        raise InputError(f"--steps must be from {20 * LANES:,} to {MOST_STEPS:,}, not {steps:,}")
    recipe, only = Recipe.load(recipe), None if asked == Asked() else asked
    given = {"pilots": list(pilots), "steps": steps, "seed": seed}
    run = Run(out, METHOD, given | {"terms": asked.model_dump(), "recipe": recipe.model_dump(mode="json")})
    if run.is_done:
        return run.summary()

    torch.set_num_threads(1)  # the network is too small to gain from more
    settings = _settings(asked, steps // LANES, seed)
    kept = run.kept()
    began_s = time.process_time() - kept.get("cpu_s", 0)
    learner = Learner(Missions(pilots, recipe, LANES), settings, kept, chosen_device(device))
    with threadpool_limits(1), progress_bars() as progress:  # or numpy keeps every core spinning
        bar = progress.add_task("Training the copilot", total=steps // LANES * LANES)
        while learner.rounds_left:
            learner.advance(_ROUNDS_A_REPORT)
            progress.update(bar, completed=learner.round * LANES)
            if learner.round % _ROUNDS_A_CHECKPOINT == 0:
                run.keep(learner.state() | {"cpu_s": time.process_time() - began_s})

    adapted = [
        {"pilot": pilot, "rate": rate, "penalty": penalty}
        for pilot, penalties in zip(pilots, learner.penalties.tolist(), strict=True)
        for rate, penalty in zip(settings.rates, penalties, strict=True)
    ]
    if asked.rate:  # the strictest keeps every pilot to the target
        only = Asked(
            penalty=min(learner.penalties.max(), learner.task.scales.most_penalty), budget=asked.budget
        )
    about = given | {
        "recipe": recipe.name,
        "terrain_seed": recipe.terrain_seed,
        "rovers": [each.rover.name for each in recipe.rovers],
        "reward": REWARD,
        "adapted": adapted,
        "cpu_minutes": round((time.process_time() - began_s) / 60, 2),
    }
    run.claim()
    rovers = described(each.rover for each in recipe.rovers)
    Trained(learner.network, only, about | {"rovers": rovers}).save(out / WEIGHTS_FILE)
    summary = {"format": "rover-sim copilot", "version": 1, "terms": only and only.model_dump()} | about
    run.finish(summary)
    return summary
