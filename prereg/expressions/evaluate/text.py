"""Functions of text. Each is worked out once for each distinct text, and is missing where an argument is."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from prereg.expressions.evaluate.groups import Groups
from prereg.expressions.evaluate.operations import reach_of
from prereg.expressions.evaluate.values import Value
from prereg.expressions.functions import FUNCTIONS
from prereg.expressions.lists import items_of, structure_in
from prereg.expressions.tree import Call
from prereg.table import positions_in

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)


def _nth(parts: Sequence[str], position: float) -> str:
    """Counted from 1, or from -1 at the end. Empty if there is no such part."""
    return parts[int(position) - (position > 0)].strip() if abs(position) <= len(parts) else ""


def _substring(text: str, start: float, length: float) -> str:
    first = int(start) - 1 if start > 0 else max(len(text) + int(start), 0)
    return text[first : first + int(length)].strip()


def _number(text: str) -> float:
    """Infinite, and so an error where it is used, for text that is no number."""
    return float(text) if _NUMBER.fullmatch(text) else math.inf


def _includes(text: str, item: str | float) -> bool:
    items = [one.casefold() for one in items_of(text)]
    if not isinstance(item, str):
        return item in map(_number, items)
    # A choice such as "Yes, often" has the separator in it, and so spans several parts of a plain list.
    parts = [item.casefold()] if structure_in(text) else [one.casefold() for one in items_of(item)]
    return bool(parts) and any(items[at : at + len(parts)] == parts for at in range(len(items)))


TEXT_FUNCTIONS: Mapping[str, Callable[..., Any]] = {
    "contains": lambda text, part: part.casefold() in text.casefold(),
    "starts_with": lambda text, part: text.casefold().startswith(part.casefold()),
    "ends_with": lambda text, part: text.casefold().endswith(part.casefold()),
    "lower": str.lower,
    "split": lambda text, separator, position: _nth(text.split(separator or None), position),
    "substring": _substring,
    "text_length": len,
    "number": _number,
    "includes": _includes,
    "list_item": lambda text, position: _nth(items_of(text), position),
    "list_length": lambda text: len(items_of(text)),
}


def of_text(node: Call, values: Sequence[Value]) -> Value:
    """A call of one of these functions. Text that comes out empty is missing, as an empty cell is."""
    arrays = np.broadcast_arrays(*(value.numbers for value in values))
    varying = [value.as_column() for value in values if len(value.data) == len(arrays[0])]
    cases = Groups.whole(len(arrays[0])).split(varying)
    rows, case = cases.first_rows, cases.index
    results: list[Any] = []
    for numbers in zip(*(array[rows].tolist() for array in arrays), strict=True):
        if any(map(math.isnan, numbers)):
            results.append(None)
        else:
            pairs = zip(values, numbers, strict=True)
            arguments = [value.levels[int(number)] if value.is_labelled else number for value, number in pairs]
            results.append(TEXT_FUNCTIONS[node.name](*arguments))
    reach, kind = reach_of(values), FUNCTIONS[node.name].gives
    if kind != "text":
        return Value(np.array(results, float)[case], reach, "boolean" if kind == "boolean" else "number")
    levels = tuple(sorted(set(filter(None, results))))
    return Value(positions_in(levels, results)[case], reach, "text", levels)
