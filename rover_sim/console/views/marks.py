"""What is drawn over the map: tracks, route, targets, the rover and a controller's overlay."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pygame
from pygame import FRect, Vector2

from rover_sim.console.logbook import Footprint, count_through
from rover_sim.console.overlay import Overlay, Point, Region
from rover_sim.console.scene import Scene
from rover_sim.console.views.canvas import AMBER, CYAN, DIM, GREEN, RED, TEXT, TONES, Canvas, Ink
from rover_sim.console.views.lens import Lens
from rover_sim.mission.command import Activity

HEAVY_SLIP = 0.4
_RUT, _SHADE, _WHEEL = (70, 42, 30), (10, 26, 38), (26, 26, 30)
_SMALLEST_ROVER = 20.0  # layout units of wheelbase
_MOST_TRACK_POINTS = 600
_CONTACT_M = 0.6  # a strike is flagged until the rover is this far from it


def _dashed(canvas: Canvas, lens: Lens, points: Sequence[Point], ink: Ink) -> None:
    for start, end in pairwise(points):
        if shown := lens.area.clipline(start, end):
            first, way = Vector2(shown[1]), Vector2(shown[0]) - shown[1]
            length = way.length()
            for along in range(0, int(length), 10):
                one, other = first + way * along / length, first + way * min((along + 6) / length, 1)
                canvas.line([(one.x, one.y), (other.x, other.y)], ink, 1.6)


def thinned(track: Sequence[Footprint]) -> list[Point]:
    return [each[1:3] for each in (*track[:: len(track) // _MOST_TRACK_POINTS + 1], track[-1])]


def draw_track(canvas: Canvas, lens: Lens, scene: Scene) -> None:
    log = scene.log
    track = log.track[: count_through(log.track, scene.step)]
    # The recent part is drawn in full, and the rest more coarsely.
    older, recent = track[: -_MOST_TRACK_POINTS + 1], track[-_MOST_TRACK_POINTS:]
    path_m = np.array([*(thinned(older) if older else ()), *(each[1:3] for each in recent), scene.pose[:2]])
    path_m = path_m[np.append(True, np.hypot(*np.diff(path_m, axis=0).T) > 0.05)]
    if lens.units_per_m < 5:
        canvas.line(lens.all_on_screen(path_m), TEXT)
    elif len(path_m) > 1:
        legs = np.diff(path_m, axis=0)
        legs /= np.hypot(*legs.T).clip(1e-3)[:, None]
        along = np.vstack([legs, legs[-1]]) + np.vstack([legs[0], legs])
        aside = along[:, ::-1] * (1, -1) / np.hypot(*along.T).clip(1e-3)[:, None] * log.rover.body.track_m / 2
        for side in (aside, -aside):
            canvas.line(
                lens.all_on_screen(path_m + side),
                _RUT,
                max(log.rover.mobility.wheel_width_m * lens.units_per_m, 1.5),
            )
    for each in recent:
        if each.slip > HEAVY_SLIP:
            canvas.ring(lens.on_screen(each.east_m, each.north_m), 2.2, AMBER if each.slip < 0.7 else RED)
    for strike in log.strikes[: count_through(log.strikes, scene.step)][-50:]:
        x, y = lens.on_screen(*strike[1:])
        canvas.line([(x - 4, y - 4), (x + 4, y + 4)], RED, 2)
        canvas.line([(x - 4, y + 4), (x + 4, y - 4)], RED, 2)


def draw_route(canvas: Canvas, lens: Lens, scene: Scene, later_m: Sequence[Point]) -> None:
    """The route on board, then the goals that are queued."""
    state, points_m = scene.under_way.state, [scene.pose[:2]]
    route = state["route"]
    if state["route_current"] and (
        route["next"] < route["length"] or scene.activity >= Activity.FOLLOW_ROUTE
    ):
        ahead = slice(min(route["next"], route["length"] - 1), route["length"])
        points_m += zip(route["east_m"][ahead].tolist(), route["north_m"][ahead].tolist(), strict=True)
    points = lens.all_on_screen([*points_m, *later_m])
    _dashed(canvas, lens, points, CYAN)
    for point in points[1:]:
        canvas.ring(point, 2.5, CYAN)


def _rover_scale(lens: Lens, scene: Scene) -> float:
    """Layout units to a metre. From afar the rover is drawn larger than life."""
    return max(lens.units_per_m, _SMALLEST_ROVER / scene.log.rover.body.wheelbase_m)


def _pin_head_y(lens: Lens, scene: Scene, foot: Point) -> float:
    """A pin grows as the rover nears, so that neither hides the other."""
    clear = 1.5 * _rover_scale(lens, scene) * scene.log.rover.body.wheelbase_m
    return (
        foot[1] - 22 - min(max(2 * clear - math.dist(foot, lens.on_screen(*scene.pose[:2])), 0), clear - 10)
    )


def draw_targets(canvas: Canvas, lens: Lens, scene: Scene) -> None:
    targets = scene.seen.targets
    columns = (targets[name].tolist() for name in ("east_m", "north_m", "value_left", "critical"))
    for index, (east_m, north_m, value_left, critical) in enumerate(zip(*columns, strict=True)):
        x, y = lens.on_screen(east_m, north_m)
        if lens.area.inflate(40, 40).collidepoint(x, y):
            ink = AMBER if critical else CYAN if value_left else GREEN
            head_y = _pin_head_y(lens, scene, (x, y))
            canvas.line([(x, y), (x, head_y)], ink)
            canvas.ring((x, y), 2, ink)
            canvas.ring((x, head_y), 9, _SHADE)
            canvas.ring((x, head_y), 9, ink, 1.4)
            canvas.text(str(index), x, head_y, TEXT, 10, "centre", bold=True)
            if critical or not value_left:
                canvas.tag("critical" if critical else "✓", x + 11, head_y, ink)


def target_near(lens: Lens, scene: Scene, point: Point) -> int | None:
    """A click on a pin or at its foot picks the target."""
    for index, target in enumerate(scene.seen.targets):
        x, y = lens.on_screen(float(target["east_m"]), float(target["north_m"]))
        if abs(point[0] - x) < 11 and _pin_head_y(lens, scene, (x, y)) - 11 < point[1] < y + 9:
            return index
    return None


def draw_rover(canvas: Canvas, lens: Lens, scene: Scene) -> None:
    pose, rover = scene.pose, scene.log.rover
    centre, size = Vector2(lens.on_screen(*pose[:2])), _rover_scale(lens, scene)
    if not lens.area.inflate(200, 200).collidepoint(centre):
        return
    forward = Vector2(0, -size * rover.body.wheelbase_m / 2).rotate(pose.heading_deg)
    right = Vector2(size * rover.body.track_m / 2, 0).rotate(pose.heading_deg)

    def placed(*offsets: Point) -> list[Point]:
        return [((at := centre + right * across + forward * along).x, at.y) for across, along in offsets]

    def slab(across: float, along: float, half_wide: float, half_long: float) -> list[Point]:
        corners = ((-1, -1), (1, -1), (1, 1), (-1, 1))
        return placed(*((across + x * half_wide, along + y * half_long) for x, y in corners))

    slipping = scene.moving and scene.now["slip"] > HEAVY_SLIP
    tread = (pose.wheel_travel_m * 4) % 1 * 0.4 - 0.2
    for side in (-1, 1):
        for axle in (-1, 0, 1):
            canvas.shape(slab(side, axle, 0.17, 0.25), _WHEEL)
            canvas.line(
                placed((side - 0.15, axle + tread), (side + 0.15, axle + tread)), AMBER if slipping else DIM
            )
    if scene.seen.arm > 0:
        hand = placed((0, 1), (0.4, 1 + 0.5 * scene.seen.arm), (0, 1 + scene.seen.arm))
        canvas.line(hand, TEXT, size / 12)
        canvas.ring(hand[-1], size / 7, AMBER if scene.activity == Activity.OBSERVE else TEXT)
    if rover.array.area_m2 > 0:
        wings = ((0.45, 1.0), (0.8, 0.45), (1.3, -0.3), (1.15, -0.75), (0.5, -0.6), (0.35, -1.15))
        canvas.shape(placed(*wings, *((-x, y) for x, y in reversed(wings))), (30, 46, 92), (200, 208, 222))
        for ends in (((-0.8, 0.4), (0.8, 0.4)), ((-0.5, -0.6), (-0.5, 0.85)), ((0.5, -0.6), (0.5, 0.85))):
            canvas.line(placed(*ends), (86, 108, 160))
    else:
        canvas.shape(slab(0, -1.0, 0.28, 0.35), (96, 100, 108), _WHEEL)
        canvas.shape(slab(0, 0.1, 0.62, 0.85), (222, 222, 216), (90, 90, 96))
    canvas.shape(slab(0, 0.72, 0.3, 0.1), (250, 250, 250), _WHEEL)
    canvas.shape(placed((0, 2.75), (0.3, 2.3), (-0.3, 2.3)), TEXT)

    label_y = centre.y + 1.9 * forward.length() + 10
    struck = count_through(scene.log.strikes, scene.step)
    if struck and math.dist(scene.log.strikes[struck - 1][1:], pose[:2]) < _CONTACT_M:
        canvas.ring((centre.x, centre.y), 1.9 * forward.length(), RED, 2)
        canvas.tag("✖ Rock contact", centre.x, label_y, RED, "centre", bold=True)
    elif slipping:
        canvas.tag(f"▲ Slip {scene.now['slip']:.0%}", centre.x, label_y, AMBER, "centre", bold=True)


def draw_overlay(canvas: Canvas, lens: Lens, overlay: Overlay) -> None:
    for region in overlay.regions:
        _draw_region(canvas, lens, region)
    for trace in overlay.traces:
        points = lens.all_on_screen(trace.points_m)
        points += points[:1] * trace.closed
        if trace.tone == "bad":
            canvas.line(points, _SHADE, 2)  # red alone is lost on red ground
            _dashed(canvas, lens, points, TONES[trace.tone])
        else:
            canvas.line(points, TONES[trace.tone], 1 if trace.tone == "faint" else 2)
    for marker in overlay.markers:
        (x, y), ink = lens.all_on_screen(marker[:2])[0], TONES[marker.tone]
        canvas.shape([(x, y - 4), (x + 4, y), (x, y + 4), (x - 4, y)], ink)
        if marker.radius_m > 0:
            canvas.ring((x, y), min(marker.radius_m * lens.units_per_m, 4000), ink, 1)
        if marker.label:
            canvas.tag(marker.label, x + 8, y, ink)


def _draw_region(canvas: Canvas, lens: Lens, region: Region) -> None:
    """Only the part in view is enlarged, since the whole could be vast."""
    west_m, east_m, south_m, north_m = lens.box_m
    column, row = (
        max(math.floor(way_m / region.pitch_m), 0)
        for way_m in (west_m - region.west_m, south_m - region.south_m)
    )
    columns, rows = (
        max(math.ceil(way_m / region.pitch_m), 0)
        for way_m in (east_m - region.west_m, north_m - region.south_m)
    )
    values = np.asarray(region.values, np.float32)[row:rows, column:columns]
    if values.size:
        tint = np.empty((*values.shape, 4), np.uint8)
        tint[..., :3], tint[..., 3] = TONES[region.tone], np.nan_to_num(values[::-1]).clip(0, 1) * 120
        corner = lens.on_screen(
            region.west_m + column * region.pitch_m, region.south_m + (row + len(values)) * region.pitch_m
        )
        side = region.pitch_m * lens.units_per_m
        rect = canvas.pixels(FRect(corner, (values.shape[1] * side, len(values) * side)))
        image = pygame.image.frombuffer(tint.data, values.shape[::-1], "RGBA")
        canvas.surface.blit(pygame.transform.scale(image, rect.size), rect)
