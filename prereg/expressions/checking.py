"""The type of an expression, and all that can be found wrong with it before there are data."""

from collections.abc import Sequence
from datetime import datetime

from prereg.errors import InputError, suggest
from prereg.expressions.functions import CALLABLE, SETTINGS, Takes
from prereg.expressions.syntax import parse
from prereg.expressions.tree import Call, Comparison, Constant, Membership, Mistake, Node, Reference
from prereg.keys.base import Fault
from prereg.keys.shape import LABELLED, NUMERIC, ColumnShape, Shape
from prereg.table import Kind

NUMBER, BOOLEAN, DATETIME = ColumnShape("number"), ColumnShape("boolean"), ColumnShape("datetime")
# These two are told apart by identity, and fit wherever they are used.
UNKNOWN = ColumnShape("number")
"""The shape of a column whose definition has a fault, so that its uses raise no more."""
_NOTHING = ColumnShape("number")

_KINDS: dict[Takes, tuple[Kind, ...]] = {
    "number": NUMERIC,
    "condition": ("boolean",),
    "label": LABELLED,
    "item": (*LABELLED, "number"),
    "ordered": (*NUMERIC, "datetime"),
}
_WANTED = {
    "item": "text or a number",
    "number": "a number",
    "condition": "true or false",
    "label": "text",
    "ordered": "a number or a time",
}
_CALLED = {
    "number": "a number",
    "boolean": "true or false",
    "category": "a category",
    "text": "text",
    "datetime": "a time",
}
_TIME_ARITHMETIC = {
    ("datetime", "-", "datetime"): NUMBER,
    ("datetime", "-", "number"): DATETIME,
    ("datetime", "+", "number"): DATETIME,
    ("number", "+", "datetime"): DATETIME,
}
_MISSING_ELSEWHERE = frozenset({"na", "nan", "null", "none", "missing"})


def check_expression(text: str, shape: Shape, *, condition: bool = False) -> tuple[ColumnShape | None, list[Fault]]:
    """The shape of the result (`None` if a fault hides it) and the faults, whose paths are empty.

    A `condition` must be true or false.
    """
    try:
        tree = parse(text)
    except InputError as error:
        return None, [Fault((), problem.cause, problem.mend) for problem in error.problems]
    checker = _Checker(shape)
    result = checker.expect(tree, "condition" if condition else "any")
    return None if result is UNKNOWN else result, list(dict.fromkeys(checker.faults))


def common_shape(shapes: Sequence[ColumnShape]) -> ColumnShape | None:
    """The shape of a column that draws its values from all of these, if they can share one."""
    if any(shape is UNKNOWN for shape in shapes):
        return UNKNOWN
    shapes = [shape for shape in shapes if shape is not _NOTHING]
    kinds = {shape.kind for shape in shapes}
    if kinds <= set(NUMERIC):
        return BOOLEAN if kinds == {"boolean"} else NUMBER
    if not kinds <= set(LABELLED):
        return DATETIME if kinds == {"datetime"} else None
    kind: Kind = "text" if "text" in kinds else "category"
    if any(shape.levels is None for shape in shapes):
        return ColumnShape(kind)
    return ColumnShape(kind, tuple(dict.fromkeys(level for shape in shapes for level in shape.levels or ())))


