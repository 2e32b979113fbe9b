"""What a reviewer can vary: each prior's width, step by step, or any one value. Nothing is recorded."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from prereg.analysis.fit import Fit
from prereg.analysis.sensitivity.curve_results import ScaleCurve
from prereg.analysis.sensitivity.scale import OverScale, scale_name, to_vary
from prereg.keys.base import KeyPath
from prereg.plan.text.canonical import canonical_data
from prereg.plan.text.located_errors import readable
from prereg.plan.what_if import CHANGEABLE
from prereg.record.state import open_snapshot
from prereg.report.blocks import numbers
from prereg.report.blocks.document import Block, Callout, Figure
from prereg.report.blocks.evidence_words import Notation
from prereg.report.blocks.text import text
from prereg.report.charts.evidence import over_scales
from prereg.report.documents.what_if import what_if_blocks
from prereg.study.documents import answer

STOPS_EACH_WAY, COSTLY_STOPS_EACH_WAY = 20, 5
REACH = math.log(10)


@dataclass(frozen=True)
class Sweep:
    """One hypothesis. The registered prior is the middle one of the `stops`."""

    id: str
    scale: str
    stops: list[Callout]
    figure: Block


class Choice(NamedTuple):
    """A number or a condition of the plan."""

    path: str
    """As a what-if names it."""
    key: KeyPath
    value: object


def variations(target: Path | BinaryIO) -> tuple[list[Sweep], list[Choice]]:
    """A sweep for each prior that has a width, and the values to choose from. None while results are withheld."""
    examination = open_snapshot(target).examination
    if examination is None:
        return [], []
    keys = canonical_data(examination.plan)
    found = (leaf for name in CHANGEABLE for leaf in _choices(keys.get(name), (name,)))
    choices = [Choice(readable(key, keys), key, value) for key, value in found]
    return [sweep for fit in examination.fits.values() if (sweep := _sweep(fit))], choices


def _choices(value: object, key: KeyPath) -> Iterator[tuple[KeyPath, object]]:
    if isinstance(value, dict | list):
        for inner, each in value.items() if isinstance(value, dict) else enumerate(value):
            if inner not in ("alternatives", "robustness", "rough_maximum", "max_seconds", "evidence"):
                yield from _choices(each, (*key, inner))
    elif type(value) in (int, float) or key[-1] == "when":
        yield key, value


def answer_blocks(target: Path | BinaryIO, path: str, value: str) -> list[Block]:
    """The results with one value changed, beside the registered ones."""
    snapshot = open_snapshot(target)
    return list(what_if_blocks(answer(snapshot, {path: value}), snapshot.plans, snapshot.state.hypotheses))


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
