"""Defaults on data as they really come: ties, counts, trials within people, yes/no answers and unequal variances."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as peers

import prereg
from prereg.errors import NotComputableError
from prereg.methods.shared.rounding import merged
from support.design_plans import CAUCHY, KENDALL, PEARSON, dataset, hypothesis, plan_of, plan_text

FLAT = {"family": "beta", "a": 1, "b": 1}
G = {"family": "g"}
TWO = {"type": "two_groups", "outcome": "y", "group": "g", "levels": ["a", "b"], "units": "standardized"}
KINDS = {"f": "number", "i": "number", "b": "boolean"}


@pytest.fixture
def run(tmp_path):
    def results(test, h1=CAUCHY, *more, plan=None, **columns):
        frame = pd.DataFrame(columns)
        declared = {name: {"type": KINDS.get(frame[name].dtype.kind, "category")} for name in frame}
        data = {"columns": declared} | ({"participant": "id"} if "id" in frame else {})
        text = plan_text(hypothesis(test, h1), *more, data=data, threshold=10, **plan or {})
        (tmp_path / "plan.yaml").write_text(text)
        return prereg.Study(tmp_path / "plan.yaml").run(frame, dry_run=True).hypotheses[-1]

    return results


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 1)), min_size=4, max_size=30))
def test_kendalls_p_counts_ties_at_every_look_and_with_anyone_left_out(pairs):
    x, y = np.array([(0, 0), (0, 0), (1, 1), (1, 1), *pairs]).T
    test, table = plan_of(hypothesis(KENDALL, FLAT)).hypotheses[0].test, dataset(x=x, y=y).main

    def p(rows):
        return peers.kendalltau(x[rows], y[rows], method="asymptotic").pvalue

    assert test.reduce(table).classical().p == pytest.approx(p(slice(None)))
    ends = np.arange(4, len(x))
    assert test.reduce_first(table, ends).statistics.classical().p == pytest.approx([p(slice(end)) for end in ends])
    others = [p(np.arange(len(x)) != row) for row in range(len(x))]
    assert test.reduce_without_each(table).statistics.classical().p == pytest.approx(others)


def test_kendalls_bayes_factor_on_two_yes_no_items_is_near_that_of_their_table(run):
    x, y = np.repeat([[0, 1, 0, 1], [0, 1, 1, 0]], [58, 58, 42, 42], axis=1)
    found, tau = run(KENDALL, FLAT, x=x, y=y), np.linspace(-1, 1, 4001)
    assert found.classical.p == pytest.approx(0.0240, abs=1e-4)
    # For two even splits, tau-b is the correlation φ, whose variance under H0 is 1 / (n - 1).
    ratio = peers.norm.pdf(0.16, tau, 199**-0.5) / peers.norm.pdf(0.16, 0, 199**-0.5)
    assert found.log_bf10 == pytest.approx(
        np.log(np.trapezoid(ratio * np.pi / 4 * np.cos(np.pi * tau / 2), tau)), abs=0.02
    )


def test_spearmans_correlation(run):
    x, noise = np.random.default_rng(0).normal(size=(2, 40))
    y, rho = np.round(np.exp(x + noise)), np.linspace(-1, 1, 4001)[1:-1]
    found, expected = run(PEARSON | {"method": "spearman"}, FLAT, x=x, y=y), peers.spearmanr(x, y)
    assert (found.observed.value, found.classical.p) == pytest.approx((expected.statistic, expected.pvalue))
    heights = peers.norm.pdf(np.arctanh(expected.statistic), np.arctanh(rho), np.sqrt((1 + rho**2 / 2) / 37))
    assert found.log_bf10 == pytest.approx(np.log(np.trapezoid(heights / 2, rho) / heights[1999]), abs=1e-5)
    assert run(PEARSON | {"method": "spearman"}, FLAT, x=x, y=np.exp(x)).evidence == "h1"


def test_two_rates_from_four_counts(run):
    baseline = {"family": "normal", "mean": 0, "sd": 1}
    test = {"type": "two_proportions", "outcome": "hit", "group": "g", "levels": ["a", "b"], "baseline": baseline}
    found = run(test | {"count": "k"}, baseline, g=list("aabb"), hit=[True, False] * 2, k=[30, 70, 45, 55])
    assert found.log_bf10 == pytest.approx(0.967419, abs=1e-5)  # From a grid.
    assert found.observed.value == pytest.approx(np.log(30 * 55 / 70 / 45))


def test_pooled_trials_are_found_and_each_participants_rate_is_tested_beside(run):
    hits = np.round(peers.norm.ppf((np.arange(30) + 0.5) / 30, 22.2, 7.5))
    test, hit = {"type": "binomial", "outcome": "hit", "against": 0.5}, (np.arange(40) < hits[:, None]).ravel()
    found = run(test, FLAT, id=np.repeat([f"p{at}" for at in range(30)], 40), hit=hit)
    assert (found.evidence, found.beside[0].evidence, found.contested) == ("h1", "inconclusive", True)
    assert found.beside[0].p == pytest.approx(peers.ttest_1samp(hits / 40, 0.5).pvalue)
    assert not run(test, FLAT, hit=hit).warnings


def test_a_yes_no_outcome_has_its_counts_tested_beside(run):
    y, g = np.repeat([2, 1, 2, 1], [2, 18, 3, 397]), np.repeat(["a", "b"], [20, 400])
    found = run(TWO | {"variances": "equal"}, y=y, g=g)
    assert found.beside[0].log_bf10 < found.log_bf10 - 2
    assert found.beside[0].p == pytest.approx(peers.fisher_exact([[2, 18], [3, 397]]).pvalue)
    x, y = np.repeat([[1, 0, 1, 0], [0, 1, 1, 0]], [7, 1, 10, 12], axis=1)
    found = run({"type": "paired", "outcomes": ["x", "y"], "units": "raw"}, x=x, y=y)
    assert found.beside[0].p == pytest.approx(peers.binomtest(7, 8).pvalue)


def lopsided(seed=3):
    g = np.repeat(["a", "b"], [20, 80])
    return np.random.default_rng(seed).normal(0, np.where(g == "a", 3, 1)), g


def test_unequal_variances_in_unequal_groups_get_welchs_test(run):
    y, g = lopsided()
    welch, student = (peers.ttest_ind(y[:20], y[20:], equal_var=each).pvalue for each in (False, True))
    for test in (TWO, TWO | {"variances": "unequal"}):
        found = run(test, y=y, g=g)
        assert (found.classical.p, found.beside) == (pytest.approx(welch), ())
    sd = np.sqrt((y[:20].var(ddof=1) + y[20:].var(ddof=1)) / 2)
    assert found.observed.value == pytest.approx((y[:20].mean() - y[20:].mean()) / sd)
    found = run(TWO | {"variances": "equal"}, y=y, g=g)
    assert (found.classical.p, found.beside[0].p) == pytest.approx((student, welch))
    assert run(TWO, y=y[:40], g=g[:40]).classical.p == pytest.approx(peers.ttest_ind(y[:20], y[20:40]).pvalue)


def test_a_small_group_at_the_ceiling_is_not_taken_to_be_precise(run):
    y, g = np.repeat([5, 4, 5, 4, 3, 1], [19, 1, 55, 15, 6, 4]), np.repeat(["a", "b"], [20, 80])
    assert peers.ttest_ind(y[:20], y[20:], equal_var=False).pvalue < 0.001
    assert run(TWO, y=y, g=g).classical.p == pytest.approx(peers.ttest_ind(y[:20], y[20:]).pvalue)


def test_a_linear_model_an_order_and_ranks_allow_for_unequal_variances(run):
    y, g = lopsided()
    welch, model = peers.ttest_ind(y[:20], y[20:], equal_var=False), {"outcome": "y", "effect": ["g"]}
    assert run({"type": "model_comparison", **model}, G, y=y, g=g).classical.p == pytest.approx(welch.pvalue)
    found = run({"type": "model_comparison", **model, "variances": "equal"}, G, y=y, g=g)
    assert found.beside[0].p == pytest.approx(welch.pvalue)
    found = run({"type": "ordering", "outcome": "y", "group": "g", "order": "a > b"}, G, y=y, g=g).observed
    assert (found.lower, found.upper) == pytest.approx(welch.confidence_interval())
    ranks = {"type": "rank_sum", "outcome": "y", "group": "g", "levels": ["a", "b"]}
    assert run(ranks, y=y, g=g).classical.p == pytest.approx(peers.brunnermunzel(y[:20], y[20:]).pvalue)


@given(st.integers(0, 1000), st.integers(2, 30), st.integers(2, 30), st.sampled_from([1, 3]))
def test_each_look_and_each_participant_left_out_is_checked_like_a_whole_sample(seed, first, second, sd):
    rng = np.random.default_rng(seed)
    g = rng.permutation(np.repeat([0, 1], [first, second]))
    y = 100 - np.where(g, 1, sd) * (rng.exponential(size=len(g)) ** 2 - 2.5)
    test = plan_of(hypothesis(TWO | {"variances": "checked", "skew": "checked"})).hypotheses[0].test
    table, rows = dataset(y=y, g=g).main, np.arange(len(g))
    for series, kept in (
        (test.reduce_first(table, rows + 1), [rows <= row for row in rows]),
        (test.reduce_without_each(table), [rows != row for row in rows]),
    ):
        singly = [test.reduce(table.take(each)).classical().p for each in np.array(kept)[series.computable]]
        assert series.statistics.classical().p == pytest.approx(singly)


def test_a_yes_no_contrast_has_that_of_the_log_odds_beside(run):
    hits, g = np.array([12, 3, 4]), np.repeat(list("abc"), 50)
    y = np.concatenate([np.arange(50) < k for k in hits]).astype(float)
    test = {"type": "contrast", "outcome": "y", "group": "g", "weights": {"a": 2, "b": -1, "c": -1}, "units": "raw"}
    yes, no = hits + 0.5, 50.5 - hits
    z = np.log(yes / no) @ [2, -1, -1] / np.sqrt((1 / yes + 1 / no) @ [4, 1, 1])
    assert run(test, y=y, g=g).beside[0].p == pytest.approx(2 * peers.norm.sf(z))


def test_a_fixed_effect_meta_analysis_of_studies_that_differ_has_the_random_one_beside(run):
    test = {"type": "meta_analysis", "estimate": "d", "se": "se", "model": "fixed"}
    d, se = np.array([0.9, -0.2, 0.5, 0.1, -0.1]), np.full(5, 0.1)
    found = run(test, d=d, se=se)
    # With equal standard errors, Knapp and Hartung's test is the t test of the estimates.
    assert (found.evidence, found.beside[0].differs) == ("h1", True)
    assert found.beside[0].p == pytest.approx(peers.ttest_1samp(d, 0).pvalue)
    assert not run(test, d=d / 10, se=se).warnings


def test_pooled_correlations_are_named_and_turned_back(run):
    x, noise = np.random.default_rng(1).normal(size=(2, 200))
    lab, y = np.tile(list("ABCD"), 50), 0.85 * x + 0.5 * noise
    pooled = {"type": "meta_analysis", "of": "H1", "model": "fixed"}
    found = run(PEARSON, FLAT, hypothesis(pooled, id="H2"), plan={"split_by": "lab"}, x=x, y=y, lab=lab)
    z = np.mean([np.arctanh(np.corrcoef(x[lab == one], y[lab == one])[0, 1]) for one in "ABCD"])
    rows = {name: value for name, value, *_ in found.listings[0].rows}
    assert (rows["Mean effect"], rows["Mean effect, as r"]) == pytest.approx((z, np.tanh(z)))


def test_tables_are_pooled_and_the_heterogeneity_prior_is_varied(run):
    rng, lab = np.random.default_rng(2), np.repeat(list("ABCD"), 60)
    x, hit = rng.random((2, 240)) < 0.5
    test = {"type": "contingency", "rows": "x", "columns": "hit", "sampling": "joint"}
    pooled = {"type": "meta_analysis", "of": "H1", "model": "random"}
    half, usual = ({"heterogeneity": {"family": "half_normal", "sd": sd}} for sd in (0.2, 0.4))
    found, narrower = (
        run(
            test,
            {"family": "dirichlet"},
            hypothesis(pooled | keys, id="H2"),
            plan={"split_by": "lab"},
            x=x,
            hit=hit,
            lab=lab,
        )
        for keys in (usual, half)
    )
    assert found.variants[0].log_bf10 == pytest.approx(narrower.log_bf10)
    first = peers.contingency.odds_ratio(pd.crosstab(x[:60], hit[:60]), kind="sample").statistic
    assert found.listings[-1].rows[0][1] == pytest.approx(np.log(first))


@pytest.mark.parametrize("formula", ["(a - b) / 3", "a - b - 0.1", "(a + 1e5) - (b + 1e5)"])
@pytest.mark.parametrize(
    "test", [{"type": "one_sample", "outcome": "y", "units": "standardized"}, TWO, PEARSON, KENDALL]
)
def test_a_derived_outcome_that_varies_only_by_rounding_gives_no_number(run, formula, test):
    a, steps = np.array([101.2, 102.4, 103.8, 104.3, 106.0, 106.5]), [{"do": "derive", "columns": {"y": formula}}]
    with pytest.raises(NotComputableError, match="does not vary"):
        run(test, plan={"steps": steps}, a=a, b=np.round(a - 0.1, 1), x=np.arange(6), g=list("ababab"))


@pytest.mark.parametrize(
    "values", [1.7e12 + np.arange(9), 1e-15 * np.array([1.3, 2.7]), 1 + 1e-7 * np.arange(9), 1e3 + 1e-7 * np.arange(99)]
)
def test_real_differences_are_not_taken_for_rounding(values):
    assert merged(values).tolist() == values.tolist()


@given(st.lists(st.integers(-2000, 2000)), st.sampled_from([1, 4, 10, 1000]))
def test_numbers_as_people_write_them_are_never_merged(whole, divisor):
    values = np.array([-1, 0, 1, *whole]) / divisor
    assert merged(values).tolist() == values.tolist()


def test_rare_answers_get_a_prior_that_expects_them_to_be_rare(run):
    counts, shares = np.array([170, 20, 10]), np.array([95, 4, 1])
    test = {"type": "multinomial", "outcome": "g", "proportions": dict(zip("abc", shares.tolist(), strict=True))}
    g, null = np.repeat(list("abc"), counts), peers.multinomial.logpmf(counts, 200, shares / 100)
    centred, even = (peers.dirichlet_multinomial.logpmf(counts, [first, 1, 1], 200) - null for first in (38, 1))
    assert run(test, {"family": "dirichlet"}, g=g).log_bf10 == pytest.approx(centred)
    found = run(test, {"family": "dirichlet", "concentration": 1}, g=g)
    assert (found.log_bf10, found.beside[0].log_bf10) == pytest.approx((even, centred))
    assert not run(test | {"proportions": {"a": 2, "b": 1}}, {"family": "dirichlet"}, g=list("aabab")).warnings


@pytest.mark.parametrize(
    ("rows", "columns", "sampling"), [("g", "hit", "fixed_rows"), ("hit", "g", "fixed_columns"), ("hit", "g", "joint")]
)
def test_so_does_a_table_whichever_way_it_is_turned(run, rows, columns, sampling):
    g, hit = np.repeat(list("aabb"), [6, 94, 5, 395]), np.repeat([True, False, True, False], [6, 94, 5, 395])
    test = {"type": "contingency", "rows": rows, "columns": columns, "sampling": sampling}
    rate = peers.beta(1, 490 / 12)

    def chance(hits, trials):
        return rate.expect(lambda p: p**hits * (1 - p) ** (trials - hits) * 1e10, points=[0.02, 0.1], epsabs=0) / 1e10

    expected = np.log(chance(6, 100) * chance(5, 400) / chance(11, 500))
    assert run(test, {"family": "dirichlet"}, g=g, hit=hit).log_bf10 == pytest.approx(expected, abs=1e-5)


def test_labs_of_a_binomial_are_weighed_by_size_and_skewed_means_get_that_beside(run):
    rng, lab = np.random.default_rng(4), np.repeat([f"L{at}" for at in range(20)], np.arange(20, 40))
    hit, y = rng.random(len(lab)) < 0.1, np.exp(rng.normal(size=len(lab))) - np.exp(0.5)
    pooled, plan = hypothesis({"type": "meta_analysis", "of": "H1", "model": "fixed"}, id="H2"), {"split_by": "lab"}
    found = run({"type": "binomial", "outcome": "hit", "against": 0.1}, FLAT, pooled, plan=plan, hit=hit, lab=lab)
    assert found.observed.value == pytest.approx(hit.mean() - 0.1)
    found = run(
        {"type": "one_sample", "outcome": "y", "units": "raw", "skew": "ignored"},
        CAUCHY,
        pooled,
        plan=plan,
        y=y,
        lab=lab,
    )
    assert found.classical.p < 0.05
    assert found.beside[0].p == pytest.approx(peers.ttest_1samp(y, 0).pvalue, abs=0.02)


def test_a_skewed_sample_gets_halls_corrected_t(run):
    y, test = np.repeat([1, 0, -2], [15, 4, 1]), {"type": "one_sample", "outcome": "y", "units": "standardized"}
    plain = peers.ttest_1samp(y, 0)
    # Hall's transformation, in his own terms.
    w, skew = plain.statistic / 20**0.5, peers.moment(y, 3) / y.std(ddof=1) ** 3
    p = 2 * peers.t.sf(20**0.5 * (w + skew * w**2 / 3 + skew**2 * w**3 / 27 + skew / 6 / 20), 19)
    found = run(test, y=y)
    assert (found.classical.p, found.observed.value) == pytest.approx((p, w))
    found = run(test | {"skew": "ignored"}, y=y)
    assert (found.classical.p, found.beside[0].p) == pytest.approx((plain.pvalue, p))
    # A tail on the side of the effect only makes t too small.
    assert run(test, y=y - 1.2).classical.p == pytest.approx(peers.ttest_1samp(y, 1.2).pvalue)
