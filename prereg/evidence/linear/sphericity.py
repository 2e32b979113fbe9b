"""How far the differences between a participant's conditions are from having equal variances."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from prereg.evidence.linear.cross_products import Design
from prereg.evidence.linear.terms import Factor, Term, columns, combinations, factors_of, has_covariate, varies_within
from prereg.evidence.numerics.arrays import Floats

NEARLY_SPHERICAL = 0.85


class Sphericity(NamedTuple):
    """Greenhouse and Geisser's ε, which is 1 where sphericity holds, and the p value of Mauchly's test."""

    epsilon: float
    p: float

    @property
    def is_violated(self) -> bool:
        """Whether it is so plainly, and by enough to matter."""
        return self.p < 0.05 and self.epsilon < NEARLY_SPHERICAL


class Scores(NamedTuple):
    """Each participant's contrasts of a term's conditions, less what the terms between participants explain."""

    residuals: Floats
    complete: NDArray[np.bool_]
    """Who has all the conditions, and so a row in `residuals`."""
    df: int


def sphericity(design: Design, term: Term, participant: str) -> Sphericity | None:
    """From the participants who have all of the term's conditions; `None` where the term can't violate it."""
    if has_covariate(term, design.variables) or participant not in design.variables:
        return None
    scores = scores_of(design, term, participant)
    if scores is None or scores.residuals.shape[1] < 2:
        return None
    df, size = scores.df, scores.residuals.shape[1]
    variances = np.linalg.eigvalsh(scores.residuals.T @ scores.residuals)
    if df < 1 or variances.sum() <= 0:
        return Sphericity(1 / size, 1.0)  # With nothing to go on, ε takes its lower bound.
    log_w = np.log(np.maximum(variances / variances.mean(), 1e-300)).sum()
    chi_square = -(df - (2 * size**2 + size + 2) / (6 * size)) * log_w
    p = float(chdtrc(size * (size + 1) / 2 - 1, chi_square)) if df >= size else 1.0
    return Sphericity(float(variances.sum() ** 2 / (size * variances @ variances)), p)


def scores_of(design: Design, term: Term, participant: str) -> Scores | None:
    """For a term wholly between participants they are their means. `None` if a covariate in it varies within them."""
    variables, people, cells = design.variables, design.variables[participant], len(design.counts)
    if not isinstance(people, Factor):
        return None
    within = tuple(name for name in term if varies_within(variables[name], people.codes))
    if has_covariate(within, variables):
        return None
    everyone = Factor(np.zeros(cells, dtype=np.intp), ("",))
    condition, conditions = combinations([everyone, *factors_of(within, variables, random=False).values()])
    cell, shape = people.codes * conditions + condition, (len(people.levels), conditions)
    counts = np.bincount(cell, design.counts, np.prod(shape)).reshape(shape)
    sums = np.bincount(cell, design.counts * design.means, np.prod(shape)).reshape(shape)
    complete, coded = np.asarray(counts.all(axis=1)), columns(within, variables, cells)
    scores = sums[complete] / counts[complete] @ coded[np.unique(condition, return_index=True)[1]]

    between = [each for each in design.fixed if not any(varies_within(variables[name], people.codes) for name in each)]
    groups = np.hstack([columns(each, variables, cells) for each in [(), *between]])
    groups = groups[np.unique(people.codes, return_index=True)[1]][complete]
    coefficients, _, rank, _ = np.linalg.lstsq(groups, scores)
    return Scores(scores - groups @ coefficients, complete, len(scores) - int(rank))
