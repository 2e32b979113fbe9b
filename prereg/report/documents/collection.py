"""How data collection ended, in words. Documents and screens share these."""

from collections.abc import Iterator

from prereg.plan.model import Plan
from prereg.record.results import StudyState
from prereg.report.blocks import numbers
from prereg.report.blocks.document import Callout, Tone

STOPS = {
    "evidence": "when the registered rule for the evidence was met",
    "precision": "when the credible interval met the registered rule",
    "size": "on reaching the registered size",
}


def ended_early(state: StudyState) -> bool:
    """Whether the authors ended collection before the registered rule did."""
    is_short = state.ended and state.progress is not None and not state.progress.stopped_by
    return is_short and any(deviation.kind == "stopped_early" for deviation in state.deviations)


def stop_sentence(state: StudyState, plan: Plan) -> str:
    """How collection ended, or how far it has come."""
    if not (progress := state.progress):
        return ""
    size = f"{plan.size_unit.counted(progress.count)} after exclusions{progress.whose}"
    if progress.stopped_by:
        return f"Collection stopped at {size}, {STOPS[progress.stopped_by]}."
    if ended_early(state):
        return f"Collection was ended early, at {size}, before the registered rule was met."
    if state.ended:
        return f"Collection was ended at {size}."
    if progress.next_look is None:
        return "No stopping rule was registered, and the results use all the data recorded."
    return f"Collection is under way, at {size}, with the next look at {progress.next_look:,}."


def order_sentence(state: StudyState) -> str | None:
    """How far the conclusion hangs on an order of arrival that nothing in the data declares."""
    if not (orders := state.other_orders):
        return None
    return (
        "Who came before the stop was decided by the order in which the data were supplied. "
        f"Of {orders.tried:,} other orders, {numbers.percent(orders.agree)} reach the same conclusion."
    )


def order_callout(state: StudyState) -> Iterator[Callout]:
    """The same, where it must be seen."""
    if state.other_orders and (sentence := order_sentence(state)):
        tone: Tone = "plain" if state.other_orders.agree == 1 else "caution"
        yield Callout(tone, "The order of the data decided the stop", [sentence])
