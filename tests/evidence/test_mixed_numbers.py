"""The numbers of the coefficient test, against methods that share no code with it."""

import math

import numpy as np
import pytest
from scipy import special, stats

from prereg.errors import NumericalError
from prereg.evidence import posterior, priors
from prereg.evidence.mixed import windows
from prereg.methods.coefficient.design import Design
from prereg.methods.coefficient.fitting import statistic_from
from prereg.methods.coefficient.test import Coefficient
from support.mixed_reference import HARD_CASES, Study, table_of


def model(formula, likelihood, **keys):
    return Coefficient(**{"type": "coefficient", "formula": formula, "likelihood": likelihood, "term": "x", **keys})


def afresh(test, table):
    return statistic_from(Design.of(test, table), table)


# Between them these have every likelihood, every kind of random term and every kind of tested term.
@pytest.mark.parametrize("seed", [6, 8, 16, 18, 23, 24, 26, 39, 48, 56, 58, 61])
def test_a_small_design_agrees_with_draws_from_the_prior(seed):
    study = Study(seed)
    y = study.mild_outcome()
    found, (wanted, se) = study.test.reduce(study.table(y)).weigh(study.h1), study.by_prior_draws(y, 8)
    assert found.error <= 0.03 and se < 0.035
    assert found.log_bf10 == pytest.approx(wanted, abs=math.hypot(found.error, 3 * se))


@pytest.mark.parametrize(
    ("name", "on_a_grid"),  # From `OneFactor.on_a_grid`, which takes several seconds.
    list(zip(HARD_CASES, [46.7007, 11.9309, -29.1022, -0.0410, 13.9743, 16.2666, 3.6412], strict=True)),
)
def test_far_tails_and_separation_agree_with_a_grid(name, on_a_grid):
    found = HARD_CASES[name].statistic().weigh(HARD_CASES[name].h1)
    assert abs(found.log_bf10 - on_a_grid) <= found.error <= 0.03


def crossed(effect, people=8, items=8, seed=0):
    rng = np.random.default_rng(seed)
    person, item = np.divmod(np.arange(people * items), items)
    x = (person + item) % 2 - 0.5
    y = effect * x + rng.normal(0, 0.5, people)[person] * x + rng.normal(0, 0.5, items)[item] * x
    return table_of(person, x=x, item=item, y=y + rng.standard_normal(len(x)))


def test_a_null_that_either_factor_can_explain_away_counts_both():
    """Under H0 a large effect is put down to the participants' slopes or to the items', which are separate peaks."""
    table, sds = crossed(12), (np.arange(120) + 0.5) / 6
    given = {"sd": {"family": "half_normal", "sd": 5}, "sigma": {"family": "point", "value": 1}}
    test = model("y ~ 0 + x + (0 + x | id) + (0 + x | item)", "normal", priors=given)
    x, y = table["x"].values, table["y"].values
    same = [np.outer(x, x) * (table[name].values[:, None] == table[name].values) for name in ("id", "item")]
    logs = []
    for fixed in (100 * np.outer(x, x), 0):
        grid = []
        for sd in sds:
            values, vectors = np.linalg.eigh(root := np.eye(len(x)) + fixed + sd**2 * same[0])
            white = vectors / np.sqrt(values)
            added, turned = np.linalg.eigh(white.T @ same[1] @ white)
            variances = 1 + sds[:, None] ** 2 * added
            each = (np.log(variances) + (turned.T @ white.T @ y) ** 2 / variances).sum(axis=1)
            grid.append(-0.5 * (each + np.linalg.slogdet(root)[1] + (sd**2 + sds**2) / 25))
        logs.append(special.logsumexp(grid))
    found = test.reduce(table).weigh(priors.Normal(0, 10))
    assert abs(found.log_bf10 - (logs[0] - logs[1])) <= found.error <= 0.03


