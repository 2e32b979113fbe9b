"""Whether a record's files are those that its ledger lists."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice

import numpy as np

from prereg.errors import Action, DamagedRecordError, Problem
from prereg.record.format.entries import Amendment, Edit, Entry, Lock, Run, Timestamp
from prereg.record.format.file_names import DATA_FOLDERS, numbered_file, plan_file, script_file
from prereg.record.format.histories import merged_files
from prereg.record.format.ledger import LEDGER, damaged
from prereg.record.format.ledger_state import MOST_MERGES
from prereg.record.format.record import Record
from prereg.record.format.sealing import has_people

CONFLICT_MARKER = b"\n<<<<<<< "
ERASABLE = ("outputs", "numbers")
"""The folders whose files an erasure removes whole."""
_NUMBERED = tuple(f"{folder}/" for folder in ("ids", "numbers", *DATA_FOLDERS))
_PREVIOUS = re.compile(rb'{"hash":"[0-9a-f]{64}","entry":{"previous":"([0-9a-f]{64})"')
_STRAY = "It is no part of the record."


def intact(files: Mapping[str, bytes]) -> Record:
    """The record in these files. Raises `DamagedRecordError` if its ledger or a file has been altered."""
    if fork := fork_in(files):
        raise DamagedRecordError(fork)
    try:
        record = Record.chained(files)
        check_files(record)
    except DamagedRecordError as error:
        raise DamagedRecordError(_advice(error), *error.problems) from None
    return record


def fork_in(files: Mapping[str, bytes]) -> Problem | None:
    """What to do if git or a synced drive has left two versions of the ledger."""
    cause = "Two people seem to have added to their own copies of the record."
    if copies := ledger_copies(files):
        mend = f"Leave the files as they are and merge the two, which will then remove {copies[0]}."
    elif CONFLICT_MARKER in files.get(LEDGER, b""):
        mend = "Don't choose a side. Leave git's conflict markers as they are, and merge the two."
    elif _branches(files.get(LEDGER, b"")):
        mend = "The ledger holds the entries of both. Leave the files as they are, and merge the two."
    else:
        return None
    return Problem(cause, mend, action=Action("merge"))


def _branches(ledger: bytes) -> bool:
    """Whether two different entries follow the same one, as when both sides of a conflict were kept."""
    links = [found[1] for line in set(ledger.splitlines()) if (found := _PREVIOUS.match(line))]
    return len(set(links)) < len(links)


def ledger_copies(files: Mapping[str, bytes]) -> list[str]:
    """Files such as "ledger (conflicted copy).jsonl", which a synced drive makes."""
    return sorted(name for name in files if name != LEDGER and re.fullmatch(r"ledger[^/]*\.jsonl[^/]*", name))


def check_files(record: Record) -> None:
    """Raises unless every file is listed and matches its seal, and only what was erased is gone."""
    listed = {LEDGER, *(name for _, entry in record for name in entry.files)}
    if record.now.merges:
        listed.update(merged_files(record.stored, record.head))
    strays = [Problem(_STRAY, "Move it out of the folder.", name) for name in sorted(record.files.keys() - listed)]
    if problems := _wrong_files(record) + strays or list(_removals(record)):
        raise DamagedRecordError(*problems)
    # A copy's files must be sound before the copies that it merged can be read.
    histories = [record]
    for history in islice(histories, MOST_MERGES):
        for copy in (history.merged_copy(entry) for _, entry in history.merges()):
            if copy not in histories:
                histories.append(copy)
                if problems := _wrong_files(copy) or list(_removals(copy)):
                    raise DamagedRecordError(*problems).at(place=f"in the merged copy {copy.head[:16]}")
    if len(histories) > MOST_MERGES:
        raise damaged(f"It holds more than {MOST_MERGES} copies of the record.", LEDGER)


def _advice(error: DamagedRecordError) -> Problem:
    if all(problem.cause == _STRAY for problem in error.problems):
        return Problem("The record's folder holds something else.")
    mend = "Restore it from a backup or from version control."
    if any(problem.cause == "It is missing." for problem in error.problems):
        mend += " If a .gitignore left its files out, end that file with the line !**/*.prereg/** and commit them."
    elif any(problem.file.startswith(_NUMBERED) for problem in error.problems):
        mend += " If two copies of it were in conflict, restore each in a folder of its own, and merge them."
    return Problem("The record is damaged.", mend)


def _wrong_files(record: Record) -> list[Problem]:
    problems = set()
    for number, entry in record:
        if not _adds_its_own_files(entry, number):
            problems.add(Problem("The entry lists the wrong files.", file=LEDGER, place=f"line {number}"))
        for name, seal in entry.files.items():
            if name in record.files and not _matches(record, name, seal):
                problems.add(Problem("It is not the file that was written.", file=name))
            elif name not in record.files and not name.startswith(ERASABLE):
                problems.add(Problem("It is missing.", file=name))
    return sorted(problems, key=str)


def _matches(record: Record, name: str, seal: str) -> bool:
    try:
        return record.seal(name) == seal
    except DamagedRecordError:
        return False


def _removals(record: Record) -> Iterator[Problem]:
    if record.highest > sum(map(len, (record.whole or record).files.values())):
        yield Problem("Its participants are not numbered in turn.")
        return
    if record.erased.keys() - record.redacted_ids:
        yield Problem("It says that a participant was erased whose id is still there.", file=LEDGER)
    for _, _, name in record.deltas():
        if record.unsealed(name).redacted - record.erased.keys():
            yield Problem("Data have been taken out, and no erasure accounts for it.", file=name)
        elif has_people(record.files[name]) and np.isin(record.delta(name).person, list(record.erased)).any():
            yield Problem("It holds data that the ledger says were erased.", file=name)
    for number, name in record.files_in(*ERASABLE):
        if name not in record.files and number >= record.last_erasure:
            yield Problem("It is missing.", file=name)


def _adds_its_own_files(entry: Entry, number: int) -> bool:
    """An entry names its files by its own number or by their hash, so that none can stand in for another's."""
    own = {name for name, seal in entry.files.items() if name in (plan_file(seal), script_file(seal))}
    own.update(numbered_file(folder, number) for folder in ERASABLE)
    needed = set()
    if isinstance(entry, Lock | Amendment | Edit) and entry.plan_hash:
        needed.add(plan_file(entry.plan_hash))
    elif isinstance(entry, Timestamp):
        own |= (needed := {numbered_file("timestamps", number)})
    elif isinstance(entry, Run):
        folder = DATA_FOLDERS[any(name.startswith("data/") for name in entry.files)]
        needed = {numbered_file(folder, number, part) for part in range(1, len(set(entry.tables.values())) + 1)}
        if needed != entry.tables.keys():
            return False
        own |= {numbered_file("ids", number), numbered_file(folder, number), *needed}
    return needed <= entry.files.keys() <= own
