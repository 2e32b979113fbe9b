"""Power and error rates under every kind of decision. Expected values come from SciPy's distributions."""

import pytest
from scipy import stats

from prereg.analysis.design import DesignSettings, lattice, simulate_design
from prereg.errors import InputError
from support.design_plans import CAUCHY, COLUMNS, ONE, RAW, fixed, hypothesis, normal, plan_of, scenario, sequential

BY_P = {"by": "p", "alpha": 0.05}
STUDIES = 20_000


def by(decide, test=RAW, id="H1", **keys):
    return {"id": id, "test": test, "decide": decide, **keys}


def three(**keys):
    return [by(BY_P, RAW | {"outcome": name}, name, **keys) for name in "xyz"]


def near(share, studies=STUDIES):
    return pytest.approx(share, abs=3.5 * (share * (1 - share) / studies) ** 0.5 + 1e-9)


def power(effect, n, alpha=0.05):
    limit = stats.t.isf(alpha / 2, n - 1)
    return stats.nct.sf(limit, n - 1, effect * n**0.5) + stats.nct.cdf(-limit, n - 1, effect * n**0.5)


def test_power_is_that_of_the_noncentral_t():
    found = scenario(plan_of(by(BY_P), stopping=fixed(30)), 0.5, sd=1, studies=STUDIES, chance=0.8)
    assert (found.h1, found.h0, found.misleading) == (near(power(0.5, 30)), 0, 0)
    assert found.needed.n in (33, 34, 35)


@pytest.mark.parametrize("spending", ["obrien_fleming", "pocock", "bonferroni"])
@pytest.mark.parametrize("n", [None, 200])
def test_null_studies_keep_their_alpha_under_spending(spending, n):
    plan = plan_of(by(BY_P), stopping=sequential(20, 100, 20, spending=spending))
    found = scenario(plan, 0, sd=1, studies=STUDIES, n=n)
    assert found.misleading == found.h1
    assert 0.02 < found.h1 < 0.05 if spending == "bonferroni" else found.h1 == near(0.05)


@pytest.mark.parametrize("method", ["holm", "bonferroni", "benjamini_hochberg"])
@pytest.mark.parametrize("stopping", [fixed(40), sequential(20, 60, 20, spending="pocock", when="any")])
def test_null_studies_keep_their_alpha_over_a_family(method, stopping):
    plan = plan_of(*three(), stopping=stopping, corrections=[{"hypotheses": [*"xyz"], "method": method}])
    assert scenario(plan, 0, sd=1, studies=STUDIES).misleading == near(0.049)


def test_a_correction_costs_the_power_that_it_should():
    plan = plan_of(*three(), stopping=fixed(30), corrections=[{"hypotheses": [*"xyz"], "method": "bonferroni"}])
    found = scenario(plan, {"x": 0.5, "y": 0, "z": 0.3}, sd=1, studies=STUDIES)
    assert [each.h1 for each in found.hypotheses] == [near(power(d, 30, 0.05 / 3)) for d in (0.5, 0, 0.3)]
    with pytest.raises(InputError, match="y decides"):
        scenario(plan, {"x": 0.5}, sd=1)


@pytest.mark.parametrize(
    ("decide", "wrong", "rate"),
    [(BY_P | {"equivalence": [-0.5, 0.5]}, "h0", 0.05), ({"by": "interval", "region": [-0.5, 0.5]}, "h1", 0.025)],
)
def test_an_effect_at_the_edge_of_the_region_misleads_at_the_rate_of_alpha(decide, wrong, rate):
    found = scenario(plan_of(by(decide), stopping=fixed(100)), 0.5, sd=1, studies=STUDIES)
    assert found.misleading == getattr(found, wrong) == near(rate)


@pytest.mark.parametrize(
    "decide",
    [
        {"by": "posterior", "lower": 0, "probability": 0.95},
        {"by": "interval", "interval": "credible", "region": [-0.4, 0.4], "level": 0.9},
    ],
)
def test_a_posterior_decides_as_it_would_at_every_look(decide, monkeypatch):
    tested = by(decide, h1=normal(0, 1), robustness=[normal(0, 0.3)])
    plan = plan_of(tested, stopping=sequential(10, 40, 10, robust=True))
    screened = scenario(plan, 0.2, sd=1, studies=300)
    monkeypatch.setattr(lattice, "STEPS", ())
    assert screened == scenario(plan, 0.2, sd=1, studies=300)
    assert 0 < screened.inconclusive < 1


def test_a_posterior_under_a_flat_prior_errs_as_a_one_sided_test_does():
    tested = by({"by": "posterior", "lower": 0, "probability": 0.95}, h1=normal(0, 100))
    found = scenario(plan_of(tested, stopping=fixed(30)), 0, sd=1, studies=STUDIES)
    assert (found.h1, found.h0, found.misleading) == (near(0.05), near(0.05), found.h1)


