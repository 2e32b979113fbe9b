"""Steps that compute new columns."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from prereg.errors import InputError, suggest
from prereg.expressions import ComparedConstant, in_words, looks_beyond_its_row
from prereg.expressions.evaluate.evaluation import Evaluator, quiet_arithmetic
from prereg.expressions.evaluate.failures import place_of
from prereg.expressions.evaluate.groups import Groups
from prereg.expressions.inspection import group_calls
from prereg.expressions.tree import Reference
from prereg.keys.base import CorrectedDefault, Count, Flag, Name, Number
from prereg.keys.shape import NUMERIC, ColumnShape, Shape
from prereg.steps.base import (
    BaseStep,
    Checked,
    Definitions,
    LabelTaken,
    Names,
    Scope,
    SomeNames,
    Spans,
    refusal,
    scope_of,
    shown,
    within,
)
from prereg.steps.context import Context, Tally
from prereg.steps.rules import add_columns, check_grouped, check_summaries, one_row_each, require_all
from prereg.table import Column, Table
from prereg.words import listed

First = Literal["constant", "earliest"]
FIRST_IS_CONSTANT = CorrectedDefault(
    "first",
    released="earliest",
    corrected="constant",
    reason="Different people who shared an id were merged under the first of their labels.",
)


def defined(columns: Mapping[str, str]) -> str:
    """New columns and their expressions, in English."""
    return "; ".join(f"{name} is {in_words(text)}" for name, text in sorted(columns.items()))


def firsts_in(columns: Mapping[str, str], by: tuple[str, ...], first: First | None) -> list[LabelTaken]:
    """Each use of `first` on a column as it is, in these new columns."""
    return [
        LabelTaken(name, call.arguments[0].column, by, call.where.text if call.where else None, first == "constant")
        for name, text in sorted(columns.items())
        for call in group_calls(text)
        if call.name == "first" and isinstance(call.arguments[0], Reference)
    ]


class _Computing(BaseStep):
    columns: Definitions
    by: Names = ()
    first: First | None = None
    """Whether `first` of a label must be `constant` within a participant (the default), or is just the `earliest`."""

    def corrected_defaults(self) -> Iterator[CorrectedDefault]:
        if firsts_in(self.columns, self.by, self.first):
            yield FIRST_IS_CONSTANT

    def labels_taken(self, participant: str | None) -> list[LabelTaken]:
        is_checked = self.first != "earliest" and (self.summarizes or participant in self.by)
        return firsts_in(self.columns, self.by, self.first) if is_checked else []

    def spans(self, before: Spans) -> Spans:
        return dict.fromkeys(self.columns)

    def expressions(self) -> list[str]:
        return [self.columns[name] for name in sorted(self.columns)]


class DeriveStep(_Computing):
    """Adds or replaces columns."""

    do: Literal["derive"]
    """Adds or replaces columns."""
    columns: Definitions
    """Each new column and its expression. All see the table as it was before this step."""
    by: Names = ()
    """The groups that summaries range over. Default: the whole table."""

    def scope(self, participant: str | None) -> Scope:
        return scope_of(self.expressions(), self.by, participant)

    def check(self, shape: Shape, tables: Mapping[str, Shape]) -> Checked:
        made, faults = {}, require_all(shape, ("by",), self.by)
        for name, text in sorted(self.columns.items()):
            made[name], found = check_grouped(text, ("columns", name), shape, self.by)
            faults += found
        after, found = add_columns(shape, made, ("columns",))
        return after, faults + found

    def describe(self) -> str:
        grouping = f", computed {within(self.by)}" if any(map(looks_beyond_its_row, self.expressions())) else ""
        return f"On each row, {defined(self.columns)}{grouping}."

    def apply(self, table: Table, context: Context, tally: Tally | None) -> Table:
        evaluator = Evaluator(table, self.by)
        made = {name: evaluator.on_rows(text).as_column() for name, text in sorted(self.columns.items())}
        if tally:
            _note_missing(tally, made)
            tally.count_changes(table, made)
            tally.note_missing_groups(table, self.by)
        return table.with_columns(made)


class SummarizeStep(_Computing):
    """Reduces the table to one row for each participant and `by` combination."""

    do: Literal["summarize"]
    """Reduces the table to one row for each participant and `by` combination."""
    columns: Definitions
    """Each new column and its summary, such as `mean(rt)`. Only these, the ids and `by` remain."""
    by: Names = ()
    """Columns that split each participant's rows."""

    summarizes = True

    def scope(self, participant: str | None) -> Scope:
        return "participant"

    def check(self, shape: Shape, tables: Mapping[str, Shape]) -> Checked:
        made, faults = check_summaries(self.columns, "columns", shape, self.by, per_participant=True)
        return one_row_each(shape, self.by, made), faults + require_all(shape, ("by",), self.by)

    def describe(self) -> str:
        return f"The data are reduced to one row for each {listed(['participant', *self.by])}: {defined(self.columns)}."

    def apply(self, table: Table, context: Context, tally: Tally | None) -> Table:
        evaluator = Evaluator(table, self.by, per_participant=True)
        made = {name: evaluator.on_groups(text) for name, text in sorted(self.columns.items())}
        if tally:
            _note_missing(tally, made)
            tally.note_missing_groups(table, self.by)
        return table_of_groups(table, evaluator.groups, self.by, made)


