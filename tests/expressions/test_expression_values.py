import itertools
import math
from statistics import NormalDist

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prereg.errors import InputError
from prereg.expressions.evaluate import holds_for_participants
from prereg.expressions.evaluate.operations import ALWAYS_DEFINED, ARITHMETIC
from prereg.expressions.evaluate.summaries import SUMMARIES
from prereg.expressions.evaluate.text import TEXT_FUNCTIONS
from prereg.expressions.evaluate.windows import WINDOWS
from prereg.expressions.functions import CALLABLE
from prereg.table import Column, Table
from support.steps import derived, run, table_of

# Kleene's logic is min, max and 1 - x on false = 0, unknown = 1/2, true = 1.
DEGREE = {False: 0, None: 0.5, True: 1}
CASES = list(itertools.product(DEGREE, repeat=3))


def logic(inner):
    return st.one_of(
        inner.map(lambda a: (f"(not {a[0]})", lambda row: 1 - a[1](row))),
        st.tuples(inner, inner).map(lambda p: (f"({p[0][0]} and {p[1][0]})", lambda row: min(f(row) for _, f in p))),
        st.tuples(inner, inner).map(lambda p: (f"({p[0][0]} or {p[1][0]})", lambda row: max(f(row) for _, f in p))),
    )


ATOMS = [
    ("a", lambda row: DEGREE[row[0]]),
    ("b", lambda row: DEGREE[row[1]]),
    ("(c > 0)", lambda row: DEGREE[row[2]]),
    ("is_missing(a)", lambda row: row[0] is None),
    ("true", lambda row: 1),
]


@given(st.recursive(st.sampled_from(ATOMS), logic, max_leaves=8))
def test_three_valued_logic(case):
    text, degree = case
    table = table_of(**{name: [row[at] for row in CASES] for at, name in enumerate("abc")})
    expected = [degree(row) for row in CASES]
    assert [DEGREE[value] for value in derived(text, table)] == expected
    assert len(run(table, {"do": "keep_rows", "when": text}).table) == expected.count(1)
    assert len(run(table, {"do": "exclude_rows", "when": text}).table) == len(CASES) - expected.count(1)


def test_every_function_has_one_implementation():
    assert sorted([*ARITHMETIC, *ALWAYS_DEFINED, *SUMMARIES, *WINDOWS, *TEXT_FUNCTIONS]) == sorted(CALLABLE)