@pytest.mark.parametrize("keys", [{"only_if": 'evidence("x") == "h1"'}, {"after": ["x"]}])
def test_a_hypothesis_that_waits_is_tested_as_often_as_the_other_succeeds(keys):
    first, second, _ = three()
    found = scenario(plan_of(first, second | keys, stopping=fixed(30)), 0.4, sd=1, studies=STUDIES).hypotheses[1]
    assert (found.untested, found.h1) == (near(1 - power(0.4, 30)), near(power(0.4, 30) ** 2))


def test_a_stage_that_was_settled_at_an_earlier_look_stays_so(monkeypatch):
    stages = hypothesis(id="first"), hypothesis(ONE | {"outcome": "x"}, id="second", after=["first"])
    plan = plan_of(*stages, stopping=sequential(10, 60, 10, monitor=["second"]))
    together = scenario(plan, 0.25, studies=4000)
    monkeypatch.setattr("prereg.analysis.design.generators.NUMBERS_AT_ONCE", 1)
    singly = scenario(plan, 0.25, studies=4000)
    assert singly.mean_n == pytest.approx(together.mean_n, abs=5 * together.errors.mean_n)
    assert singly.hypotheses[1].untested < 0.1 < singly.hypotheses[0].inconclusive


def test_a_branch_on_the_data_is_taken_as_often_as_its_condition_holds():
    ranks = {"when": "sd(y) > 1.1", "test": {"type": "signed_rank", "outcome": "y"}}
    found = scenario(plan_of(by(BY_P, ONE, instead=[ranks]), stopping=fixed(20)), 0, studies=1000)
    assert found.hypotheses[0].branches[1] == near(stats.chi2.sf(19 * 1.21, 19), 1000)
    assert found.misleading == near(0.05, 1000)


def test_a_branch_on_another_hypothesis_follows_its_evidence():
    first, second, _ = three()
    second |= {"instead": [{"when": 'evidence("x") == "h1"', "decide": {"by": "p", "alpha": 0.2}}]}
    found = scenario(plan_of(first, second, stopping=fixed(30)), {"x": 0.4, "y": 0}, sd=1, studies=1500).hypotheses[1]
    taken = power(0.4, 30)
    assert (found.branches[1], found.misleading) == (near(taken, 1500), near(0.05 + 0.15 * taken, 1500))


def test_a_condition_on_columns_that_are_not_simulated_is_said_to_be_assumed():
    plan = plan_of(by(BY_P, only_if="mean(z) > 0"), stopping=fixed(30))
    found = simulate_design(plan, DesignSettings(effects=[0], sd=1, studies=50))
    assert found.scenarios[0].hypotheses[0].untested == 0
    assert any("taken to hold" in sentence for sentence in found.assumptions)


def test_a_loss_gives_the_negative_binomial_number_to_recruit():
    found = scenario(plan_of(by(BY_P), stopping=fixed(80)), 0.5, sd=1, studies=50, loss=0.2).recruits
    assert (found.mean, found.enough) == (100, 80 + stats.nbinom.ppf(0.95, 80, 0.8))


@pytest.mark.parametrize(("spread", "effect"), [(0, 0), (0.3, 0), (0, 0.2)])
def test_a_meta_analysis_of_labs(spread, effect):
    pooled = by(BY_P, {"type": "meta_analysis", "of": "H1", "model": "fixed"}, "H2")
    plan = plan_of(hypothesis(RAW, CAUCHY), pooled, stopping=fixed(300), split_by="g")
    found = scenario(plan, effect, sd=1, studies=1000, heterogeneity=spread).hypotheses[1]
    sd = (1 + 100 * spread**2) ** 0.5
    assert found.h1 == near(stats.norm.sf([1.96 - effect * 300**0.5, 1.96 + effect * 300**0.5], scale=sd).sum(), 1000)


def trials(random):
    test = {"type": "model_comparison", "outcome": "y", "effect": ["hit"], "random": random}
    data = {"participant": "id", "columns": COLUMNS | {"id": {"type": "text"}}}
    return plan_of(by(BY_P, test), stopping=fixed(16), data=data)


@pytest.mark.parametrize(("random", "slopes"), [(["id"], 0.25), (["id"], 0), (["id", "id:hit"], 0.25)])
def test_people_differ_in_an_effect_whether_or_not_the_model_allows_for_it(random, slopes):
    found = scenario(trials(random), 0, trials=20, studies=300, random_sd={"hit:id": slopes})
    too_sure = (1 + 40 * slopes**2) ** 0.5 if random == ["id"] else 1
    assert found.misleading == near(2 * stats.norm.sf(1.96 / too_sure), 300)


def test_a_setting_for_a_column_that_no_test_uses_is_refused():
    with pytest.raises(InputError, match="no test uses hti"):
        scenario(trials(["id"]), 0, random_sd={"id:hti": 1})


def test_evidence_for_an_order_that_is_reversed_would_be_misleading():
    order = hypothesis({"type": "ordering", "outcome": "y", "group": "g", "order": "a > b > c"}, {"family": "g"})
    found = scenario(plan_of(order, stopping=fixed(45)), -0.8, studies=10)
    assert (found.h0, found.misleading) == (1, 0)
