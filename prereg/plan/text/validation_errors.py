"""What the models refuse, said for someone who has never programmed."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from prereg.descriptions import description
from prereg.errors import suggest
from prereg.keys.base import LARGEST_NUMBER, MOST_FAULTS, Fault, KeyPath, value_at
from prereg.plan.text.coercion import is_alternative, meaning, noun, subject
from prereg.plan.text.expected_keys import Expected, expect, expected_at, keys_of
from prereg.words import listed, quoted

_EXAMPLES = {
    "format": "format: 1",
    "data": "data: {columns: {score: {type: number}}}",
    "test": "test: {type: one_sample, outcome: score, units: standardized}",
    "h1": "h1: {family: cauchy, scale: 0.707}",
    "h0": "h0: {family: point, value: 0}",
    "evidence": "evidence: {h1: 10, h0: 10}",
    "decide": "decide: {by: p, alpha: 0.05}",
    "stopping": "stopping: {design: fixed, n: 100}",
}
_BOUNDS = {
    "greater_than": ("gt", "more than", "larger"),
    "greater_than_equal": ("ge", "at least", "larger"),
    "less_than": ("lt", "less than", "smaller"),
    "less_than_equal": ("le", "at most", "smaller"),
}


def mistakes(error: ValidationError, data: object, model: type[BaseModel]) -> list[Fault]:
    """One fault for each place."""
    found: dict[KeyPath, Fault] = {}
    details = error.errors(include_url=False)[:MOST_FAULTS]
    # Of the forms that a value was tried as, the one that it has says most.
    for detail in sorted(details, key=lambda detail: detail["type"].endswith(("_type", "literal_error"))):
        fault = _Place(detail["loc"], data, model).explain(detail)
        found.setdefault(fault.path, fault)
    # A list that is too short only because its entries were refused adds nothing.
    holders = {path[:depth] for path in found for depth in range(len(path))}
    return [fault for path, fault in found.items() if path not in holders]


class _Place:
    """Where an error is, without the names of the forms that were tried on the way."""

    def __init__(self, location: tuple[str | int, ...], data: Any, model: type[BaseModel]) -> None:
        self.path: KeyPath = ()
        self.expected, self.value, self.holder = expect(model), data, model
        self.around: Any = None
        steps = iter(location)
        for key in steps:
            if key == "[key]":
                break
            changes = is_alternative(self.path) and key in keys_of(self.holder)
            self.holder = self.expected.model_for(self.value) or self.holder
            self.expected = expected_at(self.holder, key) if changes else self.expected.inside(self.value, key)
            self.around, self.value = self.value, value_at(self.value, (key,))
            self.path += (key,)
            if self.expected.choices > 1 and not is_alternative(self.path):
                next(steps, None)
        self.subject = subject(self.path)

    def explain(self, detail: ErrorDetails) -> Fault:
        kind, limits = detail["type"], detail.get("ctx", {})
        if kind.startswith("union_tag") and isinstance(self.value, dict):
            return self._wrong_tag()
        if detail["loc"][-1:] == ("[key]",):
            return Fault(self.path, "This name is empty or too long.", "Give a short name.")
        if kind == "value_error":
            message = str(limits["error"])
            cause, mend = [*re.split(r"(?<=\.) (?=[A-Z])", message, maxsplit=1), ""][:2]
            return Fault(self.path, cause, mend)
        if kind == "missing" and isinstance(self.around, list):
            cause = f"{subject(self.path[:-1])} has too few entries."
            return Fault(self.path[:-1], cause, "Give two, in square brackets with a comma between them.")
        if kind == "missing":
            return self._missing()
        return Fault(self.path, *self._beyond_limits(kind, limits) or self._wrong_form())

    def _beyond_limits(self, kind: str, limits: dict[str, Any]) -> tuple[str, str] | None:
        if kind in _BOUNDS:
            key, relation, better = _BOUNDS[kind]
            limit = f"{limits[key]:,.15g}" if abs(limits[key]) < LARGEST_NUMBER else f"{limits[key]:g}"
            mend = f"Give a {better} number."
            if self.path[-2:] == ("evidence", "h0"):
                mend = "It is a threshold for BF01, so write 10 and not 0.1."
            return f"{self.subject} must be {relation} {limit}, but is {self.value}.", mend
        if kind == "too_long":
            return f"{self.subject} takes at most {limits['max_length']:,} entries.", "Remove some."
        if kind == "too_short":
            least = limits["min_length"]
            return f"{self.subject} needs at least {'one entry' if least == 1 else f'{least} entries'}.", "Add to it."
        if kind == "string_too_long":
            return f"{self.subject} is longer than {limits['max_length']:,} characters.", "Shorten it."
        if kind == "string_too_short":
            return f"{self.subject} is empty.", "Fill it in, or remove it."
        if kind == "string_pattern_mismatch":
            return f"{self.subject} can't be {_shown(self.value)}.", self._help() or "Correct it."
        if kind == "finite_number":
            return f"{self.subject} is too large.", "Give a smaller number."
        return None

    def _help(self) -> str:
        names = {field.alias or name: name for name, field in self.holder.model_fields.items()}
        return description(self.holder, names.get(str(self.path[-1]), "")).replace("`", "")

    def _missing(self) -> Fault:
        key, whole = str(self.path[-1]), noun(self.path[:-1], self.holder)
        if example := _example(self.path, self.expected):
            mend = f"Add it, as in {example}"
        elif words := self.expected.words:
            mend = f"Add {key}: {listed(words, 'or')}. {self._help()}"
        else:
            mend = f"Add it. {self._help()}"
        return Fault(self.path, f"{key} is missing from {whole}.", mend.strip())

    def _wrong_tag(self) -> Fault:
        tag, words = self.expected.tag or "", self.expected.by_tag
        if "use" in self.value:
            cause = "use takes a part of a standard or shared steps, and there is none that can stand here."
            return Fault(
                self.path, cause, "A standard gives common steps and priors, and shared_steps a hypothesis's own."
            )
        if self.value.get(tag) is None:
            return Fault(self.path, f"{self.subject} has no {tag}.", f"Add it. {suggest('', words)}")
        return Fault((*self.path, tag), f"{tag} can't be {_shown(self.value[tag])}.", suggest("", words))

    def _wrong_form(self) -> tuple[str, str]:
        expected, value = self.expected, self.value
        if isinstance(value, str) and meaning(value) in expected.words:
            return f"{self.subject} needs a number, but has {_shown(value)}.", "Remove the quotes."
        if expected.words and not expected.models:
            cause = "has no value" if value is None else f"can't be {_shown(value)}"
            return f"{self.subject} {cause}.", suggest("", map(str, expected.words))
        wanted = " or ".join(_forms(expected)) or "another value"
        if value is None:
            return f"{self.subject} has no value.", f"Give it {wanted}, or remove it."
        return f"{self.subject} needs {wanted}, but has {_shown(value)}.", self._mend_form()

    def _mend_form(self) -> str:
        expected, value = self.expected, self.value
        if self.path == ("standard",):
            return "To name a standard's file, write extends."
        if expected.entry:
            return "Start each entry on a new line with a dash and a space, or put them in square brackets."
        if expected.scalars & {int, float}:
            return _mend_number(value, whole=float not in expected.scalars)
        if bool in expected.scalars:
            return f"Write {'false' if str(value).lower() in ('no', 'off', 'n', '0') else 'true'}."
        if str in expected.scalars:
            return "If it is one text, put it in quotes."
        example = _example(self.path, expected) or (expected.tag and f"{{{expected.tag}: {min(expected.by_tag)}}}")
        return f"Write it like {example}" if example else "Write key: value inside { }, or indented on the next lines."


def _example(path: KeyPath, expected: Expected) -> str | None:
    if path[-2:-1] == ("columns",) and expected.models:
        return f"{path[-1]}: {{type: number}}"
    return _EXAMPLES.get(str(path[-1])) if expected.models or path == ("format",) else None


def _mend_number(value: object, whole: bool) -> str:
    text = str(value).strip()
    if isinstance(value, str) and type(meaning(text)) in (int, float):
        return "Remove the quotes."
    if re.fullmatch(r"-?\d+,\d\d?|0,\d+", text):
        return f"Write {text.replace(',', '.')}."
    if text.lstrip("+-.").lower() in ("inf", "infinity"):
        return "For no limit, leave the key out."
    if text.startswith(("−", "–")):
        return "Type the minus sign as a plain hyphen."
    return "Write it in digits alone, as in 1000." if whole else "Write it in digits with a decimal point, as in 0.5."


def _forms(expected: Expected) -> Iterator[str]:
    names = {str: "text", float: "a number", int: "a whole number", bool: "true or false"}
    yield from (name for kind, name in names.items() if kind in expected.scalars)
    if expected.entry:
        yield "a list"
    if expected.models or expected.named:
        yield "keys of its own"


def _shown(value: object) -> str:
    if isinstance(value, dict | list):
        return "keys of its own" if isinstance(value, dict) else "a list"
    return quoted(value) if isinstance(value, str) else str(value).lower()
