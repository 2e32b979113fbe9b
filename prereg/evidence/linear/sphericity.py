"""How far the differences between a participant's conditions are from having equal variances."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from prereg.evidence.linear.cross_products import Design
from prereg.evidence.linear.terms import Factor, Term, columns, combinations, has_covariate, varies_within


class Sphericity(NamedTuple):
    """Greenhouse and Geisser's ε, which is 1 where sphericity holds, and the p value of Mauchly's test."""

    epsilon: float
    p: float


def sphericity(design: Design, term: Term, participant: str) -> Sphericity | None:
    """From the participants who have all of the term's conditions; `None` where the term can't violate it."""
    variables, people = design.variables, design.variables.get(participant)
    if not isinstance(people, Factor) or has_covariate(term, variables):
        return None
    within = tuple(name for name in term if varies_within(variables[name], people.codes))
    coded = columns(within, variables, len(design.counts))
    if coded.shape[1] < 2:
        return None
    condition, conditions = combinations(each for name in within if isinstance(each := variables[name], Factor))
    cell, shape = people.codes * conditions + condition, (len(people.levels), conditions)
    counts = np.bincount(cell, design.counts, np.prod(shape)).reshape(shape)
    sums = np.bincount(cell, design.counts * design.means, np.prod(shape)).reshape(shape)
    complete = counts.all(axis=1)
    scores = sums[complete] / counts[complete] @ coded[np.unique(condition, return_index=True)[1]]

    between = [each for each in design.fixed if not any(varies_within(variables[name], people.codes) for name in each)]
    groups = np.hstack([columns(each, variables, len(design.counts)) for each in [(), *between]])
    groups = groups[np.unique(people.codes, return_index=True)[1]][complete]
    coefficients, _, rank, _ = np.linalg.lstsq(groups, scores)
    residuals, df, size = scores - groups @ coefficients, len(scores) - rank, coded.shape[1]
    variances = np.linalg.eigvalsh(residuals.T @ residuals)
    if df < 1 or variances.sum() <= 0:
        return Sphericity(1 / size, 1.0)  # With nothing to go on, ε takes its lower bound.
    log_w = np.log(np.maximum(variances / variances.mean(), 1e-300)).sum()
    chi_square = -(df - (2 * size**2 + size + 2) / (6 * size)) * log_w
    p = float(chdtrc(size * (size + 1) / 2 - 1, chi_square)) if df >= size else 1.0
    return Sphericity(float(variances.sum() ** 2 / (size * variances @ variances)), p)
