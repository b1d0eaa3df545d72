"""The column of instruments: recovery window, power, heat, sky, data and wheels."""

import math
from concurrent.futures import Future

from pygame import FRect

from rover_sim.console.plan import next_pass
from rover_sim.console.scene import NODES, Scene, or_else, span_text
from rover_sim.console.views.canvas import (
    AMBER,
    CYAN,
    DIM,
    FAINT,
    GREEN,
    PANEL,
    RED,
    TEXT,
    VIOLET,
    Canvas,
    Control,
    Ink,
    blend,
    columns_of,
    rows_of,
)
from rover_sim.console.views.marks import HEAVY_SLIP
from rover_sim.mission.events import spoken
from rover_sim.mission.limits import SINKAGE_LIMIT_RADII
from rover_sim.recovery.windows import Window
from rover_sim.rover.power import Load
from rover_sim.rover.radio import LOWEST_EARTH

_LOAD_INKS = (DIM, CYAN, VIOLET, GREEN, TEXT, AMBER, RED)
_THERMAL_SPAN_C = (-100.0, 80.0)
_NO_WINDOW = {
    "benign": "The nominal plan recovers unaided",
    "unrecovered": "No procedure is known to recover",
    "infeasible": "The nominal plan fails even unharmed",
}
_WINDOW_HINT = (
    "How long the nominal plan could carry on before no contingency procedure would save the rover and its"
    " critical data. It is measured by simulation, and does not follow what you have done since."
)


def draw_gauges(canvas: Canvas, area: FRect, scene: Scene, window: Future[Window] | None) -> None:
    first, *others = rows_of(area, (74, 100, 86, 58, 92, 62))
    _draw_window(canvas, first, scene, window)
    for draw, place in zip(
        (_draw_power, _draw_thermal, _draw_sky, _draw_data, _draw_wheels), others, strict=True
    ):
        draw(canvas, place, scene)


def has_fault(scene: Scene) -> bool:
    return bool(scene.entry.state["faults"]["begun" if scene.truth else "detected"])


def _draw_window(canvas: Canvas, area: FRect, scene: Scene, window: Future[Window] | None) -> None:
    room = canvas.panel(area, "Recovery window")
    hint = _WINDOW_HINT
    headline_y, note_y = room.y + 0.25 * room.h, room.bottom - 6
    owed = scene.now["critical_mbit"] > 0 or scene.seen.targets["critical"].any()
    note = (
        f"Critical data due by {scene.log.clock_text(scene.log.deadline_h)}"
        if owed
        else "No critical data on board"
    )
    if not has_fault(scene):
        headline, ink = "✓ No anomaly", GREEN
    elif not scene.alarms and not owed:
        headline, ink = "✓ Faults cleared", GREEN
    elif window is None:
        headline, ink = "▲ Anomaly", AMBER
    elif not window.done():
        headline, ink = "▲ Measuring…", AMBER
    elif window.exception():
        headline, ink, note = "▲ Not measured", AMBER, str(window.exception())
    elif (measured := window.result()).window_h is None or measured.onset_h is None:
        headline, ink, note = "▲ No countdown", AMBER, _NO_WINDOW[measured.verdict]
    else:
        hint += f" What fails first: {spoken(str(measured.fails_first))}."
        hint += f" The last procedure that works: {spoken(str(measured.procedure))}."
        left_h = measured.onset_h + measured.window_h - scene.time_h
        share = min(max(left_h / max(measured.window_h, 1e-6), 0), 1)
        ink = RED if share < 0.25 else AMBER
        headline = f"{span_text(left_h)} left" if left_h > 0 else "Expired"
        canvas.bar(FRect(room.x, (headline_y + note_y) / 2 + 1, room.w, 3), [(share, ink)])
        if left_h <= 0:
            # The figure is the nominal plan's, so it alarms only while something is still to be done.
            ink = RED if owed or scene.seen.known_remedies else DIM
            note = f"{span_text(left_h)} ago, for the nominal plan"
    canvas.controls.append(Control(area, "Recovery window", None, hint))
    canvas.text(headline, room.x, headline_y - 2, ink, 17, bold=True, most=room.w)
    canvas.text(note, room.x, note_y + 1, DIM, 10, most=room.w)


