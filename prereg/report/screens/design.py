"""A design analysis, a line for each scenario."""

from collections.abc import Iterator

from prereg.analysis.design.results import DesignAnalysis
from prereg.plan.model import Plan
from prereg.report.blocks.document import Block, Figure
from prereg.report.documents.design import design_blocks


def design_screen(plan: Plan, analysis: DesignAnalysis) -> Iterator[Block]:
    """The page's words and tables, without its plots."""
    return (block for block in design_blocks(plan, analysis) if not isinstance(block, Figure))
