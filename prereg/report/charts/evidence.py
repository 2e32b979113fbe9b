"""Charts of Bayes factors: over time, over priors, and over analytic choices."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import cycle

import numpy as np

from prereg.analysis.sensitivity.curve_results import PriorMap, ScaleCurve
from prereg.analysis.sensitivity_results import Multiverse
from prereg.plan.hypothesis import Hypothesis
from prereg.report.blocks import numbers, svg
from prereg.report.blocks.evidence_words import Notation
from prereg.report.blocks.svg import BLUE, INK, Panel, Pen
from prereg.report.blocks.text import Words, text
from prereg.report.charts import axes
from prereg.report.charts.axes import Axis
from prereg.report.charts.plot import HEIGHT, OTHERS, SMALL, Plot
from prereg.table import Floats, Ints, Mask
from prereg.words import counted

MOST_MARKED = 25
MOST_COLUMNS = 80
MOST_OPTION_ROWS = 40
ROW = 11
REGISTERED = Pen(INK, 7)
STRIPES = (svg.PALE_BLUE, "#8fb2d4", svg.MID_BLUE, BLUE)


def _plot(hypothesis: Hypothesis, x: Axis, logs: Iterable[float], height: float = HEIGHT, left: float = 0) -> Plot:
    """Bayes factors up the page, over the zones that the registered thresholds mark out."""
    notation = Notation.of(hypothesis)
    low, high = hypothesis.thresholds.log_bounds
    plot = Plot(x, axes.evidence(text("Bayes factor ", notation.bf10), [*logs, low - 0.45, high + 0.45]), height, left)
    plot.shade(plot.box(x.lower, x.upper, high, math.inf), svg.BLUE_WASH)
    plot.shade(plot.box(x.lower, x.upper, -math.inf, low), svg.WASH)
    plot.level(high)
    plot.level(low)
    return plot


def _name_zones(plot: Plot, hypothesis: Hypothesis) -> None:
    notation = Notation.of(hypothesis)
    low, high = hypothesis.thresholds.log_bounds
    if plot.up(high) - plot.top > 10:
        plot.write_in_clear(notation.evidence("h1"), (plot.top + 9, plot.up(high) - 3))
    if plot.bottom - plot.up(low) > 10:
        plot.write_in_clear(notation.evidence("h0"), (plot.bottom - 3, plot.up(low) + 9))


def over_time(
    hypothesis: Hypothesis, unit: str, sizes: Sequence[int], logs: Floats, others: Sequence[tuple[str, Floats]]
) -> Panel:
    """The Bayes factor against the sample size. `others` holds each robustness prior's label and logs."""
    notation = Notation.of(hypothesis)
    every = np.concatenate([logs, *(each for _, each in others)])
    plot = _plot(hypothesis, axes.linear(unit, *axes.span(sizes), whole=True), every)
    plot.key("Registered prior" if others else "", Pen())
    named = len(others) <= len(OTHERS)
    for (name, each), pen in zip(others, cycle(OTHERS if named else (Pen(svg.GREY, 0.6),))):
        plot.line(sizes, each, pen, name if named else "")
    plot.key("" if named else "Robustness priors", Pen(svg.GREY, 0.6))
    plot.line(sizes, logs, Pen())
    if len(sizes) <= MOST_MARKED:
        plot.dots(sizes, logs, Pen(BLUE, 4.5))
    _name_zones(plot, hypothesis)
    first, last = (text(notation.bayes_factor(logs[end]), f" at {sizes[end]:,}") for end in (0, -1))
    return plot.panel(
        "Evidence over time", text("The Bayes factor as the sample grew, from ", first, " to ", last, ".")
    )


def over_scales(hypothesis: Hypothesis, curves: Sequence[ScaleCurve]) -> Panel:
    """The Bayes factor against the prior's width, with a line for each family of priors."""
    notation, own = Notation.of(hypothesis), curves[0]
    scales = np.log(np.concatenate([curve.scales for curve in curves]))
    x = axes.logarithmic("Width of the prior (log scale)", *axes.span(scales, 0))
    marks = [mark for curve in curves for mark in curve.marks]
    # Another family may plunge by many powers of ten; it leaves the frame, so that the rest is not flattened.
    essential = np.append(own.log_bf10, [log for *_, log in marks])
    lower, upper = axes.span(np.append(essential, hypothesis.thresholds.log_bounds), 0.25)
    every = np.concatenate([curve.log_bf10 for curve in curves])
    plot = _plot(hypothesis, x, np.append(essential, every[(lower <= every) & (every <= upper)]))
    for curve, pen in zip(curves, [Pen(), *OTHERS], strict=False):
        name = f"{curve.family.replace('_t', ' t').replace('_', '-')} ({curve.scale})"
        logs = curve.log_bf10
        inside = np.isinf(logs) | ((plot.y.lower <= logs) & (logs <= plot.y.upper))
        for start, end in _runs(inside):
            plot.line(np.log(curve.scales[start:end]), logs[start:end], pen)
        plot.key(name, pen)
    for own_prior, pen, key in ((False, Pen(svg.MID_BLUE, 4.5), "Robustness prior"), (True, REGISTERED, "Registered")):
        chosen = [(math.log(scale), log) for place, scale, log in marks if (place is None) == own_prior]
        plot.dots([at for at, _ in chosen], [log for _, log in chosen], pen, key)
    _name_zones(plot, hypothesis)
    first, last = (
        text(notation.bayes_factor(own.log_bf10[end]), " at ", numbers.number(own.scales[end])) for end in (0, -1)
    )
    return plot.panel("Robustness", text("The Bayes factor over the prior's width, from ", first, " to ", last, "."))


