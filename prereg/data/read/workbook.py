"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, partial
from itertools import islice
from typing import Any

from prereg.data.read.grid import cut_rows
from prereg.data.read.layout import Layout, Row, locate
from prereg.data.read.limits import MB, MOST_SHEET_CELLS, MOST_WORKBOOK_BYTES, too_large
from prereg.data.read.row_names import with_row_names
from prereg.data.read.sheet import Cells, Sheet, as_cells
from prereg.data.read.template_rows import Recorded
from prereg.data.read.words import MADE_UP, Cell, text_of
from prereg.errors import InputError
from prereg.plan.columns import TableSpec
from prereg.table import Ints
from prereg.words import quoted

_WORKBOOK_PARTS = (".rels", "workbook.xml", "sharedstrings.xml", "content.xml")
_FRACTION = re.compile(r"-?\d+[.,]\d+")
_DATE_AS_TEXT = re.compile(r"(\d\d?)([-/.])(\d\d?)\2\d{2,4}\b")
_FILLED_CELL = re.compile(rb""" r=["']([A-Z]+)(\d+)["'][^<>]*(?<!/)>""")


@dataclass(frozen=True)
class SheetGrid:
    title: str
    rows: Callable[[], Sequence[Row]]

    def head(self) -> Iterator[Row]:
        """The rows from the top."""
        return iter(self.rows())

    def locate(self, spec: TableSpec) -> Layout:
        """Where the declared columns are on this sheet."""
        layout = locate(self.head(), spec, spec.header_rows)
        below = (list(map(text_of, row)) for row in islice(self.head(), layout.start, None))
        return with_row_names(layout, below, spec, quoted=False)

    def cut(self, layout: Layout, spec: TableSpec, recorded: Recorded) -> Sheet:
        """The declared columns of the rows below the header."""
        rows = self.rows()[layout.start :]
        sheet = cut_rows(rows, layout, spec, recorded)
        for name, raw in sheet.columns.items():
            if (kind := spec.columns[name].kind) in ("number", "datetime"):
                _refuse_half_converted(name, kind, as_cells(raw), sheet.rows)
        return replace(sheet, made_up=sum(MADE_UP in row for row in rows))


def _refuse_half_converted(name: str, kind: str, cells: Cells, rows: Ints) -> None:
    """Opening another country's CSV file, Excel misreads some cells and leaves the rest as text.

    In Germany 0.532 stays text while 1.234 becomes 1234. In Britain 3/24/26 stays text while 3/4/26 becomes 3 April.
    """
    texts = {at: cell.strip() for at, cell in enumerate(cells.distinct) if isinstance(cell, str)}
    if kind == "number":
        numbers = [cell for cell in cells.distinct if isinstance(cell, int | float)]
        misread: Sequence[Cell] = (
            [one for one in numbers if abs(one) >= 1000] if all(one % 1 == 0 for one in numbers) else []
        )
        left, harm = [at for at, text in texts.items() if _FRACTION.fullmatch(text)], "lost their decimal mark"
    else:
        dates = [cell for cell in cells.distinct if isinstance(cell, date)]
        misread = [one for one in dates if one.day != one.month] if all(one.day <= 12 for one in dates) else []
        spelt = {at: found for at, text in texts.items() if (found := _DATE_AS_TEXT.match(text))}
        left = [at for at, found in spelt.items() if max(int(found[1]), int(found[3])) > 12]
        harm = "day and month swapped"
    if left and misread:
        cause = f"{quoted(texts[left[0]])} is stored as text, so others in {name}, such as {text_of(misread[0])},"
        mend = "Supply the file as the software wrote it. If you typed these cells, retype those that are text."
        raise InputError.of(f"{cause} may have {harm}.", mend, place=f"row {rows[(cells.codes == left[0]).argmax()]}")


def workbook_grids(data: bytes) -> list[SheetGrid]:
    """Every sheet of a workbook."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(_vetted(data) if data.startswith(b"PK") else data))
    titles = [found.name for found in book.sheets_metadata if found.typ == SheetTypeEnum.WorkSheet]
    # The library knows of merged cells only in .xls and .xlsx.
    is_excel = b"vnd.oasis.opendocument" not in data[:200]

    def rows(title: str) -> Sequence[Row]:
        found = book.get_sheet_by_name(title, load_merged_cells=is_excel)
        return _unmerged(found.to_python(skip_empty_area=False), found.merged_cell_ranges if is_excel else [])

    return [SheetGrid(title, cache(partial(rows, title))) for title in titles]


def _unmerged(rows: list[list[Any]], merges: Sequence[tuple[tuple[int, int], tuple[int, int]]]) -> list[list[Any]]:
    """A cell that is merged down several rows holds for each of them."""
    for (top, left), (bottom, _) in merges:
        if top < len(rows) and left < len(rows[top]) and rows[top][left] != "":
            for below in range(top + 1, min(bottom + 1, len(rows))):
                if rows[below][left] != "":
                    break
                rows[below][left] = rows[top][left]
    return rows


def _vetted(data: bytes) -> bytes:
    """Refuses what would exhaust memory, since the library unpacks everything and fills in every gap of a sheet.

    It also gives a cell that shows #DIV/0! as an empty one, so such cells are marked as text, as in a CSV export.
    """
    parts = _unpacked(data)
    sheets = {name: xml for name, xml in parts.items() if b"sheetData" in xml}
    if sum(map(_area, sheets.values())) > MOST_SHEET_CELLS:
        raise too_large(f"{MOST_SHEET_CELLS:,} cells for a workbook", "Delete stray cells far from the table.")
    if not any(b' t="e"' in xml for xml in sheets.values()):
        return data
    with zipfile.ZipFile(repacked := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content.replace(b' t="e"', b' t="str"') if name in sheets else content)
    return repacked.getvalue()


def _unpacked(data: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if not any(name.lower().endswith(_WORKBOOK_PARTS) for name in archive.namelist()):
            raise InputError.of("This is a zip archive, not a workbook.", "Unpack it and supply the folder.")
        if any(name.endswith("workbook.bin") for name in archive.namelist()):
            raise InputError.of("This is a binary Excel workbook, which prereg does not read.", "Save it as .xlsx.")
        if sum(part.file_size for part in archive.infolist()) > MOST_WORKBOOK_BYTES:
            raise too_large(f"{MOST_WORKBOOK_BYTES // MB} MB for an unpacked workbook", "Save the sheet as CSV.")
        parts = {}
        for part in archive.infolist():
            # Asking for one byte more than it admits to shows up a false size, at which the library would not stop.
            part.file_size += 1
            with archive.open(part) as stream:
                parts[part.filename] = stream.read(part.file_size)
            if len(parts[part.filename]) == part.file_size:
                raise zipfile.BadZipFile
    return parts


def _area(xml: bytes) -> int:
    rows, letters = 0, set()
    for cell in _FILLED_CELL.finditer(xml):
        letters.add(cell[1])
        rows = max(rows, int(cell[2]))
    widths = (sum((letter - 64) * 26**power for power, letter in enumerate(name[:-9:-1])) for name in letters)
    return rows * max(widths, default=0)
