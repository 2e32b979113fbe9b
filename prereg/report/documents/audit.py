"""One page for all of a lab's studies."""

from collections import Counter
from collections.abc import Collection

from prereg.record.results import Audit, AuditedStudy
from prereg.report.blocks import numbers
from prereg.report.blocks.document import SIGNS, Block, Callout, Document, Heading, Row, Table, Tone, section
from prereg.report.blocks.text import Words, code, join, shorten, strong
from prereg.report.blocks.verdicts import STAGES, VERDICTS
from prereg.report.render.output import Output, publish
from prereg.version import __version__
from prereg.words import counted

TROUBLE = ("failed", "undeclared_deviations")


def audit_report(audit: Audit, formats: Collection[str] = ("html",)) -> Output:
    """The files of a lab's audit."""
    studies = audit.studies
    troubled = [study for study in studies if study.verification.verdict in TROUBLE]
    tally: Counter[str] = Counter(study.verification.verdict for study in studies)
    counts = [" · ".join(f"{label}: {tally[key]:,}" for key, label in VERDICTS.items() if tally[key])]
    if troubled:
        verb = "needs" if len(troubled) == 1 else "need"
        callout = Callout("alarm", f"{counted(len(troubled), 'study', 'studies')} {verb} attention", counts)
    elif studies:
        callout = Callout("good", "Every record holds, and every deviation is declared", counts)
    else:
        callout = Callout("plain", "No study was found")
    attention = [Table("", ["Study", "What is wrong"], [_trouble(study) for study in troubled], (36, 64))]
    header = ["Study", "Stage", "Standard", "Deviations", "Verdict"]
    everything = [Table("", header, [_row(study) for study in studies], (41, 12, 16, 14, 17))]
    blocks: list[Block] = [
        callout,
        *section(Heading("Needs attention"), attention if troubled else []),
        *section(Heading("All studies"), everything if studies else []),
    ]
    title = counted(len(studies), "study", "studies")
    return publish(Document("Lab audit", title, blocks, footer=f"prereg {__version__}"), "audit", formats, audit)


def _trouble(study: AuditedStudy) -> Row:
    found = study.verification
    undeclared = (f"{each.id}: {shorten(each.happened, 300)}" for each in found.deviations if not each.declared)
    faults = [*found.failures, *undeclared]
    return Row([code(study.path), join("\n", faults)])


def _row(study: AuditedStudy) -> Row:
    found = study.verification
    declared = sum(each.declared for each in found.deviations)
    undeclared = len(found.deviations) - declared
    counts = (strong(f"{undeclared:,} undeclared") if undeclared else "", f"{declared:,} declared" if declared else "")
    tone: Tone = "alarm" if found.verdict in TROUBLE else "plain"
    verdict = VERDICTS[found.verdict]
    cells: list[Words] = [
        join("\n", (shorten(found.title or "", 160), code(study.path))),
        STAGES[found.stage] if found.stage else numbers.NONE,
        found.standard or numbers.NONE,
        join("\n", counts) or (numbers.NONE if found.verdict == "failed" else "None"),
        strong(f"{SIGNS[tone]} {verdict}") if tone == "alarm" else verdict,
    ]
    return Row(cells, tone)
