"""Page one of Stage 2: whether the study followed its plan, what the record proves, and a line for each hypothesis."""

from collections.abc import Iterator, Mapping, Sequence

from prereg.analysis.results import HypothesisResult
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.record.results import StudyState, Verification
from prereg.report.blocks import evidence_words as words
from prereg.report.blocks import numbers
from prereg.report.blocks.document import Band, Block, Callout, Paragraph, Row, Table, facts
from prereg.report.blocks.evidence_words import ROLES, Notation
from prereg.report.blocks.text import Words, code, em, join, sentences, shorten, strong, text
from prereg.report.blocks.verdicts import moment
from prereg.report.documents.deviations import headline
from prereg.report.documents.provenance import hashes
from prereg.report.documents.verification import failure

STOPS = {
    "evidence": "when the evidence met the registered threshold",
    "precision": "when the credible interval met the registered rule",
    "size": "on reaching the registered size",
}
Pair = tuple[Hypothesis, HypothesisResult]


def paired(plan: Plan, results: Sequence[HypothesisResult]) -> list[Pair]:
    """Each result with its hypothesis."""
    registered = {hypothesis.id: hypothesis for hypothesis in plan.hypotheses}
    return [(registered[result.id], result) for result in results]


def status_blocks(state: StudyState, plan: Plan, verification: Verification | None) -> Iterator[Block]:
    """How the study stands. `verification` is `None` in a dry run."""
    if verification is None:
        lines = ["The plan was run without its record. Nothing here counts as a registered result."]
        yield Callout("caution", "Dry run", lines)
        yield from facts(("Data", _collection(state, plan)), ("Plan hash", code(state.plan_hash)))
        return
    if verification.verdict == "failed":
        yield failure(verification)
    if state.deviations or verification.verdict != "failed":
        yield headline(state.deviations, interim=state.interim)
    if state.blind:
        lines = ["The plan keeps every result hidden until collection has ended, so this report shows none."]
        yield Callout("plain", "Blind, and not finished", lines)
    elif state.unavailable:
        yield Callout("plain", "No results", [state.unavailable])
    elif state.interim:
        yield Callout("plain", "Interim results", ["Collection has not ended, so none of these results is final."])
    lock, more = state.versions[0], "(More at the end.)" * (len(verification.not_proven) > 1)
    yield from facts(
        ("Plan locked", f"{moment(lock.at)}, by the authors' clock"),
        ("Data collection", _collection(state, plan)),
        ("What is proven", sentences(*verification.proven) or "Nothing."),
        ("What is not", sentences(*verification.not_proven[:1], more)),
        ("Lab standard", plan.standard.label if plan.standard else None),
        *hashes(state.versions, state.record_hash),
    )


def _collection(state: StudyState, plan: Plan) -> str:
    arrived = f"In all, {plan.unit.counted(state.arrived)} arrived."
    if not state.arrived:
        return "No data have arrived."
    if not (progress := state.progress):
        return arrived
    size = f"{plan.size_unit.counted(progress.count)} after exclusions"
    if progress.stopped_by:
        return f"The rule stopped it at {size}, {STOPS[progress.stopped_by]}. {arrived}"
    if state.ended:
        return f"The authors ended it at {size}. {arrived}"
    if progress.next_look is None:
        return f"Open-ended: the results use all data so far. {arrived}"
    return f"Under way: {size} so far, with the next look at {progress.next_look:,}. {arrived}"


def summary_table(caption: Words, pairs: Sequence[Pair], anchors: Mapping[str, str]) -> Table:
    """A line for each hypothesis, by role, linked to its section where it has an anchor."""
    rows: list[Row | Band] = []
    for role, title in ROLES.items():
        if chosen := [(hypothesis, result) for hypothesis, result in pairs if result.role == role]:
            rows += [Band(title), *(_line(*pair, anchors.get(pair[0].id, "")) for pair in chosen)]
    header: list[Words] = ["Hypothesis", em("n"), "Bayes factor", "Conclusion", "Estimate [95% interval]"]
    return Table(caption, header, rows, (33, 7, 19, 19, 22), (1,))


def _line(hypothesis: Hypothesis, result: HypothesisResult, anchor: str) -> Row:
    notation = Notation.of(hypothesis)
    name = text(strong(hypothesis.id), " ", shorten(hypothesis.claim or "", 150))
    evidence: list[Words] = [notation.bayes_factor(result.log_bf10)]
    if result.all_data.evidence != result.evidence:
        evidence.append(text(em("all data: "), notation.bayes_factor(result.all_data.log_bf10)))
    fragile = em("depends on the prior") if result.robust is False and result.status == "tested" else None
    why = em("a check that it requires did not pass") if result.status == "untested" else None
    conclusion = join("\n", (strong(notation.outcome(result)), why or fragile))
    estimate = words.estimate(result.estimate, hypothesis.test.parameter.symbol)
    return Row([name, f"{result.n:,}", join("\n", evidence), conclusion, estimate], link=anchor)


def reading_guide(pairs: Sequence[Pair]) -> Iterator[Paragraph]:
    """For a reader who has never met a Bayes factor, by way of the first one in the table."""
    tested = sorted((pair for pair in pairs if pair[1].log_bf10 is not None), key=lambda p: p[1].role != "confirmatory")
    if not tested:
        return
    hypothesis, result = tested[0]
    assert result.log_bf10 is not None
    notation = Notation.of(hypothesis)
    signs = {Notation.of(each).sign for each, _ in tested}
    directed = text(", or ", Notation("+").h1, " or ", Notation(numbers.MINUS).h1, " where it has a direction")
    needed = [numbers.number(threshold, 6) for _, threshold in hypothesis.thresholds]
    guide = text(
        strong("How to read this. "),
        "A Bayes factor (BF) compares how well two accounts predicted the data: the authors' prediction (",
        text(Notation().h1, None if signs == {"1"} else directed, ") and its rival (", notation.h0, "). "),
        text(f"For {hypothesis.id}, ", notation.bayes_factor(result.log_bf10), " means that "),
        notation.likelihood(result.log_bf10),
        ". A result is inconclusive unless it reaches the threshold that the plan set: here ",
        text(needed[0], " for ", notation.h1, " or ", needed[1], " for ", notation.h0, ". "),
        "An estimate is the posterior median, with its central 95% credible interval.",
    )
    yield Paragraph(guide, "note")
