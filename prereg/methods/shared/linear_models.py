"""What the tests that fit a linear model share: nuisance and random terms, and what is checked and shown of them."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, combinations
from typing import Annotated, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from prereg.errors import InputError
from prereg.evidence import priors, stats
from prereg.evidence.linear.terms import (
    MOST_TERMS,
    Factor,
    Term,
    parts,
    spell,
    with_lower_orders,
)
from prereg.evidence.numerics.mixture import Effect
from prereg.evidence.statistic import Statistic
from prereg.keys.base import CorrectedDefault, Fault, KeyPath, Label, Name
from prereg.keys.shape import LABELLED, NUMERIC, Shape
from prereg.methods.base import GROUPING, Direction, Listing, StatisticalTest, Use
from prereg.methods.pictures import Groups, Residuals
from prereg.methods.shared.factors import (
    INTERVAL,
    Levels,
    absent_levels,
    cells_of,
    factor,
    is_between,
    require_rows,
    single_levels,
    stray_levels,
)
from prereg.methods.shared.variances import VARIANCES_RULE, Variances, corrected_variances
from prereg.table import Floats, Ints, Table
from prereg.words import listed

MOST_CELLS = 1000
MOST_CELLS_DRAWN = 24
MOST_LEFT_OUT_WITH_SLOPES = 60
MOST_CROSSED = 5


def _spelt_out(written: tuple[str, ...]) -> tuple[str, ...]:
    """Each term with its columns joined by colons. "a * b" stands for a, b and a:b."""
    terms = []
    for text in written:
        crossed = [parts(each) for each in text.split("*")]
        if len(crossed) > MOST_CROSSED or any("" in names or len(set(names)) < len(names) for names in crossed):
            raise ValueError(
                f'{text} is not a term. Write a column, different columns joined by colons like "a:b", or up to'
                f' {MOST_CROSSED} joined by stars: "a * b" stands for a, b and "a:b".'
            )
        for size in range(1, len(crossed) + 1):
            terms += [spell(dict.fromkeys(chain(*some))) for some in combinations(crossed, size)]
    return tuple(terms)


Terms = Annotated[tuple[Label, ...], Field(max_length=MOST_TERMS), AfterValidator(_spelt_out)]


class LinearTest(StatisticalTest):
    outcome: Name
    """The column to explain."""
    nuisance: Terms = ()
    """Terms that both models have, such as age or "a:b". Numbers are covariates, unless they have `levels`."""
    random: Terms = ()
    """Random terms that both models have: a factor such as id or item, and slopes such as "id:condition"."""
    between: Annotated[tuple[Name, ...], Field(max_length=MOST_TERMS)] = ()
    """Where participants have several rows: the predictors that are the same on all rows of a participant."""
    levels: Levels = Field(default_factory=dict)
    """For any factor, the levels to use, in order. Each must have rows, and rows of other levels are left out."""
    variances: Variances | None = None
    """One for all groups (equal), one each (unequal), or that where it matters (checked)."""

    def corrected_defaults(self) -> Iterator[CorrectedDefault]:
        yield corrected_variances()

    def describe_rules(self, shape: Shape) -> list[str]:
        names = (name for _, term in self.tested() for name in term)
        groups = {name for name in names if not self.is_covariate(name, shape)} - {*self.within(shape)}
        if not groups.difference(self.units(shape.participant)) or self.variances in (None, "equal"):
            return []
        return [
            VARIANCES_RULE if self.variances == "checked" else "Each group has its own variance, as in Welch's test."
        ]

    @model_validator(mode="after")
    def _terms_are_distinct(self) -> Self:
        seen: set[frozenset[str]] = set()
        for _, term in self.terms():
            if frozenset(term) in seen:
                raise ValueError(f"The term {':'.join(term)} is listed twice. List each term once, under one key.")
            if self.outcome in term:
                raise ValueError(f"{self.outcome} is the outcome, so it can't be in a term. Take it out.")
            seen.add(frozenset(term))
        if len(seen) > MOST_TERMS:
            raise ValueError(f"The model has more than {MOST_TERMS} terms. Leave some out.")
        return self

    @abstractmethod
    def tested(self) -> list[tuple[KeyPath, Term]]:
        """The terms that H0 lacks, each with the key that names it."""

    @abstractmethod
    def reduce(self, table: Table) -> "stats.ModelComparison | stats.Ordering":
        """Either of them says which variances its groups were given."""

    @property
    def listed_levels(self) -> Mapping[str, Sequence[str]]:
        """The levels that the test lists, by factor."""
        return self.levels

    def terms(self) -> list[tuple[KeyPath, Term]]:
        """The tested, nuisance and random terms, each with the key that names it."""
        keyed = (("nuisance", self.nuisance), ("random", self.random))
        return [*self.tested(), *(((key, at), parts(term)) for key, terms in keyed for at, term in enumerate(terms))]

    def units(self, participant: str | None) -> list[str]:
        """The random factors: those that stand alone in `random`, and the participant if it is in a term there."""
        named = (name for term in map(parts, self.random) for name in term if len(term) == 1 or name == participant)
        return list(dict.fromkeys(named))

    def predictors(self, participant: str | None) -> list[str]:
        """The columns of the terms, other than the random factors."""
        units = self.units(participant)
        return list(dict.fromkeys(name for _, term in self.terms() for name in term if name not in units))

    def is_covariate(self, name: str, data: Shape | Table) -> bool:
        """Whether the column has one slope, and not a mean for each level."""
        return data.columns[name].kind == "number" and name not in self.listed_levels

    def uses(self) -> list[Use]:
        first = {name: path for path, term in reversed(self.terms()) for name in term}
        names, wanted = dict.fromkeys(name for _, term in self.terms() for name in term), self.listed_levels
        return [Use(("outcome",), self.outcome, NUMERIC)] + [
            Use(first[name], name, GROUPING if name in wanted else (*LABELLED, *NUMERIC), tuple(wanted.get(name, ())))
            for name in names
        ]

    @property
    def tolerance(self) -> float:
        """Under a g prior the promised numerical error is 0.1%."""
        return 2e-3

    def takes_trials(self, participant: str | None) -> bool:
        return participant in self.units(participant)

    def adjustments(self) -> str:
        """The nuisance and random terms, as the end of a description."""
        nuisance = f", given {listed(self.nuisance)}" if self.nuisance else ""
        units, random = self.units(None), {"intercepts": list[str](), "slopes": list[str]()}
        for term in map(parts, self.random):
            unit, slope = ([name for name in term if (name in units) == is_unit] for is_unit in (True, False))
            if unit and slope:
                random["slopes"].append(f"{':'.join(slope)} by {':'.join(unit)}")
            else:
                random["intercepts" if unit else "slopes"].append(":".join(term))
        kinds = [f"random {kind} for {listed(terms)}" for kind, terms in random.items() if terms]
        return nuisance + (f", with {listed(kinds)}" if kinds else "")

    def faults(self, shape: Shape, direction: Direction) -> Iterator[Fault]:
        yield from super().faults(shape, direction)
        yield from single_levels(shape, self.uses())
        units, predictors = self.units(shape.participant), self.predictors(shape.participant)
        yield from stray_levels(self.levels, predictors)
        for position, name in enumerate(self.between):
            if name not in predictors:
                yield Fault(("between", position), f"{name} is not a predictor of this test.", "Remove it.")
        for path, term in self.terms():
            name, is_random = ":".join(term), not set(term).isdisjoint(units)
            if path[0] == "random" and not is_random:
                yield Fault(path, f"{name} has no random factor.", f"List it alone too, as in [{term[0]}, {name}].")
            elif path[0] == "nuisance" and is_random:
                yield Fault(path, f"{name} has a random factor.", "List it under random.")
            elif shape.participant in term and shape.participant not in units:
                mend = f"List {shape.participant} under random."
                yield Fault(path, f"{shape.participant} is the participant, which is a random factor.", mend)
            elif shape.participant in term and (fixed := [each for each in term if each in self.between]):
                yield Fault(path, f"{fixed[0]} is between participants, so it has no slope in each.", f"Remove {name}.")
            elif is_random and self._is_noise(term, shape):
                cause = f"After summarize, each level of {name} has one row, so it can't be told apart from noise."
                yield Fault(path, cause, f"Remove {name}, or keep the trials.")

    def _is_noise(self, term: Sequence[str], shape: Shape) -> bool:
        """Whether the steps leave one row for each level of this random term."""
        if (by := shape.summarized_by) is None or not {shape.participant, *by} <= set(term) <= set(shape.columns):
            return False
        return not any(self.is_covariate(name, shape) for name in self.predictors(shape.participant) if name in term)

    def within(self, shape: Shape) -> list[str]:
        """The predictors that, as far as the plan says, may vary within a participant."""
        if not self.takes_trials(shape.participant):
            return []
        kept = shape.summarized_by
        return [
            name
            for name in self.predictors(shape.participant)
            if name not in self.between and (kept is None or name in kept or self.is_covariate(name, shape))
        ]

    def cautions(self, shape: Shape) -> Iterator[Fault]:
        units, terms = self.units(shape.participant), {frozenset(term) for _, term in self.terms()}
        for path, term in self.terms():
            lower_order = [[other for other in term if other != name] for name in term]
            gone = [each for each in lower_order if each and frozenset(each) not in terms]
            if gone and set(term).isdisjoint(units):
                cause = f"The model has {':'.join(term)} without {':'.join(gone[0])}, so it takes that effect to be 0."
                yield Fault(path, cause, f"Add {':'.join(gone[0])} to nuisance.")
        yield from self._missing_slopes(shape, terms)

    def _missing_slopes(self, shape: Shape, terms: set[frozenset[str]]) -> Iterator[Fault]:
        """The plan alone can't show which factors vary within whom, so the advice says what it depends on."""
        person, units, by = str(shape.participant), self.units(shape.participant), shape.summarized_by
        tested = [term for _, term in self.tested() if set(term).isdisjoint(units)]
        within = [name for name in self.within(shape) if by is None or name in by]
        parts_within = with_lower_orders([tuple(name for name in term if name in within) for term in tested])
        lacking = [part for part in parts_within if frozenset((person, *part)) not in terms]
        # With one row for each participant and cell, the slope of all the factors at once is the noise itself.
        factors = {name for name in within if not self.is_covariate(name, shape)}
        largest = [part for part in lacking if set(part) == factors]
        mends = []
        if others := [f'"{spell((person, *part))}"' for part in lacking if part not in largest]:
            mends.append(f"Add {listed(others)} to random, but list under between what does not vary within a person.")
        if largest and by is None:
            slope = spell((person, *largest[0]))
            mends.append(f'If a participant has several rows in each cell, add "{slope}" to random.')
            mends.append(f"If only one, say so with a summarize step by {listed(largest[0])}.")
        if mends:
            names = listed(dict.fromkeys(name for part in lacking for name in part), "or")
            cause = f"If {names} varies within participants, a model without random slopes for it"
            yield Fault(("random",), f"{cause} overstates the evidence.", " ".join(mends))
        for unit in (unit for unit in units if unit != person and not any(unit in t and len(t) > 1 for t in terms)):
            cause = f"Without slopes by {unit}, the evidence is overstated if one {unit} occurs in several conditions."
            if tested:
                yield Fault(("random",), cause, f'If so, add a term like "{unit}:{tested[0][0]}" to random.')

    @property
    def has_slopes(self) -> bool:
        """Whether a random term may be a slope: it has a column that is also in a fixed term."""
        fixed = {name for path, term in self.terms() if path[0] != "random" for name in term}
        return any(len(term) > 1 and not fixed.isdisjoint(term) for term in map(parts, self.random))

    def least_squares_residuals(self, table: Table) -> Floats:
        """What the model leaves of the outcome when all its coefficients, random or fixed, are free."""
        from prereg.evidence.linear.residuals import least_squares_residuals

        return least_squares_residuals(table[self.outcome].values, self.columns(table), (t for _, t in self.terms()))

    def residuals(self, table: Table, statistic: Statistic, h1: priors.Prior | None) -> Residuals:
        residuals = self.least_squares_residuals(table)
        return Residuals(table[self.outcome].values - residuals, residuals / residuals.std())

    def methods_sentence(self) -> str:
        said = "The Bayes factor compares linear models under g priors (Rouder et al., 2012), by numerical integration."
        said += " Random intercepts and slopes are uncorrelated." * self.has_slopes
        if self.has_p_value and self.random:
            anova = "the analysis of variance where the design is balanced, and otherwise from "
            said += (
                f" The p value is from {anova * (len(self.units(None)) < 2)}a restricted maximum likelihood fit with"
                " Satterthwaite's degrees of freedom (Kuznetsova et al., 2017)."
            )
        return said

    def columns(self, table: Table) -> dict[str, Factor | Floats]:
        """The outcome and each predictor, as the statistic takes them."""
        found: dict[str, Factor | Floats] = {self.outcome: table[self.outcome].values}
        found |= {name: replace(factor(table, name), random=True) for name in self.units(table.participant)}
        for name in self.predictors(table.participant):
            if name in self.between and not is_between(table, name):
                raise InputError.of(f"{name} varies within a participant.", "Mend the data, or take it out of between.")
            if self.is_covariate(name, table):
                found[name] = table[name].values
                continue
            found[name] = levelled = factor(table, name, self.listed_levels.get(name, ()))
            if name in self.listed_levels:
                require_rows(name, levelled)
        return found

    def groups(self, table: Table) -> tuple[Ints, tuple[str, ...]] | None:
        """The cells of the factors that are between participants."""
        names = [name for name in self.predictors(table.participant) if not self.is_covariate(name, table)]
        return self._cells(table, [name for name in names if is_between(table, name)], MOST_CELLS)

    def _cells(self, table: Table, names: Sequence[str], most: int) -> tuple[Ints, tuple[str, ...]] | None:
        return cells_of(table, {name: self.listed_levels.get(name, ()) for name in names}, most)

    def most_left_out(self, table: Table) -> int:
        most = super().most_left_out(table)
        return min(most, MOST_LEFT_OUT_WITH_SLOPES) if len(self.random) > 1 else most

    def cell_means(self, table: Table, names: Sequence[str]) -> Groups:
        """Each participant's mean in each cell of as many of these factors as can be drawn."""
        tried = (self._cells(table, names[:count], MOST_CELLS_DRAWN) for count in range(len(names), 0, -1))
        codes, labels = next(filter(None, tried), (np.zeros(len(table), dtype=np.intp), (self.outcome,)))
        keys, which = np.unique(codes * (table.person[-1] + 1) + table.person, return_inverse=True)
        means = np.bincount(which, table[self.outcome].values) / np.bincount(which)
        cells = keys // (table.person[-1] + 1)
        values = {labels[cell]: means[cells == cell] for cell in np.unique(cells)}
        return Groups(self.outcome, values, paired=len(values) > 1 and len(keys) == table.people * len(values))

    def effect_listings(self, table: Table, effects: Mapping[Term, Sequence[Effect]], title: str) -> list[Listing]:
        """A table of the fixed effects, and one of any levels that no row has."""
        rows = tuple((":".join(term), *effect) for term, each in effects.items() for effect in each)
        found = [Listing(title=title, header=("Term", "Effect", *INTERVAL), rows=rows)] if rows else []
        return found + absent_levels(table, self.predictors(table.participant), self.listed_levels)
