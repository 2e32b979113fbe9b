"""The results of hypotheses as the rows of a data frame."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, get_args

from prereg.analysis.results import HypothesisResult
from prereg.errors import InputError, suggest
from prereg.keys.prior_words import prior_label
from prereg.plan.hypothesis import Hypothesis

Part = Literal["hypotheses", "looks", "robustness", "multiverse", "splits"]
FIRST = ("role", "status", "n", "log_bf10", "evidence")
NESTED_LISTS: dict[str, Any] = {
    **dict.fromkeys(("looks", "robustness", "splits", "listings", "steps"), True),
    "multiverse": {"choices", "universes"},
    "estimate": {"probabilities"},
}


def rows_of(part: Part, pairs: Sequence[tuple[Hypothesis, HypothesisResult]]) -> list[dict[str, Any]]:
    """Each row starts with the id of its hypothesis."""
    if part not in get_args(Part):
        raise InputError.of(f"The results have no part called {part}.", suggest(part, get_args(Part)))
    return [{"id": result.id, **row} for hypothesis, result in pairs for row in _rows(part, hypothesis, result)]


def _rows(part: Part, hypothesis: Hypothesis, result: HypothesisResult) -> Iterator[dict[str, Any]]:
    match part:
        case "hypotheses":
            yield dict.fromkeys(FIRST) | result.model_dump(exclude=NESTED_LISTS)
        case "looks" | "splits":
            yield from (each.model_dump() for each in getattr(result, part))
        case "robustness":
            for prior, found in zip(hypothesis.robustness, result.robustness, strict=False):
                yield {"prior": prior_label(prior), **found.model_dump()}
        case "multiverse" if result.multiverse:
            for universe in result.multiverse.universes:
                taken = zip(result.multiverse.choices, universe.options, strict=True)
                chosen = {choice.step: choice.options[option] for choice, option in taken}
                yield chosen | universe.model_dump(exclude={"options"})