def _reading(canvas: Canvas, row: FRect, label: str, value: str, ink: Ink = TEXT, wide: float = 72) -> FRect:
    """Returns the room for a bar between the two."""
    canvas.text(label, row.x, row.centery, DIM, 11)
    canvas.text(value, row.right, row.centery, ink, 11, "right", mono=True)
    return FRect(row.x + wide, row.centery - 3, row.w - wide - 56, 6)


def _draw_power(canvas: Canvas, area: FRect, scene: Scene) -> None:
    now, rover = scene.now, scene.log.rover
    net_w, charge = now["supply_w"] - now["load_w"], now["battery_fraction"]
    flow = f"{'↑ charging' if net_w > 0 else '↓ draining'} {abs(net_w):.0f} W" if scene.step else ""
    room = canvas.panel(area, "Power", flow, GREEN if net_w > 0 else AMBER)
    battery, supply, load = rows_of(room, (2.1, 1, 1), 1)
    low = "battery low" in scene.alarms
    ink = RED if low else GREEN if charge > 2 * rover.battery.reserve_fraction else AMBER
    canvas.text(f"{charge:.0%}", battery.x, battery.centery - 2, RED if low else TEXT, 22, bold=True)
    gauge = FRect(battery.x + 74, battery.centery - 14, battery.w - 74, 11)
    canvas.bar(gauge, [(charge, ink)], [rover.battery.reserve_fraction])
    stored = f"{charge * rover.battery.capacity_wh:.0f} of {rover.battery.capacity_wh:.0f} Wh"
    canvas.text(
        "✖ BELOW RESERVE" if low else stored, gauge.right, gauge.bottom + 10, RED if low else DIM, 10, "right"
    )
    full_w = max(rover.loads.awake_w + rover.mobility.power_w, 1) * 1.5
    canvas.bar(
        _reading(canvas, supply, "Supply", f"{now['supply_w']:.0f} W", wide=50),
        [(now["supply_w"] / full_w, GREEN)],
    )
    parts, hint = (
        [(now["load_w"] / full_w, AMBER)],
        "The rover measures only its total load; the truth view itemises it.",
    )
    if scene.truth and scene.step:
        before = scene.history[-2]
        loads_w = {
            name: (now[f"{name}_wh"] - before[f"{name}_wh"]) / (now["time_h"] - before["time_h"])
            for name in (spoken(each.name) for each in Load)
        }
        parts = [(watts / full_w, ink) for watts, ink in zip(loads_w.values(), _LOAD_INKS, strict=True)]
        hint = ", ".join(f"{name} {watts:.0f} W" for name, watts in loads_w.items() if watts >= 0.5)
    canvas.bar(_reading(canvas, load, "Load", f"{now['load_w']:.0f} W", wide=50), parts)
    canvas.controls.append(Control(load, "Load", None, hint))


def _draw_thermal(canvas: Canvas, area: FRect, scene: Scene) -> None:
    room = canvas.panel(area, "Thermal", f"air {scene.now['air_c']:z.0f} °C")
    coldest_c, hottest_c = _THERMAL_SPAN_C

    def share(celsius: float) -> float:
        return min(max((celsius - coldest_c) / (hottest_c - coldest_c), 0), 1)

    for row, name, node in zip(rows_of(room, (1, 1, 1), 0), NODES, scene.log.rover.thermal, strict=False):
        celsius = scene.now[f"{name}_c"]
        low_c = or_else(node.low_limit_c, or_else(node.usable_above_c, coldest_c))
        high_c = or_else(node.high_limit_c, hottest_c)
        sign = "▼" if celsius < low_c else "▲" if celsius > high_c else ""
        ink = TEXT if not sign else AMBER if node.low_limit_c is None and celsius < low_c else RED
        gauge = _reading(canvas, row, name.capitalize(), f"{sign}{celsius:z.0f} °C", ink)
        canvas.bar(
            gauge,
            [
                (share(low_c), blend(PANEL, RED, 0.35)),
                (share(high_c) - share(low_c), blend(PANEL, GREEN, 0.4)),
                (1, blend(PANEL, RED, 0.35)),
            ],
        )
        canvas.box(FRect(gauge.x + share(celsius) * gauge.w - 1.5, gauge.y - 3, 3, 12), ink, radius=1)
        limits = {
            "Limit": node.low_limit_c,
            "upper limit": node.high_limit_c,
            "fatal below": node.fatal_low_c,
            "Stall below": node.usable_above_c,
        }
        hint = ", ".join(
            f"{label} {limit_c:.0f} °C" for label, limit_c in limits.items() if limit_c is not None
        )
        canvas.controls.append(Control(row, name, None, hint))


