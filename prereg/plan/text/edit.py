"""Changes one part of a plan's text, and leaves every other character, and so every comment, as it is.

Each change is read back. If the new text would say anything but what was meant, the change is refused.
"""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from prereg.errors import InputError
from prereg.keys.base import KeyPath
from prereg.plan.model import Plan
from prereg.plan.text.coercion import meaning
from prereg.plan.text.expected_keys import keys_of
from prereg.plan.text.yaml_tree import Node, parse, tidy

# Text that means itself without quotes, outside brackets and inside them.
_PLAIN = re.compile(r"(?!.*(: | #|[:\s]$))[\w(./][^\n\t]*")
_PLAIN_IN_BRACKETS = re.compile(r"(?!.*\s$)[\w(./][^\n\t,:#?\[\]{}]*")
_ORDER = list(keys_of(Plan))


class Bare(str):
    """A number, true, false or nothing, as it is spelt. Unlike other text, it is written without quotes."""

    def __repr__(self) -> str:
        return f"Bare({self!s})"


def read_values(text: str) -> Any:
    """What the text says, as dicts, lists and text, with no default filled in."""
    return _value_of(tree_of(text))


def value_at(values: Any, path: KeyPath) -> Any:
    """`None` where there is none."""
    for key in path:
        if isinstance(values, dict):
            values = values.get(key)
        else:
            values = values[key] if isinstance(values, list) and isinstance(key, int) and key < len(values) else None
    return values


def put(text: str, path: KeyPath, value: Any) -> str:
    """Sets a key, or an entry of a list; the entry after the last one is appended. Missing holders are made."""
    meant = holder = read_values(text)
    for key, inner in zip(path, (*path[1:], None), strict=True):
        kind = list if isinstance(inner, int) else dict
        present = value_at(holder, (key,))
        new = _spelt(value) if inner is None else present if isinstance(present, kind) else kind()
        if isinstance(holder, list):
            holder[int(key) : int(key) + 1] = [new]
        else:
            holder[key] = new
        holder = new
    return _changed(text, meant, lambda page: page.rewritten(path, meant))


def remove(text: str, path: KeyPath) -> str:
    """Takes out a key or an entry of a list, if it is there."""
    meant = read_values(text)
    if value_at(meant, path) is None:
        return text
    del value_at(meant, path[:-1])[path[-1]]
    return _changed(text, meant, lambda page: page.without(path, meant))


def rename(text: str, path: KeyPath, name: str) -> str:
    """Gives a key another name, in its place."""
    meant = read_values(text)
    holder = value_at(meant, path[:-1])
    if name != path[-1] and name in holder:
        raise InputError.of(f"There is already one called {name}.", "Choose another name.")
    entries = [(name if key == path[-1] else key, value) for key, value in holder.items()]
    holder.clear()
    holder.update(entries)
    return _changed(text, meant, lambda page: page.renamed(path, name, meant))


def swap(text: str, path: KeyPath, first: int) -> str:
    """Lets an entry of the list at `path` and the next one change places, each with its comments."""
    meant = read_values(text)
    entries = value_at(meant, path)
    if not 0 <= first < len(entries) - 1:
        return text
    entries[first], entries[first + 1] = entries[first + 1], entries[first]
    return _changed(text, meant, lambda page: page.swapped(path, first, meant))


def _changed(text: str, meant: Any, change: "Callable[[_Page], str]") -> str:
    if repr(meant) == repr(read_values(text)):
        return text
    try:
        new = change(_Page(tidy(text).removesuffix("\n") + "\n"))
        if read_values(new) == meant:
            return new
    except YAMLError:
        pass
    raise InputError.of("The way in which this part is written keeps a form from changing it.", "Change it as text.")


@lru_cache(maxsize=8)
def tree_of(text: str) -> Node:
    """The parsed text. It is kept, since parsing takes most of an edit's time."""
    return parse(text, "")[0]


def _value_of(node: Node) -> Any:
    if isinstance(node.value, dict):
        return {key: _value_of(each) for key, each in node.value.items()}
    if isinstance(node.value, list):
        return [_value_of(each) for each in node.value]
    return Bare(node.value) if node.bare and not isinstance(meaning(node.value), str) else node.value


