"""The command that opens the browser application."""

from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

import typer

from prereg.cli import terminal
from prereg.errors import Action, InputError


def _limit(words: str) -> Any:
    return typer.Option(metavar="N", min=1, help=f"With --review: {words}.", show_default=False)


def app(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="Where your studies are. A new one is made.")
    ] = Path(),
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free one.")] = 0,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    launcher: Annotated[bool, typer.Option("--launcher", help="Also put a launcher on the desktop.")] = False,
    review: Annotated[bool, typer.Option("--review", help="Serve the reviewer's page alone, for hosting.")] = False,
    public_url: Annotated[
        str | None, typer.Option(metavar="URL", help="With --review: the address at which your web server offers it.")
    ] = None,
    max_upload: Annotated[int | None, _limit("the largest bundle, in MB (default: 100)")] = None,
    max_memory: Annotated[int | None, _limit("the most memory for one check, in MB (default: 2,000)")] = None,
    max_seconds: Annotated[int | None, _limit("the longest time for one check (default: 300)")] = None,
    max_checks: Annotated[int | None, _limit("how many checks run at once (default: 2)")] = None,
) -> None:
    """Plan, run and check studies in your browser.

    It runs on this computer alone, until you close this window or press Ctrl+C.
    """
    import signal
    import threading
    import webbrowser

    from prereg.app.jobs import Limits
    from prereg.app.launcher import write_launcher
    from prereg.app.server import Server

    limits = {
        "megabytes_sent": max_upload,
        "megabytes_of_memory": max_memory,
        "seconds": max_seconds,
        "at_once": max_checks,
    }
    given = {name: value for name, value in limits.items() if value}
    if (given or public_url) and not review:
        raise InputError.of(
            "A public address and limits are for the reviewer's page alone.",
            "Serve only that.",
            action=Action(option="review"),
        )
    if review and launcher:
        raise InputError.of("A launcher opens the whole application, not the reviewer's page.", "Leave one out.")
    if public_url and (urlsplit(public_url).scheme not in ("http", "https") or not urlsplit(public_url).netloc):
        raise InputError.of(f"{public_url} is not a web address.", "Write it like https://example.org/verify/.")
    server = Server(None, port, public_url=public_url, limits=Limits(**given)) if review else Server(folder, port)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        print(server.address, flush=True)
        if launcher:
            terminal.note(f"From now on, start prereg with {write_launcher(folder)}.", "")
        terminal.note("prereg is running at the address above. To stop it, close this window or press Ctrl+C.", "")
        if not no_browser and not public_url:
            threading.Thread(target=webbrowser.open, args=(server.guarded.invitation(),), daemon=True).start()
        server.run()
    finally:
        server.close()
