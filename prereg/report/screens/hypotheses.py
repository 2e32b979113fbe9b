"""Results, a line for each hypothesis and then what qualifies it."""

import math
from collections.abc import Iterator, Sequence

from prereg.analysis.results import HypothesisResult
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.report.blocks import evidence_words as words
from prereg.report.blocks import numbers
from prereg.report.blocks.document import Block, Bullets, Callout, Heading
from prereg.report.blocks.evidence_words import Notation
from prereg.report.blocks.text import Words, join, shorten, text
from prereg.report.documents.results_tables import results_table
from prereg.report.documents.sensitivity import sensitivity_facts

MOST_WIDTHS_APART = 100


def results_screen(title: str, results: Sequence[HypothesisResult], plan: Plan) -> Iterator[Block]:
    """The table of results, and then a few points on each."""
    yield results_table(title, results, [plan])
    for result in results:
        hypothesis = plan.hypothesis(result.id)
        yield Heading(join(": ", [result.id, shorten(hypothesis.claim or hypothesis.test.describe(), 200)]), 3)
        sensitivity = [text(label, ": ", said) for label, said in sensitivity_facts(hypothesis, result) if said]
        yield Bullets([*_main_points(hypothesis, result), *sensitivity])


def unit_warnings(results: Sequence[HypothesisResult], plan: Plan) -> Iterator[Callout]:
    """A prior in milliseconds on data in seconds gives strong evidence for H0, whatever the effect."""
    for result in results:
        hypothesis, test, oracle = plan.hypothesis(result.id), result.classical, result.oracle
        width = hypothesis.h1.build().width if hypothesis.test.parameter.raw else None
        if not (width and oracle and test and test.name == "t" and test.value):
            continue
        spread = abs(oracle.best_point / test.value) * math.sqrt(result.n)
        if spread and not 1 / MOST_WIDTHS_APART < width / spread < MOST_WIDTHS_APART:
            widths = f"Its width is {numbers.number(width)}, and the data vary by about {numbers.number(spread, 1)}."
            yield Callout("caution", f"Is the prior of {result.id} in the same units as the data?", [widths])


def _main_points(hypothesis: Hypothesis, result: HypothesisResult) -> Iterator[Words]:
    notation = Notation.of(hypothesis)
    if result.note:
        yield result.note
    if result.log_bf10 is not None:
        beside = text(" (", words.classical(result.classical, hypothesis.side), ")") if result.classical else None
        yield text("In ", hypothesis.test.describe(), ", ", notation.likelihood(result.log_bf10), beside, ".")
    if result.status == "estimated":
        yield words.manuscript_sentence(hypothesis, result)
    yield from words.posterior_sentences(hypothesis, result)
    if lost := words.left_out(result, hypothesis.test.unit):
        yield f"Left out for a missing value or another level: {lost}."
    if result.all_data.log_bf10 != result.log_bf10:
        yield text(f"On all data (n = {result.all_data.n:,}): ", notation.bayes_factor(result.all_data.log_bf10), ".")
    if result.splits:
        each = (text(split.level, ": ", notation.bayes_factor(split.log_bf10)) for split in result.splits)
        yield text(join("; ", each), ".")
