"""Dienes (2016): one score for each participant, whose SD is known to be 1, and a half-normal prior with an SD of 1."""

import pytest

from support.design_plans import KNOWN_SD, fixed, hypothesis, normal, plan_of, scenario, sequential

HALF_NORMAL = hypothesis(KNOWN_SD, {"family": "half_normal", "sd": 1}, direction="greater")
FLAT = hypothesis(KNOWN_SD, normal(0, 1000))


@pytest.mark.parametrize(
    ("stopping", "threshold", "h1", "h0"),
    [
        (sequential(1, 100), 3, 0.15, 0.85),
        (sequential(1, 100), 10, 0.05, 0.67),
        (sequential(10, 100), 3, 0.08, 0.92),
        (sequential(10, 100), 10, 0.03, 0.68),
        (fixed(100), 3, 0.01, 0.87),
    ],
)
def test_tables_1_and_2_with_no_effect(stopping, threshold, h1, h0):
    found = scenario(plan_of(HALF_NORMAL, stopping=stopping, threshold=threshold), 0, studies=20_000)
    assert (found.h1, found.h0) == pytest.approx((h1, h0), abs=0.012)
    assert found.misleading == found.h1


def test_table_2_with_an_effect():
    found = scenario(plan_of(HALF_NORMAL, stopping=sequential(10, 100), threshold=10), 1)
    assert found.h1 > 0.995


@pytest.mark.parametrize(
    ("max_width", "effect", "outside"), [(None, 0, 0.16), (0.8, 0, 0.04), (0.4, 0, 0.01), (0.4, 1, 1), (0.2, 1, 0)]
)
def test_table_3(max_width, effect, outside):
    precision = {"null_region": [-0.1, 0.1]} | ({"max_width": max_width} if max_width else {})
    found = scenario(plan_of(FLAT, stopping=sequential(1, 100, precision=precision)), effect)
    assert (found.h1, found.h0) == pytest.approx((outside, 0), abs=0.02)


def test_table_5():
    found = scenario(
        plan_of(FLAT, stopping=sequential(10, 1000, precision={"null_region": [-0.1, 0.1]})), 0, studies=3000
    )
    assert (found.h1, found.h0) == pytest.approx((0.09, 0.79), abs=0.04)
