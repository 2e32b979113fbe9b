"""The Stage 2 report: what was found, and how far the study kept to its plan."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from prereg.analysis.what_if import WhatIf
from prereg.plan.checks.compliance import overrides
from prereg.plan.text.canonical import canonical_bytes
from prereg.record.state import Snapshot
from prereg.report.blocks import numbers
from prereg.report.blocks.anonymous import Content, anonymised
from prereg.report.blocks.document import (
    Block,
    Bullets,
    Callout,
    Document,
    Heading,
    Paragraph,
    Table,
    facts,
    prose,
    section,
)
from prereg.report.blocks.evidence_words import claim_heading, steady_notations
from prereg.report.blocks.text import Text, code, join, sentences, strong, text
from prereg.report.documents.collection import ended_early, stop_sentence
from prereg.report.documents.descriptives import demographics_table, registered_blocks, tested_values_table
from prereg.report.documents.deviations import deviation_blocks
from prereg.report.documents.findings import finding_facts, finding_figures, finding_tables
from prereg.report.documents.manuscript import results_section
from prereg.report.documents.overview import fits_a_page, reading_guide, status_blocks
from prereg.report.documents.participants import files_table, flow_blocks, steps_table
from prereg.report.documents.plan_words import PlanWords
from prereg.report.documents.provenance import labels_table, proof_blocks, timeline_table, versions_table
from prereg.report.documents.report_json import Report, Statement
from prereg.report.documents.reported import Reported, reported
from prereg.report.documents.results_tables import summary_table, tally_table
from prereg.report.documents.sentences import result_paragraph, warnings_of
from prereg.report.documents.standard import standard_blocks
from prereg.report.documents.study import ReportedStudy
from prereg.report.documents.values import named_values
from prereg.report.documents.what_if import what_if_blocks
from prereg.report.render.output import Output, chosen, publish
from prereg.report.render.values import value_files
from prereg.version import __version__
from prereg.words import counted

USUAL_FORMATS = ("html", "pdf", "docx", "json", "md", "values")
MOST_IN_FULL = 12
ABRIDGED = (
    f"With over {MOST_IN_FULL} hypotheses, the PDF and Word versions leave out the charts of the posterior and of the "
    "sensitivity analysis wherever no check changes the conclusion. The HTML version has them all."
)
PARTS = {"confirmatory": "Confirmatory results", "check": "Checks", "exploratory": "Exploratory results"}


def stage2_report(
    snapshot: Snapshot,
    formats: Collection[str] = USUAL_FORMATS,
    *,
    anonymous: bool = False,
    what_if: Sequence[WhatIf] = (),
) -> Output:
    """The report and, where there are results, the Results section (docx, md) and the values by name."""
    study, wanted = ReportedStudy(snapshot), chosen(formats)

    def shown(content: Content) -> Content:
        return anonymised(content, (*snapshot.plans, study.plan)) if anonymous else content

    # The JSON holds the whole plan, and so its authors.
    content = _content(study, what_if) if "json" in wanted and not anonymous else None
    report = Stage2(study, what_if)
    paged = wanted & {"pdf", "docx"} if len(study.findings) > MOST_IN_FULL else set()
    outputs = [publish(shown(report.document()), "report", wanted - paged - {"md"}, content)]
    if paged:
        outputs.append(publish(shown(report.document(abridged=True)), "report", paged))
    if study.findings and (own := wanted & {"docx", "md"}):
        outputs.append(publish(shown(results_section(study)), "results", own))
    if study.findings and "values" in wanted:
        outputs.append(Output(value_files(shown(named_values(study)), study.mark)))
    # Where a PDF can't be made, its page stands in for it, unless the full page is there already.
    files = {name: file for output in outputs for name, file in output.files.items()} | outputs[0].files
    return Output(files, tuple(note for output in outputs for note in output.notes))


def _content(study: ReportedStudy, what_if: Sequence[WhatIf]) -> Report:
    stopping = stop_sentence(study.state, study.plan)
    statements = tuple(
        Statement(
            id=found.id,
            sentence=str(sentences(result_paragraph(found, study.exhibits[found.id], stopping), *warnings_of(found))),
            interpretation=found.meaning,
            descriptives=study.exhibits[found.id].descriptives,
        )
        for found in study.findings
    )
    return Report(
        written_by=__version__,
        study=study.state,
        statements=statements,
        descriptives=study.descriptives,
        what_if=tuple(what_if),
        verification=study.verification,
        plan=json.loads(canonical_bytes(study.snapshot.plans[-1] if study.snapshot.plans else study.plan)),
        overrides=overrides(study.plan),
    )


class Stage2:
    """Lays out the report of one study."""

    def __init__(self, study: ReportedStudy, what_if: Sequence[WhatIf] = ()) -> None:
        self.study, self.state, self.plan, self.what_if = study, study.state, study.plan, what_if
        self.byline = ", ".join(self.plan.authors)
        self.warnings = PlanWords(self.plan).warnings(mends=False)
        names = [found.id for found in (*study.findings, *study.removed)]
        self.anchors = {name: f"hypothesis-{place}" for place, name in enumerate(names, start=1)}

    def document(self, *, abridged: bool = False) -> Document:
        """The whole report. An `abridged` one has fewer figures for each conclusion that is not in question."""
        study = self.study
        page_one, overflow = self._page_one()
        body = [
            *section(Heading("All results"), overflow),
            *section(
                Heading("What if: not registered"), what_if_blocks(self.what_if, [self.plan], self.state.hypotheses)
            ),
            *section(Heading("Deviations"), self._deviations()),
            *section(Heading("Warnings about the plan"), [Bullets(self.warnings)] if self.warnings else []),
            *standard_blocks(self.plan),
            *section(Heading("Participants and data"), self._participants()),
            *([Paragraph(ABRIDGED, "note")] if abridged else []),
        ]
        for role, title in PARTS.items():
            of_role = (found for found in study.findings if found.result.role == role)
            body += section(Heading(title), (block for found in of_role for block in self._finding(found, abridged)))
        dropped = (block for found in study.removed for block in self._opening(found, result_paragraph(found)))
        body += section(Heading("Hypotheses removed by amendment"), dropped)
        body += section(Heading("The record"), self._record())
        body += section(Heading("Appendix: from the files to the tests"), self._appendix())
        if study.findings and isinstance(first := body[0], Heading):
            body[0] = replace(first, new_page=True)
        blocks, footer = [*page_one, *body], f"Plan {self.state.plan_hash}"
        return Document("Stage 2 report", self.state.title, blocks, self.byline, study.mark, footer)

    def _page_one(self) -> tuple[list[Block], list[Block]]:
        """The fullest summary that fits on the page, and what it leaves to the next."""
        study, state = self.study, self.state
        status = list(status_blocks(state, self.plan, study.verification))
        status += facts(
            (
                "Warnings",
                (self.warnings and f"{counted(len(self.warnings), 'warning')} about the plan, after this page.")
                or None,
            ),
            ("What if", "Results that were not registered were added on request, below." if self.what_if else None),
        )
        tables = self._summaries()
        notes: list[Block] = [*prose(state.removed_note), *reading_guide(tables[0][1] if tables else ())]
        if state.as_locked_first and state.as_locked_note:
            status.append(Callout("caution", "The first lock no longer runs", [state.as_locked_note]))
        full: list[Block] = [summary_table(*table, self.anchors) for table in tables]
        brief: list[Block] = [summary_table(*table, self.anchors, claims=False) for table in tables]
        tallies: list[Block] = [tally_table(*table) for table in tables]
        layouts: list[tuple[list[Block], list[Block]]] = [
            ([*full, *notes], []),
            ([*full[:1], *brief[1:], *notes], []),
            ([*brief, *notes], []),
            (brief, notes),
            (tallies, [*full, *notes]),
        ]
        for page, rest in layouts:
            if fits_a_page(state.title, self.byline, [*status, *page]):
                return [*status, *page], rest
        return status, [*full, *notes]

    def _summaries(self) -> list[tuple[str, list[Reported]]]:
        study, state = self.study, self.state
        caption = "Results of the registered plan." if len(state.versions) < 2 else "Results of the plan as amended."
        if state.dry_run:
            caption = "Results of the dry run."
        elif state.as_locked_first:
            caption = "Results of the plan as amended after data had been seen."
        if ended_early(state):
            caption += " Collection was ended early, so they rest on fewer data than were registered."
        locked = study.as_locked if state.as_locked_first else []
        removed = [found for found in study.removed if found.id not in {each.id for each in locked}]
        tables = [
            ("Results of the plan as first locked.", locked),
            (caption, study.findings),
            ("Hypotheses that an amendment removed.", removed),
        ]
        return [table for table in tables if table[1]]

    def _deviations(self) -> Iterator[Block]:
        state, snapshot = self.state, self.study.snapshot
        yield from deviation_blocks(
            state.deviations, steady_notations(snapshot.plans, state.deviations), self.plan.unit
        )
        if state.as_edited and snapshot.edited:
            caption = "What the edited plan file gives. These are not the registered results."
            yield summary_table(caption, reported([snapshot.edited], state.as_edited), {})
        if not state.as_locked_first:
            if state.as_locked_note:
                yield Callout("caution", "The first lock no longer runs", [state.as_locked_note])
            if self.study.as_locked:
                yield summary_table("Results of the plan as first locked.", self.study.as_locked, {})

    def _participants(self) -> Iterator[Block]:
        study = self.study
        if study.findings:
            yield from flow_blocks(self.state, self.plan, study.findings)
            yield from demographics_table(study.descriptives.demographics, self.plan)
            yield from registered_blocks(study.descriptives, self.plan)
            yield from tested_values_table(study.findings, study.exhibits)

    def _opening(self, found: Reported, paragraph: Text) -> Iterator[Block]:
        heading, rest = claim_heading(found.hypothesis)
        yield Heading(heading, 2, self.anchors[found.id])
        yield from prose(rest)
        if original := self.study.as_first_locked(found):
            yield Paragraph(text(strong("As first locked. "), original), "quote")
            paragraph = text(strong("As amended. "), paragraph)
        yield Paragraph(paragraph, "quote")
        if found.id in self.state.added_later:
            yield Paragraph("It is exploratory because it was registered after data had been seen.")
        yield from finding_facts(found, final=not self.state.interim)

    def _finding(self, found: Reported, abridged: bool) -> Iterator[Block]:
        exhibits, progress = self.study.exhibits[found.id], self.state.progress
        assert progress
        yield from self._opening(found, result_paragraph(found, exhibits, stop_sentence(self.state, self.plan)))
        yield from finding_figures(
            found, progress, exhibits, self.study.curves.get(found.id), brief=abridged and found.is_steady
        )
        yield from finding_tables(found, progress, exhibits)

    def _record(self) -> Iterator[Block]:
        state = self.state
        yield from timeline_table(state.timeline)
        yield from versions_table(state.versions)
        errors = [result.error for result in state.hypotheses if result.error is not None]
        error = (
            text("At most ", numbers.number(max(*errors, 1e-12), 1), " in any log Bayes factor.") if errors else None
        )
        yield from facts(
            ("Software", ", ".join(f"{name} {version}" for name, version in state.software.items())),
            ("Report written by", f"prereg {__version__}"),
            ("Numerical error", error),
            ("Digest of the data", code(state.data_digest) if state.data_digest else None),
            ("Participant ids", "Replaced by pseudonyms." if state.pseudonymised else None),
            ("Notes", join("\n", state.notes)),
        )
        if self.study.verification:
            yield from proof_blocks(self.study.verification)
            yield Heading("How to verify this report", 2)
            yield Paragraph(
                "Ask the authors for the study's bundle, and take the plan's hash from the registration or the Stage 1 "
                "manuscript, not from this page. With prereg (the package prereg-bayes) installed, this command checks "
                "every file and recomputes every result, without a network. The last hash ties the bundle to this "
                "report."
            )
            yield Paragraph(f"prereg verify study.zip --expect PLAN_HASH --expect {state.record_hash}", "command")

    def _appendix(self) -> Iterator[Table]:
        yield from files_table(self.state.inputs)
        if findings := self.study.findings:
            caption = "The steps that exclude nobody: joins, scores and transformations."
            yield from steps_table(caption, self.state, self.plan, findings, exclusions=False)
        yield from labels_table(self.plan)
