import numpy as np
import pytest

from prereg.errors import InputError
from prereg.expressions import check_expression, compared_constants, in_words, parse
from prereg.expressions.inspection import reads_spelling
from prereg.expressions.syntax import DEEPEST_NESTING, LONGEST_EXPRESSION
from prereg.keys.shape import ColumnShape, Shape
from support.steps import derived, table_of

SHAPE = Shape(
    {
        "id": ColumnShape("text"),
        "rt": ColumnShape("number"),
        "correct": ColumnShape("boolean"),
        "started": ColumnShape("datetime"),
        "condition": ColumnShape("category", ("congruent", "incongruent")),
        "group": ColumnShape("category", ("1", "2")),
    },
    "id",
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rtt > 1", "Did you mean rt?"),
        ("maen(rt)", "Did you mean mean?"),
        ("qnorm(rt)", "Did you mean probit?"),
        ("ifelse(correct, 1, 0)", "Did you mean if_else?"),
        ('condition = "congruent"', "use =="),
        ('mean(rt, where=condition = "congruent")', "use =="),
        ('count(condition="congruent")', "use =="),
        ("condition == congruent", 'Put it in quotes: "congruent"'),
        ('condition == "Congruent"', "Did you mean congruent?"),
        ('condition in ["congruent", "neutral"]', "no level neutral"),
        ("condition in [congruent]", "quoted levels"),
        ('condition in ["congruent" "incongruent"]', "can't be read"),
        ("condition == group", "no level in common"),
        ("group == 3", "no level 3"),
        ("id == 7", 'as the data spell it: "7"'),
        ("id == 007", '"007"'),
        ('rt == "7"', "Leave out the quotes"),
        ('correct == "yes"', "Write correct or not correct"),
        ('condition < "congruent"', "no order"),
        ("condition + 1", "needs a number"),
        ("mean(condition)", "needs a number"),
        ("rt and correct", "rt == 1"),
        ("mean(rt, where=condition)", 'condition == "congruent"'),
        ('if_else(correct, 1, "slow")', "mixes a number with a category"),
        ("rt == None", "is_missing(rt)"),
        ("rt == NA", "is_missing"),
        ("rt is None", "is_missing"),
        ("is.na(rt)", "is_missing"),
        ("rt – 1 > 0", "- for minus"),
        ("correct & rt > 1", "word and"),
        ("correct || rt > 1", "word or"),
        ("!correct", "word not"),
        ("rt ^ 2", "**"),
        ("rt %in% c(1, 2)", "x in [1, 2]"),
        ("1 if correct else 0", "if_else"),
        ("condition == “congruent”", "straight quotes"),
        ("if_else(correct", "comma ends the value"),
        ('condition == "congruent', "Close its quotes"),
        ("key.rt > 1", "backticks"),
        ("rt > 1 # fast\n and correct", "comments outside"),
        ("max(rt, 0)", "greatest(a, b)"),
        ("log(rt, where=correct)", "can't take where="),
        ("quantile(rt)", "lacks its argument share"),
        ("quantile(rt, 95)", "from 0 to 1"),
        ("lag(rt, -1)", "whole number from 1"),
        ("d_prime(correct, correct)", 'correction="log_linear"'),
        ('started > "1 March"', "is not a time"),
        ("started > rt", "started is a time, but rt is a number"),
        ("1e999", "too large"),
    ],
)
def test_one_mistake_gives_one_message_with_its_mend(text, message):
    _, (fault,) = check_expression(text, SHAPE)
    assert message in f"{fault.cause} {fault.mend}"


def test_separate_mistakes_are_all_reported():
    assert len(check_expression('rtt > 1 and maen(rt) > 2 and condition == "x"', SHAPE)[1]) == 3


@pytest.mark.parametrize(
    "text",
    ["rt.real", "rt[0]", "lambda: 1", "[x for x in rt]", "f'{rt}'", "b'a'", "1j", "...", "(x := 1)", "abs(*rt)", "{1}"],
)
def test_other_python_is_refused(text):
    with pytest.raises(InputError, match="can't be read"):
        parse(text)


@pytest.mark.parametrize(
    "text", ["(" * 4000 + "1" + ")" * 4000, "-" * 9000 + "x", "x" + "+x" * 4000, "not " * 2400 + "x"]
)
def test_deep_nesting_is_refused(text):
    with pytest.raises(InputError, match="may nest or chain"):
        parse(text)


def test_great_length_is_refused():
    with pytest.raises(InputError, match="characters"):
        parse("x" * (LONGEST_EXPRESSION + 1))


@pytest.mark.parametrize(
    "wrap", ["abs({})", "is_missing({})", "mean({})", "lag({})", "if_else(x > 0, {}, 0)", "(0 < {} < 2)"]
)
def test_the_deepest_expression_can_be_checked_said_and_run(wrap):
    text = "if_else(x > 0, log(x), 0)"
    for _ in range(DEEPEST_NESTING - 3):
        text = wrap.format(text)
    assert in_words(text)
    assert len(derived(text, table_of(x=[0, 1]))) == 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("correct + correct", ColumnShape("number")),
        ("if_else(correct, true, None)", ColumnShape("boolean")),
        ('if_else(rt > 1, "slow", "fast")', ColumnShape("category", ("slow", "fast"))),
        ('coalesce(group, "none")', ColumnShape("category", ("1", "2", "none"))),
        ("first(condition)", SHAPE.columns["condition"]),
        ("max(started) - min(started)", ColumnShape("number")),
        ("started + 60", ColumnShape("datetime")),
        ("group == 1", ColumnShape("boolean")),
    ],
)
def test_types(text, expected):
    assert check_expression(text, SHAPE) == (expected, [])


def test_any_name_or_level_can_be_written():
    table = table_of(**{"key resp.rt": [1, 2], "class": ["it's #1", "img\\a.png"], "µs": [3, 4], "größe": [5, 6]})
    assert derived("größe + `key resp.rt` * µs", table) == [8, 14]
    assert derived('`class` == "img\\a.png"\n  or µs > 9', table) == [False, True]
    assert derived("""`class` in ["it's #1"]""", table) == [True, False]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("200 <= rt < 2000", "rt is at least 200 but below 2000"),
        ("a and (b or not c)", "a is true and (b is true or c is false)"),
        ("not (a and b) or c", "(it is not the case that (a is true and b is true)) or c is true"),
        ('not is_missing(x) and k not in ["f", "j"]', "x is present and k is not “f” or “j”"),
        ("a - (b - c) > (a + b) / 2", "a − (b − c) is above (a + b) / 2"),
        ("log(a + 1) > log(a) + 1", "the natural logarithm of (a + 1) is above (the natural logarithm of a) + 1"),
        ("mean(rt < 200) > 0.1", "the share of rows on which rt is below 200 is above 0.1"),
        ("count() < 10", "the number of rows is below 10"),
    ],
)
def test_words(text, words):
    assert in_words(text, condition=True) == words


def test_compared_constants():
    found = compared_constants('200 < rt and id not in ["a", "b"] and mean(correct) < 0.7 and log(rt) > 5')
    assert list(found) == [("rt", ">", 200), ("id", "!=", "a"), ("id", "!=", "b"), ("correct", "<", 0.7)]


def test_which_expressions_survive_pseudonyms():
    texts = [
        'id == "a" or id in ["b"]',
        "count(id) > 1",
        'starts_with(id, "test")',
        "id % 2 == 0",
        "id == partner",
        "id",
    ]
    assert np.flatnonzero([reads_spelling(text, "id") for text in texts]).tolist() == [2, 3, 4, 5]
