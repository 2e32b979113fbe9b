"""Whose data are dated before the lock (docs/record-format.md, "Data before the lock")."""

from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np

from prereg.plan.columns import DataSpec
from prereg.record.format.column_versions import stored_names
from prereg.record.format.record import Record
from prereg.record.format.rows import distinct, without
from prereg.table import Column, Floats, Ints, Mask, people_in

_DAY = 86_400
_WESTMOST_ZONE = 12 * 3600


def newly_early(record: Record, at: int, people: Ints) -> Ints:
    """Those of `people` who are dated before the lock, and whom no earlier run listed as such."""
    listed = [record.people(entry.early) for number, entry in record.runs() if number < at]
    return without(early_people(record, at, people), distinct(*listed))


def early_people(record: Record, at: int, people: Ints) -> Ints:
    """Which of these have a time of collection that lies before the lock, by the lock's column or the present one."""
    versions, found = record.data_specs, []
    for data in {id(plan): plan.data for plan in (record.versions[0], record.plan_at(at))}.values():
        if data.collected_at:
            rows = record.log(None).rows(at, people)
            if times := rows.columns.get(stored_names(versions, data, None)[data.collected_at]):
                found.append(people_in(rows.person[_is_before(times, data, record.entry(1).at)]))
    return distinct(*found)


def _is_before(times: Column, data: DataSpec, lock: datetime) -> Mask:
    """A time that gives only the day, or the minute, may stand for any moment in it."""
    if not times.zoned:
        return _ends(times.values, times.values % _DAY == 0) + _WESTMOST_ZONE <= lock.timestamp()
    before = _ends(times.values, False) <= lock.timestamp()
    if data.timezone:
        midnight = lock.astimezone(ZoneInfo(data.timezone)).replace(hour=0, minute=0, second=0)
        before &= times.values != midnight.timestamp()
    return before


def _ends(times: Floats, is_day: Mask | bool) -> Floats:
    return np.floor(times) + np.where(is_day, _DAY, np.where(times % 60 == 0, 60, 1))
