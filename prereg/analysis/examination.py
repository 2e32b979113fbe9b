"""A plan run on a table: the one pure function behind `run` and `verify`."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prereg.analysis import schedule
from prereg.analysis.fit import Fit
from prereg.analysis.monitoring import Monitoring, monitor
from prereg.analysis.pipeline import Pipeline, until
from prereg.analysis.results import Analysis, HypothesisResult, Progress, Split, Status
from prereg.analysis.sample import Sample, about, group_members
from prereg.analysis.splits import PooledSample, Splits, samples_of
from prereg.errors import NotComputableError, TooFewError
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.plan.stopping import Open, PlannedStopping
from prereg.steps import Context, ScriptRunner
from prereg.table import Dataset, Table


def examine(plan: Plan, dataset: Dataset, run_script: ScriptRunner | None = None) -> "Examination":
    """Takes the plan's looks at `dataset.main`, which holds the participants in their order of arrival."""
    context = Context(dataset.tables, run_script)
    common, samples = samples_of(plan, dataset.main, context)
    splits = Splits(plan, dataset.main, context)
    counted = [samples[hypothesis.test.pools or hypothesis.id] for hypothesis in plan.monitored]
    for hypothesis in plan.hypotheses:
        if source := hypothesis.test.pools:
            samples[hypothesis.id] = PooledSample(hypothesis, samples[source], splits)
    monitoring = monitor(plan, dataset.main, samples, counted)
    return Examination(plan, dataset.main, context, common, samples, counted, splits, monitoring)


@dataclass(frozen=True, eq=False)
class Examination:
    """The results, and the tables and statistics behind them for sensitivity analysis and plots."""

    plan: Plan
    arrived: Table
    context: Context
    common: Pipeline
    samples: dict[str, Sample]
    counted: list[Sample]
    splits: Splits
    monitoring: Monitoring

    @property
    def end(self) -> int:
        """How many rows had arrived at the registered stop; all of them until then."""
        return self.monitoring.ends[-1] if self.monitoring.stopped_by else len(self.arrived)

    @cached_property
    def analysed(self) -> Table:
        """The rows up to the registered stop, before any step."""
        return until(self.arrived, self.end)

    @cached_property
    def fits(self) -> dict[str, Fit]:
        """Each hypothesis at the registered stop or, until then, on all the data."""
        self.common.prepared(self.end)  # Runs the steps once, with their accounts, for every hypothesis.
        fits = self.fits_at(self.end)
        self._refuse_useless_data(fits)
        return fits

    @cached_property
    def analysis(self) -> Analysis:
        """Every result except the sensitivity analysis."""
        fits = self.fits
        on_all_data = fits if self.end == len(self.arrived) else self.fits_at(len(self.arrived))
        results = []
        for hypothesis in self.plan.hypotheses:
            with about(hypothesis):
                results.append(self._result(fits[hypothesis.id], on_all_data[hypothesis.id]))
        steps = self.common.prepared(self.end).accounts
        return Analysis(progress=self.progress(on_all_data), steps=steps, hypotheses=tuple(results))

    def fits_at(self, end: int) -> dict[str, Fit]:
        """Each hypothesis on the first `end` rows to arrive."""
        fits = {}
        for name, sample in self.samples.items():
            with about(sample.hypothesis):
                fits[name] = Fit.of(sample.hypothesis, sample.at(end))
        return fits

    def _refuse_useless_data(self, fits: dict[str, Fit]) -> None:
        """Early data may be too thin for any test. Final data that are no use to any test are a mistake."""
        failures = {name: fit.failure for name, fit in fits.items() if fit.failure}
        final = self.monitoring.stopped_by or isinstance(self.plan.stopping, Open)
        if final and len(failures) == len(fits):
            wrong = [error.at(place=f"hypothesis {name}") for name, error in failures.items()]
            if problems := [p for error in wrong if not isinstance(error, TooFewError) for p in error.problems]:
                raise NotComputableError(*problems)

    def _result(self, fit: Fit, on_all_data: Fit) -> HypothesisResult:
        hypothesis, table, weight = fit.hypothesis, fit.table, fit.weight
        sample = self.samples[hypothesis.id]
        accounts = sample.pipeline.prepared(self.end).accounts if hypothesis.steps else ()
        prepared = sample.prepared(self.end)
        robustness = fit.robustness
        failed = [name for name in hypothesis.requires if not _passes(self.fits[name])]
        status: Status
        if fit.statistic is None:
            status, note, listings = "not_computable", str(fit.failure), []
        else:
            status, note = ("tested" if hypothesis.aim == "test" else "estimated"), None
            listings = hypothesis.test.listings(table, fit.statistic, hypothesis.h1.build())
            if failed:
                status, note = "untested", f"It requires {' and '.join(failed)}, which did not pass."
        return HypothesisResult(
            **dict(weight),
            id=hypothesis.id,
            role=hypothesis.role,
            status=status,
            note=note,
            passed=_passes(fit) if hypothesis.role == "check" else None,
            rows=len(table),
            group_sizes={name: int(rows.sum()) for name, rows in group_members(hypothesis, table).items()},
            left_out=prepared.people - table.people,
            rows_left_out=len(prepared) - len(table),
            error=None if fit.bayes_factor is None else float(fit.bayes_factor.error),
            posterior_probability=fit.posterior_probability,
            estimate=fit.estimate,
            classical=fit.classical,
            all_data=on_all_data.weight,
            looks=tuple(self.monitoring.trails[hypothesis.id].looks),
            robustness=robustness,
            robust=all(other.evidence == weight.evidence for other in robustness) if robustness else None,
            splits=self._splits(hypothesis),
            listings=tuple(listings),
            steps=accounts,
        )

    def _splits(self, hypothesis: Hypothesis) -> tuple[Split, ...]:
        fits = self.splits.fits(hypothesis, self.end)
        return tuple(Split(**dict(found.weight), level=level, estimate=found.estimate) for level, found in fits.items())

    def progress(self, on_all_data: dict[str, Fit]) -> Progress:
        """Where collection stands, given the fits on all the data."""
        stopping, monitoring = self.plan.stopping, self.monitoring
        stopped = monitoring.stopped_by is not None
        count = monitoring.counts[-1] if stopped else schedule.count_at(self.counted, self.end, stopping.count)
        reached = max(monitoring.counts, default=0)
        tables = [found.table for found in on_all_data.values() if not found.hypothesis.test.pools]
        late = [(table.row if stopping.count == "rows" else table.person)[table.row >= self.end] for table in tables]
        surplus = len(np.unique(np.concatenate(late)))
        return Progress(
            decision="stop" if stopped else "continue",
            stopped_by=monitoring.stopped_by,
            arrived=self.arrived.people,
            analysed=self.analysed.people,
            rows_analysed=self.end,
            count=count,
            looks=tuple(monitoring.counts),
            next_look=None if stopped else next((size for size in stopping.sizes if size > reached), None),
            surplus=surplus,
            overrun=isinstance(stopping, PlannedStopping) and surplus > stopping.allowance,
        )


def _passes(check: Fit) -> bool:
    return check.weight.evidence == check.hypothesis.passes_on
