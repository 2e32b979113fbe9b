"""A prior as a short label, and in words."""

from prereg.keys import priors
from prereg.keys.priors import Prior
from prereg.words import figure

# For each family: its label, and its description. The fields are the prior's keys.
_FAMILIES = {
    "point": ("Point({value})", "exactly {value}"),
    "normal": ("Normal({mean}, {sd})", "a normal distribution with mean {mean} and SD {sd}"),
    "half_normal": ("Half-normal({sd})", "a half-normal distribution with SD {sd}"),
    "cauchy": ("Cauchy({location}, {scale})", "a Cauchy distribution centred on {location} with scale {scale}"),
    "student_t": (
        "t({location}, {scale}, df = {df})",
        "a t distribution centred on {location} with scale {scale} and df = {df}",
    ),
    "uniform": ("Uniform({lower}, {upper})", "a uniform distribution from {lower} to {upper}"),
    "beta": ("Beta({a}, {b})", "a beta({a}, {b}) distribution"),
    "moment": ("Moment({mode})", "a moment distribution with its modes {mode} away from the null value"),
    "replication": (
        "Replication(t = {t}, n = {n})",
        "the posterior distribution of an original study with t = {t} and n = {n}",
    ),
    "estimate": (
        "Replication({estimate}, SE {se})",
        "the normal posterior distribution of an original estimate of {estimate} with a standard error of {se}",
    ),
    "gamma": ("Gamma({shape}, {rate})", "a gamma distribution with shape {shape} and rate {rate}"),
    "exponential": ("Exponential({rate})", "an exponential distribution with rate {rate}"),
    "inverse_gamma": (
        "Inverse-gamma({shape}, {scale})",
        "an inverse-gamma distribution with shape {shape} and scale {scale}",
    ),
    "g": (
        "g(fixed {fixed}, random {random}, continuous {continuous})",
        "g priors with scale {fixed} for factors, {random} for random terms{per_cell} and {continuous} for covariates",
    ),
    "dirichlet": ("Dirichlet({concentration})", "a Dirichlet distribution with concentration {concentration}{rare}"),
}


def prior_label(prior: Prior) -> str:
    """Cauchy(0, 0.707); with cuts, Normal(75, 12) above 70. Long decimals are rounded."""
    return " ".join([_wording(prior)[0].format(**_keys(prior, digits=4)), *cuts_in_words(prior)])


def prior_in_words(prior: Prior) -> str:
    """A noun phrase, without the cuts."""
    return _wording(prior)[1].format(**_keys(prior, digits=15))


def _wording(prior: Prior) -> tuple[str, str]:
    return _FAMILIES[prior.family if prior.counts_as == prior.family else "estimate"]


def _keys(prior: Prior, digits: int) -> dict[str, str]:
    numbers = {key: value for key, value in prior if isinstance(value, int | float)}
    keys = {key: figure(value if abs(value) >= 100 else float(f"{value:.{digits}g}")) for key, value in numbers.items()}
    if isinstance(prior, priors.G):
        keys["per_cell"] = " (divided by √(4m − 3), with m rows in a cell)" if prior.slopes == "per_cell" else ""
        keys["continuous"] = figure(float(f"{prior.continuous:.4g}"))
    if isinstance(prior, priors.Dirichlet):
        keys["rare"] = " (more for an answer that is over 7 times as common as the others)" * (prior.rare == "centred")
    return keys | {"n": " and ".join(keys[key] for key in ("n1", "n2") if key in keys)}


def cuts_in_words(prior: Prior) -> list[str]:
    """Each restriction of the prior's range, such as "above 70"."""
    if not isinstance(prior, priors.ContinuousPrior):
        return []
    ends = {} if isinstance(prior, priors.Uniform) else {"above": prior.lower, "below": prior.upper}
    cuts = [f"{word} {figure(end)}" for word, end in ends.items() if end is not None]
    if len(cuts) == 2:
        cuts = [f"from {figure(prior.lower or 0)} to {figure(prior.upper or 0)}"]
    return cuts + ([f"outside {figure(prior.outside[0])} to {figure(prior.outside[1])}"] if prior.outside else [])
