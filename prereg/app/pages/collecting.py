"""The time in which data arrive."""

from flask import render_template, request
from werkzeug import Response

from prereg.app import tasks
from prereg.app.pages.site import folder, opened, study_pages
from prereg.record.storage.folder import SUFFIX

pages = study_pages("collecting")


@pages.get("/status")
def status() -> str:
    """Continue or stop, the evidence so far, and the place to drop files."""
    study = opened()
    job = study.showing(study.stamp, "Working out the evidence", tasks.status, study.path) if study.locked else None
    return render_template("status.html", job=job)


@pages.get("/preview")
def preview() -> str:
    """What a run would record."""
    study = opened()
    seen, data, consent = study.files.fingerprint, study.files.place("data"), study.consent
    job = study.showing(
        (seen, consent), "Reading the files", tasks.command, study.path, "preview", data, consent=consent
    )
    return render_template("preview.html", job=job, seen=seen)


@pages.post("/record")
def record() -> Response:
    """Runs the plan on the files that were previewed."""
    study, seen, accepted = opened(), request.form["seen"], request.form.get("accept", "")
    return study.start("Record the data", "recorded.html", tasks.record, study.files, seen, accepted, study.consent)


@pages.get("/changes")
def changes() -> str:
    """Everything that can be declared."""
    own, contents = opened().path, folder().contents()
    locked = [path for path in contents.plans if path != own and path.with_suffix(SUFFIX).is_dir()]
    return render_template("changes.html", copies=[folder().name_of(path) for path in locked + contents.others])


@pages.post("/explain")
def explain() -> Response:
    """Gives the reason for a deviation."""
    form = request.form
    return opened().command("Give a reason", "explain", form["deviation"], form["reason"], form["kind"])


@pages.post("/undo")
def undo() -> Response:
    """Sets the last run aside."""
    study, form = opened(), request.form
    return study.command("Undo the last run", "undo", form["reason"], form["kind"], consent=study.consent)


@pages.post("/finish")
def finish() -> Response:
    """Ends collection before the rule does."""
    return opened().command("End collection", "finish", request.form["reason"], request.form["kind"])


@pages.post("/erase")
def erase() -> Response:
    """Removes the data of participants who withdrew."""
    study, ids = opened(), [line.strip() for line in request.form["ids"].splitlines() if line.strip()]
    options = {"reason": request.form["reason"], "consent": study.consent}
    return study.command("Erase participants", "erase", *ids, page="erased.html", **options)


@pages.post("/merge")
def merge() -> Response:
    """Brings in another copy's history or, with none named, mends a record that holds two."""
    study, name = opened(), request.form["other"]
    other = folder().path(name) if name else None
    if other:
        folder().stamp_of_study(other)
    return study.command("Merge", "merge", other, accept_changes="accept" in request.form, consent=study.consent)
