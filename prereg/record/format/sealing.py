"""Seals that survive the removal of one participant.

A file of ids or data is a header and then blocks of lines, one block to a participant, each opening with a random salt.
To redact a block is to put its hash in its place. The seal is the hash of the file with every block redacted, so it is
the same whichever blocks are; and without its salt, nobody can guess a block back from its hash.
"""

import re
import secrets
from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

from prereg.record.format.ledger import damaged, sha256

_SALT_BYTES = 16
_BEFORE_BLOCK = re.compile(rb"\n(?!,)")
_OPENING = re.compile(rb"(?:[0-9a-f]{32},(0|[1-9][0-9]{0,8}),)|(?:[0-9a-f]{64},([1-9][0-9]{0,8})\n)")


@dataclass(frozen=True)
class Unsealed:
    seal: str
    content: bytes
    """The file without its redacted blocks."""
    blocks: int
    """How many blocks that leaves."""
    redacted: frozenset[int]
    """Whose blocks are redacted."""


def random_salts(count: int) -> list[str]:
    """So many random salts. One call to the system is far quicker than one for each."""
    return secrets.token_bytes(count * _SALT_BYTES).hex(" ", _SALT_BYTES).split()


def is_sealed(name: str) -> bool:
    """Whether a file is one of ids or data, whose blocks can be redacted."""
    return name.startswith(("rows/", "data/", "ids/"))


def has_people(content: bytes) -> bool:
    """Whether the blocks of a file of ids or data are participants', and not rows without an id."""
    return content.startswith(b"salt,person,")


def unseal(name: str, content: bytes) -> Unsealed:
    """Works out a file's seal, and sets its redacted blocks aside."""
    header, blocks = _split(name, content)
    sealed, kept, redacted = [header], [header], set()
    for person, block, is_redacted in blocks:
        sealed.append(block if is_redacted else _redacted(person, block))
        if is_redacted:
            redacted.add(person)
        else:
            kept.append(block)
    seal = sha256(b"".join(sealed))
    return Unsealed(seal, b"".join(kept) if redacted else content, len(kept) - 1, frozenset(redacted))


def redact(name: str, content: bytes, people: Container[int]) -> bytes:
    """The file with these people's blocks replaced by their hashes."""
    header, blocks = _split(name, content)
    parts = (_redacted(person, block) if person in people and not done else block for person, block, done in blocks)
    return b"".join((header, *parts))


def _redacted(person: int, block: memoryview) -> memoryview:
    return memoryview(f"{sha256(block)},{person}\n".encode())


def _split(name: str, content: bytes) -> tuple[memoryview, Iterator[tuple[int, memoryview, bool]]]:
    if not content.endswith(b"\n"):
        raise damaged("It has been cut short.", name)
    view, first = memoryview(content), content.index(b"\n")
    starts = (found.end() for found in _BEFORE_BLOCK.finditer(content, first + 1))

    def blocks() -> Iterator[tuple[int, memoryview, bool]]:
        for start, end in pairwise(chain([first + 1], starts)):
            opening = _OPENING.match(content, start)
            if opening is None or (opening[2] and opening.end() != end):
                raise damaged("It is not the file that was written.", name)
            yield int(opening[1] or opening[2]), view[start:end], bool(opening[2])

    return view[: first + 1], blocks()
