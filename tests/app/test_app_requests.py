"""What the server lets through, and what it refuses."""

import html
import io
import json
import re
import socket
import subprocess
import sys
import urllib.error
import urllib.request
from functools import partial
from urllib.parse import urlsplit

import psutil
import pytest
from werkzeug.test import Client

from prereg.app.jobs import Limits
from prereg.app.launcher import launcher, write_launcher
from prereg.app.server import Server
from prereg.errors import InputError
from support.browsing import serving


class Visitor:
    def __init__(self, server):
        self.origin, self.home = "{}://{}".format(*urlsplit(server.address)), urlsplit(server.address).path
        self.guard = server.guarded
        self.send = partial(Client(server.guarded).open, base_url=self.origin)

    def get(self, page, **options):
        return self.send(self.home + page, **options)

    def post(self, page, **data):
        return self.send(self.home + page, method="POST", data=data, headers={"Origin": self.origin})

    def outcome(self, response):
        """The page once its job has ended."""
        address = response.location
        while address or (busy := re.search('data-busy="(.+?)"', response.text)):
            response = self.send(address or busy[1], headers={"Prereg-Waiting": "yes"})
            address = address if "data-busy" in response.text else None
        return html.unescape(response.text)

    def version(self, study):
        return re.search('data-version="(.+?)"', self.get(f"text?study={study}").text)[1]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("home") / "lab").mkdir()
    (folder.parent / "private.yaml").write_text("format: 1\nname: private words\nversion: 1\n")
    return folder


@pytest.fixture(scope="module")
def visitor(lab):
    server = Server(lab)
    yield Visitor(server)
    server.close()


def test_the_command_prints_a_secret_address_on_loopback_and_leaves_no_process(tmp_path):
    before = set(psutil.Process().children(recursive=True))
    with serving(tmp_path) as address:
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[-\w]{32}/", address)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert b"Start a study" in opener.open(address).read()
        with pytest.raises(urllib.error.HTTPError, match="403"):
            opener.open(address[:-33])
        started = set(psutil.Process().children(recursive=True)) - before
        listening = [each.laddr.ip for one in started for each in one.net_connections() if each.status == "LISTEN"]
        assert listening == ["127.0.0.1"] or (listening == [] and sys.platform == "win32")  # Wine lists none.
    _, alive = psutil.wait_procs(started, timeout=20)
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []


def test_other_commands_do_not_import_the_application():
    code = "import sys, prereg.cli.app; print([m for m in ('flask', 'psutil', 'prereg.app') if m in sys.modules])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "[]"


def test_a_port_in_use_and_a_missing_folder_are_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="can't be used"):
        Server(tmp_path, taken.getsockname()[1])
    with pytest.raises(InputError, match="no such folder"):
        Server(tmp_path / "absent" / "too")


def test_the_token_the_host_and_the_origin_must_all_be_right(visitor):
    address, send = visitor.home, visitor.send
    assert send(address).status_code == 200
    refused = [
        send("/"),
        send("/static/app.js"),
        send(address[:-2] + "é/"),
        send(address[:-1] + "x/"),
        send(address, headers={"Host": "elsewhere.example"}),
        send(address, headers={"Origin": "http://elsewhere.example"}),
        send(address + "example", method="POST"),
        send(address + "example", method="POST", headers={"Origin": "null"}),
        send(address + "example", method="POST", headers={"Origin": visitor.origin + "1"}),
    ]
    assert [response.status_code for response in refused] == [403] * len(refused)
    for response in (refused[0], send(address), send(address + "nowhere")):
        policy = response.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy and "Set-Cookie" not in response.headers


def test_the_address_that_the_browser_is_started_on_works_once(visitor):
    path = urlsplit(visitor.guard.invitation()).path
    assert visitor.home not in path and visitor.send(path).location == visitor.origin + visitor.home
    assert visitor.send(path).status_code == 403


def test_a_page_from_the_folder_opens_in_a_sandbox_and_anything_else_is_a_download(visitor, lab):
    for name in ("page.html", "picture.svg"):
        (lab / name).write_text("<script>alert(1)</script>")
    assert visitor.get("file/page.html").headers["Content-Security-Policy"].startswith("sandbox")
    assert visitor.get("file/picture.svg").headers["Content-Disposition"].startswith("attachment")


@pytest.mark.parametrize("name", ["../private.yaml", "..\\private.yaml", "{home}/private.yaml", "C:private.yaml"])
def test_no_name_leads_outside_the_folder(visitor, lab, small_study, name):
    name = name.format(home=lab.parent)
    if not (lab / "names").exists():
        small_study(lab / "names", 0)
    answers = [
        visitor.get(f"file/{name}", follow_redirects=True),
        visitor.get(f"text?study={name}"),
        visitor.post("review/verdict", name=name),
        visitor.post("merge?study=names/plan.yaml", other=name),
        visitor.post("new", title="x", template="paired", standard=name),
        visitor.post("files/data?study=names/plan.yaml", files=(io.BytesIO(b"x"), name.replace("\\", "\\\\"))),
    ]
    assert all(each.status_code in (400, 404) and "private words" not in each.text for each in answers)
    assert sorted(path.name for path in lab.parent.iterdir()) == ["lab", "private.yaml"]


