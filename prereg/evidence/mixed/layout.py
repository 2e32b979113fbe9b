"""The rows of a mixed model, arranged so that its largest random factor can be dealt with level by level.

The levels of that factor are the *blocks*. Each has its own effects, and those of any small factor nested in it. All
other random effects are *shared* between blocks.
"""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from prereg.errors import InputError
from prereg.evidence.mixed.model import Data, RandomTerm
from prereg.evidence.numerics.arrays import Floats, Ints

WIDEST_NESTED_BLOCK = 8
MOST_SHARED = 1500
MOST_NUMBERS = 50_000_000
PADDING = 1.2


class Batch(NamedTuple):
    """Blocks with the same number of rows."""

    blocks: slice
    rows: slice
    rows_each: int


class Products(NamedTuple):
    """Weighted cross-products, at one or many points. The *rest* are the shared effects and then further columns."""

    own: Floats
    """[effect, effect, block, point]"""
    between: Floats
    """[point, block, effect, rest]"""
    rest: Floats
    """[point, rest, rest]"""


class Layout:
    """`data` has the rows in the order of the blocks, padded with rows that count for nothing."""

    def __init__(self, data: Data) -> None:
        # Having freed one large array, glibc keeps freed memory. Else half of a fit's time goes on fetching it again.
        np.empty(4_000_000)
        codes, slots = _choose_blocks(data)
        self.blocks = int(codes.max()) + 1
        source, is_real, self.batches = _padded(codes)
        self.source = source
        """For each row, its position in the data as they were given."""
        self.data = replace(data.take(source), counts=data.counts[source] * is_real)
        self.block = np.cumsum(np.append(0, np.diff(codes[source]) != 0))
        self.own_terms: list[int] = []
        """For each set of a block's effects in turn, the term that it belongs to."""
        self.shared_terms: list[tuple[int, slice]] = []
        """Each other term, and where its effects stand: the first effect of all levels, then the second."""
        empty = np.empty((len(source), 0))
        own, places, values, self.shared = [empty], [empty.astype(np.intp)], [empty], 0
        for position, term in enumerate(self.data.terms):
            if position in slots:
                slot = slots[position][term.codes]
                own += [term.values * (slot == each)[:, None] for each in range(slot.max() + 1)]
                self.own_terms += [position] * (slot.max() + 1)
            else:
                start, self.shared = self.shared, self.shared + term.levels * len(term.names)
                self.shared_terms.append((position, slice(start, self.shared)))
                places.append(start + term.codes[:, None] + term.levels * np.arange(len(term.names)))
                values.append(term.values)
        self.own, self._places, self._values = np.hstack(own), np.hstack(places), np.hstack(values)
        self.width = self.own.shape[1]
        if self.shared > MOST_SHARED or self.shared * self.blocks * self.width > MOST_NUMBERS:
            raise InputError.of(
                f"The model is too large: it has {self.shared:,} random effects besides those of its largest factor.",
                "Remove some random slopes, or a random factor.",
            )

    @cached_property
    def _sums(self) -> list[sparse.csc_array]:
        """Matrices that add up weighted rows: by own effect, by shared effect, and by pairs of effects."""
        own = self.block[:, None] * self.width + np.arange(self.width), self.own, self.blocks * self.width
        shared = self._places, self._values, self.shared
        places, values = self._places[:, None], self._values[:, None]
        pairs = [
            (at[:, :, None] * self.shared + places, by[:, :, None] * values, size * self.shared)
            for at, by, size in (own, shared)
        ]
        rows = len(self.block)
        return [
            sparse.csc_array((by.ravel(), at.ravel(), np.arange(rows + 1) * at[0].size), shape=(size, rows))
            for at, by, size in (own, shared, *pairs)
        ]

    def products(self, weights: Floats, columns: Floats, pulls: Floats) -> Products:
        """`weights` and `pulls` are [row, point]. The latter are a last column, already multiplied by the weights."""
        by_own, by_shared, own_shared, shared_shared = self._sums
        (rows, points), width, shared = weights.shape, self.width, self.shared
        weighted = np.concatenate(
            [np.hstack([self.own, columns])[..., None] * weights[:, None], pulls[:, None]], axis=1
        )
        further = weighted[:, width:].reshape(rows, -1)
        count = columns.shape[1] + 1
        own = (by_own @ weighted.reshape(rows, -1)).reshape(self.blocks, width, width + count, points)
        crossed = (own_shared @ weights).reshape(self.blocks, width, shared, points)
        between = np.concatenate([crossed, own[:, :, width:]], axis=2)
        rest = np.zeros((shared + count, shared + count, points))
        rest[:shared, :shared] = (shared_shared @ weights).reshape(shared, shared, points)
        rest[:shared, shared:] = (by_shared @ further).reshape(shared, count, points)
        rest[shared:-1, shared:] = (columns.T @ further).reshape(count - 1, count, points)
        rest[shared:, :shared] = rest[:shared, shared:].swapaxes(0, 1)
        rest[-1] = rest[:, -1]
        arranged = own[:, :, :width].transpose(1, 2, 0, 3), np.moveaxis(between, 3, 0), np.moveaxis(rest, 2, 0)
        return Products(*map(np.ascontiguousarray, arranged))

    def squares(self, columns: Floats, outcome: Floats) -> Products:
        """The cross-products of a normal likelihood."""
        counts = self.data.counts
        products = self.products(counts[:, None], columns, (counts * outcome)[:, None])
        products.rest[0, -1, -1] = counts @ outcome**2
        return products

    def shared_part(self, effects: Floats) -> Floats:
        """What shared effects ([effect, case]) add to the linear predictor ([row, case])."""
        return np.asarray(self._sums[1].T @ effects)

    def own_part(self, effects: Floats) -> Floats:
        """What the blocks' effects ([effect, block, case]) add to the linear predictor ([row, case])."""
        return np.asarray(self._sums[0].T @ effects.swapaxes(0, 1).reshape(-1, effects.shape[2]))


