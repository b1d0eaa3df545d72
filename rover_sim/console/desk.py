"""The flight screen: it turns keys, clicks and drags into operations, and draws the result."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import pygame
from pygame import Event, FRect

from rover_sim.console import menus
from rover_sim.console.deck import Button, aimed, deck_of
from rover_sim.console.gestures import MapGesture
from rover_sim.console.inputs import Inputs, key_name
from rover_sim.console.operations import Operations
from rover_sim.console.overlay import Feedback, Point
from rover_sim.console.plan import Stick
from rover_sim.console.shaders.ground import Layer
from rover_sim.console.views import controls, map_controls
from rover_sim.console.views.canvas import DESIGN_SIZE, Canvas
from rover_sim.console.views.dashboard import Dashboard, Extras, lay_out
from rover_sim.console.views.dialogs import Choice
from rover_sim.console.views.gauges import has_fault
from rover_sim.console.views.timeline import Axis
from rover_sim.core.errors import InputError

_ZOOM_NOTCH = 1.25


class Desk:
    def __init__(
        self, operations: Operations, inputs: Inputs, leave: Callable[[], None], greet: bool = False
    ) -> None:
        self.operations, self.dashboard = operations, Dashboard()
        self.menu: menus.Menu | None = menus.Help(self._close_menu) if greet else None
        self._inputs, self._leave = inputs, leave
        self._layout = lay_out(FRect((0, 0), DESIGN_SIZE), with_controls=True)
        self.axis = Axis(FRect(), 0, 1)
        self._gesture: MapGesture | None = None
        self._scrubbing = False  # the timeline is being dragged
        inputs.let_go()
        lens = self.dashboard.map.lens
        self._actions: dict[str, Callable[[], Any]] = {
            "space": operations.toggle_pause,
            "[": partial(operations.change_warp, -1),
            "]": partial(operations.change_warp, 1),
            ",": operations.step_back,
            ".": operations.step_once,
            "home": partial(operations.seek, 0),
            "end": partial(operations.seek, math.inf),
            "return": operations.fly_from_here,
            "backspace": operations.cancel_commands,
            "c": operations.toggle_control,
            "y": partial(operations.tell, Feedback(True)),
            "n": partial(operations.tell, Feedback(False)),
            "tab": self._next_layer,
            "v": lambda: setattr(self.dashboard, "camera_is_main", not self.dashboard.camera_is_main),
            "f": partial(setattr, lens, "follows", True),
            "+": partial(lens.zoom, _ZOOM_NOTCH),
            "=": partial(lens.zoom, _ZOOM_NOTCH),
            "-": partial(lens.zoom, 1 / _ZOOM_NOTCH),
            "f1": lambda: self._open(menus.Help(self._close_menu)),
            "f2": operations.toggle_truth,
            "f3": lambda: self._open(menus.Injection(operations, self._close_menu)),
            "f4": operations.toggle_earth,
            "f5": operations.save,
            "f6": lambda: self._open(menus.controllers_menu(operations, self._close_menu)),
            "f7": self._debrief,
            "f8": lambda: self._open(menus.assistance_menu(operations, self._close_menu)),
            "escape": self._open_main_menu,
        }
        for row in deck_of(operations.log.rover).values():
            self._actions |= {button.key.lower(): partial(self._press, button) for button in row}

    def _open(self, menu: menus.Menu) -> None:
        self.menu, self._gesture, self._scrubbing = menu, None, False

    def _close_menu(self) -> None:
        self.menu = None
        self._inputs.let_go()  # the key that closed it may also be one that drives

    def _debrief(self) -> None:
        if self.operations.earth and not self.operations.ended:
            raise InputError("the debrief tells the truth, so from Earth it waits for the mission's end")
        self._open(menus.Debrief(self.operations, self._close_menu, self._leave))

    def _open_main_menu(self) -> None:
        choices = [
            Choice("S", "Save", "Write the record now, and fly on.", self.operations.save),
            Choice("N", "New mission", "Save, and go to the start screen.", self._leave),
            Choice(
                "Q", "Quit", "Save, and close the window.", partial(pygame.event.post, Event(pygame.QUIT))
            ),
        ]
        self._open(menus.Menu("Menu", self._close_menu, choices))

    def _next_layer(self) -> None:
        self.dashboard.map.layer = Layer((self.dashboard.map.layer + 1) % len(Layer))

    def _press(self, button: Button) -> None:
        self.operations.command(aimed(button.command, self.operations.scene.seen))

    # Input

    def handle(self, event: Event, canvas: Canvas) -> None:
        """`canvas` is the last frame, which knows where its controls lie."""
        self._trying(lambda: self._handle(event, canvas))

    def _trying(self, act: Callable[[], None]) -> None:
        try:
            act()
        except InputError as error:
            message = str(error)
            self.operations.say(message[:1].upper() + message[1:], "warning")

    def _handle(self, event: Event, canvas: Canvas) -> None:
        if name := key_name(event):
            if not self.menu:
                self._actions.get(name, lambda: None)()
            elif name == "escape":
                self._close_menu()
            else:
                self.menu.on_key(name)
        elif event.type == pygame.MOUSEBUTTONDOWN:
            self._on_press(event.button, canvas.units(event.pos), canvas)
        elif event.type == pygame.MOUSEMOTION:
            self._on_motion(canvas.units(event.pos), canvas.units(event.rel))
        elif event.type == pygame.MOUSEBUTTONUP and event.button <= pygame.BUTTON_RIGHT:
            self._on_release()
        elif event.type == pygame.MOUSEWHEEL and not self.menu:
            if self._layout.events.collidepoint(canvas.pointer):
                self.dashboard.events_scrolled = max(self.dashboard.events_scrolled - event.y, 0)
            elif self.dashboard.map.lens.area.collidepoint(canvas.pointer):
                self.dashboard.map.lens.zoom(_ZOOM_NOTCH**event.y, canvas.pointer)

    def _on_press(self, button: int, point: Point, canvas: Canvas) -> None:
        lens = self.dashboard.map.lens
        if control := canvas.control_at(point):
            if control.press and button == pygame.BUTTON_LEFT:
                control.press()
        elif lens.area.collidepoint(point) and button <= pygame.BUTTON_RIGHT:
            self._gesture = MapGesture(self.operations, lens, self._inputs, button, point)
        elif (
            self._layout.timeline.collidepoint(point)
            and point[0] > self.axis.area.x - 6
            and button == pygame.BUTTON_LEFT
        ):
            self._scrubbing = True
            self.operations.seek(self.axis.time_at(point[0]))
        elif self._layout.inset.collidepoint(point) and button == pygame.BUTTON_LEFT:
            self._actions["v"]()

    def _on_motion(self, point: Point, moved: Point) -> None:
        if self._scrubbing:
            self.operations.seek(self.axis.time_at(point[0]))
        elif self._gesture:
            self._gesture.move(point, moved)

    def _on_release(self) -> None:
        gesture, self._gesture, self._scrubbing = self._gesture, None, False
        if gesture:
            gesture.release()

    def advance(self, real_s: float) -> None:
        operations = self.operations
        self._trying(lambda: operations.steer(Stick() if self.menu else self._inputs.stick))
        if operations.helm.driving:
            self.dashboard.map.lens.follows |= not self._gesture and not self._rover_in_view()
        # The map must hold still under a sketch.
        if not self.menu and not (self._gesture and self._gesture.sketch_m):
            had_ended = operations.ended
            operations.advance(real_s)
            if operations.ended and not had_ended:
                operations.paused = True
                if operations.keeper and operations.keeper.changed:
                    operations.save()
                self._debrief()

    def _rover_in_view(self) -> bool:
        lens = self.dashboard.map.lens
        return lens.area.collidepoint(lens.on_screen(*self.operations.scene.pose[:2]))

    # Drawing

    def draw(self, canvas: Canvas) -> None:
        operations, scene = self.operations, self.operations.scene
        self._layout = layout = lay_out(canvas.area, with_controls=True)
        pointer = canvas.pointer
        if self.menu:
            canvas.pointer = (-1, -1)
        extras = Extras(
            operations.measure_window() if has_fault(scene) else None,
            operations.reply,
            () if operations.reviewing else map_controls.goals_m(operations, scene),
            [track for track, _ in operations.abandoned],
            operations.last_h if operations.reviewing else 0.0,
        )
        self.axis = self.dashboard.draw(canvas, layout, scene, extras)
        if self._gesture:
            self._gesture.draw(canvas)
        if not self.dashboard.camera_is_main:
            map_controls.draw_map_controls(canvas, self.dashboard.map, scene)
        controls.draw_header(canvas, layout.header, operations, self._actions)
        controls.draw_deck(canvas, layout.deck, scene, self._press)
        controls.draw_pilot(canvas, layout.pilot, operations, scene, self._actions)
        controls.draw_notice(canvas, layout.main, operations)
        controls.draw_footer(canvas, layout.footer)
        canvas.pointer = pointer
        if self.menu:
            self.menu.draw(canvas)
        canvas.draw_hint()
