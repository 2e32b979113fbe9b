"""A mixture of multivariate t distributions that follows a posterior, and evenly spread points from it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from prereg.evidence.numerics.arrays import Floats
from prereg.evidence.numerics.integral import log_sum
from prereg.evidence.numerics.lattice import GENERATOR

REPLICATES = 16
STEP_LENGTHS = np.array([0, 0.003, 0.02, 0.1, 0.3, 0.6, 1, 1.6, 3])
MOST_STEPS = 60
WIDEST = 3.0
MOST_PARTS = 6
LEAST_SHARE = 0.05


class Peak(NamedTuple):
    """A local maximum of a log density. The columns of `axes` are one SD long."""

    point: Floats
    axes: Floats
    height: float = -math.inf

    @property
    def log_mass(self) -> float:
        """Up to a constant."""
        return self.height + float(np.linalg.slogdet(self.axes)[1])

    def distance(self, point: Floats) -> float:
        """In SDs."""
        return float(np.linalg.norm(np.linalg.solve(self.axes, point - self.point)))


def climb(log_density: Callable[[Floats], Floats], start: Peak, probe: float = 0.5, enough: float = 0.2) -> Peak:
    """Newton's method. Its differences are taken along the axes found so far, so that any scale suits it."""
    point, axes, height = start.point, start.axes, -math.inf
    count, unit, (first, second) = len(point), np.eye(len(point)), np.triu_indices(len(point), 1)
    offsets = probe * np.column_stack([np.zeros(count), unit, -unit, unit[:, first] + unit[:, second]])
    for _ in range(MOST_STEPS):
        logs = log_density(point[:, None] + axes @ offsets)
        if not (count and np.isfinite(logs[0])):
            return Peak(point, axes, float(logs[0]))
        if not np.isfinite(logs).all():
            axes = axes / 4
            continue
        up, down, both = np.split(logs[1:] - logs[0], [count, 2 * count])
        curvature = np.diag(up + down)
        curvature[first, second] = both - up[first] - up[second]
        bends, directions = np.linalg.eigh(-curvature / probe**2, UPLO="U")
        change = directions / np.sqrt(np.clip(np.abs(bends), 0.1, 1e4))
        step = axes @ change @ change.T @ (up - down) / (2 * probe)
        tried = log_density(point[:, None] + step[:, None] * STEP_LENGTHS)
        point, height = point + step * STEP_LENGTHS[tried.argmax()], float(tried.max())
        directions, lengths, _ = np.linalg.svd(axes @ change)
        axes = directions * np.minimum(lengths, WIDEST)
        if height - logs[0] < enough and np.abs(bends).max() < 5:
            break
    return Peak(point, axes, height)


@dataclass(frozen=True, eq=False)
class Proposal:
    """The first axis of each field is the part of the mixture."""

    shares: Floats
    centres: Floats
    covariances: Floats

    @classmethod
    def around(cls, peaks: Sequence[Peak], skewed: int) -> "Proposal":
        """Even a low peak gets a good share. The first `skewed` coordinates are wider than a broad peak suggests."""
        shares = np.maximum(special.softmax([peak.log_mass for peak in peaks]), 0.2)
        axes = np.array([peak.axes for peak in peaks])
        axes[:, :skewed] *= 1 + 0.6 * np.minimum(np.linalg.norm(axes[:, :skewed], axis=2, keepdims=True), 1)
        return cls(shares / shares.sum(), np.array([peak.point for peak in peaks]), axes @ axes.swapaxes(1, 2))

    @property
    def df(self) -> float:
        """The tails are heavy, but in many dimensions not so heavy as to waste most points."""
        return 4 + 0.75 * len(self.centres[0])

    def draw(self, size: int, seed: int) -> tuple[Floats, Floats]:
        """Points in columns, and their log density: a lattice of `size`, in each of its shifted replicates in turn."""
        count, rng = self.centres.shape[1], np.random.default_rng([seed, 1])
        uniforms = rng.random((count + 2, REPLICATES, size))
        generator = GENERATOR[: count + 2, None, None]
        uniforms[: len(generator)] = (generator * np.arange(size) % size / size + uniforms[: len(generator), :, :1]) % 1
        choice, radius, *others = np.clip(uniforms.reshape(count + 2, -1), 1e-15, 1 - 1e-15)
        # Lattices like a periodic integrand. The weights vanish at both ends of every coordinate but the radius.
        stretch = np.sqrt(self.df / special.chdtri(self.df, np.clip(np.abs(2 * radius - 1), 1e-15, 1 - 1e-15)))
        standard = special.ndtri(np.reshape(others, (count, len(choice)))) * stretch
        part, points = np.searchsorted(np.cumsum(self.shares)[:-1], choice), np.empty_like(standard)
        for at, root in enumerate(np.linalg.cholesky(self.covariances)):
            points[:, part == at] = self.centres[at, :, None] + root @ standard[:, part == at]
        return points, log_sum(self._parts(points)[0], axis=0)

    def _parts(self, points: Floats) -> tuple[Floats, Floats]:
        """[part, point]: the log of its share times its density, and the squared distance."""
        count, df, roots = len(points), self.df, np.linalg.cholesky(self.covariances)
        squares = ((np.linalg.inv(roots) @ (points - self.centres[..., None])) ** 2).sum(axis=1)
        heights = np.log(self.shares) - np.log(np.einsum("pii->pi", roots)).sum(axis=1)
        heights += math.lgamma((df + count) / 2) - math.lgamma(df / 2) - count / 2 * math.log(df * math.pi)
        return heights[:, None] - (df + count) / 2 * np.log1p(squares / df), squares

    def refitted(self, points: Floats, weights: Floats) -> "Proposal":
        """To a sample whose weights add up to 1, by expectation-maximization. A thin sample moves it less."""
        count, effective = len(points), 1 / (weights @ weights)
        inertia = (5 + count**2 / 4) / effective
        is_poor = effective < 0.4 * len(weights)
        has_room = len(self.shares) < MOST_PARTS and inertia * len(self.shares) < 0.15
        found = before = self._split(points, weights) if count and is_poor and has_room else self
        for _ in range(1 if len(found.shares) == 1 else 6):
            belonging = special.softmax(found._parts(points)[0], axis=0) * weights
            totals = belonging.sum(axis=1)[:, None] + inertia
            centres = (belonging @ points.T + inertia * before.centres) / totals
            offsets = points - centres[..., None]
            squares = (offsets * belonging[:, None]) @ offsets.swapaxes(1, 2) + inertia * before.covariances
            shares = np.maximum(belonging.sum(axis=1), LEAST_SHARE)
            found = Proposal(shares / shares.sum(), centres, squares / totals[..., None])
        return found

    def _split(self, points: Floats, weights: Floats) -> "Proposal":
        """With the largest part as two, apart along the direction in which the sample is most skewed."""
        at = int(self.shares.argmax())
        root = np.linalg.cholesky(self.covariances[at])
        standard = np.linalg.solve(root, points - self.centres[at, :, None])
        standard -= (standard @ weights)[:, None]
        skew = standard @ (weights * (standard**2).sum(axis=0))
        move = 0.5 * root @ skew / np.linalg.norm(skew)
        shares, centres = (
            np.append(self.shares, self.shares[at] / 2),
            np.vstack([self.centres, self.centres[at] + move]),
        )
        shares[at] /= 2
        centres[at] -= move
        return Proposal(shares, centres, np.concatenate([self.covariances, self.covariances[at, None]]))
