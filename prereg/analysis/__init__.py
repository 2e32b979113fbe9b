"""A plan and a table to results. Pure: no files and no clock."""

from prereg.analysis.examination import Examination, examine
from prereg.analysis.results import Analysis
from prereg.plan.model import Plan
from prereg.steps import ScriptRunner
from prereg.table import Dataset

__all__ = ["Analysis", "Examination", "analyse", "assessed", "examine"]


def analyse(
    plan: Plan, dataset: Dataset, run_script: ScriptRunner | None = None, *, sensitivity: bool = True
) -> Analysis:
    """Every result. Without `sensitivity`, the regions, oracle bounds, multiverse and influence are left out."""
    examination = examine(plan, dataset, run_script)
    return assessed(examination) if sensitivity else examination.analysis


def assessed(examination: Examination) -> Analysis:
    """The results with their sensitivity analysis."""
    from prereg.analysis.sensitivity.assess import assess

    found, results = assess(examination), examination.analysis.hypotheses
    hypotheses = tuple(result.model_copy(update=dict(found.get(result.id, ()))) for result in results)
    return examination.analysis.model_copy(update={"hypotheses": hypotheses})
