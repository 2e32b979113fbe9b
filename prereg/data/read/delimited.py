"""CSV and its relatives. The delimiter is the one under which the declared columns appear."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from itertools import count, islice, pairwise
from typing import Any

import numpy as np

from prereg.data.read.account import BLANK, COMMENT, END_MARK, HEADER
from prereg.data.read.grid import GORILLA_END, SUMMARY, cut_rows
from prereg.data.read.layout import Layout, MisfitError, locate
from prereg.data.read.limits import MB, MOST_FILE_BYTES
from prereg.data.read.pcibex import with_header
from prereg.data.read.quotes import QuotedRows, ends_like_psychopy
from prereg.data.read.row_names import with_row_names
from prereg.data.read.sheet import Sheet, Strings, flags_of
from prereg.data.read.words import MADE_UP
from prereg.errors import InputError
from prereg.plan.columns import MOST_COLUMNS, TableSpec

ARROW_PAYS_FROM_BYTES = 1 * MB
_MOST_HEAD_LINES = 2000
_UNDIVIDED = "\x1f"
_DELIMITER_HINT = re.compile(rb'"?sep=[^\r\n]"?(\r*\n|\r)')
_COMMENT = re.compile(rb"#([ #\r\n]|$)")
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def as_utf8(data: bytes, encoding: str | None) -> bytes:
    """The text of a file in UTF-8. `encoding` applies only to text that does not show itself to be Unicode."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = None
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\0" not in data and (data.isascii() or data.decode(errors="replace").encode() == data):
        return data
    from charset_normalizer import from_bytes

    # Short rows of data look like noise to it, so nothing is turned down for that.
    best = from_bytes(data, cp_isolation=[encoding] if encoding else _ENCODINGS, threshold=100.0).best()
    if best and "\0" in str(best):
        raise InputError.of("This holds NUL bytes, so it is damaged or is not text.", "Export it again, as CSV.")
    if best is None:
        mend = "Save it as CSV UTF-8, or set the key encoding."
        raise InputError.of("This is not text in a known encoding, nor another format that can be read.", mend)
    return str(best).lstrip("\ufeff").encode()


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
    title = None

    def _lines(self, offset: int = 0) -> io.TextIOWrapper:
        stream = io.BytesIO(self.text)
        stream.seek(offset)
        return io.TextIOWrapper(stream, encoding="utf-8", newline="")

    def rows(self, lines: Iterable[str]) -> Iterator[list[str]]:
        """The cells of some lines, under this delimiter."""
        csv.field_size_limit(MOST_FILE_BYTES)
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)

    def head(self) -> Iterator[list[str]]:
        """The rows from the top. Those of a file like PsychoPy's end at one whose quotation marks are in doubt."""
        rows = self.rows(self._lines())
        first = next(rows, [])
        yield first
        if len(first) < 3 or first[-1] or not all(first[:-1]) or b'"' not in self.text:
            yield from rows
            return
        lines = list(islice(self._lines(), 1, _MOST_HEAD_LINES))
        with suppress(csv.Error):
            yield from QuotedRows(
                self.delimiter, len(first), (), ends_like_psychopy(first, lines, self.delimiter)
            ).read(lines)

    def locate(self, spec: TableSpec) -> Layout:
        """Where the declared columns are, if this delimiter is the right one."""
        layout = locate(self.head(), spec, spec.header_rows)
        if layout.header:
            below = islice(self.head(), layout.start, None)
            lines = islice(self._lines(), layout.start - 1, layout.start + 1)
            layout = with_row_names(layout, below, spec, quoted=all(line.startswith('"') for line in lines))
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

    def cut(self, layout: Layout, spec: TableSpec) -> Sheet:
        """The declared columns of the rows below the header."""
        offset = self._offset(layout.start)
        sheet = self._cut_with_arrow(offset, layout, spec) if self.in_bulk else None
        sheet = sheet or self._cut_by_row(offset, layout, spec)
        passed_over, comments = sheet.passed_over, set(self.comments)
        if comments:
            others = {why: [row for row in rows if row not in comments] for why, rows in passed_over.items()}
            passed_over = {COMMENT: self.comments, **others}
        made_up = self.text.count(MADE_UP.encode()) if MADE_UP.encode() in self.text[:MB] + self.text[-MB:] else 0
        return replace(sheet, delimiter=self.delimiter, passed_over=passed_over, made_up=made_up)

    def _offset(self, rows: int) -> int:
        """Where the data start. A quoted header may run over several lines."""
        lengths: list[int] = []

        def measured() -> Iterator[str]:
            for line in self._lines():
                lengths.append(len(line.encode()))
                yield line

        list(islice(self.rows(measured()), rows))
        return sum(lengths)

    def _cut_by_row(self, offset: int, layout: Layout, spec: TableSpec) -> Sheet:
        numbers = count(layout.start + 1)
        rows = self.rows(self._lines(offset))
        if b'"' in self.text:
            places = [place for name, place in layout.positions.items() if spec.columns[name].kind == "number"]
            lines = list(self._lines(offset))
            like_psychopy = ends_like_psychopy(layout.header, lines, self.delimiter)
            rows = QuotedRows(self.delimiter, layout.width, () if layout.inner else places, like_psychopy).read(lines)
        if self.comments and not layout.header:
            layout = replace(layout, width=MOST_COLUMNS)  # Each block's comments may announce other columns.
        try:
            return cut_rows((row for row, _ in zip(rows, numbers, strict=False)), layout, spec)
        except csv.Error:
            mend = 'Close it, or put the cell in quotes and double those inside it ("").'
            raise InputError.of("A quotation mark is out of place.", mend, place=f"row {next(numbers)}") from None

    def _cut_with_arrow(self, offset: int, layout: Layout, spec: TableSpec) -> Sheet | None:
        """The same as by row, but far quicker. Anything irregular gives `None`."""
        import pyarrow as pa

        quotes = b'"' in self.text
        if self.delimiter == " " or (quotes and f'{self.delimiter} "'.encode() in self.text):
            return None
        last_lines = self.text[-4000:].rstrip().splitlines()[-3:]
        labels = [line.decode(errors="ignore").partition(self.delimiter)[0].strip('" ') for line in last_lines]
        if any(map(SUMMARY.fullmatch, labels)):
            return None
        is_marked = last_lines and last_lines[-1].strip(f'" {self.delimiter}'.encode()) == GORILLA_END.encode()
        end = self.text.rindex(last_lines[-1]) if is_marked else len(self.text)
        body = pa.py_buffer(self.text)[offset:end]
        width = len(next(filter(None, self.rows(self._lines(offset))), ()))
        surplus = range(layout.width, width)
        if width <= max(layout.positions.values()):
            return None
        numbers = {place for name, place in layout.positions.items() if spec.columns[name].kind == "number"}
        few = {*layout.positions.values(), *surplus} - numbers
        try:
            table = self._parse(body, width, numbers, few, quotes)
        except pa.ArrowInvalid:
            return None
        if any(table[str(place)].null_count < len(table) for place in surplus):
            return None
        # Arrow lets a stray quotation mark swallow the rows that follow it.
        if quotes and not self._quotes_enclose_cells(offset, end):
            return None
        if quotes and self.text.count(b"\n", offset, end) > len(table) and self._may_swallow(offset, width):
            return None
        rows = np.arange(layout.start + 1, layout.start + 1 + len(table))
        passed_over = {HEADER: list(range(1, layout.start + 1))}
        passed_over[END_MARK] = [layout.start + len(table) + 1] * (end < len(self.text))
        if all(column.null_count for column in table.columns):
            filled = _any_present(self._parse(body, width, range(width), (), quotes))
            passed_over[BLANK] = rows[~flags_of(filled)].tolist()
            table, rows = table.filter(filled), rows[flags_of(filled)]
        columns = {name: Strings(table[str(place)].chunks) for name, place in layout.positions.items()}
        return Sheet(rows, columns, passed_over=passed_over)

    def _may_swallow(self, offset: int, width: int) -> bool:
        """Whether a line that leaves a quote open, and the next, both have enough delimiters to be whole rows."""
        mark = self.delimiter.encode()
        return any(
            line.count(b'"') % 2 and min(line.count(mark), following.count(mark)) >= width - 1
            for line, following in pairwise(self.text[offset:].splitlines())
        )

    def _quotes_enclose_cells(self, start: int, end: int) -> bool:
        """Whether every mark that opens comes at the start of a cell, and every one that closes at its end."""
        text, is_edge, seen = np.frombuffer(self.text, np.uint8), np.zeros(256, bool), 0
        is_edge[list(f'\r\n"{self.delimiter}'.encode())] = True
        for block in range(start, end, MB):
            marks = np.flatnonzero(text[block : min(block + MB, end)] == ord('"')) + block
            before, after = marks[seen % 2 :: 2] - 1, marks[1 - seen % 2 :: 2] + 1
            if not (is_edge[text[before[before >= 0]]].all() and is_edge[text[after[after < end]]].all()):
                return False
            seen += len(marks)
        return seen % 2 == 0

    def _parse(self, body: Any, width: int, plain: Iterable[int], coded: Iterable[int], quotes: bool) -> Any:
        """Reads some columns as text; `coded` ones, which repeat a few values, with each of those stored once."""
        import pyarrow as pa
        from pyarrow import csv as arrow_csv

        types = dict.fromkeys(map(str, plain), pa.string())
        types |= dict.fromkeys(map(str, coded), pa.dictionary(pa.int32(), pa.string()))
        return arrow_csv.read_csv(
            pa.BufferReader(body),
            arrow_csv.ReadOptions(column_names=list(map(str, range(width))), use_threads=len(body) > MB),
            arrow_csv.ParseOptions(delimiter=self.delimiter, newlines_in_values=quotes, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                check_utf8=False,
                column_types=types,
                include_columns=list(types),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )


def _any_present(table: Any) -> Any:
    import pyarrow.compute as pc

    return reduce(pc.or_, (column.is_valid() for column in table.columns)).combine_chunks()
