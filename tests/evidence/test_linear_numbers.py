import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats as distributions

from prereg import bayes_factor, posterior, priors, stats
from prereg.errors import InputError, NotComputableError, NumericalError, TooFewError
from prereg.evidence.linear import random_effects
from prereg.evidence.linear.cross_products import Design
from prereg.evidence.linear.marginal import Marginals
from prereg.evidence.linear.on_lattice import USUAL
from prereg.evidence.linear.terms import Factor
from prereg.evidence.numerics.orthant import log_t_cdf
from support import dense_model
from support.model_designs import DATA, MODELS, arguments, study

EXPECTED = json.loads(Path(__file__).with_name("expected.json").read_text())
G = priors.G(slopes="per_trial")


def weigh(data, effect, nuisance="", random="", prior=G, direction=None):
    model = stats.ModelComparison(data, "y", effect.split(), nuisance.split(), random.split())
    return bayes_factor(model, prior, direction=direction)


def by_quadrature(data, effect, nuisance="", random="", **options):
    units, others = [term for term in random.split() if ":" not in term], f"{random} {nuisance}".split()
    full, null = (
        dense_model.log_marginal(data, terms, units, **options) for terms in (others + effect.split(), others)
    )
    return full - null


@pytest.mark.parametrize("name", MODELS)
def test_agrees_with_long_runs_of_bayesfactor(name):
    found, expected = bayes_factor(stats.ModelComparison(*arguments(name)), G), EXPECTED[name]
    assert found.error < 1e-3
    assert found.log_bf10 == pytest.approx(expected["log_bf10"], abs=4 * expected["se"] + found.error + 1e-4)


@pytest.mark.parametrize(
    "terms", [("c",), ("x z",), ("x", "z"), ("c", "a"), ("c", "x"), ("c:x", "c x"), ("c", "", "id"), ("x", "", "id")]
)
@pytest.mark.parametrize("scale", [0.02, 0.5])
def test_one_or_two_dimensions_are_within_a_millionth(terms, scale):
    data = study(6, 5, dropped=0.2, effect=1)
    found = weigh(data, *terms, prior=priors.G(scale, 1, scale, "per_trial"))
    assert found.error < 1e-6
    expected = by_quadrature(data, *terms, scales=(scale, 1, scale), reach=28, step=0.3)
    assert found.log_bf10 == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("terms", "dropped", "effect", "scale"),
    [
        (("a:b", "a b"), 0, 0.3, 0.5),
        (("c", "a x"), 0.3, 1, 0.5),
        (("b", "", "id id:b"), 0.2, 0.5, 0.5),
        (("b", "", "id id:b"), 0, 4, 0.03),  # Two peaks: the effect, or the slopes standing in for it.
        (("x", "", "id id:x"), 0.1, 1, 0.5),
        (("b", "", "id item"), 0.2, 0.5, 0.5),
    ],
)
def test_more_dimensions_are_within_the_stated_error(terms, dropped, effect, scale):
    data = study(7, 4, dropped=dropped, effect=effect)
    found = weigh(data, *terms, prior=priors.G(fixed=scale, slopes="per_trial"))
    assert found.error < 1e-3
    expected = by_quadrature(data, *terms, scales=(scale, 1, G.continuous), step=0.55, reach=19)
    assert found.log_bf10 == pytest.approx(expected, abs=found.error + 2e-5)


def test_crossed_factors_give_the_same_without_pooling(monkeypatch):
    pooled = bayes_factor(stats.ModelComparison(*arguments("crossed with slopes")), G)
    monkeypatch.setattr(random_effects, "MOST_POOLED_NUMBERS", 0)
    direct = bayes_factor(stats.ModelComparison(*arguments("crossed with slopes")), G)
    assert direct.log_bf10 == pytest.approx(pooled.log_bf10, abs=1e-3)


@pytest.mark.parametrize("direction", [None, "greater", "less"])
@pytest.mark.parametrize(("people", "shift"), [(4, 1), (60, 0.3), (2000, 3)])
def test_two_groups_are_a_t_test(people, shift, direction):
    rng = np.random.default_rng(people)
    first, second = rng.normal(shift, 1, people), rng.normal(0, 1, people + 3)
    data = {"y": np.append(first, second), "g": ["a"] * people + ["b"] * (people + 3)}
    t = stats.T(distributions.ttest_ind(first, second).statistic, people, people + 3)
    model = stats.ModelComparison(data, "y", ["g"])
    expected = bayes_factor(t, priors.Cauchy(scale=math.sqrt(0.5)), direction=direction).log_bf10
    assert bayes_factor(model, G, direction=direction).log_bf10 == pytest.approx(expected, abs=2e-6)
    assert model.classical(direction).p == pytest.approx(t.classical(direction).p, rel=1e-8)


