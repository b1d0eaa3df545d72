"""`rover collect`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rover_sim.cli import common


def collect(
    out: common.Out,
    scenario_set: Annotated[
        str | None, Argument(metavar="[SET]", help="A folder from `rover generate`, or a suite.")
    ] = None,
    controller: Annotated[
        list[str] | None,
        Option("--controller", "-c", metavar="CONTROLLER", help="Flies the whole set. Repeatable."),
    ] = None,
    flights: Annotated[
        list[Path] | None, Option(metavar="DIR", help="A record, or a folder of them. Repeatable.")
    ] = None,
    workers: common.WorkerCount = None,
    cluster: common.Cluster = None,
    as_json: common.AsJson = False,
) -> None:
    """Write flights of controllers and people as a Minari dataset."""
    from rover_sim.bench import collecting
    from rover_sim.bench.workers import Workers

    with common.resumable(out), redirect_stdout(sys.stderr):  # a controller may print
        summary = collecting.collect(
            out, scenario_set, controller or (), flights or (), Workers(workers, cluster)
        )
    if as_json:
        return common.print_json(summary)
    common.print_results("Pilot", summary["pilots"])
    return print(f"{summary['episodes']:,} flights, of {summary['steps']:,} steps, are in {out}.")
