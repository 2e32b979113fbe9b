import numpy as np
import pytest
from scipy import special
from scipy import stats as distributions

from prereg import bayes_factor, posterior, priors, stats
from prereg.errors import InputError, TooFewError

ESTIMATES = np.array([0.52, 0.11, -0.2, 0.35, 0.9, 0.28])
ERRORS = np.array([0.2, 0.08, 0.3, 0.15, 0.25, 0.12])
MEANS = np.linspace(-4, 4, 1601)[:, None]
LOG_SPREADS = np.arange(-20, 6, 0.05)
H1 = priors.Normal(0.2, 0.4)
SPREADS = {
    priors.HalfNormal(0.2): distributions.halfnorm(scale=0.2),
    priors.Cauchy(scale=0.25): distributions.halfcauchy(scale=0.25),
    priors.InverseGamma(1, 0.15): distributions.invgamma(1, scale=0.15),
}


def joint(spread):
    """The density of the data at each mean effect (rows) and each τ, times τ's prior weight; and at τ = 0."""
    tau = np.append(np.exp(LOG_SPREADS), 0)
    logs = sum(distributions.norm.logpdf(y, MEANS, np.hypot(s, tau)) for y, s in zip(ESTIMATES, ERRORS, strict=True))
    return np.exp(logs) * np.append(spread.pdf(tau[:-1]) * tau[:-1] * 0.05, 1), tau


@pytest.mark.parametrize("heterogeneity", SPREADS, ids=repr)
def test_agrees_with_a_dense_grid(heterogeneity):
    density, _ = joint(SPREADS[heterogeneity])
    weights = distributions.norm.pdf(MEANS[:, 0], 0.2, 0.4) * 0.005
    for model, columns in (("fixed", slice(-1, None)), ("random", slice(-1)), ("averaged", slice(None))):
        likelihood = density[:, columns].sum(axis=1)
        statistic = stats.MetaAnalysis(ESTIMATES, ERRORS, model, None if model == "fixed" else heterogeneity)
        expected = np.log(weights @ likelihood / likelihood[800])
        assert bayes_factor(statistic, H1).log_bf10 == pytest.approx(expected, abs=1e-6)
    expected = np.log(weights @ density[:, :-1].sum(axis=1) / (weights @ density[:, -1]))
    assert statistic.log_bf_heterogeneity(H1) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("direction", [None, "greater", "less"])
@pytest.mark.parametrize("model", ["random", "averaged"])
def test_a_normal_prior_gives_what_quadrature_over_the_mean_does(model, direction):
    statistic, sds = stats.MetaAnalysis(ESTIMATES, ERRORS, model, priors.Cauchy(scale=0.25)), np.array([0.01, 0.4, 30])
    whole, cut = (priors.Normal(0.2, sds, lower=lower) for lower in (None, -1e4))
    expected = bayes_factor(statistic, cut, direction=direction).log_bf10
    assert bayes_factor(statistic, whole, direction=direction).log_bf10 == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("model", ["random", "averaged"])
def test_shrunken_estimates_have_their_stated_shares(model):
    density, tau = joint(distributions.halfcauchy(scale=0.25))
    density[:, -1] *= model == "averaged"
    weights = density * distributions.norm.pdf(MEANS, 0.2, 0.4)
    weights, statistic = (
        weights / weights.sum(),
        stats.MetaAnalysis(ESTIMATES, ERRORS, model, priors.Cauchy(scale=0.25)),
    )
    for study in (2, 4):
        own = tau**2 / (tau**2 + ERRORS[study] ** 2)
        centres, sds = MEANS + own * (ESTIMATES[study] - MEANS), np.maximum(ERRORS[study] * np.sqrt(own), 0.003)
        shares = [np.sum(weights * special.ndtr((x - centres) / sds)) for x in statistic.shrunken(H1)[study][1:]]
        assert shares == pytest.approx([0.5, 0.025, 0.975], abs=1e-3)


@pytest.mark.parametrize("unit", [1e-9, 1e12])
def test_units_change_nothing(unit):
    found = [
        bayes_factor(
            stats.MetaAnalysis(ESTIMATES * u, ERRORS * u, "averaged", priors.HalfNormal(0.2 * u)),
            priors.Cauchy(scale=u),
        )
        for u in (1, unit)
    ]
    assert found[1].log_bf10 == pytest.approx(found[0].log_bf10, abs=1e-7)


def test_a_known_heterogeneity_only_widens_the_errors():
    known = stats.MetaAnalysis(ESTIMATES, ERRORS, "random", priors.Point(0.3))
    widened = stats.MetaAnalysis(ESTIMATES, np.hypot(ERRORS, 0.3), "fixed")
    assert bayes_factor(known, H1).log_bf10 == pytest.approx(bayes_factor(widened, H1).log_bf10, abs=1e-8)
    assert posterior(known, H1).interval() == pytest.approx(posterior(widened, H1).interval())
    assert len(known.shrunken(H1)) == 6


@pytest.mark.parametrize(
    "heterogeneity", [priors.HalfNormal(0.01), priors.Uniform(0, 0.5), priors.Cauchy(scale=1)], ids=repr
)
def test_many_precise_studies_far_from_the_priors(heterogeneity):
    rng = np.random.default_rng(3)
    statistic = stats.MetaAnalysis(rng.normal(3, 1, 150), rng.uniform(0.01, 0.1, 150), "averaged", heterogeneity)
    both, greater, less = (
        bayes_factor(statistic, priors.Cauchy(scale=0.3), direction=d).log_bf10 for d in (None, "greater", "less")
    )
    assert less < 0 < 100 < both == pytest.approx(greater - np.log(2), abs=1e-6)


def test_refusals():
    with pytest.raises(TooFewError):
        stats.MetaAnalysis([0.1], [0.1], "random", priors.HalfNormal(1))
    for arguments in (([1], [0], "fixed"), ([1, 2], [1], "fixed"), ([1, 2], [1, 1], "random"), ([1], [1], "mixed")):
        with pytest.raises(InputError):
            stats.MetaAnalysis(*arguments)
