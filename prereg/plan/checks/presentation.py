"""Whether the labels and the registered descriptives name columns that the plan has."""

from collections.abc import Iterator, Sequence

from prereg.errors import suggest
from prereg.keys.base import Fault, KeyPath
from prereg.keys.shape import LABELLED, NUMERIC, ColumnShape, Shape
from prereg.plan.model import Plan
from prereg.plan.presentation import ColumnLabel, Means, Scale
from prereg.plan.shapes import shapes_along
from prereg.steps import scores_in
from prereg.table import Kind

GROUPS = (*LABELLED, *NUMERIC)


def presentation_faults(plan: Plan) -> Iterator[Fault]:
    """The faults of `labels`, `demographics`, `descriptives`, `figures` and `reliability`."""
    if not (plan.labels or plan.demographics or plan.descriptives or plan.figures or plan.reliability):
        return
    common = shapes_along(plan, plan.steps, plan.data.shape())
    yield from _label_faults(plan, common)
    if asked := plan.demographics:
        named = [(("columns", place), name) for place, name in enumerate(asked.columns)]
        for path, name in (*named, *([(("by",), asked.by)] if asked.by else [])):
            faults = _column_faults(_last_with(common, [name]), path, name, GROUPS)
            yield from (fault.under("demographics") for fault in faults)
    for key, tables in (("descriptives", plan.descriptives), ("figures", plan.figures)):
        for place, means in enumerate(tables or ()):
            yield from (fault.under(key, place) for fault in _means_faults(plan, means, common))
    for place, scale in enumerate(plan.reliability or ()):
        yield from (fault.under("reliability", place) for fault in _scale_faults(plan, scale, common))


def _last_with(shapes: Sequence[Shape], names: Sequence[str]) -> Shape:
    """The last table that has the most of these columns."""
    return max(reversed(shapes), key=lambda shape: sum(name in shape.columns for name in names))


def _column_faults(shape: Shape, path: KeyPath, name: str, kinds: Sequence[Kind]) -> Iterator[Fault]:
    if name == shape.participant:
        yield Fault(path, f"{name} identifies participants, whom a report does not name.", "Name another column.")
    else:
        yield from shape.require(path, name, kinds)


def _label_faults(plan: Plan, common: list[Shape]) -> Iterator[Fault]:
    shapes = [*common, *plan.data.further_shapes().values()]
    for hypothesis in plan.hypotheses:
        shapes += shapes_along(plan, hypothesis.steps, common[-1])[1:]
    columns: dict[str, list[ColumnShape]] = {}
    for shape in shapes:
        for name, column in shape.columns.items():
            columns.setdefault(name, []).append(column)
    for name, label in (plan.labels or {}).items():
        if name not in columns:
            yield Fault(("labels", name), f"The plan has no column {name}.", suggest(name, columns))
        elif isinstance(label, ColumnLabel) and all(column.levels for column in columns[name]):
            known = {level for column in columns[name] for level in column.levels or ()}
            for level in sorted(set(label.levels or ()) - known):
                yield Fault(("labels", name, "levels", level), f"{name} has no level {level}.", suggest(level, known))


def _means_faults(plan: Plan, means: Means, shapes: list[Shape]) -> Iterator[Fault]:
    if means.hypothesis:
        if means.hypothesis not in plan.by_id:
            yield plan.unknown_id(("hypothesis",), means.hypothesis)
            return
        shapes = shapes + shapes_along(plan, plan.hypothesis(means.hypothesis).steps, shapes[-1])
    shape = _last_with(shapes, (*means.columns, *means.by))
    for key, names, kinds in (("columns", means.columns, NUMERIC), ("by", means.by, GROUPS)):
        for place, name in enumerate(names):
            yield from _column_faults(shape, (key, place), name, kinds)


def _scale_faults(plan: Plan, scale: Scale, shapes: list[Shape]) -> Iterator[Fault]:
    scores = {step.name: step.items for step in scores_in(plan.steps)}
    items = scale.items or scores.get(scale.scale)
    if not items:
        mend = f"{suggest(scale.scale, scores)} Or list its items.".strip() if scores else "List its items."
        yield Fault(("scale",), f"No common step scores {scale.scale}.", mend)
    elif len(items) < 2:
        yield Fault(("scale",), "A scale of one item has no internal consistency.", "Remove it from reliability.")
    for place, name in enumerate(scale.items or ()):
        yield from _last_with(shapes, items or ()).require(("items", place), name, NUMERIC)
