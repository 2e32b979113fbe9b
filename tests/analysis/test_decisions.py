"""Decisions by p, by intervals and by posteriors; corrections; spending. Expected values come from SciPy."""

import numpy as np
import pytest
from scipy import stats

from prereg.analysis import analyse, examine
from prereg.analysis.decisions import Decisions
from prereg.analysis.measures import Measures
from prereg.analysis.multiplicity import corrected_p, look_alphas
from support.studies import ONE_SAMPLE, dataset, plan

RAW = ONE_SAMPLE | {"units": "raw"}
BY_P = {"by": "p", "alpha": 0.05}


def with_mean(mean, n=50, seed=0):
    values = np.random.default_rng(seed).normal(size=n)
    return (values - values.mean()) / values.std(ddof=1) + mean


def decided(rule, y, **more):
    hypothesis = {"test": RAW, "h1": None, "decide": rule} | more
    return analyse(plan(hypothesis), dataset(y=y)).hypotheses[0]


@pytest.mark.parametrize(("direction", "alternative"), [("both", "two-sided"), ("greater",) * 2, ("less",) * 2])
def test_p_decides_in_its_own_direction_and_a_large_one_is_never_evidence_for_h0(direction, alternative):
    y = with_mean(0.4)
    found = decided(BY_P | {"direction": direction}, y)
    assert found.decided.p == pytest.approx(stats.ttest_1samp(y, 0, alternative=alternative).pvalue)
    assert found.decided.p == found.classical.p
    assert (found.evidence, found.status) == ("inconclusive" if direction == "less" else "h1", "tested")
    assert (found.log_bf10, found.estimate, found.robust, found.region) == (None,) * 4


def test_a_bayes_factor_beside_p_decides_nothing():
    found = decided(BY_P, with_mean(0, 4000), h1={"family": "cauchy", "scale": 1})
    assert found.log_bf10 < -4
    assert {found.evidence, *(other.evidence for other in found.robustness)} == {"inconclusive"}


def test_p_is_of_the_value_of_a_point_h0():
    y = with_mean(0.4)
    found = decided(BY_P, y, h0={"family": "point", "value": 0.3})
    assert found.decided.p == pytest.approx(stats.ttest_1samp(y, 0.3).pvalue)


@pytest.mark.parametrize(("mean", "n", "evidence"), [(0.1, 1000, "h0"), (0.1, 50, "inconclusive"), (0.6, 50, "h1")])
def test_equivalence_takes_precedence(mean, n, evidence):
    y = with_mean(mean, n)
    found = decided(BY_P | {"equivalence": [-0.3, 0.2]}, y)
    sides = stats.ttest_1samp(y, -0.3, alternative="greater"), stats.ttest_1samp(y, 0.2, alternative="less")
    assert found.decided.p_equivalence == pytest.approx(max(side.pvalue for side in sides))
    assert found.evidence == evidence


@pytest.mark.parametrize("mean", np.linspace(-0.8, 0.8, 9))
@pytest.mark.parametrize("direction", ["both", "greater"])
def test_a_confidence_interval_is_held_against_the_region(mean, direction):
    y = with_mean(mean)
    found = decided({"by": "interval", "region": [-0.3, 0.45], "level": 0.9}, y, direction=direction)
    lower, upper = stats.ttest_1samp(y, 0).confidence_interval(0.9)
    assert found.decided.interval == pytest.approx((lower, upper))
    outside = lower > 0.45 or (upper < -0.3 and direction == "both")
    assert found.evidence == ("h1" if outside else "h0" if lower > -0.3 and upper < 0.45 else "inconclusive")


@pytest.mark.parametrize(("mean", "evidence"), [(0.5, "h1"), (0.15, "inconclusive"), (-0.3, "h0")])
def test_posteriors_match_the_conjugate_normal(mean, evidence):
    known = {
        "test": RAW | {"sd_prior": {"family": "point", "value": 1}},
        "h1": {"family": "normal", "mean": 0, "sd": 1},
    }
    exact = stats.norm(50 * mean / 51, 51**-0.5)
    rule = {"by": "posterior", "lower": 0.1, "probability": 0.95}
    found = decided(rule, with_mean(mean), direction="greater", **known)
    assert (found.decided.probability, found.evidence) == (pytest.approx(exact.sf(0.1)), evidence)
    found = decided({"by": "interval", "region": [-0.1, 0.1], "interval": "credible"}, with_mean(mean), **known)
    assert found.decided.interval == pytest.approx(exact.interval(0.95))
    assert found.evidence == ("h1" if mean == 0.5 else "inconclusive")


@pytest.mark.parametrize(
    ("method", "expected"),
    [  # R's p.adjust
        ("holm", [0.09, 0.04, 0.09, 0.5]),
        ("bonferroni", [0.16, 0.04, 0.12, 1]),
        ("benjamini_hochberg", [0.16 / 3, 0.04, 0.16 / 3, 0.5]),
    ],
)
def test_corrections(method, expected):
    assert corrected_p(method, np.array([0.04, 0.01, 0.03, 0.5])) == pytest.approx(expected)


def family(method="holm", **more):
    each = [{"test": RAW | {"outcome": name}, "h1": None, "decide": BY_P} for name in "xyz"]
    return plan(*each, corrections=[{"hypotheses": ["H1", "H2", "H3"], "method": method}], **more)