@pytest.mark.parametrize(
    ("text", "function"),
    [
        *((f"{name}(x)", getattr(math, name)) for name in "log log2 log10 exp sqrt asin atanh floor ceil".split()),  # noqa: SIM905
        ("logit(x)", lambda x: math.log(x / (1 - x))),
        ("probit(x)", NormalDist().inv_cdf),
        ("abs(-x) + -2 ** 2 * x / 3", lambda x: x - 4 * x / 3),
        ("-7 * x // 2 + -7 * x % 2", lambda x: -7 * x // 2 + -7 * x % 2),
        ("round(x, 1) + round(x)", lambda x: round(x, 1) + round(x)),
        ("least(x, 0.5, 0.6) + greatest(x, 0.5)", lambda x: min(x, 0.5) + max(x, 0.5)),
        ("x ** 0 + 1 ** x", lambda x: 2),
        ("(x > 0.2) + (x > 0.6)", lambda x: (x > 0.2) + (x > 0.6)),
        ("0.13 < x <= 0.5", lambda x: 0.13 < x <= 0.5),
        ("x not in [0.5, -1]", lambda x: x != 0.5),
        ("if_else(x > 0.2, 1, 2)", lambda x: 1 if x > 0.2 else 2),
    ],
)
def test_row_functions_match_python_and_pass_missing_values_on(text, function):
    values = [0.13, 0.5, 0.97]
    *found, of_missing = derived(text, table_of(x=[*values, None]))
    assert found == pytest.approx([float(function(value)) for value in values], rel=1e-14)
    assert of_missing is None


def test_labels_are_compared_by_their_text():
    table = table_of(cue=["none", "left", "right", None], motion=["right", "left", "right", "left"])
    assert derived("cue == motion", table) == [False, True, True, None]
    assert derived('if_else(cue == "none", motion, cue)', table) == ["right", "left", "right", None]
    assert derived('coalesce(cue, "?")', table) == ["none", "left", "right", "?"]
    assert derived('contains(cue, "E") and not starts_with(cue, "n")', table) == [False, True, False, None]


def test_times():
    noon = 1772366400.0  # date -u -d "2026-03-01 12:00" +%s
    wall, zoned = (Column("datetime", np.array([noon, noon + 90]), zoned=flag) for flag in (False, True))
    table = table_of(wall=wall, zoned=zoned)
    assert derived('wall > "2026-03-01 12:01"', table) == [False, True]
    assert derived('zoned - 60 > "2026-03-01 13:00+01:00"', table) == [False, True]
    assert derived("wall - min(wall)", table) == [0, 90]
    for text in ("wall < zoned", "wall - zoned", 'zoned > "2026-03-01"'):
        with pytest.raises(InputError, match="one time has a time zone"):
            derived(text, table)


ZEROS = table_of(id=["a", "a", "b", "b", "b"], x=[1, 2, 4, 0, None])


@pytest.mark.parametrize(
    "text",
    [
        "log(x)",
        "1 / x",
        "x / x",
        "sqrt(x - 1)",
        "probit(x / 5)",
        "mean(log(x))",
        "is_missing(log(x))",
        "x > 0 and log(x) > 0",
        "if_else(x > 0, 0, log(x))",
        "if_else(x > 0, log(x), 0) + log(x)",
        "if_else(x > 0, mean(log(x)), 0)",
        "mean(x, where=log(x) > 0)",
    ],
)
def test_an_impossible_value_names_the_step_the_participant_and_the_row(text):
    with pytest.raises(InputError, match=r"the derive step, participant b, row 4 .* has no finite value when x.* is "):
        derived(text, ZEROS, ["id"])


def test_an_impossible_value_that_is_not_used_is_no_error():
    assert derived("if_else(x > 0, 4 / x, -1)", ZEROS) == [4, 2, 1, -1, None]
    assert derived("sum(4 / x, where=x > 0)", ZEROS, ["id"]) == [6, 6, 1, 1, 1]
    assert derived("if_else(min(x) > 0, sum(4 / x), 0)", ZEROS, ["id"]) == [6, 6, 0, 0, 0]
    assert derived("if_else(min(x) > 0, 1 / min(x), 0)", ZEROS, ["id"]) == [1, 1, 0, 0, 0]
    assert derived("if_else(x > 9, 1 / 0, 0)", ZEROS) == [0, 0, 0, 0, None]


@pytest.mark.parametrize("text", ["exp(1000 * x)", "sd(1e300 * x)", "skewness(1e300 * x)", "sum(x * 4e307)"])
def test_overflow_never_passes_for_a_missing_value(text):
    with pytest.raises(InputError, match=r"too large|no finite value"):
        derived(text, ZEROS)


def test_summaries_over_nothing():
    for name in ("mean", "median", "sd", "sum", "min", "max", "first", "last", "mad", "longest_run"):
        assert derived(f"{name}(x, where=x > 9)", ZEROS) == [None] * 5
    assert derived("count(x, where=x > 9) + count_distinct(x, where=x > 9)", ZEROS) == [0] * 5
    assert derived("count() * 10 + count(x)", ZEROS) == [54] * 5


def test_completeness_is_judged_on_rows_in_any_order():
    table = Table(table_of(x=[1, 2, None, 4, 5]).columns, np.array([2, 0, 2, 0, 1]), np.arange(5))
    assert holds_for_participants("count(x) == 2", table).tolist() == [False, True, False, True, False]
    assert holds_for_participants("x == 1", table).tolist() == [True, False, True, False, False]
    assert holds_for_participants("first(x) == 2", table).tolist() == [False, True, False, True, False]
