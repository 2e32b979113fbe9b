"""What is true in a scenario: each study's effect, and which hypothesis that makes right."""

from collections.abc import Iterator, Mapping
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

    def draw(self, rng: np.random.Generator, studies: int, judge: Judge) -> tuple[Floats, Sides]:
        """Each study's effect, and the side that is right there."""
        effects = self.effect.draw(rng, studies) if isinstance(self.effect, PriorCurve) else np.array([self.effect])
        if judge.precision:
            start, end = judge.precision.null_region
            is_null = (start <= effects) & (effects <= end)
        else:
            is_null = np.array(self.right == "h0") if self.right else _is_null(judge.hypothesis, effects)
        return np.broadcast_to(effects, studies), np.broadcast_to(np.where(is_null, -1, 1).astype(np.int8), studies)


@dataclass(frozen=True, eq=False)
class World:
    """A scenario's assumptions: a truth for each hypothesis that is simulated in it."""

    label: str
    truths: Mapping[str, Truth]


def worlds(plan: Plan, monitored: list[Hypothesis], settings: DesignSettings) -> Iterator[World]:
    """The true effects of each scenario, in the order of the results."""
    symbols = {hypothesis.test.parameter.symbol for hypothesis in monitored}
    symbol = next(iter(symbols)) if len(symbols) == 1 else None
    for effect in settings.effects:
        if isinstance(effect, dict):
            yield _by_id(plan, monitored, effect)
        else:
            if not symbol and (effect or any(hypothesis.null for hypothesis in monitored)):
                raise _different_scales(monitored)
            label = f"{symbol or 'Effect'} = {effect:.10g}"
            yield World(label, {hypothesis.id: _given(hypothesis, effect) for hypothesis in monitored})
    for side in settings.under or (() if settings.effects or settings.priors else ("h1", "h0")):
        yield World(f"Under {side.upper()}", {hypothesis.id: _own(hypothesis, side) for hypothesis in monitored})
    for prior in settings.priors:
        if not symbol:
            raise _different_scales(monitored)
        yield World(f"Drawn from {prior_label(prior)}", {each.id: _drawn(each, prior) for each in monitored})


def check_ids(plan: Plan, named: Mapping[str, float], what: str) -> None:
    """Refuses a setting for a hypothesis that the plan lacks."""
    known = [hypothesis.id for hypothesis in plan.hypotheses]
    for name in named:
        if name not in known:
            raise InputError.of(f"{what} is given for {name}, but no hypothesis has that id.", suggest(name, known))


def _different_scales(monitored: list[Hypothesis]) -> InputError:
    """One effect for all means nothing where it is 40 ms to one hypothesis and d = 40 to another."""
    first = {each.test.parameter.symbol: each.id for each in reversed(monitored)}
    scales = listed([f"{symbol} for {name}" for symbol, name in reversed(first.items())])
    cause = f"One effect can't serve hypotheses on different scales: {scales}."
    return InputError.of(cause, "Give each hypothesis its own effect, by its id.", action=GIVE_EFFECTS)


def _by_id(plan: Plan, monitored: list[Hypothesis], effects: Mapping[str, float]) -> World:
    check_ids(plan, effects, "An effect")
    for hypothesis in monitored:
        if hypothesis.id not in effects:
            cause = f"{hypothesis.id} decides the design, but a scenario gives it no effect."
            raise InputError.of(cause, "Give one for each monitored hypothesis, or one number for all.")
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
    if prior is None:
        return Truth(0.0, side)
    if hypothesis.null is None:
        cause = "Its h1 is a prior on many parameters, so no one effect can be drawn from it."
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


def _is_null(hypothesis: Hypothesis, effects: Floats) -> Mask:
    """H0 is right at its point, or where it has more density than H1, or where the effect goes the wrong way."""
    null = hypothesis.null or 0
    wrong_way = (effects - null) * {"greater": 1, "less": -1, "both": 0}[hypothesis.direction] < 0
    if hypothesis.h0 is None or isinstance(hypothesis.h0, Point):
        return np.asarray(wrong_way | (effects == null))
    under_h0, under_h1 = (_own_curve(hypothesis, prior).density(effects) for prior in (hypothesis.h0, hypothesis.h1))
    return np.asarray(wrong_way | ((under_h0 >= under_h1) & (under_h0 > 0)))
