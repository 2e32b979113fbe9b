"""Columns and levels as the plan's `labels` name them.

Tests and steps describe themselves with the columns' own names. A search for those in the finished sentence would also
find English words, since a column may be called "a" or "rate". So a copy of the test or step is described, in which
each name is a numbered mark, and then the marks are replaced.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any, TypeVar

from prereg.expressions import in_words
from prereg.keys.base import WORDING_KEYS, Model
from prereg.keys.shape import Shape
from prereg.plan.describe.hypotheses import model_sentences
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.plan.text.expected_keys import Expected, expect
from prereg.report.blocks.text import Text, code, text
from prereg.steps.base import BaseStep
from prereg.steps.reshaping import ToWideStep
from prereg.words import capitalized

Part = TypeVar("Part", bound=Model)
# The letter makes a mark a valid name inside an expression or a formula.
MARK = re.compile(r"ǂ\d{6}ǂ")
NAME = re.compile(r""""(?P<a>[^"]*)"|'(?P<b>[^']*)'|`(?P<c>[^`]+)`|(?<![\w.])(?P<d>[^\W\d]\w*)(?![\w(])""")
BETWEEN_NAMES = re.compile(r"(, | = |: ?| × | \+ | − | minus | against | as a proportion of | per unit of )")
INTERACTION = re.compile(r"(?<=[\w)\]]):(?=[^\W\d])")
NOT_NAMES = WORDING_KEYS | {"id", "alternatives", "requires", "after", "of", "table", "file", "arguments"}
# Words of prereg's own notes and titles, which stay as they are even if a column has the same name.
OWN_WORDS = re.compile(
    r"[aAItp]|[Aa]n|in|is|no|not|of|on|all|each|one|first|second|data|"
    r"before|after|missing|other|same|more|less|left|new|(time|size|count|match|cell|result|rank|number)s?|"
    r"(model|mean|order|rate|share|group|test|effect|"
    r"value|row|level|trial|participant|score|estimate|error|outcome|slope|prior|study|answer|step|term)s?"
)
# Where such a word stands alone like this, or opens a sentence in lower case, it can only be a name.
BEFORE_A_NAME = re.compile(r"(^|\. |× |\b(of|by|in|for|and|between|against) )$")
AFTER_A_NAME = re.compile(r"$|[,.:;)\[]| (by|and|between|against|×|is|are|has|comes) ")
# Other brackets in a label may hold an abbreviation or a range, which can't follow a number.
UNIT = re.compile(
    r" \((years|months|weeks|days|hours|minutes|seconds|min|ms|s|mm|cm|m|kg|Hz|dB|µV|bpm|degrees|points|words|items"
    r"|errors|%)\)"
)
LEVEL_KEYS = {"levels", "order", "values", "missing", "factors"}
LONGEST_IN_ENGLISH = 100
Rename = Callable[[str, bool], str | None]
"""From a name, and whether it is known to be a level, to what stands in its place."""


