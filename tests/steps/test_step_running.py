import statistics

import numpy as np
import pandas as pd
import pytest

from prereg.errors import InputError
from support.steps import cells_of, contents, further_table, run, table_of, trials

FOUR = table_of(id=list("aabbcd"), x=[1, None, 3, 9, None, 5], k=list("uvuvuu"))


def test_a_missing_condition_neither_keeps_nor_excludes_and_is_reported():
    table, (account,) = run(FOUR, "{do: keep_rows, when: x > 2, id: fast, reason: Why}")
    assert (table.row.tolist(), account.removed, account.id, account.reason) == ([2, 3, 5], (0, 2), "fast", "Why")
    assert (account.rows_before, account.rows_after) == (6, 3)
    assert (account.participants_before, account.participants_after) == (4, 2)
    assert account.notes == ("The step dropped 2 rows for which a missing value left the condition unknown.",)
    table, (account,) = run(FOUR, "{do: exclude_rows, when: x > 2}")
    assert table.row.tolist() == [0, 1, 4]
    assert "kept 2 rows" in account.notes[0]


@pytest.mark.parametrize(
    ("rule", "removed"),
    [("when: x > 8", (1,)), ("when: mean(x) < 6", (0, 3)), ("when: count(x) < 1, by: k", (0, 2)), ("when: false", ())],
)
def test_excluding_participants(rule, removed):
    table, (account,) = run(FOUR, f"{{do: exclude_participants, {rule}}}")
    assert account.removed == removed
    assert table.row.tolist() == [row for row in range(6) if FOUR.person[row] not in removed]


def test_summaries_range_over_the_remaining_rows():
    _, accounts = run(FOUR, "{do: keep_rows, when: x < 9}", "{do: exclude_participants, when: mean(x) < 4}")
    assert [account.removed for account in accounts] == [(2,), (0, 1)]


def test_a_named_id_that_is_absent_is_noted_without_the_id():
    _, (account,) = run(FOUR, {"do": "exclude_participants", "when": 'id in ["a", "Q7"]'})
    assert account.notes == ("An id that this step names is not in the data at this step.",)


def bounds(method, x, cutoff):
    if method == "iqr":
        low, _, high = statistics.quantiles(x, method="inclusive")
        spread = high - low
    elif method == "mad":
        low = high = statistics.median(x)
        spread = 1.4826 * statistics.median(abs(value - low) for value in x)
    else:
        low = high = statistics.mean(x)
        spread = statistics.stdev(x)
    return (low - cutoff * spread, high + cutoff * spread) if spread else (-np.inf, np.inf)


@pytest.mark.parametrize("by", [[], ["id"], ["id", "condition"]])
@pytest.mark.parametrize("side", ["both", "upper", "lower"])
@pytest.mark.parametrize("method", ["sd", "mad", "iqr"])
def test_outliers(method, side, by):
    table = trials(5, most=60)
    frame = pd.DataFrame(contents(table)).assign(all=1)
    clipped = frame.rt.copy()
    for _, rt in frame.dropna(subset="rt").groupby(["all", *by], dropna=False).rt:
        low, high = bounds(method, rt.tolist(), 0.53) if len(rt) > 1 else (-np.inf, np.inf)
        clipped[rt.index] = rt.clip(None if side == "upper" else low, None if side == "lower" else high)
    beyond = (clipped != frame.rt) & frame.rt.notna()
    step = {"do": "outliers", "column": "rt", "method": method, "cutoff": 0.53, "side": side, "by": by}
    assert beyond.any()
    assert run(table, step).table.row.tolist() == frame.index[~beyond].tolist()
    moved, (account,) = run(table, {**step, "action": "winsorize"})
    np.testing.assert_allclose(moved["rt"].values, clipped, rtol=1e-12)
    assert (account.values_changed, account.values_set_missing) == (beyond.sum(), 0)
    blanked, (account,) = run(table, {**step, "action": "set_missing"})
    np.testing.assert_array_equal(blanked["rt"].values, frame.rt.mask(beyond))
    assert (account.values_changed, account.values_set_missing) == (0, beyond.sum())


