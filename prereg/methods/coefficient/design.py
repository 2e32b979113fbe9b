"""The coefficients and random effects that a test's keys stand for, once the levels of its factors are known."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from prereg.keys.priors import Prior
from prereg.keys.shape import Shape
from prereg.methods.coefficient.coding import Effect, effects
from prereg.methods.coefficient.keys import CoefficientKeys
from prereg.table import Table


class Varying(NamedTuple):
    """Correlated effects that differ between the levels of a factor."""

    columns: tuple[str, ...]
    """Those whose combinations are the levels."""
    effects: tuple[Effect, ...]

    @property
    def factor(self) -> str:
        """Its name."""
        return ":".join(self.columns)

    def is_called(self, name: str, effect: Effect) -> bool:
        """Whether the name is like "1 | id" for this effect, or like "id" for all of them."""
        own, bar, factor = name.rpartition("|")
        return {part.strip() for part in factor.split(":")} == set(self.columns) and (not bar or effect.is_called(own))


@dataclass(frozen=True)
class Design:
    """With weights, their sum takes the place of the first coefficient that has one. The others stay as they are."""

    test: CoefficientKeys
    fixed: tuple[Effect, ...]
    random: tuple[Varying, ...]

    @classmethod
    def of(cls, test: CoefficientKeys, data: Shape | Table) -> Self:
        """For a plan's table before there are data, or for the table itself."""
        random = []
        for terms, factor, correlated in test.model.random:
            found = tuple(effects(terms, test.coding, data))
            random += [Varying(factor.columns, each) for each in ([found] if correlated else zip(found))]
        return cls(test, tuple(effects(test.model.fixed, test.coding, data)), tuple(random))

    @property
    def weights(self) -> dict[Effect, float]:
        """The coefficients that `term` names, in the model's order."""
        named = self.test.weights.items()
        return {effect: weight for effect in self.fixed for name, weight in named if effect.is_called(name)}

    @property
    def tested(self) -> list[Effect]:
        """The coefficients that have no prior of their own."""
        return list(self.weights)[: None if self.test.is_joint else 1]

    @property
    def others(self) -> list[Effect]:
        """The coefficients that have one."""
        tested = self.tested
        return [effect for effect in self.fixed if effect not in tested]

    def under_h0(self) -> Self:
        """Without the random slopes that H0 lacks, if it lacks any."""
        if self.test.h0_slopes:
            return self
        gone = {frozenset(effect.contrasts) for effect in self.weights if effect.contrasts}
        kept = (Varying(by, tuple(e for e in each if frozenset(e.contrasts) not in gone)) for by, each in self.random)
        return replace(self, random=tuple(varying for varying in kept if varying.effects))

    def prior_of(self, effect: Effect) -> Prior | None:
        """The stated prior of a coefficient. Its own name counts before that of its term."""
        priors = self.test.priors
        named = sorted((priors.terms or {}).items(), key=lambda entry: (-entry[0].count("["), entry[0]))
        general = priors.slopes if effect.contrasts else priors.intercept
        return next((prior for name, prior in named if effect.is_called(name)), general)

    def prior_of_sd(self, varying: Varying, effect: Effect) -> Prior | None:
        """The stated prior of a random effect's SD."""
        priors = self.test.priors
        named = sorted((priors.terms or {}).items(), key=lambda entry: (-sum(map(entry[0].count, "|[")), entry[0]))
        return next((prior for name, prior in named if varying.is_called(name, effect)), priors.sd)
