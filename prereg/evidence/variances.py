"""Whether groups may share one variance. The last axis of each array runs over the groups."""

import numpy as np
from scipy.special import chdtrc

from prereg.evidence.numerics.arrays import Floats, Numbers

# A standard error that is off by more than this factor turns a 5% test into one of under 3% or over 7.5%.
WIDEST_RATIO = 1.1
FEWEST_IN_ALL, FEWEST_TO_WIDEN, FEWEST_TO_NARROW = 20, 3, 5
LOPSIDED = 2  # the size of the largest group over that of the smallest
MOST_SKEW = 1


@np.errstate(all="ignore")
def pooling_misleads(n: Floats, variances: Floats, cubes: Floats, weights: Numbers = 1.0) -> Numbers:
    """Whether one variance misjudges the standard error of a weighted sum of means by over 10%.

    `cubes` are the sums of cubed deviations from each group's mean.
    """
    df, shares, groups = n - 1, np.square(weights) / n, n.shape[-1]
    pooled = (df * variances).sum(axis=-1) / df.sum(axis=-1)
    own_over_pooled = np.sqrt((shares * variances).sum(axis=-1) / shares.sum(axis=-1) / pooled)
    widens = (own_over_pooled > WIDEST_RATIO) & (n >= FEWEST_TO_WIDEN).all(axis=-1)
    # A small group that misses a long tail seems to vary little, and so would get too small a standard error.
    can_narrow = (n >= FEWEST_TO_NARROW) & (np.abs(cubes / n) < MOST_SKEW * variances**1.5)
    narrows = (own_over_pooled < 1 / WIDEST_RATIO) & can_narrow.all(axis=-1)
    # Bartlett's test misses too much in a small group beside a large one, so it is asked only of groups of like size.
    correction = 1 + ((1 / df).sum(axis=-1) - 1 / df.sum(axis=-1)) / (3 * (groups - 1))
    bartlett = (df.sum(axis=-1) * np.log(pooled) - (df * np.log(variances)).sum(axis=-1)) / correction
    is_plain = (n.max(axis=-1) > LOPSIDED * n.min(axis=-1)) | (chdtrc(groups - 1, bartlett) < 0.05)
    return (n.sum(axis=-1) >= FEWEST_IN_ALL) & (widens | narrows) & is_plain
