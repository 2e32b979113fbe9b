"""What an analysis finds. These models are the JSON that commands print, so their names are public.

Logs are natural logs. Infinite evidence is written "Infinity" or "-Infinity".
"""

from typing import Literal

from pydantic import Field

from prereg.analysis.sensitivity_results import Sensitivity
from prereg.analysis.weights import BY_BAYES_FACTOR, Decided, Weight
from prereg.methods.base import Listing
from prereg.plan.hypothesis import Evidence
from prereg.result import Result
from prereg.steps import StepAccount
from prereg.words import listed

Status = Literal["tested", "estimated", "untested", "not_computable", "per_split"]
BesideKind = Literal["corrected_default", "better_suited", "branch"]

__all__ = ["Analysis", "Decided", "HypothesisResult", "Progress", "Weight"]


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


class Observed(Result):
    """The effect in the data, with its classical 95% interval. No prior bears on it."""

    value: float
    """The observed effect."""
    lower: float
    """The lower end of the confidence interval."""
    upper: float
    """Its upper end."""
    symbol: str = ""
    """What the effect is, such as d."""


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
    nominal: bool = False
    """Whether the p value and the confidence interval ignore optional stopping, which raises their error rates."""


class Look(Weight):
    """One scheduled look, on the data that had arrived by then."""

    p: float | None = None
    """The p value after any correction, where it decides."""
    alpha: float | None = None
    """The nominal alpha of this look."""
    robustness: tuple[float | None, ...] = ()
    """The log Bayes factor under each robustness prior, where the stopping rule asks for them."""
    interval: tuple[float, float] | None = None
    """The credible interval, where the stopping rule is by precision."""


class RobustnessResult(Result):
    """The evidence under one robustness prior, in the plan's order."""

    log_bf10: float
    """The log Bayes factor."""
    evidence: Evidence
    """The conclusion by the registered rule."""
    decided: Decided = BY_BAYES_FACTOR
    """What the conclusion rests on."""


class Variant(Weight):
    """The evidence under another setting of the test's remaining priors, such as that of the heterogeneity."""

    label: str
    """What is changed."""


class Beside(Weight):
    """The result of an analysis that is not the one that counts."""

    kind: BesideKind
    """A default corrected since the lock, a model that suits these data better, or a branch that was not taken."""
    analysis: str
    """What the analysis is, as a noun phrase."""
    reason: str
    """Why it is shown."""
    p: float | None = None
    """Its classical p value, before any correction."""
    differs: bool
    """Whether it reaches another conclusion than the registered analysis."""


class Split(Weight):
    """The result for one value of `split_by` alone."""

    level: str
    """The lab or sample."""
    estimate: Estimate | None = None
    """The posterior there."""
    observed: Observed | None = None
    """The effect in its data."""


class HypothesisResult(Sensitivity, Weight):
    """One hypothesis at the registered stop or, until collection has stopped, on all data so far."""

    id: str
    """As in the plan."""
    role: Literal["confirmatory", "check", "exploratory"]
    """As in the plan."""
    status: Status
    """Estimated: its aim is no test. Untested or not computable: see `note`. Per split: see `splits`."""
    note: str | None = None
    """Why it is untested or not computable."""
    advice: str | None = None
    """What could make it computable while collection goes on."""
    branch_reason: str | None = None
    """Why it took the branch that it did, where it has any."""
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
    observed: Observed | None = None
    """The effect in the data."""
    estimate: Estimate | None = None
    """The parameter's posterior."""
    classical: Classical | None = None
    """The classical test."""
    rivals: dict[str, float] = Field(default_factory=dict)
    """The log Bayes factor of H1 against each rival, for a test that has several."""
    all_data: Weight
    """On everything supplied, including what came after the stop."""
    looks: tuple[Look, ...] = ()
    """Each look up to the stop."""
    robustness: tuple[RobustnessResult, ...] = ()
    """Under each robustness prior."""
    variants: tuple[Variant, ...] = ()
    """Under other settings of the test's remaining priors."""
    robust: bool | None = None
    """Whether every robustness prior and variant gives the same `evidence`; null where no prior bears on that."""
    warnings: tuple[str, ...] = ()
    """Where these data don't suit the registered model."""
    corrected_for: tuple[str, ...] = ()
    """What the test allowed for in these data, as registered: unequal variances, skew or rare answers."""
    beside: tuple[Beside, ...] = ()
    """The results of other analyses that a reader should see."""
    splits: tuple[Split, ...] = ()
    """For each value of `split_by`."""
    listings: tuple[Listing, ...] = ()
    """Further tables that the test gives."""
    steps: tuple[StepAccount, ...] = ()
    """What the hypothesis's own steps removed."""

    @property
    def contested(self) -> bool:
        """Whether a corrected default or a better-suited model reaches another conclusion."""
        return any(other.differs for other in self.beside if other.kind != "branch")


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
    smallest_groups: tuple[str, ...] = ()
    """With count: per_group, and until the stop: the groups that have only that many."""
    counted_in: tuple[str, ...] = ()
    """The hypotheses whose sample that is, where their own filters make it smaller than the study's."""
    looks: tuple[int, ...]
    """The sample size at each look so far."""
    next_look: int | None
    """The sample size of the next look."""
    surplus: int
    """Participants (with count: rows, rows) who came after the stop and pass the exclusions."""
    overrun: bool
    """Whether the surplus is more than the registered allowance."""

    @property
    def whose(self) -> str:
        """Words to follow the count, if it is not of everyone."""
        return f" in the sample of {listed(self.counted_in, most=6)}" if self.counted_in else ""


class Analysis(Result):
    """A plan run on a table."""

    progress: Progress
    """Where collection stands."""
    steps: tuple[StepAccount, ...]
    """What each common step removed."""
    hypotheses: tuple[HypothesisResult, ...]
    """Every hypothesis, in the plan's order."""
