"""The Results section of a paper, with the methods that it rests on and their references."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from prereg.analysis.hypothesis_result import SINGULAR
from prereg.methods.pictures import Forest
from prereg.methods.references import cited_in
from prereg.report.blocks import evidence_words as words
from prereg.report.blocks import numbers
from prereg.report.blocks.document import Block, Document, Figure, Heading, Paragraph, Table, section
from prereg.report.blocks.text import Words, em, sentences, text
from prereg.report.documents.descriptives import demographics_sentence, demographics_table, registered_blocks
from prereg.report.documents.deviations import deviation_sentences
from prereg.report.documents.exclusions import flow_sentences, mid_sentence, own_exclusions
from prereg.report.documents.findings import picture_panel
from prereg.report.documents.labs import further_tables, heterogeneity_sentences, splits_table
from prereg.report.documents.methods_paragraphs import in_the_past, methods_paragraphs
from prereg.report.documents.reported import Reported
from prereg.report.documents.results_tables import summary_table
from prereg.report.documents.sensitivity import priors_table
from prereg.report.documents.sentences import on_all_data, other_branches, result_paragraph, warnings_of
from prereg.report.documents.study import ReportedStudy
from prereg.report.render.plain import to_text
from prereg.words import listed, sentence

PARTS = {
    "check": "Outcome-neutral checks",
    "confirmatory": "Confirmatory analyses",
    "estimate": "Registered estimates",
    "exploratory": "Exploratory analyses",
}
POINTERS = {
    "Sample": "The demographics are in",
    "Descriptives": "The registered descriptive statistics are in",
    "Robustness to the prior": "The Bayes factors under the other priors are in",
    "Summary": "All the results are collected in",
}
AFTER_SINGULAR = (
    "The p value and the confidence interval should therefore be read with caution; the Bayes factor and the posterior"
    " do not rest on that fit."
)
JOURNAL = re.compile(r"(.*[.?!] )([^.?!]+, \d+)([(,].*)")


def results_section(study: ReportedStudy) -> Document:
    """The study must have results."""
    blocks: list[Block] = [
        *section(Heading("Analysis"), methods_paragraphs(study)),
        *section(Heading("Sample"), _sample(study)),
        *section(Heading("Deviations from the registered plan"), _deviations(study)),
        *section(Heading("Descriptives"), registered_blocks(study.descriptives, study.plan)),
    ]
    in_order = sorted(study.findings, key=lambda found: list(PARTS).index(found.part))
    for part, chosen in groupby(in_order, lambda found: found.part):
        blocks += section(Heading(PARTS[part]), (block for found in chosen for block in _finding(found, study)))
    blocks += section(Heading("Robustness to the prior"), priors_table(in_order))
    if len(study.findings) > 2:
        blocks += [
            Heading("Summary"),
            summary_table("The registered hypotheses and their results.", study.findings, {}),
        ]
    blocks += section(Heading("References"), _references(blocks))
    return Document("", "Results", _with_pointers(blocks), mark=study.mark)


def _with_pointers(blocks: Sequence[Block]) -> list[Block]:
    """A journal wants every table and figure to be mentioned in the text before it."""
    pointed: list[Block] = []
    part = ""
    for is_exhibit, run in groupby(Document("", "", blocks).numbered(), lambda pair: bool(pair[1])):
        exhibits, names = zip(*run, strict=True)
        if is_exhibit:
            each = sentences(*map(_pointer, names, exhibits)) if part not in POINTERS else None
            pointer = each or f"{POINTERS[part]} {_numbers_of(names)}."
            before = pointed.pop() if isinstance(pointed[-1], Paragraph) else None
            pointed.append(Paragraph(sentences(before.words if isinstance(before, Paragraph) else None, pointer)))
        part = [part, *(str(each.words) for each in exhibits if isinstance(each, Heading) and each.level == 1)][-1]
        pointed += exhibits
    return pointed


def _pointer(name: str, exhibit: Block) -> str:
    """To a hypothesis's table or figure, whose caption follows its id."""
    assert isinstance(exhibit, Table | Figure)
    title = str(exhibit.caption).partition(": ")[2].partition(". ")[0]
    return f"{name} shows the {mid_sentence(title).removeprefix('the ')}."


def _numbers_of(names: Sequence[str]) -> str:
    """Tables 2, 3 and 4 and Figure 1"""
    parts = []
    for kind in ("Table", "Figure"):
        if numbers := [name.split()[1] for name in names if name.startswith(kind)]:
            parts.append(f"{kind}{'s' * (len(numbers) > 1)} {listed(numbers)}")
    return listed(parts)


