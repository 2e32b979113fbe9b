"""What data are collected, and until when, in words."""

from collections.abc import Sequence

from prereg.expressions import in_words
from prereg.plan.columns import ColumnSpec, FileName
from prereg.plan.describe.decisions import SPENDING
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.plan.stopping import Fixed, Open, Sequential
from prereg.words import COUNTS, capitalized, figure, listed, sentences

_TYPES = {"number": "a number", "integer": "a whole number", "boolean": "true or false", "datetime": "a date and time"}


def describe_data(plan: Plan) -> str:
    """Whose the rows are and how they arrive, without the list of columns."""
    data = plan.data
    complete = data.complete_when and in_words(data.complete_when, condition=True)
    if days := data.complete_after_days:
        passed = f"{days:,} or more days have passed since their first entry"
        complete = f"{complete}, or once {passed}" if complete else passed
    unit = plan.unit
    each_row = "Each row holds a count." if unit == COUNTS else f"Each row is one {unit.one}."
    return sentences(
        f"{capitalized(unit.many)} are identified by {listed(data.participant_columns)}."
        if data.participant
        else each_row,
        data.order and f"They count in the order of {data.order}.",
        complete and f"They enter the analysis once {complete}.",
        data.collected_at and f"The times in {data.collected_at} are checked against the time of the lock.",
        data.missing and f"Empty cells and {listed(f'“{word}”' for word in data.missing)} are missing values.",
        data.tables and f"Further data come from the table{'s' * (len(data.tables) > 1)} {listed(data.tables)}.",
        plan.split_by and f"The whole analysis is also run for each {plan.split_by} alone.",
    )


def describe_columns(columns: dict[str, ColumnSpec]) -> list[str]:
    """A line for each kind of column, so that sixty items take one."""
    alike: dict[str, list[str]] = {}
    for name, column in columns.items():
        alike.setdefault(_holds(column) + _comes_from(name, column), []).append(name)
    return [f"{', '.join(names)}: {kind}" for kind, names in alike.items()]


def _holds(column: ColumnSpec) -> str:
    if column.levels:
        return listed(column.levels, "or")
    kind = _TYPES.get(column.type, column.type)
    if column.min is not None and column.max is not None:
        return f"{kind} from {figure(column.min)} to {figure(column.max)}"
    ends = {"at least": column.min, "at most": column.max}
    return kind + "".join(f" of {words} {figure(end)}" for words, end in ends.items() if end is not None)


def _comes_from(name: str, column: ColumnSpec) -> str:
    if isinstance(column.source, FileName):
        return f", read from file names like {column.source.file_name}"
    if isinstance(column.source, int):
        return f", read from column {column.source}"
    return "" if column.source == name else f", read from “{column.source}”"


def describe_stopping(plan: Plan) -> str:
    """The sampling plan, without its rationale."""
    stopping = plan.stopping
    if isinstance(stopping, Open):
        return "There is no stopping rule: the data come from a process that nobody controls, and each run uses all."
    unit = plan.size_unit.many
    if isinstance(stopping, Fixed):
        after = "after exclusions"
        if stopping.monitor and stopping.setting("counted") == "in_tests":
            after += f" in {'each of ' * (len(stopping.monitor) > 1)}{listed(stopping.monitor)}"
        elif stopping.counted == "after_steps" and any(each.steps for each in plan.hypotheses):
            after = "after the common steps"
        rule = f"Collection ends, and the data are analysed, when {stopping.n:,} {unit} remain {after}."
    else:
        rule = f"{_looks(stopping, unit)} {_stop(stopping, plan.monitored, unit)}"
        rule += f" Alpha is spent over the looks by {SPENDING[stopping.spending]}." if stopping.spending else ""
        if any(each.after for each in plan.monitored):
            rule += " These sizes count the samples of the stage that is under way."
    if plan.counted_subsamples and not (isinstance(stopping, Fixed) and stopping.monitor):
        ids = [each.id for each in plan.monitored]
        whose = f"the smallest of the samples of {listed(ids)}" if len(ids) > 1 else f"the sample of {ids[0]}"
        rule += f" What is counted is {whose}, after any filter of its own, and not everyone who takes part."
    booked = (plan.size_unit if stopping.count == "rows" else plan.unit).counted(stopping.allowance)
    has_cells = any(sum("category" in use.kinds for use in each.test.uses()) > 1 for each in plan.monitored)
    if stopping.count == "per_group" and has_cells:
        rule += " Where a test has several factors between participants, each combination of their levels is a group."
    return sentences(
        rule,
        stopping.allowance and f"Up to {booked} already booked may follow, without entering the registered result.",
        stopping.blind and "Until collection ends, nothing is shown but whether to continue.",
    )


def _looks(stopping: Sequential, unit: str) -> str:
    if stopping.every and len(stopping.sizes) > 3:
        then = "each further one" if stopping.every == 1 else f"every {stopping.every:,} more"
        return f"The data are first examined when {stopping.min_n:,} {unit} remain after exclusions, then after {then}."
    return f"The data are examined when {listed(f'{n:,}' for n in stopping.sizes)} {unit} remain after exclusions."


def _stop(stopping: Sequential, monitored: Sequence[Hypothesis], unit: str) -> str:
    ids = [hypothesis.id for hypothesis in monitored]
    several = len(ids) > 1
    which = f"{'any' if stopping.when == 'any' else 'each'} of {listed(ids)}" if several else ids[0]
    if precision := stopping.precision:
        interval = f"the {figure(100 * precision.level)}% credible interval for {which}"
        region = " to ".join(map(figure, precision.null_region))
        met = f"{interval} lies wholly inside or wholly outside the region from {region}"
        met += f" and is no wider than {figure(precision.max_width)}" if precision.max_width else ""
    else:
        by_bayes_factors = all(branch.by_bayes_factor for each in monitored for branch in each.branches)
        met = f"the Bayes factor for {which} meets one of its thresholds" if by_bayes_factors else f"{which} is decided"
        met += " under the registered prior and every robustness prior" * stopping.robust
    met += ", all on the same side" * (several and stopping.when == "agree")
    return f"Collection stops at the first look where {met}, or else at {stopping.max_n:,} {unit}."