@pytest.mark.skipif(sys.platform == "win32", reason="making a link needs a privilege")
def test_neither_does_a_link_or_a_standard(visitor, lab, small_study):
    plan = small_study(lab / "links").path
    outside = small_study.text + "extends: ../../private.yaml\n"
    edit = {"path": "[]", "action": "set", "value": outside, "version": visitor.version("links/plan.yaml")}
    assert "lies outside" in visitor.post("text?study=links/plan.yaml", **edit).text
    assert plan.read_text() == small_study.text
    (lab / "links" / "data" / "p.csv").symlink_to(lab.parent / "private.yaml")
    assert "lies outside" in visitor.get("preview?study=links/plan.yaml").text
    assert "lies outside" in visitor.get("file/links/data/p.csv").text
    plan.write_text(outside)
    assert "lies outside" in visitor.get("read-back?study=links/plan.yaml").text


def test_a_replaced_data_file_is_kept(visitor, lab, small_study):
    small_study(lab / "replaced", 1)
    visitor.post("files/data?study=replaced/plan.yaml", files=(io.BytesIO(b"newer"), "data/p1.csv"))
    assert (lab / "replaced" / "data" / "p1.csv").read_bytes() == b"newer"
    assert [path.read_text() for path in (lab / "replaced" / "set-aside").rglob("*.csv")] == ["id,score\np1,1.2\n"]


def test_only_what_was_shown_is_locked_or_recorded(visitor, lab, small_study):
    study, name = small_study(lab / "shown"), "shown/plan.yaml"
    read = visitor.version(name)
    study.path.write_text(small_study.text.replace("n: 12", "n: 13"))
    assert "changed elsewhere" in visitor.outcome(visitor.post(f"lock?study={name}", version=read))
    study.lock()
    edit = {"path": json.dumps(["title"]), "action": "set", "value": "Other", "version": visitor.version(name)}
    assert "The plan is locked" in visitor.post(f"plan/about?study={name}", **edit).text
    (lab / "shown" / "data" / "p.csv").write_text("id,score\np1,1\n")
    assert "changed after the preview" in visitor.outcome(visitor.post(f"record?study={name}", seen="earlier"))
    assert study.status().arrived == 0 and study.status().deviations == ()


def test_a_blind_study_shows_no_evidence(visitor, lab, small_study):
    small_study(lab / "blind", 8, small_study.text.replace("n: 12", "n: 12, blind: true"))
    page = visitor.outcome(visitor.get("study?study=blind/plan.yaml"))
    assert "Continue" in page and "BF<" not in page and "<img" not in page


def test_a_script_runs_only_as_it_was_read_and_allowed(visitor, lab, small_study):
    step = "steps: [{do: script, file: s.py, columns: {score: {type: number}}}]\n"
    small_study(lab / "script", text=small_study.text + step)
    script, trace, study = lab / "script" / "s.py", lab / "script" / "ran", "?study=script/plan.yaml"
    script.write_text(f"import shutil, sys\nopen({str(trace)!r}, 'w')\nshutil.copy(*sys.argv[1:])\n")
    visitor.post(f"files/pilot{study}", files=(io.BytesIO(b"id,score\na,1\nb,2\nc,4\n"), "pilot.csv"))
    assert "Read the scripts" in visitor.outcome(visitor.post(f"dry-run{study}"))
    page = visitor.get(f"scripts{study}").text
    assert "shutil.copy" in page and not trace.exists()
    visitor.post(f"scripts{study}", script=re.search('name="script" value="(.+?)"', page)[1])
    assert "Dry run" in visitor.outcome(visitor.post(f"dry-run{study}")) and trace.exists()
    trace.unlink()
    script.write_text(script.read_text() + "# changed\n")
    assert "Read the scripts" in visitor.outcome(visitor.post(f"dry-run{study}")) and not trace.exists()


def test_a_hosted_server_has_the_reviewers_page_alone_and_forgets_each_answer(tmp_path, small_study):
    small_study(tmp_path, 12).bundle(tmp_path / "study.zip")
    server = Server(None, public_url="https://journal.example/verify/", limits=Limits(megabytes_sent=1))
    try:
        visitor = Visitor(server)
        assert "Review a study" in visitor.get("").text
        assert {visitor.get(page).status_code for page in ("new", "study?study=plan.yaml", "file/plan.yaml")} == {404}
        assert visitor.post("verdict", name="plan.yaml").status_code == 404
        sent = visitor.post("verdict", bundle=(io.BytesIO((tmp_path / "study.zip").read_bytes()), "study.zip"))
        assert "Verified: the record is sound" in visitor.outcome(sent)
        assert visitor.get(re.search('data-busy="/verify/(.+?)"', sent.text)[1]).status_code == 404
    finally:
        server.close()


def test_a_bundle_over_the_limit_is_refused_before_it_is_sent():
    with (
        serving("--review", "--max-upload", 1) as address,
        socket.create_connection(("127.0.0.1", urlsplit(address).port)) as line,
    ):
        line.sendall(
            f"POST /verdict HTTP/1.1\r\nHost: {urlsplit(address).netloc}\r\nContent-Length: 1000001\r\n\r\n".encode()
        )
        assert b" 413 " in line.recv(100)


def test_launchers_quote_any_folder(tmp_path, monkeypatch):
    command = ["py thon", '100% "$x"']
    assert launcher("linux", command)[1].splitlines()[4] == r'Exec="py thon" "100%% \\"\\$x\\""'
    assert '"py thon" "C:\\100%% é & b"' in launcher("win32", ["py thon", "C:\\100% é & b"])[1]
    assert launcher("darwin", command)[1].endswith("exec 'py thon' '100% \"$x\"'\n")
    monkeypatch.setattr("prereg.app.launcher.user_desktop_path", lambda: tmp_path)
    path = write_launcher(tmp_path)
    assert write_launcher(tmp_path) == path and str(tmp_path.resolve()) in path.read_text()
    path.write_text("someone's own")
    with pytest.raises(InputError, match="exists already"):
        write_launcher(tmp_path)
