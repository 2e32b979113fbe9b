"""What the data show to be wrong with a model, and the model that would suit them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from prereg.errors import NotComputableError
from prereg.methods.base import Concern, is_yes_no
from prereg.methods.coefficient.arrays import level_codes, varies_within
from prereg.methods.coefficient.coding import Effect
from prereg.methods.coefficient.design import Design, Varying
from prereg.methods.coefficient.exhibits import residuals
from prereg.methods.coefficient.fitting import statistic_from, statistic_of
from prereg.methods.coefficient.keys import NORMAL, CoefficientKeys
from prereg.table import Table
from prereg.words import listed

OVERDISPERSED = 1.2


def concerns(test: CoefficientKeys, table: Table) -> Iterator[Concern]:
    """For a table that the test can take."""
    design, outcome = Design.of(test, table), test.model.outcome
    yield from _missing_slopes(design, table)
    if test.likelihood in NORMAL and is_yes_no(table[outcome].values):
        yield Concern(f"{outcome} has only two values, so its noise is not normal. A bernoulli likelihood suits it.")
    if test.likelihood in ("poisson", "binomial"):
        squares = residuals(design, table, statistic_of(test, table)).residuals ** 2
        if squares.mean() > max(OVERDISPERSED, 1 + 3 * np.sqrt(2 / len(squares))):
            cause = f"{outcome} varies more than a {test.likelihood} likelihood allows, which overstates the evidence."
            if test.trials:
                yield Concern(cause)
            else:
                other = test.model_copy(update={"likelihood": "negative_binomial"})
                yield Concern(cause, "a negative binomial model", statistic_of(other, table))


def _missing_slopes(design: Design, table: Table) -> Iterator[Concern]:
    """A slope is missing where a tested predictor varies within a factor's levels, and the data could tell its SD."""
    better, added = design, []
    for columns in dict.fromkeys(varying.columns for varying in design.random):
        codes = level_codes(table, columns)
        for effect in design.weights:
            slope = Effect(tuple(each for each in effect.contrasts if varies_within(each.values(table), codes)))
            if slope.contrasts and not _has_slope(better, columns, slope, table):
                at = [varying.columns for varying in better.random].index(columns)
                wider = Varying(columns, (*better.random[at].effects, slope))
                tried = replace(better, random=(*better.random[:at], wider, *better.random[at + 1 :]))
                try:
                    statistic = statistic_from(tried, table)
                except NotComputableError:
                    continue
                better = tried
                added.append(f"{slope.name} by {wider.factor}")
    if added:
        cause = f"The model has no random slope of {listed(added)}. If the effect varies, the evidence is overstated."
        yield Concern(cause, f"the model with a random slope of {listed(added)}", statistic)


def _has_slope(design: Design, columns: tuple[str, ...], slope: Effect, table: Table) -> bool:
    """Also in another form: a column for each level, or an intercept for each cell within the factor."""
    cells = level_codes(table, (*columns, *slope.columns))
    for varying in design.random:
        own = [effect for effect in varying.effects if set(effect.columns) == set(slope.columns)]
        is_whole = len(own) > 0 and (
            slope in own or not {slope} & set(design.fixed) or not set(own) & set(design.fixed)
        )
        if (varying.columns == columns and is_whole) or np.array_equal(level_codes(table, varying.columns), cells):
            return True
    return False
