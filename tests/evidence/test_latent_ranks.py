"""The latent normal model of ranks, against a plain recursion and against simulated orders."""

import numpy as np
import pytest
from scipy import stats as peers

from prereg import bayes_factor, priors, stats
from support.latent_ranks import log_likelihood_ratio


@pytest.mark.parametrize("grain", [0, 0.1, 1])
@pytest.mark.parametrize(("n", "effect"), [(3, 0), (9, 3), (25, 0.8), (120, 0.3)])
def test_the_likelihood_is_that_of_a_plain_recursion(n, effect, grain):
    rng, is_first = np.random.default_rng(n), np.arange(n) % 3 == 0
    values = rng.standard_t(4, n) + effect * is_first
    values = np.round(values / grain) if grain else values
    for d in (-1.5, 0.4, 1.8):
        found = bayes_factor(stats.RankSum(values[is_first], values[~is_first]), priors.Point(d))
        assert found.log_bf10 == pytest.approx(log_likelihood_ratio(values, is_first, d), abs=0.003)
        found = bayes_factor(stats.SignedRank(values), priors.Point(d))
        assert found.log_bf10 == pytest.approx(log_likelihood_ratio(values, None, d), abs=0.003)


def test_the_likelihood_is_how_often_normal_scores_fall_in_that_order():
    scores = np.random.default_rng(1).normal([0.9, 0.9, 0, 0], 1, (400_000, 4))
    # One of the second group is lowest, one of the first is highest, and the other two are tied between them.
    share = np.mean((scores.argmin(axis=1) >= 2) & (scores.argmax(axis=1) < 2))
    found = bayes_factor(stats.RankSum([2, 3], [1, 2]), priors.Point(0.9))
    assert found.bf10 == pytest.approx(share / (1 / 3), rel=0.005)


def test_signs_that_are_all_tied_in_size_give_a_probit_sign_test():
    found = bayes_factor(stats.SignedRank([1] * 14 + [-1] * 6), priors.Point(0.5))
    rate = peers.norm.cdf(0.5)
    assert found.log_bf10 == pytest.approx(14 * np.log(2 * rate) + 6 * np.log(2 - 2 * rate), abs=1e-3)


def test_the_interval_is_where_the_likelihood_has_fallen_by_half_a_chi_square():
    values = np.round(np.random.default_rng(2).normal(0.5, 1, 30))
    found = stats.SignedRank(values).observed(0.9)
    peak, *ends = (log_likelihood_ratio(values, None, d) for d in (found.value, found.lower, found.upper))
    assert 2 * (peak - np.array(ends)) == pytest.approx(peers.chi2.ppf(0.9, 1), abs=0.005)
    assert stats.SignedRank(values).classical("greater", found.lower).p == pytest.approx(0.05, abs=1e-6)


def test_groups_that_do_not_overlap_have_an_open_interval():
    found = stats.RankSum([6, 7, 8, 9], [1, 2, 3, 4]).observed()
    assert 0 < found.lower <= found.value < found.upper == np.inf
