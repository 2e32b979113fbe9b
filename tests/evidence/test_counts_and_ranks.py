import itertools
import json
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special
from scipy import stats as distributions

from prereg import bayes_factor, posterior, priors, stats
from prereg.errors import InputError, NotComputableError

EXPECTED = json.loads(Path(__file__).with_name("expected.json").read_text())
PLANS = ("poisson", "joint", "fixed_rows", "fixed_columns")
FLAT, CAUCHY = priors.Dirichlet(), priors.Cauchy(scale=0.707)


def test_the_four_sampling_plans_agree_with_bayesfactor():
    tables = [stats.Contingency([[12, 3, 0], [7, 9, 15]], plan) for plan in PLANS]
    found = np.array([bayes_factor(table, priors.Dirichlet(np.array([1, 2.5]))).log_bf10 for table in tables])
    assert found.T.ravel() == pytest.approx(EXPECTED["tables"], abs=1e-9)


@pytest.mark.parametrize("concentration", [0.3, 1, 4])
def test_the_bayes_factor_has_a_mean_of_one_under_h0(concentration):
    prior, margin, total = priors.Dirichlet(concentration), max(2 * concentration - 1, concentration), 0
    for a, c in itertools.product(range(4), range(6)):
        chance = special.beta(margin + a + c, margin + 8 - a - c) / special.beta(margin, margin)
        found = bayes_factor(stats.Contingency([[a, 3 - a], [c, 5 - c]], "fixed_rows"), prior)
        total += math.comb(3, a) * math.comb(5, c) * chance * found.bf10
    assert total == pytest.approx(1, abs=1e-10)


@pytest.mark.parametrize(
    "cells", [(3, 1, 0, 4), (0, 9, 9, 0), (20, 400, 390, 15), (1, 900, 0, 5), (700, 650, 640, 720)]
)
def test_a_direction_is_exact_in_the_tail(cells):
    a, b, c, d = (count + 1 for count in cells)
    # For whole shapes, one beta exceeds another with a hypergeometric probability.
    above = special.logsumexp(distributions.hypergeom.logpmf(np.arange(a), a + b + c + d - 2, a + c - 1, a + b - 1))
    table = stats.Contingency(np.reshape(cells, (2, 2)), "joint")
    both, greater = (bayes_factor(table, FLAT, direction=way).log_bf10 for way in (None, "greater"))
    assert greater - both == pytest.approx(math.log(2) + above, abs=1e-8)


@given(st.lists(st.integers(1, 10**5), min_size=4, max_size=4), st.floats(0.05, 50), st.sampled_from(PLANS))
def test_directions_average_to_neither(cells, concentration, plan):
    table, prior = stats.Contingency(np.reshape(cells, (2, 2)), plan), priors.Dirichlet(concentration)
    both, greater, less = (bayes_factor(table, prior, direction=way).log_bf10 for way in (None, "greater", "less"))
    assert np.logaddexp(greater, less) - math.log(2) == pytest.approx(both, abs=1e-7)


def test_the_odds_ratio_and_the_classical_test():
    counts = np.array([[9, 0], [4, 11]])
    table, draws = (
        stats.Contingency(counts, "poisson", exact=False),
        np.random.default_rng(0).dirichlet(counts.ravel() + 1, 400_000),
    )
    expected = np.quantile(np.log(draws) @ [1, -1, -1, 1], [0.5, 0.025, 0.975])
    assert table.log_odds_ratio(FLAT)[1:] == pytest.approx(expected, abs=0.03)
    assert table.classical().p == pytest.approx(distributions.chi2_contingency(counts, correction=False).pvalue)
    assert table.classical("greater").p == pytest.approx(table.classical().p / 2)


def test_multinomial():
    counts, shares = [315, 108, 101, 32], np.array([9, 3, 3, 1]) / 16
    statistic = stats.Multinomial(counts, [9, 3, 3, 1])
    expected = distributions.dirichlet_multinomial.logpmf(counts, [2] * 4, 556)
    expected -= distributions.multinomial.logpmf(counts, 556, shares)
    assert bayes_factor(statistic, priors.Dirichlet(2)).log_bf10 == pytest.approx(expected, abs=1e-9)
    assert statistic.classical().p == pytest.approx(distributions.chisquare(counts, 556 * shares).pvalue)


