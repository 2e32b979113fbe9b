"""Where each value stands in a YAML text, and the smallest splice that changes it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML, events

from prereg.keys.base import KeyPath, value_at
from prereg.plan.model import Plan
from prereg.plan.text.expected_keys import keys_of
from prereg.plan.text.yaml_writer import Writer

_ORDER = list(keys_of(Plan))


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


class Splicer:
    """The text, with the place of each value. `meant` is always what the whole text is to say after the change."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._write = Writer(is_json=text.lstrip().startswith("{"))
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
        """The text with the value at this path written anew, or added."""
        spans = self._along(path)
        span, depth = spans[-1], len(spans) - 1
        value = value_at(meant, path[:depth])
        if depth < len(path) and span.parts and isinstance(next(iter(span.parts)), type(path[depth])):
            return self._appended(span, path[depth], value[path[depth]])
        if spans[-2].in_brackets or span.key_end is None:
            start, lead = (span.start, "") if span.key_end is None else (span.key_end, ": ")
            return self._spliced(start, span.end, lead + self._write.in_brackets(value))
        indent, (comment, others) = self._column(span.head), self._comments(span)
        first, newline, rest = self._write.after_key(value, indent).partition("\n")
        below = "".join(f"\n{' ' * indent}{each}" for each in others)
        return self._spliced(span.key_end, self._line_end(span.end), first + comment + newline + rest + below)

    def _appended(self, holder: _Span, key: str | int, value: Any) -> str:
        last = [*holder.parts.values()][-1]
        if holder.in_brackets:
            named = "" if isinstance(key, int) else f"{self._write.in_brackets(key)}: "
            return self._spliced(last.end, last.end, f", {named}{self._write.in_brackets(value)}")
        if holder is self.root and key in _ORDER:
            earlier = [span for name, span in holder.parts.items() if name in _ORDER[: _ORDER.index(key)]]
            last = earlier[-1] if earlier else last
        indent, end = self._column(last.head), self._line_end(last.end)
        line = self._write.entry(value, indent) if isinstance(key, int) else self._write.pair(key, value, indent)
        return self._spliced(end, end, f"\n{' ' * indent}{line}")

    def without(self, path: KeyPath, meant: Any) -> str:
        """The text without this key or entry."""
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
        """The text with another name for this key."""
        spans = self._along(path)
        if len(spans) <= len(path) or spans[-1].key_end is None:
            return self.rewritten(path[:-1], meant)
        return self._spliced(spans[-1].head, spans[-1].key_end, self._write.in_brackets(name))

    def swapped(self, path: KeyPath, first: int, meant: Any) -> str:
        """The text with this entry and the next in each other's place."""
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
