"""Recognising an erased participant in later files.

Whatever can recognise an id can also confirm a guess at it. So the means to do so lie in a file of their own, beside
the record and never in it or in a bundle.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from prereg.errors import InputError
from prereg.record.format.ledger import sha256
from prereg.record.format.sealing import random_salts
from prereg.record.storage.folder import replace_file


def withdrawn_path(folder: Path) -> Path:
    """The private file, beside a record's folder, that recognises erased ids."""
    return folder.with_suffix(".withdrawn")


@dataclass(frozen=True)
class Withdrawn:
    """In the file, a line with a salt is followed by lines that each start with the hash of that salt and an id."""

    hashes: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """By their salt. Each copy of a record that was merged has its own."""

    @classmethod
    def beside(cls, *folders: Path) -> "Withdrawn":
        """Reads the files of these records, as far as they are there."""
        hashes: dict[str, frozenset[str]] = {}
        for path in filter(Path.is_file, map(withdrawn_path, folders)):
            salt = ""
            try:
                words = [line.split()[0] for line in path.read_text(encoding="ascii").splitlines() if line.strip()]
            except (OSError, ValueError):
                raise InputError.of("This list can't be read.", "Restore it, or delete it.", file=str(path)) from None
            for word in words:
                if len(word) == len(sha256(b"")):
                    hashes[salt] = hashes.get(salt, frozenset()) | {word}
                else:
                    salt = word
        return cls(hashes)

    def knows(self, label: str) -> bool:
        """Whether this id was erased."""
        return any(sha256((salt + label).encode()) in hashes for salt, hashes in self.hashes.items())

    def count(self, recorded: Iterable[str] = ()) -> int:
        """How many ids it knows, less those that are still `recorded`, as after an erasure that was interrupted."""
        return sum(map(len, self.hashes.values())) - sum(map(self.knows, recorded))

    def save(self, folder: Path, more: Iterable[str] = ()) -> None:
        """Writes the file, with more ids added."""
        salt = next(iter(self.hashes), random_salts(1)[0])
        added = {sha256((salt + label).encode()) for label in more if not self.knows(label)}
        hashes = {**self.hashes, salt: self.hashes.get(salt, frozenset()) | added}
        lines = (line for salt, digests in hashes.items() for line in (salt, *sorted(digests)))
        replace_file(withdrawn_path(folder), "".join(f"{line}\n" for line in lines).encode())
