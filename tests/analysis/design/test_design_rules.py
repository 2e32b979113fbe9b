"""Scenarios, counts and rules, against chances that are worked out here."""

import numpy as np
import pytest
from scipy import special, stats

from prereg.analysis.design import DesignSettings, simulate_design
from prereg.errors import InputError
from support.design_plans import (
    CAUCHY,
    COIN,
    FLAT,
    KENDALL,
    KNOWN_SD,
    PEARSON,
    RATES,
    RAW,
    TWO,
    fixed,
    hypothesis,
    normal,
    plan_of,
    point,
    scenario,
    sequential,
)

SIMPLE = hypothesis(KNOWN_SD, point(0.5))
OTHER = hypothesis(KNOWN_SD | {"outcome": "x"}, point(0.5), id="H2")


def chances(n, effect, spread=0):
    """Of evidence for H1 and for H0. Against 0.5 with a known SD of 1, log BF10 is n (mean - 0.25) / 2."""
    log_bf10 = stats.norm(n * (effect - 0.25) / 2, n / 2 * np.sqrt(1 / n + spread**2))
    return log_bf10.sf(np.log(3)), log_bf10.cdf(-np.log(3))


def close(value):
    return pytest.approx(value, abs=0.016)


def test_a_sequential_binomial_matches_the_sum_over_all_paths():
    alive, ends = np.ones(1), {}
    for n in range(1, 41):
        alive, k = np.convolve(alive, [0.3, 0.7]), np.arange(n + 1)
        if n >= 10 and n % 5 == 0:
            bf10 = np.exp(special.betaln(k + 1, n - k + 1)) * 2**n
            ends[n] = alive[bf10 >= 3].sum(), alive[bf10 <= 1 / 3].sum()
            alive[(bf10 >= 3) | (bf10 <= 1 / 3)] = 0
    found = scenario(plan_of(hypothesis(COIN, FLAT), stopping=sequential(10, 40, 5)), 0.7, studies=40_000)
    assert np.array([(stop.h1, stop.h0) for stop in found.stops]) == pytest.approx(
        np.array([*ends.values()]), abs=0.007
    )
    assert found.inconclusive == pytest.approx(alive.sum(), abs=4 * found.errors.inconclusive)
    mean_n = sum(n * sum(each) for n, each in ends.items()) + 40 * alive.sum()
    assert found.mean_n == pytest.approx(mean_n, abs=4 * found.errors.mean_n)
    stopped = np.cumsum([sum(each) for each in ends.values()])
    assert found.median_n == list(ends)[stopped.searchsorted(0.5)]


def test_the_errors_are_the_spread_between_seeds():
    plan = plan_of(SIMPLE, stopping=sequential(5, 20, 5))
    runs = [scenario(plan, 0.3, studies=400, seed=seed) for seed in range(60)]
    for key in ("h1", "mean_n"):
        assert np.std([getattr(run, key) for run in runs]) == pytest.approx(getattr(runs[0].errors, key), rel=0.3)


def test_each_count_gives_the_same_studies_in_its_own_unit():
    tested = hypothesis(TWO)
    each = scenario(plan_of(tested, stopping=sequential(10, 30, 5, count="per_group")), 0.5)
    for count in ("participants", "rows"):
        both = scenario(plan_of(tested, stopping=sequential(20, 60, 10, count=count)), 0.5)
        assert (both.h1, both.mean_n) == pytest.approx((each.h1, 2 * each.mean_n))
    by_rows = scenario(plan_of(hypothesis(COIN, FLAT), stopping=fixed(200, count="rows")), 0.6, trials=20)
    assert scenario(plan_of(hypothesis(COIN, FLAT), stopping=fixed(10)), 0.6, trials=20).h1 == by_rows.h1


def test_raw_units_do_not_matter():
    def in_units(unit):
        return scenario(plan_of(hypothesis(RAW, normal(0, unit)), stopping=sequential(5, 30)), unit / 2, sd=unit)

    assert in_units(1e-3).stops == in_units(1e4).stops


def test_effects_are_drawn_from_a_design_prior():
    settings = DesignSettings(priors=[normal(0.4, 0.2)])
    found = simulate_design(plan_of(SIMPLE, stopping=fixed(30)), settings).scenarios[0]
    assert (found.h1, found.h0) == close(chances(30, 0.4, 0.2))
    assert found.effect is None


def test_with_no_effect_given_they_come_from_h1_and_h0():
    tested = hypothesis(COIN, FLAT, direction="greater")
    under_h1, under_h0 = simulate_design(plan_of(tested, stopping=fixed(20))).scenarios
    k = np.arange(21)
    given_h1, given_h0 = 2 / 21 * stats.beta.sf(0.5, k + 1, 21 - k), stats.binom.pmf(k, 20, 0.5)
    assert under_h1.h1 == close(given_h1[given_h1 >= 3 * given_h0].sum())
    assert under_h0.h0 == close(given_h0[given_h0 >= 3 * given_h1].sum())
    assert (under_h1.misleading, under_h0.misleading, under_h0.effect) == (under_h1.h0, under_h0.h1, 0.5)


