"""Rules on the size of a linear model's effect, and orders of a yes or no outcome."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats as peer

from prereg import PreregError, Study

G = {"family": "g"}
GROUPS = {"type": "model_comparison", "outcome": "y", "effect": ["g"]}
TOST = {"by": "p", "alpha": 0.05, "equivalence": [-10, 12]}


@pytest.fixture
def study(tmp_path):
    def write(*hypotheses, stopping=None):
        columns = {
            "y": {"type": "number"},
            "g": {"type": "category", "levels": ["a", "b"]},
            "k": {"type": "category", "levels": ["u", "v", "w"]},
        }
        plan = {
            "format": 1,
            "title": "A study",
            "data": {"columns": columns},
            "hypotheses": [{"id": f"H{number}"} | each for number, each in enumerate(hypotheses, 1)],
            "evidence": {"h1": 10, "h0": 10},
            "stopping": stopping or {"design": "open"},
        }
        (tmp_path / "plan.yaml").write_text(json.dumps(plan, indent=1))
        return Study(tmp_path / "plan.yaml")

    return write


@pytest.fixture
def data():
    y = np.random.default_rng(1).normal([4, 0] * 35, 10)
    return pd.DataFrame({"y": y, "g": ["a", "b"] * 35, "k": "u"})


def test_equivalence_and_an_interval_are_those_of_the_t_test(study, data):
    rules = TOST, {"by": "interval", "region": [-0.1, 0.1], "level": 0.6}
    tost, interval = study(*({"test": GROUPS, "decide": rule} for rule in rules)).run(data, dry_run=True).hypotheses
    a, b = data.y[::2], data.y[1::2]
    tails = peer.ttest_ind(a + 10, b, alternative="greater"), peer.ttest_ind(a - 12, b, alternative="less")
    assert tost.decided.p_equivalence == pytest.approx(max(tail.pvalue for tail in tails))
    assert interval.decided.interval == pytest.approx(peer.ttest_ind(a, b).confidence_interval(0.6))
    assert (tost.evidence, interval.evidence) == ("h0", "h1")


def test_the_posterior_of_a_difference_is_that_under_a_cauchy_prior_on_d(study, data):
    rules = (
        {"by": "posterior", "lower": 1.5, "probability": 0.95},
        {"by": "interval", "interval": "credible", "region": [-10, 12], "level": 0.9},
    )
    planned = study(*({"test": GROUPS, "h1": G, "decide": rule} for rule in rules))
    chance, interval = (each.decided for each in planned.run(data, dry_run=True).hypotheses)
    a, b = data.y[::2], data.y[1::2]
    edges = np.linspace(-15, 21, 721)
    shift, sd = np.meshgrid((edges[1:] + edges[:-1]) / 2, np.geomspace(4, 20, 200))
    squares = 34 * (a.var() + b.var()) + 17.5 * (a.mean() - b.mean() - shift) ** 2
    density = sd**-69 * np.exp(-squares / (2 * sd**2)) * peer.cauchy.pdf(shift, scale=sd * 0.5**0.5)
    below = np.append(0, density.sum(axis=0).cumsum() / density.sum())
    assert chance.probability == pytest.approx(1 - np.interp(1.5, edges, below), abs=1e-3)
    assert interval.interval == pytest.approx(np.interp([0.05, 0.95], below, edges), abs=0.02)


def test_bounds_need_an_effect_that_is_one_number(study):
    with pytest.raises(PreregError, match="two known levels"):
        study({"test": GROUPS | {"effect": ["k"]}, "decide": TOST}).lock()


def test_a_rule_with_bounds_is_simulated_in_the_outcomes_units(study):
    planned = study({"test": GROUPS, "decide": TOST}, stopping={"design": "fixed", "n": 40})
    with pytest.raises(PreregError, match="standard deviation of what the model leaves unexplained of y"):
        planned.design(effects=[0], studies=20)
    at_bound, large = planned.design(effects=[-10, 12], sd=15, studies=200, workers=1).scenarios
    se, critical = 15 * (2 / 20) ** 0.5, peer.t.isf(0.025, 38)
    for scenario, effect in ((at_bound, 10), (large, 12)):
        assert scenario.h1 == pytest.approx(peer.nct.sf(critical, 38, effect / se), abs=0.1)
    assert at_bound.label == "b = -10"
    assert at_bound.h0 < 0.1


@pytest.mark.parametrize(("size", "is_warned"), [(100, True), (70, False)])
def test_a_finding_short_of_a_fixed_size_is_not_the_registered_test(study, data, size, is_warned):
    planned = study({"test": GROUPS, "decide": TOST}, stopping={"design": "fixed", "n": size})
    assert ("not the registered test" in str(planned.run(data, dry_run=True)["H1"].warnings)) == is_warned


@pytest.mark.parametrize(("events", "allowed"), [((15, 6, 1), 0.25), ((8, 8, 8), 0.1), ((25, 3, 14), 1)])
def test_an_order_of_rates_gets_a_logistic_model_beside_it(study, events, allowed):
    y = np.concatenate([np.arange(50) < count for count in events])
    data = pd.DataFrame({"y": 1.0 * y, "g": "a", "k": np.repeat(["u", "v", "w"], 50)})
    test = {"type": "ordering", "outcome": "y", "group": "k", "order": "w < v < u"}
    (found,) = study({"test": test, "h1": G}).run(data, dry_run=True)["H1"].beside

    def likelihood(effects, mean):
        logs = (count * (mean + x) - 50 * np.logaddexp(0, mean + x) for count, x in zip(events, effects, strict=True))
        return np.exp(sum(logs)) * peer.norm.pdf(mean, 0, 2)

    steps, means = np.arange(-4.95, 5, 0.1), np.linspace(-6, 2, 50)
    first, second, mean = np.meshgrid(steps, steps, means)
    effects = np.array([2 * first + second, second - first, -first - 2 * second]) / 3
    prior = np.exp(-(effects**2).sum(axis=0) / (2 * np.pi**2 / 12))
    weights = likelihood(effects, mean) * prior / prior[..., 0].sum()
    ordered = 6 * weights[(first > 0) & (second > 0)].sum()
    over_equal, over_free = np.log(ordered / likelihood([0, 0, 0], means).sum()), np.log(ordered / weights.sum())
    assert found.log_bf10 == pytest.approx(over_free if over_equal > 0 > over_free else over_equal, abs=allowed)
