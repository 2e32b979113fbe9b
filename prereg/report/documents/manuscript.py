"""The Results section of a paper, with the methods that it rests on and their references."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from prereg.methods.pictures import Forest
from prereg.plan.describe import describe_corrections, describe_stopping, describe_thresholds
from prereg.plan.stopping import Fixed, Sequential
from prereg.report.blocks import evidence_words as words
from prereg.report.blocks.document import Block, Document, Figure, Heading, Paragraph, section
from prereg.report.blocks.text import Text, Words, em, sentences, text
from prereg.report.documents.collection import order_sentence, stop_sentence
from prereg.report.documents.descriptives import demographics_sentence, demographics_table, registered_blocks
from prereg.report.documents.deviations import deviation_sentences
from prereg.report.documents.findings import listing_sentence, listing_table, picture_panel, splits_table
from prereg.report.documents.participants import flow_sentences, mid_sentence
from prereg.report.documents.reported import Reported
from prereg.report.documents.results_tables import summary_table
from prereg.report.documents.sentences import on_all_data, other_branches, result_paragraph, warnings_of
from prereg.report.documents.study import ReportedStudy
from prereg.version import __version__
from prereg.words import listed, sentence

PARTS = {
    "check": "Outcome-neutral checks",
    "confirmatory": "Confirmatory analyses",
    "exploratory": "Exploratory analyses",
}
NOMINAL = text(
    "Because the sample size depended on the data, those intervals and the ",
    em("p"),
    " values marked as nominal, which assume a fixed sample size, are descriptive only.",
)
BRANCHES = "Where the plan registered other analyses (branches) for stated conditions, we say which one applied."
POINTERS = {"Descriptives": "The registered descriptives are in", "Summary": "All the results are collected in"}
JOURNAL = re.compile(r"(.*[.?!] )([^.?!]+, \d+)([(,].*)")
# The works that prereg's own sentences cite, by the words that cite them.
CITED = {
    "Morey, 2008": "Morey, R. D. (2008). Confidence intervals from normalized data: A correction to Cousineau (2005). "
    "Tutorials in Quantitative Methods for Psychology, 4(2), 61–64.",
    "Holm’s method": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal "
    "of Statistics, 6(2), 65–70.",
    "Benjamini and Hochberg": "Benjamini, Y., & Hochberg, Y. (1995). Controlling the false discovery rate: A practical "
    "and powerful approach to multiple testing. Journal of the Royal Statistical Society: Series B, 57(1), 289–300.",
    "Lan and DeMets": "Lan, K. K. G., & DeMets, D. L. (1983). Discrete sequential boundaries for clinical trials. "
    "Biometrika, 70(3), 659–663.",
}


def results_section(study: ReportedStudy) -> Document:
    """The study must have results."""
    blocks: list[Block] = [
        *section(Heading("Analysis"), _analysis(study)),
        *section(Heading("Sample"), _sample(study)),
        *section(Heading("Deviations from the registered plan"), _deviations(study)),
        *section(Heading("Descriptives"), registered_blocks(study.descriptives, study.plan)),
    ]
    for role, title in PARTS.items():
        chosen = [found for found in study.findings if found.result.role == role]
        blocks += section(Heading(title), (block for found in chosen for block in _finding(found, study)))
    if len(study.findings) > 2:
        blocks += [
            Heading("Summary"),
            summary_table("The registered hypotheses and their results.", study.findings, {}),
        ]
    blocks += section(Heading("References"), _references(study.findings, blocks))
    return Document("", "Results", _with_pointers(blocks), mark=study.mark)


def _with_pointers(blocks: Sequence[Block]) -> list[Block]:
    """A journal wants every table and figure to be mentioned in the text before it."""
    pointed: list[Block] = []
    for is_exhibit, run in groupby(Document("", "", blocks).numbered(), lambda pair: bool(pair[1])):
        exhibits, names = zip(*run, strict=True)
        if is_exhibit and isinstance(before := pointed[-1], Paragraph):
            pointed[-1] = Paragraph(text(before.words, f" See {_numbers_of(names)}."))
        elif is_exhibit and isinstance(before, Heading):
            pointed.append(Paragraph(f"{POINTERS[str(before.words)]} {_numbers_of(names)}."))
        pointed += exhibits
    return pointed


def _numbers_of(names: Sequence[str]) -> str:
    """Tables 2, 3 and 4 and Figure 1"""
    parts = []
    for kind in ("Table", "Figure"):
        if numbers := [name.split()[1] for name in names if name.startswith(kind)]:
            parts.append(f"{kind}{'s' * (len(numbers) > 1)} {listed(numbers)}")
    return listed(parts)


def _analysis(study: ReportedStudy) -> Iterator[Block]:
    plan, state = study.plan, study.state
    registered = f"The analyses were run by prereg {__version__} from a machine-readable plan"
    if state.versions:
        lock = state.versions[0]
        registered += f", locked on {lock.at.day} {lock.at:%B %Y} (SHA-256 hash {lock.plan_hash})"
    yield Paragraph(
        sentences(
            f"{registered}.",
            "The sample size was fixed in advance." if isinstance(plan.stopping, Fixed) else None,
            f"The registered design was sequential. {describe_stopping(plan)}"
            if isinstance(plan.stopping, Sequential)
            else None,
            stop_sentence(state, plan),
            order_sentence(state),
        )
    )
    weighed = [found for found in study.findings if found.hypothesis.h1]
    thresholds = {found.hypothesis.thresholds for found in study.findings if found.hypothesis.by_bayes_factor}
    nominal = any(found.result.classical and found.result.classical.nominal for found in study.findings)
    classical = [found.id for found in study.findings if found.hypothesis.decide]
    yield Paragraph(
        sentences(
            _notation(weighed),
            words.typeset(describe_thresholds(*thresholds)) if len(thresholds) == 1 else None,
            *_methods(weighed),
            _other_rules(classical, len(study.findings)) if classical else None,
            *describe_corrections(plan),
            BRANCHES if any(hypothesis.instead for hypothesis in plan.hypotheses) else None,
            "Observed effects are given with classical 95% confidence intervals (CI), which rest on no prior.",
            NOMINAL if nominal else None,
        )
    )


def _methods(findings: Sequence[Reported]) -> Iterator[Text]:
    """Each method once, with the hypotheses that it is for unless it is for all."""
    users: dict[str, list[str]] = {}
    for found in findings:
        if method := found.said(lambda test: test.methods_sentence()):
            estimated = found.hypothesis.aim == "estimate"
            users.setdefault(method.replace("Bayes factor", "posterior") if estimated else method, []).append(found.id)
    for method, ids in users.items():
        yield words.typeset(method if len(users) == 1 else f"For {listed(ids)}, {mid_sentence(method)}.")


def _other_rules(ids: Sequence[str], total: int) -> str:
    which = "Each hypothesis was" if len(ids) == total else f"{listed(ids)} {'was' if len(ids) == 1 else 'were'}"
    return f"{which} decided by the registered rule that is given with the result, and not by a Bayes factor."


def _notation(findings: Sequence[Reported]) -> Text | None:
    if not (tested := [found for found in findings if found.hypothesis.has_bayes_factor]):
        return None
    plain, greater, less = (words.Notation.towards(side) for side in (None, "greater", "less"))
    return text(
        text("A Bayes factor (BF) compares the prediction, ", plain.h1, ", with the null hypothesis, ", plain.h0, ": "),
        text(plain.bf10, " is the evidence for the prediction, and ", plain.bf01, " that for the null."),
        text(" A prediction with a direction is written ", greater.h1, " or ", less.h1, ", as in ", greater.bf10, ".")
        if any(each.hypothesis.side for each in tested)
        else None,
    )


def _sample(study: ReportedStudy) -> Iterator[Block]:
    yield Paragraph(
        sentences(
            flow_sentences(study.state, study.plan), demographics_sentence(study.descriptives.demographics, study.plan)
        )
    )
    yield from demographics_table(study.descriptives.demographics, study.plan)


def _deviations(study: ReportedStudy) -> Iterator[Block]:
    if study.state.dry_run:
        return
    if not study.state.deviations:
        yield Paragraph("The study's record holds no deviation from the plan, in the analysis, the data or the stop.")
    for deviation in study.state.deviations:
        yield Paragraph(deviation_sentences(deviation, study.plan.unit))
    for found in study.removed:
        yield Paragraph(sentences(f"An amendment removed {found.id}.", _claim(found), result_paragraph(found)))


def _claim(found: Reported) -> str | None:
    return found.hypothesis.claim and sentence(found.hypothesis.claim)


def _finding(found: Reported, study: ReportedStudy) -> Iterator[Block]:
    heading, rest = words.claim_heading(found.hypothesis)
    exhibits, result = study.exhibits[found.id], found.result
    yield Heading(heading, 2)
    if found.model:  # The priors of what is not tested come last, and have a paragraph of their own.
        yield from (Paragraph(sentences(*part)) for part in (found.model[:-1], found.model[-1:]) if part)
    late = "This analysis is exploratory because it was registered after data had been seen."
    asks_for_probabilities = found.hypothesis.probabilities or found.hypothesis.prior_odds
    later, others = on_all_data(found), other_branches(found, numbered=False)
    listings = [(listing, listing_sentence(found, listing)) for listing in result.listings]
    yield Paragraph(
        sentences(
            rest and sentence(rest),
            late if found.id in study.state.added_later else None,
            result_paragraph(found, exhibits),
            *(said for _, said in listings),
            *(words.posterior_sentences(found.hypothesis, result) if asks_for_probabilities else ()),
            later and text("On all the data the result was ", later),
            *warnings_of(found),
            found.meaning and f"We registered this reading of such a result: {sentence(found.meaning)}",
        )
    )
    if others:
        yield Paragraph(sentences("We also ran the registered analyses that did not apply.", *others))
    if original := study.as_first_locked(found):
        yield Paragraph(sentences("Under the plan as first locked, the result was as follows.", original))
    yield from (listing_table(found, listing) for listing, said in listings if not said)
    yield from splits_table(found, exhibits)
    if isinstance(exhibits.picture, Forest) and len(exhibits.picture.observed) > 1:
        caption = f"{found.id}: the estimate of each {found.unit.one}, and their mean, with 95% intervals."
        yield Figure(found.id, caption, [replace(picture_panel(found, exhibits.picture), title="")])


def _references(findings: Sequence[Reported], blocks: Sequence[Block]) -> Iterator[Block]:
    said = " ".join(
        str(block.words if isinstance(block, Paragraph) else block.caption)
        for block in blocks
        if isinstance(block, Paragraph | Figure)
    )
    works = {work for found in findings if found.hypothesis.h1 for work in found.hypothesis.test.references}
    works |= {work for citation, work in CITED.items() if citation in said}
    return (Paragraph(_reference(work), "reference") for work in sorted(works, key=str.casefold))


def _reference(work: str) -> Words:
    """With the journal and its volume in italics."""
    parts = JOURNAL.fullmatch(work)
    return text(parts[1], em(parts[2]), parts[3]) if parts else work
