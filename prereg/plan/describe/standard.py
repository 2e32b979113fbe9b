"""A lab's standard, in sections."""

from prereg.plan.describe.decisions import describe_thresholds
from prereg.plan.describe.preparation import describe_step
from prereg.plan.describe.priors import describe_prior
from prereg.plan.describe.summary import Item, Section
from prereg.plan.standard import Requirements, Standard
from prereg.steps.base import shown
from prereg.words import figure, listed


def describe_standard(standard: Standard) -> tuple[Section, ...]:
    """A section with nothing to say is left out."""
    demands = _demands(standard.requirements)
    rule = standard.decide and standard.decide.model_dump(exclude_none=True)
    sections = {
        "Builds on": [Item("", f"{each.name}, version {each.version}.") for each in standard.builds_on],
        "Steps": [Item(step.id or "", describe_step(step)) for step in standard.steps],
        "Priors": [Item(name, f"{describe_prior(prior)}.") for name, prior in standard.priors.items()],
        "Evidence": [Item("", describe_thresholds(standard.evidence))] if standard.evidence else [],
        "Decisions": [Item("", f"Unless a hypothesis says otherwise: {shown(rule)}.")] if rule else [],
        "To be locked, a plan must": [Item("", "", demands)] if demands else [],
    }
    return tuple(Section(title, tuple(items)) for title, items in sections.items() if items)


def _demands(required: Requirements) -> tuple[str, ...]:
    threshold, families = required.min_threshold, listed(required.robustness_families)
    demands = (
        threshold and f"have thresholds of at least {figure(threshold)} for each confirmatory test",
        required.max_alpha and f"have an alpha of at most {figure(required.max_alpha)} where a classical test decides",
        required.min_probability and f"ask for at least {figure(required.min_probability)} where a posterior decides",
        required.correction and "correct the p values of its confirmatory hypotheses for multiple testing",
        required.min_n and f"not stop at a sample below {required.min_n:,}",
        required.check and "give each confirmatory hypothesis a check",
        families and f"try each confirmatory test under {families} priors",
        required.steps and f"keep {listed(required.steps)} unchanged",
        required.collected_at and "name the column that shows when the data were collected",
        required.prose and "hold all the prose of a Stage 1 document",
    )
    return tuple(str(demand) for demand in demands if demand)
