"""Finds the files that verification needs: the record, the plan file beside it, and certificates."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from prereg.errors import DamagedRecordError, InputError
from prereg.record.format.record import Record
from prereg.record.results import Verification
from prereg.record.storage.folder import renaming_advice
from prereg.record.storage.location import find
from prereg.record.storage.plan_file import read_plan_file
from prereg.record.verify.checks import Checklist, verify_files


def verify(
    target: Path | BinaryIO, *, expect: Sequence[str] = (), roots: Sequence[Path] = (), allow_scripts: bool = False
) -> Verification:
    """Verifies a plan's record, a record's folder or a bundle.

    `expect` takes published plan or record hashes, and `roots` the certificates of trusted timestamp authorities.
    """
    hashes, certificates = [_as_hash(text) for text in expect], []
    if roots:
        from prereg.record.storage.timestamps import read_roots

        certificates = read_roots(roots)
    try:
        found = find(target)
    except DamagedRecordError as error:
        return unreadable(str(error))
    if found.plan and (advice := renaming_advice(found.plan)):
        # A verdict must not rest on a guess at which record is meant.
        mend = f"{advice} Or verify that folder."
        raise InputError.of("This plan has no record of its own name.", mend, file=str(found.plan))

    def read_plan(record: Record) -> bytes | None:
        return read_plan_file(record, found.plan)[0]

    return verify_files(found.files, read_plan, found.bundle, hashes, certificates, allow_scripts)


def unreadable(why: str) -> Verification:
    """The verdict on a record whose files can't be read."""
    checks = Checklist()
    checks.note("files", [why])
    return checks.failure()


def _as_hash(text: str) -> str:
    """As pasted from a manuscript, where it may have been broken over lines."""
    digits = "".join(text.lower().split()).removeprefix("sha256:")
    if not re.fullmatch("[0-9a-f]{64}", digits):
        raise InputError.of(f"{text[:80]} is not a hash.", "Give all 64 digits of a plan hash or a record hash.")
    return digits
