"""How a plan stands to its standard. Both lists are derived from the plan, so a lock can't misstate them."""

from collections.abc import Iterator, Sequence

from prereg.keys.base import Fault, Model
from prereg.keys.prior_words import prior_label
from prereg.plan.decision import ByBayesFactor, ByInterval, ByP, ByPosterior, Thresholds
from prereg.plan.describe import describe_step, missing_prose
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.plan.standard import Requirements, Standard
from prereg.steps import Step
from prereg.steps.base import shown
from prereg.words import listed


class Override(Model):
    """A place where a plan departs from its standard."""

    what: str
    """The part of the plan, such as "step trim"."""
    standard: str
    """What the standard has."""
    plan: str
    """What the plan has."""
    reason: str | None = None
    """The reason that the plan gives."""


def overrides(plan: Plan) -> tuple[Override, ...]:
    """Each place where the plan departs from its standard."""
    if not (standard := plan.standard):
        return ()
    kinds = (_step_overrides, _threshold_overrides, _rule_overrides, _own_priors)
    return tuple(override for kind in kinds for override in kind(plan, standard))


def unmet(plan: Plan) -> Iterator[Fault]:
    """The requirements that the plan fails."""
    if not (standard := plan.standard):
        if plan.extends:
            yield Fault(("extends",), "The standard that it names is not written in.", "Load the plan from its file.")
        elif plan.without:
            yield Fault(("without",), "without leaves out steps of a standard, and there is none.", "Add extends.")
        return
    yield from changed_required_steps(plan.steps, standard)
    yield from (_required(standard, fault) for fault in _unmet(plan, standard.requirements))


def changed_required_steps(steps: Sequence[Step], standard: Standard) -> Iterator[Fault]:
    """A fault for each required step of the standard that is changed or left out."""
    for shared in standard.steps:
        if shared.id in standard.requirements.steps and not _same(shared, _counterpart(shared, steps)):
            mend = "Neither change it nor leave it out."
            yield _required(standard, Fault(("steps",), f"its step {shared.id} as it stands", mend))


def _required(standard: Standard, fault: Fault) -> Fault:
    """The fault's cause is what follows "requires"."""
    cause = f"The standard {standard.name} (version {standard.version}) requires {fault.cause}."
    return Fault(fault.path, cause, fault.mend)


def _unmet(plan: Plan, required: Requirements) -> Iterator[Fault]:
    for position, hypothesis in enumerate(plan.hypotheses):
        if hypothesis.role == "confirmatory":
            found = (fault for branch in hypothesis.branches for fault in _unmet_by(branch, required))
            for fault in dict.fromkeys(found):
                inherited = fault.path == ("evidence",) and hypothesis.evidence == plan.evidence
                yield fault if inherited else fault.under("hypotheses", position)
    by_p = [each.id for each in plan.hypotheses if each.role == "confirmatory" and isinstance(each.decide, ByP)]
    if required.correction and len(by_p) > 1 and (loose := [name for name in by_p if not plan.family_of(name)]):
        yield Fault(("corrections",), "a correction for multiple tests", f"Add {listed(loose)} under corrections.")
    if required.min_n and min(plan.stopping.sizes, default=0) < required.min_n:
        yield Fault(("stopping",), f"a sample of at least {required.min_n:,}", "Set n or min_n to at least that.")
    if required.collected_at and not plan.data.collected_at:
        yield Fault(("data",), "collected_at", "Name the datetime column that says when each row was collected.")
    for gap in missing_prose(plan) if required.prose else ():
        yield Fault(gap.path, f"all the prose of Stage 1, but {gap.cause[0].lower()}{gap.cause[1:-1]}", gap.mend)


def _unmet_by(hypothesis: Hypothesis, required: Requirements) -> Iterator[Fault]:
    if required.check and not hypothesis.requires:
        mend = f"Add a hypothesis with role: check, and name it under requires in {hypothesis.id}."
        yield Fault(("requires",), "a check for every confirmatory hypothesis", mend)
    if hypothesis.aim != "test":
        return
    yield from _too_lax(hypothesis, required)
    if hypothesis.h1 is None:
        return
    tried = {prior.family.removeprefix("half_") for prior in (hypothesis.h1, *hypothesis.robustness)}
    for family in required.robustness_families:
        if family not in tried and family in hypothesis.test.parameter.families:
            yield Fault(("robustness",), f"a {family} prior for {hypothesis.id}", "Add one under robustness.")


