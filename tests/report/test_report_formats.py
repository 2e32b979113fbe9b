import io
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from prereg.errors import InputError
from prereg.report.blocks.document import (
    Band,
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
from prereg.report.blocks.text import code, strong
from prereg.report.charts.flow import Stage, flow_panel
from prereg.report.render.html import to_fragment
from prereg.report.render.output import publish
from support.reports import HOSTILE, Page

TAGS = (
    "html head meta link title style body header main nav p h1 h2 h3 h4 a b em strong sub sup code span div ul ol li "
    "dl dt dd table caption thead tbody tr th td figure figcaption img"
)


def everywhere(words):
    blocks = [
        Heading(words),
        Paragraph(strong(words)),
        Bullets([words, code(words)], numbered=True),
        Callout("alarm", words, [words]),
        Facts([(words, words)]),
        Table(words, [words, words], [Band(words), Row([words, words])], (50, 50), note=words, landscape=True),
        Figure(words, words, [flow_panel([Stage(words, words), Stage(words, words, [(words, words)])])]),
    ]
    return Document("Test", words, blocks, words, "Interim", words)


def test_users_text_stays_text_in_the_page(extreme_files):
    page = Page(extreme_files["report.html"])
    assert HOSTILE in page.words and "49" not in page.words.split("睡眠")[0]
    assert {tag for tag, _ in page.tags} <= set(TAGS.split())
    addresses = [value for _, each in page.tags for name, value in each.items() if name in ("src", "href")]
    assert all(address.startswith(("data:", "#")) for address in addresses)
    assert b"x()" not in re.search(rb"<style>.*?</style>", extreme_files["report.html"], re.DOTALL)[0]


def test_figures_are_well_formed_files_with_safe_names(extreme_files):
    figures = {name: content for name, content in extreme_files.items() if name.endswith(".svg")}
    assert len(figures) > 5
    assert all(re.fullmatch(r"figures/report-[a-z0-9-]+\.svg", name) for name in figures)
    elements = [each for content in figures.values() for each in ElementTree.fromstring(content).iter()]
    assert {each.tag.partition("}")[2] for each in elements} <= {"svg", "title", "g", "path", "text", "tspan"}
    assert any("مجموعة $x$" in (each.text or "") for each in elements)
    assert not any(re.search("nan|inf", value) for each in elements for value in each.attrib.values())


def test_word_gets_real_headings_tables_and_described_figures(extreme, extreme_files):
    file = docx.Document(io.BytesIO(extreme_files["report.docx"]))
    assert extreme.plan.title in [each.text for each in file.paragraphs if each.style.name == "Title"]
    assert "Confirmatory results" in [each.text for each in file.paragraphs if each.style.name == "Heading 1"]
    results = next(table for table in file.tables if table.cell(0, 0).text == "Hypothesis")
    assert "BF10 = ∞" in [cell.text for cell in results.columns[2].cells]
    assert len(file.inline_shapes) == sum(name.endswith(".svg") for name in extreme_files)
    assert all(shape._inline.docPr.get("descr") for shape in file.inline_shapes)


@given(st.text(min_size=1, max_size=300))
def test_any_text_gives_a_well_formed_page_and_figure(words):
    files = publish(everywhere(words), "test", ["html", "svg", "txt"]).files
    assert {tag for tag, _ in Page(files["test.html"]).tags} <= set(TAGS.split())
    assert all(ElementTree.fromstring(content) is not None for name, content in files.items() if name.endswith("svg"))
    assert b"\x1b" not in files["test.txt"]


def test_control_characters_and_markup_survive_word_pdf_and_png(pdf_pages):
    output = publish(everywhere(f"\x00\x1b\ufffe{HOSTILE} مرحبا"), "test", ["docx", "pdf", "png"])
    file = docx.Document(io.BytesIO(output.files["test.docx"]))
    assert HOSTILE in file.tables[-1].cell(2, 1).text
    assert all(section.header.paragraphs[0].text == "INTERIM" for section in file.sections)
    picture = Image.open(io.BytesIO(next(content for name, content in output.files.items() if name.endswith("png"))))
    assert picture.width > 1200
    if sys.platform == "win32" and not Path("C:/Windows/Fonts/arial.ttf").exists():
        pytest.skip("this system has none of Windows' fonts, as under Wine, so no text is drawn")
    assert picture.convert("L").getextrema()[0] < 60
    assert all("<script>x()</script>" in page for page in pdf_pages(output))


def test_a_fragment_has_no_page_around_it():
    page = Page(to_fragment(everywhere(HOSTILE).blocks).encode())
    assert not {"html", "body", "script"} & {tag for tag, _ in page.tags}


def test_an_unknown_format_is_refused_with_a_mend():
    with pytest.raises(InputError, match="Did you mean docx"):
        publish(everywhere("a"), "test", ["doc"])


WITHOUT_PANGO = """
import sys, cffi
def missing(*arguments, **options): raise OSError("cannot load library")
cffi.FFI.dlopen = missing
from prereg.report.blocks.document import Document
from prereg.report.render.output import publish
sys.modules["platform"].freedesktop_os_release = lambda: {"ID": "linuxmint", "ID_LIKE": "ubuntu debian"}
output = publish(Document("Test", "Title", []), "test", ["pdf"])
print(*output.files, *output.notes, file=sys.stderr)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="stands in for a Linux system")
def test_without_pango_the_page_is_written_and_the_note_says_what_to_install():
    done = subprocess.run([sys.executable, "-c", "import platform" + WITHOUT_PANGO], capture_output=True, text=True)
    assert done.stdout == ""
    assert done.stderr.startswith("test.html No PDF was written") and "sudo apt install libpango" in done.stderr


def test_what_the_terminal_shares_imports_nothing_heavy():
    script = "import sys; from prereg.report.blocks import document, evidence_words, verdicts; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "jinja2", "weasyprint", "docx"} & set(loaded)


def test_text_longer_than_a_page_loses_no_word(pdf_pages):
    long = " ".join(f"w{place}" for place in range(1500))
    blocks = [Facts([("Label", long)]), Table("Long", ["a", "b"], [Row(["a", long])], (70, 30))]
    printed = " ".join(pdf_pages(publish(Document("Test", "Title", blocks), "test", ["pdf"]))).split()
    assert all(printed.count(word) == 2 for word in long.split()[::7])
