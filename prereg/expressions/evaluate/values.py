"""What a part of an expression comes to, and how values of several columns are brought onto one coding."""

from collections.abc import Sequence
from datetime import UTC, datetime
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from prereg.errors import InputError
from prereg.expressions.tree import Constant
from prereg.table import Column, Floats, Kind, Mask, recoded


class Reach(IntEnum):
    """What there is one value for."""

    ALL = 0
    GROUP = 1
    ROW = 2


class Value(NamedTuple):
    """Like a `Column`, but truths with nothing missing may stay NumPy booleans, which are several times faster."""

    data: NDArray[Any]
    reach: Reach
    kind: Kind = "number"
    levels: tuple[str, ...] = ()
    zoned: bool = False

    @classmethod
    def of(cls, column: Column) -> "Value":
        return cls(column.values, Reach.ROW, column.kind, column.levels, column.zoned)

    def holding(self, data: NDArray[Any], reach: Reach) -> "Value":
        """Other data of the same kind and levels."""
        return Value(data, reach, self.kind, self.levels, self.zoned)

    def as_column(self) -> Column:
        """As a column of a table."""
        return Column(self.kind, self.numbers, self.levels, self.zoned)

    @property
    def is_labelled(self) -> bool:
        """Whether the data are positions in `levels`."""
        return self.kind in ("category", "text")

    @property
    def numbers(self) -> Floats:
        """The data as floats."""
        return self.data.astype(float, copy=False)

    @property
    def truths(self) -> Mask:
        """Where it is true, and not false or missing."""
        truths: Mask = self.data if self.data.dtype == bool else self.data == 1
        return truths

    def missing(self) -> Mask | None:
        """`None` if nothing is."""
        if self.data.dtype == bool:
            return None
        missing: Mask = np.isnan(self.data)
        return missing if np.count_nonzero(missing) else None

    def shown(self, position: int) -> str:
        value = float(self.data[0 if self.reach == Reach.ALL else position])
        if np.isnan(value):
            return "missing"
        if self.kind == "boolean":
            return str(bool(value)).lower()
        return self.as_column().shown(value)


NOTHING = Value(np.array([np.nan]), Reach.ALL)


def constant(node: Constant) -> Value:
    """The value of a constant in an expression."""
    if node.value is None:
        return NOTHING
    if isinstance(node.value, str):
        return Value(np.zeros(1), Reach.ALL, "category", (node.value,))
    return Value(np.array([node.value]), Reach.ALL, "boolean" if isinstance(node.value, bool) else "number")


def constant_like(node: Constant, other: Value) -> Value:
    """A constant in the coding of the value that it is compared with."""
    if other.is_labelled:
        label = node.value if isinstance(node.value, str) else node.text
        return other.holding(np.array([other.levels.index(label) if label in other.levels else -1.0], float), Reach.ALL)
    if other.kind != "datetime":
        return constant(node)
    moment = datetime.fromisoformat(str(node.value))
    seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return Value(np.array([seconds]), Reach.ALL, "datetime", zoned=moment.tzinfo is not None)


def anywhere_missing(values: Sequence[Value]) -> Mask | None:
    """Where any of the values is missing; `None` if none is."""
    found = None
    for value in values:
        if (missing := value.missing()) is not None:
            found = missing if found is None else found | missing
    return found


def truth(holds: Mask, missing: Mask | None, reach: Reach) -> Value:
    """A condition that is true where it `holds`, except where it is `missing`."""
    return Value(holds if missing is None else np.where(missing, np.nan, holds), reach, "boolean")


def unify(values: Sequence[Value], what: str) -> list[Value]:
    """The values with one kind, one list of levels and one clock. `what` brings them together, for a message."""
    typed = [value for value in values if value.data is not NOTHING.data] or [NOTHING]
    kinds = {value.kind for value in typed}
    kind: Kind = typed[0].kind if len(kinds) == 1 else "text" if "text" in kinds else "number"
    levels = typed[0].levels
    if any(value.levels != levels for value in typed):
        levels = tuple(dict.fromkeys(level for value in typed for level in value.levels))
    zoned = kind == "datetime" and is_zoned(typed, what)
    return [Value(recoded(value.data, value.levels, levels), value.reach, kind, levels, zoned) for value in values]


def is_zoned(values: Sequence[Value], what: str) -> bool:
    """Whether the times among these values have a time zone. It is an error if only some do."""
    clocks = {value.zoned for value in values if value.kind == "datetime" and not np.isnan(value.data).all()}
    if len(clocks) > 1:
        raise InputError.of(
            f"In {what}, one time has a time zone and another has none.",
            'Set data.timezone, and give a written time its offset, as in "2026-03-01 14:30+01:00".',
        )
    return True in clocks
