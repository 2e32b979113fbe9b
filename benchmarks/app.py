"""The browser application over HTTP: the slowest of five answers, on the demo's study with its data as the pilot."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import urlencode

import prereg
from benchmarks.harness import Row

PAGE, REDRAW = 0.2, 0.5
SECTIONS = ("plan/about", "plan/data", "plan/steps", "plan/hypotheses", "plan/size", "text", "read-back")


class Browser:
    def __init__(self, address: str) -> None:
        self.address = address
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(self, page: str, form: dict[str, str] | None = None, *, until_drawn: bool = False) -> str:
        headers = {"Origin": self.address.rsplit("/", 2)[0]}
        request = urllib.request.Request(self.address + page, form and urlencode(form).encode(), headers)
        answer = self.opener.open(request).read().decode()
        while until_drawn and "data-busy" in answer:
            again = urllib.request.Request(self.address + page, headers={"Prereg-Waiting": "yes"})
            answer = self.opener.open(again).read().decode()
        return str(answer)

    def slowest(self, page: str) -> float:
        """The first answer counts too, though its job is then still running."""
        seconds = max(_timed(lambda: self.ask(page)) for _ in range(5))
        self.ask(page, until_drawn=True)
        return seconds

    def moving(self, page: str, path: list[str | int], values: tuple[float, ...]) -> float:
        """From sending the change to having the new chart."""
        answers = [self.ask(page, until_drawn=True)]

        def move(value: float) -> None:
            version = re.findall('data-version="(.+?)"', answers[-1])[0]
            form = {"path": json.dumps(path), "action": "set", "value": str(value), "version": version}
            answers.append(self.ask(page, form, until_drawn=True))

        seconds = max(_timed(lambda value=value: move(value)) for value in values)
        assert len({tuple(re.findall('<img src="(.+?)"', each)) for each in answers}) == len(answers), "not redrawn"
        return seconds


def _timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _large_plan() -> str:
    """300 items, scored as 30 scales, and 40 hypotheses."""
    lines = ["format: 1", "title: Large", "data:", "  columns:", "    g: {type: category, levels: [a, b]}"]
    lines += [f"    x{item}: {{type: number, min: 1, max: 7}}" for item in range(300)]
    lines += ["steps:"]
    for scale in range(30):
        items = ", ".join(f"x{item}" for item in range(10 * scale, 10 * scale + 10))
        lines += [f"  - {{do: score, name: s{scale}, items: [{items}], method: mean}}"]
    lines += ["hypotheses:"]
    for number in range(40):
        test = f"{{type: two_groups, outcome: s{number % 30}, group: g, levels: [a, b], units: standardized}}"
        lines += [f"  - {{id: H{number}, test: {test}, h1: {{family: cauchy, scale: 0.7}}}}"]
    return "\n".join([*lines, "evidence: {h1: 10, h0: 10}", "stopping: {design: fixed, n: 100}"])


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        lab = Path(name)
        prereg.demo(lab / "done")
        shutil.copytree(lab / "done" / "data", lab / "draft" / "pilot")
        shutil.copy(lab / "done" / "plan.yaml", lab / "draft")
        simple = ("two_groups", "paired", "correlation", "binomial")
        for template in simple:
            prereg.init(lab / template / "plan.yaml", template=template)
        (lab / "large").mkdir()
        (lab / "large" / "plan.yaml").write_text(_large_plan())
        command = [sys.executable, "-m", "prereg", "app", name, "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
            try:
                yield from _rows(Browser(server.stdout.readline().strip()), simple)
            finally:
                server.terminate()


def _rows(browser: Browser, simple: tuple[str, ...]) -> Iterator[Row]:
    browser.ask("", until_drawn=True)
    yield Row("The list of studies", browser.slowest(""), "Budget", PAGE, 1)
    planning = max(browser.slowest(f"{page}?study=draft/plan.yaml") for page in SECTIONS)
    yield Row("The slowest page of the plan", planning, "Budget", PAGE, 1)
    later = max(browser.slowest(f"{page}?study=done/plan.yaml") for page in ("status", "preview", "changes", "share"))
    yield Row("The slowest page of a finished study", later, "Budget", PAGE, 1)
    widths = browser.moving(
        "plan/hypotheses?study=draft/plan.yaml&item=1", ["hypotheses", 1, "h1", "sd"], (20, 30, 50, 60, 70)
    )
    yield Row("A prior is moved", widths, "Budget", REDRAW, 1)
    thresholds = (
        browser.moving(f"plan/size?study={name}/plan.yaml", ["evidence", "h1"], (3, 5, 7, 20, 30)) for name in simple
    )
    yield Row("A threshold is moved, in the slowest of four simple tests", max(thresholds), "Budget", REDRAW, 1)
    large = "plan/hypotheses?study=large/plan.yaml"
    yield Row(
        "A hypothesis's page, in a plan of 300 columns and 40 hypotheses", browser.slowest(large), "Budget", PAGE, 1
    )
    scales = browser.moving(large, ["hypotheses", 0, "h1", "scale"], (0.2, 0.3, 0.5, 0.9, 1.2))
    yield Row("A prior is moved in that plan", scales, "Budget", REDRAW, 1)
