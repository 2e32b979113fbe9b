"""A plan run on a table: the one pure function behind `run` and `verify`."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prereg.analysis import schedule
from prereg.analysis.beside import CANNOT_COMPUTE, as_corrected, with_corrected
from prereg.analysis.fit import Fit
from prereg.analysis.fits import Fits
from prereg.analysis.hypothesis_result import hypothesis_result
from prereg.analysis.monitoring import Monitoring, monitor
from prereg.analysis.pipeline import Pipeline, until
from prereg.analysis.results import Analysis, Beside, Progress, Split
from prereg.analysis.sample import Sample, about, without_rounding_error
from prereg.analysis.splits import PooledSample, Splits, counted_samples, samples_of
from prereg.errors import NotComputableError, NumericalError, TooFewError
from prereg.plan.corrected import Unset, corrected_plan, outdated
from prereg.plan.model import Plan
from prereg.plan.stopping import Fixed, Open, PlannedStopping, Sequential
from prereg.steps import Context, ScriptRunner
from prereg.table import Dataset, Table

SHORT_OF_FIXED_SIZE = (
    "This is not the registered test: α holds for one analysis at the registered sample size, which the sample is"
    " short of. Stopping because of this result would raise the error rate."
)


def examine(
    plan: Plan, dataset: Dataset, run_script: ScriptRunner | None = None, corrected_dataset: Dataset | None = None
) -> "Examination":
    """Takes the plan's looks at `dataset.main`, which holds the participants in their order of arrival.

    `corrected_dataset` is the data as corrected defaults would read and order them, where that differs.
    """
    context = Context(dataset.tables, run_script)
    common, samples = samples_of(plan, dataset.main, context)
    splits = Splits(plan, dataset.main, context)
    counted = counted_samples(plan, common, samples)
    for hypothesis in plan.hypotheses:
        if source := hypothesis.test.pools:
            samples[hypothesis.id] = PooledSample(hypothesis, samples[source], splits)
    monitoring = monitor(plan, dataset.main, common, samples, counted)
    return Examination(plan, dataset.main, context, common, samples, counted, splits, monitoring, corrected_dataset)


@dataclass(frozen=True, eq=False)
class Examination:
    """The results, and the tables and statistics behind them for sensitivity analysis and plots."""

    plan: Plan
    arrived: Table
    context: Context
    common: Pipeline
    samples: dict[str, Sample]
    counted: dict[str, Sample]
    splits: Splits
    monitoring: Monitoring
    corrected_dataset: Dataset | None = None

    @property
    def end(self) -> int:
        """How many rows had arrived at the registered stop; all of them until then."""
        return self.monitoring.ends[-1] if self.monitoring.stopped_by else len(self.arrived)

    @cached_property
    def analysed(self) -> Table:
        """The rows up to the registered stop, before any step."""
        return until(self.arrived, self.end)

    @cached_property
    def fits(self) -> Fits:
        """Each hypothesis at the registered stop or, until then, on all the data."""
        self.common.prepared(self.end)  # Runs the steps once, with their accounts, for every hypothesis.
        fits = self.fits_at(self.end)
        self._refuse_useless_data(fits)
        return fits

    @cached_property
    def analysis(self) -> Analysis:
        """Every result except the sensitivity analysis."""
        fits, stopping, common = self.fits, self.plan.stopping, self.common.prepared(self.end)
        on_all_data = fits if self.end == len(self.arrived) else self.fits_at(len(self.arrived))
        stops_optionally = isinstance(stopping, Sequential) and len(stopping.sizes) > 1
        is_short = isinstance(stopping, Fixed) and not self.monitoring.stopped_by
        corrected, results = dict(self._corrected()), []
        for hypothesis in self.plan.hypotheses:
            name = hypothesis.id
            fit, everything = fits[name], on_all_data[name]
            with about(hypothesis):
                result = hypothesis_result(self.samples[name], fits, self.end, common.table, stops_optionally)
                more = {"all_data": everything.weight, "looks": tuple(self.monitoring.trails[name].looks)}
                if is_short and fit.hypothesis.alpha and result.evidence != "inconclusive":
                    more["warnings"] = (*result.warnings, SHORT_OF_FIXED_SIZE)
                more["splits"] = tuple(self._splits(fit))
            result = result.model_copy(update=more)
            results.append(with_corrected(result, corrected[name]) if name in corrected else result)
        return Analysis(progress=self.progress(on_all_data), steps=common.accounts, hypotheses=tuple(results))

    def fits_at(self, end: int) -> Fits:
        """Each hypothesis on the first `end` rows to arrive."""
        settled = self.monitoring.settled(self.plan, bisect_left(self.monitoring.ends, end))
        return Fits(self.plan, self.common, self.samples, end, self.counts_until(end), settled, self.splits.fits)

    def under(self, plan: Plan) -> Fits:
        """The results of a changed plan on the same participants, wherever that plan would have stopped."""
        dataset = Dataset(self.analysed, self.context.tables)
        other = examine(plan.model_copy(update={"stopping": Open(design="open")}), dataset, self.context.run_script)
        settled = self.fits.decisions.settled
        return Fits(
            plan, other.common, other.samples, self.end, self.counts_until(self.end), settled, other.splits.fits
        )

    def counts_until(self, end: int) -> list[int]:
        """Where alpha is spent: the sample size of each earlier look, and that on the first `end` rows."""
        stopping = self.plan.stopping
        if not isinstance(stopping, Sequential) or not stopping.spending:
            return []
        earlier = self.monitoring.counts[: bisect_left(self.monitoring.ends, end)]
        return [*earlier, self._count(end, len(earlier))]

    def _count(self, end: int, looks: int) -> int:
        """The sample size in the first `end` rows, for the stage that had been reached after this many looks."""
        stage = self.plan.stage(self.monitoring.settled(self.plan, looks))
        return schedule.count_at([self.counted[name] for name in stage], end, self.plan.stopping.count)

    def _refuse_useless_data(self, fits: Fits) -> None:
        """Early data may be too thin for any test. Final data that are no use to any test are a mistake."""
        failures = {name: fit.failure for name, fit in fits.items() if fit.failure}
        final = self.monitoring.stopped_by or isinstance(self.plan.stopping, Open)
        if final and len(failures) == len(fits):
            wrong = [error.at(place=f"hypothesis {name}") for name, error in failures.items()]
            if problems := [p for error in wrong if not isinstance(error, TooFewError) for p in error.problems]:
                raise NotComputableError(*problems)

    def _splits(self, whole: Fit) -> Iterator[Split]:
        for level, fit in self.splits.fits(whole.hypothesis, self.end, self.counts_until(self.end)).items():
            yield Split(**dict(fit.weight), level=level, estimate=fit.estimate, observed=fit.observed)

    def _corrected(self) -> Iterator[tuple[str, Beside]]:
        """For a plan stored before a default was corrected: each result that the correction would change."""
        found = [one for one in outdated(self.plan) if self._may_matter(one)]
        if not (plan := corrected_plan(self.plan, found)):
            return
        fits, is_unknown = {}, False
        try:
            dataset = self.corrected_dataset or Dataset(self.arrived, self.context.tables)
            other = examine(plan, dataset, self.context.run_script)
            fits = {name: fit.weighed() for name, fit in other.fits.items()}
        except CANNOT_COMPUTE as error:
            # A script that has not been run on these rows, or a hard integral, says nothing against the data.
            is_unknown = isinstance(error, NumericalError) or any(step.runs_script for _, step in plan.all_steps())
        for name, fit in self.fits.items():
            causes = [one for one in found if one.hypothesis in (None, name, fit.hypothesis.test.pools)] or found
            yield from ((name, result) for result in as_corrected(fits.get(name), fit, causes, is_unknown))

    def _may_matter(self, unset: Unset) -> bool:
        """False where it is plain, without a second analysis, that a correction has no bearing on these data."""
        if not unset.path:
            return any(without_rounding_error(fit.table) for fit in self.fits.values())
        if unset.path[0] == "stopping":
            # The old way of counting only kept a study from being complete. One that met it has the larger sample.
            if self.monitoring.stopped_by or not (plan := corrected_plan(self.plan, [unset])):
                return False
            counted = counted_samples(plan, self.common, self.samples)
            return any(schedule.looks(self.arrived, [counted[name] for name in plan.stage()], plan.stopping))
        return unset.path[0] != "data" or self.corrected_dataset is not None

    def _counted_in(self, stage: list[str], count: int) -> tuple[str, ...]:
        unit, own = self.plan.stopping.count, [name for name in self.plan.counted_subsamples if name in stage]
        smallest = (name for name in own if schedule.count_at([self.counted[name]], self.end, unit) == count)
        return tuple(
            name for name in smallest if self.counted[name].at(self.end).people < self.common.at(self.end).people
        )

    def progress(self, on_all_data: Mapping[str, Fit]) -> Progress:
        """Where collection stands, given the fits on all the data."""
        stopping, monitoring = self.plan.stopping, self.monitoring
        stopped = monitoring.stopped_by is not None
        looks = len(monitoring.ends)
        count = monitoring.counts[-1] if stopped else self._count(self.end, looks)
        reached = self._count(monitoring.ends[-1], looks) if looks and not stopped else 0
        tables = [found.table for found in on_all_data.values() if not found.hypothesis.test.pools]
        late = [(table.row if stopping.count == "rows" else table.person)[table.row >= self.end] for table in tables]
        surplus = len(np.unique(np.concatenate(late)))
        stage = self.plan.stage(monitoring.settled(self.plan, looks))
        by_group = [self.counted[name] for name in stage if stopping.count == "per_group" and not stopped]
        return Progress(
            decision="stop" if stopped else "continue",
            stopped_by=monitoring.stopped_by,
            arrived=self.arrived.people,
            analysed=self.analysed.people,
            rows_analysed=self.end,
            count=count,
            smallest_groups=schedule.groups_of_size(by_group, self.end, count),
            counted_in=self._counted_in(stage, count),
            looks=tuple(monitoring.counts),
            next_look=None if stopped else next((size for size in stopping.sizes if size > reached), None),
            surplus=surplus,
            overrun=isinstance(stopping, PlannedStopping) and surplus > stopping.allowance,
        )
