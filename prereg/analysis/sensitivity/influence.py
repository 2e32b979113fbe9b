"""The evidence with each participant left out of the test in turn. What the steps did to the others is kept."""

import numpy as np

from prereg.analysis.fit import Fit, number
from prereg.analysis.measures import Measures, measure, strength
from prereg.analysis.sensitivity_results import Influence
from prereg.evidence.statistic import Statistic
from prereg.methods.series import RepeatingSeries, Series
from prereg.plan.hypothesis import Hypothesis
from prereg.table import people_in

# Participants whose absence moves the log Bayes factor this nearly alike are tied, and the first to arrive is named.
TIED = 1e-7


def influence(fit: Fit) -> Influence | None:
    """How far one participant moves the result; `None` where that has no meaning."""
    hypothesis, table = fit.hypothesis, fit.table
    most = hypothesis.test.most_left_out(table)
    if hypothesis.aim != "test" or fit.measures.computed[0] != 1 or not most or table.people < 2:
        return None
    priors = hypothesis.built_h1, hypothesis.null_prior, hypothesis.side
    reweighted = hypothesis.by_bayes_factor and hypothesis.test.reweighted_without_each(table, *priors)
    if not reweighted and table.people > most:
        why = f"each participant left out needs a new fit, and {table.people:,} are too many for this test"
        return Influence(checked=0, note=f"Not checked: {why}.")
    if reweighted:
        logs, note = reweighted
        measures = Measures.none(logs.shape)._replace(log_bf10=logs, computed=np.where(np.isnan(logs), np.nan, 1))
    else:
        measures, note = _measures(hypothesis, hypothesis.test.reduce_without_each(table)), None
    decision, computable = fit.as_if(measures), measures.computed == 1
    changers = int((decision.sides != fit.as_if(fit.measures).sides).sum())
    lost = int((~computable).sum())
    counts = Influence(
        checked=table.people, changes_evidence=changers > 0, changers=changers, not_computable=lost, note=note
    )
    if not computable.any():
        return counts
    values, registered = strength(hypothesis, measures)[computable], strength(hypothesis, fit.measures)
    moves = np.abs(np.subtract(values, registered, out=np.zeros(len(values)), where=values != registered))
    strongest = np.flatnonzero(computable)[np.argmax(moves >= moves.max() - TIED)]
    logs, p = measures.log_bf10[computable], decision.p[computable]
    found = {"log_bf10": measures.log_bf10[strongest], "min_log_bf10": logs.min(), "max_log_bf10": logs.max()}
    found |= {"min_p": p.min(), "max_p": p.max()} if fit.weight.decided.p is not None else {}
    numbers = {key: number(value) for key, value in found.items()}
    return counts.model_copy(update={"participant": int(people_in(table.person)[strongest]), **numbers})


def _measures(hypothesis: Hypothesis, series: Series) -> Measures:
    """Participants with the same data leave the same statistic, which is weighed once."""
    if isinstance(series, RepeatingSeries):
        which = series.which
        return measure(hypothesis, Series(series.computable, series.statistics)).each(lambda values: values[which])
    if not isinstance(statistics := series.statistics, Statistic):
        return measure(hypothesis, series)
    statistics = statistics.flattened(statistics.batch_shape)
    fields = [values for name in statistics.batched if isinstance(values := getattr(statistics, name), np.ndarray)]
    _, first, same_as = np.unique(np.column_stack(fields), axis=0, return_index=True, return_inverse=True)
    found = np.array(Measures.none(series.computable.shape))
    distinct = measure(hypothesis, Series(np.ones(len(first), dtype=bool), statistics.take(first)))
    found[:, series.computable] = np.array(distinct)[:, same_as.ravel()]
    return Measures(*found)
