"""Steps that move between a column for each condition and a row for each."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from prereg.errors import InputError
from prereg.expressions import UNKNOWN
from prereg.expressions.checking import common_shape
from prereg.expressions.evaluate.failures import place_of
from prereg.expressions.evaluate.groups import Groups
from prereg.expressions.evaluate.values import Value, unify
from prereg.keys.base import Fault, Label, Name
from prereg.keys.shape import LABELLED, ColumnShape, Shape
from prereg.steps.base import MOST_COLUMNS, BaseStep, Checked, Names, Scope, SomeNames, Spans, refusal
from prereg.steps.computing import table_of_groups
from prereg.steps.context import Context, Tally
from prereg.steps.rules import identifying, one_row_each, require_all, unidentified
from prereg.table import Column, Table
from prereg.words import counted, listed

MOST_CELLS = 500_000_000


class ToLongStep(BaseStep):
    """Turns each row into several, one for each of a list of columns."""

    do: Literal["to_long"]
    """Turns each row into several, one for each of a list of columns."""
    columns: Annotated[dict[Name, SomeNames], Field(min_length=1, max_length=MOST_COLUMNS)]
    """Each new column and the old ones that are stacked in it, as in `{rt: [rt_sit, rt_stand]}`."""
    factors: Annotated[dict[Name, tuple[Label, ...]], Field(min_length=1, max_length=MOST_COLUMNS)]
    """Each new category and its level for each stacked column, as in `{posture: [sit, stand]}`."""

    adds_rows = True

    def _settle(self) -> None:
        for key, lists in (("columns", self.columns), ("factors", self.factors)):
            for name, entries in sorted(lists.items()):
                if len(entries) != self.copies:
                    raise refusal((key, name), f"This lists {len(entries)}, not {self.copies}. Make the lists match.")
        if both := sorted(set(self.columns) & set(self.factors)):
            raise refusal(("factors", both[0]), f"{both[0]} is also the name of a stacked column. Choose another.")
        if len(set(zip(*self.factors.values(), strict=True))) < self.copies:
            raise refusal(("factors",), "Two of the stacked columns have the same levels. Add a factor that differs.")

    @property
    def copies(self) -> int:
        """How many rows each row becomes."""
        return len(self.columns[min(self.columns)])

    @property
    def stacked(self) -> set[str]:
        return {old for olds in self.columns.values() for old in olds}

    def scope(self, participant: str | None) -> Scope:
        return "row"

    def stacks(self) -> Mapping[str, Sequence[str]]:
        return self.columns

    def spans(self, before: Spans) -> Spans:
        return dict.fromkeys(self.columns)

    def check(self, shape: Shape, tables: Mapping[str, Shape]) -> Checked:
        faults = []
        made = {
            name: ColumnShape("category", tuple(dict.fromkeys(self.factors[name]))) for name in sorted(self.factors)
        }
        for name, olds in sorted(self.columns.items()):
            faults += require_all(shape, ("columns", name), olds)
            common = common_shape([shape.columns.get(old, UNKNOWN) for old in olds])
            made[name] = common or UNKNOWN
            if common is None:
                faults.append(Fault(("columns", name), "These columns differ in type.", "Stack columns of one type."))
            if shape.participant in olds:
                faults.append(Fault(("columns", name), "The participants' ids can't be stacked.", "Leave them out."))
        gone = self.stacked - {shape.participant}
        kept = {name: column for name, column in shape.columns.items() if name not in gone}
        for name in sorted(set(made) & set(kept)):
            key = "columns" if name in self.columns else "factors"
            faults.append(Fault((key, name), f"There is already a column {name}.", "Choose another name."))
        keys = identifying(shape)
        after = Shape({**kept, **made}, shape.participant, (*(keys or ()), *sorted(self.factors)))
        return unidentified(after) if keys is None or set(keys) & gone else after, faults

    def describe(self) -> str:
        stacks = "; ".join(f"{name} holds {listed(olds)} in turn" for name, olds in sorted(self.columns.items()))
        labels = "; ".join(f"{name} is {listed(levels)}" for name, levels in sorted(self.factors.items()))
        return f"Each row becomes {counted(self.copies, 'row')}, in which {stacks}; {labels}."

    def apply(self, table: Table, context: Context, tally: Tally | None) -> Table:
        kept = table.only(table.columns.keys() - self.stacked)
        _require_room(len(table) * self.copies, len(kept.columns) + len(self.columns) + len(self.factors) + 2)
        made = {}
        for name, labels in sorted(self.factors.items()):
            levels = tuple(dict.fromkeys(labels))
            made[name] = Column(
                "category", np.tile([float(levels.index(label)) for label in labels], len(table)), levels
            )
        for name, olds in sorted(self.columns.items()):
            alike = unify([Value.of(table[old]) for old in olds], name)
            stacked = np.column_stack([value.data for value in alike]).ravel()
            made[name] = replace(alike[0].as_column(), values=stacked)
        return kept.take(np.arange(len(table)).repeat(self.copies)).with_columns(made)


class ToWideStep(BaseStep):
    """Gathers a participant's rows into one, with a column for each level."""

    do: Literal["to_wide"]
    """Gathers a participant's rows into one, with a column for each level."""
    columns: SomeNames
    """The columns to spread. `rt` becomes `rt_sit` and `rt_stand`."""
    factors: SomeNames
    """The categories whose levels name the new columns."""
    by: Names = ()
    """Further columns to keep. There is one row for each participant and combination of them."""

    gathers_rows = True

    def _settle(self) -> None:
        if twice := [name for name, times in Counter(self.columns + self.factors + self.by).items() if times > 1]:
            raise refusal((), f"{twice[0]} has two roles. List it in just one of columns, factors and by.")

    @property
    def removes(self) -> bool:
        return True

    @staticmethod
    def names_for(column: str, levels: Sequence[Sequence[str]]) -> list[str]:
        """The new columns, with the last factor changing fastest."""
        return ["_".join((column, *cell)) for cell in product(*levels)]

    def reads_spelling_of(self, column: str) -> bool:
        return column in self.columns or column in self.factors

    def scope(self, participant: str | None) -> Scope:
        return "participant"

    def check(self, shape: Shape, tables: Mapping[str, Shape]) -> Checked:
        faults = require_all(shape, ("columns",), self.columns) + require_all(shape, ("by",), self.by)
        faults += require_all(shape, ("factors",), self.factors, LABELLED)
        factors = [shape.columns.get(name, UNKNOWN) for name in self.factors]
        for at, factor in enumerate(factors):
            if factor.kind in LABELLED and factor.levels is None:
                cause = f"The levels of {self.factors[at]} will name columns, but the plan does not list them."
                faults.append(Fault(("factors", at), cause, "Make it a category with levels."))
        levels = [factor.levels or () for factor in factors]
        if len(self.columns) * math.prod(map(len, levels)) > MOST_COLUMNS:
            faults.append(Fault(("factors",), f"This makes over {MOST_COLUMNS:,} columns.", "Spread fewer."))
            levels = [()]
        made = [(name, shape.columns.get(old, UNKNOWN)) for old in self.columns for name in self.names_for(old, levels)]
        names = Counter([*(name for name, _ in made), *{*self.by, shape.participant}])
        if twice := [name for name, times in names.items() if times > 1]:
            faults.append(Fault(("columns",), f"Two columns would be called {twice[0]}.", "Rename one with derive."))
        return one_row_each(shape, self.by, dict(made)), faults

    def describe(self) -> str:
        unit = listed(["participant", *self.by])
        spread = f"a column of {listed(self.columns)} for each level of {listed(self.factors)}"
        return f"The data are rearranged to one row for each {unit}, with {spread}."

    def apply(self, table: Table, context: Context, tally: Tally | None) -> Table:
        groups = Groups.of(table, self.by, per_participant=True)
        levels = [table[factor].levels for factor in self.factors]
        width = math.prod(map(len, levels))
        _require_room(groups.count, width * len(self.columns))
        cell = np.zeros(len(table))
        for factor in self.factors:
            cell = cell * len(table[factor].levels) + table[factor].values
        rows = np.flatnonzero(~np.isnan(cell))
        slots = cell[rows].astype(np.intp) * groups.count + groups.index[rows]
        filled = np.bincount(slots, minlength=width * groups.count)
        if filled.max(initial=0) > 1:
            raise _crowded(self, table, int(rows[(filled[slots] > 1).argmax()]))
        made = {}
        for old in self.columns:
            spread = np.full((width, groups.count), np.nan)
            spread.flat[slots] = table[old].values[rows]
            for name, values in zip(self.names_for(old, levels), spread, strict=True):
                made[name] = replace(table[old], values=values)
        if tally:
            tally.note(len(table) - len(rows), "row", f"had no {listed(self.factors, 'or')}, and so filled no column")
            tally.note(filled == 0, "combination", f"of participant and {listed(self.factors)} had no row")
            tally.note_missing_groups(table, self.by)
        return table_of_groups(table, groups, self.by, made)


def _require_room(rows: int, columns: int) -> None:
    if rows * columns > MOST_CELLS:
        raise InputError.of(
            f"This step would make {rows:,} rows of {columns:,} columns, but a table may have {MOST_CELLS:,} cells.",
            "Summarise or drop rows in an earlier step.",
        )


def _crowded(step: ToWideStep, table: Table, row: int) -> InputError:
    cell = listed(f"{factor} is {Value.of(table[factor]).shown(row)}" for factor in step.factors)
    return InputError.of(
        f"There are several rows where {cell}, and only one can fill the new column.",
        f"First summarize by {listed(step.factors)}, or add to by what tells the rows apart.",
        place=place_of(table, row),
    )
