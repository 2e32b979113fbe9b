"""Whether a clone of the user's repository would hold the whole record."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from prereg.record.format.ledger import LEDGER


def ignored_by_git(folder: Path, names: Iterable[str]) -> list[str]:
    """A note if git would commit a record's ledger, but not these files of it.

    The rule is not overridden, since one such as *.csv may be all that keeps the data out of a public repository.
    """
    if not any((parent / ".git").exists() for parent in folder.resolve().parents):
        return []
    # Windows also looks in the current folder, which may have come from a stranger.
    if not (git := Path(shutil.which("git") or "")).is_absolute():
        return []
    import subprocess

    command = [str(git), "-c", "core.fsmonitor=", "check-ignore", LEDGER, *names]
    try:
        ignored = subprocess.run(command, cwd=folder, capture_output=True, timeout=10, check=False).stdout.split()
    except (OSError, subprocess.TimeoutExpired):
        return []
    if not ignored or LEDGER.encode() in ignored:
        return []
    return [
        f"Git ignores {ignored[0].decode()} in {folder.name}, so a clone would hold a damaged record. "
        "Add the line !**/*.prereg/** to the end of .gitignore if the repository may hold the data, or else *.prereg/"
    ]
