"""One training loop for both policies, on any set of hazard maps."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from autonomy.learning.runs import Run, chosen_device, has_bfloat16
from autonomy.learning.weights import WEIGHTS_FILE
from autonomy.steering.demonstrations import Demonstrations
from autonomy.steering.policies import POLICIES, Policy, save_policy
from rover_sim import InputError
from rover_sim.toolkit.batches import progress_bars

BATCH = 128
_MATRIX_RATE, _OTHER_RATE = 0.012, 0.003
_WARM_STEPS, _KEEP_STEPS = 40, 500
_MOST_SKIPPED = 10  # in a row


def train(
    kind: str,
    demonstrate: Callable[[np.random.Generator], Demonstrations],
    out: Path,
    steps: int,
    seed: int,
    about: dict[str, Any],
    device_name: str | None = None,
) -> dict[str, Any]:
    """Resumes from what is in `out`, and returns the summary. `about` describes the maps."""
    recipe = about | {"steps": steps, "batch": BATCH, "seed": seed}
    run, device = Run(out, kind, recipe), chosen_device(device_name)
    if run.is_done:
        return run.summary()
    began_s, rng = time.process_time(), np.random.default_rng(seed)
    demonstrations = demonstrate(rng)
    torch.manual_seed(seed)
    policy = POLICIES[kind]()
    policy.prepare(torch.from_numpy(demonstrations.draw(4096, rng)[1]))
    optimisers = _optimisers(policy.to(device))
    parts: list[Any] = [policy, *optimisers]
    losses: list[float] = []
    skipped = 0
    if kept := run.kept():
        losses, began_s = kept["losses"].tolist(), began_s - kept["cpu_s"]
        for part, state in zip(parts, kept["parts"], strict=True):
            part.load_state_dict(state)
    fast = device.type == "cpu" and has_bfloat16(device)
    with progress_bars() as progress:
        bar = progress.add_task(f"Training {kind}", total=steps, completed=len(losses))
        for step in range(len(losses), steps):
            rng = np.random.default_rng([seed, step])  # so that a resumed run is the same run
            torch.default_generator.manual_seed(int(rng.integers(2**62)))
            places, routes = demonstrations.draw(BATCH, rng)
            loss = policy.loss(places, torch.from_numpy(routes).to(device), fast)
            pace = min((step + 1) / _WARM_STEPS, 1.0, 1.25 * (1 - step / steps))
            skipped = 0 if _descend(policy, optimisers, loss, pace) else skipped + 1
            if skipped > _MOST_SKIPPED:
                raise InputError(f"{out}: training diverged at step {step}; try another --seed")
            losses.append(np.nan if skipped else loss.item())
            progress.advance(bar)
            if len(losses) % _KEEP_STEPS == 0:
                states = [part.state_dict() for part in parts]
                run.keep(
                    {"parts": states, "losses": np.array(losses), "cpu_s": time.process_time() - began_s}
                )
    summary = recipe | {
        "policy": kind,
        "parameters": sum(each.numel() for each in policy.parameters()),
        "first_loss": float(np.nanmean(losses[:10])),
        "loss": float(np.nanmean(losses[-(steps // 20 + 1) :])),
        "cpu_s": round(time.process_time() - began_s, 1),
    }
    run.claim()
    save_policy(out / WEIGHTS_FILE, kind, policy, summary)
    run.finish(summary)
    return summary


def _optimisers(policy: Policy) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices, which learn in fewer steps under it, and Adam for the rest."""
    matrices: list[torch.Tensor] = []
    others: list[torch.Tensor] = []
    for each in policy.parameters():
        (matrices if each.ndim == 2 and min(each.shape) >= 32 else others).append(each)
    return [
        torch.optim.Muon(matrices, _MATRIX_RATE, weight_decay=0.02),
        torch.optim.Adam(others, _OTHER_RATE, betas=(0.9, 0.98), fused=True),
    ]


def _descend(
    policy: Policy, optimisers: list[torch.optim.Optimizer], loss: torch.Tensor, pace: float
) -> bool:
    """False if the gradient was not finite, so that no step was taken."""
    loss.backward()
    is_finite = bool(torch.nn.utils.clip_grad_norm_(policy.parameters(), 1.0, foreach=True).isfinite())
    for optimiser, rate in zip(optimisers, (_MATRIX_RATE, _OTHER_RATE), strict=True):
        optimiser.param_groups[0]["lr"] = pace * rate
        if is_finite:
            optimiser.step()
        optimiser.zero_grad()
    return is_finite