def test_the_far_tail_of_t_is_exact():
    mpmath = pytest.importorskip("mpmath")
    for t, df in [(-40, 1e6), (-45, 3000), (-300, 500), (-1e8, 60)]:
        expected = mpmath.log(mpmath.betainc(df / 2, 0.5, 0, mpmath.mpf(df) / (df + t * t), regularized=True) / 2)
        assert log_t_cdf(np.array([t], float), df)[0] == pytest.approx(float(expected), abs=1e-7)


@pytest.mark.parametrize("terms", [("b", "a c", "id id:b"), ("a:b", "a b x", "id"), ("x", "z a c")])
def test_the_two_directions_average_to_neither(terms):
    both, greater, less = (weigh(DATA["trials"](), *terms, direction=way) for way in (None, "greater", "less"))
    assert np.logaddexp(greater.log_bf10, less.log_bf10) - math.log(2) == pytest.approx(both.log_bf10, abs=2e-3)


@settings(max_examples=12)
@given(seed=st.integers(0, 999), power=st.integers(-100, 100), name=st.sampled_from(sorted(MODELS)[:9]))
def test_units_and_the_order_of_rows_change_nothing(seed, power, name):
    data, *terms = arguments(name)
    other = data.sample(frac=1, random_state=seed).assign(
        y=lambda d: (7 - d.y) * 10.0**power, x=lambda d: d.x / 1e9 + 1e-6
    )
    first, second = (bayes_factor(stats.ModelComparison(each, *terms), G) for each in (data, other))
    assert second.log_bf10 == pytest.approx(first.log_bf10, abs=first.error + second.error)


def test_a_result_does_not_depend_on_what_was_asked_before():
    data = study(8, 30, trials=4, dropped=0.1, items=0.5)
    used, fresh = (stats.ModelComparison(data, "y", ["b"], ["c"], ["id", "item", "id:b"]) for _ in range(2))
    several = bayes_factor(used, G.with_width(np.array([2, 0.1, 0.7]))).log_bf10
    assert bayes_factor(fresh, G.with_width(0.7)).log_bf10 == pytest.approx(several[2], abs=1e-9)


def test_effects_are_in_the_units_of_the_data():
    data = study(9, 400, slopes=0)
    effects = stats.ModelComparison(data, "y", ["b"], ["x", "c"], ["id"]).effects(G)
    fit = np.linalg.lstsq(pd.get_dummies(data[["x", "b", "c", "id"]], dtype=float), data.y)[0]
    (b,), (x,) = effects["b",], effects["x",]
    assert (b.name, x.name, effects["c",][0].name) == ("b0 − b1", "per unit of x", "c0 − mean")
    assert (b.median, x.median) == pytest.approx((fit[1] - fit[2], fit[0]), rel=0.02)
    assert b.upper - b.lower == pytest.approx(2 * 1.96 * 40 * math.sqrt(4 / 2400), rel=0.05)


def test_classical_tests_are_those_of_anova():
    f_a, p_a, f_c, p_c = EXPECTED["anova"]
    data, terms = DATA["slopes"](), ["a", "b", "c", "a:b", "a:c", "b:c", "a:b:c"]
    for effect, value, p, df in (("a", f_a, p_a, (1, 4)), ("c", f_c, p_c, (2, 8))):
        others = [term for term in terms if term != effect]
        found = stats.ModelComparison(data, "y", [effect], others, ["id", "id:b", "id:c"]).classical()
        assert (found.value, *found.df) == pytest.approx((value, *df), rel=1e-3)
        assert found.p == pytest.approx(p, rel=1e-2)
    one_way = distributions.f_oneway(*(part.y for _, part in data.groupby("c")))
    assert stats.ModelComparison(data, "y", ["c"]).classical().p == pytest.approx(one_way.pvalue)


def test_submodels_and_inclusion():
    data = study(6, 4, dropped=0.1)
    model = stats.ModelComparison(data, "y", ["a", "b", "a:b"])
    sets = [[], ["a"], ["b"], ["a", "b"], ["a", "b", "a:b"]]
    none, a, b, both, full = (math.exp(dense_model.log_marginal(data, terms, step=0.6, reach=14)) for terms in sets)
    found = {" ".join(map(":".join, each.terms)): math.exp(each.log_bf10) for each in model.submodels(G)}
    assert found == pytest.approx({"": none, "a": a, "b": b, "a b": both, "a b a:b": full}, rel=1e-3)
    of_a, _, of_both = model.inclusion(G)
    assert (of_a.prior, of_a.posterior) == pytest.approx((0.6, (a + both + full) / sum(found.values())), rel=1e-3)
    assert math.exp(of_a.log_bf) == pytest.approx((a + both + full) / (none + b) / 1.5, rel=1e-3)
    assert math.exp(of_a.log_bf_matched) == pytest.approx((a + both) / (none + b), rel=1e-3)
    assert math.exp(of_both.log_bf_matched) == pytest.approx(full / both, rel=1e-3)


