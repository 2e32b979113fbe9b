"""Observed effects, tests against any value, and alpha spending, against SciPy, R and published tables."""

import numpy as np
import pytest
from scipy import optimize
from scipy import stats as peers

from prereg import bayes_factor, priors, stats
from prereg.evidence.spending import nominal_alphas

ONE_PARAMETER = [
    stats.T(2.11, 25, 25),
    stats.T(-40, 3),
    stats.Estimate(3, 2, 7),
    stats.Mean(3, 2, 9, priors.Uniform(1, 5)),
    stats.Correlation(0.4, 30, 2),
    stats.Spearman(-0.6, 25),
    stats.Kendall(0.3, 40, 1.4),
    stats.Binomial(7, 30),
    stats.TwoProportions(10, 30, 25, 40),
    stats.MetaAnalysis([0.1, 0.9, 0.4], [0.2, 0.1, 0.3], "random", priors.HalfNormal(1)),
]


@pytest.mark.parametrize("statistic", ONE_PARAMETER, ids=lambda each: type(each).__name__)
@pytest.mark.parametrize("level", [0.9, 0.99])
def test_an_interval_ends_where_the_one_sided_tests_begin_to_reject(statistic, level):
    found = statistic.observed(level)
    assert found.lower < found.value < found.upper
    tails = statistic.classical("greater", found.lower).p, statistic.classical("less", found.upper).p
    assert tails == pytest.approx([(1 - level) / 2] * 2, rel=1e-5)


def test_intervals_match_scipy():
    found = stats.T(np.array([2.11, 0.0]), 25, 25).observed()
    assert found.value == pytest.approx([2.11 * (2 / 25) ** 0.5, 0])
    assert peers.nct.sf([2.11, 0], 48, found.lower * 12.5**0.5) == pytest.approx(0.025)
    x, y = np.random.default_rng(0).normal(size=(2, 20))
    pearson = peers.pearsonr(x, x + y)
    found = stats.Correlation(pearson.statistic, 20).observed()
    assert (found.lower, found.upper) == pytest.approx(pearson.confidence_interval())
    for k in (0, 7, 30):
        found = stats.Binomial(k, 30).observed()
        assert (found.lower, found.upper) == pytest.approx(peers.binomtest(k, 30).proportion_ci(), abs=1e-9)


def test_the_size_of_a_table_has_a_noncentral_interval():
    counts = [[30, 10, 5], [12, 20, 23]]
    found, chi_square = stats.Contingency(counts, "joint").observed(), peers.chi2_contingency(counts).statistic
    assert found.value == pytest.approx((chi_square / 100) ** 0.5)
    assert peers.ncx2.cdf(chi_square, 2, 100 * np.square([found.lower, found.upper])) == pytest.approx([0.975, 0.025])
    found = stats.Multinomial([10, 10, 10], [1, 1, 1]).observed()
    assert (found.value, found.lower) == (0, 0)


@pytest.mark.parametrize("table", [[[3, 1997], [20, 39980]], [[0, 4], [3, 1]], [[9, 1], [200, 3]], [[1, 8], [6, 2]]])
@pytest.mark.parametrize("direction", [None, "greater", "less"])
def test_a_sparse_table_gets_fishers_test(table, direction):
    expected = peers.fisher_exact(table, direction or "two-sided").pvalue
    (a, b), (c, d) = table
    assert stats.TwoProportions(a, a + b, c, c + d).classical(direction).p == pytest.approx(expected)
    assert stats.Contingency(table, "fixed_rows").classical(direction).p == pytest.approx(expected)


def test_equal_rare_rates_do_not_favour_h1():
    # From a dense grid over the baseline and the log odds ratio.
    counts, prior = (1, 2000, 20, 40_000), priors.Normal(0, 1)
    assert bayes_factor(stats.TwoProportions(*counts), prior).log_bf10 == pytest.approx(-0.341, abs=1e-3)
    narrow = stats.TwoProportions(*counts, baseline=priors.Normal(0, 1))
    assert bayes_factor(narrow, prior).log_bf10 == pytest.approx(1.146, abs=1e-3)


@pytest.mark.parametrize("seed", range(6))
def test_reml_with_knapp_and_hartungs_test(seed):
    rng = np.random.default_rng(seed)
    errors = rng.uniform(0.05, 0.5, 4 + 3 * seed)
    y, k = rng.normal(0.3, np.hypot(errors, 0.1 * seed)), len(errors)

    def fit(tau):
        w = 1 / (errors**2 + tau**2)
        mean = w @ y / w.sum()
        return -np.log(w).sum() + np.log(w.sum()) + w @ (y - mean) ** 2, mean, w

    tau = optimize.minimize_scalar(lambda tau: fit(tau)[0], bounds=(0, 3), options={"xatol": 1e-10}).x
    _, mean, w = fit(tau)
    se = max(np.sqrt(w @ (y - mean) ** 2 / (k - 1)), 1.959964 / peers.t.ppf(0.975, k - 1)) / np.sqrt(w.sum())
    statistic = stats.MetaAnalysis(y, errors, "random", priors.HalfNormal(0.3))
    assert statistic.classical().p == pytest.approx(2 * peers.t.sf(abs(mean) / se, k - 1), rel=1e-4)
    found = statistic.classical_heterogeneity()
    assert found.spread == pytest.approx(tau, abs=1e-5)
    assert found.prediction == pytest.approx(peers.t.interval(0.95, k - 2, mean, np.hypot(tau, se)), abs=1e-4)
    wald = stats.MetaAnalysis(y, errors, "random", priors.HalfNormal(0.3), "reml").classical()
    assert wald.value == pytest.approx(mean * w.sum() ** 0.5, rel=1e-4)


@pytest.mark.parametrize(
    ("kind", "bounds"),
    [("obrien_fleming", [4.877, 3.357, 2.680, 2.290, 2.031]), ("pocock", [2.438, 2.427, 2.410, 2.397, 2.386])],
)
def test_five_equal_looks_have_the_published_bounds(kind, bounds):
    alphas = nominal_alphas(kind, 0.05, np.arange(1, 6) / 5, two_sided=True)
    assert peers.norm.isf(alphas / 2) == pytest.approx(bounds, abs=6e-4)


@pytest.mark.parametrize("kind", ["obrien_fleming", "pocock"])
@pytest.mark.parametrize("two_sided", [False, True])
def test_many_uneven_looks_together_spend_alpha(kind, two_sided):
    sizes = np.array([*range(10, 40), 41, 120, 121, 200])
    steps = np.random.default_rng(1).normal(0, np.sqrt(np.diff(sizes, prepend=0)), (100_000, len(sizes)))
    z, alphas = steps.cumsum(axis=1) / np.sqrt(sizes), nominal_alphas(kind, 0.05, sizes / 200, two_sided)
    crossed = (np.abs(z) if two_sided else z) >= peers.norm.isf(alphas / (1 + two_sided))
    assert crossed.any(axis=1).mean() == pytest.approx(0.05, abs=0.002)
    assert nominal_alphas(kind, 0.05, sizes[:31] / 200, two_sided) == pytest.approx(alphas[:31], rel=1e-5)
