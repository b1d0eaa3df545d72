"""The window and its event loop."""

import gc
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pygame

from rover_sim.console.desk import Desk
from rover_sim.console.inputs import Inputs
from rover_sim.console.operations import Operations
from rover_sim.console.overlay import Point
from rover_sim.console.start import StartScreen
from rover_sim.console.views.canvas import DESIGN_SIZE, SMALLEST_SIZE, Canvas
from rover_sim.core.errors import InputError

FRAMES_PER_S = 60
_DESKTOP_SHARE = 0.75
_LONGEST_FRAME_S = 0.1  # after a stall the clock does not leap
# A controller busy in Python holds the interpreter for this long each time that drawing lets go of it.
_SWITCH_INTERVAL_S = 2e-4
NO_DISPLAY = (
    "there is no display for the console. `rover run SCENARIO` flies without one,"
    " and `rover replay DIR --video FILE` films a record"
)


def has_display() -> bool:
    """SDL falls back on a driver that shows nothing; that counts only if it was asked for."""
    if sys.platform == "linux" and not any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"))
    ):
        return False  # SDL's search for one would print errors of its own
    try:
        pygame.display.init()
    except pygame.error:
        return False
    driver = pygame.display.get_driver()
    return driver not in ("offscreen", "dummy") or driver == os.environ.get("SDL_VIDEODRIVER")


def open_window(size: tuple[int, int] | None = None) -> pygame.Window:
    if not has_display():
        raise InputError(NO_DISPLAY)
    if pygame.display.get_driver() == "x11":
        # SDL would send each frame through OpenGL, which with no GPU costs half as much again as drawing it.
        os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
    if size is None:
        desktop = pygame.display.get_desktop_sizes()[0]
        most = min(have / need for have, need in zip(desktop, DESIGN_SIZE, strict=True))
        scale = min(max(_DESKTOP_SHARE * most, 1), most)
        size = (
            max(round(DESIGN_SIZE[0] * scale), SMALLEST_SIZE[0]),
            max(round(DESIGN_SIZE[1] * scale), SMALLEST_SIZE[1]),
        )
    window = pygame.Window("rover-sim", size, resizable=True)
    window.minimum_size = SMALLEST_SIZE
    return window


@contextmanager
def even_frames() -> Iterator[None]:
    usual_interval_s = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    gc.freeze()  # or each full collection walks all of numba, for several frames
    try:
        yield
    finally:
        gc.unfreeze()
        sys.setswitchinterval(usual_interval_s)


class Console:
    def __init__(self, size: tuple[int, int] | None = None, **start_settings: Any) -> None:
        """`start_settings` go to the start screen."""
        self.window = open_window(size)
        self.canvas = Canvas(self.window.get_surface())
        self.saved: list[Path] = []
        self.running = True
        self.screen: Desk | StartScreen | None = None
        self._inputs, self._start_settings = Inputs(), start_settings
        self._pointer_px: Point = (-1, -1)
        self._greeted = self._warned = False

    def show_start(self) -> None:
        if isinstance(self.screen, Desk):
            self._end_flight()
            self._start_settings.pop("out", None)  # that folder is taken now
        self.screen = StartScreen(self.show_flight, **self._start_settings)

    def show_flight(self, operations: Operations, is_new: bool = False) -> None:
        greet = is_new and not self._greeted and not (operations.helm.automatic and not operations.earth)
        self._greeted |= greet
        self.screen = Desk(operations, self._inputs, self.show_start, greet)

    def frame(self, real_s: float) -> None:
        if self.screen is None:
            self.show_start()
        assert self.screen
        events = pygame.event.get()
        # SDL also turns a termination signal into QUIT.
        if any(event.type in (pygame.QUIT, pygame.WINDOWCLOSE) for event in events):
            self.running = self._warns_of_loss()
        for event in events:
            if event.type in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN):
                self._pointer_px = event.pos
            elif event.type == pygame.WINDOWLEAVE:
                self._pointer_px = (-1, -1)
            self._inputs.note(event)
            self.screen.handle(event, self.canvas)
        self.screen.advance(min(real_s, _LONGEST_FRAME_S))
        self.canvas = Canvas(self.window.get_surface(), self._pointer_px)
        self.screen.draw(self.canvas)
        self.window.flip()

    def _warns_of_loss(self) -> bool:
        """The window stays open, once, if closing it might lose what is on disk in no form."""
        operations = self.screen.operations if isinstance(self.screen, Desk) else None
        if self._warned or not (operations and operations.keeper and operations.keeper.is_behind):
            return False
        self._warned = operations.paused = True
        operations.say("Part of this flight could not be written. Make room for it, then close again", "bad")
        return True

    def run(self, report: Callable[[Path], Any] = print) -> None:
        """However it ends, the flight is saved, and `report` is told where."""
        clock = pygame.time.Clock()
        try:
            with even_frames():
                while self.running:
                    self.frame(clock.tick(FRAMES_PER_S) / 1000)
        finally:
            try:
                self.close()
            finally:
                for folder in self.saved:
                    report(folder)

    def close(self) -> None:
        self.window.destroy()
        self._end_flight()

    def _end_flight(self) -> None:
        if isinstance(self.screen, Desk) and (folder := self.screen.operations.close()):
            self.saved.append(folder)
        self.screen = None
