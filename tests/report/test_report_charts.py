import math
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prereg.methods.pictures import Counts, Forest, Groups, Interval, Scatter
from prereg.report.blocks import svg
from prereg.report.charts import axes
from prereg.report.charts.data import data_panel
from prereg.report.charts.plot import Plot

RANDOM = np.random.default_rng(0)
STUDIES = tuple(Interval(f"Lab {place}", place / 99, place / 99 - 0.2, place / 99 + 0.2) for place in range(300))


def dots(panel):
    return [(float(x), float(y)) for x, y in re.findall(r"M([\d.]+) ([\d.]+)h\.01", panel.body)]


@given(st.floats(-1e3, 1e3), st.floats(1e-3, 1e3), st.integers(-30, 30))
def test_ticks_are_few_distinct_and_say_where_they_stand(start, width, power):
    axis = axes.linear("x", start * 10.0**power, (start + width) * 10.0**power)
    read = [float(str(w).replace(",", "").replace("−", "-").replace(" × 10^", "e")) for _, w in axis.ticks]
    assert 2 <= len(read) <= axes.MOST_TICKS
    assert read == pytest.approx([value for value, _ in axis.ticks], abs=width * 10.0**power / 1e3, rel=0)


@pytest.mark.parametrize(
    ("logs", "labels"),
    [
        ([-2.5, 2.5], {"1/10": -math.log(10), "3": math.log(3)}),
        ([0, 400 * math.log(10)], {"1": 0, "10^400": 400 * math.log(10)}),
        ([-math.inf, 2, math.inf, math.nan], {"0": -math.inf, "Infinite": math.inf}),
    ],
)
def test_an_axis_of_evidence_is_labelled_in_bayes_factors(logs, labels):
    ticks = {str(words): value for value, words in axes.evidence("BF", logs).ticks}
    assert {label: ticks[label] for label in labels} == pytest.approx(labels)


def test_each_value_is_drawn_where_the_axis_says():
    panel = data_panel(Groups("iq", {"iq": np.array([60.0, 80, 100])}))
    labels = {each.text: float(each.get("x")) for each in ElementTree.fromstring(panel.svg("")) if each.get("x")}
    assert [x for x, _ in dots(panel)] == pytest.approx([labels[tick] for tick in ("60", "80", "100")], abs=0.11)


def test_a_long_line_is_thinned_without_losing_an_excursion():
    y = np.zeros(50_000)
    y[31_337], y[777] = 1, -1
    plot = Plot(axes.linear("x", 0, len(y)), axes.linear("y", -1, 1))
    plot.line(np.arange(len(y)), y, svg.Pen())
    assert len(plot.parts[0]) < 40_000
    assert f" {plot.top:.1f} " in plot.parts[0] and f" {plot.bottom:.1f} " in plot.parts[0]


@pytest.mark.parametrize(
    "picture",
    [
        Groups("constant", {"a": np.full(30, 2.0), "empty": np.array([])}),
        Groups("nearly constant", {"a": np.append(np.zeros(500), RANDOM.normal(size=30))}),
        Groups("pairs", {"a": RANDOM.normal(size=20), "b": RANDOM.normal(size=20)}, paired=True, reference=0),
        Groups("many", {f"cell {place}": RANDOM.lognormal(size=5000) * 1e-12 for place in range(40)}),
        Scatter("x", "y", RANDOM.normal(size=200_000), RANDOM.normal(size=200_000) * 1e15),
        Scatter("x", "y", RANDOM.integers(1, 6, 300).astype(float), RANDOM.integers(1, 6, 300).astype(float)),
        Counts(("all",), ("yes", "no"), np.array([[9.0, 0]]), (1, 0)),
        Counts(("a", "none"), tuple("abcdefghijkl"), np.array([np.arange(12.0), np.zeros(12)])),
        Forest("d", STUDIES[:5], STUDIES[:5], STUDIES[2]),
        Forest("d", STUDIES, STUDIES, STUDIES[2]),
    ],
)
def test_any_data_give_a_small_chart_that_stays_inside_its_panel(picture):
    panel = data_panel(picture)
    assert len(panel.body) < 80_000 and "nan" not in panel.body and panel.alt
    assert ElementTree.fromstring(panel.svg("A")).get("height") == f"{panel.height:.0f}"
    assert all(0 <= x <= panel.width and 0 <= y <= panel.height for x, y in dots(panel))


@given(st.text(max_size=200), st.floats(30, 300))
def test_labels_are_cut_or_wrapped_to_their_room(words, width):
    assert all(svg.measure(line) <= width + 1e-5 for line in (svg.fit(words, width), *svg.wrap(words, width)))
    if len(svg.wrap(words, width)) < svg.MOST_LINES:
        assert "".join(svg.wrap(words, width)).replace(" ", "") == svg.flat(words).replace(" ", "")
