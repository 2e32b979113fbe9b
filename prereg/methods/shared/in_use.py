"""The last look, the result, the multiverse and the pictures all ask for the statistic of the same table."""

import hashlib
from collections.abc import Callable, Collection
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

from prereg.evidence.statistic import Statistic
from prereg.methods.base import StatisticalTest
from prereg.table import Table

S = TypeVar("S", bound=Statistic)
_IN_USE: WeakValueDictionary[bytes, Any] = WeakValueDictionary()


def once(test: StatisticalTest, table: Table, named: Collection[str], reduce: Callable[[], S]) -> S:
    """The same statistic, with all that it has worked out, while it is in use. Only `named` columns' levels matter."""
    digest = hashlib.sha256(f"{test.model_dump_json()}{table.participant}".encode() + table.person.tobytes())
    for name, column in sorted(table.columns.items()):
        digest.update(repr((name, column.kind, name in named and column.levels)).encode() + column.values.tobytes())
    if (found := _IN_USE.get(digest.digest())) is None:
        found = _IN_USE[digest.digest()] = reduce()
    return cast(S, found)
