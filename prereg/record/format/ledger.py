"""The hash chain: entries to lines of bytes, and back."""

import hashlib
import re
from collections.abc import Mapping

import numpy as np
from pydantic import ValidationError

from prereg.errors import DamagedRecordError, InputError, PreregError
from prereg.record.format.entries import Entry, Line, Lock
from prereg.table import Ints

LEDGER = "ledger.jsonl"
MOST_ENTRIES = 100_000
MOST_LEDGER_BYTES = 2**28
MOST_ENTRY_BYTES = 2**20
_PEOPLE = re.compile(rb'"[0-9,-]++"')
_FRAME = b'{"hash":"%s","entry":%s}'
_ENTRY_STARTS = len(_FRAME % (b"0" * 64, b"")) - 1


def sha256(content: bytes | memoryview) -> str:
    """The hash in lower-case hexadecimal."""
    return hashlib.sha256(content).hexdigest()


def damaged(cause: str, file: str = "", place: str = "") -> DamagedRecordError:
    """The error for a record that is not as it was written."""
    return DamagedRecordError.of(cause, file=file, place=place)


def stored_entry(files: Mapping[str, bytes], number: int) -> bytes:
    """The bytes that an entry's hash is taken of."""
    return files[LEDGER].split(b"\n", number)[number - 1][_ENTRY_STARTS:-1]


def write_line(entry: Entry) -> tuple[Line, bytes]:
    """An entry with its hash, and the bytes of its line."""
    content = entry.model_dump_json(exclude_defaults=True).encode()
    if _is_too_long(content):
        raise InputError.of(f"An entry of the ledger holds at most {MOST_ENTRY_BYTES:,} bytes.", "Use shorter ids.")
    digest = sha256(content)
    return Line(hash=digest, entry=entry), _FRAME % (digest.encode(), content) + b"\n"


def check_room(ledger: bytes, error: type[PreregError]) -> None:
    """Raises this kind of error if a ledger is past its limits."""
    if len(ledger) > MOST_LEDGER_BYTES or ledger.count(b"\n") > MOST_ENTRIES:
        raise error.of(f"It has more than {MOST_ENTRIES:,} entries or {MOST_LEDGER_BYTES:,} bytes.", file=LEDGER)


def read_ledger(content: bytes) -> list[Line]:
    """The lines of a ledger, after checking each one's hash and its link to the one before."""
    check_room(content, DamagedRecordError)
    if not content.endswith(b"\n"):
        raise damaged("It is empty or has been cut short.", LEDGER)
    lines: list[Line] = []
    for number, text in enumerate(content[:-1].split(b"\n"), 1):
        line = read_line(text, LEDGER, f"line {number}")
        if why := _why_not_next(line.entry, lines[-1] if lines else None):
            raise damaged(why, LEDGER, f"line {number}")
        lines.append(line)
    return lines


def read_line(text: bytes, file: str = LEDGER, place: str = "") -> Line:
    """One line without its line feed, after checking its hash."""
    content = text[_ENTRY_STARTS:-1]
    digest = sha256(content)
    if text != _FRAME % (digest.encode(), content):
        raise damaged("The entry does not match its hash.", file, place)
    if _is_too_long(content):
        raise damaged(f"The entry has more than {MOST_ENTRY_BYTES:,} bytes.", file, place)
    try:
        line = Line.model_validate_json(text)
    except ValidationError:
        raise damaged("This is no entry of format 1. A newer prereg may read it.", file, place) from None
    if line.hash != digest:
        raise damaged("The entry does not match its hash.", file, place)
    return line


def _why_not_next(entry: Entry, before: Line | None) -> str:
    if entry.previous != (before and before.hash):
        return "The entry does not follow the one before it."
    if isinstance(entry, Lock) != (before is None):
        return "A ledger has one lock, at its start."
    if entry.kind == "run" and entry.results is None:
        return "A run has no results."
    if before and entry.at < before.entry.at and not entry.clock_reset:
        return "The entry is dated before the one that it follows."
    return ""


def _is_too_long(entry: bytes) -> bool:
    """Lists of people grow with the data, so they don't count."""
    return len(entry) > MOST_ENTRY_BYTES and len(_PEOPLE.sub(b"", entry)) > MOST_ENTRY_BYTES


def write_people(numbers: Ints) -> str:
    """1, 2, 3, 7 is "1-3,7"."""
    starts = np.flatnonzero(np.diff(numbers, prepend=-1) != 1)
    ends = np.append(starts, len(numbers))[1:] - 1
    spans = zip(numbers[starts].tolist(), numbers[ends].tolist(), strict=True)
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in spans)


def read_people(text: str, most: int) -> Ints:
    """The numbers in a list such as "1-3,7". `most` limits them, so that a short text can't ask for a huge array."""
    if not text:
        return np.zeros(0, dtype=np.intp)
    unknown = damaged("It lists participants who are not in the record.", LEDGER)
    if text.count(",") >= most:
        raise unknown
    ends = [(int(span.partition("-")[0]), int(span.rpartition("-")[2])) for span in text.split(",")]
    first, last = np.array(ends, dtype=np.intp).T
    if (first < 1).any() or (last < first).any() or max(last.max(), (last - first + 1).sum()) > most:
        raise unknown
    return spread(first, last + 1)


def spread(starts: Ints, ends: Ints) -> Ints:
    """The ranges from each start up to its end, joined."""
    sizes = ends - starts
    return np.asarray(np.repeat(ends - sizes.cumsum(), sizes) + np.arange(sizes.sum()))
