"""Weighted sums of the means of normal groups that share one standard deviation."""

from dataclasses import dataclass

import numpy as np

from prereg.evidence import priors, stats
from prereg.evidence.one_parameter.interpolated_mean import InterpolatedMean
from prereg.methods.series import Sampler, Series
from prereg.methods.simulation.sampling import accumulate, chi_square
from prereg.table import Floats


@dataclass(eq=False)
class TSampler(Sampler):
    """The coordinates are t; in raw units, the log of the variance's ratio to the true one; for Welch, that of df."""

    weights: Floats
    sd: float | None = None
    """`None` in standardized units."""
    welch: bool = False

    def __post_init__(self) -> None:
        self.groups = len(self.weights)

    def advance(
        self, rng: np.random.Generator, state: Floats | None, sizes: Floats, effects: Floats
    ) -> tuple[list[Floats], Floats]:
        means, squares, state = _noise(rng, state, sizes, len(effects))
        n, weights = sizes[1:, :, None], self.weights[:, None]
        df = n.sum(axis=1) - self.groups
        shares = weights**2 / n
        if self.welch:
            parts = shares * squares / (n - 1)
            error = parts.sum(axis=1)
            more = [np.log(error**2 / (parts**2 / (n - 1)).sum(axis=1) / df)]
        else:
            error, more = squares.sum(axis=1) * (shares.sum(axis=1) / df), []
        t = (effects / (self.sd or 1) + (weights * means).sum(axis=1)) / np.sqrt(error)
        return [t, np.log(error / shares.sum(axis=1)), *more] if self.sd else [t, *more], state

    def series(self, sizes: Floats, coordinates: Floats) -> Series:
        df = sizes.sum(axis=1) - self.groups
        if self.welch:
            df = df * np.exp(coordinates[-1])
        computable = (df >= 1) & (sizes >= 1 + self.welch).all(axis=1) & np.isfinite(coordinates).all(axis=0)
        (t, *more), df = coordinates[:, computable], df[computable]
        effective_n = 1 / (self.weights**2 / sizes[computable]).sum(axis=1)
        if not self.sd:
            return Series(computable, stats.T.of(t, effective_n, df))
        se = self.sd * np.sqrt(np.exp(more[0]) / effective_n)
        return Series(computable, stats.Estimate(t * se, se, df))


@dataclass(eq=False)
class MeanSampler(Sampler):
    """One mean under a prior on the standard deviation. The coordinates are z, or t and the log ratio of the SD."""

    sd: float
    sd_prior: priors.Prior
    fewest: int = 1

    def advance(
        self, rng: np.random.Generator, state: Floats | None, sizes: Floats, effects: Floats
    ) -> tuple[list[Floats], Floats]:
        means, squares, state = _noise(rng, state, sizes, len(effects))
        n = sizes[1:]
        z = (effects / self.sd + means[:, 0]) * np.sqrt(n)
        if isinstance(self.sd_prior, priors.Point):
            return [z], state
        log_ratio = np.where(n > 1, np.log(squares[:, 0] / (n - 1)) / 2, 0)
        return [z * np.exp(-log_ratio), log_ratio], state

    def series(self, sizes: Floats, coordinates: Floats) -> Series:
        computable = sizes[:, 0] >= self.fewest
        (z, *more), n = coordinates[:, computable], sizes[computable, 0]
        sd = self.sd * np.exp(more[0] if more else 0)
        keys = z * sd / np.sqrt(n), np.where(n > 1, sd, 0.0), n, self.sd_prior
        return Series(computable, InterpolatedMean(*keys, self.sd) if more else stats.Mean(*keys))


def _noise(
    rng: np.random.Generator, state: Floats | None, sizes: Floats, studies: int
) -> tuple[Floats, Floats, Floats]:
    """The mean and the sum of squared deviations of standard normal rows ([look, group, study]), and the state."""
    added = np.diff(sizes, axis=0)[..., None]
    z = rng.standard_normal((*added.shape[:2], studies)) * (added > 0)
    sums = accumulate(np.stack([z * np.sqrt(added), z * z + chi_square(rng, added - 1, z.shape)], axis=1), state)
    means = sums[:, 0] / sizes[1:, :, None]
    return means, sums[:, 1] - sums[:, 0] * means, sums[-1]
