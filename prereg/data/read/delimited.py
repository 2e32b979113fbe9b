"""CSV and its relatives. The delimiter is the one under which the declared columns appear."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, tee
from typing import TYPE_CHECKING

from prereg.data.read.account import COMMENT
from prereg.data.read.bulk import cut_in_bulk
from prereg.data.read.grid import cut_rows
from prereg.data.read.layout import Layout, MisfitError, locate
from prereg.data.read.limits import MB, MOST_FILE_BYTES
from prereg.data.read.pcibex import with_header
from prereg.data.read.quotes import QuotedRows, ends_like_psychopy
from prereg.data.read.row_names import with_row_names
from prereg.data.read.sheet import Sheet
from prereg.data.read.template_rows import Recorded
from prereg.data.read.words import MADE_UP
from prereg.errors import InputError
from prereg.plan.columns import MOST_COLUMNS, TableSpec

if TYPE_CHECKING:
    from _csv import Reader

_MOST_HEAD_LINES = 2000
_UNDIVIDED = "\x1f"
_DELIMITER_HINT = re.compile(rb'"?sep=[^\r\n]"?(\r*\n|\r)')
_COMMENT = re.compile(rb"#([ #\r\n]|$)")
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")


def as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, bool]:
    """The text of a file in UTF-8, and whether it was assumed to be in Windows-1252.

    Only Unicode is detected: among code pages, the few words of a data file leave a detector guessing.
    """
    if data.isascii() and b"\0" not in data:  # Spares most runs the import.
        return data, False
    import chardet

    found = chardet.detect(data, max_bytes=len(data), include_encodings=_UNICODE, no_match_encoding=None)
    known = found["encoding"] or encoding
    try:
        text = data.decode(known or "cp1252").encode()
    except UnicodeError:
        cause = "This is not text in a known encoding, nor another format that can be read."
        raise InputError.of(cause, "Save it as CSV UTF-8, or set the key encoding (mac_roman for a Mac's).") from None
    if b"\0" in text:
        raise InputError.of("This holds NUL bytes, so it is damaged or is not text.", "Export it again, as CSV.")
    return text, not known


def text_grids(text: bytes, in_bulk: bool, by_name: bool) -> list["TextGrid"]:
    """Commas and spaces come last, because they also occur inside the cells of files with other delimiters."""
    # Neither Excel's `sep=;` line nor the doubled return that Python writes on Windows may count among `header_rows`.
    if hint := _DELIMITER_HINT.match(text):
        text = text[hint.end() :]
    if b"\r\r\n" in text[:MB]:
        text = text.replace(b"\r\r\n", b"\r\n")
    if by_name and (named := with_header(text)):
        return [_without_comments(TextGrid(named, ",", in_bulk), any_width=True)]
    marks = [*(mark for mark in "\t;|, " if text.find(mark.encode(), 0, MB) >= 0), _UNDIVIDED]
    grids = [TextGrid(text, mark, in_bulk) for mark in marks]
    # A text with comments is also tried as it is, since NumPy writes its header as one.
    return [*map(_without_comments, grids), *grids] if _COMMENT.match(text) else grids


def _without_comments(grid: "TextGrid", any_width: bool = False) -> "TextGrid":
    """PCIbex puts comments before each participant. A line as wide as a row is a row, since # may be a stimulus."""

    def cells(line: bytes) -> int:
        return len(next(grid.rows([line.decode()]), ()))

    lines = grid.text.splitlines()
    width = cells(next((line for line in lines if line and not _COMMENT.match(line)), b""))
    by_width = width != 1 and grid.delimiter != " " and not any_width
    comments = {at for at, line in enumerate(lines) if _COMMENT.match(line) and not (by_width and cells(line) >= width)}
    text = b"".join(b"\n" if at in comments else line + b"\n" for at, line in enumerate(lines))
    return replace(grid, text=text, comments=[at + 1 for at in sorted(comments)])


