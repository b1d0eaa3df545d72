"""The copilot on the rover: python -m benchmarks.copilot_rover FOLDER BASELINE [--weights DIR]

It flies fresh scenarios on terrain that training never saw. The folder gets them, and the picture.
"""

import argparse
from pathlib import Path

import numpy as np

from autonomy.copilot.pilots import PILOTS
from autonomy.copilot.task import REWARD
from autonomy.copilot.trained import METHOD, Trained
from autonomy.learning.weights import shipped_weights
from benchmarks.copilot_curves import Point, Totals, plot, print_comparison
from rover_sim import Fleet, load_controller, load_set
from rover_sim.bench.generating import generate
from rover_sim.bench.workers import Workers
from rover_sim.mission.reward import TERMS, Reward
from rover_sim.toolkit import controller_seeds

# Each form's terms, and the settings that fill them in.
FORMS = {
    "tolerance": ("weights={baseline},tolerance={}", (0, 0.05, 0.1, 0.2, 0.3, 0.5, 0.8, 0.99)),
    "unpenalised": ("weights={weights},tolerance={}", (0.15, 0.3, 0.45, 0.6, 0.75, 0.9, 0.99)),
    "penalty": ("weights={weights},budget=none,penalty={}", (0.3, 0.8, 1.5, 3, 6, 12, 20)),
    "budget": ("weights={weights},penalty=0,budget={}", (3, 10, 40, 120)),
}
_WEIGHTS = Reward.model_validate(REWARD).weights


def flown(packed, name):
    """`Totals` as an array, for one training seed. The outcome is the return that the copilot trains for."""
    fleet, controller = Fleet.from_setups(*packed), load_controller(name)
    controller.reset_batch(controller_seeds(packed[1]["seed"]))
    seen, (steps, returns) = fleet.observe(), np.zeros((2, len(fleet)))
    while (flying := ~fleet.done).any():
        seen, terms = fleet.step(controller.act_batch(seen)), fleet.world.states["terms"]
        steps += flying
        returns += flying * (_WEIGHTS @ [terms[term] for term in TERMS])
    interventions = getattr(controller, "interventions", 0 * steps)
    assert (interventions <= getattr(controller, "budgets", 0)).all()
    return np.array([Totals(steps, interventions, returns, [not each.survived for each in fleet.outcomes])])


def measured(packed, weights, baseline):
    adapted = Trained.load(weights).about["adapted"]
    for pilot in PILOTS:
        yield Point(pilot, "alone", 0, flown(packed, pilot))
        for form, (terms, grid) in FORMS.items():
            for setting in grid:
                name = f"{pilot}+copilot,{terms.format(setting, weights=weights, baseline=baseline)}"
                yield Point(pilot, form, setting, flown(packed, name))
        for each in (each for each in adapted if each["pilot"] == pilot):
            name = f"{pilot}+copilot,weights={weights},penalty={each['penalty']:.4f},budget=none"
            yield Point(pilot, "adaptive", each["rate"], flown(packed, name))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("baseline", help="from `rover train copilot --tolerance`")
    parser.add_argument("--weights", default=shipped_weights(METHOD))
    parser.add_argument("--missions", type=int, default=500, help="for each point")
    given = parser.parse_args()
    recipe = {"extends": "recovery", "terrain_seed": 3_000_000}
    generate(given.folder / "set", given.missions, 9, recipe, workers=Workers(1))
    points = list(measured(load_set(given.folder / "set").packed(), given.weights, given.baseline))
    print_comparison(points)
    plot(points, given.folder / "copilot-rover.png", "Rovers lost")
