"""A hypothesis whose test is short for several, such as every term of an ANOVA, becomes one hypothesis for each."""

from copy import deepcopy
from typing import Any

from pydantic import ValidationError

from prereg.errors import InputError
from prereg.keys.base import KeyPath
from prereg.plan.model import Plan
from prereg.plan.text.located_errors import ParsedFile
from prereg.plan.text.validation_errors import mistakes


def spell_out(source: ParsedFile, plan: Plan) -> Plan:
    """Rewrites the `source` that `plan` was read from, and gives the plan that it then holds."""
    entries: list[dict[str, Any]] = []
    origins: list[int] = []
    ids: dict[str, list[str]] = {}
    for position, (hypothesis, entry) in enumerate(zip(plan.hypotheses, source.data["hypotheses"], strict=True)):
        own = []
        for name, test in hypothesis.test.separately():
            keys = {"id": f"{hypothesis.id} {name}", "test": test.model_dump(mode="json", exclude_none=True)}
            own.append(deepcopy(entry) | keys | ({"claim": f"{hypothesis.claim} ({name})"} if hypothesis.claim else {}))
            ids.setdefault(hypothesis.id, []).append(own[-1]["id"])
        entries += own or [entry]
        origins += [position] * (len(own) or 1)
    if not ids:
        return plan
    source.data["hypotheses"] = entries
    source.lines = {moved: line for path, line in source.lines.items() for moved in _moved(path, origins)}
    families = [(family, "hypotheses") for family in source.data.get("corrections") or ()]
    for holder, key in [(source.data["stopping"], "monitor"), *families]:
        if holder.get(key):
            holder[key] = [each for name in holder[key] for each in ids.get(name, [name])]
    try:
        return Plan.model_validate(source.data)
    except ValidationError as error:  # The ids may now be too long or too many, or may repeat.
        raise InputError(*map(source.locate, mistakes(error, source.data, Plan))) from None


def _moved(path: KeyPath, origins: list[int]) -> list[KeyPath]:
    """Where a key of the file now is, so that faults keep their lines."""
    if len(path) < 2 or path[0] != "hypotheses":
        return [path]
    return [("hypotheses", position, *path[2:]) for position, origin in enumerate(origins) if origin == path[1]]
