"""A mixed model as arrays: its data, and the priors of everything but the tested coefficient."""

from dataclasses import dataclass, replace

import numpy as np

from prereg.evidence.mixed.families import Family
from prereg.evidence.numerics.arrays import Floats, Ints
from prereg.evidence.priors import Continuous, Prior


@dataclass(frozen=True, eq=False)
class RandomTerm:
    """Effects that each level of a factor has, and that may be correlated with each other."""

    factor: str
    codes: Ints
    """Each row's level. They run from 0, and every level has rows."""
    names: tuple[str, ...]
    values: Floats
    """[row, effect]"""

    @property
    def levels(self) -> int:
        """How many levels the factor has."""
        return int(self.codes.max()) + 1


@dataclass(frozen=True, eq=False)
class Data:
    """The linear predictor is `offset`, the columns of `fixed` and `tested` with their coefficients, and `terms`."""

    family: Family
    y: Floats
    counts: Floats
    """How many observations each row stands for."""
    person: Ints
    offset: Floats
    fixed: Floats
    """[row, coefficient], with the intercept first if there is one."""
    tested: Floats
    """[row, coefficient]"""
    terms: tuple[RandomTerm, ...]

    def take(self, rows: Ints) -> "Data":
        """These rows, which must keep every level of every factor."""
        terms = tuple(replace(term, codes=term.codes[rows], values=term.values[rows]) for term in self.terms)
        arrays = {name: getattr(self, name)[rows] for name in ("y", "counts", "person", "offset", "fixed", "tested")}
        return replace(self, terms=terms, **arrays)

    def merged(self) -> "Data":
        """With the equal rows of a participant as one, which saves most of the work on repeated trials."""
        keys = [self.y, self.offset, *self.fixed.T, *self.tested.T]
        keys += [key for term in self.terms for key in (term.codes, *term.values.T)]
        order = np.lexsort([*keys, self.person])
        is_new = np.append(True, np.any([np.diff(key[order]) != 0 for key in (*keys, self.person)], axis=0))
        firsts = np.flatnonzero(is_new)
        return replace(self.take(order[firsts]), counts=np.add.reduceat(self.counts[order], firsts))

    def at(self, value: float) -> "Data":
        """With every tested coefficient held at this value."""
        return replace(self, offset=self.offset + value * self.tested.sum(axis=1), tested=self.tested[:, :0])

    def freed(self) -> "Data":
        """With the tested coefficients as the last of the fixed ones."""
        return replace(self, fixed=np.hstack([self.fixed, self.tested]), tested=self.tested[:, :0])


@dataclass(frozen=True)
class Priors:
    """Those of SDs and of `extra` are cut at 0."""

    fixed: tuple[Continuous, ...]
    """For each column of `Data.fixed`: normal, t or Cauchy, with no cuts."""
    sds: tuple[tuple[Prior, ...], ...]
    """For each effect of each random term."""
    eta: float
    """The LKJ shape of each random term's correlations."""
    extra: Prior | None = None
    """Of the residual SD, or of a negative binomial's shape."""