def _draw_sky(canvas: Canvas, area: FRect, scene: Scene) -> None:
    elevation_deg, tau = math.degrees(math.asin(scene.sun[2])), scene.now["tau"]
    room = canvas.panel(area, "Sky", f"Sun {elevation_deg:.0f}° up" if elevation_deg > 0 else "night")
    opacity, array = rows_of(room, (1, 1), 0)
    ink = RED if tau > 3 else AMBER if tau > 1.5 else CYAN
    canvas.bar(_reading(canvas, opacity, "Opacity", f"τ {tau:.2f}"), [(math.log1p(tau) / math.log(12), ink)])
    if scene.log.rover.array.area_m2 > 0:
        clean = scene.now["dust_factor"]
        canvas.bar(_reading(canvas, array, "Clean cells", f"{clean:.0%}"), [(clean, CYAN)])


def _draw_data(canvas: Canvas, area: FRect, scene: Scene) -> None:
    now, seen = scene.now, scene.seen
    room = canvas.panel(
        area, "Data", f"science on Earth {now['science']:.1f}", GREEN if now["science"] else DIM
    )
    stored, kinds, relay, direct = rows_of(room, (1, 1, 1, 1), 0)
    queues = {
        "science": (seen.science_mbit, CYAN),
        "critical": (now["critical_mbit"], AMBER),
        "backlog": (now["backlog_mbit"], RED),
    }
    capacity_mbit = scene.log.rover.storage.capacity_mbit
    gauge = _reading(canvas, stored, "Storage", f"{seen.stored_fraction:.0%}")
    canvas.bar(gauge, [(mbit / capacity_mbit, ink) for mbit, ink in queues.values()])
    held = ", ".join(f"{name} {mbit:.0f}" for name, (mbit, _) in queues.items() if mbit >= 0.5)
    canvas.text(
        f"{held.capitalize()} Mbit" if held else "Nothing to send",
        kinds.x,
        kinds.centery,
        AMBER if now["critical_mbit"] > 0 else DIM if held else FAINT,
        10,
        most=kinds.w,
    )
    coming = next_pass(seen, scene.time_h)
    if coming is None:
        _reading(canvas, relay, "Relay", "no pass")
    else:
        wait_h = coming.start_h - scene.time_h
        when = f"in {span_text(wait_h)}" if wait_h > 0 else "OVERHEAD"
        _reading(canvas, relay, f"Pass: {coming.orbiter.upper()[:8]}", when, TEXT if wait_h > 0 else GREEN)
    _reading(canvas, direct, "Earth", "in view" if seen.earth_up > LOWEST_EARTH else "out of view")


def _draw_wheels(canvas: Canvas, area: FRect, scene: Scene) -> None:
    now = scene.now
    room = canvas.panel(area, "Mobility", f"{now['odometer_m']:.1f} m driven")
    dials = (
        ("Slip", f"{now['slip']:.0%}", now["slip"] / HEAVY_SLIP),
        ("Tilt", f"{now['tilt_deg']:.0f}°", now["tilt_deg"] / scene.log.rover.body.tilt_limit_deg),
        ("Sink", f"{now['sinkage_radii']:.0%}", now["sinkage_radii"] / SINKAGE_LIMIT_RADII),
    )
    for place, (label, value, of_limit) in zip(columns_of(room, (1, 1, 1), 10), dials, strict=True):
        ink = RED if of_limit > 1 else CYAN
        canvas.text(
            "▲" * (of_limit > 1) + label, place.x, place.centery - 5, RED if of_limit > 1 else DIM, 10
        )
        canvas.text(value, place.right, place.centery - 5, TEXT, 11, "right", mono=True)
        canvas.bar(FRect(place.x, place.centery + 6, place.w, 5), [(of_limit / 1.25, ink)], [0.8])
