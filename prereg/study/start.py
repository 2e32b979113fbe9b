"""A first plan."""

from pathlib import Path

from prereg.errors import Action, InputError
from prereg.plan.templates import template_text, templates
from prereg.report.blocks.document import Paragraph
from prereg.report.screens import command
from prereg.study import files
from prereg.study.files import Where
from prereg.study.views import Written

USUAL_TEMPLATE = "two_groups"


def init(plan: Where = "plan.yaml", *, template: str = USUAL_TEMPLATE, pilot: Where | None = None) -> Written:
    """Writes a commented plan to fill in. With a `pilot` data file, its columns are drafted from that."""
    path = files.outside_records(plan)
    if path.suffix.lower() in files.NEVER_PLANS or path.is_dir():
        mend = "Name it like plan.yaml. To draft a plan from this file, give it as the pilot data."
        raise InputError.of("This is no name for a plan.", mend, file=str(path), action=Action(option="pilot"))
    path = path if path.suffix else path.with_suffix(".yaml")
    if path.exists():
        raise InputError.of("This file exists already.", "Delete it, or name a new one.", file=str(path))
    columns = None
    if pilot is not None:
        from prereg.data.draft import draft_columns

        columns = draft_columns(Path(pilot))
    files.write_all({path: template_text(template, columns).encode()})
    advice = Paragraph("Edit it in any text editor, then have it checked and read back to you:")
    kind = f"It is the template {template}: {templates()[template]}\nFor other kinds of study, see prereg init --list."
    return files.written([path], then=[Paragraph(kind), advice, Paragraph(command("check", path), "command")])
