"""The sensitivity curves that a report draws. A run does not need them."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from prereg.analysis.examination import Examination
from prereg.analysis.fit import Fit
from prereg.analysis.monitoring import Trail
from prereg.analysis.sample import about
from prereg.analysis.sensitivity.curve_results import Curves, PriorMap, ScaleCurve
from prereg.analysis.sensitivity.scale import OverScale, scale_name, to_vary
from prereg.errors import InputError, NumericalError
from prereg.evidence import priors
from prereg.evidence.statistic import OneParameter
from prereg.plan.hypothesis import Hypothesis
from prereg.table import Floats

POINTS, COSTLY_POINTS = 81, 13
MAP_SIDE, COSTLY_MAP_SIDE = 33, 9
REACH = math.log(20)
LOCATIONS: dict[type, str] = {priors.Normal: "mean", priors.Cauchy: "location", priors.StudentT: "location"}


class _Member(NamedTuple):
    position: int | None
    family: str
    prior: priors.Prior
    width: float


def curves(examination: Examination) -> dict[str, Curves]:
    """For each hypothesis that has a Bayes factor."""
    found = {}
    for name, fit in examination.fits.items():
        if fit.bayes_factor is not None:
            with about(fit.hypothesis):
                trajectories = _trajectories(fit.hypothesis, examination.monitoring.trails[name])
                found[name] = Curves(tuple(_by_scale(fit)), _map(fit), trajectories)
    return found


def _by_scale(fit: Fit) -> Iterator[ScaleCurve]:
    """Registered priors that differ only in their scale share a curve."""
    hypothesis, statistic = fit.hypothesis, fit.statistic
    shapes: dict[str, list[_Member]] = {}
    assert statistic is not None
    for position, written in ((None, hypothesis.prior), *enumerate(hypothesis.robustness)):
        if (prior := to_vary(hypothesis, written)).width is not None:
            member = _Member(position, written.family, prior, prior.width)
            shapes.setdefault(_shape(prior, hypothesis.null or 0), []).append(member)
    for members in shapes.values():
        family, prior = members[0].family, members[0].prior
        curve = OverScale(hypothesis, statistic, prior)
        marked = np.log([member.width for member in members])
        even = np.linspace(marked.min() - REACH, marked.max() + REACH, POINTS if curve.is_cheap else COSTLY_POINTS)
        log_scales, which = np.unique(np.append(marked, even), return_inverse=True)
        logs = curve(log_scales)
        marks = tuple((each.position, each.width, float(logs[at])) for each, at in zip(members, which, strict=False))
        yield ScaleCurve(family, scale_name(prior), np.exp(log_scales), logs, marks)


def _shape(prior: priors.Prior, null: float) -> str:
    keys = vars(prior.with_width(1.0, null))
    return repr((type(prior), [f"{value:.9g}" if isinstance(value, float) else value for value in keys.values()]))


def _map(fit: Fit) -> PriorMap | None:
    """Around h1, as far each way as the null value is from it."""
    hypothesis, statistic, prior = fit.hypothesis, fit.statistic, fit.hypothesis.prior.build()
    key = LOCATIONS.get(type(prior))
    if not key or not isinstance(statistic, OneParameter) or (location := getattr(prior, key)) == hypothesis.null:
        return None
    assert prior.width
    side, null = MAP_SIDE if hypothesis.test.is_quick else COSTLY_MAP_SIDE, hypothesis.null or 0
    reach = max(abs(location - null), prior.width)
    lowest, highest = np.clip([location - reach, location + reach], *statistic.bounds)
    locations = np.linspace(lowest, highest, side)
    scales = prior.width * np.geomspace(1 / 8, 8, side)
    try:
        varied = replace(prior, **{key: locations}).with_width(scales[:, None])
        logs = statistic.weigh(varied, hypothesis.null_prior, hypothesis.side).log_bf10
    except (InputError, NumericalError):
        columns = (OverScale(hypothesis, statistic, replace(prior, **{key: each})) for each in locations.tolist())
        logs = np.column_stack([curve(np.log(scales)) for curve in columns])
    return PriorMap(locations, scales, logs, (location, prior.width))


def _trajectories(hypothesis: Hypothesis, trail: Trail) -> Floats:
    logs = np.full((len(hypothesis.robustness), len(trail.looks)), np.nan)
    for row, prior in zip(logs, hypothesis.robustness if trail.series else (), strict=False):
        row[:] = np.concatenate([hypothesis.log_bf10(series, prior)[:taken] for series, taken in trail.series])
    return logs
