"""The parts of the screen that only show. The console adds controls; videos and environments do not."""

from collections.abc import Sequence
from concurrent.futures import Future
from itertools import islice
from typing import NamedTuple

from pygame import FRect

from rover_sim.console.logbook import HUMAN, Footprint, count_through
from rover_sim.console.overlay import Overlay, Point, Tone
from rover_sim.console.plan import in_words
from rover_sim.console.scene import Scene, span_text
from rover_sim.console.views import marks
from rover_sim.console.views.canvas import (
    AMBER,
    BACKGROUND,
    CYAN,
    DIM,
    EDGE,
    FAINT,
    RED,
    SIGNS,
    TEXT,
    TONES,
    VIOLET,
    Canvas,
    blend,
    columns_of,
    rows_of,
)
from rover_sim.console.views.gauges import draw_gauges
from rover_sim.console.views.map import MapView
from rover_sim.console.views.navcam import Navcam
from rover_sim.console.views.timeline import Axis, draw_timeline
from rover_sim.mars.clock import SOL_H, utc_at
from rover_sim.recovery.windows import Window
from rover_sim.report.folding import folded

_SEVERITIES: dict[str, Tone] = {"info": "faint", "warning": "warning", "alarm": "bad"}
_FADED_AFTER_H = 36.0


class Layout(NamedTuple):
    header: FRect
    gauges: FRect
    main: FRect
    deck: FRect
    inset: FRect
    pilot: FRect
    events: FRect
    timeline: FRect
    footer: FRect


def lay_out(area: FRect, with_controls: bool) -> Layout:
    header, footer = FRect(6, 0, area.w - 12, 46), FRect(6, area.h - 22, area.w - 12, 22)
    body = FRect(6, 46, area.w - 12, area.h - 46 - (22 if with_controls else 6))
    left, right = columns_of(body, (body.w - 296, 290))
    upper, timeline = rows_of(left, (left.h - 138, 132))
    gauges, centre = columns_of(upper, (226, upper.w - 232))
    main, deck = rows_of(centre, (centre.h - 114, 108)) if with_controls else (centre, FRect())
    inset, pilot, events = rows_of(
        right, (170, 200, right.h - 382) if with_controls else (190, 130, right.h - 332)
    )
    return Layout(header, gauges, main, deck, inset, pilot, events, timeline, footer)


class Extras(NamedTuple):
    """What a live flight adds to its scene."""

    window: Future[Window] | None = None
    overlay: Overlay | None = None
    goals_m: Sequence[Point] = ()
    abandoned: Sequence[Sequence[Footprint]] = ()
    flown_h: float = 0.0


class Dashboard:
    def __init__(self) -> None:
        self.map, self.navcam = MapView(), Navcam()
        self.camera_is_main = False
        self.events_scrolled = 0

    def draw(self, canvas: Canvas, layout: Layout, scene: Scene, extras: Extras) -> Axis:
        canvas.surface.fill(BACKGROUND)
        _draw_clock(canvas, layout.header, scene)
        draw_gauges(canvas, layout.gauges, scene, extras.window)
        map_area, camera_area = (
            (layout.inset, layout.main) if self.camera_is_main else (layout.main, layout.inset)
        )
        self.draw_map(canvas, map_area, scene, extras)
        self.navcam.draw(canvas, camera_area, scene)
        if scene.from_earth:
            fade = round(min(scene.age_h / _FADED_AFTER_H, 1) * 10) * 14
            for area in (map_area, camera_area):
                canvas.veil(area, alpha=fade, radius=0)
        taken = (
            scene.log.clock_text(scene.now["time_h"])
            if scene.from_earth
            else f"{scene.pose.heading_deg % 360:03.0f}°"
        )
        canvas.tag(f"NAVCAM  {taken}", camera_area.x + 6, camera_area.bottom - 14)
        if not self.camera_is_main:
            self.map.draw_key(canvas, scene)
        _draw_alarms(canvas, layout.main, scene)
        self._draw_events(canvas, layout.events, scene)
        return draw_timeline(canvas, layout.timeline, scene, extras.flown_h)

    def draw_map(self, canvas: Canvas, area: FRect, scene: Scene, extras: Extras) -> None:
        self.map.draw(canvas, area, scene)
        lens = self.map.lens
        with canvas.within(area):
            for track in extras.abandoned:
                canvas.line(lens.all_on_screen(marks.thinned(track)), VIOLET)
            marks.draw_track(canvas, lens, scene)
            if overlay := extras.overlay or scene.under_way.overlay:
                marks.draw_overlay(canvas, lens, overlay)
            marks.draw_route(canvas, lens, scene, extras.goals_m)
            marks.draw_targets(canvas, lens, scene)
            marks.draw_rover(canvas, lens, scene)

    def draw_watching(self, canvas: Canvas, scene: Scene, window: Future[Window] | None = None) -> None:
        layout = lay_out(canvas.area, with_controls=False)
        self.draw(canvas, layout, scene, Extras(window))
        room = canvas.panel(layout.pilot, "Pilot", scene.under_way.pilot)
        y = draw_decision(canvas, room, scene, None)
        draw_earlier_work(canvas, FRect(room.x, y, room.w, room.bottom - y), scene)
        canvas.text(
            scene.viewpoint.value.upper(),
            layout.header.right - 4,
            layout.header.centery,
            DIM,
            11,
            "right",
            True,
        )

    def _draw_events(self, canvas: Canvas, area: FRect, scene: Scene) -> None:
        room = canvas.panel(area, "Events", f"{self.events_scrolled} newer ↑" if self.events_scrolled else "")
        runs = folded(scene.events_newest_first())
        shown = list(islice(runs, self.events_scrolled, self.events_scrolled + 40))
        self.events_scrolled -= self.events_scrolled > 0 and not shown
        y = room.y
        for event, *repeats in shown:
            if y + 14 > room.bottom:
                break
            tone = _SEVERITIES.get(event.severity, "faint")
            canvas.text(scene.log.clock_text(event.time_h), room.x + 56, y + 7, FAINT, 10, "right", mono=True)
            canvas.text(SIGNS[tone], room.x + 66, y + 7, TONES[tone], 10, "centre")
            place = FRect(room.x + 76, y, room.w - 76, min(room.bottom - y, 42))
            times = f" ×{len(repeats) + 1}" if repeats and event.kind != "veto" else ""
            y = (
                canvas.paragraph(event.message + times, place, TEXT if tone == "faint" else TONES[tone], 10)
                + 3
            )
            if repeats and not times and y + 11 < room.bottom:
                since = scene.log.clock_text(repeats[-1].time_h)
                canvas.text(f"and {len(repeats)} more since {since}", place.x, y + 4, DIM, 10)
                y += 14
        if not shown:
            canvas.text("Nothing yet", room.x, y + 7, FAINT, 10)


