"""The internal consistency of a scale: Cronbach's alpha and McDonald's omega."""

import numpy as np
from scipy.special import fdtri

from prereg.result import Result
from prereg.table import Floats

FEWEST_ROWS = 3
# The least share of an item's variance that is its own, as in R's factanal.
LEAST_UNIQUENESS = 0.005


class Reliability(Result):
    """A scale's internal consistency, over the rows in which every item is answered."""

    scale: str
    """As in the plan."""
    items: int
    """How many items it has."""
    n: int
    """The rows with every item answered. Answers that are copied to all of a participant's rows count once."""
    alpha: float | None = None
    """Cronbach's alpha; null with fewer than three rows, or a total that does not vary."""
    interval: tuple[float, float] | None = None
    """Feldt's 95% confidence interval of alpha; null where people answered the scale several times."""
    omega: float | None = None
    """McDonald's omega, from one factor fitted by maximum likelihood; null where that model can't be fitted."""


def reliability(scale: str, answers: Floats) -> Reliability:
    """`answers` has a column for each item, with reversed items turned round."""
    answers = answers[~np.isnan(answers).any(axis=1)]
    n, items = answers.shape
    if n < FEWEST_ROWS or not np.ptp(answers.sum(axis=1)):
        return Reliability(scale=scale, items=items, n=n)
    covariances = np.cov(answers, rowvar=False)
    alpha = items / (items - 1) * (1 - np.trace(covariances) / covariances.sum())
    lower, upper = 1 - (1 - alpha) * fdtri(n - 1, (n - 1) * (items - 1), np.array([0.975, 0.025]))
    return Reliability(scale=scale, items=items, n=n, alpha=alpha, interval=(lower, upper), omega=_omega(covariances))


def _omega(covariances: Floats) -> float | None:
    from scipy.optimize import minimize

    items = len(covariances)
    if items < 3 or np.linalg.matrix_rank(covariances, hermitian=True) < items:
        return None
    sds = np.sqrt(np.diag(covariances))
    correlations = covariances / np.outer(sds, sds)

    def loadings_and_misfit(unique: Floats) -> tuple[Floats, float]:
        """Given the uniquenesses, the best loadings follow from the largest eigenvalue (Jöreskog, 1967)."""
        values, vectors = np.linalg.eigh(correlations / np.sqrt(np.outer(unique, unique)))
        loadings = np.sqrt(unique * max(values[-1] - 1, 0)) * vectors[:, -1]
        return loadings, float(np.sum(values[:-1] - np.log(values[:-1]) - 1))

    def misfit_and_slope(unique: Floats) -> tuple[float, Floats]:
        loadings, misfit = loadings_and_misfit(unique)
        return misfit, (loadings**2 + unique - 1) / unique**2

    start = (1 - 0.5 / items) / np.diag(np.linalg.inv(correlations))
    found = minimize(misfit_and_slope, start, jac=True, method="L-BFGS-B", bounds=[(LEAST_UNIQUENESS, 1)] * items)
    if not found.success:
        return None
    common = float(loadings_and_misfit(found.x)[0] @ sds) ** 2
    return common / (common + float(found.x @ sds**2))