@pytest.mark.parametrize(
    "counts", [[[1, 2]], [[1, -2], [3, 4]], [[1.5, 2], [3, 4]], [[0, 0], [0, 0]], [[1, 2], [0, 0]], [[1e8, 1]] * 2]
)
def test_other_counts_are_refused(counts):
    with pytest.raises(InputError):
        stats.Contingency(counts, "fixed_rows")


def enumerated(all_counts, hidden_counts, mean):
    """The likelihood ratio, from the V of every arrangement and of those that the data could hide."""
    every, hidden = np.array(all_counts), np.array(hidden_counts)
    tilt = optimize.brentq(lambda theta: special.softmax(-theta * every) @ every - mean, -60, 60, xtol=1e-14)
    return special.logsumexp(-tilt * hidden, b=1 / len(hidden)) - special.logsumexp(-tilt * every, b=1 / len(every))


@pytest.mark.parametrize("d", [-3, -0.4, 1e-3, 0.8, 6])
def test_exponential_rank_likelihoods_are_sums_over_arrangements(d):
    first, second = [3, 5, 5, 9], [1, 2, 3, 3, 4, 5, 7, 7, 8, 8, 8, 10]
    pooled, every, hidden = np.sort(first + second), [], []
    for places in itertools.combinations(range(16), 4):
        every.append(48 - (sum(places) - 6))
        hidden += every[-1:] * (pooled[list(places)].tolist() == first)
    statistic = stats.RankSum(first, second, model="exponential")
    expected = enumerated(every, hidden, 48 * special.ndtr(-d / math.sqrt(2)))
    assert bayes_factor(statistic, priors.Point(d)).log_bf10 == pytest.approx(expected, abs=1e-8)

    differences, every, hidden = np.array([0, 0, -1, 1, 1, 2, -3, 4, 4, -4, 5, 6]), [], []
    for signs in itertools.product((1, -1), repeat=12):
        every.append(sum(rank for rank, sign in enumerate(signs, 1) if sign < 0))
        hidden += every[-1:] * (sorted(np.abs(differences) * signs) == sorted(differences))
    expected = enumerated(every, hidden, 12 * special.ndtr(-d) + 66 * special.ndtr(-d * math.sqrt(2)))
    statistic = stats.SignedRank(differences, model="exponential")
    assert bayes_factor(statistic, priors.Point(d)).log_bf10 == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(("model", "tolerance"), [("exponential", 1e-7), ("latent_normal", 1e-3)])
def test_a_rank_bayes_factor_has_a_mean_of_one_under_h0(model, tolerance):
    ranks = np.arange(8)
    splits = (list(places) for places in itertools.combinations(ranks, 3))
    each = [bayes_factor(stats.RankSum(some, np.delete(ranks, some), model=model), CAUCHY).bf10 for some in splits]
    assert np.mean(each) == pytest.approx(1, abs=tolerance)


def test_ranks_agree_with_the_t_test_on_much_normal_data():
    first, second = np.random.default_rng(1).normal([[0.5], [0]], 1, (2, 5000))
    assert posterior(stats.RankSum(first, second), CAUCHY).median == pytest.approx(
        first.mean() - second.mean(), abs=0.01
    )
    assert posterior(stats.SignedRank(first), CAUCHY).median == pytest.approx(first.mean() / first.std(), abs=0.01)


@settings(max_examples=25)
@given(st.lists(st.integers(-5, 8), min_size=6, max_size=60).filter(lambda values: len(set(values)) > 2))
def test_only_ranks_matter_and_swapping_mirrors(values):
    first, second = np.array(values[::2], float), np.array(values[1::2], float)
    forward = bayes_factor(stats.RankSum(first, second), CAUCHY, direction="greater").log_bf10
    backward = bayes_factor(stats.RankSum(np.exp(second), np.exp(first)), CAUCHY, direction="less").log_bf10
    assert forward == pytest.approx(backward, abs=1e-3)
    expected = distributions.mannwhitneyu(first, second, use_continuity=False, method="asymptotic").pvalue
    assert stats.RankSum(first, second).classical().p == pytest.approx(expected)
    expected = distributions.wilcoxon(values, zero_method="pratt", correction=False, method="asymptotic").pvalue
    assert stats.SignedRank(
        np.array(values) / 10 + np.arange(len(values)), np.arange(len(values))
    ).classical().p == pytest.approx(expected)


def test_constant_data_have_no_ranks():
    for make in (lambda: stats.RankSum([1, 1], [1]), lambda: stats.SignedRank([0.3, 2], [0.1 + 0.2, 2])):
        with pytest.raises(NotComputableError):
            make()
