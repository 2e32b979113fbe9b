import itertools
import json
import math
from pathlib import Path

import numpy as np
import pytest

from prereg import bayes_factor, priors, stats
from prereg.errors import InputError, NotComputableError
from prereg.evidence.linear.order_syntax import Order
from support import dense_model
from support.model_designs import DATA, study

EXPECTED = json.loads(Path(__file__).with_name("expected.json").read_text())
G = priors.G()


def weigh(data, order, **keys):
    return bayes_factor(stats.Ordering(data, "y", "c", order, contradicted="ignored", **keys), G)


@pytest.mark.parametrize(
    ("text", "blocks", "above", "share"),
    [
        ("a > b > c", "a b c", {(0, 1), (1, 2), (0, 2)}, 1 / 6),
        ("a<b = c", "a bc", {(1, 0)}, 1 / 2),
        ("a > b, c", "a b c", {(0, 1), (0, 2)}, 1 / 3),
        ("a > b < c", "a b c", {(0, 1), (2, 1)}, 1 / 3),
        ("a = b, c", "ab c", set(), 1),
        (("a > b", "c = d"), "a b cd", {(0, 1)}, 1 / 2),
        (("a > b", "c > d", "b = c"), "a bc d", {(0, 1), (1, 2), (0, 2)}, 1 / 6),
        ("'<18' > \"1,2\"", "<18 1,2", {(0, 1)}, 1 / 2),
    ],
)
def test_orders_are_read(text, blocks, above, share):
    order = Order.parse(text)
    assert (" ".join(map("".join, order.blocks)), order.above, order.share) == (blocks, above, share)


@pytest.mark.parametrize("text", ["", "a", "a = b", "a, b", "a >", "a >= b", "a > b > a", "a, b > c, d, e, f, g"])
def test_other_text_is_refused(text):
    with pytest.raises(InputError):
        Order.parse(text)


@pytest.mark.parametrize("falling", [["c2", "c1", "c0"], ["c1", "c2", "c0"], ["c0", "c1", "c2"]])
@pytest.mark.parametrize(("people", "effect"), [(3, 1), (40, 5)])
def test_agrees_with_quadrature_even_far_against_the_data(falling, people, effect):
    data = study(11, people, dropped=0.3, effect=0)
    data["y"] += effect * 20 * data.c.str[1].astype(float) * (falling[0] != "c2" or people < 10)
    found = weigh(data, " > ".join(falling))
    assert found.error < 1e-3
    assert found.log_bf10 == pytest.approx(dense_model.log_ordered(data, "c", falling), abs=found.error + 1e-4)


@pytest.mark.parametrize(
    ("name", "order", "keys"),
    [("order, between", "c0 < c1 < c2", {}), ("order, within", "c1 < c0 < c2", {"nuisance": "b", "random": "id"})],
)
def test_agrees_with_the_share_of_bayesfactors_posterior(name, order, keys):
    statistic, expected = stats.Ordering(DATA["unbalanced"](), "y", "c", order, "unconstrained", **keys), EXPECTED[name]
    assert bayes_factor(statistic, G).log_bf10 == pytest.approx(expected["log_bf10"], abs=5 * expected["se"])
    first = next(effect for effect in statistic.effects(G)["c",] if effect.name == "c0 − mean")
    assert first[1:] == pytest.approx(expected["first_level"], abs=0.005 * (first.upper - first.lower))


def test_all_orders_average_to_no_constraint():
    data, keys = DATA["trials"](), {"against": "unconstrained", "random": ["id", "id:c"]}
    each = {
        o: math.exp(weigh(data, " > ".join(o), **keys).log_bf10) for o in itertools.permutations(["c0", "c1", "c2"])
    }
    assert np.mean(list(each.values())) == pytest.approx(1, abs=1e-3)
    top = math.exp(weigh(data, "c2 > c0, c1", **keys).log_bf10)
    assert top == pytest.approx((each["c2", "c0", "c1"] + each["c2", "c1", "c0"]) / 2, rel=2e-3)


@pytest.mark.parametrize("order", ["b0 > b1", "c0 > c1 > c2"])
def test_orders_average_to_no_constraint_where_random_effects_dwarf_the_noise(order):
    data, group = study(1, 8, trials=2, dropped=0.35, effect=3), order[0]
    data["y"] += 4000 * (np.sin(data.id.str[2:].astype(int) ** 2) + np.cos(data.item.str[4:].astype(int) ** 2))
    random = ["id", "item", f"id:{group}"]
    orders = map(" > ".join, itertools.permutations(order.split(" > ")))
    each = [stats.Ordering(data, "y", group, text, "unconstrained", random=random).weigh(G).bf10 for text in orders]
    assert np.mean(each) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("order", [("a > b", "c > d"), ("a, b > c, d",), ("a > b, c", "d < c")])
def test_several_constraints_are_the_mean_of_the_full_orders_that_obey_them(order):
    rng, codes = np.random.default_rng(0), np.repeat(np.arange(4), 12)
    data = {"y": rng.normal(np.array([0.5, 0, 0.4, 0.1])[codes]), "c": np.array([*"abcd"])[codes]}
    pairs = {"a > b": ["ab"], "c > d": ["cd"], "a, b > c, d": ["ac", "ad", "bc", "bd"], "a > b, c": ["ab", "ac"]}
    wanted = [pair for text in order for pair in pairs.get(text, ["cd"])]
    obeying = [full for full in itertools.permutations("abcd") if all(full.index(a) < full.index(b) for a, b in wanted)]
    expected = np.mean([weigh(data, " > ".join(full)).bf10 for full in obeying])
    assert weigh(data, order).bf10 == pytest.approx(expected, rel=2e-3)


def test_equal_levels_are_one_level():
    data = DATA["unbalanced"]()
    merged = stats.ModelComparison(data.assign(c=data.c.replace("c1", "c0")), "y", ["c"])
    for order, direction in (("c0 = c1 > c2", "greater"), ("c2 > c1 = c0", "less"), ("c0 = c1, c2", None)):
        expected = bayes_factor(merged, G, direction=direction).log_bf10
        assert weigh(data, order).log_bf10 == pytest.approx(expected, abs=1e-6)
    free = bayes_factor(stats.ModelComparison(data, "y", ["c"]), G).log_bf10
    assert weigh(data, order, against="unconstrained").log_bf10 == pytest.approx(expected - free, abs=1e-6)


def test_a_long_order_that_the_data_follow_reaches_its_bound():
    rng, levels = np.random.default_rng(0), np.repeat(np.arange(7), 30)
    data = {"y": rng.normal(-2.0 * levels), "c": levels.astype(str)}
    assert weigh(data, "0>1>2>3>4>5>6", against="unconstrained").log_bf10 == pytest.approx(math.log(5040), abs=1e-3)
    # The reverse order allows equal means at best, and only its narrow cone spreads the prediction.
    assert -40 < weigh(data, "0<1<2<3<4<5<6").log_bf10 < -5


def test_every_level_is_named_and_has_rows():
    with pytest.raises(InputError, match="does not name the level c2"):
        weigh(DATA["balanced"](), "c0 > c1")
    with pytest.raises(NotComputableError, match="no row has c = c3"):
        weigh(DATA["balanced"](), "c0 > c1 > c2 > c3")
