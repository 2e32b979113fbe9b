"""What a Unix shell does to paths before a command sees them, and Windows' shells leave to the command."""

import glob
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any


def at_home(path: Path) -> Path:
    """With a leading `~` as the home folder."""
    return path.expanduser() if path.parts[:1] == ("~",) else path


def matching(path: Path) -> list[Path]:
    """The files that a pattern such as `data/*.csv` stands for; the path itself if it exists, or nothing matches."""
    path = at_home(path)
    if not {"*", "?"} & set(str(path)) or path.exists():
        return [path]
    pattern = str(path).replace("[", "[[]")  # Brackets are common in folders' names.
    return sorted(map(Path, glob.glob(pattern, recursive=True))) or [path]  # noqa: PTH207


def expanding_paths(command: Callable[..., None]) -> Callable[..., None]:
    """Expands a command's paths and nothing else, so that a reason stays as it was typed."""

    def expanded(value: Any) -> Any:
        if isinstance(value, list) and all(isinstance(each, Path) for each in value):
            return [found for each in value for found in matching(each)]
        return at_home(value) if isinstance(value, Path) else value

    @wraps(command)
    def call(**arguments: Any) -> None:
        command(**{name: expanded(value) for name, value in arguments.items()})

    return call
