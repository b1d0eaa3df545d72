"""Steering on ground that the policies never saw: python -m benchmarks.steering_quality [--tiles DIR]

Each sketch is careless, and crosses a hazard. DIR holds elevation models of 2.02 m a pixel, as SITE_*_2m.tif.
"""

import argparse
from itertools import cycle
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from autonomy.steering.clearance import clearance_of
from autonomy.steering.curves import resampled, spaced
from autonomy.steering.hazards import AVOID_M, Chart, cells_near, mapped_hazards
from autonomy.steering.settings import STRATEGIES
from autonomy.steering.steerer import Steerer
from autonomy.steering.terrains import ROVERS, SITES, random_curve
from benchmarks.steering_trials import HEADINGS, Trial, careless_sketch, planner_score, proposals, score
from rover_sim import load_scenario
from rover_sim.cli.common import print_table
from rover_sim.toolkit.ground import build_terrain

TRIALS, FRESH_SEED, SIDE_M = 100, 3_000_000, 200


def trials_on(scenarios, rng):
    """Each on a window of its own, with the sketch well inside it."""
    trials = []
    for index, scenario in enumerate(cycle(scenarios)):
        terrain = build_terrain(scenario.site, FRESH_SEED + index)
        row, column = rng.integers(0, np.array(terrain.cells.shape) - SIDE_M)
        window = np.s_[row : row + SIDE_M, column : column + SIDE_M]
        chart = Chart(clearance_of(mapped_hazards(terrain.orbital_map, scenario.rover, window)), np.zeros(2))
        if (chart.clearance[40:-40, 40:-40] < 0).any():
            sketch = careless_sketch(chart, rng, rim=30)
            trials += [] if sketch is None else [Trial(chart, sketch)]
        if len(trials) == TRIALS:
            break
    return trials


def avoided_share(steerer, trials, rng):
    """A negative sketch of 8 to 24 m is laid across each positive one: first heeded, then not."""
    heeded, barriers = [], []
    for chart, sketch in trials:
        barrier = sketch[:1]
        while np.linalg.norm(barrier - sketch[0], axis=1).min() < 2 * AVOID_M:
            stroke = random_curve(rng.uniform(8, 24), rng)
            barrier = stroke - stroke[len(stroke) // 2] + resampled(sketch, 100)[rng.integers(30, 80)]
        hazards = (chart.clearance < 0) | cells_near(barrier, chart.clearance.shape, AVOID_M)
        heeded.append(Trial(Chart(clearance_of(hazards), chart.corner), sketch))
        barriers.append(KDTree(spaced(barrier, 0.1)))
    for each in (heeded, trials):
        proposed = proposals(steerer, each)
        gaps_m = [
            barrier.query(spaced(route, 0.2))[0].min()
            for barrier, proposal in zip(barriers, proposed, strict=True)
            for route in proposal.routes
        ]
        yield np.mean(np.array(gaps_m) >= AVOID_M), score(proposed)


def report(title, scenarios):
    rng = np.random.default_rng(FRESH_SEED)
    trials = trials_on(scenarios, rng)
    scores = {name: score(proposals(Steerer(strategy=name), trials)) for name in STRATEGIES}
    scores["act pr"] = score(proposals(Steerer(policy="act"), trials))
    scores["planner"] = planner_score(trials)
    (avoided, scores["ss, with a negative"]), (by_chance, _) = avoided_share(Steerer(), trials, rng)
    rows = [[name, *each.cells(), f"{each.least / scores['rs'].least:.2f}"] for name, each in scores.items()]
    print_table(["", *HEADINGS, "Of rs"], rows, f"{title}; distances in m")
    print(
        f"{avoided:.1%} of samples keep {AVOID_M:g} m from a negative sketch; {by_chance:.1%} if not told.\n"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiles", type=Path, metavar="DIR")
    folder = parser.parse_args().tiles
    tiles = sorted(folder.glob("*_2m.tif")) if folder else []
    report("Generated terrain", [load_scenario({"site": s, "rover": r}) for r in ROVERS for s in SITES])
    if not tiles:
        print("There are no elevation models in --tiles, so real relief is left out.")
        return
    sites = [
        {"extends": tile.name.split("_")[0], "terrain": tile.resolve(), "pixel_m": 2.02, "size_m": 960}
        for tile in tiles
    ]
    report("Real relief", [load_scenario({"site": s, "rover": r}) for r in ROVERS for s in sites])


if __name__ == "__main__":
    main()
