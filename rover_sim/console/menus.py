"""What each of the console's cards offers."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from pygame import FRect

from rover_sim.console.assistant import parse_assistance
from rover_sim.console.background import in_background
from rover_sim.console.choices import assistance_choices, controller_choices
from rover_sim.console.helm import DEFAULT_CONTROLLER
from rover_sim.console.operations import Operations
from rover_sim.console.scene import Scene, Viewpoint
from rover_sim.console.views import dialogs
from rover_sim.console.views.canvas import CYAN, DIM, Canvas, columns_of
from rover_sim.console.views.dashboard import Dashboard, Extras
from rover_sim.console.views.dialogs import Choice
from rover_sim.console.views.marks import thinned
from rover_sim.console.views.timeline import draw_timeline
from rover_sim.control.flying import fly
from rover_sim.control.registry import parse_controller
from rover_sim.core.documents import shipped
from rover_sim.mission.anomalies import AnomalyKind
from rover_sim.mission.events import spoken
from rover_sim.mission.mission import Mission

Close = Callable[[], None]
_SEVERITIES = (0.2, 0.4, 0.6, 0.8, 1.0)


class Menu:
    """The clock stops while one is open. Taking a choice closes it."""

    def __init__(self, title: str, close: Close, choices: list[Choice]) -> None:
        self.title, self.close = title, close
        self.choices = [each._replace(press=partial(self._take, each.press)) for each in choices]

    def _take(self, press: Callable[[], Any]) -> None:
        self.close()
        press()

    def on_key(self, name: str) -> None:
        for choice in self.choices:
            if choice.key.lower() == name:
                choice.press()

    def draw(self, canvas: Canvas) -> None:
        dialogs.draw_choices(canvas, self.title, self.choices, self.close)


def _numbered(count: int) -> str:
    return str(count) if count < 10 else chr(ord("A") + count - 10)


class Help(Menu):
    def __init__(self, close: Close) -> None:
        super().__init__(
            "Help", close, [Choice(key, "", "", lambda: None) for key in ("space", "return", "f1")]
        )

    def draw(self, canvas: Canvas) -> None:
        dialogs.draw_help(canvas, self.close)


class Injection(Menu):
    def __init__(self, operations: Operations, close: Close) -> None:
        self.severity = 0.8
        kinds = {name: AnomalyKind.load(name) for name in shipped(AnomalyKind.shipped_in)}
        kinds |= {each.kind.name: each.kind for each in operations.flight.scenario.anomalies}

        def inject(kind: AnomalyKind) -> None:
            operations.inject(kind, self.severity)

        choices = [
            Choice(_numbered(count), spoken(name).capitalize(), kind.description, partial(inject, kind))
            for count, (name, kind) in enumerate(kinds.items(), 1)
        ]
        about = "Call off every anomaly that has not begun. Rewind first to undo an injection."
        super().__init__(
            "Inject an anomaly",
            close,
            [*choices, Choice("0", "Cancel those to come", about, operations.cancel_anomalies)],
        )

    def on_key(self, name: str) -> None:
        place = _SEVERITIES.index(self.severity) + (name == "right") - (name == "left")
        self.severity = _SEVERITIES[min(max(place, 0), len(_SEVERITIES) - 1)]
        super().on_key(name)

    def draw(self, canvas: Canvas) -> None:
        room = dialogs.draw_choices(canvas, self.title, self.choices, self.close, 40)
        canvas.text("Severity   ← →", room.x + 6, room.bottom - 14, DIM, 12)
        places = columns_of(FRect(room.x + 204, room.bottom - 28, room.w - 204, 28), (1,) * len(_SEVERITIES))
        for place, severity in zip(places, _SEVERITIES, strict=True):
            lit = CYAN if severity == self.severity else None
            canvas.button(place, f"{severity:.0%}", partial(setattr, self, "severity", severity), lit=lit)


def _listed(abouts: dict[str, str], current: str | None, take: Callable[[str], None]) -> list[Choice]:
    return [
        Choice(_numbered(count), name, about, partial(take, name), in_use=name == current)
        for count, (name, about) in enumerate(abouts.items(), 1)
    ]


def controllers_menu(operations: Operations, close: Close) -> Menu:
    current = operations.helm.autopilot.spec

    def hand_to(name: str) -> None:
        operations.hand_to(current if name == current.text else parse_controller(name))

    return Menu("Hand control to", close, _listed(controller_choices(current.text), current.text, hand_to))


def assistance_menu(operations: Operations, close: Close) -> Menu:
    current = operations.helm.assistant.spec.text if operations.helm.assistant else None
    choices = _listed(
        assistance_choices(current), current, lambda text: operations.assist_with(parse_assistance(text))
    )
    alone = Choice("0", "Nothing", "You fly unaided.", partial(operations.assist_with, None), not current)
    return Menu("Have your commands checked by", close, [*choices, alone])


class Debrief(Menu):
    def __init__(self, operations: Operations, close: Close, leave: Callable[[], None]) -> None:
        choices = [
            Choice("R", "Replay", "Watch it again. Any command branches.", operations.replay),
            Choice("N", "New mission", "This flight is saved first.", leave),
        ]
        super().__init__("Debrief", close, choices)
        self._operations, self._record = operations, operations.record()
        self._dashboard = Dashboard()
        mission = partial(Mission, operations.flight.scenario, operations.log.terrain)
        self._baseline = in_background(lambda: asdict(fly(mission(), DEFAULT_CONTROLLER).outcome))

    def draw(self, canvas: Canvas) -> None:
        log, abandoned = self._operations.log, self._operations.abandoned
        others = [(f"Branch {count}", outcome) for count, (_, outcome) in enumerate(abandoned, 1)][-3:]
        if self._baseline.done() and not self._baseline.exception():
            others.insert(0, (f"{DEFAULT_CONTROLLER} alone", self._baseline.result()))
        area, strip = dialogs.draw_debrief(canvas, self._record, others, self.choices, self.close)
        lens = self._dashboard.map.lens
        lens.area = area
        lens.frame(thinned(log.track))
        scene = Scene(log, len(log) - 1, log.times_h[-1], Viewpoint.TRUTH).in_daylight()
        draw_timeline(canvas, strip, scene, 0.0)
        self._dashboard.draw_map(canvas, area, scene, Extras(abandoned=[track for track, _ in abandoned]))