def test_a_value_on_its_bound_stays_whatever_the_rounding():
    ids = [f"P{n}" for n in range(1, 500) for _ in range(3)]
    x = [(n + step * (n % 7 + 1)) / 10 for n in range(1, 500) for step in range(3)]
    for rule in ("method: sd, cutoff: 1", "method: iqr, cutoff: 0.5"):
        assert len(run(table_of(id=ids, x=x), f"{{do: outliers, column: x, by: id, {rule}}}").table) == len(x)
    assert (
        len(run(table_of(id=ids, x=x), "{do: outliers, column: x, by: id, method: sd, cutoff: 0.999999999}").table)
        == 499
    )


@pytest.mark.parametrize("method", ["mad", "iqr"])
def test_a_group_with_no_spread_loses_nothing(method):
    table = table_of(x=[0.3, 0.1 + 0.2, 0.3, 0.1 + 0.2, 0.3, 99])
    after, (account,) = run(table, f"{{do: outliers, column: x, method: {method}, cutoff: 2}}")
    assert (len(after), account.notes) == (6, ("1 group had no spread in x, and lost nothing.",))


def test_derived_columns_all_see_the_table_as_it_was():
    table, (account,) = run(table_of(a=[1, 2], b=[1, None]), "{do: derive, columns: {a: b, b: a}}")
    assert contents(table) == {"a": [1, None], "b": [1, 2]}
    assert (account.values_changed, account.values_set_missing) == (1, 1)


def test_summarize_keeps_arrival_order_and_rows_with_no_group():
    table = table_of(id=list("zzzaa"), k=["v", "u", "v", None, "u"], x=[1, 2, 3, 4, 5])
    after, (account,) = run(table, """{do: summarize, by: [k, id], columns: {m: mean(x), u: k == "u", one: 1}}""")
    assert contents(after) == {
        "id": list("zzaa"),
        "k": ["v", "u", None, "u"],
        "m": [2, 2, 4, 5],
        "u": [False, True, None, True],
        "one": [1] * 4,
    }
    assert (after.row.tolist(), after.person.tolist()) == ([0, 1, 3, 4], [0, 0, 1, 1])
    assert "1 row with no k formed a separate group." in account.notes


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("method: mean", [3, None, None]),
        ("method: mean, min_items: 2", [3, 3, None]),
        ("method: sum, min_items: 1", [9, 6, 2]),
        ("method: sum, min_items: 1, prorate: true", [9, 9, 6]),
    ],
)
def test_score(keys, expected):
    table = table_of(a=[1, 5, None], b=[2, 5, None], c=[4, None, 2])
    step = f"{{do: score, name: s, items: [a, b, c], reverse: [b], range: [1, 5], {keys}}}"
    assert cells_of(run(table, step).table["s"]) == expected
    assert cells_of(table["b"]) == [2, 5, None]


def test_an_answer_outside_the_range_is_an_error():
    with pytest.raises(InputError, match=r"step scale, participant b, row 4 .*x is 9, outside the range 1 to 5"):
        run(FOUR, "{do: score, id: scale, name: s, items: [x], range: [1, 5], method: sum}")


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("columns: k, values: {u: 1, v: -1}", [1, -1, 1, -1, 1, 1]),
        ("columns: k, values: {u: true}, missing: [v]", [True, None, True, None, True, True]),
        ("columns: k, values: {u: w}, otherwise: keep", list("wvwvww")),
        ("columns: k, values: {u: v}, otherwise: keep", list("vvvvvv")),
        ("columns: x, values: {1: 3, 3: 1}, missing: [9], otherwise: keep", [3, None, 1, None, None, 5]),
        ("columns: x, values: {1: low, 9: high}, otherwise: set_missing", ["low", None, None, "high", None, None]),
    ],
)
def test_recode(keys, expected):
    assert cells_of(run(FOUR, f"{{do: recode, names: new, {keys}}}").table["new"]) == expected


