"""Whether a record's files are those that its ledger lists."""

from collections.abc import Iterator, Mapping

import numpy as np

from prereg.errors import DamagedRecordError, Problem
from prereg.record.format.entries import Amendment, Edit, Entry, Lock, Run, Timestamp
from prereg.record.format.file_names import numbered_file, plan_file, script_file
from prereg.record.format.ledger import LEDGER
from prereg.record.format.record import Record
from prereg.record.format.sealing import is_sealed


def intact(files: Mapping[str, bytes]) -> Record:
    """The record in these files. Raises `DamagedRecordError` if its ledger or a file has been altered."""
    try:
        record = Record.chained(files)
        check_files(record)
    except DamagedRecordError as error:
        summary = Problem("The record is damaged.", "Restore it from a backup or from version control.")
        raise DamagedRecordError(summary, *error.problems) from None
    return record


def check_files(record: Record) -> None:
    """Raises unless every file is listed and matches its seal, and only what was erased is gone."""
    listed = {name for _, entry in record for name in entry.files}
    problems = [Problem("It is no part of the record.", file=name) for name in record.files.keys() - listed - {LEDGER}]
    for number, entry in record:
        if not _adds_its_own_files(entry, number):
            problems.append(Problem("The entry lists the wrong files.", file=LEDGER, place=f"line {number}"))
        for name, seal in entry.files.items():
            if name not in record.files:
                problems += [] if name.startswith("outputs/") else [Problem("It is missing.", file=name)]
            elif not _matches(record, name, seal):
                problems.append(Problem("It is not the file that was written.", file=name))
    if problems := sorted(set(problems), key=str) or list(_removals(record)):
        raise DamagedRecordError(*problems)


def _matches(record: Record, name: str, seal: str) -> bool:
    try:
        return record.seal(name) == seal
    except DamagedRecordError:
        return False


def _removals(record: Record) -> Iterator[Problem]:
    if record.highest > sum(len(content) for name, content in record.files.items() if is_sealed(name)):
        yield Problem("Its participants are not numbered in turn.")
        return
    if record.erased.keys() - record.redacted_ids:
        yield Problem("It says that a participant was erased whose id is still there.", file=LEDGER)
    for _, name in record.files_in("data"):
        if record.unsealed(name).redacted - record.erased.keys():
            yield Problem("Data have been taken out, and no erasure accounts for it.", file=name)
        elif (
            record.erased and record.has_ids_in(name) and np.isin(record.delta(name).person, list(record.erased)).any()
        ):
            yield Problem("It holds data that the ledger says were erased.", file=name)
    for number, name in record.files_in("outputs"):
        if name not in record.files and number >= record.last_erasure:
            yield Problem("It is missing.", file=name)


def _adds_its_own_files(entry: Entry, number: int) -> bool:
    """An entry names its files by its own number or by their hash, so that none can stand in for another's."""
    own = {name for name, seal in entry.files.items() if name in (plan_file(seal), script_file(seal))}
    own.add(numbered_file("outputs", number))
    needed = set()
    if isinstance(entry, Lock | Amendment | Edit) and entry.plan_hash:
        needed.add(plan_file(entry.plan_hash))
    elif isinstance(entry, Timestamp):
        own |= (needed := {numbered_file("timestamps", number)})
    elif isinstance(entry, Run):
        needed = {numbered_file("data", number, part) for part in range(1, len(set(entry.tables.values())) + 1)}
        if needed != entry.tables.keys():
            return False
        own |= {numbered_file("ids", number), numbered_file("data", number), *needed}
    return needed <= entry.files.keys() <= own
