"""The step that replaces values by others."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, Field, Strict, StrictStr, StringConstraints

from prereg.errors import InputError, suggest
from prereg.expressions import UNKNOWN, ComparedConstant
from prereg.expressions.checking import common_shape
from prereg.expressions.evaluate.failures import place_of
from prereg.expressions.evaluate.values import Value
from prereg.keys.base import LARGEST_NUMBER, Fault, Flag, KeyPath, Label, Number
from prereg.keys.shape import LABELLED, NUMERIC, ColumnShape, Shape
from prereg.steps.base import BaseStep, Checked, Scope, SomeNames, refusal, shown
from prereg.steps.context import Context, Tally
from prereg.steps.rules import add_columns, require_all
from prereg.table import Column, Floats, Mask, Table, looked_up
from prereg.words import listed

MOST_RECODED_VALUES = 10_000
_Whole = Annotated[int, Strict(), Field(ge=-LARGEST_NUMBER, le=LARGEST_NUMBER), AfterValidator(float)]
NewValue = Flag | _Whole | Number | Annotated[StrictStr, StringConstraints(min_length=1, max_length=1000)]


def as_number(label: str) -> float:
    """The value of a numeric column that a key stands for, or NaN."""
    try:
        return float({"true": "1", "false": "0"}.get(label.lower(), label))
    except ValueError:
        return math.nan


class RecodeStep(BaseStep):
    """Replaces listed values by others."""

    do: Literal["recode"]
    """Replaces listed values by others."""
    columns: SomeNames
    """The columns to recode."""
    names: SomeNames | None = None
    """A name for each recoded column. Default: they replace the originals."""
    values: Annotated[dict[Label, NewValue], Field(max_length=MOST_RECODED_VALUES)] = Field(default={})
    """Each old value and its new one. New values are all numbers, all labels, or all true or false."""
    missing: Annotated[tuple[Label, ...], Field(max_length=MOST_RECODED_VALUES)] = ()
    """Old values that become missing."""
    otherwise: Literal["error", "keep", "set_missing"] = "error"
    """What happens to a value that is not listed."""

    lists_values = True

    def _settle(self) -> None:
        self._fill(names=self.columns)
        if len(self.names or ()) != len(self.columns):
            raise refusal(("names",), f"Give {len(self.columns)} names, one for each of the columns.")
        if not self.values and not self.missing:
            raise refusal((), "This step recodes nothing. Add values, as in values: {disagree: 1, agree: 2}.")
        if len({type(value) for value in self.values.values()}) > 1:
            raise refusal(("values",), "The new values are of several types. Use all numbers or all labels.")
        if both := [label for label in self.missing if label in self.values]:
            raise refusal(("missing",), f"{both[0]} also has a new value. List it in one place.")

    def _inherited(self, change: Mapping[str, Any]) -> dict[str, Any]:
        keys = super()._inherited(change)
        if self.names == self.columns:
            del keys["names"]  # "In place" stays in place when an alternative has other columns.
        return keys

    @property
    def renamed(self) -> list[tuple[str, str]]:
        """Each column, and the name of its recoded form."""
        return list(zip(self.columns, self.names or (), strict=True))

    def result_for(self, old: ColumnShape) -> ColumnShape | None:
        """What a column becomes, or `None` if kept values can't share a column with the new ones."""
        new = sorted(set(self.values.values()), key=str)
        made = []
        if new and isinstance(new[0], str):
            made.append(ColumnShape("category", tuple(map(str, new))))
        elif new:
            made.append(ColumnShape("boolean" if isinstance(new[0], bool) else "number"))
        if self.otherwise == "keep" or not new:
            gone = {*self.values, *self.missing}
            made.append(ColumnShape(old.kind, old.levels and tuple(kept for kept in old.levels if kept not in gone)))
        return common_shape(made)

    def literals(self) -> list[ComparedConstant]:
        labels = sorted({*self.values, *self.missing})
        return [ComparedConstant(column, "==", label) for column in self.columns for label in labels]

    def reads_spelling_of(self, column: str) -> bool:
        return column in self.columns and self.otherwise == "keep"

    def expected_labels(self) -> list[tuple[str, str]]:
        return []

    def scope(self, participant: str | None) -> Scope:
        return "row"

    def check(self, shape: Shape, tables: Mapping[str, Shape]) -> Checked:
        faults = require_all(shape, ("columns",), self.columns, (*NUMERIC, *LABELLED))
        made = {}
        for column, name in self.renamed:
            old = shape.columns.get(column, UNKNOWN)
            made[name] = UNKNOWN if old is UNKNOWN else self.result_for(old) or UNKNOWN
            if old is not UNKNOWN and not faults:
                faults += self._faults_for(column, old)
        after, found = add_columns(shape, made, ("names",))
        return after, faults + found

    def _faults_for(self, column: str, old: ColumnShape) -> Iterator[Fault]:
        if self.result_for(old) is None:
            cause = f"The kept values of {column} would be of another type than the new ones."
            yield Fault(("otherwise",), cause, "List every value, or use otherwise: set_missing.")
        paths: dict[str, KeyPath] = {label: ("values", label) for label in sorted(self.values)}
        paths |= {label: ("missing", at) for at, label in enumerate(self.missing)}
        if old.kind in NUMERIC:
            times = Counter(map(as_number, paths))
            for label, path in paths.items():
                if not math.isfinite(as_number(label)):
                    yield Fault(
                        path, f"{column} holds numbers, and {label} is not one.", "List its old values as keys."
                    )
                elif times.pop(as_number(label), 0) > 1:
                    yield Fault(path, f"The number {label} is listed twice.", "List it once.")
        elif old.levels is not None:
            strays = [label for label in paths if label not in old.levels]
            for label in strays:
                yield Fault(paths[label], f"{column} has no level {label}.", suggest(label, old.levels))
            unlisted = [level for level in old.levels if level not in paths]
            if unlisted and not strays and self.otherwise == "error":
                cause = f"Nothing says what becomes of {listed(unlisted)} in {column}."
                yield Fault(("values",), cause, "List every level, or set otherwise to keep or set_missing.")

    def describe(self) -> str:
        changes = [f"“{old}” becomes {shown(new)}" for old, new in sorted(self.values.items(), key=lambda p: p[::-1])]
        changes += [f"“{old}” becomes missing" for old in self.missing]
        rest = {"error": "", "keep": "; other values are kept", "set_missing": "; other values become missing"}
        into = "" if self.names == self.columns else f" into {listed(self.names or ())}"
        return f"The values of {listed(self.columns)} are recoded{into}: {listed(changes)}{rest[self.otherwise]}."

    def apply(self, table: Table, context: Context, tally: Tally | None) -> Table:
        made = {name: _recoded(self, table, column) for column, name in self.renamed}
        if tally:
            for column, name in self.renamed:
                tally.count_changes(table, {column: made[name]})
        return table.with_columns(made)


