"""`rover train copilot` and `rover train clone`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rover_sim.cli import common

_Seed = Annotated[int, Option(min=0, max=2**63 - 1, help="For all chance in the training.")]


def train_copilot(
    out: common.Out,
    pilot: Annotated[
        list[str] | None,
        Option(
            "--pilot", "-c", metavar="CONTROLLER", help="Repeatable. By default, the five simulated pilots."
        ),
    ] = None,
    recipe: Annotated[
        str, Option(metavar="NAME_OR_FILE", help="What the missions are drawn from.")
    ] = "recovery",
    penalty: Annotated[float | None, Option(help="Learn only this cost for each intervention.")] = None,
    rate: Annotated[float | None, Option(help="Adapt the penalty to this share of steps.")] = None,
    budget: Annotated[int | None, Option(help="Learn only this most interventions in a mission.")] = None,
    tolerance: Annotated[float | None, Option(help="Learn the Q-tolerance baseline, from 0 to 1.")] = None,
    steps: Annotated[int, Option(help="Of all missions together.")] = 30_000_000,
    seed: _Seed = 0,
    device: common.Device = None,
    as_json: common.AsJson = False,
) -> None:
    """Train a copilot. With no terms given, it learns every penalty and budget."""
    from autonomy.copilot.asked import asked_terms
    from autonomy.copilot.pilots import PILOTS
    from autonomy.copilot.training import train

    asked = asked_terms("train copilot", penalty=penalty, rate=rate, budget=budget, tolerance=tolerance)
    with common.resumable(out), redirect_stdout(sys.stderr):  # a pilot may print
        summary = train(out, pilot or PILOTS, recipe, asked, steps, seed, device)
    if as_json:
        return common.print_json(summary)
    if rows := [
        [each["pilot"], f"{each['rate']:.1%}", f"{each['penalty']:.2f}"] for each in summary["adapted"]
    ]:
        common.print_table(["Pilot", "Target rate", "Penalty"], rows)
    return print(f"Trained in {summary['cpu_minutes']} CPU-minutes. Use it as -c NAME+copilot,weights={out}")


def train_clone(
    flights: Annotated[
        list[Path],
        Argument(metavar="DIR...", help="Records, folders of them, or datasets from `rover collect`."),
    ],
    out: common.Out,
    pilot: Annotated[
        str | None,
        Option(metavar="NAME", help="Whose steps to copy. By default a person's, or the only pilot's."),
    ] = None,
    seed: _Seed = 0,
    as_json: common.AsJson = False,
) -> None:
    """Clone a pilot from recorded flights."""
    from autonomy.copilot.imitation import train

    summary = train(out, flights, pilot, seed)
    if as_json:
        return common.print_json(summary)
    print(
        f"Cloned {summary['pilot']} from {summary['steps']:,} steps. It predicts {summary['agreement']:.0%}"
        f" of those held out; the commonest command alone would predict {summary['commonest']:.0%}."
    )
    return print(f"Fly it as -c clone,weights={out}")
