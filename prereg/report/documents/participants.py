"""Who was analysed: the flow from everyone recorded to each test, and what each step did."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from prereg.data.read.account import FileAccount
from prereg.plan.model import Plan
from prereg.record.results import StudyState
from prereg.report.blocks.document import Band, Block, Figure, Row, Table
from prereg.report.blocks.labels import Labels
from prereg.report.blocks.text import Text, Words, em, join, text
from prereg.report.charts.flow import Stage, flow_panel
from prereg.report.documents.reported import Reported
from prereg.steps import Step, StepAccount
from prereg.steps.computing import DeriveStep
from prereg.words import Unit, capitalized, counted, listed, sentence

MOST_LOSSES = 10
Taken = tuple[Step, StepAccount]


def not_analysed(state: StudyState) -> list[tuple[int, str]]:
    """Those who were recorded and never reached the steps: how many, and why."""
    assert state.progress
    losses = (
        (state.erased, "whose data were erased"),
        (state.dropped, "whose data were no longer supplied"),
        (len(state.pending), "whose data were incomplete"),
        (state.progress.arrived - state.progress.analysed, "who came after the registered stop"),
    )
    return [(n, why) for n, why in losses if n]


def remaining(state: StudyState) -> int:
    """How many pass all the common steps."""
    assert state.progress
    return state.steps[-1].participants_after if state.steps else state.progress.analysed


def flow_blocks(state: StudyState, plan: Plan, findings: Sequence[Reported]) -> Iterator[Block]:
    """The flow diagram, the exclusions and, where the tests differ in their samples, a row for each test."""
    caption = f"The flow of {plan.unit.many}, from everyone recorded to each test."
    yield Figure("participants", caption, [flow_panel(_stages(state, plan, findings))])
    yield from steps_table("The exclusions.", state, plan, findings, exclusions=True)
    tested = [found for found in findings if not found.hypothesis.test.pools]
    if any(found.result.n != remaining(state) for found in tested):
        yield _samples_table(remaining(state), tested)


def _stages(state: StudyState, plan: Plan, findings: Sequence[Reported]) -> list[Stage]:
    assert state.progress
    unit, progress, labels, stages = plan.unit, state.progress, Labels.of(plan), []
    if early := not_analysed(state):
        stages.append(Stage("Recorded", unit.counted(progress.analysed + sum(n for n, _ in early))))
    losses = [(unit.counted(n), capitalized(why)) for n, why in early]
    stages.append(
        Stage(
            "Before the exclusions" if early else "Recorded",
            _size(unit, progress.analysed, progress.rows_analysed),
            losses,
        )
    )
    losses = [
        (f"Step {place} removed {_lost(account, unit)}", why_removed(step, labels))
        for place, (step, account) in enumerate(zip(plan.steps, state.steps, strict=True), start=1)
        if (step.is_exclusion and step.removes) or account.removed
    ]
    if len(losses) > MOST_LOSSES:
        losses[MOST_LOSSES - 1 :] = [(f"{len(losses) - MOST_LOSSES + 1} more steps", "See the table of exclusions")]
    if losses:
        stages.append(Stage("After the exclusions", _size(unit, remaining(state), state.steps[-1].rows_after), losses))
    by_size: dict[int, list[str]] = {}
    for found in findings:
        if not found.hypothesis.test.pools:
            by_size.setdefault(found.result.n, []).append(found.id)
    if by_size:
        lines = [f"{unit.counted(n)} in {listed(ids, most=8)}" for n, ids in sorted(by_size.items(), reverse=True)]
        if len(lines) > MOST_LOSSES:
            lines = [f"{min(by_size):,} to {unit.counted(max(by_size))}: see the table of samples"]
        stages.append(Stage("In the tests", "\n".join(lines)))
    return stages


def why_removed(step: Step, labels: Labels) -> str:
    """The author's reason for an exclusion, or else its rule."""
    return str(labels.step(step, lambda step: step.why_removed()))


def _size(unit: Unit, participants: int, rows: int) -> str:
    return unit.counted(participants) + (f", {counted(rows, 'row')}" if rows != participants else "")


def _lost(account: StepAccount, unit: Unit) -> str:
    people, rows = account.participants_before - account.participants_after, account.rows_before - account.rows_after
    return _size(unit, people, max(rows, people)) if people else counted(rows, "row") if rows > 0 else "none"


