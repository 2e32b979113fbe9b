"""The coefficient test against slow methods, against more of its own points, and by simulation-based calibration."""

from collections.abc import Iterator

import numpy as np
from scipy import special, stats

from prereg.errors import NotComputableError
from prereg.evidence import posterior
from tests.support.mixed_reference import HARD_CASES, Study

SMALL_DESIGNS, MOST_BATCHES, GOOD_REFERENCE = 63, 60, 0.012
LARGER_DESIGNS, CALIBRATION_STUDIES = 63, 378


def small_designs() -> Iterator[tuple[float, float, float, float]]:
    """Only those on which draws from the prior give a precise answer in time."""
    for study in map(Study, range(SMALL_DESIGNS)):
        y = study.mild_outcome()
        if (se := study.by_prior_draws(y, 4)[1]) < GOOD_REFERENCE * np.sqrt(MOST_BATCHES / 4):
            found = study.test.reduce(study.table(y)).weigh(study.h1)
            batches = int(np.clip(4 * (2 * se / GOOD_REFERENCE) ** 2, 4, MOST_BATCHES))
            reference, se = study.by_prior_draws(y, batches)
            if se < GOOD_REFERENCE:
                yield found.log_bf10, found.error, reference, se


def hard_cases() -> Iterator[tuple[float, float, float, float]]:
    for case in HARD_CASES.values():
        found = case.statistic().weigh(case.h1)
        yield found.log_bf10, found.error, case.on_a_grid(), 0


def larger_designs() -> Iterator[tuple[float, float, float, float]]:
    """Against sixteen times as many points, nearly all of them new."""
    for study in (Study(seed, 16, 10) for seed in range(1000, 1000 + LARGER_DESIGNS)):
        statistic = study.test.reduce(study.table(study.mild_outcome()))
        _, (one, null), efforts, error = statistic.settled(study.h1, None, None)
        if max(window.seconds(rounds + 4) for effort in efforts for window, rounds in effort.items()) < 3:
            with np.errstate(all="ignore"):
                closer = [
                    side.fit.curve({window: rounds + 4 for window, rounds in effort.items()}).marginal(*side[1:]).log
                    for side, effort in zip(statistic.sides(study.h1, None, None), efforts, strict=True)
                ]
            yield one.log - null.log, error, closer[0] - closer[1], 0


def calibration() -> None:
    """With every parameter drawn from its prior, posterior probabilities must come true as often as they say."""
    ranks, chances, truths = [], [], []
    for seed in range(2000, 2000 + CALIBRATION_STUDIES):
        study = Study(seed, 12, 8)
        (tested,), (h1,), (h0,), (own,) = study.draw(1)
        is_h1 = study.rng.random() < 0.5
        try:
            statistic = study.test.reduce(study.table(study.outcome(h1 if is_h1 else h0, own)))
        except NotComputableError:
            continue
        chances.append(special.expit(statistic.weigh(study.h1).log_bf10))
        truths.append(is_h1)
        if is_h1 and study.kind != "both":
            ranks.append(posterior(statistic, study.h1).probability(upper=tested[0]))
    inside = np.mean(np.abs(np.array(ranks) - 0.5) < 0.475)
    print(f"\nOf {len(ranks)} true values, {inside:.1%} lie in their 95% interval.", end=" ")
    print(f"Their posterior ranks are uniform with p = {stats.kstest(ranks, 'uniform').pvalue:.2f}.\n")
    print("| Posterior probability of H1 | Studies | Its mean | Share in which H1 was true |\n|---|--:|--:|--:|")
    edges = (0, 0.25, 0.5, 0.75, 1)
    for at, lower in enumerate(edges[:-1]):
        some = np.digitize(chances, edges[1:-1]) == at
        means = (f"{np.mean(each, where=some):.2f}" for each in (chances, truths))
        print(f"| {lower:g} to {edges[at + 1]:g} | {some.sum()} | {' | '.join(means)} |")


def main() -> None:
    print("| Cases | Count | Against | Largest gap in log BF | Its standard error there | Within `error` |")
    print("|---|--:|---|--:|--:|--:|")
    for name, against, cases in (
        ("Random designs of 20 rows", "Draws from the prior", small_designs),
        ("Far tails and separation", "A dense grid", hard_cases),
        ("Random designs of 150 rows", "16 times the points", larger_designs),
    ):
        ours, errors, reference, se = np.array(list(cases())).T
        gaps = np.abs(ours - reference)
        within = (gaps <= np.hypot(errors, 2.58 * se)).sum()
        print(
            f"| {name} | {len(gaps)} | {against} | {gaps.max():.3f} | {se[gaps.argmax()]:.3f} | {within} |", flush=True
        )
    calibration()