@dataclass(frozen=True)
class Labels:
    """The label of each column that has one, and of the levels of each."""

    columns: Mapping[str, str] = field(default_factory=dict)
    levels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    @classmethod
    def of(cls, plan: Plan) -> "Labels":
        """A plan's labels, which may be none."""
        columns, levels = {}, {}
        for name, entry in (plan.labels or {}).items():
            if label := entry if isinstance(entry, str) else entry.label:
                columns[name] = label
            if not isinstance(entry, str) and entry.levels:
                levels[name] = entry.levels
        for name, declared in plan.data.columns.items():
            # A level that is spelt like a labelled column must not take that column's label.
            if alike := {level: level for level in declared.levels or () if level in columns}:
                levels[name] = alike | levels.get(name, {})
        return cls(dict(cls(columns, levels)._of_spread_columns(plan)) | columns, levels)

    def _of_spread_columns(self, plan: Plan) -> Iterator[tuple[str, str]]:
        """A tested column that `to_wide` made takes the labels of its source and its level."""
        for hypothesis in plan.hypotheses if self.columns else ():
            spreading = (step for step in (*plan.steps, *hypothesis.steps) if isinstance(step, ToWideStep))
            for step, use in product(spreading, hypothesis.test.uses()):
                for source in self.columns.keys() & step.columns:
                    cell = use.column.removeprefix(f"{source}_")
                    levels = cell.split("_") if len(step.factors) > 1 else [cell]
                    if cell != use.column and len(levels) == len(step.factors):
                        name, unit = name_and_unit(self.columns[source])
                        at = " with ".join(map(self.level, step.factors, levels))
                        yield use.column, f"{name} for {at}" + (unit and f" ({unit.strip()})")

    def column(self, name: str) -> str:
        """A column's label, or else its name."""
        return self.columns.get(name, name)

    def level(self, column: str, level: str) -> str:
        """A level's label, or else the level."""
        return self.levels.get(column, {}).get(level, level)

    def about(self, part: Model) -> "Labels":
        """Only those of the columns that a test, a step or a hypothesis names."""
        named: set[str] = set()
        if self.columns or self.levels:
            _renamed(part, lambda name, is_level: None if is_level else named.add(name))
        columns = {name: self.columns[name] for name in named & self.columns.keys()}
        return Labels(columns, {name: self.levels[name] for name in named & self.levels.keys()})

    def name(self, name: str, *, is_column: bool = False) -> str:
        """A column or a level, or several with commas or colons between them, such as the cell "nap, deep".

        A name that both have, as in subject relatives read by a subject, is the level unless it `is_column`.
        """
        known = self._columns_first if is_column else self._levels_first
        return "".join(known.get(part, part) for part in ([name] if name in known else BETWEEN_NAMES.split(name)))

    def heading(self, name: str, *, is_column: bool = False) -> str:
        """Like `name`, with a capital for a label. A column's own name keeps its spelling."""
        label = self.name(name, is_column=is_column)
        return name if label == name else as_heading(label)

    def cell(self, words: str) -> str:
        """A table's cell, which holds either names alone or a phrase."""
        words = INTERACTION.sub(" × ", words)
        return self.within(words) if self.name(words) == words else self.name(words)

    def within(self, sentence: str) -> str:
        """A finished sentence, with labels for the names that can't be its own words."""

        def labelled(word: re.Match[str]) -> str:
            if word[0] not in self._by_name:  # After "by", a name that a level has too is still the column.
                return self.column(word[0]) if sentence.endswith(" by ", 0, word.start()) else word[0]
            alone = BEFORE_A_NAME.search(sentence[: word.start()]) and AFTER_A_NAME.match(sentence, word.end())
            return self._by_name[word[0]] if alone or not OWN_WORDS.fullmatch(word[0]) else word[0]

        return re.sub(r"(?<![\w'’“])(?<![Tt]he )[^\W\d]\w*", labelled, sentence)

    def said(self, part: Part, describe: Callable[[Part], str]) -> str:
        """What `describe` says of a test, a step or a hypothesis, with labels."""
        own = self.about(part)
        return own._unmarked(describe(own._marked(part)))

    def model(self, hypothesis: Hypothesis, shape: Shape) -> list[str]:
        """What its test says of its model, on a table of this shape, with labels."""
        own = self.about(hypothesis.test)
        (marks, of_levels), columns = own._marks, {}
        for name, column in shape.columns.items():
            levels = column.levels and tuple(of_levels.get(level, level) for level in column.levels)
            columns[marks.get(name, name)] = replace(column, levels=levels)
        participant = shape.participant and marks.get(shape.participant, shape.participant)
        said = model_sentences(own._marked(hypothesis), Shape(columns, participant, shape.summarized_by))
        return [capitalized(own._unmarked(line)) for line in said]

    def step(self, step: BaseStep, describe: Callable[[Any], str] = lambda step: step.describe()) -> Text:
        """A step in English, apart from its long expressions, which are easier to read as formulas."""
        own = self.about(step)
        marked = own._marked(step)
        sentence, formulas = describe(marked), list[Text]()
        for expression in sorted(marked.expressions(), key=len, reverse=True):
            formula = own._unmarked(expression, labelled=False)
            for english in (in_words(expression, condition=True), in_words(expression)):
                if len(MARK.sub("name", english)) > LONGEST_IN_ENGLISH and english in sentence:
                    sentence = sentence.replace(english, f"\0{len(formulas)}\0")
                    formulas.append(code(" ".join(formula.split())))
        pieces = enumerate(sentence.split("\0"))
        return text(*(formulas[int(piece)] if place % 2 else own._unmarked(piece) for place, piece in pieces))

    @cached_property
    def _by_level(self) -> dict[str, str]:
        """A level that two columns label differently keeps its own name."""
        found: dict[str, str] = {}
        for levels in self.levels.values():
            for level, label in levels.items():
                found[level] = label if found.get(level, label) == label else level
        return found

    @cached_property
    def _columns_first(self) -> dict[str, str]:
        return {**self._by_level, **self.columns}

    @cached_property
    def _levels_first(self) -> dict[str, str]:
        return {**self.columns, **self._by_level}

    @cached_property
    def _by_name(self) -> dict[str, str]:
        """In a sentence, a name that is both a column and a level could mean either, so it stays."""
        both = self._by_level.keys() & self.columns.keys()
        return {name: label for name, label in self._columns_first.items() if name not in both}

    @cached_property
    def _entries(self) -> list[tuple[str, str]]:
        """Each name with its label, the columns first. A mark is a place in this list."""
        return [*sorted(self.columns.items()), *sorted(self._by_level.items())]

    @cached_property
    def _marks(self) -> tuple[dict[str, str], dict[str, str]]:
        """That of each column, and that of each level."""
        marks = [(name, f"ǂ{place:06}ǂ") for place, (name, _) in enumerate(self._entries)]
        return dict(marks[: len(self.columns)]), dict(marks[len(self.columns) :])

    def _mark(self, name: str, is_level: bool) -> str | None:
        columns, levels = self._marks
        return levels.get(name) if is_level else columns.get(name, levels.get(name))

    def _marked(self, part: Part) -> Part:
        marked: Part = _renamed(part, self._mark) if self._entries else part
        return marked

    def _unmarked(self, sentence: str, *, labelled: bool = True) -> str:
        words = {f"ǂ{place:06}ǂ": entry[labelled] for place, entry in enumerate(self._entries)}
        return MARK.sub(lambda mark: words.get(mark[0], mark[0]), sentence)