def test_a_regression_with_a_known_sd_has_its_closed_form():
    rng = np.random.default_rng(3)
    x, z = rng.normal(2000, 1, (2, 40))
    y = 1e6 + 0.4 * (x - 2000) + rng.standard_normal(40)
    given = {"intercept": {"family": "normal", "mean": 1e6, "sd": 1000}, "sigma": {"family": "point", "value": 1}}
    given["slopes"] = {"family": "normal", "mean": 0, "sd": 0.5}
    statistic = model("y ~ x + z", "normal", priors=given).reduce(table_of(np.arange(40), x=x, y=y, z=z))
    columns = np.column_stack([np.ones(40), z, x])
    covariance = np.linalg.inv(columns.T @ columns + np.diag([1e-6, 4, 1]))
    exact = stats.norm((covariance @ columns.T @ (y - 1e6))[2], math.sqrt(covariance[2, 2]))
    assert statistic.weigh(priors.Normal(0, 1)).log_bf10 == pytest.approx(
        stats.norm.logpdf(0) - exact.logpdf(0), abs=2e-3
    )
    assert posterior(statistic, priors.Normal(0, 1)).interval() == pytest.approx(exact.interval(0.95), abs=1e-3)
    others = statistic.draws(priors.Normal(0, 1)).coefficients[1]
    assert others.std() == pytest.approx(math.sqrt(covariance[1, 1]), rel=0.05)


def test_an_answer_does_not_depend_on_earlier_questions():
    test, table = model("y ~ x + (1 + x | id)", "normal"), crossed(2)
    first, second = afresh(test, table), afresh(test, table)
    second.weigh(priors.Normal(-5, 0.1))
    second.weigh(priors.Cauchy(np.geomspace(0.01, 100, 9)))
    assert first.weigh(priors.Normal(0, 1)) == second.weigh(priors.Normal(0, 1))


@pytest.mark.parametrize("seed", range(8))
def test_a_rough_answer_for_a_simulation_is_within_its_error(seed):
    statistic = model("y ~ x + (1 + x | id) + (1 + x | item)", "normal").reduce(crossed(0.7, seed=seed))
    rough, exact = (each.weigh(priors.Normal(0, 1)) for each in (statistic.roughly((-2.3, 2.3)), statistic))
    assert abs(rough.log_bf10 - exact.log_bf10) <= rough.error + exact.error < 0.4


def test_an_accuracy_that_is_out_of_reach_is_an_error(monkeypatch):
    monkeypatch.setattr(windows, "LARGEST_SIZE", 4 * windows.FIRST_SIZE)
    with pytest.raises(NumericalError, match="could not be computed"):
        afresh(model("y ~ x + (1 + x | id) + (1 + x | item)", "normal"), crossed(12)).weigh(priors.Normal(0, 10))


STATED = {
    "intercept": {"family": "normal", "mean": 0, "sd": 1},
    "sd": {"family": "half_normal", "sd": 1},
    "sigma": {"family": "half_normal", "sd": 2},
}


@pytest.mark.parametrize("items", [6, 14], ids=["participants are the blocks", "items are the blocks"])
def test_influence_by_reweighting_is_that_of_a_new_fit(items):
    test, table = model("y ~ x + (1 + x | id) + (1 + x | item)", "normal", priors=STATED), crossed(0.8, items=items)
    logs, _ = test.reweighted_without_each(table, priors.Normal(0, 1), None, None)
    for person in (logs.argmin(), logs.argmax()):
        refitted = test.reduce(table.take(table.person != person)).weigh(priors.Normal(0, 1))
        assert logs[person] == pytest.approx(refitted.log_bf10, abs=0.1)
    assert np.ptp(logs) > 0.3


def test_other_priors_for_the_sds_give_what_a_new_fit_gives():
    table, formula = crossed(0.8), "y ~ x + (1 + x | id)"
    for (_, variant), sd in zip(model(formula, "normal", priors=STATED).variants(), (0.5, 2), strict=True):
        stated = model(formula, "normal", priors=STATED | {"sd": {"family": "half_normal", "sd": sd}})
        found, wanted = (each.reduce(table).weigh(priors.Normal(0, 1)) for each in (variant, stated))
        assert found.log_bf10 == pytest.approx(wanted.log_bf10, abs=found.error + wanted.error)


