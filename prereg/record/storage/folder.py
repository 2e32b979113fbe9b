"""A record on disk. A change is all or nothing, whatever stops the process and whoever else is at work.

New files are written to `.staging/`, which readers ignore. Renaming that to `.commit/` makes the change: readers lay
`.commit/` over the folder, an empty file there standing for a removal. Its files are then moved into place, by this
writer or, if it dies, by the next.
"""

import os
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from prereg.errors import InputError
from prereg.plan.text.canonical import plan_from_canonical
from prereg.plan.text.load import load_plan
from prereg.record.format.ledger import LEDGER, damaged

SUFFIX = ".prereg"
PLAN_SUFFIXES = (".yaml", ".yml", ".json")
MOST_FILES = 300_000
MOST_BYTES = 4 * 2**30
MOST_WAIT_SECONDS = 3600
_STAGING, _COMMIT, _LOCK = ".staging", ".commit", ".lock"
_LITTER = frozenset(
    {".ds_store", "thumbs.db", "desktop.ini", ".directory", "icon\r", "__macosx", ".ipynb_checkpoints"}
    | {".git", ".gitattributes", ".gitignore", _LOCK, _STAGING}
)
_LITTER_BEGINS = ("._", ".~lock.", "~$")
_MOST_DEPTH = 4
_MOST_WINDOWS_PATH = 248  # For a folder; a file's may have 260 characters.
_READ_ATTEMPTS = 100


def record_path(plan: Path) -> Path:
    """The folder of a plan's record: the one of its name or else, if the plan was renamed, the one it left behind."""
    own = plan.parent / f"{plan.stem}{SUFFIX}"
    if holds_record(own) or not plan.is_file():
        return own
    return next((folder for folder in records_beside(plan) if _was_left_by(folder, plan)), own)


def renaming_advice(plan: Path) -> str:
    """What to tell someone whose plan has another name than its record; otherwise empty."""
    if (folder := record_path(plan)).stem == plan.stem:
        return ""
    also = ", and its .withdrawn file likewise" if folder.with_suffix(".withdrawn").exists() else ""
    return f"Its record is {folder.name}. Rename that folder to {plan.stem}{SUFFIX}{also}."


def records_beside(plan: Path) -> list[Path]:
    """The records in a plan's folder."""
    return sorted(filter(holds_record, plan.parent.glob(f"*{SUFFIX}")))


def is_locked(plan: Path) -> bool:
    """Whether a plan has a record, sound or not."""
    return holds_record(record_path(plan))


def _was_left_by(folder: Path, plan: Path) -> bool:
    """Whether a record has no plan of its own name, and holds one with this plan's title, or its data and tests."""
    if any(folder.with_suffix(suffix).is_file() for suffix in PLAN_SUFFIXES):
        return False
    for file in folder.glob("plans/*.json"):
        with suppress(InputError, OSError):
            stored = plan_from_canonical(file.read_bytes())
            found = load_plan(plan, locked=stored).plan
            if found.title == stored.title or (found.data, found.hypotheses) == (stored.data, stored.hypotheses):
                return True
    return False


def holds_record(folder: Path) -> bool:
    """Whether a folder has any file that could be part of a record."""
    return folder.is_dir() and not all(map(is_ignored, os.listdir(folder)))  # noqa: PTH208


def is_ignored(name: str) -> bool:
    """Whether a file was left by a file manager, git or an interrupted command. Such files are never read."""
    return any(part.lower() in _LITTER or part.startswith(_LITTER_BEGINS) for part in name.split("/"))


def _settled(found: Mapping[str, bytes]) -> dict[str, bytes]:
    """The record that a folder's files stand for."""
    files = {name: content for name, content in found.items() if not name.startswith(f"{_COMMIT}/")}
    for name in found.keys() - files.keys():
        files[target := name.removeprefix(f"{_COMMIT}/")] = found[name]
        if not found[name]:
            del files[target]
    return with_line_feeds(files)


