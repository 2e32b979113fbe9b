"""Zip files, which may come from anyone. They are read into memory, and nothing is ever extracted."""

import io
import json
import stat
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from prereg.errors import DamagedRecordError, InputError, Problem
from prereg.keys.base import Hash
from prereg.record.format.ledger import LEDGER, damaged, sha256
from prereg.record.storage.folder import MOST_BYTES, MOST_FILES, is_ignored, with_line_feeds
from prereg.result import Result

RECORD, MANIFEST = "record/", "manifest.json"
MOST_EXPANSION = 100
_ANY_EXPANSION_BYTES = 2**26
_MOST_DEPTH, _MOST_NAME = 12, 500


class Manifest(Result):
    """A bundle's manifest.json. It reveals damage to the report, but the ledger does not vouch for it."""

    format: Literal[1]
    """The version of the bundle's format."""
    record_hash: Hash
    """The hash of the last entry of the ledger in record/."""
    files: dict[str, Hash]
    """The SHA-256 of every other file outside record/."""


def write_bundle(
    record: Mapping[str, bytes], record_hash: str, others: Mapping[str, bytes]
) -> tuple[bytes, dict[str, int]]:
    """The zip, and the size of each file in it."""
    manifest = _manifest_bytes(record_hash, others)
    files = {**others, MANIFEST: manifest, **{RECORD + name: record[name] for name in sorted(record)}}
    for compression in (zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, content in files.items():
                member = zipfile.ZipInfo(name)
                member.external_attr = (stat.S_IFREG | 0o644) << 16
                archive.writestr(member, content, compression, compresslevel=3)
        if not _is_bomb(archive.infolist(), buffer.tell()):
            break
    return buffer.getvalue(), {name: len(content) for name, content in files.items()}


def read_bundle(path: Path) -> tuple[dict[str, bytes], dict[str, bytes]]:
    """The record's files and the others. Any zip with one record in it will do."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = _members(archive.infolist(), path.stat().st_size)
            found = {member.filename: _read(archive, member) for member in members}
    except PermissionError as error:
        raise InputError.of(f"It can't be read: {error.strerror}.", file=str(path)) from None
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, ValueError, RuntimeError, OverflowError):
        raise damaged("It is not a zip file, or it is damaged.", path.name) from None
    ledgers = {name.removesuffix(LEDGER) for name in found if name.split("/")[-1] == LEDGER}
    if len(ledgers) != 1:
        raise damaged(f"It holds {'several records' if ledgers else 'no record'}.", path.name)
    inside = ledgers.pop()
    record = {name.removeprefix(inside): found.pop(name) for name in list(found) if name.startswith(inside)}
    beside = inside.removesuffix(RECORD)
    others = {name.removeprefix(beside): content for name, content in found.items()}
    if (inside == RECORD or inside.endswith(f"/{RECORD}")) and MANIFEST not in others:
        raise damaged("It is missing.", MANIFEST)
    return with_line_feeds(record), others


def check_manifest(others: Mapping[str, bytes], record_hash: str) -> None:
    rest = {name: content for name, content in others.items() if name != MANIFEST}
    if others[MANIFEST] == _manifest_bytes(record_hash, rest):
        return
    try:
        listed = Manifest.model_validate_json(others[MANIFEST]).files
    except ValidationError:
        listed = {name: sha256(content) for name, content in rest.items()}
    wrong = sorted(name for name in listed | rest if name not in rest or listed.get(name) != sha256(rest[name]))
    problems = [Problem("It was added, removed or changed after the bundle was made.", file=name) for name in wrong]
    raise DamagedRecordError(*problems or [Problem("It is not the manifest of this record.", file=MANIFEST)])


def _manifest_bytes(record_hash: str, others: Mapping[str, bytes]) -> bytes:
    files = {name: sha256(others[name]) for name in sorted(others)}
    return json.dumps(Manifest(format=1, record_hash=record_hash, files=files).model_dump(), indent=1).encode() + b"\n"


def _members(members: list[zipfile.ZipInfo], size: int) -> Iterable[zipfile.ZipInfo]:
    if len(members) > MOST_FILES or _is_bomb(members, size):
        raise damaged("The zip unpacks to more than any record would.")
    if len({member.filename.casefold() for member in members}) < len(members):
        raise damaged("The zip holds two files of one name.")
    for member in members:
        name, parts = member.orig_filename, member.orig_filename.removesuffix("/").split("/")
        if len(name) > _MOST_NAME or len(parts) > _MOST_DEPTH:
            raise damaged("Its path is too long or too deep.", name[:80])
        if {"", ".", ".."} & set(parts) or set(name) & set("\\:\0"):
            raise damaged("Its path could lead out of the folder that it is unpacked in.", name)
        if stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
            raise damaged("It is a link or a device.", name)
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or member.flag_bits & 1:
            raise damaged("It is encrypted, or compressed in an unusual way.", name)
    return (member for member in members if not member.is_dir() and not is_ignored(member.filename))


def _is_bomb(members: list[zipfile.ZipInfo], size: int) -> bool:
    """A file counts for its own packed size at most, so that padding elsewhere buys it no room."""
    unpacked = sum(member.file_size for member in members)
    beyond = sum(max(member.file_size - MOST_EXPANSION * member.compress_size, 0) for member in members)
    return unpacked > min(MOST_BYTES, MOST_EXPANSION * size + _ANY_EXPANSION_BYTES) or beyond > _ANY_EXPANSION_BYTES


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """With a size, since a header that lies could otherwise have gigabytes inflated before it is found out."""
    with archive.open(member) as file:
        return file.read(member.file_size + 1)
