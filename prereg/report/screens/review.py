"""What `verify`, `audit` and `bundle` show."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from prereg.record.results import Audit, BundleContents, Verdict, Verification
from prereg.report.blocks import numbers
from prereg.report.blocks.document import Block, Callout, Facts, Heading, Paragraph, Row, Table, Tone, facts, listing
from prereg.report.documents.provenance import hashes
from prereg.report.documents.results_tables import results_blocks
from prereg.report.screens import MADE_UP, command
from prereg.report.screens.deviations import deviation_blocks
from prereg.words import counted

VERDICTS: dict[Verdict, tuple[Tone, str]] = {
    "failed": ("alarm", "Failed: the record is damaged, does not recompute, or is not the expected one."),
    "undeclared_deviations": ("alarm", "Undeclared deviations: the study departs from its plan, and gives no reason."),
    "incomplete": ("caution", "Incomplete: the record is sound so far, but collection has not ended."),
    "declared_deviations": ("good", "Declared deviations: the record is sound, and every deviation has a reason."),
    "verified": ("good", "Verified: the record is sound, and the study followed its plan."),
}
CHECK_TONES: dict[str, Tone] = {"passed": "good", "failed": "alarm", "not_checked": "caution"}


def verification_screen(found: Verification) -> Iterator[Block]:
    """The verdict, each check, the results, and what is and is not proven."""
    yield Heading(found.title or "Verification")
    yield Callout(*VERDICTS[found.verdict])
    if found.simulated:
        yield MADE_UP
    yield Heading("Checks", 2)
    for check in found.checks:
        yield Callout(CHECK_TONES[check.status], check.sentence, check.details)
    yield from results_blocks(found)
    if found.deviations or found.verdict != "failed":
        yield from deviation_blocks(found.deviations, found.plans, None)
    yield from listing("Proven", found.proven)
    yield from listing("Not proven", found.not_proven)
    yield from facts(*hashes(found.versions, found.record_hash))


def audit_screen(audit: Audit) -> Iterator[Block]:
    """A row for each study."""
    rows = []
    for study in audit.studies:
        found = study.verification
        undeclared = sum(not deviation.declared for deviation in found.deviations)
        deviations = f"{len(found.deviations)}" + (f" ({undeclared} undeclared)" if undeclared else "")
        deviations = numbers.NONE if found.verdict == "failed" else deviations
        cells = [study.path, found.stage or "", found.standard or "", deviations, found.verdict.replace("_", " ")]
        rows.append(Row(cells, VERDICTS[found.verdict][0]))
    yield Table(counted(len(rows), "study", "studies"), ["Study", "Stage", "Standard", "Deviations", "Verdict"], rows)
    for study in audit.studies:
        if failures := study.verification.failures:
            yield Callout("alarm", f"{study.path}: {failures[0]}")
    tally = Counter(study.verification.verdict.replace("_", " ") for study in audit.studies)
    yield Paragraph("; ".join(f"{verdict}: {n:,}" for verdict, n in sorted(tally.items())))


def bundle_screen(contents: BundleContents, name: str) -> Iterator[Block]:
    """What the author is about to send."""
    yield Callout("good", f"Wrote {name}.")
    ids = "pseudonyms in place of their ids" if contents.pseudonymised else "their ids, not pseudonyms"
    named = f", with {ids}" if any(file.startswith("record/ids/") for file in contents.files) else ""
    yield Paragraph(f"It holds the data of {counted(contents.participants, *contents.unit)}{named}.")
    yield Paragraph(f"Columns: {', '.join(contents.columns)}.")
    yield Table(
        "", ["File", "Bytes"], [Row([file, f"{size:,}"]) for file, size in contents.files.items()], figures=(1,)
    )
    yield Facts([("Plan hash", contents.plan_hash), ("Record hash", contents.record_hash)])
    yield Paragraph("A reviewer checks it with the hash from your registration:")
    yield Paragraph(command("verify", Path(name), "--expect HASH"), "command")
