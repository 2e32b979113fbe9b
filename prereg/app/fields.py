"""A form, as the templates are given it."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from prereg.app.schema import Kinds, Schema, Shape, entry_of, shapes_of
from prereg.errors import Problem
from prereg.keys.base import KeyPath


class Option(NamedTuple):
    """One thing to choose."""

    value: str
    label: str
    help: str = ""


@dataclass
class Field:
    """One key or entry. Its `widget` names the macro of templates/fields.html that shows it."""

    path: KeyPath
    id: str
    title: str
    help: str = ""
    value: Any = None
    required: bool = False
    rare: bool = False
    default: Any = None
    blank: str = ""
    """What it means to choose nothing, where no option is the default."""
    noun: str = "entry"
    """What one of its entries is called."""
    widget: str = ""
    shapes: dict[Shape, Schema] = field(default_factory=dict)
    shape: Shape = "value"
    options: list[Option] = field(default_factory=list)
    children: "list[Field]" = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    slider: tuple[float, float, float] | None = None
    is_entry: bool = False
    """Whether it is an entry of a list, or a named one. It then stays when it is emptied."""

    @property
    def schema(self) -> Schema:
        """Of the shape in which it is shown."""
        return self.shapes[self.shape]

    @property
    def key(self) -> str:
        """Its key, or that of its list. Empty for an entry that the author has named."""
        is_numbered = isinstance(self.path[-1], int)
        return str(self.path[-2]) if is_numbered else "" if self.is_entry else str(self.path[-1])

    @property
    def text(self) -> str:
        """Its value, as it is typed."""
        if not isinstance(self.value, list):
            return "" if self.value is None else str(self.value)
        return ", ".join(_cell(str(each)) for each in self.value)

    @property
    def is_missing(self) -> bool:
        """Whether it is needed and still empty."""
        return self.required and self.value in (None, "", [], {})

    @property
    def has_problems(self) -> bool:
        """Whether anything at or below it is wrong."""
        return any(each.problems for each in self.walk())

    @property
    def is_steps(self) -> bool:
        """Whether it is a list of steps."""
        entry = shapes_of(entry_of(self.schema))
        return "kinds" in entry and Kinds.of(entry["kinds"]).tag == "do"

    def with_children(self, children: "list[Field]") -> "Field":
        """For a page that shows some of them elsewhere, or others among them."""
        return replace(self, children=children)

    def walk(self) -> "Iterator[Field]":
        """Itself and all below it."""
        yield self
        for child in self.children:
            yield from child.walk()


def _cell(word: str) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow([word])
    return line.getvalue()
