"""Lists and objects that are written inside one cell, as JSON or as Python prints them."""

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any

_LONGEST_PYTHON_LITERAL = 100_000
_NUMPY_SCALAR = re.compile(r"\bnp\.(?:float\d+|int\d+|str_)(\([^()]*\))")
"""NumPy 2 prints the list [0.5] as [np.float64(0.5)], which is what PsychoPy then saves."""


def structure_in(text: str) -> list[Any] | dict[Any, Any] | None:
    """The list or object that a cell spells, if it does. No code is run."""
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return None
    found = None
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):
        unreadable = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)
        with suppress(*unreadable), warnings.catch_warnings(action="ignore"):
            found = ast.literal_eval(_NUMPY_SCALAR.sub(r"\1", text)) if len(text) <= _LONGEST_PYTHON_LITERAL else None
    return found if isinstance(found, list | dict) else None


def items_of(text: str) -> list[str]:
    """The items of `["a", "b"]`, or of a multiple choice such as `a,b` or `a; b`."""
    found = structure_in(text)
    if isinstance(found, list):
        return ["" if item is None else str(item).strip() for item in found]
    bare = text[1:-1] if text[:1] + text[-1:] == "[]" else text
    return [item.strip() for item in re.split("[,;|]", bare) if item.strip()]
