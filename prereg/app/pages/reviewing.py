"""The reviewer's page, which is all that a hosted server has.

The browser keeps the bundle, and sends it with each question. A result is handed over once, and then forgotten.
"""

import io
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from flask import Blueprint, abort, render_template, request

from prereg.app import tasks
from prereg.app.jobs import Job
from prereg.app.pages.site import folder, patience, site
from prereg.errors import InputError
from prereg.study.what_if import answer_blocks, variations

pages = Blueprint("reviewing", __name__)


@pages.get("/")
def review() -> str:
    """With `name`, for a study or a bundle that lies in the folder."""
    name = request.args.get("name") if site().folder else None
    return render_template("review.html", name=name, limits=site().jobs.limits)


@pages.post("/verdict")
def verdict() -> str:
    """Verifies a bundle. Hashes may come with words around them, or broken over lines."""
    pasted = request.form.get("hash", "").strip()
    hashes = re.findall(r"\b[0-9a-fA-F]{64}\b", pasted) or ([pasted] if pasted else [])
    return _start("Checking the record, and recomputing every result", "verdict", tasks.verdict, hashes)


@pages.post("/what-if")
def what_if() -> str:
    """The results under other priors."""
    return _start("Trying other priors", "what-if", variations)


@pages.post("/answer")
def answer() -> str:
    """The results with one value changed."""
    return _start("Working it out", "answer", answer_blocks, request.form["path"], request.form["value"])


@pages.post("/own-report")
def own_report() -> str:
    """The whole report, recomputed."""
    return _start("Making the report", "own-report", tasks.own_report)


def _start(label: str, region: str, task: Callable[..., Any], *arguments: Any) -> str:
    return _part(site().jobs.start(label, partial(task, _target(), *arguments), region))


def _target() -> Path | io.BytesIO:
    if (file := request.files.get("bundle")) and file.filename:
        bundle = io.BytesIO(file.read())
        bundle.name = file.filename
        return bundle
    if not request.form.get("name"):
        raise InputError.of("No bundle was chosen.", "Drop the study's zip file on the page.")
    path = folder().path(request.form["name"])
    folder().stamp_of_study(path)
    return path


@pages.get("/part/<name>")
def part(name: str) -> str:
    """Progress, and then the answer."""
    return _part(site().jobs.get(name) or abort(404))


def _part(job: Job) -> str:
    shown = job.wait(patience())
    if not shown.running:
        site().jobs.forget(job)
    return render_template(f"{job.page.replace('-', '_')}.html", job=shown)


@pages.post("/cancel/<name>")
def cancel(name: str) -> tuple[str, int]:
    """Stops any job."""
    if (job := site().jobs.get(name)) and job.running:
        job.cancelled = True
    return "", 204


@pages.post("/again/<name>")
def again(name: str) -> tuple[str, int]:
    """Has what a page shows worked out anew."""
    if (job := site().jobs.get(name)) and not job.running:
        site().jobs.forget(job)
    return "", 204
