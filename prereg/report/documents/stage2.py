"""The Stage 2 report: what was found, and how far the study kept to its plan."""

import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cached_property

from prereg.analysis.exhibits import Exhibits, exhibit
from prereg.analysis.sensitivity.curve_results import Curves
from prereg.analysis.sensitivity.curves import curves
from prereg.plan.checks.compliance import overrides
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.text.canonical import canonical_bytes
from prereg.record.state import Snapshot
from prereg.record.verify.checks import verify_snapshot
from prereg.report.blocks import numbers
from prereg.report.blocks.document import Block, Callout, Document, Heading, Paragraph, facts, prose, section
from prereg.report.blocks.evidence_words import claim_heading, manuscript_sentence, steady_notations
from prereg.report.blocks.text import Text, code, join, strong, text
from prereg.report.blocks.verdicts import MARKS
from prereg.report.documents.deviations import deviation_blocks
from prereg.report.documents.findings import (
    choices_figure,
    finding_facts,
    finding_figure,
    finding_tables,
    interpretation,
)
from prereg.report.documents.overview import Pair, paired, reading_guide, status_blocks, summary_table
from prereg.report.documents.participants import participant_blocks
from prereg.report.documents.provenance import proof_blocks, timeline_table, versions_table
from prereg.report.documents.report_json import Report, Statement
from prereg.report.documents.sensitivity import robustness_table
from prereg.report.documents.standard import standard_blocks
from prereg.report.render.output import USUAL_FORMATS, Output, publish
from prereg.version import __version__

PARTS = {"confirmatory": "Confirmatory results", "check": "Checks", "exploratory": "Exploratory results"}


def stage2_report(snapshot: Snapshot, formats: Collection[str] = USUAL_FORMATS) -> Output:
    """The files of the Stage 2 report."""
    study = Stage2(snapshot)
    return publish(study.document(), "report", formats, study.content() if "json" in formats else None)


