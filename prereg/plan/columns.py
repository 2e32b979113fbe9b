"""The `data` block: which columns a study has, what they may hold, and how to find them in a file."""

import codecs
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, Strict, StringConstraints, model_validator

from prereg.errors import suggest
from prereg.expressions import Expression
from prereg.keys.base import Fault, Label, Model, Name, Number
from prereg.keys.shape import ColumnShape, Shape
from prereg.table import Kind

MOST_COLUMNS = 5_000
MOST_WILDCARDS = 4
EPOCH_FORMATS = {"unix": 1, "unix_ms": 1000}
READING_KEYS = frozenset(
    {"from", "codes", "format", "missing", "files", "sheet", "header_rows", "decimal", "encoding", "timezone"}
)
"""Keys that turn a file's cells into values. Data recorded under one setting can't be read again under another."""

ColumnType = Literal["number", "integer", "boolean", "category", "text", "datetime"]
Pattern = Annotated[str, StringConstraints(min_length=1, max_length=200)]
Header = Annotated[str, StringConstraints(min_length=1, max_length=2000)]
Position = Annotated[int, Strict(), Field(ge=1, le=100_000)]


def _without_blanks(words: object) -> object:
    """YAML reads a bare `null` as nothing, and an empty cell is missing whether it is listed or not."""
    if not isinstance(words, list | tuple):
        return words
    return ["null" if word is None else word for word in words if word != ""]


MissingWords = Annotated[tuple[Label, ...], BeforeValidator(_without_blanks)]


class FileName(Model):
    """A value that is part of each file's name."""

    file_name: Pattern
    """A pattern such as `P{}_*.csv`, where `{}` is the value and `*` is anything."""


class ColumnSpec(Model):
    """One declared column."""

    type: ColumnType
    """What the column holds. Use text for ids, so that 007 is not 7."""
    levels: Annotated[tuple[Label, ...], Field(min_length=1, max_length=10_000)] | None = None
    """A category's levels. Any other value is an error."""
    min: Number | None = None
    """The smallest possible value. A smaller one is an error."""
    max: Number | None = None
    """The largest possible value. A larger one is an error."""

    source: Header | Position | FileName | None = Field(None, alias="from")
    """The header in the file (default: the column's name), a position counted from 1, or a part of the file's name."""
    codes: dict[Label, Label] | None = None
    """What the file holds for each level, as in `{smile: 1, pout: 0}`; for a boolean, `{true: 1, false: 2}`."""
    missing: MissingWords | None = None
    """What stands for a missing value in this column, besides the table's own `missing`."""
    format: Pattern | None = None
    """How a datetime is spelt, as in `%d/%m/%Y %H:%M`; or `unix` or `unix_ms` for seconds or milliseconds from 1970."""

    @model_validator(mode="after")
    def _fill_levels(self) -> Self:
        if self.type == "category" and self.codes:
            self._fill(levels=tuple(sorted(self.codes)))
        return self

    @property
    def kind(self) -> Kind:
        """How the table holds the column: an integer is a number there."""
        return "number" if self.type == "integer" else self.type

    def faults(self) -> Iterator[Fault]:
        for key, types in _TYPES_BY_KEY.items():
            if getattr(self, key) is not None and self.type not in types:
                cause = f"{key} is for {' and '.join(types)} columns, but this one is {self.type}."
                yield Fault((key,), cause, f"Remove {key}, or change the type.")
        if self.min is not None and self.max is not None and self.min > self.max:
            yield Fault(("min",), "min is greater than max.", "Swap them.")
        for level, times in Counter(self.levels or ()).items():
            if times > 1:
                yield Fault(("levels",), f"The level {level} is listed twice.", "Remove one.")
        if isinstance(self.source, FileName):
            yield from _pattern_faults(("from", "file_name"), self.source.file_name, values=1)
        if self.format and self.format not in EPOCH_FORMATS and not _reads_dates(self.format):
            mend = "Write it like %d/%m/%Y %H:%M, with %d for the day, %m for the month and %Y for the year."
            yield Fault(("format",), f"{self.format} does not spell a date.", mend)
        if self.type in _TYPES_BY_KEY["codes"]:
            yield from self._code_faults()

    def _code_faults(self) -> Iterator[Fault]:
        codes = self.codes or {}
        levels = ("true", "false") if self.type == "boolean" else self.levels or ()
        for level in sorted(codes.keys() - set(levels)):
            mend = f"Put the level first, as in {{{levels[0]}: 1}}. {suggest(level, levels)}"
            yield Fault(("codes", level), f"{level} is not one of the levels.", mend)
        for code, times in Counter(codes.get(level, level) for level in dict.fromkeys(levels)).items():
            if times > 1:
                yield Fault(("codes",), f"The code {code} stands for two levels.", "Give each level its own code.")


_TYPES_BY_KEY = {
    "levels": ("category",),
    "codes": ("category", "boolean"),
    "min": ("number", "integer"),
    "max": ("number", "integer"),
    "format": ("datetime",),
}


