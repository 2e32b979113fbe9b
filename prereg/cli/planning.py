"""Commands for the time before there are data."""

from pathlib import Path
from typing import Annotated

import typer

import prereg
from prereg.cli import terminal
from prereg.cli.options import AllowScripts, Anonymous, AsJson, Authority, Formats, PlanFile, out_folder
from prereg.cli.terminal import present


def demo(
    folder: Annotated[Path, typer.Argument(help="A new folder for the study.")] = Path("prereg-demo"),
    as_json: AsJson = False,
) -> None:
    """See it work: lock, run, report and verify a simulated study."""
    present(prereg.demo(folder), as_json)


def init(
    plan: Annotated[Path, typer.Argument(metavar="PLAN", help="The plan file to write.")] = Path("plan.yaml"),
    template: Annotated[str, typer.Option(metavar="NAME", help="The kind of study; see --list.")] = "two_groups",
    pilot: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="Draft the columns from pilot data.")
    ] = None,
    listing: Annotated[bool, typer.Option("--list", help="List the templates, and write nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write a short, commented plan to start from."""
    if not listing:
        present(prereg.init(plan, template=template, pilot=pilot), as_json)
        return
    from pydantic import RootModel

    from prereg.plan.templates import templates
    from prereg.report.blocks.document import Row, Table

    if as_json:
        terminal.show_json(RootModel(templates()))
    else:
        terminal.show([Table("", ["Template", "For"], [Row(each) for each in templates().items()])])


def check(
    plan: Annotated[Path, typer.Argument(metavar="PLAN", help="The plan file, or a lab's standard.")],
    as_json: AsJson = False,
) -> None:
    """Find mistakes in a plan, and hear it said back in plain English."""
    present(prereg.Study(plan).check(), as_json)


def simulate(
    plan: PlanFile,
    out: Annotated[Path, out_folder("Where to write them.")] = Path("simulated"),
    participants: Annotated[int | None, typer.Option(min=1, metavar="N", help="How many.")] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="K", help="The same seed gives the same data.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Write fake data in the shape that the plan declares."""
    present(prereg.Study(plan).simulate(out, participants=participants, seed=seed), as_json)


def stage1(
    plan: PlanFile,
    out: Annotated[Path, out_folder("Where to write it.")] = Path("stage1"),
    formats: Formats = None,
    anonymous: Anonymous = False,
    as_json: AsJson = False,
) -> None:
    """Write the Stage 1 document, and texts for the OSF and AsPredicted forms."""
    with terminal.progress("Simulating the design") as progress:
        written = prereg.Study(plan).stage1(out, formats=formats or (), anonymous=anonymous, progress=progress)
    present(written, as_json)


def lock(
    plan: PlanFile, allow_scripts: AllowScripts = False, timestamp: Authority = None, as_json: AsJson = False
) -> None:
    """Freeze the plan, and get the hash to register."""
    present(prereg.Study(plan).lock(allow_scripts=allow_scripts, timestamp=timestamp), as_json)


def schemas(
    out: Annotated[Path, out_folder("Where to write them.")] = Path("schemas"), as_json: AsJson = False
) -> None:
    """Write the JSON Schemas of plans, records and outputs."""
    from prereg.study.schemas import write_schemas

    present(write_schemas(out), as_json)
