"""Where a study stands: what `run` and `status` show."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from prereg.analysis.results import HypothesisResult, Progress
from prereg.data.read.account import FileAccount
from prereg.plan.model import Plan
from prereg.plan.stopping import Open
from prereg.record.results import ChangePreview, StudyState
from prereg.record.state import Snapshot
from prereg.report.blocks.cells import cell_lines
from prereg.report.blocks.document import Block, Callout, Facts, Heading, Paragraph, Row, Table, prose
from prereg.report.blocks.text import shorten
from prereg.report.documents.collection import ended_early, order_callout
from prereg.report.documents.results_tables import results_table
from prereg.report.screens import MADE_UP, NEXT, command, command_with_scripts
from prereg.report.screens.deviations import deviation_blocks
from prereg.report.screens.hypotheses import results_screen, unit_warnings
from prereg.steps import StepAccount
from prereg.words import Unit, counted, listed

MOST_LINES = 20


def state_screen(snapshot: Snapshot, path: Path, data: str) -> Iterator[Block]:
    """`data` is how the data were named on the command line."""
    state, plan, edited = snapshot.state, snapshot.plan, snapshot.edited
    plans = [*snapshot.plans, plan]
    yield Heading(state.title)
    if state.dry_run:
        yield Callout("caution", "Dry run: nothing was recorded, and these are not registered results.")
    if state.simulated:
        yield MADE_UP
    if state.dry_run:
        yield _files_read(state.inputs)
    if state.stage != "locked":
        yield Paragraph(_arrivals(state, plan.unit))
    as_locked = list(_other_results("As first locked", state.as_locked, state.as_locked_note, plans[0]))
    is_same = as_locked[:1] == [results_table("As first locked", state.hypotheses, [plan])]
    if is_same:
        as_locked[0] = Paragraph("The plan as first locked gives the same results.")
    if state.as_locked_first and not is_same:
        yield from as_locked
    if state.hypotheses:
        title = "As amended" if as_locked else "Interim results" if state.interim else "Results"
        title += " (collection was ended early)" * ended_early(state)
        yield from results_screen(title, state.hypotheses, plan, final=state.ended)
        yield from order_callout(state)
    elif state.unavailable:
        yield Paragraph(state.unavailable)
    if is_same or not state.as_locked_first:
        yield from as_locked
    if removed := [each for each in state.removed if each.id not in {kept.id for kept in state.as_locked or ()}]:
        yield results_table("Removed by an amendment", removed, plans)
        yield from prose(state.removed_note)
    title = "As edited (undeclared, so not confirmatory)"
    yield from _other_results(title, state.as_edited, state.as_edited_unavailable, edited or plan)
    yield from _exclusions(state.steps, state.hypotheses)
    if not state.dry_run:
        yield from deviation_blocks(state.deviations, plans, path)
    yield NEXT
    if snapshot.trial == "unlocked":
        yield from unit_warnings(state.hypotheses, plan)
    yield from _next(snapshot, path, data)
    if state.record_hash:
        yield Facts([("Plan hash", state.plan_hash), ("Record hash", state.record_hash)])


def preview_screen(preview: ChangePreview) -> Iterator[Block]:
    """What a run would record, with the first of the cells that it would change."""
    yield Callout("caution" if preview.needs_consent else "plain", preview.sentences[0], preview.sentences[1:])
    yield _files_read(preview.inputs)
    if lines := cell_lines(preview.cells, MOST_LINES):
        rows = [Row([line.place, line.what, line.before or "", line.after or ""]) for line in lines[:MOST_LINES]]
        note = f"{counted(preview.cell_count, 'change')} in all."
        yield Table("What would change", ["Where", "What", "On record", "Supplied"], rows, note=note)


def _files_read(inputs: Sequence[FileAccount]) -> Table:
    """What became of the rows of the first files. The JSON has them all."""
    rows = []
    for file in inputs[:MOST_LINES]:
        passed = "; ".join(f"{each.why} ({each.count:,})" if each.count else each.why for each in file.passed_over)
        rows.append(Row([f"{file.file} ({file.table})" if file.table else file.file, f"{file.rows_read:,}", passed]))
    names = len({file.file for file in inputs})
    total = f"{counted(sum(file.rows_read for file in inputs), 'row')} in all, of {counted(names, 'file')}."
    return Table("Files", ["File", "Rows read", "Passed over"], rows, figures=(1,), note=total * (names > 1))


def _arrivals(state: StudyState, unit: Unit) -> str:
    words = f"{unit.counted(state.arrived)} {'has' if state.arrived == 1 else 'have'} arrived."
    if state.progress and state.progress.analysed < state.arrived:
        words += f" The registered result rests on the first {state.progress.analysed:,}."
    if state.pending:
        named = ", ".join(state.pending[:8]) + ", ..." * (len(state.pending) > 8)
        words += f" Not complete yet, and so in no analysis: {named}."
    return words


def _other_results(
    title: str, results: Sequence[HypothesisResult] | None, note: str | None, plan: Plan
) -> Iterator[Block]:
    if results:
        yield results_table(title, results, [plan])
    if note:
        yield Paragraph(note if results else f"{title}: {note}")


def _exclusions(common: Sequence[StepAccount], results: Sequence[HypothesisResult]) -> Iterator[Block]:
    labelled = [(str(number), account) for number, account in enumerate(common, start=1)]
    labelled += [(f"{each.id}: {n}", account) for each in results for n, account in enumerate(each.steps, start=1)]
    if labelled:
        rows = [Row([label, *_step_cells(account)]) for label, account in labelled]
        yield Table("Preparation", ["Step", "What", "Rows", "Participants"], rows, figures=(2, 3))
    for label, account in labelled:
        yield from (Paragraph(f"Step {label}: {note}", "note") for note in account.notes)


def _step_cells(account: StepAccount) -> list[str]:
    what = shorten(account.description, 300)
    altered = {"changed": account.values_changed, "set to missing": account.values_set_missing}
    what += "".join(f" ({counted(n, 'value')} {how})" for how, n in altered.items() if n)
    pairs = (account.rows_before, account.rows_after), (account.participants_before, account.participants_after)
    return [what, *(f"{before:,}" + (f" → {after:,}" if after != before else "") for before, after in pairs)]


def _next(snapshot: Snapshot, path: Path, data: str) -> Iterator[Block]:
    state, plan, now = snapshot.state, snapshot.plan, snapshot.record.now
    report = Paragraph(command("report", path, "--out report"), "command")
    if snapshot.trial == "locked":
        yield Paragraph("The plan is locked. To record real data:")
        yield command_with_scripts("run", plan, path, "DATA")
    elif state.dry_run:
        yield Paragraph("When the plan is as you want it, lock it before you collect the real data:")
        yield command_with_scripts("lock", plan, path)
    elif now.data and now.results is None:
        yield Paragraph("Run on all data so far:")
        yield command_with_scripts("run", plan, path, data)
    elif state.ended:
        undeclared = listed([each.id for each in state.deviations if not each.declared])
        then = f"Declare {undeclared} as shown above, then write" if undeclared else "Write"
        yield Callout("good", f"Stop. {_why_stopped(state.progress, plan)}", [f"{then} the report:"])
        yield report
    elif isinstance(plan.stopping, Open) and state.arrived:
        yield Callout("plain", "Continue: the design is open.", ["Run again with more data, or write the report:"])
        yield report
    else:
        yield Callout("plain", f"Continue. {_how_many_more(state.progress, plan)}", ["Then run on all data so far:"])
        yield command_with_scripts("run", plan, path, data)


def _why_stopped(progress: Progress | None, plan: Plan) -> str:
    if not progress or not progress.stopped_by:
        return "Collection was ended by hand."
    size = f"{progress.count:,} {_size_unit(plan)}{progress.whose}"
    if progress.stopped_by == "size":
        return f"The registered sample size was reached, at {size}."
    return f"The registered {'threshold' if progress.stopped_by == 'evidence' else 'precision'} was met at {size}."


def _how_many_more(progress: Progress | None, plan: Plan) -> str:
    unit, sizes = _size_unit(plan), plan.stopping.sizes
    if not sizes:
        return "Collect data."
    look = "next look" if len(sizes) > 1 else "analysis"
    if not progress or not progress.next_look:
        return f"The {look.replace('next', 'first')} is at {sizes[0]:,} {unit}, after exclusions."
    more = progress.next_look - progress.count
    where = ""
    if groups := progress.smallest_groups:
        which = "the smallest group" if len(groups) == 1 else "each of the smallest groups"
        where = f" in {which} ({listed(groups, most=6)})"
    where += progress.whose
    return f"The {look} is at {progress.next_look:,} {unit}, after exclusions: collect {more:,} more{where}."


def _size_unit(plan: Plan) -> str:
    return "per group" if plan.stopping.count == "per_group" else plan.size_unit.many
