"""What the files of a record are called."""

DATA_FOLDERS = ("rows", "data")
"""Data are written to rows/, since a .gitignore often holds data/. Earlier releases wrote to data/."""
MERGED = "merged/"


def plan_file(plan_hash: str) -> str:
    """The file of the plan with this hash."""
    return f"plans/{plan_hash}.json"


def script_file(digest: str) -> str:
    """The file of the script with this hash."""
    return f"scripts/{digest}.txt"


def numbered_file(folder: str, number: int, part: int = 0) -> str:
    """The file that entry `number` adds to a folder. `part` tells further tables apart."""
    ending = {"outputs": "json", "numbers": "json", "timestamps": "txt"}.get(folder, "csv")
    return f"{folder}/{number:04}{f'-{part}' if part else ''}.{ending}"


def merged_file(entry_hash: str, name: str) -> str:
    """Where a file lies whose entry belongs to a merged copy of the record."""
    return f"{MERGED}{entry_hash[:16]}-{name.replace('/', '-')}"
