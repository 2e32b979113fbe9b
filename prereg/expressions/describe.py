"""An expression in English, with brackets wherever the words alone could be read in two ways."""

from prereg.expressions.functions import CALLABLE, CORRECTIONS, OPERATORS, Takes
from prereg.expressions.syntax import parse
from prereg.expressions.tree import Call, Comparison, Constant, Membership, Node, Reference
from prereg.words import counted, listed

_RELATIONS = {"==": "is", "!=": "is not", "<": "is below", "<=": "is at most", ">": "is above", ">=": "is at least"}
_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2}
_OF_TRUTHS = {"mean": "the share of rows on which {0}", "sum": "the number of rows on which {0}"}


def in_words(text: str, *, condition: bool = False) -> str:
    """A clause ("rt is below 200") for a `condition`, and otherwise a noun phrase ("the mean of rt")."""
    return _clause(parse(text)) if condition else _phrase(parse(text))


def _is_clause(node: Node) -> bool:
    return isinstance(node, Comparison | Membership) or (
        isinstance(node, Call) and CALLABLE[node.name].gives == "boolean"
    )


def _is_call(node: Node, *names: str) -> bool:
    return isinstance(node, Call) and node.name in names


def _clause(node: Node) -> str:
    match node:
        case Comparison(operators=("<" | "<=" as low, "<" | "<=" as high), operands=(least, middle, most)):
            above = _RELATIONS[low.replace("<", ">")]
            return f"{_side(middle)} {above} {_side(least)} but {_RELATIONS[high][3:]} {_side(most)}"
        case Comparison():
            return ", and ".join(_relation(*link) for link in node.links())
        case Membership():
            members = listed(map(_phrase, node.members), "or")
            return f"{_side(node.operand)} is {'not ' * node.negated}{members}"
        case Call(name="and" | "or"):
            return f" {node.name} ".join(map(_inner_clause, node.arguments))
        case Call(name="not", arguments=(Call(name="is_missing", arguments=(subject,)),)):
            return f"{_side(subject)} is present"
        case Call(name="not", arguments=(subject,)) if not _is_clause(subject):
            return f"{_side(subject)} is false"
        case Call() if _is_clause(node):
            return _call(node)
    return f"{_side(node)} is true"


def _relation(left: Node, operator: str, right: Node) -> str:
    relations = _RELATIONS if isinstance(right, Constant) else _RELATIONS | {"==": "equals", "!=": "differs from"}
    return f"{_side(left)} {relations[operator]} {_side(right)}"


def _inner_clause(node: Node) -> str:
    runs_on = _is_call(node, "and", "or", "any", "all") or (isinstance(node, Comparison) and len(node.operators) > 1)
    clause = _clause(node)
    return f"({clause})" if runs_on or clause.startswith("it is not") else clause


def _phrase(node: Node) -> str:
    match node:
        case Constant(value=str() as label):
            return f"“{label}”"
        case Constant(value=None):
            return "missing"
        case Constant():
            return node.text.lower()
        case Reference():
            return node.column
        case _ if _is_clause(node):
            return f"whether {_clause(node)}"
        case Call(name="+" | "-" | "*" | "/", arguments=(left, right)):
            binding = _BINDING[node.name]
            return OPERATORS[node.name].phrase.format(_term(left, binding), _term(right, binding + 1))
        case Call():
            return _call(node)
    return node.text


def _term(node: Node, binding: int) -> str:
    """An operand of arithmetic."""
    is_plain = not isinstance(node, Call | Comparison | Membership)
    binds = isinstance(node, Call) and _BINDING.get(node.name, 0) >= binding
    return _phrase(node) if is_plain or binds else f"({_phrase(node)})"


def _side(node: Node) -> str:
    """A side of a comparison."""
    runs_on = _is_clause(node) or _is_call(node, "if_else") or (isinstance(node, Call) and node.where is not None)
    return f"({_phrase(node)})" if runs_on else _phrase(node)


def _argument(call: Call, node: Node, takes: Takes) -> str:
    if takes == "condition":
        return _inner_clause(node)
    if isinstance(node, Constant) and takes == "correction":
        return CORRECTIONS[str(node.value)]
    if isinstance(node, Constant) and isinstance(node.value, float) and takes == "whole":
        return counted(int(node.value), {"round": "decimal", "substring": "character"}.get(call.name, "row"))
    if isinstance(node, Constant) and isinstance(node.value, float) and takes == "place":
        return _ordinal(int(node.value))
    return _term(node, 3) if call.name in OPERATORS or _is_call(node, *OPERATORS) else _side(node)


def _ordinal(place: int) -> str:
    if place < 0:
        return "last" if place == -1 else f"{_ordinal(-place)} last"
    return f"{place}{'th' if place % 100 in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(place % 10, 'th')}"


def _call(node: Call) -> str:
    function = CALLABLE[node.name]
    if node.name in _OF_TRUTHS and _is_clause(node.arguments[0]):
        said = _OF_TRUTHS[node.name].format(_inner_clause(node.arguments[0]))
    elif node.name == "count" and isinstance(node.arguments[0], Constant) and node.arguments[0].value is not None:
        said = "the number of rows"
    else:
        arguments = [_argument(node, argument, function.takes(at)) for at, argument in enumerate(node.arguments)]
        said = function.phrase.format(*arguments, all=listed(arguments))
    return said if node.where is None else f"{said}, using only the rows where {_clause(node.where)}"
