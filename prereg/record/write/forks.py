"""Taking apart what git or a synced drive has made of two copies of a record.

Either may leave any file under any name, or two versions in one file. So files are known by their seals alone.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import filterfalse, pairwise

from prereg.errors import DamagedRecordError, InputError
from prereg.record.format.entries import Entry
from prereg.record.format.file_names import MERGED
from prereg.record.format.histories import Entries, StoredEntry
from prereg.record.format.integrity import ERASABLE, ledger_copies
from prereg.record.format.ledger import LEDGER, check_room, read_line, sha256
from prereg.record.format.sealing import unseal

_CONFLICT = re.compile(rb"^<{7} [^\n]*\n(.*?)(?:^\|{7} .*?)?^={7}\n(.*?)^>{7} [^\n]*\n", re.MULTILINE | re.DOTALL)
_BLOCK = re.compile(rb"[0-9a-f]+,([0-9]{1,9})\b")
_MOST_CUTS = 100


def untangled(own: Mapping[str, bytes], other: Mapping[str, bytes]) -> tuple[Entries, list[str]]:
    """Every entry in two folders of a record, and the hash with which each ledger in them ends."""
    lines, heads = dict[str, tuple[Entry, bytes]](), list[str]()
    for files in (own, other):
        for name in filter(_is_ledger(files), files):
            for version in _versions(files[name], whole=False):
                found = _entries(name, version)
                lines |= found
                followed = {entry.previous for entry, _ in found.values()}
                heads += [digest for digest in found if digest not in followed and not name.startswith(MERGED)]
    listed = {seal for entry, _ in lines.values() for seal in entry.files.values()}
    by_seal, strays = dict[str, bytes](), []
    for files in (own, other):
        for name in sorted(filterfalse(_is_ledger(files), files)):
            sealed = _sealed_versions(name, files[name], listed)
            by_seal |= sealed
            strays += [name] if files is own and not sealed else []
    if strays:
        mend = "Restore it if it was changed, or else move it out of the record's folder."
        raise InputError.of("It is no part of either copy of the record.", mend, file=strays[0])
    entries = {}
    for digest, (entry, text) in lines.items():
        held = {name: by_seal[seal] for name, seal in entry.files.items() if seal in by_seal}
        if lost := sorted(name for name in entry.files.keys() - held.keys() if not name.startswith(ERASABLE)):
            mend = "Let the drive finish syncing, or restore that copy in a folder of its own and merge it from there."
            raise InputError.of("One copy's version of this file is missing or altered.", mend, file=lost[0])
        entries[digest] = StoredEntry(entry, text, held)
    return entries, list(dict.fromkeys(heads))


def _is_ledger(files: Mapping[str, bytes]) -> Callable[[str], bool]:
    ledgers = {LEDGER, *ledger_copies(files)}
    return lambda name: name in ledgers or (name.startswith(MERGED) and "ledger" in name)


def _entries(name: str, content: bytes) -> dict[str, tuple[Entry, bytes]]:
    """Each entry in a ledger with its line, by its hash. They may be those of several copies."""
    try:
        check_room(content, DamagedRecordError)
        lines = [(read_line(text), text + b"\n") for text in content.splitlines() if text]
    except DamagedRecordError as error:
        raise DamagedRecordError.of(error.problems[0].cause, "Restore it, or move it out.", file=name) from None
    return {line.hash: (line.entry, text) for line, text in lines}


def _sealed_versions(name: str, content: bytes, listed: set[str]) -> dict[str, bytes]:
    """The versions in a file that some entry vouches for, by their seals."""
    for versions in (_versions(content, whole=True), _halves(content)):
        if found := {seal: version for version in versions if (seal := _seal(name, version)) in listed}:
            return found
    return {}


def _versions(content: bytes, *, whole: bool) -> Iterator[bytes]:
    """Both sides of a file with git's conflict markers. With `whole`, also the file as it is: a script may hold any."""
    conflicted = b"<<<<<<< " in content
    if whole or not conflicted:
        yield content
    if conflicted:
        yield from (_CONFLICT.sub(side, content) for side in (rb"\1", rb"\2"))


def _halves(content: bytes) -> Iterator[bytes]:
    """The two versions in a file where someone has settled git's conflict by keeping the lines of both sides."""
    header, *lines = content.splitlines(keepends=True) or [b""]
    if not header.startswith(b"salt,"):
        yield from (header, *lines[:1])  # Figures and outputs take one line.
        return
    if cut := content.find(b"\nsalt,") + 1:
        yield from (content[:cut], content[cut:])
    # Each side lists its participants in order, so the second most likely starts where their numbers fall back.
    blocks = [(at, int(found[1])) for at, line in enumerate(lines) if (found := _BLOCK.match(line))]
    falls = [at for (_, last), (at, person) in pairwise(blocks) if person <= last]
    for at in (falls or [at for at, _ in blocks[1:]])[:_MOST_CUTS]:
        yield from (header + b"".join(half) for half in (lines[:at], lines[at:]))


def _seal(name: str, content: bytes) -> str:
    if content.startswith(b"salt,"):
        with suppress(DamagedRecordError):
            return unseal(name, content).seal
    return sha256(content)
