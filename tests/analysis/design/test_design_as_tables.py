"""Tests with no sampler are simulated as tables."""

import numpy as np
import pytest

from prereg.analysis.design import simulate_design
from prereg.errors import InputError
from prereg.methods.means import TwoGroups
from support.design_plans import CAUCHY, TWO, dataset, hypothesis, plan_of, scenario, sequential


def test_tables_give_the_chances_that_the_sampler_gives(monkeypatch):
    def simulate(test, rng, shape, participants, effect, population):
        g = np.arange(participants) % 2
        return dataset(g=g, y=rng.normal(effect * (g == 0))).main

    plan = plan_of(hypothesis(TWO), stopping=sequential(1, 21, 5, count="per_group"))
    sampled = scenario(plan, 0.8)
    monkeypatch.setattr(TwoGroups, "sampler", lambda test, population: None)
    monkeypatch.setattr(TwoGroups, "simulate", simulate)
    tabled = scenario(plan, 0.8)
    assert tabled.errors.h1 > 4 * sampled.errors.h1
    assert tabled.h1 == pytest.approx(sampled.h1, abs=3 * tabled.errors.h1)
    assert tabled.mean_n == pytest.approx(sampled.mean_n, abs=3 * tabled.errors.mean_n)


MODELS = [
    ({"type": "model_comparison", "outcome": "y", "effect": ["g"], "nuisance": ["x"]}, {"family": "g"}, 0.8),
    ({"type": "ordering", "outcome": "y", "group": "g", "order": "a > b > c"}, {"family": "g"}, 0.8),
    ({"type": "contingency", "rows": "g", "columns": "hit", "sampling": "fixed_rows"}, {"family": "dirichlet"}, 0.7),
    ({"type": "meta_analysis", "estimate": "y", "se": "x", "model": "fixed"}, CAUCHY, 0.8),
    ({"type": "signed_rank", "outcome": "y"}, CAUCHY, 1),
]


@pytest.mark.parametrize(("test", "h1", "effect"), MODELS)
def test_every_kind_of_test_finds_a_large_effect_and_stops_sooner_for_it(test, h1, effect):
    plan = plan_of(hypothesis(test, h1), stopping=sequential(24, 48, 24), threshold=10)
    large, none = (scenario(plan, each, studies=20, sd=1) for each in (effect, 0))
    assert none.h1 <= 0.15 < 0.85 <= large.h1
    assert large.mean_n < none.mean_n
    assert none.misleading == none.h1


def test_a_prior_on_many_parameters_asks_for_an_effect():
    with pytest.raises(InputError, match="Give an effect"):
        simulate_design(plan_of(hypothesis(*MODELS[0][:2]), stopping=sequential(24, 48, 24)))
