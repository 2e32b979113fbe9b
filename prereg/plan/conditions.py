"""The conditions of `instead` and `only_if`.

A condition joins two kinds of part with and, or and not: a fact about the data, such as `skewness(rt) > 1`, and a
question about another hypothesis, such as `evidence("C1") == "h0"`.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from prereg.errors import InputError
from prereg.expressions import check_expression, in_words, parse
from prereg.expressions.inspection import unsummarized
from prereg.expressions.tree import Call, Comparison, Constant, Membership, Node, walk
from prereg.keys.base import Fault
from prereg.keys.shape import Shape
from prereg.plan.decision import Evidence
from prereg.table import Floats, Mask
from prereg.words import listed

FALLBACKS = {
    "not_computable": "the analysis can't be computed",
    "singular": "the model can't be fitted or its fit is singular",
}
"""Words that stand in place of a whole condition of `instead`."""
SIDES: dict[Evidence, int] = {"h1": 1, "h0": -1, "inconclusive": 0}
OUTCOMES = {"h1": "gives evidence for H1", "h0": "gives evidence for H0", "inconclusive": "is inconclusive"}

_EVIDENCE = re.compile(r"""evidence\s*\(\s*(["'])([^"']*)\1\s*\)""")
_UNKNOWN = 0.5  # Between false and true, so that `and` is the minimum and `or` the maximum.


class Question(NamedTuple):
    """Whether a hypothesis has one of these outcomes."""

    hypothesis: str
    outcomes: tuple[Evidence, ...]


def hypotheses_in(condition: str) -> list[str]:
    """The hypotheses whose evidence the condition asks about."""
    return [question.hypothesis for part in _parts_of(condition) if (question := _question(part))]


def facts_in(condition: str) -> list[str]:
    """The parts of the condition that are about the data, each an expression."""
    return [part.text for part in _parts_of(condition) if not _asks_for_evidence(part)]


def holds(condition: str, facts: Mapping[str, Floats], sides_of: Callable[[str], NDArray[np.int8]]) -> Mask:
    """Where the condition is true, given the value of each fact (NaN if missing) and each hypothesis's `SIDES`."""

    def truth(node: Node) -> Floats:
        if question := _question(node):
            return np.isin(sides_of(question.hypothesis), [SIDES[each] for each in question.outcomes]).astype(float)
        if not _joins_questions(node):
            return np.nan_to_num(facts[node.text], nan=_UNKNOWN)
        assert isinstance(node, Call)
        values = [truth(argument) for argument in node.arguments]
        return 1 - values[0] if node.name == "not" else reduce(np.minimum if node.name == "and" else np.maximum, values)

    return np.asarray(truth(parse(condition)) == 1)


def condition_in_words(condition: str) -> str:
    """A clause, such as "C1 gives evidence for H0"."""
    return FALLBACKS.get(condition) or _in_words(parse(condition))


def condition_faults(condition: str, shape: Shape) -> Iterator[Fault]:
    """Why the condition can't be evaluated on a table of this shape. The ids that it names are not checked."""
    if condition in FALLBACKS:
        yield Fault((), f"{condition} can be the condition of a branch only.", "Put it under instead.")
    try:
        parse(condition)
    except InputError as error:
        yield from (Fault((), problem.cause, problem.mend) for problem in error.problems)
    for part in _parts_of(condition):
        if _question(part):
            continue
        if _asks_for_evidence(part):
            mend = 'Compare it with "h1", "h0" or "inconclusive", as in evidence("H1") == "h0".'
            yield Fault((), f"{part.text[:100]} does not ask for the outcome of a hypothesis.", mend)
        elif found := check_expression(part.text, shape, condition=True)[1]:
            yield from found
        elif loose := next(unsummarized(part), None):
            cause = f"{loose.text[:100]} has a value for each row, but this condition is about the whole table."
            yield Fault((), cause, "Summarize it, as in mean(x) > 0 or any(x > 0).")


def _parts_of(condition: str) -> list[Node]:
    try:
        return [] if condition in FALLBACKS else list(_parts(parse(condition)))
    except InputError:  # `condition_faults` reports it.
        return []


def _parts(node: Node) -> Iterator[Node]:
    if isinstance(node, Call) and _joins_questions(node):
        for argument in node.arguments:
            yield from _parts(argument)
    else:
        yield node


def _asks_for_evidence(node: Node) -> bool:
    return any(re.match(r"evidence\s*\(", inner.text) for inner in walk(node))


def _joins_questions(node: Node) -> bool:
    return isinstance(node, Call) and node.name in ("and", "or", "not") and _asks_for_evidence(node)


def _question(node: Node) -> Question | None:
    match node:
        case (
            Comparison(operators=("==" | "!=" as operator,), operands=(subject, Constant() as constant))
            | Comparison(operators=("==" | "!=" as operator,), operands=(Constant() as constant, subject))
        ):
            given, negated = {constant.value}, operator == "!="
        case Membership(operand=subject):
            given, negated = {member.value for member in node.members}, node.negated
        case _:
            return None
    named, outcomes = _EVIDENCE.fullmatch(subject.text), get_args(Evidence)
    if not named or not given <= set(outcomes):
        return None
    return Question(named[2], tuple(outcome for outcome in outcomes if (outcome in given) != negated))


def _in_words(node: Node, inside: bool = False) -> str:
    if question := _question(node):
        if question.outcomes == ("h1", "h0"):
            return f"{question.hypothesis} is settled"
        said = f"{question.hypothesis} {listed((OUTCOMES[each] for each in question.outcomes), 'or')}"
        return f"({said})" if inside and len(question.outcomes) > 1 else said
    if isinstance(node, Call) and _joins_questions(node):
        parts = [_in_words(argument, inside=True) for argument in node.arguments]
        said = f"it is not the case that {parts[0]}" if node.name == "not" else f" {node.name} ".join(parts)
    else:
        said = in_words(node.text, condition=True)
    return f"({said})" if inside and isinstance(node, Call) and node.name in ("and", "or", "not") else said
