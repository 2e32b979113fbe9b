"""Results that stand beside the registered one: other branches, better-suited models and corrected defaults."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

from prereg.analysis.decisions import value_of
from prereg.analysis.fit import Fit
from prereg.analysis.fits import Fits
from prereg.analysis.results import Beside, BesideKind, HypothesisResult, Variant
from prereg.errors import InputError, NumericalError
from prereg.evidence import priors
from prereg.expressions.inspection import group_calls
from prereg.keys.priors import BasePrior
from prereg.methods.base import Concern
from prereg.plan.conditions import condition_in_words, facts_in
from prereg.plan.corrected import Unset
from prereg.plan.hypothesis import Hypothesis
from prereg.table import Table
from prereg.words import listed, sentences

NOTICEABLE = math.log(1.1)
"""A corrected default matters where it moves a Bayes factor or a p value by this much in the log."""
CANNOT_COMPUTE = (InputError, NumericalError)
"""An analysis beside the registered one that fails must not cost a study its result."""


class _CorePrior(BasePrior):
    """A prior of the numerical core, in the place of one that a plan writes."""

    core: Any

    @property
    def point(self) -> float | None:
        return float(self.core.value) if isinstance(self.core, priors.Point) else None

    def build(self) -> priors.Prior:
        return cast(priors.Prior, self.core)


def beside(other: Fit, registered: Fit, kind: BesideKind, analysis: str, reason: str) -> Beside:
    """Another fit's result, as it stands to the registered one."""
    classical, weight = other.classical, other.weight
    return Beside(
        **dict(weight),
        kind=kind,
        analysis=analysis,
        reason=reason,
        p=classical.p if classical else None,
        differs=(other.statistic is not None or kind != "branch") and weight.evidence != registered.weight.evidence,
    )


def without_result(fit: Fit) -> Fit:
    """In the place of an analysis that failed."""
    return Fit(fit.hypothesis, fit.table.take(slice(0)), None, branch=fit.branch)


def as_corrected(corrected: Fit | None, registered: Fit, causes: list[Unset], is_unknown: bool) -> Iterator[Beside]:
    """The result under corrected defaults, if it matters. Without one, the data give none, unless that `is_unknown`."""
    corrected = corrected or without_result(registered)
    causes = [one for one in causes if not _is_idle(one, registered)] or causes
    reason = sentences(*dict.fromkeys(one.default.reason for one in causes))
    of_counting = [one.path == ("stopping",) for one in causes]
    if registered.statistic and not corrected.statistic:
        lost = "The corrected result could not be computed." if is_unknown else "Corrected, these data give no result."
        reason = f"{reason} {lost}"
    result = beside(corrected, registered, "corrected_default", "the corrected default", reason)
    if any(of_counting) or _matters(result, registered):
        yield result.model_copy(update={"differs": False}) if is_unknown or all(of_counting) else result


def _is_idle(unset: Unset, fit: Fit) -> bool:
    """Whether the correction is a check of the data that these data pass, and so no reason for a difference."""
    test, table, own = fit.hypothesis.test, fit.table, fit.statistic
    if unset.default.corrected != "checked" or unset.part != test or own is None:
        return False
    checked = test.model_copy(update={unset.default.key: "checked"}).reduce(table)
    return (checked.classical(), checked.observed()) == (own.classical(), own.observed())


def with_corrected(result: HypothesisResult, corrected: Beside) -> HypothesisResult:
    """The corrected default takes the place of a better-suited result that says the same."""
    figures = corrected.log_bf10, corrected.p
    same = {one.reason for one in result.beside if one.kind == "better_suited" and (one.log_bf10, one.p) == figures}
    others = (one for one in result.beside if one.reason not in same)
    warnings = tuple(each for each in result.warnings if each not in same)
    return result.model_copy(update={"beside": (corrected, *others), "warnings": warnings})


