"""What the sensitivity analysis of one hypothesis finds, on the data of its registered result."""

from prereg.analysis.weights import BY_BAYES_FACTOR, Decided
from prereg.plan.decision import Evidence
from prereg.result import Result


class Region(Result):
    """The run of values of h1's scale, around the registered one, that give the same evidence."""

    lower: float | None
    """Its lower end; null is no bound."""
    upper: float | None
    """Its upper end; null is no bound."""
    scale: str
    """What is varied, such as sd."""
    registered: float
    """Its registered value."""
    note: str | None = None
    """Which end is only as far as the curve could be followed, if one is."""


class Oracle(Result):
    """Upper bounds on the log Bayes factor, from priors picked after seeing the data. They are never results."""

    width: float
    """The largest over the width of a null-centred normal prior. It bounds those priors and their mixtures."""
    point: float
    """The largest over point priors. It bounds every prior."""
    best_width: float
    """The standard deviation that gives `width`."""
    best_point: float
    """The value that gives `point`."""


class Choice(Result):
    """A step with registered alternatives, and how much it matters."""

    step: str
    """The step's id, or its place and kind."""
    options: tuple[str, ...]
    """What it may be; the first is the registered one."""
    median_log_bf10: tuple[float | None, ...]
    """For each option, the median over the universes that take it."""
    swing: float | None
    """How far the log Bayes factor moves between its options, on average, when all other choices are held."""


class Universe(Result):
    """One combination of choices."""

    options: tuple[int, ...]
    """For each of the multiverse's `choices`, the position of its option. All 0 is the registered analysis."""
    n: int | None
    """The participants in the test."""
    log_bf10: float | None
    """The log Bayes factor; null where it can't be computed."""
    evidence: Evidence | None
    """The conclusion by the registered rule; null where it can't be computed."""
    decided: Decided = BY_BAYES_FACTOR
    """What the conclusion rests on."""
    branch: int = 0
    """The branch that the hypothesis takes in this universe."""
    note: str | None = None
    """Why it can't be computed."""


class Multiverse(Result):
    """The evidence under every combination of the registered alternatives."""

    count: int
    """How many universes there are, with the registered one and any that can't be computed."""
    min_log_bf10: float | None
    """The smallest log Bayes factor."""
    max_log_bf10: float | None
    """The largest."""
    median_log_bf10: float | None
    """The median."""
    agree: float
    """The share of all universes that give the registered evidence."""
    not_computable: int
    """How many universes give no result."""
    matters_most: str | None
    """The `step` of the choice that moves the Bayes factor, or else p, most; null where none changes anything."""
    choices: tuple[Choice, ...]
    """The steps with alternatives, in the order in which they run."""
    universes: tuple[Universe, ...]
    """Each universe; the first is the registered one."""

    @property
    def agreeing(self) -> int:
        """`agree` as a count."""
        return round(self.agree * self.count)


class Influence(Result):
    """The evidence with each participant left out of the test in turn. The steps are not run again."""

    checked: int
    """How many participants were left out in turn: all of them, or none (see `note`)."""
    participant: int | None = None
    """Whose absence moves the log Bayes factor most: their place in arrival order, from 0, and never their id."""
    log_bf10: float | None = None
    """The log Bayes factor without them."""
    min_log_bf10: float | None = None
    """The smallest without any one participant."""
    max_log_bf10: float | None = None
    """The largest."""
    min_p: float | None = None
    """The smallest p value without any one participant, where p decides."""
    max_p: float | None = None
    """The largest."""
    changes_evidence: bool | None = None
    """Whether leaving out any one participant changes the evidence."""
    changers: int = 0
    """For how many participants it does."""
    not_computable: int = 0
    """For how many participants the rest give no Bayes factor, which counts as inconclusive."""
    note: str | None = None
    """Why it was not checked; or how, where that was not by a new fit for each participant."""


class Sensitivity(Result):
    """Each part is null where it does not apply."""

    region: Region | None = None
    """The robustness region of h1's scale."""
    oracle: Oracle | None = None
    """Bounds on the evidence for H1."""
    multiverse: Multiverse | None = None
    """The evidence under the registered alternatives."""
    influence: Influence | None = None
    """The evidence without each participant."""
    p_conflict: bool | None = None
    """Whether p is below .05 while the Bayes factor does not meet the threshold for H1."""
