"""The data themselves, in each form that a test can ask for. Many values are drawn as densities, never as a sample."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from prereg.methods.pictures import Counts, Forest, Groups, Interval, Picture, Scatter
from prereg.report.blocks import numbers, svg
from prereg.report.blocks.svg import BLUE, INK, PALE_BLUE, Panel, Pen
from prereg.report.charts import axes
from prereg.report.charts.axes import Axis
from prereg.report.charts.plot import HEIGHT, SMALL, Plot
from prereg.table import Floats
from prereg.words import listed

TITLE = "The data"
NAME_WIDTH = 240
MOST_DOTS = 400
MOST_SCATTERED = 1500
MOST_ROWS = 24
MOST_STUDIES = 60
MOST_BARS = 21
FEWEST_FOR_SHAPE = 10
FIT = Pen(svg.RUST, 1.8)
SHADES = (BLUE, PALE_BLUE, svg.MID_BLUE, "#e3c9a8", svg.RUST, svg.FAINT, svg.MUTED, "#c58a4a")
DENSITIES = ("#dbe7f3", "#b3cce4", "#7fa6cc", "#4679ab", BLUE)


def data_panel(picture: Picture) -> Panel:
    """The chart that suits a test's picture of its data."""
    match picture:
        case Groups():
            return _groups(picture)
        case Scatter():
            return _scatter(picture)
        case Counts():
            return _counts(picture)
        case Forest():
            return _forest(picture)


def _rows(x: Axis, names: Sequence[str], least_height: float) -> tuple[Plot, float]:
    """Row i runs from −i down to −i − 1, with its name above it. Also gives the height of the longest name."""
    named = svg.LINE * max((len(svg.wrap(name, NAME_WIDTH, SMALL)) for name in names), default=1)
    return Plot(x, Axis("", -max(len(names), 1), 0), max(HEIGHT, len(names) * (least_height + named))), named


def _name_row(plot: Plot, row: int, name: str, size: float, *, on_white: bool = False) -> None:
    lines = svg.wrap(name, NAME_WIDTH, SMALL)
    lines[-1] += f" (n = {size:,.0f})"
    top, width = plot.up(-row), max(svg.measure(line, SMALL) for line in lines)
    if on_white:
        plot.shade(svg.box(plot.left, top, plot.left + 0.85 * width, top + svg.LINE * len(lines) - 2), "#fff")
    plot.parts.append(svg.paragraph(plot.left, top + 8, lines, size=SMALL))


def _title(shown: int, total: int) -> str:
    return TITLE if shown == total else f"{TITLE}: the first {shown} of {total:,}"


def _groups(picture: Groups) -> Panel:
    groups = list(picture.values.items())[:MOST_ROWS]
    reference = () if picture.reference is None else (picture.reference,)
    fitted = {each.label: each for each in picture.fitted}
    fits = [end for each in picture.fitted for end in (each.lower, each.upper)]
    ends = axes.span(np.concatenate([reference, fits, *(values for _, values in groups)]))
    names = [name for name, _ in groups]
    plot, named = _rows(axes.linear(picture.outcome, *ends), names, 32 if len(groups) < 13 else 20)
    if named > svg.LINE:
        plot, named = _rows(plot.x, names, 32 + 1.2 * named)
    if picture.reference is not None:
        plot.upright(picture.reference, key=f"Tested against {numbers.number(picture.reference, 6)}")
    largest = max(len(values) for _, values in groups)
    # A golden-ratio sequence spreads the dots evenly, and alike on every run.
    rain = 0.66 + 0.26 * ((np.arange(largest) * 0.618034 + 0.5) % 1)
    if largest < FEWEST_FOR_SHAPE:
        rain = 0.55 + (rain - 0.79) / 2
    if is_joined := picture.paired and largest <= MOST_DOTS / 4:
        placed = [plot.points(values, -row - rain) for row, (_, values) in enumerate(groups)]
        for above, below in pairwise(placed):
            plot.segments(above, below, Pen(svg.GREY, 0.5, opacity=0.45))
        plot.key("Same participant", Pen(svg.GREY, 0.5))
    pooled = np.concatenate([values for _, values in groups])
    discrete = len(np.unique(pooled)) <= min(MOST_BARS, len(pooled) / 2)
    for row, (name, values) in enumerate(groups):
        dotted = len(values) <= MOST_DOTS
        if len(values) >= FEWEST_FOR_SHAPE:
            top = -row - named * len(groups) / (plot.bottom - plot.top)
            _cloud(plot, values, top, -row - 0.9 + 0.33 * dotted, discrete=discrete)
        if dotted:
            pen = Pen(BLUE, 4.5 if largest < 30 else 3 if largest < 150 else 2.2, opacity=0.7)
            plot.dots(values, -row - rain[: len(values)], pen)
        if fit := fitted.get(name):
            plot.line((fit.lower, fit.upper), -row - 0.79, FIT)
            plot.dots(fit.estimate, -row - 0.79, Pen(FIT.colour, 6.5))
        _name_row(plot, row, name, len(values), on_white=is_joined)
    plot.key("The model's fit, with 95% interval" if fitted else "", FIT)
    if largest >= FEWEST_FOR_SHAPE:
        plot.key("Median and quartiles", Pen(INK, 2.2))
    ranges = [f"{name} ({len(v):,} values, {_extent(v)})" for name, v in groups if len(v)]
    return plot.panel(
        _title(len(groups), len(picture.values)), f"The spread of {picture.outcome}: {listed(ranges, most=8)}."
    )


