"""Two rates of an event that never happened, or always did."""

import math

import pytest

from prereg import stats


@pytest.mark.parametrize("counts", [(0, 50_000, 0, 30), (30, 30, 50_000, 50_000)])
def test_the_sizes_of_the_groups_are_not_taken_for_an_odds_ratio(counts):
    rates = stats.TwoProportions(*counts)
    observed = rates.observed()
    assert math.isnan(observed.value) and (observed.lower, observed.upper) == (-math.inf, math.inf)
    assert rates.classical("less", against=-0.2).p == rates.classical().p == 1
