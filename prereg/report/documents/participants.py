"""Who was analysed: the flow diagram, what each step did, and descriptives."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from prereg.analysis import Examination
from prereg.analysis.exhibits import Descriptive, Exhibits
from prereg.analysis.results import Progress
from prereg.methods.pictures import Counts, Groups
from prereg.plan.model import Plan
from prereg.record.results import StudyState
from prereg.report.blocks import numbers
from prereg.report.blocks.document import Band, Block, Figure, Row, Table, facts
from prereg.report.blocks.text import Words, em, join, strong, text
from prereg.report.charts.flow import Stage, flow_panel
from prereg.steps import StepAccount, joins_in
from prereg.table import Column
from prereg.words import Unit, counted, listed

MOST_LOSSES = 10
MOST_ANSWERS = 8
MOST_ROWS = 100
MOST_NAMED = 30


def participant_blocks(
    state: StudyState, examination: Examination | None, exhibits: Mapping[str, Exhibits]
) -> Iterator[Block]:
    """The section on participants; nothing while there are no results."""
    if state.progress is None or examination is None:
        return
    plan = examination.plan
    caption = f"The flow of {plan.unit.many} through the steps that all hypotheses share."
    yield Figure("participants", caption, [flow_panel(_stages(state, state.progress, plan))])
    yield from steps_table("What each step did.", state.steps)
    yield from facts(*_unmatched(state.steps, examination))
    yield from _descriptives(exhibits)
    yield from _counts(exhibits)


def _stages(state: StudyState, progress: Progress, plan: Plan) -> list[Stage]:
    unit = plan.unit
    early = (
        (state.erased, "Erased from the record"),
        (len(state.pending), "Pending: their data are not yet complete"),
        (progress.arrived - progress.analysed, "Arrived after the registered stop"),
    )
    stages = []
    if losses := [(unit.counted(n), why) for n, why in early if n]:
        stages.append(Stage("Supplied", unit.counted(progress.analysed + sum(n for n, _ in early))))
    name = "Arrived by the stop" if progress.stopped_by else "Arrived"
    stages.append(Stage(name, _size(unit, progress.analysed, progress.rows_analysed), losses))
    if state.steps:
        accounts = enumerate(zip(plan.steps, state.steps, strict=True), start=1)
        losses = [
            (_loss(place, account, unit), step.why_removed())
            for place, (step, account) in accounts
            if step.removes or account.removed
        ]
        if len(losses) > MOST_LOSSES:
            losses[MOST_LOSSES - 1 :] = [(f"{len(losses) - MOST_LOSSES + 1} more steps", "See the table of steps")]
        last = state.steps[-1]
        stages.append(Stage("After all steps", _size(unit, last.participants_after, last.rows_after), losses))
    sizes = sorted({result.n for result in state.hypotheses if not plan.hypothesis(result.id).test.pools})
    if sizes:
        tested = unit.counted(sizes[0]) if len(sizes) == 1 else f"{sizes[0]:,} to {sizes[-1]:,}, by hypothesis"
        remaining = state.steps[-1].participants_after if state.steps else progress.analysed
        gone = f"{'Up to ' * (len(sizes) > 1)}{unit.counted(remaining - sizes[0])}"
        why = "Lack a value or a level that a test needs, or fall to a hypothesis's own steps"
        stages.append(Stage("In the tests", tested, [(gone, why)] if remaining > sizes[0] else []))
    return stages


def _size(unit: Unit, participants: int, rows: int) -> str:
    return unit.counted(participants) + (f", {counted(rows, 'row')}" if rows != participants else "")


def _loss(place: int, account: StepAccount, unit: Unit) -> str:
    people, rows = account.participants_before - account.participants_after, account.rows_before - account.rows_after
    lost = _size(unit, people, max(rows, people)) if people else counted(rows, "row") if rows > 0 else "none"
    return f"Step {place} removed {lost}"


def steps_table(caption: Words, accounts: Sequence[StepAccount]) -> Iterator[Table]:
    """What each step did to the numbers of participants and rows."""
    rows = [
        Row(
            [
                text(f"{place}. {account.description}", *(text("\n", em(remark)) for remark in _remarks(account))),
                _before_and_after(account.participants_before, account.participants_after),
                _before_and_after(account.rows_before, account.rows_after),
            ]
        )
        for place, account in enumerate(accounts, start=1)
    ]
    if rows:
        yield Table(caption, ["Step", "Participants", "Rows"], rows, (64, 16, 20), (1, 2))


def _remarks(account: StepAccount) -> Iterator[str]:
    if account.reason:
        yield f"Reason: {account.reason}"
    if account.values_changed:
        yield f"{counted(account.values_changed, 'value')} changed."
    if account.values_set_missing:
        yield f"{counted(account.values_set_missing, 'value')} set to missing."
    yield from account.notes


def _unmatched(accounts: Sequence[StepAccount], examination: Examination) -> Iterator[tuple[str, Words]]:
    """A join's loose ends by name, since a mistyped id is otherwise hard to find."""
    arrived = examination.arrived
    for place, (step, account) in enumerate(zip(examination.plan.steps, accounts, strict=True), start=1):
        for joining in joins_in([step]):
            if account.unmatched and not joining.matched:
                who = [arrived.who(row) for row in np.searchsorted(arrived.person, account.unmatched).tolist()]
                yield f"No match in step {place}", text(listed(who, most=MOST_NAMED), ".")
            if account.unused_rows:
                rows = examination.context.tables[joining.table].take(np.array(account.unused_rows))
                keys = zip(*(_spelled(rows[name]) for name in joining.by), strict=True)
                named = listed(list(dict.fromkeys(map(" / ".join, keys))), most=MOST_NAMED)
                yield f"Unused in step {place}", text(f"The rows of {joining.table} for ", named, ".")


