"""The folder that the application was started on. Every path that it uses is made here, and lies inside."""

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from itertools import count
from pathlib import Path, PureWindowsPath
from shutil import copyfileobj
from typing import IO, Any, Literal

from prereg.errors import InputError
from prereg.plan.text.edit import read_values
from prereg.plan.text.inherit import LONGEST_CHAIN
from prereg.plan.text.yaml_tree import read_text
from prereg.record.state import plan_in_force
from prereg.record.storage.folder import SUFFIX, holds_record, record_path
from prereg.record.verify.audit import is_bundle
from prereg.study.drafting.plan_file import version_of
from prereg.study.files import outside_records

MOST_FOLDERS_SEARCHED = 3000
PLAN_ENDINGS = (".yaml", ".yml", ".json")
Kind = Literal["data", "pilot"]
Stamp = tuple[tuple[str, int, int], ...]


@dataclass
class Contents:
    """What lies below the folder."""

    plans: list[Path] = field(default_factory=list)
    standards: list[Path] = field(default_factory=list)
    others: list[Path] = field(default_factory=list)
    """Bundles and records with no plan beside them."""
    complete: bool = True


class Folder:
    """The folder, and all that is below it."""

    def __init__(self, root: Path) -> None:
        if not root.exists() and root.parent.is_dir():
            root.mkdir()
        if not root.is_dir():
            raise InputError.of("There is no such folder.", "Name the folder that holds your studies.", file=str(root))
        self.root = root.resolve()

    def path(self, name: str) -> Path:
        """The path for a name from a request."""
        parts = PureWindowsPath(name).parts
        if not parts or PureWindowsPath(name).anchor or re.search(r"[:\x00-\x1f]", name) or ".." in parts:
            raise InputError.of("This is no name of a file in prereg's folder.", file=name[:200])
        return self.confined(self.root.joinpath(*parts))

    def confined(self, path: Path) -> Path:
        """The same path, unless it leads outside, as through a link."""
        if not Path(os.path.realpath(path)).is_relative_to(self.root):
            mend = "Copy it into that folder, or start prereg in a folder that holds both."
            raise InputError.of("This lies outside the folder in which prereg was started.", mend, file=path.name)
        return path

    def name_of(self, path: Path) -> str:
        """The name that `path` takes back."""
        return path.relative_to(self.root).as_posix()

    def stamp(self, *paths: Path) -> Stamp:
        """Changes whenever a file at or below these paths does. Refuses a link that leads outside."""
        found = []
        for path in paths:
            for file in self._files(self.confined(path)):
                with suppress(FileNotFoundError):
                    status = file.stat()
                    found.append((str(file), status.st_size, status.st_mtime_ns))
        return tuple(sorted(found))

    def _files(self, path: Path) -> Iterator[Path]:
        if path.is_file():
            yield path
        for parent, folders, files in os.walk(path):
            for name in (*folders, *files):
                if (entry := Path(parent, name)).is_symlink():
                    self.confined(entry)
                if name in files and not name.startswith("."):
                    yield entry

    def contents(self) -> Contents:
        """Searches the nearest folders first, and follows no link."""
        found, waiting = Contents(), deque([self.root])
        for _ in range(MOST_FOLDERS_SEARCHED):
            if waiting:
                with suppress(OSError):
                    waiting += self._search(waiting.popleft(), found)
        found.complete = not waiting
        return found

    def _search(self, folder: Path, found: Contents) -> list[Path]:
        with os.scandir(folder) as listing:
            entries = sorted((each.name, each.is_dir()) for each in listing if not each.is_symlink())
        folders = [folder / name for name, is_folder in entries if is_folder and not name.startswith(".")]
        records = [path for path in folders if path.suffix == SUFFIX]
        plans, zips = [], []
        for name in (name for name, is_folder in entries if not is_folder and not name.startswith(".")):
            if name.lower().endswith(".zip"):
                zips.append(folder / name)
            elif name.lower().endswith(PLAN_ENDINGS):
                path = folder / name
                keys = {} if name.lower().endswith(".json") else keys_in(path)
                if "hypotheses" in keys or {"format", "title"} <= keys.keys() or path.with_suffix(SUFFIX) in records:
                    plans.append(path)
                elif is_standard(keys):
                    found.standards.append(path)
        found.plans += plans
        for plan in plans:
            with suppress(InputError):
                self.require_standards(plan, keys_in(plan))
                records = [record for record in records if record != record_path(plan)]
        found.others += records
        found.others += [] if plans and folder != self.root else filter(is_bundle, zips)
        return [path for path in folders if path.suffix != SUFFIX]

    def unused(self, title: str) -> Path:
        """A place for a new study, named after its title."""
        stem = "-".join(re.findall(r"[^\W_]+", title.lower())[:5])[:50] or "study"
        stem += "-study" if PureWindowsPath(stem).is_reserved() else ""
        paths = (self.root / (stem if number == 1 else f"{stem}-{number}") for number in count(1))
        return next(path for path in paths if not os.path.lexists(path))

    def require_standards(self, plan: Path, keys: dict[str, Any]) -> None:
        """Refuses a plan with these keys if a standard would be read from outside. A locked plan holds its own."""
        try:
            path, name = plan, keys.get("extends")
            for _ in range(LONGEST_CHAIN + 2):
                if isinstance(name, str) and not re.search(r"[\0:\\]", name):  # No other name is ever opened.
                    path = self.confined(path.parent / name.strip())
                    name = keys_in(path).get("extends")
        except InputError:
            locked = plan_in_force(plan) if holds_record(self.confined(plan.with_suffix(SUFFIX))) else None
            if not locked or locked.extends != keys["extends"]:
                raise

    def stamp_of_study(self, path: Path) -> Stamp:
        """Of a plan with its record, a record alone or a bundle. Refuses one that would have anything read outside."""
        if path.suffix.lower() not in PLAN_ENDINGS:
            return self.stamp(path)
        self.require_standards(path, keys_in(path))
        return self.stamp(path, record_path(path))


