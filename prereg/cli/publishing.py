"""Commands that make something for others, and those with which others check it."""

from pathlib import Path
from typing import Annotated

import typer

import prereg
from prereg.cli import terminal
from prereg.cli.options import AllowScripts, Anonymous, AsJson, Formats, PlanFile, WhatIf, out_folder
from prereg.cli.terminal import present


def report(
    plan: Annotated[Path, typer.Argument(metavar="PLAN", help="The plan file, or a bundle.")],
    out: Annotated[Path, out_folder("Where to write it.")] = Path("report"),
    formats: Formats = None,
    anonymous: Anonymous = False,
    what_if: WhatIf = None,
    as_json: AsJson = False,
) -> None:
    """Write the report: results and every deviation."""
    present(prereg.Study(plan).report(out, formats=formats or (), anonymous=anonymous, what_if=what_if or ()), as_json)


def export(
    plan: Annotated[Path, typer.Argument(metavar="PLAN", help="The plan file, or a bundle.")],
    out: Annotated[Path, out_folder("Where to write them.")] = Path("prepared"),
    as_json: AsJson = False,
) -> None:
    """Write each hypothesis's prepared table, for JASP or R."""
    present(prereg.Study(plan).export(out), as_json)


def bundle(
    plan: PlanFile,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The zip to write.")] = Path("study.zip"),
    pseudonyms: Annotated[bool, typer.Option("--pseudonyms", help="Replace the participants' ids.")] = False,
    as_json: AsJson = False,
) -> None:
    """Pack the record and the report into one zip for a reviewer."""
    present(prereg.Study(plan).bundle(out, pseudonyms=pseudonyms), as_json)


def verify(
    target: Annotated[Path, typer.Argument(metavar="PLAN_OR_BUNDLE", help="A plan file, its record or a zip.")],
    expect: Annotated[
        list[str] | None, typer.Option(metavar="HASH", help="A published plan hash or record hash. Repeatable.")
    ] = None,
    trust: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="The root certificate of a timestamp authority you trust.")
    ] = None,
    out: Annotated[Path | None, out_folder("Also write a report for an editor there.")] = None,
    what_if: WhatIf = None,
    allow_scripts: AllowScripts = False,
    as_json: AsJson = False,
) -> None:
    """Check a record, and recompute every result.

    Exit status: 0 verified, or all deviations declared; 1 undeclared deviations, or incomplete; 3 failed.
    """
    found = prereg.verify(
        target, expect=expect or (), trust=trust or (), allow_scripts=allow_scripts, out=out, what_if=what_if or ()
    )
    present(found, as_json)
    raise typer.Exit(found.exit_status)


def audit(
    folder: Annotated[Path, typer.Argument(help="The folder to search.")],
    out: Annotated[Path | None, out_folder("Also write the table there, as a page.")] = None,
    as_json: AsJson = False,
) -> None:
    """Verify every study below a folder.

    Exit status: 3 if a record fails, 1 if a deviation is undeclared, else 0.
    """
    with terminal.progress("Verifying") as progress:
        found = prereg.audit(folder, out=out, progress=progress)
    present(found, as_json)
    raise typer.Exit(found.exit_status)