class _Checker:
    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.faults: list[Fault] = []

    def fault(self, cause: str, mend: str) -> ColumnShape:
        self.faults.append(Fault((), cause, mend))
        return UNKNOWN

    def expect(self, node: Node, takes: Takes) -> ColumnShape:
        found = self.infer(node)
        return found if self._fits(node, found, takes) else UNKNOWN

    def infer(self, node: Node) -> ColumnShape:
        match node:
            case Constant(value=str() as label):
                return ColumnShape("category", (label,))
            case Constant(value=value):
                return _NOTHING if value is None else BOOLEAN if isinstance(value, bool) else NUMBER
            case Reference():
                return self.shape.columns.get(node.column) or self._unknown_column(node.column)
            case Mistake():
                return self.fault(node.cause, node.mend)
            case Call():
                return self._call(node)
            case Membership():
                found = self.infer(node.operand)
                for member in node.members:
                    self._compare(node.operand, found, "==", member, self.infer(member))
            case Comparison():
                shapes = [self.infer(operand) for operand in node.operands]
                for at, (left, operator, right) in enumerate(node.links()):
                    self._compare(left, shapes[at], operator, right, shapes[at + 1])
        return BOOLEAN

    def _fits(self, node: Node, found: ColumnShape, takes: Takes) -> bool:
        if takes not in _KINDS or found is UNKNOWN or found.kind in _KINDS[takes]:
            return True
        if takes == "condition":
            example = f'"{found.levels[0]}"' if found.levels else "1" if found.kind == "number" else '"..."'
            mend = f"Compare it with something, as in {node.text} == {example}."
        else:
            how = f"number({node.text})" if found.kind == "text" and takes == "number" else "a recode step"
            mend = f"Check the column's type, or convert it with {how}."
        self.fault(f"{node.text} is {_CALLED[found.kind]}, but this needs {_WANTED[takes]}.", mend)
        return False

    def _unknown_column(self, name: str) -> ColumnShape:
        owners = sorted(owner for owner, column in self.shape.columns.items() if name in (column.levels or ()))
        if owners:
            return self.fault(f"{name} is a level of {owners[0]}, not a column.", f'Put it in quotes: "{name}".')
        mend = suggest(name, self.shape.columns)
        if name.casefold() in _MISSING_ELSEWHERE:
            mend = "Test for a missing value with is_missing(x), and make one with None."
        return self.fault(f"There is no column {name} at this point of the plan.", mend)

    def _call(self, node: Call) -> ColumnShape:
        function = CALLABLE[node.name]
        shapes = [self.infer(argument) for argument in node.arguments]
        if node.where is not None:
            self.expect(node.where, "condition")
        if len(shapes) == 2 and (timed := _TIME_ARITHMETIC.get((shapes[0].kind, node.name, shapes[1].kind))):
            return UNKNOWN if any(shape is UNKNOWN for shape in shapes) else timed
        alike = []
        for position, (argument, found) in enumerate(zip(node.arguments, shapes, strict=True)):
            takes = function.takes(position)
            fits = takes in SETTINGS or self._fits(argument, found, takes)
            if takes in ("alike", "ordered"):
                alike.append(found if fits else UNKNOWN)
        if function.gives != "alike":
            return ColumnShape(function.gives)
        kinds = " with ".join(dict.fromkeys(_CALLED[shape.kind] for shape in alike if shape is not _NOTHING))
        return common_shape(alike) or self.fault(f"{node.text} mixes {kinds}.", "Give values of one type.")

    def _compare(self, left: Node, first: ColumnShape, operator: str, right: Node, second: ColumnShape) -> None:
        if isinstance(left, Constant):
            left, first, right, second = right, second, left, first
        if first is _NOTHING or second is _NOTHING:
            self.fault("A comparison with None is never true.", f"Write is_missing({left.text}).")
        elif first is UNKNOWN or second is UNKNOWN:
            return
        elif first.kind in LABELLED and operator not in ("==", "!="):
            self.fault(f"{left.text} is {_CALLED[first.kind]}, which has no order.", "Use ==, != or in [...].")
        elif isinstance(right, Constant):
            self._compare_with_constant(left, first, right, second)
        elif common_shape([first, second]) is None:
            self._mismatch(left, first, right, second, "Check the columns' types.")
        elif first.levels and second.levels and not set(first.levels) & set(second.levels):
            self.fault(f"{left.text} and {right.text} have no level in common.", "Give them the same levels.")

    def _compare_with_constant(self, node: Node, found: ColumnShape, constant: Constant, its: ColumnShape) -> None:
        value = constant.value
        if found.kind == "datetime":
            try:
                datetime.fromisoformat(value if isinstance(value, str) else "")
            except ValueError:
                self.fault(f"{constant.text} is not a time.", 'Write it as "2026-03-01" or "2026-03-01 14:30+01:00".')
        elif found.kind in NUMERIC:
            if isinstance(value, str):
                mend = "Leave out the quotes." if found.kind == "number" else f"Write {node.text} or not {node.text}."
                self._mismatch(node, found, constant, its, mend)
        elif found.parts and str(value).count("/") != len(found.parts) - 1:
            spelling = "/".join(found.parts)
            self.fault(f"{node.text} holds {spelling}, so it is never {constant.text}.", f'Write it as "{spelling}".')
        elif found.levels is not None:
            label = value if isinstance(value, str) else constant.text
            if label not in found.levels:
                self.fault(f"{node.text} has no level {label}.", suggest(label, found.levels))
        elif not isinstance(value, str):
            self._mismatch(node, found, constant, its, f'Put it in quotes, as the data spell it: "{constant.text}".')

    def _mismatch(self, left: Node, first: ColumnShape, right: Node, second: ColumnShape, mend: str) -> None:
        self.fault(f"{left.text} is {_CALLED[first.kind]}, but {right.text} is {_CALLED[second.kind]}.", mend)
