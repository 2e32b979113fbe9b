"""A record's files taken entry by entry, so that the histories of several copies can lie in one folder.

Each entry names the one before it, and a merge also names the last entry of the other copy. One history is the ledger.
The entries of the others lie in merged/ (docs/record-format.md, "Merging").
"""

from collections.abc import Mapping
from dataclasses import dataclass

from prereg.record.format.entries import Entry, Merge
from prereg.record.format.file_names import MERGED, merged_file
from prereg.record.format.ledger import LEDGER, damaged, read_line


@dataclass(frozen=True)
class StoredEntry:
    entry: Entry
    line: bytes
    files: dict[str, bytes]
    """Those that the entry lists and that are still there, under the names that it gives them."""


Entries = dict[str, StoredEntry]
"""By their hashes."""


def stored_entries(files: Mapping[str, bytes]) -> Entries:
    """Every entry of a record: those of its ledger and those of merged copies."""
    lines = [(name, text) for name, text in files.items() if name.startswith(MERGED) and name.endswith(LEDGER)]
    lines += [(LEDGER, text + b"\n") for text in files[LEDGER].split(b"\n")[:-1]]
    entries = {}
    for file, text in lines:
        line = read_line(text[:-1], file)
        places = {name: name if file == LEDGER else merged_file(line.hash, name) for name in line.entry.files}
        own = {name: files[place] for name, place in places.items() if place in files}
        entries[line.hash] = StoredEntry(line.entry, text, own)
    return entries


def ancestors(entries: Entries, head: str | None) -> list[str]:
    """The hashes of the ledger that ends with `head`, from its lock on."""
    hashes = []
    while head:
        if head not in entries:
            raise damaged("It is missing.", merged_file(head, LEDGER))
        hashes.append(head)
        head = entries[head].entry.previous
    return hashes[::-1]


def ledger_files(entries: Entries, head: str) -> dict[str, bytes]:
    """The ledger that ends with `head`, and its files."""
    own = [entries[digest] for digest in ancestors(entries, head)]
    files = {name: content for stored in own for name, content in stored.files.items()}
    return files | {LEDGER: b"".join(stored.line for stored in own)}


def merged_files(entries: Entries, head: str, *others: str) -> dict[str, bytes]:
    """What merged/ holds beside the ledger that ends with `head`: all that its merges lead to, and the `others`."""
    own = ancestors(entries, head)
    seen, waiting, files = set(own), [*others, *_merged_heads(entries, own)], dict[str, bytes]()
    while waiting:
        new = [digest for digest in ancestors(entries, waiting.pop()) if digest not in seen]
        seen.update(new)
        waiting += _merged_heads(entries, new)
        for digest in new:
            named = entries[digest].files | {LEDGER: entries[digest].line}
            files |= {merged_file(digest, name): content for name, content in named.items()}
    return files


def _merged_heads(entries: Entries, hashes: list[str]) -> list[str]:
    return [entry.other for entry in (entries[digest].entry for digest in hashes) if isinstance(entry, Merge)]
