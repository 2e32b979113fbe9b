"""Designs with many random terms, or with many participants crossed with many items."""

import itertools

import numpy as np
import pandas as pd
import pytest

from prereg import priors, stats
from prereg.evidence.linear import crossed, marginal, on_lattice
from prereg.evidence.numerics import cubature


def participants_by_items(seed, people, items, effect):
    rng = np.random.default_rng(seed)
    person, c = np.repeat(np.arange(people), 12), np.tile([-0.5, 0.5], 6 * people)
    item = np.concatenate([rng.choice(items, 12, replace=False) for _ in range(people)])
    slopes = effect + 0.4 * rng.normal(size=people)[person] + 0.1 * rng.normal(size=items)[item]
    y = rng.normal(size=people)[person] + 0.5 * rng.normal(size=items)[item] + rng.normal(c * slopes)
    return pd.DataFrame({"id": person, "item": item, "c": c > 0, "y": y})


@pytest.mark.parametrize(("seed", "effect", "direction"), [(1, 0, None), (2, 2, "greater")])
def test_a_stand_in_gives_the_exact_bayes_factor_within_its_error(seed, effect, direction, monkeypatch):
    def weigh():
        data = participants_by_items(seed, 50, 30, effect)
        statistic = stats.ModelComparison(data, "y", ["c"], random=["id", "item", "id:c", "item:c"])
        monkeypatch.setattr("prereg.evidence.linear.cross_products.COSTLY", 0)
        return statistic.weigh(priors.G(), None, direction), statistic._design.stand_in

    exact, unused = weigh()
    monkeypatch.setattr(crossed, "FEWEST_COLUMNS", 10)
    found, used = weigh()
    assert used and not unused
    assert found.log_bf10 == pytest.approx(exact.log_bf10, abs=np.hypot(found.error, exact.error))


def few_trials_each(layout, people=60, trials=6):
    rng, (person, trial) = np.random.default_rng(3), np.indices((people, trials)).reshape(2, -1)
    item = {
        "at random": np.concatenate([rng.choice(people, trials, replace=False) for _ in range(people)]),
        "in lists": person % (people // trials) * trials + trial,
        "in overlapping lists": (person + trial) % people,
    }[layout]
    c = rng.permuted(np.tile([-0.5, 0.5], (people, trials // 2)), axis=1).ravel()
    y = rng.normal(sum((rng.normal(size=(people, 2)) * [0.7, 0.3])[unit].T * [c * 0 + 1, c] for unit in (person, item)))
    return pd.DataFrame({"id": person, "item": item, "c": c > 0, "y": y.sum(axis=0) + 0.2 * c})


@pytest.mark.parametrize("layout", ["at random", "in lists", "in overlapping lists"])
def test_a_stand_in_serves_where_each_participant_has_few_trials(layout, monkeypatch):
    def statistic():
        return stats.ModelComparison(few_trials_each(layout), "y", ["c"], random=["id", "item", "id:c", "item:c"])

    exact = statistic()
    expected, f_test = exact.weigh(priors.G()), exact.classical()
    monkeypatch.setattr(crossed, "FEWEST_COLUMNS", 10)
    monkeypatch.setattr("prereg.evidence.linear.cross_products.Design.without_stand_in", None)
    quick = statistic()
    found = quick.weigh(priors.G())
    assert quick._design.stand_in and not exact._design.stand_in
    assert found.log_bf10 == pytest.approx(expected.log_bf10, abs=np.hypot(found.error, expected.error))
    assert quick.classical().value == pytest.approx(f_test.value, rel=2e-3)


@pytest.mark.parametrize("seed", range(3))
def test_a_ratio_on_one_lattice_agrees_with_two_separate_integrals(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    data = participants_by_items(seed, 20, 14, rng.choice([0, 0.3]))
    prior, direction = priors.G(fixed=10 ** rng.uniform(-3, 0)), [None, "greater", "less"][seed % 3]

    def weigh():
        return stats.ModelComparison(data, "y", ["c"], random=["id", "item", "id:c"]).weigh(prior, None, direction)

    monkeypatch.setattr("prereg.evidence.linear.cross_products.COSTLY", 0)
    together = weigh()
    monkeypatch.setattr(cubature, "integrate_ratio", lambda *_: None)
    apart = weigh()
    assert together.error <= 1e-3
    assert together.log_bf10 == pytest.approx(apart.log_bf10, abs=np.hypot(together.error, apart.error))


def test_a_stand_in_that_is_too_rough_gives_way_to_the_exact_likelihood(monkeypatch):
    def weigh():
        data = participants_by_items(1, 40, 20, 0.3)
        return stats.ModelComparison(data, "y", ["c"], random=["id", "item"]).weigh(priors.G()).log_bf10

    monkeypatch.setattr("prereg.evidence.linear.cross_products.COSTLY", 0)
    exact = weigh()
    monkeypatch.setattr(crossed, "FEWEST_COLUMNS", 10)
    monkeypatch.setattr(crossed, "LARGEST_ERROR", 0)
    assert weigh() == pytest.approx(exact, abs=1e-9)


@pytest.mark.parametrize("dropped", [0, 0.03])
def test_three_within_factors_with_all_their_slopes(dropped, monkeypatch):
    rng, (person, *codes) = np.random.default_rng(0), np.indices((240, 2, 2, 2)).reshape(4, -1)
    y = rng.normal(rng.normal(size=240)[person]) + sum(0.3 * c * rng.normal(0.5, 1, 240)[person] for c in codes)
    data = pd.DataFrame({"id": person, "y": y, **{name: c > 0 for name, c in zip("abc", codes, strict=True)}})
    lower = [":".join(term) for size in (1, 2) for term in itertools.combinations("abc", size)]
    keys = data[rng.random(len(y)) >= dropped], "y", ["a:b:c"], lower, ["id", *(f"id:{term}" for term in lower)]
    found = stats.ModelComparison(*keys).weigh(priors.G())
    # The other proposal needs far more points, so it is held to a wider error.
    monkeypatch.setattr(cubature, "integrate_closely", lambda *_: None)
    monkeypatch.setattr(cubature, "integrate_ratio", lambda *_: None)
    monkeypatch.setattr(on_lattice, "TOLERANCE", 0.01)
    monkeypatch.setattr(marginal, "MOST_ERROR", 0.02)
    rough = stats.ModelComparison(*keys).weigh(priors.G())
    assert found.error < 1e-3
    assert found.log_bf10 == pytest.approx(rough.log_bf10, abs=rough.error)


@pytest.mark.parametrize(("effect", "direction"), [(0.1, None), (0.8, "less")])
def test_borrowed_proposals_weigh_the_data_without_one_participant(effect, direction, monkeypatch):
    monkeypatch.setattr("prereg.evidence.linear.cross_products.COSTLY", 0)
    data, keys = participants_by_items(5, 20, 14, effect), ("y", ["c"], [], ["id", "item", "id:c"])
    whole, gaps = stats.ModelComparison(data, *keys), []
    for person in range(0, 20, 7):
        fewer = stats.ModelComparison(data[data.id != person], *keys)
        expected = fewer.weigh(priors.G(), None, direction).log_bf10
        gaps.append(abs(whole.roughly_weighed(fewer, priors.G(), direction) - expected))
    assert 0 < max(gaps) < 0.05
