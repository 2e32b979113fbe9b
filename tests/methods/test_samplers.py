"""Each sampler against raw data, drawn here and reduced as a real study's would be."""

import numpy as np
import pytest
from scipy import special, stats

from prereg.analysis import examine
from prereg.methods.population import Population
from support.design_plans import (
    COIN,
    CONTRAST,
    KENDALL,
    ONE,
    PEARSON,
    RATES,
    RAW,
    TWO,
    WELCH,
    dataset,
    hypothesis,
    plan_of,
    point,
    scenario,
    sequential,
)

LOOKS = np.array([7, 8, 20])
STUDIES = 500


def groups(rng, n, means, sd=1):
    g = np.arange(n) % len(means)
    return dataset(g=g, y=rng.normal(np.array(means)[g], sd))


def pairs(rng, n, rho):
    x, noise, z = rng.normal(size=(3, n))
    return {"x": x, "y": rho * x + np.sqrt(1 - rho**2) * noise, "z": z}


def partial(rng, n):
    x, y, z = pairs(rng, n, 0.6).values()
    return dataset(x=x + 2 * z, y=y - z, z=z)


def rates(rng, n):
    g = np.arange(n) % 2
    return dataset(g=g, hit=rng.random(n) < special.expit(special.logit(0.3) + 1.5 * (g == 0)))


SD_PRIOR = RAW | {"sd_prior": {"family": "uniform", "lower": 1, "upper": 5}}
CASES = {
    "one sample": (ONE, 0.7, lambda rng, n: groups(rng, n, [0.7])),
    "raw": (RAW, 2, lambda rng, n: groups(rng, n, [2], 3)),
    "a prior on the SD": (SD_PRIOR, 2, lambda rng, n: groups(rng, n, [2], 3)),
    "two groups": (TWO, 1, lambda rng, n: groups(rng, n, [1, 0])),
    "contrast": (CONTRAST, 1, lambda rng, n: groups(rng, n, [1, 0, 0])),
    "welch": (WELCH, 2, lambda rng, n: groups(rng, n, [2, 0], 3)),
    "pearson": (PEARSON, -0.5, lambda rng, n: dataset(**pairs(rng, n, -0.5))),
    "partial": (PEARSON | {"controls": ["z"]}, 0.6, partial),
    "kendall": (KENDALL, 0.4, lambda rng, n: dataset(**pairs(rng, n, np.sin(0.2 * np.pi)))),
    "binomial": (COIN, 0.7, lambda rng, n: dataset(hit=rng.random(n) < 0.7)),
    "two rates": (RATES, 1.5, rates),
}


def numbers(statistic):
    values = [getattr(statistic, name) for name in statistic.batched if name != "inflation"]
    return np.round([each for each in values if isinstance(each, np.ndarray)], 9)


@pytest.mark.parametrize("name", CASES)
def test_the_statistics_are_distributed_as_those_of_raw_data(name):
    written, effect, draw = CASES[name]
    test, rng = plan_of(hypothesis(written, point(effect))).hypotheses[0].test, np.random.default_rng(3)
    real = np.stack([numbers(test.reduce_first(draw(rng, 20).main, LOOKS).statistics) for _ in range(STUDIES)], -1)

    sampler, effects = test.sampler(Population(sd=3, baseline=0.3)), np.full(4000, float(effect))
    sizes = np.array([np.bincount(np.arange(n) % sampler.groups, minlength=sampler.groups) for n in (0, *LOOKS)], float)
    with np.errstate(divide="ignore"):
        first, state = sampler.advance(rng, None, sizes[:2], effects)
        later, _ = sampler.advance(rng, state, sizes[1:], effects)
    coordinates = np.concatenate([first, later], axis=1).reshape(len(first), -1)
    series = sampler.series(np.repeat(sizes[1:], len(effects), axis=0), coordinates)
    simulated = numbers(series.statistics).reshape(len(real), len(LOOKS), -1)

    for ours, theirs in zip(simulated, real, strict=True):
        # The change from one look to the next shows that the looks share their data.
        for a, b in zip([*ours, *np.diff(ours, axis=0)], [*theirs, *np.diff(theirs, axis=0)], strict=True):
            assert stats.ks_2samp(a.round(7), b.round(7), method="asymp").pvalue > 1e-4


def test_simulated_studies_stop_as_real_ones_do():
    tested = hypothesis(TWO, point(0.8), robustness=[point(0.4)])
    plan = plan_of(tested, stopping=sequential(4, 16, 4, count="per_group", robust=True))
    rng = np.random.default_rng(5)
    real = [examine(plan, groups(rng, 32, [0.7, 0])).monitoring for _ in range(400)]
    found = scenario(plan, 0.7)
    assert found.mean_n == pytest.approx(np.mean([each.counts[-1] for each in real]), abs=0.6)
    assert found.settled == pytest.approx(np.mean([each.stopped_by == "evidence" for each in real]), abs=0.07)
    assert found.h1 == pytest.approx(np.mean([each.trails["H1"].looks[-1].evidence == "h1" for each in real]), abs=0.07)
    assert found.h1 + found.h0 > found.settled + 0.05


TABLES = {name: case[:2] for name, case in CASES.items()} | {
    "spearman": (PEARSON | {"method": "spearman"}, 0.5),
    "standardized welch": (WELCH | {"units": "standardized"}, 0.6),
    "against": (RAW | {"against": 4}, 1),
    "columns": ({"type": "contrast", "weights": {"x": 2, "y": -1, "z": -1}, "units": "standardized"}, 0.4),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_large_simulated_table_shows_its_effect(name):
    written, effect = TABLES[name]
    plan = plan_of(hypothesis(written, point(effect)))
    test, population = plan.hypotheses[0].test, Population(sd=3, baseline=0.3)
    table = test.simulate(np.random.default_rng(1), plan.data.shape(), 20_000, effect, population)
    found = test.reduce(table).observed(0.999)
    assert found.lower < effect < found.upper < effect + 0.5
    assert test.effect_in_words(effect, table) and test.references
