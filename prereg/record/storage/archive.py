"""Zip files, which may come from anyone. They are read into memory, and nothing is ever extracted."""

import io
import os
import stat
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import BinaryIO

from prereg.record.format.ledger import LEDGER, damaged
from prereg.record.format.manifest import MANIFEST, write_manifest
from prereg.record.storage.folder import MOST_BYTES, MOST_FILES, is_ignored, with_line_feeds

RECORD = "record/"
MOST_EXPANSION = 100
_ANY_EXPANSION_BYTES = 2**26
_MOST_DEPTH, _MOST_NAME = 12, 500


def write_bundle(
    record: Mapping[str, bytes], record_hash: str, others: Mapping[str, bytes]
) -> tuple[bytes, dict[str, int]]:
    """The bytes of a bundle, and the size of each file in it."""
    manifest = write_manifest(record_hash, others)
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


def read_bundle(file: BinaryIO) -> tuple[dict[str, bytes], dict[str, bytes]]:
    """The record's files and the other files in a zip. Any zip with one record in it will do."""
    zip_name = Path(str(getattr(file, "name", "The bundle"))).name
    try:
        with zipfile.ZipFile(file) as archive:
            members = _members(archive.infolist(), file.seek(0, os.SEEK_END))
            found = {_path(member): _read(archive, member) for member in members}
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, ValueError, RuntimeError, OverflowError):
        raise damaged("It is not a zip file, or it is damaged.", zip_name) from None
    ledgers = {name.removesuffix(LEDGER) for name in found if name.split("/")[-1] == LEDGER}
    if len(ledgers) != 1:
        raise damaged(f"It holds {'several records' if ledgers else 'no record'}.", zip_name)
    inside = ledgers.pop()
    record = {name.removeprefix(inside): found.pop(name) for name in list(found) if name.startswith(inside)}
    beside = inside.removesuffix(RECORD)
    others = {name.removeprefix(beside): content for name, content in found.items()}
    if (inside == RECORD or inside.endswith(f"/{RECORD}")) and MANIFEST not in others:
        raise damaged("It is missing.", MANIFEST)
    return with_line_feeds(record), others


def _members(members: list[zipfile.ZipInfo], size: int) -> Iterable[zipfile.ZipInfo]:
    if len(members) > MOST_FILES or _is_bomb(members, size):
        raise damaged("The zip unpacks to more than any record would.")
    if len({_path(member).casefold() for member in members}) < len(members):
        raise damaged("The zip holds two files of one name.")
    for member in members:
        name, parts = _path(member), _path(member).removesuffix("/").split("/")
        if len(name) > _MOST_NAME or len(parts) > _MOST_DEPTH:
            raise damaged("Its path is too long or too deep.", name[:80])
        if {"", ".", ".."} & set(parts) or set(name) & set(":\0"):
            raise damaged("Its path could lead out of the folder that it is unpacked in.", name)
        if stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
            raise damaged("It is a link or a device.", name)
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or member.flag_bits & 1:
            raise damaged("It is encrypted, or compressed in an unusual way.", name)
    return (member for member in members if not _path(member).endswith("/") and not is_ignored(_path(member)))


def _path(member: zipfile.ZipInfo) -> str:
    """PowerShell's Compress-Archive writes backslashes."""
    return member.orig_filename.replace("\\", "/")


def _is_bomb(members: list[zipfile.ZipInfo], size: int) -> bool:
    """Whether a zip unpacks to too much. Each file is judged by its own packed size, so padding doesn't help."""
    unpacked = sum(member.file_size for member in members)
    beyond = sum(max(member.file_size - MOST_EXPANSION * member.compress_size, 0) for member in members)
    return unpacked > min(MOST_BYTES, MOST_EXPANSION * size + _ANY_EXPANSION_BYTES) or beyond > _ANY_EXPANSION_BYTES


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """Reads no more than the stated size, in case the header lies."""
    with archive.open(member) as file:
        return file.read(member.file_size + 1)
