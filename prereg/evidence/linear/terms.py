"""The columns of a linear model's terms, coded as in Rouder et al. (2012)."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from typing import Any

import numpy as np

from prereg.evidence.numerics.arrays import Floats, Ints

Term = tuple[str, ...]
"""The columns that a term multiplies: one for a main effect, several for an interaction or a random slope."""
MOST_TERMS = 40
MOST_WITHIN = 5
"""A model can't hold the slopes of more factors at once than this."""
MOST_SUBMODEL_TERMS = 10


@dataclass(frozen=True, eq=False)
class Factor:
    """Each row's position in `levels`. The levels of a random factor are a sample, such as participants or items."""

    codes: Ints
    levels: tuple[str, ...]
    random: bool = False

    def take(self, rows: Ints) -> "Factor":
        """The same factor on some rows."""
        return Factor(self.codes[rows], self.levels, self.random)

    def as_observed(self) -> "Factor":
        """Without the levels that no row has."""
        seen = np.bincount(self.codes, minlength=len(self.levels)) > 0
        if seen.all():
            return self
        levels = tuple(level for level, kept in zip(self.levels, seen, strict=True) if kept)
        return Factor((np.cumsum(seen) - 1)[self.codes], levels, self.random)


Variables = Mapping[str, Factor | Floats]


def parts(term: str) -> Term:
    """The columns of a term that is written like "a:b"."""
    return tuple(name.strip() for name in term.split(":"))


def spell(term: Iterable[str]) -> str:
    """A term as it is written: "a:b"."""
    return ":".join(term)


def with_lower_orders(terms: Sequence[Term]) -> list[Term]:
    """The terms and all their parts, each once and the smallest first."""
    sized = ((term, size) for term in terms for size in range(1, min(len(term), MOST_WITHIN) + 1))
    found = (part for term, size in sized for part in itertools.combinations(term[: 2 * MOST_WITHIN], size))
    return sorted({frozenset(part): part for part in found}.values(), key=len)


def factors_of(term: Term, variables: Variables, *, random: bool) -> dict[str, Factor]:
    """The term's random factors, or its fixed ones."""
    named = ((name, variables[name]) for name in term)
    return {name: factor for name, factor in named if isinstance(factor, Factor) and factor.random == random}


def has_covariate(term: Term, variables: Variables) -> bool:
    """Whether a column of the term holds numbers."""
    return not all(isinstance(variables[name], Factor) for name in term)


def varies_within(variable: Factor | Floats | Ints, codes: Ints) -> bool:
    """Whether any two rows with the same code differ in the variable."""
    values = variable.codes if isinstance(variable, Factor) else variable
    example = np.empty(codes.max() + 1, dtype=values.dtype)
    example[codes] = values
    return bool(np.any(example[codes] != values))


def combinations(factors: Iterable[Factor]) -> tuple[Ints, int]:
    """Numbers the combinations of levels that occur: each row's number, and how many there are."""
    first, *others = factors
    codes, count = first.codes, len(first.levels)
    for factor in others:
        codes, count = codes * len(factor.levels) + factor.codes, count * len(factor.levels)
        if count > 4 * len(codes):
            found, codes = np.unique(codes, return_inverse=True)
            count = len(found)
    seen = np.bincount(codes, minlength=count) > 0
    return (np.cumsum(seen) - 1)[codes], int(seen.sum())


@cache
def contrasts(levels: int) -> Floats:
    """An orthonormal basis of the effects that add up to zero. The prior is the same for every such basis."""
    basis = np.triu(np.ones((levels, levels - 1))) - np.eye(levels, levels - 1, -1) * np.arange(1, levels)
    return np.asarray(basis / np.sqrt((basis**2).sum(axis=0)))


def width(term: Term, variables: Variables) -> int:
    """The number of the term's columns: in a random term, for each level of the random factor."""
    return math.prod(len(factor.levels) - 1 for factor in factors_of(term, variables, random=False).values())


def columns(term: Term, variables: Variables, rows: int) -> Floats:
    """The product of the term's contrasts and covariates. In a random term, each level has a slope on each."""
    matrix = np.ones((rows, 1))
    for variable in (variables[name] for name in term):
        if not isinstance(variable, Factor):
            matrix = matrix * variable[:, None]
        elif not variable.random:
            coded = contrasts(len(variable.levels))[variable.codes]
            matrix = (matrix[:, :, None] * coded[:, None, :]).reshape(rows, -1)
    return matrix


def readable_effects(term: Term, variables: Variables) -> tuple[list[str], Floats]:
    """Names, and weights on the term's columns, of the effects that a reader expects.

    A factor of two levels gives the first minus the second; one of more gives each level minus the mean of all.
    """
    names: list[list[str]] = []
    codings: list[Any] = [np.ones((1, 1))]
    for name in term:
        factor = variables[name]
        if not isinstance(factor, Factor):
            names.append([f"per unit of {name}"])
        elif len(factor.levels) == 2:
            names.append([" − ".join(factor.levels)])
            codings.append(-np.diff(contrasts(2), axis=0))
        else:
            names.append([f"{level} − mean" for level in factor.levels])
            codings.append(contrasts(len(factor.levels)))
    labels = [
        parts[0] if len(parts) == 1 else " × ".join(f"({part})" for part in parts)
        for parts in itertools.product(*names)
    ]
    return labels, np.asarray(reduce(np.kron, codings))
