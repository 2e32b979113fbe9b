"""Whether a test is of logarithms, so that a report can also give its result on the original scale."""

from collections.abc import Sequence

from prereg.expressions import parse
from prereg.expressions.tree import Call, Reference
from prereg.steps import Step
from prereg.steps.computing import DeriveStep, SummarizeStep
from prereg.steps.joining import JoinStep
from prereg.steps.reshaping import ToWideStep


def logged_column(name: str, steps: Sequence[Step]) -> str | None:
    """The column whose natural log, or mean of logs, the steps leave in `name`; `None` unless that is certain."""
    for step in reversed(steps):
        if isinstance(step, ToWideStep):
            spread = [column for column in step.columns if name.startswith(f"{column}_")]
            if len(spread) != 1:
                return None
            name = spread[0]
        elif not isinstance(step, DeriveStep | SummarizeStep):
            if not (step.is_exclusion or isinstance(step, JoinStep)):
                return None
        elif name in step.columns:
            node = parse(step.columns[name])
            if isinstance(node, Call) and node.name == "mean":
                node = node.arguments[0]
            if isinstance(node, Call) and node.name == "log" and isinstance(node.arguments[0], Reference):
                return node.arguments[0].column
            if not isinstance(node, Reference):
                return None
            name = node.column
    return None
