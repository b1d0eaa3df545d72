"""Learning what sand looks and feels like from the slip of scripted drives. Nothing is labelled."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from autonomy.baselines.stop_on_slip import StopOnSlip
from autonomy.learning.runs import Run
from autonomy.learning.weights import WEIGHTS_FILE
from autonomy.moderl.fitting import Fit, fit
from autonomy.moderl.ground import CAMERA_CUES, Ground, Window
from autonomy.moderl.mixture import Mixture, Samples
from autonomy.moderl.sand_model import METHOD, SandModel
from autonomy.moderl.sparse import SparseGP, spread_out
from rover_sim import Fleet, InputError
from rover_sim.toolkit import Activity, Array, described
from rover_sim.toolkit.batches import ScenarioSet, progress_bars, set_digest

_WORLD_SAMPLES, _WORLD_POINTS, _FEWEST_WORLDS = 48, 32, 4
_MISSIONS_APART_M = 1000.0
# How far a mission may move what was learned here: in slip for the experts, in probits for the cues.
_EXPERT_SPREAD, _CUE_SPREAD, _NOISE_SAMPLES = 0.01, 0.2, 300.0


def survey(scenarios: ScenarioSet) -> list[Ground]:
    """What `stop-on-slip` feels and sees. It heeds no camera, so its samples are not chosen by their look."""
    fleet, pilot = Fleet.from_setups(*scenarios.packed()), StopOnSlip()
    seen = fleet.observe()
    grounds = [Ground(seen[index]) for index in range(len(fleet))]
    while not fleet.done.all():
        before, seen = seen.slip_samples, fleet.step(pilot.act_batch(seen))
        fresh = (seen.slip_samples - before) * (seen.activity != Activity.BACK_OUT)
        for index in np.flatnonzero(fresh).tolist():
            grounds[index].look(seen[index])
            grounds[index].feel(seen[index], fresh[index])
    return grounds


def _rows(ground: Ground) -> Array:
    """Place, cues, pitch and slip of each sample."""
    parts, left = [], ground.slips
    while len(left):
        window = Window(ground, left[0, :2], cues=True)
        held = window.holds(left[:, :2])
        parts.append(np.hstack(window.samples(left[held])))
        left = left[~held]
    return np.vstack(parts)


def _worlds(grounds: list[Ground]) -> Array:
    """Runs of consecutive samples, each to have a gate of its own: (worlds, samples, columns)."""
    missions = [_rows(ground) for ground in grounds if len(ground.slips)]
    for number, rows in enumerate(missions):  # a run may span several, which must not seem to be neighbours
        rows[:, :2] += number % _WORLD_SAMPLES * _MISSIONS_APART_M - rows[0, :2]
    count = sum(map(len, missions)) // _WORLD_SAMPLES
    if count < _FEWEST_WORLDS:
        raise InputError(
            f"the drives gave {sum(map(len, missions))} slip samples, and training needs"
            f" {_FEWEST_WORLDS * _WORLD_SAMPLES}; give more scenarios"
        )
    return np.vstack(missions)[: count * _WORLD_SAMPLES].reshape(count, _WORLD_SAMPLES, -1)


def _fitted(gate_inputs: Array, worlds: Array, steps: int, on_step: Callable[[], Any]) -> Fit:
    """The search starts from a quiet expert that grips, a noisy one that slips, and a gate with no view."""
    pitches_deg = np.linspace(-25, 25, 8)[:, None]
    firm, loose = (SparseGP.prior(pitches_deg, [[12]], [1e-3], [[0, slip]], [0.01, 0.2]) for slip in (0, 0.5))
    inducing = np.array([each[spread_out(each[:, :2], _WORLD_POINTS), :2] for each in gate_inputs])
    spread = np.append([0, 0], np.full(gate_inputs.shape[-1] - 1, _CUE_SPREAD))
    gate = SparseGP.prior(inducing, [6, 6], 2, 0 * spread, spread)
    prior = Mixture(gate, (firm, loose), np.square([[0.05], [0.3]]))
    samples = Samples(gate_inputs, worlds[..., -2].reshape(-1, 1), worlds[..., -1].reshape(-1, 1))
    return fit(prior, samples, steps, prior, learn_gate=True, on_step=on_step)


def _for_missions(result: Fit) -> Mixture:
    """The experts carry over as they are. The gate keeps its hyperparameters, and forgets the places."""
    gate = result.prior.gate.prior_at(np.zeros((1, 2)))
    gate = replace(gate, lengthscales=np.full(2, gate.lengthscales.mean()))  # sand favours no direction
    experts = (
        replace(each, weight_spread=np.array([0, _EXPERT_SPREAD])) for each in result.posterior.experts
    )
    return Mixture(gate, tuple(experts), result.posterior.noise, _NOISE_SAMPLES)


def train(scenarios: ScenarioSet, out: Path, missions: int, steps: int) -> dict[str, Any]:
    scenarios, started_s = scenarios.part(0, missions), time.process_time()
    settings = {"scenarios": set_digest(scenarios), "missions": len(scenarios), "steps": steps}
    run = Run(out, METHOD, settings)
    if run.is_done:
        return run.summary()
    worlds = _worlds(survey(scenarios))
    # The rover sees all that it drives on, so half the runs hide the cameras to stand for ground out of view.
    cued = worlds[..., :-2].copy()
    cued[1::2, :, 2:][..., CAMERA_CUES] = 0
    with progress_bars() as progress:
        advance = partial(progress.advance, progress.add_task("Fitting", total=2 * steps))
        with_cues, slip_only = (_fitted(each, worlds, steps, advance) for each in (cued, worlds[..., :2]))
    summary = settings | {
        "samples": worlds[..., 0].size,
        "elbo": {"with_cues": with_cues.elbo, "slip_only": slip_only.elbo},
    }
    run.claim()
    about = summary | {"rovers": described(each.rover for each in scenarios.recipe.rovers)}
    SandModel(_for_missions(with_cues), _for_missions(slip_only), about).save(out / WEIGHTS_FILE)
    summary = summary | {"cpu_s": time.process_time() - started_s}
    run.finish(summary)
    return summary
