"""Means and paired differences, with their intervals.

Intervals are 95 % bootstrap percentiles. Every controller is resampled on the same scenarios, which pairs
them. A bootstrap of few or alike values is too narrow, so no interval is narrower than its small-sample
formula, and the runs that share a label add their spread by Student's t.
"""

import math
from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import stdtrit

from rover_sim.core.layout import Array

RANKED_BY = ("recovered", "survived", "science")
RESAMPLES = 2000
FEWEST_TO_DECIDE = 6  # five scenarios all favour one side by chance more often than 5 % of the time
_SHARES = RANKED_BY[:2]
_Z = 1.959964


def compare(scores: Array, runs: dict[str, Array], rng: np.random.Generator) -> dict[str, Any]:
    count = scores.shape[1]
    pooled = {label: scores[members].mean(axis=0) for label, members in runs.items()}
    resampled = _resampled_means(np.stack(list(pooled.values())), rng)
    spreads = {
        label: resampled[:, index] + _run_errors(scores[members].mean(axis=1), rng)
        for index, (label, members) in enumerate(runs.items())
    }
    controllers = {label: _estimates(pooled[label], spreads[label], False) for label in runs}
    pairs = []
    for first, second in combinations(runs, 2):
        gap = _estimates(pooled[first] - pooled[second], spreads[first] - spreads[second], True)
        decisive = next(
            (name for name in RANKED_BY if not gap[f"{name}_interval"][0] <= 0 <= gap[f"{name}_interval"][1]),
            None,
        )
        winner, loser = (
            (None, None) if decisive is None else (first, second) if gap[decisive] > 0 else (second, first)
        )
        pairs.append(
            {"first": first, "second": second, "winner": winner, "loser": loser, "decided_by": decisive} | gap
        )
    return {"scenarios": count, "controllers": controllers, "pairs": pairs}


def _resampled_means(scores: Array, rng: np.random.Generator) -> Array:
    """(resample, label, measure)."""
    label_count, count, measures = scores.shape
    by_scenario = scores.transpose(1, 0, 2).reshape(count, -1)
    totals = [
        np.bincount(rng.integers(count, size=count), minlength=count) @ by_scenario for _ in range(RESAMPLES)
    ]
    return np.reshape(totals, (RESAMPLES, label_count, measures)) / count


def _run_errors(run_means: Array, rng: np.random.Generator) -> Array | float:
    """Draws of the error in a mean of a few runs. Resampling three runs would cover only 75 % of the time."""
    count = len(run_means)
    if count == 1:
        return 0.0
    quantiles = (rng.permutation(RESAMPLES) + 0.5) / RESAMPLES  # evenly spaced, as t's tails are heavy
    return np.outer(stdtrit(count - 1, quantiles), run_means.std(axis=0, ddof=1) / math.sqrt(count))


def _estimates(values: Array, spread: Array, is_difference: bool) -> dict[str, Any]:
    """`values` is (scenario, measure), and `spread` holds its resampled means."""
    estimates: dict[str, Any] = {}
    for name, column, means in zip(RANKED_BY, values.T, spread.T, strict=True):
        mean = float(column.mean())
        bounds = [*np.quantile(means, (0.025, 0.975))]
        if name not in _SHARES:
            bounds += _student(column)
        else:
            bounds += _bonett_price(column) if is_difference else _wilson(mean, len(column))
        if is_difference and len(column) < FEWEST_TO_DECIDE:
            bounds.append(0.0)
        most = 1 if name in _SHARES else math.inf
        interval = np.clip([min(bounds), max(bounds)], -most if is_difference else 0, most)
        # Rounding keeps a true zero a zero.
        estimates |= {name: mean, f"{name}_interval": (interval.round(12) + 0.0).tolist()}
    return estimates


def _student(values: Array) -> tuple[float, float]:
    count = len(values)
    reach = stdtrit(count - 1, 0.975) * values.std(ddof=1) / math.sqrt(count) if count > 1 else 0
    return values.mean() - reach, values.mean() + reach


def _bonett_price(differences: Array) -> tuple[float, float]:
    """For paired shares: the normal interval, after giving each side one more scenario that it alone won."""
    padded = np.append(differences, (-1, 1))
    reach = _Z * padded.std() / math.sqrt(len(padded))
    return padded.mean() - reach, padded.mean() + reach


def _wilson(share: float, count: int) -> tuple[float, float]:
    centre = (share + _Z**2 / (2 * count)) / (1 + _Z**2 / count)
    reach = _Z * math.sqrt(share * (1 - share) / count + _Z**2 / (4 * count**2)) / (1 + _Z**2 / count)
    return centre - reach, centre + reach
