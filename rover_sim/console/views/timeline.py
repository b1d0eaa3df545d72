"""Daylight, passes, activities and events along the mission's time, with strip charts on the same axis."""

import math
from functools import lru_cache
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
import pygame
from pygame import FRect, Surface

from rover_sim.console.logbook import Logbook
from rover_sim.console.scene import Scene, or_else
from rover_sim.console.views.canvas import (
    AMBER,
    BACKGROUND,
    CYAN,
    DIM,
    EDGE,
    FAINT,
    GREEN,
    PANEL,
    RED,
    TEXT,
    VIOLET,
    Canvas,
    Ink,
    blend,
    rows_of,
)
from rover_sim.core.layout import Array
from rover_sim.mars.clock import SOL_H
from rover_sim.mission.command import REMEDIES, Activity
from rover_sim.rover.spec import ELECTRONICS

_PAGE_H = 8 * SOL_H  # a longer mission is shown a page at a time
_NIGHT, _DAY = (15, 20, 40), (150, 112, 64)
_CHART_POINTS = 320
_KINDS_OF_WORK = {"drive": CYAN, "science": GREEN, "radio": VIOLET, "remedy": AMBER, "awake": FAINT}


def _work_ink(activity: Activity) -> Ink:
    if activity in (Activity.SLEEP, Activity.DEEP_SLEEP):
        return BACKGROUND
    if activity in (Activity.RELAY, Activity.DIRECT):
        return _KINDS_OF_WORK["radio"]
    if activity >= Activity.FOLLOW_ROUTE:
        return _KINDS_OF_WORK["science" if activity == Activity.OBSERVE else "drive"]
    return _KINDS_OF_WORK["remedy" if activity in REMEDIES else "awake"]


_WORK_INKS = np.array([*map(_work_ink, Activity), BACKGROUND], np.uint8)


class Axis(NamedTuple):
    area: FRect
    first_h: float
    last_h: float

    def x_of(self, time_h: Any) -> Any:
        return self.area.x + (time_h - self.first_h) / (self.last_h - self.first_h) * self.area.w

    def time_at(self, x: float) -> float:
        """It runs on past the ends, so that a drag can turn the page."""
        return self.first_h + (x - self.area.x) / self.area.w * (self.last_h - self.first_h)

    def holds(self, time_h: float) -> bool:
        return self.first_h <= time_h <= self.last_h


