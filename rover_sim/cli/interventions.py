"""`rover interventions`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rover_sim.cli import common


def interventions(
    scenario_set: Annotated[str, Argument(metavar="SET", help="A suite, or a folder from `rover generate`.")],
    controller: Annotated[str, Option("--controller", "-c", help="One with +copilot or +filter.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write.")],
    missions: Annotated[int, Option(help="How many of the set's scenarios to fly.")] = 250,
    overwrite: common.Overwrite = False,
    as_json: common.AsJson = False,
) -> None:
    """Report the states in which a copilot or filter overrules its pilot."""
    from rover_sim.bench.intervening import report_interventions

    with redirect_stdout(sys.stderr):  # a controller may print
        summary = report_interventions(scenario_set, controller, out, missions, overwrite)
    common.warned(summary["cautions"])
    if as_json:
        return common.print_json(summary)
    print(f"It overruled {summary['intervention_rate']:.1%} of {summary['steps']:,} steps.")
    return print(f"Report: {out / 'report.html'}")