@dataclass(frozen=True)
class TextGrid:
    """A text file, as split by one delimiter."""

    text: bytes
    delimiter: str
    in_bulk: bool
    comments: Sequence[int] = ()
    """The lines that were comments, and are blank in `text`."""
    encoding_assumed: bool = False
    title = None

    def _lines(self) -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(self.text), encoding="utf-8", newline="")

    def rows(self, lines: Iterable[str]) -> "Reader":
        """The cells of some lines, under this delimiter."""
        csv.field_size_limit(MOST_FILE_BYTES)
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)

    def head(self) -> Iterator[list[str]]:
        """The rows from the top. Those of a file like PsychoPy's end at one whose quotation marks are in doubt."""
        rows = self.rows(source := self._lines())
        first = next(rows, [])
        yield first
        if len(first) < 3 or first[-1] or not all(first[:-1]) or b'"' not in self.text:
            yield from rows
            return
        lines = list(islice(source, _MOST_HEAD_LINES))
        like_psychopy = ends_like_psychopy(first, lines, self.delimiter)
        with suppress(InputError):
            yield from QuotedRows(self.delimiter, len(first), (), like_psychopy).read(lines, 2)

    def locate(self, spec: TableSpec) -> Layout:
        """Where the declared columns are, if this delimiter is the right one."""
        head, again = tee(self.head())
        layout = locate(head, spec, spec.header_rows)
        if layout.header:
            around = islice(self._lines(), layout.start - 1, layout.start + 1) if b'"' in self.text else [""]
            quoted = all(line.startswith('"') for line in around)
            layout = with_row_names(layout, islice(again, layout.start, None), spec, quoted=quoted)
        if self.delimiter != _UNDIVIDED and not self._divides(layout, spec):
            raise MisfitError.of("The declared columns are not in this file.", "Check their from keys.")
        return layout

    def _divides(self, layout: Layout, spec: TableSpec) -> bool:
        """Whether this mark parts the columns, rather than lying inside the cells of a single one."""
        if layout.width == 1 or (len(layout.header) == 1 and max(layout.positions.values()) == 0):
            return False
        if self.delimiter == " ":
            below = islice(filter(None, self.head()), layout.start, layout.start + 5)
            names = sum(map(bool, layout.header)) + (layout.header[:1] == [""])
            return not layout.header or all(names in (sum(map(bool, row)), len(row)) for row in below)
        pairs = self.delimiter == "," and not layout.header and max(layout.positions.values()) == 0
        if pairs and re.fullmatch(rb"(-?\d+(,\d+)?(\s+|$))+", self.text[:2000].rstrip(b"-,")):
            if spec.decimal is None:
                mend = "Set decimal: comma for one column, or decimal: point for two."
                raise InputError.of("These rows could be one column with decimal commas, or two columns.", mend)
            return spec.decimal == "point"
        return True

    def cut(self, layout: Layout, spec: TableSpec, recorded: Recorded) -> Sheet:
        """The declared columns of the rows below the header."""
        reader = self.rows(lines := self._lines())
        list(islice(reader, layout.start))  # A quoted header may run over several lines.
        sheet = self._cut_in_bulk(reader.line_num, layout, spec) if self.in_bulk else None
        sheet = sheet or self._cut_by_row(lines, layout, spec, recorded)
        passed_over, comments = sheet.passed_over, set(self.comments)
        if comments:
            others = {why: [row for row in rows if row not in comments] for why, rows in passed_over.items()}
            passed_over = {COMMENT: self.comments, **others}
        mark = MADE_UP.encode()
        made_up = self.text.count(mark) if mark in self.text[:MB] or mark in self.text[-MB:] else 0
        sheet = replace(sheet, delimiter=self.delimiter, encoding_assumed=self.encoding_assumed)
        return replace(sheet, passed_over=passed_over, made_up=made_up)

    def _cut_in_bulk(self, header_lines: int, layout: Layout, spec: TableSpec) -> Sheet | None:
        start = len("".join(islice(lines := self._lines(), header_lines)).encode())
        width = len(next(filter(None, self.rows(lines)), ()))
        return cut_in_bulk(self.text, start, self.delimiter, width, layout, spec)

    def _cut_by_row(self, below: Iterator[str], layout: Layout, spec: TableSpec, recorded: Recorded) -> Sheet:
        rows: Iterator[list[str]] = self.rows(below)
        if b'"' in self.text:
            lines, numeric = list(below), () if layout.inner else layout.numeric_places(spec)
            like_psychopy = ends_like_psychopy(layout.header, lines, self.delimiter)
            rows = QuotedRows(self.delimiter, layout.width, numeric, like_psychopy).read(lines, layout.start + 1)
        if self.comments and not layout.header:
            layout = replace(layout, width=MOST_COLUMNS)  # Each block's comments may announce other columns.
        if self.text.endswith((b"\n", b"\r")):
            return cut_rows(rows, layout, spec, recorded)
        sheet = cut_rows(every := list(rows), layout, spec, recorded)
        if len(sheet.rows) and sheet.rows[-1] == layout.start + len(every) and _is_cut_off(every, layout):
            mend = "Delete the row if it was cut off. If it is whole, press Enter after it."
            cause = "The file ends in the middle of this row, so its last value may lack digits."
            raise InputError.of(cause, mend, place=f"row {sheet.rows[-1]}")
        return sheet


def _is_cut_off(rows: Sequence[Sequence[str]], layout: Layout) -> bool:
    """Whether the last row alone is short, and stops in a declared cell, as after a crash or a broken download."""
    *above, last = filter(None, rows)
    is_short = len(last) < min([layout.width, *map(len, above)]) and len(above) > 1
    return is_short and bool(last[-1]) and len(last) - 1 in layout.positions.values()
