"""What keeps the error rate of several tests, and of several looks, at the registered alpha."""

from collections.abc import Sequence

import numpy as np

from prereg.plan.decision import ByP
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.plan.stopping import Sequential
from prereg.table import Floats


def corrected_p(method: str, p: Floats) -> Floats:
    """The adjusted p values of a family, which lies along the first axis. A test without a p value counts as p = 1."""
    size, known = len(p), np.nan_to_num(p, nan=1.0)
    order = np.argsort(known, axis=0, kind="stable")
    rising, ranks = np.take_along_axis(known, order, axis=0), np.arange(1, size + 1).reshape(-1, *[1] * (p.ndim - 1))
    if method == "holm":
        adjusted = np.maximum.accumulate(rising * (size + 1 - ranks), axis=0)
    elif method == "benjamini_hochberg":
        adjusted = np.minimum.accumulate((rising * size / ranks)[::-1], axis=0)[::-1]
    else:
        adjusted = rising * size
    found = np.empty(p.shape)
    np.put_along_axis(found, order, np.minimum(adjusted, 1), axis=0)
    return np.where(np.isnan(p), np.nan, found)


def look_alphas(plan: Plan, hypothesis: Hypothesis, counts: Sequence[int]) -> Floats:
    """The nominal alpha at looks with these sample sizes: a row for p, and one for the equivalence tests."""
    alpha, stopping, rule = hypothesis.alpha, plan.stopping, hypothesis.decide
    assert alpha
    if not isinstance(stopping, Sequential) or not stopping.spending:
        return np.full((2, len(counts)), alpha)
    if stopping.spending == "bonferroni":
        return np.full((2, len(counts)), alpha / len(stopping.sizes))
    from prereg.evidence.spending import nominal_alphas

    # Data beyond the last look add no information to spend alpha on, and are held to the alpha of that look.
    information, look = np.unique(np.clip(counts, 1, stopping.sizes[-1]) / stopping.sizes[-1], return_inverse=True)
    family = plan.family_of(hypothesis.id)
    size = len(family.hypotheses) if family else 1

    def spent(two_sided: bool) -> Floats:
        # A corrected p is j times a raw one that must be held to alpha / j, and spending is not proportional to alpha.
        shares = [size] if family and family.method == "bonferroni" else range(1, size + 1)
        each = [j * nominal_alphas(str(stopping.spending), alpha / j, information, two_sided) for j in shares]
        return np.asarray(np.min(each, axis=0)[look])

    if not isinstance(rule, ByP):
        return np.array([spent(two_sided=True)] * 2)
    for_p = spent(two_sided=hypothesis.p_side is None)
    return np.array([for_p, spent(two_sided=False) if rule.equivalence else for_p])
