"""The step that hands the table to the researcher's own script. Nothing here reads or runs one."""

import hashlib
import re
from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import AfterValidator, Field

from prereg.errors import Action, InputError, Problem
from prereg.keys.base import Count, Fault, Flag, Hash, Label, Name
from prereg.keys.shape import Shape
from prereg.steps.base import MOST_COLUMNS, BaseStep, Checked, Scope, SomeNames, Spans, refusal
from prereg.steps.context import Context, Tally
from prereg.steps.rules import require_all, unidentified
from prereg.steps.script_csv import ScriptColumn, bad_output, input_csv, output_cells, output_column
from prereg.table import Table
from prereg.words import listed

MOST_SCRIPT_SECONDS = 7 * 24 * 3600
_INTERPRETERS = {".r": "Rscript", ".py": "python", ".jl": "julia"}


def normalized_script(source: bytes) -> bytes:
    """With one kind of line end, which git and editors change unasked."""
    return re.sub(rb"\r\n?", b"\n", source)


def script_digest(source: bytes) -> str:
    """The hash by which a plan names a script."""
    return hashlib.sha256(normalized_script(source)).hexdigest()


def _inside_the_plans_folder(file: str) -> str:
    if re.search(r"[\\:\x00-\x1f]", file) or {"", ".", ".."} & set(file.split("/")):
        raise ValueError("A script must be in the plan's folder or below it. Give a path such as scripts/fit.R.")
    return file


class ScriptStep(BaseStep):
    """Replaces the table by the one that a script makes from it."""

    do: Literal["script"]
    """Replaces the table by the one that a script makes from it. It runs only where scripts are allowed."""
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
        output = context.run_script(self, input_csv(table, key, self.inputs or sorted(table.columns)))
        names = [key, *sorted(self.columns)] if self.per_participant else sorted(self.columns)
        return _rebuilt(self, table, output_cells(self.file, output, names))


def needs_consent(step: ScriptStep) -> Problem:
    """What to tell a user who has not allowed scripts."""
    cause = f"This plan runs the script {step.file}, which can do anything that you can."
    return Problem(cause, "Read the script, and allow it if you trust it.", action=Action(option="allow_scripts"))


def _rebuilt(step: ScriptStep, table: Table, cells: Mapping[str, list[str]]) -> Table:
    columns = {name: output_column(step.file, name, step.columns[name], cells[name]) for name in sorted(step.columns)}
    if not step.per_participant:
        rows = np.arange(len(cells[min(step.columns)]))
        return Table(columns, rows, rows)
    key = step.key_for(table.participant)
    person = output_column(step.file, key, ScriptColumn(type="integer"), cells[key]).values - 1
    if (strangers := ~np.isin(person, table.person)).any():
        row = int(strangers.argmax())
        found = f"has {key} {cells[key][row] or 'missing'} in row {row + 1:,}, which was not in its input."
        raise bad_output(step.file, found, f"Pass {key} through as it is.")
    order = person.argsort(kind="stable")
    ids = table.only(()).take(table.person.searchsorted(person[order]))
    return ids.with_columns({name: column.take(order) for name, column in columns.items()})
