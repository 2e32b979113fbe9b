"""The `data` block: which columns a study has, what they may hold, and how to find them in a file."""

import codecs
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, Strict, StringConstraints, model_validator

from prereg.errors import suggest
from prereg.expressions import Expression
from prereg.keys.base import CorrectedDefault, Count, Fault, Flag, Label, Model, Name, Number
from prereg.keys.shape import ColumnShape, Shape
from prereg.table import Kind
from prereg.words import listed

MOST_COLUMNS = 5_000
MOST_WILDCARDS = 4
EPOCH_FORMATS = {"unix": 1, "unix_ms": 1000}
DURATION_FORMATS = {"m:ss": 1, "h:mm": 60}
"""The seconds that the last part of 12:31 counts."""
ID_SEPARATOR = "/"
READING_KEYS = frozenset(
    {"from", "codes", "format", "missing", "files", "skip_files", "sheet", "header_rows", "row_names"}
    | {"decimal", "encoding", "timezone"}
)
"""Keys that turn a file's cells into values. Data recorded under one setting can't be read again under another."""

TYPES_BY_KEY = {
    "levels": ("category",),
    "codes": ("category", "boolean"),
    "min": ("number", "integer"),
    "max": ("number", "integer"),
    "format": ("datetime", "number", "integer"),
}
"""The keys that only some types of column have."""

ColumnType = Literal["number", "integer", "boolean", "category", "text", "datetime"]
Pattern = Annotated[str, StringConstraints(min_length=1, max_length=200)]
Header = Annotated[str, StringConstraints(min_length=1, max_length=2000)]
Position = Annotated[int, Strict(), Field(ge=1, le=100_000)]


def _without_blanks(words: object) -> object:
    """YAML reads a bare `null` as nothing, and an empty cell is missing whether it is listed or not."""
    if not isinstance(words, list | tuple):
        return words
    return ["null" if word is None else word for word in words if word != ""]


def _one_or_several(value: object) -> object:
    """A list of one is that one, so that the two spellings have one hash."""
    return value[0] if isinstance(value, list | tuple) and len(value) == 1 else value


def _as_tuple(value: str | tuple[str, ...] | None) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else value or ()


MissingWords = Annotated[tuple[Label, ...], BeforeValidator(_without_blanks)]
Patterns = Annotated[
    Pattern | Annotated[tuple[Pattern, ...], Field(min_length=1, max_length=200)], BeforeValidator(_one_or_several)
]
IdColumns = Annotated[
    Name | Annotated[tuple[Name, ...], Field(min_length=1, max_length=10)], BeforeValidator(_one_or_several)
]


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
    """How a datetime is spelt, as in `%d/%m/%Y %H:%M`, `unix` or `unix_ms`; for a duration, `m:ss` or `h:mm`."""
    optional: Flag | None = None
    """Whether a file may lack this column, whose values are then missing."""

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
        for key, types in TYPES_BY_KEY.items():
            if getattr(self, key) is not None and self.type not in types:
                cause = f"{key} is for {listed(types)} columns, but this one is {self.type}."
                yield Fault((key,), cause, f"Remove {key}, or change the type.")
        if self.min is not None and self.max is not None and self.min > self.max:
            yield Fault(("min",), "min is greater than max.", "Swap them.")
        for level, times in Counter(self.levels or ()).items():
            if times > 1:
                yield Fault(("levels",), f"The level {level} is listed twice.", "Remove one.")
        if self.optional and isinstance(self.source, int | FileName):
            yield Fault(("optional",), "Only a column that is found by its header can be optional.", "Remove optional.")
        if isinstance(self.source, FileName):
            yield from _pattern_faults(("from", "file_name"), self.source.file_name, values=1)
        if self.format and self.kind == "number":
            if self.format not in DURATION_FORMATS:
                mend = "Use m:ss or h:mm to say what 12:31 is. A duration such as 0:12:31 needs no format."
                yield Fault(("format",), f"{self.format} does not spell a duration.", mend)
        elif self.format and self.format not in EPOCH_FORMATS and not _reads_dates(self.format):
            mend = "Write it like %d/%m/%Y %H:%M, with %d for the day, %m for the month and %Y for the year."
            yield Fault(("format",), f"{self.format} does not spell a date.", mend)
        if self.type in TYPES_BY_KEY["codes"]:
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


