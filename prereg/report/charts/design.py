"""Charts of simulated studies."""

from collections.abc import Mapping, Sequence

import numpy as np

from prereg.analysis.design.results import DesignAnalysis
from prereg.report.blocks import numbers, svg
from prereg.report.blocks.svg import Panel, Pen
from prereg.report.blocks.text import Words
from prereg.report.charts import axes
from prereg.report.charts.axes import Axis
from prereg.report.charts.plot import OTHERS, SMALL, Plot

COLOURS = {"h1": svg.BLUE, "inconclusive": svg.FAINT, "h0": "#c58a4a"}
MOST_LINES = len(OTHERS) + 1


def chances_panel(analysis: DesignAnalysis, endings: Mapping[str, Words]) -> Panel:
    """A bar for each scenario, divided by how its studies end."""
    scenarios = analysis.scenarios
    plot = Plot(axes.shares("Share of simulated studies"), Axis("", -len(scenarios), 0), max(132, 30 * len(scenarios)))
    starts = np.zeros(len(scenarios))
    for ending, colour in COLOURS.items():
        plot.key(endings[ending], Pen(colour, 8))
        for row, scenario in enumerate(scenarios):
            share = getattr(scenario, ending)
            left, right, top = plot.across(starts[row]), plot.across(starts[row] + share), plot.up(-row) + 13
            bottom = min(top + 26, plot.up(-row - 1) - 4)
            plot.shade(svg.box(left, top, right, bottom), colour)
            if right - left > 26:
                ink = "#fff" if ending == "h1" else svg.INK
                plot.write((left + right) / 2, (top + bottom) / 2 + 3, numbers.percent(share), "middle", ink)
            starts[row] += share
    for row, scenario in enumerate(scenarios):
        plot.write(plot.left, plot.up(-row) + 8, svg.fit(scenario.label, 300, SMALL), colour=svg.INK)
    told = (
        f"{scenario.label}: " + ", ".join(f"{endings[e]} {numbers.percent(getattr(scenario, e))}" for e in COLOURS)
        for scenario in scenarios
    )
    return plot.panel("How studies end", f"The chance of each outcome. {'; '.join(told)}.")


def sizes_panels(analysis: DesignAnalysis, unit: str) -> Sequence[Panel]:
    """The cumulative distribution of the sample size, in as many panels as keep the lines apart."""
    panels = []
    for start in range(0, len(analysis.scenarios), MOST_LINES):
        scenarios = analysis.scenarios[start : start + MOST_LINES]
        x = axes.linear(unit, *axes.span((analysis.min_n, analysis.max_n)), whole=True)
        plot = Plot(x, axes.shares("Studies that have stopped"))
        for scenario, pen in zip(scenarios, (Pen(), *OTHERS), strict=False):
            stopped = np.cumsum([0, *(stop.h1 + stop.h0 + stop.inconclusive for stop in scenario.stops)])
            sizes = np.repeat([stop.n for stop in scenario.stops], 2)
            plot.line([x.lower, *sizes, x.upper], np.repeat(stopped, 2), pen, scenario.label)
        told = "; ".join(f"{scenario.label}: {scenario.median_n:,}" for scenario in scenarios)
        panels.append(plot.panel("When studies stop", f"The share stopped by each sample size. Medians: {told}."))
    return panels
