"""The `rover` command. Each subcommand imports what it needs when it runs, so that help is quick."""

import atexit
import gc
import sys
from collections.abc import Callable
from importlib.metadata import entry_points, version
from inspect import getdoc
from typing import Annotated

from typer import Exit, Option, Typer

from rover_sim.cli import (
    bench,
    check,
    collect,
    console,
    flights,
    forecast,
    interventions,
    listing,
    sets,
    stress,
)
from rover_sim.core.errors import InputError

app = Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"rover-sim {version('rover-sim')}")
        raise Exit


@app.callback()
def _options(
    _: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print it and exit.")
    ] = False,
) -> None:
    """A Mars rover mission simulator with pluggable autonomy."""


def _add(parent: Typer, name: str, command: Callable[..., None]) -> None:
    # Left to itself, the list of commands cuts each summary off at the terminal's edge.
    parent.command(name, short_help=(getdoc(command) or "").partition("\n")[0])(command)


for command in (
    console.play,
    flights.run,
    flights.replay,
    sets.generate,
    bench.bench,
    sets.export,
    stress.stress,
    interventions.interventions,
    collect.collect,
    forecast.forecast,
    check.check,
    check.schema,
    listing.list_,
):
    _add(app, command.__name__.rstrip("_"), command)
train = Typer(help="Train a learned controller.", no_args_is_help=True)
app.add_typer(train, name="train")
for parent, group in ((app, "rover_sim.commands"), (train, "rover_sim.trainers")):
    for plugin in entry_points(group=group):
        _add(parent, plugin.name, plugin.load())


def _skip_last_collection() -> None:
    if "triton" not in sys.modules:  # torch's optimisers import it, and it would report its objects as leaks
        gc.freeze()


def main() -> None:
    # Imports make a million lasting objects. Searching them for garbage took a quarter of a short run.
    gc.set_threshold(100_000, 50, 100)
    atexit.register(_skip_last_collection)
    try:
        app(prog_name="rover")
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