def _recoded(step: RecodeStep, table: Table, name: str) -> Column:
    old = table[name]
    shape = step.result_for(ColumnShape(old.kind, old.levels))
    assert shape is not None, "the plan's check refuses this"
    levels = shape.levels or ()
    position = {level: float(at) for at, level in enumerate(levels)}
    changes = {label: position[new] if isinstance(new, str) else float(new) for label, new in step.values.items()}
    changes |= dict.fromkeys(step.missing, np.nan)
    if old.is_labelled:
        listed = looked_up(old.values, [level in changes for level in old.levels]) == 1
        values = looked_up(old.values, [changes.get(level, position.get(level, np.nan)) for level in old.levels])
    else:
        listed, values = _matched_numbers(old.values, changes)
    if step.otherwise == "error" and (unlisted := ~listed & ~np.isnan(old.values)).any():
        row = int(unlisted.argmax())
        raise InputError.of(
            f"{name} is {Value.of(old).shown(row)}, and nothing says what that becomes.",
            "List it under values or missing, or set otherwise to keep or set_missing.",
            place=place_of(table, row),
        )
    return Column(shape.kind, values if step.otherwise == "keep" else np.where(listed, values, np.nan), levels)


def _matched_numbers(old: Floats, changes: Mapping[str, float]) -> tuple[Mask, Floats]:
    keys, news = np.array(sorted((as_number(label), new) for label, new in changes.items())).T
    nearest = np.minimum(keys.searchsorted(old), len(keys) - 1)
    listed = keys[nearest] == old
    return listed, np.where(listed, news[nearest], old)
