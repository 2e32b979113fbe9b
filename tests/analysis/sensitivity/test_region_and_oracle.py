"""With a known SD and normal priors the Bayes factor has a closed form, which these tests solve for themselves."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import optimize, special, stats

from prereg.analysis import analyse
from prereg.evidence import bayes_factor, priors
from prereg.evidence.stats import T
from support.design_plans import (
    COIN,
    FLAT,
    KNOWN_SD,
    TWO,
    dataset,
    hypothesis,
    normal,
    plan_of,
    point,
    with_t,
)


def result(tested, data, threshold=3):
    return analyse(plan_of(tested, threshold=threshold), data).hypotheses[0]


def closed_form(z, location, sd):
    """All in standard errors."""
    return stats.norm.logpdf(z, location, np.hypot(1, sd)) - stats.norm.logpdf(z)


def scanned_region(log_bf10, registered, threshold):
    def side(sd):
        return np.sign(log_bf10(sd)) * (np.abs(log_bf10(sd)) >= np.log(threshold))

    ends = []
    for way in (-1, 1):
        scales = registered * np.exp(way * np.linspace(0, 60, 30_001))
        if not (changed := side(scales) != side(registered)).any():
            ends.append(None)
            continue
        pair = scales[changed.argmax() - 1 : changed.argmax() + 1]
        edge = np.sign(log_bf10(pair[1])) * np.log(threshold)
        ends.append(optimize.brentq(lambda sd, edge=edge: log_bf10(sd) - edge, *pair, xtol=1e-300))
    return ends


@given(st.floats(-7, 7), st.sampled_from([0, 1.5, 4]), st.floats(-14, 14), st.sampled_from([3, 10]))
@example(4, 0, -14, 3)
@example(1, 4, -2, 3)
def test_the_region_is_the_run_around_the_registered_scale(z, location, log_sd, threshold):
    found = result(hypothesis(KNOWN_SD, normal(location / 5, np.exp(log_sd) / 5)), with_t(z, 25), threshold).region
    expected = scanned_region(lambda sd: closed_form(z, location, 5 * sd), np.exp(log_sd) / 5, threshold)
    assert [found.lower, found.upper] == [end and pytest.approx(end, rel=1e-6) for end in expected]
    assert found.note is None


@pytest.mark.parametrize("sd", [0.1, 0.4, 0.52, 3])
def test_a_peak_that_barely_crosses_the_threshold_ends_the_region(sd):
    peak = closed_form(2.5, 0, np.sqrt(2.5**2 - 1))
    threshold = float(np.exp(peak - 1e-5))
    found = result(hypothesis(KNOWN_SD, normal(0, sd)), with_t(2.5, 25), threshold).region
    expected = scanned_region(lambda sd: closed_form(2.5, 0, 5 * sd), sd, threshold)
    assert [found.lower, found.upper] == [end and pytest.approx(end, rel=1e-6) for end in expected]


def test_overwhelming_evidence_still_has_an_upper_bound():
    tested = hypothesis(KNOWN_SD, normal(0, 1))
    assert result(tested, with_t(15, 25)).region.upper == pytest.approx(np.exp(15**2 / 2) / 15, rel=1e-7)
    beyond = result(tested, with_t(50, 25)).region
    assert beyond.upper == pytest.approx(1e100)
    assert "upper" in beyond.note


def test_a_prior_that_levels_off_on_a_bounded_parameter_has_no_upper_bound():
    found = result(hypothesis(COIN, normal(0.5, 0.1)), dataset(hit=np.arange(40) < 33))
    assert (found.evidence, found.region.upper) == ("h1", None)
    flat = special.betaln(34, 8) + 40 * np.log(2)
    assert found.oracle.width == pytest.approx(flat)
    assert found.oracle.point == pytest.approx(stats.binom.logpmf(33, 40, 33 / 40) - stats.binom.logpmf(33, 40, 0.5))


def test_the_scale_of_a_beta_prior():
    found = result(hypothesis(COIN, FLAT), dataset(hit=np.arange(40) < 30)).region
    for width in (found.lower, found.upper):
        a = 1 / width
        assert special.betaln(30 + a, 10 + a) - special.betaln(a, a) + 40 * np.log(2) == pytest.approx(np.log(3))


def test_the_top_of_a_uniform_prior_moves():
    tested = hypothesis(KNOWN_SD, {"family": "uniform", "lower": 0, "upper": 1}, direction="greater")
    top = result(tested, with_t(3, 25)).region.upper
    assert (stats.norm.cdf(5 * top - 3) - stats.norm.cdf(-3)) / (5 * top) / stats.norm.pdf(3) == pytest.approx(3)


def test_a_region_ends_where_the_cuts_leave_no_prior():
    tested = hypothesis(h1={"family": "uniform", "lower": -1, "upper": 1, "outside": [-0.5, 0.5]})
    found = result(tested, with_t(0, 100)).region
    assert (found.lower, found.upper) == (pytest.approx(1, rel=0.02), None)
    assert "lower" in found.note


def test_a_point_prior_has_no_region_and_impossible_data_no_bound():
    assert result(hypothesis(h1=point(0.3)), with_t(2, 20)).region is None
    found = result(hypothesis(COIN | {"against": 1}, FLAT), dataset(hit=[1, 1, 0, 1]))
    assert (found.region.lower, found.region.upper, found.oracle.point) == (None, None, np.inf)


@given(st.floats(-8, 8))
def test_the_oracles_are_those_of_edwards_lindman_and_savage(z):
    found = result(hypothesis(KNOWN_SD), with_t(z, 25)).oracle
    assert found.point == pytest.approx(z**2 / 2, abs=1e-7)
    assert found.width == pytest.approx((z**2 - 1) / 2 - np.log(abs(z)) if abs(z) > 1 else 0, abs=1e-6)


def test_the_published_example_with_p_of_point_04():
    """Wagenmakers et al. (2017): two groups of 25."""
    noise = with_t(0, 25).main["y"].values
    shift = stats.t.isf(0.02, 48) * np.sqrt(2 / 25)
    data = dataset(y=[*noise + shift, *noise], g=[0] * 25 + [1] * 25)
    found = result(hypothesis(TWO, {"family": "cauchy", "scale": 1}), data)
    assert np.exp([found.oracle.width, found.oracle.point]) == pytest.approx([2.52, 8.61], abs=0.005)
    assert found.p_conflict


def test_the_oracles_keep_to_the_direction():
    tested = hypothesis(direction="greater")
    wrong_way, right_way = (result(tested, with_t(t, 30)) for t in (-3, 3))
    assert (wrong_way.oracle.width, wrong_way.oracle.point) == pytest.approx((0, 0), abs=1e-9)
    halves = bayes_factor(T(t=3, n1=30), priors.HalfNormal(np.linspace(0.3, 0.8, 500)), direction="greater")
    assert right_way.oracle.width == pytest.approx(halves.log_bf10.max(), abs=1e-6)
    assert (wrong_way.p_conflict, right_way.p_conflict) == (False, False)


def test_bounds_too_extreme_to_compute_leave_the_result_standing():
    """As when data in milliseconds meet a plan in seconds."""
    found = result(hypothesis(KNOWN_SD, point(2), h0=point(1), robustness=[point(3)]), dataset(y=[-3e4] * 10))
    assert found.log_bf10 == pytest.approx(10 * (-3e4 - 1.5))
    assert found.oracle is None
