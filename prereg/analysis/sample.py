"""The rows that a hypothesis's test takes, after any number of rows have arrived."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from functools import cached_property
from itertools import compress

import numpy as np

from prereg.analysis.fit import Fit
from prereg.analysis.pipeline import Pipeline, until
from prereg.errors import InputError, PreregError
from prereg.evidence.statistic import Statistic
from prereg.methods.series import Series
from prereg.methods.shared.rounding import merged
from prereg.plan.hypothesis import Hypothesis
from prereg.table import Column, Ints, Mask, Table, firsts_of, starts_of

LARGEST_VALUE = 1e100  # Sums of squares must not overflow.


@contextmanager
def about(hypothesis: Hypothesis) -> Iterator[None]:
    """Names the hypothesis in whatever goes wrong."""
    try:
        yield
    except PreregError as error:
        is_named = any("hypothesis " in problem.place for problem in error.problems)
        raise (error if is_named else error.at(place=f"hypothesis {hypothesis.id}")) from None


def select(hypothesis: Hypothesis, prepared: Table, merge: bool = False) -> Table:
    """The rows and columns that the test takes. With `merge`, values that differ by rounding error are made equal."""
    test = hypothesis.test
    chosen = test.selects(prepared)
    table = prepared.only(use.column for use in test.uses())
    table = table if chosen.all() else table.take(chosen)
    if not test.takes_trials(table.participant) and table.people < len(table):
        raise _repeated(hypothesis, table)
    for name, column in table.columns.items():
        if column.kind == "number" and (huge := np.abs(column.values) > LARGEST_VALUE).any():
            cause = f"{name} is {column.values[huge][0]:.3g} for {table.who(int(huge.argmax()))}, too large to test."
            raise InputError.of(cause, "Correct it, or list it under missing if it stands for no value.")
    return table.with_columns(without_rounding_error(table)) if merge else table


def without_rounding_error(table: Table) -> dict[str, Column]:
    """Those columns that have values which differ only by rounding error, with these made equal."""
    numbers = {name: column for name, column in table.columns.items() if column.kind == "number"}
    values = {name: merged(column.values) for name, column in numbers.items() if name != table.participant}
    return {name: Column("number", each) for name, each in values.items() if each is not numbers[name].values}


def running_count(hypothesis: Hypothesis, table: Table, count: str) -> Ints:
    """The sample size in the first 0, 1, 2, ... rows of a test's table."""
    if count == "rows":
        return np.arange(len(table) + 1)
    members = group_members(hypothesis, table) if count == "per_group" else {}
    sizes = np.zeros((len(members) or 1, len(table) + 1), dtype=np.intp)
    np.cumsum(list(members.values()) or [firsts_of(table.person)], axis=1, out=sizes[:, 1:])
    return np.asarray(sizes.min(axis=0))


def group_members(hypothesis: Hypothesis, table: Table) -> dict[str, Mask]:
    """For each group, the first row of each of its participants."""
    group, names = hypothesis.test.groups(table) or (None, ())
    first = firsts_of(table.person)
    return {name: first & (group == position) for position, name in enumerate(names)}


