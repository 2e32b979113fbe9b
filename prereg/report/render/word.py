"""A Word document, with real headings, tables and running heads, so that authors can lift parts into a manuscript."""

import io
from typing import Any

import docx
from docx.enum.section import WD_ORIENT
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Emu, Mm, Pt, RGBColor

from prereg.report.blocks.document import (
    SIGNS,
    Band,
    Block,
    Bullets,
    Callout,
    Document,
    Facts,
    Figure,
    Heading,
    Paragraph,
    Row,
    Table,
)
from prereg.report.blocks.svg import WHOLE_WIDTH, compose, flat, rasterise
from prereg.report.blocks.text import Words, join, shorten, strong, text, unbroken

PAGE, MARGIN = (210, 297), 20
LONGEST_UNSPLIT = 500  # A row with a longer cell may run over a page's end.
INK, BLUE, MUTED, ALARM = "1B2430", "17497A", "4A5563", "8A1C0C"
FILLS = {"plain": "F1F3F5", "good": "EDF5EF", "caution": "FDF6E4", "alarm": "FDF1EE"}
# Name: font, points, colour, bold, points before and after.
STYLES = {
    "Normal": ("Times New Roman", 11, INK, False, 0, 6),
    "Title": ("Arial", 18, INK, True, 0, 6),
    "Subtitle": ("Arial", 11, BLUE, True, 0, 4),
    "Heading 1": ("Arial", 14, BLUE, True, 16, 6),
    "Heading 2": ("Arial", 12, INK, True, 12, 4),
    "Heading 3": ("Arial", 10.5, INK, True, 8, 3),
    "Caption": ("Arial", 9, INK, False, 8, 4),
    "Quote": ("Times New Roman", 11, INK, False, 2, 8),
    "Header": ("Arial", 10, ALARM, True, 0, 0),
    "Footer": ("Arial", 8, MUTED, False, 0, 0),
    "Cell": ("Arial", 8.5, INK, False, 2, 2),
    "Note": ("Arial", 8, MUTED, False, 3, 8),
    "Reference": ("Times New Roman", 11, INK, False, 0, 4),
    "Command": ("Courier New", 8, INK, False, 2, 8),
}
PARAGRAPH_STYLES = {"body": "Normal", "note": "Note", "quote": "Quote", "command": "Command", "reference": "Reference"}
RUN_STYLES = {"sub": "subscript", "sup": "superscript", "em": "italic", "strong": "bold"}


def to_docx(document: Document, dots_per_inch: int) -> bytes:
    """The document as a Word file, whose figures have this resolution."""
    writer = _Writer(dots_per_inch)
    writer.open(document)
    for block, label in document.numbered():
        writer.add(block, label)
    saved = io.BytesIO()
    writer.file.save(saved)
    return saved.getvalue()


