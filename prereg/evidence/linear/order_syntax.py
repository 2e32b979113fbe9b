"""Reads an order of means, such as "a = b > c, d", or several that hold at once."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import islice, pairwise, product

import numpy as np

from prereg.errors import InputError, suggest

MOST_LEVELS = 12
MOST_CHAINS = 120
RIVALS = ("equal", "unconstrained")
_LEVEL = re.compile(r"""\s*(?:'([^']+)'|"([^"]+)"|([^<>=,'"\s][^<>=,]*?))\s*([<>=,]|$)""")
_MEND = 'Join levels with >, <, = or a comma, like "a = b > c".'

Written = str | tuple[str, ...]
"""One constraint, or several."""
Pair = tuple[int, int]
"""Two blocks: the higher and the lower."""


@dataclass(frozen=True)
class Order:
    """= binds tightest. A comma lists levels with no order among them, and > or < relates two such lists."""

    blocks: tuple[tuple[str, ...], ...]
    """The levels that are equal to each other."""
    above: frozenset[Pair]
    """Every pair of blocks whose order follows from what was written."""

    @staticmethod
    @lru_cache(maxsize=64)
    def parse(written: Written, levels: tuple[str, ...] = ()) -> "Order":
        """The blocks follow `levels`, which default to those named. A level that is not named is left free."""
        levels = levels or levels_in(written)
        block = {level: {level} for level in levels}
        ranked: list[tuple[str, str]] = []
        for text in _each(written):
            for first, sign, second in _relations(text):
                if sign == "=":
                    block |= dict.fromkeys(joined := block[first] | block[second], joined)
                else:
                    ranked.append((first, second) if sign == ">" else (second, first))
        blocks = tuple(dict.fromkeys(tuple(each for each in levels if each in block[level]) for level in levels))
        place = {level: position for position, own in enumerate(blocks) for level in own}
        above = {(place[higher], place[lower]) for higher, lower in ranked}
        for middle, high, low in product(range(len(blocks)), repeat=3):
            if (high, middle) in above and (middle, low) in above:
                above.add((high, low))
        if circular := [blocks[high][0] for high, low in sorted(above) if high == low]:
            raise InputError.of(f"The constraints put {circular[0]} above itself.", "Check the signs.")
        if len(blocks) < 2 or (not above and len(blocks) == len(levels)):
            raise InputError.of(f"The order {spell(written)} predicts no difference in particular.", _MEND)
        order = Order(blocks, frozenset(above))
        if len(order.regions) > MOST_CHAINS:
            raise InputError.of(f"The order allows more than {MOST_CHAINS} arrangements.", "Use fewer commas.")
        return order

    @cached_property
    def regions(self) -> tuple[tuple[Pair, ...], ...]:
        """Parts that make up the order without overlap. In each, no inequality is a sum or difference of the others."""
        count = len(self.blocks)
        steps = sorted(self.above - {(a, d) for (a, b), (c, d) in product(self.above, repeat=2) if b == c})
        differences = [np.eye(count)[high] - np.eye(count)[low] for high, low in steps]
        if not steps or np.linalg.matrix_rank(differences) == len(steps):
            return (tuple(steps),)
        return tuple(tuple(pairwise(chain)) for chain in islice(self._chains(()), MOST_CHAINS + 1))

    @cached_property
    def share(self) -> float:
        """Of all the arrangements of the blocks, those that the order allows."""

        @cache
        def arrangements(placed: frozenset[int]) -> int:
            return sum(arrangements(placed | {block}) for block in self._next(tuple(placed))) or 1

        return arrangements(frozenset()) / math.factorial(len(self.blocks))

    def heights(self) -> dict[str, int]:
        """For each level, how many blocks are below it less how many are above. Unordered blocks fall as written."""
        height = [sum((high == at) - (low == at) for high, low in self.above) for at in range(len(self.blocks))]
        return {level: height[at] if self.above else -at for at, own in enumerate(self.blocks) for level in own}

    def _next(self, placed: Sequence[int]) -> list[int]:
        waiting = {low for high, low in self.above if high not in placed}
        return [block for block in range(len(self.blocks)) if block not in placed and block not in waiting]

    def _chains(self, placed: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
        if len(placed) == len(self.blocks):
            yield placed
        for block in self._next(placed):
            yield from self._chains((*placed, block))


def read_orders(order: Written, against: Written) -> tuple[tuple[str, ...], Order, Order | None]:
    """All the levels that are named, the order, and the rival order if `against` is one."""
    if isinstance(against, str) and against not in RIVALS and set(against).isdisjoint("<>="):
        raise InputError.of(f"An order can't be tested against {against!r:.40}.", suggest(against, RIVALS))
    levels = levels_in(order) if against in RIVALS else levels_in(order, against)
    own, rival = Order.parse(order, levels), None if against in RIVALS else Order.parse(against, levels)
    if own == rival:
        raise InputError.of(f"The rival {spell(against)} says the same as the order.", "Give another rival.")
    return levels, own, rival


def levels_in(*orders: Written) -> tuple[str, ...]:
    """Every level that the orders name, as they first occur."""
    levels = tuple(dict.fromkeys(level for order in orders for text in _each(order) for level, _ in _tokens(text)))
    if len(levels) > MOST_LEVELS:
        raise InputError.of(f"The order has more than {MOST_LEVELS} levels.", "Test a contrast or a trend instead.")
    return levels


def spell(written: Written) -> str:
    """Such as "a > b and c = d"."""
    return " and ".join(_each(written))


def _each(written: Written) -> tuple[str, ...]:
    return (written,) if isinstance(written, str) else written


def _relations(text: str) -> Iterator[tuple[str, str, str]]:
    """What one constraint says of pairs of levels."""
    before: list[str] = []
    listed: list[str] = []
    sign, relation = ",", ""
    for level, following in _tokens(text):
        if sign in "<>":
            before, listed, relation = listed, [], sign
        if sign == "=":
            yield listed[-1], sign, level
        yield from ((other, relation, level) for other in before)
        listed.append(level)
        sign = following


def _tokens(text: str) -> Iterator[tuple[str, str]]:
    """Each level, and the sign after it."""
    position, sign, seen = 0, ",", set()
    while sign:
        if not (match := _LEVEL.match(text, position)):
            raise InputError.of(f"The order can't be read from character {position + 1} on.", _MEND)
        level, sign, position = match[1] or match[2] or match[3], match[4], match.end()
        if level in seen:
            raise InputError.of(f"The order names {level} twice.", "Name each level once, or list several constraints.")
        seen.add(level)
        yield level, sign
