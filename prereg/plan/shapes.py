"""The columns that each test will be given, worked out from the plan alone."""

from collections.abc import Callable, Sequence

from prereg.keys.shape import ColumnShape, Shape
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.steps import Step

POOLED = Shape(
    {"study": ColumnShape("text"), **dict.fromkeys(("estimate", "se", "size"), ColumnShape("number"))}, None, ()
)


def shapes(plan: Plan) -> dict[str, Shape]:
    """The table that each hypothesis's test is given."""
    shape_of = shape_finder(plan)
    return {hypothesis.id: shape_of(hypothesis) for hypothesis in plan.hypotheses}


def shape_finder(plan: Plan) -> Callable[[Hypothesis], Shape]:
    """Gives the table that the test of any hypothesis of the plan, or of any branch, is given."""
    tables = further_shapes(plan)
    common = _after(plan.steps, plan.data.shape(), tables)
    return lambda hypothesis: POOLED if hypothesis.test.pools else _after(hypothesis.steps, common, tables)


def further_shapes(plan: Plan) -> dict[str, Shape]:
    """The further tables, by name."""
    return {name: plan.data.shape_of(table) for name, table in plan.data.tables.items()}


def _after(steps: Sequence[Step], shape: Shape, tables: dict[str, Shape]) -> Shape:
    for step in steps:
        shape, _ = step.check(shape, tables)
    return shape
