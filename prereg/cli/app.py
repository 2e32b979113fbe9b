"""The commands, in the order in which a study needs them."""

from typing import Annotated

import typer

from prereg.cli import browser, collecting, planning, publishing
from prereg.cli.bf import bf
from prereg.cli.design import DesignCommand, design
from prereg.cli.paths import expanding_paths
from prereg.version import __version__

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (
    browser.app,
    *(planning.demo, planning.init, planning.check, planning.simulate, design, planning.stage1, planning.lock),
    *(collecting.run, collecting.status, collecting.diff, collecting.amend, collecting.explain, collecting.finish),
    *(collecting.undo, collecting.merge, collecting.erase, collecting.timestamp),
    *(publishing.report, publishing.export, publishing.bundle, publishing.verify, publishing.audit),
    *(bf, planning.schemas),
):
    summary = (command.__doc__ or "").partition("\n")[0]
    app.command(short_help=summary, cls=DesignCommand if command is design else None)(expanding_paths(command))


def _show_version(asked: bool) -> None:
    if asked:
        print(f"prereg {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    """Lock a Bayesian analysis plan, run it on incoming data, and show every deviation.

    New here? Try: prereg demo
    """
