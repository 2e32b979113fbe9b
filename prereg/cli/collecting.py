"""Commands for the time in which data arrive."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import prereg
from prereg.cli import terminal
from prereg.cli.options import AllowScripts, AsJson, Authority, PlanFile, Reason, ReasonKind
from prereg.cli.paths import matching
from prereg.cli.terminal import present
from prereg.errors import InputError

if TYPE_CHECKING:
    from prereg.study.views import Results

Version = Annotated[str | None, typer.Argument(help="A version's number (the lock is 1), or a plan file.")]


def run(
    plan: PlanFile,
    data: Annotated[list[Path], typer.Argument(metavar="DATA", help="All data so far: files, or folders of them.")],
    table: Annotated[
        list[str] | None, typer.Option(metavar="NAME=PATH", help="The file of a further table. Repeatable.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Try a plan on pilot data. Records nothing.")] = False,
    accept_changes: Annotated[
        bool, typer.Option("--accept-changes", help="Record data that drop or alter recorded participants.")
    ] = False,
    allow_scripts: AllowScripts = False,
    timestamp: Authority = None,
    as_json: AsJson = False,
) -> None:
    """Run the locked plan on all data so far, and record that."""
    tables: dict[str, list[Path]] = {}
    for given in table or ():
        name, _, path = given.partition("=")
        if not path:
            raise InputError.of(f"--table {given} names no file.", "Write it like --table people=people.csv.")
        tables.setdefault(name, []).extend(matching(Path(path)))

    def attempt(consent: bool | str) -> "Results":
        with terminal.progress("Reading") as progress:
            return prereg.Study(plan).run(
                *data,
                tables=tables,
                dry_run=dry_run,
                allow_scripts=allow_scripts,
                timestamp=timestamp,
                progress=progress,
                accept_changes=consent,
            )

    try:
        results = attempt(accept_changes)
    except prereg.ConsentNeededError as refusal:
        if not terminal.can_ask():
            raise
        _ask_for_consent(refusal)
        results = attempt(refusal.preview.token)
    if dry_run and as_json:
        terminal.note("Dry run: nothing was recorded.")
    present(results, as_json)


def _ask_for_consent(refusal: "prereg.ConsentNeededError") -> None:
    """Naming the wrong files is the commonest slip, so the answer is no unless someone says yes."""
    terminal.note("\n".join(problem.cause for problem in refusal.problems))
    if not typer.confirm("Record these changes? They will stay on record", err=True):
        raise InputError.of("Nothing was recorded.", "Run again on all the files, or on the folder that holds them.")


def undo(
    plan: PlanFile,
    reason: Reason,
    kind: ReasonKind = "other",
    allow_scripts: AllowScripts = False,
    as_json: AsJson = False,
) -> None:
    """Set the last run aside, such as one on the wrong files.

    It stays in the record and the report, with what it showed, as a declared deviation.
    """
    present(prereg.Study(plan).undo(reason, kind, allow_scripts=allow_scripts), as_json)


def merge(
    plan: PlanFile,
    other: Annotated[
        Path | None, typer.Argument(metavar="[OTHER_PLAN]", help="The other copy's plan file, record or bundle.")
    ] = None,
    accept_changes: Annotated[
        bool, typer.Option("--accept-changes", help="Go on although an erased person can't be recognised.")
    ] = False,
    allow_scripts: AllowScripts = False,
    as_json: AsJson = False,
) -> None:
    """Bring in what a colleague recorded in another copy of the study.

    Without OTHER_PLAN, it mends a record in which git or a synced drive has left both copies.
    """
    present(prereg.Study(plan).merge(other, allow_scripts=allow_scripts, accept_changes=accept_changes), as_json)


def status(plan: PlanFile, as_json: AsJson = False) -> None:
    """See where the study stands."""
    present(prereg.Study(plan).status(), as_json)


def diff(plan: PlanFile, before: Version = None, after: Version = None, as_json: AsJson = False) -> None:
    """Compare two versions of a plan.

    By default: the plan in force with the file or, if those are the same, the lock with the plan in force.
    """
    versions = [int(each) if each and each.isdecimal() else each for each in (before, after)]
    present(prereg.Study(plan).diff(*versions), as_json)


def amend(
    plan: PlanFile,
    reason: Reason,
    kind: ReasonKind = "other",
    allow_scripts: AllowScripts = False,
    timestamp: Authority = None,
    as_json: AsJson = False,
) -> None:
    """Declare the plan file, as it is now, as the plan's next version."""
    present(prereg.Study(plan).amend(reason, kind, allow_scripts=allow_scripts, timestamp=timestamp), as_json)


def explain(
    plan: PlanFile,
    deviation: Annotated[str, typer.Argument(metavar="ID", help="The deviation, such as D1.")],
    reason: Reason,
    kind: ReasonKind = "other",
    as_json: AsJson = False,
) -> None:
    """Give the reason for a deviation."""
    present(prereg.Study(plan).explain(deviation, reason, kind), as_json)


def finish(
    plan: PlanFile,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="Why; this declares the deviation.")] = None,
    kind: ReasonKind = "other",
    as_json: AsJson = False,
) -> None:
    """End collection before the stopping rule does."""
    present(prereg.Study(plan).finish(reason, kind), as_json)


def erase(
    plan: PlanFile,
    participants: Annotated[list[str], typer.Argument(metavar="ID", help="Their ids.")],
    reason: Reason,
    allow_scripts: AllowScripts = False,
    as_json: AsJson = False,
) -> None:
    """Remove, for good, the data of participants who withdrew consent."""
    present(prereg.Study(plan).erase(*participants, reason=reason, allow_scripts=allow_scripts), as_json)


def timestamp(
    plan: PlanFile,
    authority: Annotated[str, typer.Argument(metavar="URL", help="An RFC 3161 authority. It is sent one hash.")],
    as_json: AsJson = False,
) -> None:
    """Have an authority witness that the record exists now."""
    present(prereg.Study(plan).timestamp(authority), as_json)