def _draw_clock(canvas: Canvas, area: FRect, scene: Scene) -> None:
    log = scene.log
    canvas.text(log.title, area.x + 4, area.y + 16, TEXT, 14, bold=True, most=218)
    latitude_deg, longitude_deg = log.terrain.latitude_deg, log.terrain.longitude_deg % 360
    place = f"{abs(latitude_deg):.1f}°{'N' if latitude_deg >= 0 else 'S'} {longitude_deg:.1f}°E"
    canvas.text(f"{log.rover.name or 'custom'} rover · {place}", area.x + 4, area.y + 33, DIM, 10, most=218)
    sol, seconds = divmod(int(log.local_sol(scene.time_h) * 86_400 + 1e-4), 86_400)
    clock = f"SOL {sol + 1}  {seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    canvas.text(clock, area.x + 232, area.y + 17, TEXT, 19, bold=True, mono=True)
    utc = utc_at(log.briefing.start_msd + scene.time_h / SOL_H)
    left_sols = max(log.end_h - scene.time_h, 0) / SOL_H
    canvas.text(f"{utc:%Y-%m-%d %H:%M} UTC · {left_sols:.1f} sols left", area.x + 232, area.y + 35, DIM, 10)


def _draw_alarms(canvas: Canvas, area: FRect, scene: Scene) -> None:
    plates = [(f"✖ {alarm.upper()}", RED) for alarm in scene.alarms]
    if scene.from_earth:
        silent = scene.age_h > SOL_H
        news = f"{'✖ NO SIGNAL FOR' if silent else '● TELEMETRY AGE'} {span_text(scene.age_h)}"
        plates.insert(0, (news, RED if silent else VIOLET))
    for count, (text, ink) in enumerate(plates):
        plate = FRect(0, area.y + 8 + 26 * count, canvas.width_of(text, 11, True) + 18, 22)
        plate.right = area.right - 8
        canvas.box(plate, blend(BACKGROUND, ink, 0.22), ink, 4)
        canvas.text(text, plate.centerx, plate.centery, TEXT, 11, "centre", bold=True)


def draw_decision(canvas: Canvas, room: FRect, scene: Scene, reply: Overlay | None) -> float:
    """What the rover is doing, and what its controller says of that. Returns the y below."""
    entry, y = scene.under_way, room.y + 8
    doing = "Ready" if entry.order is None else in_words(entry.order, scene.log.rover, entry.state["target"])
    doing = f"Last heard: {doing.lower()}" if scene.from_earth else doing
    refusal, progress = entry.observation.refusal_reason, entry.observation.progress
    canvas.text(
        doing,
        room.x,
        y,
        AMBER if refusal else CYAN if entry.pilot != HUMAN else TEXT,
        13,
        bold=True,
        most=room.w,
    )
    y += 11
    if progress > 0:
        canvas.bar(FRect(room.x, y, room.w, 3), [(progress, CYAN)])
    y += 5
    overlay = reply or entry.overlay or Overlay()
    for text, ink in (
        (refusal and f"▲ Refused: {refusal}", AMBER),
        (overlay.veto and f"✖ Veto: {overlay.veto}", RED),
        (overlay.says, TEXT),
    ):
        if text and y + 14 < room.bottom:
            y = canvas.paragraph(text, FRect(room.x, y, room.w, min(room.bottom - y, 42)), ink, 10) + 2
    for gauge in overlay.gauges[: max(int((room.bottom - y) / 14), 0)]:
        canvas.text(gauge.label, room.x, y + 7, DIM, 10, most=96)
        canvas.bar(FRect(room.x + 100, y + 4, room.w - 160, 6), [(gauge.share, TONES[gauge.tone])])
        canvas.text(gauge.text or f"{gauge.share:.0%}", room.right, y + 7, TEXT, 10, "right", most=56)
        y += 14
    return y


def draw_earlier_work(canvas: Canvas, room: FRect, scene: Scene) -> None:
    log = scene.log
    last, fits = max(count_through(log.changes, scene.step_under_way) - 1, 0), max(int((room.h - 5) / 15), 0)
    earlier = log.changes[max(last - fits, 0) : last]
    if earlier:
        canvas.box(FRect(room.x, room.y + 2, room.w, 1), EDGE)
    for count, (step, _) in enumerate(reversed(earlier)):
        entry, y = log.entries[step], room.y + 15 * count + 12
        canvas.text(log.clock_text(log.times_h[step - 1]), room.x + 50, y, FAINT, 10, "right", mono=True)
        words = in_words(entry.order, log.rover, entry.state["target"])
        canvas.text(words, room.x + 60, y, DIM, 10, most=room.w - 60)
