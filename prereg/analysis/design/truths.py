"""What is true in a scenario: each study's effect, and which hypothesis that makes right."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from prereg.analysis.design.judge import Judge
from prereg.analysis.rule import Sides
from prereg.analysis.sample import about
from prereg.errors import Action, InputError, suggest
from prereg.evidence.distributions import PriorCurve
from prereg.keys.prior_words import prior_label
from prereg.keys.priors import Point, Prior
from prereg.methods.base import Direction
from prereg.plan.decision import ByP, ByPosterior
from prereg.plan.design_settings import DesignSettings
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.table import Floats, Mask
from prereg.words import listed

GIVE_EFFECTS = Action("design", "effects")


@dataclass(frozen=True, eq=False)
class Truth:
    """One hypothesis's true effect, or the distribution that it is drawn from."""

    effect: float | PriorCurve
    right: Literal["h1", "h0"] | None = None
    """`None` leaves it to each study's effect."""

    @property
    def value(self) -> float | None:
        """The true effect; `None` where each study draws its own."""
        return None if isinstance(self.effect, PriorCurve) else self.effect

    def draw(self, rng: np.random.Generator, studies: int) -> Floats:
        """Each study's effect."""
        return self.effect.draw(rng, studies) if isinstance(self.effect, PriorCurve) else np.full(studies, self.effect)

    def misleads(self, sides: Sides, effects: Floats, judge: Judge) -> Mask:
        """Where the conclusion is false at that study's effect."""
        hypothesis, rule = judge.hypothesis, judge.hypothesis.decide
        if judge.region:
            start, end = judge.region
            h0_is_true = (start <= effects) & (effects <= end)
            h1_is_true = ~h0_is_true & (bool(judge.precision) | ~_is_wrong_way(effects - start, hypothesis.side))
        elif isinstance(rule, ByPosterior):
            h1_is_true = (rule.ends[0] < effects) & (effects < rule.ends[1])
            h0_is_true = ~h1_is_true
        elif isinstance(rule, ByP):
            distances, (start, end) = effects - (hypothesis.null or 0), rule.equivalence or (0, 0)
            h1_is_true = (distances != 0) & ~_is_wrong_way(distances, hypothesis.p_side)
            h0_is_true = (start < effects) & (effects < end)
        else:
            h0_is_true = np.array(self.right == "h0") if self.right else _is_null(hypothesis, effects)
            h1_is_true = ~h0_is_true
        return np.asarray(((sides == 1) & ~h1_is_true) | ((sides == -1) & ~h0_is_true))


@dataclass(frozen=True, eq=False)
class World:
    """A scenario's assumptions: a truth for each hypothesis that is simulated in it."""

    label: str
    truths: Mapping[str, Truth]


def worlds(
    plan: Plan, monitored: list[Hypothesis], pooled: list[Hypothesis], settings: DesignSettings
) -> Iterator[World]:
    """The true effects of each scenario, in the order of the results.

    Those of the `pooled` hypotheses are means over the labs, and are simulated unless a scenario goes by ids.
    """
    deciding = _with_those_awaited(plan, monitored)
    chosen = _with_those_awaited(plan, [*deciding, *pooled])
    for each in chosen:
        if len({is_in_own_units(branch) for branch in each.branches}) > 1:
            cause = "One branch has its rule in the outcome's own units, and another is simulated on another scale."
            raise InputError.of(cause, "Simulate a copy of the plan for each.", place=f"hypothesis {each.id}")
    symbols = {_symbol(plan.hypothesis(each.test.pools or each.id)) for each in chosen}
    symbol = next(iter(symbols)) if len(symbols) == 1 else None
    for effect in settings.effects:
        if isinstance(effect, dict):
            yield _by_id(plan, monitored, effect)
        else:
            if not symbol and (effect or any(hypothesis.null for hypothesis in chosen)):
                raise _different_scales(chosen)
            label = f"{symbol or 'Effect'} = {effect:.10g}"
            yield World(label, {hypothesis.id: _given(hypothesis, effect) for hypothesis in chosen})
    for side in settings.under or (() if settings.effects or settings.priors else ("h1", "h0")):
        yield World(f"Under {side.upper()}", {hypothesis.id: _own(hypothesis, side) for hypothesis in chosen})
    for prior in settings.priors:
        if not symbol:
            raise _different_scales(chosen)
        yield World(f"Drawn from {prior_label(prior)}", {each.id: _drawn(each, prior) for each in chosen})


def is_in_own_units(hypothesis: Hypothesis) -> bool:
    """Whether it bounds the effect of a linear model, which must then be simulated in the units of those bounds."""
    return bool(hypothesis.bounds) and hypothesis.null is None


def _symbol(hypothesis: Hypothesis) -> str:
    test = hypothesis.test
    return ((is_in_own_units(hypothesis) and test.bounded_parameter) or test.parameter).symbol


