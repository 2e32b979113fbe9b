"""Taking people out of a record's files, in its own history and in every merged copy. No hash changes."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from prereg.record.format.histories import Entries, StoredEntry, ledger_files, merged_files
from prereg.record.format.record import Record
from prereg.record.format.sealing import has_people, is_sealed, redact


def with_erasures(record: Record) -> Entries:
    """The entries without the ids, data and figures of anyone erased. The record's last entry may be a draft."""
    entries = dict(record.stored)
    for history, people, own in _histories(record, record.erased):
        end = len(history) + 1
        # Results can hold a person from the entry that first recorded them until the one that erased them.
        numbered = history.highest_by_entry()
        spans = {(next(at for at, top in numbered if top >= one), history.erased.get(one, end)) for one in people}
        for at, digest in own:
            gone = ["outputs/"] if any(at < last for _, last in spans) else []
            gone += ["numbers/"] if any(first <= at < last for first, last in spans) else []
            files = _redacted(entries[digest], people).items()
            kept = {name: content for name, content in files if not name.startswith(tuple(gone))}
            entries[digest] = replace(entries[digest], files=kept)
    return entries


def without_ids(record: Record, people: Collection[int]) -> dict[str, bytes]:
    """The record's files without these people's ids."""
    entries = dict(record.stored)
    for _, there, own in _histories(record, people):
        for _, digest in own:
            entries[digest] = replace(entries[digest], files=_redacted(entries[digest], there, "ids/"))
    return all_files(entries, record.head)


def all_files(entries: Entries, head: str, *others: str) -> dict[str, bytes]:
    """The files of the record whose ledger ends with `head`, and of `others` that are about to be merged into it."""
    return ledger_files(entries, head) | merged_files(entries, head, *others)


def _histories(record: Record, people: Collection[int]) -> Iterator[tuple[Record, set[int], list[tuple[int, str]]]]:
    """Each history, these people's numbers in it, and those of its entries that no earlier one has."""
    seen = {""}
    for history, numbers in record.histories():
        own = [(at, line.hash) for at, line in enumerate(history.lines, 1) if line.hash not in seen]
        seen.update(digest for _, digest in own)
        yield history, set(np.flatnonzero(np.isin(numbers, list(people))).tolist()), own


def _redacted(stored: StoredEntry, people: set[int], folder: str = "") -> dict[str, bytes]:
    return stored.files | {
        name: redact(name, content, people)
        for name, content in stored.files.items()
        if people and is_sealed(name) and name.startswith(folder) and has_people(content)
    }
