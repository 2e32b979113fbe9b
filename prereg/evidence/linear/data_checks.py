"""Data that a linear model can't use, refused with the name of the term at fault."""

import itertools
import math
from collections.abc import Mapping, Sequence

import numpy as np

from prereg.errors import InputError, NotComputableError, TooFewError
from prereg.evidence.linear.random_effects import RandomEffects
from prereg.evidence.linear.terms import (
    MOST_TERMS,
    Factor,
    Term,
    Variables,
    combinations,
    factors_of,
    has_covariate,
    spell,
    varies_within,
    width,
)
from prereg.evidence.numerics.arrays import Floats, Ints

MOST_FIXED_COLUMNS = 300
MOST_COLUMNS_A_LEVEL = 48
MOST_CROSSED_COLUMNS = 2_000
MOST_CROSSED_NUMBERS = 40_000_000
ROUNDING = 1e-13
DEPENDENT = 1e-10
WAIT = "Collect more data"


def require_variation(outcome: Floats, name: str, variables: Variables) -> None:
    """Refuses fewer than three rows, and an outcome or a predictor that is constant."""
    if len(outcome) < 3:
        raise TooFewError.of(f"A linear model needs at least 3 rows, but has {len(outcome)}.", f"{WAIT}.")
    for key, values in ((name, outcome), *variables.items()):
        mend = f"{WAIT}, or check the steps that come before the test."
        if isinstance(values, Factor):
            if len(values.levels) < 2:
                raise NotComputableError.of(f"Every row has the same {key}, {values.levels[0]}.", mend)
        elif not np.isfinite(values).all():
            raise InputError.of(f"{key} holds a missing or infinite value.", "Leave those rows out.")
        elif np.ptp(values) <= ROUNDING * np.abs(values).max():
            raise NotComputableError.of(f"{key} is constant: every row has {values[0]:.10g}.", mend)


def require_size(rows: int, fixed: Sequence[Term], random: Sequence[Term], variables: Variables) -> None:
    """Refuses a model with too many terms or columns."""
    if len(fixed) + len(random) > MOST_TERMS:
        raise InputError.of(f"The model has more than {MOST_TERMS} terms.", "Leave some out.")
    for terms, most, mend in (
        (fixed, MOST_FIXED_COLUMNS, "If its levels are a sample, such as items, list it under random."),
        (random, MOST_COLUMNS_A_LEVEL, "Leave out the random slopes of the largest interactions."),
    ):
        if (count := sum(width(term, variables) for term in terms)) > most:
            widest = spell(max(terms, key=lambda term: width(term, variables)))
            cause = f"With {widest}, the model needs {count:,} columns where it can have {most}."
            raise InputError.of(cause, mend)


def require_crossed_size(sizes: Sequence[int]) -> None:
    """Refuses crossed random factors with too many coefficients. `sizes` has the number for each factor."""
    crossed = sum(sizes) - max(sizes, default=0)
    if crossed > MOST_CROSSED_COLUMNS or crossed * max(sizes, default=0) > MOST_CROSSED_NUMBERS:
        cause = f"The crossed random factors have {max(sizes):,} and {crossed:,} coefficients, which is too many."
        raise InputError.of(cause, "Leave out the random slopes of the largest interactions.")


def require_distinct_terms(fixed: Sequence[Term], random: Sequence[Term], variables: Variables, counts: Ints) -> None:
    """Refuses an empty cell, a slope of something constant, and terms that divide the rows alike."""
    for term in fixed:
        _require_cells(term, variables)
    units = {term: combinations(factors_of(term, variables, random=True).values()) for term in random}
    for term, (codes, _) in units.items():
        _require_slope_within(term, variables, codes)
    partitions = {term: unit for term, unit in units.items() if _is_intercept(term, variables)}
    for term, (_, levels) in partitions.items():
        if levels == counts.sum():
            cause = f"Each level of {spell(term)} has one row, so its random effect can't be told apart from noise."
            raise NotComputableError.of(cause, f"Take {spell(term)} out of random, or give the test repeated measures.")
    if partitions:
        plain = (term for term in fixed if not has_covariate(term, variables))
        partitions |= {term: combinations(factors_of(term, variables, random=False).values()) for term in plain}
    for (first, (codes, levels)), (second, (others, count)) in itertools.combinations(partitions.items(), 2):
        if first in units and levels == count and not varies_within(Factor(others, ()), codes):
            cause = f"{spell(first)} and {spell(second)} divide the rows in the same way, so they can't be told apart."
            raise NotComputableError.of(cause, f"{WAIT}, or leave one of them out.")


