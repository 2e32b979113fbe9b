"""Recognising an erased participant in later files.

Whatever can recognise an id can also confirm a guess at it. So the means to do so lie in a file of their own, beside
the record and never in it or in a bundle.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from prereg.errors import InputError
from prereg.record.format.ledger import sha256
from prereg.record.format.record import Record
from prereg.record.format.sealing import random_salts
from prereg.record.storage.folder import replace_file


def withdrawn_path(plan: Path) -> Path:
    """The private file, beside the plan, that recognises erased ids."""
    return plan.parent / f"{plan.stem}.withdrawn"


@dataclass(frozen=True)
class Withdrawn:
    """The file is a salt, and then a line for each participant: the hash of the salt and their id, and their number."""

    salt: str
    people: Mapping[str, int]

    @classmethod
    def of(cls, plan: Path, record: Record) -> "Withdrawn":
        """Reads the file. Anyone whom the record does not list as erased is ignored."""
        path = withdrawn_path(plan)
        if not record.erased or not path.exists():
            return cls(random_salts(1), {})
        try:
            salt, *words = path.read_text(encoding="ascii").split()
            people = dict(zip(words[::2], map(int, words[1::2]), strict=True))
        except (OSError, ValueError):
            raise InputError.of("This list can't be read.", "Restore it, or delete it.", file=str(path)) from None
        return cls(salt, {digest: person for digest, person in people.items() if person in record.erased})

    def knows(self, label: str) -> bool:
        """Whether this id was erased."""
        return bool(self.people) and self._digest(label) in self.people

    def save(self, plan: Path, more: Mapping[int, str]) -> None:
        """Writes the file with more ids added."""
        people = {**self.people, **{self._digest(label): person for person, label in more.items()}}
        lines = [self.salt, *(f"{digest} {person}" for digest, person in people.items())]
        replace_file(withdrawn_path(plan), "".join(f"{line}\n" for line in lines).encode())

    def _digest(self, label: str) -> str:
        return sha256((self.salt + label).encode())
