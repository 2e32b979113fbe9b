"""The whole analysis for each lab or sample alone, and the table of their effects that a meta-analysis pools."""

from collections.abc import Mapping

import numpy as np

from prereg.analysis.fit import Fit
from prereg.analysis.pipeline import Pipeline
from prereg.analysis.sample import Sample
from prereg.errors import InputError, PreregError
from prereg.evidence.statistic import OneParameter
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.steps import Context
from prereg.table import Column, Table
from prereg.words import capitalized

MOST_SPLITS = 1000


def samples_of(plan: Plan, table: Table, context: Context) -> tuple[Pipeline, dict[str, Sample]]:
    """The common steps, and the sample of each hypothesis that tests the data themselves."""
    common = Pipeline(table, plan.steps, context, "row" if plan.stopping.count == "rows" else "participant")
    return common, {
        hypothesis.id: Sample(hypothesis, Pipeline(common, hypothesis.steps, context, common.unit))
        for hypothesis in plan.hypotheses
        if not hypothesis.test.pools
    }


class Splits:
    """The samples of each lab, or other value of `split_by`."""

    def __init__(self, plan: Plan, arrived: Table, context: Context) -> None:
        self._name = plan.split_by
        parts = _parts(arrived, plan.split_by) if plan.split_by else {}
        self._samples = {level: samples_of(plan, part, context)[1] for level, part in parts.items()}

    def fits(self, hypothesis: Hypothesis, end: int) -> dict[str, Fit]:
        """The hypothesis in each split, on the first `end` rows of the whole study."""
        found = {}
        for level, samples in self._samples.items():
            try:
                if hypothesis.id in samples:
                    found[level] = Fit.of(hypothesis, samples[hypothesis.id].at(end))
            except PreregError as error:
                raise error.at(place=f"{self._name} {level}") from None
        return found


class PooledSample(Sample):
    """One row for each split, holding the effect that another hypothesis estimates there."""

    def __init__(self, hypothesis: Hypothesis, source: Sample, splits: Splits) -> None:
        super().__init__(hypothesis, source.pipeline)
        self.source, self._splits, self.settled = source, splits, None

    def prepared(self, end: int) -> Table:
        return effects_table(self._splits.fits(self.source.hypothesis, end))


def effects_table(fits: Mapping[str, Fit]) -> Table:
    """A split with no statistic has a row of missing values, so it is counted as left out."""
    effects = np.full((2, len(fits)), np.nan)
    for position, fit in enumerate(fits.values()):
        if isinstance(fit.statistic, OneParameter):
            effects[:, position] = fit.statistic.effect()
    order = np.arange(len(fits))
    columns = {
        "study": Column("text", order.astype(float), tuple(fits)),
        "estimate": Column("number", effects[0]),
        "se": Column("number", effects[1]),
    }
    return Table(columns, order, order, "study")


def _parts(arrived: Table, name: str) -> dict[str, Table]:
    column = arrived[name]
    if (missing := np.isnan(column.values)).any():
        cause = f"{capitalized(arrived.who(int(missing.argmax())))} has no {name}, which the plan splits by."
        raise InputError.of(cause, "Fill it in on every row.")
    values = np.unique(column.values)
    if len(values) > MOST_SPLITS:
        cause = f"{name} has {len(values):,} values, and split_by takes at most {MOST_SPLITS:,}."
        raise InputError.of(cause, "Split by the lab or the sample.")
    return {column.shown(value): arrived.take(column.values == value) for value in values}
