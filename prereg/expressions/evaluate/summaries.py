"""The summaries: each takes groups and present values, and gives a value for each group, NaN where there is none."""

from collections.abc import Callable, Mapping

import numpy as np
from scipy.special import fdtrc, ndtri

from prereg.expressions.evaluate.groups import Groups
from prereg.table import Column, Floats

MAD_TO_SD = 1.4826
MOST_SHAPIRO_VALUES = 5000
"""The approximation of its p value was fitted up to here."""
ROUNDING = 16 * np.finfo(float).eps
"""Differences under this share of the values' size come from arithmetic, not from the data."""


def mean(groups: Groups, x: Floats) -> Floats:
    """The plain quotient, so that 17 of 20 is exactly 0.85; but equal values give exactly that value."""
    quotient: Floats = groups.total(x) / groups.sizes
    member = groups.member(x)
    gap = np.abs(quotient - member)
    if np.count_nonzero((gap > 0) & (gap <= ROUNDING * groups.sizes * np.abs(member))):
        return np.clip(quotient, groups.extreme(x, np.minimum), groups.extreme(x, np.maximum))
    return quotient


def moments(groups: Groups, x: Floats) -> tuple[Floats, Floats, Floats]:
    """The means, the n − 1 SDs and each row's deviation, in two passes. No spread gives an SD of exactly 0."""
    rough = groups.total(x) / groups.sizes
    deviations = x - groups.spread(rough)
    error = groups.total(deviations) / groups.sizes
    deviations -= groups.spread(error)
    centre = rough + error
    spread = np.sqrt(groups.total(deviations * deviations) / (groups.sizes - 1))
    spread[groups.sizes < 2] = np.nan
    return centre, beyond_rounding(spread, centre), deviations


def beyond_rounding(spread: Floats, centre: Floats) -> Floats:
    """The spread, or 0 where rounding error in values of this size could explain it."""
    return np.where(spread <= ROUNDING * np.abs(centre), 0.0, spread)


def median(groups: Groups, x: Floats) -> Floats:
    """Each group's median."""
    return groups.sorted(x).quantile(0.5)


def median_and_mad(groups: Groups, x: Floats) -> tuple[Floats, Floats]:
    """Each group's median and its median absolute deviation, scaled to estimate an SD."""
    centre = median(groups, x)
    return centre, beyond_rounding(MAD_TO_SD * median(groups, np.abs(x - groups.spread(centre))), centre)


def quartiles_and_iqr(groups: Groups, x: Floats) -> tuple[Floats, Floats, Floats]:
    """Each group's lower and upper quartile, and the distance between them."""
    ascending = groups.sorted(x)
    lower, upper = ascending.quantile(0.25), ascending.quantile(0.75)
    return lower, upper, beyond_rounding(upper - lower, upper)


def z_scores(groups: Groups, x: Floats) -> Floats:
    """For each row; NaN in a group with no spread."""
    _, spread, deviations = moments(groups, x)
    deviations /= groups.spread(np.where(spread > 0, spread, np.nan))
    return deviations


