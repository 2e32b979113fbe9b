"""How a Bayes factor changes when each participant is left out, from one set of points with new weights."""

import math
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from prereg.evidence.mixed.fit import TO_99_PERCENT, Fit, Settled, Side
from prereg.evidence.mixed.layout import Layout
from prereg.evidence.mixed.proposals import REPLICATES
from prereg.evidence.mixed.windows import FIRST_SIZE, Sample, Table, Window
from prereg.evidence.numerics.arrays import Floats

USUAL_SECONDS, MOST_SECONDS = 0.15, 10.0
SECONDS_TO_TABULATE = 1e-7
MOST_PEOPLE = 5000
LEAST_MASS = 1e-3
LEAST_EFFECTIVE = 20


class Changes(NamedTuple):
    """For each participant: the change in the log Bayes factor, and the half-width of a 99% interval for it."""

    values: Floats
    errors: Floats
    """Infinite where too few points carry the weight for an error to be judged."""


@np.errstate(all="ignore")
def changes(sides: Sequence[Side], settled: Settled) -> Changes | None:
    """`None` where even this would take too long."""
    people = len(np.unique(sides[0].fit.data.person))
    if people > MOST_PEOPLE:
        return None
    found: dict[Window, tuple[Table, Table]] = {}
    values, replicates, thinness = np.zeros(people), np.zeros((people, REPLICATES)), np.zeros(people)
    for sign, side, curve, marginal, effort in zip((1, -1), sides, *settled[:3], strict=True):
        parts = []
        for window, masses in zip(curve.windows, marginal.masses.reshape(len(curve.windows), -1), strict=True):
            if masses.sum() < LEAST_MASS:
                continue
            if window not in found:
                if not (tables := list(_tables(side.fit, window, effort[window], people))):
                    return None
                found[window] = tables[0], Table(*map(np.array, zip(*tables[1:], strict=True)))
            whole, without = found[window]
            logs = np.log(masses) + without.logs - whole.logs
            parts.append((masses, logs, without.replicates - whole.replicates, without.effective))
        masses, logs, deviations, effective = (np.concatenate(part, axis=-1) for part in zip(*parts, strict=True))
        totals = np.logaddexp.reduce(logs, axis=1)
        shares = np.exp(logs - totals[:, None])
        values += sign * (totals - math.log(masses.sum()))
        replicates += sign * np.einsum("jk,jrk->jr", shares, deviations)
        thinness = np.maximum(thinness, (shares / effective).sum(axis=1))
    errors = TO_99_PERCENT * replicates.std(axis=1, ddof=1)
    return Changes(values, np.where(thinness < 1 / LEAST_EFFECTIVE, errors, math.inf))


def _tables(fit: Fit, window: Window, rounds: int, people: int) -> Iterator[Table]:
    """With everyone, and then without each; or none at all.

    Where the blocks are the participants, leaving one out only divides a weight by that block's likelihood. Otherwise
    the weights are computed again without the participant's rows.
    """
    importance, proposal, *_ = window.samples(rounds)[-1]
    layout = importance.layout
    person = np.unique(layout.data.person, return_inverse=True)[1]
    block_of = np.zeros(people, dtype=np.intp)
    block_of[person] = layout.block
    by_block = layout.blocks == people and np.array_equal(block_of[person], layout.block)
    each = importance.seconds(len(window.nodes))
    seconds = REPLICATES * FIRST_SIZE * (people * SECONDS_TO_TABULATE + each * (1 if by_block else people))
    if not by_block and seconds > MOST_SECONDS:
        return
    points, log_proposal = proposal.draw(FIRST_SIZE << int(np.clip(math.log2(USUAL_SECONDS / seconds), 0, 4)), 0)

    def weighed(rows: Layout) -> tuple[Floats, Floats]:
        other = importance if rows is layout else replace(importance, layout=rows)
        logs, coefficients, blocks = other.weigh(points, window.nodes, 0, blocks=by_block)
        return logs - log_proposal + fit.tilt(window, Sample(other, proposal, points, logs, coefficients)), blocks

    logs, blocks = weighed(layout)
    yield window.table([logs])
    for left_out in range(people):
        if by_block:
            yield window.table([logs - blocks[:, block_of[left_out]]])
        else:
            fewer = copy(layout)
            fewer.data = replace(layout.data, counts=layout.data.counts * (person != left_out))
            yield window.table([weighed(fewer)[0]])
