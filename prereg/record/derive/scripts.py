"""Script steps: run with consent, and otherwise replayed from the outputs that the record holds."""

import csv
import io
import math
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property

from pydantic import ValidationError

from prereg.errors import InputError
from prereg.record.derive.script_inputs import Call, call_of
from prereg.record.format.file_names import script_file
from prereg.record.format.ledger import damaged
from prereg.record.format.record import Record
from prereg.record.format.sealing import random_salts
from prereg.result import Result
from prereg.steps import ScriptStep
from prereg.steps.script_csv import cells_of
from prereg.steps.scripts import needs_consent

SCRIPT_TOLERANCE = 1e-6


class NoOutputError(InputError):
    """A script may not be run, and the record holds no output of it for these data."""


class Outputs(Result):
    """A record's outputs/NNNN.json: what scripts returned for inputs that no earlier entry had given them."""

    salt: str
    """Random, so that the file can't be guessed from its seal once an erasure has removed it."""
    calls: tuple[Call, ...]
    """Each input, with its output."""


class Scripts:
    """Answers script steps from recorded outputs, and runs a script only for a new input, so past looks never move."""

    def __init__(self, record: Record, allowed: bool = False, sources: Mapping[str, bytes] | None = None) -> None:
        self.record, self.allowed, self.sources = record, allowed, sources or {}
        self.fresh: list[Call] = []

    @cached_property
    def _known(self) -> dict[str, list[Call]]:
        """By outline, the earliest first."""
        known = defaultdict(list)
        for _, name in self.record.files_in("outputs"):
            try:
                calls = Outputs.model_validate_json(self.record.files[name]).calls if name in self.record.files else ()
            except ValidationError:
                raise damaged("It is not a list of outputs.", name) from None
            for call in calls:
                known[call.outline].append(call)
        return known

    def answered(self, call: Call) -> Call | None:
        """The earliest recorded call with the same input."""
        return next(filter(call.is_like, self._known[call.outline]), None)

    def __call__(self, step: ScriptStep, given: bytes) -> bytes:
        if (answer := self.answered(call := call_of(step, given))) is None:
            answer = call.model_copy(update={"output": self.launch(step, given)})
            self._known[call.outline].append(answer)
            self.fresh.append(answer)
        return answer.output.encode()

    def launch(self, step: ScriptStep, given: bytes) -> str:
        """Runs a script, if that is allowed, and returns the declared part of its output."""
        from prereg.steps.launch import launch

        source = self.sources.get(str(step.sha256), self.record.files.get(script_file(str(step.sha256))))
        if source is None:
            raise NoOutputError.of(f"The record does not hold this version of the script {step.file}.")
        if not self.allowed:
            raise NoOutputError(needs_consent(step))
        return _declared_part(step, given, launch(step, source, given))

    def take_fresh(self) -> bytes:
        """The file of outputs that are new since the last call."""
        outputs, self.fresh = Outputs(salt=random_salts(1)[0], calls=tuple(self.fresh)), []
        return outputs.model_dump_json().encode() + b"\n"


class CheckedScripts(Scripts):
    """Replays the record, and if allowed runs each script too, to see that it agrees."""

    def __init__(self, record: Record, allowed: bool) -> None:
        super().__init__(record, allowed)
        self.seen: set[Call] = set()
        self.disagreements: list[str] = []

    def __call__(self, step: ScriptStep, given: bytes) -> bytes:
        if (answer := self.answered(call_of(step, given))) is None:
            raise NoOutputError.of(f"The record holds no output of the script {step.file} for these data.")
        if self.allowed and answer not in self.seen:
            try:
                if not _agree(answer.output, self.launch(step, given)):
                    self.disagreements.append(f"{step.file} does not return the output that was recorded.")
            except InputError as error:
                self.disagreements.append(str(error))
        self.seen.add(answer)
        return answer.output.encode()


def _declared_part(step: ScriptStep, given: bytes, output: bytes) -> str:
    """The declared columns and the arrival numbers. An output that is no table is left for the step to refuse."""
    try:
        text = output.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError.of(f"The output of {step.file} is not in UTF-8.", "Write it as a CSV file in UTF-8.") from None
    with suppress(csv.Error, ValueError):
        header, *rows = cells_of(text)
        key = cells_of(given.partition(b"\n")[0].decode())[0][0]
        wanted = {*step.columns, key} if step.per_participant else set(step.columns)
        if wanted <= set(header) and all(len(row) == len(header) for row in rows):
            kept, written = [at for at, name in enumerate(header) if name in wanted], io.StringIO()
            csv.writer(written).writerows([row[at] for at in kept] for row in (header, *rows))
            return written.getvalue()
    return text


def _agree(recorded: str, fresh: str) -> bool:
    try:
        rows = zip(cells_of(recorded), cells_of(fresh), strict=True)
        cells = (pair for one, other in rows for pair in zip(one, other, strict=True))
        return all(
            one == other or math.isclose(float(one), float(other), rel_tol=SCRIPT_TOLERANCE, abs_tol=1e-9)
            for one, other in cells
        )
    except (csv.Error, ValueError):
        return False
