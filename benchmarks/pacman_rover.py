"""PACMAN on the rover: python -m benchmarks.pacman_rover [laws] [teaching] [speed]

The missions are fresh ones, on terrain that neither training nor any suite uses.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from autonomy.pacman.controller import Pacman
from autonomy.pacman.domain import SHIPPED_LAWS
from autonomy.pacman.training import launched
from rover_sim import Action, fly, load_controller
from rover_sim.toolkit import STEP_H, Feedback
from rover_sim.toolkit.batches import drawn_set

FRESH_TERRAIN_SEED = 3_000_000
PIECES = 50
_DRIVES = (Action.TARGET_0, Action.TARGET_1, Action.BACK_OUT)
_DRILL = Action.INSTRUMENT_3


def fresh(recipe, seed, count):
    return drawn_set({"extends": recipe, "terrain_seed": FRESH_TERRAIN_SEED, "tiles": 16}, seed, range(count))


def broken_rules(before, actions, after):
    """For each rule, the missions that break it. They are read from the observations, not from the laws."""
    usable_c = before.rovers["thermal"]["usable_above_c"][before.rover_of, 2]
    driving = np.isin(actions, _DRIVES)
    uses_arm = (actions == Action.DEPLOY_ARM) | (actions > Action.INSTRUMENT_0)
    return {
        "warm up before driving": driving & (before.actuators_c < usable_c),
        "stow before driving": driving & (before.arm > 0),
        "stop before using the arm": uses_arm & (before.moved_m > 0),
        "image before drilling": (actions == _DRILL) & (before.target_imaged[:, 0] == 0),
        "downlink in a pass": (actions == Action.RELAY) & (before.pass_in_h[:, 0] >= STEP_H),
        "refused by the rover": after.refused > 0,
    }


def steps_of(pacman, fleet):
    seen = fleet.observe()
    while (flying := ~fleet.done).any():
        actions = pacman.act_batch(seen)
        before, seen = seen, fleet.step(actions)
        yield flying, before, actions, seen


def summary(fleet):
    means = np.mean([(each.survived, each.recovered, each.science) for each in fleet.outcomes], axis=0)
    return "survived {:.0%}, recovered {:.0%}, science {:.1f}".format(*means)


def laws():
    rules = load_controller("flight-rules")
    list(steps_of(rules, fleet := launched(rules, fresh("recovery", 1, 48))))
    print(f"flight-rules: {summary(fleet)}")
    for weights, count in ((None, 48), ("none", 16)):
        pacman, broken, steps = Pacman(weights=weights), Counter(), 0
        fleet = launched(pacman, fresh("recovery", 1, count))
        for flying, *step in steps_of(pacman, fleet):
            broken.update({rule: int((flying & each).sum()) for rule, each in broken_rules(*step).items()})
            steps += flying.sum()
        plans = sum(len(each.planning_s) for each in pacman.executives)
        print(f"{'Untaught' if weights else 'Shipped'}: {count} missions, {plans:,} plans, {steps:,} steps")
        print(f"  {summary(fleet)}\n  {dict(broken)}")


def _no_drilling(action, sensed):
    return action != "use(drill)" if action.startswith("use(") else None


def _light_sleep(action, sensed):
    return action == "rest(lightly)" if action.startswith("rest(") else None


def _morning_drives(action, sensed):
    return sensed["time"] == "morning" if action in ("drive", "next_target") else None


# A scripted operator's verdict on an action, or None where it has nothing to say.
LESSONS = {
    "Use every instrument but the drill": _no_drilling,
    "Never sleep deeply": _light_sleep,
    "Drive only in the morning": _morning_drives,
}


def teach(pacman, lesson, scenarios):
    """Gives PIECES of feedback as the console does: one for each action that it is shown."""
    given = 0
    for number in range(len(scenarios)):
        fleet, judged = launched(pacman, scenarios.part(number, 1)), None
        for _ in steps_of(pacman, fleet):
            executive = pacman.executives[0]
            if executive.plan and executive.plan[0] is not judged:
                judged = executive.plan[0]
                if (verdict := lesson(judged.action, executive.sensed)) is not None:
                    pacman.receive(Feedback(verdict))
                    if (given := given + 1) == PIECES:
                        return
    raise RuntimeError("the missions gave too few occasions for feedback")


def verdicts(pacman, scenarios):
    """For each lesson, the steps of a mission that it would disapprove and approve of; and the outcomes."""
    fleet, counts = launched(pacman, scenarios), Counter()
    for flying, *_ in steps_of(pacman, fleet):
        for each in np.array(pacman.executives)[flying]:
            counts.update(
                (name, lesson(each.plan[0].action, each.sensed)) for name, lesson in LESSONS.items()
            )
    steps = {name: [counts[name, verdict] / len(fleet) for verdict in (False, True)] for name in LESSONS}
    return steps, fleet.outcomes


def teaching():
    taught_on, tried_on = fresh("nominal", 2, 16), fresh("nominal", 3, 16)
    before, outcomes = verdicts(Pacman(), tried_on)
    print(f"Before: science {np.mean([each.science for each in outcomes]):.1f}\n")
    print("| Lesson | Steps against it | Steps for it | Science | Survived |\n|---|---|---|---|---|")
    for name, lesson in LESSONS.items():
        with tempfile.TemporaryDirectory() as folder:
            teach(Pacman(memory=folder), lesson, taught_on)
            after, outcomes = verdicts(Pacman(weights=folder), tried_on)
        changes = " | ".join(
            f"{old:.1f} → {new:.1f}" for old, new in zip(before[name], after[name], strict=True)
        )
        science, survived = (
            np.mean([each.science for each in outcomes]),
            sum(each.survived for each in outcomes),
        )
        print(f"| {name} | {changes} | {science:.1f} | {survived} of {len(outcomes)} |")


def speed():
    for weights in (None, "none"):
        times_s = []
        for scenario in ("nominal", "dust-storm", "compound"):
            # A copy of the laws, so that no earlier flight's work is reused.
            with tempfile.TemporaryDirectory() as folder:
                (copy := Path(folder, "rover.bc")).write_bytes(SHIPPED_LAWS.read_bytes())
                fly(scenario, pacman := Pacman(copy, weights))
            times_s += pacman.executives[0].planning_s
        line = "median {:.1f} ms, 99th percentile {:.0f} ms, longest {:.0f} ms"
        times_ms = 1e3 * np.percentile(times_s, [50, 99, 100])
        print(f"{'Untaught' if weights else 'Shipped'}: {len(times_s)} plans,", line.format(*times_ms))


if __name__ == "__main__":
    parts = {"laws": laws, "teaching": teaching, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=parts)
    for part in parser.parse_args().parts or parts:
        parts[part]()
