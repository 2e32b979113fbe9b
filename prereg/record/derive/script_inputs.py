"""Recognising a script's input again, though another machine computed it with other last digits.

A call is known by the hash of all but its numbers, and by a sketch of each column's numbers.
"""

import json
import math
import re
from typing import Annotated

import numpy as np
from pydantic import Field

from prereg.keys.base import Hash
from prereg.record.format.ledger import sha256
from prereg.result import Result
from prereg.steps import ScriptStep
from prereg.steps.script_csv import cells_of
from prereg.table import Floats

SAME_INPUT = 1e-11
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[-+][0-9]+)?")
Finite = Annotated[float, Field(allow_inf_nan=False)]
Sketch = tuple[Finite, Finite, Finite]


class Call(Result):
    """One input of a script, and what the script returned."""

    outline: Hash
    """The hash of the step and of the input without its numbers."""
    sketches: tuple[Sketch, ...]
    """For each column, the size of its largest number, and two weighted sums of its numbers in that unit."""
    output: str = ""
    """The CSV text returned."""

    def is_like(self, other: "Call") -> bool:
        """Whether two calls have the same input, but for rounding error."""
        return (self.outline, len(self.sketches)) == (other.outline, len(other.sketches)) and all(
            math.dist(one[1:], two[1:]) <= SAME_INPUT and math.isclose(one[0], two[0], rel_tol=SAME_INPUT)
            for one, two in zip(self.sketches, other.sketches, strict=True)
        )


def call_of(step: ScriptStep, given: bytes) -> Call:
    """What identifies this input of this script."""
    header, *rows = cells_of(given.decode())
    columns = list(zip(*rows, strict=True))
    numbers = [np.array([*map(_number, column)]) for column in columns]
    rest = [
        [[row, column[row]] for row in np.flatnonzero(~np.isfinite(values)).tolist()]
        for column, values in zip(columns, numbers, strict=True)
    ]
    said = [step.sha256, step.interpreter, step.arguments, sorted(step.columns), header, len(rows), rest]
    outline = sha256(json.dumps(said, ensure_ascii=False, separators=(",", ":")).encode())
    return Call(outline=outline, sketches=tuple(map(_sketch, numbers)))


def _number(cell: str) -> float:
    return float(cell) if _NUMBER.fullmatch(cell) else math.nan


def _sketch(values: Floats) -> Sketch:
    """Every row weighs the same, in a direction of its own, so that rounding errors cancel and no change is lost."""
    values = np.where(np.isfinite(values), values, 0)
    largest = float(np.abs(values).max())
    total = complex((values / (largest or 1) * np.exp(1j * np.arange(len(values)))).sum())
    return largest, total.real, total.imag
