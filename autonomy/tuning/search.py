"""A cross-entropy search for the thresholds, from round numbers."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from autonomy.baselines.flight_rules import FlightRules
from rover_sim import Fleet, InputError
from rover_sim.toolkit import Array, new_file
from rover_sim.toolkit.batches import Job, ScenarioSet, progress_bars, set_digest

THRESHOLDS_FILE = "thresholds.yaml"
MAX_SCENARIOS = 5000  # all are in flight at once, at about 0.2 MB each
_HELD_OUT_EVERY = 4
_CANDIDATES, _ELITE = 24, 6
# Drawn afresh for each round. On the same few hundred, a search learns to scrape through just those.
_ROUND_SCENARIOS = 400
# The benchmark's order: a point of recovery or survival is worth a fifth of the science.
_WORTHS = {"recovered": 1, "survived": 1, "science": 0.003, "survival_violation_h": -0.001}
# Start, least and greatest.
_RANGES = {
    "morning_battery": (0.45, 0.1, 0.9),
    "evening_battery": (0.6, 0.1, 0.95),
    "fault_battery": (0.15, 0, 0.5),
    "owed_battery": (0.2, 0, 0.6),
    "surplus_battery": (0.9, 0.3, 1.1),
    "relay_battery": (0.3, 0.05, 0.7),
    "critical_battery": (0.08, 0.01, 0.3),
    "deep_sleep_battery": (0.4, 0, 1),
    "heat_margin_k": (3, 0, 12),
    "back_out_sinkage": (0.45, 0.2, 1.2),
    "back_out_slip": (0.75, 0.4, 1),
    "direct_margin_h": (5, 2, 16),
}


type _Packed = Sequence[tuple[Any, Array]]  # each set's catalog and setups


class _Course:
    """Scenarios that are flown again for each choice of thresholds."""

    def __init__(self, packed: _Packed) -> None:
        fleets = [Fleet.from_setups(catalog, setups) for catalog, setups in packed]
        self._starts = [(fleet, fleet.snapshot()) for fleet in fleets]

    def results(self, thresholds: dict[str, float]) -> dict[str, float]:
        controller, outcomes = FlightRules(None, **thresholds), []
        for fleet, start in self._starts:
            fleet.restore(start)
            observations = fleet.observe()
            while not fleet.done.all():
                observations = fleet.step(controller.act_batch(observations))
            outcomes += fleet.outcomes
        return {name: float(np.mean([getattr(each, name) for each in outcomes])) for name in _WORTHS}

    def score(self, thresholds: dict[str, float]) -> float:
        return merit(self.results(thresholds))


def merit(results: dict[str, float]) -> float:
    return sum(worth * results[name] for name, worth in _WORTHS.items())


def _named(values: Array) -> dict[str, float]:
    return dict(zip(_RANGES, values.tolist(), strict=True))


def _count(packed: _Packed) -> int:
    return sum(len(setups) for _, setups in packed)


def _split(sets: Sequence[ScenarioSet]) -> tuple[_Packed, _Packed]:
    """Those to search on, and those held out."""
    packed, held_out = [each.packed() for each in sets], np.s_[_HELD_OUT_EVERY - 1 :: _HELD_OUT_EVERY]
    return (
        [(catalog, np.delete(setups, held_out)) for catalog, setups in packed],
        [(catalog, setups[held_out]) for catalog, setups in packed],
    )


def _drawn(packed: _Packed, rng: np.random.Generator) -> _Packed:
    share = _ROUND_SCENARIOS / _count(packed)
    return [
        (catalog, setups[rng.permutation(len(setups))[: math.ceil(share * len(setups))]])
        for catalog, setups in packed
    ]


def _search(practice: _Packed, rounds: int, rng: np.random.Generator) -> dict[str, float]:
    """The best of the rounds' results on all of `practice`; or nothing, if the defaults do as well."""
    mean, least, greatest = np.array(list(_RANGES.values())).T
    spread, whole = (greatest - least) / 4, _Course(practice)
    best: dict[str, float] = {}
    best_score = whole.score(best)
    with progress_bars() as progress:
        for _ in progress.track(range(rounds), description="Tuning"):
            course = _Course(_drawn(practice, rng))
            candidates = np.clip(rng.normal(mean, spread, (_CANDIDATES, len(mean))), least, greatest)
            elite = candidates[np.argsort([course.score(_named(each)) for each in candidates])[-_ELITE:]]
            mean, spread = elite.mean(axis=0), 0.6 * spread + 0.4 * elite.std(axis=0)
            if (score := whole.score(latest := _named(mean.round(2)))) > best_score:
                best, best_score = latest, score
    return best


def tune(sets: Sequence[ScenarioSet], out: Path, rounds: int, seed: int) -> dict[str, Any]:
    """The results in the summary are of scenarios that had no part in the choice."""
    if (count := sum(map(len, sets))) > MAX_SCENARIOS:
        raise InputError(f"the sets hold {count:,} scenarios; the limit for tuning is {MAX_SCENARIOS:,}")
    for each in sets:
        if len(each) < _HELD_OUT_EVERY:
            raise InputError(
                f"{each.name}: holds {len(each)} scenarios; tuning needs {_HELD_OUT_EVERY}, to hold one out"
            )
    settings = {"scenario_set": [set_digest(each) for each in sets], "rounds": rounds, "seed": seed}
    job = Job(out, {"command": "train flight-rules", "held_out": _HELD_OUT_EVERY} | settings, "training.json")
    if job.is_done:
        return job.summary()
    practice, held_out = _split(sets)
    tuned, trial = _search(practice, rounds, np.random.default_rng(seed)), _Course(held_out)
    summary = {"format": "rover-sim training", "version": 1, "method": "flight-rules", "thresholds": tuned}
    summary |= {"held_out": _count(held_out), "default": trial.results({}), "tuned": trial.results(tuned)}
    job.claim()
    with new_file(out / THRESHOLDS_FILE) as draft:
        draft.write_text(yaml.safe_dump({"version": 1} | tuned, sort_keys=False), encoding="utf-8")
    job.finish(summary)
    return summary
