"""Taking apart what git or a synced drive has made of two copies of a record.

Either may leave any file under any name, or two versions in one file. So files are known by their seals alone.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from prereg.errors import DamagedRecordError, InputError
from prereg.record.format.file_names import MERGED
from prereg.record.format.histories import Entries, StoredEntry
from prereg.record.format.integrity import ledger_copies
from prereg.record.format.ledger import LEDGER, read_ledger, read_line, sha256
from prereg.record.format.sealing import unseal

_CONFLICT = re.compile(rb"^<{7} [^\n]*\n(.*?)(?:^\|{7} .*?)?^={7}\n(.*?)^>{7} [^\n]*\n", re.MULTILINE | re.DOTALL)


def untangled(own: Mapping[str, bytes], other: Mapping[str, bytes]) -> tuple[Entries, list[str]]:
    """Every entry in two folders of a record, and the hash with which each ledger in them ends."""
    lines, by_seal, own_seals = dict[str, bytes](), dict[str, bytes](), dict[str, set[str]]()
    heads = []
    for files in (own, other):
        ledgers = {LEDGER, *ledger_copies(files)}
        for name, content in files.items():
            for version in _versions(content, whole=name not in ledgers):
                if name in ledgers:
                    found = dict(zip(_ledger(name, version), version.splitlines(keepends=True), strict=True))
                    lines |= found
                    heads.append(list(found)[-1])
                elif name.startswith(MERGED) and "ledger" in name:
                    lines[read_line(version[:-1], name).hash] = version
                else:
                    by_seal[seal := _seal(name, version)] = version
                    if files is own:
                        own_seals.setdefault(name, set()).add(seal)
    entries = {}
    for digest, text in lines.items():
        entry = read_line(text[:-1]).entry
        held = {name: by_seal[seal] for name, seal in entry.files.items() if seal in by_seal}
        entries[digest] = StoredEntry(entry, text, held)
    listed = {seal for stored in entries.values() for seal in stored.entry.files.values()}
    if strays := sorted(name for name, found in own_seals.items() if found.isdisjoint(listed)):
        mend = "Restore it if it was changed, or else move it out of the record's folder."
        raise InputError.of("It is no part of either copy of the record.", mend, file=strays[0])
    return entries, list(dict.fromkeys(heads))


def _versions(content: bytes, *, whole: bool) -> Iterator[bytes]:
    """Both sides of a file with git's conflict markers. With `whole`, also the file as it is: a script may hold any."""
    conflicted = b"<<<<<<< " in content
    if whole or not conflicted:
        yield content
    if conflicted:
        yield from (_CONFLICT.sub(side, content) for side in (rb"\1", rb"\2"))


def _ledger(name: str, content: bytes) -> list[str]:
    try:
        return [line.hash for line in read_ledger(content)]
    except DamagedRecordError as error:
        raise DamagedRecordError.of(error.problems[0].cause, "Restore it, or move it out.", file=name) from None


def _seal(name: str, content: bytes) -> str:
    if content.startswith(b"salt,"):
        with suppress(DamagedRecordError):
            return unseal(name, content).seal
    return sha256(content)
