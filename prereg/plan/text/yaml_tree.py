"""YAML or JSON text to a tree that remembers its lines. What a bare word means is left to whoever knows its key."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from prereg.errors import Action, InputError, Problem
from prereg.plan.text.yaml_errors import explain_syntax
from prereg.words import mentioned

MOST_BYTES = 1_000_000
MOST_VALUES = 100_000
MOST_DEPTH = 20

UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# Pasting from a web page or a word processor brings no-break spaces, which YAML takes for letters.
_LINE_START = re.compile(r"^[- \xa0]*(\w+:[ \xa0]+)?", re.MULTILINE)
_WITHOUT_COLON = re.compile(r"(\w+)(?:\s*[:=]\s*(\S.*)|\s+([-+.\d]+))")


@dataclass(frozen=True)
class Node:
    value: "dict[str, Node] | list[Node] | str"
    line: int
    bare: bool = False
    """Text without quotes, which may be a number, true, false or nothing."""

    @classmethod
    def of(cls, data: object, line: int) -> "Node":
        """Plain data as a tree, all placed on one line."""
        if isinstance(data, dict):
            return cls({key: cls.of(value, line) for key, value in data.items()}, line)
        if isinstance(data, list):
            return cls([cls.of(value, line) for value in data], line)
        return cls(data, line) if isinstance(data, str) else cls(json.dumps(data), line, bare=True)

    @property
    def keys(self) -> "dict[str, Node]":
        """Its keys and their values; empty unless it is a mapping."""
        return self.value if isinstance(self.value, dict) else {}

    @property
    def entries(self) -> "list[Node]":
        """Its entries; empty unless it is a list."""
        return self.value if isinstance(self.value, list) else []

    def text_of(self, key: str) -> str:
        """The text at a key; empty if there is none."""
        value = self.keys[key].value if key in self.keys else ""
        return value.strip() if isinstance(value, str) else ""

    def with_key(self, key: str, value: "Node") -> "Node":
        """A copy with this key set."""
        return replace(self, value=self.keys | {key: value})

    def with_each(self, key: str, change: "Callable[[Node], Node]") -> "Node":
        """A copy with each entry of the list at this key changed, if there is such a list."""
        if not ((holder := self.keys.get(key)) and holder.entries):
            return self
        return self.with_key(key, replace(holder, value=[change(entry) for entry in holder.entries]))


def read_text(path: Path) -> str:
    """The text of a plan or a standard."""
    return decode(read_bytes(path), str(path))


def read_bytes(path: Path) -> bytes:
    """Refuses what is not a small, ordinary file."""
    try:
        if not path.is_file():
            cause = "This is not a file." if path.exists() else "There is no such file."
            raise InputError.of(cause, "Check the name and the folder.", file=str(path))
        with path.open("rb") as file:
            return _within_limit(file.read(MOST_BYTES + 1), str(path))
    except OSError as error:
        raise InputError.of(f"It can't be read: {error.strerror}.", "Check the name.", file=str(path)) from None


def decode(content: bytes, file: str) -> str:
    """A file's bytes as text. An older encoding is refused, as a wrong guess would be locked into the hash."""
    if content.startswith((b"PK\x03\x04", b"{\\rtf", b"%PDF")):
        raise InputError.of("This is not a plain text file.", "Name the plan, saved as plain text.", file=file)
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        cause, mend = "The text is not in UTF-8.", "Save it again, choosing UTF-8 as the encoding."
        raise InputError.of(cause, mend, file=file, place=f"line {line}") from None


def tidy(text: str) -> str:
    """One spelling of line ends and accents, whatever system saved the text."""
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))


def parse(text: str, file: str) -> tuple[Node, list[Problem]]:
    """The tree, and the slips that could be read past. Raises `InputError` at one that can't."""
    _within_limit(text.encode(errors="replace"), file)
    text = _LINE_START.sub(lambda start: start[0].replace("\xa0", " "), tidy(text.removeprefix("\ufeff")))
    try:
        root, problems = _built(text, file)
        return root, list(problems)
    except MarkedYAMLError as error:
        raise InputError(replace(explain_syntax(error, text), file=file)) from None
    except ReaderError as error:
        raise InputError(_unprintable(text[error.position], file, text.count("\n", 0, error.position) + 1)) from None
    except InputError:
        raise
    except (AssertionError, OverflowError, ValueError):  # An unknown %YAML version, or an escape beyond Unicode.
        cause = "A % line or a \\ inside double quotes means nothing in YAML."
        raise InputError.of(cause, "Remove it.", file=file) from None


@lru_cache(maxsize=8)
def _built(text: str, file: str) -> tuple[Node, list[Problem]]:
    """An editor asks about one text several times, and parsing is slow. Whoever changes a tree must copy it first."""
    builder = _Builder(text, file)
    return builder.root(), builder.problems


def _within_limit(content: bytes, file: str) -> bytes:
    if len(content) > MOST_BYTES:
        cause = f"It is larger than {MOST_BYTES // 10**6} MB."
        raise InputError.of(cause, "Check that you named the right file, and not the data.", file=file)
    return content


def _unprintable(character: str, file: str, line: int) -> Problem:
    cause = f"There is an invisible control character (U+{ord(character):04X}) here."
    return Problem(cause, "Type the line again, in single quotes if it holds a backslash.", file, f"line {line}")


