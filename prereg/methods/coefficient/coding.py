"""How the terms of a formula become columns of numbers, each with a coefficient."""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Literal, NamedTuple

import numpy as np

from prereg.keys.base import Label, Number
from prereg.keys.shape import Shape
from prereg.methods.base import level_positions
from prereg.methods.coefficient.formula import Term
from prereg.table import Floats, Table

Scheme = Literal["balanced", "treatment", "sum", "helmert", "successive", "polynomial"]
Coding = Scheme | dict[Label, Number | dict[Label, Number]]
"""A scheme; a number for each level; or named contrasts, each with a number for each level."""

MOST_COEFFICIENTS = 100


class Contrast(NamedTuple):
    """One way of turning a column into numbers. A covariate has no levels, and is used as it is."""

    column: str
    name: str = ""
    levels: tuple[str, ...] = ()
    numbers: tuple[float, ...] = ()

    @property
    def label(self) -> str:
        """Such as `condition`, or `dose[high]` where a factor has several."""
        return f"{self.column}[{self.name}]" if self.name else self.column

    def values(self, table: Table) -> Floats:
        """For each row."""
        if not self.levels:
            return table[self.column].values
        return np.array(self.numbers)[level_positions(table, self.column, self.levels)]


class Effect(NamedTuple):
    """A column of the model: a product of contrasts."""

    contrasts: tuple[Contrast, ...]

    @property
    def name(self) -> str:
        """That of its coefficient."""
        return ":".join(contrast.label for contrast in self.contrasts) or "intercept"

    @property
    def columns(self) -> tuple[str, ...]:
        """Those of its term."""
        return tuple(contrast.column for contrast in self.contrasts)

    def is_called(self, name: str) -> bool:
        """Whether the name is that of this coefficient or of its whole term, with the parts in any order."""
        parts = {part.strip().strip("`") for part in name.split(":")}
        if not self.contrasts:
            return parts <= {"intercept", "1"}
        is_named = all(parts & {each.label, each.column} for each in self.contrasts)
        return is_named and len(parts) == len(self.contrasts)

    def values(self, table: Table) -> Floats:
        """For each row."""
        return np.asarray(math.prod((contrast.values(table) for contrast in self.contrasts), start=np.ones(len(table))))


def stated_contrasts(column: str, coding: Coding | None) -> list[Contrast]:
    """Those that the plan gives as numbers. A stored plan keeps no order of keys, so they are sorted."""
    if not isinstance(coding, dict):
        return []
    named = {name: each for name, each in sorted(coding.items()) if isinstance(each, dict)}
    named = named or {"": {level: each for level, each in coding.items() if not isinstance(each, dict)}}
    first = next(iter(named.values()))
    levels = tuple(sorted(first, key=lambda level: (-first[level], level)))
    return [Contrast(column, name, levels, tuple(each[level] for level in levels)) for name, each in named.items()]


def contrasts(column: str, coding: Coding | None, data: Shape | Table) -> list[Contrast]:
    """By default a boolean is 1 or 0, and a factor is balanced."""
    if isinstance(coding, dict):
        return stated_contrasts(column, coding)
    found = data.columns[column]
    if found.kind == "number":
        return [Contrast(column)]
    if found.kind == "boolean" and coding is None:
        return [Contrast(column, "", ("true", "false"), (1.0, 0.0))]
    levels = ("false", "true") if found.kind == "boolean" else tuple(found.levels or ())
    names, matrix = _scheme(coding or "balanced", levels)
    names = names if len(names) > 1 else [""]
    return [Contrast(column, name, levels, tuple(row)) for name, row in zip(names, matrix.tolist(), strict=True)]


def _scheme(scheme: Scheme, levels: Sequence[str]) -> tuple[Sequence[str], Floats]:
    """The name and the numbers of each contrast. Those that R has too are the same as there."""
    count = len(levels)
    place, later = np.arange(count), np.arange(1, count)[:, None]
    helmert = np.where(place == later, later, -1.0 * (place < later))
    match scheme:
        case "treatment":
            return levels[1:], np.eye(count)[1:]
        case "sum":
            return levels[:-1], np.eye(count)[:-1] - np.eye(count)[-1]
        case "helmert":
            return levels[1:], helmert
        case "successive":
            return levels[1:], later / count - (place < later)
        case "polynomial":
            basis, triangle = np.linalg.qr(np.polynomial.legendre.legvander(np.linspace(-1, 1, count), count - 1))
            names = ["linear", "quadratic", "cubic", *(f"degree {degree}" for degree in range(4, count))]
            return names[: count - 1], (basis * np.sign(np.diag(triangle))).T[1:].round(14)
    # Every difference between two levels then has the prior that one coefficient has.
    return levels[1:], -helmert / np.sqrt(2 * later * (later + 1))


def effects(terms: Sequence[Term], coding: Mapping[str, Coding], data: Shape | Table) -> list[Effect]:
    """One more than `MOST_COEFFICIENTS` at the most.

    As in R, a factor gets a column for each level where the term without it is not in the model. But numbers that the
    plan states are used as they are, except to the left of a slash.
    """
    found: list[Effect] = []
    present = {frozenset(term.columns) for term in terms}
    for term in terms:
        parts = []
        for column in term.columns:
            each, margin = contrasts(column, coding.get(column), data), frozenset(term.columns) - {column}
            is_stated = isinstance(coding.get(column), dict) and column not in term.nesting
            if (levels := each[0].levels) and margin not in present and not is_stated:
                each = [Contrast(column, at, levels, tuple(float(at == level) for level in levels)) for at in levels]
                if not margin:
                    present.add(margin)  # These columns add up to an intercept.
            parts.append(each)
        for picked in product(*parts):
            found.append(Effect(picked))
            if len(found) > MOST_COEFFICIENTS:
                return found
    return found
