"""Expected values are from R's aov, anova.mlm and mauchly.test, or from SciPy's t tests."""

import numpy as np
import pytest
from scipy import stats as peer

from prereg import priors, stats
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


def patients_and_controls(trials=1):
    data = study(7, 36, trials=trials).assign(a=lambda d: np.where(d.id.str[2:].astype(int) < 8, "a0", "a1"))
    return data.assign(y=np.where(data.a == "a0", 3 * (data.y - 500) + 500, data.y))


@pytest.mark.parametrize("trials", [1, 3])
@pytest.mark.parametrize(("term", "weights"), [("a", [0.5, 0.5]), ("a:b", [1, -1])])
def test_groups_of_a_mixed_design_get_welchs_test_of_each_participants_score(term, weights, trials):
    data = patients_and_controls(trials)
    scores = data.pivot_table("y", ["a", "id"], "b") @ weights
    welch = peer.ttest_ind(scores["a0"], scores["a1"], equal_var=False)
    others = [each for each in FIXED if each != term]
    found = stats.ModelComparison(data, "y", [term], others, RANDOM[: trials + 2], variances="checked")
    assert (found.classical().value, found.classical().df[1]) == pytest.approx((welch.statistic**2, welch.df))
    assert (found.observed().lower, found.observed().upper) == pytest.approx(tuple(welch.confidence_interval()))


def test_groups_in_a_mixed_design_weigh_as_their_scaled_data_do():
    """By matrices: a group's whole covariance, of noise and of participants, is in proportion to its variance."""
    data = patients_and_controls().query("c == 'c0'")
    found = stats.ModelComparison(data, "y", ["a"], random=["id"], variances="unequal")
    own = data.groupby(["a", "id"]).y.mean().groupby("a").var()
    sd, group = np.sqrt(own[data.a] / own.mean()).to_numpy(), np.where(data.a == "a0", 1, -1) / 2**0.5
    y, one, same = data.y.to_numpy(), np.ones(len(data)), data.id.to_numpy()[:, None] == data.id.to_numpy()

    def log_marginal(g_people, g_effect):
        covariance = np.outer(sd, sd) * (np.eye(len(y)) + g_people * same) + g_effect * np.outer(group, group)
        (a, b), (_, c) = np.array([one, y]) @ np.linalg.solve(covariance, np.array([one, y]).T)
        return -(np.linalg.slogdet(covariance)[1] + np.log(a) + (len(y) - 1) * np.log(c - b**2 / a)) / 2

    people, effect = np.exp(np.linspace(-4, 5, 19)), np.exp(np.linspace(-6, 14, 41))
    mass = [peer.invgamma.pdf(g, 0.5, scale=r**2 / 2) * g for g, r in ((people, 1), (effect, 0.5))]
    null = np.array([log_marginal(g, 0) for g in people])
    full = np.array([[log_marginal(g, h) for h in effect] for g in people])
    expected = mass[0] @ np.exp(full - null.max()) @ mass[1] / 2 / (mass[0] @ np.exp(null - null.max()))
    assert found.weigh(priors.G()).log_bf10 == pytest.approx(np.log(expected), abs=2e-3)


def test_a_repeated_measure_has_no_groups_to_weigh():
    assert stats.ModelComparison(patients_and_controls(), "y", ["b"], ["a"], ["id"], variances="unequal").groups is None
