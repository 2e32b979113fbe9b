"""The step that hands the table to the researcher's own script. Nothing here reads or runs one."""

import hashlib
import re
from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal

from pydantic import AfterValidator, Field

from prereg.keys.base import Count, Fault, Flag, Hash, Label, Model, Name
from prereg.keys.shape import ColumnShape, Shape
from prereg.plan.steps.base import MOST_COLUMNS, BaseStep, Checked, Scope, SomeNames, refusal
from prereg.plan.steps.rules import require_all, unidentified
from prereg.words import listed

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

    @property
    def adds_rows(self) -> bool:
        return True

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
