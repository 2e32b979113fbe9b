"""Finding a record from what the user names: its plan, its folder or a zip."""

from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from prereg.errors import Action, InputError
from prereg.record.format.ledger import LEDGER
from prereg.record.storage.folder import PLAN_SUFFIXES, SUFFIX, holds_record, is_tidy, read_folder, record_path, tidy


@dataclass(frozen=True)
class Found:
    """The files of a record, and what lay beside them."""

    files: dict[str, bytes]
    plan: Path | None = None
    """The plan's file, if it lies beside the record."""
    bundle: dict[str, bytes] | None = None
    """The other files, such as a report, if any came with the record. Those of an unzipped bundle are not read."""
    untidy: bool = False
    """Whether the folder still holds old files, which its last change replaces."""


def find(target: Path | BinaryIO) -> Found:
    """Reads the files of a record, given its plan, its folder, or a zip as a path or an open file."""
    if not isinstance(target, Path):
        from prereg.record.storage.archive import read_bundle

        files, others = read_bundle(target)
        return Found(files, bundle=others or None)
    if target.is_dir():
        return _in_folder(target)
    if _is_zip(target):
        with target.open("rb") as file:
            return find(file)
    files = read_folder(folder := folder_of(target))
    tidy(folder)  # Or the files of someone whose erasure was interrupted would stay on the disk.
    return Found(files, plan_file_of(target), untidy=not is_tidy(folder))


def plan_file_of(named: Path) -> Path | None:
    """The plan file that a path names, also if its ending was left off."""
    beside = [named.parent / f"{named.stem}{suffix}" for suffix in PLAN_SUFFIXES]
    likeliest_first = (named, *beside) if named.suffix.lower() in PLAN_SUFFIXES else (*beside, named)
    return next(filter(Path.is_file, likeliest_first), None)


def folder_of(plan: Path) -> Path:
    """The record folder of a locked plan. Raises if there is none."""
    if plan.is_dir() or _is_zip(plan):
        raise InputError.of("This is not a plan's file.", "Name the plan, such as plan.yaml.", file=str(plan))
    if holds_record(folder := record_path(plan)) and plan.suffix.lower() != ".zip":
        return folder
    if not plan.exists():
        raise InputError.of("There is no such file.", "Check the path.", file=str(plan))
    mend = "Try it on pilot data in a dry run, or lock it."
    raise InputError.of("This plan is not locked, so it has no record.", mend, file=str(plan), action=Action("lock"))


def _in_folder(target: Path) -> Found:
    if (target / "record" / LEDGER).is_file():
        return Found(read_folder(target / "record"), bundle={})
    if not ((target / LEDGER).is_file() or (target.suffix == SUFFIX and holds_record(target))):
        mend = "Name a plan, its record or a bundle, or audit every study below the folder."
        raise InputError.of("This folder is not a record.", mend, file=str(target), action=Action("audit"))
    return Found(read_folder(target), plan_file_of(target) if target.suffix == SUFFIX else None)


def _is_zip(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            return path.suffix.lower() == ".zip" or file.read(4) == b"PK\x03\x04"
    except OSError as error:
        raise InputError.of(f"It can't be read: {error.strerror}.", file=str(path)) from None
