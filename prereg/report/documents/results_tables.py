"""The short table of results, which the verification report and the screens share."""

from collections.abc import Iterator, Sequence

from prereg.analysis.results import HypothesisResult
from prereg.plan.model import Plan
from prereg.record.results import Verification
from prereg.report.blocks import evidence_words as words
from prereg.report.blocks.document import Block, Paragraph, Row, Table
from prereg.report.blocks.evidence_words import Notation


def results_table(title: str, results: Sequence[HypothesisResult], plans: Sequence[Plan]) -> Table:
    """A line for each result. Its hypothesis is taken from the last of the `plans` that has it."""
    stated = {hypothesis.id: hypothesis for plan in plans for hypothesis in plan.hypotheses}
    rows = []
    for result in results:
        hypothesis = stated[result.id]
        notation = Notation.of(hypothesis)
        name = result.id + (f" ({result.role})" if result.role != "confirmatory" else "")
        estimate = words.estimate(result.estimate, hypothesis.test.parameter.symbol)
        rows.append(
            Row([name, f"{result.n:,}", notation.bayes_factor(result.log_bf10), notation.outcome(result), estimate])
        )
    return Table(title, ["Hypothesis", "n", "Bayes factor", "Evidence", "Estimate [95% interval]"], rows, figures=(1,))


def results_blocks(found: Verification) -> Iterator[Block]:
    """Where the analysis was amended after data had been seen, the results as first locked come first."""
    tables: list[Block] = []
    if found.hypotheses:
        title = "As amended" if len(found.plans) > 1 else "Recomputed results"
        tables.append(results_table(f"{title} (interim)" if found.interim else title, found.hypotheses, found.plans))
    if found.as_locked:
        tables.append(results_table("As first locked", found.as_locked, found.plans[:1]))
    yield from reversed(tables) if found.as_locked_first else tables
    if found.as_locked_note:
        yield Paragraph(found.as_locked_note)
