"""Kendall's counts. A pair's balance is 1 if it is concordant, -1 if discordant and 0 if tied."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from prereg.table import Floats, Ints

# Counting afresh costs about as much as comparing this many new rows with all before them.
ROWS_PER_RECOUNT = 80


def balance_of_each(x: Floats, y: Floats) -> Floats:
    """For each row, the sum of its balances with all the others, in n log² n."""
    x_ranks, y_ranks = (np.unique(values, return_inverse=True)[1] for values in (x, y))
    count, balances = int(y_ranks.max(initial=0)) + 1, np.zeros(len(x))
    # Two different ranks of x first differ at one bit, where they lie in sibling blocks.
    for bit in range(int(x_ranks.max(initial=0)).bit_length()):
        block = x_ranks >> bit
        order = np.argsort(keys := block * count + y_ranks)
        keys, block = keys[order], block[order]
        sibling = (block ^ 1) * count
        level = sibling + y_ranks[order]
        below = keys.searchsorted(level) - keys.searchsorted(sibling)
        above = keys.searchsorted(sibling + count) - keys.searchsorted(level, side="right")
        balances[order] += np.where(block & 1, below - above, above - below)
    return balances


def balance_with_ties(x: Floats, y: Floats) -> Floats:
    """The balance of all pairs in each sample, given [row, sample]."""
    return np.array([balance_of_each(*pair).sum() / 2 for pair in zip(x.T, y.T, strict=True)])


def balance_without_ties(x: Floats, y: Floats) -> Floats:
    """The same for many samples at once: a merge sort of the ranks, in which each swap is a discordant pair."""
    n, samples = x.shape
    size = 1 << (n - 1).bit_length()
    keys = np.tile(2 * np.arange(size, dtype=np.int32), (samples, 1))
    keys[:, :n] = 2 * np.take_along_axis(y.T, x.T.argsort(axis=1), axis=1).argsort(axis=1)
    discordant = np.zeros(samples)
    for half in 2 ** np.arange(size.bit_length() - 1):
        # The last bit marks the second half of each block, whose members move forward once for each swap.
        places = np.arange(size) % (2 * half)
        keys |= places >= half
        keys.reshape(-1, 2 * half).sort(axis=1)
        discordant += places[places >= half].sum() - (keys & 1) @ places.astype(float)
        keys &= ~1
    return np.asarray(n * (n - 1) / 2 - 2 * discordant)


def balance_of_first(
    x: Floats, y: Floats, ends: Ints, known: tuple[int, Floats], recount: Callable[[Floats, Floats], Floats]
) -> Floats:
    """The balance of all pairs in the first rows ([end, sample]), given [row, sample] and that at an earlier end."""
    (done, balance), found = known, []
    for end in ends:
        if end - done >= ROWS_PER_RECOUNT:
            balance = recount(x[:end], y[:end])
        else:
            for row in range(done, end):
                balance = balance + (_signs(x[row], x[:row]) * _signs(y[row], y[:row])).sum(axis=0, dtype=np.int32)
        done = end
        found.append(balance)
    return np.array(found)


def ties_of_each(values: Floats) -> tuple[Floats, Floats]:
    """For each row, the tied pairs and the tied triples that it is in."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    others = counts[which].astype(float) - 1
    return others, others * (others - 1) / 2


def ties_of_first(values: Floats) -> tuple[Floats, Floats]:
    """The tied pairs and the tied triples in the first 0, 1, 2, ... rows."""
    order = np.argsort(values, kind="stable")
    earlier = np.zeros(len(values) + 1)
    earlier[order + 1] = np.arange(len(values)) - values[order].searchsorted(values[order])
    return earlier.cumsum(), (earlier * (earlier - 1) / 2).cumsum()


def ranks(values: Floats) -> Floats:
    """From 1, with tied values sharing the mean of theirs."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((counts.cumsum() - (counts - 1) / 2)[which])


def _signs(value: Floats, others: Floats) -> NDArray[np.int8]:
    return (value > others).view(np.int8) - (value < others).view(np.int8)
