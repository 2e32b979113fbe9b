"""How much input is read. Each limit lies well above real studies."""

from prereg.errors import InputError

MB = 10**6
MOST_FILES = 200_000
MOST_FILE_BYTES = 2000 * MB
MOST_JSON_BYTES = 500 * MB
MOST_JSON_DEPTH = 50
MOST_WORKBOOK_BYTES = 500 * MB
MOST_R_BYTES = 500 * MB
MOST_SHEET_CELLS = 50_000_000
MOST_ROWS = 50_000_000
MOST_CELLS = 500_000_000
MOST_TITLE_ROWS = 200
EXACT_INTEGERS = 2**53  # From here on, a float can't hold every whole number.


def too_large(limit: str, mend: str = "Export only the rows and columns that the study needs.") -> InputError:
    """The error for input past one of these limits."""
    return InputError.of(f"This is past the limit of {limit}.", mend)


def check_size(rows: int, columns: int, file: str = "") -> None:
    """Refuses a table that is too large."""
    if rows > MOST_ROWS or rows * columns > MOST_CELLS:
        raise too_large(f"{MOST_ROWS:,} rows or {MOST_CELLS:,} cells").at(file=file)
