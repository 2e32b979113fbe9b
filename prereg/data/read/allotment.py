"""To which table each supplied file belongs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from prereg.data.read.sources import DATA_ENDINGS, Origin, Source, Unread, find, match_name, without_ending
from prereg.errors import InputError, suggest
from prereg.plan.columns import DataSpec, FileName, TableSpec
from prereg.words import listed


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
