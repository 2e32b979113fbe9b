"""From text to a tree. Python's parser finds the structure, and only the forms listed here are let through."""

import ast
import re
import sys
import warnings
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, StringConstraints, WithJsonSchema

from prereg.errors import InputError
from prereg.expressions.calls import bind
from prereg.expressions.tree import Call, Comparison, Constant, Membership, Node, Reference, Scalar

LONGEST_EXPRESSION = 10_000
DEEPEST_NESTING = 120

_QUOTED = re.compile(r""""[^"]*"|'[^']*'|`[^`]+`""")
_WORDS: dict[str, Scalar] = {"true": True, "false": False, "TRUE": True, "FALSE": False}
_ARITHMETIC = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
}
_COMPARISONS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
# Habits from R, SPSS and word processors. The first that is found outside quotes explains a refusal.
_HABITS = (
    (r"[“”‘’]", 'Use straight quotes, as in "congruent".'),
    (r"[^\S ]", "Retype its spaces: one is not an ordinary space."),
    (r"[–—−×÷]", "Write - for minus, * for times and / for divided by, with the keyboard's own signs."),
    (r"\bis\.na\b", "Write is_missing(x)."),
    (r"%in%", "Write x in [1, 2]."),
    (r"&|\bAND\b", "Join conditions with the word and, in lower case."),
    (r"\||\bOR\b", "Join conditions with the word or, in lower case."),
    (r"<>|~=|≠", 'Write != for "is not".'),
    (r"!(?!=)|~|\bNOT\b", "Negate with the word not, in lower case."),
    (r"\^", "Write ** for a power."),
    (r"=<|=>|≤|≥", "Write <= or >=."),
    (r"\bis\b", 'Write x == "Agree" for is, x != "Agree" for is not, and is_missing(x) for a missing value.'),
    (r"\bif\b", "Write if_else(condition, then, otherwise)."),
    (r"\bin\b(?! *[\[(])", "Give in a list, as in x in [1, 2]."),
    (r"(?<![=!<>])(?<!where)(?<!where )(?<!correction)=(?!=)", "To compare, use == rather than =."),
    (r"(?<![\w.])0\d", 'Put a label that starts with 0 in quotes, as in "007".'),
    (r"#", "Put comments outside the expression."),
)
_GENERAL_MEND = "Put a level in quotes, and an unusual column name in backticks, as in `my column` or `class`."


@lru_cache(maxsize=4096)
def parse(text: str) -> Node:
    """The tree of an expression. Raises `InputError` if it can't be read."""
    if len(text) > LONGEST_EXPRESSION:
        raise InputError.of(f"An expression may have {LONGEST_EXPRESSION:,} characters.", "Split it with derive steps.")
    return _Reader(text).read()


def _mask(quoted: re.Match[str]) -> str:
    """Hides what is quoted from Python, byte for byte, so that any character can stand in a level or a name."""
    blank = "_" * (len(quoted[0].encode()) - 2)
    return f"_{blank}_" if quoted[0][0] == "`" else f'"{blank}"'


def _too_deep() -> InputError:
    return InputError.of(
        f"An expression may nest or chain {DEEPEST_NESTING} operations.", "Split it with derive steps, or use score."
    )