def _choose_blocks(data: Data) -> tuple[Ints, dict[int, Ints]]:
    """Each row's block; and for each term inside the blocks, each of its levels' place within its block."""
    best: tuple[int, Ints, dict[int, Ints]] = 0, np.unique(data.person, return_inverse=True)[1], {}
    for outer in {term.factor: term for term in data.terms}.values():
        slots = {at: np.arange(term.levels) * 0 for at, term in enumerate(data.terms) if term.factor == outer.factor}
        width = sum(len(data.terms[at].names) for at in slots)
        for at, term in enumerate(data.terms):
            if at not in slots and (places := _places_within(term, outer)) is not None:
                wider = width + (places.max() + 1) * len(term.names)
                if wider <= WIDEST_NESTED_BLOCK:
                    slots[at], width = places, wider
        effects = sum(data.terms[at].levels * len(data.terms[at].names) for at in slots)
        if effects > best[0]:
            best = effects, outer.codes, slots
    return best[1:]


def _places_within(inner: RandomTerm, outer: RandomTerm) -> Ints | None:
    """`None` unless each level of the inner factor lies within one level of the outer."""
    parent = np.zeros(inner.levels, dtype=np.intp)
    parent[inner.codes] = outer.codes
    if (parent[inner.codes] != outer.codes).any():
        return None
    order = np.argsort(parent, kind="stable")
    places = np.empty_like(order)
    places[order] = np.arange(len(order)) - np.searchsorted(parent[order], parent[order])
    return places


def _padded(codes: Ints) -> tuple[Ints, Floats, list[Batch]]:
    """For each new row, the old one that it repeats and whether it is the real one; and the batches."""
    sizes, rows = np.bincount(codes), np.argsort(codes, kind="stable")
    starts, order = np.cumsum(sizes) - sizes, np.argsort(sizes, kind="stable")
    sources, real, batches, first, row = [], [], [], 0, 0
    while first < len(order):
        last = int(np.searchsorted(sizes[order], sizes[order[first]] * PADDING + 1, side="right"))
        some = order[first:last, None]
        within = np.arange(sizes[some].max())
        sources.append(rows[starts[some] + np.minimum(within, sizes[some] - 1)].ravel())
        real.append((within < sizes[some]).ravel())
        batches.append(Batch(slice(first, last), slice(row, row + len(sources[-1])), len(within)))
        first, row = last, row + len(sources[-1])
    return np.concatenate(sources), np.concatenate(real).astype(float), batches
