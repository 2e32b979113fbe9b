import os
import time
from functools import partial

import psutil
import pytest

from prereg.app import worker
from prereg.app.jobs import BusyError, Jobs, Limits


def _endless():
    while True:
        worker.progress(3, 10)
        time.sleep(0.01)


def _greedy():
    hoard = b"x" * 400 * 10**6
    time.sleep(600)
    return hoard


def test_a_job_shows_progress_and_is_cancelled_gently_or_by_force():
    jobs = Jobs()
    try:
        process = jobs.start("", os.getpid).wait(60).result
        job = jobs.start("", _endless)
        while job.wait(0.05).progress != (3, 10):
            assert job.running
        job.cancelled = True
        assert job.wait(60).cancelled and jobs.start("", os.getpid).wait(60).result == process
        deaf = jobs.start("", partial(time.sleep, 600))
        assert deaf.wait(0.2).running
        deaf.cancelled = True
        assert deaf.wait(60).cancelled and not psutil.pid_exists(process)
    finally:
        jobs.close()


def test_a_strangers_check_has_a_process_of_its_own_and_limits():
    jobs = Jobs(Limits(megabytes_of_memory=350, at_once=1, waiting=1))
    try:
        first, second = jobs.start("", os.getpid), jobs.start("", _greedy)
        with pytest.raises(BusyError):
            jobs.start("", os.getpid)
        assert not psutil.pid_exists(first.wait(60).result)
        assert "350 MB of memory" in second.wait(60).problems[0].cause
        jobs.limits = Limits(seconds=0.1)
        assert "0.1 seconds" in jobs.start("", _endless).wait(60).problems[0].cause
    finally:
        jobs.close()
