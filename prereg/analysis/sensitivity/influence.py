"""The evidence with each participant left out of the test in turn. What the steps did to the others is kept."""

import numpy as np

from prereg.analysis.fit import Fit
from prereg.analysis.rule import sides_by_evidence
from prereg.analysis.sensitivity_results import Influence
from prereg.evidence.statistic import Statistic
from prereg.methods.base import Series
from prereg.plan.hypothesis import Hypothesis
from prereg.table import Floats, people_in

# Participants whose absence moves the log Bayes factor this nearly alike are tied, and the first to arrive is named.
TIED = 1e-7


def influence(fit: Fit) -> Influence | None:
    """How far one participant moves the result; `None` where that has no meaning."""
    hypothesis, table, registered = fit.hypothesis, fit.table, fit.weight.log_bf10
    most = hypothesis.test.most_left_out(table)
    if registered is None or not most or table.people < 2:
        return None
    if table.people > most:
        why = f"each participant left out needs a new fit, and {table.people:,} are too many for this test"
        return Influence(checked=0, note=f"Not checked: {why}.")
    logs = _log_bf10(hypothesis, hypothesis.test.reduce_without_each(table))
    sides = sides_by_evidence(np.append(registered, logs), hypothesis.thresholds)
    changers, computable = int((sides[1:] != sides[0]).sum()), ~np.isnan(logs)
    counts = Influence(
        checked=table.people, changes_evidence=changers > 0, changers=changers, not_computable=int((~computable).sum())
    )
    if not computable.any():
        return counts
    logs, people = logs[computable], people_in(table.person)[computable]
    moves = np.abs(np.subtract(logs, registered, out=np.zeros(len(logs)), where=logs != registered))
    strongest = int(np.argmax(moves >= moves.max() - TIED))
    found = {"log_bf10": logs[strongest], "min_log_bf10": logs.min(), "max_log_bf10": logs.max()}
    return counts.model_copy(update={"participant": int(people[strongest]), **{k: float(v) for k, v in found.items()}})


def _log_bf10(hypothesis: Hypothesis, series: Series) -> Floats:
    """Participants with the same data leave the same statistic, which is weighed once."""
    if not isinstance(statistics := series.statistics, Statistic):
        return hypothesis.log_bf10(series)
    statistics = statistics.flattened(statistics.batch_shape)
    fields = [values for name in statistics.batched if isinstance(values := getattr(statistics, name), np.ndarray)]
    _, first, same_as = np.unique(np.column_stack(fields), axis=0, return_index=True, return_inverse=True)
    logs = np.full(len(series.computable), np.nan)
    distinct = Series(np.ones(len(first), dtype=bool), statistics.take(first))
    logs[series.computable] = hypothesis.log_bf10(distinct)[same_as.ravel()]
    return logs
