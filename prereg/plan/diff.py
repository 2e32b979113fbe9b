"""What differs between two plans, key by key. Two plans with different hashes always differ in something."""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel, JsonValue, ValidationError

from prereg.keys.base import WORDING_KEYS, Model
from prereg.plan.alignment import align
from prereg.plan.columns import READING_KEYS, ColumnSpec, TableSpec
from prereg.plan.hypothesis import Branch, Hypothesis
from prereg.plan.model import Plan
from prereg.plan.stopping import Fixed, Open, Sequential
from prereg.plan.text.canonical import canonical_data, standard_hash
from prereg.plan.text.expected_keys import Expected, expect, expected_at, keys_of
from prereg.steps.base import shown

Kind = Literal["wording", "reading", "analysis"]
Trail = tuple[str, ...]
Difference = tuple[Trail, Any, Any, Kind]

# The design analysis bears on no result. A standard and shared steps do so through their copies, which are compared.
_WITHOUT_EFFECT = WORDING_KEYS | {"id", "design_analysis", "extends", "standard", "shared_steps"}
_WITHOUT_EFFECT |= {"labels", "demographics", "descriptives", "figures", "reliability"}
_DECIDING_KEYS = ("h1", "h0", "direction", "evidence", "aim", "decide", "only_if", "after")
_ORDER = "(order)"


class Change(Model):
    """One difference between two versions of a plan."""

    path: str
    """Where, as in hypotheses.H1.h1.scale. An entry of a list goes by its id, or else by its number from 1."""
    before: JsonValue
    """The old value; null where there was none."""
    after: JsonValue
    """The new value; null where there is none."""
    kind: Kind
    """Whether it changes only the wording, how files are read, or the analysis."""
    hypotheses: tuple[str, ...]
    """The hypotheses whose results it can affect, also by moving the stop; for wording, the one that it is in."""

    def describe(self) -> str:
        before, after = _said(self.before), _said(self.after)
        if self.before is None or self.after is None:
            return f"{self.path} was added: {after}" if self.before is None else f"{self.path} was removed: {before}"
        return f"{self.path} changed from {before} to {after}"


def diff_plans(old: Plan, new: Plan) -> tuple[Change, ...]:
    """A default that only follows an edited key, as the default robustness priors follow h1, is not listed."""
    before, after = _outline(old), _outline(new)
    _drop_inherited(old, new, before, after)
    reach = _Reach(old, new)
    return tuple(
        Change(path=".".join(trail), before=was, after=now, kind=kind, hypotheses=reach.of(trail, kind))
        for trail, was, now, kind in _differences((), before, after, expect(Plan), "analysis")
    )


def _outline(plan: Plan) -> dict[str, Any]:
    data = canonical_data(plan)
    if standard := plan.standard:
        data["standard"] = f"{standard.label}, hash {standard_hash(standard)}"
    return data


def _drop_inherited(old: Plan, new: Plan, before: dict[str, Any], after: dict[str, Any]) -> None:
    """Defaults that come from elsewhere in the plan, where both versions have them."""
    later = {hypothesis["id"]: hypothesis for hypothesis in after["hypotheses"]}
    for was in before["hypotheses"]:
        now = later.get(was["id"])
        if now and all(
            own.get("evidence") in (None, plan.get("evidence")) for own, plan in ((was, before), (now, after))
        ):
            was.pop("evidence", None)
            now.pop("evidence", None)
        if now and (stated := _stated_branches(was)) and (stated_now := _stated_branches(now)):
            was["instead"], now["instead"] = stated, stated_now
    if _monitors_by_default(old) and _monitors_by_default(new):
        del before["stopping"]["monitor"], after["stopping"]["monitor"]


def _stated_branches(hypothesis: dict[str, Any]) -> list[dict[str, Any]] | None:
    """Its branches without their h0 and robustness priors, if it has any and all those are the defaults."""

    def stated(keys: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in keys.items() if key not in ("h0", "robustness")}

    if not (branches := [stated(branch) for branch in hypothesis.get("instead", ())]):
        return None
    try:
        filled = Hypothesis.model_validate(stated(hypothesis) | {"instead": branches})
    except ValidationError:
        return None
    return branches if filled.model_dump(mode="json", exclude_none=True)["instead"] == hypothesis["instead"] else None


def _monitors_by_default(plan: Plan) -> bool:
    usual = tuple(hypothesis.id for hypothesis in plan.monitored_by_default)
    return isinstance(plan.stopping, Sequential) and plan.stopping.monitor == usual


def _differences(trail: Trail, was: Any, now: Any, expected: Expected, kind: Kind) -> Iterator[Difference]:
    if was == now:
        return
    model = expected.model_for(was)
    if model and model is expected.model_for(now):
        yield from _by_key(trail, was, now, model, kind)
    elif expected.named and isinstance(was, dict) and isinstance(now, dict):
        for name in sorted(was | now):
            yield from _differences((*trail, name), was.get(name), now.get(name), expected.named, kind)
    elif (entry := expected.entry) and entry.models == [Branch] and was and now and len(was) == len(now):
        for number, pair in enumerate(zip(was, now, strict=True), start=1):
            yield from _differences((*trail, str(number)), *pair, entry, kind)
    elif (entry := expected.entry) and (entry.tag or entry.models == [Hypothesis]) and None not in (was, now):
        yield from _by_entry(trail, was, now, entry, kind)
    else:
        yield trail, was, now, kind