def with_line_feeds(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """The files with CR LF turned back into LF, since git may add carriage returns."""
    return {name: content.replace(b"\r\n", b"\n") if b"\r" in content else content for name, content in files.items()}


def read_folder(folder: Path) -> dict[str, bytes]:
    """The files of a record. It takes no lock, so the folder may be read-only, and retries if a writer interferes."""
    for _ in range(_READ_ATTEMPTS):
        try:
            with suppress(FileNotFoundError):
                listing = _listing(folder)
                found = {name: (folder / name).read_bytes() for name in listing}
                if _listing(folder) == listing:
                    return _settled(found)
        except OSError as error:
            raise InputError.of(f"The record can't be read: {error.strerror}.", file=str(folder)) from None
        time.sleep(0.02)
    raise InputError.of("The record keeps changing.", "Try again when other commands have ended.", file=str(folder))


@contextmanager
def exclusive(folder: Path, wait: float = MOST_WAIT_SECONDS) -> Iterator[None]:
    """Keeps other writers waiting."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / _LOCK, timeout=wait)
    try:
        lock.acquire()
    except Timeout:
        raise InputError.of("Another command is still writing to the record.", file=str(folder)) from None
    except OSError as error:
        raise unwritable(folder, error) from None
    try:
        yield
    finally:
        lock.release()


def commit(folder: Path, old: Mapping[str, bytes], new: Mapping[str, bytes]) -> None:
    """Writes the difference between two sets of files, all or nothing. Call it within `exclusive`."""
    changes = {name: new.get(name, b"") for name in old.keys() | new.keys() if old.get(name) != new.get(name)}
    staging = folder / _STAGING
    try:
        _move_into_place(folder)
        shutil.rmtree(staging, ignore_errors=True)
        if not changes:
            return
        staging.mkdir()
        for name, content in changes.items():
            (staging / name).parent.mkdir(exist_ok=True)
            write_durably(staging / name, content)
        for parent in {staging, *((staging / name).parent for name in changes)}:
            _sync(parent)
        staging.rename(folder / _COMMIT)
    except OSError as error:
        raise unwritable(folder, error) from None
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    with suppress(OSError):  # The change has been made, and the next writer will tidy up.
        _sync(folder)
        _move_into_place(folder)


def is_tidy(folder: Path) -> bool:
    """Whether the last change has been moved into place."""
    return not (folder / _COMMIT).exists()


def tidy(folder: Path) -> None:
    """Completes a change that was interrupted, if no writer is at work and the folder can be written to."""
    if not is_tidy(folder):
        with suppress(InputError), exclusive(folder, wait=0):
            commit(folder, {}, {})


def discard_if_unused(folder: Path) -> None:
    """Removes a record's folder if nothing was written to it."""
    if not holds_record(folder):
        with suppress(OSError):
            (folder / _LOCK).unlink(missing_ok=True)
            folder.rmdir()


def write_durably(path: Path, content: bytes) -> None:
    """Writes a file and waits until it is on the disk."""
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def replace_file(path: Path, content: bytes) -> None:
    """Writes a file so that an interruption leaves the old one or the new one, never a part."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_durably(partial, content)
        partial.replace(path)
    except OSError as error:
        raise unwritable(path, error) from None
    finally:
        with suppress(OSError):
            partial.unlink()


def unwritable(path: Path, error: OSError) -> InputError:
    """The error for a file that can't be written."""
    mend = "Nothing was changed. Check that no program has it open, the disk has room, and you may write here."
    if os.name == "nt" and len(str(Path(error.filename or path).absolute())) >= _MOST_WINDOWS_PATH:
        mend += " The path may be too long for Windows: move the study nearer to the top of the drive."
    return InputError.of(f"It can't be written: {error.strerror}.", mend, file=str(path))


def _listing(folder: Path) -> dict[str, tuple[int, int]]:
    found, size = {}, 0
    for name, entry in _walk(folder, ""):
        stat = entry.stat(follow_symlinks=False)
        found[name], size = (stat.st_size, stat.st_mtime_ns), size + stat.st_size
        if len(found) > MOST_FILES or size > MOST_BYTES:
            raise damaged(f"The record has more than {MOST_FILES:,} files or {MOST_BYTES:,} bytes.")
    return found


def _walk(folder: Path, prefix: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
    for entry in list(os.scandir(folder / prefix)):
        name = prefix + entry.name
        if is_ignored(entry.name):
            continue
        if entry.is_file(follow_symlinks=False):
            yield name, entry
        elif entry.is_dir(follow_symlinks=False) and name.count("/") < _MOST_DEPTH:
            yield from _walk(folder, f"{name}/")
        else:
            raise damaged("It is no part of the record, which holds only plain files.", name)


def _move_into_place(folder: Path) -> None:
    if is_tidy(folder):
        return
    pending, moved = folder / _COMMIT, {folder}
    for name in sorted(_listing(pending), key=lambda name: name == LEDGER):
        source, target = pending / name, folder / name
        if source.stat().st_size:
            target.parent.mkdir(exist_ok=True)
            source.replace(target)
        else:
            target.unlink(missing_ok=True)
        moved.add(target.parent)
    for parent in filter(Path.is_dir, moved):
        _sync(parent)
    shutil.rmtree(pending)


def _sync(folder: Path) -> None:
    """Windows and some network drives can't open or flush a folder."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
