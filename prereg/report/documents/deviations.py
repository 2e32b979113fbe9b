"""Deviations, laid out after Willroth and Atherton (2024)."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from pydantic import JsonValue, TypeAdapter, ValidationError

from prereg.plan.describe import describe_hypothesis, describe_step
from prereg.plan.diff import Change
from prereg.plan.hypothesis import Hypothesis
from prereg.record.results import REASON_LABELS, Deviation, Outcome
from prereg.report.blocks import numbers
from prereg.report.blocks.cells import cell_lines
from prereg.report.blocks.document import SIGNS, Band, Block, Callout, Paragraph, Row, Table
from prereg.report.blocks.evidence_words import Notation
from prereg.report.blocks.text import Text, Words, em, join, sentences, shorten, strong, text
from prereg.report.blocks.verdicts import COMPARED, DEVIATION_KINDS, USUAL_SIDES, moment
from prereg.steps import Step
from prereg.steps.base import shown
from prereg.words import Unit, capitalized, counted, listed, sentence

MOST_ON_PAGE_ONE = 5
MOST_CELLS = 40
MOST_IN_A_ROW, LONGEST_IN_A_ROW = 2, 90
Notations = Mapping[str, Notation]
CHANGE_KINDS = {"wording": "Wording", "reading": "Reading files", "analysis": "The analysis"}


def headline(deviations: Sequence[Deviation], *, interim: bool) -> Callout:
    """Whether the study followed its plan."""
    if not deviations:
        title = "So far the study has followed its plan" if interim else "The study followed its registered plan"
        return Callout("good", title, ["The record holds no deviation in the plan, the data or their collection."])
    undeclared = [each for each in deviations if not each.declared]
    declared = [each for each in deviations if each.declared]
    lines: list[Words] = [
        text(strong(f"{each.id}, {'declared' if each.declared else 'not declared'}."), " ", _gist(each))
        for each in sorted(deviations, key=lambda each: (each.declared, not _turned(each)))[:MOST_ON_PAGE_ONE]
    ]
    if rest := len(deviations) - len(lines):
        lines.append(f"The table of deviations has {rest:,} more.")
    if undeclared:
        others = f", and {len(declared):,} declared" if declared else ""
        return Callout("alarm", counted(len(undeclared), "undeclared deviation") + others, lines)
    return Callout("caution", f"{counted(len(declared), 'declared deviation')} from the registered plan", lines)


def _gist(deviation: Deviation) -> Text:
    changes = (change.describe() for change in deviation.changes if _fits_in_row(deviation))
    detail = None if deviation.wording_only else "; ".join(changes)
    return sentences(deviation.happened, detail and em(f"{detail}."), _consequence(deviation))


def deviation_sentences(deviation: Deviation, unit: Unit) -> Text:
    """A deviation as a paper gives it: what happened, when, why and to what effect."""
    changes = [_change_in_words(change) for change in deviation.changes if not deviation.wording_only]
    if len(changes) > MOST_ON_PAGE_ONE:
        changes[MOST_ON_PAGE_ONE - 1 :] = [
            f"The full report lists {len(changes) - MOST_ON_PAGE_ONE + 1:,} more changes."
        ]
    seen = "and results had been seen" if deviation.seen else "and no result had been shown"
    timing = f"By then {unit.counted(deviation.n_seen)} had been recorded, {seen}."
    return sentences(
        deviation.happened,
        "That count is after exclusions." if deviation.kind == "overrun" else None,
        *changes,
        timing if deviation.n_seen else "No data had been recorded by then.",
        f"The reason: {sentence(deviation.reason)}" if deviation.reason else strong("No reason has been declared."),
        str(_effect(deviation)),
    )


def _change_in_words(change: Change) -> str:
    """Such as "The scale of the prior of H1 changed from 0.5 to 1."."""
    path = re.sub(r"(^|\.)steps\.", r"\1step ", change.path.removeprefix("hypotheses."))
    is_own, keys = change.path.startswith("hypotheses."), path.split(".")
    if is_own:  # An id may have dots of its own.
        name = next((each for each in change.hypotheses if f"{path}.".startswith(f"{each}.")), keys[0])
        keys = [name, *filter(None, path.removeprefix(name).split("."))]
    named = [
        key
        if key.startswith("step ") or (is_own and not at)
        else f"the {'prior' if is_own and key == 'h1' and at == 1 else key.replace('_', ' ')}"
        for at, key in enumerate(keys)
    ]
    place, before, after = " of ".join(reversed(named)), _setting(change.before), _setting(change.after)
    place = place if is_own and len(keys) == 1 else capitalized(place)
    if change.before is None or change.after is None:
        return sentence(f"{place} was added: {after}" if change.before is None else f"{place} was removed: {before}")
    return sentence(f"{place} changed from {before.removesuffix('.')} to {after}")


def _consequence(deviation: Deviation) -> str | None:
    if not (turned := _turned(deviation)):
        return None
    if deviation.kind in ("plan_edited", "overrun"):  # Neither displaces the registered result.
        return f"If it counted, it would change the conclusion for {listed(turned, most=5)}."
    if deviation.kind in COMPARED:
        return f"The conclusion for {listed(turned, most=5)} was different {COMPARED[deviation.kind][0]}."
    return f"It changes the conclusion for {listed(turned, most=5)}."


def _turned(deviation: Deviation) -> list[str]:
    """The hypotheses whose conclusion it changes."""
    return [
        effect.id
        for effect in deviation.effects
        if (before := effect.as_registered)
        and (after := effect.as_done)
        and (before.evidence, before.split_evidence) != (after.evidence, after.split_evidence)
    ]


def deviation_blocks(deviations: Sequence[Deviation], notations: Notations, unit: Unit) -> Iterator[Block]:
    """The table of deviations, their effects on the results, and each one's changes in detail."""
    if not deviations:
        return
    yield Table(
        "Deviations from the registered plan.",
        ["Type and timing", "Original wording", "What changed", "Reason", "Effect on the result"],
        [_row(deviation, unit) for deviation in deviations],
        widths=(21, 20, 21, 19, 19),
        note="After Willroth and Atherton (2024). Deviations are derived from the record; reasons are the authors'.",
    )
    for sides in dict.fromkeys(COMPARED.get(each.kind, USUAL_SIDES) for each in deviations):
        alike = (deviation for deviation in deviations if COMPARED.get(deviation.kind, USUAL_SIDES) == sides)
        if rows := [row for deviation in alike for row in _effect_rows(deviation, notations)]:
            header = ["Hypothesis", "Seen by then", *map(capitalized, sides)]
            caption = (
                "The results without and with each deviation."
                if sides == USUAL_SIDES
                else f"The results {sides[0]}, and now."
            )
            yield Table(caption, header, rows, (12, 16, 36, 36))
    for deviation in deviations:
        if not _fits_in_row(deviation):
            yield _changes(deviation)
        if deviation.cells:
            yield from _cells(deviation)


