"""Page one of Stage 2: whether the study followed its plan, what the record proves, and a line for each hypothesis."""

import math
from collections.abc import Iterator, Sequence

from prereg.plan.model import Plan
from prereg.record.results import StudyState, Verification
from prereg.report.blocks import numbers
from prereg.report.blocks.document import LINE_LENGTH, Band, Block, Callout, Facts, Paragraph, Table, facts
from prereg.report.blocks.evidence_words import Notation
from prereg.report.blocks.text import Words, code, sentences, strong, text
from prereg.report.blocks.verdicts import moment
from prereg.report.documents.collection import order_callout, stop_sentence
from prereg.report.documents.deviations import headline
from prereg.report.documents.provenance import hashes
from prereg.report.documents.reported import Reported
from prereg.report.documents.verification import SIMULATED, failure

# A page holds about this many lines of a table.
LINES = 68


def status_blocks(state: StudyState, plan: Plan, verification: Verification | None) -> Iterator[Block]:
    """How the study stands. `verification` is `None` in a dry run."""
    if state.simulated:
        yield SIMULATED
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
    yield from order_callout(state)
    lock, more = state.versions[0], "(More at the end.)" * (len(verification.not_proven) > 1)
    merges = sum(event.kind == "merge" for event in state.timeline)
    yield from facts(
        ("Plan locked", f"{moment(lock.at)}, by the authors' clock"),
        ("Data collection", _collection(state, plan)),
        ("Merged copies", "Another copy's history was merged into this record: see the timeline." if merges else None),
        ("What is proven", sentences(*verification.proven) or "Nothing."),
        ("What is not", sentences(*verification.not_proven[:1], more)),
        ("Lab standard", plan.standard.label if plan.standard else None),
        *hashes(state.versions, state.record_hash),
    )


def _collection(state: StudyState, plan: Plan) -> str:
    if not state.arrived:
        return "No data have arrived."
    return f"{stop_sentence(state, plan)} In all, {plan.unit.counted(state.arrived)} arrived.".strip()


def reading_guide(findings: Sequence[Reported]) -> Iterator[Paragraph]:
    """For a reader who has never met a Bayes factor, by way of the first one in the table."""
    weighed = [found for found in findings if found.result.log_bf10 is not None]
    parts: list[Words] = []
    if weighed:
        found = min(weighed, key=lambda each: (not each.hypothesis.by_bayes_factor, each.result.role != "confirmatory"))
        notation, log = found.notation, found.result.log_bf10
        assert log is not None
        directed = text(", or ", Notation("+").h1, " or ", Notation(numbers.MINUS).h1, " where it has a direction")
        parts += [
            "A Bayes factor (BF) compares how well two accounts predicted the data:",
            "an effect either way"
            if all(not each.hypothesis.side for each in weighed) and any(each.is_two_sided_beside for each in weighed)
            else "the authors' prediction",
            text("(", Notation().h1, directed if any(each.hypothesis.side for each in weighed) else None, ")"),
            text("and its rival (", notation.h0, f"). For {found.id}, ", notation.bayes_factor(log), " means that"),
            text(notation.likelihood(log), "."),
        ]
        if notation.for_h1 and notation.for_h0:
            parts += [
                "A result is inconclusive unless it reaches the threshold that the plan set: here",
                text(numbers.number(notation.for_h1, 6), " for ", notation.h1, " or"),
                text(numbers.number(notation.for_h0, 6), " for ", notation.h0, "."),
            ]
    if any(found.hypothesis.decide for found in findings):
        parts.append("Where the plan registered another rule, such as a p value, that rule alone gives the conclusion.")
    if any(found.result.observed for found in findings):
        parts.append("An observed effect is that in the data, with its classical confidence interval (CI).")
    if any(found.result.classical and found.result.classical.nominal for found in findings):
        parts.append("That interval and a nominal p assume a fixed sample size, so here they only describe the data.")
    if parts:
        yield Paragraph(sentences(strong("How to read this."), *parts), "note")


def fits_a_page(title: str, byline: str, blocks: Sequence[Block]) -> bool:
    """By an estimate of the lines that they take, which errs on the long side."""
    heading = 4 + _lines(title, 0.6 if len(title) > 140 else 0.42) * (1.4 if len(title) > 140 else 2)
    return heading + 1.2 * _lines(byline) + sum(map(_height, blocks)) <= LINES


def _lines(words: Words, share: float = 1) -> int:
    return sum(math.ceil(len(line) / (LINE_LENGTH * share)) for line in str(words).split("\n"))


def _height(block: Block) -> float:
    match block:
        case Callout(_, _, lines):
            return 3.8 + sum(1.13 * _lines(line, 0.92) + 0.3 for line in lines)
        case Facts(pairs):
            return 1 + sum(1.1 * _lines(value, 0.8) + 0.3 for _, value in pairs)
        case Table():
            shares = [0.9 * width / 100 for width in block.widths]
            tallest = (1 if isinstance(row, Band) else max(map(_lines, row.cells, shares)) for row in block.rows)
            return 4.5 + _lines(block.note) + sum(lines + 0.55 for lines in tallest)
        case Paragraph(words, kind):
            return 0.6 + (_lines(words) if kind == "note" else 1.3 * _lines(words, 0.85))
    return 0
