"""The start screen: choose a scenario, a rover and a pilot, or a saved flight."""

import math
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pygame
from pygame import Event, FRect

from rover_sim.console.assistant import parse_assistance
from rover_sim.console.background import Worker
from rover_sim.console.choices import assistance_choices, controller_choices
from rover_sim.console.flight import Flight
from rover_sim.console.inputs import key_name
from rover_sim.console.operations import Operations
from rover_sim.console.rehearsal import rehearse
from rover_sim.console.resuming import resume
from rover_sim.console.saving import Keeper, open_record, saved_flights
from rover_sim.console.scene import Scene, Viewpoint
from rover_sim.console.views.canvas import BACKGROUND, CYAN, DIM, GREEN, RED, TEXT, Canvas, columns_of
from rover_sim.console.views.dashboard import Dashboard, Extras
from rover_sim.console.views.navcam import Navcam
from rover_sim.control.registry import ControllerSpec, parse_controller
from rover_sim.core.documents import shipped
from rover_sim.core.errors import InputError
from rover_sim.mission.events import spoken
from rover_sim.mission.scenario import Scenario, load_scenario
from rover_sim.rover.spec import Rover

_YOU, _OWN_ROVER, _UNAIDED = "You", "As written", "None"
_MODES = ("On Mars", "From Earth")
_MOST_SAVED = 4
_IN_A_ROW, _MOST_SHOWN = 8, 16  # options of one field
_ROW_PITCH = 34


