"""From measures to conclusions: which branch is taken, the corrections, and the registered rule.

It works on arrays over occasions, which may be looks, universes or simulated studies, so all are decided alike.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from prereg.analysis.measures import Measures
from prereg.analysis.multiplicity import corrected_p, look_alphas
from prereg.analysis.rule import Sides, is_met, sides_by_evidence, sides_by_region
from prereg.expressions.evaluate import Evaluator
from prereg.plan.conditions import facts_in, holds, hypotheses_in
from prereg.plan.decision import ByInterval, ByPosterior
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.plan.stopping import Sequential
from prereg.table import Floats, Ints, Mask, Table

TIED_P = 1 + 1e-9  # A p value that equals alpha, as an exact test's can, meets it on any machine.


@dataclass(frozen=True, eq=False)
class Criteria:
    """What a hypothesis is judged against, besides its own measures. The defaults are those of one test alone."""

    alphas: Sequence[Floats] | None = None
    """The nominal alpha for p, and that for the equivalence tests."""
    correction: str | None = None
    family: Sequence[Measures] = ()
    """The measures of the other members of its family."""
    is_tested: Mask | bool = True


@dataclass(frozen=True, eq=False)
class Decision:
    """One hypothesis on every occasion."""

    sides: Sides
    measures: Measures
    p: Floats
    """After any correction, like `p_equivalence`."""
    p_equivalence: Floats
    alpha: Floats
    branch: Ints


def decide(hypothesis: Hypothesis, measures: Measures, criteria: Criteria | None = None, branch: int = 0) -> Decision:
    """Applies the rule of one branch of a hypothesis."""
    criteria, rule, shape = criteria or Criteria(), hypothesis.decide, measures.p.shape
    p, p_equivalence, alpha = measures.p, measures.p_equivalence, np.full(shape, np.nan)
    sides: Sides = np.zeros(shape, dtype=np.int8)
    if hypothesis.alpha:
        if criteria.correction:
            family = (measures, *criteria.family)
            p, p_equivalence = (
                corrected_p(criteria.correction, np.array(np.broadcast_arrays(*values)))[0]
                for values in ([each.p for each in family], [each.p_equivalence for each in family])
            )
        alpha[:], for_equivalence = criteria.alphas or (hypothesis.alpha, hypothesis.alpha)
        sides[p <= alpha * TIED_P] = 1
        sides[p_equivalence <= for_equivalence * TIED_P] = -1
    elif isinstance(rule, ByInterval):
        sides = sides_by_region(measures.lower, measures.upper, rule.region, hypothesis.side)
    elif isinstance(rule, ByPosterior):
        sides[measures.probability >= rule.probability] = 1
        sides[1 - measures.probability >= rule.probability] = -1
    elif hypothesis.by_bayes_factor:
        sides = sides_by_evidence(measures.log_bf10, hypothesis.thresholds)
    return Decision(sides * criteria.is_tested, measures, p, p_equivalence, alpha, np.full(shape, branch))


def facts_of(plan: Plan, table: Table) -> dict[str, float]:
    """Whether each part of a condition that is about the data holds after the common steps: 1, 0 or NaN."""
    return {text: value_of(text, table) for text in facts_asked(plan)}


def facts_asked(plan: Plan) -> list[str]:
    """The parts of the plan's conditions that are about the data."""
    conditions = (condition for hypothesis in plan.hypotheses for _, condition in hypothesis.conditions)
    return list(dict.fromkeys(text for condition in conditions for text in facts_in(condition)))


def value_of(expression: str, table: Table) -> float:
    """The value of an expression that summarizes the whole table; NaN if it has none."""
    return float(Evaluator(table).on_groups(expression).values[0]) if len(table) else np.nan