class TableSpec(Model):
    """A table's columns, and what settles anything ambiguous in its files."""

    columns: Annotated[dict[Name, ColumnSpec], Field(min_length=1, max_length=MOST_COLUMNS)]
    """The columns by name. Only these are ever read into the record."""

    missing: MissingWords = ()
    """What stands for a missing value in any column, such as -99. An empty cell is always missing."""
    files: Patterns | None = None
    """Which files belong to this table: a pattern such as `ratings_*.csv`, or a list. For a further table: its name."""
    skip_files: Patterns | None = None
    """Files and folders that do not belong to it, as in `[pilot, test_*.csv]`."""
    sheet: Label | None = None
    """The sheet of a workbook, or the data frame of an R file. Needed only where several have the declared columns."""
    header_rows: Annotated[int, Strict(), Field(ge=0, le=1000)] | None = None
    """How many rows precede the data (0: no header). Needed only where every column is taken by position."""
    row_names: Flag | None = None
    """Whether each row starts with a name that has no header, as R writes it. Needed only where that is in doubt."""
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

    @property
    def file_patterns(self) -> tuple[str, ...]:
        """`files`, whether the plan gives one or several."""
        return _as_tuple(self.files)

    @property
    def skip_patterns(self) -> tuple[str, ...]:
        """`skip_files`, whether the plan gives one or several."""
        return _as_tuple(self.skip_files)

    def shape(self) -> Shape:
        """What the plan's checks know of the table as it is read."""
        return Shape({name: ColumnShape(column.kind, column.levels) for name, column in self.columns.items()})

    def faults(self) -> Iterator[Fault]:
        for name, column in self.columns.items():
            yield from (fault.under("columns", name) for fault in column.faults())
        sources = [column.source for column in self.columns.values()]
        if all(isinstance(source, FileName) for source in sources):
            yield Fault(("columns",), "No column comes from inside the files.", "Declare the columns to analyse.")
        elif all(column.optional or isinstance(column.source, FileName) for column in self.columns.values()):
            yield Fault(("columns",), "Every column is optional, so any file would do.", "Require at least one.")
        if self.header_rows == 0 and any(isinstance(source, str) for source in sources):
            mend = "Give every column a position, as in from: 3, or remove header_rows."
            yield Fault(("header_rows",), "There is no header, but some columns are found by theirs.", mend)
        for key, patterns in (("files", self.file_patterns), ("skip_files", self.skip_patterns)):
            for pattern in patterns:
                yield from _pattern_faults((key,), pattern, values=0)
        if self.encoding and not _is_encoding(self.encoding):
            yield Fault(("encoding",), f"{self.encoding} is not an encoding.", "Use a name such as cp1250.")
        if self.timezone:
            yield from _zone_faults(self.timezone)


class DataSpec(TableSpec):
    """The study's data: the main table, whose rows belong to participants, and any further tables."""

    identified_by: IdColumns | None = Field(None, alias="participant")
    """The column of ids, or several such as `[lab, id]` where ids repeat. Without it, each row is one participant."""
    order: Name | None = None
    """The column that puts participants in their order of arrival. Default: `collected_at`, or else as supplied."""
    collected_at: Name | None = None
    """The datetime column that lets the record check that the data came after the lock."""
    complete_when: Expression | None = None
    """A condition on a participant's rows, such as `count(rt) == 240`. Until it holds, they are in no analysis."""
    complete_after_days: Count | None = None
    """For a diary: a participant is complete in any run this many days after their first `collected_at`."""
    tables: Annotated[dict[Name, TableSpec], Field(max_length=50)] = Field(default_factory=dict)
    """Further tables by name, for `join` steps: demographics, ratings by coders, a list of exclusions."""

    @model_validator(mode="after")
    def _fill_files(self) -> Self:
        self.__dict__["tables"] = {
            name: table.model_copy(update={"files": table.files or f"{name}.*"}) for name, table in self.tables.items()
        }
        return self

    def corrected_defaults(self) -> Iterator[CorrectedDefault]:
        if self.collected_at:
            reason = "Participants were ordered as their files were supplied, not by when their data were collected."
            yield CorrectedDefault("order", released=None, corrected=self.collected_at, reason=reason)

    @property
    def participant_columns(self) -> tuple[str, ...]:
        """The columns that identify a participant together."""
        return _as_tuple(self.identified_by)

    @property
    def participant(self) -> str | None:
        """The column of ids. Of several it is the last that is no category, and it holds them all: `Leiden/7`."""
        names = self.participant_columns
        ids = [name for name in names if name not in self.columns or self.columns[name].type != "category"]
        return (ids or names)[-1] if names else None

    def held_as(self, table: TableSpec, name: str) -> ColumnSpec:
        """A column of this or a further table as it is once read. An id that is made of several columns is text."""
        is_joined = name == self.participant and len(self.participant_columns) > 1
        return ColumnSpec.model_validate({"type": "text"}) if is_joined else table.columns[name]

    def shape(self) -> Shape:
        """The shape of the main table, with its column of ids."""
        return Shape(self._once_read(self).columns, self.participant)

    def further_shapes(self) -> dict[str, Shape]:
        """Those of the further tables, by name."""
        return {name: self._once_read(table) for name, table in self.tables.items()}

    def _once_read(self, table: TableSpec) -> Shape:
        shape = TableSpec.shape(table)
        if len(self.participant_columns) > 1 and self.participant and self.participant in table.columns:
            return shape.with_columns({self.participant: ColumnShape("text", parts=self.participant_columns)})
        return shape

    def faults(self) -> Iterator[Fault]:
        yield from super().faults()
        shape = self.shape()
        for name in self.participant_columns:
            yield from super().shape().require(("participant",), name, ("text", "number", "category"))
        if len(set(self.participant_columns)) < len(self.participant_columns):
            yield Fault(("participant",), "A column is listed twice.", "List it once.")
        if self.order:
            yield from shape.require(("order",), self.order)
        if self.collected_at:
            yield from shape.require(("collected_at",), self.collected_at, {"datetime"})
        for name, table in self.tables.items():
            yield from (fault.under("tables", name) for fault in table.faults())
            lacking = [column for column in self.participant_columns if column not in table.columns]
            if lacking and self.participant in table.columns:
                cause = f"{self.participant} alone does not say whose a row of {name} is."
                yield Fault(("tables", name, "columns"), cause, f"Declare {listed(lacking)} in this table too.")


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
