"""The classical test of a linear model's fixed effects.

Without random terms it is the exact F or t test. With them, the variances are fitted by REML and the degrees of freedom
are Satterthwaite's. In a balanced design that is the usual ANOVA, unless a variance is fitted as 0.
"""

import numpy as np
from scipy.special import fdtrc

from prereg.evidence.linear.submodel import Submodel
from prereg.evidence.numerics.arrays import Floats
from prereg.evidence.numerics.proposal import climb
from prereg.evidence.result import Classical
from prereg.evidence.statistic import p_value

PROBE = 1e-3


def wald_test(model: Submodel, weights: Floats, direction: str | None = None) -> Classical:
    """Whether these weighted sums of the coefficients are all 0."""
    fit, count = _Fit(model, weights), len(weights)
    point, spread = fit.best()
    _, (estimates,), (covariance,) = fit.at(point[:, None])
    variances, axes = np.linalg.eigh(covariance)
    t = estimates @ axes / np.sqrt(variances)
    df = float(fit.df) if len(point) == 1 else _satterthwaite(fit, point, spread, axes)
    if direction:
        return Classical("t", float(t[0] * axes[0, 0]), (df,), p_value(t[0] * axes[0, 0], df, direction))
    value = float(t @ t) / count
    return Classical("F", value, (count, df), float(fdtrc(count, df, value)))


class _Fit:
    """A point is the log of the residual variance, then each random term's SD, so that 0 is an ordinary value."""

    def __init__(self, model: Submodel, weights: Floats) -> None:
        self.model, self.weights, self.df = model, weights, model.design.rows - 1 - len(model.owners)
        self._variance = model.design.residual / model.design.residual_df
        self._units = np.ones(len(model.design.random))

    def at(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """The restricted log likelihood, the estimates and their covariance."""
        variance = self._variance * np.exp(points[0])
        log_det, products = self.model.products(np.log((points[1:] * self._units[:, None]) ** 2 + 1e-30) - points[0])
        inverse, edge = np.linalg.inv(products[:, :-1, :-1]), products[:, -1, :-1]
        coefficients = np.einsum("jik,jk->ji", inverse, edge)
        squares = products[:, -1, -1] - (coefficients * edge).sum(axis=1)
        log = -(log_det - np.linalg.slogdet(inverse)[1] + self.df * points[0] + squares / variance) / 2
        return log, coefficients @ self.weights.T, self.weights @ inverse @ self.weights.T * variance[:, None, None]

    def best(self) -> tuple[Floats, Floats]:
        """The fitted point and its covariance."""
        count = len(self._units)
        if not count:
            return np.zeros(1), np.ones((1, 1))
        lines = np.geomspace(0.02, 2 * np.sqrt(self.model.design.squares / self.model.design.residual), 13)
        points = np.full((count, count, len(lines)), lines[-1])
        points[np.arange(count), np.arange(count)] = lines
        logs = self.at(np.vstack([np.zeros(count * len(lines)), points.reshape(count, -1)]))[0]
        self._units = np.maximum(lines[logs.reshape(count, -1).argmax(axis=1)], 0.1)
        start = np.append(0, lines[logs.reshape(count, -1).argmax(axis=1)] / self._units)
        return climb(lambda points: self.at(points)[0], start, probe=PROBE, longest_step=0.5, enough=1e-7)


def _satterthwaite(fit: _Fit, point: Floats, spread: Floats, axes: Floats) -> float:
    """Each independent part has its own degrees of freedom, which are combined to match the mean of F."""
    steps = PROBE * np.eye(len(point))
    covariances = fit.at(point[:, None] + np.hstack([steps, -steps]))[2]
    up, down = np.split(np.log(np.einsum("ik,jil,lk->jk", axes, covariances, axes)), 2)
    slopes = (up - down) / (2 * PROBE)
    each = np.minimum(2 / np.einsum("ik,ij,jk->k", slopes, spread, slopes), fit.df)
    if each.min() <= 2:
        return float(each.min())
    mean = np.mean(each / (each - 2))
    return float(2 * mean / (mean - 1))