class _Writer:
    def __init__(self, dots_per_inch: int) -> None:
        self.file: Any = docx.Document()
        self.dots_per_inch = dots_per_inch
        self.width = PAGE[0] - 2 * MARGIN
        names = (*STYLES, "List Bullet", "List")
        self.styles = {name: _style(self.file.styles, name).style_id for name in names}

    def open(self, document: Document) -> None:
        properties = self.file.core_properties
        properties.title, properties.author, properties.comments = shorten(flat(document.title), 255), "", ""
        section = self.file.sections[0]
        self._turn(section, landscape=False)
        _write(section.header.paragraphs[0], document.mark.upper()).alignment = WD_ALIGN_PARAGRAPH.CENTER
        footer = _write(section.footer.paragraphs[0], join(" · ", (document.footer, "page ")))
        _child(footer._p, "fldSimple", instr="PAGE")
        if document.kind:
            self._paragraph(document.kind, "Subtitle")
        self._paragraph(document.title, "Title")
        if document.byline:
            self._paragraph(document.byline, "Normal")

    def add(self, block: Block, label: str) -> None:
        landscape = isinstance(block, Table) and block.landscape
        if landscape != (self.width > PAGE[0]):
            self._turn(self.file.add_section(), landscape=landscape)
        match block:
            case Heading(words, level, _, new_page):
                self._paragraph(words, f"Heading {level}").paragraph_format.page_break_before = new_page
            case Paragraph(words, kind):
                self._paragraph(words, PARAGRAPH_STYLES[kind]).paragraph_format.keep_with_next = kind == "quote"
            case Bullets(entries, numbered):
                for place, entry in enumerate(entries, start=1):
                    self._paragraph(text(f"{place}.\t" * numbered, entry), "List" if numbered else "List Bullet")
            case Callout():
                self._callout(block)
            case Facts(pairs):
                for row, (name, value) in zip(self._grid(len(pairs), (22, 78)), pairs, strict=True):
                    self._fill(row.cells[0], strong(name))
                    self._fill(row.cells[1], value)
                self._gap()
            case Table():
                self._table(block, label)
            case Figure(_, caption, panels):
                svg, width, height = compose(panels)
                scale = min(self.width / WHOLE_WIDTH, 215 / height)
                holder = self._paragraph("", "Normal")
                holder.paragraph_format.keep_with_next, holder.alignment = True, WD_ALIGN_PARAGRAPH.CENTER
                picture = io.BytesIO(rasterise(svg, self.dots_per_inch))
                shape = holder.add_run().add_picture(picture, width=Mm(width * scale))
                shape._inline.attrib.update(dict.fromkeys(("distL", "distR"), "0"))
                shape._inline.docPr.set("descr", flat(" ".join(panel.alt for panel in panels)))
                self._paragraph(text(strong(f"{label}."), " ", caption), "Caption")

    def _paragraph(self, words: Words, style: str, parent: Any = None) -> Any:
        paragraph = (parent or self.file).add_paragraph()
        paragraph._p.style = self.styles[style]  # By name, python-docx searches all styles every time.
        return _write(paragraph, words)

    def _gap(self) -> None:
        """Word joins tables that touch."""
        self._paragraph("", "Cell").paragraph_format.line_spacing = Pt(3)

    def _fill(self, cell: Any, words: Words) -> Any:
        paragraph = cell.paragraphs[0]
        paragraph._p.style = self.styles["Cell"]
        return _write(paragraph, words)

    def _grid(self, rows: int, shares: tuple[float, ...], rules: tuple[str, ...] = (), weight: int = 6) -> list[Any]:
        table = self.file.add_table(0, len(shares))
        table.autofit = False
        borders = OxmlElement("w:tblBorders")
        table._tbl.tblPr.find(qn("w:tblLayout")).addprevious(borders)
        table._tbl.tblPr.find(qn("w:tblLayout")).addnext(margins := OxmlElement("w:tblCellMar"))
        for side in ("left", "right"):
            _child(margins, side, w="60", type="dxa")
        for side in rules:
            faint = side == "insideH"
            _child(borders, side, val="single", sz=str(2 if faint else weight), color="C9CFD6" if faint else INK)
        for column, share in zip(table.columns, shares, strict=True):
            column.width = Emu(int(Mm(self.width) * share / sum(shares)))
        return [table.add_row() for _ in range(rows)]

    def _callout(self, callout: Callout) -> None:
        alarm = callout.tone == "alarm"
        rows = self._grid(1 + bool(callout.lines), (1,), ("top", "left", "bottom", "right"), 18 if alarm else 4)
        _shade(rows[0].cells[0], ALARM if alarm else FILLS[callout.tone])
        title = self._fill(rows[0].cells[0], strong(text(SIGNS[callout.tone], " ", callout.title)))
        title.paragraph_format.keep_with_next = True
        for run in title.runs:
            run.font.size, run.font.color.rgb = Pt(12), RGBColor.from_string("FFFFFF" if alarm else INK)
        if callout.lines:
            _shade(cell := rows[1].cells[0], FILLS[callout.tone])
            self._fill(cell, callout.lines[0])
            for line in callout.lines[1:]:
                self._paragraph(line, "Cell", cell)
        self._gap()

    def _table(self, table: Table, label: str) -> None:
        if label:
            caption = self._paragraph(text(strong(f"{label}."), " ", table.caption), "Caption")
            caption.paragraph_format.keep_with_next = True
        content: list[Row | Band] = [Row([strong(name) for name in table.header]), *table.rows]
        rows = self._grid(len(content), tuple(table.shares()), ("top", "bottom", "insideH"))
        short = len(rows) < 10 and not table.widths
        _child(rows[0]._tr.get_or_add_trPr(), "tblHeader")
        for row, entry in zip(rows, content, strict=True):
            cells = row.cells
            if isinstance(entry, Band) or max(len(str(words)) for words in entry.cells) <= LONGEST_UNSPLIT:
                _child(row._tr.get_or_add_trPr(), "cantSplit")
            if isinstance(entry, Band):
                _shade(merged := cells[0].merge(cells[-1]), FILLS["plain"])
                self._fill(merged, strong(entry.words)).paragraph_format.keep_with_next = True
                continue
            for column, (cell, words) in enumerate(zip(cells, entry.cells, strict=True)):
                paragraph = self._fill(cell, words)
                if column in table.figures:
                    paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
                if entry.tone != "plain":
                    _shade(cell, FILLS[entry.tone])
                if row is rows[0] or (bool(table.note) if row is rows[-1] else short):
                    paragraph.paragraph_format.keep_with_next = True
        if table.note:
            self._paragraph(table.note, "Note")
        else:
            self._gap()

    def _turn(self, section: Any, *, landscape: bool) -> None:
        width, height = PAGE[::-1] if landscape else PAGE
        section.orientation = WD_ORIENT.LANDSCAPE if landscape else WD_ORIENT.PORTRAIT
        section.page_width, section.page_height = Mm(width), Mm(height)
        section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Mm(MARGIN)
        self.width = width - 2 * MARGIN


def _style(styles: Any, name: str) -> Any:
    if name not in styles:
        styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
    style = styles[name]
    if name in STYLES:
        family, points, colour, bold, before, after = STYLES[name]
        # The template's theme fonts, letter spacing and rules would outrank these.
        for inherited in style.element.xpath("w:rPr | w:pPr/w:pBdr"):
            inherited.getparent().remove(inherited)
        style.font.name, style.font.size, style.font.bold = family, Pt(points), bold
        style.font.color.rgb = RGBColor.from_string(colour)
        style.paragraph_format.space_before, style.paragraph_format.space_after = Pt(before), Pt(after)
        style.paragraph_format.line_spacing = 1.1 if name == "Normal" else 1
        if name == "Quote":
            style.paragraph_format.left_indent = Mm(6)
        if name == "Reference":
            style.paragraph_format.left_indent, style.paragraph_format.first_line_indent = Mm(12), Mm(-12)
    return style


def _write(paragraph: Any, words: Words) -> Any:
    for each, style in text(words).runs:
        run = paragraph.add_run(unbroken(each))
        if style == "code":
            run.font.name, run.font.size = "Courier New", Pt(8)
        elif style in RUN_STYLES:
            setattr(run.font, RUN_STYLES[style], True)
    return paragraph


def _shade(cell: Any, colour: str) -> None:
    _child(cell._tc.get_or_add_tcPr(), "shd", val="clear", color="auto", fill=colour)


def _child(parent: Any, tag: str, **attributes: str) -> None:
    parent.append(OxmlElement(f"w:{tag}", {qn(f"w:{name}"): value for name, value in attributes.items()}))
