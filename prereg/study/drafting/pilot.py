"""The columns that pilot files hold, for an author to pick from."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from prereg.data.draft import draft
from prereg.data.read.sources import DATA_ENDINGS, match_name
from prereg.errors import InputError
from prereg.keys.base import KeyPath, value_at
from prereg.plan.text.edit import read_values


class Offer(NamedTuple):
    """One column of a pilot file."""

    name: str
    path: KeyPath
    """Where the plan declares it, perhaps under another name, or would."""
    keys: dict[str, Any]
    is_declared: bool


class PilotTable(NamedTuple):
    """What the pilot files of one table hold."""

    name: str | None
    """`None` for the main table."""
    offers: list[Offer]
    left_out: dict[str, list[str]]
    """Headers, by the reason."""


def pilot_tables(pilot: Path, values: Any) -> Iterator[PilotTable]:
    """The main table and each further one that has a file that can be read. `values` are what the plan says."""
    files = {path for path in pilot.rglob("[!.]*") if path.is_file()}
    tables, further = value_at(values, ("data", "tables")), {}
    for name in tables if isinstance(tables, dict) else ():
        patterns = value_at(tables, (name, "files")) or f"{name}.*"
        patterns = patterns if isinstance(patterns, list) else [patterns]
        further[name] = {path for path in files if any(match_name(path, str(each)) for each in patterns)}
    for name, own in {None: files.difference(*further.values()), **further}.items():
        data_files = {path for path in own if path.name.lower().endswith(DATA_ENDINGS)} or own
        try:
            columns, left_out = _drafted(tuple((path, path.stat().st_mtime_ns) for path in sorted(data_files)))
        except InputError:
            continue
        holder: KeyPath = ("data", "columns") if name is None else ("data", "tables", name, "columns")
        yield PilotTable(name, list(_offers(columns, holder, value_at(values, holder))), left_out)


@lru_cache(maxsize=8)
def _drafted(files: tuple[tuple[Path, int], ...]) -> tuple[dict[str, Any], dict[str, list[str]]]:
    found = draft([path for path, _ in files])
    return read_values(found.text)["data"]["columns"], found.left_out


def _offers(columns: dict[str, Any], holder: KeyPath, declared: Any) -> Iterator[Offer]:
    names = {_source(*pair): pair[0] for pair in declared.items()} if isinstance(declared, dict) else {}
    for name, keys in columns.items():
        yield Offer(name, (*holder, names.get(_source(name, keys), name)), keys, _source(name, keys) in names)


def _source(name: str, keys: Any) -> str:
    return str(value_at(keys, ("from",)) or name).casefold()
