"""Drives `prereg app` in Chromium, by what a user sees. PREREG_SCREENSHOTS names a folder for pictures."""

import contextlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
LAPTOP, PHONE = {"width": 1280, "height": 680}, {"width": 360, "height": 740}


@contextlib.contextmanager
def serving(*arguments):
    """Gives the address."""
    command = [sys.executable, "-m", "prereg", "app", "--no-browser", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


class User:
    def __init__(self, page, address, axe=None):
        self.page, self.address, self.axe = page, address, axe
        self.complaints = []
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("console", lambda message: "status of 4" in message.text or self.complaints.append(message.text))
        page.on("request", lambda sent: sent.url.startswith((address, "data:")) or self.complaints.append(sent.url))
        page.goto(address)

    def waits(self):
        """Until everything is saved and worked out."""
        self.page.wait_for_load_state()
        self.page.locator("#page:not(:has([data-busy])):not(:has(#saved:text('Saving')))").wait_for()

    def clicks(self, name, role="button", inside=None):
        (inside or self.page).get_by_role(role, name=name).first.click()
        self.waits()

    def opens(self, name):
        self.clicks(name, "link", self.page.get_by_role("navigation", name="This study"))

    def unfolds(self, words, inside=None):
        (inside or self.page).locator("summary", has_text=words).last.click()

    def field(self, label, inside=None):
        return (inside or self.page).get_by_label(label, exact=True).locator("visible=true").first

    def types(self, label, words, inside=None):
        self.field(label, inside).fill(words)
        self.field(label, inside).blur()
        self.waits()

    def chooses(self, label, option, inside=None):
        self.field(label, inside).select_option(label=option)
        self.waits()

    def ticks(self, label, checked=True, inside=None):
        (inside or self.page).get_by_role("checkbox", name=label).first.set_checked(checked)
        self.waits()

    def adds_files(self, paths, label="Choose files"):
        with self.page.expect_navigation():
            self.page.get_by_label(label).set_input_files(paths)
        self.waits()

    def part(self, name):
        return self.page.get_by_role("group", name=name, exact=True)

    def sees(self, words):
        self.page.get_by_text(words).locator("visible=true").first.wait_for()

    @property
    def reads(self):
        self.waits()
        return self.page.locator("main").inner_text()

    def looks_at(self, name, *, is_document=False):
        """The screen must fit the window, spell no command, and be usable with a screen reader."""
        words = self.reads
        if folder := os.environ.get("PREREG_SCREENSHOTS"):
            self.page.evaluate("scrollTo(0, 0)")
            self.page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name
        assert is_document or " --" not in words, name
        if self.axe:
            found = self.axe.run(self.page).response["violations"]
            serious = [
                (each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")
            ]
            assert serious == [], name
        assert self.complaints == [], name
