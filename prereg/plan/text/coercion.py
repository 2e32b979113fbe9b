"""A document's tree to plain values, by what each key expects: `007` stays text where a label is meant."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from types import NoneType
from typing import Any

from pydantic import BaseModel

from prereg.errors import suggest
from prereg.keys.base import MOST_FAULTS, WORDING_KEYS, Fault, KeyPath
from prereg.plan.text.expected_keys import Expected, expect, expected_at, keys_of
from prereg.plan.text.yaml_tree import Node
from prereg.words import mentioned

# YAML 1.2's core schema, with the underscores that people put in long numbers.
_INTEGER = re.compile(r"[-+]?[0-9]{1,30}(_[0-9]{3}){0,9}")
_DECIMAL = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_CONSTANTS = {"": None, "~": None, "null": None, "true": True, "false": False}

_SYNONYMS = (
    ("scale", "sd", "r", "rscale", "width", "sigma"),
    ("location", "mean", "mu", "centre", "center"),
    ("lower", "min", "minimum"),
    ("upper", "max", "maximum"),
    ("h1", "prior"),
    ("id", "name"),
    ("claim", "description", "hypothesis", "prediction"),
    ("direction", "alternative", "side", "tail"),
    ("when", "if", "where", "condition"),
    ("against", "mu", "chance", "test_value"),
    ("outcome", "dv", "column"),
    ("evidence", "threshold", "thresholds"),
    ("equivalence", "tost", "sesoi"),
    ("region", "rope"),
    ("p", "p_value", "nhst", "significance"),
    ("bayes_factor", "bf"),
    ("benjamini_hochberg", "bh", "fdr"),
    ("obrien_fleming", "obf", "of"),
    ("a", "alpha"),
    ("b", "beta"),
    ("do", "type", "family", "design"),
    ("number", "float", "numeric", "double"),
    ("text", "string", "str", "character"),
    ("category", "factor"),
    ("boolean", "logical"),
    ("both", "two.sided", "two_sided", "two-sided", "none"),
    ("greater", "positive", "larger", "higher", "more"),
    ("less", "negative", "smaller", "lower"),
    ("student_t", "t"),
    ("normal", "gaussian"),
    ("two_groups", "independent", "two_sample", "welch"),
    ("model_comparison", "anova", "regression", "mixed"),
)


def nearest(word: str, known: Iterable[str]) -> str | None:
    """What someone who wrote this word most likely meant."""
    word, known = word[:100].casefold(), list(known)
    if word in known:
        return word
    alike = [other for group in _SYNONYMS if word in group for other in group if other in known]
    return next(iter(alike + get_close_matches(word, known, n=1, cutoff=0.7)), None)


def meaning(text: str) -> object:
    """What text without quotes stands for in YAML: nothing, true, false, a number or itself."""
    if text.lower() in _CONSTANTS:
        return _CONSTANTS[text.lower()]
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _DECIMAL.fullmatch(text) else text


class Coercion:
    """Reads past a misspelt key or choice as if it were right, so that whatever else is wrong is found too."""

    def __init__(self, root: Node, model: type[BaseModel]) -> None:
        self.lines: dict[KeyPath, int] = {}
        self.faults: list[Fault] = []
        self.dropped: set[str] = set()
        """Keys that were left out as unknown."""
        self.data: dict[str, Any] = self._read(root, expect(model), (), None)

    def _read(self, node: Node, expected: Expected, path: KeyPath, owner: type[BaseModel] | None) -> Any:
        """`owner` is the model that holds this value."""
        self.lines[path] = node.line
        if isinstance(node.value, list):
            entry = expected.entry or Expected()
            return [self._read(child, entry, (*path, at), owner) for at, child in enumerate(node.value)]
        if isinstance(node.value, str):
            return self._scalar(node, node.value, expected, path)
        if owner and is_alternative(path) and "alternatives" in keys_of(owner):
            return self._keys(node.value, owner, path, None)
        if model := self._model(node, expected):
            return self._keys(node.value, model, path, owner)
        named = expected.named or Expected()
        return {key: self._read(child, named, (*path, key), owner) for key, child in node.value.items()}

    def _scalar(self, node: Node, text: str, expected: Expected, path: KeyPath) -> object:
        value = meaning(text) if node.bare else text
        if value is not None and expected.entry and expected.choices == 1 and not expected.entry.models:
            return [self._scalar(node, text, expected.entry, (*path, 0))]
        fits = type(value) in expected.scalars or (type(value) is int and float in expected.scalars)
        # In a list, null is a word, as among the missing values; after a key it is no value.
        if str in expected.scalars and text and not fits and (value is not None or isinstance(path[-1], int)):
            return text
        if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
            if int in expected.scalars and re.fullmatch(r"[1-9]\d{0,2}\.000", text):  # A thousand, in German.
                mend = f"Write {text.replace('.', '')} or {value:.0f}."
                self._fault(path, f"{subject(path)} is {text}, which can be read in two ways.", mend)
            return int(value)
        if not isinstance(value, str):
            return value
        if node.bare and re.fullmatch("[“”„‘’].+[“”‘’]", text) and not WORDING_KEYS.intersection(path[-2:]):
            self._fault(path, f"{text[:60]} is in curly quotes, which would count as part of it.", "Use straight ones.")
            value = text[1:-1]
        words = [word for word in expected.words if isinstance(word, str)]
        if words and str not in expected.scalars and value.strip() not in words and (meant := nearest(value, words)):
            self._fault(path, f"{subject(path)} can't be {mentioned(value)}.", f"Did you mean {meant}?")
            return meant
        return value.strip() if words else value

    def _model(self, node: Node, expected: Expected) -> type[BaseModel] | None:
        if not (tag := expected.tag):
            return next(iter(expected.models), None)
        by_tag = expected.by_tag
        spelt = tag if tag in node.keys else next((key for key in node.keys if nearest(key, [tag])), tag)
        return by_tag.get(nearest(node.text_of(spelt).strip("“”‘’"), by_tag) or "")

    def _keys(
        self, nodes: dict[str, Node], model: type[BaseModel], path: KeyPath, owner: type[BaseModel] | None
    ) -> dict[str, Any]:
        known = keys_of(model)
        data: dict[str, Any] = {}
        for written, node in nodes.items():
            key: str | None = written
            if written not in known:
                self.lines[(*path, written)] = node.line
                free = [name for name in known if name not in nodes and name not in data]
                key = self._unknown(written, free, model, path, owner)
            if key is None:
                continue
            expected = expected_at(model, key)
            value = self._read(node, expected, (*path, key), model)
            # A key whose entries are all commented out stands for none.
            if value is not None or known[key].is_required() or expected.scalars - {NoneType} or expected.words:
                data[key] = value
        return data

    def _unknown(
        self, key: str, free: list[str], model: type[BaseModel], path: KeyPath, owner: type[BaseModel] | None
    ) -> str | None:
        """Reports the key, and gives the one to read in its place."""
        if len(self.faults) >= MOST_FAULTS:
            return None
        meant = nearest(key, free)
        homes = [name for name in keys_of(model) if any(key in keys_of(m) for m in expected_at(model, name).models)]
        above = owner is not None and key in keys_of(owner)
        if meant and not (above and not keys_of(model)[meant].is_required()):
            mend = f"Did you mean {meant}?"
        elif above:
            meant, mend = None, "It belongs one level up: indent it less, or move it out of the braces."
        elif len(homes) == 1:
            mend = f"It belongs inside {homes[0]}."
        else:
            mend = suggest("", keys_of(model))
        self._fault((*path, key), f"{mentioned(key)} is not a key of {noun(path, model)}.", mend)
        if meant is None:
            self.dropped.add(key)
        return meant

    def _fault(self, path: KeyPath, cause: str, mend: str) -> None:
        self.faults.append(Fault(path, cause, mend))


def is_alternative(path: KeyPath) -> bool:
    """Such a part has the keys of the step that holds it."""
    return len(path) > 1 and path[-2] == "alternatives" and isinstance(path[-1], int)


def subject(path: KeyPath) -> str:
    """The value at this path, as a sentence starts."""
    if len(path) > 1 and isinstance(path[-1], int):
        return f"Entry {path[-1] + 1} of {mentioned(str(path[-2]))}"
    return mentioned(str(path[-1])) if path else "The file"


def noun(path: KeyPath, model: type[BaseModel]) -> str:
    """What the keys at this path make up: "this cauchy prior"."""
    for tag, kind in (("family", "prior"), ("do", "step"), ("type", "test"), ("design", "design"), ("by", "rule")):
        if tag in keys_of(model) and len(words := expected_at(model, tag).words) == 1:
            return f"this {words[0]} {kind}"
    if len(path) > 1 and path[-2] in ("columns", "tables"):
        return f"the {str(path[-2])[:-1]} {mentioned(str(path[-1]))}"
    return f"this {model.__name__.lower()}" if not path or isinstance(path[-1], int) else str(path[-1])
