"""The buttons and the pilot's panel."""

import math
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from pygame import FRect

from rover_sim.console.deck import Button, advice, deck_of, why_refused
from rover_sim.console.earth import light_time_h
from rover_sim.console.operations import WARPS, Operations
from rover_sim.console.plan import in_words, order_of
from rover_sim.console.scene import Scene, Viewpoint, span_text
from rover_sim.console.views.canvas import (
    AMBER,
    BACKGROUND,
    CYAN,
    DIM,
    FAINT,
    PANEL,
    SIGNS,
    TEXT,
    TONES,
    VIOLET,
    Canvas,
    Control,
    blend,
    columns_of,
    rows_of,
)
from rover_sim.console.views.dashboard import draw_decision, draw_earlier_work
from rover_sim.mission.command import ACTION_OF, Activity

Actions = Mapping[str, Callable[[], Any]]  # by the name of their key
_NOTICE_S = 6.0
_FOOTER = (
    ("F1", "help"), ("Arrows", "drive"), ("Click", "go there"), ("Space", "pause"), ("[ ]", "warp"),
    (", .", "step"), ("C", "hand over"), ("Tab", "layer"), ("V", "camera"), ("F", "follow"),
    ("Bksp", "clear queue"), ("Timeline", "rewind"), ("Esc", "menu"),
)  # fmt: skip


def draw_header(canvas: Canvas, area: FRect, operations: Operations, actions: Actions) -> None:
    row = FRect(area.right - 776, area.y + 10, 776, 26)
    back, pause, step, slower, warp, faster, _, *modes = columns_of(
        row, (28, 72, 28, 24, 74, 24, 4, 104, 78, 84, 78, 68, 68), 3
    )
    canvas.button(back, "◀▏", actions[","], hint="One step back  ( , )")
    label, lit = ("▶ Run", AMBER) if operations.paused else ("❚❚ Pause", None)
    canvas.button(pause, label, actions["space"], hint="Space", lit=lit)
    canvas.button(step, "▕▶", actions["."], hint="One step forward  ( . )")
    canvas.button(slower, "−", actions["["], hint="Slower  ( [ )", size=14)
    canvas.button(faster, "+", actions["]"], hint="Faster  ( ] )", size=14)
    pace = "sol in 2 s" if operations.pace == WARPS[-1] else f"{operations.pace:,}×"
    canvas.text(pace, warp.centerx, warp.centery - 3, TEXT, 11, "centre", bold=True)
    canvas.bar(
        FRect(warp.x + 5, warp.bottom - 5, warp.w - 10, 2),
        [(math.log(operations.pace) / math.log(WARPS[-1]), CYAN)],
    )
    viewpoint, earth = operations.scene.viewpoint, operations.earth is not None
    for place, (key, label, hint, lit) in zip(
        modes,
        (
            (
                "F2",
                viewpoint.value,
                "Show the truth, or only what the rover knows.",
                AMBER if viewpoint == Viewpoint.TRUTH else None,
            ),
            ("F3", "Inject", "Start an anomaly now.", None),
            (
                "F4",
                "Earth ✓" if earth else "Earth",
                "See only what was downlinked, and command over the uplink.",
                VIOLET if earth else None,
            ),
            ("F7", "Debrief", "The score so far, and why.", None),
            ("F5", "Save", "Closing the window saves too.", None),
            ("F1", "Help", "Every key.", None),
        ),
        strict=True,
    ):
        canvas.button(place, label, actions[key.lower()], key, hint, lit)


def draw_deck(canvas: Canvas, area: FRect, scene: Scene, press: Callable[[Button], Any]) -> None:
    canvas.box(area, PANEL, radius=5)
    deck, seen, entry = deck_of(scene.log.rover), scene.seen, scene.under_way
    remedies, activity = seen.known_remedies, scene.activity
    for row, (title, buttons) in zip(
        rows_of(area.inflate(-16, -10), (1,) * len(deck), 3), deck.items(), strict=True
    ):
        canvas.text(title, row.x + 2, row.centery, DIM, 10)
        for place, button in zip(
            columns_of(FRect(row.x + 66, row.y, row.w - 66, row.h), (1,) * 6, 3), buttons, strict=False
        ):
            command, hint = button.command, button.about
            running = entry.order is not None and activity == command.activity
            running &= activity != Activity.OBSERVE or entry.order["instrument"] == command.instrument
            if place.collidepoint(canvas.pointer) and (why := why_refused(command, seen)):
                hint += f" ▲ Refused if given now: {why}."
            needed = command.activity in remedies
            lit = AMBER if needed else CYAN if running else None
            dimmed = command.activity != Activity.RELAY and not seen.allows(ACTION_OF[command])
            canvas.button(
                place, "▲ " * needed + button.label, partial(press, button), button.key, hint, lit, dimmed
            )


