"""Defaults that were corrected after a release: new plans get the corrected value, and stored plans keep their own.

A stored plan lacks the key, which means the released value, or has that written out.
Everything here writes values into a plan's plain data.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from prereg.keys.base import CorrectedDefault, KeyPath, Model
from prereg.plan.model import Plan

Identity = tuple[str | None, type, str]


class Unset(NamedTuple):
    """A key with a corrected default, in one part of a plan that may lack it."""

    path: KeyPath
    part: Model
    default: CorrectedDefault
    hypothesis: str | None
    """The hypothesis that the part is in, if any."""

    @property
    def value(self) -> object:
        """`None` where the part does not have the key."""
        return getattr(self.part, self.default.key)

    @property
    def identity(self) -> Identity:
        """What stays the same when steps or hypotheses are moved."""
        return self.hypothesis, type(self.part), self.default.key


def write_corrected(data: dict[str, Any], plan: Plan, locked: Plan | None) -> bool:
    """Writes corrected defaults into the `data` that `plan` was read from, and says whether there were any.

    What the `locked` plan had by an old default stays as it was, so that its untouched file keeps its hash.
    """
    kept = _released_in(locked) if locked else set()
    written = False
    for unset in _unset_in(plan):
        default, keys, is_kept = unset.default, _keys_at(data, unset.path), unset.identity in kept
        if keys is not None and (default.was_written or not is_kept):
            is_stated = default.unless is not None and keys.get(default.unless) is not None
            keys[default.key] = _plain(default.released if is_stated or is_kept else default.corrected)
            written = True
    return written


def outdated(plan: Plan) -> list[Unset]:
    """Where a stored plan would now get another default."""
    return [unset for unset in _unset_in(plan) if not _is_stated(unset.part, unset.default.unless)]


def corrected_plan(plan: Plan, only: list[Unset] | None = None) -> Plan | None:
    """A stored plan as it would be locked today, or with `only` some corrections; `None` if there are none."""
    if not (found := outdated(plan) if only is None else only):
        return None
    data = plan.model_dump(mode="json", exclude_none=True)
    for unset in found:
        keys = _keys_at(data, unset.path)
        assert keys is not None
        keys[unset.default.key] = _plain(unset.default.corrected)
    return Plan.model_validate(data)


def _released_in(plan: Plan) -> set[Identity]:
    """The keys that a stored plan may owe to an old default. A hypothesis's branches count as one."""
    written = [each for each in _defaults_in(plan) if each.default.was_written]
    others = {each.identity for each in written if each.value != each.default.released}
    return {each.identity for each in (*_unset_in(plan), *written)} - others


def _unset_in(plan: Plan) -> Iterator[Unset]:
    return (each for each in _defaults_in(plan) if each.value is None)


def _defaults_in(plan: Plan) -> Iterator[Unset]:
    for path, part in _parts((), plan):
        hypothesis = plan.hypotheses[int(path[1])] if path[:1] == ("hypotheses",) else None
        for default in part.corrected_defaults():
            if default.for_tests is None or (hypothesis and default.for_tests(hypothesis.test)):
                yield Unset(path, part, default, hypothesis.id if hypothesis else None)


def _parts(path: KeyPath, value: object) -> Iterator[tuple[KeyPath, Model]]:
    """Every model in a plan but its standard, which keeps its own hash."""
    if isinstance(value, Model) and path != ("standard",):
        yield path, value
        for name, field in type(value).model_fields.items():
            yield from _parts((*path, field.alias or name), getattr(value, name))
    elif isinstance(value, tuple | dict):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _parts((*path, key), inner)


def _keys_at(data: Any, path: KeyPath) -> dict[str, Any] | None:
    """`None` for a part that the plan derives, such as a default robustness prior, which follows h1."""
    try:
        for key in path:
            data = data[key]
    except (LookupError, TypeError):
        return None
    return data if isinstance(data, dict) else None


def _is_stated(part: Model, key: str | None) -> bool:
    """A stored plan has every default written out, so only another value shows that its author gave the key."""
    return key is not None and getattr(part, key) != type(part).model_fields[key].default


def _plain(value: object) -> object:
    return value.model_dump(mode="json", exclude_none=True) if isinstance(value, Model) else value
