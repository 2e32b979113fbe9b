"""Files and data frames to typed tables.

Each format is opened as a `Grid` of untyped cells. The plan's columns then say which row is the header (`layout`), and
what each cell means (`convert`), in the same way for every format, so the same data in any form give the same arrays.
"""

import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from prereg.data.read.account import FileAccount, notes_on
from prereg.data.read.allotment import allot
from prereg.data.read.assemble import assemble
from prereg.data.read.folders import read_sheets
from prereg.data.read.sources import Origin, Source, Unread
from prereg.data.read.template_rows import NOBODY_RECORDED, Recorded
from prereg.errors import InputError
from prereg.plan.columns import DataSpec, TableSpec
from prereg.progress import OnProgress
from prereg.table import Dataset, Table

__all__ = ["Recorded", "Source", "Supplied", "read_dataset"]


@dataclass(frozen=True)
class Supplied:
    """The data in the order supplied, and what a user should hear of anything that was passed over."""

    dataset: Dataset
    notes: tuple[str, ...]
    files: tuple[FileAccount, ...]
    made_up: bool
    """Whether `simulate` wrote these data. A mix with others is refused."""


def read_dataset(
    spec: DataSpec,
    sources: Sequence[Source],
    tables: Mapping[str, Sequence[Source]] | None = None,
    progress: OnProgress | None = None,
    recorded: Recorded = NOBODY_RECORDED,
) -> Supplied:
    """Reads files, folders or data frames.

    A further table comes from `tables`, or else from those `sources` that match its `files` pattern. `progress` is
    told how many files are done, and of how many.
    """
    unread: Unread = defaultdict(list)
    main, further = allot(spec, sources, tables or {}, unread)
    total, done = len(main) + sum(map(len, further.values())), count(1)
    files = [FileAccount.unread(name, why) for why, names in unread.items() for name in names]
    notes = notes_on(files)
    made_up: list[str] = []
    real: list[str] = []

    def read(name: str | None, table: TableSpec, origins: Sequence[Origin]) -> Table:
        ids = spec.participant_columns if spec.participant in table.columns else ()
        known = NOBODY_RECORDED if name else recorded
        sheets = read_sheets(table, origins, ids, known, lambda: progress(next(done), total) if progress else None)
        made_up.extend(sheet.name for sheet in sheets if sheet.made_up)
        # A lookup table, such as a list of items, may be real beside made-up participants.
        real.extend(sheet.name for sheet in sheets if sheet.made_up < len(sheet.rows) and name is None)
        if made_up and real:
            cause = f"This holds made-up data, which would be mixed with the rows of {real[0]} that are not."
            raise InputError.of(cause, "Keep made-up data apart from real ones.", file=made_up[0])
        found, accounts = assemble(spec, table, sheets, notes)
        files.extend(account.model_copy(update={"table": name}) if name else account for account in accounts)
        return found

    dataset = Dataset(
        read(None, spec, main), {name: read(name, spec.tables[name], origins) for name, origins in further.items()}
    )
    if arrow := sys.modules.get("pyarrow"):
        arrow.default_memory_pool().release_unused()  # It would hold on to the parsed text.
    return Supplied(dataset, tuple(notes), tuple(files), bool(made_up))
