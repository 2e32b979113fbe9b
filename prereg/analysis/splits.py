"""The whole analysis for each lab or sample alone, and the table of their effects that a meta-analysis pools."""

from collections.abc import Mapping, Sequence

import numpy as np

from prereg.analysis.fit import Fit
from prereg.analysis.fits import Fits
from prereg.analysis.pipeline import Pipeline
from prereg.analysis.sample import CommonSample, Sample
from prereg.errors import InputError, PreregError
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.plan.stopping import Fixed
from prereg.steps import Context
from prereg.table import Column, Table
from prereg.words import capitalized

MOST_SPLITS = 1000


def samples_of(plan: Plan, table: Table, context: Context) -> tuple[Pipeline, dict[str, Sample]]:
    """The common steps, and the sample of each hypothesis that tests the data themselves."""
    common = Pipeline(table, plan.steps, context, "row" if plan.stopping.count == "rows" else "participant")
    return common, {
        each.id: Sample(each, common, plan.rounding == "merged") for each in plan.hypotheses if not each.test.pools
    }


def counted_samples(plan: Plan, common: Pipeline, samples: Mapping[str, Sample]) -> dict[str, Sample]:
    """What is counted for each hypothesis. The study's sample size is the smallest among those of its stage.

    A hypothesis with branches is counted after the common steps, so that the branch taken can't move a look.
    """
    stopping = plan.stopping
    by_group = stopping.count == "per_group"
    after_steps = isinstance(stopping, Fixed) and stopping.setting("counted") == "after_steps"
    counted: dict[str, Sample] = {}
    for each in plan.hypotheses:
        sample = samples[each.test.pools or each.id]
        hypothesis = sample.hypothesis
        # Groups that a hypothesis's own steps may make or change can be counted only after those.
        is_common = (after_steps or hypothesis.instead) and not (by_group and hypothesis.steps)
        counted[each.id] = CommonSample(hypothesis, common, by_group=by_group) if is_common else sample.in_branch(0)
    return counted


class Splits:
    """The samples of each lab, or other value of `split_by`."""

    def __init__(self, plan: Plan, arrived: Table, context: Context) -> None:
        parts = _parts(arrived, plan.split_by) if plan.split_by else {}
        tested = tuple(each.model_copy(update={"per_split": None}) for each in plan.hypotheses)
        self._plan = plan.model_copy(update={"hypotheses": tested})
        self._samples = {level: samples_of(self._plan, part, context) for level, part in parts.items()}

    def fits(self, hypothesis: Hypothesis, end: int, counts: Sequence[int] = ()) -> dict[str, Fit]:
        """The hypothesis in each split, on the first `end` rows of the whole study. `counts` are as for `Fits`."""
        found = {}
        for level, (common, samples) in self._samples.items():
            try:
                if hypothesis.id in samples:
                    found[level] = Fits(self._plan, common, samples, end, counts)[hypothesis.id]
            except PreregError as error:
                raise error.at(place=f"{self._plan.split_by} {level}") from None
        return found


class PooledSample(Sample):
    """One row for each split, holding the effect that another hypothesis estimates there."""

    def __init__(self, hypothesis: Hypothesis, source: Sample, splits: Splits) -> None:
        super().__init__(hypothesis, source.common)
        self.source, self._splits, self.settled = source, splits, None

    def prepared(self, end: int) -> Table:
        """The effects on the first `end` rows of the whole study."""
        return effects_table(self._splits.fits(self.source.hypothesis, end))


def effects_table(fits: Mapping[str, Fit]) -> Table:
    """A split with no statistic has a row of missing values, so it is counted as left out."""
    effects = np.full((2, len(fits)), np.nan)
    for position, fit in enumerate(fits.values()):
        if fit.statistic and (effect := fit.statistic.poolable()):
            effects[:, position] = effect
    order = np.arange(len(fits))
    columns = {
        "study": Column("text", order.astype(float), tuple(fits)),
        "estimate": Column("number", effects[0]),
        "se": Column("number", effects[1]),
        "size": Column("number", np.array([fit.hypothesis.test.size(fit.table) for fit in fits.values()], float)),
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
