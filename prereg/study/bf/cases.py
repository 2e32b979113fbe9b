"""A published statistic with the hypotheses to weigh against it, as `prereg bf` reads them."""

import json
from typing import Annotated, Any, ClassVar, Literal, get_args

from pydantic import AfterValidator, Field, Strict, ValidationError

from prereg.errors import InputError, Problem
from prereg.evidence import stats
from prereg.keys.base import Model, Number, Positive
from prereg.keys.priors import BasePrior, Prior


def _whole(number: float) -> float:
    if not number.is_integer():
        raise ValueError(f"A count must be a whole number, but this is {number:g}. Check which number goes where.")
    return number


Whole = Annotated[float, Strict(), Field(ge=0, le=10**9), AfterValidator(_whole)]
FLAT = {"family": "beta", "a": 1, "b": 1}


class Reported(Model):
    """`usual_prior` is the conventional H1, which raw units can't have."""

    statistic: ClassVar[type[stats.OneParameter]]
    parameter: ClassVar[str]
    usual_prior: ClassVar[dict[str, Any] | None] = None

    def build(self) -> stats.OneParameter:
        """The statistic that the priors are weighed against."""
        given = {key: value for key, value in self.__dict__.items() if key != "type" and value is not None}
        return self.statistic(**{key: one.build() if isinstance(one, BasePrior) else one for key, one in given.items()})


class T(Reported):
    statistic, parameter, usual_prior = stats.T, "Cohen's d", {"family": "cauchy", "scale": 0.5**0.5}

    type: Literal["t"]
    t: Number
    n1: Whole
    """The number of participants or pairs, or the size of the first group."""
    n2: Whole | None = None


class Estimate(Reported):
    statistic, parameter = stats.Estimate, "Effect"

    type: Literal["estimate"]
    estimate: Number
    se: Number
    """The standard error of the estimate."""
    df: Positive | None = None


class Mean(Reported):
    statistic, parameter = stats.Mean, "Mean"

    type: Literal["mean"]
    mean: Number
    sd: Number
    """The standard deviation of the sample."""
    n: Whole
    sd_prior: Prior
    """A prior on the true standard deviation, or a point where that is known."""


class Correlation(Reported):
    statistic, parameter, usual_prior = stats.Correlation, "Correlation", FLAT

    type: Literal["correlation"]
    r: Number
    n: Whole
    controls: Whole = 0


class Spearman(Reported):
    statistic, parameter, usual_prior = stats.Spearman, "Spearman's correlation", FLAT

    type: Literal["spearman"]
    r: Number
    n: Whole
    controls: Whole = 0


class Kendall(Reported):
    statistic, parameter, usual_prior = stats.Kendall, "Kendall's tau", FLAT

    type: Literal["kendall"]
    tau: Number
    n: Whole


class Binomial(Reported):
    statistic, parameter, usual_prior = stats.Binomial, "Success rate", FLAT

    type: Literal["binomial"]
    successes: Whole
    trials: Whole
    against: Number = 0.5


class TwoProportions(Reported):
    statistic, parameter, usual_prior = stats.TwoProportions, "Log odds ratio", {"family": "normal", "mean": 0, "sd": 1}

    type: Literal["two_proportions"]
    successes1: Whole
    trials1: Whole
    successes2: Whole
    trials2: Whole
    baseline: Prior | None = None
    """The prior of the mean log odds (default: a normal with SD 10)."""


Statistics = T | Estimate | Mean | Correlation | Spearman | Kendall | Binomial | TwoProportions
AnySummary = Annotated[Statistics, Field(discriminator="type")]
SUMMARIES: dict[str, type[Reported]] = {get_args(one.__annotations__["type"])[0]: one for one in get_args(Statistics)}


class Case(Model):
    id: Annotated[int, Strict()] | str | None = None
    stat: AnySummary
    """The statistic, such as {"type": "t", "t": 2.1, "n1": 25}."""
    h1: Prior
    h0: Prior | None = None
    direction: Literal["both", "greater", "less"] | None = None
    # A file of expected values can be given as it is.
    log_bf10: Any = None
    tolerance: Any = None
    source: Any = None

    @property
    def side(self) -> str | None:
        return None if self.direction == "both" else self.direction


def read_case(line: str) -> Case:
    """From one JSON object."""
    try:
        return Case.model_validate_json(line)
    except ValidationError as error:
        first = error.errors()[0]
    if first["type"] == "json_invalid" or not first["loc"]:
        raise InputError.of("This is not one whole JSON object.", "Put each case in { } on a line of its own.")
    return _read_forgivingly(json.loads(line))


def _read_forgivingly(data: dict[str, Any]) -> Case:
    """As a plan is read, which is slower but names every slip."""
    from prereg.plan.text.coercion import Coercion
    from prereg.plan.text.validation_errors import mistakes
    from prereg.plan.text.yaml_tree import Node

    reading = Coercion(Node.of(data, 1), Case)
    try:
        case = Case.model_validate(reading.data)
    except ValidationError as error:
        reading.faults += mistakes(error, reading.data, Case)
    if reading.faults:
        placed = ((fault, f"in {fault.path[0]}" if len(fault.path) > 1 else "") for fault in reading.faults)
        raise InputError(*(Problem(fault.cause, fault.mend, place=place) for fault, place in placed))
    return case
