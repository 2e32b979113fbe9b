"""The warnings that need no statistics."""

from collections.abc import Iterator, Sequence

from prereg.expressions import looks_beyond_its_row, parse
from prereg.expressions.tree import Reference, walk
from prereg.keys.base import Fault
from prereg.keys.shape import Shape
from prereg.plan.checks.consistency import in_each_branch
from prereg.plan.columns import FileName
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.plan.shapes import shape_finder
from prereg.plan.stopping import Fixed, Sequential
from prereg.steps import JoinStep, Step, scores_in
from prereg.steps.computing import DeriveStep, SummarizeStep
from prereg.steps.recoding import RecodeStep

LOWEST_THRESHOLD = 3
HIGHEST_ALPHA = 0.1
EARLIEST_LOOK = 10


def cautions(plan: Plan) -> Iterator[Fault]:
    """What the plan's keys alone show to be questionable."""
    shape_of = shape_finder(plan)

    def of_branch(hypothesis: Hypothesis) -> Iterator[Fault]:
        shape = shape_of(hypothesis)
        found = (*hypothesis.test.cautions(shape), *_rows(hypothesis, plan, shape))
        yield from (fault.under("test") for fault in found)
        yield from _of_hypothesis(hypothesis, plan)

    for position, hypothesis in enumerate(plan.hypotheses):
        yield from (fault.under("hypotheses", position) for fault in in_each_branch(hypothesis, of_branch))
    yield from _of_steps(plan)
    yield from _of_rules(plan)
    yield from _follow_up(plan)


def _rows(hypothesis: Hypothesis, plan: Plan, shape: Shape) -> Iterator[Fault]:
    """Several rows of one participant, where a test takes each row for a participant."""
    test, steps = hypothesis.test, (*plan.steps, *hypothesis.steps)
    if test.pools or (shape.summarized_by is None and not _looks_like_trials(plan)):
        return
    summarize = "Add a summarize step that makes one row for each participant."
    if shape.summarized_by is None and not plan.data.participant:
        if not test.takes_trials(None):
            cause = f"The rows look like trials, but {hypothesis.id} will count each as a participant."
            yield Fault((), cause, f"Name the column of ids as data.participant. {summarize}")
    elif not test.takes_trials(shape.participant):
        if shape.summarized_by is None:
            cause = f"The rows look like trials, but {hypothesis.id} takes one for each participant."
            yield Fault((), cause, summarize)
        for name in _varying_within_participants(steps, shape):
            cause = f"Each participant has a row for each {name}, but {hypothesis.id} takes only one."
            yield Fault((), cause, f"Take {name} out of by, and make a column for each level with where=.")
    elif shape.summarized_by is None:
        yield from test.trial_cautions(hypothesis.id)


def _varying_within_participants(steps: Sequence[Step], shape: Shape) -> list[str]:
    """The groups of a last summary that an earlier step also split each participant by. Others may lie between them."""
    last = next((step for step in reversed(steps) if step.summarizes or step.removes), None)
    if not (last and last.summarizes):
        return []
    splits = [step.varies_within(shape.participant) for step in steps]
    return [name for name in shape.summarized_by or () if any(name in by for by in splits)]


def _looks_like_trials(plan: Plan) -> bool:
    data = plan.data
    own_files = data.participant and isinstance(data.columns[data.participant].source, FileName)
    named = any(name.lower().replace("_", "") in ("trial", "trialnumber", "trialindex") for name in data.columns)
    counted = data.complete_when and looks_beyond_its_row(data.complete_when) and own_files
    within = any(step.expects_trials(data.participant) for step in plan.steps)
    return bool(named or counted or (within and data.participant))


def _follow_up(plan: Plan) -> Iterator[Fault]:
    """An outcome from a further table may come weeks after the row by which a fixed design counts its participant."""
    if not (isinstance(plan.stopping, Fixed) and plan.stopping.counted == "after_steps"):
        return
    for hypothesis in plan.monitored:
        table_of = _joined(plan, hypothesis)
        for use in hypothesis.test.uses():
            if "category" not in use.kinds and (table := table_of.get(use.column)):
                cause = f"{use.column} rests on the table {table}, but people count towards n even if it lacks them."
                mend = "Set counted to in_tests if that table is filled later, as by a follow-up."
                yield Fault(("stopping", "counted"), cause, mend)
                return


