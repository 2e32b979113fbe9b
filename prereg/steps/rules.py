"""Checks that several steps share."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from prereg.expressions import UNKNOWN, check_expression, parse
from prereg.expressions.functions import CALLABLE
from prereg.expressions.inspection import group_calls, unsummarized
from prereg.expressions.tree import Reference
from prereg.keys.base import Fault, KeyPath
from prereg.keys.shape import ColumnShape, Shape
from prereg.steps.base import Checked
from prereg.table import Kind

_SEQUENTIAL = frozenset({"lag", "lead", "position", "running_sum"})


def require(shape: Shape, path: KeyPath, name: str, kinds: Collection[Kind] = ()) -> list[Fault]:
    """The faults of using a column as one of `kinds`. One whose definition is at fault raises no more."""
    return [] if shape.columns.get(name) is UNKNOWN else list(shape.require(path, name, kinds))


def require_all(shape: Shape, path: KeyPath, names: Sequence[str], kinds: Collection[Kind] = ()) -> list[Fault]:
    """`require` for each of a list of columns, with its place in the list added to the path."""
    return [fault for at, name in enumerate(names) for fault in require(shape, (*path, at), name, kinds)]


def identifying(shape: Shape) -> tuple[str, ...] | None:
    """The columns known to tell a participant's rows apart."""
    return () if shape.participant is None and shape.summarized_by is None else shape.summarized_by


def unidentified(shape: Shape) -> Shape:
    """The shape, once nothing is known to tell a participant's rows apart."""
    # Without ids, `None` would mean a row for each participant, so the key is a name that no column can have.
    return replace(shape, summarized_by=None if shape.participant else ("",))


def has_lone_rows(shape: Shape, by: Sequence[str], per_participant: bool) -> bool:
    """Whether each group is known to be a single row."""
    keys = identifying(shape)
    return (per_participant or shape.participant in by) and keys is not None and set(keys) <= set(by)


def check_grouped(
    text: str, path: KeyPath, shape: Shape, by: Sequence[str], *, per_participant: bool = False, condition: bool = False
) -> tuple[ColumnShape, list[Fault]]:
    """An expression whose summaries range over the `by` groups, inside each participant if `per_participant`."""
    result, faults = check_expression(text, shape, condition=condition)
    faults += _misgrouped(text, shape, by, per_participant)
    return result or UNKNOWN, [fault.under(*path) for fault in faults]


def _misgrouped(text: str, shape: Shape, by: Sequence[str], per_participant: bool) -> Iterator[Fault]:
    spans_participants = not per_participant and shape.participant not in by and identifying(shape) != ()
    for call in group_calls(text):
        if call.name in _SEQUENTIAL and spans_participants:
            ids = shape.participant or "the column of data.participant"
            mend = f"Add {ids} to this step's by. To run across participants, first summarize to one row each."
            yield Fault((), f"{call.text} would run on from one participant's rows into the next one's.", mend)
        elif CALLABLE[call.name].needs_several and has_lone_rows(shape, by, per_participant):
            yield Fault(
                (),
                f"{call.text} would always be missing, because here it ranges over one row of one participant.",
                "To range over all participants, use derive, exclude_rows or outliers, without the participant in by.",
            )


def check_summaries(
    columns: Mapping[str, str], key: str, shape: Shape, by: Sequence[str], *, per_participant: bool
) -> tuple[dict[str, ColumnShape], list[Fault]]:
    """Expressions that must give one value for each group."""
    made, faults = {}, []
    constant = {*by, shape.participant} if per_participant else set(by)
    for name, text in sorted(columns.items()):
        made[name], found = check_grouped(text, (key, name), shape, by, per_participant=per_participant)
        loose = [
            node for node in unsummarized(parse(text)) if not isinstance(node, Reference) or node.column not in constant
        ]
        if loose and not found:
            mend = f"Put it inside a summary, such as mean({loose[0].text}) or first({loose[0].text})."
            found.append(Fault((key, name), f"{loose[0].text} can differ between the rows being summarised.", mend))
        if name in constant:
            found.append(Fault((key, name), f"{name} already says which group a row is.", "Choose another name."))
            del made[name]
        faults += found
    return made, faults


def add_columns(shape: Shape, made: Mapping[str, ColumnShape], path: KeyPath) -> Checked:
    """The shape with these columns added or replaced. The ids must stay as they are."""
    faults = []
    if shape.participant in made:
        faults.append(Fault(path, f"{shape.participant} holds the participants' ids.", "Choose another name."))
    if set(made) & set(shape.summarized_by or ()):
        shape = unidentified(shape)
    return shape.with_columns({name: made[name] for name in made if name != shape.participant}), faults


def one_row_each(shape: Shape, by: Sequence[str], made: Mapping[str, ColumnShape]) -> Shape:
    """The shape of a table with a row for each participant and `by` combination."""
    keys = tuple(name for name in by if name != shape.participant)
    kept = {name: shape.columns.get(name, UNKNOWN) for name in (shape.participant, *keys) if name is not None}
    return Shape({**kept, **made}, shape.participant, tuple(key for key in keys if key in shape.columns))
