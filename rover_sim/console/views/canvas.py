"""Drawing in layout units, which scale with the window. Each frame also lists what can be clicked."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pygame
from pygame import FRect, Rect, Surface

from rover_sim.console.overlay import Point, Tone

Ink = tuple[int, int, int]
Align = Literal["left", "centre", "right"]
DESIGN_SIZE = (1280, 720)
SMALLEST_SIZE = (1024, 640)

BACKGROUND, PANEL, RAISED, EDGE = (8, 11, 16), (16, 21, 29), (29, 37, 50), (44, 54, 70)
TEXT, DIM, FAINT = (226, 232, 240), (143, 156, 175), (92, 104, 122)
CYAN, GREEN, AMBER, RED, VIOLET = (
    (92, 200, 245),
    (98, 216, 152),
    (255, 190, 84),
    (255, 104, 100),
    (184, 156, 255),
)
TONES: dict[Tone, Ink] = {"plain": CYAN, "faint": DIM, "good": GREEN, "warning": AMBER, "bad": RED}
# Every tone has a shape too, so that nothing rests on colour alone.
SIGNS: dict[Tone, str] = {"plain": "●", "faint": "·", "good": "✓", "warning": "▲", "bad": "✖"}


class Control(NamedTuple):
    area: FRect
    name: str
    press: Callable[[], Any] | None
    hint: str = ""


def blend(one: Sequence[float], other: Sequence[float], share: float) -> Ink:
    red, green, blue = (int(a + (b - a) * share) for a, b in zip(one, other, strict=True))
    return red, green, blue


@cache
def _font(height_px: int, bold: bool, mono: bool) -> pygame.Font:
    # matplotlib ships DejaVu, so the console looks the same on every machine.
    package = find_spec("matplotlib")
    assert package and package.origin
    name = f"DejaVuSans{'Mono' * mono}{'-Bold' * bold}.ttf"
    pygame.font.init()
    return pygame.Font(Path(package.origin).parent / "mpl-data" / "fonts" / "ttf" / name, height_px)


@lru_cache(maxsize=2048)
def _lettering(text: str, font: pygame.Font, ink: Ink, most_px: int) -> Surface:
    text = " ".join(text[:400].replace("\0", "").splitlines())
    if font.size(text)[0] > most_px:
        text = text[: len(text) * most_px // font.size(text)[0] + 2]
        while text and font.size(text + "…")[0] > most_px:
            text = text[:-1]
        text = text.rstrip() + "…"
    return font.render(text, True, ink)


@lru_cache(maxsize=256)
def _wrapped(text: str, font: pygame.Font, most_px: int) -> list[str]:
    lines = [""]
    for word in re.split(r"\s+(?!\d+$)", text.strip()):  # a last number stays with its word
        joined = f"{lines[-1]} {word}".lstrip()
        if lines[-1] and font.size(joined)[0] > most_px:
            lines.append(word)
        else:
            lines[-1] = joined
    return lines


@lru_cache(maxsize=32)
def _veil(size: tuple[int, int], ink: Ink, alpha: int, radius_px: int) -> Surface:
    veil = Surface(size, pygame.SRCALPHA)
    pygame.draw.rect(veil, (*ink, alpha), veil.get_rect(), border_radius=radius_px)
    return veil


def _forget_fonts() -> None:
    """They die with `pygame.quit`, which a program that embeds the console may call."""
    if not pygame.font.get_init():
        for cached in (_font, _lettering, _wrapped):
            cached.cache_clear()


class Canvas:
    """One frame. The layout is at least `DESIGN_SIZE` in units, and grows with the window's longer side."""

    def __init__(self, surface: Surface, pointer_px: Point = (-1, -1)) -> None:
        _forget_fonts()
        self.surface = surface
        self.scale = min(have / need for have, need in zip(surface.size, DESIGN_SIZE, strict=True))
        self.area = FRect(0, 0, surface.width / self.scale, surface.height / self.scale)
        self.pointer = self.units(pointer_px)
        self.controls: list[Control] = []
        self.texts: list[tuple[str, Rect]] = []

    def units(self, point_px: Point) -> Point:
        return point_px[0] / self.scale, point_px[1] / self.scale

    def pixels(self, area: FRect) -> Rect:
        left, top = round(area.left * self.scale), round(area.top * self.scale)
        return Rect(left, top, round(area.right * self.scale) - left, round(area.bottom * self.scale) - top)

    def thickness(self, units: float) -> int:
        return max(round(units * self.scale), 1)

    def control_at(self, point: Point) -> Control | None:
        return next((each for each in reversed(self.controls) if each.area.collidepoint(point)), None)

    @contextmanager
    def within(self, area: FRect) -> Iterator[None]:
        before = self.surface.get_clip()
        self.surface.set_clip(self.pixels(area).clip(before))
        yield
        self.surface.set_clip(before)

    def box(self, area: FRect, fill: Ink | None, edge: Ink | None = None, radius: float = 0) -> None:
        rect, radius_px = self.pixels(area), round(radius * self.scale)
        if fill and rect.w > 0:
            pygame.draw.rect(self.surface, fill, rect, border_radius=radius_px)
        if edge:
            pygame.draw.rect(self.surface, edge, rect, self.thickness(1), radius_px)

    def veil(self, area: FRect, ink: Ink = BACKGROUND, alpha: int = 200, radius: float = 4) -> None:
        rect = self.pixels(area)
        self.surface.blit(_veil(rect.size, ink, alpha, round(radius * self.scale)), rect)

    def _scaled(self, points: Sequence[Point]) -> list[Point]:
        return [(x * self.scale, y * self.scale) for x, y in points]

    def line(self, points: Sequence[Point], ink: Ink, width: float = 1) -> None:
        if len(points) > 1:
            if self.thickness(width) > 1:
                pygame.draw.lines(self.surface, ink, False, self._scaled(points), self.thickness(width))
            else:
                pygame.draw.aalines(self.surface, ink, False, self._scaled(points))

    def shape(self, points: Sequence[Point], fill: Ink | None, edge: Ink | None = None) -> None:
        if fill:
            pygame.draw.polygon(self.surface, fill, self._scaled(points))
        self.line([*points, points[0]], edge or fill or TEXT)

    def ring(self, centre: Point, radius: float, ink: Ink, width: float = 0) -> None:
        """With no width it is filled."""
        thickness = self.thickness(width) if width else 0
        pygame.draw.aacircle(self.surface, ink, self._scaled([centre])[0], radius * self.scale, thickness)

    def font(self, size: float, bold: bool = False, mono: bool = False) -> pygame.Font:
        return _font(max(int(size * self.scale + 0.4), 8), bold, mono)

    def width_of(self, text: str, size: float = 11, bold: bool = False) -> float:
        return self.font(size, bold).size(text)[0] / self.scale

    def text(
        self,
        text: str,
        x: float,
        y: float,
        ink: Ink = TEXT,
        size: float = 11,
        align: Align = "left",
        bold: bool = False,
        mono: bool = False,
        most: float = 4000,
    ) -> float:
        """`y` is the line's middle. Returns its width, which an ellipsis keeps within `most`."""
        image = _lettering(text, self.font(size, bold, mono), ink, max(int(most * self.scale), 1))
        left = x * self.scale - {"left": 0, "centre": 0.5, "right": 1}[align] * image.width
        self.texts.append(
            (text, self.surface.blit(image, (round(left), round(y * self.scale - image.height / 2))))
        )
        return image.width / self.scale

    def wrap(self, text: str, width: float, size: float = 11) -> list[str]:
        return _wrapped(text, self.font(size), int(width * self.scale))

    def paragraph(self, text: str, area: FRect, ink: Ink = TEXT, size: float = 11) -> float:
        """Returns the y below it. What does not fit ends in an ellipsis."""
        pitch, lines = 1.35 * size, self.wrap(text, area.w, size)
        room = max(int(area.h / pitch), 1)
        lines = [*lines[: room - 1], " ".join(lines[room - 1 :])][: len(lines)]
        for count, line in enumerate(lines):
            self.text(line, area.x, area.y + (count + 0.5) * pitch, ink, size, most=area.w)
        return area.y + len(lines) * pitch

    def tag(
        self, text: str, x: float, y: float, ink: Ink = TEXT, align: Align = "left", bold: bool = False
    ) -> FRect:
        """Text on a dark plate, to be read over a picture."""
        width = self.width_of(text, 10, bold) + 12
        area = FRect(x - {"left": 0, "centre": 0.5, "right": 1}[align] * width, y - 8.5, width, 17)
        self.veil(area)
        self.text(text, area.centerx, y, ink, 10, "centre", bold)
        return area

    def panel(self, area: FRect, title: str, aside: str = "", aside_ink: Ink = DIM) -> FRect:
        """Returns the room under its title."""
        self.box(area, PANEL, radius=5)
        used = self.text(title.upper(), area.x + 10, area.y + 13, DIM, 10, bold=True)
        self.text(aside, area.right - 10, area.y + 13, aside_ink, 10, "right", most=area.w - used - 28)
        return FRect(area.x + 10, area.y + 24, area.w - 20, area.h - 30)

    def bar(self, area: FRect, parts: Sequence[tuple[float, Ink]], marks: Sequence[float] = ()) -> None:
        """Shares laid end to end, with ticks at `marks`."""
        self.box(area, RAISED)
        used = 0.0
        for share, ink in parts:
            share = min(share, 1 - used) if share > 0 else 0
            self.box(FRect(area.x + used * area.w, area.y, share * area.w, area.h), ink)
            used += share
        for mark in marks:
            self.box(FRect(area.x + mark * area.w - 0.7, area.y - 2, 1.4, area.h + 4), TEXT)

    def button(
        self,
        area: FRect,
        label: str,
        press: Callable[[], Any],
        key: str = "",
        hint: str = "",
        lit: Ink | None = None,
        dimmed: bool = False,
        size: float = 11,
    ) -> None:
        fill = blend(PANEL, lit, 0.24) if lit else RAISED
        self.box(area, blend(fill, TEXT, 0.12) if area.collidepoint(self.pointer) else fill, lit, 4)
        ink = FAINT if dimmed and not lit else TEXT
        if key:
            left = 11 + self.text(key, area.x + 6, area.centery, FAINT if dimmed else CYAN, 10, bold=True)
            size -= self.width_of(label, size) > area.w - left - 2
            self.text(label, area.x + left, area.centery, ink, size, most=area.w - left - 2)
        else:
            self.text(label, area.centerx, area.centery, ink, size, "centre", most=area.w - 6)
        self.controls.append(Control(area, label, press, hint))

    def draw_hint(self) -> None:
        control = self.control_at(self.pointer)
        if control and control.hint:
            lines = self.wrap(control.hint, 260)
            area = FRect(0, 0, max(map(self.width_of, lines)) + 22, 15 * len(lines) + 12)
            area.midbottom = control.area.centerx, control.area.top - 4
            if area.top < 0:
                area.top = control.area.bottom + 4
            area.clamp_ip(self.area)
            self.box(area, BACKGROUND, FAINT, 4)
            for count, line in enumerate(lines):
                self.text(line, area.x + 11, area.y + 13.5 + 15 * count)


def rows_of(area: FRect, weights: Sequence[float], gap: float = 6) -> list[FRect]:
    unit, y, rows = (area.h - gap * (len(weights) - 1)) / sum(weights), area.y, []
    for weight in weights:
        rows.append(FRect(area.x, y, area.w, weight * unit))
        y += weight * unit + gap
    return rows


def columns_of(area: FRect, weights: Sequence[float], gap: float = 6) -> list[FRect]:
    turned = rows_of(FRect(area.y, area.x, area.h, area.w), weights, gap)
    return [FRect(each.y, each.x, each.h, each.w) for each in turned]