@dataclass(frozen=True)
class StudyFolder:
    """Where a study's files are: beside its plan, and named after it unless that is called plan."""

    folder: Folder
    plan: Path

    def place(self, name: str) -> Path:
        """Such as data, report or study.zip."""
        return self.folder.confined(
            self.plan.with_name(name if self.plan.stem == "plan" else f"{self.plan.stem}-{name}")
        )

    @property
    def stamp(self) -> Stamp:
        """Of the plan and its record."""
        return self.folder.stamp_of_study(self.plan)

    @property
    def fingerprint(self) -> str:
        """Of all that a run depends on."""
        return version_of(repr((self.stamp, self.folder.stamp(self.place("data")))))

    def files(self, kind: Kind) -> dict[str, int]:
        """The size of each data file, by its name in its folder."""
        start = len(str(self.place(kind))) + 1
        return {name[start:].replace(os.sep, "/"): size for name, size, _ in self.folder.stamp(self.place(kind))}

    def add(self, kind: Kind, files: Iterable[tuple[str, IO[bytes]]]) -> None:
        """Copies files in. One that would be overwritten by something else is set aside first."""
        named = [(self._inside(kind, name), content) for name, content in files if not re.search(r"(^|/)\.[^.]", name)]
        for path, content in named:
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_name(f".{path.name}.partial")
            partial.unlink(missing_ok=True)
            with partial.open("xb") as file:
                copyfileobj(content, file)
            if path.is_file() and path.read_bytes() != partial.read_bytes():
                self._move_aside(path)
            partial.replace(path)

    def set_aside(self, kind: Kind, names: Iterable[str]) -> None:
        """Moves files out of the data. The application deletes nobody's files."""
        for name in self.files(kind).keys() & set(names):
            self._move_aside(self.place(kind) / name)

    def _inside(self, kind: Kind, name: str) -> Path:
        """A dropped folder keeps its name, unless it is the very folder that it goes into."""
        self.folder.path(name)
        place = self.place(kind)
        return outside_records(self.folder.path(f"{self.folder.name_of(place)}/{name.removeprefix(f'{place.name}/')}"))

    def _move_aside(self, path: Path) -> None:
        now, inside = f"{datetime.now():%Y-%m-%d %H.%M.%S}", path.relative_to(self.plan.parent)
        targets = (self.place("set-aside") / (now if n == 1 else f"{now} ({n})") / inside for n in count(1))
        target = self.folder.confined(next(each for each in targets if not os.path.lexists(each)))
        target.parent.mkdir(parents=True, exist_ok=True)
        path.rename(target)


def is_standard(keys: dict[str, Any]) -> bool:
    """Whether a file with these top-level keys is meant as a lab standard."""
    return {"format", "name", "version"} <= keys.keys()


def keys_in(plan: Path | str) -> dict[str, Any]:
    """What a plan or a standard, as a file or as text, says at its top level. If it is broken: only the keys."""
    try:
        return _keys_of(plan if isinstance(plan, str) else read_text(plan))
    except InputError:
        return {}


@lru_cache(maxsize=1000)
def _keys_of(text: str) -> dict[str, Any]:
    with suppress(InputError):
        if isinstance(values := read_values(text), dict):
            return values
    return dict.fromkeys(re.findall(r"^(\w+):", text, re.MULTILINE))
