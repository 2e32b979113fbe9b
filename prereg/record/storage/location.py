"""Finding a record from what the user names: its plan, its folder or a zip."""

from dataclasses import dataclass, field
from pathlib import Path

from prereg.errors import InputError
from prereg.record.format.ledger import LEDGER
from prereg.record.storage.folder import SUFFIX, holds_record, read_folder, record_path

_PLAN_SUFFIXES = (".yaml", ".yml", ".json")


@dataclass(frozen=True)
class Found:
    files: dict[str, bytes]
    plan: Path | None = None
    """The plan's file, if it lies beside the record."""
    others: dict[str, bytes] = field(default_factory=dict)
    """What a zip holds beside the record."""
    bundled: bool = False
    """Whether the record came with other files, such as a report."""


def find(target: Path) -> Found:
    if target.is_dir():
        return _in_folder(target)
    if _is_zip(target):
        from prereg.record.storage.archive import read_bundle

        files, others = read_bundle(target)
        return Found(files, others=others, bundled=bool(others))
    return Found(read_folder(folder_of(target)), plan_file_of(target))


def plan_file_of(named: Path) -> Path | None:
    """The file named or else, as when its ending was left off, the plan that has the same record."""
    beside = (named.parent / f"{named.stem}{suffix}" for suffix in _PLAN_SUFFIXES)
    return next(
        filter(Path.is_file, (named, *beside) if named.suffix.lower() in _PLAN_SUFFIXES else (*beside, named)), None
    )


def folder_of(plan: Path) -> Path:
    """The record of a plan that is locked."""
    if plan.is_dir() or _is_zip(plan):
        raise InputError.of("This is not a plan's file.", "Name the plan, such as plan.yaml.", file=str(plan))
    if holds_record(folder := record_path(plan)) and plan.suffix.lower() != ".zip":
        return folder
    if not plan.exists():
        raise InputError.of("There is no such file.", "Check the path.", file=str(plan))
    mend = "Lock it with prereg lock. To try it on pilot data first, use prereg run --dry-run."
    raise InputError.of("This plan is not locked, so it has no record.", mend, file=str(plan))


def _in_folder(target: Path) -> Found:
    if (target / "record" / LEDGER).is_file():
        return Found(read_folder(target / "record"), bundled=True)
    if not ((target / LEDGER).is_file() or (target.suffix == SUFFIX and holds_record(target))):
        mend = "Name a plan, its record or a bundle. For every study below a folder, use prereg audit."
        raise InputError.of("This folder is not a record.", mend, file=str(target))
    return Found(read_folder(target), plan_file_of(target) if target.suffix == SUFFIX else None)


def _is_zip(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            return path.suffix.lower() == ".zip" or file.read(4) == b"PK\x03\x04"
    except OSError as error:
        raise InputError.of(f"It can't be read: {error.strerror}.", file=str(path)) from None
