"""The step that brings in columns from a further table."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

from prereg.errors import suggest
from prereg.expressions import UNKNOWN
from prereg.expressions.checking import BOOLEAN, common_shape
from prereg.keys.base import Fault, Name
from prereg.keys.shape import ColumnShape, Shape
from prereg.plan.steps.base import BaseStep, Checked, Definitions, Names, Scope, SomeNames, refusal
from prereg.plan.steps.computing import defined
from prereg.plan.steps.rules import check_summaries, require_all
from prereg.words import listed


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
