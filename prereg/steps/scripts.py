"""The step that hands the table to the researcher's own script. Nothing here reads or runs one."""

import csv
import hashlib
import io
import math
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import AfterValidator, Field

from prereg.errors import InputError, Problem, suggest
from prereg.keys.base import Count, Fault, Flag, Hash, Label, Model, Name
from prereg.keys.shape import ColumnShape, Shape
from prereg.steps.base import MOST_COLUMNS, BaseStep, Checked, Scope, SomeNames, Spans, refusal
from prereg.steps.context import Context, Tally
from prereg.steps.rules import require_all, unidentified
from prereg.table import Column, Table
from prereg.words import listed

_MISSING = frozenset({"", "NA", "NaN", "nan", "missing"})
_TRUTHS = {"true": 1.0, "false": 0.0, "1": 1.0, "0": 0.0, "1.0": 1.0, "0.0": 0.0}
_EPOCH = datetime(1970, 1, 1)

MOST_SCRIPT_SECONDS = 7 * 24 * 3600
_INTERPRETERS = {".r": "Rscript", ".py": "python", ".jl": "julia"}


def normalized_script(source: bytes) -> bytes:
    """With one kind of line end, which git and editors change unasked."""
    return re.sub(rb"\r\n?", b"\n", source)


def script_digest(source: bytes) -> str:
    return hashlib.sha256(normalized_script(source)).hexdigest()


def _inside_the_plans_folder(file: str) -> str:
    if re.search(r"[\\:\x00-\x1f]", file) or {"", ".", ".."} & set(file.split("/")):
        raise ValueError("A script must be in the plan's folder or below it. Give a path such as scripts/fit.R.")
    return file


class ScriptColumn(Model):
    """A column that a script writes."""

    type: Literal["number", "integer", "boolean", "category", "text"]
    """What the column holds."""
    levels: Annotated[tuple[Label, ...], Field(min_length=1, max_length=10_000)] | None = None
    """A category's levels."""

    @property
    def shape(self) -> ColumnShape:
        return ColumnShape("number" if self.type == "integer" else self.type, self.levels)


class ScriptStep(BaseStep):
    """Replaces the table by the one that a script makes from it."""

    do: Literal["script"]
    """Replaces the table by the one that a script makes from it. It runs only with `--allow-scripts`."""
    file: Annotated[Name, AfterValidator(_inside_the_plans_folder)]
    """The script, relative to the plan. It is called with the paths of a CSV file to read and one to write."""
    interpreter: Literal["Rscript", "python", "julia"] | None = None
    """What runs it. Default: by the file's ending."""
    sha256: Hash | None = None
    """The hash of the script, with line feeds as line ends. It is filled in when the plan is read."""
    arguments: Annotated[tuple[Label, ...], Field(max_length=100)] = ()
    """Further arguments for the script, which alternatives can vary."""
    inputs: SomeNames | None = None
    """The columns that the script is given, beside the participant. Default: all."""
    columns: Annotated[dict[Name, ScriptColumn], Field(min_length=1, max_length=MOST_COLUMNS)]
    """The columns that the script writes, beside the participant. Only these remain."""
    per_participant: Flag = True
    """Whether each row written belongs to a participant. If not, later steps treat each row as one participant."""
    max_seconds: Annotated[Count, Field(le=MOST_SCRIPT_SECONDS)] = 3600
    """How long one call may take."""

    _FIXED_KEYS: ClassVar[tuple[str, ...]] = ("do", "id", "alternatives", "file", "interpreter", "sha256")

    adds_rows = True
    runs_script = True

    def _settle(self) -> None:
        self._fill(interpreter=_INTERPRETERS.get(self.file[self.file.rfind(".") :].lower()))
        if self.interpreter is None:
            raise refusal(("file",), "This file's ending names no language. Add interpreter: Rscript, python or julia.")
        for name, column in sorted(self.columns.items()):
            if column.levels and (column.type != "category" or len(set(column.levels)) < len(column.levels)):
                raise refusal(("columns", name), "These levels can't be used. Give a category each level once.")

    @property
    def removes(self) -> bool:
        return True

    def spans(self, before: Spans) -> Spans:
        return dict.fromkeys(self.columns)

    @staticmethod
    def key_for(participant: str | None) -> str:
        """The column of both CSV files that holds arrival numbers."""
        return participant or "participant"

    def scope(self, participant: str | None) -> Scope:
        return "sample"

    def check(self, shape: Shape, tables: Mapping[str, Shape]) -> Checked:
        faults = require_all(shape, ("inputs",), self.inputs or ())
        key = self.key_for(shape.participant)
        made = {name: self.columns[name].shape for name in sorted(self.columns)}
        if shape.participant is None and key in (self.inputs or shape.columns):
            cause = f"The script is given a column {key} of arrival numbers, but there is one of that name already."
            faults.append(Fault((), cause, f"Set data.participant to {key}, or leave it out of inputs."))
        if not self.per_participant:
            return Shape(made, None, ()), faults
        if made.pop(key, None):
            faults.append(Fault(("columns", key), f"{key} is always read back from the script.", "Take it out."))
        ids = {key: shape.columns[key]} if shape.participant in shape.columns else {}
        return unidentified(Shape({**ids, **made}, shape.participant)), faults

    def describe(self) -> str:
        given = listed(self.inputs) if self.inputs else "the table"
        arguments = f" with the arguments {' '.join(self.arguments)}" if self.arguments else ""
        return f"The script {self.file} is run{arguments} on {given}, and returns {listed(sorted(self.columns))}."

    def apply(self, table: Table, context: Context, tally: Tally | None) -> Table:
        key = self.key_for(table.participant)
        if not len(table):
            return _rebuilt(self, table, {name: [] for name in (key, *self.columns)})
        if context.run_script is None:
            raise InputError(needs_consent(self))
        output = context.run_script(self, input_csv(self, table))
        names = [key, *sorted(self.columns)] if self.per_participant else sorted(self.columns)
        return _rebuilt(self, table, _cells(self, output, names))


