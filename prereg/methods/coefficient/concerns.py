"""What the data show to be wrong with a model, and the model that would suit them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from prereg.errors import NotComputableError
from prereg.evidence.linear.terms import combinations
from prereg.evidence.linear.unequal_variances import GroupVariances
from prereg.evidence.mixed.fit import Fit
from prereg.methods.base import Concern, is_yes_no
from prereg.methods.coefficient.arrays import data_of, level_codes, varies_within
from prereg.methods.coefficient.coding import Effect
from prereg.methods.coefficient.design import Design, Varying
from prereg.methods.coefficient.exhibits import residuals
from prereg.methods.coefficient.fitting import statistic_from, statistic_of
from prereg.methods.coefficient.keys import NORMAL, CoefficientKeys, OtherPriors
from prereg.methods.shared.factors import factor
from prereg.table import Column, Table
from prereg.words import listed

OVERDISPERSED = 1.2


def concerns(test: CoefficientKeys, table: Table) -> Iterator[Concern]:
    """For a table that the test can take."""
    design = Design.of(test, table)
    yield from _missing_slopes(design, table)
    with suppress(NotComputableError):
        if test.likelihood in NORMAL and is_yes_no(table[test.model.outcome].values):
            yield _yes_or_no(design, table)
        elif test.likelihood in NORMAL and not design.random:
            yield from _unequal_spreads(design, table)
        elif test.likelihood in ("poisson", "binomial"):
            yield from _overdispersion(design, table)


def _missing_slopes(design: Design, table: Table) -> Iterator[Concern]:
    """Of what is tested and of its lower-order terms, wherever the data could tell the slope's SD."""
    better, added = design, []
    parts = [each for each in design.fixed if any(set(each.columns) <= set(one.columns) for one in design.weights)]
    for columns in dict.fromkeys(varying.columns for varying in design.random):
        codes = level_codes(table, columns)
        for effect in parts:
            slope = Effect(tuple(each for each in effect.contrasts if varies_within(each.values(table), codes)))
            if slope.contrasts and not _has_slope(better, columns, slope, table):
                tried = replace(better, random=(*better.random, Varying(columns, (slope,))))
                with suppress(NotComputableError):
                    data_of(tried, table)
                    better = tried
                    added.append(f"{slope.name} by {':'.join(columns)}")
    if added:
        slopes = listed(added, most=6)
        cause = f"The model has no random slope of {slopes}. If such an effect varies, the evidence can mislead."
        yield Concern(cause, f"the model with a random slope of {slopes}", statistic_from(better, table))


def _has_slope(design: Design, columns: tuple[str, ...], slope: Effect, table: Table) -> bool:
    """Also in another form: a column for each level, or an intercept for each cell within the factor."""
    cells = level_codes(table, (*columns, *slope.columns))
    own = (effect for varying in design.random if varying.columns == columns for effect in varying.effects)
    alike = [effect for effect in own if set(effect.columns) == set(slope.columns)]
    if slope in alike or any(effect not in design.fixed for effect in alike):
        return True
    return any(np.array_equal(level_codes(table, varying.columns), cells) for varying in design.random)


def _yes_or_no(design: Design, table: Table) -> Concern:
    """Weights turn log odds into the outcome's units around its mean, so that the registered prior applies."""
    test, name = design.test, design.test.model.outcome
    cause = f"{name} has only two values, so its noise is not normal."
    if test.is_joint or not all(effect.contrasts for effect in design.weights):
        return Concern(cause)
    y = statistic_of(test, table).fit.data.y
    is_high = (y == y.max()).astype(float)
    weights = {effect.name: weight * np.ptp(y) * is_high.var() for effect, weight in design.weights.items()}
    other = test.model_copy(update={"likelihood": "bernoulli", "term": weights, "priors": OtherPriors()})
    return Concern(
        cause, "a logistic model", statistic_of(other, table.with_columns({name: Column("number", is_high)}))
    )


def _unequal_spreads(design: Design, table: Table) -> Iterator[Concern]:
    contrasts = (each for effect in design.weights for each in effect.contrasts if each.levels)
    factors = {each.column: factor(table, each.column, each.levels) for each in contrasts}
    statistic = statistic_of(design.test, table)
    data = statistic.fit.data.freed()
    if factors and (groups := GroupVariances.of(data.y, data.fixed, combinations(factors.values())[0])):
        counts = groups.precisions / groups.precisions.mean()
        weighted = Fit(replace(statistic.fit.data, counts=counts), statistic.fit.priors)
        cause = f"The levels of {listed(factors)} differ in size and in spread, so one residual SD for all misleads."
        yield Concern(cause, "the model with each group weighted by its precision", replace(statistic, fit=weighted))


def _overdispersion(design: Design, table: Table) -> Iterator[Concern]:
    test = design.test
    squares = residuals(design, table, statistic_of(test, table)).residuals ** 2
    if squares.mean() > max(OVERDISPERSED, 1 + 3 * np.sqrt(2 / len(squares))):
        cause = f"{test.model.outcome} varies more than a {test.likelihood} likelihood allows."
        cause += " That overstates the evidence."
        if not test.trials:
            other = test.model_copy(update={"likelihood": "negative_binomial"})
            yield Concern(cause, "a negative binomial model", statistic_of(other, table))
            return
        by_row = replace(design, random=(*design.random, Varying(("each row",), (Effect(()),))))
        numbered = table.with_columns({"each row": Column("number", np.arange(len(table), dtype=float))})
        yield Concern(cause, "the model with a random intercept for each row", statistic_from(by_row, numbered))