@pytest.mark.parametrize(
    ("change", "terms", "words"),
    [
        (lambda d: d.assign(w=2 * d.x - d.z), ("w", "x z"), "w is collinear with x and z"),
        (lambda d: d.assign(w=d.a), ("w", "a b"), "w is collinear with a"),
        (
            lambda d: d[(d.a != "a1") | (d.c != "c2")],
            ("a:c", "a c"),
            "a:c has an empty cell: no row has a = a1 and c = c2",
        ),
        (lambda d: d.assign(y=0.1), ("a",), "y is constant"),
        (lambda d: d.assign(x=3.0), ("x",), "x is constant"),
        (lambda d: d[d.a == "a0"], ("a",), "Every row has the same a, a0"),
        (lambda d: d.assign(y=d.x * 2), ("x",), "y is predicted exactly by x"),
        (lambda d: d, ("a", "", "id id:a"), "a does not vary within any level of id"),
        (lambda d: d, ("b", "c b:c", "id id:b id:c id:b:c"), "id:b:c can't be told apart from noise"),
        (lambda d: d.assign(w=d.id), ("b", "", "id w"), "id and w divide the rows in the same way"),
        (lambda d: d[d.id < "id2"], ("a", "", "id"), "id and a divide the rows in the same way"),
        (lambda d: d.drop_duplicates("id"), ("a", "", "id"), "Each level of id has one row"),
    ],
)
def test_what_cannot_be_told_apart_is_refused_by_name(change, terms, words):
    with pytest.raises(NotComputableError, match=words):
        weigh(change(DATA["balanced"]()), *terms)


def test_other_refusals():
    data = DATA["balanced"]()
    with pytest.raises(TooFewError):
        weigh(data[:3], "x", "c")
    with pytest.raises(NumericalError, match="rounding"):
        weigh(data.assign(y=data.x + 2e-5 * data.z), "a", "x")
    for call, words in [
        (lambda: weigh(data, "q"), "no column q"),
        (lambda: weigh(data, "a:b", "b:a"), "repeats"),
        (lambda: weigh(data, "a", "", "b:c"), "no random factor"),
        (lambda: weigh(data, "c", direction="greater"), "two levels"),
        (lambda: weigh(data.assign(a=data.a.mask(data.index == 3)), "a"), "missing"),
        (lambda: weigh(data, "a", prior=priors.Cauchy(scale=1)), "priors.G"),
        (lambda: posterior(stats.ModelComparison(data, "y", "a"), G), "no single parameter"),
    ]:
        with pytest.raises(InputError, match=words):
            call()


@pytest.mark.parametrize("effect", [2, 6])
def test_both_peaks_count_where_either_random_factor_can_absorb_an_effect(effect):
    rng = np.random.default_rng(1)
    person, item, b = np.indices((12, 12, 2)).reshape(3, -1)
    y = rng.normal((b - 0.5) * (effect + 0.6 * rng.normal(size=12)[person] + 0.6 * rng.normal(size=12)[item]))
    factors = {"id": Factor(person, tuple("abcdefghijkl"), True), "item": Factor(item, tuple("abcdefghijkl"), True)}
    marginals = Marginals(Design(y, factors | {"b": Factor(b, ("u", "v"))}, [("id", "b"), ("item", "b")], "y"))
    on_grid, on_lattice = (marginals.of(marginals.model(()), USUAL, fine=fine) for fine in (True, False))
    assert on_lattice.log == pytest.approx(on_grid.log, abs=on_lattice.error)


@pytest.mark.parametrize("scale", [0.05, 0.5])
def test_nearly_confounded_terms(scale):
    data = study(12, 4, effect=0)
    data = data.assign(x=(data.a == "a1") + data.x / 30, y=data.y + 300 * (data.a == "a1"))
    found = weigh(data, "c", "a x", prior=priors.G(scale, 1, scale, "per_trial"))
    expected = by_quadrature(data, "c", "a x", scales=(scale, 1, scale), step=0.55, reach=24)
    assert found.log_bf10 == pytest.approx(expected, abs=found.error)
