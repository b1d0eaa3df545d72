"""Cards that cover the console: help, choices and the debrief."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pygame import FRect

from rover_sim.console.views.canvas import (
    AMBER,
    CYAN,
    DIM,
    EDGE,
    GREEN,
    PANEL,
    RAISED,
    RED,
    TEXT,
    Canvas,
    Control,
    columns_of,
)
from rover_sim.mission.record import FlightRecord
from rover_sim.report.explaining import explain, verdict

_KEYS = {
    "Drive": (
        ("Arrows, WASD", "steer by hand, blind to rocks"),
        ("+ Shift", "steer round the rocks in view"),
        ("Click", "queue a target or waypoint"),
        ("Right-drag", "sketch a route (Shift: avoid)"),
        ("Backspace", "clear the queue"),
        ("C", "hand over, or take control"),
        ("F6", "choose the controller"),
        ("Y / N", "approve or disapprove of it"),
        ("F8", "a copilot or filter for you"),
    ),
    "Time": (
        ("Space", "pause"),
        ("[  ]", "slower, faster"),
        (",  .", "one step back, forward"),
        ("Timeline", "click or drag to rewind"),
        ("Home, End", "to the start, to the present"),
        ("Enter", "branch: fly on from here"),
        ("F5", "save"),
        ("F7", "debrief"),
    ),
    "View": (
        ("Drag, wheel", "pan, zoom (also + and −)"),
        ("F", "follow the rover"),
        ("Tab", "next map layer"),
        ("V", "swap map and camera"),
        ("F2", "truth, or what the rover knows"),
        ("F3", "inject an anomaly"),
        ("F4", "operate from Earth"),
        ("Esc", "menu"),
    ),
}
_STEPS = (
    ("1  Explore", "Click a numbered target. The rover finds a route and drives there."),
    ("2  Study", "Press 1 to image it, then 2, 3 or 4 for the arm's instruments."),
    ("3  Send", "Press R to relay at the next pass. Only what reaches Earth counts."),
    ("4  Survive", "When an alarm sounds, mend the fault and get the report home in time."),
)
_GAMEPAD = (
    "Gamepad: left stick drives · A next target · D-pad instruments · Y relay · B clear · X hand over"
    " · bumpers warp · Start pause"
)


class Choice(NamedTuple):
    key: str
    label: str
    about: str
    press: Callable[[], Any]
    in_use: bool = False


def _card(canvas: Canvas, width: float, height: float, title: str, close: Callable[[], Any]) -> FRect:
    """Returns the room under its title. A click outside closes it."""
    canvas.veil(canvas.area, alpha=170, radius=0)
    area = FRect(0, 0, width, height)
    area.center = canvas.area.center
    canvas.box(area, PANEL, EDGE, 8)
    canvas.controls += [Control(canvas.area, "Outside", close), Control(area, title, None)]
    canvas.text(title, area.x + 24, area.y + 30, TEXT, 18, bold=True, most=width - 150)
    canvas.button(FRect(area.right - 100, area.y + 18, 78, 24), "Close", close, "Esc")
    return FRect(area.x + 24, area.y + 58, area.w - 48, area.h - 78)


def draw_help(canvas: Canvas, close: Callable[[], Any]) -> None:
    room = _card(canvas, 960, 442, "Flying a rover", close)
    for place, (title, text) in zip(
        columns_of(FRect(room.topleft, (room.w, 88)), (1,) * 4, 10), _STEPS, strict=True
    ):
        canvas.box(place, RAISED, radius=6)
        canvas.text(title, place.x + 12, place.y + 18, CYAN, 13, bold=True)
        canvas.paragraph(text, FRect(place.x + 12, place.y + 32, place.w - 24, 52))
    lists = columns_of(FRect(room.x, room.y + 112, room.w, 200), (1, 1, 1), 14)
    for place, (title, keys) in zip(lists, _KEYS.items(), strict=True):
        canvas.text(title.upper(), place.x, place.y, DIM, 10, bold=True)
        for count, (key, does) in enumerate(keys, 1):
            canvas.text(key, place.x, place.y + 22 * count, CYAN, 11, bold=True, mono=True)
            canvas.text(does, place.x + 100, place.y + 22 * count, most=place.w - 100)
    canvas.text(
        "Each command's key is on its button. Space closes this card.", room.x, room.bottom - 24, TEXT
    )
    canvas.text(_GAMEPAD, room.x, room.bottom - 5, DIM, 10)


def draw_choices(
    canvas: Canvas, title: str, choices: Sequence[Choice], close: Callable[[], Any], spare: float = 0
) -> FRect:
    """Returns `spare` units of room under the list."""
    pitch = min(38, (canvas.area.h - 130 - spare) / len(choices))
    room = _card(canvas, 720, 78 + pitch * len(choices) + spare, title, close)
    for count, choice in enumerate(choices):
        row = FRect(room.x, room.y + pitch * count, 190, pitch - 6)
        canvas.button(
            row, choice.label, choice.press, choice.key, lit=CYAN if choice.in_use else None, size=12
        )
        lines = min(len(canvas.wrap(choice.about, room.w - 204)), int(pitch / 15))
        canvas.paragraph(
            choice.about, FRect(row.right + 14, row.centery - 7.5 * lines, room.w - 204, 15 * lines), DIM
        )
    return FRect(room.x, room.bottom - spare, room.w, spare)


def draw_debrief(
    canvas: Canvas,
    record: FlightRecord,
    others: Sequence[tuple[str, dict[str, Any]]],
    choices: Sequence[Choice],
    close: Callable[[], Any],
) -> tuple[FRect, FRect]:
    """`others` are outcomes to compare with. Returns the room for a map and for a timeline."""
    outcome = record.outcome
    room = _card(canvas, 1000, 640, f"Debrief: {record.summary['scenario']['name']}", close)
    words, picture = columns_of(FRect(room.topleft, (room.w, room.h - 184)), (3, 2), 22)
    sign, ink = ("✓", GREEN) if outcome["recovered"] else ("▲", AMBER) if outcome["survived"] else ("✖", RED)
    canvas.text(f"{sign} {verdict(outcome).upper()}", words.x, words.y + 14, ink, 24, bold=True, most=words.w)
    figures = {
        "science on Earth": f"{outcome['science']:.1f}",
        "driven": f"{outcome['distance_m']:.0f} m",
        "targets studied": f"{outcome['targets_visited']} of {len(record.summary['targets'])}",
        "lowest battery": f"{outcome['lowest_battery_fraction']:.0%}",
    }
    for place, (label, figure) in zip(
        columns_of(FRect(words.x, words.y + 42, words.w, 58), (1,) * 4, 8), figures.items(), strict=True
    ):
        canvas.box(place, RAISED, radius=6)
        canvas.text(figure, place.centerx, place.y + 22, TEXT, 19, "centre", bold=True)
        canvas.text(label, place.centerx, place.y + 44, DIM, 10, "centre")
    rows = [(f"This flight ({record.summary['controller']})", outcome), *others][:5]
    y = words.bottom - 20 * len(rows) - 10
    canvas.paragraph(
        " ".join(explain(record)), FRect(words.x, words.y + 114, words.w, y - words.y - 128), TEXT, 12
    )
    for count, cells in enumerate(
        [
            ("SAME SCENARIO", "RESULT", "SCIENCE"),
            *((name, verdict(each), f"{each['science']:.1f}") for name, each in rows),
        ]
    ):
        ink, size = (TEXT, 11) if count else (DIM, 10)
        canvas.text(cells[0], words.x, y + 20 * count, ink, size, bold=not count, most=280)
        canvas.text(cells[1], words.x + 290, y + 20 * count, ink, size, bold=not count)
        canvas.text(cells[2], words.right, y + 20 * count, ink, size, "right", bold=not count)
    for count, choice in enumerate(choices):
        canvas.button(
            FRect(room.x + 180 * count, room.bottom - 30, 170, 30),
            choice.label,
            choice.press,
            choice.key,
            choice.about,
            size=12,
        )
    return picture, FRect(room.x - 10, room.bottom - 174, room.w + 22, 132)
