"""Lists of the files that prereg wrote, so that it never replaces another, and can name them after an erasure.

Each folder that is written to has one hidden list. It holds the hash of each file written there and, beside a plan,
where the files that hold its study's data went.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

LIST = ".prereg-outputs"


class Outputs(BaseModel):
    """The list in one folder."""

    model_config = ConfigDict(defer_build=True)

    sha256: dict[str, str] = {}
    """Of each file in the folder, as it was written."""
    with_data: dict[str, list[str]] = {}
    """By the hash of a study's lock, the paths from this folder of its reports, exports and bundles."""

    @classmethod
    def of(cls, folder: Path) -> Self:
        """Without a list that can be read, no file counts as ours."""
        with suppress(OSError, ValidationError):
            return cls.model_validate_json((folder / LIST).read_bytes())
        return cls()

    def as_bytes(self) -> bytes:
        """The list's file."""
        return f"{self.model_dump_json(indent=1, exclude_defaults=True)}\n".encode()


def digest(content: bytes) -> str:
    """Line ends do not count, since git changes them."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def path_from(folder: Path, path: Path) -> str:
    """Relative where it can be, so that the list stays true when the study's folder moves."""
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # On Windows, another drive.
        return path.resolve().as_posix()


def holding_data(plan: Path, lock: str) -> list[Path]:
    """The reports, exports and bundles of a study that are still where they were written."""
    paths = (Path(os.path.normpath(plan.parent / name)) for name in Outputs.of(plan.parent).with_data.get(lock, ()))
    return [path for path in paths if path.is_file()]
