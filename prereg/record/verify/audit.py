"""Verifying every study below a folder."""

import os
import zipfile
from collections.abc import Iterator
from pathlib import Path

from prereg.errors import InputError, PreregError
from prereg.progress import OnProgress
from prereg.record.format.ledger import LEDGER
from prereg.record.format.manifest import MANIFEST
from prereg.record.results import Audit, AuditedStudy, Verification
from prereg.record.storage.archive import RECORD
from prereg.record.storage.folder import SUFFIX, holds_record
from prereg.record.verify.on_disk import unreadable, verify


def audit(folder: Path, *, progress: OnProgress | None = None) -> Audit:
    """Verifies every record and bundle below a folder, running no script. `progress` is told how many are done."""
    if not folder.is_dir():
        raise InputError.of("There is no such folder.", "Check the path.", file=str(folder))
    paths, studies = [folder] if folder.suffix == SUFFIX else sorted(_studies(folder)), []
    if not paths:
        raise InputError.of("There is no record or bundle below this folder.", "Check the path.", file=str(folder))
    for done, path in enumerate(paths, 1):
        name = os.fsencode(path.relative_to(folder).as_posix()).decode(errors="replace")
        studies.append(AuditedStudy(path=name, verification=_verified(path)))
        if progress:
            progress(done, len(paths))
    return Audit(studies=tuple(studies))


def _verified(path: Path) -> Verification:
    try:
        return verify(path)
    except PreregError as error:
        return unreadable(str(error))
    except Exception as error:  # One study must not keep a lab from hearing about the rest.
        return unreadable(f"It could not be checked: {type(error).__name__}.")


def _studies(top: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(top):
        records = [name for name in folders if name.endswith(SUFFIX)]
        folders[:] = [name for name in folders if name not in records and not name.startswith(".")]
        yield from filter(_may_be_record, (Path(parent, name) for name in records))
        yield from filter(is_bundle, (Path(parent, name) for name in files if name.lower().endswith(".zip")))


def _may_be_record(folder: Path) -> bool:
    try:
        return holds_record(folder)
    except OSError:
        return True


def is_bundle(path: Path) -> bool:
    """Whether a zip has the files that mark a bundle."""
    try:
        with zipfile.ZipFile(path) as archive:
            return {MANIFEST, RECORD + LEDGER} <= {name.replace("\\", "/") for name in archive.namelist()}
    except (OSError, ValueError, RuntimeError, zipfile.BadZipFile):
        return False
