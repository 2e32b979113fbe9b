"""Finds every fault at once: what the models refuse is patched, so that the rest of the plan can still be checked.

A fault that a patch may itself have caused is held back. A patched plan is never returned.
"""

import re
from collections.abc import Callable
from copy import deepcopy
from typing import Any

from pydantic import ValidationError

from prereg.keys.base import MOST_FAULTS, Fault, KeyPath, value_at
from prereg.plan.checks.consistency import faults
from prereg.plan.model import Plan
from prereg.plan.text.expected_keys import expect
from prereg.plan.text.validation_errors import mistakes

MOST_ROUNDS = 8

_ANY_PRIOR = {"family": "point", "value": 0.25}
_ANY_THRESHOLDS = {"h1": 1e9, "h0": 1e9}
_ANY_TEST = {"type": "one_sample", "outcome": "x", "units": "raw"}
_ANY_HYPOTHESIS = {"id": "?", "test": _ANY_TEST, "h1": _ANY_PRIOR, "evidence": _ANY_THRESHOLDS}
_ANY_STEP = {"do": "keep_rows", "when": "1 > 0"}
_STAND_INS: dict[KeyPath, Any] = {
    ("format",): 1,
    ("title",): "?",
    ("data",): {"columns": {"x": {"type": "number"}}},
    ("evidence",): _ANY_THRESHOLDS,
    ("stopping",): {"design": "open"},
    ("steps", 0): _ANY_STEP,
    ("hypotheses",): [_ANY_HYPOTHESIS],
    ("hypotheses", 0): _ANY_HYPOTHESIS,
    ("hypotheses", 0, "id"): "?",
    ("hypotheses", 0, "steps", 0): _ANY_STEP,
    ("hypotheses", 0, "test"): _ANY_TEST,
    ("hypotheses", 0, "h1"): _ANY_PRIOR,
    ("hypotheses", 0, "decide"): {"by": "p", "alpha": 1e-9},
    ("hypotheses", 0, "robustness", 0): _ANY_PRIOR,
}
_GUESSED_IN = frozenset({"steps", "test", "stopping"})
_KEEP_COLUMNS = ("keep_", "exclude_", "outliers", "derive", "score", "summarize")
"""Steps that make no column but those that they name."""


def validate(
    data: dict[str, Any], dropped: set[str], complete: Callable[[Plan], Plan]
) -> tuple[Plan | None, list[Fault]]:
    """The plan, unless the models refuse it, and its faults. `dropped` are keys that reading left out.

    `complete` may add to a plan that the models accept, before it is checked.
    """
    patches = _Patches(dropped)
    found: list[Fault] = []
    for round_ in range(MOST_ROUNDS):
        try:
            plan = Plan.model_validate(data)
        except ValidationError as error:
            refused = mistakes(error, data, Plan)
            found += [fault for fault in refused if not round_ or not patches.explain(fault)]
            if len(found) >= MOST_FAULTS:
                break
            data = deepcopy(data)
            for fault in refused:
                patches.apply(data, fault.path)
        else:
            if not round_ and not dropped:
                plan = complete(plan)
                return plan, faults(plan)
            return None, found + [fault for fault in faults(plan) if not patches.explain(fault)]
    return None, found


class _Patches:
    def __init__(self, dropped: set[str]) -> None:
        self.paths: set[KeyPath] = set()
        self.guessed: set[KeyPath] = set()
        self.words = set(dropped)
        """Names and keys that went with a patch."""
        self.columns_unknown = False

    def apply(self, data: dict[str, Any], path: KeyPath) -> None:
        """Replaces the nearest part that has a stand-in, or removes the value."""
        if self._guess(data, path):
            return
        pattern = tuple(0 if isinstance(key, int) else key for key in path)
        depth = max((depth for depth in range(len(path) + 1) if pattern[:depth] in _STAND_INS), default=0)
        in_place = depth == len(path) or pattern[:depth] not in (("data",), ("hypotheses", 0))
        if depth and (in_place or path == ("data", "columns")):
            path, stand_in = path[:depth], deepcopy(_STAND_INS[pattern[:depth]])
        else:
            path, stand_in = path[: 3 if path[:2] == ("data", "columns") else depth + 1], None
        holder, lost = value_at(data, path[:-1]), value_at(data, path)
        if not path or path in self.paths or not isinstance(holder, dict | list):
            return
        self._note(path, lost)
        if stand_in is not None:
            holder[path[-1]] = stand_in  # type: ignore[index]
        elif isinstance(holder, dict):
            holder.pop(path[-1], None)

    def _guess(self, data: dict[str, Any], path: KeyPath) -> bool:
        """Tries any number or choice in place of a refused one, so that the columns beside it are still checked."""
        holder, expected = value_at(data, path[:-1]), expect(Plan)
        for depth, key in enumerate(path):
            expected = expected.inside(value_at(data, path[:depth]), key)
        guesses = [*expected.words, *(kind(1) for kind in (bool, int, float) if kind in expected.scalars)]
        if path in self.guessed or not (guesses and isinstance(holder, dict) and _GUESSED_IN.intersection(path[:3])):
            return False
        holder[path[-1]] = guesses[0]
        self.guessed.add(path)
        self.words.add(str(path[-1]))
        return True

    def _note(self, path: KeyPath, lost: Any) -> None:
        self.paths.add(path)
        self.words.add(str(path[-1]) if isinstance(path[-1], str) else "")
        if path[0] == "hypotheses" and (len(path) < 3 or path[2] in ("id", "test")):
            self.paths |= {(*path[:2], key) for key in ("h1", "h0", "robustness", "direction", "test")}
            self.paths.add(("stopping",))
            self.words |= {"hypothesis"} if path[2:] != ("test",) else set()
        if path[0] == "hypotheses" and path[2:3] in ((), ("id",), ("decide",)):
            self.paths |= {("stopping",), ("corrections",), (*path[:2], "evidence")}
        if path[-2:-1] == ("steps",) and isinstance(lost, dict):
            made = lost.get("columns")
            self.words |= {str(lost.get("name")), *(made if isinstance(made, dict) else ())}
        plain = isinstance(lost, dict) and str(lost.get("do")).startswith(_KEEP_COLUMNS)
        if path in (("data",), ("data", "tables"), ("data", "participant")) or ("steps" in path[-2:] and not plain):
            self.columns_unknown = True

    def explain(self, fault: Fault) -> bool:
        """Whether a patch may be the cause."""
        if fault.path in self.guessed or any(fault.path[:depth] in self.paths for depth in range(len(fault.path) + 1)):
            return True
        if fault.path in (("data", "columns"), ("data",)) and any(path[:1] == ("data",) for path in self.paths):
            return True
        if self.columns_unknown and {"steps", "test", "split_by", "instead", "only_if"} & set(fault.path):
            return True
        return any(
            word and word in fault.cause and re.search(rf"(?<!\w){re.escape(word)}(?!\w)", fault.cause)
            for word in self.words
        )
