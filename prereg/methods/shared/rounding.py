"""Values that differ only by the rounding error of arithmetic, as 101.2 - 101.1 and 102.4 - 102.3 do."""

import numpy as np

from prereg.table import Floats

# No instrument gives ten significant digits, but a clock does: so a difference must also be small in itself.
RELATIVE, ABSOLUTE, ALWAYS = 1e-9, 1e-6, 1e-14
NEAR_ZERO, BITS_NEAR_ZERO = 1e-9, 8


def merged(values: Floats) -> Floats:
    """The values, with those that differ only by rounding error replaced by the first of them."""
    distinct = np.unique(values)
    gaps, sizes = np.diff(distinct), np.maximum(np.abs(distinct[:-1]), np.abs(distinct[1:]))
    noise = np.maximum(np.minimum(RELATIVE * sizes, ABSOLUTE), ALWAYS * sizes)
    # Where a subtraction should have left 0, it leaves multiples of a power of two, which measurements are not.
    noise[(sizes < NEAR_ZERO) & (np.ldexp(np.frexp(gaps)[0], BITS_NEAR_ZERO) % 1 == 0)] = NEAR_ZERO
    if not (alike := gaps <= noise).any():
        return values
    # Dense measurements can form a long chain of close neighbours, which must stay apart.
    chain = np.cumsum(~alike)
    alike &= np.bincount(chain, gaps * alike)[chain] <= 2 * noise
    cluster = np.append(0, np.cumsum(~alike))[np.searchsorted(distinct, values)]
    return np.asarray(values[np.unique(cluster, return_index=True)[1]][cluster])
