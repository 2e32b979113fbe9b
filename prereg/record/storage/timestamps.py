"""RFC 3161 timestamps. Only a hash is sent, and only to an authority that the user names."""

import base64
import http.client
import urllib.request
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from cryptography import x509
from rfc3161_client import HashAlgorithm, TimestampRequestBuilder

from prereg.errors import InputError
from prereg.record.format.timestamp_replies import is_signed, read_reply, refusal_in

MOST_REPLY_BYTES = 2**18
WAIT_SECONDS = 30


def obtain(authority: str, entry: bytes) -> bytes:
    """Asks an authority to timestamp an entry, and returns its reply as the record stores it."""
    request = TimestampRequestBuilder(entry, HashAlgorithm.SHA256).build()
    reply = _post(authority, request.as_bytes())
    if refusal := refusal_in(reply):
        raise _no_timestamp(f"It refused, saying: {refusal.rstrip('.')}.")
    stored = base64.encodebytes(reply)
    found = read_reply(stored, entry, ())
    if found is None or found.nonce != request.nonce:
        raise _no_timestamp("Its reply is not a valid timestamp of this record.")
    if not is_signed(reply):
        raise _no_timestamp("The signature of its reply is not valid.")
    return stored


def read_roots(paths: Sequence[Path]) -> list[x509.Certificate]:
    """The certificates in these PEM or DER files."""
    roots = []
    for path in paths:
        try:
            content = path.read_bytes()
            is_pem = b"-----BEGIN" in content
            roots += x509.load_pem_x509_certificates(content) if is_pem else [x509.load_der_x509_certificate(content)]
        except (OSError, ValueError):
            mend = "Give the authority's root certificate, in PEM or DER form."
            raise InputError.of("No certificate can be read from it.", mend, file=str(path)) from None
    return list(dict.fromkeys(roots))


def _post(authority: str, query: bytes) -> bytes:
    class NoRedirects(urllib.request.HTTPRedirectHandler):
        def redirect_request(self, *arguments: object, **keywords: object) -> None:
            """Refuses, so that the hash goes only to the address that the user named."""

    try:
        if urlsplit(authority).scheme not in ("http", "https"):
            raise _no_timestamp("Its address must begin with http:// or https://.")
        request = urllib.request.Request(authority, query, {"Content-Type": "application/timestamp-query"})
        with urllib.request.build_opener(NoRedirects).open(request, timeout=WAIT_SECONDS) as answer:
            return bytes(answer.read(MOST_REPLY_BYTES))
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise _no_timestamp(f"It could not be reached: {getattr(error, 'reason', error)}.") from None


def _no_timestamp(cause: str) -> InputError:
    return InputError.of(
        cause, "Nothing was recorded. Check the address, or go on without one.", place="The timestamp authority"
    )
