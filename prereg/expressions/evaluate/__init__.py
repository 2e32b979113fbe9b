"""Expressions evaluated on tables, with NumPy alone. They must have passed the plan's checks."""

from prereg.expressions.evaluate.evaluation import Evaluator, holds_for_participants

__all__ = ["Evaluator", "holds_for_participants"]
