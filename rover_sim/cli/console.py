"""`rover play`, and opening a record in the console."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from rover_sim.cli import common
from rover_sim.core.errors import InputError

if TYPE_CHECKING:
    from rover_sim.console.operations import Operations
    from rover_sim.mission.record import FlightRecord


def play(
    scenario: Annotated[
        str | None,
        Argument(metavar="[SCENARIO]", help="As for `rover run`. Without one, a start screen opens."),
    ] = None,
    controller: Annotated[
        str | None, Option("--controller", "-c", help="Let this controller fly, named as for `rover run`.")
    ] = None,
    assist: Annotated[
        str | None,
        Option(metavar="WRAPPERS", help="Have your own commands checked: copilot, filter or copilot+filter."),
    ] = None,
    seed: common.Seed = None,
    rover: common.RoverName = None,
    terrain: common.TerrainFile = None,
    pixel_m: common.PixelSize = None,
    height_scale_m: common.HeightScale = None,
    earth: Annotated[bool, Option("--earth", help="Operate from Earth, over the relay links.")] = False,
    saved: Annotated[
        Path | None, Option("--resume", metavar="DIR", help="Go on from a saved or interrupted flight.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Keep the record here, not in a new folder of runs/.")
    ] = None,
    overwrite: common.Overwrite = False,
) -> None:
    """Fly, watch, rewind and break a rover in the mission console."""
    from rover_sim.console.assistant import parse_assistance
    from rover_sim.console.flight import Flight
    from rover_sim.console.logbook import HUMAN
    from rover_sim.console.operations import Operations
    from rover_sim.console.resuming import resume
    from rover_sim.console.saving import Keeper, check_out, open_record
    from rover_sim.console.window import NO_DISPLAY, has_display
    from rover_sim.control.registry import parse_controller

    if not has_display():
        raise InputError(NO_DISPLAY)
    if out:
        check_out(out, overwrite)
    if controller and controller.partition("+")[0].strip().lower() == HUMAN:
        assist, controller = "+".join(filter(None, (controller.partition("+")[2], assist))), None
    spec, assistance = None, parse_assistance(assist) if assist else None
    if assistance:
        assistance.make()  # checks its parameters
    if controller:
        with common.users_code(controller, as_json=False):
            spec = parse_controller(controller)
            spec.make()
    changes: dict[str, Any] = {
        "terrain": terrain,
        "pixel_m": pixel_m,
        "height_scale_m": height_scale_m,
        "seed": seed,
        "rover": rover,
    }
    load: Callable[..., Any] = partial(common.chosen_scenario, **changes)
    operations = None
    if saved:
        if scenario or any(value is not None for value in changes.values()):
            raise InputError(
                "--resume takes its scenario, rover, seed and terrain from the record; leave them out"
            )
        operations = resume(open_record(saved), saved, out, spec)
        if earth and not operations.earth:
            operations.toggle_earth()
        if assistance:
            operations.assist_with(assistance)
    elif scenario:
        flight = Flight(load(scenario))
        operations = Operations(flight, spec, earth, Keeper(flight, out), assistance)
    else:
        load("nominal")  # a bad option is an error now, and not a note on the start screen
    _run(operations, not saved, load=load, controller=spec, from_earth=earth, out=out, assistance=assistance)


def watch(record: FlightRecord, folder: Path) -> None:
    from rover_sim.console.resuming import resume
    from rover_sim.console.window import NO_DISPLAY, has_display

    if not has_display():
        print(f"Not opened: {NO_DISPLAY}.")
        return
    operations = resume(record, folder)
    operations.replay()
    _run(operations, is_new=False)


def _run(operations: Operations | None, is_new: bool, **start_settings: Any) -> None:
    from rover_sim.console.rehearsal import rehearse
    from rover_sim.console.saving import how_to_resume
    from rover_sim.console.window import Console

    if operations:
        rehearse()  # the start screen does this behind its own window
    console = Console(**start_settings)
    if operations:
        console.show_flight(operations, is_new)
    console.run(lambda folder: print(f"Saved to {folder}. {how_to_resume(folder)}"))
