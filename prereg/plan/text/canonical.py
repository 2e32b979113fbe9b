"""The bytes that a plan's hash is taken of: RFC 8785 JSON, with every default written out and unset keys absent."""

import hashlib
import json
from typing import Any

import rfc8785

from prereg.errors import InputError
from prereg.plan.model import Plan
from prereg.plan.standard import Standard
from prereg.plan.text.located_errors import ParsedFile, checked_plan
from prereg.plan.text.yaml_tree import MOST_DEPTH, UNPRINTABLE, Node, tidy

MOST_CANONICAL_BYTES = 20_000_000


def canonical_bytes(plan: Plan | Standard) -> bytes:
    """The bytes that are stored and hashed."""
    return rfc8785.dumps(canonical_data(plan))


def canonical_data(plan: Plan | Standard) -> dict[str, Any]:
    """The canonical form as dicts and lists."""
    data: dict[str, Any] = _tidied(plan.model_dump(mode="json", exclude_none=True))
    return data


def plan_hash(plan: Plan) -> str:
    """The SHA-256 of the plan's canonical form, in hex."""
    return hashlib.sha256(canonical_bytes(plan)).hexdigest()


def standard_hash(standard: Standard) -> str:
    """The SHA-256 of the standard's canonical form, in hex."""
    return hashlib.sha256(canonical_bytes(standard)).hexdigest()


def plan_from_canonical(content: bytes) -> Plan:
    """Reads a stored plan. Any other spelling of it is refused, so that one plan has one hash."""
    mend = "Use the file that prereg wrote."
    try:
        data = json.loads(content.decode()) if len(content) <= MOST_CANONICAL_BYTES else None
    except (ValueError, RecursionError):
        data = None
    if not isinstance(data, dict) or not _is_plain(data, 0):
        raise InputError.of("This is not a plan in canonical form.", mend)
    plan = checked_plan(ParsedFile("", Node.of(data, line=0), Plan))
    if canonical_bytes(plan) != content:
        raise InputError.of("This plan is not in canonical form.", mend)
    return plan


def _tidied(value: Any) -> Any:
    if isinstance(value, dict):
        return {tidy(key): _tidied(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_tidied(inner) for inner in value]
    return tidy(value) if isinstance(value, str) else value


def _is_plain(value: object, depth: int) -> bool:
    if isinstance(value, dict | list):
        inner = [*value, *value.values()] if isinstance(value, dict) else value
        return depth <= MOST_DEPTH and all(_is_plain(each, depth + 1) for each in inner)
    return not isinstance(value, str) or not UNPRINTABLE.search(value)
