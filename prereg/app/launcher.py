"""A file on the desktop that starts the application, so that the terminal is needed only once."""

import re
import shlex
import sys
from pathlib import Path

from platformdirs import user_desktop_path

from prereg.errors import InputError

_MARK = "Starts prereg. Close its window to stop it."


def write_launcher(folder: Path) -> Path:
    """Writes a launcher for the studies in this folder. It replaces only an earlier launcher of the same name."""
    name, content = launcher(sys.platform, [sys.executable, "-m", "prereg", "app", str(folder.resolve())])
    path = user_desktop_path() / name
    if path.exists() and _MARK.encode() not in path.read_bytes():
        raise InputError.of("This file exists already, and is no launcher.", "Rename it first.", file=str(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode())
    path.chmod(0o755)
    return path


def launcher(platform: str, command: list[str]) -> tuple[str, str]:
    """The name and the text of the file that runs a command on a double click."""
    if platform == "win32":
        line = " ".join(f'"{word.replace("%", "%%")}"' for word in command)
        # Code page 65001 has the rest of the file read as UTF-8.
        return "prereg.cmd", f"@echo off\r\nrem {_MARK}\r\nchcp 65001 >nul\r\ntitle prereg\r\n{line} || pause\r\n"
    if platform == "darwin":
        return "prereg.command", f"#!/bin/sh\n# {_MARK}\nexec {shlex.join(command)}\n"
    # A desktop entry escapes twice: within quotes, and then as any value.
    quoted = ('"' + re.sub(r'["`$\\]', r"\\\g<0>", word) + '"' for word in command)
    line = " ".join(quoted).replace("\\", "\\\\").replace("%", "%%")
    return (
        "prereg.desktop",
        f"[Desktop Entry]\nType=Application\nName=prereg\nComment={_MARK}\nExec={line}\nTerminal=true\n",
    )
