"""The drawing surface, colours and furniture that both games' pictures share."""

import textwrap
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

Point = tuple[float, float]
Box = tuple[float, float, float, float]  # left, top, right, bottom

WIDTH, HEIGHT = 768, 480  # video encoders want multiples of 16
HEADER = 44

INK = "#22313f"
MUTED = "#5f6b76"
FAINT = "#cfc8b8"
PAPER = "#f3eee2"
WHITE = "#fffdf8"
GOLD = "#f2b134"
GLOW = "#fdf0cd"
TEAL = "#1f7a80"
GREEN = "#2e7d4f"
RUST = "#a8452f"

# Pillow does not anti-alias shapes, so we draw larger and shrink.
_SCALE = 2


@cache
def _font(size: float) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size * _SCALE)


def _scaled(points: Sequence[Point]) -> list[Point]:
    return [(x * _SCALE, y * _SCALE) for x, y in points]


class Canvas:
    """One frame being drawn. Coordinates are pixels of the finished picture."""

    def __init__(self) -> None:
        self._image = Image.new("RGB", (WIDTH * _SCALE, HEIGHT * _SCALE), PAPER)
        self._pen = ImageDraw.Draw(self._image)

    def box(self, box: Box, fill: str | None, outline: str | None = None, radius: float = 0, width: float = 1) -> None:
        """Draw a rectangle, with rounded corners if asked."""
        left, top, right, bottom = (round(side * _SCALE) for side in box)
        corners = (left, top, right - 1, bottom - 1)
        self._pen.rounded_rectangle(corners, round(radius * _SCALE), fill, outline, round(width * _SCALE))

    def circle(self, at: Point, radius: float, fill: str | None, outline: str | None = None, width: float = 1) -> None:
        """Draw a circle around a point."""
        x, y = at
        corners = _scaled([(x - radius, y - radius), (x + radius, y + radius)])
        self._pen.ellipse(corners, fill, outline, round(width * _SCALE))

    def polygon(self, points: Sequence[Point], fill: str, at: Point = (0, 0), zoom: float = 1) -> None:
        """Fill a shape whose points are measured from `at`."""
        self._pen.polygon(_scaled([(at[0] + x * zoom, at[1] + y * zoom) for x, y in points]), fill)

    def line(self, points: Sequence[Point], fill: str, width: float = 1, at: Point = (0, 0)) -> None:
        """Join points that are measured from `at`."""
        self._pen.line(_scaled([(at[0] + x, at[1] + y) for x, y in points]), fill, round(width * _SCALE), "curve")

    def text(
        self, at: Point, words: str, size: float = 13, fill: str = INK, anchor: str = "lm", room: float = WIDTH
    ) -> None:
        """Write one line, in smaller type if it is wider than `room`. The anchor is Pillow's."""
        while size > 8 and _font(size).getlength(words) > room * _SCALE:
            size -= 0.5
        self._pen.text(_scaled([at])[0], words, fill, _font(size), anchor)

    def gradient(self, top: int, bottom: int, first: str, last: str) -> None:
        """Fill a band of the full width, blending downwards from one colour to another."""
        ends = [np.array(Image.new("RGB", (1, 1), colour))[0] for colour in (first, last)]
        column = Image.fromarray(np.linspace(ends[0], ends[1], (bottom - top) * _SCALE).astype(np.uint8))
        band = column.resize((WIDTH * _SCALE, column.height), Image.Resampling.NEAREST)
        self._image.paste(band, (0, top * _SCALE))

    def sea(self, top: int, bottom: int) -> None:
        """Fill a band of the full width with rippled water."""
        self.gradient(top, bottom, "#6fbfc4", "#2f8f9d")
        for row, y in enumerate(range(top + 10, bottom - 4, 15)):
            for x in range(20 + row * 37 % 90, WIDTH, 90):
                self.line([(0, 0), (5, -2), (10, 0), (15, -2), (20, 0)], "#8fd0d2", 1, (x, y))

    def header(self, title: str, players: int, headline: str, outcome: str | None) -> None:
        """Draw the top bar: the game on the left, the decision or the ending on the right."""
        self.box((0, 0, WIDTH, HEADER), {None: INK, "won": GREEN, "lost": RUST}[outcome])
        self.text((14, 22), title, 21, WHITE)
        after = 26 + _font(21).getlength(title) / _SCALE
        self.text((after, 24), "solo" if players == 1 else f"{players} players", 13, PAPER)
        self.text((WIDTH - 14, 22), headline, 18, WHITE if outcome else GOLD, "rm", 480)

    def panel(self, box: Box, active: bool = False) -> None:
        """Draw a backing card. The active one has a heavy border, so it stands out without colour too."""
        self.box(box, GLOW if active else WHITE, INK if active else FAINT, 8, 2.5 if active else 1)

    def notes(self, lines: Sequence[str]) -> None:
        """List what the board has no place for, over the sky."""
        words = textwrap.wrap(". ".join(lines), 66)
        if words:
            self.box((184, 66, 584, 74 + 15 * len(words)), WHITE, INK, 8)
        for place, line in enumerate(words):
            self.text((194, 78 + 15 * place), line, 12, INK, "lm", 382)

    def pixels(self) -> NDArray[np.uint8]:
        """Give the finished picture as height x width x RGB."""
        return np.array(self._image.reduce(_SCALE), dtype=np.uint8)
