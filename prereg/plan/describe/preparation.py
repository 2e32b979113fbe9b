"""Steps and their alternatives in words."""

from prereg.steps import Step
from prereg.words import listed, sentence, sentences


def describe_step(step: Step) -> str:
    """What it does, why, and what else the multiverse tries."""
    return sentences(step.describe(), step.reason and f"Reason: {sentence(step.reason)}", _alternatives(step))


def _alternatives(step: Step) -> str:
    """What the multiverse tries in place of the step; empty if nothing."""
    choices = [f"“{label}”" if variant else "skipping the step" for label, variant in step.variants()[1:]]
    return f"The multiverse also tries {listed(choices)}." if choices else ""
