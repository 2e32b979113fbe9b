"""What a step is given beside its table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from prereg.table import Column, Mask, Table, looked_up
from prereg.words import counted

if TYPE_CHECKING:
    from prereg.steps.scripts import ScriptStep

ScriptRunner = Callable[["ScriptStep", bytes], bytes]
"""Gives the CSV that a step's script writes for the CSV that it is handed."""


@dataclass(frozen=True, eq=False)
class Context:
    """The further tables, and what runs scripts if that is allowed."""

    tables: Mapping[str, Table] = field(default_factory=dict)
    run_script: ScriptRunner | None = None


@dataclass
class Tally:
    """What a step did that the table does not show. Steps skip this work when they are given no tally."""

    values_changed: int = 0
    values_set_missing: int = 0
    unmatched: tuple[int, ...] = ()
    unused_rows: tuple[int, ...] = ()
    notes: list[str] = field(default_factory=list)

    def note(self, count: int | Mask, noun: str, rest: str, opening: str = "") -> None:
        """Adds a sentence such as "3 rows had no rt.", unless the count is 0."""
        if number := count if isinstance(count, int) else int(np.count_nonzero(count)):
            self.notes.append(f"{opening} {counted(number, noun)} {rest}.".lstrip())

    def note_missing_groups(self, table: Table, by: Sequence[str]) -> None:
        """Notes the rows that have no value in a grouping column."""
        for name in by:
            self.note(np.isnan(table[name].values), "row", f"with no {name} formed a separate group")

    def count_changes(self, table: Table, made: Mapping[str, Column]) -> None:
        """Counts the values that differ, or became missing, in the columns that `made` replaces."""
        for name in made.keys() & table.columns.keys():
            old, new = table[name], made[name]
            before = old.values
            if old.is_labelled or new.is_labelled:
                position = {level: at for at, level in enumerate(new.levels)}
                relabelled = [position.get(level, np.inf) for level in old.levels]
                before = (
                    looked_up(before, relabelled) if old.is_labelled else np.where(np.isnan(before), np.nan, np.inf)
                )
            gone = np.isnan(new.values)
            self.values_set_missing += int((gone & ~np.isnan(before)).sum())
            self.values_changed += int((~gone & (new.values != before)).sum())
