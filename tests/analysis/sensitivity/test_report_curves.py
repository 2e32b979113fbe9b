import numpy as np
import pytest
from scipy import stats

from prereg.analysis import examine
from prereg.analysis.sensitivity.curves import curves
from support.design_plans import KNOWN_SD, dataset, hypothesis, normal, plan_of, point, sequential, with_t


def closed_form(mean, n, location, sd):
    return stats.norm.logpdf(mean, location, np.hypot(n**-0.5, sd)) - stats.norm.logpdf(mean, 0, n**-0.5)


def test_priors_that_differ_in_scale_alone_share_a_curve():
    others = [normal(0.3, 0.4), normal(0, 1), point(0.3), {"family": "uniform", "lower": 0, "upper": 1}]
    examination = examine(plan_of(hypothesis(KNOWN_SD, normal(0.3, 0.1), robustness=others)), with_t(2, 25))
    found = curves(examination)["H1"].by_scale
    assert [[mark[:2] for mark in curve.marks] for curve in found] == [[(None, 0.1), (0, 0.4)], [(1, 1)], [(3, 1)]]
    assert found[0].log_bf10 == pytest.approx(closed_form(0.4, 25, 0.3, found[0].scales))
    assert found[2].marks[0][2] == pytest.approx(examination.analysis.hypotheses[0].robustness[3].log_bf10)


def test_only_an_informed_prior_has_a_map():
    plan = plan_of(hypothesis(KNOWN_SD, normal(0.3, 0.1)), hypothesis(id="H2"))
    found = curves(examine(plan, with_t(2, 25)))
    chart = found["H1"].map
    assert chart.log_bf10 == pytest.approx(closed_form(0.4, 25, chart.locations, chart.scales[:, None]))
    assert (chart.registered, found["H2"].map) == ((0.3, 0.1), None)


def test_trajectories_end_at_the_stop():
    y = np.random.default_rng(4).normal(0.3, 1, 200)
    tested = hypothesis(KNOWN_SD, normal(0, 0.3), robustness=[normal(0, 1), normal(0.5, 0.2)])
    examination = examine(plan_of(tested, stopping=sequential(2, 200), threshold=30), dataset(y=y))
    n = np.arange(2, examination.analysis.progress.count + 1)
    assert 20 < n[-1] < 200
    expected = [closed_form(y.cumsum()[n - 1] / n, n, *prior) for prior in ((0, 1), (0.5, 0.2))]
    assert curves(examination)["H1"].trajectories == pytest.approx(np.array(expected))
