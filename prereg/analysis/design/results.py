"""What a design analysis finds. Chances are shares of the simulated studies; sizes are in the unit of `count`."""

from typing import Literal

from prereg.result import Result


class Chances(Result):
    """How the studies end."""

    h1: float
    """With evidence for H1 (under a precision rule: with the interval outside the null region)."""
    h0: float
    """With evidence for H0 (under a precision rule: with the interval inside the null region)."""
    inconclusive: float
    """With neither."""
    misleading: float
    """With evidence for a hypothesis that is false. Where a p value decides and H0 is true, this is the error rate."""


class Errors(Chances):
    """The Monte Carlo standard error of each figure. A share of 0 or 1 is given the error of one study."""

    mean_n: float
    """Of the mean sample size."""


class HypothesisChances(Chances):
    """How the studies end for one hypothesis."""

    id: str
    """As in the plan."""
    effect: float | None
    """Its true effect; null where that is drawn anew for each study."""
    untested: float = 0
    """The share of studies in which its `only_if` or `after` keeps it from being tested. They count as inconclusive."""
    not_computable: float = 0
    """The share in which it has no result at the stop. They count as inconclusive too."""
    branches: tuple[float, ...] = ()
    """Where it has branches: the share that end with the registered analysis, and then with each of `instead`."""


class Stop(Result):
    """The studies that end at one look, as shares of all studies."""

    n: int
    """The sample size."""
    h1: float
    """With evidence for H1."""
    h0: float
    """With evidence for H0."""
    inconclusive: float
    """With neither."""


class Needed(Result):
    """The n of a fixed design, or max_n of a sequential one, that gives a wanted chance."""

    wanted: float
    """The wanted chance of evidence for the true hypothesis."""
    n: int | None
    """The size that gives it; null where none that was tried does."""
    chance: float
    """The chance at that size or, failing that, at the largest one tried."""
    error: float
    """Its Monte Carlo standard error."""
    note: str | None = None
    """Why no size gives it."""
    recruit: int | None = None
    """If a loss was given: the number to recruit for a 95% chance of keeping n."""


class Recruits(Result):
    """How many must be recruited where a share of them is lost, each independently of the others."""

    loss: float
    """That share."""
    mean: float
    """The mean number."""
    enough: int
    """The number that is enough for 95% of the studies."""


class Scenario(Chances):
    """One assumption about the truth. Of several monitored hypotheses, `h1` and `h0` ask all, `misleading` any."""

    label: str
    """The assumption in words, such as "d = 0.5"."""
    effect: float | None
    """The true effect; null where it is drawn anew for each study, or differs between hypotheses."""
    settled: float
    """The share that end with the rule's condition met, and not just for having reached the largest size."""
    mean_n: float
    """The mean sample size at the stop."""
    median_n: int
    """Half of the studies have stopped by this size."""
    quantiles_n: dict[str, int]
    """The size by which 5, 25, 50, 75, 80, 90 and 95 per cent have stopped."""
    errors: Errors
    """Monte Carlo standard errors."""
    hypotheses: tuple[HypothesisChances, ...]
    """Each simulated hypothesis."""
    stops: tuple[Stop, ...]
    """The distribution of the sample size: each look at which a study ended."""
    needed: Needed | None = None
    """The size for a wanted chance, if one was asked for."""
    recruits: Recruits | None = None
    """The number to recruit, if a loss was given."""


class DesignAnalysis(Result):
    """A plan's design, simulated."""

    design: Literal["fixed", "sequential"]
    """The kind of rule. An open design is simulated as a fixed one."""
    by: Literal["evidence", "precision"]
    """Whether each hypothesis's own rule decides, or the stopping rule's credible intervals."""
    count: Literal["participants", "per_group", "rows"]
    """What a sample size counts."""
    min_n: int
    """The size at the first look."""
    max_n: int
    """The size at the last."""
    studies: int
    """How many were simulated in each scenario."""
    seed: int
    """The seed of the random numbers."""
    assumptions: tuple[str, ...]
    """What the simulation takes for granted, in sentences."""
    scenarios: tuple[Scenario, ...]
    """Given effects first, then those under h1 or h0, then design priors."""
