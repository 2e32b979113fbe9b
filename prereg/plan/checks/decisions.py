"""Whether each decision rule has what it needs, and whether the hypotheses can be decided in some order."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from prereg.keys.base import Fault, KeyPath
from prereg.keys.shape import Shape
from prereg.plan.conditions import hypotheses_in
from prereg.plan.decision import ByP
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.plan.stopping import Sequential
from prereg.words import figure, listed

LONGEST_WAIT = 20


def rule_faults(hypothesis: Hypothesis) -> Iterator[Fault]:
    """What is wrong with the way in which one branch of a hypothesis is decided."""
    rule, test = hypothesis.decide, hypothesis.test
    for key in ("rough_maximum", "robustness", "prior_odds", "probabilities") if hypothesis.h1 is None else ():
        if getattr(hypothesis, key):
            yield Fault((key,), f"{key} needs a prior, and there is no h1.", f"Add h1, or remove {key}.")
    if rule is None:
        return
    if hypothesis.aim == "estimate":
        yield Fault(("decide",), "With aim: estimate there is nothing to decide.", "Remove decide, or aim.")
    elif hypothesis.alpha and not test.has_p_value:
        yield Fault(("decide",), f"There is no p value for {test.describe()}.", "Decide by the Bayes factor.")
    elif isinstance(rule, ByP) and hypothesis.p_side and not test.parameter.directional:
        yield Fault(("decide", "direction"), f"This {test.type} test has no direction.", "Remove direction.")
    elif hypothesis.bounds:
        yield from (fault.under("decide") for fault in _bound_faults(hypothesis, *hypothesis.bounds))
    if hypothesis.uses_posterior and hypothesis.prior.point is not None:
        yield Fault(("h1",), "No data can move a point prior, so its posterior decides nothing.", "Give it a spread.")


def effect_faults(hypothesis: Hypothesis, shape: Shape) -> Iterator[Fault]:
    """A rule on the size of a model's effect needs that effect to be one number, which depends on the columns."""
    test = hypothesis.test
    if hypothesis.bounds and hypothesis.null is None and test.bounded_parameter and not test.can_be_pooled(shape):
        cause = "These values are about one difference or slope, so each tested factor needs two known levels."
        yield Fault(("decide", hypothesis.bounds[0]), cause, "Name the two under levels, or test a contrast.")


def _bound_faults(hypothesis: Hypothesis, key: str, bounds: tuple[float | None, ...]) -> Iterator[Fault]:
    parameter, null = hypothesis.test.bounded_parameter, hypothesis.null or 0
    if parameter is None:
        cause = f"This {hypothesis.test.type} test has no single parameter to hold against these values."
        yield Fault((key,), cause, "Test one effect, as in a contrast, two proportions or a coefficient.")
    elif not all(parameter.lower < bound < parameter.upper for bound in bounds if bound is not None):
        ends = f"{figure(parameter.lower)} and {figure(parameter.upper)}"
        yield Fault((key,), f"These values must lie strictly between {ends}.", f"Give them as {parameter.name}.")
    elif key != "by" and not (bounds[0] or 0) <= null <= (bounds[1] or 0):
        cause = f"These are the effects too small to matter, but they leave out no effect ({figure(null)})."
        yield Fault((key,), cause, "Put the null value between them.")


def decision_faults(plan: Plan) -> Iterator[Fault]:
    """What is wrong with how the hypotheses depend on each other, with the corrections, and with the spending."""
    for position, hypothesis in enumerate(plan.hypotheses):
        yield from (fault.under("hypotheses", position) for fault in _of_hypothesis(hypothesis, plan))
    yield from _correction_faults(plan)
    yield from _circle_faults(plan)
    if isinstance(stopping := plan.stopping, Sequential):
        by_p = [each.id for each in plan.hypotheses if any(branch.alpha for branch in each.branches)]
        if by_p and not stopping.spending:
            cause = f"{by_p[0]} is decided by a classical test, whose error rate grows with every look."
            yield Fault(("stopping",), cause, "Add spending: obrien_fleming, pocock or bonferroni.")
        if stopping.spending and not by_p:
            cause = "No p value or confidence interval decides a hypothesis, so there is no alpha to spend."
            yield Fault(("stopping", "spending"), cause, "Remove spending.")


