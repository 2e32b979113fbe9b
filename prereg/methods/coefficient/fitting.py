"""From a test's table to its statistic."""

from dataclasses import replace

import numpy as np

from prereg.errors import NotComputableError, NumericalError
from prereg.evidence import priors
from prereg.evidence.mixed import influence
from prereg.evidence.mixed.fit import Fit
from prereg.evidence.mixed.statistics import Coefficient, Coefficients, MixedStatistic
from prereg.keys.priors import Prior
from prereg.methods.base import Direction
from prereg.methods.coefficient.arrays import data_of
from prereg.methods.coefficient.default_priors import priors_of
from prereg.methods.coefficient.design import Design
from prereg.methods.coefficient.keys import CoefficientKeys
from prereg.methods.shared.in_use import once
from prereg.table import Floats, Table, people_in
from prereg.words import counted

GOOD_ENOUGH = 0.1
MOST_REFITS = 5


def statistic_of(test: CoefficientKeys, table: Table) -> MixedStatistic:
    """It does its work only when it is asked something."""
    named = test.model.outcome, *test.model.predictors
    return once(test, table, named, lambda: statistic_from(Design.of(test, table), table))


def statistic_from(design: Design, table: Table) -> MixedStatistic:
    """Also for a design that differs from its test's formula."""
    test = design.test
    rival = None if test.h0_slopes else _fit(design.under_h0(), table)
    kind = Coefficients if test.is_joint else Coefficient
    return kind(_fit(design, table), rival, test.against, test.p_value == "likelihood_ratio")


def _fit(design: Design, table: Table) -> Fit:
    data = data_of(design, table)
    return Fit(data, priors_of(design, table, data))


def with_other_sds(test: CoefficientKeys, table: Table, sd: Prior | float) -> MixedStatistic:
    """Under one prior for every SD of a random effect, or with the scale of each one's prior times a factor."""
    found, design = statistic_of(test, table), Design.of(test, table)
    of_rival = priors_of(design.under_h0(), table, found.rival.data, sd) if found.rival else None
    return found.under(priors_of(design, table, found.fit.data, sd), of_rival)


def without_each(
    test: CoefficientKeys, table: Table, h1: priors.Prior, h0: priors.Prior | None, direction: Direction
) -> tuple[Floats, str] | None:
    """The log Bayes factor with each participant left out, and how it was found; `None` if that would take too long."""
    statistic = statistic_of(test, table)
    settled = statistic.settled(h1, h0, direction)
    if not (found := influence.changes(statistic.sides(h1, h0, direction), settled)):
        return None
    logs, errors = settled.marginals[0].log - settled.marginals[1].log + found.values, found.errors
    doubtful = [at for at in np.lexsort((-np.abs(found.values), -errors)) if errors[at] > GOOD_ENOUGH][:MOST_REFITS]
    for at in doubtful:
        try:
            fewer = statistic_of(test, table.take(table.person != people_in(table.person)[at]))
            logs[at] = replace(fewer, aim=GOOD_ENOUGH).weigh(h1, h0, direction).log_bf10
        except (NotComputableError, NumericalError):
            logs[at] = np.nan
    rough = int((errors > GOOD_ENOUGH).sum()) - len(doubtful)
    note = f"Found by reweighting the fit to all the data, to within about {GOOD_ENOUGH:g} in the log Bayes factor."
    note += f" For {counted(len(doubtful), 'participant')} the model was fitted again." if doubtful else ""
    return logs, note + (f" For {counted(rough, 'other')} the figure is only rough." if rough else "")
