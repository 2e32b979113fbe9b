"""Claims that hold for every step and every expression."""

import random
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prereg.errors import InputError
from prereg.expressions import check_expression, in_words
from prereg.expressions.functions import FUNCTIONS
from prereg.steps import Context, apply_step, check_steps, prepare
from prereg.table import Column
from support.steps import assert_fits, contents, further_table, run, shape_of, steps_of, trials

OTHER = further_table(id=["P1", "P3", "P1"], age=[20, 30, 20])
SCOPES = [
    ("row", "{do: keep_rows, when: correct or rt > 500, by: condition}"),
    ("participant", "{do: exclude_rows, when: rt > median(rt), by: [condition, id]}"),
    ("sample", "{do: exclude_rows, when: rt > median(rt), by: condition}"),
    ("participant", "{do: exclude_participants, when: mean(correct) < 0.8}"),
    ("participant", "{do: outliers, column: rt, method: sd, cutoff: 1, by: id, action: winsorize}"),
    ("participant", "{do: outliers, column: rt, method: mad, cutoff: 1, by: [id, block]}"),
    ("sample", "{do: outliers, column: rt, method: iqr, cutoff: 0.1}"),
    ("row", "{do: derive, columns: {a: log(rt)}}"),
    ("participant", "{do: derive, columns: {a: lead(rt), b: z_score(rt), c: running_sum(rt), d: rank(rt)}, by: id}"),
    ("sample", "{do: derive, columns: {a: z_score(rt)}}"),
    ("participant", "{do: summarize, columns: {a: mean(rt), b: shapiro_p(rt), c: last(condition)}, by: block}"),
    ("row", "{do: score, name: s, items: [rt, block], method: mean, min_items: 1}"),
    ("row", "{do: recode, columns: condition, values: {a: z}, otherwise: keep}"),
    ("row", "{do: to_long, columns: {y: [rt, block]}, factors: {k: [u, v]}}"),
    ("participant", "{do: to_wide, columns: correct, factors: condition, by: [rt, block, serial]}"),
    ("row", "{do: join, table: other, by: id, matched: found}"),
]


def until(table, end):
    return table.take(table.row < end)


def commutes_with_cutting(step, table, ends):
    """To the last bit, since a look must not depend on who came later."""
    context = Context({"other": OTHER})
    whole = apply_step(step, table, context)
    return all(contents(apply_step(step, until(table, end), context)) == contents(until(whole, end)) for end in ends)


def numbered(table):
    return table.with_columns({"serial": Column("number", table.row.astype(float))})


def boundaries(table):
    return np.flatnonzero(np.diff(table.person, prepend=-1))


@pytest.mark.parametrize(("scope", "text"), SCOPES)
@settings(max_examples=5)
@given(seed=st.integers(0, 10**6))
def test_preparing_the_first_arrivals_gives_the_first_prepared_rows(scope, text, seed):
    table, (step,) = numbered(trials(seed, people=5, most=15)), steps_of(text)
    assert step.scope("id") == scope
    if scope != "sample":
        assert commutes_with_cutting(step, table, range(len(table)) if scope == "row" else boundaries(table))


@pytest.mark.parametrize(("scope", "text"), [case for case in SCOPES if case[0] != "row" and "to_wide" not in case[1]])
def test_no_narrower_scope_would_do(scope, text):
    table = trials(1)
    assert not commutes_with_cutting(*steps_of(text), table, boundaries(table) if scope == "sample" else range(99))


@pytest.mark.parametrize("rows", [0, 1, 2, 3, 99])
@pytest.mark.parametrize("text", [text for _, text in SCOPES])
def test_tiny_tables_work_and_no_table_is_changed(text, rows):
    table = numbered(trials(2)).take(slice(rows))
    for column in table.columns.values():
        column.values.flags.writeable = False
    table.person.flags.writeable = table.row.flags.writeable = False
    after, (account,) = run(table, text, other=OTHER)
    (step,) = steps_of(text)
    assert contents(after) == contents(apply_step(step, table, Context({"other": OTHER})))
    assert set(account.removed) == set(table.person) - set(after.person)
    assert step.removes or not account.removed
    assert step.adds_rows or len(after) <= len(table)


LEAVES = {
    "number": ["rt", "block", "0", "1", "-2.5", "1e308", "None", "correct"],
    "condition": ["correct", "true", 'condition == "a"', "block in [1, 2]", 'at > "1970-01-01 00:05"', 'id != "P1"'],
    "label": ["condition", "id", '"a"', '"new"'],
    "time": ["at", "at + rt"],
}
SETTINGS = {"share": "0.3", "trim": "0.2", "whole": "2", "text": '"A"', "correction": '"none"'}


def random_expression(chance, kind, depth):
    """Mostly of the kind asked for, so that many get as far as running."""
    if chance.random() < 0.03 or kind not in LEAVES:
        kind = chance.choice(list(LEAVES))
    if depth == 0 or chance.random() < 0.15:
        return f"({chance.choice(LEAVES[kind])})"

    def inner(wanted):
        return random_expression(chance, wanted, depth - 1)

    if kind == "number" and chance.random() < 0.3:
        return f"({inner(kind)} {chance.choice(['+', '-', '*', '/', '//', '%', '**'])} {inner(kind)})"
    if kind == "condition" and chance.random() < 0.6:
        alike = chance.choice(list(LEAVES))
        forms = [f"({inner(alike)} == {inner(alike)})", f"(0 < {inner('number')} <= {inner('number')})"]
        return chance.choice([*forms, f"({inner(kind)} and not {inner(kind)} or {inner(kind)})"])
    gives = ("alike", {"condition": "boolean"}.get(kind, kind))
    name, function = chance.choice([pair for pair in FUNCTIONS.items() if pair[1].gives in gives])
    wanted = [kind if takes in ("alike", "ordered") else takes for takes in function.parameters.values()]
    arguments = [SETTINGS.get(takes) or inner(takes) for takes in wanted]
    if function.family != "row" and chance.random() < 0.4:
        arguments.append(f"where={inner('condition')}")
    return f"{name}({', '.join(arguments)})"


@pytest.mark.parametrize("seed", range(4))
def test_whatever_passes_the_check_runs_to_its_promised_shape_or_is_refused(seed):
    chance, whole, ran = random.Random(seed), trials(seed, people=4, most=9), 0
    whole = whole.with_columns({"at": Column("datetime", whole["rt"].values)})
    for _ in range(400):
        table = whole.take(slice(chance.choice([0, 1, 3, 99, 99])))
        do = chance.choice(["derive", "derive", "summarize", "keep_rows", "exclude_participants"])
        text = random_expression(chance, "any" if do in ("derive", "summarize") else "condition", 3)
        keys = {"columns": {"new": text}} if do in ("derive", "summarize") else {"when": text}
        steps = steps_of({"do": do, "by": chance.choice([[], ["id"], ["id", "condition"], ["rt"]]), **keys})
        shape, faults = check_steps(steps, shape_of(table), {})
        if not faults:
            with suppress(InputError):
                assert_fits(prepare(steps, table, Context()).table, shape)
                ran += 1
    assert ran > 150


TOKENS = [
    *"()[],=<>+-*/.#\\`'\"\n\0é ",
    "==",
    "rt",
    "id",
    "mean",
    "lag",
    "where=",
    " in ",
    " not ",
    "None",
    "1",
    "\ud800",
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(TOKENS), max_size=10).map("".join) | st.text(max_size=20))
def test_any_text_gets_a_type_or_a_fault(text):
    shape, faults = check_expression(text, shape_of(OTHER))
    assert faults or (shape and in_words(text))