def _spelled(column: Column) -> Iterator[str]:
    for value in column.values.tolist():
        yield "(missing)" if math.isnan(value) else column.shown(value)


def _before_and_after(before: int, after: int) -> str:
    return f"{after:,}" if before == after else f"{before:,} to {after:,}"


def _descriptives(exhibits: Mapping[str, Exhibits]) -> Iterator[Table]:
    """Hypotheses that take the same data share their rows."""
    sharing: dict[tuple[str, tuple[Descriptive, ...]], list[str]] = {}
    for name, each in exhibits.items():
        if each.descriptives:
            outcome = each.picture.outcome if isinstance(each.picture, Groups) else ""
            sharing.setdefault((outcome, each.descriptives), []).append(name)
    rows: list[Row | Band] = []
    one_each = all(len(descriptives) == 1 for _, descriptives in sharing)
    for (outcome, descriptives), names in sharing.items():
        if one_each:
            rows.append(_described(descriptives[0], text(strong(listed(names, most=8)), ": ")))
            continue
        rows += [Band(join(": ", (listed(names, most=8), outcome))), *map(_described, descriptives[:MOST_ROWS])]
        if len(descriptives) > MOST_ROWS:
            rows.append(Band(f"{len(descriptives) - MOST_ROWS:,} more are in the JSON report."))
    if rows:
        header: list[Words] = ["Values", em("n"), "Mean", "SD", "Median", "Smallest", "Largest"]
        yield Table("Descriptives of the data in each test.", header, rows, figures=range(1, 7))


def _described(found: Descriptive, whose: Words = "") -> Row:
    values = (found.mean, found.sd or 0, found.median, found.smallest, found.largest)
    mean, sd, *others = numbers.aligned(*values, spread=(found.sd or 0) / 2)
    return Row([text(whose, found.name), f"{found.n:,}", mean, numbers.NONE if found.sd is None else sd, *others])


def _counts(exhibits: Mapping[str, Exhibits]) -> Iterator[Table]:
    for name, each in exhibits.items():
        if not isinstance(picture := each.picture, Counts):
            continue
        across, down, cells = picture.answers, picture.groups, picture.counts
        if len(across) > max(MOST_ANSWERS, len(down)):
            across, down, cells = down, across, cells.T
        header = ["Count", *across[:MOST_ANSWERS]]
        lines = zip(down[:MOST_ROWS], cells, strict=False)
        rows = [Row([label or "All", *(f"{n:,.0f}" for n in row[:MOST_ANSWERS])]) for label, row in lines]
        cut = len(across) > MOST_ANSWERS or len(down) > MOST_ROWS
        note = f"This is a corner of the whole table, which is {len(down):,} by {len(across):,}." if cut else ""
        yield Table(f"The counts in {name}.", header, rows, figures=range(1, len(header)), note=note)
