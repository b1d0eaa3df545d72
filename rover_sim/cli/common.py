"""Options and output that the commands share. It is public, for plug-ins, and quick to import."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from itertools import takewhile
from pathlib import Path
from traceback import extract_tb
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from rover_sim.core.errors import InputError

if TYPE_CHECKING:
    from rover_sim.mission.scenario import Scenario
    from rover_sim.recovery.sets import ScenarioSet

_PACKAGE = Path(__file__).parents[1]
_SIMULATION = ("mars", "terrain", "rover", "mission")  # an exception in these is no fault of a controller

ScenarioName = Annotated[
    str, Argument(metavar="SCENARIO", help="A shipped scenario, a YAML file, or SET:ID.")
]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace a result that is already in --out.")]
Seed = Annotated[int | None, Option(help="In place of the scenario's seed.")]
RoverName = Annotated[str | None, Option(metavar="NAME_OR_FILE", help="In place of the scenario's rover.")]
TerrainFile = Annotated[
    Path | None, Option(metavar="FILE", help="An elevation model: GeoTIFF, PDS3, ISIS or picture.")
]
PixelSize = Annotated[float | None, Option(help="The terrain file's pixel size, if it states none.")]
HeightScale = Annotated[float | None, Option(help="Metres for each level of the terrain file.")]
Out = Annotated[Path, Option(metavar="DIR", help="The folder to write. The same command resumes it.")]
WorkerCount = Annotated[
    int | None, Option("--workers", help="Local processes; one for each core by default.")
]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to run on.")]
Device = Annotated[str | None, Option(help="For torch; a GPU where there is one by default, else cpu.")]


def set_row(reference: str | Path) -> tuple[ScenarioSet, int] | None:
    """The set and id that `SET:ID` names, or None for anything else."""
    name, _, number = str(reference).rpartition(":")
    if not name or not number.isdecimal() or Path(reference).exists():
        return None
    from rover_sim.recovery.sets import load_set

    return load_set(name), int(number)


def chosen_scenario(
    name: str,
    terrain: Path | None,
    pixel_m: float | None = None,
    height_scale_m: float | None = None,
    **changes: Any,
) -> Scenario:
    """The scenario with the options that were given."""
    from rover_sim.core.documents import shipped_file
    from rover_sim.mission.scenario import load_scenario

    if (Path(name) / "set.json").exists() and not shipped_file(name, "scenarios"):
        raise InputError(f"{name}: is a set of scenarios; name one of them, as in {Path(name)}:0")
    row = set_row(name)
    given = {key: value for key, value in changes.items() if value is not None}
    scenario = load_scenario(row[0].scenario(row[1]) if row else name, **given)
    if terrain:
        return scenario.on_terrain(terrain, pixel_m=pixel_m, height_scale_m=height_scale_m)
    if pixel_m is not None or height_scale_m is not None:
        raise InputError("--pixel-m and --height-scale-m go with --terrain")
    return scenario


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def warned(cautions: list[str]) -> list[str]:
    for caution in cautions:
        print(f"caution: {caution}", file=sys.stderr)
    return cautions


def print_json(result: dict[str, Any]) -> None:
    print(json.dumps(result, allow_nan=False))


def print_table(headings: list[str], rows: list[list[str]], title: str | None = None) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(
        *headings, title=title, title_justify="left", title_style="bold", box=None, show_header=any(headings)
    )
    table.columns[0].no_wrap = True
    for row in rows:
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False).print(table)


def print_results(heading: str, results: dict[str, Any]) -> None:
    """A row for each name, whose result holds `recovered`, `survived` and `science`."""
    rows = [
        [name, f"{each['recovered']:.1%}", f"{each['survived']:.1%}", f"{each['science']:.1f}"]
        for name, each in results.items()
    ]
    print_table([heading, "Recovered", "Survived", "Science"], rows)


@contextmanager
def resumable(out: Path) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        if out.is_dir():
            print(f"Interrupted. The same command goes on from what is in {out}.", file=sys.stderr)
        raise


@contextmanager
def users_code(name: str, as_json: bool) -> Iterator[None]:
    """Turns a controller's exception into a message, and keeps what it prints out of the JSON."""
    try:
        with redirect_stdout(sys.stderr) if as_json else nullcontext():
            yield
    except Exception as error:
        is_input = isinstance(error, InputError)
        if is_input and str(error).startswith("controller "):
            raise
        frames = extract_tb(error.__traceback__)[1:]  # the first is this function's
        ours = list(takewhile(lambda frame: Path(frame.filename).is_relative_to(_PACKAGE), frames))
        theirs = frames[len(ours) :]
        if not is_input and any(Path(frame.filename).parent.name in _SIMULATION for frame in ours):
            raise
        where = ""
        if theirs and not is_input:  # bad input is found in the file that its message names
            last = [frame for frame in theirs if frame.filename == theirs[0].filename][-1]
            where = f" at {last.filename}, line {last.lineno}"
        cause = str(error) if is_input else f"{type(error).__name__}: {error}"
        raise InputError(f"controller {name} failed{where}: {cause}") from error
