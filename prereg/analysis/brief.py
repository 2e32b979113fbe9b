"""The results that a ledger keeps: the evidence and the progress, without estimates or accounts of steps."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, replace

from prereg.analysis.examination import Examination
from prereg.analysis.fit import Fit
from prereg.analysis.pipeline import until
from prereg.analysis.results import Progress, Weight


@dataclass(frozen=True)
class Brief:
    progress: Progress
    weights: dict[str, Weight]
    all_data: dict[str, Weight]


def brief(examination: Examination) -> Brief:
    """The brief results on all the rows that have arrived."""
    return _brief(examination, examination.fits)


def brief_until(examination: Examination, end: int) -> Brief:
    """The brief results on the first `end` rows to arrive, reusing the steps and looks already computed."""
    whole = examination.monitoring
    looks = bisect_right(whole.ends, end)
    stopped_by = whole.stopped_by if looks == len(whole.ends) else None
    monitoring = replace(whole, ends=whole.ends[:looks], counts=whole.counts[:looks], stopped_by=stopped_by)
    earlier = replace(examination, arrived=until(examination.arrived, end), monitoring=monitoring)
    return _brief(earlier, earlier.fits_at(earlier.end))


def _brief(examination: Examination, fits: Mapping[str, Fit]) -> Brief:
    rows = len(examination.arrived)
    everything = fits if examination.end == rows else examination.fits_at(rows)
    weights, all_data = ({name: one.weight for name, one in found.items()} for found in (fits, everything))
    return Brief(examination.progress(everything), weights, all_data)
