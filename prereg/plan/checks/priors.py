"""Whether each prior can stand for its hypothesis: the right family, with something left of it after every cut."""

import math
from collections.abc import Iterator

from prereg.errors import InputError
from prereg.evidence.numerics.axis import axis_over
from prereg.evidence.priors import Continuous, Point
from prereg.evidence.truncation import Cut, check_point
from prereg.keys import priors
from prereg.keys.base import Fault
from prereg.methods.base import Direction
from prereg.plan.hypothesis import Hypothesis
from prereg.words import listed


def prior_faults(hypothesis: Hypothesis) -> Iterator[Fault]:
    """What is wrong with the hypothesis's direction, h0, h1 and robustness priors."""
    parameter, h0 = hypothesis.test.parameter, hypothesis.h0
    if hypothesis.side and not parameter.directional:
        yield Fault(("direction",), f"This {hypothesis.test.type} test has no direction.", "Remove direction.")
        return
    if h0 and parameter.null is None:
        yield Fault(("h0",), f"This {hypothesis.test.type} test has its H0 built in.", "Remove h0.")
        return
    if h0:
        yield from (fault.under("h0") for fault in _faults(h0, hypothesis, hypothesis.side_of(h0)))
    if hypothesis.rough_maximum and not (hypothesis.side and parameter.null is not None):
        cause = "rough_maximum needs a test of one parameter, and a direction."
        yield Fault(("rough_maximum",), cause, "Add direction: greater or less, or remove rough_maximum.")
        return
    if hypothesis.h1 is None:
        return
    # Robustness priors are often derived from h1, and would only repeat its fault.
    if found := list(_faults_as_h1(hypothesis.h1, hypothesis)):
        yield from (fault.under("h1") for fault in found)
        return
    for position, prior in enumerate(hypothesis.robustness):
        yield from (fault.under("robustness", position) for fault in _faults_as_h1(prior, hypothesis))


def _faults_as_h1(prior: priors.Prior, hypothesis: Hypothesis) -> Iterator[Fault]:
    # A default robustness prior may happen to be a continuous h0, and the author can't be blamed for that.
    compared = prior.point is not None or (prior is hypothesis.h1 and not hypothesis.side)
    if hypothesis.aim == "test" and compared and prior.build() == hypothesis.null_prior:
        yield Fault((), "This prior is the same as that of H0.", "Say what the theory predicts.")
    else:
        yield from _faults(prior, hypothesis, hypothesis.side)


def _faults(prior: priors.Prior, hypothesis: Hypothesis, side: Direction) -> Iterator[Fault]:
    parameter = hypothesis.test.parameter
    if prior.counts_as not in parameter.families:
        cause = f"The {prior.family} family can't be a prior on {parameter.name}."
        mend = f"Use {listed(parameter.families, 'or')}."
        if prior.family == "replication" and "normal" in parameter.families:
            mend = "Give the original estimate and se in place of t and n1."
        yield Fault(("family",), cause, mend)
    elif not side and prior.needs_side(hypothesis.null or 0):
        mend = "Add direction: greater or less to the hypothesis, or use a normal prior."
        yield Fault((), "A half_normal prior needs a direction.", mend)
    elif _is_empty(prior, hypothesis, None) and math.isinf(parameter.upper):
        yield Fault((), "Its cuts leave nothing of this prior.", "Check lower, upper and outside.")
    elif _is_empty(prior, hypothesis, None):
        ends = f"{parameter.lower:g} and {parameter.upper:g}"
        cause = f"This prior has no weight between {ends}, where {parameter.name} must lie."
        yield Fault((), cause, "Bring its numbers within that range.")
    elif _is_empty(prior, hypothesis, side):
        where = f"{'above' if side == 'greater' else 'below'} {hypothesis.null:.10g}"
        mend = "Change the direction, or the sign of the prior: a difference is the first named minus the second."
        yield Fault((), f"direction: {side} keeps the values {where}, and this prior has none there.", mend)


def _is_empty(prior: priors.Prior, hypothesis: Hypothesis, side: Direction) -> bool:
    parameter, built = hypothesis.test.parameter, prior.build()
    axis = axis_over((parameter.lower, parameter.upper))
    try:
        if isinstance(built, Point):
            check_point(built, axis, hypothesis.null, side)
        elif isinstance(built, Continuous):
            Cut.of(built, axis, hypothesis.null, side)
    except InputError:
        return True
    return False
