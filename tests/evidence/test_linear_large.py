"""Designs with many random terms, or with many participants crossed with many items."""

import itertools

import numpy as np
import pandas as pd
import pytest

from prereg import priors, stats
from prereg.evidence.linear import crossed, marginal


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
    monkeypatch.setattr(marginal, "integrate_closely", lambda *_: None)
    monkeypatch.setattr(marginal, "COARSE_TOLERANCE", 0.01)
    monkeypatch.setattr(marginal, "MOST_COARSE_ERROR", 0.02)
    rough = stats.ModelComparison(*keys).weigh(priors.G())
    assert found.error < 1e-3
    assert found.log_bf10 == pytest.approx(rough.log_bf10, abs=rough.error)
