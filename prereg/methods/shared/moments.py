"""Tests that see their data only through counts, means and cross-products.

These add up, so every look, and every participant left out, costs one pass over the data in all.
"""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from prereg.errors import NotComputableError, TooFewError
from prereg.evidence.statistic import Statistic
from prereg.methods.base import StatisticalTest
from prereg.methods.series import Series
from prereg.table import Floats, Ints, Mask, Table, starts_of

# A spread this far below the size of the values is what rounding leaves of no spread at all.
ROUNDING = 1e-14


@dataclass(frozen=True, eq=False)
class Moments:
    """Any leading axes run over samples."""

    n: Floats
    """[..., group]"""
    mean: Floats
    """[..., group, variable]"""
    scatter: Floats
    """[..., group, variable, variable]: sums of products of deviations from the mean."""
    cubes: Floats | None = None
    """[..., group]: sums of the first variable's cubed deviations, for a test that `needs_cubes`."""

    def __getitem__(self, samples: Mask | int) -> "Moments":
        cubes = None if self.cubes is None else self.cubes[samples]
        return Moments(self.n[samples], self.mean[samples], self.scatter[samples], cubes)

    @property
    def squares(self) -> Floats:
        """[..., group, variable]"""
        return np.diagonal(self.scatter, axis1=-2, axis2=-1)

    @property
    def variances(self) -> Floats:
        """[..., group]: of the first variable, and 0 for a group of one."""
        return np.maximum(self.squares[..., 0], 0) / np.maximum(self.n - 1, 1)

    @property
    def varies(self) -> Mask:
        """[..., group, variable]"""
        return self.squares > self.n[..., None] * (ROUNDING * self.mean) ** 2


Need = tuple[Mask | np.bool_, NotComputableError]
"""A condition for a statistic to exist, with what to say where it fails."""


class MomentTest(StatisticalTest):
    @abstractmethod
    def variables(self, table: Table) -> list[Floats]:
        """The values whose moments are taken."""

    @abstractmethod
    def needs(self, moments: Moments) -> Iterator[Need]:
        """The conditions for the statistic to exist."""

    @abstractmethod
    def statistic(self, moments: Moments) -> Statistic:
        """The statistic of samples that meet all the needs."""

    @property
    def needs_cubes(self) -> bool:
        """Whether its statistic depends on skew."""
        return False

    def series(self, moments: Moments) -> Series:
        computable = np.logical_and.reduce([met for met, _ in self.needs(moments)])
        return Series(computable, self.statistic(moments[computable]) if computable.any() else [])

    def moments(self, table: Table) -> Moments:
        """Of the whole table."""
        terms = _Terms(self, table)
        return terms.moments(terms.each.sum(axis=-1, keepdims=True))[0]

    def reduce(self, table: Table) -> Statistic:
        moments = self.moments(table)
        for met, failure in self.needs(moments):
            if not met:
                raise failure
        return self.statistic(moments)

    def reduce_first(self, table: Table, ends: Ints) -> Series:
        terms = _Terms(self, table)
        return self.series(terms.moments(_running(terms.each)[..., ends]))

    def reduce_without_each(self, table: Table) -> Series:
        # Adding what comes before and after, not subtracting from the total, keeps the digits when an outlier goes.
        terms = _Terms(self, table, around_median=True)
        starts = starts_of(table.person)
        after = _running(terms.each[..., ::-1])[..., ::-1]
        return self.series(terms.moments(_running(terms.each)[..., starts] + after[..., [*starts[1:], len(table)]]))

    @property
    def is_quick(self) -> bool:
        return True


class _Terms:
    """What each row adds to the sums of products of (1, variables) in its group."""

    def __init__(self, test: MomentTest, table: Table, around_median: bool = False) -> None:
        values = np.array(test.variables(table))
        group, names = test.groups(table) or (np.zeros(len(table), dtype=np.intp), ("",))
        self.origin = np.zeros((len(names), len(values)))
        member = group == np.arange(len(names))[:, None]
        for origin, rows in zip(self.origin, member, strict=True):
            if rows.any():
                # A group's first row is an origin near its data that no later row can move.
                origin[:] = np.median(values[:, rows], axis=1) if around_median else values[:, rows.argmax()]
        centred = np.vstack([np.ones(len(table)), values - self.origin[group].T])
        self.has_cubes = test.needs_cubes
        # With the first variable's square as a further column, its cube is one of the products.
        columns = np.vstack([centred, centred[1] ** 2]) if self.has_cubes else centred
        self.each: Floats = member[:, None, None] * (centred[:, None] * columns)

    def moments(self, sums: Floats) -> Moments:
        sums = np.moveaxis(sums, -1, 0)
        size = sums.shape[-2]
        n, first, second = sums[..., 0, 0], sums[..., 0, 1:size], sums[..., 1:, 1:size]
        offset, cubes = first / np.maximum(n, 1)[..., None], None
        if self.has_cubes:
            cubes = sums[..., 1, -1] - offset[..., 0] * (3 * second[..., 0, 0] - 2 * offset[..., 0] * first[..., 0])
        return Moments(n, self.origin + offset, second - first[..., None] * offset[..., None, :], cubes)


def _running(terms: Floats) -> Floats:
    """Sums of the first 0, 1, 2, ... terms."""
    sums = np.zeros((*terms.shape[:-1], terms.shape[-1] + 1))
    np.cumsum(terms, axis=-1, out=sums[..., 1:])
    return sums


def too_few(least: int, what: str = "participants") -> TooFewError:
    """The error for a sample that is too small."""
    return TooFewError.of(f"The test needs at least {least} {what}.", "Run it again when there are more data.")


def no_spread(name: str) -> NotComputableError:
    """The error for a column that is constant."""
    return NotComputableError.of(f"{name} does not vary, so there is nothing to test.", "Check the steps that make it.")
