"""Curves of outcome against interventions, for the rover and the lander alike."""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from matplotlib.ticker import PercentFormatter

from rover_sim.report.pages import BLUE, GREEN, GREY, INK, ORANGE, chart

_STYLES = {
    "tolerance": {"label": "Q-tolerance baseline", "color": GREY, "marker": "."},
    "unpenalised": {"label": "Q-tolerance on the copilot's network", "color": GREY, "linestyle": ":"},
    "penalty": {"label": "Penalty", "color": BLUE, "marker": "."},
    "budget": {"label": "Budget", "color": GREEN, "marker": "."},
    "adaptive": {"label": "Adaptive penalty", "color": ORANGE, "marker": "D", "ms": 4, "linestyle": ""},
    "alone": {"label": "Pilot alone", "color": INK, "marker": "s", "ms": 4, "linestyle": ""},
}
SHARES = (0.5, 0.9)  # of the most that the baseline adds to the pilot's own outcome
_RESAMPLES = 1000


class Totals(NamedTuple):
    """Of each episode, or their means."""

    steps: Any
    interventions: Any
    outcome: Any
    failed: Any

    @property
    def rate(self):
        return self.interventions / self.steps


class Point(NamedTuple):
    pilot: str
    form: str  # a key of `_STYLES`
    setting: float
    episodes: np.ndarray  # (training seed, field of `Totals`, episode); a pilot's points share their starts

    def means(self, seeds=slice(None)):
        return Totals(*self.episodes[seeds].mean(axis=(0, 2)))


def cost_needed(costs_and_outcomes, outcome):
    """The least cost at which a curve reaches an outcome, going straight between its points."""
    for (low_cost, low), (high_cost, high) in pairwise(sorted(costs_and_outcomes)):
        if low < outcome <= high:
            return low_cost + (high_cost - low_cost) * (outcome - low) / (high - low)
    return math.inf


def _readings(forms, means, cost):
    """For each share: its outcome, and the `cost` of that to the better baseline, penalty and budget."""
    curves = [
        [
            (getattr(each, cost), each.outcome)
            for form, each in zip(forms, means, strict=True)
            if form in ("alone", own)
        ]
        for own in ("tolerance", "unpenalised", "penalty", "budget")
    ]
    alone, best = means[forms.index("alone")].outcome, max(outcome for _, outcome in curves[0] + curves[1])
    levels = [alone + share * (best - alone) for share in SHARES]
    costs = np.array([[cost_needed(each, level) for each in curves] for level in levels])
    return np.column_stack([levels, costs[:, :2].min(axis=1), costs[:, 2:]])


def _resampled_means(points):
    """Seeds are drawn again, and episodes within them; the same for every point, which pairs them."""
    generator, episodes = np.random.default_rng(0), np.stack([each.episodes for each in points])
    _, seeds, _, count = episodes.shape
    for _ in range(_RESAMPLES):
        draws = count * np.bincount(generator.integers(seeds, size=seeds), minlength=seeds)
        weights = generator.multinomial(draws, np.full(count, 1 / count)) / draws.sum()
        yield [Totals(*each) for each in np.einsum("psfe,se->pf", episodes, weights)]


def print_comparison(points):
    """Ratios are the penalty's over the baseline's, with 95 % bootstrap intervals."""
    print(
        "| Pilot | Return | Baseline (%) | Penalty (%) | Budget (%) | Ratio of rates | Of counts | Counts |"
    )
    for pilot in dict.fromkeys(each.pilot for each in points):
        own = [each for each in points if each.pilot == pilot and each.form != "adaptive"]
        forms, samples = [each.form for each in own], [[each.means() for each in own], *_resampled_means(own)]
        rates, counts = (
            np.array([_readings(forms, means, cost) for means in samples])
            for cost in ("rate", "interventions")
        )
        for row in range(len(SHARES)):
            cells = [f"{rates[0, row, 0]:.0f}", *(f"{100 * each:.2f}" for each in rates[0, row, 1:])]
            for ratios in (each[:, row, 2] / each[:, row, 1] for each in (rates, counts)):
                low, high = np.quantile(ratios[1:], (0.025, 0.975), method="nearest")
                cells.append(f"{ratios[0]:.2f} ({low:.2f} to {high:.2f})")
            print(f"| {pilot} | {' | '.join(cells)} | {counts[0, row, 1]:.1f}, {counts[0, row, 2]:.1f} |")
    for each in (each for each in points if each.form == "adaptive"):
        reached = ", ".join(f"{each.means([seed]).rate:.3f}" for seed in range(len(each.episodes)))
        print(f"{each.pilot}: target {each.setting:.3f}, reached {reached}")


def plot(points, path, failure):
    pilots = list(dict.fromkeys(each.pilot for each in points))
    styles = {form: style for form, style in _STYLES.items() if any(each.form == form for each in points)}
    with chart(11, 5, layout="constrained") as figure:
        grid = figure.subplots(2, len(pilots), sharex=True, height_ratios=(3, 2))
        for (above, below), pilot in zip(grid.T, pilots, strict=True):
            for form, style in styles.items():
                forms = (form,) if form == "adaptive" else (form, "alone")
                own = [each.means() for each in points if each.pilot == pilot and each.form in forms]
                rates, outcomes, failed = zip(
                    *sorted((m.rate, m.outcome, m.failed) for m in own), strict=True
                )
                above.plot(rates, outcomes, **style, clip_on=False)
                below.plot(rates, failed, **style, clip_on=False)
            above.set_title(pilot)
            below.set_xscale("function", functions=(lambda rate: rate.clip(0) ** 0.5, lambda root: root**2))
            below.set(xlim=(0, 1), xticks=(0, 0.02, 0.1, 0.25, 0.5, 1), ylim=(0, None))
            below.xaxis.set_major_formatter(lambda rate, _: f"{100 * rate:.0f}")
            below.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        grid[0, 0].set_ylabel("Mean return")
        grid[1, 0].set_ylabel(failure)
        figure.supxlabel("Steps overruled, %, on a square-root scale", fontsize=9)
        figure.legend(*above.get_legend_handles_labels(), loc="outside upper center", ncols=len(styles))
        figure.savefig(path, dpi=110)