def _kind(deviation: Deviation) -> str:
    kind = "Data erased" if deviation.erased else DEVIATION_KINDS[deviation.kind]
    remarks = ("in wording only" if deviation.wording_only else "", "later undone" if deviation.reverted else "")
    return str(join(", ", (f"{deviation.id}. {kind}", *remarks)))


def _row(deviation: Deviation, unit: Unit) -> Row:
    status = "Declared" if deviation.declared else strong(f"{SIGNS['alarm']} NOT DECLARED")
    details = join("\n", (strong(_kind(deviation)), status, *_timing(deviation, unit)))
    sort = capitalized(REASON_LABELS.get(deviation.reason_kind or "other", ""))
    reason = join("\n", (sort and em(f"{sort}."), deviation.reason)) if deviation.declared else strong("None given.")
    changes = deviation.changes if _fits_in_row(deviation) else ()
    before = join("\n", (deviation.registered, *(_keyed(change.path, change.before) for change in changes)))
    after = join("\n", (deviation.happened, *(_keyed(change.path, change.after) for change in changes)))
    return Row([details, before, after, reason, _effect(deviation)], "plain" if deviation.declared else "alarm")


def _fits_in_row(deviation: Deviation) -> bool:
    values = (_setting(value) for change in deviation.changes for value in (change.before, change.after))
    return len(deviation.changes) <= MOST_IN_A_ROW and all(len(value) <= LONGEST_IN_A_ROW for value in values)


