"""The prose that a Stage 1 document needs."""

from collections.abc import Iterator

from prereg.keys.base import Fault
from prereg.plan.decision import ByP
from prereg.plan.hypothesis import Hypothesis, Interpretation
from prereg.plan.model import Plan

_OF_THE_STUDY = {
    "background": "what the study is about",
    "design": "what the conditions are, and how participants are assigned to them",
    "recruitment": "who takes part, and how they are found",
    "measures": "what is measured, and how",
    "existing_data": "what data exist already, and who has seen them",
}
_OF_A_CONFIRMATORY_TEST = {
    "question": "which research question it answers",
    "rationale": "why the test is sensitive enough",
    "theory": "which theory the outcome could show to be wrong",
}
_OUTCOMES = {"h1": "evidence for H1", "h0": "evidence for H0", "inconclusive": "an inconclusive result"}


def missing_prose(plan: Plan) -> list[Fault]:
    """Authors are not asked for, as a masked review leaves them out."""
    absent = {key: what for key, what in _OF_THE_STUDY.items() if not getattr(plan, key)}
    gaps = [Fault((key,), f"The plan has no {key}.", f"Say {what}.") for key, what in absent.items()]
    for position, hypothesis in enumerate(plan.hypotheses):
        gaps += (fault.under("hypotheses", position) for fault in _gaps(hypothesis))
    if not plan.stopping.rationale:
        gaps.append(Fault(("stopping", "rationale"), "The stopping rule has no rationale.", "Say why this sample."))
    return gaps


def _gaps(hypothesis: Hypothesis) -> Iterator[Fault]:
    name = hypothesis.id
    if not hypothesis.claim:
        yield Fault(("claim",), f"Hypothesis {name} has no claim.", "Say what it predicts.")
    if hypothesis.role != "exploratory" and hypothesis.h1 and not hypothesis.h1.justification:
        cause = f"The prior of {name} has no justification."
        yield Fault(("h1", "justification"), cause, "Say where the prior comes from.")
    if hypothesis.role != "confirmatory":
        return
    for key, what in _OF_A_CONFIRMATORY_TEST.items():
        if not getattr(hypothesis, key) and (hypothesis.aim == "test" or key == "question"):
            yield Fault((key,), f"Hypothesis {name} has no {key}.", f"Say {what}.")
    by_p_alone = all(isinstance(each.decide, ByP) and not each.decide.equivalence for each in hypothesis.branches)
    for key, outcome in _OUTCOMES.items():
        is_possible = hypothesis.aim == "test" and not (by_p_alone and key == "h0")
        if is_possible and not getattr(hypothesis.interpretation or Interpretation(), key):
            cause = f"Hypothesis {name} has no interpretation.{key}."
            yield Fault(("interpretation", key), cause, f"Say what {outcome} would mean.")


def describe_missing_prose(plan: Plan) -> list[str]:
    """A line for each place in the file, with the keys to add there."""
    places: dict[str, list[str]] = {}
    for gap in missing_prose(plan):
        place, keys = "At the top level", gap.path
        if keys[0] == "hypotheses":
            place, keys = f"In {plan.hypotheses[int(keys[1])].id}", keys[2:]
        *parents, key = keys
        what = gap.mend.removeprefix("Say ").removesuffix(".")
        if parents:
            place = f"{place}, under {parents[0]}" if gap.path[0] == "hypotheses" else f"Under {parents[0]}"
        places.setdefault(place, []).append(f"{key} ({what})")
    return [f"{place}: {'; '.join(keys)}." for place, keys in places.items()]
