"""The priors that a plan leaves out. Locked plans rest on these rules, so they must never change.

The *scale* is the outcome's SD (of its log, if it is lognormal), one logit, 0.6 probits, or 1 on the log of a count.
"""

import numpy as np

from prereg.evidence import priors
from prereg.evidence.mixed.families import LINKS
from prereg.evidence.mixed.model import Data, Priors
from prereg.keys.priors import Prior
from prereg.methods.coefficient.design import Design
from prereg.methods.coefficient.keys import COUNTS, NORMAL
from prereg.table import Floats, Table

WIDE = 2.5
SD_DF = 3
ETA = 2.0


def priors_of(design: Design, table: Table, data: Data, sd: Prior | float = 1.0) -> Priors:
    """`sd` is a prior for every SD of a random effect, or a factor on the scale of each one's own."""
    test, scale = design.test, data.family.scale(data.y)
    columns = np.column_stack([effect.values(table) for effect in design.fixed])
    sizes = np.sqrt(np.mean(columns**2, axis=0))
    inverse = np.linalg.pinv(columns / sizes) / sizes[:, None]
    # Centred on a model that predicts the mean everywhere, and as wide as 2.5 times what one row could tell.
    means = (inverse @ np.ones(len(table)) * sizes).round(6) / sizes * _centre(design, data)
    widths = WIDE * scale * np.sqrt(len(table)) * np.linalg.norm(inverse, axis=1)
    defaults = dict(zip(design.fixed, map(priors.Normal, means, widths), strict=True))
    stated = {effect: design.prior_of(effect) for effect in design.others}
    fixed = [prior.build() if prior else defaults[effect] for effect, prior in stated.items()]
    # Several coefficients at once start from the default prior, and are then weighed under h1.
    fixed += [defaults[effect] for effect in design.tested if test.is_joint]
    sds = []
    for varying, term in zip(design.random, data.terms, strict=True):
        own = []
        for effect, column in zip(varying.effects, term.values.T, strict=True):
            given = design.prior_of_sd(varying, effect) if isinstance(sd, float) else sd
            default = priors.StudentT(scale / _size(column) / (2 if effect.contrasts else 1), SD_DF)
            prior = given.build() if given else default
            is_scaled = isinstance(sd, float) and sd != 1 and prior.width
            own.append(prior.with_width(prior.width * sd) if is_scaled else prior)  # type: ignore[operator]
        sds.append(tuple(own))
    extra: priors.Prior | None = None
    if test.likelihood in NORMAL:
        extra = test.priors.sigma.build() if test.priors.sigma else priors.StudentT(scale, SD_DF)
    elif test.likelihood == "negative_binomial":
        extra = test.priors.shape.build() if test.priors.shape else priors.InverseGamma(0.4, 0.3)
    eta = test.priors.correlation.eta if test.priors.correlation else ETA
    return Priors(tuple(each for each in fixed if isinstance(each, priors.Continuous)), tuple(sds), eta, extra)


def _size(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2)))


def _centre(design: Design, data: Data) -> float:
    """The outcome's mean, on the scale of the linear predictor. Thresholds are centred on 0."""
    test, total = design.test, data.counts @ data.y
    if test.likelihood in NORMAL:
        return float(data.y.mean())
    if test.likelihood in COUNTS:
        return float(np.log((total + 0.5) / np.exp(data.offset).sum()))
    if test.likelihood == "ordinal":
        return 0.0
    return float(LINKS[test.link or "logit"].quantile((total + 0.5) / (data.counts.sum() + 1)))
