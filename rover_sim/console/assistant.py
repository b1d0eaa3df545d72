"""Wrappers, such as the copilot and the filter, between the operator's hands and the rover."""

import re
from dataclasses import replace
from typing import Any

from rover_sim.console.autopilot import Autopilot, Decision
from rover_sim.console.demonstrations import nearest_action
from rover_sim.console.logbook import HUMAN, Entry, Logbook
from rover_sim.console.overlay import Overlay, settled
from rover_sim.control.registry import ControllerSpec, installed_wrappers, parse_controller
from rover_sim.core.errors import InputError, suggest
from rover_sim.mission.command import Command
from rover_sim.mission.observation import Observation

_STAND_IN = "random"  # any name would do: only the wrappers are kept


class Hands:
    """Stands for the operator inside a wrapper."""

    def __init__(self, controller: Any = None) -> None:
        """`controller` is the wrapper before this one, so that `cautions` finds them all."""
        self.controller = controller
        self.command: Command | int = 0

    def act(self, observation: Observation) -> Command | int:
        return self.command


def parse_assistance(text: str) -> ControllerSpec:
    """Wrappers as they follow a controller's name: `copilot,budget=20+filter`."""
    text = text.strip().removeprefix("+")
    if (first := re.split("[,+]", text)[0].strip()).lower() not in installed_wrappers():
        raise InputError(f"--assist: {first} is unknown; {suggest(first, installed_wrappers())}")
    try:
        spec = parse_controller(f"{_STAND_IN}+{text}")
    except InputError as error:
        raise InputError(str(error).replace(_STAND_IN, HUMAN, 1)) from None
    return replace(
        spec, text=text, label="+".join(_name_of(each) for each, _ in spec.wrappers), factory=Hands
    )


def _name_of(wrapper: Any) -> str:
    return next(name for name, point in installed_wrappers().items() if point.load() is wrapper)


class Assistant(Autopilot):
    """A step that it overrules has the wrappers that did so as its pilot.

    So a record says what was spent, and a wrapper's `recall(observation, overruled)` can count it again.
    """

    _command: Command
    _asked: object = None

    def review(self, log: Logbook, command: Command, wait_s: float) -> Decision | None:
        """As `decide`. The command that it is already thinking about stands."""
        if self._asked != (log.revision, len(log)):
            self._asked, self._command = (log.revision, len(log)), command
        return self.decide(log, wait_s)

    def _start(self) -> None:
        self._stages: list[tuple[str, Hands, Any]] = []
        stage = None
        for wrapper, parameters in self.spec.wrappers:
            hands = Hands(stage)
            self._stages.append((_name_of(wrapper), hands, stage := wrapper(hands, **parameters)))
            if hasattr(stage, "reset"):
                stage.reset(self._seed)
        self._controller = stage

    def _show(self, seen: Observation, flown: Entry) -> None:
        pilots = set(flown.pilot.split("+"))
        for name, hands, stage in self._stages:
            if hasattr(stage, "recall"):
                stage.recall(seen, name in pilots and pilots <= installed_wrappers().keys())
            else:
                hands.command = nearest_action(flown.order, seen)
                stage.act(seen)

    def _ask(self, seen: Observation) -> Decision:
        command, overruling, overlay = self._command, [], Overlay()
        for name, hands, stage in self._stages:
            hands.command = command
            chosen = stage.act(seen)
            chosen = chosen if isinstance(chosen, Command) else Command.from_action(chosen)
            chosen = replace(chosen, step_s=command.step_s)
            if chosen != command:
                command = chosen
                overruling.append(name)
            if told := hasattr(stage, "explain") and settled(stage.explain()):
                shown: Any = ([*old, *new] for old, new in zip(overlay[2:], told[2:], strict=True))
                overlay = Overlay(told.says or overlay.says, told.veto or overlay.veto, *shown)
        return Decision(command, overlay, "+".join(overruling) or HUMAN)
