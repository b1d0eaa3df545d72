"""Who gives the rover its next command: the stick, the queue or a controller."""

from rover_sim.console.assistant import Assistant
from rover_sim.console.autopilot import Autopilot
from rover_sim.console.flight import Flight
from rover_sim.console.logbook import HUMAN
from rover_sim.console.plan import Plan, Stick
from rover_sim.control.registry import ControllerSpec, parse_controller
from rover_sim.mission.command import Command

DEFAULT_CONTROLLER = "flight-rules"


class PilotFailure(Exception):
    """A controller or wrapper raised. It may be the user's code, and the flight must outlive it."""


class Helm:
    def __init__(
        self, flight: Flight, controller: ControllerSpec | None, assistance: ControllerSpec | None
    ) -> None:
        self._flight, self._seed = flight, flight.scenario.seed
        self.autopilot = Autopilot(controller or parse_controller(DEFAULT_CONTROLLER), self._seed)
        self.assistant = Assistant(assistance, self._seed) if assistance else None
        self.automatic = controller is not None  # the controller flies whenever the queue is empty
        self.plan, self.stick = Plan(), Stick()
        self.stick_refused = False  # until it is let go
        self.cautions: set[str] = set()  # about the controllers that have flown

    @property
    def driving(self) -> bool:
        return self.stick.moved and not self.stick_refused

    @property
    def by_controller(self) -> bool:
        return self.automatic and not (self.driving or self.plan.commands)

    def choose_controller(self, spec: ControllerSpec) -> None:
        if spec is not self.autopilot.spec:
            self.autopilot.close()
            self.autopilot = Autopilot(spec, self._seed)

    def assist_with(self, spec: ControllerSpec | None) -> None:
        if self.assistant:
            self.assistant.close()
        self.assistant = Assistant(spec, self._seed) if spec else None

    def fly_step(self, step_s: float, wait_s: float) -> bool:
        """`step_s` is for the operator's commands. Returns False while a pilot is still thinking."""
        flight = self._flight
        if self.by_controller:
            return self._fly_controller(wait_s)
        source = self.stick.command if self.driving else self.plan.next_command
        if not self._fly_operator(source(flight.latest.observation, step_s), wait_s):
            return False
        if self.driving:
            self.stick_refused = bool(flight.latest.observation.refused)
        else:
            self.plan.note_step(flight.latest, overruled=flight.latest.pilot != HUMAN)
        return True

    def _fly_operator(self, command: Command, wait_s: float) -> bool:
        if not self.assistant:
            self._flight.step(command)
            return True
        try:
            decision = self.assistant.review(self._flight.log, command, wait_s)
        except (Exception, SystemExit) as error:
            label = self.assistant.spec.label
            self.assist_with(None)
            raise PilotFailure(f"{label} failed, and is switched off: {_named(error)}") from error
        if decision:
            self._flight.step(decision.command, decision.pilot, decision.overlay)
            self.cautions.update(self.assistant.cautions)
        return decision is not None

    def _fly_controller(self, wait_s: float) -> bool:
        try:
            if decision := self.autopilot.decide(self._flight.log, wait_s):
                self._flight.step(decision.command, decision.pilot, decision.overlay)
                self.cautions.update(self.autopilot.cautions)
        except (Exception, SystemExit) as error:
            self.automatic = False
            raise PilotFailure(f"{self.autopilot.spec.label} failed: {_named(error)}") from error
        return decision is not None

    def close(self) -> None:
        self.autopilot.close()
        if self.assistant:
            self.assistant.close()


def _named(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"
