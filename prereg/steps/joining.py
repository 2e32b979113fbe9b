"""The step that brings in columns from a further table."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Literal

import numpy as np

from prereg.errors import InputError, suggest
from prereg.expressions import UNKNOWN
from prereg.expressions.checking import BOOLEAN, common_shape
from prereg.expressions.evaluate.evaluation import Evaluator
from prereg.expressions.evaluate.failures import place_of
from prereg.expressions.evaluate.groups import Groups
from prereg.expressions.evaluate.values import Reach, Value, unify
from prereg.expressions.inspection import group_calls
from prereg.keys.base import CorrectedDefault, Fault, Name
from prereg.keys.shape import ColumnShape, Shape
from prereg.steps.base import BaseStep, Checked, Definitions, LabelTaken, Names, Scope, SomeNames, refusal
from prereg.steps.computing import FIRST_IS_CONSTANT, First, defined, firsts_in
from prereg.steps.context import Context, Tally
from prereg.steps.rules import check_summaries, require_all
from prereg.table import Column, Ints, Mask, Table
from prereg.words import counted, listed


class JoinStep(BaseStep):
    """Adds columns from a further table. It never adds or drops a row."""

    do: Literal["join"]
    """Adds columns from a further table. It never adds or drops a row."""
    table: Name
    """A table declared under `data.tables`."""
    by: SomeNames
    """The columns, named alike in both tables, on which rows are matched."""
    columns: Names | None = None
    """The columns to bring. Default: all the others, or none if there is `summarize`."""
    summarize: Definitions | None = None
    """For a table with several rows to a key: new columns and their summaries, such as `mean(rating)`."""
    matched: Name | None = None
    """A new column that is true where the row was found in the further table."""
    unmatched: Literal["keep", "error"] = "keep"
    """What happens to a row with no match: it is kept with missing values and reported, or the run stops."""
    no_rows: Literal["zero", "missing"] | None = None
    """What a count in `summarize` is for a row with no match. Default: `zero`."""
    first: First | None = None
    """Whether `first` of a label must be `constant` within a participant (the default), or is just the `earliest`."""

    def labels_taken(self, participant: str | None) -> list[LabelTaken]:
        is_checked = self.first != "earliest" and self.by == (participant,)
        labels = firsts_in(self.summarize or {}, self.by, self.first) if is_checked else []
        return [label._replace(table=self.table) for label in labels]

    def corrected_defaults(self) -> Iterator[CorrectedDefault]:
        if len(self.by) == 1 and firsts_in(self.summarize or {}, self.by, self.first):
            yield FIRST_IS_CONSTANT
        if any(_counts(text) for _, step in self.variants() if step for text in step.expressions()):
            reason = "A join's count was missing for someone with no rows, so an exclusion by that count never applied."
            yield CorrectedDefault("no_rows", released="missing", corrected="zero", reason=reason)

    def _settle(self) -> None:
        if keys := [name for name in self.columns or () if name in self.by]:
            raise refusal(("columns",), f"{keys[0]} is a key, so both tables have it. Take it out of columns.")

    def brought(self, available: Iterable[str]) -> list[str]:
        """The columns that are copied as they are."""
        if self.columns is not None or self.summarize is not None:
            return list(self.columns or ())
        return sorted(name for name in available if name not in self.by)

    def expressions(self) -> list[str]:
        return [text for _, text in sorted((self.summarize or {}).items())]

    def expected_labels(self) -> list[tuple[str, str]]:
        return []  # Its expressions are about the further table.

    def scope(self, participant: str | None) -> Scope:
        return "row"

    def check(self, shape: Shape, tables: Mapping[str, Shape]) -> Checked:
        other = tables.get(self.table)
        faults = require_all(shape, ("by",), self.by)
        if other is None:
            mend = suggest(self.table, tables) or "Declare it under data.tables."
            faults.append(Fault(("table",), f"There is no table {self.table}.", mend))
            likely = tables.get(mend.removeprefix("Did you mean ").removesuffix("?"), Shape({}))
            made = [(name, UNKNOWN) for name in (*self.brought(likely.columns), *(self.summarize or ()))]
        else:
            faults += self._faults_against(shape, other)
            summaries, found = check_summaries(self.summarize or {}, "summarize", other, self.by, per_participant=False)
            made = [(name, other.columns.get(name, UNKNOWN)) for name in self.brought(other.columns)]
            made += summaries.items()
            faults += found
        made += [(self.matched, BOOLEAN)] if self.matched else []
        columns: dict[str, ColumnShape] = {}
        for name, column in made:
            if name in shape.columns or name in columns:
                faults.append(Fault((), f"This join would make a second column {name}.", "Give one another name."))
            else:
                columns[name] = column
        return shape.with_columns(columns), faults

    def _faults_against(self, shape: Shape, other: Shape) -> Iterator[Fault]:
        for key, names in (("by", self.by), ("columns", self.columns or ())):
            for at, name in enumerate(names):
                if name not in other.columns and (key == "columns" or name in shape.columns):
                    yield Fault(
                        (key, at), f"The table {self.table} has no column {name}.", suggest(name, other.columns)
                    )
        for at, name in enumerate(self.by):
            here, there = shape.columns.get(name, UNKNOWN), other.columns.get(name, UNKNOWN)
            if common_shape([here, there]) is None:
                cause = f"{name} is a {here.kind} column here but a {there.kind} column in {self.table}."
                yield Fault(("by", at), cause, "Give both the same type.")

    def describe(self) -> str:
        gains = [] if self.columns is not None or self.summarize else ["its columns"]
        gains += [*(self.columns or ()), *sorted(self.summarize or ())]
        sentence = f"Each row is matched by {listed(self.by)} to the table {self.table}"
        sentence += f" and gains {listed(gains)}" if gains else ""
        sentence += f"; over the matching rows, {defined(self.summarize)}" if self.summarize else ""
        sentence += f"; {self.matched} says whether there is a match" if self.matched else ""
        return sentence + ("; every row must have a match." if self.unmatched == "error" else ".")

    def apply(self, table: Table, context: Context, tally: Tally | None) -> Table:
        if self.table not in context.tables:
            raise InputError.of(f"The table {self.table} was not supplied.", "Supply its file along with the data.")
        further = context.tables[self.table]
        for name in self.by:
            _refuse_other_spellings(self, name, table[name], further[name])
        own_keys, further_keys = _keys(self, table, further)
        is_needed = np.isin(further_keys, own_keys) & (further_keys >= 0)
        needed = further.take(is_needed)
        evaluator = Evaluator(needed, self.by, place=lambda table, row: f"table {self.table}, {_key(self, table, row)}")
        groups = evaluator.groups
        # The last entry is for key -1, and the last value of each column for no match.
        group_of_key = np.full(len(own_keys) + len(further_keys) + 1, -1)
        group_of_key[further_keys[is_needed]] = groups.index
        match = group_of_key[own_keys]
        if self.unmatched == "error" and (match < 0).any():
            row = int(match.argmin())
            cause = f"No row of {self.table} has {_key(self, table, row)}."
            raise InputError.of(cause, f"Add one to {self.table}, or set unmatched: keep.", place=place_of(table, row))
        brought = {name: _agreed(self, needed, groups, name) for name in self.brought(further.columns)}
        brought |= {name: evaluator.on_groups(text) for name, text in sorted((self.summarize or {}).items())}
        made = {
            name: replace(column, values=np.append(column.values, np.nan)[match]) for name, column in brought.items()
        }
        if self.setting("no_rows") == "zero" and (match < 0).any():
            for name, text in (self.summarize or {}).items():
                if _counts(text):
                    made[name] = _with_counts_of_nothing(made[name], text, further, match < 0)
        if self.matched:
            made[self.matched] = Column("boolean", (match >= 0).astype(float))
        if tally:
            _report(tally, self, table, match < 0, is_needed, len(needed) - groups.count)
        return table.with_columns(made)


def _counts(text: str) -> bool:
    return any(call.name in ("count", "count_distinct") for call in group_calls(text))


def _with_counts_of_nothing(column: Column, text: str, further: Table, unmatched: Mask) -> Column:
    """Gives the unmatched rows what a summary comes to over no rows: a count is 0, and count(x) > 2 is false."""
    # One row of missing values stands for none, and is left out of every summary.
    blank = {name: replace(one, values=np.full(1, np.nan)) for name, one in further.columns.items()}
    evaluator = Evaluator(Table(blank, np.zeros(1, np.intp), np.zeros(1, np.intp)), no_rows=True)
    try:
        empty = evaluator.on_rows(text)
    except InputError:  # Such as a share of no rows, which has no value.
        return column
    own, empty = unify([Value.of(column), empty], text)
    return own.holding(np.where(unmatched, empty.numbers, own.numbers), Reach.ROW).as_column()


def _keys(step: JoinStep, table: Table, further: Table) -> tuple[Ints, Ints]:
    """A number for each row of each table that is equal where the keys are, and -1 where a part of one is missing."""
    columns = []
    for name in step.by:
        own, other = unify([Value.of(table[name]), Value.of(further[name])], name)
        columns.append(own.holding(np.concatenate([own.data, other.data]), Reach.ROW).as_column())
    keys = Groups.whole(len(table) + len(further)).split(columns).index
    for column in columns:
        keys[np.isnan(column.values)] = -1
    return keys[: len(table)], keys[len(table) :]


def _refuse_other_spellings(step: JoinStep, name: str, own: Column, other: Column) -> None:
    """A spreadsheet turns 007 into 7, and people type p7 for P7. Unmatched, such a row would just do nothing."""
    strangers = set(other.levels).difference(own.levels)
    if not strangers:
        return
    unmatched = {level.casefold().lstrip("0"): level for level in sorted(set(own.levels).difference(other.levels))}
    for stranger in sorted(strangers):
        twin = unmatched.get(stranger.casefold().lstrip("0"))
        if twin and own.holds(twin).any() and other.holds(stranger).any():
            raise InputError.of(
                f"{name} is {stranger} in {step.table} but {twin} in the data, so these rows would not match.",
                "Spell it the same way in both.",
            )


def _agreed(step: JoinStep, needed: Table, groups: Groups, name: str) -> Column:
    """A column's value for each key. Rows that repeat a key must repeat the value."""
    values, first = needed[name].values, groups.first_rows[groups.index]
    differs = (values != values[first]) & ~(np.isnan(values) & np.isnan(values[first]))
    if differs.any():
        row, value = int(differs.argmax()), Value.of(needed[name])
        raise InputError.of(
            f"Several rows of {step.table} have {_key(step, needed, row)}, and {name} is {value.shown(first[row])} "
            f"in one but {value.shown(row)} in another.",
            "Remove the wrong row, add to by what tells them apart, or combine them with the join's summarize.",
        )
    return needed[name].take(groups.first_rows)


def _key(step: JoinStep, table: Table, row: int) -> str:
    return listed(f"{name} {Value.of(table[name]).shown(row)}" for name in step.by)


def _report(tally: Tally, step: JoinStep, table: Table, unmatched: Mask, is_needed: Mask, repeats: int) -> None:
    tally.unmatched = tuple(np.unique(table.person[unmatched]).tolist())
    tally.unused_rows = tuple(np.flatnonzero(~is_needed).tolist())
    people = counted(len(tally.unmatched), "participant")
    tally.note(unmatched, "row", f"of {people} had no match in {step.table}, and stayed")
    usual = "" if tally.unmatched else ", as happens for people who were excluded or came after this look"
    tally.note(~is_needed, "row", f"of {step.table} matched nothing in the data at this step{usual}")
    if not step.summarize:
        tally.note(repeats, "row", f"of {step.table} repeated an earlier key, and counted once")
