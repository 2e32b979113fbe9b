"""Everything that is reported of one hypothesis on one set of data."""

from prereg.analysis.beside import better_suited, branch_reason, other_branches, variants, with_values
from prereg.analysis.fit import Fit
from prereg.analysis.fits import Fits
from prereg.analysis.results import HypothesisResult, Status
from prereg.analysis.sample import Sample, group_members
from prereg.methods.base import Concern
from prereg.table import Table
from prereg.words import listed, sentences

SINGULAR = "The fit behind the p value is singular, with a random effect's SD at 0 or a correlation at ±1."


def hypothesis_result(sample: Sample, fits: Fits, end: int, common: Table, stops_optionally: bool) -> HypothesisResult:
    """On the first `end` rows, which the common steps made into `common`. Looks and splits are left out."""
    registered = sample.hypothesis
    fit = fits[registered.id]
    hypothesis, table, weight, statistic = fit.hypothesis, fit.table, fit.weight, fit.statistic
    test, h1, taken = hypothesis.test, hypothesis.built_h1, sample.in_branch(fit.branch)
    accounts = taken.pipeline.prepared(end).accounts if hypothesis.steps else ()
    prepared, robustness, classical = taken.prepared(end), tuple(fit.robustness), fit.classical
    concerns = list(test.concerns(table, h1)) if statistic else []
    if statistic and hypothesis.alpha and statistic.is_singular:
        concerns.append(Concern(SINGULAR))
    status, note = _status(fit, fits, common)
    if classical and stops_optionally and not hypothesis.alpha:
        classical = classical.model_copy(update={"nominal": True})
    others = tuple(variants(fit))
    tried = [] if hypothesis.alpha else [one.evidence for one in robustness] + [one.evidence for one in others]
    suited = [found for concern in concerns for found in better_suited(fit, concern)]
    return HypothesisResult(
        **dict(weight),
        id=hypothesis.id,
        role=hypothesis.role,
        status=status,
        note=note,
        advice=sentences(*(problem.mend for problem in fit.failure.problems)) or None if fit.failure else None,
        passed=_passes(fit) if hypothesis.role == "check" and not hypothesis.per_split else None,
        branch_reason=branch_reason(registered, fits, common),
        rows=len(table),
        group_sizes={name: int(rows.sum()) for name, rows in group_members(hypothesis, table).items()},
        left_out=prepared.people - table.people,
        rows_left_out=len(prepared) - len(table),
        error=None if fit.bayes_factor is None else float(fit.bayes_factor.error),
        posterior_probability=fit.posterior_probability,
        observed=fit.observed,
        estimate=fit.estimate,
        classical=classical,
        rivals=test.rivals(table, statistic, h1) if statistic and h1 else {},
        all_data=weight,
        robustness=robustness,
        variants=others,
        robust=all(evidence == weight.evidence for evidence in tried) if tried else None,
        warnings=tuple(concern.cause for concern in concerns if not concern.is_met),
        corrected_for=tuple(concern.in_words for concern in concerns if concern.is_met),
        beside=(*suited, *(() if hypothesis.per_split else other_branches(registered, fits))),
        listings=tuple(test.listings(table, statistic, h1)) if statistic else (),
        steps=accounts,
    )


def _status(fit: Fit, fits: Fits, common: Table) -> tuple[Status, str | None]:
    hypothesis, decisions = fit.hypothesis, fits.decisions
    if hypothesis.per_split:
        return "per_split", None
    if fit.failure:
        return "not_computable", sentences(*(problem.cause for problem in fit.failure.problems))
    if fit.measures.computed[0] != 1:
        return "not_computable", "These data give no p value."
    if failed := [name for name in hypothesis.requires if not _passes(fits[name])]:
        return "untested", f"It requires {' and '.join(failed)}, which did not pass."
    if waiting := [name for name in hypothesis.after or () if not decisions.has_been_settled(name)[0]]:
        verb = "has" if len(waiting) == 1 else "have"
        return "untested", f"It comes after {listed(waiting)}, which {verb} not been settled."
    if hypothesis.only_if and not decisions.applies(hypothesis.id)[0]:
        return "untested", f"It is tested only if {with_values(hypothesis.only_if, common)}, which is not so."
    return "tested" if hypothesis.aim == "test" else "estimated", None


def _passes(check: Fit) -> bool:
    return check.weight.evidence == check.hypothesis.passes_on
