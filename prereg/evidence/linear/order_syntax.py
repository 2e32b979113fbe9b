"""Reads an order of means, such as "a = b > c, d"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from prereg.errors import InputError

MOST_LEVELS = 12
MOST_CHAINS = 120
_LEVEL = re.compile(r"""\s*(?:'([^']+)'|"([^"]+)"|([^<>=,'"\s][^<>=,]*?))\s*([<>=,]|$)""")
_MEND = 'Join levels with >, <, = or a comma, like "a = b > c".'


@dataclass(frozen=True)
class Order:
    """= binds tightest. A comma lists levels with no order among them, and > or < relates two such lists."""

    blocks: tuple[tuple[str, ...], ...]
    """The levels that are equal to each other, as written."""
    chains: tuple[tuple[int, ...], ...]
    """Every arrangement of the blocks, highest first, that the order allows. Empty if it has no > or <."""

    @property
    def levels(self) -> tuple[str, ...]:
        """Every level, as written."""
        return tuple(level for block in self.blocks for level in block)

    @staticmethod
    @lru_cache(maxsize=64)
    def parse(text: str) -> "Order":
        """Reads an order such as "a = b > c"."""
        blocks: list[list[str]] = []
        above: list[set[int]] = []
        before: list[int] = []
        listed: list[int] = []
        sign, relation = ",", ""
        for level, following in _tokens(text):
            if sign in "<>":
                before, listed, relation = listed, [], sign
            if sign != "=":
                above.append(set(before) if relation == ">" else set())
                for lower in before if relation == "<" else ():
                    above[lower].add(len(blocks))
                listed.append(len(blocks))
                blocks.append([])
            blocks[-1].append(level)
            sign = following
        if len(blocks) < 2 or (not relation and all(len(block) == 1 for block in blocks)):
            raise InputError.of(f"The order {text} predicts no difference in particular.", _MEND)
        chains = tuple(islice(_chains(above, ()), MOST_CHAINS + 1)) if relation else ()
        if len(chains) > MOST_CHAINS:
            raise InputError.of(f"The order allows more than {MOST_CHAINS} arrangements.", "Use fewer commas.")
        return Order(tuple(map(tuple, blocks)), chains)


def _tokens(text: str) -> Iterator[tuple[str, str]]:
    """Each level, and the sign after it."""
    position, sign, seen = 0, ",", set()
    while sign:
        if not (match := _LEVEL.match(text, position)):
            raise InputError.of(f"The order can't be read from character {position + 1} on.", _MEND)
        level, sign, position = match[1] or match[2] or match[3], match[4], match.end()
        if level in seen:
            raise InputError.of(f"The order names {level} twice.", "Name each level once.")
        seen.add(level)
        if len(seen) > MOST_LEVELS:
            raise InputError.of(f"The order has more than {MOST_LEVELS} levels.", "Test a contrast or a trend instead.")
        yield level, sign


def _chains(above: list[set[int]], placed: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    if len(placed) == len(above):
        yield placed
    for block, higher in enumerate(above):
        if block not in placed and higher.issubset(placed):
            yield from _chains(above, (*placed, block))
