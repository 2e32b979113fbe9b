"""What a study has at every stage: its jobs, its files, its scripts, and what it shares with others."""

from typing import Any

from flask import abort, redirect, render_template, request, send_file, url_for
from werkzeug import Response

from prereg.app.folder import Kind
from prereg.app.guard import FILE_POLICY
from prereg.app.pages.site import folder, opened, patience, site, study_pages
from prereg.app.worker import progress
from prereg.study.scripts import scripts_to_read

pages = study_pages("studies")


@pages.get("/study")
def study() -> Response:
    """Leads to where the work is."""
    page = url_for("collecting.status") if opened().locked else url_for("planning.form", section="about")
    return redirect(page)


@pages.get("/state")
def state() -> str:
    """An open page asks for this, to notice changes on disk."""
    return opened().state


@pages.get("/job/<name>")
def job(name: str) -> str:
    """Progress, and then what came of it."""
    found = (site().jobs.get(name) or abort(404)).wait(patience())
    opened()
    return render_template("job.html", job=found, name_of=lambda path: folder().name_of(folder().root / path))


@pages.post("/files/<any(data, pilot):kind>")
def change_files(kind: Kind) -> Response:
    """Copies dropped files in, or sets some aside. Nothing is recorded by that."""
    files = opened().files
    added = [(file.filename, file.stream) for file in request.files.getlist("files") if file.filename]
    files.set_aside(kind, files.files(kind) if "all" in request.form else request.form.getlist("aside"))
    files.add(kind, added)
    if kind == "pilot":
        return redirect(url_for("planning.form", section="data"), 303)
    return redirect(url_for("collecting.preview" if files.files(kind) else "collecting.status"), 303)


@pages.get("/file/<path:name>")
def file(name: str) -> Response:
    """A page opens in a sandbox. Anything else is a download."""
    path = folder().path(name)
    response = send_file(path if path.is_file() else abort(404), as_attachment=path.suffix != ".html")
    response.headers["Content-Security-Policy"] = FILE_POLICY
    return response


@pages.route("/scripts", methods=["GET", "POST"])
def scripts() -> str | Response:
    """Consent is given to the very texts that the page showed."""
    study = opened()
    if request.method == "POST":
        site().consent[study.path] = set(request.form.getlist("script"))
        return redirect(url_for(".scripts"), 303)
    return render_template("scripts.html", scripts=scripts_to_read(study.path, study.text))


@pages.get("/share")
def share() -> str:
    """Documents, tables and the bundle."""
    opened()
    return render_template("share.html")


@pages.post("/write/<any(stage1, report, export, simulate, bundle):what>")
def write(what: str) -> Response:
    """Writes files beside the plan, and offers them."""
    study = opened()
    writers: dict[str, tuple[str, str, dict[str, Any]]] = {
        "stage1": ("Stage 1 document", "stage1", {"progress": progress, "anonymous": "anonymous" in request.form}),
        "report": ("Report", "report", {"anonymous": "anonymous" in request.form}),
        "export": ("Prepared tables", "prepared", {}),
        "simulate": ("Made-up data", "simulated", {}),
        "bundle": ("Bundle for reviewers", "study.zip", {"pseudonyms": "pseudonyms" in request.form}),
    }
    label, place, options = writers[what]
    out = study.files.place(place)
    folder().stamp(out)
    page = "bundle.html" if what == "bundle" else "written.html"
    return study.command(label, what, out, page=page, **options)
