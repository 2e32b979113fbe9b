import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prereg.report.blocks import numbers
from prereg.report.blocks.evidence_words import Notation
from prereg.report.blocks.text import shorten, strong, sub, text
from prereg.words import listed

LOG_TEN = math.log(10)


def read(shown):
    return float(str(shown).replace(",", "").replace("−", "-").replace(" × 10^", "e"))


@pytest.mark.parametrize(
    ("log", "shown"),
    [
        (0, "1.000"),
        (math.log(4.4288), "4.429"),
        (math.log(10.7603), "10.76"),
        (math.log(999.96), "1,000"),
        (math.log(12_344), "12,340"),
        (math.log(999_990), "1.00 × 10^6"),
        (math.log(9.996e7), "1.00 × 10^8"),
        (400 * LOG_TEN, "1.00 × 10^400"),
        (math.log(3.2) + 1234 * LOG_TEN, "3.20 × 10^1,234"),
        (1e7 * LOG_TEN, "10^10,000,000"),
        (math.log(0.25), "0.2500"),
        (math.log(2e-9), "2.00 × 10^−9"),
        (math.inf, "∞"),
    ],
)
def test_a_factor_is_printed_from_its_log(log, shown):
    assert str(numbers.factor(log)) == shown


@given(st.floats(-600, 600))
def test_a_printed_factor_is_right_to_three_figures(log):
    assert read(numbers.factor(log)) == pytest.approx(math.exp(log), rel=5.1e-3)


@given(st.sampled_from([3, 6, 10, 30, 100]), st.floats(1e-8, 1e-2))
def test_a_factor_that_falls_short_never_looks_as_if_it_met_the_threshold(threshold, short):
    assert read(numbers.factor(math.log(threshold) - short, threshold)) < threshold


@pytest.mark.parametrize(
    ("direction", "factor", "shown"),
    [
        (None, 6.33, "BF10 = 6.330"),
        (None, 1 / 4.429, "BF01 = 4.429"),
        ("greater", 12.61, "BF+0 = 12.61"),
        ("greater", 1 / 10.76, "BF0+ = 10.76"),
        ("less", 2, "BF−0 = 2.000"),
    ],
)
def test_the_factor_shown_is_at_least_one_and_its_subscript_says_which_way(direction, factor, shown):
    assert str(Notation.towards(direction).bayes_factor(math.log(factor))) == shown


def test_evidence_in_words():
    notation = Notation.towards("greater", 10, 6)
    assert str(notation.likelihood(-math.log(12))) == "the data are 12.00 times more likely under H0 than under H+"
    assert "impossible under H+" in str(notation.likelihood(-math.inf))
    assert str(notation.bayes_factor(-math.inf)) == "BF0+ = ∞"
    assert str(notation.bayes_factor(None)) == "–"


def test_the_robustness_region_carries_its_conclusion_as_a_subscript():
    notation = Notation.towards(None, 10, 6)
    assert notation.region("h1", 12.4, 310.2) == text("RR", sub("B>10"), " [12.4, 310]")
    assert notation.region("h0", 0.5, None) == text("RR", sub("B<1/6"), " [0.5, ∞]")
    assert notation.region("inconclusive", None, 2) == text("RR", sub("1/6<B<10"), " [0, 2]")


@pytest.mark.parametrize(
    ("p", "shown"),
    [(0.0321, "p = .032"), (0.0004, "p < .001"), (0.04996, "p = .04996"), (0.05, "p = .050"), (1, "p > .999")],
)
def test_a_p_value_is_never_rounded_across_five_per_cent(p, shown):
    assert str(numbers.p_value(p)) == shown


@given(st.floats(-1e4, 1e4), st.floats(1e-3, 10), st.integers(-12, 12))
def test_an_interval_keeps_its_ends_apart_at_any_magnitude(middle, half, power):
    values = [10.0**power * each for each in (middle - half, middle, middle + half)]
    shown = numbers.aligned(*values, spread=values[2] - values[0])
    assert [read(each) for each in shown] == pytest.approx(values, abs=10.0**power * half / 10, rel=0)


def test_small_things():
    assert str(numbers.interval(-0.001, -0.42, 0.41)) == "0.00 [−0.42, 0.41]"
    assert [numbers.percent(each) for each in (0, 0.001, 0.5, 0.999, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]
    assert [listed("abcd"[:n], most=3) for n in range(5)] == ["", "a", "a and b", "a, b and c", "a, b and 2 more"]
    assert shorten("one\ntwo three", 8) == "one two…"
    assert [run.style for run in strong(text("H", sub("0"))).runs] == ["strong", "sub"]
