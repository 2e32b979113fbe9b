"""A pair of axes to draw in."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from prereg.report.blocks import svg
from prereg.report.blocks.svg import INK, MUTED, WIDTH, Panel, Pen, Point
from prereg.report.blocks.text import Words
from prereg.report.charts.axes import Axis

HEIGHT = 132
LINE = 13
SMALL = 9
RULE = Pen(svg.GREY, 0.7, "3 2.5")
AXIS = Pen(MUTED, 0.8)
OTHERS = tuple(
    Pen(colour, 1.1, dashes)
    for colour, dashes in (
        (svg.RUST, "5 2"),
        (INK, "1.3 1.8"),
        (svg.MID_BLUE, "7 2 1.3 2"),
        (svg.GREY, ""),
        (INK, "9 3"),
        (svg.RUST, "1.3 1.8"),
    )
)
"""For the lines beside the registered one. Their dashes tell them apart in grey too."""


class Plot:
    """Its methods take values on the axes, and draw in the order in which they are called."""

    def __init__(self, x: Axis, y: Axis, height: float = HEIGHT, left: float = 0, width: float = WIDTH) -> None:
        self.x, self.y, self.width = x, y, width
        self._y_name = svg.wrap(y.label, height + 16) if y.label else []
        ticks = max((svg.measure(words, SMALL) + 6 for _, words in y.ticks), default=0)
        self.left = max(left, 8 + ticks + svg.LINE * len(self._y_name))
        self._name_at = self.left - ticks - 8 - svg.LINE * (len(self._y_name) - 1)
        self.right = width - max(8, svg.measure(x.ticks[-1][1], SMALL) / 2 if x.ticks else 0)
        self.top = svg.TITLE_HEIGHT + 4.0
        self.bottom = self.top + height
        self.below = 0.0
        """Room for what is drawn between the axis and the legend."""
        self.parts: list[str] = []
        self._inked: list[Point] = []
        self._keys: list[tuple[Words, Pen, bool]] = []

    def across(self, x: float) -> float:
        """Where a value of x lies on the page."""
        return self.left + float(self.x.share(x)) * (self.right - self.left)

    def up(self, y: float) -> float:
        """Where a value of y lies on the page."""
        return self.bottom - float(self.y.share(y)) * (self.bottom - self.top)

    def points(self, x: ArrayLike, y: ArrayLike) -> list[Point]:
        """On the page, without those that have no value."""
        across, up = np.broadcast_arrays(np.atleast_1d(self.x.share(x)), np.atleast_1d(self.y.share(y)))
        known = ~np.isnan(across + up)
        across = self.left + across[known] * (self.right - self.left)
        return list(zip(across.tolist(), (self.bottom - up[known] * (self.bottom - self.top)).tolist(), strict=True))

    def line(self, x: ArrayLike, y: ArrayLike, pen: Pen, key: Words = "") -> None:
        """Draws a line, and lists it in the legend if it has a `key`."""
        if points := self.points(x, y):
            self.parts.append(pen.draw(svg.trace(points)))
            self._inked += points
        self.key(key, pen)

    def area(self, x: ArrayLike, y: ArrayLike, colour: str, base: float = 0) -> None:
        """Fills the area between a line and `base`."""
        if points := self.points(x, y):
            floor = self.up(base)
            self.parts.append(svg.fill(svg.trace([(points[0][0], floor), *points, (points[-1][0], floor)]), colour))

    def dots(self, x: ArrayLike, y: ArrayLike, pen: Pen, key: Words = "") -> None:
        """Draws a dot at each point."""
        if points := self.points(x, y):
            self.parts.append(pen.dots(points))
            self._inked += points
            self.key(key, pen, dot=True)

    def segments(self, starts: Sequence[Point], ends: Sequence[Point], pen: Pen) -> None:
        """Between points on the page."""
        path = "".join(f"M{a:.1f} {b:.1f} {c:.1f} {d:.1f}" for (a, b), (c, d) in zip(starts, ends, strict=True))
        if path:
            self.parts.append(pen.draw(path))

    def box(self, x0: float, x1: float, y0: float, y1: float) -> str:
        """The path of a rectangle, for `shade`."""
        return svg.box(self.across(x0), self.up(y1), self.across(x1), self.up(y0))

    def shade(self, path: str, colour: str, key: Words = "") -> None:
        """Fills a path."""
        if path:
            self.parts.append(svg.fill(path, colour))
            self.key(key, Pen(colour, 8))

    def upright(self, x: float, key: Words = "") -> None:
        """Draws a dashed vertical rule."""
        self.line(x, (self.y.lower, self.y.upper), RULE, key)

    def level(self, y: float) -> None:
        """Draws a dashed horizontal rule."""
        self.line((self.x.lower, self.x.upper), y, RULE)

    def write(self, x: float, y: float, words: Words, anchor: str = "start", colour: str = MUTED) -> None:
        """At a point on the page."""
        self.parts.append(svg.label(x, y, words, anchor, size=SMALL, colour=colour))

    def write_in_clear(self, words: Words, baselines: Sequence[float]) -> None:
        """At the left, the right or the middle of one of the baselines: wherever least has been drawn."""
        width = svg.measure(words, SMALL)
        starts = (self.left + 4, self.right - width - 2, (self.left + self.right - width) / 2)

        def clutter(place: Point) -> int:
            return sum(-4 < x - place[0] < width + 4 and -11 < y - place[1] < 4 for x, y in self._inked)

        self.write(*min(((x, y) for y in baselines for x in starts), key=clutter), words)

    def key(self, words: Words, pen: Pen, *, dot: bool = False) -> None:
        """Adds an entry to the legend, unless `words` is empty."""
        if words:
            self._keys.append((words, pen, dot))

    def panel(self, title: str, alt: Words) -> Panel:
        """The finished chart, with its axes and legend."""
        lines = svg.wrap(self.x.label, self.width - 4) if self.x.label else []
        middle = min([(self.left + self.right) / 2, *(self.width - svg.measure(line) / 2 for line in lines)])
        name = svg.paragraph(middle, self.bottom + self.below + 28, lines, "middle")
        legend, bottom = self._legend(self.bottom + self.below + 31 + svg.LINE * len(lines))
        return Panel(title, str(alt), "".join([*self.parts, *self._axes(), name, *legend]), bottom, self.width)

    def _axes(self) -> list[str]:
        path = f"M{self.left:.1f} {self.bottom:.1f}H{self.right:.1f}"
        parts = []
        for value, words in self.x.ticks:
            path += f"M{self.across(value):.1f} {self.bottom:.1f}v3"
            parts.append(svg.label(self.across(value), self.bottom + 14, words, "middle", size=SMALL, colour=MUTED))
        for value, words in self.y.ticks:
            path += f"M{self.left:.1f} {self.up(value):.1f}h-3"
            parts.append(svg.label(self.left - 5, self.up(value) + 3, words, "end", size=SMALL, colour=MUTED))
        if self.y.label:
            path += f"M{self.left:.1f} {self.top:.1f}V{self.bottom:.1f}"
            name = svg.paragraph(0, 0, self._y_name, "middle")
            place = f"{self._name_at:.0f} {(self.top + self.bottom) / 2:.0f}"
            parts.append(f'<g transform="translate({place}) rotate(-90)">{name}</g>')
        return [AXIS.draw(path), *parts]

    def _legend(self, y: float) -> tuple[list[str], float]:
        parts, x = [], 0.0
        for words, pen, dot in self._keys:
            lines = svg.wrap(words, self.width - 24, SMALL)
            sample = 9 if dot or pen.width > 4 else 17
            width = self.width if lines[1:] else sample + 4 + svg.measure(lines[0], SMALL)
            if x and x + width > self.width:
                x, y = 0, y + LINE
            parts.append(pen.dots([(x + 4.5, y - 3)]) if dot else pen.draw(f"M{x:.1f} {y - 3:.1f}h{sample}"))
            parts.append(svg.paragraph(x + sample + 4, y, lines, size=SMALL, colour=MUTED))
            x, y = x + width + 9, y + svg.LINE * (len(lines) - 1)
        return parts, y + 5 - (0 if self._keys else LINE)
