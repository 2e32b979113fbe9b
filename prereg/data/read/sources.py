"""Which files were supplied, in which order, and to which table each belongs."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from io import TextIOBase
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, TYPE_CHECKING, TypeAlias, Union, cast

from prereg.data.natural import NaturalKey, natural_key
from prereg.data.read.limits import MOST_FILES, too_large
from prereg.data.read.other_formats import other_format
from prereg.errors import InputError, suggest
from prereg.plan.columns import DataSpec, FileName, TableSpec
from prereg.words import listed

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = Union[str, os.PathLike[str], IO[bytes], "pd.DataFrame"]
"""A path, a data frame, or an open binary file with a `name`. A name such as `data/p1.csv` puts it in a folder."""
Unread = defaultdict[str, list[str]]
"""The names of the files that are not opened, by the reason."""

WORKBOOK_ENDINGS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
R_ENDINGS = (".rdata", ".rda", ".rds")
SIDE_ENDINGS = (*R_ENDINGS, ".iqdat")
"""Files that often lie beside the data with other contents: a workspace, or Inquisit's summary."""
JSON_ENDINGS = (".json", ".jsonl", ".ndjson")
DATA_ENDINGS = (
    *(".csv", ".tsv", ".tab", ".txt", ".dat", ".sav", ".zsav", ".dta", ".parquet"),
    *JSON_ENDINGS,
    *WORKBOOK_ENDINGS,
    *SIDE_ENDINGS,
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
    lent_to: str = ""
    """A further table with no file of its own, which may be one of this file's sheets."""

    def match(self, pattern: str) -> re.Match[str] | None:
        """How the file's name fits a pattern, if it does."""
        return match_name(self.path, pattern) if self.path else None

    @property
    def holds_several(self) -> bool:
        """Whether its name says that it may hold several tables."""
        return self.name.lower().endswith((*WORKBOOK_ENDINGS, *R_ENDINGS))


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
    spec: DataSpec, sources: Sequence[Source], tables: Mapping[str, Sequence[Source]], unread: Unread
) -> tuple[list[Origin], dict[str, list[Origin]]]:
    """Sorts what was supplied into the files of the main table, and those of each further one."""
    for name in tables.keys() - spec.tables.keys():
        raise InputError.of(f"The plan declares no table {name}.", suggest(name, spec.tables))
    supplied = find(sources, unread)
    further = {
        name: _fitting(table, find(tables[name], unread), (), unread)
        if name in tables
        else _claimed(name, table, supplied)
        for name, table in sorted(spec.tables.items())
    }
    taken = {origin.path for found in further.values() for origin in found if origin.path and not origin.lent_to}
    further = {name: _unskipped(spec.tables[name], found, unread) for name, found in further.items()}
    rest = [origin for origin in supplied if origin.path not in taken]
    shared = [origin for origin in supplied if origin.holds_several]
    main = _fitting(spec, rest or shared, spec.file_patterns, unread)
    made_up = [one for one in main if one.in_folder and "simulated" in without_ending(one.name).split("/")[1:]]
    if 0 < len(made_up) < len(main):
        cause = "This is named like made-up data, and would be mixed with the others."
        raise InputError.of(cause, "Move it away, or name the files to read one by one.", file=made_up[0].name)
    return main, further


def _claimed(name: str, table: TableSpec, supplied: list[Origin]) -> list[Origin]:
    """A further table's own files or, for want of any, those that may hold it as a sheet."""
    found = [origin for origin in supplied if any(map(origin.match, table.file_patterns))]
    shared = [origin for origin in supplied if origin.holds_several]
    if not found and not shared:
        raise no_file_for(name, table)
    return found or (shared if table.sheet else [replace(origin, lent_to=name) for origin in shared])


def no_file_for(name: str, table: TableSpec) -> InputError:
    """The error for a further table that was not supplied."""
    like = listed(table.file_patterns, "or")
    mend = f"Supply a file named like {like}; a header alone will do while the table has no rows."
    return InputError.of(f"No file was supplied for the table {name}.", mend)


def _unskipped(spec: TableSpec, origins: list[Origin], unread: Unread) -> list[Origin]:
    """A pattern of `skip_files` may fit the file, or any folder that it lies in within what was supplied."""
    if not spec.skip_patterns:
        return origins
    kept = []
    for origin in origins:
        folders = PurePosixPath(origin.name).parents[: -2 if origin.in_folder else -1]
        paths = [origin.path, *folders] if origin.path else []
        if any(match_name(path, pattern.rstrip("/")) for pattern in spec.skip_patterns for path in paths):
            unread["listed under skip_files"].append(origin.name)
        else:
            kept.append(origin)
    if origins and not kept:
        raise InputError.of("Every file is listed under skip_files.", "Supply other files.", file=origins[0].name)
    return kept


def _fitting(spec: TableSpec, origins: list[Origin], files: Sequence[str], unread: Unread) -> list[Origin]:
    """Patterns choose among the files of a folder. One that was named outright is read, unless it is to be skipped."""
    origins = _unskipped(spec, origins, unread)
    names = {column.source.file_name for column in spec.columns.values() if isinstance(column.source, FileName)}
    for patterns in filter(None, (files, *([name] for name in sorted(names)))):
        misfits = dict.fromkeys(one for one in origins if one.in_folder and not any(map(one.match, patterns)))
        origins, like = [origin for origin in origins if origin not in misfits], listed(patterns, "or", most=5)
        if misfits and not origins:
            present = listed([origin.name for origin in misfits], most=5)
            raise InputError.of(f"No file is named like {like}; there are {present}.", "Check the folder.")
        if misfits:
            unread[f"not named like {like}"] += [origin.name for origin in misfits]
    if not origins:
        others = "".join(f" {listed(names, most=3)}: {why}." for why, names in unread.items())
        raise InputError.of(
            f"No data files were supplied.{others}", f"Name files or folders of {', '.join(DATA_ENDINGS)}."
        )
    return origins


def find(sources: Sequence[Source], unread: Unread) -> list[Origin]:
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
    for name in sorted(origin.name for origin in found if not _is_data(origin)):
        kind = other_format(name)
        unread[f"{kind}, which prereg does not read" if kind else "not a data file"].append(name)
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
