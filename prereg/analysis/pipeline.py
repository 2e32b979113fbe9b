"""Steps applied to the data as they stood after any number of rows had arrived. That number is called `end`.

Leading steps that look at one row or one participant at a time give the same rows whatever comes later. They run once,
and their result is called settled. Only the steps after them run again for each `end`.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from prereg.errors import InputError
from prereg.steps import Context, Prepared, Step, apply_step, prepare
from prereg.table import Table
from prereg.words import counted

ArrivalUnit = Literal["row", "participant"]


def until(table: Table, end: int) -> Table:
    """The rows that come from the first `end` rows to arrive."""
    return table.take(slice(int(np.searchsorted(table.row, end))))


class Pipeline:
    """Steps, applied to a table or after another pipeline. Without a `unit`, none is run ahead on all the data."""

    def __init__(
        self, source: "Table | Pipeline", steps: Sequence[Step], context: Context, unit: ArrivalUnit | None
    ) -> None:
        self.steps, self.context, self.unit = tuple(steps), context, unit
        self._source = source
        self._upstream = source if isinstance(source, Pipeline) and not source.is_settled else None
        start = source.settled if isinstance(source, Pipeline) else source
        self.arrived: int = source.arrived if isinstance(source, Pipeline) else len(source)
        local = [
            unit is not None and not self._upstream and step.scope(start.participant) in ("row", unit) for step in steps
        ]
        self._rest = self.steps[[*local, False].index(False) :]
        self._once = prepare(self.steps[: len(self.steps) - len(self._rest)], start, context)
        self._latest: tuple[int, Table] | None = None
        self._prepared: dict[int, Prepared] = {}

    @property
    def settled(self) -> Table:
        """The table after the steps that run once."""
        return self._once.table

    @property
    def unsettled_steps(self) -> tuple[Step, ...]:
        """The steps that run again for each `end`, with those of the pipeline before."""
        return (*(self._upstream.unsettled_steps if self._upstream else ()), *self._rest)

    @property
    def is_settled(self) -> bool:
        """Whether every step runs once only."""
        return not self.unsettled_steps

    def at(self, end: int) -> Table:
        """The first `end` rows to arrive, after the steps. Every hypothesis asks for the same `end` in turn."""
        if self._latest is None or self._latest[0] != end:
            table = self._before_rest(end)
            try:
                for step in self._rest:
                    table = apply_step(step, table, self.context)
            except InputError as error:
                if end == self.arrived:
                    raise
                # A step can fail on the first few participants, as for want of spread, and work on them all.
                raise error.at(place=f"looking at the first {counted(end, 'row')} to arrive") from None
            self._latest = end, table
        return self._latest[1]

    def prepared(self, end: int) -> Prepared:
        """The first `end` rows after the steps, with the account of every step."""
        if end not in self._prepared:
            if end < self.arrived:
                source = self._source.at(end) if isinstance(self._source, Pipeline) else until(self._source, end)
                self._prepared[end] = prepare(self.steps, source, self.context)
            else:
                rest = prepare(self._rest, self._before_rest(end), self.context)
                self._prepared[end] = Prepared(rest.table, (*self._once.accounts, *rest.accounts))
        self._latest = end, self._prepared[end].table
        return self._prepared[end]

    def _before_rest(self, end: int) -> Table:
        return self._upstream.at(end) if self._upstream else until(self.settled, end)