def _of_hypothesis(hypothesis: Hypothesis, plan: Plan) -> Iterator[Fault]:
    by_id = plan.by_id
    named: list[tuple[KeyPath, str]] = [(("after", at), name) for at, name in enumerate(hypothesis.after or ())]
    named += [(path, name) for path, condition in hypothesis.conditions for name in hypotheses_in(condition)]
    for path, name in named:
        if not (other := by_id.get(name)):
            yield plan.unknown_id(path, name)
        elif other.aim == "estimate":
            yield Fault(path, f"{name} only estimates, so it is never settled.", "Name a hypothesis that is tested.")
        elif other.per_split and not hypothesis.per_split:
            yield Fault(path, f"{name} has no result for the study as a whole.", "Add per_split here too.")
        elif other.test.pools and not hypothesis.test.pools:
            cause = f"{name} pools the splits, so it has no result within one, where {hypothesis.id} is tested too."
            yield Fault(path, cause, "Name a hypothesis that tests the data themselves.")
    if hypothesis.evidence and not any(branch.decide is None for branch in hypothesis.branches):
        yield Fault(("evidence",), "These thresholds are for a Bayes factor, and none decides here.", "Remove them.")
    if hypothesis.per_split and (hypothesis.test.pools or not plan.split_by):
        cause = "per_split needs split_by, and a test of the data themselves."
        yield Fault(("per_split",), cause, "Name the lab's column as split_by, or remove per_split.")
    is_pooled = any(each.test.pools == hypothesis.id for each in plan.hypotheses)
    for position, branch in enumerate(hypothesis.branches[1:]):
        if branch.test.pools != hypothesis.test.pools:
            cause = "A branch can't change which hypothesis is pooled, or whether one is."
            yield Fault(("instead", position, "test"), cause, "Make it a hypothesis of its own, with only_if.")
        elif is_pooled and _pooled_symbol(branch) != _pooled_symbol(hypothesis):
            cause = f"{hypothesis.id} is pooled, so each of its branches must estimate the same kind of effect."
            yield Fault(("instead", position, "test"), cause, "Use a test with the same parameter.")


def _pooled_symbol(hypothesis: Hypothesis) -> str | None:
    return parameter.symbol if (parameter := hypothesis.test.pooled_parameter) else None


def _correction_faults(plan: Plan) -> Iterator[Fault]:
    by_id, seen = plan.by_id, set()
    for number, correction in enumerate(plan.corrections or ()):
        alphas = set()
        for position, name in enumerate(correction.hypotheses):
            path = ("corrections", number, "hypotheses", position)
            if name not in by_id:
                yield plan.unknown_id(path, name)
            elif name in seen:
                yield Fault(path, f"{name} is in two families.", "Keep it in one.")
            elif not all(isinstance(branch.decide, ByP) for branch in by_id[name].branches):
                yield Fault(path, f"{name} is not decided by a p value.", "Take it out, or give it decide: {by: p}.")
            else:
                alphas |= {branch.alpha for branch in by_id[name].branches}
            seen.add(name)
        if len(alphas) > 1:
            mend = "Give each the alpha of the whole family: the correction does the dividing."
            yield Fault(("corrections", number), "The hypotheses of this family have different alphas.", mend)


def _circle_faults(plan: Plan) -> Iterator[Fault]:
    waits = {hypothesis.id: plan.waits_on(hypothesis) for hypothesis in plan.hypotheses}
    depths: dict[str, int] = {}
    try:
        for name in TopologicalSorter(waits).static_order():
            depths[name] = max((depths[other] + 1 for other in waits.get(name, ())), default=0)
    except CycleError as error:
        circle = error.args[1][:0:-1]
        through = f", through {listed(circle[1:])}" if len(circle) > 1 else ""
        mend = "Let it depend only on hypotheses that can be decided before it, and outside its family of corrections."
        yield Fault(("hypotheses", list(waits).index(circle[0])), f"{circle[0]} waits on itself{through}.", mend)
    if max(depths.values(), default=0) > LONGEST_WAIT:
        cause = f"More than {LONGEST_WAIT} hypotheses wait on each other in a row."
        yield Fault(("hypotheses",), cause, "Shorten the chain.")
