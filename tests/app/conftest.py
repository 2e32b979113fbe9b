import importlib.util

import pytest

import prereg
from support.browsing import CHROMIUM, LAPTOP, User, serving


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not CHROMIUM:
        pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver, driver.chromium.launch(executable_path=CHROMIUM) as launched:
        yield launched


@pytest.fixture
def visit(browser):
    """Opens an address in a new window. Where axe-core is installed, it checks each screen that is looked at."""
    axe = None
    if importlib.util.find_spec("axe_playwright_python"):
        from axe_playwright_python.sync_playwright import Axe

        axe = Axe()
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:

        def opened(address, size=LAPTOP):
            page = context.new_page()
            page.set_viewport_size(size)
            return User(page, address, axe)

        yield opened


@pytest.fixture
def user(visit, tmp_path):
    """At the application, started on the empty folder `lab`."""
    (tmp_path / "lab").mkdir()
    with serving(tmp_path / "lab") as address:
        yield visit(address)


SMALL_PLAN = """\
format: 1
title: A small study (simulated)
data:
  participant: id
  columns: {id: {type: text}, score: {type: number}}
hypotheses:
  - id: H1
    test: {type: one_sample, outcome: score, units: standardized}
    h1: {family: cauchy, scale: 0.707}   # the usual one
evidence: {h1: 3, h0: 3}
stopping: {design: fixed, n: 12}
"""
SCORES = (1.2, 0.4, 2.2, -0.3, 1.1, 0.9, 1.7, -0.6, 0.8, 1.5, 0.1, 0.2)


@pytest.fixture
def small_study():
    """Writes a plan in a folder. With `people`, it is locked and run on so many."""

    def made(folder, people=None, text=SMALL_PLAN):
        (folder / "data").mkdir(parents=True)
        (folder / "plan.yaml").write_text(text, encoding="utf-8")
        study = prereg.Study(folder / "plan.yaml")
        if people is not None:
            study.lock()
        for number, score in enumerate(SCORES[: people or 0], start=1):
            (folder / "data" / f"p{number}.csv").write_text(f"id,score\np{number},{score}\n")
        if people:
            study.run(folder / "data")
        return study

    made.text = SMALL_PLAN
    return made