class TableSpec(Model):
    """A table's columns, and what settles anything ambiguous in its files."""

    columns: Annotated[dict[Name, ColumnSpec], Field(min_length=1, max_length=MOST_COLUMNS)]
    """The columns by name. Only these are ever read into the record."""

    missing: MissingWords = ()
    """What stands for a missing value in any column, such as -99. An empty cell is always missing."""
    files: Pattern | None = None
    """Which of the files supplied belong to this table, as in `ratings_*.csv`. For a further table: its own name."""
    sheet: Label | None = None
    """The sheet to read from a workbook. Needed only where several have the declared columns."""
    header_rows: Annotated[int, Strict(), Field(ge=0, le=1000)] | None = None
    """How many rows precede the data (0: no header). Needed only where every column is taken by position."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark. Needed only where a file leaves it open whether 1,234 is above a thousand."""
    encoding: Name | None = None
    """The encoding of text files that are in neither Unicode nor Windows-1252, such as cp1250 or shift_jis."""
    timezone: Name | None = None
    """The zone of times that state none, such as Europe/Amsterdam."""

    @model_validator(mode="after")
    def _fill_sources(self) -> Self:
        self.__dict__["columns"] = {
            name: column.model_copy(update={"source": column.source or name}) for name, column in self.columns.items()
        }
        return self

    def shape(self) -> Shape:
        """What the plan's checks know of the table as it is read."""
        return Shape({name: ColumnShape(column.kind, column.levels) for name, column in self.columns.items()})

    def faults(self) -> Iterator[Fault]:
        for name, column in self.columns.items():
            yield from (fault.under("columns", name) for fault in column.faults())
        sources = [column.source for column in self.columns.values()]
        if all(isinstance(source, FileName) for source in sources):
            yield Fault(("columns",), "No column comes from inside the files.", "Declare the columns to analyse.")
        if self.header_rows == 0 and any(isinstance(source, str) for source in sources):
            mend = "Give every column a position, as in from: 3, or remove header_rows."
            yield Fault(("header_rows",), "There is no header, but some columns are found by theirs.", mend)
        if self.files:
            yield from _pattern_faults(("files",), self.files, values=0)
        if self.encoding and not _is_encoding(self.encoding):
            yield Fault(("encoding",), f"{self.encoding} is not an encoding.", "Use a name such as cp1250.")
        if self.timezone:
            yield from _zone_faults(self.timezone)


class DataSpec(TableSpec):
    """The study's data: the main table, whose rows belong to participants, and any further tables."""

    participant: Name | None = None
    """The column of participant ids. Without it, each row is one participant."""
    order: Name | None = None
    """The column that puts participants in their order of arrival. Without it, they count as supplied."""
    collected_at: Name | None = None
    """The datetime column that lets the record check that the data came after the lock."""
    complete_when: Expression | None = None
    """A condition on a participant's rows, such as `count(rt) == 240`. Until it holds, they are in no analysis."""
    tables: Annotated[dict[Name, TableSpec], Field(max_length=50)] = Field(default_factory=dict)
    """Further tables by name, for `join` steps: demographics, ratings by coders, a list of exclusions."""

    @model_validator(mode="after")
    def _fill_files(self) -> Self:
        self.__dict__["tables"] = {
            name: table.model_copy(update={"files": table.files or f"{name}.*"}) for name, table in self.tables.items()
        }
        return self

    def shape(self) -> Shape:
        """The shape of the main table, with its column of ids."""
        return Shape(super().shape().columns, self.participant)

    def faults(self) -> Iterator[Fault]:
        yield from super().faults()
        shape = self.shape()
        if self.participant:
            yield from shape.require(("participant",), self.participant, ("text", "number", "category"))
        if self.order:
            yield from shape.require(("order",), self.order)
        if self.collected_at:
            yield from shape.require(("collected_at",), self.collected_at, {"datetime"})
        for name, table in self.tables.items():
            yield from (fault.under("tables", name) for fault in table.faults())


def _pattern_faults(path: tuple[str, ...], pattern: str, values: int) -> Iterator[Fault]:
    if pattern.count("{}") != values:
        mend = "Mark the value with {} once, as in P{}_*.csv." if values else "Use * for any part of the name."
        yield Fault(path, f"{pattern} has {{}} {pattern.count('{}')} times.", mend)
    if pattern.count("*") + values > MOST_WILDCARDS:
        yield Fault(path, f"{pattern} has more than {MOST_WILDCARDS} wildcards.", "Use fewer.")


def _reads_dates(spelling: str) -> bool:
    moment = datetime(2026, 11, 23, tzinfo=UTC)
    try:
        return datetime.strptime(moment.strftime(spelling), spelling).date() == moment.date()
    except Exception:  # A repeated directive raises re.error rather than ValueError.
        return False


def _is_encoding(name: str) -> bool:
    try:
        return bool("a".encode(codecs.lookup(name).name))
    except (LookupError, ValueError):
        return False


def _zone_faults(name: str) -> Iterator[Fault]:
    from importlib.resources import files

    # The system's own list would admit "localtime", and on some disks any letter case.
    zones = files("tzdata").joinpath("zones").read_text(encoding="utf-8").split()
    if name not in zones:
        yield Fault(("timezone",), f"{name} is not a time zone.", suggest(name, zones))