def _samples_table(start: int, findings: Sequence[Reported]) -> Table:
    alike: dict[tuple[int, ...], list[str]] = {}
    for found in findings:
        result = found.result
        own = result.steps[0].participants_before - result.steps[-1].participants_after if result.steps else 0
        alike.setdefault((start, own, result.left_out, result.n, result.rows), []).append(found.id)
    rows = [Row([listed(ids), *(f"{n:,}" for n in sizes)]) for sizes, ids in alike.items()]
    header = ["Hypothesis", "After the exclusions", "Lost to its own steps", "Lack a value or level", "Tested", "Rows"]
    return Table("The sample of each test.", header, rows, figures=range(1, 6))


def steps_table(
    caption: Words, state: StudyState, plan: Plan, findings: Sequence[Reported], *, exclusions: bool
) -> Iterator[Table]:
    """The exclusions, or all other steps. Those with which several hypotheses begin alike are given once."""
    labels = Labels.of(plan)
    entries: list[tuple[tuple[str, ...], int, Taken]]
    entries = [(("",), place, taken) for place, taken in enumerate(zip(plan.steps, state.steps, strict=True), start=1)]
    sharing: dict[tuple[StepAccount, ...], tuple[list[str], Step]] = {}
    for found in findings:
        for place, step in enumerate(found.hypothesis.steps[: len(found.result.steps)], start=1):
            sharing.setdefault(found.result.steps[:place], ([], step))[0].append(found.id)
    entries += [(tuple(ids), len(so_far), (step, so_far[-1])) for so_far, (ids, step) in sharing.items()]
    chosen = [entry for entry in entries if entry[2][0].is_exclusion == exclusions]
    rows: list[Row | Band] = []
    for ids, group in groupby(chosen, lambda entry: entry[0]):
        rows += [Band(f"For {listed(ids)} alone")] if any(ids) else []
        rows += [_step_row(place, taken, labels) for _, place, taken in group]
    if rows and all(isinstance(row, Band) or row.cells[1] == row.cells[2] for row in rows):
        rows = [row if isinstance(row, Band) else Row(row.cells[:2]) for row in rows]
        yield Table(caption, ["Step", plan.unit.many.capitalize()], rows, (82, 18), (1,))
    elif rows:
        yield Table(caption, ["Step", plan.unit.many.capitalize(), "Rows"], rows, (66, 14, 20), (1, 2))


def _step_row(place: int, taken: Taken, labels: Labels) -> Row:
    """A formula keeps the columns' own names, since labels among them would be hard to read."""
    step, account = taken
    remarks = (
        account.reason and f"Reason: {sentence(account.reason)}",
        account.values_changed and f"{counted(account.values_changed, 'value')} changed.",
        account.values_set_missing and f"{counted(account.values_set_missing, 'value')} set to missing.",
        *map(labels.about(step).within, account.notes),
    )
    what = join(
        "\n",
        (
            text(f"{place}. ", step_lines((Labels() if isinstance(step, DeriveStep) else labels).step(step))),
            *(em(each) for each in remarks if each),
        ),
    )
    pairs = (account.participants_before, account.participants_after), (account.rows_before, account.rows_after)
    return Row([what, *(f"{after:,}" if before == after else f"{before:,} to {after:,}" for before, after in pairs)])


def step_lines(described: Text) -> Text:
    """A step that makes many columns is easier to check with each on a line."""
    if len(str(described)) <= 250:
        return described
    return Text(tuple(run._replace(words=run.words.replace("; ", ";\n")) for run in described.runs))


def files_table(accounts: Sequence[FileAccount]) -> Iterator[Table]:
    """The rows that the last run read and passed over. The record keeps totals for each table, and no file's name."""
    rows = []
    for account in accounts:
        passed = (
            f"{counted(each.count, 'row') if each.count else 'Not opened'}: {each.why}" for each in account.passed_over
        )
        rows.append(Row([account.file, account.table or "Main data", f"{account.rows_read:,}", join("\n", passed)]))
    if rows:
        header = ["Files", "Table", "Rows read", "Passed over"]
        yield Table("What the last run read.", header, rows, (24, 18, 13, 45), (2,))