def draw_timeline(canvas: Canvas, area: FRect, scene: Scene, flown_h: float) -> Axis:
    """`flown_h` is the end of what has been flown, which lies ahead after a rewind."""
    log = scene.log
    canvas.box(area, PANEL, radius=5)
    first_h = max(min(scene.time_h // (_PAGE_H / 2) * _PAGE_H / 2 - _PAGE_H / 4, log.end_h - _PAGE_H), 0)
    axis = Axis(
        FRect(area.x + 132, area.y + 6, area.w - 144, area.h - 12), first_h, min(first_h + _PAGE_H, log.end_h)
    )
    sols, work, *charts = rows_of(axis.area, (20, 15, 27, 27, 27), 3)
    canvas.text("SOLS · PASSES", area.x + 10, sols.centery, DIM, 10, bold=True)
    canvas.text("Work · events", area.x + 10, work.centery, DIM, 10)
    with canvas.within(axis.area.inflate(8, 8)):
        _draw_sols(canvas, axis._replace(area=sols), log)
        _draw_work(canvas, axis._replace(area=work), scene)
    rover, node = log.rover, log.rover.thermal[ELECTRONICS]
    for place, (label, channel, form, ink, span, limit) in zip(
        charts,
        (
            ("Battery", "battery_fraction", "{:.0%}", GREEN, (0, 1), rover.battery.reserve_fraction),
            (
                "Electronics",
                "electronics_c",
                "{:z.0f} °C",
                AMBER,
                (-50, 10),
                or_else(node.low_limit_c, math.nan),
            ),
            ("Opacity", "tau", "{:.1f}", VIOLET, (0, 2), math.nan),
        ),
        strict=True,
    ):
        canvas.text(label, area.x + 10, place.centery, DIM, 10)
        canvas.text(form.format(scene.now[channel]), place.x - 8, place.centery, ink, 10, "right", mono=True)
        _draw_chart(canvas, axis._replace(area=place), scene.history, channel, ink, span, limit)

    now_x, known_x = axis.x_of(scene.time_h), max(axis.x_of(scene.now["time_h"]), axis.area.x)
    if scene.from_earth:
        _hatch(canvas, FRect(known_x, work.y, now_x - known_x, axis.area.bottom - work.y))
    if flown_h > scene.time_h:
        canvas.box(FRect(now_x, work.centery - 1, min(axis.x_of(flown_h), work.right) - now_x, 2), FAINT)
    if axis.holds(log.deadline_h) and log.deadline_h < log.end_h - 0.01:
        x = axis.x_of(log.deadline_h)
        canvas.line([(x, work.y), (x, axis.area.bottom)], RED)
        canvas.text("deadline", x - 4, work.centery, RED, 9, "right")
    canvas.box(FRect(now_x - 0.8, axis.area.y - 2, 1.6, axis.area.h + 4), TEXT)
    canvas.shape([(now_x - 4, axis.area.y - 4), (now_x + 4, axis.area.y - 4), (now_x, axis.area.y + 1)], TEXT)
    return axis


def _strip(inks: Array, size: tuple[int, int]) -> Surface:
    return pygame.transform.scale(pygame.surfarray.make_surface(inks[:, None]), size)


@lru_cache(maxsize=2)
def _daylight(log: Logbook, first_h: float, last_h: float, size: tuple[int, int]) -> Surface:
    knots_h = np.linspace(first_h, last_h, 130)
    ups = np.interp(
        np.linspace(first_h, last_h, size[0]), knots_h, [log.sun_at(each)[2] for each in knots_h.tolist()]
    )
    shares = (ups * 4).clip(0, 0.6) + 0.4 * ups.clip(0)
    return _strip((_NIGHT + shares[:, None] * np.subtract(_DAY, _NIGHT)).astype(np.uint8), size)


def _draw_sols(canvas: Canvas, axis: Axis, log: Logbook) -> None:
    area, rect = axis.area, canvas.pixels(axis.area)
    canvas.surface.blit(_daylight(log, axis.first_h, axis.last_h, rect.size), rect)
    for each in log.briefing.passes:
        if axis.holds(each.start_h):
            x = axis.x_of((each.start_h + each.end_h) / 2)
            canvas.shape([(x - 3, area.bottom - 1), (x + 3, area.bottom - 1), (x, area.bottom - 8)], VIOLET)
    for sol in range(int(log.local_sol(axis.first_h)), int(log.local_sol(axis.last_h)) + 1):
        x = axis.x_of((sol + 0.5 - log.local_sol(0)) * SOL_H)
        if area.x + 16 < x < area.right - 16:
            canvas.text(f"Sol {sol + 1}", x, area.centery - 2, TEXT, 10, "centre")


def _draw_work(canvas: Canvas, axis: Axis, scene: Scene) -> None:
    area, rect, history = axis.area, canvas.pixels(axis.area.inflate(0, -6)), scene.history
    steps = np.searchsorted(history["time_h"], np.linspace(axis.first_h, axis.last_h, rect.w))
    activities = np.where(steps < len(history), history["activity"][steps.clip(max=len(history) - 1)], -1)
    canvas.surface.blit(_strip(_WORK_INKS[activities.astype(int)], rect.size), rect)
    places: dict[str, list[float]] = {"veto": [], "warning": [], "alarm": []}
    for event in takewhile(lambda event: event.time_h >= axis.first_h, scene.events_newest_first()):
        x, mark = axis.x_of(event.time_h), "veto" if event.kind == "veto" else event.severity
        if mark in places and (not places[mark] or x < places[mark][-1] - (1 if mark == "veto" else 6)):
            places[mark].append(x)
    y = area.centery
    for x in places["veto"]:
        canvas.box(FRect(x, area.bottom - 2, 3, 2), RED)
    for x in places["warning"]:
        canvas.shape([(x, y - 5), (x + 4, y + 4), (x - 4, y + 4)], AMBER, BACKGROUND)
    for x in places["alarm"]:
        canvas.shape([(x, y - 7), (x + 6, y), (x, y + 7), (x - 6, y)], RED, BACKGROUND)


def _draw_chart(
    canvas: Canvas,
    axis: Axis,
    history: Array,
    channel: str,
    ink: Ink,
    span: tuple[float, float],
    limit: float,
) -> None:
    area = axis.area
    canvas.box(area, BACKGROUND)
    times_h = history["time_h"]
    last_h = min(times_h[-1], axis.last_h)
    # Points stay on a fixed grid of times, or the line would shimmer as it grew.
    at_h = np.append(np.arange(axis.first_h, last_h, (axis.last_h - axis.first_h) / _CHART_POINTS), last_h)
    values = history[channel][np.searchsorted(times_h[:-1], at_h)]
    low, high = min(span[0], values.min()), max(span[1], values.max())
    per_value = (area.h - 4) / (high - low)
    if low <= limit <= high:
        canvas.box(
            FRect(area.x, area.bottom - 2 - (limit - low) * per_value, area.w, 1),
            blend(BACKGROUND, RED, 0.45),
        )
    if last_h > axis.first_h:
        points = np.column_stack([axis.x_of(at_h), area.bottom - 2 - (values - low) * per_value])
        canvas.line(points.tolist(), ink)


def _hatch(canvas: Canvas, area: FRect) -> None:
    if area.w > 1:
        with canvas.within(area):
            for x in range(int(area.x - area.h), int(area.right), 12):
                canvas.line([(x, area.bottom), (x + area.h, area.y)], EDGE)
        if area.w > 70:
            canvas.tag("no data", area.centerx, area.centery, DIM, "centre")
