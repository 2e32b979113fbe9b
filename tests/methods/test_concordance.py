import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import kendalltau

from prereg.methods.shared.concordance import balance_without_ties
from support.design_plans import FLAT, KENDALL, dataset, hypothesis, plan_of

TEST = plan_of(hypothesis(KENDALL, FLAT)).hypotheses[0].test


def tau_b(pairs):
    has_spread = len(pairs) >= 3 and np.ptp(pairs, axis=0).all()
    return kendalltau(*pairs.T, method="asymptotic").statistic if has_spread else np.nan


def taus(series):
    found = np.full(len(series.computable), np.nan)
    found[series.computable] = series.statistics.tau if series.computable.any() else []
    return found


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 3)), min_size=1, max_size=12))
def test_tied_data_give_scipys_tau_at_every_look_and_without_each_row(rows):
    pairs, ends = np.array(rows, float), np.arange(len(rows) + 1)
    table = dataset(x=pairs[:, 0], y=pairs[:, 1]).main
    first, without = [tau_b(pairs[:end]) for end in ends], [tau_b(np.delete(pairs, row, 0)) for row in ends[:-1]]
    assert taus(TEST.reduce_first(table, ends)) == pytest.approx(first, nan_ok=True)
    assert taus(TEST.reduce_without_each(table)) == pytest.approx(without, nan_ok=True)


@pytest.mark.parametrize("n", [3, 8, 129])
def test_many_samples_at_once_give_scipys_tau(n):
    x, y = np.random.default_rng(n).normal(size=(2, n, 20))
    expected = [tau_b(np.column_stack(pair)) for pair in zip(x.T, y.T, strict=True)]
    assert balance_without_ties(x, y) / (n * (n - 1) / 2) == pytest.approx(expected)


def test_a_large_sample_gives_scipys_tau():
    pairs = np.random.default_rng(1).multivariate_normal([0, 0], [[1, 0.3], [0.3, 1]], 5000).round(2)
    table, ends = dataset(x=pairs[:, 0], y=pairs[:, 1]).main, np.array([10, 2000, 2003, 5000])
    assert TEST.reduce(table).tau == pytest.approx(tau_b(pairs), abs=1e-13)
    assert taus(TEST.reduce_first(table, ends)) == pytest.approx([tau_b(pairs[:end]) for end in ends], abs=1e-13)
