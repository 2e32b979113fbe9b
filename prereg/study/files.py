"""Writing what is not the record: reports, exports and new plans."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path

from prereg.errors import InputError
from prereg.record.storage.folder import replace_file
from prereg.report.blocks.document import Block, Bullets, Callout
from prereg.study.views import Written

Where = str | PathLike[str]
NEVER_PLANS = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".sav", ".dta", ".parquet")


def outside_records(out: Where) -> Path:
    """`verify` checks every byte of a record, so a file put there would break it."""
    path = Path(out)
    if any(part.casefold().endswith(".prereg") for part in path.resolve().parts):
        raise InputError.of("This is inside a study's record.", "Choose another place.", file=str(path))
    return path


def write(out: Where, files: Mapping[str, bytes], notes: Sequence[str] = ()) -> Written:
    """Writes each file, by its name, into the folder `out`."""
    paths = {outside_records(out) / name: content for name, content in files.items()}
    for path, content in paths.items():
        replace_file(path, content)
    return written(paths, notes)


def written(paths: Iterable[Path], notes: Sequence[str] = (), then: Sequence[Block] = ()) -> Written:
    """Lists files that have been written. `then` says what to do next."""
    files = tuple(map(str, paths))
    listed = [*files[:11], f"and {len(files) - 11:,} more"] if len(files) > 12 else files
    return Written(files=files, notes=tuple(notes)).showing(lambda: [Callout("good", "Wrote:"), Bullets(listed), *then])
