"""A linear model's data, reduced once to the cross-products that all its sub-models share."""

import math
from collections.abc import Sequence
from copy import copy
from functools import cached_property
from itertools import accumulate

import numpy as np

from prereg.evidence.linear import data_checks
from prereg.evidence.linear.crossed import StandIn
from prereg.evidence.linear.random_effects import Block, RandomEffects
from prereg.evidence.linear.terms import (
    Factor,
    Term,
    Variables,
    columns,
    combinations,
    factors_of,
    has_covariate,
    varies_within,
)
from prereg.evidence.numerics.arrays import Floats, Ints

COSTLY = 1e5


class Design:
    """A model's terms and cross-products. The outcome and covariates are standardized, as the priors have no units."""

    def __init__(
        self, outcome: Floats, variables: Variables, terms: Sequence[Term], name: str, weights: Floats | None = None
    ) -> None:
        """`weights` are the rows' relative precisions. Participants with one each have their own effects scaled too."""
        used = {key: variables[key] for term in terms for key in term}
        used = {key: value.as_observed() if isinstance(value, Factor) else value for key, value in used.items()}
        self.rows = len(outcome)
        self.random = tuple(term for term in terms if factors_of(term, used, random=True))
        self.fixed = tuple(term for term in terms if term not in self.random)
        units = [set(factors_of(term, used, random=True)) for term in self.random]
        self.factor_of = [units.index(each) for each in units]
        """For each random term, a number that the terms of one random factor share."""
        self.continuous = {term for term in self.fixed if has_covariate(term, used)}
        data_checks.require_variation(outcome, name, used)
        data_checks.require_size(self.rows, self.fixed, self.random, used)
        outcome, self.outcome_sd = _standardize(outcome)
        self.units: dict[str, float] = {}
        for key, variable in used.items():
            if not isinstance(variable, Factor):
                used[key], self.units[key] = _standardize(variable)
        self.variables, self.means, self.counts, within = _cells(outcome, used, merge=weights is None)
        means, counts = self.means, self.counts if weights is None else weights
        data_checks.require_distinct_terms(self.fixed, self.random, self.variables, self.counts)
        has_slopes = any(len(term) > len(own) for term, own in zip(self.random, units, strict=True))
        self.trials = np.array([_trials(term, variables) if has_slopes else 1 for term in self.random])
        """In a model with slopes: for each random term, the mean number of rows in a cell of its random factor."""

        coded = [columns(term, self.variables, len(means)) for term in self.fixed]
        ends = list(accumulate((matrix.shape[1] for matrix in coded), initial=0))
        self.columns = {term: np.arange(ends[k], ends[k + 1]) for k, term in enumerate(self.fixed)}
        dense = np.column_stack([np.ones(len(means)), *coded, means])
        dense[:, 1:] -= counts @ dense[:, 1:] / counts.sum()
        dense *= np.sqrt(counts)[:, None]
        self.effects = RandomEffects(self._blocks(counts, is_weighted=weights is not None), dense, within)
        self.products: Floats = self.effects.total[-ends[-1] - 1 :, -ends[-1] - 1 :]
        """Of the centred fixed columns and the outcome, which is last."""
        self.squares = float(self.products[-1, -1])
        data_checks.require_independent_columns(self.products[:-1, :-1], self.columns, self.rows)
        self.residual_df, self.residual, rounding = data_checks.require_residual(self.effects, self.rows, name, terms)
        self.rounding = rounding * self.rows
        """What rounding may do to a log likelihood."""
        self._remembered: dict[bytes, tuple[float, Floats]] = {}

    @cached_property
    def stand_in(self) -> StandIn | None:
        """For large crossed factors. A model of two terms is promised more accuracy than a stand-in has."""
        return StandIn.of(self.effects, self.rows) if len(self.random) + len(self.fixed) > 2 else None

    def without_stand_in(self) -> "Design":
        """The same design, with the exact likelihood throughout."""
        exact = copy(self)
        exact.stand_in, exact._remembered = None, {}
        return exact

    def on_columns(self, term: Term, weights: Floats) -> Floats:
        """Weights on one term's columns, as weights on all the fixed columns that give sums in the data's units."""
        spread = np.zeros((len(weights), len(self.products) - 1))
        spread[:, self.columns[term]] = weights * self.unit_of(term)
        return spread

    def unit_of(self, term: Term) -> float:
        """What takes a term's standardized effects back to the data's units."""
        return self.outcome_sd / math.prod(self.units.get(name, 1) for name in term)

    def _blocks(self, weights: Floats | Ints, *, is_weighted: bool) -> list[Block]:
        blocks = []
        for factor in dict.fromkeys(self.factor_of):
            positions = [position for position, own in enumerate(self.factor_of) if own == factor]
            codes, levels = combinations(factors_of(self.random[positions[0]], self.variables, random=True).values())
            coded = [columns(self.random[position], self.variables, len(weights)) for position in positions]
            owners = np.repeat(positions, [matrix.shape[1] for matrix in coded])
            scale = 1 if is_weighted and not varies_within(weights, codes) else np.sqrt(weights)[:, None]
            blocks.append(Block(codes, levels, np.hstack(coded) * scale, owners))
        data_checks.require_crossed_size([block.size for block in blocks])
        return blocks

    @cached_property
    def probe_points(self) -> Floats:
        """Two arbitrary sets of log g for the random terms."""
        return np.asarray(np.sin(np.arange(1.0, 2 * len(self.random) + 1)).reshape(-1, 2) - 1)

    @cached_property
    def probes(self) -> Floats:
        """The cross-products at `probe_points`, which show whether the design is balanced."""
        return np.asarray(self.without_random(self.probe_points)[1])

    @property
    def is_costly(self) -> bool:
        """Whether integrating out the random effects is slow enough that its results should be reused."""
        return bool(self.random) and self.effects.cost > COSTLY

    def without_random(self, log_g: Floats) -> tuple[Floats, Floats]:
        """`RandomEffects.integrate`, remembered where it is costly: sub-models and priors ask for the same values."""
        if not self.is_costly:
            return self.effects.integrate(log_g)
        keys = [point.tobytes() for point in log_g.T]
        if new := {key: position for position, key in enumerate(keys) if key not in self._remembered}:
            effects = self.stand_in or self.effects
            found = zip(*effects.integrate(log_g[:, list(new.values())]), strict=True)
            self._remembered.update(zip(new, found, strict=True))
        log_dets, products = zip(*(self._remembered[key] for key in keys), strict=True)
        return np.array(log_dets), np.array(products)


