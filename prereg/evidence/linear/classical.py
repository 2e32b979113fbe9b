"""The classical test of a linear model's fixed effects.

Without random terms, and in a balanced design with one random factor, it is the exact test of the analysis of variance.
Otherwise the variances are fitted by REML, and the degrees of freedom are Satterthwaite's.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc, ncfdtr

from prereg.evidence.linear.cross_products import Design
from prereg.evidence.linear.submodel import Submodel
from prereg.evidence.numerics.arrays import Floats
from prereg.evidence.numerics.proposal import climb
from prereg.evidence.result import Classical, Observed
from prereg.evidence.statistic import margin, p_value

PROBE = 1e-3


@dataclass(frozen=True, eq=False)
class Contrasts:
    """Estimates of weighted sums of the coefficients, their covariance, and the degrees of freedom of their error."""

    estimates: Floats
    covariance: Floats
    df: float
    is_anova: bool = False

    @classmethod
    def of(cls, model: Submodel, weights: Floats) -> "Contrasts":
        """`weights` has a row for each sum, on the design's fixed columns. `model` has all of those."""
        if exact := _in_one_stratum(model.design, weights):
            return exact
        fit = _Fit(model, weights @ model.basis[:-1, :-1])
        point, spread = fit.best()
        _, (estimates,), (covariance,) = fit.at(point[:, None])
        df = fit.df if len(point) == 1 else _satterthwaite(fit, point, spread, np.linalg.eigh(covariance)[1])
        return cls(estimates, covariance, float(df))

    @property
    def single(self) -> tuple[float, float] | None:
        """Where there is only one sum: its estimate and standard error."""
        return (self.estimates.item(), self.covariance.item() ** 0.5) if len(self.estimates) == 1 else None

    def t_test(self, direction: str | None, against: float) -> Classical | None:
        """Whether the only sum has the value `against`."""
        if not self.single:
            return None
        value = (self.single[0] - against) / self.single[1]
        return Classical("t", value, (self.df,), p_value(value, self.df, direction))

    def observed(self, level: float, name: str, epsilon: float = 1) -> Observed:
        """A single sum, which has this `name`, with its t interval. Several are given as partial η²."""
        if not self.single:
            return self.partial_eta_squared(level, epsilon)
        value, reach = self.single[0], margin(self.single[1], self.df, level)
        return Observed(value, value - reach, value + reach, name)

    def f_test(self, epsilon: float = 1) -> Classical:
        """Whether all the sums are 0. A correction for sphericity multiplies the degrees of freedom by `epsilon`."""
        count = len(self.estimates)
        value = float(self.estimates @ np.linalg.solve(self.covariance, self.estimates)) / count
        df = count * epsilon, self.df * epsilon
        return Classical("F", value, df, float(fdtrc(*df, value)))

    def partial_eta_squared(self, level: float, epsilon: float = 1) -> Observed:
        """Its interval holds the values whose noncentral F distribution does not reject the observed F."""
        test = self.f_test(epsilon)
        (count, df), tails = test.df, np.array([1 + level, 1 - level]) / 2
        low, high = np.zeros(2), np.ones(2)
        for _ in range(40):
            middle = (low + high) / 2
            too_small = ncfdtr(count, df, middle / (1 - middle) * (count + df + 1), test.value) > tails
            low, high = np.where(too_small, middle, low), np.where(too_small, high, middle)
        return Observed(count * test.value / (count * test.value + df), float(low[0]), float(low[1]), "partial η²")


def _in_one_stratum(design: Design, weights: Floats) -> Contrasts | None:
    """In a balanced design each random term has an error stratum, and each fixed column lies wholly in one.

    `None` where that is not so, or where the sums span several strata.
    """
    strata, whole = design.effects.error_strata(design.rows), np.diag(design.effects.total)[:-1]
    for products, directions in strata:
        share = np.diag(products)[:-1] / whole
        inside = share > 0.5
        if np.abs(share - inside).max() > 1e-9:
            return None
        # The products start with the intercept, which the weights leave out.
        if not weights[:, ~inside[1:]].any() and (df := directions - int(inside.sum())) > 0:
            inverse, edge = np.linalg.inv(products[:-1, :-1][inside][:, inside]), products[-1, :-1][inside]
            own = np.pad(weights, ((0, 0), (1, 0)))[:, inside]
            variance = (products[-1, -1] - edge @ inverse @ edge) / df
            if variance > 1e-12 * design.squares / design.rows:
                return Contrasts(own @ inverse @ edge, own @ inverse @ own.T * variance, float(df), is_anova=True)
    return None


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