def needs_consent(step: ScriptStep) -> Problem:
    cause = f"This plan runs the script {step.file}, which can do anything that you can."
    return Problem(cause, "Read the script, and pass --allow-scripts if you trust it.")


def cells_of(text: str) -> list[list[str]]:
    return [line for line in csv.reader(io.StringIO(text, newline="")) if line]


def input_csv(step: ScriptStep, table: Table) -> bytes:
    names = [name for name in step.inputs or sorted(table.columns) if name != table.participant]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([step.key_for(table.participant), *names])
    writer.writerows(zip((table.person + 1).tolist(), *(_written(table[name]) for name in names), strict=True))
    return text.getvalue().encode()


def _written(column: Column) -> list[str]:
    """In the spellings that both R and pandas read without being told."""
    writers: dict[str, Callable[[float], str]] = {
        "number": lambda value: repr(value + 0.0).removesuffix(".0"),
        "boolean": lambda value: "TRUE" if value else "FALSE",
        "datetime": lambda value: _time(value) + "Z" * column.zoned,
    }
    write = writers.get(column.kind, lambda value: column.levels[int(value)])
    return ["NA" if math.isnan(value) else write(value) for value in column.values.tolist()]


def _time(seconds: float) -> str:
    try:
        return (_EPOCH + timedelta(seconds=seconds)).isoformat(" ")
    except OverflowError:
        raise InputError.of("A time lies outside the years 1 to 9999.", "Check the step that computes it.") from None


def _cells(step: ScriptStep, output: bytes, names: Sequence[str]) -> dict[str, list[str]]:
    try:
        lines = cells_of(output.decode("utf-8-sig"))
    except (UnicodeDecodeError, csv.Error) as error:
        raise _bad_output(step, f"is not a CSV file in UTF-8 ({error}).", "Write it as one.") from None
    header, *rows = lines or [[]]
    for name in names:
        if header.count(name) != 1:
            found = f"has {'several columns' if name in header else 'no column'} {name}."
            raise _bad_output(step, found, f"Its comma-separated header is: {', '.join(header)[:200]}.")
    for number, row in enumerate(rows, 1):
        if len(row) != len(header):
            found = f"has {len(row)} cells in row {number:,} but {len(header)} in its header."
            raise _bad_output(step, found, "Write it without row names.")
    return {name: [row[at].strip() for row in rows] for name in names for at in [header.index(name)]}


def _rebuilt(step: ScriptStep, table: Table, cells: Mapping[str, list[str]]) -> Table:
    columns = {name: _column(step, name, step.columns[name], cells[name]) for name in sorted(step.columns)}
    if not step.per_participant:
        rows = np.arange(len(cells[min(step.columns)]))
        return Table(columns, rows, rows)
    key = step.key_for(table.participant)
    person = _column(step, key, ScriptColumn(type="integer"), cells[key]).values - 1
    if (strangers := ~np.isin(person, table.person)).any():
        row = int(strangers.argmax())
        found = f"has {key} {cells[key][row] or 'missing'} in row {row + 1:,}, which was not in its input."
        raise _bad_output(step, found, f"Pass {key} through as it is.")
    order = person.argsort(kind="stable")
    ids = table.only(()).take(table.person.searchsorted(person[order]))
    return ids.with_columns({name: column.take(order) for name, column in columns.items()})


def _column(step: ScriptStep, name: str, declared: ScriptColumn, cells: list[str]) -> Column:
    levels = declared.levels or ()
    if declared.type in ("category", "text") and not levels:
        levels = tuple(sorted(set(cells) - {"", "NA"}))
    known = {level: float(at) for at, level in enumerate(levels)}
    for row, cell in enumerate(cells, 1):
        if cell not in known:
            value = math.nan if cell in _MISSING else _parsed(cell, declared.type)
            if value is None:
                found = f"has {cell[:80]} in row {row:,} of {name}, which the plan declares as {declared.type}."
                raise _bad_output(step, found, suggest(cell, levels) or "Write NA where there is no such value.")
            known[cell] = value
    return Column(declared.shape.kind, np.array([known[cell] for cell in cells], float), levels)


def _parsed(cell: str, kind: str) -> float | None:
    if kind not in ("number", "integer"):
        return _TRUTHS.get(cell.lower()) if kind == "boolean" else None
    try:
        value = float(cell)
    except ValueError:
        return None
    return value if math.isfinite(value) and (kind == "number" or value.is_integer()) else None


def _bad_output(step: ScriptStep, found: str, mend: str) -> InputError:
    return InputError.of(f"The output of {step.file} {found}", mend)
