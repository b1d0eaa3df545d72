"""`rover bench`."""

import shutil
import sys
import textwrap
from contextlib import redirect_stdout
from typing import Annotated, Any

from typer import Argument, Option

from rover_sim.cli import common

_FIGURE_COLUMNS, _LEAST_LABEL_COLUMNS = 62, 18  # a label wraps in what the figures leave


def bench(
    scenario_set: Annotated[
        str, Argument(metavar="SUITE_OR_DIR", help="A shipped suite, or a generated set.")
    ],
    controller: Annotated[
        list[str],
        Option(
            "--controller",
            "-c",
            metavar="CONTROLLER",
            help="As for `rover run`. Repeatable; runs that share a ,label=NAME are pooled.",
        ),
    ],
    out: common.Out,
    time_limit: Annotated[
        float, Option(metavar="SECONDS", help="For each decision of a user's controller.")
    ] = 5.0,
    seed: Annotated[int, Option(help="For the intervals.")] = 0,
    workers: common.WorkerCount = None,
    cluster: common.Cluster = None,
    as_json: common.AsJson = False,
) -> None:
    """Compare controllers on the same scenarios."""
    from rover_sim.bench import benchmarking
    from rover_sim.bench.workers import Workers

    with common.resumable(out), redirect_stdout(sys.stderr):  # a controller may print as it is imported
        summary = benchmarking.bench(
            scenario_set, controller, out, time_limit, seed, Workers(workers, cluster)
        )
    common.warned(summary["cautions"])
    if as_json:
        return common.print_json(summary)

    def shown(row: dict[str, Any], name: str, scale: int) -> str:
        return "{:.1f} ({:.1f}-{:.1f})".format(
            *(scale * value for value in (row[name], *row[f"{name}_interval"]))
        )

    label_columns = max(shutil.get_terminal_size().columns - _FIGURE_COLUMNS, _LEAST_LABEL_COLUMNS)
    rows = [
        [
            f"{row['rank']}. " + "\n   ".join(textwrap.wrap(label, label_columns)),
            shown(row, "recovered", 100),
            shown(row, "survived", 100),
            shown(row, "science", 1),
        ]
        for label, row in summary["controllers"].items()
    ]
    title = f"{common.counted(summary['scenarios'], 'scenario')} of {scenario_set}, with 95 % intervals"
    common.print_table(["Controller", "Recovered (%)", "Survived (%)", "Science"], rows, title)
    for label, row in summary["controllers"].items():
        if row["controller_failures"]:
            count, reason = row["controller_failures"], row["first_controller_failure"]
            print(f"{label} itself failed in {common.counted(count, 'episode')}, first with: {reason}")
    return print(f"Report: {out / 'report.html'}")
