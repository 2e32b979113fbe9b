"""Which files were supplied, in which order, and to which table each belongs."""

import os
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from io import TextIOBase
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, TYPE_CHECKING, TypeAlias, Union, cast

from prereg.data.natural import NaturalKey, natural_key
from prereg.data.read.limits import MOST_FILES, too_large
from prereg.errors import InputError, suggest
from prereg.plan.columns import DataSpec, FileName, TableSpec
from prereg.words import listed

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = Union[str, os.PathLike[str], IO[bytes], "pd.DataFrame"]
"""A path, a data frame, or an open binary file with a `name`. A name such as `data/p1.csv` puts it in a folder."""

WORKBOOK_ENDINGS = (".xlsx", ".xlsm", ".xls", ".ods")
JSON_ENDINGS = (".json", ".jsonl", ".ndjson")
DATA_ENDINGS = (
    *(".csv", ".tsv", ".tab", ".txt", ".dat", ".sav", ".zsav", ".dta", ".parquet"),
    *JSON_ENDINGS,
    *WORKBOOK_ENDINGS,
)
_LITTER = re.compile(r"\..*|~\$.*|.*\.(prereg|ya?ml|withdrawn)|__MACOSX|Thumbs\.db|desktop\.ini")
_PROSE = re.compile(r"(read_?me|licen[cs]e)\b.*", re.IGNORECASE)
# What prereg itself writes, which lies among the data when they share the plan's folder.
_OWN_OUTPUT = re.compile(r".*/((osf|aspredicted|stage1)\.txt|report/report\.(json|txt)|prepared/\d+[-\w]*\.csv)")


@dataclass(frozen=True, eq=False)
class Origin:
    """A file or a data frame. Its `name` starts at what the user supplied, so no message holds a full path."""

    name: str
    content: "Path | bytes | pd.DataFrame"
    path: PurePath | None = None
    """What patterns are matched against. A data frame has none."""
    size: int = 0
    in_folder: bool = False

    def match(self, pattern: str) -> re.Match[str] | None:
        """How the file's name fits a pattern, if it does."""
        return match_name(self.path, pattern) if self.path else None

    @property
    def is_workbook(self) -> bool:
        """Whether its name says that it may hold several tables."""
        return self.name.lower().endswith(WORKBOOK_ENDINGS)


def match_name(path: PurePath, pattern: str) -> re.Match[str] | None:
    """How the end of a path fits a pattern. Group 1 is what `{}` stands for."""
    parts = path.parts[-1 - pattern.count("/") :]
    return _compiled(pattern).fullmatch(without_ending(unicodedata.normalize("NFC", "/".join(parts))))


def without_ending(name: str) -> str:
    """A name without the ending of its format, so that a pattern finds a file in whichever format it was saved."""
    return name.rpartition(".")[0] if name.lower().endswith((*DATA_ENDINGS, ".*")) else name


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> re.Pattern[str]:
    before, value, after = without_ending(unicodedata.normalize("NFC", pattern)).partition("{}")
    # In *_{}.csv, the value is what follows the last underscore.
    fence = re.escape(before[-1]) if "*" in before[:-1] and not before[-1].isalnum() else ""
    start, end = ("[^/]*?".join(map(re.escape, part.split("*"))) for part in (before, after))
    return re.compile(start + (value and f"([^/{fence}]+?)") + end, re.IGNORECASE)


def allot(
    spec: DataSpec, sources: Sequence[Source], tables: Mapping[str, Sequence[Source]], notes: list[str]
) -> tuple[list[Origin], dict[str, list[Origin]]]:
    """Sorts what was supplied into the files of the main table, and those of each further one."""
    for name in tables.keys() - spec.tables.keys():
        raise InputError.of(f"The plan declares no table {name}.", suggest(name, spec.tables))
    supplied = find(sources, notes)
    further = {
        name: _fitting(table, find(tables[name], notes), None, notes)
        if name in tables
        else _claimed(name, table, supplied)
        for name, table in sorted(spec.tables.items())
    }
    taken = {origin.path for found in further.values() for origin in found if origin.path}
    rest = [origin for origin in supplied if origin.path not in taken]
    shared = [origin for origin in supplied if origin.is_workbook]
    main = _fitting(spec, rest or shared, spec.files, notes)
    made_up = [one for one in main if one.in_folder and "simulated" in without_ending(one.name).split("/")[1:]]
    if 0 < len(made_up) < len(main):
        cause = "This is named like the data that prereg simulate makes up, and would be mixed with the others."
        raise InputError.of(cause, "Move it away, or name the files to read one by one.", file=made_up[0].name)
    return main, further


def _claimed(name: str, table: TableSpec, supplied: list[Origin]) -> list[Origin]:
    found = [origin for origin in supplied if origin.match(table.files or name)]
    if not found and table.sheet:
        found = [origin for origin in supplied if origin.is_workbook]
    if not found:
        mend = f"Supply a file named like {table.files}; a header alone will do while the table has no rows."
        raise InputError.of(f"No file was supplied for the table {name}.", mend)
    return found


