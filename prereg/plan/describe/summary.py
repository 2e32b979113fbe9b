"""The whole plan, in sections."""

from dataclasses import dataclass

from prereg.plan.describe.collection import describe_columns, describe_data, describe_stopping
from prereg.plan.describe.decisions import describe_corrections, describe_decision, describe_thresholds
from prereg.plan.describe.hypotheses import (
    describe_conditions,
    describe_hypothesis,
    describe_model,
    describe_own_steps,
    describe_prediction,
    describe_robustness,
    describe_rules,
)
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
    shared = plan.shared_steps or {}
    is_used = any(hypothesis.evidence for hypothesis in plan.hypotheses)
    sections = {
        "Standard": (Item("", f"{plan.standard.label}."),) if plan.standard else (),
        "Data": (Item("", describe_data(plan), tuple(describe_columns(plan.data.columns))), *further),
        "Steps": tuple(Item(str(number), describe_step(step)) for number, step in enumerate(plan.steps, start=1)),
        "Shared steps": tuple(Item(name, "", tuple(map(describe_step, steps))) for name, steps in shared.items()),
        "Hypotheses": tuple(_hypothesis(hypothesis, plan) for hypothesis in plan.hypotheses),
        "If the data break an assumption": tuple(Item("", said) for said in describe_rules(plan)),
        "Evidence": (Item("", describe_thresholds(plan.evidence)),) if plan.evidence and is_used else (),
        "Corrections": tuple(Item("", said) for said in describe_corrections(plan)),
        "Stopping": (Item("", describe_stopping(plan)),),
    }
    return tuple(Section(title, items) for title, items in sections.items() if items)


def _hypothesis(hypothesis: Hypothesis, plan: Plan) -> Item:
    role = {"confirmatory": "", "check": "(Outcome-neutral check.)", "exploratory": "(Exploratory.)"}[hypothesis.role]
    details = (
        *(f"For this hypothesis alone: {said}" for said in describe_own_steps(hypothesis.steps, plan)),
        describe_hypothesis(hypothesis),
        *describe_model(hypothesis, plan),
        describe_prediction(hypothesis),
        describe_robustness(hypothesis),
        describe_decision(hypothesis) if hypothesis.decide or hypothesis.evidence != plan.evidence else "",
        *describe_conditions(hypothesis, plan),
    )
    claim = hypothesis.claim and sentence(hypothesis.claim)
    return Item(hypothesis.id, sentences(claim, role), tuple(filter(None, details)))
