"""What was done to a field, as a change to the plan's text."""

import csv
import re
from collections.abc import Callable
from functools import cache
from itertools import count
from keyword import iskeyword
from typing import Any

from prereg.app.fields import Field, Option
from prereg.app.forms import USE, plan_form
from prereg.app.layout import HOLD_TERMS, SECTIONS, section_of
from prereg.app.schema import Kinds, Schema, entry_of, fitting_shape, shapes_of
from prereg.errors import InputError
from prereg.keys.base import KeyPath, value_at
from prereg.plan.templates import template_text, templates
from prereg.plan.text import edit
from prereg.plan.text.coercion import meaning, nearest
from prereg.plan.text.yaml_writer import Bare
from prereg.study.drafting.draft import Draft

ACTIONS = ("set", "include", "exclude", "add", "copy", "remove", "rename", "move", "reshape")
_EMPTY: dict[str, Any] = {"value": "", "list": [], "named": {}, "keys": {}, "kinds": {}}
_SIZES = {"n": "max_n", "max_n": "n"}


def edited(text: str, form: Field, path: KeyPath, action: str, typed: str) -> str:
    """The text after one of the `ACTIONS`. `typed` is what was typed or chosen, if anything."""
    fields = {each.path: each for each in form.walk()}
    if not path or path not in fields or action not in ACTIONS:
        raise InputError.of("That part of the plan is no longer there.")
    act: Callable[[str], str] = getattr(_Edit(text, fields[path], fields[path[:-1]]), action)
    return act(typed.strip())


class _Edit:
    def __init__(self, text: str, field: Field, holder: Field) -> None:
        self.text, self.field, self.holder, self.path = text, field, holder, field.path

    def set(self, typed: str) -> str:
        field = self.field
        if field.widget == "kind":
            return self._choose_kind(typed)
        if field.widget == "words":
            one = shapes_of(entry_of(field.schema))["value"]
            cells = next(csv.reader([typed.replace("\n", " ")], skipinitialspace=True), [])
            return self._put(field, [_value(cell.strip(), one) for cell in cells if cell.strip()])
        if field.shape != "value" or not field.shapes:
            raise InputError.of("That part of the plan has changed its form.")
        if self.holder.widget == "pair":
            pair = [_value(typed, field.schema) if each is field else each.value or "" for each in self.holder.children]
            return self._put(self.holder, pair if any(pair) else [])
        return self._put(field, _value(typed, field.schema))

    def _put(self, field: Field, value: Any) -> str:
        if value in ("", [], {}) and not field.is_entry:
            return edit.remove(self.text, field.path)
        return edit.put(self.text, field.path, value)

    def _choose_kind(self, word: str) -> str:
        """Keys that the new kind has too are kept. So are a prior's width and a sample's size, renamed."""
        kinds, path, written = Kinds.of(self.holder.schema), self.holder.path, self.holder.value or {}
        if word not in kinds.models or not written or "use" in written:
            return self._put(self.holder, _started(self.holder.schema, word) if word else {})
        text, keys = edit.put(self.text, self.path, word), kinds.models[word]["properties"]
        if written.get("family") == "uniform" and word != "uniform":  # Its ends would stay on as cuts, out of sight.
            keys = {key: schema for key, schema in keys.items() if key not in ("lower", "upper")}
        for key in (key for key in written if key not in keys or not fitting_shape(written[key], shapes_of(keys[key]))):
            free = [each for each in keys if each not in value_at(edit.read_values(text), path)]
            twin = nearest(key, free) if kinds.tag == "family" else _SIZES.get(key)
            text = edit.rename(text, (*path, key), twin) if twin and twin in free else edit.remove(text, (*path, key))
        return text

    def include(self, word: str) -> str:
        return self.text if word in self.field.value else self._put(self.field, [*self.field.value, word])

    def exclude(self, word: str) -> str:
        return self._put(self.field, [each for each in self.field.value if each != word])

    def add(self, typed: str) -> str:
        field = self.field
        if field.widget == "absent":
            fixed = {key: each["const"] for key, each in field.schema["properties"].items() if "const" in each}
            return edit.put(self.text, self.path, fixed)
        shape, schema = next(iter(shapes_of(entry_of(field.schema)).items()))
        new = _started(schema, typed) if shape == "kinds" and field.widget == "list" else _EMPTY[shape]
        if field.widget == "list":
            new = "skip" if typed == "skip" else {"id": self._new_id(field)} if self.path == ("hypotheses",) else new
            return edit.put(self.text, (*self.path, len(field.children)), new)
        if not typed or typed in (field.value or {}):
            cause = f"There is already one called {typed}." if typed else "It needs a name."
            raise InputError.of(cause, "Type a new name.")
        is_column = "type" in schema.get("required", ())
        return edit.put(self.text, (*self.path, typed), {"type": "number"} if is_column else new)

    def copy(self, _: str) -> str:
        twin = self.field.value | {"id": self._new_id(self.holder)}
        return edit.put(self.text, (*self.holder.path, len(self.holder.children)), twin)

    def _new_id(self, hypotheses: Field) -> str:
        taken = [value_at(each, ("id",)) for each in hypotheses.value]
        return next(name for name in (f"H{number}" for number in count(1)) if name not in taken)

    def remove(self, _: str) -> str:
        is_last = self.field.is_entry and len(self.holder.children) == 1 and not self.holder.is_entry
        return edit.remove(self.text, self.holder.path if is_last else self.path)

    def rename(self, name: str) -> str:
        if not name:
            raise InputError.of("It needs a name.", "To get rid of it, remove it.")
        return edit.rename(self.text, self.path, name)

    def move(self, where: str) -> str:
        return edit.swap(self.text, self.holder.path, int(self.path[-1]) - (where == "up"))

    def reshape(self, shape: str) -> str:
        if shape not in self.field.shapes:
            return self.text
        value = self.field.value
        if value and (self.field.shape, shape) in (("value", "list"), ("list", "value")):
            return edit.put(self.text, self.path, [value] if shape == "list" else value[0])
        return edit.put(self.text, self.path, _EMPTY[shape])


