"""What can be told about an expression from its text alone."""

from collections.abc import Iterator
from typing import NamedTuple

from prereg.expressions.functions import CALLABLE
from prereg.expressions.syntax import parse
from prereg.expressions.tree import Call, Comparison, Constant, Membership, Node, Reference, children, walk

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_ON_THE_COLUMNS_SCALE = frozenset({"mean", "median", "min", "max", "first", "last", "lag", "lead"})


class ComparedConstant(NamedTuple):
    """`rt < 200` is ("rt", "<", 200.0). A list gives one "==" (or "!=") for each member."""

    column: str
    operator: str
    value: bool | float | str


def group_calls(text: str) -> list[Call]:
    """The summaries and windows in an expression."""
    return [node for node in walk(parse(text)) if isinstance(node, Call) and CALLABLE[node.name].family != "row"]


def looks_beyond_its_row(text: str) -> bool:
    """Whether an expression has a summary or a window."""
    return bool(group_calls(text))


def reads_spelling(text: str, column: str) -> bool:
    """Whether a column is used for more than counting it and testing it against constants for equality."""
    harmless = set()
    for node in walk(parse(text)):
        if isinstance(node, Call) and node.name in ("count", "count_distinct", "is_missing"):
            harmless.add(node.arguments[0])
        elif not isinstance(node, Comparison) or len(node.operators) == 1:
            tests = _comparisons(node)
            harmless |= {one for one, how, other in tests if how in ("==", "!=") and isinstance(other, Constant)}
    return any(
        isinstance(node, Reference) and node.column == column and node not in harmless for node in walk(parse(text))
    )


def unsummarized(node: Node) -> Iterator[Reference | Call]:
    """The columns and windows that no summary encloses."""
    if isinstance(node, Reference) or (isinstance(node, Call) and CALLABLE[node.name].family == "window"):
        yield node
    elif not isinstance(node, Call) or CALLABLE[node.name].family == "row":
        for child in children(node):
            yield from unsummarized(child)


def compared_constants(text: str) -> Iterator[ComparedConstant]:
    """Each comparison of a column, or of a summary on its scale such as its mean, with a constant."""
    for node in walk(parse(text)):
        for subject, operator, other in _comparisons(node):
            while isinstance(subject, Call) and subject.name in _ON_THE_COLUMNS_SCALE:
                subject = subject.arguments[0]
            if isinstance(subject, Reference) and isinstance(other, Constant) and other.value is not None:
                yield ComparedConstant(subject.column, operator, other.value)


def _comparisons(node: Node) -> Iterator[tuple[Node, str, Node]]:
    match node:
        case Comparison():
            for left, operator, right in node.links():
                yield left, operator, right
                yield right, _MIRRORED.get(operator, operator), left
        case Membership():
            yield from ((node.operand, "!=" if node.negated else "==", member) for member in node.members)
        case Call(name="contains" | "starts_with" | "ends_with" | "includes"):
            yield node.arguments[0], node.name, node.arguments[1]
