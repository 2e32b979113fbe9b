"""Named columns and written terms, as a linear model takes them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from prereg.errors import InputError, suggest
from prereg.evidence.linear.terms import Factor, Term, factors_of, parts, spell
from prereg.evidence.numerics.arrays import Floats, as_numbers

Data = Mapping[str, Any]
"""Columns by name, such as a data frame. Labels and true-or-false values are factors; numbers are covariates."""
Terms = Sequence[str | Term]


def read_terms(*lists: Terms) -> list[tuple[Term, ...]]:
    """Each list of terms such as "a:b", as tuples of columns. No term may occur twice."""
    read = [_read_terms(terms) for terms in lists]
    seen: set[frozenset[str]] = set()
    for term in (term for terms in read for term in terms):
        if frozenset(term) in seen or len(set(term)) < len(term):
            raise InputError.of(f"The term {spell(term)} repeats a term or a column.", "Name each once.")
        seen.add(frozenset(term))
    return read


def _read_terms(terms: Terms) -> tuple[Term, ...]:
    listed = [terms] if isinstance(terms, str) else terms
    return tuple(parts(term) if isinstance(term, str) else term for term in listed)


def read_columns(
    data: Data, outcome: str, terms: Iterable[Term], random: Sequence[Term]
) -> tuple[Floats, dict[str, Factor | Floats]]:
    """The outcome, and each column of the terms. A column that stands alone in `random` is a random factor."""
    values = np.atleast_1d(as_numbers(outcome, _column(data, outcome)))
    variables: dict[str, Factor | Floats] = {}
    for name in dict.fromkeys(name for term in (*terms, *random) for name in term):
        variable = variables[name] = read_variable(data, name, is_random=(name,) in random)
        if name == outcome or values.shape != (len(variable.codes if isinstance(variable, Factor) else variable),):
            raise InputError.of(f"{name} must be another column of the same length as {outcome}.")
    for term in random:
        if not factors_of(term, variables, random=True):
            raise InputError.of(f"{spell(term)} has no random factor.", "List that factor alone in random too.")
    return values, variables


def read_variable(data: Data, name: str, *, is_random: bool = False) -> Factor | Floats:
    """One column as a factor or, if it holds numbers and is not a random factor, as a covariate."""
    column = _column(data, name)
    if isinstance(column, Factor):
        return replace(column, random=True) if is_random else column
    values = np.asarray(column)
    listed = getattr(getattr(column, "dtype", None), "categories", None)
    if values.ndim != 1 or any(value is None or (value == value) is not True for value in set(values.tolist())):
        raise InputError.of(f"{name} must be one column with no missing value.", "Leave those rows out.")
    if values.dtype.kind in "iuf" and listed is None and not is_random:
        return np.asarray(as_numbers(name, values))
    order = [True, False] if values.dtype.kind == "b" else sorted(set(values.tolist()), key=str)
    positions = {level: position for position, level in enumerate(order if listed is None else listed.tolist())}
    codes = np.array([positions[value] for value in values.tolist()], dtype=np.intp)
    return Factor(codes, tuple(map(str, positions)), is_random)


def _column(data: Data, name: str) -> Any:
    if name not in data:
        raise InputError.of(f"There is no column {name}.", suggest(name, map(str, data)))
    return data[name]
