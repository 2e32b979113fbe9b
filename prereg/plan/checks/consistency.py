"""Whether the parts of a plan fit together. It needs the plan alone, so it serves for a stranger's too."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice

from prereg.expressions import check_expression
from prereg.keys.base import MOST_FAULTS, Fault, KeyPath
from prereg.keys.shape import Shape
from prereg.methods.base import StatisticalTest
from prereg.plan.checks.compliance import unmet
from prereg.plan.checks.decisions import decision_faults, effect_faults, rule_faults
from prereg.plan.checks.presentation import presentation_faults
from prereg.plan.checks.priors import prior_faults
from prereg.plan.conditions import condition_faults
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.plan.shapes import POOLED, shape_finder
from prereg.plan.stopping import PlannedStopping, Sequential
from prereg.steps import Step, check_steps, scripts_in
from prereg.words import COUNTS

MOST_UNIVERSES = 10_000


def faults(plan: Plan) -> list[Fault]:
    """Everything that would stop the plan from running."""
    return list(islice(_faults(plan), MOST_FAULTS))


def in_each_branch(hypothesis: Hypothesis, check: Callable[[Hypothesis], Iterable[Fault]]) -> Iterator[Fault]:
    """The faults of the hypothesis, and then those that only a branch has, placed in that branch."""
    registered, *others = hypothesis.branches
    yield from (known := list(check(registered)))
    for position, branch in enumerate(others):
        yield from (fault.under("instead", position) for fault in check(branch) if fault not in known)


def universes(steps: Iterable[Step]) -> int:
    """How many analyses the steps' alternatives combine into."""
    return math.prod(1 + len(step.alternatives) for step in steps)


def _faults(plan: Plan) -> Iterator[Fault]:
    def of_branch(hypothesis: Hypothesis) -> Iterator[Fault]:
        yield from prior_faults(hypothesis)
        yield from _role_faults(hypothesis, plan)
        yield from _pooling_faults(hypothesis, plan)
        yield from rule_faults(hypothesis)
        yield from _repeated_ids(("steps",), hypothesis.steps, "step", plan.steps)

    yield from _data_faults(plan)
    yield from _repeated_ids(("hypotheses",), plan.hypotheses, "hypothesis")
    yield from _repeated_ids(("steps",), plan.steps, "step")
    for position, hypothesis in enumerate(plan.hypotheses):
        yield from (fault.under("hypotheses", position) for fault in in_each_branch(hypothesis, of_branch))
    yield from decision_faults(plan)
    for path, step in plan.all_steps():
        for script in scripts_in([step]):
            if script.sha256 is None:
                yield Fault(path, f"The script {script.file} has no sha256.", "Load the plan from beside its script.")
    yield from list(_size_faults(plan)) or _column_faults(plan)
    yield from (fault.under("stopping") for fault in _stopping_faults(plan))
    yield from (fault.under("design_analysis") for fault in _design_faults(plan))
    yield from presentation_faults(plan)
    yield from unmet(plan)


def _data_faults(plan: Plan) -> Iterator[Fault]:
    data = plan.data
    yield from (fault.under("data") for fault in data.faults())
    if data.complete_when:
        _, found = check_expression(data.complete_when, data.shape(), condition=True)
        yield from (fault.under("data", "complete_when") for fault in found)
    if data.complete_after_days and not (data.participant and data.collected_at):
        cause = "The days are counted from each participant's first time of collection."
        yield Fault(("data", "complete_after_days"), cause, "Set data.participant and data.collected_at.")
    if plan.split_by:
        yield from data.shape().require(("split_by",), plan.split_by, ("category", "text", "number"))
        if plan.split_by == data.participant:
            yield Fault(("split_by",), "Each participant would be a study.", "Name a column such as the lab.")


def _repeated_ids(
    path: KeyPath, parts: Sequence[Hypothesis | Step], noun: str, earlier: Sequence[Step] = ()
) -> Iterator[Fault]:
    seen = {step.id for step in earlier}
    for position, part in enumerate(parts):
        if part.id is not None and part.id in seen:
            yield Fault((*path, position, "id"), f"Another {noun} has the id {part.id}.", "Give each its own.")
        seen.add(part.id)


def _size_faults(plan: Plan) -> Iterator[Fault]:
    cause = f"The alternatives combine into more than {MOST_UNIVERSES:,} analyses."
    mend = "Keep only those that you would defend."
    if (common := universes(plan.steps)) > MOST_UNIVERSES:
        yield Fault(("steps",), cause, mend)
        return
    for position, hypothesis in enumerate(plan.hypotheses):
        if common * max(universes(branch.steps) for branch in hypothesis.branches) > MOST_UNIVERSES:
            yield Fault(("hypotheses", position, "steps"), cause, mend)


def _column_faults(plan: Plan) -> Iterator[Fault]:
    tables = plan.data.further_shapes()

    def of_hypotheses(common: Shape) -> Iterator[Fault]:
        for position, hypothesis in enumerate(plan.hypotheses):
            start = POOLED if hypothesis.test.pools else common
            found = list(in_each_branch(hypothesis, partial(_hypothesis_column_faults, common=start, tables=tables)))
            for path, condition in hypothesis.conditions:
                found += [fault.under(*path) for fault in condition_faults(condition, common)]
            yield from (fault.under("hypotheses", position) for fault in found)

    common, found = check_steps(plan.steps, plan.data.shape(), tables, of_hypotheses)
    yield from (fault.under("steps") for fault in found)
    yield from of_hypotheses(common)


