"""What the statistics of many parameters share: one family of prior, and H0 built in."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from prereg.errors import InputError
from prereg.evidence.numerics.arrays import plain
from prereg.evidence.priors import Prior
from prereg.evidence.result import BayesFactor
from prereg.evidence.truncation import check_direction

P = TypeVar("P", bound=Prior)


def require_family(prior: Prior, family: type[P]) -> P:
    """The prior, which is refused unless it is of this family."""
    if not isinstance(prior, family):
        raise InputError.of(f"This test can't take the prior {prior!r:.60}.", f"Use priors.{family.__name__}().")
    return prior


def weigh_singly(
    weigh: Callable[..., tuple[float, float]], family: type[Prior], h1: Prior, h0: Prior | None, direction: str | None
) -> BayesFactor:
    """`weigh` takes the numbers of one prior, and gives the log Bayes factor and its error."""
    check_direction(direction)
    if h0 is not None:
        raise InputError.of("This test has its H0 built in.", "Leave h0 out.")
    numbers = np.broadcast(*(getattr(require_family(h1, family), name) for name in family.batched))
    logs, errors = np.array([weigh(*map(float, each)) for each in numbers]).reshape(-1, 2).T
    return BayesFactor(plain(logs.reshape(numbers.shape)), plain(errors.reshape(numbers.shape)))
