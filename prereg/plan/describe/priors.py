"""A hypothesis's prior in words."""

from prereg.keys import priors
from prereg.keys.prior_words import cuts_in_words, prior_in_words
from prereg.keys.priors import Prior
from prereg.plan.hypothesis import Hypothesis
from prereg.words import figure, listed


def describe_prior(prior: Prior, hypothesis: Hypothesis | None = None) -> str:
    """A noun phrase. With the `hypothesis`, it says how the test's range and the direction shape the prior."""
    said, cuts = prior_in_words(prior), cuts_in_words(prior)
    if hypothesis and isinstance(prior, priors.ContinuousPrior) and hypothesis.null is not None:
        parameter, null = hypothesis.test.parameter, hypothesis.null
        if prior.is_stretched and parameter.lower < 0:
            said += f" stretched from {figure(parameter.lower)} to {figure(parameter.upper)}"
        side = hypothesis.side_of(prior)
        if side and prior.starts_at_null:
            said += f", running {'upwards' if side == 'greater' else 'downwards'} from {figure(null)}"
        elif side == "greater" and (prior.lower is None or prior.lower < null):
            cuts.append(f"above {figure(null)}")
        elif side == "less" and (prior.upper is None or prior.upper > null):
            cuts.append(f"below {figure(null)}")
    return f"{said}, restricted to values {listed(cuts)}" if cuts else said