def _extent(values: Floats) -> str:
    return f"from {numbers.number(values.min())} to {numbers.number(values.max())}"


def _cloud(plot: Plot, values: Floats, top: float, base: float, *, discrete: bool) -> None:
    """The shape of the values: a bar for each of a few distinct ones, or else a smoothed histogram."""
    distinct, times = np.unique(values, return_counts=True)
    lower, median, upper = np.percentile(values, (25, 50, 75))
    width = plot.x.upper - plot.x.lower
    if discrete or len(distinct) == 1:
        half = min(np.diff(distinct).min(initial=width) * 0.42, width / 25)
        heights = base + (top - base) * times / times.max()
        bars = (plot.box(x - half, x + half, base, height) for x, height in zip(distinct, heights, strict=True))
        plot.shade("".join(bars), PALE_BLUE)
    else:
        counts, edges = np.histogram(plot.x.share(values), 160, (0, 1))
        middles = (edges[1:] + edges[:-1]) / 2
        spread = min(values.std(), (upper - lower) / 1.34) or values.std()
        bandwidth = max(0.9 * spread / width * len(values) ** -0.2, 1 / 160)
        density = np.exp(-0.5 * ((middles[:, None] - middles) / bandwidth) ** 2) @ counts
        seen = slice(counts.nonzero()[0][0], counts.nonzero()[0][-1] + 1)
        heights = base + (top - base) * density / density.max()
        plot.area((plot.x.lower + middles * width)[seen], heights[seen], PALE_BLUE, base)
    plot.line((distinct[0], distinct[-1]), base, Pen(svg.MID_BLUE, 0.7))
    plot.line((lower, upper), base, Pen(INK, 2.2))
    plot.dots(median, base, Pen(INK, 6))
    plot.dots(median, base, Pen("#fff", 2.8))


def _scatter(picture: Scatter) -> Panel:
    x, y = picture.x, picture.y
    plot = Plot(axes.linear(picture.x_label, *axes.span(x)), axes.linear(picture.y_label, *axes.span(y)))
    if len(x) > MOST_SCATTERED:
        _heat(plot, x, y)
    else:
        pairs, times = np.unique(np.column_stack((x, y)), axis=0, return_counts=True)
        size = 4.5 if len(x) < 60 else 3.2 if len(x) < 400 else 2.2
        unit = min(size, 15 / math.sqrt(times.max()))
        for repeats in np.unique(times):
            pen = Pen(BLUE, round(max(unit * math.sqrt(repeats), 1.2), 1), opacity=0.65)
            key = "Larger dots hold more values" if repeats == times.max() > 1 else ""
            plot.dots(pairs[times == repeats, 0], pairs[times == repeats, 1], pen)
            plot.key(key, Pen(BLUE, 6, opacity=0.65), dot=True)
    if picture.fitted:
        plot.line(*picture.fitted, FIT, "The model's fit")
    alt = f"{picture.y_label} ({_extent(y)}) against {picture.x_label} ({_extent(x)}), in {len(x):,} points."
    return plot.panel(TITLE, alt)


def _heat(plot: Plot, x: Floats, y: Floats) -> None:
    counts, across, up = np.histogram2d(plot.x.share(x), plot.y.share(y), (44, 22), ((0, 1), (0, 1)))
    across, up = plot.left + across * (plot.right - plot.left), plot.bottom - up * (plot.bottom - plot.top)
    bounds = np.unique(np.ceil(np.geomspace(1, counts.max() + 1, len(DENSITIES) + 1).round(6)))
    for least, beyond, colour in zip(bounds, bounds[1:], DENSITIES, strict=False):
        cells = np.argwhere((counts >= least) & (counts < beyond))
        path = "".join(svg.box(across[i], up[j + 1], across[i + 1], up[j]) for i, j in cells)
        key = f"{least:,.0f}–{beyond - 1:,.0f}" if beyond - 1 > least else f"{least:,.0f}"
        plot.shade(path, colour, f"{key} per cell" if beyond == bounds[-1] else key)