class Stage2:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.state, self.plan = snapshot, snapshot.state, snapshot.plan
        self.verification = None if self.state.dry_run else verify_snapshot(snapshot)
        self.in_force = paired(self.plan, self.state.hypotheses)
        self.as_locked = paired(snapshot.plans[0], self.state.as_locked) if self.state.as_locked else []
        self.removed = [(self._last_version_of(result.id), result) for result in self.state.removed]
        names = [hypothesis.id for hypothesis, _ in (*self.in_force, *self.removed)]
        self.anchors = {name: f"hypothesis-{place}" for place, name in enumerate(names, start=1)}

    @cached_property
    def exhibits(self) -> dict[str, Exhibits]:
        """What is drawn and tabulated of each hypothesis, by id."""
        return exhibit(self.snapshot.examination) if self.in_force and self.snapshot.examination else {}

    @cached_property
    def curves(self) -> dict[str, Curves]:
        """The curves of each hypothesis's sensitivity figures, by id."""
        return curves(self.snapshot.examination) if self.in_force and self.snapshot.examination else {}

    def document(self) -> Document:
        """The report for people to read."""
        state = self.state
        body = [
            *section(Heading("Deviations"), self._deviations()),
            *standard_blocks(self.plan),
            *section(
                Heading("Participants and data"),
                participant_blocks(state, self.snapshot.examination, self.exhibits),
            ),
        ]
        for role, title in PARTS.items():
            chosen = (pair for pair in self.in_force if pair[1].role == role)
            body += section(Heading(title), (block for pair in chosen for block in self._finding(pair)))
        dropped = (block for pair in self.removed for block in self._dropped(pair))
        body += section(Heading("Hypotheses removed by amendment"), dropped)
        body += section(Heading("The record"), self._record())
        if self.in_force and isinstance(first := body[0], Heading):
            body[0] = replace(first, new_page=True)
        blocks = [*status_blocks(state, self.plan, self.verification), *self._summary(), *body]
        footer = f"Plan {state.plan_hash}"
        return Document("Stage 2 report", state.title, blocks, ", ".join(self.plan.authors), self._mark(), footer)

    def content(self) -> Report:
        """The report for programs to read."""
        statements = tuple(
            Statement(
                id=result.id,
                sentence=str(manuscript_sentence(hypothesis, result)),
                interpretation=interpretation(hypothesis, result),
                descriptives=self.exhibits[result.id].descriptives,
            )
            for hypothesis, result in self.in_force
        )
        return Report(
            written_by=__version__,
            study=self.state,
            statements=statements,
            verification=self.verification,
            plan=json.loads(canonical_bytes(self.snapshot.plans[-1] if self.snapshot.plans else self.plan)),
            overrides=overrides(self.plan),
        )

    def _mark(self) -> str:
        marks = [MARKS["failed"]] if self.verification and self.verification.verdict == "failed" else []
        if self.state.dry_run:
            marks.append("Dry run: not a registered result")
        elif self.state.interim:
            marks.append(MARKS["incomplete"])
        return " · ".join(marks)

    def _last_version_of(self, name: str) -> Hypothesis:
        return next(each for plan in reversed(self.snapshot.plans) for each in plan.hypotheses if each.id == name)

    def _summary(self) -> Iterator[Block]:
        state = self.state
        if not self.in_force and not self.as_locked:
            return
        caption = "Results of the registered plan." if len(state.versions) < 2 else "Results of the plan as amended."
        if state.dry_run:
            caption = "Results of the dry run."
        elif state.as_locked_first:
            caption = "Results of the plan as amended after data had been seen."
        current = [summary_table(caption, self.in_force, self.anchors)] if self.in_force else []
        yield from (*self._locked_results(self.anchors), *current) if state.as_locked_first else current
        if unlisted := [pair for pair in self.removed if not (state.as_locked_first and self._as_first_locked(pair))]:
            yield summary_table("Hypotheses that an amendment removed.", unlisted, self.anchors)
            yield from prose(state.removed_note)
        yield from reading_guide(self.as_locked if state.as_locked_first and self.as_locked else self.in_force)

    def _deviations(self) -> Iterator[Block]:
        state = self.state
        yield from deviation_blocks(
            state.deviations, steady_notations(self.snapshot.plans, state.deviations), self.plan.unit
        )
        if state.as_edited and self.snapshot.edited:
            caption = "What the edited plan file gives. These are not the registered results."
            yield summary_table(caption, paired(self.snapshot.edited, state.as_edited), {})
        if not state.as_locked_first:
            yield from self._locked_results({})

    def _locked_results(self, anchors: Mapping[str, str]) -> Iterator[Block]:
        if self.state.as_locked_note:
            yield Callout("caution", "The first lock no longer runs", [self.state.as_locked_note])
        if self.as_locked:
            yield summary_table("Results of the plan as first locked.", self.as_locked, anchors)

    def _as_first_locked(self, pair: Pair) -> Text | None:
        return next((manuscript_sentence(*each) for each in self.as_locked if each[0].id == pair[0].id), None)

    def _opening(self, pair: Pair) -> Iterator[Block]:
        heading, rest = claim_heading(pair[0])
        yield Heading(heading, 2, self.anchors[pair[0].id])
        yield from prose(rest)
        sentence, original = manuscript_sentence(*pair), self._as_first_locked(pair)
        if self.state.as_locked_first and original and original != sentence:
            yield Paragraph(text(strong("As first locked. "), original), "quote")
            sentence = text(strong("As amended. "), sentence)
        yield Paragraph(sentence, "quote")

    def _finding(self, pair: Pair) -> Iterator[Block]:
        hypothesis, result = pair
        yield from self._opening(pair)
        if result.id in self.state.added_later:
            yield Paragraph("It is exploratory because it was registered after data had been seen.")
        yield from finding_facts(hypothesis, result, final=not self.state.interim)
        if progress := self.state.progress:
            yield from finding_figure(self.plan, progress, result, self.exhibits[result.id], self.curves.get(result.id))
        yield from robustness_table(hypothesis, result)
        yield from choices_figure(hypothesis, result, self.curves.get(result.id))
        yield from finding_tables(hypothesis, result, self.plan.split_by)

    def _dropped(self, pair: Pair) -> Iterator[Block]:
        yield from self._opening(pair)
        yield from finding_facts(*pair, final=not self.state.interim)

    def _record(self) -> Iterator[Block]:
        state = self.state
        yield from timeline_table(state.timeline)
        yield from versions_table(state.versions)
        errors = [(result.error, result.id) for result in state.hypotheses if result.error is not None]
        each = join("; ", (text(f"{name}, ", _error(error)) for error, name in errors))
        yield from facts(
            ("Software", ", ".join(f"{name} {version}" for name, version in state.software.items())),
            ("Report written by", f"prereg {__version__}"),
            ("Numerical error", text("Estimated, in each log Bayes factor: ", each, ".") if errors else None),
            ("Digest of the data", code(state.data_digest) if state.data_digest else None),
            ("Participant ids", "Replaced by pseudonyms." if state.pseudonymised else None),
            ("Notes", join("\n", state.notes)),
        )
        if self.verification:
            yield from proof_blocks(self.verification)
            yield Heading("How to verify this report", 2)
            yield Paragraph(
                "Ask the authors for the study's bundle, and take the plan's hash from the registration or the Stage 1 "
                "manuscript, not from this page. With prereg (the package prereg-bayes) installed, this command checks "
                "every file and recomputes every result, without a network. The last hash ties the bundle to this "
                "report."
            )
            yield Paragraph(f"prereg verify study.zip --expect PLAN_HASH --expect {state.record_hash}", "command")


def _error(error: float) -> Text:
    return text("under ", numbers.number(1e-12)) if error < 1e-12 else numbers.number(error, 1)
