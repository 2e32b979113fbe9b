"""What a Results section says of its methods, each thing once."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from prereg.analysis.exhibits import Exhibits
from prereg.methods.pictures import Groups
from prereg.methods.shared.variances import VARIANCES_RULE
from prereg.methods.weighted_means import SKEW_RULE
from prereg.plan.describe import describe_corrections, describe_stopping, describe_thresholds
from prereg.plan.describe.hypotheses import only_for
from prereg.plan.stopping import Fixed, Sequential
from prereg.report.blocks import evidence_words as words
from prereg.report.blocks import numbers
from prereg.report.blocks.document import Paragraph
from prereg.report.blocks.text import Text, Words, em, sentences, text
from prereg.report.documents.collection import order_sentence, stop_sentence
from prereg.report.documents.reported import NOTABLE_ERROR, Reported, rows_in_a_cell
from prereg.report.documents.sensitivity import other_priors
from prereg.report.documents.study import ReportedStudy
from prereg.version import __version__
from prereg.words import listed, sentence

NOMINAL = text(
    "Because the sample size depended on the data, those intervals and the ",
    em("p"),
    " values marked as nominal, which assume a fixed sample size, are descriptive only.",
)
BRANCHES = "Where the plan registered other analyses (branches) for stated conditions, we say which one applied."
WRITTEN = {
    "cauchy": ("Cauchy", "their centre and scale"),
    "student_t": ("t", "their centre and scale"),
    "normal": ("normal", "their mean and SD"),
    "half_normal": ("half-normal", "their SD"),
    "uniform": ("uniform", "their bounds"),
}
UNCORRECTED = {
    VARIANCES_RULE: "We assumed equal variances, as separate ones changed the standard error by less"
    " than the registered limit of 10%.",
    SKEW_RULE: "No correction for skewed scores (Hall, 1992) was made, as skew inflated the t value by less than the"
    " registered limit of 10%.",
}
ANOVA_OR_FIT = re.compile(r"(the analysis of variance) where the design is balanced, and otherwise from (.*?\)\.)")
CONDITIONAL = re.compile(r"\b[Ii]f\b")
PAST = {"is": "was", "are": "were", "has": "had", "have": "had", "takes": "took", "gives": "gave", "keeps": "kept"}
PAST |= {"compares": "compared", "lacks": "lacked", "estimates τ,": "estimated τ,", "tests the": "tested the"}
SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z])")


def methods_paragraphs(study: ReportedStudy) -> Iterator[Paragraph]:
    """The registration and the stop; the tests and how they were decided; the priors and the checks."""
    parts = (_registration(study), _decisions(study.findings), _tests(study), _priors(study))
    return (Paragraph(said) for part in parts if (said := sentences(*part)))


def _registration(study: ReportedStudy) -> Iterator[Words | None]:
    plan, state = study.plan, study.state
    registered = f"The analyses were run by the software prereg (version {__version__}) from a machine-readable plan"
    if state.versions:
        lock = state.versions[0]
        registered += f", locked on {lock.at.day} {lock.at:%B %Y} (SHA-256 hash {lock.plan_hash})"
    yield f"{registered}."
    if isinstance(plan.stopping, Fixed):
        yield "The sample size was fixed in advance."
    elif isinstance(plan.stopping, Sequential):
        yield f"The registered design was sequential. {describe_stopping(plan)}"
    yield from (stop_sentence(state, plan), order_sentence(state))


def _decisions(findings: Sequence[Reported]) -> Iterator[Words | None]:
    if classical := [found.id for found in findings if found.hypothesis.decide]:
        which = (
            "Each hypothesis was"
            if len(classical) == len(findings)
            else f"{listed(classical)} {'were' if classical[1:] else 'was'}"
        )
        beside = ", and any Bayes factor is for comparison" * any(
            found.hypothesis.h1 for found in findings if found.hypothesis.decide
        )
        yield f"{which} decided by the registered rule that is given with its result{beside}."
    yield _notation(findings)
    by_factor = [found for found in findings if found.hypothesis.by_bayes_factor]
    if len(thresholds := {found.hypothesis.thresholds for found in by_factor}) == 1:
        yield words.typeset(describe_thresholds(*thresholds))


def _tests(study: ReportedStudy) -> Iterator[Words | None]:
    findings = study.findings
    yield from _once(
        findings, ((found, said) for found in findings for said in _methods(found, study.exhibits[found.id]))
    )
    yield from describe_corrections(study.plan)
    yield BRANCHES if any(hypothesis.instead for hypothesis in study.plan.hypotheses) else None
    if any(
        each.result.rows > each.result.n and isinstance(study.exhibits[each.id].picture, Groups) for each in findings
    ):
        yield "Where a participant has several values in a condition, means and SDs are of the participants' means."
    yield "Observed effects are given with frequentist 95% confidence intervals (CI)."
    if any(found.result.classical and found.result.classical.nominal for found in findings):
        yield NOMINAL
    elif any(found.result.classical and found.hypothesis.by_bayes_factor for found in findings):
        yield text("Where a Bayes factor decides, the ", em("p"), " value is for comparison.")
    if any(" minus " in found.parameter for found in findings):
        yield "A difference is the first-named condition minus the second."


def _methods(found: Reported, exhibits: Exhibits) -> list[str]:
    """Its sentences, without any on a Bayes factor or a prior that it does not have."""
    hypothesis = found.hypothesis
    # What a test does only if the data break an assumption is said with the result, where that happened.
    rules = hypothesis.test.describe_rules(found.shape)
    is_corrected = found.result.corrected_for or any(split.corrected_to for split in exhibits.splits.values())
    unneeded = [] if is_corrected or found.result.status == "not_computable" else rules
    own = [*(rule for rule in rules if not CONDITIONAL.search(rule)), *filter(None, map(UNCORRECTED.get, unneeded))]
    method = " ".join([found.said(lambda test: test.methods_sentence()), *own])
    if found.result.classical and not is_corrected and not found.result.splits:
        method = ANOVA_OR_FIT.sub(r"\1." if exhibits.is_anova else r"\2", method)
    lacking = "Bayes factor|prior" if hypothesis.h1 is None else "Bayes factor" if hypothesis.aim == "estimate" else ""
    if hypothesis.aim == "estimate":
        method = re.sub("The Bayes factor (is|takes)", r"The posterior \1", method)
    said = SENTENCE_END.split(in_the_past(method).strip())
    return [each for each in said if each and not (lacking and re.search(lacking, each))]


def in_the_past(method: str) -> str:
    """A test describes itself in the present tense, as a plan needs it."""
    return re.sub(rf"(?<= )({'|'.join(PAST)})(?= )", lambda verb: PAST[verb[0]], method)


def _once(findings: Sequence[Reported], statements: Iterable[tuple[Reported, str]]) -> Iterator[Text]:
    """Each sentence once, with the hypotheses that it is about unless it is about all."""
    users: dict[str, list[str]] = {}
    for found, said in statements:
        users.setdefault(said, []).append(found.id)
    for ids, alike in groupby(users, users.__getitem__):
        first, *rest = alike
        first = first if len(ids) == len(findings) else only_for(ids, first)
        yield words.typeset(" ".join((first, *rest)))


def _notation(findings: Sequence[Reported]) -> Text | None:
    if not (tested := [found for found in findings if found.hypothesis.has_bayes_factor]):
        return None
    plain, greater, less = (words.Notation.towards(side) for side in (None, "greater", "less"))
    directed = text("An alternative that allows only a positive or only a negative effect is written ", greater.h1)
    two_sided = [found.id for found in tested if found.is_two_sided_beside]
    return sentences(
        text("The Bayes factor ", plain.bf10, " is how many times more likely the data are under the alternative"),
        text("hypothesis, ", plain.h1, ", than under the null hypothesis, ", plain.h0, ", and ", plain.bf01),
        "is its inverse.",
        text(directed, " or ", less.h1, ", as in ", greater.bf10, ".")
        if any(each.hypothesis.side for each in tested)
        else None,
        only_for(two_sided, "The Bayes factor is two-sided, although the prediction had a direction.")
        if two_sided
        else None,
    )


def _priors(study: ReportedStudy) -> Iterator[Words | None]:
    findings = study.findings
    own = [found.hypothesis for found in findings if found.hypothesis.h1]
    families = {prior.family for hypothesis in own for prior in (hypothesis.prior, *hypothesis.robustness)}
    if written := [f"{name} priors with {keys}" for family, (name, keys) in WRITTEN.items() if family in families]:
        yield words.typeset(f"We write {listed(written)}.")
    if "g" in families:
        yield words.typeset("The scale of a g prior is relative to the residual SD.")
    if scaled := [found for found in findings if found.scales_by_cell(found.hypothesis.h1)]:
        yield words.typeset(rows_in_a_cell(has_items=any(study.exhibits[found.id].items for found in scaled)))
    yield from _once(findings, ((found, said) for found in findings for said in _of_own_priors(found)))
    yield from _once(findings, ((found, said) for found in findings if (said := _checks(found))))
    if (error := max((found.result.error or 0 for found in findings), default=0)) >= NOTABLE_ERROR:
        yield text("The estimated numerical error was at most ", numbers.number(error, 1), " in any log Bayes factor.")


def _of_own_priors(found: Reported) -> Iterator[str]:
    """The authors' reason for the prior; and the other priors, where no table names them."""
    if not (prior := found.hypothesis.h1):
        return
    others = other_priors(found) if found.hypothesis.decide else []
    if prior.justification or others:
        on = f" on {found.prior_symbol}" if found.hypothesis.null is not None and prior.family != "g" else ""
        used = f"We used {'the prior ' * (prior.family != 'g')}{found.prior_name(prior)}{on}."
        yield f"{used} {sentence(' '.join(prior.justification.split()))}" if prior.justification else used
    if others:
        yield f"The other priors were {listed((each.label for each in others), most=12)}."


def _checks(found: Reported) -> str | None:
    result = found.result
    checks = {
        "under other priors": result.robust is not None,
        "under each combination of the registered alternatives": result.multiverse,
        f"with each {found.unit.one} left out in turn": result.influence and result.influence.checked,
    }
    done = [check for check, applies in checks.items() if applies]
    return f"We checked robustness by repeating the analysis {listed(done)}." if done else None
