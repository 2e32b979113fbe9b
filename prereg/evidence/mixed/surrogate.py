"""A normal stand-in for each row's likelihood and each coefficient's prior, which proposes the effects."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from prereg.evidence import priors
from prereg.evidence.mixed import skew
from prereg.evidence.mixed.elimination import Elimination
from prereg.evidence.mixed.layout import Layout, Products
from prereg.evidence.mixed.model import Priors
from prereg.evidence.mixed.spreads import Spreads, Values
from prereg.evidence.numerics.arrays import Floats
from prereg.evidence.numerics.axis import Axis, Places

SURROGATE_DRAWS = 16
MOST_SURROGATE_STEPS = 60
NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(7)
HERMITE = np.polynomial.hermite_e.hermevander(NODES, 3)[:, 1:] * WEIGHTS[:, None] / WEIGHTS.sum()


class Anchor(NamedTuple):
    """A normal prior that holds the tested coefficient in place while a peak is looked for."""

    mean: float
    sd: float


@dataclass(frozen=True, eq=False)
class Surrogate:
    """It is fitted at one value of the spreads, and then serves all that are near."""

    layout: Layout
    priors: Priors
    spreads: Spreads
    centres: Floats
    """It matches each row's log likelihood over a normal with this centre and this width."""
    widths: Floats
    extra: Floats
    distances: Floats
    """It matches each coefficient's prior at this distance from the prior's centre."""

    @cached_property
    def is_exact(self) -> bool:
        """Whether the surrogate is the model itself."""
        return self.layout.data.family.is_normal and all(isinstance(each, priors.Normal) for each in self.priors.fixed)

    @cached_property
    def _columns(self) -> Floats:
        data = self.layout.data
        return np.column_stack([data.fixed, data.tested.sum(axis=1)])

    @cached_property
    def _origin(self) -> Floats:
        """Coefficients are measured from here, so that a large mean can't swamp the sums of squares."""
        data = self.layout.data
        if not data.family.is_normal:
            return np.zeros(self._columns.shape[1])
        return np.asarray(np.linalg.lstsq(self._columns, data.y - data.offset)[0], dtype=float)

    @cached_property
    def _offset(self) -> Floats:
        return self.layout.data.offset + self._columns @ self._origin

    @cached_property
    def _derivatives(self) -> Floats:
        """The first three of each row's log likelihood, averaged over its normal by Stein's identity."""
        data, around = self.layout.data, self.centres[:, None] + self.widths[:, None] * NODES
        logs = data.family.given(data.y[:, None, None], self.extra)(around[..., None])[..., 0]
        return np.asarray((logs @ HERMITE).T * data.counts / self.widths ** np.array([[1], [2], [3]]))

    @cached_property
    def _thirds(self) -> list[Floats]:
        return skew.third_derivatives(self.layout, self._derivatives[2])

    @cached_property
    def _products(self) -> Products:
        data = self.layout.data
        if data.family.is_normal:
            return self.layout.squares(self._columns, data.y - self._offset)
        weights = np.maximum(-self._derivatives[1], 0)
        pulls = self._derivatives[0] + weights * (self.centres - self._offset)
        return self.layout.products(weights[:, None], self._columns, pulls[:, None])

    @cached_property
    def _prior_sites(self) -> tuple[Floats, Floats]:
        """The surrogate's mean and precision for each coefficient."""
        means, precisions = np.empty((2, len(self.priors.fixed)))
        for at, (prior, distance) in enumerate(zip(self.priors.fixed, self.distances, strict=True)):
            means[at] = prior.bump(0.0, Axis())[0]
            near, far = log_density(prior, means[at] + distance * np.array([0.9, 1.1]))
            precisions[at] = (near - far) / (0.2 * distance**2)
        precisions[:1] *= len(self.layout.data.family.thresholds(self.extra))
        return means, precisions

    def _eliminate(self, values: Values) -> Elimination:
        means, precisions = self._prior_sites
        rows = np.column_stack([np.eye(len(means), len(means) + 1), means - self._origin[:-1]])
        sigma = values.extra[0] if self.layout.data.family.is_normal else np.ones(len(values.log_prior))
        return Elimination(self.layout, self._products, values.roots, sigma, rows.T * precisions @ rows, kept=2)

    def _anchored(self, fit: Elimination, anchor: Anchor) -> tuple[Floats, Floats]:
        """The tested coefficient's mean, from its origin, and its precision at each point."""
        precision = np.maximum(fit.form[:, 0, 0], 0) + anchor.sd**-2
        return (fit.form[:, 0, 1] + (anchor.mean - self._origin[-1]) / anchor.sd**2) / precision, precision

    def tested_at(self, point: Floats, anchor: Anchor) -> tuple[float, float]:
        """The mean and SD of the tested coefficient under the surrogate."""
        mean, precision = self._anchored(self._eliminate(self.spreads.at(point[:, None])), anchor)
        return float(mean[0] + self._origin[-1]), float(precision[0] ** -0.5)

    def draw_effects(self, point: Floats, anchor: Anchor) -> tuple[Floats, Floats]:
        """The linear predictors and the coefficients under the surrogate: their mean, then a few draws, in columns."""
        layout, fit = self.layout, self._eliminate(self.spreads.at(point[:, None]))
        mean, precision = self._anchored(fit, anchor)
        noise = self._noise
        kept = np.array([mean + noise[-1] / np.sqrt(precision), np.full(noise.shape[1], -1.0)])
        scaled = fit.scaled(fit.rest_given(kept, noise[: fit.size]), kept)
        means = fit.block_means(scaled)
        own = fit.block_effects(means + noise[fit.size : -1].reshape(means.shape))[..., 0]
        shared, coefficients = scaled[0, : layout.shared], scaled[0, layout.shared : -1]
        predictors = self._offset[:, None] + self._columns @ coefficients
        return predictors + layout.shared_part(shared) + layout.own_part(own), coefficients + self._origin[:, None]

    @property
    def _noise(self) -> Floats:
        size = self.layout.shared + self._columns.shape[1] + self.layout.blocks * self.layout.width
        return special.ndtri(np.random.default_rng(0).random((size, SURROGATE_DRAWS + 1))) * (
            np.arange(SURROGATE_DRAWS + 1) > 0
        )

    def refitted(self, point: Floats, anchor: Anchor) -> Self:
        """With a surrogate that matches the model, on average, over the posterior that it gives at this point."""
        if self.is_exact:
            return self
        found = replace(self, extra=self.spreads.at(point[:, None]).extra)
        for step in range(MOST_SURROGATE_STEPS):
            predictors, coefficients = found.draw_effects(point, anchor)
            if not np.isfinite(predictors).all():
                break
            means = self._prior_sites[0]
            squares = (coefficients[:-1, 0] - means) ** 2 + _spread(coefficients[:-1]) ** 2
            distances = np.maximum(np.sqrt(squares), 0.1 * np.array([prior.width for prior in self.priors.fixed]))
            # Newton's steps can overshoot where a likelihood is nearly flat, so they are cut short and later damped.
            reach, share = 1.5 + np.abs(found.centres) / 2, 1 if step < 5 else 0.5
            moves = np.clip(predictors[:, 0] - found.centres, -reach, reach)
            widths = np.clip(_spread(predictors), 0.02, 2.0)
            change = np.max(np.abs(moves) / (widths + 0.1 * np.abs(found.centres)))
            found = replace(
                found,
                centres=found.centres + share * moves,
                widths=found.widths + share * (widths - found.widths),
                distances=distances,
            )
            if change < 0.2 or (self.layout.data.family.is_normal and step):
                break
        return found


def log_density(prior: priors.Continuous, x: Floats) -> Floats:
    """Of a prior on the whole line, with no cuts."""
    return np.asarray(prior.log_density(Places(x), 0.0, Axis()))


def _spread(columns: Floats) -> Floats:
    """Of the later columns around the first."""
    return np.asarray(np.sqrt(np.mean((columns[:, 1:] - columns[:, :1]) ** 2, axis=1)))
