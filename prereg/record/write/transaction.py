"""What every command that writes to a record shares."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from prereg.errors import InputError, suggest
from prereg.record.derive.analyses import CANNOT_RUN, Analyst, withheld
from prereg.record.format.entries import MOST_REASON_CHARACTERS, Amendment, Erasure, Finish, Run, Timestamp, Undo
from prereg.record.format.file_names import numbered_file
from prereg.record.format.integrity import intact
from prereg.record.format.ledger import stored_entry
from prereg.record.format.record import Record
from prereg.record.results import ReasonKind
from prereg.record.state import Snapshot
from prereg.record.storage.clock import stamp
from prereg.record.storage.folder import commit, exclusive, read_folder
from prereg.record.storage.location import folder_of


@dataclass(frozen=True)
class Writer:
    folder: Path
    record: Record
    """As it was found."""

    def save(self, record: Record) -> None:
        """Writes the changed record to disk, all or nothing."""
        commit(self.folder, self.record.files, record.files)


@contextmanager
def writing(plan: Path) -> Iterator[Writer]:
    """Opens a plan's record for writing, and keeps other writers out until the block ends."""
    folder = folder_of(plan)
    with exclusive(folder):
        record = writable(folder)
        commit(folder, {}, {})  # Completes what an interrupted writer left, even if this one is then refused.
        yield Writer(folder, record)


def writable(folder: Path) -> Record:
    """The record in a folder, if it is sound and may be added to."""
    record = intact(read_folder(folder))
    if record.is_pseudonymised:
        mend = "Work on the record that it was made from."
        raise InputError.of("This copy of the record has pseudonyms for ids, so it can't be added to.", mend)
    return record


def with_results(
    analyst: Analyst, entry: Run | Amendment | Finish | Erasure | Undo, files: Mapping[str, bytes]
) -> tuple[Analyst, list[str]]:
    """Adds an entry together with its results. If there are none, a run raises and other entries return a note."""
    record, at, notes = analyst.record, len(analyst.record) + 1, []
    analyst = analyst.on(draft := record.drafted(entry, files))
    found: dict[str, Any] = {}
    try:
        found = {"results": analyst.summary(at)} if draft.now.data else {}
    except CANNOT_RUN as error:
        if entry.kind == "run":
            raise
        notes.append(f"There are no results until the next run. {error.problems[0]}")
    if found:
        analyst = analyst.on(draft := record.drafted(entry.model_copy(update=found), files))
        if draft.is_blind(at):
            found["results"] = withheld(found["results"])
        elif isinstance(entry, Run):
            found |= analyst.side_results(at, entry)
    entry = entry.model_copy(update=found)
    if analyst.scripts.allowed:
        # Everything that a report will ask of a script has to be asked now.
        draft = record.drafted(entry, files)
        Snapshot(draft, analyst.on(draft)).compute()
    if analyst.scripts.fresh:
        files = {**files, numbered_file("outputs", at): analyst.scripts.take_fresh()}
    analyst.scripts.allowed = False
    return analyst.on(record.extended(entry, files)), notes


def witnessed(record: Record, authority: str | None) -> Record:
    """The record with a timestamp added, if an authority is named."""
    if authority is None:
        return record
    from prereg.record.storage.timestamps import obtain

    token = obtain(authority, stored_entry(record.files, len(record)))
    entry = Timestamp(kind="timestamp", **stamp(record))
    return record.extended(entry, {numbered_file("timestamps", len(record) + 1): token})


def checked_reason(reason: str, kind: str = "other") -> str:
    """A reason as the ledger stores it. Raises if it is empty or too long."""
    if kind not in get_args(ReasonKind):
        raise InputError.of(f"{kind} is not a kind of reason.", suggest(kind, get_args(ReasonKind)))
    reason = reason.encode(errors="replace").decode().replace("\r\n", "\n").strip()
    if not any(map(str.isalnum, reason)):
        raise InputError.of("The reason is empty.", "Say what happened and why, as a reviewer would want to know.")
    if len(reason) > MOST_REASON_CHARACTERS:
        raise InputError.of(f"The reason has over {MOST_REASON_CHARACTERS:,} characters.", "Shorten it.")
    return reason
