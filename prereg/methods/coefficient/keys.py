"""The keys of the test, and what can be checked of them without a table."""

import math
from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from prereg.keys.base import Flag, KeyPath, Label, Model, Name, Number, Positive, Prose
from prereg.keys.priors import Prior
from prereg.methods.base import StatisticalTest
from prereg.methods.coefficient.coding import MOST_COEFFICIENTS, Coding, stated_contrasts
from prereg.methods.coefficient.formula import Formula, parse

Likelihood = Literal["normal", "lognormal", "bernoulli", "binomial", "poisson", "negative_binomial", "ordinal"]
NORMAL: tuple[Likelihood, ...] = ("normal", "lognormal")
WITH_LINK: tuple[Likelihood, ...] = ("bernoulli", "binomial", "ordinal")
COUNTS: tuple[Likelihood, ...] = ("poisson", "negative_binomial")
MOST_LEVELS = MOST_COEFFICIENTS + 1


class Lkj(Model):
    """The prior of Lewandowski, Kurowicka and Joe for a matrix of correlations."""

    family: Literal["lkj"]
    """The family of the prior."""
    eta: Annotated[Positive, Field(ge=0.1, le=1000)]
    """At 1 every matrix is as likely as any other; the larger, the nearer to 0 the correlations."""
    justification: Prose | None = None
    """Why this prior was chosen."""


class OtherPriors(Model):
    """The priors of all that is not tested, the same under both hypotheses. Those left out adapt to the data."""

    intercept: Prior | None = None
    """Of the linear predictor where all predictors are 0; for an ordinal outcome, of each threshold."""
    slopes: Prior | None = None
    """Of each other fixed coefficient."""
    sd: Prior | None = None
    """Of the SD of each random effect. It is cut at 0."""
    correlation: Lkj | None = None
    """Of the correlations within each random term (default: LKJ with eta 2)."""
    sigma: Prior | None = None
    """Of the residual SD of a normal or lognormal outcome. It is cut at 0."""
    shape: Prior | None = None
    """Of a negative binomial's shape: the larger, the nearer to a Poisson."""
    terms: Annotated[dict[Label, Prior], Field(max_length=2 * MOST_COEFFICIENTS)] | None = None
    """For single terms: a coefficient such as load, an SD such as "1 | id" or "load | id", or all SDs of id."""

    def stated(self) -> Iterator[tuple[KeyPath, Prior]]:
        """Each prior but that of the correlations, with its path."""
        for key in ("intercept", "slopes", "sd", "sigma", "shape"):
            if prior := getattr(self, key):
                yield (key,), prior
        yield from ((("terms", name), prior) for name, prior in sorted((self.terms or {}).items()))


def _is_coding(coding: Coding) -> Coding:
    if isinstance(coding, str):
        return coding
    named = [each for each in coding.values() if isinstance(each, dict)]
    if named and (len(named) < len(coding) or any(set(each) != set(named[0]) for each in named)):
        raise ValueError("Each contrast needs a number for the same levels. Write 0 for a level that it ignores.")
    found = stated_contrasts("", coding)
    if max(len(found), len(found[0].levels)) > MOST_LEVELS:
        raise ValueError(f"A coding has more than {MOST_LEVELS} levels or contrasts. Make it a random factor.")
    if any(len(set(contrast.numbers)) < 2 for contrast in found):
        raise ValueError("A coding needs different numbers for some levels. Write it like {fast: 0.5, slow: -0.5}.")
    return coding


Some = Field(min_length=1, max_length=MOST_COEFFICIENTS)


class CoefficientKeys(StatisticalTest):
    """What a plan says of the model."""

    type: Literal["coefficient"]
    """The kind of test."""
    formula: Annotated[str, AfterValidator(lambda text: parse(text).text)]
    """The model in lme4's notation, such as rt ~ condition + (1 + condition | id) + (1 | item)."""
    likelihood: Likelihood
    """How the outcome is distributed around the model's prediction."""
    link: Literal["logit", "probit"] | None = None
    """For a bernoulli, binomial or ordinal outcome (default: logit)."""
    trials: Name | None = None
    """For a binomial outcome: the column that holds the number of trials."""
    exposure: Name | None = None
    """For counts: a column, such as the time observed, to which the expected count is proportional."""
    coding: dict[Name, Annotated[Coding, AfterValidator(_is_coding)]] = Field(default_factory=dict)
    """For each factor: a number for each level, named contrasts of such numbers, or a scheme (default: balanced)."""
    between: Annotated[tuple[Name, ...], Field(max_length=MOST_COEFFICIENTS)] = ()
    """The columns that are the same on all rows of a participant. Only warnings and simulations use this."""
    term: Label | Annotated[tuple[Label, ...], Some] | Annotated[dict[Label, Number], Some]
    """What is tested: a coefficient or intercept; weights on several, for their sum; or a list, for all at once."""
    against: Number = 0
    """Its null value."""
    h0_slopes: Flag = True
    """Whether H0 keeps the random slopes of what is tested. If not, H0 says that nobody has an effect."""
    priors: OtherPriors = Field(default_factory=OtherPriors)
    """The priors of everything else."""
    sd_robustness: Annotated[tuple[Prior, ...], Field(max_length=10)] | None = None
    """Other priors for the SDs of all random effects (default: the registered ones at half and twice their scale)."""
    p_value: Literal["wald", "likelihood_ratio"] = "wald"
    """The classical test that is reported beside the Bayes factor, or that decides."""

    @model_validator(mode="after")
    def _keys_suit_the_likelihood(self) -> Self:
        suited = {
            "link": (self.link, WITH_LINK),
            "trials": (self.trials, ("binomial",)),
            "exposure": (self.exposure, COUNTS),
            "a prior for sigma": (self.priors.sigma, NORMAL),
            "a prior for shape": (self.priors.shape, ("negative_binomial",)),
        }
        for key, (value, likelihoods) in suited.items():
            if value and self.likelihood not in likelihoods:
                raise ValueError(f"With likelihood: {self.likelihood}, {key} has no meaning. Remove it.")
        if self.likelihood == "binomial" and not self.trials:
            raise ValueError("A binomial outcome needs trials. Name that column, or use bernoulli for single trials.")
        if isinstance(self.term, dict) and not all(self.term.values()):
            raise ValueError("A weight in term is 0. Leave that coefficient out.")
        if self.likelihood in WITH_LINK:
            self._fill(link="logit")
        return self

    @property
    def model(self) -> Formula:
        """The formula, taken apart."""
        return parse(self.formula)

    @property
    def weights(self) -> dict[str, float]:
        """The names in `term`, each with its weight."""
        if isinstance(self.term, dict):
            return dict(sorted(self.term.items()))
        return dict.fromkeys([self.term] if isinstance(self.term, str) else self.term, 1.0)

    @property
    def is_joint(self) -> bool:
        """Whether several coefficients are tested at once: a list, or a factor with several named contrasts."""
        if isinstance(self.term, str):
            columns = (part.strip() for part in self.term.split(":"))
            return math.prod(len(stated_contrasts(each, self.coding.get(each))) or 1 for each in columns) > 1
        return isinstance(self.term, tuple)