def _sample(study: ReportedStudy) -> Iterator[Block]:
    yield Paragraph(
        sentences(flow_sentences(study), demographics_sentence(study.descriptives.demographics, study.plan))
    )
    yield from demographics_table(study.descriptives.demographics, study.plan)


def _deviations(study: ReportedStudy) -> Iterator[Block]:
    if study.state.dry_run:
        return
    if not study.state.deviations:
        yield Paragraph("The sampling and the analyses followed the registered plan, with no recorded deviation.")
    for deviation in study.state.deviations:
        yield Paragraph(deviation_sentences(deviation, study.plan.unit))
    for found in study.removed:
        yield Paragraph(sentences(f"An amendment removed {found.id}.", _claim(found), result_paragraph(found)))


def _claim(found: Reported) -> str | None:
    return found.hypothesis.claim and sentence(found.hypothesis.claim)


def _finding(found: Reported, study: ReportedStudy) -> Iterator[Block]:
    heading, rest = words.claim_heading(found.hypothesis)
    exhibits, result, test = study.exhibits[found.id], found.result, found.hypothesis.test
    # Meta-analyses of the same effects, such as a test and an estimate, have much in common.
    alike = [
        each for each in study.findings if each is found or (test.pools and each.hypothesis.test.pools == test.pools)
    ]
    first = None if alike[0] is found else alike[0]
    found = replace(found, in_paper=True, follows=first.result if first else None)
    yield Heading(heading, 2)
    if found.formula:  # The priors of what is not tested come last, and are in the table of estimates.
        yield Paragraph(in_the_past(" ".join(found.model[:-1] if result.listings else found.model)))
    late = "This analysis is exploratory because it was registered after data had been seen."
    asks_for_probabilities = found.hypothesis.probabilities or found.hypothesis.prior_odds
    later, others = on_all_data(found), other_branches(found, numbered=False)
    names_its_sign = found.formula or (result.observed and " − " in result.observed.symbol)
    yield Paragraph(
        sentences(
            rest and sentence(rest),
            late if found.id in study.state.added_later else None,
            *own_exclusions(found, study),
            *(() if names_its_sign else found.model),
            result_paragraph(found, exhibits),
            *(words.posterior_sentences(found.hypothesis, result) if asks_for_probabilities else ()),
            later and text("On all the data the result was ", later),
            *warnings_of(found),
            found.meaning and f"Our registered interpretation of this outcome was: “{sentence(found.meaning)}”",
        )
    )
    is_told = first and getattr(first.hypothesis.test, "heterogeneity", None) == getattr(test, "heterogeneity", None)
    if not is_told and (spread := heterogeneity_sentences(found)):
        yield Paragraph(spread)
    if check := exhibits.fit_check:
        outside = f"{numbers.percent(check.outside, 1)} lay beyond ±1.96, where the model expects 5%"
        singular = None
        if check.is_singular and SINGULAR not in result.warnings:
            singular = words.typeset(f"{in_the_past(SINGULAR)} {AFTER_SINGULAR}")
        yield Paragraph(sentences(f"Of the model's standardized residuals, {outside}.", singular))
    # Pooled labs have a table already, and the figure has the model's estimates.
    if not (test.pools and found.hypothesis.aim == "test"):
        yield from further_tables(found)
    yield from splits_table(found, exhibits)
    if alike[-1].id == found.id and isinstance(exhibits.picture, Forest) and len(exhibits.picture.observed) > 1:
        kind = "95% credible interval (CrI)" if result.estimate else "95% CI"
        caption = f"{found.id}: Forest plot of the effects. The diamond is the mean effect, with its {kind}."
        yield Figure(found.id, caption, [replace(picture_panel(found, exhibits.picture), title="")])
    if others:
        yield Paragraph(sentences("We also ran the registered analyses that did not apply.", *others))
    if original := study.as_first_locked(found):
        yield Paragraph(sentences("Under the plan as first locked, the result was as follows.", original))


def _references(blocks: Sequence[Block]) -> Iterator[Block]:
    said = to_text(Document("", "", blocks))
    return (Paragraph(_reference(work), "reference") for work in sorted(cited_in(said), key=str.casefold))


def _reference(work: str) -> Words:
    """With the journal and its volume in italics."""
    parts = JOURNAL.fullmatch(work)
    return text(parts[1], em(parts[2]), parts[3]) if parts else work
