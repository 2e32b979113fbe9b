"""Adaptive quadrature in logs, for many integrals at once.

The line is divided into zones, each around one bump, and z = centre + scale * sinh(u) within a zone, so that a spike
and a tail a million times wider both take a few units of u. Panels in u are halved until each is resolved or is shown
to hold nothing. The rule includes a panel's ends, so mass that is piled against a cut or a neighbour is never missed.
Each integral is refined on its own evidence alone.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre

from prereg.evidence.numerics.arrays import Floats, Ints

ORDER = 25
FIRST_EDGES = np.array([-800, -48, -7, -3.2, -1.6, 0, 1.6, 3.2, 7, 48, 800])
MOST_ROUNDS = 64
MOST_PANELS = 400
PANELS_AT_ONCE = 512  # so that the values stay in the processor's cache
ROUNDING = 4e-16

LogIntegrand = Callable[[Ints, Floats], Floats]
"""Given which integral each column belongs to and a column of z for each, the log of the integrand."""


def _lobatto_rule() -> tuple[Floats, Floats]:
    """The nodes on -1..1, and rows that give the integral and the last two Legendre coefficients."""
    highest = legendre.Legendre.basis(ORDER - 1)
    inner = np.sort(highest.deriv().roots().real)
    nodes = np.concatenate([[-1], (inner - inner[::-1]) / 2, [1]])
    to_coefficients = np.linalg.inv(legendre.legvander(nodes, ORDER - 1))
    return nodes, 2 * to_coefficients[[0, -2, -1]]


NODES, _RULES = _lobatto_rule()
WEIGHTS = _RULES[0]


class Panels(NamedTuple):
    """Stretches of u, from `start` to `end`. `owner` says which integral each belongs to."""

    owner: Ints
    centre: Floats
    scale: Floats
    start: Floats
    end: Floats

    def take(self, rows: Ints | slice) -> "Panels":
        return Panels(self.owner[rows], self.centre[rows], self.scale[rows], self.start[rows], self.end[rows])

    def joined(self, other: "Panels") -> "Panels":
        """These panels, then the others."""
        return Panels._make(map(np.concatenate, zip(self, other, strict=True)))

    def halved(self) -> "Panels":
        """Each panel split in two."""
        middle = (self.start + self.end) / 2
        return self._replace(end=middle).joined(self._replace(start=middle))

    def z(self, nodes: Floats) -> Floats:
        """Where a rule's nodes fall in each panel."""
        return self.centre + self.scale * np.sinh(self.start + (nodes + 1) * ((self.end - self.start) / 2))

    def evaluate(self, log_integrand: LogIntegrand) -> tuple[Floats, Floats]:
        """z at the nodes (rows) of each panel (columns), and the log integrand on the panel's own -1..1."""
        half = (self.end - self.start) / 2
        u = self.start + (NODES[:, None] + 1) * half
        z = self.centre + self.scale * np.sinh(u)
        return z, log_integrand(self.owner, z) + np.log(np.cosh(u) * (self.scale * half))


class Integrals(NamedTuple):
    log_value: Floats
    error: Floats  # relative, which is absolute in the log
    panels: Panels
    shares: Floats  # of each panel in its integral


def first_panels(zones: Floats) -> Panels:
    """`zones` is indexed by (centre, scale, lowest z, highest z), then by integral, then by zone. Some may be empty."""
    centre, scale = zones[:2]
    start, end = np.arcsinh((zones[2:] - centre) / scale)[..., None]
    edges = np.minimum(np.maximum(FIRST_EDGES, start), end)
    owner, zone, step = np.nonzero(edges[..., 1:] > edges[..., :-1])
    return Panels(
        owner, centre[owner, zone], scale[owner, zone], edges[owner, zone, step], edges[owner, zone, step + 1]
    )


def integrate(log_integrand: LogIntegrand, panels: Panels, count: int, tolerance: float) -> Integrals:
    """`count` integrals, refined until no panel's error is above `tolerance` of the whole."""
    measured = _measure(log_integrand, panels)
    for rounds_left in range(MOST_ROUNDS, -1, -1):
        log_value = _log_sums(measured[0], panels.owner, count)
        shares, errors = np.exp(measured - np.maximum(log_value, -1e308)[panels.owner])
        allowed = tolerance + (100 * ROUNDING * np.abs(log_value)) ** 1.5  # no rule gets under the noise of a huge log
        rough = errors > allowed[panels.owner]
        if rough.any():
            rough &= (np.bincount(panels.owner) < MOST_PANELS)[panels.owner]
        if not (rounds_left and rough.any()):
            break
        halves, kept = panels.take(np.flatnonzero(rough)).halved(), np.flatnonzero(~rough)
        panels = panels.take(kept).joined(halves)
        measured = np.concatenate([measured[:, kept], _measure(log_integrand, halves)], axis=1)
    return Integrals(log_value, np.asarray(np.bincount(panels.owner, errors, count), float), panels, shares)


def _log_sums(logs: Floats, owner: Ints, count: int) -> Floats:
    largest = np.full(count, -1e308)
    np.maximum.at(largest, owner, logs)
    return np.asarray(largest + np.log(np.bincount(owner, np.exp(logs - largest[owner]), count)))


def _measure(log_integrand: LogIntegrand, panels: Panels) -> Floats:
    """The log of each panel's integral, above the log of its error."""
    measured = np.empty((2, len(panels.owner)))
    for first in range(0, len(panels.owner), PANELS_AT_ONCE):
        some = slice(first, first + PANELS_AT_ONCE)
        logs = panels.take(some).evaluate(log_integrand)[1]
        top = np.maximum(logs.max(axis=0), -1e308)
        logs -= top
        # Far below the top nothing counts, and an exponential that underflows is slow.
        mass, before_last, last = _RULES @ np.exp(np.maximum(logs, -100))
        # The rule is exact to twice the degree of the last coefficients, so its error is nearer their square.
        error = np.minimum(10 * (np.abs(before_last) + np.abs(last)) / mass, 1) ** 1.5
        log_mass = np.where(top > -1e308, top + np.log(mass), top - np.inf)
        measured[:, some] = log_mass, log_mass + np.log(error) + _hidden_height(logs)
    return measured


def _hidden_height(logs: Floats) -> Floats:
    """How far a narrow peak between two nodes may rise above them, judged by a parabola through the highest three."""
    middle = np.minimum(np.maximum(logs.argmax(axis=0), 1), ORDER - 2)
    around = middle + np.array([[-1], [0], [1]])
    x, y = NODES[around], logs[around, np.arange(len(middle))]
    before, after = (y[1:] - y[:-1]) / (x[1:] - x[:-1])
    bend = (before - after) / (x[2] - x[0])
    vertex = (x[0] + x[1] + before / bend) / 2
    height = y[1] + bend * (vertex - x[1]) ** 2
    return np.where((x[0] < vertex) & (vertex < x[2]) & (height > 0) & (height < np.inf), 1.5 * height, 0)
