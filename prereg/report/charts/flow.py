"""The participant flow diagram."""

from collections.abc import Sequence
from dataclasses import dataclass

from prereg.report.blocks import svg
from prereg.report.blocks.svg import Panel, Pen

WIDTH = 440
MAIN = 235
SIDE = 140
ARROW = Pen(svg.MUTED, 0.9)


@dataclass(frozen=True)
class Stage:
    """A count of those who remain, and a line for each reason why others left on the way to it."""

    name: str
    size: str
    losses: Sequence[tuple[str, str]] = ()


def flow_panel(stages: Sequence[Stage]) -> Panel:
    """The stages from top to bottom, with the losses branching off to the right."""
    parts: list[str] = []
    y, spine = 1.0, MAIN / 2
    for place, stage in enumerate(stages):
        if place:
            start, y = y, y + 8
            for how_many, why in stage.losses:
                drawn, bottom = _box(SIDE, WIDTH - 1, y, how_many, why, svg.WASH)
                middle = (y + bottom) / 2
                parts += [drawn, ARROW.draw(f"M{spine} {middle}H{SIDE - 4}")]
                parts.append(svg.fill(f"M{SIDE - 6} {middle - 3}l6 3-6 3z", svg.MUTED))
                y = bottom + 5
            y += 7
            parts += [ARROW.draw(f"M{spine} {start}V{y - 4}"), svg.fill(f"M{spine - 3} {y - 6}l3 6 3-6z", svg.MUTED)]
        drawn, y = _box(1, MAIN, y, stage.name, stage.size, svg.BLUE_WASH)
        parts.append(drawn)
    told = ("".join(f"{n}: {why}. " for n, why in stage.losses) + f"{stage.name}: {stage.size}." for stage in stages)
    indent = 0 if any(stage.losses for stage in stages) else (WIDTH - MAIN) // 2
    body = f'<g transform="translate({indent} 0)">{"".join(parts)}</g>'
    return Panel("", f"A flow diagram. {' '.join(told)}", body, y + 1, WIDTH)


def _box(left: float, right: float, top: float, first: str, rest: str, colour: str) -> tuple[str, float]:
    room = right - left - 14
    heading = svg.wrap(first, room, 11.2)
    lines = [line for part in rest.split("\n") for line in svg.wrap(part, room)]
    bottom = top + 8 + svg.LINE * (len(heading) + len(lines))
    outline = svg.box(left, top, right, bottom)
    parts = [svg.fill(outline, colour), Pen(svg.GREY, 0.6).draw(outline)]
    parts += [svg.label(left + 7, top + 13 + svg.LINE * row, line, bold=True) for row, line in enumerate(heading)]
    parts.append(svg.paragraph(left + 7, top + 13 + svg.LINE * len(heading), lines))
    return "".join(parts), bottom
