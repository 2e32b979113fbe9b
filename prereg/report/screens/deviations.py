"""Deviations in brief, each with its effect and the command that declares it."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from prereg.plan.model import Plan
from prereg.record.results import Deviation, Effect, Outcome
from prereg.report.blocks.cells import KINDS, Line, cell_lines
from prereg.report.blocks.document import Block, Bullets, Callout, Heading, Paragraph
from prereg.report.blocks.evidence_words import Notation, steady_notations
from prereg.report.blocks.text import Words, shorten, text
from prereg.report.blocks.verdicts import COMPARED, USUAL_SIDES
from prereg.report.screens import command
from prereg.words import PARTICIPANTS

MOST_LINES = 8


def deviation_blocks(deviations: Sequence[Deviation], plans: Sequence[Plan], path: Path | None) -> Iterator[Block]:
    """Without a `path`, the reader is not the author, and is told no commands."""
    yield Heading("Deviations" if deviations else "Deviations: none", 2)
    notations, unit = steady_notations(plans, deviations), plans[-1].unit if plans else PARTICIPANTS
    for deviation in deviations:
        state = "declared" if deviation.declared else "UNDECLARED"
        title = f"{deviation.id} {deviation.kind.replace('_', ' ')}: {state}"
        seen = f"{unit.counted(deviation.n_seen)} had been recorded by then."
        after = " That count is after exclusions." * (deviation.kind == "overrun")
        lines = [f"Registered: {deviation.registered}", f"Happened: {deviation.happened}{after} {seen}"]
        lines += [f"Reason: {deviation.reason}"] if deviation.reason else []
        yield Callout("caution" if deviation.declared else "alarm", title, lines)
        yield particulars(deviation, notations)
        if path and not deviation.declared:
            yield from how_to_declare(deviation, path)


def particulars(deviation: Deviation, notations: Mapping[str, Notation]) -> Bullets:
    """What a deviation changed, and its effect on each hypothesis."""
    sides = COMPARED.get(deviation.kind, USUAL_SIDES)
    effects = (_effect(effect, notations.get(effect.id, Notation()), sides) for effect in deviation.effects)
    return Bullets([*_what_changed(deviation), *effects])


def how_to_declare(deviation: Deviation, path: Path) -> Iterator[Block]:
    """The command that declares a deviation."""
    standing_edit = deviation.kind == "plan_edited" and not deviation.reverted
    arguments = ["amend"] if standing_edit else ["explain", deviation.id]
    yield Paragraph("To make the edit take force, declare it:" if standing_edit else "To declare it:")
    yield Paragraph(command(arguments[0], path, *arguments[1:], '--reason "..."'), "command")


def _what_changed(deviation: Deviation) -> Iterator[str]:
    lines = [(change.describe(), 1) for change in deviation.changes]
    lines += [(_cell(line), line.changes) for line in cell_lines(deviation.cells, MOST_LINES)]
    yield from (shorten(line, 300) for line, _ in lines[:MOST_LINES])
    if (more := len(deviation.changes) + deviation.cell_count - sum(told for _, told in lines[:MOST_LINES])) > 0:
        yield f"And {more:,} more: see the report."


def _cell(line: Line) -> str:
    if line.what == KINDS["cell"]:
        return f"{line.place}: {line.before or 'empty'} became {line.after or 'empty'}."
    return f"{line.place}: {line.what.lower()}."


def _effect(effect: Effect, notation: Notation, sides: tuple[str, str]) -> Words:
    def said(outcome: Outcome | None) -> Words:
        return text(notation.recorded(outcome), f" (n = {outcome.n:,})") if outcome else "no result"

    if effect.as_registered is None:
        return text(f"{effect.id} has no result {sides[0]} to compare; {sides[1]}: ", said(effect.as_done), ".")
    if effect.as_registered == effect.as_done:
        return text(f"{effect.id} is unchanged: ", said(effect.as_done), ".")
    return text(f"{effect.id} {sides[0]}: ", said(effect.as_registered), f"; {sides[1]}: ", said(effect.as_done), ".")