def _hypothesis_column_faults(hypothesis: Hypothesis, common: Shape, tables: dict[str, Shape]) -> Iterator[Fault]:
    def of_test(shape: Shape) -> Iterator[Fault]:
        found = [fault.under("test") for fault in hypothesis.test.faults(shape, hypothesis.side or hypothesis.p_side)]
        yield from found or effect_faults(hypothesis, shape)

    shape, found = check_steps(hypothesis.steps, common, tables, of_test)
    yield from (fault.under("steps") for fault in found)
    yield from of_test(shape)


def _role_faults(hypothesis: Hypothesis, plan: Plan) -> Iterator[Fault]:
    if hypothesis.passes_on and hypothesis.role != "check":
        yield Fault(("passes_on",), "passes_on is for a hypothesis whose role is check.", "Add role: check.")
    for position, name in enumerate(hypothesis.requires):
        if hypothesis.role == "check":
            yield Fault(("requires",), "A check can't require another.", "List both under the hypothesis they serve.")
            break
        if not (required := plan.by_id.get(name)):
            yield plan.unknown_id(("requires", position), name)
        elif required.per_split:
            yield Fault(("requires", position), f"{name} has no result for the study as a whole.", "Use only_if.")
        elif required.role != "check":
            yield Fault(("requires", position), f"The role of {name} is not check.", f"Give {name} role: check.")
    if hypothesis.test.parameter.null is None:
        cause = f"This {hypothesis.test.type} test has no single parameter to estimate."
        if hypothesis.aim == "estimate":
            yield Fault(("aim",), cause, "Remove aim.")
        if hypothesis.probabilities:
            yield Fault(("probabilities",), cause, "Remove probabilities.")
    elif hypothesis.aim == "estimate":
        for key, used in (
            ("role", hypothesis.role == "check"),
            ("prior_odds", hypothesis.prior_odds),
            ("rough_maximum" if hypothesis.rough_maximum else "robustness", hypothesis.robustness),
        ):
            if used:
                cause = f"With aim: estimate there is no Bayes factor, which this {key} needs."
                yield Fault((key,), cause, f"Remove {key}, or aim.")


def _pooling_faults(hypothesis: Hypothesis, plan: Plan) -> Iterator[Fault]:
    if not (name := hypothesis.test.pools):
        return
    if not plan.split_by:
        yield Fault(("test",), f"Pooling {name} needs split_by.", "Name the column that tells the studies apart.")
    if hypothesis.steps:
        yield Fault(("steps",), "A hypothesis that pools another has no steps of its own.", f"Move them to {name}.")
    if not (source := plan.by_id.get(name)):
        yield plan.unknown_id(("test",), name)
    elif not all(branch.test.can_be_pooled(shape_finder(plan)(branch)) for branch in source.branches):
        yield Fault(("test",), f"{name} gives no estimate for each study.", "Pool a test of one effect.")


def _stopping_faults(plan: Plan) -> Iterator[Fault]:
    stopping = plan.stopping
    counted = [plan.by_id.get(each.test.pools or "", each) for each in plan.monitored]
    if stopping.count == "per_group" and counted and not any(_has_groups(each.test) for each in counted):
        yield Fault(("count",), "No hypothesis that is counted compares groups.", "Use count: participants.")
    if stopping.sizes and stopping.count != "rows" and plan.unit == COUNTS:
        cause = "The data are already counted, so there are no participants to stop on."
        yield Fault(("design",), cause, "Use design: open, or supply one row for each participant and remove count.")
    for position, name in enumerate(stopping.monitor or ()) if isinstance(stopping, PlannedStopping) else ():
        if name not in plan.by_id:
            yield plan.unknown_id(("monitor", position), name)
    if not isinstance(stopping, Sequential):
        return
    if stopping.robust and stopping.precision:
        yield Fault(("robust",), "robust is about Bayes factors, and precision stops by intervals.", "Remove one.")
    for hypothesis in plan.monitored:
        if hypothesis.per_split:
            cause = f"{hypothesis.id} is tested in each split alone, so it has no one result to stop on."
            yield Fault(("monitor",), cause, "List a hypothesis that pools it under monitor, or use a fixed design.")
        elif stopping.precision and any(each.null is None or each.h1 is None for each in hypothesis.branches):
            lacking = "single parameter" if hypothesis.h1 else "prior"
            cause = f"{hypothesis.id} has no {lacking}, so it has no credible interval."
            yield Fault(("precision",), cause, "List only other hypotheses under monitor, or remove precision.")
        elif not stopping.precision and hypothesis.aim == "estimate":
            cause = f"{hypothesis.id} only estimates, so it has no Bayes factor to stop on."
            yield Fault(("monitor",), cause, "List only other hypotheses under monitor, or add precision.")


def _design_faults(plan: Plan) -> Iterator[Fault]:
    if not (design := plan.design_analysis):
        return
    settings = [(("sd",), design.sd), *((("effects", at), effect) for at, effect in enumerate(design.effects))]
    for path, setting in settings:
        for name in setting if isinstance(setting, dict) else ():
            if name not in plan.by_id:
                yield plan.unknown_id((*path, name), name)


def _has_groups(test: StatisticalTest) -> bool:
    return type(test).groups is not StatisticalTest.groups
