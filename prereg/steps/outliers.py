"""The step that deals with extreme values."""

from collections.abc import Collection, Iterator, Mapping
from typing import Literal

import numpy as np

from prereg.expressions.evaluate.evaluation import quiet_arithmetic
from prereg.expressions.evaluate.groups import Groups
from prereg.expressions.evaluate.summaries import ROUNDING, median_and_mad, moments, quartiles_and_iqr
from prereg.keys.base import Fault, Name, Positive
from prereg.keys.shape import Shape
from prereg.steps.base import BaseStep, Checked, Names, Scope, shown, within
from prereg.steps.context import Context, Tally
from prereg.steps.rules import add_columns, has_lone_rows, require, require_all
from prereg.table import Column, Floats, Table

_BOUNDS = {
    "sd": ("standard deviation", "the mean", "the mean"),
    "mad": ("scaled median absolute deviation", "the median", "the median"),
    "iqr": ("interquartile range", "the upper quartile", "the lower quartile"),
}
_ACTIONS = {
    "exclude": "Rows are excluded if {}",
    "winsorize": "A value is replaced by the bound that it crosses if {}",
    "set_missing": "A value is treated as missing if {}",
}


class OutliersStep(BaseStep):
    """Deals with values strictly beyond a bound, in one pass. A group with no spread loses nothing."""

    do: Literal["outliers"]
    """Deals with the extreme values of one column."""
    column: Name
    """The column whose values are judged."""
    method: Literal["sd", "mad", "iqr"]
    """`sd`: from the mean, in SDs. `mad`: from the median, in 1.4826 MADs. `iqr`: from the quartiles, in IQRs."""
    cutoff: Positive
    """How many of those units away the bounds lie."""
    by: Names = ()
    """The groups that get bounds of their own. Default: the whole table."""
    side: Literal["both", "upper", "lower"] = "both"
    """Which bounds apply."""
    action: Literal["exclude", "winsorize", "set_missing"] = "exclude"
    """Drop the row, move the value to the bound, or make it missing."""

    @property
    def removes(self) -> bool:
        return self.action == "exclude"

    @property
    def is_exclusion(self) -> bool:
        return True

    def expects_trials(self, participant: str | None) -> bool:
        return participant in self.by

    def varies_within(self, participant: str | None) -> tuple[str, ...]:
        return self.by if participant in self.by else ()

    def cautions(self, participant: str | None, compared: Collection[tuple[str, str]]) -> Iterator[Fault]:
        for group in self.by:
            if participant not in self.by and (self.column, group) in compared:
                cause = f"Trimming {self.column} within each {group} sharpens chance differences between the groups."
                yield Fault(("by",), cause, f"Take {group} out of by, or list that under alternatives.")
        yield from super().cautions(participant, compared)

    def scope(self, participant: str | None) -> Scope:
        return "participant" if participant in self.by else "sample"

    def check(self, shape: Shape, tables: Mapping[str, Shape]) -> Checked:
        faults = require(shape, ("column",), self.column, ["number"])
        if not faults and not self.removes:
            shape, faults = add_columns(shape, {self.column: shape.columns[self.column]}, ("column",))
        if has_lone_rows(shape, self.by, per_participant=False):
            cause = "Each of these groups is a single row here, so nothing could be an outlier."
            faults.append(Fault(("by",), cause, f"Take {shape.participant} out of by."))
        return shape, faults + require_all(shape, ("by",), self.by)

    def describe(self) -> str:
        unit, upper, lower = _BOUNDS[self.method]
        both = f"from {upper}" if upper == lower else "outside the quartiles"
        where = {"both": both, "upper": f"above {upper}", "lower": f"below {lower}"}[self.side]
        distance = f"{shown(self.cutoff)} {unit}{'s' * (self.cutoff != 1)}"
        rule = f"{self.column} lies more than {distance} {where}, with the bounds computed once {within(self.by)}."
        return _ACTIONS[self.action].format(rule)

    def apply(self, table: Table, context: Context, tally: Tally | None) -> Table:
        values, groups = table[self.column].values, Groups.of(table, self.by)
        missing = np.isnan(values)
        judged, present = (groups.take(~missing), values[~missing]) if missing.any() else (groups, values)
        with quiet_arithmetic():
            lower, upper = _bounds(self, judged, present)
            # A value that is on a bound stays, on whichever side of it rounding has put the bound.
            slack = ROUNDING * (1 + self.cutoff) * np.maximum(np.abs(lower), np.abs(upper))
        below = values < groups.spread(lower - slack) if self.side != "upper" else np.zeros(len(values), bool)
        beyond = below | (values > groups.spread(upper + slack)) if self.side != "lower" else below
        if tally:
            tally.values_changed = int(beyond.sum()) * (self.action == "winsorize")
            tally.values_set_missing = int(beyond.sum()) * (self.action == "set_missing")
            tally.note(
                np.isnan(lower) & (judged.sizes > 0), "group", f"had no spread in {self.column}, and lost nothing"
            )
            tally.note(missing, "row", f"had no {self.column}, and stayed")
            tally.note_missing_groups(table, self.by)
        if self.action == "exclude":
            return table.where(~beyond)
        rows, treated = np.flatnonzero(beyond), values.copy()
        bounds = np.where(below[rows], lower[groups.index[rows]], upper[groups.index[rows]])
        treated[rows] = bounds if self.action == "winsorize" else np.nan
        return table.with_columns({self.column: Column("number", treated)})


def _bounds(step: OutliersStep, groups: Groups, values: Floats) -> tuple[Floats, Floats]:
    """NaN for a group with no spread."""
    if step.method == "iqr":
        low, high, spread = quartiles_and_iqr(groups, values)
    else:
        low, spread = moments(groups, values)[:2] if step.method == "sd" else median_and_mad(groups, values)
        high = low
    distance = step.cutoff * np.where(spread > 0, spread, np.nan)
    return low - distance, high + distance