def _trimmed_mean(groups: Groups, x: Floats, share: float) -> Floats:
    result = np.full(groups.count, np.nan)
    for members, rows in groups.blocks():
        size = rows.shape[1]
        cut = min(int(round(size * share, 9)), (size - 1) // 2)
        result[members] = np.sort(x[rows])[:, cut : size - cut].mean(axis=1)
    return result


def _skewness(groups: Groups, x: Floats) -> Floats:
    """G1, as SPSS and JASP report it."""
    n, z = groups.sizes.astype(float), z_scores(groups, x)
    return np.where(n > 2, groups.total(z * z * z) * n / ((n - 1) * (n - 2)), np.nan)


def _kurtosis(groups: Groups, x: Floats) -> Floats:
    """G2, as SPSS and JASP report it."""
    n, squares = groups.sizes.astype(float), z_scores(groups, x) ** 2
    excess = (groups.total(squares * squares) * n * (n + 1) / (n - 1) - 3 * (n - 1) ** 2) / ((n - 2) * (n - 3))
    return np.where(n > 3, excess, np.nan)


def _shapiro_p(groups: Groups, x: Floats) -> Floats:
    """Infinite, and so an error, for a group that is too large for the test."""
    from scipy.stats import shapiro

    result, z = np.where(groups.sizes > MOST_SHAPIRO_VALUES, np.inf, np.nan), z_scores(groups, x)
    for members, rows in groups.blocks():
        if 3 <= rows.shape[1] <= MOST_SHAPIRO_VALUES:
            result[members] = shapiro(z[rows], axis=1).pvalue
    return result


def _correlation(groups: Groups, x: Floats, y: Floats) -> Floats:
    products = groups.total(z_scores(groups, x) * z_scores(groups, y))
    return groups.unless_empty(np.clip(products / (groups.sizes - 1), -1, 1))


def _slope(groups: Groups, y: Floats, x: Floats) -> Floats:
    _, spread, deviations = moments(groups, x)
    products = groups.total(deviations * moments(groups, y)[2])
    return np.where(spread > 0, products / (spread * spread * (groups.sizes - 1)), np.nan)


def _cells(groups: Groups, x: Floats) -> tuple[Groups, Groups]:
    """The groups divided by the values of `x`, and those cells grouped back again."""
    cells = groups.split([Column("number", x)])
    return cells, groups.take(cells.first_rows)


def _levene_p(groups: Groups, x: Floats, labels: Floats) -> Floats:
    cells, parents = _cells(groups, labels)
    distances = np.abs(x - median(cells, x)[cells.index])
    centres, _, deviations = moments(cells, distances)
    between = parents.total(cells.sizes * (centres - mean(groups, distances)[parents.index]) ** 2)
    inside = groups.total(deviations * deviations)
    df_between, df_inside = parents.sizes - 1, groups.sizes - parents.sizes
    has_spread = beyond_rounding(np.sqrt(inside / groups.sizes), groups.extreme(np.abs(x), np.maximum)) > 0
    ratio = between / df_between / (inside / df_inside)
    return np.where(has_spread & (df_between > 0), fdtrc(df_between, df_inside, ratio), np.nan)


def _longest_run(groups: Groups, x: Floats) -> Floats:
    index, values = groups.index[groups.order], x[groups.order]
    begins = np.ones(len(x), bool)
    begins[1:] = (index[1:] != index[:-1]) | (values[1:] != values[:-1])
    starts = np.flatnonzero(begins)
    lengths = np.diff(starts, append=len(x)).astype(float)
    return Groups(index[starts], groups.count).extreme(lengths, np.maximum)


def _first(groups: Groups, x: Floats) -> Floats:
    return np.append(x, np.nan)[groups.first_rows]


def _detection(groups: Groups, said_yes: Floats, signal: Floats, correction: str, sign: int) -> Floats:
    """z(hit rate) + sign × z(false-alarm rate): infinite if either is, and NaN without both kinds of trial."""
    scores = []
    for trials in (signal, 1 - signal):
        n, yeses = groups.total(trials), groups.total(trials * said_yes)
        if correction == "log_linear":
            rate = (yeses + 0.5) / (n + 1)
        else:
            rate = (np.clip(yeses, 0.5, n - 0.5) if correction == "half_trial" else yeses) / n
        scores.append(ndtri(np.where(n > 0, rate, np.nan)))
    hits, false_alarms = scores
    return np.where(np.isinf(np.abs(hits) + np.abs(false_alarms)), np.inf, hits + sign * false_alarms)


SUMMARIES: Mapping[str, Callable[..., Floats]] = {
    "count": lambda groups, x: groups.sizes.astype(float),
    "count_distinct": lambda groups, x: _cells(groups, x)[1].sizes.astype(float),
    "sum": lambda groups, x: groups.unless_empty(groups.total(x)),
    "mean": mean,
    "trimmed_mean": _trimmed_mean,
    "median": median,
    "quantile": lambda groups, x, share: groups.sorted(x).quantile(share),
    "min": lambda groups, x: groups.extreme(x, np.minimum),
    "max": lambda groups, x: groups.extreme(x, np.maximum),
    "first": _first,
    "last": lambda groups, x: _first(Groups(groups.index[::-1], groups.count), x[::-1]),
    "any": lambda groups, x: groups.extreme(x, np.maximum),
    "all": lambda groups, x: groups.extreme(x, np.minimum),
    "longest_run": _longest_run,
    "sd": lambda groups, x: moments(groups, x)[1],
    "variance": lambda groups, x: moments(groups, x)[1] ** 2,
    "mad": lambda groups, x: median_and_mad(groups, x)[1],
    "iqr": lambda groups, x: quartiles_and_iqr(groups, x)[2],
    "skewness": _skewness,
    "kurtosis": _kurtosis,
    "shapiro_p": _shapiro_p,
    "levene_p": _levene_p,
    "correlation": _correlation,
    "slope": _slope,
    "d_prime": lambda groups, said_yes, signal, correction: _detection(groups, said_yes, signal, correction, -1),
    "criterion": lambda groups, said_yes, signal, correction: _detection(groups, said_yes, signal, correction, 1) / -2,
}
