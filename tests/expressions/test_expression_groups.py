"""Summaries and windows against one group at a time in plain Python, pandas or SciPy."""

import itertools
import statistics

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from prereg.errors import InputError
from support.steps import contents, derived, run, table_of, trials

Z = statistics.NormalDist().inv_cdf


def varied(function, least):
    return lambda x: function(x) if len(x) >= least and len(set(x)) > 1 else None


SUMMARIES = {
    "mean(rt": statistics.fmean,
    "sum(rt": sum,
    "median(rt": statistics.median,
    "min(rt": min,
    "max(rt": max,
    "first(rt": lambda x: x[0],
    "last(rt": lambda x: x[-1],
    "sd(rt": lambda x: statistics.stdev(x) if len(x) > 1 else None,
    "variance(rt": lambda x: statistics.variance(x) if len(x) > 1 else None,
    "mad(rt": lambda x: 1.4826 * stats.median_abs_deviation(x),
    "iqr(rt": lambda x: np.subtract(*np.quantile(x, [0.75, 0.25])),
    "quantile(rt, 0.9": lambda x: np.quantile(x, 0.9),
    "trimmed_mean(rt, 0.2": lambda x: stats.trim_mean(x, 0.2),
    "skewness(rt": varied(lambda x: pd.Series(x).skew(), 3),
    "kurtosis(rt": varied(lambda x: pd.Series(x).kurt(), 4),
    "shapiro_p(rt": varied(lambda x: stats.shapiro(x).pvalue, 3),
    "longest_run(rt > 400": lambda x: max(len(list(run)) for _, run in itertools.groupby(v > 400 for v in x)),
    "any(rt > 900": lambda x: max(x) > 900,
    "all(rt > 200": lambda x: min(x) > 200,
}


def rows_by_group(cells, by):
    groups = {}
    for row in range(len(cells["rt"])):
        groups.setdefault(tuple(cells[name][row] for name in by), []).append(row)
    return groups.values()


@pytest.mark.parametrize("by", [[], ["id"], ["block", "id", "condition"], ["condition"]])
@pytest.mark.parametrize("call", SUMMARIES)
def test_summaries(call, by):
    table = trials(len(call))
    cells, expected = contents(table), [None] * len(table)
    for rows in rows_by_group(cells, by):
        chosen = [cells["rt"][row] for row in rows if cells["correct"][row] and cells["rt"][row] is not None]
        result = SUMMARIES[call](chosen) if chosen else None
        for row in rows:
            expected[row] = result
    tolerance = 1e-6 if "shapiro" in call else 1e-11
    found = derived(f"{call}, where=correct)", table, by)
    np.testing.assert_allclose(np.array(found, float), np.array(expected, float), rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("by", [["id"], ["id", "condition"]])
@pytest.mark.parametrize(
    ("text", "window"),
    [
        ("lag(rt)", lambda rt: rt.shift()),
        ("lead(rt, 2)", lambda rt: rt.shift(-2)),
        ("position()", lambda rt: rt.cumcount() + 1),
        ("rank(rt)", lambda rt: rt.rank()),
        ("running_sum(rt)", lambda rt: rt.cumsum()),
        ("z_score(rt)", lambda rt: rt.transform(lambda x: (x - x.mean()) / (x.std() or np.nan))),
        ("count_distinct(rt)", lambda rt: rt.transform("nunique")),
    ],
)
def test_windows(text, window, by):
    table = trials(3)
    frame = pd.DataFrame(contents(table))
    found = np.array(derived(text, table, by), float)
    np.testing.assert_allclose(found, window(frame.groupby(by, dropna=False).rt), rtol=1e-11, atol=1e-12)


def test_a_window_with_where_sees_only_the_chosen_rows():
    table = table_of(x=[5, 6, 7, 8], ok=[True, False, None, True])
    assert derived("lag(x, where=ok)", table) == [None, None, None, 5]
    assert derived("position(where=ok)", table) == [1, None, None, 2]


@pytest.mark.parametrize("size", [3, 4, 5, 6, 11, 12, 50, 5000])
def test_shapiro_wilk_on_each_side_of_its_breaks(size):
    x = np.random.default_rng(size).standard_t(20, size)
    assert derived("shapiro_p(x)", table_of(x=x))[0] == pytest.approx(stats.shapiro(x).pvalue, rel=2e-5)


def test_shapiro_wilk_is_not_extrapolated():
    with pytest.raises(InputError, match="at most 5,000"):
        derived("shapiro_p(x)", table_of(x=range(5001)))


def test_summaries_of_two_columns():
    random = np.random.default_rng(1)
    x, y, group = random.normal(size=60), random.normal(size=60), random.integers(0, 3, 60)
    table = table_of(x=[*x, None, 1], y=[*y, 1, None], g=[*group, 1, None])
    assert derived("correlation(x, y)", table)[0] == pytest.approx(statistics.correlation(x, y))
    assert derived("slope(y, x)", table)[0] == pytest.approx(statistics.linear_regression(x, y).slope)
    levene = stats.levene(*(x[group == g] for g in range(3)), center="median")
    assert derived("levene_p(x, g)", table)[0] == pytest.approx(levene.pvalue)


@pytest.mark.parametrize(
    ("correction", "hits", "alarms"), [("log_linear", 4.5 / 5, 1.5 / 6), ("half_trial", 3.5 / 4, 0.2)]
)
def test_signal_detection(correction, hits, alarms):
    table = table_of(yes=[True] * 5 + [False] * 4, old=[True] * 4 + [False] * 5)
    assert derived(f'd_prime(yes, old, "{correction}")', table)[0] == pytest.approx(Z(hits) - Z(alarms))
    assert derived(f'criterion(yes, old, correction="{correction}")', table)[0] == pytest.approx(
        -(Z(hits) + Z(alarms)) / 2
    )
    assert derived(f'd_prime(yes, old, "{correction}", where=old)', table)[0] is None
    with pytest.raises(InputError, match="rate is 0 or 1"):
        derived('d_prime(yes, old, "none")', table)


def test_one_huge_group_among_many_small_ones():
    random = np.random.default_rng(2)
    group = random.permutation(np.r_[np.zeros(3000), np.arange(1000).repeat(2) * 1e6 + 0.5])
    x = random.normal(size=len(group))
    expected = pd.Series(x).groupby(group).transform("median")
    np.testing.assert_allclose(derived("median(x)", table_of(x=x, g=group), ["g"]), expected, atol=1e-15)


@pytest.mark.parametrize("size", [3, 7, 1000])
def test_equal_values_have_exactly_their_mean_and_no_spread(size):
    table = table_of(x=[0.1] * size, g=[1] * size)
    for by in ([], ["g"]):
        assert [derived(text, table, by)[0] for text in ("mean(x)", "sd(x)", "z_score(x)")] == [0.1, 0, None]


def test_spread_is_exact_far_from_zero():
    assert derived("sd(x)", table_of(x=[1e12 + 1, 1e12 + 2, 1e12 + 3]))[0] == 1


def test_a_share_or_quantile_on_its_threshold_is_not_below_it():
    table = table_of(id=["a"] * 20, correct=[True] * 17 + [False] * 3)
    assert len(run(table, "{do: exclude_participants, when: mean(correct) < 0.85}").table) == 20
    assert derived("quantile(x, 0.07)", table_of(x=range(101)))[0] == 7
