"""Simulated many-lab studies: each lab runs one test on its share of the sample, and a meta-analysis pools them."""

from dataclasses import dataclass

import numpy as np

from prereg.analysis.design.generators import TABLES_AT_ONCE, Sizes, Studies, StudyGenerator
from prereg.analysis.measures import of_each
from prereg.evidence.numerics.arrays import Numbers
from prereg.evidence.statistic import Statistic
from prereg.methods.base import StatisticalTest, simulated_table
from prereg.methods.meta_analysis import MetaAnalysis
from prereg.methods.population import Population
from prereg.methods.series import Series
from prereg.table import Floats, Mask


@dataclass(eq=False)
class LabsGenerator(StudyGenerator):
    """The labs collect equally fast. The sample size is that of all of them together."""

    pooling: MetaAnalysis
    population: Population
    labs: int
    each_test: StatisticalTest
    each_generator: StudyGenerator

    def __post_init__(self) -> None:
        each = self.each_generator
        self.groups, self.rows_each, self.keeps_rows = each.groups, each.rows_each, True

    def start(self, rng: np.random.Generator, effects: Floats, sizes: Sizes) -> Studies:
        true = np.concatenate([self.pooling.true_effects(rng, self.labs, mean, self.population) for mean in effects])
        pooled = self.each_test.pooled_parameter
        if pooled and pooled.also_as and pooled.symbol != self.each_test.parameter.symbol:
            true = np.array([*map(pooled.also_as.convert, true)])  # Such as from Fisher's z to a correlation.
        shares = Sizes(np.maximum(sizes.amounts // self.labs, 1), sizes.in_rows)
        return _ManyLabStudies(self, self.each_generator.start(rng, true, shares))

    def studies_at_once(self, sizes: Sizes) -> int:
        return int(np.clip(self.each_generator.studies_at_once(sizes) // self.labs, 1, TABLES_AT_ONCE))


@dataclass(eq=False)
class _ManyLabStudies(Studies):
    generator: LabsGenerator
    of_labs: Studies

    def advance(self, looks: slice) -> None:
        self.of_labs.advance(looks)

    def keep(self, running: Mask) -> None:
        self.of_labs.keep(running.repeat(self.generator.labs))

    def series(self, test: StatisticalTest, wanted: Mask) -> list[Series]:
        labs = self.generator.labs
        in_labs = wanted.repeat(labs, axis=1)
        each = self.of_labs.series(self.generator.each_test, in_labs)
        effects = np.empty((2, *in_labs.shape))
        effects.mT[:, in_labs.T] = np.hstack([of_each(one, 2, _effect) for one in each])
        by_study = effects.reshape(2, *wanted.shape, labs).transpose(2, 1, 0, 3)[wanted.T]
        sizes = np.ones(labs)
        tables = (simulated_table({"estimate": each, "se": errors, "size": sizes}, labs) for each, errors in by_study)
        return [Series.of(test.reduce, (table.take(test.selects(table)) for table in tables))]


def _effect(statistic: Statistic) -> tuple[Numbers, Numbers]:
    return statistic.poolable() or (np.nan, np.nan)
