"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import typer

PlanFile = Annotated[Path, typer.Argument(metavar="PLAN", help="The plan file.", show_default=False)]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON for another program to read.")]
AllowScripts = Annotated[
    bool, typer.Option("--allow-scripts", help="Let the plan's script steps run on this computer. Read them first.")
]
Authority = Annotated[
    str | None,
    typer.Option(
        "--timestamp", metavar="URL", help="Have this RFC 3161 authority witness the time. It is sent one hash."
    ),
]
Reason = Annotated[str, typer.Option("--reason", metavar="TEXT", help="Why, in your own words.", show_default=False)]
Formats = Annotated[
    list[str] | None,
    typer.Option(
        "--format",
        metavar="NAME",
        help="html, pdf, docx, json, md, values, txt, or svg or png for the figures. Repeatable.",
    ),
]
Anonymous = Annotated[bool, typer.Option("--anonymous", help="Leave out the authors' names, for blind review.")]
WhatIf = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY=VALUE", help="Add a result that was not registered, as in steps.2.cutoff=3. Repeatable."),
]
Kind = Literal["unforeseen_event", "plan_error", "left_open", "violated_assumption", "reviewer_request", "other"]
ReasonKind = Annotated[
    Kind, typer.Option("--kind", parser=str, metavar="KIND", help=f"One of {', '.join(get_args(Kind))}.")
]


def option(metavar: str, words: str, *names: str) -> Any:
    """An option whose default is to be absent."""
    return typer.Option(*names, metavar=metavar, help=words, show_default=False)


def out_folder(words: str) -> Any:
    """The `--out` option, with a command's own help."""
    return typer.Option("--out", metavar="DIR", help=words)
