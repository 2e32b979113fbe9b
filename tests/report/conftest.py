import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

from prereg.report.documents.stage2 import stage2_report
from support import reports as report_studies


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    script = Path(__file__).resolve().parents[2] / "reports" / "make_sample.py"
    return runpy.run_path(str(script))["conduct"](tmp_path_factory.mktemp("sample"))


@pytest.fixture(scope="session")
def extreme(tmp_path_factory):
    return report_studies.extreme(tmp_path_factory.mktemp("extreme"))


@pytest.fixture(scope="session")
def wayward(tmp_path_factory):
    return report_studies.wayward(tmp_path_factory.mktemp("wayward"))


@pytest.fixture(scope="session")
def extreme_files(extreme):
    return stage2_report(extreme, ("html", "docx", "json", "txt", "svg")).files


@pytest.fixture
def pdf_pages(tmp_path):
    """Prints a report, and gives the text of each page."""

    def pages(output):
        if output.notes or not shutil.which("pdftotext"):
            pytest.skip("needs Pango, and pdftotext from Poppler")
        (path := tmp_path / "printed.pdf").write_bytes(next(v for k, v in output.files.items() if k.endswith(".pdf")))
        return (
            subprocess.run(["pdftotext", path, "-"], capture_output=True, check=True).stdout.decode().split("\f")[:-1]
        )

    return pages
