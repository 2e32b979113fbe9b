"""Commands for the time in which data arrive."""

from pathlib import Path
from typing import Annotated

import typer

import prereg
from prereg.cli import terminal
from prereg.cli.options import AllowScripts, AsJson, Authority, PlanFile, Reason, ReasonKind
from prereg.cli.paths import matching
from prereg.cli.terminal import present
from prereg.errors import InputError

Version = Annotated[str | None, typer.Argument(help="A version's number (the lock is 1), or a plan file.")]


def run(
    plan: PlanFile,
    data: Annotated[list[Path], typer.Argument(metavar="DATA", help="All data so far: files, or folders of them.")],
    table: Annotated[
        list[str] | None, typer.Option(metavar="NAME=PATH", help="The file of a further table. Repeatable.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Try a plan on pilot data. Records nothing.")] = False,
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
    with terminal.progress("Reading") as progress:
        results = prereg.Study(plan).run(
            *data,
            tables=tables,
            dry_run=dry_run,
            allow_scripts=allow_scripts,
            timestamp=timestamp,
            progress=progress,
            on_drop=_confirm_drop if terminal.can_ask() else None,
        )
    if dry_run and as_json:
        terminal.note("Dry run: nothing was recorded.")
    present(results, as_json)


def _confirm_drop(missing: int) -> None:
    """Naming only the newest file is the commonest slip, and the record would keep it for good."""
    terminal.note(f"These data lack {missing:,} of those already recorded. A run needs all data so far, old and new.")
    if not typer.confirm("Record that they were dropped? That is a deviation, and stays on record", err=True):
        raise InputError.of("Nothing was recorded.", "Run again on all the files, or on the folder that holds them.")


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
