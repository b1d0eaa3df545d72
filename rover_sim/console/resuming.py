"""Going on from a record."""

from contextlib import suppress
from pathlib import Path

from rover_sim.console.assistant import parse_assistance
from rover_sim.console.earth import Sent
from rover_sim.console.flight import Flight
from rover_sim.console.operations import Operations
from rover_sim.console.plan import RESTS
from rover_sim.console.saving import Keeper
from rover_sim.control.registry import ControllerSpec, installed_controllers, parse_controller
from rover_sim.core.errors import InputError
from rover_sim.mission.command import Activity, Command
from rover_sim.mission.record import FlightRecord


def resume(
    record: FlightRecord, source: Path, out: Path | None = None, controller: ControllerSpec | None = None
) -> Operations:
    """Paused where the record ends, with the pilot, the mode and the queue that it was saved with."""
    flight, notes = Flight.from_record(record), record.summary.get("console", {})
    try:
        named, helper = notes.get("controller", record.summary["controller"]), notes.get("assistance")
        spec = controller or _installed(named)
        operations = Operations(flight, spec, bool(notes.get("from_earth")), Keeper(flight, out, source))
        helm = operations.helm
        helm.automatic = bool(controller or operations.earth or (spec and notes.get("automatic")))
        helm.cautions.update(map(str, record.summary.get("cautions", ())))
        with suppress(InputError):
            helm.assist_with(parse_assistance(helper) if helper else None)
        helm.plan.commands = [Command(**fields) for fields in notes.get("plan", ())]
        helm.plan.rest = RESTS[RESTS.index(notes.get("rest", Activity.SLEEP))]
        if operations.earth:
            waiting = notes.get("outbox", ())
            operations.earth.outbox = [Sent(float(at_h), Command(**fields)) for at_h, fields in waiting]
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f"{record.source}: console is damaged: {error}") from None
    operations.paused = True
    if flight.relic:
        operations.say("This physics does not reproduce the record, so it is shown as stored", "warning")
    elif named and not spec:
        operations.say(f"It was flown with {named}; pass that to -c to use it again", "warning")
    elif helper and not helm.assistant:
        operations.say(f"It was flown with the help of {helper}, which is not installed", "warning")
    return operations


def _installed(text: str) -> ControllerSpec | None:
    """A record is data, so it may name an installed controller but never a file to run."""
    with suppress(InputError):
        if text.split(",")[0].split("+")[0] in installed_controllers() and ":" not in text:
            return parse_controller(text)
    return None