def test_recode_refuses_a_value_that_it_was_not_told_of():
    with pytest.raises(InputError, match=r"participant b, row 3 .*x is 3, and nothing says"):
        run(FOUR, "{do: recode, columns: x, values: {1: 0}}")


def test_wide_to_long_and_back():
    wide = table_of(id=["b", "a"], age=[30, 20], y_p_1=[1, 2], y_p_2=[3, None], y_q_1=[5, 6], y_q_2=[7, 8])
    to_long = "{do: to_long, columns: {y: [y_p_1, y_p_2, y_q_1, y_q_2]}, factors: {f: [p, p, q, q], g: [1, 2, 1, 2]}}"
    assert contents(run(wide, to_long).table) == {
        "id": list("bbbbaaaa"),
        "age": [30] * 4 + [20] * 4,
        "f": list("ppqqppqq"),
        "g": list("12121212"),
        "y": [1, 3, 5, 7, 2, None, 6, 8],
    }
    assert contents(run(wide, to_long, "{do: to_wide, columns: y, factors: [f, g], by: age}").table) == contents(wide)


def test_to_wide_never_picks_among_several_rows():
    with pytest.raises(InputError, match=r"participant b, row 2 .*several rows where k is u"):
        run(table_of(id=list("abb"), k=list("uuu"), x=[1, 2, 3]), "{do: to_wide, columns: x, factors: k}")


JOIN = "do: join, table: other, by: id"


def test_join_reports_what_is_unmatched_or_repeated():
    other = further_table(id=["d", "b", "z", "b", None], sex=["f", "m", "f", "m", "f"])
    table, (account,) = run(FOUR, f"{{{JOIN}}}", other=other)
    assert cells_of(table["sex"]) == [None, None, "m", "m", None, "f"]
    assert (account.unmatched, account.unused_rows) == ((0, 2), (2, 4))
    assert account.notes == (
        "3 rows of 2 participants had no match in other, and stayed.",
        "2 rows of other matched nothing in the data at this step.",
        "1 row of other repeated an earlier key, and counted once.",
    )


@pytest.mark.parametrize(
    ("keys", "ids", "message"),
    [
        ("", ["b", "b"], "Several rows of other have id b, and age is 20 in one but 30 in another"),
        (", unmatched: error", ["a", "b"], "participant c, row 5 .*No row of other has id c"),
        ("", ["a", "B"], "id is B in other but b in the data"),
        (", summarize: {m: mean(log(age - 20))}", ["a", "b"], "table other, id a: log"),
    ],
)
def test_join_refuses_what_it_cannot_settle(keys, ids, message):
    with pytest.raises(InputError, match=message):
        run(FOUR, f"{{{JOIN}{keys}}}", other=further_table(id=ids, age=[20, 30]))


def test_join_notices_ids_that_lost_their_zeros():
    with pytest.raises(InputError, match="id is 7 in other but 007 in the data"):
        run(table_of(id=["007"]), f"{{{JOIN}}}", other=further_table(id=["7"], age=[20]))


def test_join_combines_coders_ratings():
    other = further_table(id=list("bbab"), k=["v", "v", "u", "u"], rating=[2, 5, 1, None])
    step = "{do: join, table: other, by: [id, k], summarize: {rating: mean(rating), coders: count(rating)}}"
    cells = contents(run(FOUR, step, other=other).table)
    assert cells["rating"] == [1, None, None, 3.5, None, None]
    assert cells["coders"] == [1, None, 0, 2, None, None]


@pytest.mark.parametrize(("listed", "removed"), [(slice(None), (1, 3)), (slice(0), ())])
def test_join_applies_a_list_of_exclusions(listed, removed):
    other = further_table(id=list("dbd"), why=["fire alarm", "asleep", "asleep"]).take(listed)
    steps = f"{{{JOIN}, columns: [], matched: listed}}", "{do: exclude_participants, when: listed}"
    assert run(FOUR, *steps, other=other).accounts[1].removed == removed