def _is_intercept(term: Term, variables: Variables) -> bool:
    return len(factors_of(term, variables, random=True)) == len(term)


def _require_cells(term: Term, variables: Variables) -> None:
    factors = factors_of(term, variables, random=False)
    if len(factors) < 2:
        return
    shape = [len(factor.levels) for factor in factors.values()]
    cells = np.unique(np.ravel_multi_index([factor.codes for factor in factors.values()], shape))
    if len(cells) < math.prod(shape):
        empty = np.unravel_index(np.count_nonzero(cells == np.arange(len(cells))), shape)
        where = " and ".join(f"{key} = {factors[key].levels[level]}" for key, level in zip(factors, empty, strict=True))
        cause = f"{spell(term)} has an empty cell: no row has {where}."
        raise NotComputableError.of(cause, f"{WAIT}, or leave that interaction out.")


def _require_slope_within(term: Term, variables: Variables, codes: Ints) -> None:
    units = factors_of(term, variables, random=True)
    for name in (name for name in term if name not in units):
        if not varies_within(variables[name], codes):
            cause = (
                f"{name} does not vary within any level of {spell(units)}, "
                f"so {spell(term)} can't be told apart from the same term without {name}."
            )
            raise NotComputableError.of(cause, f"Take {spell(term)} out of random.")


def require_independent_columns(products: Floats, columns: Mapping[Term, Ints], rows: int) -> None:
    """Refuses fixed terms that are collinear, or that outnumber the rows."""
    if len(products) + 2 > rows:
        cause = f"The model needs at least {len(products) + 2} rows for its {len(products)} effects, but has {rows}."
        raise TooFewError.of(cause, f"{WAIT}, or leave terms out.")
    lengths = np.sqrt(np.maximum(np.diag(products), DEPENDENT * rows))
    correlations = products / lengths / lengths[:, None]
    if np.linalg.eigvalsh(correlations).min(initial=1) > DEPENDENT:
        return
    for term, own in columns.items():
        sizes, axes = np.linalg.eigh(correlations[: own[-1] + 1, : own[-1] + 1])
        if sizes[0] <= DEPENDENT:
            involved = np.flatnonzero(np.abs(axes[:, 0]) > 1e-4)
            others = [spell(other) for other, its in columns.items() if other != term and np.isin(its, involved).any()]
            cause = f"{spell(term)} is collinear with {' and '.join(others) or 'the intercept'}"
            raise NotComputableError.of(f"{cause}, so their effects can't be told apart.", "Leave one of them out.")


def require_residual(effects: RandomEffects, rows: int, name: str, terms: Sequence[Term]) -> tuple[int, float, float]:
    """Refuses a model that leaves no noise. Gives the residual df, sum of squares, and that sum's rounding error."""
    lengths = np.sqrt(np.diag(effects.total))
    lengths[lengths == 0] = 1
    remainder = effects.remainder / lengths / lengths[:, None]
    sizes, axes = np.linalg.eigh(remainder[:-1, :-1])
    spanned = sizes > DEPENDENT
    df = rows - effects.absorbed - int(spanned.sum())
    if df < 1:
        last = spell(sorted(terms, key=len)[-1])
        cause = f"{last} can't be told apart from noise: with it, the model has a coefficient for every row."
        raise NotComputableError.of(cause, f"Leave {last} out, or give the test several rows for each cell.")
    coefficients = remainder[-1, :-1] @ axes[:, spanned] / sizes[spanned]
    share = remainder[-1, -1] - coefficients**2 @ sizes[spanned]
    if share < 10 * ROUNDING:
        cause = f"{name} is predicted exactly by {', '.join(map(spell, terms))}, so there is no noise to weigh against."
        raise NotComputableError.of(cause, f"{WAIT}, or check that no term was made from the outcome.")
    return df, float(share * lengths[-1] ** 2), float(2e-16 * (1 + coefficients @ coefficients) / share)
