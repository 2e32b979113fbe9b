"""Expected values are from R's aov, anova.mlm and mauchly.test, or from SciPy's t tests."""

import numpy as np
import pytest
from scipy import stats as peer

from prereg import stats
from prereg.evidence.linear.classical import Contrasts
from support.model_designs import study

FIXED = ["a", "b", "c", "a:b", "a:c", "b:c", "a:b:c"]
RANDOM = ["id", "id:b", "id:c", "id:b:c"]


def groups_of_six_and_seven():
    data = study(5, 14, trials=2, slopes=0)
    data["y"] += 25 * (data.c == "c2") * np.sin(data.id.str[2:].astype(int) ** 2)
    return data[data.id != "id0"]


def anova(term, **keys):
    others = [each for each in FIXED if each != term]
    return stats.ModelComparison(groups_of_six_and_seven(), "y", [term], others, RANDOM, **keys)


@pytest.mark.parametrize(
    ("term", "value", "df"),
    [("a", 3.342376205, (1, 11)), ("a:b", 1.967779098, (1, 11)), ("a:c", 0.7113301483, (2, 22))],
)
def test_a_balanced_design_has_the_exact_anova_also_where_a_variance_is_estimated_as_0(term, value, df):
    found = anova(term).classical()
    assert (found.value, found.df) == (pytest.approx(value, rel=1e-8), df)


def test_degrees_of_freedom_are_whole_numbers_however_many():
    assert stats.ModelComparison(study(1, 198), "y", ["c"], random=["id"]).classical().df == (2, 198 * 5 - 2)


def test_greenhouse_geisser():
    statistic = anova("a:c", greenhouse_geisser="id")
    assert statistic.sphericity("id") == pytest.approx((0.9865, 0.9334112), abs=5e-5)
    assert statistic.classical().p == pytest.approx(0.50026667, abs=1e-7)
    assert anova("a:b").sphericity("id") is anova("a").sphericity("id") is None


def test_the_observed_difference_is_that_of_the_paired_test():
    data = study(2, 12, trials=3)
    means = data.pivot_table("y", "id", "b")
    paired = peer.ttest_rel(means.b0, means.b1)
    statistic = stats.ModelComparison(data, "y", ["b"], random=["id", "id:b"])
    found = statistic.observed()
    assert (found.value, found.lower, found.upper) == pytest.approx(
        ((means.b0 - means.b1).mean(), *paired.confidence_interval())
    )
    assert found.symbol == "b0 − b1"
    moved = peer.ttest_1samp(means.b0 - means.b1, -30, alternative="greater")
    assert statistic.classical("greater", -30).p == pytest.approx(moved.pvalue)


def test_the_observed_slope_is_that_of_least_squares():
    data = study(2, 12)
    line = peer.linregress(data.x, data.y)
    assert stats.ModelComparison(data, "y", ["x"]).poolable() == pytest.approx((line.slope, line.stderr))


def test_partial_eta_squared_inverts_the_noncentral_f():
    found = Contrasts(np.full(3, 3.5**0.5), np.eye(3), 60).partial_eta_squared(0.95)
    assert (found.value, found.lower, found.upper) == pytest.approx(
        (10.5 / 70.5, 0.00224548822, 0.2831488195), abs=1e-7
    )
    huge = Contrasts(np.full(3, 300.0), np.eye(3), 6000).partial_eta_squared(0.95)
    assert huge.value - 0.002 < huge.lower < huge.value < huge.upper < huge.value + 0.002


def test_an_order_observes_its_highest_minus_its_lowest_levels():
    data = study(2, 12)
    means, found = data.groupby("c").y.mean(), stats.Ordering(data, "y", "c", "c2 > c1, c0").observed()
    assert (found.value, found.symbol) == (pytest.approx(means.c2 - (means.c0 + means.c1) / 2), "c2 − c1, c0")


@pytest.mark.parametrize("groups", [2, 3, 5])
def test_unequal_variances_give_welchs_anova(groups):
    rng = np.random.default_rng(groups)
    each = [rng.normal(at / 3, 1 + at, 20 - 3 * at) for at in range(groups)]
    data = {"y": np.concatenate(each), "a": [f"g{at}" for at, own in enumerate(each) for _ in own]}
    # Welch (1951)
    n, means, w = np.array([(len(y), y.mean(), len(y) / y.var(ddof=1)) for y in each]).T
    doubt = np.sum((1 - w / w.sum()) ** 2 / (n - 1)) / (groups**2 - 1)
    f = w @ (means - np.average(means, weights=w)) ** 2 / (groups - 1) / (1 + 2 * (groups - 2) * doubt)
    found = stats.ModelComparison(data, "y", ["a"], variances="unequal").classical()
    assert (found.value, *found.df) == pytest.approx((f, groups - 1, 1 / (3 * doubt)))


def test_an_interaction_with_unequal_variances_is_welchs_contrast_of_its_cells():
    rng, sizes = np.random.default_rng(0), [7, 30, 12, 25]
    each = [rng.normal(0, sd, n) for sd, n in zip([3, 1, 2, 1], sizes, strict=True)]
    data = {"y": np.concatenate(each), "a": np.repeat(list("ppqq"), sizes), "b": np.repeat(list("rsrs"), sizes)}
    parts = np.array([y.var(ddof=1) / len(y) for y in each])
    t = np.array([1, -1, -1, 1]) @ [y.mean() for y in each] / np.sqrt(parts.sum())
    found = stats.ModelComparison(data, "y", ["a:b"], ["a", "b"], variances="checked").classical()
    assert (found.value, found.df[1]) == pytest.approx((t**2, parts.sum() ** 2 / (parts**2 @ (1 / np.add(sizes, -1)))))
