"""One study: a plan file and the record beside it."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from prereg.errors import InputError
from prereg.plan.diff import diff_plans
from prereg.plan.model import Plan
from prereg.plan.text.canonical import plan_hash
from prereg.plan.text.load import LoadedPlan, load_plan
from prereg.progress import OnProgress
from prereg.record import results
from prereg.record.format.record import Record
from prereg.record.results import ReasonKind
from prereg.record.state import Snapshot, open_snapshot, plan_in_force
from prereg.record.storage.folder import is_locked
from prereg.record.storage.location import find
from prereg.report.screens import command_with_scripts, for_shell
from prereg.report.screens.plan import diff_screen, receipt_screen
from prereg.report.screens.state import preview_screen, state_screen
from prereg.study import files, review
from prereg.study.files import Where
from prereg.study.outputs import holding_data
from prereg.study.views import (
    Bundle,
    Difference,
    PlanCheck,
    Preview,
    Receipt,
    Results,
    StandardCheck,
    Verification,
    Written,
)

if TYPE_CHECKING:
    import pandas as pd

    from prereg.analysis.what_if import Questions
    from prereg.data.read import Source
    from prereg.study.design import Design

    Tables = Mapping[str, Source | Sequence[Source]] | None

PASTE_UPDATE = "Paste this into an update of your registration"


class Study:
    """Each method does what the command of the same name does, and raises `PreregError` where that would refuse."""

    def __init__(self, plan: Where | BinaryIO) -> None:
        self._target = files.path_or_file(plan)
        self.path = Path(self._target if isinstance(self._target, Path) else getattr(plan, "name", "study.zip"))
        if self.path.suffix.lower() in files.NEVER_PLANS:
            raise InputError.of(
                "This is a data file, not a plan.", "Name the plan first, then the data.", file=str(self.path)
            )

    def __repr__(self) -> str:
        return f"Study({str(self.path)!r})"

    # Before the data

    def check(self) -> PlanCheck | StandardCheck:
        """Validates the plan file, or a standard, says it back in plain English, and warns of what may mislead."""
        from prereg.study.checking import check

        return check(self.path)

    def simulate(self, out: Where = "simulated", *, participants: int | None = None, seed: int = 0) -> Written:
        """Writes fake data in the plan's declared shape."""
        from prereg.analysis.made_up_data import simulate_for
        from prereg.data.simulate import simulated_files
        from prereg.report.blocks.document import Paragraph

        plan = self._file().plan
        contents = simulated_files(plan, simulate_for(plan, seed, participants), files.outside_records(out))
        files.write_all(contents)
        trial = command_with_scripts("run", plan, self.path, for_shell(out), "--dry-run")
        return files.written(contents, then=[Paragraph("These data are made up. Try the plan on them:"), trial])

    def design(
        self,
        *,
        workers: int | None = None,
        dask: str | None = None,
        progress: OnProgress | None = None,
        **settings: Any,
    ) -> "Design":
        """Simulates the design. `settings` are the keys of the plan's `design_analysis`, and take its place."""
        from prereg.study.design import design

        return design(self._file().plan, settings, workers=workers, dask=dask, progress=progress)

    def stage1(
        self,
        out: Where = "stage1",
        *,
        formats: Collection[str] = (),
        anonymous: bool = False,
        progress: OnProgress | None = None,
    ) -> Written:
        """Writes the Stage 1 document: of the plan in force or, before the lock, of the file as a draft."""
        from prereg.study.documents import stage1

        output = stage1(self.path, formats, progress, anonymous=anonymous)
        return files.write(out, output.files, output.notes)

    def lock(self, *, allow_scripts: bool = False, timestamp: str | None = None) -> Receipt:
        """Freezes the plan. `timestamp` is the address of an RFC 3161 authority."""
        from prereg.record.write.lock import lock

        receipt = lock(self.path, allow_scripts=allow_scripts, authority=timestamp)
        advice = "Put this in your registration or Stage 1 manuscript, before you collect data"
        return self._receipt(receipt, "The plan is locked.", advice)

    # As data arrive

    def run(
        self,
        *data: "Source",
        tables: "Tables" = None,
        dry_run: bool = False,
        allow_scripts: bool = False,
        timestamp: str | None = None,
        progress: OnProgress | None = None,
        accept_changes: bool | str = False,
    ) -> Results:
        """Runs the plan in force on all data so far (files, folders or data frames), and records that.

        Data that drop or alter recorded ones raise `ConsentNeededError`, unless `accept_changes` is true or is the
        `token` of their preview.
        """
        from prereg.record.write.run import run

        main, further = _supplied(data, tables)
        snapshot = run(
            self.path,
            main,
            further,
            dry_run=dry_run,
            allow_scripts=allow_scripts,
            authority=timestamp,
            progress=progress,
            accept_changes=accept_changes,
        )
        # Only a folder will hold the data that are still to come under the same name.
        folders = [for_shell(each) for each in main if isinstance(each, str | Path) and Path(each).is_dir()]
        return self._results(snapshot, " ".join(folders) if len(folders) == len(main) and not further else "DATA")

    def preview(self, *data: "Source", tables: "Tables" = None, allow_scripts: bool = False) -> Preview:
        """What `run` would record. It writes nothing, and shows no result."""
        from prereg.record.write.run import preview

        found = preview(self.path, *_supplied(data, tables), allow_scripts=allow_scripts)
        return Preview.of(found, lambda: preview_screen(found))

    def undo(self, reason: str, kind: ReasonKind = "other", *, allow_scripts: bool = False) -> Receipt:
        """Sets the last run aside. It stays on record, with what it showed, as a declared deviation."""
        from prereg.record.write.declare import undo

        return self._receipt(undo(self.path, reason, kind, allow_scripts=allow_scripts), "The last run is set aside.")

    def merge(
        self, other: Where | None = None, *, allow_scripts: bool = False, accept_changes: bool = False
    ) -> Receipt:
        """Brings in the history of another copy of this study; or, without `other`, mends a conflict in this one."""
        from prereg.record.write.merge import merge

        theirs = None if other is None else Path(other)
        receipt = merge(self.path, theirs, allow_scripts=allow_scripts, accept_changes=accept_changes)
        return self._receipt(receipt, "The record now holds the histories of both copies.")

    def status(self) -> Results:
        """Where the study stands, from its record alone."""
        return self._results(open_snapshot(self._target))

    def amend(
        self, reason: str, kind: ReasonKind = "other", *, allow_scripts: bool = False, timestamp: str | None = None
    ) -> Receipt:
        """Declares the present text of the plan as its next version."""
        from prereg.record.write.lock import amend

        receipt = amend(self.path, reason, kind, allow_scripts=allow_scripts, authority=timestamp)
        done = f"Version {receipt.version} of the plan is now in force."
        return self._receipt(receipt, done)

    def explain(self, deviation: str, reason: str, kind: ReasonKind = "other") -> Receipt:
        """Declares a deviation that was detected, by its id."""
        from prereg.record.write.declare import explain

        return self._receipt(explain(self.path, deviation, reason, kind), f"{deviation.upper()} is declared.")

    def finish(self, reason: str | None = None, kind: ReasonKind = "other") -> Receipt:
        """Ends collection before the rule does. A `reason` declares that at once."""
        from prereg.record.write.declare import finish

        return self._receipt(finish(self.path, reason, kind), "Collection has ended.")

    def erase(self, *participants: str, reason: str, allow_scripts: bool = False) -> Receipt:
        """Removes from the record, for good, the data of participants who withdrew consent."""
        from prereg.record.write.declare import erase

        receipt = erase(self.path, [str(each) for each in participants], reason, allow_scripts=allow_scripts)
        lock = self._record().after(1).plan_hash
        if copies := [str(path) for path in holding_data(self.path, lock)]:
            note = f"These files were written before the erasure. Delete them, or write them again: {', '.join(copies)}"
            receipt = receipt.model_copy(update={"notes": (*receipt.notes, note)})
        return self._receipt(receipt, "The data are erased from the record.")

    def timestamp(self, authority: str) -> Receipt:
        """Has an RFC 3161 authority witness that the record, as it stands, exists now."""
        from prereg.record.write.declare import timestamp

        return self._receipt(timestamp(self.path, authority), "The time has been witnessed.")

    def diff(self, before: int | Where | None = None, after: int | Where | None = None) -> Difference:
        """Compares versions, by number or as files. By default: the plan in force with the file or, where those
        are the same, the lock with the plan in force."""
        if before is None:
            plans = open_snapshot(self._target).plans
            before = 1 if plan_hash(self._file().plan) == plan_hash(plans[-1]) else len(plans)
        (old_name, old), (new_name, new) = self._version(before), self._version(self.path if after is None else after)
        changes = diff_plans(old, new)
        return Difference(before=plan_hash(old), after=plan_hash(new), changes=changes).showing(
            lambda: diff_screen(old_name, new_name, changes)
        )

    # For others

    def report(
        self,
        out: Where = "report",
        *,
        formats: Collection[str] = (),
        anonymous: bool = False,
        what_if: "Questions" = (),
    ) -> Written:
        """Writes the Stage 2 report, a Results section and its values by name.

        `formats` are among html, pdf, docx, json, md, values, txt, svg and png. `anonymous` leaves out the authors.
        `what_if` adds results that were not registered, each asked for like "hypotheses.H1.h1.scale=1".
        """
        from prereg.study.documents import stage2

        files.outside_records(out)
        snapshot = open_snapshot(self._target)
        output = stage2(snapshot, formats, anonymous=anonymous, what_if=what_if)
        return self._holding_data(files.write(out, output.files, output.notes), snapshot.record)

    def prepared(self) -> "dict[str, pd.DataFrame]":
        """Each hypothesis's table after all its steps, on the data of its registered result."""
        from prereg.study.documents import prepared_tables

        return {name: table.to_frame() for name, table in prepared_tables(open_snapshot(self._target)).items()}

    def export(self, out: Where = "prepared") -> Written:
        """Writes those tables as CSV files, for JASP or R."""
        from prereg.study.documents import export

        files.outside_records(out)
        snapshot = open_snapshot(self._target)
        return self._holding_data(files.write(out, export(snapshot)), snapshot.record)

    def bundle(self, out: Where = "study.zip", *, pseudonyms: bool = False) -> Bundle:
        """Writes one zip with the record and the report, for a reviewer."""
        from prereg.record.write.bundle import make_bundle
        from prereg.report.screens.review import bundle_screen
        from prereg.study.documents import stage2

        notes: list[str] = []

        def report(snapshot: Snapshot) -> Mapping[str, bytes]:
            output = stage2(snapshot, ("html", "pdf"))
            notes.extend(output.notes)
            return output.files

        out = files.outside_records(out)
        out = out if out.suffix or out.is_dir() else out.with_suffix(".zip")
        if out.is_dir():
            raise InputError.of("This is a folder.", "Name a file such as study.zip.", file=str(out))
        contents, content = make_bundle(self.path, report, pseudonyms=pseudonyms)
        self._holding_data(files.write(out.parent, {out.name: content}), self._record())
        contents = contents.model_copy(update={"notes": (*contents.notes, *notes)})
        return Bundle.of(contents, lambda: bundle_screen(contents, str(out)))

    def verify(
        self,
        *,
        expect: str | Sequence[str] = (),
        trust: Sequence[Where] = (),
        allow_scripts: bool = False,
        out: Where | None = None,
        what_if: "Questions" = (),
    ) -> Verification:
        """Checks the record and recomputes every result."""
        return review.verify(
            self._target, expect=expect, trust=trust, allow_scripts=allow_scripts, out=out, what_if=what_if
        )

    def _holding_data(self, written: Written, record: Record) -> Written:
        """Notes where the study's data went, so that `erase` can name those files."""
        if record.now.data and self._target == self.path and is_locked(self.path):
            files.note_data(self.path, record.after(1).plan_hash, written.files)
        return written

    def _record(self) -> Record:
        return Record.chained(find(self.path).files)

    def _file(self) -> LoadedPlan:
        return load_plan(self.path, locked=plan_in_force(self.path))

    def _version(self, which: int | Where) -> tuple[str, Plan]:
        if not isinstance(which, int):
            return str(which), (self._file() if Path(which) == self.path else Study(which)._file()).plan
        plans = open_snapshot(self._target).plans
        if not 1 <= which <= len(plans):
            mend = f"The lock is 1, and the latest is {len(plans)}."
            raise InputError.of(f"The plan has no version {which}.", mend, file=str(self.path))
        return f"version {which}", plans[which - 1]

    def _results(self, snapshot: Snapshot, data: str = "DATA") -> Results:
        return Results.of(snapshot.state, lambda: state_screen(snapshot, self.path, data), snapshot.plan)

    def _receipt(self, receipt: results.Receipt, done: str, advice: str = "") -> Receipt:
        if not advice and (receipt.recorded or receipt.deviation):
            advice = PASTE_UPDATE
        record = self._record()
        return Receipt.of(receipt, lambda: receipt_screen(receipt, done, advice, record, self.path))


def _supplied(data: "Sequence[Source]", tables: "Tables") -> "tuple[list[Source], dict[str, list[Source]]]":
    main = [source for sources in data for source in _sources(sources)]
    return main, {name: _sources(sources) for name, sources in (tables or {}).items()}


def _sources(sources: "Source | Sequence[Source]") -> "list[Source]":
    return list(sources) if isinstance(sources, list | tuple) else [sources]  # type: ignore[list-item]
