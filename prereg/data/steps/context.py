"""What a step is given beside its table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from prereg.plan.steps import ScriptStep
from prereg.table import Mask, Table
from prereg.words import counted

ScriptRunner = Callable[[ScriptStep, bytes], bytes]
"""Gives the CSV that a step's script writes for the CSV that it is handed."""


@dataclass(frozen=True, eq=False)
class Context:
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
        for name in by:
            self.note(np.isnan(table[name].values), "row", f"with no {name} formed a separate group")
