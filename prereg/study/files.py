"""Writing what is not the record: reports, exports, bundles and new plans."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from prereg.errors import InputError
from prereg.record.storage.folder import replace_file
from prereg.report.blocks.document import Block, Bullets, Callout
from prereg.study.outputs import LIST, Outputs, digest, path_from
from prereg.study.views import Written

Where = str | PathLike[str]
NEVER_PLANS = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".sav", ".dta", ".parquet", ".rdata", ".rds")


def path_or_file(target: Where | BinaryIO) -> Path | BinaryIO:
    """A bundle may be an open file, such as an upload."""
    return Path(target) if isinstance(target, str | PathLike) else target


def outside_records(out: Where) -> Path:
    """`verify` checks every byte of a record, so a file put there would break it."""
    path = Path(out)
    if any(part.casefold().endswith(".prereg") for part in path.resolve().parts):
        raise InputError.of("This is inside a study's record.", "Choose another place.", file=str(path))
    return path


def write(out: Where, files: Mapping[str, bytes], notes: Sequence[str] = ()) -> Written:
    """Writes each file, by its name, into the folder `out`. It replaces only what prereg wrote and nobody changed."""
    folder = outside_records(out)
    outputs = Outputs.of(folder)
    for name, content in files.items():
        _refuse_to_replace(folder / name, content, outputs.sha256.get(name))
    outputs.sha256 |= {name: digest(content) for name, content in files.items()}
    paths = {folder / name: content for name, content in files.items()}
    write_all(paths | {folder / LIST: outputs.as_bytes()})
    return written(paths, notes)


def note_data(plan: Path, lock: str, files: Iterable[Where]) -> None:
    """Notes, beside a plan, that these files hold data of the study with this lock."""
    outputs = Outputs.of(plan.parent)
    paths = {*outputs.with_data.get(lock, ()), *(path_from(plan.parent, Path(file)) for file in files)}
    outputs.with_data[lock] = sorted(paths)
    with suppress(InputError):  # A reviewer may have only read access, and then can't erase either.
        replace_file(plan.parent / LIST, outputs.as_bytes())


def write_all(files: Mapping[Path, bytes]) -> None:
    """Writes all of the files or none. Old ones are moved aside first, which fails for one that is held open."""
    path, old_files = Path(), []
    try:
        with ExitStack() as undo:
            for path, content in files.items():
                for folder in reversed([parent for parent in path.parents if not parent.exists()]):
                    folder.mkdir()
                    undo.callback(folder.rmdir)
                new, old = (path.with_name(f".{path.name}.{os.getpid()}.{age}") for age in ("new", "old"))
                undo.callback(new.unlink, missing_ok=True)
                new.write_bytes(content)
                if path.exists():
                    undo.callback(path.rename(old).replace, path)
                    old_files.append(old)
                undo.callback(new.rename(path).unlink)
            undo.pop_all()
    except OSError as error:
        mend = "Nothing was changed. Close the file if it is open, and check that you may write here."
        raise InputError.of(f"It can't be written: {error.strerror}.", mend, file=str(path)) from None
    for old in old_files:
        old.unlink()


def written(paths: Iterable[Path], notes: Sequence[str] = (), then: Sequence[Block] = ()) -> Written:
    """Lists files that have been written. `then` says what to do next."""
    files = tuple(map(str, paths))
    listed = [*files[:11], f"and {len(files) - 11:,} more"] if len(files) > 12 else files
    return Written(files=files, notes=tuple(notes)).showing(lambda: [Callout("good", "Wrote:"), Bullets(listed), *then])


def _refuse_to_replace(path: Path, content: bytes, as_written: str | None) -> None:
    if not path.exists() or (path.is_file() and digest(path.read_bytes()) in (as_written, digest(content))):
        return
    cause = "This has been changed since prereg wrote it." if as_written else "This is not known as prereg's own file."
    mend = "Nothing was written. Move or delete it, or choose another place."
    raise InputError.of(f"{cause} It would be replaced.", mend, file=str(path))
