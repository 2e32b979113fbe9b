"""What `check`, `diff` and the commands that declare something show."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from prereg.plan.checks.compliance import overrides
from prereg.plan.describe import Section, describe_missing_prose, describe_plan, describe_standard
from prereg.plan.diff import Change
from prereg.plan.model import Plan
from prereg.plan.standard import Standard
from prereg.plan.stopping import Open
from prereg.record.format.record import Record
from prereg.record.results import Receipt
from prereg.report.blocks.document import Block, Bullets, Callout, Facts, Heading, Paragraph, listing
from prereg.report.blocks.evidence_words import steady_notations
from prereg.report.screens import NEXT, command, command_with_scripts
from prereg.report.screens.deviations import how_to_declare, particulars

CHANGE_TITLES = {"analysis": "The analysis", "reading": "How files are read", "wording": "Wording alone"}


def plan_screen(plan: Plan) -> Iterator[Block]:
    """The plan in English."""
    yield from _read_back(plan.title, describe_plan(plan))
    departures = [f"{each.what} (the standard: {each.standard})" for each in overrides(plan)]
    yield from listing("Where it overrides its standard, as its reports will show", departures)


def standard_screen(standard: Standard, path: Path) -> Iterator[Block]:
    """A standard in English, and how a plan takes it."""
    yield from _read_back(standard.label, describe_standard(standard))
    yield NEXT
    yield Callout("good", "The standard is valid.", ["A plan takes it with its path from the plan's own folder, like:"])
    yield Paragraph(f"extends: ../{path.name}", "quote")


def _read_back(title: str, parts: Sequence[Section]) -> Iterator[Block]:
    yield Heading(title)
    for part in parts:
        yield Heading(part.title, 2)
        for item in part.items:
            if item.label or item.text:
                yield Paragraph(f"{item.label}: {item.text}" if item.label else item.text)
            if item.details:
                yield Bullets(item.details)


def findings_screen(plan: Plan, warnings: Sequence[str], lock: str, path: Path) -> Iterator[Block]:
    """What `check` found, and what to do next. `lock` is unlocked, locked or edited."""
    yield from listing("Worth a second look", warnings)
    yield from listing("Prose that a Stage 1 document still lacks (optional keys)", describe_missing_prose(plan))
    yield NEXT
    if lock == "unlocked":
        sized = not isinstance(plan.stopping, Open)
        then = "see whether it will give an answer, and then" if sized else "and then"
        advice = f"Try it on pilot data, {then} lock it:"
        yield Callout("good", "The plan is valid.", [advice])
        yield command_with_scripts("run", plan, path, "PILOT_DATA --dry-run")
        if sized:
            yield Paragraph(command("design", path), "command")
        yield command_with_scripts("lock", plan, path)
    elif lock == "locked":
        yield Callout("good", "The plan is valid, and is the one that is locked.")
    else:
        yield Callout("caution", "The plan is valid, but differs from the locked one.", ["See how:"])
        yield Paragraph(command("diff", path), "command")


def diff_screen(before: str, after: str, changes: Sequence[Change]) -> Iterator[Block]:
    """The changes between two named versions, by what they affect."""
    yield Heading(f"From {before} to {after}" + ("" if changes else ": no change"))
    for kind, title in CHANGE_TITLES.items():
        yield from listing(title, [change.describe() for change in changes if change.kind == kind])


def receipt_screen(receipt: Receipt, done: str, advice: str, record: Record, path: Path) -> Iterator[Block]:
    """`advice` says where the receipt's statement belongs; without it, there is nothing to paste."""
    deviation = receipt.deviation
    yield Callout("good", done if receipt.recorded else "That is on record already, so nothing was written.")
    if deviation:
        yield particulars(deviation, steady_notations(record.versions, [deviation]))
    yield Facts([("Plan hash", receipt.plan_hash), ("Record hash", receipt.record_hash)])
    if deviation and not deviation.declared:
        yield NEXT
        yield Callout("alarm", f"This is deviation {deviation.id}, which has no reason yet.")
        yield from how_to_declare(deviation, path)
        return
    if advice:
        yield Heading(advice, 2)
        yield Paragraph(receipt.statement, "quote")
    yield NEXT
    yield from _after_receipt(record, path)


def _after_receipt(record: Record, path: Path) -> Iterator[Block]:
    now, run = record.now, command_with_scripts("run", record.versions[-1], path, "DATA")
    if not now.data:
        yield Paragraph("Write the Stage 1 document with this hash. Then collect data, and run as they arrive:")
        yield from (Paragraph(command("stage1", path), "command"), run)
    elif now.results is None:
        yield from (Callout("plain", "The plan in force has no results yet.", ["Run on all data so far:"]), run)
    elif now.ended:
        yield Callout("plain", "Collection has ended.", ["Write the report:"])
        yield Paragraph(command("report", path, "--out report"), "command")
    else:
        yield from (Paragraph("Collection goes on. When there are more data, run on all so far:"), run)