@pytest.mark.parametrize(("effect", "wrong"), [(-0.15, "h1"), (0.05, "h1"), (0.15, "h0")])
def test_misleading_evidence_respects_an_interval_null_and_the_direction(effect, wrong):
    tested = hypothesis(h1=CAUCHY | {"lower": 0.1}, h0=CAUCHY | {"lower": -0.1, "upper": 0.1}, direction="greater")
    found = scenario(plan_of(tested, stopping=fixed(30)), effect)
    assert found.misleading == getattr(found, wrong) > 0


@pytest.mark.parametrize("when", ["all", "any", "agree"])
def test_several_hypotheses_are_independent(when):
    found = scenario(plan_of(SIMPLE, OTHER, stopping=sequential(20, 40, 20, when=when)), {"H1": 0.5, "H2": 0.2})
    first, second = np.array(chances(20, 0.5)), np.array(chances(20, 0.2))
    early = {
        "all": first.sum() * second.sum(),
        "any": 1 - (1 - first.sum()) * (1 - second.sum()),
        "agree": first @ second,
    }
    stop = found.stops[0]
    assert stop.h1 + stop.h0 + stop.inconclusive == close(early[when])
    assert (stop.h1, stop.h0) == close(tuple(first * second))


def test_two_priors_on_one_test_share_their_data_and_that_is_said():
    plan = plan_of(SIMPLE, SIMPLE | {"id": "H2"}, stopping=fixed(20))
    found = simulate_design(plan, DesignSettings(effects=[0.5]))
    assert found.scenarios[0].h1 == close(chances(20, 0.5)[0])
    assert any("share their data" in sentence for sentence in found.assumptions)


def test_a_check_that_is_given_an_effect_is_reported_and_decides_nothing():
    plan = plan_of(SIMPLE, OTHER | {"role": "check"}, stopping=fixed(20))
    found = scenario(plan, {"H1": 0.5, "H2": 0.3})
    assert found.h1 == scenario(plan, 0.5).h1
    assert found.hypotheses[1].h1 == close(chances(20, 0.3)[0])


@pytest.mark.parametrize("planned", [5, 500])
def test_the_fixed_n_for_a_wanted_chance(planned):
    needed = scenario(plan_of(SIMPLE, stopping=fixed(planned)), 0.5, chance=0.9).needed
    assert needed.n == pytest.approx(next(n for n in range(1, 200) if chances(n, 0.5)[0] >= 0.9), abs=2)
    assert needed.chance >= 0.9


@pytest.mark.parametrize("stopping", [sequential(10, 20, 2), {"design": "sequential", "looks": [10, 20]}])
def test_the_max_n_for_a_wanted_chance(stopping):
    plan = plan_of(SIMPLE, stopping=stopping, threshold=10)
    n = scenario(plan, 0, chance=0.85).needed.n
    assert scenario(plan, 0, n=n, seed=1).h0 == close(0.855)
    assert scenario(plan, 0, n=n - 8, seed=1).h0 < 0.85


def test_a_chance_out_of_reach_is_said_to_be():
    early = scenario(plan_of(SIMPLE, stopping=sequential(1, 50)), 0.5, chance=0.95).needed
    never = scenario(plan_of(SIMPLE, stopping=fixed(50)), 0.1, chance=0.8).needed
    assert (early.n, never.n) == (None, None)
    assert "misleading" in early.note
    assert "10,000,000" in never.note


@pytest.mark.parametrize(
    ("tested", "stopping", "effect", "message"),
    [
        (hypothesis(RAW), fixed(20), 1, "H1.*sd="),
        (hypothesis(RATES), fixed(20), 1, "baseline="),
        (hypothesis(PEARSON, FLAT), fixed(20), 1, "between -1 and 1"),
        (hypothesis(COIN, FLAT), fixed(20), -0.1, "between 0 and 1"),
        (hypothesis(), None, 1, "n="),
        (hypothesis(), fixed(20), {"H9": 1}, "no hypothesis has that id"),
        (hypothesis(), fixed(20), {}, "gives it no effect"),
        (hypothesis(aim="estimate"), fixed(20), 1, "no outcome to simulate"),
        (hypothesis(KENDALL, FLAT), fixed(10**8), 0.1, "row by row"),
    ],
)
def test_what_is_missing_or_impossible_is_named(tested, stopping, effect, message):
    with pytest.raises(InputError, match=message):
        scenario(plan_of(tested, stopping=stopping), effect)


@pytest.mark.parametrize(
    ("other", "settings"),
    [
        (hypothesis(id="H2"), {"effects": [40]}),
        (hypothesis(id="H2"), {"priors": [normal(40, 5)]}),
        (hypothesis(COIN, FLAT, id="H2"), {"effects": [0]}),
    ],
)
def test_one_effect_is_not_spread_over_different_scales(other, settings):
    plan = plan_of(SIMPLE, other, stopping=fixed(20))
    with pytest.raises(InputError, match=r"different scales: Δ for H1 and .+ for H2"):
        simulate_design(plan, DesignSettings(**settings))


def test_zero_is_the_same_on_a_raw_and_a_standardized_scale():
    found = scenario(plan_of(SIMPLE, hypothesis(id="H2"), stopping=fixed(20)), 0, studies=100)
    assert found.label == "Effect = 0"
