"""Whether a design will give an answer, by simulating the plan's own priors, thresholds and stopping rule."""

from prereg.analysis.design import summary
from prereg.analysis.design.experiment import Experiment
from prereg.analysis.design.results import DesignAnalysis, Scenario
from prereg.analysis.design.search import Search
from prereg.analysis.design.truths import World
from prereg.analysis.design.workers import Workers, workers_on
from prereg.plan.design_settings import DesignSettings
from prereg.plan.model import Plan
from prereg.progress import OnProgress

__all__ = ["DesignAnalysis", "DesignSettings", "simulate_design"]


def simulate_design(
    plan: Plan,
    settings: DesignSettings | None = None,
    *,
    workers: int | None = None,
    dask: str | None = None,
    progress: OnProgress | None = None,
) -> DesignAnalysis:
    """`settings` default to the plan's `design_analysis`. `dask` is the address of a scheduler.

    Neither it nor the number of `workers` changes the result.
    """
    experiment = Experiment(plan, settings or plan.design_analysis or DesignSettings())
    looks = experiment.looks(experiment.n)
    with workers_on(dask, workers, progress) as pool:
        pool.total = experiment.studies * len(experiment.worlds)
        scenarios = tuple(_scenario(experiment, world, looks, pool) for world in experiment.worlds)
    return DesignAnalysis(
        design="sequential" if experiment.stopping else "fixed",
        by="precision" if experiment.by_precision else "evidence",
        count=plan.stopping.count,
        min_n=looks[0],
        max_n=looks[-1],
        studies=experiment.studies,
        seed=experiment.settings.seed,
        assumptions=tuple(summary.assumptions(experiment)),
        scenarios=scenarios,
    )


def _scenario(experiment: Experiment, world: World, looks: list[int], pool: Workers) -> Scenario:
    tally = pool.tally(experiment.simulator(world, looks), experiment.studies)
    chance = experiment.settings.chance
    needed = Search(experiment, world, pool, chance).needed(looks, tally) if chance else None
    return summary.scenario(experiment, world, looks, tally, needed)