class ScoreStep(BaseStep):
    """Scores a questionnaire scale."""

    do: Literal["score"]
    """Scores a questionnaire scale on each row."""
    name: Name
    """The new column."""
    items: SomeNames
    """All the columns of the scale, reversed ones included."""
    reverse: Names = ()
    """The items that are scored as lowest + highest − answer."""
    range: tuple[Number, Number] | None = None
    """The lowest and highest possible answers. Needed to reverse items; an answer outside it is an error."""
    method: Literal["mean", "sum"]
    """How the answered items are combined."""
    min_items: Count | None = None
    """The fewest answered items that give a score. Default: all."""
    prorate: Flag = False
    """Whether a sum with unanswered items is scaled up to the full number of items."""

    def _settle(self) -> None:
        for position, item in enumerate(self.reverse):
            if item not in self.items:
                raise refusal(("reverse", position), f"{item} is not among the items. {suggest(item, self.items)}")
        if self.reverse and self.range is None:
            raise refusal(
                ("reverse",), "Reversing needs the lowest and highest answers. Add them, as in range: [1, 5]."
            )
        if self.range is not None and self.range[0] >= self.range[1]:
            raise refusal(("range",), "This range is empty. Give the lowest answer and then the highest.")
        if (self.min_items or 0) > len(self.items):
            raise refusal(("min_items",), f"The scale has only {len(self.items)} items. Lower min_items.")
        self._fill(min_items=len(self.items))

    def _inherited(self, change: Mapping[str, Any]) -> dict[str, Any]:
        keys = super()._inherited(change)
        if self.min_items == len(self.items):
            del keys["min_items"]  # "All" stays all when an alternative has other items.
        return keys

    def spans(self, before: Spans) -> Spans:
        item = self.range[1] - self.range[0] if self.range else before.get(self.items[0])
        return {self.name: item and item * (len(self.items) if self.method == "sum" else 1)}

    def literals(self) -> list[ComparedConstant]:
        ends = zip((">=", "<="), self.range or (), strict=False)
        return [ComparedConstant(item, operator, end) for operator, end in ends for item in self.items]

    def scope(self, participant: str | None) -> Scope:
        return "row"

    def check(self, shape: Shape, tables: Mapping[str, Shape]) -> Checked:
        after, faults = add_columns(shape, {self.name: ColumnShape("number")}, ("name",))
        return after, faults + require_all(shape, ("items",), self.items, NUMERIC)

    def describe(self) -> str:
        sentence = f"The score {self.name} is the {self.method} of {listed(self.items)}"
        if self.reverse and self.range:
            scale = " to ".join(map(shown, self.range))
            sentence += f", after reversing {listed(self.reverse)} on the scale from {scale}"
        if self.min_items == len(self.items):
            return f"{sentence}; it is missing unless every item is answered."
        scaled = ", and is scaled up for unanswered items" if self.prorate and self.method == "sum" else ""
        return f"{sentence}; it needs answers to at least {self.min_items} of the {len(self.items)} items{scaled}."

    def apply(self, table: Table, context: Context, tally: Tally | None) -> Table:
        answers = np.array([table[item].values for item in self.items])
        if self.range is not None:
            lowest, highest = self.range
            if (outside := (answers < lowest) | (answers > highest)).any():
                row, item = np.argwhere(outside.T)[0]
                raise InputError.of(
                    f"{self.items[item]} is {answers[item, row]:.15g}, "
                    f"outside the range {lowest:.15g} to {highest:.15g}.",
                    "Correct the value or the range. If it is a code for no answer, list it under missing in the "
                    "table that has this column: a further table does not take over data.missing.",
                    place=place_of(table, row),
                )
            reversed_items = [self.items.index(item) for item in self.reverse]
            answers[reversed_items] = lowest + highest - answers[reversed_items]
        unanswered = np.isnan(answers)
        answers[unanswered] = 0
        answered = len(self.items) - unanswered.sum(axis=0)
        with quiet_arithmetic():
            total = sum(answers[1:], start=answers[0])
            if self.method == "mean" or self.prorate:
                total = total / (answered if self.method == "mean" else answered / len(self.items))
        enough = answered >= self.min_items
        made = {self.name: Column("number", np.where(enough, total, np.nan))}
        if tally:
            tally.note(~enough, "row", f"had too few answers for a score on {self.name}")
            tally.note(
                enough & (answered < len(self.items)), "row", f"got a score on {self.name} with items unanswered"
            )
            tally.count_changes(table, made)
        return table.with_columns(made)


def table_of_groups(table: Table, groups: Groups, by: Sequence[str], made: Mapping[str, Column]) -> Table:
    """A row for each group, in the order of their first rows, with the columns that were `made` for the groups."""
    order = groups.first_rows.argsort()
    keys = table.only(by).take(groups.first_rows[order])
    return keys.with_columns({name: column.take(order) for name, column in made.items()})


def _note_missing(tally: Tally, made: Mapping[str, Column]) -> None:
    for name, column in made.items():
        tally.note(np.isnan(column.values), "row", f"got no value for {name}")