def test_a_test_that_cannot_be_computed_still_counts_in_its_family():
    x = with_mean(0.33)
    first, _, third = analyse(family(), dataset(x=x, y=with_mean(0), z=np.ones(50))).hypotheses
    raw = stats.ttest_1samp(x, 0).pvalue
    assert raw < 0.05 < 3 * raw
    assert (first.decided.p_uncorrected, first.decided.p) == pytest.approx((raw, 3 * raw))
    assert (first.evidence, third.status, third.decided.p) == ("inconclusive", "not_computable", None)


def test_influence_and_the_multiverse_use_the_corrected_p():
    x = np.append(with_mean(0.34), 5)
    data = dataset(x=x, y=with_mean(0, 51), z=with_mean(0, 51, seed=1))
    step = {"do": "keep_rows", "when": "x < 9", "alternatives": [{"when": "x < 4"}]}
    found = analyse(family(steps=[step]), data).hypotheses[0]
    without_each = [3 * stats.ttest_1samp(np.delete(x, at), 0).pvalue for at in range(51)]
    assert (found.influence.min_p, found.influence.max_p) == pytest.approx((min(without_each), max(without_each)))
    assert found.influence.changers == sum(p > 0.05 for p in without_each) > 0
    expected = [3 * stats.ttest_1samp(x, 0).pvalue, without_each[-1]]
    assert [universe.decided.p for universe in found.multiverse.universes] == pytest.approx(expected)
    assert (found.multiverse.agree, found.multiverse.matters_most) == (0.5, "step 1 (keep_rows)")


def sequential(spending, looks=(20, 40, 60, 80, 100)):
    return {"design": "sequential", "looks": list(looks), "spending": spending}


@pytest.mark.parametrize(
    ("spending", "z"),
    [  # Lan and DeMets (1983), five equal looks at a one-sided .025; and z for .005.
        ("obrien_fleming", [4.88, 3.36, 2.68, 2.29, 2.03]),
        ("pocock", [2.44, 2.43, 2.41, 2.40, 2.39]),
        ("bonferroni", [2.576] * 5),
    ],
)
def test_each_look_has_its_published_bound(spending, z):
    rule = {"by": "p", "alpha": 0.025, "direction": "less"}
    study = plan({"test": RAW, "h1": None, "decide": rule}, stopping=sequential(spending))
    found = analyse(study, dataset(y=with_mean(1, 110))).hypotheses[0]
    assert stats.norm.isf([look.alpha for look in found.looks]) == pytest.approx(z, abs=0.006)
    assert found.decided == found.looks[-1].decided
    assert (found.all_data.decided.alpha, found.classical.nominal) == (found.decided.alpha, False)


def test_a_p_below_alpha_does_not_stop_a_study_until_it_is_below_its_share():
    y = np.concatenate([with_mean(0.6, 20), with_mean(0.6, 20), with_mean(0.6, 60)])
    study = plan({"test": RAW, "h1": None, "decide": BY_P}, stopping=sequential("obrien_fleming"))
    found = analyse(study, dataset(y=y)).hypotheses[0]
    assert found.looks[0].alpha < found.looks[0].p < 0.05
    assert [look.evidence for look in found.looks] == ["inconclusive", "h1"]
    between = analyse(study, dataset(y=y[:25])).hypotheses[0]
    assert found.looks[0].alpha < between.decided.alpha < found.looks[1].alpha


def test_p_is_marked_nominal_after_optional_stopping():
    rules = {"design": "sequential", "looks": [20, 50]}, {"design": "fixed", "n": 50}
    found = (analyse(plan({"test": RAW}, stopping=rule), dataset(y=with_mean(1))).hypotheses[0] for rule in rules)
    assert [result.classical.nominal for result in found] == [True, False]


@pytest.mark.parametrize("spending", ["obrien_fleming", "pocock", "bonferroni"])
@pytest.mark.parametrize("method", ["holm", "bonferroni"])
def test_null_studies_keep_their_alpha_over_looks_and_a_family(spending, method):
    study, studies = family(method, stopping=sequential(spending) | {"when": "any"}), 60_000
    steps = np.random.default_rng(1).normal(size=(3, 5, studies))
    p = 2 * stats.norm.sf(np.abs(steps.cumsum(axis=1) / np.sqrt(np.arange(1, 6))[:, None]))
    shape = (5, studies)
    measures = {f"H{n + 1}": Measures.none(shape)._replace(p=p[n], computed=np.ones(shape)) for n in range(3)}
    looks = np.arange(5)[:, None]
    decisions = Decisions(study, shape, lambda name, *_: measures[name], counts=study.stopping.sizes, looks=looks)
    rate = decisions.stops().any(axis=0).mean()
    assert (0.025 if spending == "bonferroni" else 0.04) < rate < 0.05 + 3 * (0.05 / studies) ** 0.5


def test_data_beyond_the_last_look_get_no_more_alpha():
    study = plan({"test": RAW, "decide": BY_P}, stopping=sequential("pocock", (50, 100)))
    alphas = look_alphas(study, study.hypotheses[0], [50, 100, 130])[0]
    assert alphas[2] == alphas[1] < 0.05


def test_a_changed_plan_is_run_on_the_same_participants():
    y = with_mean(1, 100)
    examination = examine(plan({"test": RAW}, stopping={"design": "sequential", "looks": [30, 100]}), dataset(y=y))
    strict = plan({"test": RAW}, stopping={"design": "sequential", "looks": [30, 100]}, threshold=1e14)
    found = examination.under(strict)["H1"].weight
    assert (found.n, found.evidence, found.log_bf10) == (30, "inconclusive", examination.fits["H1"].weight.log_bf10)
