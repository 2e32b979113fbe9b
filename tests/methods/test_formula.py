"""Formulas and codings mean what they do in R."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prereg.keys.shape import ColumnShape, Shape
from prereg.methods.coefficient.coding import contrasts, effects
from prereg.methods.coefficient.formula import parse

SHAPE = Shape(
    {
        "a": ColumnShape("category", ("p", "q")),
        "b": ColumnShape("category", ("r", "s", "t")),
        "x": ColumnShape("number"),
    }
)


def spelt(terms):
    return " ".join(":".join(term.columns) or "1" for term in terms)


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("a * b * c", "1 a b c a:b a:c b:c a:b:c"),
        ("b:a + a", "1 a b:a"),
        ("(a + b):c - 1", "a:c b:c"),
        ("0 + a / b / c", "a a:b a:b:c"),
        ("(a + b) / c", "1 a b a:b:c"),
        ("(a + b + c)^2 - a:c", "1 a b c a:b b:c"),
        ("-1 + a + a:a", "a"),
        ("`my column` + été.2", "1 my column été.2"),
    ],
)
def test_terms_expand(text, terms):
    assert spelt(parse(f"y ~ {text}").fixed) == terms


def test_random_terms_expand():
    found = parse("y~a+(a|school/id)+(0+x||item)")
    assert found.text == "y ~ a + (a | school / id) + (0 + x || item)"
    assert [(spelt(terms), spelt([factor]), correlated) for terms, factor, correlated in found.random] == [
        ("1 a", "school", True),
        ("1 a", "school:id", True),
        ("x", "item", False),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("log(rt) ~ a", "can't call a function"),
        ("y | trials(n) ~ a", "under trials"),
        ("y ~ a + 1 | id", "needs brackets"),
        ("y ~ a + (1 | id", "ends where it needs"),
        ("y ~ a b", 'has "b"'),
        ("y ~ x^2", "derive a column"),
        ("y ~ a * (1 | id)", "Only columns"),
        ("y ~ (0 | id)", "needs an intercept or slopes"),
        ("y ~ y", "is the outcome"),
        ("y ~ " + "(" * 500 + "a" + ")" * 500, "10 deep"),
        ("y ~ " + "*".join(f"x{n}" for n in range(200)), "more than 64 terms"),
        ("y ~ a" + " + a" * 1000, "2,000 characters"),
    ],
)
def test_a_wrong_formula_is_explained(text, message):
    with pytest.raises(ValueError, match=message):
        parse(text)


TOKENS = st.sampled_from([*"abcx01+-*/:^2()|~`. ", "||", "(1|g)", "`a b`", " + ", " + "])
TERMS = st.recursive(
    st.sampled_from(["a", "b", "x", "1", "0"]),
    lambda inner: st.tuples(inner, st.sampled_from([*"+-*/:|", "||"]), inner).map(lambda parts: f"({''.join(parts)})"),
)


@settings(max_examples=400)
@given(st.lists(TOKENS, max_size=14).map("".join) | TERMS | st.text(max_size=20))
def test_any_text_is_refused_with_a_mend_or_reads_back_the_same(text):
    try:
        found = parse(f"y ~ {text}")
    except ValueError as error:
        assert str(error).count(". ") >= 1
    else:
        assert parse(found.text) == found


@pytest.mark.parametrize(
    ("scheme", "in_r"),
    [
        ("treatment", [[0, 1, 0], [0, 0, 1]]),
        ("sum", [[1, 0, -1], [0, 1, -1]]),
        ("helmert", [[-1, 1, 0], [-1, -1, 2]]),
        ("successive", [[-2 / 3, 1 / 3, 1 / 3], [-1 / 3, -1 / 3, 2 / 3]]),
        ("polynomial", [[-0.7071068, 0, 0.7071068], [0.4082483, -0.8164966, 0.4082483]]),
    ],
)
def test_a_scheme_has_the_numbers_of_r(scheme, in_r):
    assert np.allclose([each.numbers for each in contrasts("b", scheme, SHAPE)], in_r)


def test_by_default_every_difference_between_levels_has_the_prior_of_one_coefficient():
    assert contrasts("a", None, SHAPE)[0].numbers == (0.5, -0.5)
    levels = np.array([each.numbers for each in contrasts("b", None, SHAPE)]).T
    assert np.allclose(np.linalg.norm(levels - np.roll(levels, 1, axis=0), axis=1), 1)


@pytest.mark.parametrize(
    ("text", "coding", "names"),
    [
        ("a * b", {"b": "treatment"}, "intercept a b[s] b[t] a:b[s] a:b[t]"),
        ("0 + a + b", {}, "a[p] a[q] b[s] b[t]"),
        ("a / x", {"a": {"p": 1, "q": -1}}, "intercept a a[p]:x a[q]:x"),
        ("0 + a", {"a": {"p": 1, "q": -1}}, "a"),
        ("b", {"b": {"second": {"r": 0, "s": 1}, "first": {"r": 1, "s": 0}}}, "intercept b[first] b[second]"),
    ],
)
def test_terms_become_coefficients(text, coding, names):
    assert " ".join(effect.name for effect in effects(parse(f"y ~ {text}").fixed, coding, SHAPE)) == names
