"""A page for an editor: does this record hold, and what does it prove?"""

from collections.abc import Collection, Iterator, Sequence

from prereg.analysis.what_if import WhatIf
from prereg.record.results import Verification
from prereg.report.blocks.document import Block, Callout, Document, Heading, facts, section
from prereg.report.blocks.evidence_words import steady_notations
from prereg.report.blocks.verdicts import ASSURANCES, MARKS, STAGES, VERDICTS
from prereg.report.documents.deviations import deviation_blocks, headline
from prereg.report.documents.provenance import checks_table, hashes, proof_blocks, timeline_table, versions_table
from prereg.report.documents.results_tables import results_blocks
from prereg.report.documents.what_if import what_if_blocks
from prereg.report.render.output import Output, publish
from prereg.version import __version__
from prereg.words import PARTICIPANTS

SIMULATED = Callout("alarm", "These data are simulated", ["They were made up to try the plan, and show nothing real."])


def verification_report(
    found: Verification, formats: Collection[str] = ("html", "pdf"), what_if: Sequence[WhatIf] = ()
) -> Output:
    """The files of the verification report."""
    return publish(verification_document(found, what_if), "verification", formats, found)


def verification_document(found: Verification, what_if: Sequence[WhatIf] = ()) -> Document:
    """What an editor needs to know of a record."""
    unit = found.plans[-1].unit if found.plans else PARTICIPANTS
    notations = steady_notations(found.plans, found.deviations)
    summary = facts(
        ("Verdict", VERDICTS[found.verdict]),
        ("Assurance", ASSURANCES[found.assurance]),
        ("Data collection", found.stage and STAGES[found.stage]),
        (unit.many.capitalize(), None if found.arrived is None else f"{found.arrived:,}, before exclusions"),
        ("Lab standard", found.standard),
        *hashes(found.versions, found.record_hash),
        ("Checked with", f"prereg {__version__}"),
    )
    blocks = [
        *_callouts(found),
        *summary,
        *section(Heading("What the record shows"), [*proof_blocks(found), checks_table(found)]),
        *section(Heading("Deviations"), deviation_blocks(found.deviations, notations, unit)),
        *section(Heading("Results"), results_blocks(found)),
        *section(Heading("What if: not registered"), what_if_blocks(what_if, found.plans, found.hypotheses)),
        *section(Heading("Timeline"), [*timeline_table(found.timeline), *versions_table(found.versions)]),
    ]
    return Document(
        "Verification report",
        found.title or "A record that could not be read",
        blocks,
        mark=MARKS.get("simulated" if found.simulated else found.verdict, ""),
        footer=f"Record {found.record_hash}" if found.record_hash else "",
    )


def failure(verification: Verification) -> Callout:
    """The alarm for a record that failed verification."""
    lines = [*verification.failures, "Nothing in it should be relied on."]
    return Callout("alarm", "The record failed verification", lines)


def _callouts(found: Verification) -> Iterator[Block]:
    if found.simulated:
        yield SIMULATED
    if found.verdict == "failed":
        yield failure(found)
        return
    yield headline(found.deviations, interim=found.interim)
    if found.verdict == "incomplete":
        yield Callout("caution", "Collection has not ended", ["The results so far are not the registered ones."])
