"""Reading a timestamp authority's reply (RFC 3161)."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from asn1crypto import tsp
from cryptography import x509
from rfc3161_client import TimeStampResponse, VerificationError, VerifierBuilder, decode_timestamp_response

from prereg.record.format.ledger import damaged

_SHA256 = "2.16.840.1.101.3.4.2.1"


@dataclass(frozen=True)
class Witness:
    at: datetime
    authority: str
    nonce: int | None
    trusted: bool
    """Whether its signature leads to one of the reviewer's roots."""


def witness(name: str, stored: bytes, entry: bytes, roots: Sequence[x509.Certificate]) -> Witness:
    """What a stored reply says of an entry. Raises if it is not a timestamp of that entry."""
    if (found := read_reply(stored, entry, roots)) is None:
        raise damaged("It is not a timestamp of the entry before it.", name)
    return found


def read_reply(stored: bytes, entry: bytes, roots: Sequence[x509.Certificate]) -> Witness | None:
    """What a reply in base64 says of an entry; None if it is not a timestamp of that entry."""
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