def name_and_unit(label: str) -> tuple[str, str]:
    """From "age (years)", "age" and " years", to stand after a number. The unit may be empty."""
    parts = re.fullmatch(f"(.+){UNIT.pattern}", label)
    return (parts[1], "%" if parts[2] == "%" else f" {parts[2]}") if parts else (label, "")


def effect_name(words: str) -> str:
    """A standardized effect has no unit, though its outcome's label has."""
    return UNIT.sub("", words) if words.count("the standardized ") else words


def as_heading(label: str) -> str:
    """A label such as "the nap group" needs its article in a sentence only."""
    return capitalized(label.removeprefix("the "))


def _renamed(value: Any, rename: Rename, expected: Expected | None = None, *, is_level: bool = False) -> Any:
    """A copy of part of a plan with other names, also inside its expressions. The format's own words stay."""

    def in_place(match: re.Match[str]) -> str:
        name = match[match.lastgroup or 0]
        return match[0].replace(name, rename(name, is_level or match[0][0] in "\"'") or name, 1)

    expected = expected or Expected()
    if isinstance(value, str):
        return value if value in expected.words else rename(value, is_level) or NAME.sub(in_place, value)
    if isinstance(value, tuple):
        return tuple(_renamed(each, rename, expected.entry, is_level=is_level) for each in value)
    if isinstance(value, dict):
        inner = (_renamed(each, rename, expected.named, is_level=is_level) for each in value.values())
        return dict(zip((_renamed(key, rename) for key in value), inner, strict=True))
    if not isinstance(value, Model):
        return value
    keys = {key: getattr(value, key) for key in type(value).model_fields}
    for key in keys.keys() - NOT_NAMES:
        expected = expect(type(value).model_fields[key].annotation)
        keys[key] = _renamed(keys[key], rename, expected, is_level=key in LEVEL_KEYS)
    copy = value.model_copy()
    vars(copy).clear()  # Of what it has cached under the old names.
    vars(copy).update(keys)
    return copy
