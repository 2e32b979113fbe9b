"""A command is all or nothing, at whatever point it is stopped and whoever else is writing."""

import errno
import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from prereg.errors import InputError
from prereg.record.storage.folder import is_locked
from prereg.record.write import lock, run
from support.labs import Lab, failed_checks, flags, people, with_cell

DISK_CALLS = ("fsync", "rename", "replace", "mkdir", "rmdir", "unlink")
forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def fail_at(patch, number, fail):
    """Calls `fail` in place of that call to the disk, and returns a list that says whether it came to that."""
    calls, reached = count(), []

    def wrapped(real):
        def call(*arguments, **keywords):
            if next(calls) == number:
                reached.append(number)
                fail()
            return real(*arguments, **keywords)

        return call

    for name in DISK_CALLS:
        patch.setattr(os, name, wrapped(getattr(os, name)))
    return reached


def in_child(work):
    if pid := os.fork():
        return pid
    status = 1
    try:
        work()
        status = 0
    finally:
        os._exit(status)


def killed_at(number, work):
    def doomed():
        fail_at(pytest.MonkeyPatch(), number, lambda: os.kill(os.getpid(), signal.SIGKILL))
        work()

    status = os.waitstatus_to_exitcode(os.waitpid(in_child(doomed), 0)[1])
    assert status in (0, -signal.SIGKILL)
    return bool(status)


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path / "lab")
    lab.run(people(6))
    shutil.copytree(lab.record, tmp_path / "backup")
    return lab


def restore(lab):
    shutil.rmtree(lab.record)
    shutil.copytree(lab.folder.parent / "backup", lab.record)


def names(lab):
    return {path.name for path in lab.record.iterdir()} - {".lock"}


@forks
@pytest.mark.parametrize("command", ["run", "erase"])
def test_a_killed_command_leaves_the_old_record_or_the_new(lab, command):
    work = {"run": lambda: lab.run(people(8)), "erase": lambda: lab.erase("P002")}[command]
    seen = set()
    for number in count():
        restore(lab)
        killed = killed_at(number, work)
        verification = lab.verify()
        assert not failed_checks(verification)
        seen.add(verification.arrived)
        state = lab.run(people(9))
        assert state.arrived == 9 - state.erased and names(lab) == {"rows", "numbers", "ids", "plans", "ledger.jsonl"}
        if not killed:
            break
    assert seen == {6, {"run": 8, "erase": 5}[command]} and number > 5


@forks
def test_a_killed_lock_can_be_made_again(tmp_path):
    lab = Lab(tmp_path)
    for number in range(0, 14, 2):
        shutil.rmtree(lab.record)
        killed_at(number, lambda: lock.lock(lab.plan))
        assert lock.lock(lab.plan).plan_hash == lab.receipt.plan_hash and lab.verdict() == "incomplete"


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_full_disk_or_ctrl_c_loses_nothing(lab, error):
    def fail():
        raise error

    for number in count():
        restore(lab)
        with pytest.MonkeyPatch.context() as patch:
            reached = fail_at(patch, number, fail)
            try:
                expected = {lab.run(people(8)).arrived}
            except InputError as refusal:
                assert "Nothing was changed" in str(refusal) and names(lab) == {
                    "rows",
                    "numbers",
                    "ids",
                    "plans",
                    "ledger.jsonl",
                }
                expected = {6}
            except KeyboardInterrupt:
                expected = {6, 8}
        assert lab.verify().arrived in expected
        if not reached:
            break


def test_a_lock_that_cannot_be_written_leaves_no_folder(tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(InputError, match="No space"):
        Lab(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["plan.yaml"]


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid() == 0, reason="the superuser can write anywhere")
def test_a_read_only_record_can_be_read_and_not_written(lab):
    lab.record.chmod(0o555)
    with pytest.raises(InputError, match="can't be written"):
        lab.run(people(8))
    assert lab.verdict() == "incomplete"
    lab.record.chmod(0o755)


def test_bad_data_write_nothing_not_even_an_edit(lab):
    before = lab.files()
    lab.edit({"title": "Edited"})
    for rows in (with_cell(people(8), 7, group="z"), with_cell(people(8), 7, id="P007")):
        with pytest.raises(InputError):
            lab.run(rows)
    assert lab.files() == before


@forks
def test_racing_runs_take_turns_while_a_reader_sees_whole_records(lab):
    sheets = [lab.sheet(people(size), f"{size}.csv") for size in (8, 8, 10, 12)]
    children = [in_child(lambda sheet=sheet: run.run(lab.plan, [sheet], accept_changes=True)) for sheet in sheets]
    for _ in range(15):
        assert not failed_checks(lab.verify())
    assert [os.waitpid(pid, 0)[1] for pid in children] == [0] * 4
    assert lab.run(people(12)).arrived == 12 and not failed_checks(lab.verify())


def test_racing_locks_make_one_record(tmp_path):
    lab = Lab(tmp_path, lock=False)
    with ThreadPoolExecutor(3) as pool:
        receipts = list(pool.map(lambda _: lock.lock(lab.plan), range(3)))
    assert sorted(receipt.recorded for receipt in receipts) == [False, False, True]
    assert is_locked(lab.plan) and flags(lab.verify()) == [] and len(lab.entries()) == 1


@pytest.mark.skipif(os.name != "nt", reason="only Windows can't replace a file that is held open")
def test_an_erasure_that_an_open_file_holds_up_says_so_and_is_completed_later(tmp_path):
    lab = Lab(tmp_path)
    lab.run(people(6))
    with (lab.record / "ids" / "0002.csv").open():
        with pytest.raises(InputError, match="could not be replaced yet"):
            lab.erase("P002")
        assert "not complete" in lab.status().notes[0]
    assert lab.status().notes == ()
    assert not any(b"P002" in path.read_bytes() for path in lab.record.rglob("*.csv"))
