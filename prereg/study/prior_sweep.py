"""Each result under narrower and wider priors, for a reviewer to move through. Nothing is recorded."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from prereg.analysis.fit import Fit
from prereg.analysis.sensitivity.curve_results import ScaleCurve
from prereg.analysis.sensitivity.scale import OverScale, scale_name, to_vary
from prereg.record.state import open_snapshot
from prereg.report.blocks import numbers
from prereg.report.blocks.document import Block, Callout, Figure
from prereg.report.blocks.evidence_words import Notation
from prereg.report.blocks.text import text
from prereg.report.charts.evidence import over_scales

STOPS_EACH_WAY, COSTLY_STOPS_EACH_WAY = 20, 5
REACH = math.log(10)


@dataclass(frozen=True)
class Sweep:
    """One hypothesis. The registered prior is the middle one of the `stops`."""

    id: str
    scale: str
    stops: list[Callout]
    figure: Block


def sweeps(target: Path | BinaryIO) -> list[Sweep]:
    """For each hypothesis whose prior has a width. There are none while results are withheld."""
    examination = open_snapshot(target).examination
    return [sweep for fit in examination.fits.values() if (sweep := _sweep(fit))] if examination else []


def _sweep(fit: Fit) -> Sweep | None:
    hypothesis = fit.hypothesis
    if not hypothesis.by_bayes_factor or fit.bayes_factor is None or fit.statistic is None:
        return None
    prior = to_vary(hypothesis, hypothesis.prior)
    if prior.width is None:
        return None
    curve, notation, name = OverScale(hypothesis, fit.statistic, prior), Notation.of(hypothesis), scale_name(prior)
    middle = STOPS_EACH_WAY if curve.is_cheap else COSTLY_STOPS_EACH_WAY
    widths = prior.width * np.exp(np.linspace(-REACH, REACH, 2 * middle + 1))
    logs = curve(np.log(widths))
    registered, stops = hypothesis.thresholds.judge(float(logs[middle])), []
    for place, (width, log) in enumerate(zip(widths.tolist(), logs.tolist(), strict=True)):
        evidence = hypothesis.thresholds.judge(log)
        found = text(notation.evidence(evidence), ": ", notation.bayes_factor(log)) if log == log else "No result"
        note = "the same conclusion" if evidence == registered else "another conclusion"
        note = "as registered." if place == middle else f"which was not registered, and gives {note}."
        line = text(f"With the prior's {name} at ", numbers.number(width), f", {note}")
        stops.append(Callout("plain" if evidence == registered else "caution", found, [line]))
    marks = ((None, float(prior.width), float(logs[middle])),)
    panel = over_scales(hypothesis, [ScaleCurve(hypothesis.prior.family, name, widths, logs, marks)])
    return Sweep(hypothesis.id, name, stops, Figure("what-if", "", [panel]))
