"""What the data show to be wrong with a linear model, and the model that suits them better."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from prereg.evidence.linear.terms import (
    Factor,
    Term,
    Variables,
    combinations,
    has_covariate,
    varies_within,
)
from prereg.table import Floats

MOST_WITHIN = 5
"""A model can't hold the slopes of more factors at once than this."""
FEWEST_IN_A_CELL = 5
MISJUDGED_VARIANCE = 1.3
"""The factor by which pooling may misjudge an effect's sampling variance before that is worth a second analysis."""


def with_lower_orders(terms: Sequence[Term]) -> list[Term]:
    """The terms and all their parts, each once and the smallest first."""
    sized = ((term, size) for term in terms for size in range(1, min(len(term), MOST_WITHIN) + 1))
    found = (part for term, size in sized for part in itertools.combinations(term[: 2 * MOST_WITHIN], size))
    return sorted({frozenset(part): part for part in found}.values(), key=len)


def possible_slopes(variables: Variables, units: Sequence[str], terms: Sequence[Term]) -> Iterator[Term]:
    """The slopes of these fixed terms and their parts that the data can tell from noise, for each random factor."""
    for unit in units:
        levels = variables[unit]
        assert isinstance(levels, Factor)
        varying = {name for term in terms for name in term if varies_within(variables[name], levels.codes)}
        for part in with_lower_orders([tuple(name for name in term if name in varying) for term in terms]):
            cells = combinations(each for name in (unit, *part) if isinstance(each := variables[name], Factor))[1]
            if cells * (2 if has_covariate(part, variables) else 1) < len(levels.codes):
                yield unit, *part


def precisions_of_cells(residuals: Floats, factors: Mapping[str, Factor]) -> Floats | None:
    """Each row's relative precision, where groups differ so in size and spread that a pooled variance misleads."""
    cell, _ = combinations(factors.values())
    counts = np.bincount(cell)
    if counts.min() < FEWEST_IN_A_CELL:
        return None
    variances = np.bincount(cell, residuals**2) / (counts - 1)
    misjudged = np.sum(variances / counts) / (np.average(variances, weights=counts - 1) * np.sum(1 / counts))
    if variances.min() <= 1e-9 * variances.max() or 1 / MISJUDGED_VARIANCE < misjudged < MISJUDGED_VARIANCE:
        return None
    return np.asarray(variances.mean() / variances[cell])
