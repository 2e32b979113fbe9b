"""What stands beside a Bayes factor, and which columns can name groups."""

import numpy as np
import pytest
from scipy import stats as classical

from prereg.analysis import analyse
from prereg.errors import InputError
from prereg.keys.shape import ColumnShape, Shape
from prereg.methods.population import Population
from support.studies import ONE_SAMPLE, TWO_GROUPS, dataset, plan

Y = np.array([73.0, 67, 79, 70, 75, 64, 77, 71])
RAW = ONE_SAMPLE | {"units": "raw"}


def test_a_point_prior_is_not_passed_off_as_an_estimate():
    result = analyse(plan({"test": RAW, "h1": {"family": "point", "value": 30}}), dataset(y=Y)).hypotheses[0]
    likelihood = classical.t(len(Y) - 1, Y.mean(), classical.sem(Y))
    assert result.log_bf10 == pytest.approx(likelihood.logpdf(30) - likelihood.logpdf(0))
    assert result.estimate is None


def test_a_p_value_for_zero_does_not_conflict_with_a_test_of_two_ranges():
    iq = {"family": "normal", "mean": 75, "sd": 12}
    ranges = {"test": RAW, "h1": iq | {"lower": 72}, "h0": iq | {"upper": 72}}
    result = analyse(plan(ranges), dataset(y=Y)).hypotheses[0]
    assert (result.classical.p < 0.001, result.evidence, result.p_conflict) == (True, "inconclusive", None)


@pytest.mark.parametrize(
    ("group", "levels"), [("won", [True, False]), ("won", ["True", "FALSE"]), ("won", [1, 0]), ("x", [2, 1])]
)
def test_booleans_and_numbers_name_groups(group, levels):
    data = dataset(y=Y, won=[1, 0, 1, 0, 1, 0, np.nan, np.nan], x=[2, 1, 2, 1, 2, 1, 3, np.nan])
    result = analyse(plan({"test": TWO_GROUPS | {"group": group, "levels": levels}}), data).hypotheses[0]
    assert (result.n, result.left_out) == (6, 2)
    assert result.classical.value == pytest.approx(classical.ttest_ind(Y[0:6:2], Y[1:6:2]).statistic)


@pytest.mark.parametrize(
    ("kind", "levels"), [("boolean", ["a", "b"]), ("boolean", [1, 2]), ("boolean", [1, True]), ("number", ["a", 1])]
)
def test_levels_must_be_different_values_of_their_column(kind, levels):
    test = plan({"test": TWO_GROUPS | {"group": "lab", "levels": levels}}).hypotheses[0].test
    (fault,) = test.faults(Shape({"y": ColumnShape("number"), "lab": ColumnShape(kind)}), None)
    assert "not different values" in fault.cause


def test_a_plus_sign_changes_nothing():
    steps = [{"do": "derive", "columns": {"y": "+y - +70"}}]
    result = analyse(plan({"test": ONE_SAMPLE}, steps=steps), dataset(y=Y)).hypotheses[0]
    assert result.classical.value == pytest.approx(classical.ttest_1samp(Y, 70).statistic)


def test_a_simulation_of_pairs_says_whose_sd_it_was_given():
    test = plan({"test": {"type": "paired", "outcomes": ["x", "y"], "units": "raw"}}).hypotheses[0].test
    assert "difference score is normal, with a standard deviation of 50" in test.describe_simulation(Population(50))


def test_a_value_whose_square_would_overflow_is_named():
    with pytest.raises(InputError, match=r"y is -1.8e\+308 for participant P1,"):
        analyse(plan({"test": ONE_SAMPLE}), dataset(y=[1, -np.finfo(float).max, 2]))


def test_a_message_spells_an_id_as_the_data_do():
    split = plan({"test": ONE_SAMPLE}, split_by="lab")
    with pytest.raises(InputError, match="Participant P2 has no lab"):
        analyse(split, dataset(y=Y[:4], lab=[0, 1, np.nan, 1]))


def test_a_step_that_fails_only_at_an_early_look_says_so():
    stopping = {"design": "sequential", "looks": [3, 6]}
    study = plan({"test": ONE_SAMPLE}, steps=[{"do": "derive", "columns": {"y": "y / sd(y)"}}], stopping=stopping)
    with pytest.raises(InputError, match="looking at the first 3 rows to arrive"):
        analyse(study, dataset(y=[1, 1, 1, 2, 3, 4]))