class _Reader:
    def __init__(self, text: str) -> None:
        self.source = text.strip().encode(errors="replace")
        self.masked = re.sub(r"[\t\n\r\f]", " ", _QUOTED.sub(_mask, self.source.decode()))

    def read(self) -> Node:
        if "#" in self.masked or "\\" in self.masked:
            raise self._unreadable()
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(self.masked, mode="eval")
        except (RecursionError, MemoryError):
            raise _too_deep() from None
        except (SyntaxError, ValueError) as error:
            raise _too_deep() if "too many nested" in str(error) else self._unreadable() from None
        return self._convert(tree.body, 0)

    def _unreadable(self, mend: str = "") -> InputError:
        text = self.source.decode()
        shown = text if len(text) <= 120 else f"{text[:117]}..."
        return InputError.of(f"This expression can't be read: {shown}.", mend or self._likely_mend())

    def _likely_mend(self) -> str:
        opened, closed = (sum(map(self.masked.count, brackets)) for brackets in ("([", ")]"))
        if opened > closed:
            return "Close its bracket. Inside {...} a comma ends the value, so put such an expression in quotes."
        if opened < closed:
            return "It closes a bracket that it never opened."
        if re.search("[\"'`]", _QUOTED.sub("", self.masked)):
            return "Close its quotes."
        return next((mend for habit, mend in _HABITS if re.search(habit, self.masked)), _GENERAL_MEND)

    def _text(self, node: ast.expr) -> str:
        return self.source[node.col_offset : node.end_col_offset].decode()

    def _convert(self, node: ast.expr, depth: int) -> Node:
        if depth > DEEPEST_NESTING:
            raise _too_deep()
        text, depth = self._text(node), depth + 1
        match node:
            case ast.Constant(value=value):
                return self._constant(text, value)
            case ast.Name():
                return self._name(text)
            case ast.UnaryOp(op=ast.USub() | ast.UAdd(), operand=ast.Constant(value=int() | float() as value)):
                return self._constant(text, -value if isinstance(node.op, ast.USub) else +value)
            case ast.UnaryOp(op=ast.UAdd()):
                return self._convert(node.operand, depth)
            case ast.UnaryOp(op=ast.USub() | ast.Not()):
                name = "not" if isinstance(node.op, ast.Not) else "minus"
                return Call(text, name, (self._convert(node.operand, depth),))
            case ast.BinOp() if type(node.op) in _ARITHMETIC:
                return Call(text, _ARITHMETIC[type(node.op)], self._convert_all([node.left, node.right], depth))
            case ast.BoolOp():
                return Call(
                    text, "and" if isinstance(node.op, ast.And) else "or", self._convert_all(node.values, depth)
                )
            case ast.Compare(ops=[ast.In() | ast.NotIn() as operator], comparators=[members]):
                negated = isinstance(operator, ast.NotIn)
                return Membership(text, self._convert(node.left, depth), self._members(members, depth), negated)
            case ast.Compare() if all(type(operator) in _COMPARISONS for operator in node.ops):
                operators = tuple(_COMPARISONS[type(operator)] for operator in node.ops)
                return Comparison(text, operators, self._convert_all([node.left, *node.comparators], depth))
            case ast.Call(func=ast.Name()):
                named = {word.arg: self._convert(word.value, depth) for word in node.keywords if word.arg}
                if len(named) == len(node.keywords):
                    return bind(text, self._text(node.func), self._convert_all(node.args, depth), named)
        raise self._unreadable()

    def _convert_all(self, nodes: list[ast.expr], depth: int) -> tuple[Node, ...]:
        return tuple([self._convert(node, depth) for node in nodes])

    def _name(self, text: str) -> Node:
        if text in _WORDS:
            return Constant(text, _WORDS[text])
        if "`" in text and not _QUOTED.fullmatch(text):
            raise self._unreadable()
        return Reference(text, text.strip("`"))

    def _constant(self, text: str, value: object) -> Constant:
        if value is None or isinstance(value, bool):
            return Constant(text, value)
        if isinstance(value, int | float):
            if abs(value) > sys.float_info.max:
                raise self._unreadable("It holds a number that is too large.")
            return Constant(text, float(value))
        if isinstance(value, str) and _QUOTED.fullmatch(text):
            return Constant(text, text[1:-1])
        raise self._unreadable()

    def _members(self, node: ast.expr, depth: int) -> tuple[Constant, ...]:
        members = self._convert_all(node.elts, depth) if isinstance(node, ast.List | ast.Tuple) else ()
        constants = tuple(member for member in members if isinstance(member, Constant))
        if not constants or len(constants) < len(members):
            raise self._unreadable('After in, list numbers or quoted levels, as in [1, 2] or ["left", "right"].')
        return constants


def _as_text(value: object) -> object:
    """YAML reads the expressions `1` and `true` as values."""
    return str(value).lower() if isinstance(value, bool | int | float) else value


def _readable(text: str) -> str:
    parse(text)
    return text


Expression = Annotated[
    str,
    StringConstraints(min_length=1, max_length=LONGEST_EXPRESSION),
    BeforeValidator(_as_text),
    AfterValidator(_readable),
    WithJsonSchema({"type": ["string", "number", "boolean"], "minLength": 1, "maxLength": LONGEST_EXPRESSION}),
]