def _too_lax(hypothesis: Hypothesis, required: Requirements) -> Iterator[Fault]:
    """A standard that sets a bar for any way of deciding admits only the ways that it sets one for."""
    rule, lowest = hypothesis.decide, required.min_probability
    bar = required.max_alpha if hypothesis.alpha else lowest if hypothesis.uses_posterior else required.min_threshold
    if bar is None:
        if required.min_threshold or required.max_alpha or lowest:
            mend = "Decide in a way for which the standard sets a requirement."
            yield Fault(("decide",), f"another way of deciding {hypothesis.id}", mend)
    elif hypothesis.alpha:
        if hypothesis.alpha > bar:
            yield Fault(("decide",), f"an alpha of at most {bar:g}", "Lower alpha, or raise the level.")
    elif isinstance(rule, ByPosterior | ByInterval):
        if (rule.probability if isinstance(rule, ByPosterior) else rule.level) < bar:
            yield Fault(("decide",), f"a probability of at least {bar:g}", "Raise it.")
    elif min(hypothesis.thresholds.h1, hypothesis.thresholds.h0) < bar:
        yield Fault(("evidence",), f"thresholds of at least {bar:g}", "Raise them.")


def _counterpart(shared: Step, steps: Sequence[Step]) -> Step | None:
    return next((step for step in steps if step.id == shared.id), None)


def _same(shared: Model, own: Model | None) -> bool:
    """Apart from prose, and from corrected defaults, which are written into a plan but not into its standard."""
    unset = {default.key for default in shared.corrected_defaults() if getattr(shared, default.key) is None}
    ignored = {"reason", "justification", *unset}
    return own is not None and own.model_dump(exclude=ignored) == shared.model_dump(exclude=ignored)


def _step_overrides(plan: Plan, standard: Standard) -> Iterator[Override]:
    for shared in standard.steps:
        what, own = f"step {shared.id}", _counterpart(shared, plan.steps)
        if own is None:
            reason = (plan.without or {}).get(shared.id or "")
            yield Override(what=what, standard=describe_step(shared), plan="Left out.", reason=reason)
        elif not _same(shared, own):
            reason = own.reason if own.reason != shared.reason else None
            done = describe_step(own.model_copy(update={"reason": None}))
            yield Override(what=what, standard=describe_step(shared), plan=done, reason=reason)
    theirs = [str(step.id) for step in standard.steps if _counterpart(step, plan.steps)]
    if (ours := [step.id for step in plan.steps if step.id in theirs]) != theirs:
        yield Override(what="the order of steps", standard=", ".join(theirs), plan=", ".join(map(str, ours)))


def _threshold_overrides(plan: Plan, standard: Standard) -> Iterator[Override]:
    if not (shared := standard.evidence):
        return
    if plan.evidence and plan.evidence != shared:
        yield Override(what="thresholds", standard=_label(shared), plan=_label(plan.evidence))
    for hypothesis in plan.hypotheses:
        if hypothesis.evidence not in (None, plan.evidence, shared):
            what = f"thresholds of {hypothesis.id}"
            yield Override(what=what, standard=_label(shared), plan=_label(hypothesis.thresholds))


def _rule_overrides(plan: Plan, standard: Standard) -> Iterator[Override]:
    """Confirmatory tests that are decided otherwise than by the standard's rule, or than by its thresholds."""
    if not (standard.decide or standard.evidence):
        return
    shared = standard.decide or ByBayesFactor(by="bayes_factor")
    for hypothesis in plan.hypotheses:
        own = hypothesis.decide or ByBayesFactor(by="bayes_factor")
        if hypothesis.role == "confirmatory" and hypothesis.aim == "test" and own != shared:
            theirs, ours = (shown(rule.model_dump(exclude_none=True)) for rule in (shared, own))
            yield Override(what=f"decision on {hypothesis.id}", standard=theirs, plan=ours)


def _label(thresholds: Thresholds) -> str:
    return f"{thresholds.h1:g} for H1, {thresholds.h0:g} for H0"


def _own_priors(plan: Plan, standard: Standard) -> Iterator[Override]:
    """Confirmatory priors that are none of the standard's, where it has any of a family that would do."""
    for hypothesis in plan.hypotheses:
        families = hypothesis.test.parameter.families
        offered = {name: prior for name, prior in sorted(standard.priors.items()) if prior.family in families}
        is_offered = any(_same(prior, hypothesis.h1) for prior in offered.values())
        if hypothesis.role == "confirmatory" and hypothesis.h1 and offered and not is_offered:
            yield Override(
                what=f"prior of {hypothesis.id}",
                standard="; ".join(f"{name}: {prior_label(prior)}" for name, prior in offered.items()),
                plan=prior_label(hypothesis.h1),
                reason=hypothesis.h1.justification,
            )
