"""A registered figure: the means of a whole design, with their intervals."""

from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np

from prereg.report.blocks import numbers, svg
from prereg.report.blocks.svg import Panel, Pen
from prereg.report.charts import axes
from prereg.report.charts.axes import Axis
from prereg.report.charts.plot import OTHERS, SMALL, Plot

MOST_ACROSS, MOST_LINES = 16, len(OTHERS) + 1
PENS = (Pen(width=1.4), *(Pen(pen.colour, 1.4, pen.dashes) for pen in OTHERS))


class Point(NamedTuple):
    """A cell's mean, with its place across the chart and the line that it is on."""

    across: str
    line: str
    mean: float
    margin: float


def means_panel(points: Sequence[Point], x_label: str, y_label: str) -> Panel:
    """The lines are set a little apart, so that their intervals don't overlap."""
    across, lines = (list(dict.fromkeys(names)) for names in list(zip(*points, strict=True))[:2])
    ends = axes.span([point.mean + sign * point.margin for point in points for sign in (-1, 1)], 0.1)
    width = 440 if len(across) <= 6 else svg.WHOLE_WIDTH
    plot = Plot(Axis(x_label, -0.5, len(across) - 0.5), axes.linear(y_label, *ends), 190, width=width)
    for place, (name, pen) in enumerate(zip(lines, cycle(PENS))):
        own = sorted((across.index(point.across), point.mean, point.margin) for point in points if point.line == name)
        x, mean, margin = np.array(own).T
        x += (place - (len(lines) - 1) / 2) * min(0.1, 0.5 / len(lines))
        plot.segments(plot.points(x, mean - margin), plot.points(x, mean + margin), Pen(pen.colour, 1.1))
        if len(lines) > 1:
            plot.line(x, mean, pen, name)
        plot.dots(x, mean, Pen(pen.colour, 6))
    room = (plot.right - plot.left) / len(across) - 4
    for place, name in enumerate(across):
        wrapped = svg.wrap(name, room, SMALL)
        plot.parts.append(svg.paragraph(plot.across(place), plot.bottom + 14, wrapped, "middle", size=SMALL))
        plot.below = max(plot.below, svg.LINE * (len(wrapped) - 1))
    told = (f"{point.across}{point.line and ', '}{point.line}: {numbers.number(point.mean)}" for point in points)
    return plot.panel("", f"The mean of {y_label} in each cell. {'; '.join(told)}.")
