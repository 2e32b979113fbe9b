"""The plan said back in English, as plain text that the terminal and the documents both use."""

from prereg.plan.describe.collection import describe_data, describe_stopping
from prereg.plan.describe.decisions import describe_corrections, describe_decision, describe_thresholds
from prereg.plan.describe.hypotheses import describe_conditions, describe_hypothesis, describe_model, describe_rules
from prereg.plan.describe.preparation import describe_step
from prereg.plan.describe.priors import describe_prior
from prereg.plan.describe.prose import describe_missing_prose, missing_prose
from prereg.plan.describe.standard import describe_standard
from prereg.plan.describe.summary import Item, Section, describe_plan

__all__ = [
    "Item",
    "Section",
    "describe_conditions",
    "describe_corrections",
    "describe_data",
    "describe_decision",
    "describe_hypothesis",
    "describe_missing_prose",
    "describe_model",
    "describe_plan",
    "describe_prior",
    "describe_rules",
    "describe_standard",
    "describe_step",
    "describe_stopping",
    "describe_thresholds",
    "missing_prose",
]