def _setting(value: JsonValue) -> str:
    if isinstance(value, dict) and {"id", "test", "h1"} <= value.keys():
        with suppress(ValidationError):
            whole = Hypothesis.model_validate(value)
            steps = (step.describe() for step in whole.steps)
            return str(sentences(whole.claim, f"Role: {whole.role}.", *steps, describe_hypothesis(whole)))
    if isinstance(value, dict) and "do" in value:
        with suppress(ValidationError):
            return describe_step(TypeAdapter(Step).validate_python(value))
    if isinstance(value, dict):
        value = {key: inner for key, inner in value.items() if inner not in ([], {})}
    return "(absent)" if value is None else shown(value)


def _keyed(path: str, value: JsonValue) -> Text:
    return text(em(f"{_spaced(path)}: "), _setting(value))


def _spaced(path: str) -> str:
    """With room to break a line."""
    return path.replace(".", "\u00a0› ")


def _timing(deviation: Deviation, unit: Unit) -> list[str]:
    when = moment(deviation.at) if deviation.at else "Not yet recorded"
    if not deviation.n_seen:
        return [when, "Before any data had been recorded"]
    seen = "with results seen" if deviation.seen else "with no result shown"
    return [when, f"After {unit.counted(deviation.n_seen)} had been recorded, {seen}"]


def _effect(deviation: Deviation) -> Text:
    if not any(effect.as_registered or deviation.kind == "data_changed" for effect in deviation.effects):
        return text(deviation.effect_note)
    plain = Notation()
    added = [effect.id for effect in deviation.effects if effect.as_done and not effect.as_registered]
    lost = [effect.id for effect in deviation.effects if effect.as_registered and not effect.as_done]
    moved = [
        effect.id
        for effect in deviation.effects
        if effect.id not in (*added, *lost) and _outcome(effect.as_registered, plain) != _outcome(effect.as_done, plain)
    ]
    verdict: Words = "" if added or lost else "No result changes."
    if consequence := _consequence(deviation):
        verdict = strong(consequence)
    elif moved:
        verdict = f"The figures change for {listed(moved, most=6)}, but no conclusion does."
    return sentences(
        verdict,
        f"No registered result to compare for {listed(added, most=6)}." if added else None,
        f"No result as done for {listed(lost, most=6)}." if lost else None,
    )


def _effect_rows(deviation: Deviation, notations: Notations) -> Iterator[Row | Band]:
    seen = {outcome.id: outcome for outcome in deviation.seen}
    effects = {effect.id: effect for effect in deviation.effects}
    if deviation.wording_only or not (names := dict.fromkeys([*effects, *seen])):
        return
    yield Band(sentences(f"{_kind(deviation)}.", deviation.effect_note if effects else None))
    turned = _turned(deviation)
    for name in names:
        notation, effect = notations.get(name, Notation()), effects.get(name)
        sides = [
            _outcome(side, notation) for side in ((effect.as_registered, effect.as_done) if effect else (None, None))
        ]
        earlier = notation.recorded_figure(seen[name]) if name in seen else numbers.NONE
        if name in turned:
            yield Row([strong(name), earlier, *map(strong, sides)], "caution")
        else:
            yield Row([name, earlier, *sides])


def _outcome(outcome: Outcome | None, notation: Notation) -> Text:
    if outcome is None:
        return text(numbers.NONE)
    return text(notation.recorded(outcome), " (", em("n"), f" = {outcome.n:,})")


def _changes(deviation: Deviation) -> Table:
    rows = [
        Row([_spaced(change.path), CHANGE_KINDS[change.kind], _setting(change.before), _setting(change.after)])
        for change in deviation.changes
    ]
    header = ["Where", "Bears on", "Original wording", "New wording"]
    return Table(f"The changes to the plan in {deviation.id}, key by key.", header, rows, (24, 14, 31, 31))


def _cells(deviation: Deviation) -> Iterator[Block]:
    lines = cell_lines(deviation.cells, MOST_CELLS)[:MOST_CELLS]
    header = ["Where", "Change", "As recorded", "As supplied later"]
    rows = [Row([line.place, line.what, _value(line.before), _value(line.after)]) for line in lines]
    yield Table(f"The changes to the data in {deviation.id}.", header, rows, (42, 16, 21, 21))
    if deviation.cell_count > (told := sum(line.changes for line in lines)):
        listing = f"The JSON report lists {len(deviation.cells):,}."
        yield Paragraph(f"These are {told:,} of {deviation.cell_count:,} changes. {listing}", "note")


def _value(value: str | None) -> str:
    return numbers.NONE if value is None else shorten(value, 200)