def draw_pilot(canvas: Canvas, area: FRect, operations: Operations, scene: Scene, actions: Actions) -> None:
    autopilot, assistant, earth = operations.helm.autopilot, operations.helm.assistant, operations.earth
    flying = f"you fly, with {assistant.spec.label}" if assistant else "you fly"
    flying = f"{autopilot.spec.label} flies" if operations.helm.automatic else flying
    thinker = autopilot if operations.helm.automatic else assistant
    if operations.reviewing:
        flying = f"replay of {scene.under_way.pilot or 'the start'}"
    elif thinker and thinker.thinking_s > 0.3:
        flying = (
            f"catching up, {thinker.backlog} to go"
            if thinker.backlog
            else f"thinking for {thinker.thinking_s:.0f} s"
        )
    room = canvas.panel(area, "Pilot", flying, CYAN if operations.helm.automatic else TEXT)
    switch, choose, assist = columns_of(FRect(room.x, room.bottom - 24, room.w, 22), (2, 1, 1), 4)
    if operations.reviewing:
        canvas.button(
            switch,
            "Branch: fly from here",
            actions["return"],
            "Enter",
            "The later part is kept as a record of its own.",
            AMBER,
        )
    else:
        label = "Take control" if operations.helm.automatic else f"Hand to {autopilot.spec.label}"
        canvas.button(switch, label, actions["c"], "C", dimmed=earth is not None)
    canvas.button(choose, "Choose", actions["f6"], "F6", "Pick another controller.")
    hint = "Have the copilot or the filter check your commands."
    canvas.button(assist, "Assist", actions["f8"], "F8", hint, CYAN if assistant else None)
    room.h -= 28
    y = draw_decision(canvas, room, scene, operations.reply)
    below = FRect(room.x, y, room.w, room.bottom - y)
    if operations.reviewing or (operations.helm.automatic and not earth):
        draw_earlier_work(canvas, below, scene)
    else:
        _draw_queue(canvas, below, operations, scene)


def _draw_queue(canvas: Canvas, room: FRect, operations: Operations, scene: Scene) -> None:
    earth, rover, note = operations.earth, scene.log.rover, ""
    if earth:
        queue = [
            (sent.command, "in flight" if sent.reaches_mars_h > scene.time_h else "sent")
            for sent in earth.unconfirmed(scene.step)
        ]
        note = f"Light time: {span_text(light_time_h(scene.entry))}."
        note += " Commands go up at the next link. Z first waits for morning."
    else:
        queue = [(command, "✕") for command in operations.helm.plan.commands]
        if not queue or scene.seen.known_remedies:
            note = advice(scene)
        elif queue[0][0].activity == Activity.RELAY and scene.activity != Activity.RELAY:
            note = "Resting until the pass. Press ] to hurry time."
    fits = max(int((room.h - 44 * bool(note)) / 15), 0)
    shown = queue if len(queue) <= fits else queue[: max(fits - 1, 0)]
    for place, (command, status) in enumerate(shown):
        row = FRect(room.x, room.y + 15 * place, room.w, 15)
        canvas.text(
            f"{place + 1}  {in_words(order_of(command, rover), rover)}",
            row.x,
            row.centery,
            TEXT,
            most=row.w - 60,
        )
        canvas.text(status, row.right, row.centery, VIOLET if earth else FAINT, 10, "right")
        if not earth:
            canvas.controls.append(
                Control(
                    row,
                    f"Queued {place + 1}",
                    partial(operations.helm.plan.remove, place),
                    "Click to remove.",
                )
            )
    if len(shown) < len(queue) and fits:
        canvas.text(f"and {len(queue) - len(shown)} more", room.x, room.y + 15 * len(shown) + 7, DIM, 10)
    if note and room.h >= 44:
        plate = FRect(room.x, room.bottom - 42, room.w, 40)
        canvas.box(plate, blend(PANEL, VIOLET if earth else CYAN, 0.12), radius=4)
        canvas.paragraph(note, plate.inflate(-14, -9))


def draw_notice(canvas: Canvas, area: FRect, operations: Operations) -> None:
    text, tone, posted_s = operations.notices.latest
    if time.monotonic() - posted_s < _NOTICE_S or (tone == "bad" and operations.paused):
        lines = canvas.wrap(f"{SIGNS[tone]} {text}", area.w - 80, 12)[:4]
        plate = FRect(
            0,
            0,
            min(max(canvas.width_of(line, 12) for line in lines) + 28, area.w - 20),
            17 * len(lines) + 12,
        )
        plate.midbottom = area.centerx, area.bottom - 34
        canvas.box(plate, blend(BACKGROUND, TONES[tone], 0.14), TONES[tone], 5)
        for count, line in enumerate(lines):
            canvas.text(
                line, plate.centerx, plate.y + 14.5 + 17 * count, TEXT, 12, "centre", most=plate.w - 12
            )


def draw_footer(canvas: Canvas, area: FRect) -> None:
    x = area.x + 4
    for key, does in _FOOTER:
        x += canvas.text(key, x, area.centery, CYAN, 10, bold=True, mono=True) + 5
        x += canvas.text(does, x, area.centery, DIM, 10) + 17
