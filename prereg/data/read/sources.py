"""Which files were supplied, and in which order."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from io import TextIOBase
from pathlib import Path, PurePath
from typing import IO, TYPE_CHECKING, TypeAlias, Union, cast

from prereg.data.natural import NaturalKey, natural_key
from prereg.data.read.limits import MOST_FILES, too_large
from prereg.data.read.other_formats import other_format
from prereg.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = Union[str, os.PathLike[str], IO[bytes], "pd.DataFrame"]
"""A path, a data frame, or an open binary file with a `name`. A name such as `data/p1.csv` puts it in a folder."""
Unread = defaultdict[str, list[str]]
"""The names of the files that are not opened, by the reason."""

WORKBOOK_ENDINGS = (".xlsx", ".xlsm", ".xls", ".ods")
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
    files: dict[PurePath | None, Origin] = {}
    for origin in sorted(found, key=lambda origin: origin.name):
        if origin.in_folder and not _is_data(origin.name):
            kind = other_format(origin.name)
            unread[f"{kind}, which prereg does not read" if kind else "not a data file"].append(origin.name)
        elif files.setdefault(origin.path, origin) is not origin:
            raise InputError.of("This file was supplied twice.", "Name it once.", file=origin.name)
    return [files[path] for path in sorted(filter(None, files), key=_natural)] + frames


def _is_data(name: str) -> bool:
    is_other = _PROSE.fullmatch(name.rpartition("/")[2]) or _OWN_OUTPUT.fullmatch(name)
    return name.lower().endswith(DATA_ENDINGS) and not is_other


def _natural(path: PurePath) -> tuple[list[NaturalKey], str]:
    return [*map(_natural_part, (*path.parts[:-1], path.stem))], str(path)


@lru_cache(maxsize=256)
def _natural_part(part: str) -> NaturalKey:
    return natural_key(unicodedata.normalize("NFC", part))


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
        for name, entry in _walk(path):
            file = Path(entry.path)
            yield Origin(name, file, file, entry.stat().st_size if _is_data(name) else 0, in_folder=True)
    except OSError as error:
        name = Path(error.filename).name if given.is_dir() else str(given)
        raise InputError.of(f"This can't be opened: {error.strerror}.", "Check the path.", file=name) from None


def _walk(top: Path) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Each file below a folder, with its name from that folder on. Links are followed, unless they lead back up."""
    folders, entries = [(top.name, top)], 0
    while folders:
        prefix, folder = folders.pop()
        for entry in list(os.scandir(folder)):
            if (entries := entries + 1) > MOST_FILES:
                raise too_large(f"{MOST_FILES:,} files", "Name the folder that holds the data.").at(file=top.name)
            if _LITTER.fullmatch(entry.name):
                continue
            if not entry.is_dir():
                yield f"{prefix}/{entry.name}", entry
            elif not (entry.is_symlink() and folder.resolve().is_relative_to(Path(entry).resolve())):
                folders.append((f"{prefix}/{entry.name}", Path(entry)))
