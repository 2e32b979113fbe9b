"""Operations on single rows. Their arguments have the same reach, or are constants."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce

import numpy as np
from scipy import special

from prereg.expressions.evaluate.values import Reach, Value, anywhere_missing, is_zoned, truth, unify
from prereg.expressions.tree import Call
from prereg.table import Floats

_LARGEST_WITH_A_FRACTION = 2.0**52
_RELATIONS: Mapping[str, np.ufunc] = {
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}
ARITHMETIC: Mapping[str, Callable[..., Floats]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "//": np.floor_divide,
    "%": np.mod,
    # In floats, NaN ** 0 and 1 ** NaN are 1.
    "**": lambda x, y: np.where(np.isnan(x) | np.isnan(y), np.nan, x**y),
    "minus": np.negative,
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "asin": np.arcsin,
    "atanh": np.arctanh,
    "logit": special.logit,
    "probit": special.ndtri,
    "floor": np.floor,
    "ceil": np.ceil,
    "round": lambda x, digits: np.where(np.abs(x) < _LARGEST_WITH_A_FRACTION, x.round(int(digits[0])), x),
}


def reach_of(values: Sequence[Value]) -> Reach:
    """The reach of a result that is computed from these values."""
    return max([value.reach for value in values])


def calculate(node: Call, values: Sequence[Value]) -> Value:
    """The result may be infinite or undefined."""
    with np.errstate(over="ignore"):
        result = ARITHMETIC[node.name](*[value.numbers for value in values])
    if times := [value for value in values if value.kind == "datetime"]:
        zoned = is_zoned(times, node.text)
        if len(times) == 1:
            return Value(result, reach_of(values), "datetime", zoned=zoned)
    return Value(result, reach_of(values))


def compare(operator: str, values: Sequence[Value], text: str) -> Value:
    """Compares two values; missing where either is. `text` is the expression, for a message."""
    left, right = values if values[0].kind == "number" else unify(values, text)
    return truth(_RELATIONS[operator](left.data, right.data), anywhere_missing(values), reach_of(values))


def conjunction(values: Sequence[Value]) -> Value:
    """False if any is false; otherwise missing if any is missing."""
    holds = reduce(np.logical_and, [value.truths for value in values])
    if (missing := anywhere_missing(values)) is not None:
        missing = reduce(np.logical_and, [value.data != 0 for value in values], missing)
    return truth(holds, missing, reach_of(values))


def _disjunction(node: Call, values: Sequence[Value]) -> Value:
    """True if any is true; otherwise missing if any is missing."""
    holds = reduce(np.logical_or, [value.truths for value in values])
    missing = anywhere_missing(values)
    return truth(holds, None if missing is None else missing & ~holds, reach_of(values))


def _negation(node: Call, values: Sequence[Value]) -> Value:
    (value,) = values
    return Value(~value.data if value.data.dtype == bool else 1 - value.data, value.reach, "boolean")


def _choice(node: Call, values: Sequence[Value]) -> Value:
    then, otherwise = unify(values[1:], node.text)
    chosen = np.where(values[0].truths, then.data, otherwise.data)
    if (unknown := values[0].missing()) is not None:
        chosen = np.where(unknown, np.nan, chosen)
    return then.holding(chosen, reach_of(values))


def _fold(pick: Callable[[Floats, Floats], Floats]) -> Callable[[Call, Sequence[Value]], Value]:
    def folded(node: Call, values: Sequence[Value]) -> Value:
        alike = unify(values, node.text)
        return alike[0].holding(reduce(pick, [value.numbers for value in alike]), reach_of(values))

    return folded


ALWAYS_DEFINED: Mapping[str, Callable[[Call, Sequence[Value]], Value]] = {
    "and": lambda node, values: conjunction(values),
    "or": _disjunction,
    "not": _negation,
    "if_else": _choice,
    "is_missing": lambda node, values: Value(np.isnan(values[0].data), values[0].reach, "boolean"),
    "least": _fold(np.minimum),
    "greatest": _fold(np.maximum),
    "coalesce": _fold(lambda first, second: np.where(np.isnan(first), second, first)),
}