class _Builder:
    """Works from the parser's events, so that the limits hold before anything is built or expanded."""

    def __init__(self, text: str, file: str) -> None:
        self.text, self.file = text, file
        self.events: Iterator[Any] = YAML(typ="safe", pure=True).parse(text)
        self.anchors: dict[str, tuple[Node, int, int]] = {}
        self.values = self.characters = 0
        self.problems: list[Problem] = []

    def root(self) -> Node:
        found = [self.node(event, 0) for event in self.events if isinstance(event, events.NodeEvent)]
        found = [node for node in found if node.value]
        if not found:
            raise InputError.of("The file is empty.", "Start from a template.", file=self.file, action=Action("init"))
        if len(found) > 1:
            raise InputError(self.problem(found[1].line, "A second document starts here.", "Remove the --- above."))
        return found[0]

    def problem(self, line: int, cause: str, mend: str) -> Problem:
        return Problem(cause, mend, self.file, f"line {line}")

    def count(self, line: int, values: int, characters: int, depth: int) -> None:
        self.values += values
        self.characters += characters
        if self.values > MOST_VALUES or self.characters > 2 * MOST_BYTES:
            cause = f"With its repeats written out, the file is too large (the limit is {MOST_VALUES:,} values)."
            raise InputError(self.problem(line, cause, "Shorten it."))
        if depth > MOST_DEPTH:
            raise InputError(self.problem(line, f"This is nested over {MOST_DEPTH} deep.", "Check the brackets."))

    def node(self, event: Any, depth: int) -> Node:
        line = event.start_mark.line + 1
        if isinstance(event, events.AliasEvent):
            return self.repeat(event.anchor, line, depth)
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            mend = "Put the text in quotes; in an expression, write not in place of !."
            raise InputError(self.problem(line, "Text can't start with ! in YAML.", mend))
        values, characters = self.values, self.characters
        self.count(line, 1, len(getattr(event, "value", "")), depth)
        if isinstance(event, events.ScalarEvent):
            node = Node(self.scalar(event.value, line), line, bare=not event.style and not event.tag)
        elif isinstance(event, events.SequenceStartEvent):
            node = Node([self.node(entry, depth + 1) for entry in self.inside()], line)
        else:
            node = Node(self.mapping(depth + 1, event.flow_style), line)
        if event.anchor:
            self.anchors[event.anchor] = node, self.values - values, self.characters - characters
        return node

    def repeat(self, anchor: str, line: int, depth: int) -> Node:
        if anchor not in self.anchors:
            cause = f"In YAML, *{anchor[:60]} repeats an earlier &{anchor[:60]}, and there is none."
            raise InputError(self.problem(line, cause, "Put text that starts with * in quotes."))
        node, values, characters = self.anchors[anchor]
        self.count(line, values, characters, depth + _height(node))
        return node

    def inside(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), events.CollectionEndEvent):
            yield event

    def scalar(self, text: str, line: int) -> str:
        # JSON spells a character beyond U+FFFF as two halves.
        text = tidy(text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass"))
        if found := UNPRINTABLE.search(text):
            raise InputError(_unprintable(found[0], self.file, line))
        return text

    def mapping(self, depth: int, in_braces: bool) -> dict[str, Node]:
        keys: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        cut: dict[str, list[str]] = {}
        for event in self.inside():
            key, value_event = self.node(event, depth), next(self.events)
            value = replace(self.node(value_event, depth), line=key.line)
            if not isinstance(key.value, str):
                raise InputError(self.problem(key.line, "Brackets stand where a key should.", "Write key: value."))
            name = key.value.strip()
            if in_braces and ":" not in self.text[event.end_mark.index : value_event.end_mark.index]:
                self.without_colon(key, name, keys, cut)
            elif name == "<<" and key.bare:
                for source in value.entries or [value]:
                    if isinstance(source.value, str):
                        mend = "Put a * before the name of what it repeats."
                        self.problems.append(self.problem(key.line, "<< is given no keys to repeat.", mend))
                    merged = source.keys | merged
            elif name in keys:
                cause = f"{mentioned(name)} is given twice, here and on line {keys[name].line}."
                self.problems.append(self.problem(key.line, cause, "Remove one, or start a new list entry with -."))
            else:
                keys[name] = value
        for name, pieces in cut.items():
            keys[name] = self.rejoined(name, keys[name].line, pieces)
        return merged | keys

    def without_colon(self, key: Node, name: str, keys: dict[str, Node], cut: dict[str, list[str]]) -> None:
        """Inside braces, such a key is a slip of the colon, or the rest of a text that a comma has cut."""
        last = next(reversed(keys), "")
        before = keys[last].value if keys and keys[last].bare else None
        if (slip := _WITHOUT_COLON.fullmatch(name)) and "(" not in str(before):
            keys[slip[1]] = replace(key, value=slip[2] or slip[3])
            mend = f"Write {slip[1]}: {(slip[2] or slip[3])[:60]}"
            self.problems.append(self.problem(key.line, f"{slip[1]} needs a colon and a space after it.", mend))
        elif isinstance(before, str):
            cut.setdefault(last, [before]).append(name)
        else:
            mend = "Write key: value inside { }, and use [ ] for a list."
            self.problems.append(self.problem(key.line, f"{mentioned(name)} has no value.", mend))

    def rejoined(self, name: str, line: int, pieces: list[str]) -> Node:
        if re.fullmatch(r"[-+]?\d+\.\d+", number := ".".join(pieces)):
            self.problems.append(self.problem(line, f"{name} has a decimal comma.", f"Write {name}: {number}"))
            return Node(number, line, bare=True)
        whole = ", ".join(pieces)
        cause = f"Inside {{ }} a comma ends a value, so {name} stops after {mentioned(pieces[0])}."
        spelt = whole[:200].replace("'", "''")
        self.problems.append(self.problem(line, cause, f"Put it in quotes: {name}: '{spelt}'"))
        return Node(whole, line)


def _height(node: Node) -> int:
    return max((1 + _height(child) for child in node.entries or node.keys.values()), default=0)
