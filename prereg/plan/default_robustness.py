"""Robustness priors that a plan does not spell out.

They are written into the canonical plan, so they are part of format 1: nothing here may change what it returns. Only
arithmetic and square roots are used, and rounded, so that every machine gets the same hash.
"""

import math
from typing import Any

from pydantic import ValidationError

from prereg.keys import priors
from prereg.keys.priors import Prior
from prereg.methods.base import Direction, Parameter

WIDTH_KEYS = {
    "normal": ("sd",),
    "half_normal": ("sd",),
    "cauchy": ("scale",),
    "student_t": ("scale",),
    "moment": ("mode",),
    "g": ("fixed", "continuous"),
}
NARROWNESS_KEYS = {"beta": ("a", "b"), "dirichlet": ("concentration",)}


def from_rough_maximum(maximum: float, null: float, side: Direction) -> tuple[Prior, ...]:
    """The three priors of Dienes (2016) for an effect of at most about `maximum`."""
    end = null - maximum if side == "less" else null + maximum
    return (
        priors.Uniform(family="uniform", lower=_round(min(null, end)), upper=_round(max(null, end))),
        priors.HalfNormal(family="half_normal", sd=maximum / 2),
        priors.Normal(family="normal", mean=_round((null + end) / 2), sd=maximum / 4),
    )


def across_families(
    h1: Prior, h0: Prior | None, parameter: Parameter, null: float | None, side: Direction
) -> tuple[Prior, ...]:
    """H1 at half and at twice its width, then the other common families at its centre and width, with its cuts."""
    own = h1.model_dump(exclude={"justification"})
    drafts: list[tuple[type[Prior], dict[str, Any]]] = []
    width_keys = ("random",) if parameter.random_scale and h1.family == "g" else WIDTH_KEYS.get(h1.family, ())
    width_keys = ("se",) if own.get("se") else width_keys
    for factor in (0.5, 2):
        changed = {key: own[key] * factor for key in width_keys}
        changed |= {key: own[key] / factor for key in NARROWNESS_KEYS.get(h1.family, ())}
        if changed:
            drafts.append((type(h1), own | changed))
    if null is not None and (located := _centre_and_width(h1, parameter, null)):
        centre, width = located
        if not width and h0 and (rival := _centre_and_width(h0, parameter, null)):
            width = rival[1] / 10  # An exact null value as H1 is tried as a nearly exact one.
        drafts += _other_families(h1, centre, width, parameter, null, side)
    found: list[Prior] = []
    for family, keys in drafts:
        try:
            prior = family.model_validate(keys)
        except ValidationError:  # A cut or a limit leaves nothing of it.
            continue
        if prior.counts_as in parameter.families and prior.model_dump(exclude={"justification"}) != own:
            found.append(prior)
    return tuple(found)


def _other_families(
    h1: Prior, centre: float, width: float, parameter: Parameter, null: float, side: Direction
) -> list[tuple[type[Prior], dict[str, Any]]]:
    ends = () if isinstance(h1, priors.Uniform) else ("lower", "upper")
    cuts: dict[str, Any] = {key: value for key, value in h1 if key in (*ends, "outside") and value is not None}
    centre, width = _round(centre), float(f"{width:.3g}")
    drafts: list[tuple[type[Prior], dict[str, Any]]] = [
        (priors.Cauchy, {"family": "cauchy", "location": centre, "scale": width, **cuts})
    ]
    if not isinstance(h1, priors.HalfNormal):
        drafts.append((priors.Normal, {"family": "normal", "mean": centre, "sd": width, **cuts}))
    lowest = max(cuts.get("lower", -math.inf), parameter.lower, null if side == "greater" else -math.inf)
    highest = min(cuts.get("upper", math.inf), parameter.upper, null if side == "less" else math.inf)
    lower, upper = max(_round(centre - 2 * width), lowest), min(_round(centre + 2 * width), highest)
    gap = cuts.get("outside")
    if not isinstance(h1, priors.Uniform) and not (gap and gap[0] <= lower and upper <= gap[1]):
        drafts.append((priors.Uniform, {"family": "uniform", "lower": lower, "upper": upper, "outside": gap}))
    return [(family, keys) for family, keys in drafts if keys["family"] != h1.counts_as]


def _centre_and_width(h1: Prior, parameter: Parameter, null: float) -> tuple[float, float] | None:
    match h1:
        case priors.Point(value=value):
            return value, abs(value - null) / 2
        case priors.Normal(mean=centre, sd=width) | priors.Cauchy(location=centre, scale=width):
            return centre, width
        case priors.StudentT(location=centre, scale=width):
            return centre, width
        case priors.HalfNormal(sd=width) | priors.Moment(mode=width):
            return null, width
        case priors.Uniform(lower=lower, upper=upper) if lower <= null <= upper:
            return null, max(null - lower, upper - null) / 2
        case priors.Uniform(lower=lower, upper=upper):
            return (lower + upper) / 2, (upper - lower) / 4
        case priors.Beta(a=a, b=b) if math.isfinite(span := parameter.upper - parameter.lower):
            return float(f"{parameter.lower + span * a / (a + b):.3g}"), span * math.sqrt(a * b / (a + b + 1)) / (a + b)
        case priors.Replication(estimate=float(centre), se=float(width)):
            return centre, width
        case priors.Replication(t=float(t), n1=int(n1), n2=n2):
            se = math.sqrt(1 / n1 + (1 / n2 if n2 else 0))
            return float(f"{t * se:.3g}"), se
    return None


def _round(value: float) -> float:
    return float(f"{value:.12g}")
