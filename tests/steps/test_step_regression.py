"""Residuals and coefficients, against NumPy's least squares and figures from R."""

import numpy as np
import pytest

from support.steps import contents, faults_of, further_table, run, table_of, trials

RESIDUALS = {"do": "residuals", "name": "e", "outcome": "y", "predictors": ["x"]}
SLOPES = {"do": "coefficients", "outcome": "y", "predictors": ["x"], "columns": {"a": "intercept", "b": "x"}}


@pytest.mark.parametrize("seed", range(8))
def test_each_participants_regression_is_numpys(seed):
    table, keys = trials(seed), {"outcome": "rt", "predictors": ["block", "correct"]}
    named = {"a": "intercept", "b": "block", "c": "correct"}
    found = run(table, {"do": "coefficients", "columns": named, **keys}).table.to_frame().set_index("id")
    frame = run(table, {"do": "residuals", "name": "e", "by": ["id"], **keys}).table.to_frame()
    for name, rows in frame.dropna(subset=["rt", "block", "correct"]).groupby("id", observed=True):
        x = np.column_stack([np.ones(len(rows)), rows.block, rows.correct.astype(float)])
        best, _, rank, _ = np.linalg.lstsq(x, rows.rt)
        np.testing.assert_allclose(found.loc[name], best if rank == 3 else np.nan, atol=1e-7)
        np.testing.assert_allclose(rows.e, rows.rt - x @ best if len(rows) > rank else np.nan, atol=1e-7)


def test_standardized_residuals_with_a_factor_are_those_of_r():
    # rstandard(lm(c(2, 4, 3, 9, 7, 12) ~ c(1, 2, 3, 4, 5, 7) + factor(c("a", "b", "a", "b", "a", "b"))))
    table = table_of(y=[2, 4, 3, 9, 7, 12], x=[1, 2, 3, 4, 5, 7], g=list("ababab"))
    found = contents(run(table, RESIDUALS | {"predictors": ["x", "g"], "standardized": True}).table)["e"]
    assert found == pytest.approx([1.085709, -1.328496, -1.050127, 1.207443, 0.1608458, -0.2434924], abs=1e-6)


def test_the_scale_of_a_predictor_does_not_matter_and_a_perfect_fit_leaves_nothing():
    table = table_of(id=list("aaa"), x=[1e9 + 1, 1e9 + 2, 1e9 + 4], y=[0.1, 0.2, 0.4])
    assert contents(run(table, SLOPES).table)["b"] == pytest.approx([0.1])
    assert contents(run(table, RESIDUALS).table)["e"] == [0, 0, 0]


def test_whoever_gets_no_coefficients_is_counted():
    table = table_of(id=list("aabbc"), x=[1, 2, 0.1, 0.1, None], y=[1, 3, 1, 2, 1])
    result, (account,) = run(table, SLOPES)
    assert contents(result)["b"] == [pytest.approx(2), None, None]
    assert [note.split(" had")[0].split(" lacked")[0] for note in account.notes] == ["1 row", "2 participants"]


@pytest.mark.parametrize(
    ("step", "said"),
    [
        (SLOPES | {"predictors": ["x", "g"]}, "holds labels"),
        (SLOPES | {"columns": {"id": "x"}}, "already says"),
        (RESIDUALS | {"outcome": "g"}, "category column"),
        (RESIDUALS | {"predictors": ["z"]}, "no column z"),
    ],
)
def test_a_regression_that_cannot_run_is_refused(step, said):
    assert said in faults_of(table_of(id=["a"], x=[1], y=[1], g=["u"]), step)[0].cause


def test_a_count_over_no_rows_of_a_join_is_zero():
    summaries = {"n": "count(ok)", "few": "count() < 2", "share": "sum(ok) / count()", "mean": "mean(ok)"}
    summaries["word"] = 'if_else(count() > 0, "some", "none")'
    step = {"do": "join", "table": "t", "by": ["id"], "summarize": summaries}
    tables = {"t": further_table(id=["a", "a"], ok=[1, 0])}
    found = contents(run(table_of(id=["a", "b"]), step | {"no_rows": "zero"}, **tables).table)
    assert [found[name][1] for name in summaries] == [0, True, None, None, "none"]
    assert contents(run(table_of(id=["a", "b"]), step, **tables).table)["n"] == [2, None]
