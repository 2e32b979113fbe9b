"""The whole plan, in sections."""

from dataclasses import dataclass

from prereg.plan.describe.collection import describe_columns, describe_data, describe_stopping
from prereg.plan.describe.hypotheses import describe_hypothesis, describe_robustness, describe_thresholds
from prereg.plan.describe.preparation import describe_step
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.words import sentence, sentences


@dataclass(frozen=True)
class Item:
    label: str
    """A step's number or a hypothesis's id; empty for a plain paragraph."""
    text: str
    details: tuple[str, ...] = ()
    """Lines to set below the text."""


@dataclass(frozen=True)
class Section:
    title: str
    items: tuple[Item, ...]


def describe_plan(plan: Plan) -> tuple[Section, ...]:
    """Data, steps, hypotheses, evidence and stopping; a section with nothing to say is left out."""
    further = (Item(name, "", tuple(describe_columns(table.columns))) for name, table in plan.data.tables.items())
    sections = {
        "Standard": (Item("", f"{plan.standard.label}."),) if plan.standard else (),
        "Data": (Item("", describe_data(plan), tuple(describe_columns(plan.data.columns))), *further),
        "Steps": tuple(Item(str(number), describe_step(step)) for number, step in enumerate(plan.steps, start=1)),
        "Hypotheses": tuple(_hypothesis(hypothesis, plan) for hypothesis in plan.hypotheses),
        "Evidence": (Item("", describe_thresholds(plan.evidence)),),
        "Stopping": (Item("", describe_stopping(plan)),),
    }
    return tuple(Section(title, items) for title, items in sections.items() if items)


def _hypothesis(hypothesis: Hypothesis, plan: Plan) -> Item:
    role = {"confirmatory": "", "check": "(Outcome-neutral check.)", "exploratory": "(Exploratory.)"}[hypothesis.role]
    details = (
        *(f"For this hypothesis alone: {describe_step(step)}" for step in hypothesis.steps),
        describe_hypothesis(hypothesis),
        describe_robustness(hypothesis),
        describe_thresholds(hypothesis.thresholds) if hypothesis.thresholds != plan.evidence else "",
    )
    claim = hypothesis.claim and sentence(hypothesis.claim)
    return Item(hypothesis.id, sentences(claim, role), tuple(filter(None, details)))
