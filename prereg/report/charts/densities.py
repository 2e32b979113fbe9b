"""Priors and posteriors."""

from collections.abc import Sequence

import numpy as np

from prereg.analysis.exhibits import Densities
from prereg.analysis.results import Estimate
from prereg.plan.hypothesis import Hypothesis
from prereg.report.blocks import evidence_words as words
from prereg.report.blocks import numbers, svg
from prereg.report.blocks.labels import as_heading
from prereg.report.blocks.svg import Panel, Pen
from prereg.report.blocks.text import Words, text
from prereg.report.charts import axes
from prereg.report.charts.axes import Axis
from prereg.report.charts.plot import OTHERS, Plot
from prereg.table import Floats

MOST_PRIORS = len(OTHERS) + 1
LONGEST_NAME = 100
VISIBLE = 0.05


def _plot(name: str, symbol: str, ends: tuple[float, float], highest: float) -> Plot:
    name = name if len(name) <= LONGEST_NAME else "effect"
    label = text(as_heading(name), ", ", words.symbol(symbol))
    return Plot(axes.linear(label, *ends), Axis("Density", 0, 1.06 * (highest or 1)))


def posterior_panel(hypothesis: Hypothesis, name: str, symbol: str, densities: Densities, estimate: Estimate) -> Panel:
    """The prior and the posterior, with the credible interval shaded. `name` is the parameter's."""
    assert densities.prior is not None and densities.posterior is not None
    # A vague prior is shown only around the posterior and the null, which would otherwise be one line.
    null = hypothesis.null if hypothesis.aim == "test" else None
    ends = axes.span((estimate.lower, estimate.upper, estimate.median if null is None else null), 1.5)
    x = np.unique(np.clip(densities.x, *ends))
    prior, posterior = (np.interp(x, densities.x, each) for each in (densities.prior, densities.posterior))
    plot = _plot(name, symbol, axes.span(x, 0), max(prior.max(), posterior.max()))
    inside = np.concatenate(([estimate.lower], x[(estimate.lower < x) & (x < estimate.upper)], [estimate.upper]))
    plot.area(inside, np.interp(inside, x, posterior), svg.PALE_BLUE)
    plot.line(x, prior, Pen(svg.MUTED, 1.2, "5 2.5"), "Prior")
    plot.line(x, posterior, Pen(), "Posterior")
    plot.key("95% interval", Pen(svg.PALE_BLUE, 8))
    if null is not None:
        plot.upright(null, "Null")
    shown = numbers.interval(estimate.median, estimate.lower, estimate.upper, " and 95% interval ")
    alt = text(f"The prior and the posterior of {name}, with median ", shown, ".")
    return plot.panel("Prior and posterior", alt)


def priors_panel(
    hypothesis: Hypothesis, title: str, priors: Sequence[tuple[Words, Densities]], effect: str = ""
) -> Panel:
    """The first prior is filled. A point prior is a spike of arbitrary height. `effect` names the parameter."""
    highest = max((float(each.prior.max()) for _, each in priors if each.prior is not None), default=1)
    null = [hypothesis.null or 0] if hypothesis.aim == "test" else []
    values = np.concatenate([null, *(_body(each) for _, each in priors)])
    lower, upper = axes.span(values, 0.06)
    parameter = hypothesis.test.parameter
    effect = effect or parameter.name
    plot = _plot(effect, parameter.symbol, (max(lower, parameter.lower), min(upper, parameter.upper)), highest)
    priors = [(name, _within(each, plot.x)) for name, each in priors]
    if (first := priors[0][1]).prior is not None:
        plot.area(first.x, first.prior, svg.BLUE_WASH)
    for (name, each), pen in zip(priors, (Pen(), *OTHERS), strict=False):
        if each.point is None:
            assert each.prior is not None
            plot.line(each.x, each.prior, pen, name)
        else:
            plot.line(each.point, (0, highest), Pen(pen.colour, 1.7))
            plot.dots(each.point, highest, Pen(pen.colour, 6), name)
    told = "; ".join(str(name) for name, _ in priors)
    return plot.panel(title, f"Priors on {effect}: {told}.")


def _body(densities: Densities) -> Floats:
    """Where the prior can be seen. A heavy tail would squeeze the rest into a corner."""
    x, prior = densities.x, densities.prior
    return x if prior is None else x[prior >= VISIBLE * prior.max()]


def _within(densities: Densities, axis: Axis) -> Densities:
    if densities.prior is None:
        return densities
    x = np.unique(np.clip(densities.x, axis.lower, axis.upper))
    return Densities(x, np.interp(x, densities.x, densities.prior))