def _with_those_awaited(plan: Plan, hypotheses: Iterable[Hypothesis]) -> list[Hypothesis]:
    """In the plan's order, with every hypothesis that their conditions, stages and corrections depend on."""
    names = [hypothesis.id for hypothesis in hypotheses]
    for name in names:  # The list grows as more are found.
        family = plan.family_of(name)
        names += {*plan.waits_on(plan.hypothesis(name)), *(family.hypotheses if family else ())} - set(names)
    return [hypothesis for hypothesis in plan.hypotheses if hypothesis.id in names]


def check_ids(plan: Plan, named: Mapping[str, float], what: str) -> None:
    """Refuses a setting for a hypothesis that the plan lacks."""
    known = [hypothesis.id for hypothesis in plan.hypotheses]
    for name in named:
        if name not in known:
            raise InputError.of(f"{what} is given for {name}, but no hypothesis has that id.", suggest(name, known))


def _different_scales(monitored: list[Hypothesis]) -> InputError:
    """One effect for all means nothing where it is 40 ms to one hypothesis and d = 40 to another."""
    first = {_symbol(each): each.id for each in reversed(monitored)}
    scales = listed([f"{symbol} for {name}" for symbol, name in reversed(first.items())])
    cause = f"One effect can't serve hypotheses on different scales: {scales}."
    return InputError.of(cause, "Give each hypothesis its own effect, by its id.", action=GIVE_EFFECTS)


def _by_id(plan: Plan, monitored: list[Hypothesis], effects: Mapping[str, float]) -> World:
    check_ids(plan, effects, "An effect")
    for hypothesis in _with_those_awaited(plan, [*monitored, *map(plan.hypothesis, effects)]):
        if hypothesis.id not in effects:
            cause = f"{hypothesis.id} decides the design or another hypothesis, but a scenario gives it no effect."
            raise InputError.of(cause, "Give it one too, or give one number for all.")
    truths = {each.id: _given(each, effects[each.id]) for each in plan.hypotheses if each.id in effects}
    return World(", ".join(f"{name}: {effects[name]:.10g}" for name in truths), truths)


def _given(hypothesis: Hypothesis, effect: float) -> Truth:
    parameter = hypothesis.test.parameter
    if not parameter.lower <= effect <= parameter.upper or (parameter.lower == -1 and abs(effect) == 1):
        cause = f"An effect of {effect:.10g} is not possible for {parameter.name}."
        mend = f"Give a value between {parameter.lower:g} and {parameter.upper:g}."
        raise InputError.of(cause, mend, place=f"hypothesis {hypothesis.id}")
    return Truth(float(effect))


def _own(hypothesis: Hypothesis, side: Literal["h1", "h0"]) -> Truth:
    prior = hypothesis.h1 if side == "h1" else hypothesis.h0
    if prior is None and side == "h0":
        return Truth(0.0, side)
    if prior is None or hypothesis.null is None:
        cause = "It has no h1" if prior is None else "Its h1 is a prior on many parameters"
        cause += ", so no one effect can be drawn from that."
        raise InputError.of(cause, "Give an effect.", action=GIVE_EFFECTS, place=f"hypothesis {hypothesis.id}")
    return Truth(prior.value if isinstance(prior, Point) else _own_curve(hypothesis, prior), side)


def _drawn(hypothesis: Hypothesis, prior: Prior) -> Truth:
    """A design prior is taken as it is written, but a half-normal still needs the hypothesis's direction."""
    if isinstance(prior, Point):
        return _given(hypothesis, prior.value)
    side = (hypothesis.side or "greater") if prior.needs_side(hypothesis.null or 0) else None
    with about(hypothesis):
        return Truth(hypothesis.curve_of(prior, side))


def _own_curve(hypothesis: Hypothesis, prior: Prior) -> PriorCurve:
    return hypothesis.curve_of(prior, hypothesis.side_of(prior))


def _is_wrong_way(distances: Floats, side: Direction) -> Mask:
    return np.asarray(distances * {"greater": 1, "less": -1, None: 0}[side] < 0)


def _is_null(hypothesis: Hypothesis, effects: Floats) -> Mask:
    """H0 is right at its point, or where it has more density than H1, or where the effect goes the wrong way."""
    null = hypothesis.null or 0
    # A test that takes no direction, such as an order, has one built in.
    wrong_way = _is_wrong_way(effects - null, hypothesis.side if hypothesis.test.parameter.directional else "greater")
    if hypothesis.h0 is None or isinstance(hypothesis.h0, Point):
        return np.asarray(wrong_way | (effects == null))
    under_h0, under_h1 = (_own_curve(hypothesis, prior).density(effects) for prior in (hypothesis.h0, hypothesis.prior))
    return np.asarray(wrong_way | ((under_h0 >= under_h1) & (under_h0 > 0)))
