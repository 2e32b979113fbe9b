"""What every request must pass, and what every answer carries. docs/hosting.md gives the reasons."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urljoin, urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
FILE_POLICY = (
    "sandbox allow-modals; default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'"
)
"""For a file from the folder, which anyone may have written: it runs nothing, and has no origin of ours."""
HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # With no-referrer, browsers would send our own forms with no origin.
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


@dataclass
class Guard:
    """Lets through only what is meant for `address`.

    The secret is the address's path. A cookie would not do, as browsers send those to every port of a host.
    """

    application: WSGIApplication
    address: str
    _invitations: dict[str, str] = field(default_factory=dict)

    def invitation(self) -> str:
        """An address that leads to the secret one, once. Other users can see the one that a browser is started on."""
        path = f"/{secrets.token_urlsafe(24)}"
        self._invitations[path] = self.address
        return urljoin(self.address, path)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        def respond(status: str, headers: list[tuple[str, str]], *error: Any) -> Any:
            named = {name for name, _ in headers}
            return start_response(
                status, [*headers, *(pair for pair in HEADERS.items() if pair[0] not in named)], *error
            )

        own = urlsplit(self.address)
        prefix, path = own.path.rstrip("/"), environ.get("PATH_INFO", "")
        origin = environ.get("HTTP_ORIGIN")
        only_reads = environ["REQUEST_METHOD"] in ("GET", "HEAD")
        if environ.get("HTTP_HOST", "").lower() != own.netloc.lower():
            refusal = "This request is for another host."
        elif origin != f"{own.scheme}://{own.netloc.lower()}" and not (origin is None and only_reads):
            refusal = "This request does not come from one of prereg's own pages."
        elif address := self._invitations.pop(path, None):
            respond("303 See Other", [("Location", address)])
            return []
        elif not secrets.compare_digest(f"{path}/"[: len(prefix) + 1].encode(), f"{prefix}/".encode()):
            refusal = "Use the address that prereg printed when it started. It is a new one each time."
        else:
            inside = {"SCRIPT_NAME": prefix, "PATH_INFO": path[len(prefix) :], "wsgi.url_scheme": own.scheme}
            return self.application(environ | inside, respond)
        respond("403 Forbidden", [("Content-Type", "text/plain; charset=utf-8")])
        return [refusal.encode()]