@dataclass(eq=False)
class Decisions:
    """Every hypothesis of a plan, each decided when it is first asked for. All arrays broadcast to `shape`."""

    plan: Plan
    shape: tuple[int, ...]
    measure: Callable[[str, int, Mask], Measures]
    """Gives the measures of a hypothesis's branch, at least on the occasions in the mask. Called once for each."""
    facts: Callable[[], Mapping[str, Floats]] = dict
    """Gives `facts_of` on each occasion."""
    counts: Sequence[int] = ()
    """The sample size at each look so far, for spending alpha. Without it, each hypothesis has its whole alpha."""
    looks: Ints | int = -1
    """Which of those looks each occasion is."""
    settled: Mapping[str, Mask | bool] = field(default_factory=dict)
    """Whether a hypothesis had been settled before the first occasion."""
    in_sequence: bool = False
    """Whether the first axis holds successive looks, so that what is settled at one is so at the next."""
    _decided: dict[str, Decision] = field(default_factory=dict)
    _taken: dict[str, tuple[Ints, Measures]] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Decision:
        if name not in self._decided:
            self._decided[name] = self.as_if(name, self.taken(name)[1])
        return self._decided[name]

    def elsewhere(
        self,
        shape: tuple[int, ...],
        measure: Callable[[str, int, Mask], Measures],
        facts: Callable[[], Mapping[str, Floats]],
    ) -> "Decisions":
        """Decisions on other data, at the same look."""
        return Decisions(self.plan, shape, measure, facts, self.counts, self.looks, self.settled)

    def as_if(self, name: str, measures: Measures) -> Decision:
        """The decision if the hypothesis had these measures, with its branch and all other hypotheses held."""
        taken, branches = self.taken(name)[0], self._hypotheses[name].branches
        used = np.unique(taken).tolist() if len(branches) > 1 else [0]
        each = [decide(branches[branch], measures, self.criteria(name, branch), branch) for branch in used]
        if len(each) == 1:
            return each[0]
        masks = [taken == branch for branch in used]
        picked = {
            key: np.select(masks, [vars(one)[key] for one in each]) for key in vars(each[0]).keys() - {"measures"}
        }
        return Decision(measures=measures, **picked)

    def taken(self, name: str) -> tuple[Ints, Measures]:
        """The branch that the hypothesis takes on each occasion, and the measures of that branch."""
        if name not in self._taken:
            instead = self._hypotheses[name].instead or ()
            taken, found = np.zeros(self.shape, dtype=np.intp), np.array(Measures.none(self.shape))
            for number, branch in enumerate(instead, start=1):
                if not branch.is_fallback:
                    taken[(taken == 0) & self._holds(branch.when)] = number
            for number in range(len(instead) + 1):
                if number and instead[number - 1].is_fallback:
                    taken[(taken < number) & np.isnan(Measures(*found).computed)] = number
                if (wanted := taken == number).any():
                    found = np.where(wanted, self.measure(name, number, wanted), found)
            self._taken[name] = taken, Measures(*found)
        return self._taken[name]

    def criteria(self, name: str, branch: int) -> Criteria:
        """What one branch of the hypothesis is judged against."""
        hypothesis, family = self._hypotheses[name].branches[branch], self.plan.family_of(name)
        alphas = None
        if hypothesis.alpha and self.counts:
            nominal = look_alphas(self.plan, hypothesis, self.counts)
            # A stage that is over may get no more data, and must not come undone by the smaller alpha of a later look.
            widest = np.maximum.accumulate(nominal, axis=1)[:, self.looks]
            alphas = tuple(
                np.where(self.settled.get(name, False), *pair)
                for pair in zip(widest, nominal[:, self.looks], strict=True)
            )
        others = [self.taken(other)[1] for other in family.hypotheses if other != name] if family else []
        return Criteria(alphas, family.method if family else None, others, self.is_tested(name))

    def is_tested(self, name: str) -> Mask:
        """Where the hypothesis's `only_if` holds, and everything under its `after` has been settled."""
        tested = self.applies(name)
        for other in self._hypotheses[name].after or ():
            tested = tested & self.has_been_settled(other)
        return tested

    def has_been_settled(self, name: str) -> Mask:
        """Where the hypothesis has evidence for H1 or for H0, or had at an earlier look."""
        now = self[name].sides != 0
        return np.asarray((np.logical_or.accumulate(now) if self.in_sequence else now) | self.settled.get(name, False))

    def applies(self, name: str) -> Mask:
        """Where the hypothesis's `only_if` holds."""
        condition = self._hypotheses[name].only_if
        return self._holds(condition) if condition else np.ones(self.shape, dtype=bool)

    def is_ruled_out(self, name: str) -> Mask:
        """Where `only_if` fails on hypotheses that are settled or ruled out, so that more data would not test it."""
        named = hypotheses_in(condition) if (condition := self._hypotheses[name].only_if) else []
        ruled_out = ~self.applies(name) & bool(named)
        for other in named:
            ruled_out &= (self[other].sides != 0) | self.is_ruled_out(other)
        return ruled_out

    def stops(self, sides: Mapping[str, Sides] | None = None) -> Mask:
        """Where the stopping rule is met. `sides` replace the decisions, where it asks for precision or robustness."""
        names, stopping = [hypothesis.id for hypothesis in self.plan.monitored], self.plan.stopping
        return is_met(
            stopping if isinstance(stopping, Sequential) else None,
            [sides[name] if sides else self[name].sides for name in names],
            [self.is_ruled_out(name) for name in names],
        )

    def _holds(self, condition: str) -> Mask:
        return np.broadcast_to(holds(condition, self._facts, lambda name: self[name].sides), self.shape)

    @cached_property
    def _facts(self) -> Mapping[str, Floats]:
        return self.facts() if facts_asked(self.plan) else {}

    @cached_property
    def _hypotheses(self) -> dict[str, Hypothesis]:
        return {hypothesis.id: hypothesis for hypothesis in self.plan.hypotheses}
