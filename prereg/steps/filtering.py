"""Steps that leave out rows or participants."""

from collections.abc import Mapping
from typing import ClassVar, Literal

import numpy as np

from prereg.expressions import Expression, in_words, looks_beyond_its_row, parse
from prereg.expressions.evaluate.evaluation import Evaluator
from prereg.expressions.inspection import unsummarized
from prereg.keys.shape import Shape
from prereg.steps.base import BaseStep, Checked, Names, Scope, scope_of, within
from prereg.steps.context import Context, Tally
from prereg.steps.rules import check_grouped, require_all
from prereg.table import Table

KEPT, UNKNOWN = "The step kept", "for which a missing value left the condition unknown"


class _Filter(BaseStep):
    when: Expression
    """A condition, such as `rt < 200`. Only true counts: a missing value neither keeps nor excludes."""
    by: Names = ()
    """The groups that summaries in the condition range over. Default: the whole table."""

    _KEEPS: ClassVar[bool] = False

    @property
    def removes(self) -> bool:
        return True

    def kept_when(self) -> tuple[str, bool]:
        return self.when, self._KEEPS

    def expressions(self) -> list[str]:
        return [self.when]

    def scope(self, participant: str | None) -> Scope:
        return scope_of([self.when], self.by, participant)

    def check(self, shape: Shape, tables: Mapping[str, Shape]) -> Checked:
        per_participant = self.removes_whole_participants
        _, faults = check_grouped(self.when, ("when",), shape, self.by, per_participant=per_participant, condition=True)
        return shape, faults + require_all(shape, ("by",), self.by)

    def _condition(self) -> str:
        grouping = f", computed {within(self.by)}" if looks_beyond_its_row(self.when) else ""
        return in_words(self.when, condition=True) + grouping

    def apply(self, table: Table, context: Context, tally: Tally | None) -> Table:
        condition = Evaluator(table, self.by).on_rows(self.when)
        keeps = self._KEEPS
        if tally:
            tally.note(np.isnan(condition.data), "row", UNKNOWN, "The step dropped" if keeps else KEPT)
            tally.note_missing_groups(table, self.by)
        return table.where(condition.truths if keeps else ~condition.truths)


class KeepRowsStep(_Filter):
    """Keeps the rows where a condition is true."""

    do: Literal["keep_rows"]
    """Keeps the rows where `when` is true."""

    _KEEPS: ClassVar[bool] = True

    def why_removed(self) -> str:
        # The reason for keeping rows would read as if it described those who left.
        return self.describe()

    def describe(self) -> str:
        return f"Rows are kept only if {self._condition()}."


class ExcludeRowsStep(_Filter):
    """Drops the rows where a condition is true."""

    do: Literal["exclude_rows"]
    """Drops the rows where `when` is true."""

    def describe(self) -> str:
        return f"Rows are excluded if {self._condition()}."


class ExcludeParticipantsStep(_Filter):
    """Drops all rows of anyone for whom a condition is true on any row."""

    do: Literal["exclude_participants"]
    """Drops all rows of anyone for whom `when` is true on any row."""
    by: Names = ()
    """Splits each participant's rows into the groups that summaries range over. Default: all their rows."""

    removes_whole_participants = True

    def expects_trials(self, participant: str | None) -> bool:
        return looks_beyond_its_row(self.when)

    def scope(self, participant: str | None) -> Scope:
        return "participant"

    def describe(self) -> str:
        condition = in_words(self.when, condition=True)
        if self.by and looks_beyond_its_row(self.when):
            return f"A participant is excluded if, {within(self.by).replace('each', 'any', 1)}, {condition}."
        rows = "on any of their rows" if any(unsummarized(parse(self.when))) else "over their own rows"
        return f"A participant is excluded if, {rows}, {condition}."

    def apply(self, table: Table, context: Context, tally: Tally | None) -> Table:
        excluded, unknown = Evaluator(table, self.by, per_participant=True).by_person(self.when)
        if tally:
            tally.note(unknown & ~excluded, "participant", UNKNOWN, KEPT)
            tally.note_missing_groups(table, self.by)
        return table.where((~excluded)[table.person])