def _value(typed: str, schema: Schema) -> str:
    """What spells a number is one where the key takes numbers. Anything else is text, for the check to judge."""
    meant = meaning(typed)
    kind = "boolean" if isinstance(meant, bool) else "number" if isinstance(meant, int | float) else "string"
    types = {"number" if each == "integer" else each for each in schema["types"]}
    is_bare = kind != "string" and (kind in types or meant in schema["enum"])
    return Bare(typed) if is_bare else typed


def _started(schema: Schema, word: str) -> dict[str, str]:
    return {"use": word.removeprefix(USE)} if word.startswith(USE) else {Kinds.of(schema).tag: word}


def with_fitting_prior(draft: Draft, number: int) -> str:
    """Where a hypothesis's test takes only one family of priors, the text with an `h1` of that family."""
    test, path = draft.test(number), ("hypotheses", number, "h1")
    family = value_at(draft.values, (*path, "family"))
    if not test or not family or len(test.parameter.families) > 1 or family in test.parameter.families:
        return draft.text
    prior = {"family": test.parameter.families[0]}
    if justification := value_at(draft.values, (*path, "justification")):
        prior["justification"] = justification
    return edit.put(draft.text, path, prior)


def renamed_column(draft: Draft, old: str, new: str, *, is_in_pilot: bool) -> str:
    """The text with a column's new name in every key and expression. One that the pilot has keeps its heading."""
    text, path = draft.text, ("data", "columns", old)
    if is_in_pilot and value_at(draft.values, (*path, "from")) is None:
        text = edit.put(text, (*path, "from"), old)
    # From the inside out, since a path no longer leads anywhere once a key on it is renamed.
    for field in reversed([each for section in SECTIONS for each in plan_form(draft, section).walk()]):
        names_columns = Option(old, old) in field.options and "levels" not in field.path
        # A step that replaces the column must go on doing so, or tests would get the values from before that step.
        makes_columns = "steps" in field.path or field.path[:1] == ("shared_steps",)
        makes_columns = makes_columns and field.key in ("columns", "name", "names")
        if field.widget == "expression":
            text = edit.put(text, field.path, _renamed_in(field.text, old, new)) if old in field.text else text
        elif field.widget in ("text", "words") and field.key in HOLD_TERMS and field.value:
            text = edit.put(text, field.path, _renamed_in_terms(field.value, old, new))
        elif not (names_columns or makes_columns) or not field.value:
            continue
        elif field.widget == "named" and old in field.value and field.path[0] != "data" and new:
            text = edit.rename(text, (*field.path, old), new)
        elif field.widget in ("chips", "words") and old in field.value:
            text = edit.put(text, field.path, [new if each == old else each for each in field.value])
        elif field.value == old:
            text = edit.put(text, field.path, new)
    return edited(text, plan_form(draft, section_of("data")), path, "rename", new)


def _renamed_in(expression: str, old: str, new: str) -> str:
    """Quoted text matches as a whole, and so stays. A name before ( or a single = is a function's or its argument's."""
    spelt = new if new.isidentifier() and not iskeyword(new) else f"`{new}`"
    name = re.escape(old)
    pattern = rf"""`{name}`|("[^"]*"|'[^']*'|`[^`]*`)|\b{name}\b(?!\s*(\(|=[^=]))"""
    return re.sub(pattern, lambda found: found[1] or spelt, expression)


def _renamed_in_terms(terms: Any, old: str, new: str) -> Any:
    if isinstance(terms, list):
        return [_renamed_in_terms(each, old, new) for each in terms]
    return re.sub(rf"(^|[:*] *){re.escape(old)}(?= *($|[:*]))", lambda found: found[1] + new, terms)


def without_stale_hints(before: str, after: str) -> str:
    """The edited text, without a template's comment on any line that changed. The author's own comments stay."""
    unchanged, lines = set(before.split("\n")), []
    for line in after.split("\n"):
        rest, sign, comment = line.partition("# ")
        if line in unchanged or sign + comment not in _hints():
            lines.append(line)
        elif rest.strip():
            lines.append(rest.rstrip())
    return "\n".join(lines)


@cache
def _hints() -> set[str]:
    return {hint for name in templates() for hint in re.findall("# .*", template_text(name))}