def over_locations(hypothesis: Hypothesis, found: PriorMap) -> Panel:
    """A map of the conclusion over the prior's centre and width."""
    notation, scales = Notation.of(hypothesis), np.log(found.scales)
    x = axes.linear(f"Centre of the prior ({hypothesis.test.parameter.symbol})", *axes.span(found.locations, 0))
    plot = Plot(x, axes.logarithmic("Width of the prior", *axes.span(scales, 0)))
    low, high = hypothesis.thresholds.log_bounds
    logs, across, up = found.log_bf10, _edges(found.locations), _edges(scales)
    zones: tuple[tuple[Words, str, Mask], ...] = (
        (notation.evidence("h1"), "#7fa6cc", logs >= high),
        ("Inconclusive", svg.WASH, (low < logs) & (logs < high)),
        (notation.evidence("h0"), "#e3c9a8", logs <= low),
    )
    for name, colour, inside in zones:
        runs = ((row, *run) for row, cells in enumerate(inside) for run in _runs(cells))
        plot.shade("".join(plot.box(across[a], across[b], up[row], up[row + 1]) for row, a, b in runs), colour, name)
    plot.dots(found.registered[0], math.log(found.registered[1]), REGISTERED, "Registered")
    shares = ", ".join(f"{name} {numbers.percent(float(inside.mean()))}" for name, _, inside in zones)
    return plot.panel("Robustness to centre and width", f"A map of the evidence over priors. Of its area: {shares}.")


def _runs(chosen: Mask) -> list[list[int]]:
    """The start and the end of each unbroken stretch."""
    return list(np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2).tolist())


def _edges(middles: Floats) -> Floats:
    return np.concatenate((middles[:1], (middles[1:] + middles[:-1]) / 2, middles[-1:]))


def specification_curve(hypothesis: Hypothesis, multiverse: Multiverse, name: Callable[[str], str]) -> Panel:
    """Each universe's Bayes factor in rising order, above the choices that make it, as `name` words them."""
    notation = Notation.of(hypothesis)
    found = sorted((each.log_bf10, each.options) for each in multiverse.universes if each.log_bf10 is not None)
    logs, options = np.array([log for log, _ in found]), np.array([taken for _, taken in found])
    places = np.arange(len(found))
    widest = max(svg.measure(name(option), SMALL) for choice in multiverse.choices for option in choice.options)
    plot = _plot(hypothesis, Axis("", -0.5, len(found) - 0.5), logs, 100, min(widest + 10, 150))
    if len(found) <= MOST_COLUMNS:
        plot.dots(places, logs, Pen(svg.MID_BLUE, 4.5 if len(found) <= MOST_MARKED else 3))
    else:
        plot.line(places, logs, Pen(svg.MID_BLUE, 2))
    registered = ~options.any(axis=1)
    plot.dots(places[registered], logs[registered], REGISTERED, "Registered analysis")
    _name_zones(plot, hypothesis)
    plot.below = _choices(plot, multiverse, options, name)
    least, most = notation.bayes_factor(logs[0]), notation.bayes_factor(logs[-1])
    return plot.panel("The multiverse", text(f"{len(found):,} analyses in order, from ", least, " to ", most, "."))


def _choices(plot: Plot, multiverse: Multiverse, options: Ints, name: Callable[[str], str]) -> float:
    """A row for each option, marked below the universes that take it. Returns the height used."""
    y, rows = plot.bottom + 2, 0
    columns = np.array_split(np.arange(len(options)), min(len(options), MOST_COLUMNS))
    for place, choice in enumerate(multiverse.choices):
        if (rows := rows + len(choice.options)) > MOST_OPTION_ROWS:
            plot.write(0, y := y + ROW + 2, f"Not drawn: {counted(len(multiverse.choices) - place, 'choice')}")
            break
        for line in svg.wrap(choice.step, 300):
            plot.parts.append(svg.label(0, y := y + ROW + 2, line, size=SMALL, bold=True))
        for position, option in enumerate(choice.options):
            for line in svg.wrap(name(option), plot.left - 6, SMALL):
                plot.write(plot.left - 5, y := y + ROW, line, "end")
            plot.segments([(plot.left, y - 3)], [(plot.right, y - 3)], Pen(svg.FAINT, 0.5))
            taken = options[:, place] == position
            if len(options) <= MOST_COLUMNS:
                pen = Pen(BLUE, 4 if len(options) <= MOST_MARKED else 2.6)
                plot.parts.append(pen.dots((plot.across(at), y - 3) for at in np.flatnonzero(taken).tolist()))
                continue
            depths = [math.ceil(taken[column].mean() * len(STRIPES)) for column in columns]
            for depth, colour in enumerate(STRIPES, start=1):
                chosen = (column for column, each in zip(columns, depths, strict=True) if each == depth)
                cells = (svg.box(plot.across(c[0] - 0.5), y - 7, plot.across(c[-1] + 0.5), y + 1) for c in chosen)
                plot.shade("".join(cells), colour)
    if len(options) > MOST_COLUMNS:
        plot.key("Darker: more of these analyses take it", Pen(BLUE, 8))
    return y - plot.bottom - 12
