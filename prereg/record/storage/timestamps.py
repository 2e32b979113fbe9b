"""RFC 3161 timestamps. Only a hash is sent, and only to an authority that the user names."""

import base64
import hashlib
import http.client
import urllib.request
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from urllib.parse import urlsplit

from asn1crypto import tsp
from cryptography import x509
from rfc3161_client import (
    HashAlgorithm,
    TimestampRequestBuilder,
    TimeStampResponse,
    VerificationError,
    VerifierBuilder,
    decode_timestamp_response,
)

from prereg.errors import InputError
from prereg.record.format.ledger import damaged

MOST_REPLY_BYTES = 2**18
WAIT_SECONDS = 30
_SHA256 = "2.16.840.1.101.3.4.2.1"


@dataclass(frozen=True)
class Witness:
    at: datetime
    authority: str
    nonce: int | None
    trusted: bool
    """Whether its signature leads to one of the reviewer's roots."""


def obtain(authority: str, entry: bytes) -> bytes:
    """The authority's reply for an entry, as the record stores it."""
    request = TimestampRequestBuilder(entry, HashAlgorithm.SHA256).build()
    stored = base64.encodebytes(_post(authority, request.as_bytes()))
    found = _read(stored, entry, ())
    if found is None or found.nonce != request.nonce:
        raise _no_timestamp("Its reply is not a valid timestamp of this record.")
    return stored


def witness(name: str, stored: bytes, entry: bytes, roots: Sequence[x509.Certificate]) -> Witness:
    if (found := _read(stored, entry, roots)) is None:
        raise damaged("It is not a timestamp of the entry before it.", name)
    return found


def _read(stored: bytes, entry: bytes, roots: Sequence[x509.Certificate]) -> Witness | None:
    try:
        response = _parsed(base64.b64decode(stored))
        (signer,), stamp = response.signed_data.signer_infos, response.tst_info
        certificates = map(x509.load_der_x509_certificate, response.signed_data.certificates)
        wanted = signer.issuer, signer.serial_number
        (subject,) = {one.subject for one in certificates if (one.issuer, one.serial_number) == wanted}
        imprint = stamp.message_imprint
        if (imprint.hash_algorithm.dotted_string, imprint.message) != (_SHA256, hashlib.sha256(entry).digest()):
            return None
        return Witness(stamp.gen_time, subject.rfc4514_string(), stamp.nonce, _signed_by(response, entry, roots))
    except Exception:  # These parsers meet bad bytes with errors of many kinds.
        return None


def read_roots(paths: Sequence[Path]) -> list[x509.Certificate]:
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
            return None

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


def _parsed(reply: bytes) -> TimeStampResponse:
    """Many authorities list their certificates in an order that the strict parser refuses. No signature covers it."""
    certificates = tsp.TimeStampResp.load(reply, strict=True)["time_stamp_token"]["content"]["certificates"]
    ordered = b"".join(sorted(certificate.dump() for certificate in certificates))
    return decode_timestamp_response(reply.replace(certificates.contents, ordered, 1))


def _signed_by(response: TimeStampResponse, entry: bytes, roots: Sequence[x509.Certificate]) -> bool:
    try:
        return bool(roots) and VerifierBuilder(roots=list(roots)).build().verify_message(response, entry)
    except VerificationError:
        return False
