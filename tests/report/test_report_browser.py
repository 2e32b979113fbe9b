import shutil

import pytest

from prereg.report.documents.stage1 import stage1_report
from prereg.report.documents.stage2 import stage2_report

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
PHONE = {"width": 360, "height": 740}


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_pages_fit_a_phone_show_their_figures_and_fetch_nothing(tmp_path, sample, wayward, extreme, extreme_files):
    pages = [
        extreme_files["report.html"],
        *(stage2_report(each, ["html"]).files["report.html"] for each in (sample, wayward)),
        *(stage1_report(each.plan, formats=["html"]).files["stage1.html"] for each in (sample, extreme)),
    ]
    with playwright.sync_playwright() as driver, driver.chromium.launch(executable_path=CHROMIUM) as browser:
        tab, requests, complaints = browser.new_page(viewport=PHONE, offline=True), [], []
        tab.on("request", lambda request: requests.append(request.url))
        tab.on("console", lambda message: complaints.append(message.text))
        for place, html in enumerate(pages):
            (path := tmp_path / f"{place}.html").write_bytes(html)
            requests.clear()
            tab.goto(path.as_uri())
            assert tab.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
            assert tab.evaluate("[...document.images].every(each => each.naturalWidth && each.alt && each.width > 300)")
            assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
            assert complaints == []
