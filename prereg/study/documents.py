"""Gathers what a document needs from the record and the plan."""

import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from prereg.analysis.what_if import Questions, WhatIf, what_if
from prereg.errors import InputError
from prereg.plan.stopping import Open
from prereg.plan.text.load import load_plan
from prereg.progress import OnProgress
from prereg.record.state import Snapshot, open_snapshot
from prereg.record.storage.folder import is_locked
from prereg.report.render.output import USUAL_FORMATS, Output
from prereg.steps import joins_in
from prereg.table import Table
from prereg.words import listed

MOST_MISTYPED = 10
ANONYMOUS = "The authors' names are left out. Read your own prose for anything else that would give them away."
NO_DESIGN = (
    "It has no design analysis. For one, add it in the form for the sample size, or write in the plan:"
    " design_analysis: {under: [h1, h0]}"
)


def stage1(path: Path, formats: Collection[str], progress: OnProgress | None, *, anonymous: bool = False) -> Output:
    """The Stage 1 document of the locked plan or, if there is none, of the draft."""
    from prereg.analysis.design import simulate_design
    from prereg.report.documents.stage1 import stage1_report

    snapshot = open_snapshot(path) if is_locked(path) else None
    plan = snapshot.plans[-1] if snapshot else load_plan(path).plan
    design = simulate_design(plan, progress=progress) if plan.design_analysis else None
    output = stage1_report(
        plan, snapshot.state.versions if snapshot else (), design, formats or USUAL_FORMATS, anonymous=anonymous
    )
    notes = [ANONYMOUS] if anonymous else []
    if snapshot and snapshot.edited:
        notes.append("The plan file has been edited. This document is of the locked plan.")
    if not snapshot:
        notes.append("It is marked as a draft. Write it again once the plan is locked.")
        if not design and not isinstance(plan.stopping, Open):
            notes.append(NO_DESIGN)
    return Output(output.files, (*notes, *output.notes))


def stage2(snapshot: Snapshot, formats: Collection[str], *, anonymous: bool = False, what_if: Questions = ()) -> Output:
    """The Stage 2 report, with notes on any mark that it bears."""
    from prereg.report.documents.stage2 import USUAL_FORMATS, stage2_report

    answers = answer(snapshot, what_if)
    output, state = (
        stage2_report(snapshot, formats or USUAL_FORMATS, anonymous=anonymous, what_if=answers),
        snapshot.state,
    )
    marks = []
    if undeclared := ", ".join(deviation.id for deviation in state.deviations if not deviation.declared):
        marks.append(f"The report opens with an alarm, for undeclared deviations: {undeclared}.")
    if state.interim:
        marks.append("The report is marked interim, since collection has not ended.")
    if anonymous:
        marks.append(ANONYMOUS)
    return Output(output.files, (*marks, *_likely_mistyped(snapshot), *output.notes))


def answer(snapshot: Snapshot, questions: Questions) -> list[WhatIf]:
    """The results under each change that a reader asks about. Nothing is recorded."""
    asked = [questions] if isinstance(questions, str | Mapping) else questions
    if not questions:
        return []
    if (examination := snapshot.examination) is None:
        raise InputError.of("There are no results to vary.", snapshot.state.unavailable or "", place="what if")
    return [what_if(examination, changes) for changes in asked]


def _likely_mistyped(snapshot: Snapshot) -> Iterator[str]:
    """A join with loose ends on both sides. Only the author is told, since a report names no participant."""
    examination = snapshot.examination
    for number, (step, account) in enumerate(zip(snapshot.plan.steps, snapshot.state.steps, strict=False), start=1):
        by_id = any(snapshot.plan.data.shape().participant in join.by and not join.matched for join in joins_in([step]))
        if examination and by_id and 0 < len(account.unmatched) <= MOST_MISTYPED and account.unused_rows:
            arrived = examination.arrived
            who = (arrived.who(row) for row in arrived.person.searchsorted(account.unmatched).tolist())
            yield f"Step {number} found no match for {listed(who)}, and left rows unused. Is an id mistyped?"


def prepared_tables(snapshot: Snapshot) -> dict[str, Table]:
    """Each hypothesis's table after all its steps, by id."""
    examination = snapshot.examination
    if examination is None:
        raise InputError.of("There are no prepared tables.", snapshot.state.unavailable or "")
    return {
        name: sample.in_branch(examination.fits[name].branch).prepared(examination.end)
        for name, sample in examination.samples.items()
    }


def export(snapshot: Snapshot) -> dict[str, bytes]:
    """Each prepared table as a CSV file, by the file's name."""
    from prereg.data.export import table_csv

    files = {}
    for number, (name, table) in enumerate(prepared_tables(snapshot).items(), start=1):
        # An id is a stranger's text, so only its letters and digits reach the file name.
        files[f"{'-'.join([str(number), *re.findall(r'[A-Za-z0-9]+', name)])}.csv"] = table_csv(table)
    return files
