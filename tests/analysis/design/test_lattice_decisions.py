"""The lattice must decide every look just as that look's own Bayes factor would."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prereg.analysis.design import lattice
from support.design_plans import (
    CAUCHY,
    COIN,
    CONTRAST,
    FLAT,
    KENDALL,
    PEARSON,
    RATES,
    RAW,
    WELCH,
    hypothesis,
    normal,
    plan_of,
    point,
    scenario,
    sequential,
)

OUTSIDE = CAUCHY | {"outside": [-0.2, 0.2]}
CASES = {
    "two-sided": (hypothesis(), {}, 0.2),
    "informed, two-sided": (hypothesis(h1=normal(0.5, 0.05)), {}, 0.2),
    "moment": (hypothesis(h1={"family": "moment", "mode": 1.5}), {}, 0.5),
    "interval null": (hypothesis(h1=OUTSIDE, h0=CAUCHY | {"lower": -0.2, "upper": 0.2}), {}, 0.25),
    "narrow h1 inside a wide h0": (hypothesis(h1=point(0.3), h0=normal(0, 1)), {}, 0.1),
    "heavy tails that turn back": (hypothesis(RAW, point(0.5)), {}, 3),
    "unequal groups": (hypothesis(CONTRAST, direction="greater"), {}, 0.4),
    "welch": (hypothesis(WELCH, normal(1, 0.3)), {}, 0.5),
    "pearson": (hypothesis(PEARSON | {"controls": ["z"]}, FLAT), {}, 0.3),
    "kendall": (hypothesis(KENDALL, FLAT, direction="greater"), {}, 0.2),
    "rare successes": (hypothesis(COIN | {"against": 0.05}, FLAT), {}, 0.1),
    "a certain null": (hypothesis(COIN | {"against": 1}, FLAT), {}, 0.97),
    "two rates": (hypothesis(RATES, point(1)), {}, 0.5),
    "robust": (hypothesis(robustness=[normal(0.4, 0.1), point(0.2)]), {"robust": True}, 0.3),
    "precision": (hypothesis(RAW), {"precision": {"null_region": [-0.5, 0.4], "max_width": 0.9}}, 0.2),
}


@pytest.mark.parametrize("name", CASES)
def test_the_result_is_that_of_weighing_every_look(name, monkeypatch):
    tested, rule, effect = CASES[name]
    plan = plan_of(tested, stopping=sequential(2, 30, 3, **rule), threshold=4)
    settings = {"studies": 700, "sd": 1, "baseline": 0.2}
    screened = scenario(plan, effect, **settings)
    monkeypatch.setattr(lattice, "STEPS", ())
    assert screened == scenario(plan, effect, **settings)


def sides(values):
    return (values[0] >= 1).astype(np.int8) - (values[0] <= -1)


@given(st.floats(-1, 1), st.floats(2, 200), st.floats(0, 3))
def test_a_dip_narrower_than_a_cell_is_not_missed(centre, slope, depth):
    def measure(points):
        return np.array([slope * np.abs(points[1] - centre) - depth + points[0] / 10])

    points = np.random.default_rng(1).uniform(-1.5, 1.5, (2, 5000))
    assert (lattice.Lattice(measure, sides, 2).decisions(points) == sides(measure(points))).all()


def test_few_values_are_computed():
    asked = []

    def measure(points):
        asked.append(points.shape[1])
        return np.array([points[1] ** 2 / 2 - points[0]])

    points = np.random.default_rng(1).normal((3, 0), (0.5, 1), (200_000, 2)).T
    found = lattice.Lattice(measure, sides, 2).decisions(points)
    assert sum(asked) < 2000
    assert (found == sides(measure(points))).all()


def test_points_far_off_the_lattice_are_weighed_alone():
    points = np.array([[0.0] * 40, [np.inf, -1e30, np.nan, 0.1] * 10])
    found = lattice.Lattice(lambda points: points[1:], sides, 2).decisions(points)
    assert found.tolist() == [1, -1, 0, 0] * 10
