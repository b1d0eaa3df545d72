"""`rover train clone`."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from autonomy.copilot.cloning import INPUTS, METHOD, inputs_of
from autonomy.copilot.network import arrays_by_name, new_layers, outputs_of
from autonomy.learning.runs import Run
from autonomy.learning.weights import WEIGHTS_FILE, save_weights
from rover_sim import InputError, load_record
from rover_sim.toolkit import ACTIONS, NO_ACTION, Action, Array, suggest
from rover_sim.toolkit.flights import HUMAN, Dataset, Trajectory, record_folders, step_pilots, trajectory_of

LEAST_STEPS, MOST_STEPS = 96, 1_000_000
_STRETCH = 12  # steps are held out in runs, as neighbours are nearly alike
_BATCH, _WIDTH = 256, 96
_UPDATES_A_CHECK, _MOST_CHECKS, _PATIENCE = 25, 400, 12


def _flights(places: Sequence[Path]) -> Iterator[tuple[Trajectory, Array]]:
    """Each with the pilot of every step."""
    datasets = [place for place in places if (place / "data" / "metadata.json").is_file()]
    for folder in record_folders([place for place in places if place not in datasets]):
        record = load_record(folder)
        yield trajectory_of(record), step_pilots(record)
    for place in dict.fromkeys(datasets):
        yield from ((flight, np.full(len(flight), flight.pilot)) for flight in Dataset(place).read())


def _examples(places: Sequence[Path], pilot: str | None) -> tuple[str, Array, Array, Array]:
    """The pilot's name, and the inputs, masks and actions of the steps that they flew."""
    found: dict[str, list[tuple[Array, Array, Array]]] = {}
    steps = 0
    for flight, pilots in _flights(places):
        flat, mask = flight.observations[:-1], flight.action_mask[:-1]
        # A blind drive in the dark has no action. Like a refused command, it leaves the rover awake.
        actions = np.where(mask[np.arange(len(flight)), flight.actions], flight.actions, Action.IDLE)
        inputs = inputs_of(flat, mask, np.append(NO_ACTION, actions[:-1]))
        for name in set(pilots.tolist()):
            own = (pilots == name) & (pilot in (None, name))
            found.setdefault(name, []).append((inputs[own], mask[own], actions[own]))
            steps += own.sum()
        if steps > MOST_STEPS:
            raise InputError(f"these flights hold over {MOST_STEPS:,} steps; give fewer, or one --pilot")
    pilot = pilot or (min(found) if len(found) == 1 else HUMAN)
    if pilot not in found:
        raise InputError(f"--pilot: {pilot} flew none of these steps; {suggest(pilot, found)}")
    inputs, mask, actions = map(np.concatenate, zip(*found[pilot], strict=True))
    if len(actions) < LEAST_STEPS:
        raise InputError(
            f"{pilot} flew {len(actions)} default steps, and a clone needs a sol's {LEAST_STEPS}"
        )
    return pilot, inputs, mask, actions


def train(out: Path, places: Sequence[Path], pilot: str | None = None, seed: int = 0) -> dict[str, Any]:
    """Fits until the held-out fifth of the steps stops gaining."""
    pilot, *arrays = _examples(places, pilot)
    digest = hashlib.sha256(b"".join(each.tobytes() for each in arrays)).hexdigest()[:16]
    run = Run(out, METHOD, {"pilot": pilot, "list_of_flights": digest, "seed": seed})
    if run.is_done:
        return run.summary()

    torch.set_num_threads(1)
    generator, (inputs, mask, actions) = np.random.default_rng(seed), map(torch.from_numpy, arrays)
    is_held = np.arange(len(actions)) // _STRETCH % 5 == 2
    fitted, held = np.flatnonzero(~is_held), generator.permutation(np.flatnonzero(is_held))[:20_000]
    layers = [
        torch.from_numpy(each).requires_grad_() for each in new_layers(INPUTS, _WIDTH, ACTIONS, generator)
    ]
    optimiser = torch.optim.AdamW(layers, 2e-3, weight_decay=0.1)

    def logits(rows: Array) -> torch.Tensor:
        return outputs_of(layers, inputs[rows]).masked_fill(~mask[rows], -1e9)

    least_loss, best_check = np.inf, 0
    for check in range(_MOST_CHECKS):
        for rows in generator.choice(fitted, (_UPDATES_A_CHECK, _BATCH)):
            optimiser.zero_grad()
            functional.cross_entropy(logits(rows), actions[rows]).backward()
            optimiser.step()
        tested = logits(held).detach()
        if (loss := functional.cross_entropy(tested, actions[held]).item()) < least_loss:
            least_loss, best_check = loss, check
            agreement = (tested.argmax(dim=1) == actions[held]).float().mean().item()
            kept = arrays_by_name([each.detach().numpy().copy() for each in layers])
        elif check - best_check >= _PATIENCE:
            break

    commonest = (actions[held] == actions[fitted].mode().values).float().mean().item()
    about = {"pilot": pilot, "steps": len(actions), "agreement": agreement, "commonest": commonest}
    run.claim()
    save_weights(out / WEIGHTS_FILE, METHOD, kept, about)
    run.finish(summary := {"format": "rover-sim clone", "version": 1} | about)
    return summary
