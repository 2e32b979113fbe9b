"""How far the latent normal likelihood of ranks is from a plain recursion on a fine grid."""

from itertools import product

import numpy as np

from prereg import bayes_factor, priors, stats
from tests.support.latent_ranks import log_likelihood_ratio


def main() -> None:
    rng, errors = np.random.default_rng(0), []
    for signed, grain, n in product((False, True), (0, 0.05, 1), (6, 15, 40, 100, 250, 500)):
        is_first = np.append([True, False], rng.random(n - 2) < 0.4)
        values = rng.standard_t(5, n) + rng.choice([0, 0.4, 1]) * (signed | is_first)
        # The plain recursion is too slow for very large blocks of ties.
        values = np.round(values / min(grain, 50 / n)) if grain else values
        statistic = stats.SignedRank(values) if signed else stats.RankSum(values[is_first], values[~is_first])
        estimate, se = statistic.effect()
        d = float(np.clip(rng.normal(estimate, 2 * se), -3, 3))
        expected = log_likelihood_ratio(values, None if signed else is_first, d, max(3001, 40 * n + 1))
        errors.append(abs(bayes_factor(statistic, priors.Point(d)).log_bf10 - expected))
    print("| Cases | Largest error in the log | Median |\n|--:|--:|--:|")
    print(f"| {len(errors)} | {max(errors):.0e} | {np.median(errors):.0e} |")