class Sample:
    """Collects a hypothesis's statistic at each look. A settled table gives them all in one pass."""

    def __init__(self, hypothesis: Hypothesis, common: Pipeline, merge: bool = False) -> None:
        self.hypothesis, self.common, self.merge = hypothesis, common, merge
        self._latest: tuple[int, Table] | None = None
        self._reduced: list[tuple[int, Statistic | None]] = []
        self._branches: dict[int, Sample] = {}

    @cached_property
    def pipeline(self) -> Pipeline:
        """The hypothesis's own steps, after the common ones."""
        return Pipeline(self.common, self.hypothesis.steps, self.common.context, self.common.unit)

    @cached_property
    def settled(self) -> Table | None:
        """The test's table on all the data, if each earlier table is simply its first rows; otherwise `None`."""
        return self.select(self.pipeline.settled) if self.pipeline.is_settled else None

    def select(self, prepared: Table) -> Table:
        """The rows and columns of a prepared table that belong to the sample."""
        return select(self.hypothesis, prepared, self.merge)

    def prepared(self, end: int) -> Table:
        """The first `end` rows to arrive, after the steps."""
        return self.pipeline.at(end)

    def at(self, end: int) -> Table:
        """The rows and columns of `prepared(end)` that the test takes."""
        if self.settled is not None:
            return until(self.settled, end)
        if self._latest is None or self._latest[0] != end:
            self._latest = end, self.select(self.prepared(end))
        return self._latest[1]

    def in_branch(self, branch: int) -> "Sample":
        """The sample of one branch. Its steps run only on data that take the branch, since they may fail on others."""
        if self.hypothesis.instead and branch not in self._branches:
            sample = self._branches[branch] = copy(self)
            sample.hypothesis, sample._latest, sample.settled = self.hypothesis.branches[branch], None, None
            sample.pipeline = Pipeline(self.common, sample.hypothesis.steps, self.common.context, None)
        return self._branches[branch] if self.hypothesis.instead else self

    def fit(self, end: int, branch: int = 0) -> Fit:
        """One branch of the hypothesis on the first `end` rows to arrive."""
        sample = self.in_branch(branch)
        if fallbacks := self.hypothesis.fallbacks(branch):
            fit = Fit.attempted(sample.hypothesis, sample.at(end), refuse_singular="singular" in fallbacks)
        else:
            fit = Fit.of(sample.hypothesis, sample.at(end))
        fit.branch = branch
        return fit

    def look(self, end: int) -> None:
        """Notes the statistic of the first `end` rows for `collect`, if their table is costly to make again."""
        if not self.hypothesis.instead and (self.settled is None or self.hypothesis.per_split):
            fit = self.fit(end)
            self._reduced.append((fit.table.people, fit.statistic))

    def collect(self, ends: Sequence[int], branch: int, wanted: Mask) -> tuple[list[int], Series]:
        """The participants at each `wanted` look since the last call, and the statistics at all those looks."""
        reduced, self._reduced = self._reduced, []
        if self.hypothesis.instead:
            fits = (self.fit(end, branch) for end in compress(ends, wanted))
            reduced = [(fit.table.people, fit.statistic) for fit in fits]
        if reduced:
            computable = wanted.copy()
            computable[wanted] = [statistic is not None for _, statistic in reduced]
            return [n for n, _ in reduced], Series(computable, [found for _, found in reduced if found is not None])
        table = self.at(ends[-1])
        rows = np.searchsorted(table.row, ends)
        sizes = running_count(self.hypothesis, table, "participants")[rows]
        return sizes.tolist(), self.hypothesis.test.reduce_first(table, rows)


class CommonSample(Sample):
    """Whoever remains after the common steps, for counting. With `by_group`, those in one of the test's groups."""

    def __init__(self, hypothesis: Hypothesis, common: Pipeline, *, by_group: bool) -> None:
        super().__init__(hypothesis, common)
        self.pipeline, self._by_group = common, by_group

    def select(self, prepared: Table) -> Table:
        """Every row, whether or not it has an outcome."""
        if not self._by_group:
            return prepared
        filled = {}
        for use in self.hypothesis.test.uses():
            column = prepared[use.column]
            if not use.levels and (column.kind == "number" or use.path[0] == "outcome"):
                filled[use.column] = replace(column, values=np.nan_to_num(column.values))
        return select(self.hypothesis, prepared.with_columns(filled))


def _repeated(hypothesis: Hypothesis, table: Table) -> InputError:
    starts = starts_of(table.person)
    lengths = np.diff(starts, append=len(table))
    repeated = np.flatnonzero(lengths > 1)
    start, length = starts[repeated[0]], lengths[repeated[0]]
    cause = f"The test takes one row for each participant, but {table.who(start)} has {length}"
    group, names = hypothesis.test.groups(table) or (np.zeros(len(table), dtype=np.intp), ())
    if len(held := np.unique(group[start : start + length])) > 1:
        cause += f", in the groups {' and '.join(names[position] for position in held)}"
    if len(repeated) > 1:
        cause += f", and {len(repeated) - 1:,} more have several"
    mend = "If rows are trials, add a summarize step. If not, remove the copy or, where different people share an id, "
    mend += "list under participant the columns that tell them apart, as in [group, id]."
    return InputError.of(f"{cause}.", mend)
