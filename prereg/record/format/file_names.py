"""What the files of a record are called."""


def plan_file(plan_hash: str) -> str:
    """The file of the plan with this hash."""
    return f"plans/{plan_hash}.json"


def script_file(digest: str) -> str:
    """The file of the script with this hash."""
    return f"scripts/{digest}.txt"


def numbered_file(folder: str, number: int, part: int = 0) -> str:
    """The file that entry `number` adds to a folder. `part` tells further tables apart."""
    ending = {"outputs": "json", "timestamps": "txt"}.get(folder, "csv")
    return f"{folder}/{number:04}{f'-{part}' if part else ''}.{ending}"
