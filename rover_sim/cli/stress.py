"""`rover stress`."""

import sys
from contextlib import redirect_stdout
from typing import Annotated

from typer import Argument, Option

from rover_sim.cli import common

_SHOWN = 12


def stress(
    controller: Annotated[str, Option("--controller", "-c", help="As for `rover run`.")],
    out: common.Out,
    recipe: Annotated[
        str, Argument(metavar="RECIPE", help="The ranges to search, as for `generate`.")
    ] = "recovery",
    missions: Annotated[int, Option(help="How many to fly in the search.")] = 4000,
    seed: Annotated[int, Option(help="The same seed gives the same search.")] = 0,
    guided: Annotated[
        bool, Option("--guided/--random", help="--random only samples, for comparison.")
    ] = True,
    shrink: Annotated[bool, Option(help="Simplify each failure.")] = True,
    time_limit: Annotated[
        float, Option(metavar="SECONDS", help="For each decision of a user's controller.")
    ] = 5.0,
    workers: common.WorkerCount = None,
    cluster: common.Cluster = None,
    as_json: common.AsJson = False,
) -> None:
    """Search for recoverable scenarios that a controller fails."""
    from rover_sim.bench import stressing
    from rover_sim.bench.workers import Workers

    with common.resumable(out), redirect_stdout(sys.stderr):  # a controller may print as it is imported
        summary = stressing.stress(
            controller, out, missions, seed, recipe, guided, shrink, time_limit, Workers(workers, cluster)
        )
    if as_json:
        return common.print_json({key: value for key, value in summary.items() if key != "recipe"})
    print(f"{summary['count']} distinct failures of {controller} in {missions:,} missions.")
    if summary["count"]:
        keys = ("id", "anomaly", "rover", "site", "cause")
        rows = [
            [str(each[key]).replace("_", " ").replace("+", " + ") for key in keys]
            for each in summary["failures"][:_SHOWN]
        ]
        common.print_table([key.capitalize() for key in keys], rows, "The simplest")
        print(f"Each is a file in {out / 'failures'}, and {out} is a set for `rover bench`.")
    return None
