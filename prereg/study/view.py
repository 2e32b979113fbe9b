"""The base of what the Python API returns: a result that shows itself, and can be pickled or kept as JSON."""

import json
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, Self, get_args

from pydantic import BaseModel, PrivateAttr, TypeAdapter
from pydantic_core import to_jsonable_python

from prereg.errors import InputError
from prereg.plan.model import Plan
from prereg.plan.text.canonical import canonical_data
from prereg.report.blocks.document import Block, Callout
from prereg.report.screens import without_commands
from prereg.result import Result

if TYPE_CHECKING:
    import pandas as pd

Screen = Callable[[], Iterable[Block]]
_BLOCKS = {kind.__name__: kind for kind in get_args(Block)}


class View(Result):
    """A result, with the screen that shows it. The screen is laid out only when it is wanted."""

    _screen: Screen = PrivateAttr(partial(list, ()))
    _plan: Plan | None = PrivateAttr(None)

    @classmethod
    def of(cls, result: BaseModel, screen: Screen, plan: Plan | None = None) -> Self:
        """A view of a result that has the same fields. `plan` is the one that gave it."""
        view = cls.model_construct(**dict(result)).showing(screen)
        view._plan = plan
        return view

    def showing(self, screen: Screen) -> Self:
        """Sets what is shown, and returns this view."""
        self._screen = screen
        return self

    @property
    def _its_plan(self) -> Plan:
        if self._plan is None:
            raise InputError.of("This JSON lacks the plan behind its results.", "Load what model_dump_json() wrote.")
        return self._plan

    def blocks(self, *, commands: bool = True) -> list[Block]:
        """What the command prints to standard output. A front end that has buttons wants it without `commands`."""
        return list(self._screen() if commands else without_commands(self._screen()))

    def remarks(self) -> tuple[str, ...]:
        """What the command prints to standard error."""
        return getattr(self, "notes", ())

    def to_frame(self) -> "pd.DataFrame":
        """The main table of the result, with nested fields in columns such as `estimate.median`."""
        return frame_of(self._rows())

    def model_dump_json(self, **options: Any) -> str:
        """What the command prints under `--json`, and under `shown` what `model_validate_json` needs to show it."""
        blocks = [(type(block).__name__, to_jsonable_python(block, fallback=list)) for block in self.blocks()]
        shown = {"blocks": blocks, "plan": self._plan and canonical_data(self._plan)}
        return json.dumps(
            json.loads(super().model_dump_json(**options)) | {"shown": shown}, indent=options.get("indent")
        )

    @classmethod
    def model_validate_json(cls, json_data: str | bytes | bytearray, **options: Any) -> Self:
        """The result that `model_dump_json` wrote."""
        fields = json.loads(json_data)
        shown = fields.pop("shown", {})
        view = super().model_validate_json(json.dumps(fields), **options)
        view._plan = Plan.model_validate(shown["plan"]) if shown.get("plan") else None
        blocks = [TypeAdapter(_BLOCKS[kind]).validate_python(block) for kind, block in shown.get("blocks", ())]
        return view.showing(partial(list, blocks))

    def __getstate__(self) -> dict[Any, Any]:
        # A screen that is still to be laid out may hold the whole record.
        self._screen = partial(list, self.blocks())
        return super().__getstate__()

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and isinstance(other, View) and self.model_dump() == other.model_dump()

    def _rows(self) -> list[dict[str, Any]]:
        return [self.model_dump()]

    def _in_full(self) -> list[Block]:
        return [*(Callout("caution", remark) for remark in self.remarks()), *self.blocks()]

    def __repr__(self) -> str:
        from prereg.report.render.console import as_shown

        return as_shown(self._in_full())

    __str__ = __repr__

    def _repr_html_(self) -> str:
        from prereg.report.render.html import to_fragment

        return to_fragment(self._in_full())


def frame_of(rows: list[dict[str, Any]]) -> "pd.DataFrame":
    """Nested fields become columns such as `estimate.median`."""
    import pandas as pd

    return pd.json_normalize(rows)
