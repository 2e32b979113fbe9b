"""Putting the application together, and serving it."""

import logging
import secrets
import socket
import threading
from pathlib import Path

from flask import Flask
from waitress.server import create_server

from prereg.app import pages
from prereg.app.folder import Folder
from prereg.app.guard import Guard
from prereg.app.jobs import Jobs, Limits
from prereg.app.tasks import warm_up
from prereg.errors import InputError

LOOPBACK = "127.0.0.1"
MOST_BYTES_DROPPED = 8 * 10**9


class Server:
    """With a `folder`, the whole application, behind a secret. With none, the reviewer's page alone, under `limits`."""

    def __init__(
        self, folder: Path | None, port: int = 0, *, public_url: str | None = None, limits: Limits | None = None
    ) -> None:
        home = None if folder is None else Folder(folder)
        try:
            listener = socket.create_server((LOOPBACK, port))
        except OSError:
            raise InputError.of(f"The port {port} can't be used.", "Name another, or none for any free one.") from None
        self.address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        if home:
            self.address += f"{secrets.token_urlsafe(24)}/"
        else:
            self.address, limits = public_url or self.address, limits or Limits()
        most_bytes = limits.megabytes_sent * 10**6 if limits else MOST_BYTES_DROPPED
        self.jobs = Jobs(limits)
        application = Flask("prereg.app")
        application.config.update(MAX_FORM_MEMORY_SIZE=4 * 10**6, MAX_FORM_PARTS=100_000 if home else 100)
        pages.install(application, home, self.jobs)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        self.guarded = Guard(application, self.address)
        self._server = create_server(
            self.guarded, sockets=[listener], threads=12, max_request_body_size=most_bytes, ident=""
        )
        if home:
            threading.Thread(target=_warm_up, args=(application,), daemon=True).start()

    def run(self) -> None:
        """Serves until it is interrupted or closed."""
        try:
            self._server.run()
        finally:
            self.jobs.close()

    def close(self) -> None:
        """Stops listening, and ends every job."""
        self._server.close()
        self.jobs.close()


def _warm_up(application: Flask) -> None:
    for name in application.jinja_env.list_templates():
        application.jinja_env.get_template(name)
    warm_up()
