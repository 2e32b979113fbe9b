"""A reader's "what if" beside the registered results."""

from collections.abc import Iterator, Sequence

from prereg.analysis.results import Estimate, HypothesisResult, Weight
from prereg.analysis.what_if import WhatIf
from prereg.plan.model import Plan
from prereg.report.blocks.document import Block, Callout, Paragraph, Row, Table
from prereg.report.blocks.text import Text, code, em, join, strong, text
from prereg.report.documents.reported import Reported, reported

NOT_REGISTERED = Callout(
    "caution",
    "These results are not registered",
    ["They were asked for afterwards, use the data of the registered result, and are not in the record."],
)


def what_if_blocks(
    questions: Sequence[WhatIf], plans: Sequence[Plan], results: Sequence[HypothesisResult]
) -> Iterator[Block]:
    """For each question, the hypotheses whose result it changes. `results` are the registered ones."""
    if questions:
        yield NOT_REGISTERED
    for question in questions:
        assert question.plan
        asked = text("What if ", join(" and ", (code(f"{path} = {value}") for path, value in question.changes.items())))
        rows = []
        for before, after in zip(reported(plans, results), reported([question.plan], results), strict=True):
            weight = question.results[before.id]
            registered, other = (
                _result(before, before.result, before.result.estimate),
                _result(after, weight, question.estimates.get(before.id)),
            )
            if registered != other:
                turned = (before.result.evidence, before.result.split_evidence) != (
                    weight.evidence,
                    weight.split_evidence,
                )
                rows.append(
                    Row([before.id, registered, strong(other) if turned else other], "caution" if turned else "plain")
                )
        note = "No other result changes." if len(rows) < len(results) else ""
        table = Table(
            text(asked, "?"), ["Hypothesis", "As registered", "Not registered"], rows, (16, 42, 42), note=note
        )
        yield table if rows else Paragraph(text(asked, "? No result changes."))


def _result(found: Reported, weight: Weight, estimate: Estimate | None) -> Text:
    size = text(em("n"), f" = {weight.n:,}")
    if found.hypothesis.aim == "estimate" and estimate:
        return text("posterior ", found.posterior(estimate), " (", size, ")")
    is_beside = found.branch(weight.branch).decide and weight.log_bf10 is not None
    beside = found.notation.bayes_factor(weight.log_bf10) if is_beside else None
    return text(found.outcome(weight), " (", join("; ", (size, beside)), ")")
