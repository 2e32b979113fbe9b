"""How a plan stands to its lab's standard."""

from collections.abc import Iterator

from prereg.plan.checks.compliance import overrides
from prereg.plan.model import Plan
from prereg.plan.text.canonical import standard_hash
from prereg.report.blocks.document import Block, Heading, Paragraph, Row, Table, facts
from prereg.report.blocks.text import code
from prereg.words import capitalized


def standard_blocks(plan: Plan) -> Iterator[Block]:
    """The section on the lab's standard; nothing if the plan extends none."""
    if not (standard := plan.standard):
        return
    yield Heading("Lab standard")
    yield from facts(("Extends", standard.label), ("Its hash", code(standard_hash(standard))))
    rows = [
        Row([capitalized(each.what), each.standard, each.plan, each.reason or "None given."])
        for each in overrides(plan)
    ]
    if rows:
        header = ["Part", "The standard", "This plan", "Reason"]
        yield Table("Where the plan overrides its standard.", header, rows, (18, 30, 30, 22))
    else:
        yield Paragraph("The plan overrides nothing in it.")
