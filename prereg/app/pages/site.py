"""What the pages share: the server's state, and the study that a request is about."""

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from flask import Blueprint, abort, current_app, g, redirect, request, url_for
from werkzeug import Response

from prereg.app import tasks
from prereg.app.folder import PLAN_ENDINGS, Folder, Stamp, StudyFolder, keys_in
from prereg.app.jobs import Job, Jobs
from prereg.app.layout import section_of
from prereg.errors import PreregError
from prereg.plan.model import Plan
from prereg.plan.text.canonical import plan_hash
from prereg.record.format.record import scripts_of
from prereg.record.state import plan_in_force
from prereg.record.storage.folder import is_locked
from prereg.study.drafting.draft import Draft, draft_of
from prereg.study.drafting.plan_file import PlanFile, version_of
from prereg.study.files import outside_records

SECONDS_FOR_A_PAGE, SECONDS_FOR_A_REFRESH = 0.04, 0.5
"""How long a page waits for a job before it shows progress in its place. The browser then asks again."""
_WITH_A_DAMAGED_RECORD = ("collecting.changes", "collecting.merge", "studies.job", "studies.state")
"""The way to a merge, which may mend it."""


class Undo(NamedTuple):
    """What it takes to undo one edit of a plan."""

    typed_in: str
    """The path of the field, if the edit was typed or chosen there."""
    text_before: str
    version_after: str


@dataclass
class Site:
    """What lasts as long as the server. The studies themselves are read from disk each time."""

    folder: Folder | None
    jobs: Jobs
    consent: defaultdict[Path, set[str]] = field(default_factory=lambda: defaultdict(set))
    history: defaultdict[Path, list[Undo]] = field(default_factory=lambda: defaultdict(list))
    applied: dict[str, str] = field(default_factory=dict)
    """By the id of each edit, the version after it. A page that was reloaded sends again what it got no answer to."""
    editing: threading.Lock = field(default_factory=threading.Lock)


def site() -> Site:
    """The state of the server that has this request."""
    found: Site = current_app.extensions["prereg"]
    return found


def folder() -> Folder:
    """The folder that it serves."""
    return site().folder or abort(404)


def patience() -> float:
    """How long this request may wait for a job."""
    return SECONDS_FOR_A_REFRESH if "Prereg-Waiting" in request.headers else SECONDS_FOR_A_PAGE


class Opened:
    """A study as this request found it."""

    def __init__(self, name: str) -> None:
        self.name, self.path = name, outside_records(folder().path(name))
        if not self.path.is_file() or self.path.suffix.lower() not in PLAN_ENDINGS:
            abort(404)
        self.files, self.file = StudyFolder(folder(), self.path), PlanFile(self.path)
        self.stamp = self.files.stamp
        self.is_locked = is_locked(self.path)
        try:
            self.locked = _in_force(self.path, tuple(each for each in self.stamp if each[0] != str(self.path)))
        except PreregError:
            if request.endpoint not in _WITH_A_DAMAGED_RECORD:
                raise
            self.locked = None
        self.text = self.file.read()
        self.version = version_of(self.text)
        folder().require_standards(self.path, keys_in(self.text))

    @cached_property
    def draft(self) -> Draft:
        """What its text says."""
        return draft_of(self.text, self.path, self.locked)

    @property
    def title(self) -> str:
        """As the text has it."""
        return str(keys_in(self.text).get("title") or self.name)

    @property
    def is_editable(self) -> bool:
        """Whether the forms may change it."""
        return not self.is_locked or self.file.is_amending

    @property
    def plan_hash(self) -> str | None:
        """Of the plan in force."""
        return plan_hash(self.locked) if self.locked else None

    @property
    def differs(self) -> bool:
        """Whether its text says anything but the plan in force."""
        return self.draft.plan is None or plan_hash(self.draft.plan) != self.plan_hash

    @property
    def has_scripts(self) -> bool:
        """Whether there are any to read."""
        return any(scripts_of(plan) for plan in (self.locked, self.draft.plan) if plan)

    def mistakes_in(self, section: str) -> int:
        """How many there are on one page of forms."""
        return sum(section_of(str(problem.key[0])) == section for problem in self.draft.problems if problem.key)

    @property
    def state(self) -> str:
        """Changes when the plan or its record does, so that an open page can notice."""
        return version_of(repr((self.stamp, self.version, self.is_editable)))

    @property
    def pilot(self) -> Path | None:
        """The folder of its pilot data, if there are any."""
        return self.files.place("pilot") if self.files.files("pilot") else None

    @property
    def consent(self) -> frozenset[str]:
        """The scripts that have been read and allowed since the server started."""
        return frozenset(site().consent[self.path])

    def showing(self, inputs: Hashable, label: str, task: Callable[..., Any], *arguments: Any, **options: Any) -> Job:
        """The job that works out what this page shows, as it stands after a short wait."""
        subject = (self.path, request.endpoint)
        job = site().jobs.latest(subject, (inputs, task), label, partial(task, *arguments, **options))
        return job.wait(patience())

    def start(self, label: str, page: str, task: Callable[..., Any], *arguments: Any, **options: Any) -> Response:
        """Starts a task, and leads to the page that follows it."""
        job = site().jobs.start(label, partial(task, *arguments, **options), page)
        return redirect(url_for("studies.job", name=job.id), 303)

    def command(self, label: str, name: str, *arguments: Any, page: str = "receipt.html", **options: Any) -> Response:
        """Starts the method of `Study` that has this name."""
        return self.start(label, page, tasks.command, self.path, name, *arguments, **options)


@lru_cache(maxsize=16)
def _in_force(path: Path, stamp: Stamp) -> Plan | None:
    """`stamp` is there to tell the cache of a change."""
    return plan_in_force(path)


def opened() -> Opened:
    """The study named in the address."""
    if "study" not in g:
        g.study = Opened(request.args.get("study", ""))
    study: Opened = g.study
    return study


def study_pages(name: str) -> Blueprint:
    """A blueprint whose addresses carry the study along, and whose templates are given it."""
    pages = Blueprint(name, __name__)
    pages.url_defaults(lambda _, values: values.setdefault("study", request.args.get("study")))
    pages.context_processor(lambda: {"study": g.get("study")})
    return pages