class StartScreen:
    def __init__(
        self,
        begin: Callable[[Operations, bool], None],
        load: Callable[..., Scenario] = load_scenario,
        controller: ControllerSpec | None = None,
        from_earth: bool = False,
        out: Path | None = None,
        assistance: ControllerSpec | None = None,
    ) -> None:
        """`begin` is told whether the flight is new. `load` takes a scenario's name and a `rover`."""
        self._begin, self._load, self._out = begin, load, out
        names = sorted(shipped(Scenario.shipped_in), key=lambda name: name != "nominal")
        self._titles = {name: load_scenario(name).name for name in names}
        self._pilots = {_YOU: "Fly by mouse, keys or gamepad."} | controller_choices(
            controller.text if controller else None
        )
        self._options = {
            "Rover": [_OWN_ROVER, *shipped(Rover.shipped_in)],
            "Pilot": list(self._pilots),
            "Assist": [_UNAIDED, *assistance_choices(assistance.text if assistance else None)],
            "Operate": list(_MODES),
        }
        self.chosen = {"Scenario": names[0], "Rover": _OWN_ROVER, "Operate": _MODES[from_earth]}
        self.chosen["Pilot"] = controller.text if controller else _YOU
        self.chosen["Assist"] = assistance.text if assistance else _UNAIDED
        self._saved = saved_flights()[:_MOST_SAVED]
        self._worker, self._dashboard, self._navcam = Worker(), Dashboard(), Navcam(330_000)
        self._shown: Flight | None = None
        self._problem, self._launching = "", False
        self._resuming: Future[Operations] | None = None
        self._worker.submit(rehearse)
        self._building = self._build()

    def _build(self) -> Future[Flight]:
        name, rover = self.chosen["Scenario"], self.chosen["Rover"]
        return self._worker.submit(
            lambda: Flight(self._load(name, **({} if rover == _OWN_ROVER else {"rover": rover})))
        )

    def _choose(self, field: str, option: str) -> None:
        self.chosen[field], self._problem = option, ""
        if field in ("Scenario", "Rover"):
            self._building.cancel()
            self._building = self._build()

    def _cycle(self, field: str, options: Sequence[str], by: int) -> None:
        self._choose(field, options[(options.index(self.chosen[field]) + by) % len(options)])

    def _resume(self, folder: Path) -> None:
        self._resuming = self._worker.submit(lambda: resume(open_record(folder), folder, self._out))

    def handle(self, event: Event, canvas: Canvas) -> None:
        name = key_name(event)
        if name in ("up", "down"):
            self._cycle("Scenario", list(self._titles), 1 if name == "down" else -1)
        elif name in ("return", "space"):
            self._launching = True
        elif field := next((each for each in self._options if each[0].lower() == name), None):
            self._cycle(field, self._options[field], 1)
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            control = canvas.control_at(canvas.units(event.pos))
            if control and control.press:
                control.press()

    def advance(self, real_s: float) -> None:
        try:
            if self._resuming and self._resuming.done():
                resuming, self._resuming = self._resuming, None
                self._hand_on(resuming.result(), is_new=False)
            elif self._building.done():
                self._shown = flight = self._building.result()
                if self._launching:
                    pilot = self.chosen["Pilot"]
                    spec = None if pilot == _YOU else parse_controller(pilot)
                    from_earth = self.chosen["Operate"] == _MODES[1]
                    helper = self.chosen["Assist"]
                    assistance = None if helper == _UNAIDED else parse_assistance(helper)
                    keeper = Keeper(flight, self._out)
                    self._hand_on(Operations(flight, spec, from_earth, keeper, assistance), is_new=True)
        except InputError as error:
            self._problem, self._launching = str(error), False

    def _hand_on(self, operations: Operations, is_new: bool) -> None:
        self._worker.close()
        self._begin(operations, is_new)

    def draw(self, canvas: Canvas) -> None:
        canvas.surface.fill(BACKGROUND)
        page = canvas.area.inflate(-56, -48)
        listing, detail = columns_of(page, (290, page.w - 314), 24)
        canvas.text("ROVER-SIM", listing.x, listing.y + 16, TEXT, 30, bold=True)
        canvas.text("Mars mission console", listing.x + 2, listing.y + 46, CYAN, 14)
        saved_y = listing.bottom - (28 * len(self._saved) + 22 if self._saved else 0)
        scenarios = {title: partial(self._choose, "Scenario", name) for name, title in self._titles.items()}
        area = FRect(listing.x, listing.y + 76, listing.w, saved_y - listing.y - 86)
        _draw_list(canvas, area, "SCENARIO   ↑ ↓", scenarios, self._titles[self.chosen["Scenario"]])
        if self._saved:
            flights = {folder.name: partial(self._resume, folder) for folder in self._saved}
            _draw_list(
                canvas, FRect(listing.x, saved_y, listing.w, listing.bottom - saved_y), "RESUME", flights, ""
            )
        heights = [
            _ROW_PITCH * math.ceil(len(each[:_MOST_SHOWN]) / _IN_A_ROW) for each in self._options.values()
        ]
        y = detail.bottom - 40 - sum(heights)
        self._draw_preview(canvas, FRect(detail.topleft, (detail.w, y - 104 - detail.y)))
        for (field, options), height in zip(self._options.items(), heights, strict=True):
            canvas.text(field[0], detail.x, y + 14, CYAN, 11, bold=True)
            canvas.text(field.upper(), detail.x + 16, y + 14, DIM, 10, bold=True)
            self._draw_options(canvas, FRect(detail.x + 90, y, detail.w - 90, 28), field, options)
            y += height
        launch = FRect(detail.right - 190, detail.bottom - 36, 190, 36)
        busy = self._resuming or (self._launching and not self._building.done())
        canvas.button(
            launch,
            "Preparing…" if busy else "Launch   (Enter)",
            partial(setattr, self, "_launching", True),
            lit=GREEN,
            size=14,
        )
        if self._problem:
            canvas.paragraph(f"✖ {self._problem}", FRect(detail.x, launch.y, detail.w - 210, 46), RED)
        else:
            about = f"{self.chosen['Pilot']}: {self._pilots[self.chosen['Pilot']]}"
            canvas.text(about, detail.x + 90, launch.centery, DIM, 12, most=detail.w - 300)

    def _draw_options(self, canvas: Canvas, first_row: FRect, field: str, options: list[str]) -> None:
        """A page at a time, where there are more than fit."""
        columns, chosen = columns_of(first_row, (1,) * _IN_A_ROW), options.index(self.chosen[field])
        places = [columns[at % _IN_A_ROW].move(0, at // _IN_A_ROW * _ROW_PITCH) for at in range(_MOST_SHOWN)]
        if len(options) > _MOST_SHOWN:
            first = chosen - chosen % (_MOST_SHOWN - 1)
            following = options[first + _MOST_SHOWN - 1 :] or options
            canvas.button(places.pop(), "More…", partial(self._choose, field, following[0]), size=12)
            options = options[first:]
        for place, option in zip(places, options, strict=False):
            lit = CYAN if option == self.chosen[field] else None
            canvas.button(place, option, partial(self._choose, field, option), lit=lit, size=12)

    def _draw_preview(self, canvas: Canvas, area: FRect) -> None:
        if self._shown is None:
            canvas.box(area, None, DIM, 6)
            waiting = (
                "Preparing the simulator. The first run compiles its physics, which takes up to a minute."
            )
            canvas.text("" if self._problem else waiting, *area.center, DIM, 13, "centre")
            return
        log, scenario = self._shown.log, self._shown.scenario
        scene = Scene(log, 0, 0.0, Viewpoint.TRUTH).in_daylight()
        camera, overhead = columns_of(area, (5, 3))
        self._navcam.draw(canvas, camera, scene)
        lens, targets = self._dashboard.map.lens, scene.seen.targets
        lens.area = overhead
        lens.frame([scene.pose[:2], *np.column_stack([targets["east_m"], targets["north_m"]])])
        self._dashboard.draw_map(canvas, overhead, scene, Extras())
        canvas.text(scenario.name, area.x, area.bottom + 26, TEXT, 21, bold=True, most=area.w)
        canvas.text(scenario.description, area.x, area.bottom + 54, TEXT, 13, most=area.w)
        faults = ", ".join(spoken(each.kind.name) for each in scenario.anomalies) or "no anomaly planned"
        facts = (
            scenario.site.name.capitalize(),
            f"{scenario.start:%Y-%m-%d}",
            f"{scenario.sols:g} sols",
            f"{scenario.rover.name} rover",
            faults,
        )
        canvas.text("  ·  ".join(filter(None, facts)), area.x, area.bottom + 78, DIM, 12, most=area.w)


def _draw_list(
    canvas: Canvas, area: FRect, title: str, items: Mapping[str, Callable[[], Any]], chosen: str
) -> None:
    canvas.text(title, area.x, area.y + 8, DIM, 10, bold=True)
    pitch = min((area.h - 22) / len(items), 36)
    for count, (label, press) in enumerate(items.items()):
        place = FRect(area.x, area.y + 22 + pitch * count, area.w, pitch - 4)
        canvas.button(place, label, press, lit=CYAN if label == chosen else None, size=12)