def _joined(plan: Plan, hypothesis: Hypothesis) -> dict[str, str]:
    """The table behind each column that is joined by participant, or computed from one that is."""
    table_of: dict[str, str] = {}
    for step in (*plan.steps, *hypothesis.steps):
        if isinstance(step, JoinStep) and step.unmatched == "keep" and set(step.by) <= {*plan.data.participant_columns}:
            made = [*step.brought(plan.data.tables[step.table].columns), *(step.summarize or ()), step.matched]
            table_of |= dict.fromkeys(filter(None, made), step.table)
        elif (kept := step.kept_when()) and step in plan.steps:  # The author has said who stays, by those tables.
            settled = {table_of.get(name) for name in _columns_in(kept[0])}
            table_of = {name: table for name, table in table_of.items() if table not in settled}
        else:
            for name, sources in _sources(step).items():
                table_of[name] = next(filter(None, map(table_of.get, sources)), "")
    return table_of


def _sources(step: Step) -> dict[str, Sequence[str]]:
    """What each new column is computed from, for the usual ways of making an outcome."""
    if isinstance(step, DeriveStep | SummarizeStep):
        return {name: _columns_in(text) for name, text in step.columns.items()}
    if isinstance(step, RecodeStep):
        return {name: [source] for name, source in zip(step.names or (), step.columns, strict=True)}
    return {score.name: score.items for score in scores_in([step])}


def _columns_in(expression: str) -> list[str]:
    return [node.column for node in walk(parse(expression)) if isinstance(node, Reference)]


def _of_hypothesis(hypothesis: Hypothesis, plan: Plan) -> Iterator[Fault]:
    name = hypothesis.id
    if hypothesis.role == "check" and not any(
        name in {*other.requires, *plan.waits_on(other)} for other in plan.hypotheses
    ):
        cause = f"No hypothesis requires the check {name}, so nothing follows if it fails."
        yield Fault(("role",), cause, f"Add requires: [{name}] to those that depend on it.")
    if hypothesis.h1:
        yield from hypothesis.test.prior_cautions(name, hypothesis.h1)
    if hypothesis.alpha and hypothesis.alpha > HIGHEST_ALPHA:
        cause = f"With an alpha of {hypothesis.alpha:g}, {name} will often find an effect that is not there."
        yield Fault(("decide",), cause, "Use 0.05 or less, unless a journal has agreed to more.")


def _of_steps(plan: Plan) -> Iterator[Fault]:
    compared = {pair for each in plan.hypotheses if (pair := each.test.compares)}
    lists = (branch.steps for each in plan.hypotheses for branch in each.branches) if plan.shared_steps else ()
    used = {name for steps in lists for name in plan.by_shared_name(steps) if isinstance(name, str)}
    for name in sorted((plan.shared_steps or {}).keys() - used):
        mend = f"Add {{use: {name}}} to a hypothesis's steps, or remove them."
        yield Fault(("shared_steps", name), f"No hypothesis uses the shared steps {name}.", mend)
    for path, step in plan.all_steps():
        yield from (fault.under(*path) for fault in step.cautions(plan.data.participant, compared))


def _of_rules(plan: Plan) -> Iterator[Fault]:
    stopping = plan.stopping
    if not any(hypothesis.role == "confirmatory" for hypothesis in plan.hypotheses):
        yield Fault(("hypotheses",), "No hypothesis is confirmatory.", "Remove role from those that the study tests.")
    own = ((("hypotheses", at, "evidence"), each.evidence) for at, each in enumerate(plan.hypotheses))
    for path, thresholds in [(("evidence",), plan.evidence), *(each for each in own if each[1] != plan.evidence)]:
        if thresholds and (lowest := min(thresholds.h1, thresholds.h0)) < LOWEST_THRESHOLD:
            cause = f"A threshold of {lowest:g} is often met by chance."
            yield Fault(path, cause, f"Use at least {LOWEST_THRESHOLD}; journals often ask for 6 or 10.")
    if isinstance(stopping, Sequential) and stopping.count != "rows" and stopping.sizes[0] < EARLIEST_LOOK:
        cause = f"The first look is at {stopping.sizes[0]}, and misleading evidence is commonest in very small samples."
        yield Fault(("stopping", "min_n"), cause, f"Start at {EARLIEST_LOOK} or more.")
