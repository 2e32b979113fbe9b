import os
import tracemalloc

import pytest

from prereg.analysis.design import DesignSettings, simulate_design
from prereg.errors import InputError
from support.design_plans import TWO, fixed, hypothesis, plan_of, scenario, sequential

PLAN = plan_of(hypothesis(TWO), stopping=sequential(10, 40, 5))
SETTINGS = DesignSettings(effects=[0.4], under=["h1"], studies=25_001, seed=7)


@pytest.fixture(scope="module")
def alone():
    return simulate_design(PLAN, SETTINGS, workers=1)


def test_processes_give_the_same_result_and_report_progress(alone):
    seen = []
    assert simulate_design(PLAN, SETTINGS, workers=2, progress=lambda *now: seen.append(now)) == alone
    assert seen == sorted(seen)
    assert (len(seen), seen[-1]) == (6, (50_002, 50_002))


@pytest.mark.skipif("WINEPREFIX" in os.environ, reason="Dask's own LocalCluster does not start under Wine")
def test_a_dask_cluster_gives_the_same_result(alone):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0", "processes": False}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=2, **local) as cluster:
        assert simulate_design(PLAN, SETTINGS, dask=cluster.scheduler_address) == alone
        assert cluster.scheduler.n_tasks > 0


def test_an_address_that_is_none_is_named():
    pytest.importorskip("distributed")
    with pytest.raises(InputError, match="No Dask scheduler"):
        simulate_design(PLAN, SETTINGS, dask="nonsense://")


def test_a_scenario_depends_on_the_seed_and_not_on_the_other_scenarios(alone):
    assert scenario(PLAN, 0.4, studies=25_001, seed=7) == alone.scenarios[0]
    assert scenario(PLAN, 0.4, studies=25_001, seed=8) != alone.scenarios[0]


def test_memory_does_not_grow_with_the_studies():
    def peak(studies):
        tracemalloc.start()
        scenario(plan_of(hypothesis(), stopping=fixed(30)), 0.4, studies=studies)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(600_000) < 1.3 * peak(30_000)