def _matters(corrected: Beside, registered: Fit) -> bool:
    weight, classical = registered.weight, registered.classical
    if corrected.differs or corrected.n != weight.n or (corrected.log_bf10 is None) != (weight.log_bf10 is None):
        return True
    if not math.isclose(corrected.log_bf10 or 0, weight.log_bf10 or 0, rel_tol=0.01, abs_tol=NOTICEABLE):
        return True
    p_values = [max(p, 1e-4) for p in (corrected.p, classical.p if classical else None) if p is not None]
    return len(p_values) == 2 and abs(math.log(p_values[0] / p_values[1])) > NOTICEABLE


def better_suited(fit: Fit, concern: Concern) -> Iterator[Beside]:
    """The result of the model that a test's concern about its data points to, if it names one."""
    if concern.statistic is None or concern.is_met:
        return
    given = {"h1": concern.h1, "h0": concern.h0} if fit.hypothesis.h1 else {}
    changes = {key: _CorePrior(family="", core=prior) for key, prior in given.items() if prior}
    hypothesis = fit.hypothesis.model_copy(update=changes)
    with suppress(*CANNOT_COMPUTE):
        other = replace(fit, hypothesis=hypothesis, statistic=concern.statistic)
        if other.measures.computed[0] == 1:
            yield beside(other, fit, "better_suited", concern.analysis, concern.cause)


def variants(fit: Fit) -> Iterator[Variant]:
    """The evidence under each of the test's other settings of its remaining priors."""
    for label, test in fit.hypothesis.test.variants() if fit.bayes_factor else ():
        with suppress(*CANNOT_COMPUTE):
            hypothesis = fit.hypothesis.model_copy(update={"test": test})
            yield Variant(
                **dict(replace(fit, hypothesis=hypothesis, statistic=test.reduce(fit.table)).weight), label=label
            )


def other_branches(hypothesis: Hypothesis, fits: Fits) -> Iterator[Beside]:
    """What each branch that was not taken would have given."""
    taken = fits[hypothesis.id]
    for number, branch in enumerate(hypothesis.branches):
        if number == taken.branch:
            continue
        when = f"if {condition_in_words(hypothesis.instead[number - 1].when)}" if hypothesis.instead and number else ""
        reason = f"It is registered for use {when or 'where no branch applies'}."
        try:
            other = fits.in_branch(hypothesis.id, number)
            if other.failure and "singular" in hypothesis.fallbacks(number):  # A singular fit still has a result.
                other = replace(other, statistic=branch.test.reduce(other.table), failure=None)
            other = other.weighed()
        except CANNOT_COMPUTE:
            other = without_result(replace(taken, hypothesis=branch, branch=number))
        yield beside(other, taken, "branch", branch.test.describe(), reason)


def branch_reason(hypothesis: Hypothesis, fits: Fits, common: Table) -> str | None:
    """Why the hypothesis took the branch that it did, with the values behind that. `common` is the prepared table."""
    if not hypothesis.instead:
        return None
    taken = fits[hypothesis.id].branch
    if taken and hypothesis.instead[taken - 1].is_fallback:
        failures = (fits.fitted(hypothesis.id, earlier) for earlier in reversed(range(taken)))
        failure = next((fit.failure for fit in failures if fit), None)
        cause = f" {failure.problems[0].cause}" if failure else ""
        fallback = f"The fallback that was registered for this case (branch {taken}) was run in its place."
        return f"The planned analysis could not be used.{cause} {fallback}"
    if taken:
        return f"Branch {taken} was taken, because {with_values(hypothesis.instead[taken - 1].when, common)}."
    conditions = (branch.when for branch in hypothesis.instead)
    unmet = listed((f"that {with_values(condition, common)}" for condition in conditions), "or")
    return f"No branch was taken, because it is not the case {unmet}."


def with_values(condition: str, common: Table) -> str:
    """The condition in words, with the value of each summary in it."""
    calls = {call.text: call for fact in facts_in(condition) for call in group_calls(fact)}
    outermost = [text for text in calls if not any(text in other and text != other for other in calls)]
    numbers = [text for text in outermost if calls[text].name not in ("any", "all", "first", "last")]
    values = [f"{text} = {value_of(text, common):.4g}".replace("= nan", "is missing") for text in numbers]
    return condition_in_words(condition) + (f" (here {listed(values)})" if values else "")