def _counts(picture: Counts) -> Panel:
    """One group gets a bar for each answer; several get a bar each, divided by answer."""
    totals = picture.counts.sum(axis=1)
    told = [
        f"{group or 'In all'}: "
        + ", ".join(f"{answer} {n:,.0f}" for answer, n in zip(picture.answers[:8], row, strict=False))
        for group, row in zip(picture.groups[:8], picture.counts, strict=False)
    ]
    alt = f"How often each answer was given. {'; '.join(told)}."
    shares = picture.counts / np.maximum(totals, 1)[:, None]
    if len(picture.groups) == 1:
        answers = picture.answers[:MOST_ROWS]
        plot, named = _rows(axes.shares(f"Share of {picture.groups[0] or 'all rows'}"), answers, 16)
        for row, answer in enumerate(answers):
            top, bottom = _bar(plot, row, named)
            plot.shade(svg.box(plot.left, top, plot.across(shares[0, row]), bottom), svg.MID_BLUE)
            if picture.expected:
                at = plot.across(picture.expected[row])
                plot.segments([(at, top - 2)], [(at, bottom + 2)], Pen(INK, 1.7))
            _name_row(plot, row, answer, picture.counts[0, row])
        plot.key("Expected under H₀" if picture.expected else "", Pen(INK, 1.7))
        return plot.panel(_title(len(answers), len(picture.answers)), alt)
    groups = picture.groups[:MOST_ROWS]
    plot, named = _rows(axes.shares("Share of each group"), groups, 18)
    edges = np.column_stack((np.zeros(len(shares)), shares.cumsum(axis=1)))
    for place, answer in enumerate(picture.answers):
        bars = ((row, *_bar(plot, row, named)) for row in range(len(groups)))
        path = "".join(
            svg.box(plot.across(edges[row, place]), top, plot.across(edges[row, place + 1]), bottom)
            for row, top, bottom in bars
        )
        plot.shade(path, SHADES[place % len(SHADES)], answer if place < MOST_ROWS else "")
        plot.parts.append(Pen("#fff", 0.8).draw(path))
    for row, group in enumerate(groups):
        _name_row(plot, row, group, totals[row])
    return plot.panel(_title(len(groups), len(picture.groups)), alt)


def _bar(plot: Plot, row: int, named: float) -> tuple[float, float]:
    top = plot.up(-row) + named + 1
    return top, min(top + 30, plot.up(-row - 1) - 4)


def _forest(picture: Forest) -> Panel:
    """Beyond `MOST_STUDIES`, the rows close up and lose their names."""
    studies, named = len(picture.observed), len(picture.observed) <= MOST_STUDIES
    pooled = (picture.pooled,) if picture.pooled else ()
    ends = [end for each in (*picture.observed, *picture.shrunken, *pooled) for end in (each.lower, each.upper)]
    gap = 1 if named else studies / MOST_STUDIES
    rows = studies + 1.5 * gap * len(pooled)
    names = {-place - 0.5: each.label for place, each in enumerate(picture.observed) if named}
    if picture.pooled:
        names[0.75 * gap - rows] = picture.pooled.label
    wrapped = {y: svg.wrap(name, 140, SMALL) for y, name in names.items()}
    left = 8 + max((svg.measure(line, SMALL) for lines in wrapped.values() for line in lines), default=0)
    height = max(HEIGHT, min(rows * 14, MOST_STUDIES * 11) * max(map(len, wrapped.values()), default=1))
    plot = Plot(axes.linear(picture.effect, *axes.span([*ends, 0])), Axis("", -rows, 0), height, left)
    plot.upright(0)
    shift = 0.16 * bool(picture.shrunken)
    _intervals(plot, picture.observed, shift, Pen(svg.MUTED, 0.9), "Observed, with 95% CI")
    _intervals(plot, picture.shrunken, -shift, Pen(svg.MID_BLUE, 1.8), "Model estimate, with 95% CrI")
    for each in pooled:
        y = plot.up(0.75 * gap - rows)
        corners = ((each.lower, y), (each.estimate, y - 5), (each.upper, y), (each.estimate, y + 5))
        plot.shade(svg.trace((plot.across(x), at) for x, at in corners) + "Z", BLUE)
    for y, lines in wrapped.items():
        plot.parts.append(svg.paragraph(0, plot.up(y) + 3 - svg.LINE * (len(lines) - 1) / 2, lines, size=SMALL))
    together = "".join(f" Pooled: {numbers.interval(each.estimate, each.lower, each.upper)}." for each in pooled)
    return plot.panel(TITLE, f"A forest plot of {picture.effect} in {studies:,} studies.{together}")


def _intervals(plot: Plot, intervals: tuple[Interval, ...], shift: float, pen: Pen, key: str) -> None:
    y = shift - 0.5 - np.arange(len(intervals))
    lower, upper = ([getattr(each, end) for each in intervals] for end in ("lower", "upper"))
    plot.segments(plot.points(lower, y), plot.points(upper, y), pen)
    plot.dots([each.estimate for each in intervals], y, Pen(pen.colour, 4.2 if len(y) <= MOST_STUDIES else 2), key)
