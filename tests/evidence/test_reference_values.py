"""Values from papers, from dense quadrature and from other formulas."""

import json
import math
from pathlib import Path

import mpmath as mp
import numpy as np
import pytest
from scipy import integrate, special
from scipy import stats as peers

from prereg.errors import InputError
from prereg.evidence import bayes_factor, posterior, priors, stats
from prereg.study.bf.batch import weigh_file
from support import dense_quadrature as dense


@pytest.mark.parametrize("name", ["bayes-factors", "published"])
def test_reference_files(name):
    path = Path(__file__).parent / "reference" / f"{name}.jsonl"
    for line, answer in zip(path.read_text().splitlines(), weigh_file(path), strict=True):
        case = json.loads(line)
        assert answer.id == case["id"]
        assert answer.log_bf10 == pytest.approx(case["log_bf10"], rel=1e-10, abs=case.get("tolerance", 1e-7)), line


@pytest.mark.parametrize("seed", range(3))
def test_random_problems_agree_with_a_dense_mesh_within_the_stated_error(seed):
    generator, compared = np.random.default_rng(seed), 0
    while compared < 40:
        stat, h1, h0, direction = problem = dense.random_problem(generator)
        try:
            found = bayes_factor(stat, h1, h0, direction=direction)
        except InputError as error:
            assert "nothing left" in str(error)
            continue
        assert found.log_bf10 == pytest.approx(dense.log_bf10(*problem), abs=3 * found.error), problem
        compared += 1


@pytest.mark.parametrize("df", [1, 2, 7, 60])
@pytest.mark.parametrize("t", [-1000, 0.5, 4])
def test_noncentral_likelihood_is_a_parabolic_cylinder_function(t, df):
    for noncentrality in (-80, -2, 0.3, 3, 7, 40):
        with mp.workdps(30):
            a = noncentrality * t / mp.sqrt(df + t * t)
            exact = a * a / 4 - mp.mpf(noncentrality) ** 2 / 2 + mp.log(mp.pcfd(-df - 1, -a) / mp.pcfd(-df - 1, 0))
        assert stats.T.of(t, 1, df).log_likelihood(noncentrality) == pytest.approx(float(exact), abs=2e-9)


def test_the_iq_example():
    """Wagenmakers et al. (2016): scores of 73, 67 and 79."""
    iq = stats.Mean(mean=73, sd=6, n=3, sd_prior=priors.Uniform(5, 15))
    found = posterior(iq, priors.Normal(75, 12))
    assert (found.probability(upper=70), found.prior_probability(upper=70)) == pytest.approx((0.230, 0.338), abs=5e-4)
    assert (*found.interval(), found.mode, found.mean) == pytest.approx((63.69, 83.17, 73.22, 73.32), abs=5e-3)
    assert found.density(found.mode) / found.density(70) == pytest.approx(1.37, abs=5e-3)
    above, below = priors.Normal(75, 12, lower=70), priors.Normal(75, 12, upper=70)
    assert bayes_factor(iq, above, below).log_bf10 == pytest.approx(0.5384530524550212, abs=1e-8)


@pytest.mark.parametrize(
    ("sd_prior", "density", "n"),
    [
        (priors.InverseGamma(2, 3), peers.invgamma(2, scale=3).pdf, 1),
        (priors.InverseGamma(0.01, 0.01), peers.invgamma(0.01, scale=0.01).pdf, 4),
        (priors.HalfNormal(1), peers.halfnorm().pdf, 12),
        (priors.Cauchy(2), peers.halfcauchy(scale=2).pdf, 2),
    ],
)
def test_an_uncertain_sd(sd_prior, density, n):
    def marginal(variance):
        def at(sd):
            rest = sd ** (1 - n) * math.exp(-(n - 1) * 2**2 / (2 * sd**2))
            return math.exp(-(1.5**2) / (2 * (total := variance + sd**2 / n))) / total**0.5 * rest * density(sd)

        return integrate.quad(at, 0, np.inf, epsabs=0, epsrel=1e-9)[0]

    found = bayes_factor(stats.Mean(1.5, 2, n, sd_prior), priors.Normal(0, 3))
    assert found.bf10 == pytest.approx(marginal(9) / marginal(0), rel=1e-7)


def test_a_known_sd_with_one_observation():
    found = bayes_factor(stats.Mean(2.5, 0, 1, priors.Point(2)), priors.Normal(1, 1.5))
    assert found.bf10 == pytest.approx(peers.norm.pdf(2.5, 1, 2.5) / peers.norm.pdf(2.5, 0, 2))


