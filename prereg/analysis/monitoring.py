"""Takes the looks in order, until the rule is met or the data run out."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

from prereg.analysis import rule, schedule
from prereg.analysis.results import Look
from prereg.analysis.sample import Sample, about
from prereg.methods.base import Series
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.plan.stopping import Sequential
from prereg.table import Table

FIRST_BATCH = 16


@dataclass(eq=False)
class Trail:
    """One hypothesis's looks. Its `series`, end to end, start with the statistic of each and may run past the stop."""

    looks: list[Look] = field(default_factory=list)
    series: list[Series] = field(default_factory=list)


@dataclass(eq=False)
class Monitoring:
    trails: dict[str, Trail]
    ends: list[int] = field(default_factory=list)
    counts: list[int] = field(default_factory=list)
    stopped_by: Literal["evidence", "precision", "size"] | None = None


def monitor(plan: Plan, arrived: Table, samples: Mapping[str, Sample], counted: Sequence[Sample]) -> Monitoring:
    """Takes each look that is due. The sample size is that of the `counted` samples."""
    found = Monitoring({name: Trail() for name in samples})
    sequential = plan.stopping if isinstance(plan.stopping, Sequential) else None
    monitored = {hypothesis.id for hypothesis in plan.monitored}
    due = _observed(schedule.looks(arrived, counted, plan.stopping), samples)
    # Batches that double keep the arithmetic on arrays, and at most half of it wasted beyond the stop.
    while not found.stopped_by and (batch := list(islice(due, max(FIRST_BATCH, len(found.ends))))):
        judgements = {}
        for name, sample in samples.items():
            with about(sample.hypothesis):
                sizes, series = sample.collect()
                judgements[name] = (
                    sizes,
                    rule.read(sample.hypothesis, series, sequential if name in monitored else None),
                )
            found.trails[name].series.append(series)
        if sequential and (met := rule.is_met(sequential, [judgements[name][1].sides for name in monitored])).any():
            batch = batch[: met.argmax() + 1]
            found.stopped_by = "precision" if sequential.precision else "evidence"
        elif batch[-1][1] >= plan.stopping.sizes[-1]:
            found.stopped_by = "size"
        found.ends += [end for end, _ in batch]
        found.counts += [count for _, count in batch]
        for name, (sizes, judgement) in judgements.items():
            found.trails[name].looks += _as_looks(samples[name].hypothesis, sizes[: len(batch)], judgement)
    return found


def _observed(due: Iterator[tuple[int, int]], samples: Mapping[str, Sample]) -> Iterator[tuple[int, int]]:
    """Takes each statistic while the prepared tables of that look are still cached."""
    for end, count in due:
        for sample in samples.values():
            with about(sample.hypothesis):
                sample.look(end)
        yield end, count


def _as_looks(hypothesis: Hypothesis, sizes: Sequence[int], judgement: rule.Judgement) -> Iterator[Look]:
    logs = judgement.log_bf10.tolist()
    for position, n in enumerate(sizes):
        log_bf10 = _number(logs[position])
        interval = judgement.interval and (
            float(judgement.interval[0][position]),
            float(judgement.interval[1][position]),
        )
        yield Look(
            n=n,
            log_bf10=log_bf10,
            evidence=hypothesis.thresholds.judge(log_bf10),
            robustness=tuple(_number(others[position]) for others in judgement.robustness),
            interval=None if not interval or math.isnan(interval[0]) else interval,
        )


def _number(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