def _spelt(value: Any) -> Any:
    """A value as `read_values` will give it."""
    if isinstance(value, dict):
        return {tidy(key): _spelt(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_spelt(each) for each in value]
    if isinstance(value, str):
        return value if isinstance(value, Bare) else tidy(value)
    return Bare(json.dumps(value))


@dataclass
class _Span:
    """Where a value stands in the text."""

    start: int
    end: int
    in_brackets: bool = False
    parts: "dict[str | int, _Span]" = field(default_factory=dict)
    head: int = 0
    """Where its key or its dash starts."""
    key_end: int | None = None


class _Page:
    """The text, with the place of each value. `meant` is always what the whole text is to say after the change."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.is_json = text.lstrip().startswith("{")
        self._outside_values = list(text)
        """The text with its keys and values blanked, so that any # in it starts a comment."""
        self._events: Iterator[Any] = YAML(typ="safe", pure=True).parse(text)
        self.root = self._span(next(event for event in self._events if isinstance(event, events.NodeEvent)))

    def _span(self, event: Any) -> _Span:
        start = event.start_mark.index
        if not isinstance(event, events.CollectionStartEvent):
            end = start + len(self.text[start : event.end_mark.index].rstrip())
            first = min(self._line_end(start), end) if getattr(event, "style", "") in ("|", ">") else start
            self._outside_values[first:end] = re.sub(".", "_", self.text[first:end])
            return _Span(start, end)
        span = _Span(start, start, bool(event.flow_style))
        while not isinstance(inner := next(self._events), events.CollectionEndEvent):
            if isinstance(event, events.MappingStartEvent):
                key, part = self._span(inner), self._span(next(self._events))
                part.head, part.key_end = key.start, key.end
                if part.start == part.end:
                    part.end = self.text.find(":", key.end) + 1
                span.parts[getattr(inner, "value", "").strip()] = part
            else:
                part = self._span(inner)
                part.head = part.start if span.in_brackets else self.text.rindex("-", 0, part.start)
                span.parts[len(span.parts)] = part
            span.end = part.end
        if span.in_brackets:
            span.end = inner.end_mark.index
        return span

    def _comments(self, span: _Span) -> tuple[str, list[str]]:
        """The one on a value's first line, with the space before it, and those on its other lines."""
        lines = "".join(self._outside_values[span.head : self._line_end(span.end)]).split("\n")
        first, *others = ("".join(re.findall(r" *#.*", line)) for line in lines)
        return first, [comment.strip() for comment in others if comment]

    def _along(self, path: KeyPath) -> list[_Span]:
        """From the whole text inwards, as far as the path is written out."""
        spans = [self.root]
        for key in path:
            if key not in spans[-1].parts:
                break
            spans.append(spans[-1].parts[key])
        return spans

    def rewritten(self, path: KeyPath, meant: Any) -> str:
        spans = self._along(path)
        span, depth = spans[-1], len(spans) - 1
        value = value_at(meant, path[:depth])
        if depth < len(path) and span.parts and isinstance(next(iter(span.parts)), type(path[depth])):
            return self._appended(span, path[depth], value[path[depth]])
        if spans[-2].in_brackets or span.key_end is None:
            start, lead = (span.start, "") if span.key_end is None else (span.key_end, ": ")
            return self._spliced(start, span.end, lead + self._in_brackets(value))
        indent, (comment, others) = self._column(span.head), self._comments(span)
        first, newline, rest = self._after_key(value, indent).partition("\n")
        below = "".join(f"\n{' ' * indent}{each}" for each in others)
        return self._spliced(span.key_end, self._line_end(span.end), first + comment + newline + rest + below)

    def _appended(self, holder: _Span, key: str | int, value: Any) -> str:
        last = [*holder.parts.values()][-1]
        if holder.in_brackets:
            named = "" if isinstance(key, int) else f"{self._in_brackets(key)}: "
            return self._spliced(last.end, last.end, f", {named}{self._in_brackets(value)}")
        if holder is self.root and key in _ORDER:
            earlier = [span for name, span in holder.parts.items() if name in _ORDER[: _ORDER.index(key)]]
            last = earlier[-1] if earlier else last
        indent, end = self._column(last.head), self._line_end(last.end)
        line = self._entry(value, indent) if isinstance(key, int) else self._pair(key, value, indent)
        return self._spliced(end, end, f"\n{' ' * indent}{line}")

    def without(self, path: KeyPath, meant: Any) -> str:
        spans = self._along(path)
        if len(spans) <= len(path) or len(spans[-2].parts) == 1:
            return self.rewritten(path[:-1], meant)
        span, siblings = spans[-1], [*spans[-2].parts.values()]
        line_start = span.head - self._column(span.head)
        if not spans[-2].in_brackets and not self.text[line_start : span.head].strip():
            # The comments of an entry go with it. A key may be only emptied, to be typed again.
            first, others = self._comments(span) if span.key_end else ("", [])
            kept = "".join(f"{self.text[line_start : span.head]}{each.strip()}\n" for each in (first, *others) if each)
            return self._spliced(line_start, self._line_end(span.end) + 1, kept)
        if span is siblings[-1]:
            return self._spliced(siblings[-2].end, span.end, "")
        return self._spliced(span.head, siblings[siblings.index(span) + 1].head, "")

    def renamed(self, path: KeyPath, name: str, meant: Any) -> str:
        spans = self._along(path)
        if len(spans) <= len(path) or spans[-1].key_end is None:
            return self.rewritten(path[:-1], meant)
        return self._spliced(spans[-1].head, spans[-1].key_end, self._in_brackets(name))

    def swapped(self, path: KeyPath, first: int, meant: Any) -> str:
        spans = self._along((*path, first))
        if len(spans) <= len(path) + 1:
            return self.rewritten(path, meant)
        (a, b), (c, d) = (self._with_comments(spans[-2], place) for place in (first, first + 1))
        return self._spliced(a, d, self.text[c:d] + self.text[b:c] + self.text[a:b])

    def _with_comments(self, holder: _Span, place: int) -> tuple[int, int]:
        span = holder.parts[place]
        if holder.in_brackets:
            return span.start, span.end
        start = span.head - self._column(span.head)
        while self.text[(above := start - 1 - self._column(start - 1)) : start].lstrip(" ").startswith("#"):
            start = above
        return start, self._line_end(span.end)

    def _spliced(self, start: int, end: int, new: str) -> str:
        return self.text[:start] + new + self.text[end:]

    def _column(self, index: int) -> int:
        return index - self.text.rfind("\n", 0, index) - 1

    def _line_end(self, index: int) -> int:
        return self.text.index("\n", index)

    # Writing values. `indent` is the column of the key or the dash.

    def _pair(self, key: str, value: Any, indent: int) -> str:
        return self._in_brackets(key) + self._after_key(value, indent, in_lines=key == "columns")

    def _entry(self, value: Any, indent: int) -> str:
        if not (isinstance(value, dict) and value):
            return f"- {self._in_brackets(value)}"
        return "- " + f"\n{' ' * (indent + 2)}".join(self._pair(*pair, indent + 2) for pair in value.items())

    def _after_key(self, value: Any, indent: int, *, in_lines: bool = False) -> str:
        below = f"\n{' ' * (indent + 2)}"
        if isinstance(value, list) and any(isinstance(each, dict) for each in value):
            return ":" + "".join(below + self._entry(each, indent + 2) for each in value)
        if isinstance(value, dict) and any(in_lines or isinstance(each, dict) for each in value.values()):
            return ":" + "".join(below + self._pair(*pair, indent + 2) for pair in value.items())
        if (
            isinstance(value, str)
            and "\n" in value
            and value == value.strip()
            and value.replace("\n", "").isprintable()
        ):
            return ": |-" + "".join(below + line if line else "\n" for line in value.split("\n"))
        return ": " + (self._word(value, _PLAIN) if isinstance(value, str) else self._in_brackets(value))

    def _in_brackets(self, value: Any) -> str:
        if isinstance(value, dict):
            pairs = (f"{self._in_brackets(key)}: {self._in_brackets(each)}" for key, each in value.items())
            return "{" + ", ".join(pairs) + "}"
        if isinstance(value, list):
            return f"[{', '.join(map(self._in_brackets, value))}]"
        return self._word(value, _PLAIN_IN_BRACKETS)

    def _word(self, word: str, plain: re.Pattern[str]) -> str:
        if not isinstance(meaning(word), str):
            return word if isinstance(word, Bare) else f'"{word}"'
        if plain.fullmatch(word) and word.isprintable() and not self.is_json:
            return word
        if '"' in word and word.isprintable() and not self.is_json:
            return "'" + word.replace("'", "''") + "'"
        # YAML takes these two for line ends.
        return json.dumps(word, ensure_ascii=False).replace("\u2028", "\\L").replace("\u2029", "\\P")
