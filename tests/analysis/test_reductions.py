"""Each test's statistic, against SciPy and textbook formulas."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as classical

from prereg.analysis import analyse, examine
from prereg.analysis.fit import Fit
from prereg.errors import InputError, NotComputableError
from support.studies import ONE_SAMPLE, TWO_GROUPS, dataset, plan

RNG = np.random.default_rng(5)
G = np.arange(45) % 3
X, Z = RNG.normal(size=(2, 45))
Y = 0.4 * X + 0.5 * Z + (G + 1) * RNG.normal(size=45) + 0.3 * G
DATA = dataset(g=G, x=X, y=Y, z=Z, won=Y > 0, lab=np.arange(45) // 15)
RAW = {"units": "raw"}
PEARSON = {"type": "correlation", "columns": ["x", "y"]}
GROUP_CONTRAST = {"type": "contrast", "outcome": "y", "group": "g", "weights": {"a": -1, "b": -1, "c": 2}, **RAW}


def residual(values):
    return values - np.polyval(np.polyfit(Z, values, 1), Z)


def partial_p():
    r = np.corrcoef(residual(X), residual(Y))[0, 1]
    return 2 * classical.t.sf(abs(r) * np.sqrt(42 / (1 - r**2)), 42)


def contrast_p():
    means, variances = (np.array([f(Y[np.equal(G, g)]) for g in range(3)]) for f in (np.mean, classical.tvar))
    return 2 * classical.t.sf(abs(means @ [-1, -1, 2]) / np.sqrt(variances.mean() * 6 / 15), 42)


CASES = [
    (ONE_SAMPLE | {"against": 0.2}, classical.ttest_1samp(Y, 0.2).pvalue),
    ({"type": "paired", "outcomes": ["x", "y"], **RAW}, classical.ttest_rel(X, Y).pvalue),
    (TWO_GROUPS, classical.ttest_ind(Y[G == 0], Y[G == 1]).pvalue),
    (TWO_GROUPS | RAW | {"variances": "unequal"}, classical.ttest_ind(Y[G == 0], Y[G == 1], equal_var=False).pvalue),
    (GROUP_CONTRAST, contrast_p()),
    ({"type": "contrast", "weights": {"x": 1, "y": -2, "z": 1}, **RAW}, classical.ttest_1samp(X - 2 * Y + Z, 0).pvalue),
    (PEARSON, classical.pearsonr(X, Y).pvalue),
    (PEARSON | {"controls": ["z"]}, partial_p()),
    (PEARSON | {"method": "kendall"}, classical.kendalltau(X, Y, method="asymptotic").pvalue),
    ({"type": "binomial", "outcome": "won", "against": 0.3}, classical.binomtest(int(sum(Y > 0)), 45, 0.3).pvalue),
]


@pytest.mark.parametrize(("test", "p"), CASES)
def test_the_classical_test_agrees_with_scipy(test, p):
    assert analyse(plan({"test": test}), DATA, sensitivity=False).hypotheses[0].classical.p == pytest.approx(
        p, rel=1e-9
    )


@pytest.mark.parametrize("test", [test for test, _ in CASES])
def test_running_sums_agree_with_starting_afresh(test):
    fit = examine(plan({"test": test}), DATA).fits["H1"]
    hypothesis, table = fit.hypothesis, fit.table
    priors = hypothesis.h1.build(), hypothesis.null_prior, None

    def afresh(rows):
        return Fit.of(hypothesis, table.take(rows)).weight.log_bf10

    first = hypothesis.test.reduce_first(table, np.array([0, 9, 20])).log_bf10(*priors)
    assert np.isnan(first[0])
    assert first[1:] == pytest.approx([afresh(slice(9)), afresh(slice(20))], abs=1e-8)
    without = hypothesis.test.reduce_without_each(table).log_bf10(*priors)
    assert without[[0, -1]] == pytest.approx([afresh(slice(1, None)), afresh(slice(-1))], abs=1e-8)


@given(st.floats(-8, 8), st.floats(-1e6, 1e6))
def test_a_standardized_result_has_no_units(log_scale, shift):
    study = plan({"test": TWO_GROUPS})
    moved = analyse(study, dataset(g=G, y=(Y + shift) * 10**log_scale), sensitivity=False).hypotheses[0]
    assert moved.log_bf10 == pytest.approx(analyse(study, DATA, sensitivity=False).hypotheses[0].log_bf10, abs=1e-7)


def test_differences_that_are_equal_but_for_rounding_have_no_spread():
    study = plan({"test": {"type": "paired", "outcomes": ["x", "y"], **RAW}})
    with pytest.raises(NotComputableError, match="does not vary"):
        analyse(study, dataset(x=[1.1, 100.1, 7000.1], y=[1, 100, 7000]))


def test_one_useless_outcome_does_not_block_the_others():
    study = plan({"test": ONE_SAMPLE}, {"test": ONE_SAMPLE | {"outcome": "x"}})
    results = analyse(study, dataset(y=[7, 7, 7], x=[1, 2, 4])).hypotheses
    assert [result.status for result in results] == ["not_computable", "tested"]


def test_a_participant_in_both_groups_is_named():
    with pytest.raises(InputError, match="participant P1 has 2, in the groups a and b"):
        analyse(plan({"test": TWO_GROUPS}), dataset([0, 1, 1, 2], g=[0, 0, 1, 1], y=[1, 2, 3, 5]))


def test_a_failed_check_leaves_the_hypothesis_untested_with_its_numbers():
    check = {"test": ONE_SAMPLE | {"outcome": "x"}, "role": "check"}
    failed, main = analyse(plan(check, {"test": PEARSON, "requires": ["H1"], "prior_odds": 0.25}), DATA).hypotheses
    assert (failed.passed, main.status) == (False, "untested")
    odds = 0.25 * np.exp(main.log_bf10)
    assert main.posterior_probability == pytest.approx(odds / (1 + odds))


def test_each_lab_is_prepared_and_tested_alone():
    trim = [{"do": "outliers", "column": "y", "method": "sd", "cutoff": 1.2}]
    splits = analyse(plan({"test": ONE_SAMPLE}, steps=trim, split_by="lab"), DATA).hypotheses[0].splits
    assert [split.level for split in splits] == ["east", "north", "west"]
    for split, y in zip(splits, Y.reshape(3, 15), strict=True):
        kept = y[abs(y - y.mean()) <= 1.2 * y.std(ddof=1)]
        alone = analyse(plan({"test": ONE_SAMPLE}), dataset(y=kept)).hypotheses[0]
        assert (split.n, split.log_bf10) == (alone.n, pytest.approx(alone.log_bf10))


def test_a_bayes_factor_exactly_on_the_threshold_meets_it():
    # Twelve straight wins under a uniform rate, against a general law: BF01 = 13.
    law = {"test": {"type": "binomial", "outcome": "won", "against": 1}, "h1": {"family": "beta", "a": 1, "b": 1}}
    assert analyse(plan(law, threshold=13), dataset(won=[1] * 12)).hypotheses[0].evidence == "h0"
    refuted = analyse(plan(law), dataset(won=[1, 1, 0]))
    assert '"log_bf10":"Infinity"' in refuted.model_dump_json()
