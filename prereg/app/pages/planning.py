"""The plan: as forms, as text, and read back before it is locked or amended."""

import json
from collections.abc import Callable
from typing import Any

from flask import abort, g, redirect, render_template, request, url_for
from werkzeug import Response

from prereg.app import layout, tasks
from prereg.app.edits import edited, renamed_column, with_fitting_prior, without_stale_hints
from prereg.app.folder import keys_in
from prereg.app.forms import plan_form
from prereg.app.jobs import Job
from prereg.app.pages.site import Opened, Undo, folder, opened, site, study_pages
from prereg.app.worker import progress
from prereg.errors import InputError
from prereg.keys.base import value_at
from prereg.plan.text import edit
from prereg.plan.text.yaml_tree import tidy
from prereg.study.drafting.draft import draft_of
from prereg.study.drafting.pilot import pilot_tables
from prereg.study.drafting.plan_file import ChangedError, version_of

MOST_UNDOS = 100

pages = study_pages("planning")


@pages.route("/plan/<section>", methods=["GET", "POST"])
def form(section: str) -> str:
    """One page of forms. A change is saved at once, and answered with the page as it then is."""
    if section not in layout.SECTIONS:
        abort(404)
    outcome = _save(lambda study: without_stale_hints(study.text, _with_edit(study, section)))
    study = opened()
    hypotheses = value_at(study.draft.values, ("hypotheses",))
    last = len(hypotheses) - 1 if isinstance(hypotheses, list) else -1
    is_new = request.form.get("action") == "copy" or request.form.get("path") == '["hypotheses"]'
    item = last if is_new else min(max(request.args.get("item", 0, int), 0), last)
    fields = plan_form(study.draft, section, item) if study.draft.values is not None else None
    job = _preview(study, section, item) if fields else None
    here = url_for(".form", section=section, item=item) if section == "hypotheses" else ""
    return render_template("plan.html", section=section, form=fields, item=item, job=job, here=here, **outcome)


def _with_edit(study: Opened, section: str) -> str:
    path, action, typed = tuple(json.loads(request.form["path"])), request.form["action"], request.form["value"]
    is_renaming = action == "rename" and path[:-1] == ("data", "columns")
    if action == "pick" or is_renaming:
        tables = pilot_tables(study.pilot, study.draft.values) if study.pilot else ()
        offer = next((offer for table in tables for offer in table.offers if offer.path == path), None)
        if is_renaming:
            return renamed_column(study.draft, path[-1], typed.strip(), is_in_pilot=offer is not None)
        if offer:
            return edit.put(study.text, path, offer.keys)
    item = path[1] if path[:1] == ("hypotheses",) and len(path) > 1 else -1
    text = edited(study.text, plan_form(study.draft, section, item), path, action, typed)
    if item >= 0 and path[2:3] == ("test",):
        return with_fitting_prior(draft_of(text, study.path, study.locked), item)
    return text


def _preview(study: Opened, section: str, item: int) -> Job | None:
    text, path, pilot = study.text, study.path, study.pilot
    inputs = (text, item, study.stamp if study.locked else study.draft.standard, pilot and folder().stamp(pilot))
    if section == "data":
        return study.showing(inputs, "Reading the data", tasks.data_preview, text, path, pilot)
    if section == "steps":
        return study.showing(inputs, "Trying the steps", tasks.steps_preview, text, path, pilot)
    if section == "hypotheses" and item >= 0:
        return study.showing(inputs, "Drawing the prior", tasks.hypothesis_preview, text, path, pilot, item)
    if section == "size":
        asked = request.args.get("simulate") == study.version
        return study.showing((inputs, asked), "Simulating studies", tasks.design_preview, text, path, asked)
    return None


@pages.route("/text", methods=["GET", "POST"])
def text() -> str:
    """The plan's file itself."""
    outcome = _save(lambda study: tidy(request.form["value"]))
    opened()
    return render_template("text.html", **outcome)


def _save(change: Callable[[Opened], str]) -> dict[str, Any]:
    """Makes the change that was posted, if any, and gives what the page should say of it."""
    refused: InputError | None = None
    with site().editing:
        study = opened()
        history = site().history[study.path]
        if request.method == "POST":
            try:
                _apply(study, change)
            except InputError as error:
                refused = error
            del g.study
        can_undo = bool(history) and history[-1].version_after == opened().version
    is_conflict = isinstance(refused, ChangedError)
    return {"refused": refused, "unsaved": request.form["value"] if is_conflict else "", "can_undo": can_undo}


def _apply(study: Opened, change: Callable[[Opened], str]) -> None:
    """Makes an edit once, however often it is sent."""
    applied, name = site().applied, request.form.get("id", "")
    if name in applied:
        study.file.require(applied[name])
        return
    study.file.require(request.form["version"])
    text = _undo(study) if request.form["action"] == "undo" else _write(study, change(study))
    if name:
        applied[name] = version_of(text)


def _undo(study: Opened) -> str:
    if not (history := site().history[study.path]):
        return study.text
    study.file.write(history[-1].text_before, history[-1].version_after)
    return history.pop().text_before


def _write(study: Opened, text: str) -> str:
    if text == study.text:
        return text
    folder().require_standards(study.path, keys_in(text))
    study.file.write(text, request.form["version"])
    history = site().history[study.path]
    # Typing in one field is undone as a whole.
    typed_in = request.form["path"] if request.form["action"] == "set" else ""
    goes_on = typed_in and history and (history[-1].typed_in, history[-1].version_after) == (typed_in, study.version)
    history.append(Undo(typed_in, history.pop().text_before if goes_on else study.text, version_of(text)))
    del history[:-MOST_UNDOS]
    return text


@pages.get("/read-back")
def read_back() -> str:
    """The plan in English, with what is left to do before the lock."""
    study = opened()
    inputs = (study.state, study.draft.standard, study.draft.problems)
    job = study.showing(inputs, "Reading the plan back", tasks.read_back, study.text, study.path, study.is_editable)
    return render_template("read_back.html", job=job)


@pages.post("/dry-run")
def dry_run() -> Response:
    """The whole analysis on the pilot data. Nothing is recorded."""
    study = opened()
    options = {"dry_run": True, "consent": study.consent, "progress": progress}
    return study.command("Trial on the pilot data", "run", study.pilot or abort(404), page="dry_run.html", **options)


@pages.post("/lock")
def lock() -> Response:
    """Freezes the plan."""
    study = opened()
    return study.start("Lock the plan", "locked.html", tasks.lock, study.path, request.form["version"], study.consent)


@pages.post("/amendment/<any(start, discard):step>")
def amendment(step: str) -> Response:
    """Opens the forms of a locked plan on a draft, or drops that draft."""
    if step == "start":
        opened().file.start_amendment()
    else:
        opened().file.discard_amendment()
    section = request.form.get("section")
    return redirect(url_for(".form", section=section) if section else url_for(".read_back"), 303)


@pages.post("/amend")
def amend() -> Response:
    """Declares the draft as the plan's next version."""
    study, form = opened(), request.form
    arguments = (study.path, form["version"], form["reason"], form["kind"], study.consent)
    return study.start("Amend the plan", "receipt.html", tasks.amend, *arguments)
