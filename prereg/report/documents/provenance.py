"""What a record holds and proves: shared by the Stage 2 report and the verification report."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from prereg.plan.model import Plan
from prereg.record.results import Event, Verification, Version
from prereg.report.blocks.document import SIGNS, Block, Row, Table, Tone, listing
from prereg.report.blocks.labels import Labels
from prereg.report.blocks.text import Words, code, em, join, sentences, strong, text
from prereg.report.blocks.verdicts import moment
from prereg.words import counted

LONGEST_RUN_OF_RUNS = 6
CHECKS: dict[str, tuple[Words, Tone]] = {
    "passed": (f"{SIGNS['good']} Passed", "plain"),
    "failed": (strong(f"{SIGNS['alarm']} FAILED"), "alarm"),
    "not_checked": ("Not checked", "plain"),
}


def hashes(versions: Sequence[Version], record_hash: str | None) -> list[tuple[Words, Words | None]]:
    """The hashes of the plan and the record, each with its label."""
    pairs: list[tuple[Words, Words | None]] = []
    if versions:
        pairs.append(("Plan hash" if len(versions) == 1 else "Plan as locked", code(versions[0].plan_hash)))
    if len(versions) > 1:
        pairs.append((f"Plan, version {versions[-1].number}", code(versions[-1].plan_hash)))
    return [*pairs, ("Record hash", code(record_hash) if record_hash else None)]


def proof_blocks(verification: Verification) -> Iterator[Block]:
    """What is proven, and what is not."""
    yield from listing("What is proven", verification.proven)
    yield from listing("What is not proven", verification.not_proven)


def checks_table(verification: Verification) -> Table:
    """Each check of the record, with its result."""
    rows = [
        Row([check.title, CHECKS[check.status][0], join("\n", check.details)], CHECKS[check.status][1])
        for check in verification.checks
    ]
    return Table("The checks of the record.", ["Check", "Result", "Details"], rows, (44, 14, 42))


def versions_table(versions: Sequence[Version]) -> Iterator[Table]:
    """The versions of the plan, if it was ever amended."""
    if len(versions) > 1:
        rows = [Row([str(each.number), moment(each.at), code(each.plan_hash)]) for each in versions]
        yield Table("The versions of the plan.", ["Version", "In force from", "Hash"], rows, (10, 22, 68))


def labels_table(plan: Plan) -> Iterator[Table]:
    """Each label with its column, by which a reader can match a document to the plan and the data."""
    labels, rows = Labels.of(plan), []
    for name in sorted(plan.labels or ()):
        levels = (text(code(level), f": {label}") for level, label in sorted(labels.levels.get(name, {}).items()))
        rows.append(Row([code(name), join("\n", (labels.columns.get(name), join("; ", levels)))]))
    if rows:
        yield Table("The columns that are given by a label.", ["Column", "Label"], rows, (28, 72))


def timeline_table(timeline: Sequence[Event]) -> Iterator[Table]:
    """A study that is run after every participant has many like entries, which are folded into one row."""
    rows: list[Row] = []
    for kind, group in groupby(timeline, lambda event: (event.kind, event.set_aside)):
        events = list(group)
        if kind != ("run", False) or len(events) <= LONGEST_RUN_OF_RUNS:
            rows += map(_event, events)
            continue
        first, *between, last = events
        summary = f"{counted(len(between), 'further run')}, each listed in the JSON report."
        folded = Row([f"{between[0].number}–{between[-1].number}", "", summary, f"{between[-1].arrived:,}", ""])
        rows += [_event(first), folded, _event(last)]
    if rows:
        header = ["Entry", "When", "What happened", "Arrived", "Hash begins"]
        note = "Times are by the authors' own clock. Arrived: those supplied by then, before exclusions."
        yield Table("The record, entry by entry.", header, rows, (8, 23, 42, 10, 17), (3,), note)


def _event(event: Event) -> Row:
    summary = sentences(event.summary, em("Later undone.") if event.set_aside else None)
    return Row([str(event.number), moment(event.at), summary, f"{event.arrived:,}", code(event.record_hash[:12])])
