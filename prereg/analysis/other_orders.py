"""How much a stop owes to the order in which participants happened to be listed."""

from contextlib import suppress

import numpy as np

from prereg.analysis.beside import CANNOT_COMPUTE
from prereg.analysis.examination import Examination, examine
from prereg.result import Result
from prereg.table import Dataset, Ints, Table, places_of

ORDERS, COSTLY_ORDERS = 100, 10
ENOUGH_TO_DOUBT = 30
FEWEST_ORDERS = 4  # where each look of each order is a fit of seconds
MOST_ROWS = 2_000_000
MOST_FITS = 4_000
"""Both in all the orders together."""


class OtherOrders(Result):
    """The whole analysis again, with the participants in random orders."""

    tried: int
    """How many orders were tried."""
    agree: float
    """The share of them in which every hypothesis that decides the stop reaches the same conclusion."""


def other_orders(examination: Examination, batches: Ints | None = None) -> OtherOrders | None:
    """`None` where the order did not matter, or where a script would have to be run again.

    `batches` gives each participant's run, in their order of arrival. People are shuffled only within a run.
    """
    plan, arrived, monitoring = examination.plan, examination.arrived, examination.monitoring
    if not monitoring.stopped_by or any(step.runs_script for _, step in plan.all_steps()):
        return None
    places = places_of(arrived.person)
    batches = np.zeros(arrived.people, dtype=np.intp) if batches is None else batches
    cuts = [end for end in monitoring.ends if end < len(arrived)]
    if not any(batches[places[end - 1]] == batches[places[end]] for end in cuts):
        return None
    is_quick = all(each.test.is_quick for each in plan.hypotheses)
    # Steps that look across participants make each look a fit of its own.
    fits = len(plan.hypotheses) * (1 if examination.common.is_settled else len(monitoring.ends))
    affordable = min(MOST_ROWS // len(arrived), MOST_FITS // fits)
    tried = max(min(ORDERS if is_quick else COSTLY_ORDERS, affordable), COSTLY_ORDERS)
    tried = FEWEST_ORDERS if any(each.test.has_costly_fit for each in plan.hypotheses) else tried
    rng, registered, agreeing = np.random.default_rng(0), _conclusions(examination), 0
    for done in range(1, tried + 1):
        order = np.lexsort((rng.random(len(batches)), batches))
        dataset = Dataset(_reordered(arrived, np.argsort(order)[places]), examination.context.tables)
        with suppress(*CANNOT_COMPUTE):
            agreeing += _conclusions(examine(plan, dataset)) == registered
        # With nobody left over, the order decided nothing unless another one would have stopped with another result.
        if examination.end == len(arrived) and agreeing == done == min(tried, ENOUGH_TO_DOUBT):
            return None
    return OtherOrders(tried=tried, agree=agreeing / tried)


def _conclusions(examination: Examination) -> list[str]:
    names, trails = [hypothesis.id for hypothesis in examination.plan.monitored], examination.monitoring.trails
    if examination.monitoring.stopped_by:
        return [trails[name].looks[-1].evidence for name in names]
    return [examination.fits[name].weight.evidence for name in names]


def _reordered(table: Table, person: Ints) -> Table:
    """`person` is each row's new place in the order of arrival."""
    rows = np.argsort(person, kind="stable")
    return Table(table.take(rows).columns, person[rows], np.arange(len(rows)), table.participant)
