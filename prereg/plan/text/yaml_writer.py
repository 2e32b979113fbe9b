"""Values as YAML text, laid out as the templates are."""

import json
import re
from dataclasses import dataclass
from typing import Any

from prereg.plan.text.coercion import meaning
from prereg.plan.text.yaml_tree import tidy

# Text that means itself without quotes, outside brackets and inside them.
_PLAIN = re.compile(r"(?!.*(: | #|[:\s]$))[\w(./][^\n\t]*")
_PLAIN_IN_BRACKETS = re.compile(r"(?!.*\s$)[\w(./][^\n\t,:#?\[\]{}]*")


class Bare(str):
    """A number, true, false or nothing, as it is spelt. Unlike other text, it is written without quotes."""

    def __repr__(self) -> str:
        return f"Bare({self!s})"


def as_read(value: Any) -> Any:
    """A value as it will be read back: dicts, lists and text, with `Bare` for anything else."""
    if isinstance(value, dict):
        return {tidy(key): as_read(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [as_read(each) for each in value]
    if isinstance(value, str):
        return value if isinstance(value, Bare) else tidy(value)
    return Bare(json.dumps(value))


def on_one_line(value: Any) -> str:
    """Any plain value as YAML, in brackets."""
    return Writer(is_json=False).in_brackets(as_read(value))


@dataclass(frozen=True)
class Writer:
    """`indent` is always the column of the key or the dash."""

    is_json: bool

    def pair(self, key: str, value: Any, indent: int) -> str:
        """A key with its value."""
        return self.in_brackets(key) + self.after_key(value, indent, in_lines=key == "columns")

    def entry(self, value: Any, indent: int) -> str:
        """An entry of a list, from its dash on."""
        if not (isinstance(value, dict) and value):
            return f"- {self.in_brackets(value)}"
        return "- " + f"\n{' ' * (indent + 2)}".join(self.pair(*pair, indent + 2) for pair in value.items())

    def after_key(self, value: Any, indent: int, *, in_lines: bool = False) -> str:
        """A value, from the colon on. `in_lines` gives each of its keys a line."""
        below = f"\n{' ' * (indent + 2)}"
        if isinstance(value, list) and any(isinstance(each, dict) for each in value):
            return ":" + "".join(below + self.entry(each, indent + 2) for each in value)
        if isinstance(value, dict) and any(in_lines or isinstance(each, dict) for each in value.values()):
            return ":" + "".join(below + self.pair(*pair, indent + 2) for pair in value.items())
        if (
            isinstance(value, str)
            and "\n" in value
            and value == value.strip()
            and value.replace("\n", "").isprintable()
        ):
            return ": |-" + "".join(below + line if line else "\n" for line in value.split("\n"))
        return ": " + (self._word(value, _PLAIN) if isinstance(value, str) else self.in_brackets(value))

    def in_brackets(self, value: Any) -> str:
        """A value on one line, as it can stand inside { } or [ ]."""
        if isinstance(value, dict):
            pairs = (f"{self.in_brackets(key)}: {self.in_brackets(each)}" for key, each in value.items())
            return "{" + ", ".join(pairs) + "}"
        if isinstance(value, list):
            return f"[{', '.join(map(self.in_brackets, value))}]"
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
