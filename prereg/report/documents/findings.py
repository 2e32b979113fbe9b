"""One hypothesis's part of Stage 2."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from prereg.analysis.exhibits import Exhibits
from prereg.analysis.results import HypothesisResult, Progress
from prereg.analysis.sensitivity.curve_results import Curves
from prereg.keys.prior_words import prior_label
from prereg.methods.base import Listing
from prereg.methods.pictures import Groups
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.report.blocks import evidence_words as words
from prereg.report.blocks import numbers
from prereg.report.blocks.document import Block, Figure, Row, Table, facts
from prereg.report.blocks.evidence_words import Notation
from prereg.report.blocks.svg import Panel, lettered
from prereg.report.blocks.text import Text, Words, em, sentences, text
from prereg.report.charts import evidence
from prereg.report.charts.data import data_panel
from prereg.report.charts.densities import posterior_panel
from prereg.report.documents.participants import steps_table
from prereg.report.documents.sensitivity import sensitivity_facts, upper_bounds
from prereg.words import Unit, counted, listed

MOST_LISTED = 200


def interpretation(hypothesis: Hypothesis, result: HypothesisResult) -> str | None:
    """An untested hypothesis has had no outcome, so none of its interpretations applies."""
    stated = hypothesis.interpretation
    return getattr(stated, result.evidence) if stated and result.status == "tested" else None


def model_words(hypothesis: Hypothesis) -> Text:
    """The priors of H1 and H0."""
    notation, symbol = Notation.of(hypothesis), hypothesis.test.parameter.symbol
    cut = ""
    if hypothesis.side and hypothesis.null is not None:
        cut = f", for {symbol} {'>' if hypothesis.side == 'greater' else '<'} {numbers.number(hypothesis.null, 6)}"
    if hypothesis.aim == "estimate":
        return text(prior_label(hypothesis.h1), ".")
    null = text(" ", notation.h0, f": {prior_label(hypothesis.h0)}.") if hypothesis.h0 else None
    return text(notation.h1, f": {prior_label(hypothesis.h1)}{cut}.", null)


def finding_facts(hypothesis: Hypothesis, result: HypothesisResult, *, final: bool) -> Iterator[Block]:
    """What qualifies a hypothesis's result. `final` is false while collection goes on."""
    notation, everything = Notation.of(hypothesis), result.all_data
    later = None
    if (everything.n, everything.log_bf10) != (result.n, result.log_bf10) and everything.log_bf10 is not None:
        verdict = notation.evidence(everything.evidence, opening=False)
        size = text(" (", em("n"), f" = {everything.n:,}, with those who came after the stop): ")
        later = text(notation.bayes_factor(everything.log_bf10), size, verdict, ".")
    check = None
    if result.passed is not None:
        needs = notation.evidence(hypothesis.passes_on or "h1", opening=False)
        check = text("Passed" if result.passed else "Not passed", ": it needs ", needs, ".")
    yield from facts(
        ("Check", check),
        ("Registered meaning" if final else "Meaning, if it ends so", interpretation(hypothesis, result)),
        ("Priors", model_words(hypothesis)),
        ("Sample", _sample(result, hypothesis.test.unit)),
        ("On all data", later),
        ("Posterior", sentences(*words.posterior_sentences(hypothesis, result))),
        *sensitivity_facts(hypothesis, result),
        ("Upper bounds", upper_bounds(result.oracle, notation)),
    )


def _sample(result: HypothesisResult, unit: Unit) -> Text | None:
    """Only what the sentence's n does not tell."""
    sizes = [f"{size:,} in {name}" for name, size in result.group_sizes.items()] if len(result.group_sizes) > 1 else []
    lost = words.left_out(result, unit)
    return sentences(
        text(listed(sizes, most=8), ".") if sizes else None,
        f"{counted(result.rows, 'row')}." if result.rows != result.n else None,
        lost and f"Left out for lack of a value or level that the test needs: {lost}.",
    )


def finding_figure(
    plan: Plan, progress: Progress, result: HypothesisResult, exhibits: Exhibits, curves: Curves | None
) -> Iterator[Figure]:
    """The data, the posterior, and the evidence over time and over priors."""
    hypothesis = plan.hypothesis(result.id)
    drawn: list[tuple[Panel, str]] = []
    if picture := exhibits.picture:
        if isinstance(picture, Groups) and hypothesis.aim == "estimate":
            picture = replace(picture, reference=None)
        drawn.append((data_panel(picture), "The data in the test."))
    if exhibits.densities and result.estimate:
        uncut = ", without the cut by direction" if hypothesis.side else ""
        panel = posterior_panel(hypothesis, exhibits.densities, result.estimate)
        drawn.append((panel, f"The parameter before and after the data{uncut}."))
    if result.log_bf10 is not None:
        drawn += _over_time(plan, progress, result, exhibits, curves)
        if curves and curves.by_scale:
            panel = evidence.over_scales(hypothesis, curves.by_scale)
            drawn.append((panel, "The evidence under narrower and wider priors."))
    return _figure(result.id, result.id, drawn)


