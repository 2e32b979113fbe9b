"""Every study below the folder, and starting a new one."""

import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from flask import Blueprint, abort, redirect, render_template, request, url_for
from werkzeug import Response

from prereg.app import starting
from prereg.app.folder import keys_in
from prereg.app.jobs import Job
from prereg.app.pages.site import folder, patience, site
from prereg.errors import InputError, PreregError
from prereg.plan.templates import templates
from prereg.record.storage.folder import is_locked
from prereg.study.demo import demo
from prereg.study.review import verify

pages = Blueprint("lab", __name__)


@dataclass
class Listed:
    """One row of the list."""

    name: str
    title: str
    standard: str
    is_plan: bool
    is_locked: bool = True
    check: Job | None = None
    refusal: str = ""


@pages.get("/")
def home() -> str:
    """The studies are verified one after another, for as long as the page stays open."""
    contents, deadline, waiting = folder().contents(), time.monotonic() + patience(), None
    rows = []
    for path in sorted([*contents.plans, *contents.others]):
        is_plan = path in contents.plans
        keys = keys_in(path) if is_plan else {}
        title, standard = str(keys.get("title") or ""), Path(str(keys.get("extends") or "")).stem
        row = Listed(folder().name_of(path), title, standard, is_plan)
        try:
            stamp = folder().stamp_of_study(path)
            row.is_locked = not is_plan or is_locked(path)
            if row.is_locked and not waiting:
                check = site().jobs.latest((path, "verdict"), stamp, "Checking the studies", partial(verify, path))
                row.check = check.wait(deadline - time.monotonic())
                waiting = row.check if row.check.running or row.check.cancelled else None
        except PreregError as error:
            row.refusal = error.problems[0].cause
        rows.append(row)
    return render_template("home.html", rows=rows, contents=contents, root=folder().root, waiting=waiting)


@pages.route("/new", methods=["GET", "POST"])
def new() -> str | tuple[str, int] | Response:
    """From a template, with or without a lab standard and pilot data."""
    standards = {folder().name_of(path): keys_in(path) for path in folder().contents().standards}
    page = partial(render_template, "new.html", templates=templates(), standards=standards)
    if request.method == "GET":
        return page(problems=())
    pilot = [(file.filename, file.stream) for file in request.files.getlist("pilot") if file.filename]
    form = request.form
    try:
        standard = folder().path(form["standard"]) if form.get("standard") else None
        plan = starting.new_study(folder(), form["title"], form["template"], standard, pilot)
    except InputError as error:
        return page(problems=error.problems), 400
    return redirect(url_for("planning.form", study=folder().name_of(plan), section="data", started="yes"), 303)


@pages.post("/standard")
def add_standard() -> Response:
    """Copies a lab's standard into the folder."""
    file = request.files["standard"]
    path = starting.add_standard(folder(), file.filename or "", file.read())
    return redirect(url_for("lab.new", standard=path.name), 303)


@pages.post("/example")
def example() -> Response:
    """A simulated study, from its plan to its report."""
    job = site().jobs.start("Simulating a study", partial(demo, folder().unused("example")))
    return redirect(url_for("lab.example_made", name=job.id), 303)


@pages.get("/example/<name>")
def example_made(name: str) -> str:
    """Leads on to the example, once it is there."""
    job = (site().jobs.get(name) or abort(404)).wait(patience())
    plan = job.result and folder().name_of(Path(job.result.files[0]).parents[1] / "plan.yaml")
    return render_template("example.html", job=job, plan=plan)
