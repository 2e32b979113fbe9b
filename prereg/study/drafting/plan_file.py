"""Saving a plan's text without ever overwriting what someone else has saved."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from prereg.errors import InputError
from prereg.plan.text.yaml_tree import read_text, tidy
from prereg.record.results import ReasonKind
from prereg.record.storage.folder import is_locked, replace_file
from prereg.study.study import Study
from prereg.study.views import Receipt


class ChangedError(InputError):
    """The text is no longer the one that was read."""


def version_of(text: str) -> str:
    """A short name for exactly this text."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


@dataclass(frozen=True)
class PlanFile:
    """A plan's text for editing.

    An edit to a locked plan's file is a deviation. So an amendment is drafted in a hidden file beside it, and reaches
    the plan's file only as it is declared. The draft's first line is the version of the text that it started from.
    """

    path: Path

    @property
    def _draft(self) -> Path:
        return self.path.with_name(f".{self.path.name}.amendment")

    @property
    def is_amending(self) -> bool:
        """Whether an amendment is being drafted."""
        return is_locked(self.path) and self._draft.is_file() and not self._draft.is_symlink()

    def read(self) -> str:
        """The text, or that of the amendment being drafted."""
        return _text_in(self._draft).partition("\n")[2] if self.is_amending else _text_in(self.path)

    def require(self, version: str) -> None:
        """Refuses if the text has changed since it had this version."""
        if version_of(self.read()) != version:
            cause = "The plan was changed elsewhere after this page showed it."
            raise ChangedError.of(cause, "Look at it as it is now, and try again.")

    def write(self, text: str, version: str) -> None:
        """Saves a text in place of the one that has this version."""
        self.require(version)
        if self.is_amending:
            base = _text_in(self._draft).partition("\n")[0]
            replace_file(self._draft, f"{base}\n{text}".encode())
        elif is_locked(self.path):
            raise ChangedError.of("The plan is locked.", "To change it, start an amendment.")
        else:
            self._save(text)

    def start_amendment(self) -> None:
        """Starts a draft from the plan's file, unless there is one."""
        if is_locked(self.path) and not self.is_amending:
            text = _text_in(self.path)
            replace_file(self._draft, f"{version_of(text)}\n{text}".encode())

    def discard_amendment(self) -> None:
        """Deletes the draft."""
        self._draft.unlink(missing_ok=True)

    def amend(self, version: str, reason: str, kind: ReasonKind, *, allow_scripts: bool) -> Receipt:
        """Declares the draft. If that is refused, the plan's file is as it was."""
        self.require(version)
        base, _, text = _text_in(self._draft).partition("\n")
        if version_of(_text_in(self.path)) not in (base, version):
            cause = "The plan's file was changed elsewhere after this amendment was started."
            raise ChangedError.of(cause, "Copy what you need from the draft, discard it, and start again.")
        before = self.path.read_bytes()
        self._save(text)
        try:
            receipt = Study(self.path).amend(reason, kind, allow_scripts=allow_scripts)
        except BaseException:
            replace_file(self.path, before)
            raise
        self.discard_amendment()
        return receipt

    def _save(self, text: str) -> None:
        line_end = "\r\n" if b"\r\n" in self.path.read_bytes() else "\n"
        replace_file(self.path, text.replace("\n", line_end).encode())


def _text_in(path: Path) -> str:
    return tidy(read_text(path))
