"""The columns that each test will be given, worked out from the plan alone."""

from collections.abc import Callable, Sequence
from itertools import accumulate

from prereg.keys.shape import ColumnShape, Shape
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.steps import Step

POOLED = Shape(
    {"study": ColumnShape("text"), **dict.fromkeys(("estimate", "se", "size"), ColumnShape("number"))}, None, ()
)


def shape_finder(plan: Plan) -> Callable[[Hypothesis], Shape]:
    """Gives the table that the test of any hypothesis of the plan, or of any branch, is given."""
    common = shapes_along(plan, plan.steps, plan.data.shape())[-1]
    return lambda hypothesis: POOLED if hypothesis.test.pools else shapes_along(plan, hypothesis.steps, common)[-1]


def shapes_along(plan: Plan, steps: Sequence[Step], start: Shape) -> list[Shape]:
    """The table before the steps, and after each."""
    tables = plan.data.further_shapes()
    return list(accumulate(steps, lambda shape, step: step.check(shape, tables)[0], initial=start))
