"""Results, a line for each hypothesis and then what qualifies it."""

import math
from collections.abc import Iterator, Sequence

from prereg.analysis.exhibits import Exhibits
from prereg.analysis.results import HypothesisResult
from prereg.plan.model import Plan
from prereg.report.blocks import evidence_words as words
from prereg.report.blocks import numbers
from prereg.report.blocks.document import Block, Bullets, Callout, Heading
from prereg.report.blocks.text import Words, join, sentences, shorten, text
from prereg.report.documents.reported import Reported, reported
from prereg.report.documents.results_tables import results_table
from prereg.report.documents.sensitivity import sensitivity_facts
from prereg.report.documents.sentences import (
    decision_sentences,
    left_out_sentence,
    observed_sentence,
    on_all_data,
    other_branches,
    posterior_sentence,
    result_paragraph,
    warnings_of,
)

MOST_WIDTHS_APART = 100


def results_screen(
    title: str, results: Sequence[HypothesisResult], plan: Plan, *, final: bool = False
) -> Iterator[Block]:
    """The table of results, and then a few points on each. Once they are `final`, none asks for more data."""
    yield results_table(title, results, [plan])
    for found in reported([plan], results):
        yield Heading(join(": ", [found.id, shorten(found.hypothesis.claim or found.analysis, 200)]), 3)
        sensitivity = [text(label, ": ", said) for label, said in sensitivity_facts(found) if said]
        advice = None if final else found.result.advice
        yield Bullets([point for point in (*_main_points(found), advice, *sensitivity) if point])
        for warning in warnings_of(found):
            yield Callout("caution", "Contested" if found.result.contested else "Warning", [warning])


def unit_warnings(results: Sequence[HypothesisResult], plan: Plan) -> Iterator[Callout]:
    """A prior in milliseconds on data in seconds gives strong evidence for H0, whatever the effect."""
    for result in results:
        hypothesis, test, oracle = plan.hypothesis(result.id).branches[result.branch], result.classical, result.oracle
        width = hypothesis.h1.build().width if hypothesis.h1 and hypothesis.test.parameter.raw else None
        if not (width and oracle and test and test.name == "t" and test.value):
            continue
        spread = abs(oracle.best_point / test.value) * math.sqrt(result.n)
        if spread and not 1 / MOST_WIDTHS_APART < width / spread < MOST_WIDTHS_APART:
            widths = f"Its width is {numbers.number(width)}, and the data vary by about {numbers.number(spread, 1)}."
            yield Callout("caution", f"Is the prior of {result.id} in the same units as the data?", [widths])


def _main_points(found: Reported) -> Iterator[Words | None]:
    result = found.result
    if result.status in ("not_computable", "per_split"):
        yield result_paragraph(found)
    else:
        yield result.branch_reason
        yield observed_sentence(found, Exhibits())
        yield sentences(*decision_sentences(found))
        yield posterior_sentence(found)
    if result.classical and result.classical.nominal:
        yield "A nominal p value assumes a fixed sample size, which this design does not have."
    yield from words.posterior_sentences(found.hypothesis, result)
    yield left_out_sentence(found)
    if later := on_all_data(found):
        yield text("On all data: ", later)
    yield from (text("Not taken: ", each) for each in other_branches(found))
    if result.splits:
        each = (text(split.level, ": ", found.outcome(split)) for split in result.splits)
        yield text(join("; ", each), ".") if found.hypothesis.aim == "test" else None