def _by_key(trail: Trail, was: Any, now: Any, model: type[BaseModel], kind: Kind) -> Iterator[Difference]:
    for key in keys_of(model):
        if was.get(key) == now.get(key) or (_is_default(model, was, key) and _is_default(model, now, key)):
            continue
        own = kind
        if key in _WITHOUT_EFFECT or (key == "alternatives" and _unreasoned(was[key]) == _unreasoned(now[key])):
            own = "wording"
        elif key in READING_KEYS and issubclass(model, ColumnSpec | TableSpec):
            own = "reading"
        yield from _differences((*trail, key), was.get(key), now.get(key), expected_at(model, key), own)


def _is_default(model: type[BaseModel], data: dict[str, Any], key: str) -> bool:
    """Whether the model would write this value out by itself."""
    if model is Plan or keys_of(model)[key].is_required():
        return False
    try:
        filled = model.model_validate({other: value for other, value in data.items() if other != key})
    except ValidationError:
        return False
    return bool(filled.model_dump(mode="json", exclude_none=True).get(key) == data.get(key))


def _unreasoned(alternatives: list[Any]) -> list[Any]:
    return [each | {"reason": None} if isinstance(each, dict) else each for each in alternatives]


def _by_entry(trail: Trail, was: list[Any], now: list[Any], expected: Expected, kind: Kind) -> Iterator[Difference]:
    old_names, new_names = ([each.get("id", str(at)) for at, each in enumerate(side, start=1)] for side in (was, now))
    if expected.tag:
        pairs = align(was, now, expected.tag)
    else:
        pairs = {at: new_names.index(name) for at, name in enumerate(old_names) if name in new_names}
    for at, entry in enumerate(was):
        if at not in pairs:
            yield (*trail, old_names[at]), entry, None, kind
    origins = {to: at for at, to in pairs.items()}
    for to, entry in enumerate(now):
        earlier = was[origins[to]] if to in origins else None
        yield from _differences((*trail, new_names[to]), earlier, entry, expected, kind)
    if list(origins) != sorted(origins):
        # Entries keep their old names here, so that the two lists can be compared.
        order = [old_names[at] for at in pairs], [old_names[origins[to]] for to in sorted(origins)]
        yield (*trail, _ORDER), *order, kind if expected.tag else "wording"


class _Reach:
    """Which hypotheses a change can affect."""

    def __init__(self, *plans: Plan) -> None:
        self.plans = plans
        self.hypotheses = [hypothesis for plan in plans for hypothesis in plan.hypotheses]
        self.ids = tuple(dict.fromkeys(hypothesis.id for hypothesis in self.hypotheses))

    def of(self, trail: Trail, kind: Kind) -> tuple[str, ...]:
        own = trail[1:2] if trail[0] == "hypotheses" and trail[1] in self.ids else ()
        if kind == "wording":
            return own
        if trail[0] == "evidence":
            inheriting = {each.id for plan in self.plans for each in plan.hypotheses if each.evidence == plan.evidence}
            return self._through(inheriting, "evidence")
        if trail[0] == "corrections":
            families = (family for plan in self.plans for family in plan.corrections or ())
            return self._through({name for family in families for name in family.hypotheses}, "decide")
        return self._through(set(own), "".join(trail[2:3])) if own else self.ids

    def _through(self, changed: set[str], key: str) -> tuple[str, ...]:
        """`key` is that of the hypothesis which changed; it is empty where all of it came or went."""
        if key not in ("robustness", "rough_maximum", "requires", "prior_odds", "probabilities"):
            while more := self._resting_on(changed) - changed:
                changed |= more
            required = {each.id for each in self.hypotheses if changed.intersection(each.requires)}
        else:
            required = set()
        if any(_moves_the_stop(plan, changed, key) for plan in self.plans):
            return self.ids
        return tuple(name for name in self.ids if name in changed | required)

    def _resting_on(self, changed: set[str]) -> set[str]:
        """The hypotheses that pool one of these, wait on one, or are corrected together with one."""
        found = set()
        for plan in self.plans:
            for each in plan.hypotheses:
                family = plan.family_of(each.id)
                if changed & {each.test.pools, *plan.waits_on(each), *(family.hypotheses if family else ())}:
                    found.add(each.id)
        return found


def _moves_the_stop(plan: Plan, changed: set[str], key: str) -> bool:
    stopping = plan.stopping
    if isinstance(stopping, Open) or not changed.intersection(hypothesis.id for hypothesis in plan.monitored):
        return False
    if isinstance(stopping, Fixed) and stopping.counted == "after_steps" and stopping.count != "per_group":
        return False
    if isinstance(stopping, Sequential) and key in ("robustness", "rough_maximum"):
        return stopping.robust
    weighs = isinstance(stopping, Sequential) and key in _DECIDING_KEYS
    return weighs or key in ("", "steps", "test", "role", "instead", "per_split")


def _said(value: Any) -> str:
    return f"“{value}”" if isinstance(value, str) else shown(_without_empties(value))


def _without_empties(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_empties(inner) for key, inner in value.items() if inner not in ([], {})}
    return [_without_empties(inner) for inner in value] if isinstance(value, list) else value
