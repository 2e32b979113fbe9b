"""The manifest of a bundle (docs/record-format.md, "Bundles")."""

import json
from collections.abc import Mapping
from typing import Literal

from pydantic import ValidationError

from prereg.errors import DamagedRecordError, Problem
from prereg.keys.base import Hash
from prereg.record.format.ledger import sha256
from prereg.result import Result

MANIFEST = "manifest.json"


class Manifest(Result):
    """A bundle's manifest.json. It reveals damage to the report, but the ledger does not vouch for it."""

    format: Literal[1]
    """The version of the bundle's format."""
    record_hash: Hash
    """The hash of the last entry of the ledger in record/."""
    files: dict[str, Hash]
    """The SHA-256 of every other file outside record/."""


def check_manifest(others: Mapping[str, bytes], record_hash: str) -> None:
    """Raises unless the files beside a bundle's record are those that its manifest lists."""
    rest = {name: content for name, content in others.items() if name != MANIFEST}
    if others[MANIFEST] == write_manifest(record_hash, rest):
        return
    try:
        listed = Manifest.model_validate_json(others[MANIFEST]).files
    except ValidationError:
        listed = {name: sha256(content) for name, content in rest.items()}
    wrong = sorted(name for name in listed | rest if name not in rest or listed.get(name) != sha256(rest[name]))
    problems = [Problem("It was added, removed or changed after the bundle was made.", file=name) for name in wrong]
    raise DamagedRecordError(*problems or [Problem("It is not the manifest of this record.", file=MANIFEST)])


def write_manifest(record_hash: str, others: Mapping[str, bytes]) -> bytes:
    """The manifest for these files, in its one spelling."""
    files = {name: sha256(others[name]) for name in sorted(others)}
    return json.dumps(Manifest(format=1, record_hash=record_hash, files=files).model_dump(), indent=1).encode() + b"\n"
