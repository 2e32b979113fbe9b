"""The pages. Each module is one Flask blueprint, whose handlers read a request, start a job or an edit, and render."""

from functools import cache
from importlib.resources import files

from flask import Flask, Response, render_template, request
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException

from prereg.app.folder import Folder
from prereg.app.jobs import BusyError, Jobs
from prereg.app.pages import collecting, lab, planning, reviewing, showing, studies
from prereg.app.pages.site import Site
from prereg.app.worker import problems_of
from prereg.errors import PreregError, Problem

_REFUSALS = {
    404: Problem("There is nothing at this address.", "It may have been moved, or prereg may have been restarted."),
    413: Problem("That is more than can be sent at once.", "Send fewer or smaller files."),
}


def install(application: Flask, folder: Folder | None, jobs: Jobs) -> None:
    """Without a `folder`, only the reviewer's page exists."""
    application.extensions["prereg"] = Site(folder, jobs)
    application.jinja_env.undefined = StrictUndefined
    application.jinja_env.trim_blocks = application.jinja_env.lstrip_blocks = True
    showing.install(application.jinja_env)
    application.jinja_env.globals["hosted"] = folder is None
    application.register_blueprint(reviewing.pages, url_prefix="/review" if folder else "")
    if folder:
        for module in (lab, studies, planning, collecting):
            application.register_blueprint(module.pages)
    application.add_url_rule("/blocks.css", "block_styles", lambda: Response(_block_styles(), mimetype="text/css"))
    application.register_error_handler(Exception, _refusal)


@cache
def _block_styles() -> str:
    """The report's own style sheets, confined to where its blocks are shown."""
    sheets = ((files("prereg.report.render") / name).read_text("utf-8") for name in ("page.css", "screen.css"))
    return f".blocks {{\n{''.join(sheets)}}}\n"


def _refusal(error: Exception) -> tuple[str, int]:
    if isinstance(error, HTTPException):
        status = error.code or 400
        problems: tuple[Problem, ...] = (_REFUSALS.get(status, Problem("prereg can't answer that request.")),)
    else:
        status = 503 if isinstance(error, BusyError) else 400 if isinstance(error, PreregError | OSError) else 500
        problems = problems_of(error)
    region = request.headers.get("Prereg-Region")
    return render_template("refused_part.html" if region else "refused.html", problems=problems, region=region), status