def choices_figure(hypothesis: Hypothesis, result: HypothesisResult, curves: Curves | None) -> Iterator[Figure]:
    """The evidence under priors centred elsewhere, and in the multiverse."""
    drawn: list[tuple[Panel, str]] = []
    if curves and curves.map:
        panel = evidence.over_locations(hypothesis, curves.map)
        drawn.append((panel, "The conclusion had the prior been centred elsewhere."))
    if result.multiverse and result.multiverse.min_log_bf10 is not None:
        panel = evidence.specification_curve(hypothesis, result.multiverse)
        drawn.append((panel, "Each combination of the registered alternatives, in order, above the choices in it."))
    return _figure(f"{result.id} choices", f"{result.id} under other choices", drawn)


def _figure(name: str, title: str, drawn: list[tuple[Panel, str]]) -> Iterator[Figure]:
    if drawn:
        panels = [panel for panel, _ in drawn]
        each = zip(lettered(panels), drawn, strict=True)
        told = (f"({letter}) {caption}" if letter else caption for (letter, _), (_, caption) in each)
        yield Figure(name, sentences(f"{title}.", *told), panels)


def _over_time(
    plan: Plan, progress: Progress, result: HypothesisResult, exhibits: Exhibits, curves: Curves | None
) -> Iterator[tuple[Panel, str]]:
    hypothesis = plan.hypothesis(result.id)
    if len(result.looks) > 1:
        logs = np.array([look.log_bf10 for look in result.looks], dtype=float)
        others = list(zip(map(prior_label, hypothesis.robustness), curves.trajectories, strict=False)) if curves else []
        panel = evidence.over_time(hypothesis, plan.size_unit.many.capitalize(), progress.looks, logs, others)
        yield panel, "The evidence at each registered look, on the data that had arrived by then."
    elif exhibits.accrual:
        sizes, logs = exhibits.accrual
        panel = evidence.over_time(
            hypothesis, f"{hypothesis.test.unit.many.capitalize()} in the test", sizes.tolist(), logs, []
        )
        yield panel, "How the evidence built up, in order of arrival; these were not registered looks."


def finding_tables(hypothesis: Hypothesis, result: HypothesisResult, split_by: str | None) -> Iterator[Table]:
    """A hypothesis's own steps, its test's further tables, and its result in each split."""
    yield from steps_table(f"The steps for {result.id} alone.", result.steps)
    yield from (_listing(result.id, listing) for listing in result.listings)
    if result.splits:
        notation, symbol = Notation.of(hypothesis), hypothesis.test.parameter.symbol
        rows = [
            Row(
                [each.level, f"{each.n:,}", notation.bayes_factor(each.log_bf10), words.estimate(each.estimate, symbol)]
            )
            for each in result.splits
        ]
        header: list[Words] = [split_by or "", em("n"), "Bayes factor", "Estimate [95% interval]"]
        note = "Bayes factors from samples that test one effect must not be multiplied."
        yield Table(f"{result.id} for each {split_by} alone.", header, rows, figures=(1,), note=note)


def _listing(name: str, listing: Listing) -> Table:
    logs = [heading in listing.log_bayes_factors for heading in listing.header]
    rows = [Row(list(_cells(row, logs))) for row in listing.rows[:MOST_LISTED]]
    numeric = [place for place in range(len(logs)) if not any(isinstance(row[place], str) for row in listing.rows)]
    rest = len(listing.rows) - len(rows)
    note = f"{counted(rest, 'further row')} can be found in the JSON report." if rest else ""
    return Table(f"{name}: {listing.title.rstrip('.')}.", listing.header, rows, figures=numeric, note=note)


def _cells(row: Sequence[str | float | None], logs: Sequence[bool]) -> Iterator[Words]:
    """Counts stay whole. The other numbers of a row share their decimals, unless that would leave nothing of one."""
    plain = [value for value, is_log in zip(row, logs, strict=True) if isinstance(value, float) and not is_log]
    largest = max((abs(value) for value in plain if math.isfinite(value) and not value.is_integer()), default=0)
    decimals = max(0, 3 - math.floor(math.log10(largest))) if 1e-4 < largest < 1e9 else None
    for value, is_log in zip(row, logs, strict=True):
        if value is None or isinstance(value, str):
            yield value or numbers.NONE
        elif is_log:
            yield numbers.factor(value)
        elif float(value).is_integer() and abs(value) < 1e9:
            yield numbers.fixed(value, 0)
        elif decimals is not None and 10.0**-decimals <= abs(value) < 1e9:
            yield numbers.fixed(value, decimals)
        else:
            yield numbers.number(value)
