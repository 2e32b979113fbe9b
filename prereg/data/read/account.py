"""What became of each file's rows."""

from collections.abc import Mapping, Sequence

from prereg.result import Result
from prereg.words import listed

MOST_ROWS_NAMED = 20
HEADER, BLANK, COMMENT, END_MARK = "header", "blank", "comment", "mark of the file's end"
ROUTINE = frozenset({HEADER, BLANK, COMMENT, END_MARK})
"""Reasons to pass over a row that are in the account, but are not worth a note."""


class PassedOver(Result):
    """Rows of a file that are not in the data, for one reason."""

    why: str
    count: int
    """0 for a file that was not opened."""
    rows: tuple[int, ...] = ()
    """The first 20, numbered as a spreadsheet shows them."""


class FileAccount(Result):
    """One file that was supplied. Each of its rows was read, or is counted under `passed_over`."""

    file: str
    table: str | None = None
    """The further table that it was read into; none for the main table."""
    rows_read: int = 0
    passed_over: tuple[PassedOver, ...] = ()

    @classmethod
    def of(cls, file: str, rows_read: int, passed_over: Mapping[str, Sequence[int]]) -> "FileAccount":
        """From the numbers of the rows that were passed over, by reason."""
        reasons = (
            PassedOver(why=why, count=len(rows), rows=tuple(sorted(rows)[:MOST_ROWS_NAMED]))
            for why, rows in passed_over.items()
            if len(rows)
        )
        return cls(file=file, rows_read=rows_read, passed_over=tuple(reasons))

    @classmethod
    def unread(cls, file: str, why: str) -> "FileAccount":
        """A file that was passed over as a whole."""
        return cls(file=file, passed_over=(PassedOver(why=why, count=0),))


def notes_on(accounts: Sequence[FileAccount]) -> list[str]:
    """A sentence for each reason, other than the routine ones, for which rows or files were passed over."""
    places: dict[str, list[str]] = {}
    for account in accounts:
        for one in account.passed_over:
            if one.why not in ROUTINE:
                named = [f"row {row} of {account.file}" for row in one.rows] or [account.file]
                places.setdefault(one.why, []).extend(named + [""] * (one.count - len(named)))
    return [f"Passed over {listed(named, most=5)}: {why}." for why, named in places.items()]