@pytest.mark.parametrize("counts", [(10, 30, 20, 30), (0, 5, 0, 200), (12, 12, 0, 9), (1, 1, 0, 1), (230, 400, 7, 9)])
@pytest.mark.parametrize(
    ("baseline", "density"),
    [
        (priors.Normal(0, 1), peers.norm(0, 1)),
        (priors.Normal(0, 10), peers.norm(0, 10)),
        (priors.StudentT(1.5, 30, -2), peers.t(30, -2, 1.5)),
    ],
)
def test_two_proportions_on_a_grid(counts, baseline, density):
    k1, n1, k2, n2 = counts
    mean, ratio = np.linspace(-75, 75, 2501)[:, None], np.linspace(-12, 12, 161)
    first, second = special.expit(mean + ratio / 2), special.expit(mean - ratio / 2)
    likelihood = (
        first**k1 * (1 - first) ** (n1 - k1) * second**k2 * (1 - second) ** (n2 - k2) * density.pdf(mean)
    ).sum(axis=0)
    expected = np.trapezoid(likelihood * peers.norm.pdf(ratio, 0.3, 1), ratio) / likelihood[80]
    found = bayes_factor(stats.TwoProportions(*counts, baseline), priors.Normal(0.3, 1))
    assert found.bf10 == pytest.approx(expected, rel=2e-7)


def test_kendall_with_the_default_prior():
    z = 0.4 * (18 * 17 / 2) / math.sqrt(18 * 17 * 41 / 18)

    def at(tau):
        return peers.norm.pdf(z, 1.5 * tau * 18**0.5) * math.pi / 4 * math.cos(math.pi * tau / 2)

    expected = integrate.quad(at, -1, 1)[0] / peers.norm.pdf(z)
    assert bayes_factor(stats.Kendall(0.4, 18), priors.Beta(1, 1)).bf10 == pytest.approx(expected)


def test_a_correlation_within_rounding_of_one():
    r, n = 1 - 1e-14, 500
    with mp.workdps(40):
        series = mp.hyp2f1(1.5, 1.5, n / 2 + 1, mp.mpf(r) ** 2) * (1 - mp.mpf(r) ** 2) ** (2 - n / 2)
        exact = mp.log(mp.sqrt(mp.pi) / 2 * mp.gamma((n + 1) / 2) / mp.gamma(n / 2 + 1) * series)
    assert bayes_factor(stats.Correlation(r, n), priors.Beta(1, 1)).log_bf10 == pytest.approx(float(exact), abs=1e-6)


@pytest.mark.parametrize(("direction", "alternative"), [(None, "two-sided"), ("greater", "greater"), ("less", "less")])
def test_classical_tests_agree_with_scipy(direction, alternative):
    x, y = np.random.default_rng(1).normal(0.3, 1, (2, 14))
    t, r = peers.ttest_ind(x, y[:9], alternative=alternative), peers.pearsonr(x, y, alternative=alternative)
    tau = peers.kendalltau(x, y, method="asymptotic", alternative=alternative)
    for stat, peer in (
        (stats.T(t.statistic, 14, 9), t),
        (stats.Estimate(t.statistic * 7, 7, 21), t),
        (stats.Mean(x.mean(), x.std(ddof=1), 14, priors.Cauchy(1)), peers.ttest_1samp(x, 0, alternative=alternative)),
        (stats.Correlation(r.statistic, 14), r),
        (stats.Kendall(tau.statistic, 14), tau),
    ):
        assert stat.classical(direction).p == pytest.approx(peer.pvalue)
    for trials, against in ((1, 0.5), (10, 0.5), (13, 0.2), (20, 0.75), (6, 1), (6, 0)):
        expected = [peers.binomtest(k, trials, against, alternative).pvalue for k in range(trials + 1)]
        assert stats.Binomial(np.arange(trials + 1), trials, against).classical(direction).p == pytest.approx(expected)


def test_the_pooled_z_test_is_pearsons_chi_squared():
    expected = peers.chi2_contingency([[10, 20], [25, 15]], correction=False).pvalue
    assert stats.TwoProportions(10, 30, 25, 40).classical().p == pytest.approx(expected)


def test_effects_for_pooling():
    assert stats.T(2, 10, 40).effect() == pytest.approx((2 * 0.125**0.5, (0.125 + 0.5 / 100) ** 0.5))
    assert stats.Correlation(0.5, 30, controls=2).effect() == pytest.approx((math.atanh(0.5), 0.2))
    assert stats.TwoProportions(10, 30, 20, 30).effect() == pytest.approx((-math.log(4), 0.3**0.5))
    assert stats.TwoProportions(0, 4, 2, 4).effect()[0] == pytest.approx(-math.log(9))
