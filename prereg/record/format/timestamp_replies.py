"""Reading a timestamp authority's reply (RFC 3161)."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from asn1crypto import core, tsp
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding
from rfc3161_client import TimeStampResponse, VerificationError, VerifierBuilder, decode_timestamp_response

from prereg.record.format.ledger import damaged

_GRANTED = ("granted", "granted_with_mods")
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
        subject, stamp = _signer_of(response).subject, response.tst_info
        imprint = stamp.message_imprint
        if (imprint.hash_algorithm.dotted_string, imprint.message) != (_SHA256, hashlib.sha256(entry).digest()):
            return None
        return Witness(stamp.gen_time, subject.rfc4514_string(), stamp.nonce, _signed_by(response, entry, roots))
    except Exception:  # These parsers meet bad bytes with errors of many kinds.
        return None


def refusal_in(reply: bytes) -> str:
    """The authority's own words, if its reply refuses the request; otherwise empty."""
    try:
        # A refusal has no token, which the parser of whole replies demands.
        status = tsp.PKIStatusInfo.load(core.Sequence.load(reply).contents).native
    except (ValueError, TypeError):
        return ""
    if status["status"] in _GRANTED:
        return ""
    reasons = [*(status["status_string"] or ()), *sorted(map(str, status["fail_info"] or ()))]
    return "; ".join(reasons or [str(status["status"])])[:500]


def is_signed(reply: bytes) -> bool:
    """Whether a reply is signed by the certificate that it names (RFC 5652, 5.4). That does not make it trusted."""
    try:
        signed = tsp.TimeStampResp.load(reply)["time_stamp_token"]["content"]
        (signer,) = signed["signer_infos"]
        digest = getattr(hashes, signer["digest_algorithm"]["algorithm"].native.upper())()
        attributes = {one["type"].native: one["values"][0] for one in signer["signed_attrs"]}
        content = bytes(signed["encap_content_info"]["content"])
        key: Any = _signer_of(_parsed(reply)).public_key()
        scheme: tuple[Any, ...] = (padding.PKCS1v15(), digest)
        if isinstance(key, ec.EllipticCurvePublicKey):
            scheme = (ec.ECDSA(digest),)
        elif signer["signature_algorithm"].signature_algo == "rsassa_pss":
            scheme = (padding.PSS(padding.MGF1(digest), padding.PSS.AUTO), digest)
        key.verify(signer["signature"].native, signer["signed_attrs"].untag().dump(), *scheme)
        return bool(attributes["message_digest"].native == hashlib.new(digest.name, content).digest())
    except Exception:  # As in `read_reply`.
        return False


def _parsed(reply: bytes) -> TimeStampResponse:
    """Mends two things that the strict library refuses, and that no signature covers.

    Many authorities list their certificates out of order, and a request may be granted with modifications.
    """
    response = tsp.TimeStampResp.load(reply, strict=True)
    if response["status"]["status"].native not in _GRANTED:
        raise ValueError
    token = response["time_stamp_token"]
    certificates = token["content"]["certificates"]
    ordered = b"".join(sorted(certificate.dump() for certificate in certificates))
    contents = tsp.PKIStatusInfo({"status": "granted"}).dump() + token.dump().replace(certificates.contents, ordered, 1)
    return decode_timestamp_response(core.Sequence(contents=contents).dump())


def _signer_of(response: TimeStampResponse) -> x509.Certificate:
    (signer,) = response.signed_data.signer_infos
    certificates = map(x509.load_der_x509_certificate, response.signed_data.certificates)
    (found,) = {one for one in certificates if (one.issuer, one.serial_number) == (signer.issuer, signer.serial_number)}
    return found


def _signed_by(response: TimeStampResponse, entry: bytes, roots: Sequence[x509.Certificate]) -> bool:
    try:
        return bool(roots) and VerifierBuilder(roots=list(roots)).build().verify_message(response, entry)
    except VerificationError:
        return False
