"""Against authorities of the tests' own, made with `openssl ts` and served on loopback."""

import base64
import random
import shutil
import subprocess
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from asn1crypto import core, tsp

from prereg.errors import DamagedRecordError, InputError
from prereg.record.format.ledger import stored_entry
from prereg.record.format.timestamp_replies import witness
from prereg.record.storage.timestamps import read_roots
from prereg.record.verify.checks import verify_files
from prereg.record.write import declare, lock
from support.labs import Lab, failed_checks, fixed, people, rechained, status_of

pytestmark = pytest.mark.skipif(not shutil.which("openssl"), reason="needs the openssl command")

SETTINGS = """\
[req]
distinguished_name = name
[name]
[root]
basicConstraints = critical, CA:true
keyUsage = keyCertSign
[signer]
extendedKeyUsage = critical, timeStamping
[tsa]
default_tsa = own
[own]
serial = serial
signer_cert = signer.pem
signer_key = signer.key
certs = root.pem
signer_digest = sha256
default_policy = 1.2.3.4
digests = sha256
ess_cert_id_alg = sha256
"""


def make_authority(folder):
    def openssl(words):
        return subprocess.run(["openssl", *words.split()], cwd=folder, check=True, capture_output=True).stdout

    def reply(query):
        (folder / "query").write_bytes(query)
        return openssl("ts -reply -config settings -queryfile query")

    (folder / "settings").write_text(SETTINGS)
    (folder / "serial").write_text("01\n")
    new = "req -config settings -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    openssl(f"{new} -x509 -extensions root -subj /CN=Root -keyout root.key -out root.pem")
    # A long name puts the signer's certificate, which comes first in a reply, last in DER order.
    openssl(f"{new} -subj /CN=Witness/O={'x' * 60} -keyout signer.key -out signer.csr")
    openssl(
        "x509 -req -in signer.csr -CA root.pem -CAkey root.key -extfile settings -extensions signer -out signer.pem"
    )
    return reply


@contextmanager
def serving(reply, status=200):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = reply(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    folder = tmp_path_factory.mktemp("authority")
    return make_authority(folder), folder / "root.pem"


@pytest.fixture
def stamped(tmp_path, authority):
    lab = Lab(tmp_path / "lab", fixed(6), lock=False)
    with serving(authority[0]) as url:
        lock.lock(lab.plan, authority=url)
        lab.run(people(6), authority=url)
    return lab


def test_a_witnessed_time_is_proven_only_with_the_reviewers_root(stamped, authority):
    alone = stamped.verify()
    assert (alone.verdict, alone.assurance, status_of(alone, "timestamps")) == ("verified", "consistent", "not_checked")
    trusting = stamped.verify(roots=[authority[1]])
    assert (trusting.assurance, status_of(trusting, "timestamps")) == ("witnessed_time", "passed")
    said = datetime.strptime(trusting.proven[1].split("than ")[1][:19], "%Y-%m-%d %H:%M:%S").replace(tzinfo=UTC)
    assert abs(said - datetime.now(UTC)) < timedelta(hours=1) and "CN=Witness" in trusting.proven[1]
    assert b"127.0.0.1" not in b"".join(stamped.files().values())


def test_an_authority_of_the_authors_own_proves_nothing(stamped, tmp_path):
    make_authority(tmp_path)
    assert "timestamps" in failed_checks(stamped.verify(roots=[tmp_path / "root.pem"]))
    with pytest.raises(InputError, match="No certificate"):
        stamped.verify(roots=[tmp_path / "settings"])


def test_a_timestamp_cannot_be_moved_to_a_rewritten_entry(stamped):
    forged = rechained(stamped.files(), lambda entries: entries[0].update(at="2001-01-01T00:00:00Z"))
    assert "not a timestamp of the entry" in failed_checks(verify_files(forged))["timestamps"]


def test_a_garbled_timestamp_never_witnesses_another_time(stamped, authority):
    files, roots, rng = stamped.files(), read_roots([authority[1]]), random.Random(0)
    reply, entry = base64.b64decode(files["timestamps/0002.txt"]), stored_entry(files, 1)
    true = witness("", base64.b64encode(reply), entry, roots)
    for at in rng.sample(range(len(reply)), 600):
        garbled = reply[:at] + bytes([reply[at] ^ 1 << rng.randrange(8)]) + reply[at + 1 :]
        with suppress(DamagedRecordError):
            found = witness("", base64.b64encode(garbled), entry, roots)
            assert found == true or not found.trusted


def test_a_bad_reply_records_nothing(tmp_path, authority):
    lab, replies = Lab(tmp_path), []
    with serving(lambda query: replies.append(authority[0](query)) or replies[-1]) as url:
        assert declare.timestamp(lab.plan, url).recorded
    before = lab.files()
    for reply, status in (
        (b"<html>", 200),
        (b"", 200),
        (replies[0], 200),
        (replies[0][:99], 200),
        (b"", 302),
        (b"", 500),
    ):
        with serving(lambda query, reply=reply: reply, status) as url, pytest.raises(InputError, match="authority"):
            lab.run(people(6), authority=url)
    with pytest.raises(InputError, match="must begin with http"):
        declare.timestamp(lab.plan, lab.plan.as_uri())
    assert lab.files() == before


def test_a_request_granted_with_modifications_counts(tmp_path, authority):
    def modified(query):
        return authority[0](query).replace(b"\x30\x03\x02\x01\x00", b"\x30\x03\x02\x01\x01", 1)

    lab = Lab(tmp_path, lock=False)
    with serving(modified) as url:
        lock.lock(lab.plan, authority=url)
    assert lab.verify(roots=[authority[1]]).assurance == "witnessed_time"


def test_a_refusal_is_passed_on_and_a_bad_signature_is_not_stored(tmp_path, authority):
    def refused(query):
        status = {"status": "rejection", "status_string": ["Quota used up"], "fail_info": {"bad_request"}}
        return core.Sequence(contents=tsp.PKIStatusInfo(status).dump()).dump()

    def flipped(query):
        reply = authority[0](query)
        return reply[:-1] + bytes([reply[-1] ^ 1])

    def other_policy(query):
        return authority[0](query).replace(b"\x06\x03\x2a\x03\x04", b"\x06\x03\x2a\x03\x05", 1)

    lab = Lab(tmp_path)
    for reply, said in ((refused, "Quota used up; bad_request"), (flipped, "signature"), (other_policy, "signature")):
        with serving(reply) as url, pytest.raises(InputError, match=said):
            lock.lock(lab.plan, authority=url)
    assert len(lab.entries()) == 1
