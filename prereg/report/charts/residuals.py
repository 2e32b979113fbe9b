"""How well a model fits: its residuals against those that it expects, and against its fitted values."""

from prereg.analysis.exhibits import FitCheck
from prereg.report.blocks import numbers, svg
from prereg.report.blocks.svg import BLUE, Panel, Pen
from prereg.report.charts import axes
from prereg.report.charts.plot import RULE, Plot


def quantile_panel(check: FitCheck) -> Panel:
    """A normal Q-Q plot."""
    expected, found = check.quantiles
    x = axes.linear("Expected if the model is right", *axes.span(expected))
    plot = Plot(x, axes.linear("Residual", *axes.span([*expected, *found])))
    plot.line(expected[[0, -1]], expected[[0, -1]], RULE, "A perfect fit")
    plot.dots(expected, found, Pen(BLUE, 3, opacity=0.7))
    extent = f"{numbers.number(found[0])} to {numbers.number(found[-1])}"
    return plot.panel("Shape of the residuals", f"A Q-Q plot of the standardized residuals, which run from {extent}.")


def spread_panel(check: FitCheck) -> Panel:
    """The residuals' mean and SD along the fitted values."""
    fitted, mean, sd = check.bins
    y = axes.linear("Residual", *axes.span([-1.5, 1.5, *(mean - sd), *(mean + sd)]))
    plot = Plot(axes.linear("Fitted value", *axes.span(fitted, 0.1)), y)
    plot.shade(plot.box(plot.x.lower, plot.x.upper, -1, 1), svg.BLUE_WASH, "Expected: 0 ± 1")
    plot.level(0)
    plot.segments(plot.points(fitted, mean - sd), plot.points(fitted, mean + sd), Pen(BLUE, 1.1))
    plot.dots(fitted, mean, Pen(BLUE, 4.5), "Mean ± SD")
    extent = f"{numbers.number(sd.min())} to {numbers.number(sd.max())}"
    return plot.panel("Residuals along the fit", f"Along the fitted values, the residuals' SD runs from {extent}.")
