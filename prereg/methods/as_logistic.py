"""A linear model's terms in a logistic model, to stand beside it where the outcome is yes or no."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prereg.errors import InputError
from prereg.evidence import priors
from prereg.evidence.linear.order_syntax import Order
from prereg.evidence.linear.terms import Factor, Term, Variables, columns, combinations, contrasts, factors_of
from prereg.evidence.many_parameters import require_family
from prereg.evidence.numerics.integral import log_sum
from prereg.evidence.numerics.lattice import shifted_points
from prereg.evidence.numerics.orthant import Orthant
from prereg.evidence.result import BayesFactor
from prereg.evidence.statistic import Statistic
from prereg.methods.coefficient.test import Coefficient
from prereg.methods.shared.counts import LOGISTIC_SD
from prereg.table import Column, Table

POINTS = 128


def logistic_statistic(
    table: Table, outcome: str, variables: Variables, tested: Sequence[Term], others: Sequence[Term]
) -> Statistic:
    """The terms' columns are coded as under the g prior, and numbered."""
    values = table[outcome].values
    made: dict[str, Column] = {"y": Column("boolean", (values == values.max()).astype(float))}
    variables = {
        name: each.as_observed() if isinstance(each, Factor) else (each - each.mean()) / each.std()
        for name, each in variables.items()
    }
    named: dict[frozenset[str], list[str]] = {frozenset(): ["1"]}
    fixed: list[str] = []
    random: dict[frozenset[str], list[str]] = {}
    for term in (*tested, *others):
        units = frozenset(factors_of(term, variables, random=True))
        if (part := frozenset(term) - units) not in named:
            coded = columns(term, variables, len(table)).T
            named[part] = [f"x{len(made) + position}" for position in range(len(coded))]
            made |= {name: Column("number", each) for name, each in zip(named[part], coded, strict=True)}
        (random.setdefault(units, []) if units else fixed).extend(named[part])
    for position, (units, own) in enumerate(random.items()):
        codes, levels = combinations(factors_of(tuple(sorted(units)), variables, random=True).values())
        made[f"u{position}"] = Column("text", codes.astype(float), tuple(map(str, range(levels))))
        fixed.append(f"({' + '.join(own if '1' in own else ['0', *own])} || u{position})")
    names = [name for term in tested for name in named[frozenset(term)]]
    formula, asked = f"y ~ {' + '.join(fixed)}", names[0] if len(names) == 1 else tuple(names)
    test = Coefficient(type="coefficient", formula=formula, likelihood="bernoulli", term=asked)
    return test.reduce(Table(made, table.person, table.row))


@dataclass(frozen=True, eq=False)
class LogisticOrder(Statistic):
    """An order of the levels' log odds: against equal ones, a `rival` order, or else no constraint.

    Each contrast has a normal prior, so that all arrangements of the levels are equally likely. Its SD is the g prior's
    scale in SDs of logistic noise. The chance of an order comes from a normal fitted to the posterior's draws.
    """

    table: Table
    outcome: str
    variables: Variables
    group: str
    others: Sequence[Term]
    order: Order
    rival: Order | None
    against_equal: bool

    def weigh(self, h1: priors.Prior, h0: priors.Prior | None = None, direction: str | None = None) -> BayesFactor:
        prior = priors.Normal(0.0, require_family(h1, priors.G).fixed * LOGISTIC_SD)
        free = tuple((level,) for level in self._factor.levels)
        fits = {each.blocks: self._fitted(each.blocks) for each in (self.order, self.rival) if each}
        log = _over_equality(fits[self.order.blocks], prior, self.order)
        if self.rival:
            return BayesFactor(log - _over_equality(fits[self.rival.blocks], prior, self.rival), math.nan)
        over_free = log - float((fits.get(free) or self._fitted(free)).weigh(prior).log_bf10)
        return BayesFactor(log if self.against_equal and not log > 0 > over_free else over_free, math.nan)

    @property
    def _factor(self) -> Factor:
        factor = self.variables[self.group]
        assert isinstance(factor, Factor)
        return factor

    def _fitted(self, blocks: Sequence[Sequence[str]]) -> Statistic:
        """The model in which the levels of each block are equal. Random slopes and interactions keep them apart."""
        block = {level: position for position, own in enumerate(blocks) for level in own}
        codes = np.array([block[level] for level in self._factor.levels])[self._factor.codes]
        name = f"{self.group}, as ordered"
        variables = {**self.variables, name: Factor(codes, tuple(map(" = ".join, blocks)))}
        try:
            return logistic_statistic(self.table, self.outcome, variables, [(name,)], self.others)
        except ValueError as error:
            raise InputError.of("The logistic model can't be fitted to these data.") from error


def _over_equality(fitted: Statistic, prior: priors.Prior, order: Order) -> float:
    """The log Bayes factor of the blocks' differences, times what the data do to the chance of their order."""
    from prereg.evidence.mixed.statistics import MixedStatistic

    assert isinstance(fitted, MixedStatistic)
    log = float(fitted.weigh(prior).log_bf10)
    if not order.above:
        return log
    coding, drawn = contrasts(len(order.blocks)), fitted.draws(prior)
    effects = drawn.coefficients[-coding.shape[1] :] if coding.shape[1] > 1 else drawn.tested[None]
    chances = []
    for pairs in order.regions:
        steps = np.array([coding[high] - coding[low] for high, low in pairs]) @ effects
        uniforms = shifted_points(range(len(pairs)), np.arange(POINTS), POINTS, folded=True)[:, 0]
        means, covariances = np.tile(steps.mean(axis=1), (POINTS, 1)), np.tile(np.cov(steps), (POINTS, 1, 1))
        chances.append(Orthant(means, covariances).log_estimate(uniforms[:-1]))
    return log + float(log_sum(np.array(chances))) - math.log(POINTS * order.share)