@pytest.fixture(scope="module")
def outcomes():
    rng = np.random.default_rng(1)
    person, item = np.divmod(np.arange(384), 16)
    x, z = (person + item) % 2 - 0.5, rng.normal(size=384)
    mean = 0.3 + 0.4 * x + 0.2 * z + 0.8 * rng.normal(size=24)[person] + 0.6 * rng.normal(size=24)[person] * x
    mean += 0.5 * rng.normal(size=16)[item]
    drawn = {
        "n": mean + rng.normal(size=384),
        "b": rng.random(384) < special.expit(mean),
        "c": rng.poisson(np.exp(mean)),
    }
    drawn |= {"k": rng.binomial(6, special.expit(mean)), "nb": rng.negative_binomial(2, 2 / (2 + np.exp(mean)))}
    drawn["o"] = np.digitize(mean + rng.logistic(size=384), [-1, 0, 1])
    return table_of(person, item=item, x=x, z=z, m=np.full(384, 6), **drawn).take(rng.random(384) < 0.9)


MIXED = " ~ x + z + (1 + x | id) + (1 | item)"


@pytest.mark.parametrize(
    ("formula", "likelihood", "estimate", "se", "chi_square"),  # From R: lme4's lmer and glmer, MASS's glm.nb and polr.
    [
        ("n" + MIXED, "normal", 0.3205073, 0.1526798, 4.214184),
        ("b" + MIXED, "bernoulli", 0.5995129, 0.2394414, 6.292311),
        ("c" + MIXED, "poisson", 0.448083, 0.1772353, 5.696732),
        ("k" + MIXED, "binomial", 0.4840369, 0.1754342, 6.743896),
        ("nb ~ x + z", "negative_binomial", 0.2837386, 0.1371498, 4.24481),
        ("o ~ x + z", "ordinal", 0.3860243, 0.1944052, 3.958133),
    ],
)
def test_the_classical_tests_are_those_of_r(outcomes, formula, likelihood, estimate, se, chi_square):
    keys = {"trials": "m"} if likelihood == "binomial" else {}
    wald = model(formula, likelihood, **keys).reduce(outcomes)
    assert wald.observed().value == pytest.approx(estimate, abs=5e-4)
    assert wald.classical().value == pytest.approx(estimate / se, rel=0.015)
    ratio = model(formula, likelihood, p_value="likelihood_ratio", **keys).reduce(outcomes).classical("greater")
    assert (ratio.value, ratio.p) == pytest.approx((chi_square, stats.chi2.sf(chi_square, 1) / 2), rel=1e-3)
    assert wald.is_singular == (likelihood == "bernoulli")


def test_a_balanced_design_has_the_paired_t_test_of_its_means():
    table = crossed(0.5, people=10, items=40, seed=4)
    signed = (table["y"].values * table["x"].values).reshape(10, -1).mean(axis=1)
    with_intercepts = table["y"].values + np.linspace(-2, 2, 10)[np.array([3, 7, 0, 9, 4, 1, 8, 5, 2, 6])[table.person]]
    found = model("y ~ x + (1 + x | id)", "normal").reduce(
        table_of(table.person, x=table["x"].values, y=with_intercepts)
    )
    wanted = stats.ttest_1samp(signed, 0)
    assert (found.classical().value, *found.classical().df) == pytest.approx((wanted.statistic, 9), rel=2e-3)


def test_under_separation_the_likelihood_ratio_stands_in_for_the_wald_test():
    table = table_of(np.arange(40), x=np.repeat([1, 0], 20), y=np.append(np.ones(20), np.arange(20) % 2))
    statistic = model("y ~ x", "bernoulli").reduce(table)
    wanted = stats.chi2_contingency([[20, 0], [10, 10]], correction=False, lambda_="log-likelihood").statistic
    assert statistic.observed() is None
    assert statistic.classical().value == pytest.approx(wanted, abs=1e-3)
