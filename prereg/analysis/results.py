"""What an analysis finds. These models are the JSON that commands print, so their names are public.

Logs are natural logs. Infinite evidence is written "Infinity" or "-Infinity".
"""

from typing import Literal

from pydantic import Field

from prereg.analysis.sensitivity_results import Sensitivity
from prereg.methods.base import Listing
from prereg.plan.hypothesis import Evidence
from prereg.result import Result
from prereg.steps import StepAccount

Status = Literal["tested", "estimated", "untested", "not_computable"]


class Weight(Result):
    """The evidence in one sample."""

    n: int
    """The participants in the test."""
    log_bf10: float | None
    """The log Bayes factor of H1 over H0; null where there is none."""
    evidence: Evidence
    """Which registered threshold it meets."""


class Probability(Result):
    """How probable a registered range of the parameter is."""

    lower: float | None
    """Its lower end; null is no bound."""
    upper: float | None
    """Its upper end; null is no bound."""
    prior: float
    """Before the data."""
    posterior: float
    """After the data."""


class Estimate(Result):
    """The posterior under h1, without the cut by direction."""

    median: float
    """The posterior median."""
    lower: float
    """The lower end of the central 95% credible interval."""
    upper: float
    """Its upper end."""
    mean: float | None
    """The posterior mean; null where it does not exist."""
    mode: float
    """The most probable value."""
    probabilities: tuple[Probability, ...] = ()
    """Of each registered range."""


class Classical(Result):
    """The classical test, for comparison."""

    name: str
    """The statistic, such as t."""
    value: float
    """Its value."""
    df: tuple[float, ...]
    """Its degrees of freedom."""
    p: float
    """The p value, one-sided where the hypothesis has a direction."""


class Look(Weight):
    """One scheduled look, on the data that had arrived by then."""

    robustness: tuple[float | None, ...] = ()
    """The log Bayes factor under each robustness prior, where the stopping rule asks for them."""
    interval: tuple[float, float] | None = None
    """The credible interval, where the stopping rule is by precision."""


class RobustnessResult(Result):
    """The evidence under one robustness prior, in the plan's order."""

    log_bf10: float
    """The log Bayes factor."""
    evidence: Evidence
    """Which registered threshold it meets."""


class Split(Weight):
    """The result for one value of `split_by` alone."""

    level: str
    """The lab or sample."""
    estimate: Estimate | None = None
    """The posterior there."""


class HypothesisResult(Sensitivity, Weight):
    """One hypothesis at the registered stop or, until collection has stopped, on all data so far."""

    id: str
    """As in the plan."""
    role: Literal["confirmatory", "check", "exploratory"]
    """As in the plan."""
    status: Status
    """Estimated: its aim is no test. Untested: a required check did not pass. Not computable: see `note`."""
    note: str | None = None
    """Why it is untested or not computable."""
    passed: bool | None = None
    """For a check, whether it passed."""
    rows: int
    """The rows in the test."""
    group_sizes: dict[str, int] = Field(default_factory=dict)
    """The participants in each group."""
    left_out: int
    """Participants who passed the steps but lack a value, or a level, that the test needs."""
    rows_left_out: int
    """Likewise, rows."""
    error: float | None = None
    """An estimate of the numerical error in `log_bf10`."""
    posterior_probability: float | None = None
    """Of H1, from the registered prior odds."""
    estimate: Estimate | None = None
    """The parameter's posterior."""
    classical: Classical | None = None
    """The classical test."""
    all_data: Weight
    """On everything supplied, including what came after the stop."""
    looks: tuple[Look, ...] = ()
    """Each look up to the stop."""
    robustness: tuple[RobustnessResult, ...] = ()
    """Under each robustness prior."""
    robust: bool | None = None
    """Whether every robustness prior gives the same `evidence` as h1."""
    splits: tuple[Split, ...] = ()
    """For each value of `split_by`."""
    listings: tuple[Listing, ...] = ()
    """Further tables that the test gives."""
    steps: tuple[StepAccount, ...] = ()
    """What the hypothesis's own steps removed."""


class Progress(Result):
    """Where collection stands. Sizes are in the unit of `stopping.count`, after exclusions."""

    decision: Literal["continue", "stop"]
    """What the stopping rule says."""
    stopped_by: Literal["evidence", "precision", "size"] | None
    """Why it says stop."""
    arrived: int
    """All participants supplied, before exclusions."""
    analysed: int
    """Those of them who had arrived by the stop; all of them until then."""
    rows_analysed: int
    """Likewise, rows."""
    count: int
    """The sample size at the stop or, until then, now."""
    looks: tuple[int, ...]
    """The sample size at each look so far."""
    next_look: int | None
    """The sample size of the next look."""
    surplus: int
    """Participants (with count: rows, rows) who came after the stop and pass the exclusions."""
    overrun: bool
    """Whether the surplus is more than the registered allowance."""


class Analysis(Result):
    """A plan run on a table."""

    progress: Progress
    """Where collection stands."""
    steps: tuple[StepAccount, ...]
    """What each common step removed."""
    hypotheses: tuple[HypothesisResult, ...]
    """Every hypothesis, in the plan's order."""
