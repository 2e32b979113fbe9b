"""Steps that compute new columns."""

from collections.abc import Mapping
from typing import Any, Literal

from prereg.errors import suggest
from prereg.expressions import ComparedConstant, in_words, looks_beyond_its_row
from prereg.keys.base import Count, Flag, Name, Number
from prereg.keys.shape import NUMERIC, ColumnShape, Shape
from prereg.plan.steps.base import (
    BaseStep,
    Checked,
    Definitions,
    Names,
    Scope,
    SomeNames,
    refusal,
    scope_of,
    shown,
    within,
)
from prereg.plan.steps.rules import add_columns, check_grouped, check_summaries, one_row_each, require_all
from prereg.words import listed


def defined(columns: Mapping[str, str]) -> str:
    return "; ".join(f"{name} is {in_words(text)}" for name, text in sorted(columns.items()))


class DeriveStep(BaseStep):
    """Adds or replaces columns."""

    do: Literal["derive"]
    """Adds or replaces columns."""
    columns: Definitions
    """Each new column and its expression. All see the table as it was before this step."""
    by: Names = ()
    """The groups that summaries range over. Default: the whole table."""

    def expressions(self) -> list[str]:
        return [self.columns[name] for name in sorted(self.columns)]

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


class SummarizeStep(BaseStep):
    """Reduces the table to one row for each participant and `by` combination."""

    do: Literal["summarize"]
    """Reduces the table to one row for each participant and `by` combination."""
    columns: Definitions
    """Each new column and its summary, such as `mean(rt)`. Only these, the ids and `by` remain."""
    by: Names = ()
    """Columns that split each participant's rows."""

    def expressions(self) -> list[str]:
        return [self.columns[name] for name in sorted(self.columns)]

    def scope(self, participant: str | None) -> Scope:
        return "participant"

    def check(self, shape: Shape, tables: Mapping[str, Shape]) -> Checked:
        made, faults = check_summaries(self.columns, "columns", shape, self.by, per_participant=True)
        return one_row_each(shape, self.by, made), faults + require_all(shape, ("by",), self.by)

    def describe(self) -> str:
        return f"The data are reduced to one row for each {listed(['participant', *self.by])}: {defined(self.columns)}."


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
