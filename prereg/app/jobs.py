"""Work that may take long. Each job runs in another process, so that pages go on answering and it can be stopped."""

import multiprocessing
import secrets
import threading
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import psutil

from prereg.app.tasks import warm_up
from prereg.app.worker import work
from prereg.errors import InputError, Problem

SECONDS_TO_STOP = 1.0
"""How long a cancelled task has to stop by itself, which spares starting a new process."""
MOST_KEPT = 200
SECONDS_KEPT_FOR_STRANGERS = 60


@dataclass(frozen=True)
class Limits:
    """For work on strangers' files. With limits, no process does more than one job."""

    megabytes_sent: int = 100
    megabytes_of_memory: int = 2000
    seconds: float = 300
    at_once: int = 2
    waiting: int = 4


class BusyError(InputError):
    """As many jobs are running and waiting as may."""


@dataclass(eq=False)
class Job:
    """Once it has `ended`, it has a `result`, has `problems`, or was `cancelled`."""

    label: str
    page: str = ""
    """The template that shows its result."""
    id: str = field(default_factory=lambda: secrets.token_urlsafe(16))
    progress: tuple[int, int] | None = None
    result: Any = None
    problems: tuple[Problem, ...] = ()
    cancelled: bool = False
    ended: threading.Event = field(default_factory=threading.Event)

    def wait(self, seconds: float) -> "Job":
        """The job as it stands once it has ended, or after that time. What a page shows of it can't change under it."""
        if self.ended.wait(seconds):
            return self
        return Job(self.label, self.page, self.id, self.progress)

    @property
    def running(self) -> bool:
        """Whether it has yet to end."""
        return not self.ended.is_set()


class _Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.connection, theirs = context.Pipe()
        process = context.Process(target=work, args=(theirs, warm_up))
        process.start()
        theirs.close()
        self.process = psutil.Process(process.pid)
        self._join = process.join

    def end(self) -> None:
        with suppress(psutil.Error):
            for process in (*self.process.children(recursive=True), self.process):
                with suppress(psutil.Error):
                    process.kill()
        self._join()


class Jobs:
    """All of a server's jobs. One worker is kept ready, since a new one takes a second or more to start."""

    def __init__(self, limits: Limits | None = None) -> None:
        self.limits = limits
        self._turns = threading.Semaphore(limits.at_once if limits else 4)
        self._lock = threading.RLock()
        self._jobs: dict[str, Job] = {}
        self._latest: dict[Hashable, tuple[Hashable, Job]] = {}
        self._idle, self._busy = [_Worker()], set[_Worker]()
        self._closed = False

    def start(self, label: str, task: Callable[[], Any], page: str = "", after: Job | None = None) -> Job:
        """Starts a task, which is pickled; with `after`, once that job has ended."""
        job = Job(label, page)
        with self._lock:
            running = sum(each.running for each in self._jobs.values())
            if self.limits and running >= self.limits.at_once + self.limits.waiting:
                raise BusyError.of("Many studies are being checked just now.", "Try again in a minute.")
            for old in [each for each in self._jobs.values() if not each.running][:-MOST_KEPT]:
                self.forget(old)
            self._jobs[job.id] = job
        threading.Thread(target=self._run, args=(job, task, after), daemon=True).start()
        return job

    def latest(self, subject: Hashable, inputs: Hashable, label: str, task: Callable[[], Any]) -> Job:
        """The job that works out something to show. It starts anew only when its `inputs` have changed."""
        with self._lock:
            known, job = self._latest.get(subject, (None, None))
            if job is None or known != inputs or job.id not in self._jobs:
                if job:
                    job.cancelled = job.running
                    self.forget(job)
                job = self.start(label, task, after=job)
                self._latest[subject] = inputs, job
            return job

    def get(self, name: str) -> Job | None:
        """The job with this id."""
        return self._jobs.get(name)

    def forget(self, job: Job) -> None:
        """Lets go of its result."""
        with self._lock:
            self._jobs.pop(job.id, None)

    def close(self) -> None:
        """Ends every worker."""
        with self._lock:
            self._closed = True
            workers, self._idle = [*self._idle, *self._busy], []
        for worker in workers:
            worker.end()

    def _run(self, job: Job, task: Callable[[], Any], after: Job | None) -> None:
        if after:
            after.ended.wait()
        with self._turns:
            try:
                if not job.cancelled and not self._closed:
                    self._on_a_worker(job, task)
            finally:
                job.ended.set()
        if self.limits:  # In case nobody comes for the result.
            timer = threading.Timer(SECONDS_KEPT_FOR_STRANGERS, self._jobs.pop, (job.id, None))
            timer.daemon = True
            timer.start()

    def _on_a_worker(self, job: Job, task: Callable[[], Any]) -> None:
        with self._lock:
            worker = self._idle.pop() if self._idle else _Worker()
            self._busy.add(worker)
        try:
            worker.connection.send(task)
            answered = self._follow(job, worker)
        except (EOFError, OSError, psutil.Error):
            answered = False
            job.problems = (Problem("The work ended before it was done.", "The computer may have run out of memory."),)
        if not (reused := answered and not self.limits):
            worker.end()
        with self._lock:
            self._busy.discard(worker)
            if not self._closed and (reused or not self._idle):
                self._idle.append(worker if reused else _Worker())

    def _follow(self, job: Job, worker: _Worker) -> bool:
        """False if the worker has to be stopped by force."""
        started, asked_to_stop = time.monotonic(), None
        while True:
            if worker.connection.poll(0.02):
                kind, content = worker.connection.recv()
                if kind != "progress":
                    job.cancelled = kind == "cancelled"
                    job.result, job.problems = (None, content) if kind == "problems" else (content, ())
                    return True
                job.progress = content
            if job.cancelled and asked_to_stop is None:
                worker.connection.send(None)
                asked_to_stop = time.monotonic()
            if asked_to_stop and time.monotonic() - asked_to_stop > SECONDS_TO_STOP:
                return False
            if self.limits and (excess := _excess(self.limits, worker, time.monotonic() - started)):
                job.problems = (Problem(excess, "Check this study with prereg on a computer of your own."),)
                return False


def _excess(limits: Limits, worker: _Worker, seconds: float) -> str:
    if seconds > limits.seconds:
        return f"The check was stopped after the {limits.seconds:,g} seconds that it may take here."
    if worker.process.memory_info().rss > limits.megabytes_of_memory * 10**6:
        return f"The check needs more than the {limits.megabytes_of_memory:,} MB of memory that it may use here."
    return ""