def _trials(term: Term, variables: Variables) -> float:
    units = factors_of(term, variables, random=True)
    factors = [*units.values(), *factors_of(tuple(variables), variables, random=False).values()]
    return len(factors[0].codes) / combinations(factors)[1]


def _standardize(values: Floats) -> tuple[Floats, float]:
    centred = values - values.mean()
    centred -= centred.mean()
    largest = np.abs(centred).max()
    sd = largest * np.sqrt(np.sum((centred / largest) ** 2) / (len(values) - 1))
    return centred / sd, float(sd)


def _cells(outcome: Floats, variables: Variables, *, merge: bool) -> tuple[Variables, Floats, Ints, float]:
    """Rows that the model can't tell apart are one cell: its variables, mean and count, and the squares within all."""
    factors = {name: factor for name, factor in variables.items() if isinstance(factor, Factor)}
    if not merge or not factors or len(factors) < len(variables):
        return variables, outcome, np.ones(len(outcome), dtype=np.intp), 0.0
    cell, cells = combinations(factors.values())
    counts = np.bincount(cell)
    means = np.bincount(cell, outcome) / counts
    example = np.empty(cells, dtype=np.intp)
    example[cell] = np.arange(len(cell))
    within = float(np.sum((outcome - means[cell]) ** 2))
    return {name: factor.take(example) for name, factor in factors.items()}, means, counts, within