def _fitting(spec: TableSpec, origins: list[Origin], files: str | None, notes: list[str]) -> list[Origin]:
    """Patterns choose among the files of a folder. A file that was named outright is always read."""
    patterns = [column.source.file_name for column in spec.columns.values() if isinstance(column.source, FileName)]
    for pattern in dict.fromkeys([files, *sorted(patterns)] if files else sorted(patterns)):
        misfits = dict.fromkeys(origin for origin in origins if origin.in_folder and not origin.match(pattern))
        origins = [origin for origin in origins if origin not in misfits]
        if misfits:
            names = listed([origin.name for origin in misfits], most=5)
            if not origins:
                raise InputError.of(f"No file is named like {pattern}; there are {names}.", "Check the folder.")
            notes.append(f"Passed over {names}: not named like {pattern}.")
    if not origins:
        raise InputError.of("No data files were supplied.", f"Name files or folders of {', '.join(DATA_ENDINGS)}.")
    return origins


def find(sources: Sequence[Source], notes: list[str]) -> list[Origin]:
    """Files in natural order of their paths, whatever order the shell gave them, and then data frames as given."""
    found: list[Origin] = []
    frames: list[Origin] = []
    for source in sources:
        if isinstance(source, str | os.PathLike):
            found += _files_at(Path(source))
        elif hasattr(source, "iloc") and hasattr(source, "columns"):
            name = f"data frame {len(frames) + 1}" if len(sources) > 1 else "the data frame"
            frames.append(Origin(name, cast("pd.DataFrame", source)))
        else:
            found += _opened(source)
    if others := sorted(origin.name for origin in found if not _is_data(origin)):
        notes.append(f"Passed over {listed(others, most=5)}: not a data file.")
    files: dict[PurePath | None, Origin] = {}
    for origin in filter(_is_data, found):
        if files.setdefault(origin.path, origin) is not origin:
            raise InputError.of("This file was supplied twice.", "Name it once.", file=origin.name)
    return [files[path] for path in sorted(filter(None, files), key=_natural)] + frames


def _is_data(origin: Origin) -> bool:
    if not origin.in_folder:
        return True
    name = origin.name.rpartition("/")[2]
    return name.lower().endswith(DATA_ENDINGS) and not (_PROSE.fullmatch(name) or _OWN_OUTPUT.fullmatch(origin.name))


def _natural(path: PurePath) -> tuple[list[NaturalKey], str]:
    return [natural_key(unicodedata.normalize("NFC", part)) for part in (*path.parts[:-1], path.stem)], str(path)


def _opened(file: IO[bytes]) -> Iterator[Origin]:
    """An open file, such as an upload. It is read from its start, so that it can be supplied more than once."""
    if not isinstance(getattr(file, "name", None), str) or not hasattr(file, "read") or isinstance(file, TextIOBase):
        mend = "Pass a path, a pandas data frame, or a file that has a name and is open in binary mode."
        raise InputError.of(f"This {type(file).__name__} is not data.", mend)
    path = PurePath(file.name)
    in_folder = len(path.parts) > 1 and not path.is_absolute() and ".." not in path.parts
    if in_folder and any(map(_LITTER.fullmatch, path.parts[1:])):
        return
    if file.seekable():
        file.seek(0)
    content = file.read()
    yield Origin(path.as_posix() if in_folder else path.name, content, path, len(content), in_folder)


def _files_at(given: Path) -> Iterator[Origin]:
    try:
        path = given.parent.resolve() / given.name if given.name not in ("", "..") else given.resolve()
        if not path.is_dir():
            yield Origin(given.name if given.is_absolute() else given.as_posix(), path, path, path.stat().st_size)
            return
        for file in _walk(path):
            name = str(PurePosixPath(path.name, *file.parts[len(path.parts) :]))
            origin = Origin(name, file, file, in_folder=True)
            yield replace(origin, size=file.stat().st_size) if _is_data(origin) else origin
    except OSError as error:
        name = Path(error.filename).name if given.is_dir() else str(given)
        raise InputError.of(f"This can't be opened: {error.strerror}.", "Check the path.", file=name) from None


def _walk(top: Path) -> Iterator[Path]:
    folders, entries = [top], 0
    while folders:
        for entry in folders.pop().iterdir():
            if (entries := entries + 1) > MOST_FILES:
                raise too_large(f"{MOST_FILES:,} files", "Name the folder that holds the data.").at(file=top.name)
            if _LITTER.fullmatch(entry.name):
                continue
            if not entry.is_dir():
                yield entry
            elif not (entry.is_symlink() and entry.parent.resolve().is_relative_to(entry.resolve())):
                folders.append(entry)
