"""Shares chunks of studies among processes. A chunk's seed is its number, so who runs it changes nothing."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from prereg.analysis.design.simulator import Simulator, StudyCounts
from prereg.errors import InputError
from prereg.progress import OnProgress

WORTH_SHARING = 3.0  # Seconds of work that repay starting processes.
SECONDS_TO_CONNECT = 10


@dataclass(eq=False)
class Workers:
    count: int | None
    """`None` uses every core, where that pays."""
    on_dask: bool
    progress: OnProgress | None
    total: int = 0
    done: int = 0

    def tally(self, simulator: Simulator, studies: int) -> StudyCounts:
        """Runs this many studies, a chunk at a time, and adds up their counts."""
        size = simulator.studies_at_once
        # The first chunk runs here: it fills the lattices that the workers inherit, and shows what the rest will cost.
        start = time.process_time()
        tally = self._counted(simulator.run(0, min(size, studies)))
        remaining = (time.process_time() - start) * (studies / size - 1)
        chunks = ((number, min(size, studies - first)) for number, first in enumerate(range(size, studies, size), 1))
        wanted = self.on_dask or (remaining > WORTH_SHARING if self.count is None else self.count > 1)
        if wanted and studies > size:
            from joblib import Parallel, delayed

            parallel = Parallel(n_jobs=self.count or -1, return_as="generator", max_nbytes=None)
            parts = parallel(delayed(simulator.run)(*chunk) for chunk in chunks)
        else:
            parts = (simulator.run(*chunk) for chunk in chunks)
        for part in parts:
            tally += self._counted(part)
        return tally

    def _counted(self, tally: StudyCounts) -> StudyCounts:
        self.done += int(tally.ends.sum())
        if self.progress:
            self.progress(self.done, self.total)
        return tally


@contextmanager
def workers_on(dask: str | None, count: int | None, progress: OnProgress | None) -> Iterator[Workers]:
    """Workers on this machine, or on the Dask cluster at that address."""
    if count is not None and count < 1:
        raise InputError.of(f"There can't be {count} workers.", "Give 1 or more, or leave it out to use every core.")
    if dask is None:
        yield Workers(count, False, progress)
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError.of("Dask is not installed.", "Install the extra: pip install 'prereg-bayes[dask]'.") from None
    from joblib import parallel_config

    try:
        client = Client(dask, timeout=SECONDS_TO_CONNECT)  # type: ignore[no-untyped-call]
    except (OSError, ValueError):
        mend = "Check that it is running, and write its address like tcp://127.0.0.1:8786."
        raise InputError.of(f"No Dask scheduler answers at {dask}.", mend) from None
    with client, parallel_config(backend="dask", client=client):
        yield Workers(count, True, progress)
