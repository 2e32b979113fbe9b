"""When looks fall: at the first arrival at which the count, after exclusions, reaches a scheduled size."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from prereg.analysis.sample import Sample, about, group_members, running_count
from prereg.plan.stopping import Stopping
from prereg.table import Ints, Table, starts_of


def count_at(samples: Sequence[Sample], end: int, count: str) -> int:
    """The smallest sample size among the monitored hypotheses."""
    sizes = []
    for sample in samples:
        with about(sample.hypothesis):
            sizes.append(int(running_count(sample.hypothesis, sample.at(end), count)[-1]))
    return min(sizes)


def groups_of_size(samples: Iterable[Sample], end: int, size: int) -> tuple[str, ...]:
    """The groups that have `size` participants in the first `end` rows, in any of the samples."""
    groups = (group for sample in samples for group in group_members(sample.hypothesis, sample.at(end)).items())
    return tuple(dict.fromkeys(name for name, members in groups if members.sum() == size))


def looks(arrived: Table, samples: Sequence[Sample], stopping: Stopping, after: int = 0) -> Iterator[tuple[int, int]]:
    """For each look, how many rows had arrived and the sample size. Only those beyond the first `after` rows."""
    sizes = stopping.sizes
    if not sizes or not len(arrived):
        return
    whole = np.append(starts_of(arrived.person)[1:], len(arrived))
    ends = np.arange(1, len(arrived) + 1) if stopping.count == "rows" else whole
    ceiling = np.min([_ceiling(sample, ends, whole, stopping.count) for sample in samples], axis=0)
    exact = all(sample.settled is not None for sample in samples)
    position = int(ends.searchsorted(after, side="right"))
    reached = bisect_right(sizes, count_at(samples, after, stopping.count)) if after else 0
    while reached < len(sizes):
        position = max(position, int(ceiling.searchsorted(sizes[reached])))
        if position == len(ends):
            return
        end = int(ends[position])
        # Exclusions that depend on the whole sample can lower the count as well as raise it, so each arrival is tried.
        count = int(ceiling[position]) if exact else count_at(samples, end, stopping.count)
        if count >= sizes[reached]:
            reached = bisect_right(sizes, count)
            yield end, count
        position += 1


def _ceiling(sample: Sample, ends: Ints, whole: Ints, count: str) -> Ints:
    """An upper bound on the count at each of `ends`; exact for a settled sample. `whole` are participants' ends."""
    with about(sample.hypothesis):
        table = sample.settled
    if table is not None:
        return running_count(sample.hypothesis, table, count)[np.searchsorted(table.row, ends)]
    table, steps = sample.pipeline.settled, sample.pipeline.unsettled_steps
    if count == "rows" and any(step.adds_rows for step in steps):
        return np.full(len(ends), np.iinfo(np.intp).max)
    if count == "rows" and all(step.scope(table.participant) != "sample" for step in steps):
        # Only the rows of the participant who is still arriving are in doubt.
        finished = np.append(0, whole)[whole.searchsorted(ends, side="right")]
        with about(sample.hypothesis):
            counted = sample.at(int(whole[-1])).row.searchsorted(finished)
        return np.maximum.accumulate(counted + table.row.searchsorted(ends) - table.row.searchsorted(finished))
    unit = "rows" if count == "rows" else "participants"
    return running_count(sample.hypothesis, table, unit)[np.searchsorted(table.row, ends)]
