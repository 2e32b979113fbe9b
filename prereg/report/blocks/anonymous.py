"""A document without its authors, for blind review."""

import re
from dataclasses import fields, is_dataclass, replace
from html import escape
from typing import Any, TypeVar

from prereg.plan.model import Plan
from prereg.report.blocks.document import Document
from prereg.report.blocks.svg import Panel
from prereg.report.blocks.text import Run

MASK = "[masked]"
Content = TypeVar("Content")


def anonymised(content: Content, plans: tuple[Plan, ...]) -> Content:
    """A document or named values, with no byline and with the plans' authors and lab standard masked in its text."""
    names = {name for plan in plans for name in plan.authors}
    names |= {name for plan in plans if plan.standard for name in (plan.standard.name, plan.extends) if name}
    names |= {escape(name, quote=False) for name in names}
    spelt = "|".join(re.escape(name) for name in sorted(names, key=len, reverse=True))
    masked: Content = _masked(content, re.compile(rf"(?<!\w)(?:{spelt})(?!\w)")) if names else content
    return masked


def _masked(value: Any, names: re.Pattern[str]) -> Any:
    if isinstance(value, str):
        return names.sub(MASK, value)
    if isinstance(value, Run):
        return value._replace(words=_masked(value.words, names))
    if isinstance(value, list | tuple):
        return tuple(_masked(each, names) for each in value)
    if isinstance(value, dict):
        return {key: _masked(each, names) for key, each in value.items()}
    if isinstance(value, Document) and value.byline:
        return _masked(replace(value, byline=""), names)
    if isinstance(value, Panel):
        body = re.sub(r"(?<=>)[^<]+", lambda shown: _masked(shown[0], names), value.body)
        return replace(value, alt=_masked(value.alt, names), body=body)
    if is_dataclass(value) and not isinstance(value, type):
        keys = (key.name for key in fields(value) if key.name not in ("tone", "kind", "anchor", "link"))
        return replace(value, **{key: _masked(getattr(value, key), names) for key in keys})
    return value
