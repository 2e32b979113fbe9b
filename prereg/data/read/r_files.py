"""R's .RData and .rds files. They are parsed as data: R is not started, and no function in them is run."""

import bz2
import gzip
import io
import lzma
import math
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import Any

import numpy as np

from prereg.data.read.grid import NamedColumns
from prereg.data.read.layout import MisfitError
from prereg.data.read.limits import MB, MOST_R_BYTES, check_size, too_large
from prereg.data.read.nested import as_json
from prereg.data.read.sheet import Cells, Raw
from prereg.data.read.words import Cell, Labelled, text_of
from prereg.errors import InputError
from prereg.table import moment_of

_PACKINGS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh": bz2, b"\xfd7zXZ\0": lzma}
_WORKSPACE_STARTS = (b"RDX2\n", b"RDX3\n", b"RDA2\n", b"RDA3\n")
_START = re.compile(rb"(RD[XA][23]\n)?(X\n\0\0\0|A\r?\n[23]\r?\n\d{6}\r?\n(131840|197888)\r?\n)")
_SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}
_LATIN1, _UTF8 = 1 << 2, 1 << 3


def is_r_file(data: bytes) -> bool:
    """Whether this is what R's `save` or `saveRDS` writes, compressed or not."""
    with suppress(OSError, EOFError, lzma.LZMAError):
        return bool(_START.match(_unpacked(data, 100)))
    return False


def _unpacked(data: bytes, most: int) -> bytes:
    for start, packing in _PACKINGS.items():
        if data.startswith(start):
            with packing.open(io.BytesIO(data)) as stream:
                return bytes(stream.read(most))
    return data[:most]


def r_grids(data: bytes, encoding: str | None) -> list[NamedColumns]:
    """Each data frame, titled with its name. Frames in a named list count too."""
    from prereg.data.read.r_parser import parse

    content = _unpacked(data, MOST_R_BYTES + 1)
    is_workspace = content.startswith(_WORKSPACE_STARTS)
    if len(content) > MOST_R_BYTES:
        raise too_large(f"{MOST_R_BYTES // MB} MB for an unpacked R file", "Save only the data frame, with saveRDS.")
    with warnings.catch_warnings(action="ignore"):
        parsed = parse(content, start=len(_WORKSPACE_STARTS[0]) * is_workspace)
    stated = parsed.extra.encoding
    reader = _Objects(encoding or "utf-8" if stated in (None, "unknown", "ANSI_X3.4-1968") else stated)
    objects = reader.pairs(parsed.object) if is_workspace else {"": parsed.object}
    grids = [grid for name, found in objects.items() for grid in reader.frames(name, found)]
    if not grids:
        raise MisfitError.of("This R file holds no data frame.", "Save the data as one, with saveRDS.")
    return grids


class _Objects:
    """Reads the library's tree of R objects. Its own conversion takes every column, and fails on unusual ones."""

    def __init__(self, encoding: str) -> None:
        self.encoding = encoding

    def pairs(self, pairlist: Any) -> dict[str, Any]:
        """The entries of a pairlist, which is how R stores both a workspace and an object's attributes."""
        found = {}
        while pairlist is not None and pairlist.info.type.name == "LIST":
            symbol = pairlist.tag.referenced_object or pairlist.tag
            found[str(self._text(symbol.value))], pairlist = pairlist.value
        return found

    def frames(self, title: str, found: Any, *, in_list: bool = False) -> Iterator[NamedColumns]:
        """The object if it is a data frame, or else the frames directly inside a plain list."""
        if found.info.type.name != "VEC":
            return
        names, classes = [text_of(name) for name in self._attribute(found, "names")], self._attribute(found, "class")
        if "data.frame" in classes and names:
            columns = found.value
            rows = self._attribute(found, "row.names")
            # Automatic row names are stored as NA and minus their number.
            length = abs(rows[1]) if len(rows) == 2 and rows[0] is None else len(rows)
            check_size(length, 1)
            labels = [text_of(next(iter(self._attribute(column, "label")), "")) for column in columns]
            yield NamedColumns(
                names, length, lambda place: self._column(columns[place], length), title=title or None, labels=labels
            )
        elif not classes and not in_list:
            for name, item in zip(names, found.value, strict=False):
                yield from self.frames(f"{title}${name}" if title else name, item, in_list=True)

    def _column(self, vector: Any, length: int) -> Raw:
        classes = self._attribute(vector, "class")
        if not classes and vector.info.type.name == "REAL" and len(vector.value) == length:
            return np.where(np.isnan(vector.value), np.nan, vector.value)  # NumPy would warn of the NaN that NA is.
        values = self._values(vector)
        if "integer64" in classes:
            values = [None if whole == -(2**63) else whole for whole in vector.value.view(np.int64).tolist()]
        if len(values) != length or {"data.frame", "POSIXlt"} & set(classes):
            raise InputError.of("A declared column is a matrix or a list of parts.", "Save it as plain columns.")
        if vector.info.type.name == "VEC":
            values = [as_json(value) if isinstance(value, list) else value for value in values]
        cells = Cells.of(values)
        return Cells([self._cell(value, vector, classes) for value in cells.distinct], cells.codes)

    def _cell(self, value: Any, vector: Any, classes: list[Any]) -> Cell:
        if value is None or not classes:
            return value
        attributes = self.pairs(vector.attributes)
        if "factor" in classes:
            return self._text(attributes["levels"].value[value - 1])
        with suppress(OverflowError):
            if "Date" in classes:
                return date(1970, 1, 1) + timedelta(days=value)
            if "POSIXct" in classes:
                return moment_of(value)
            if "difftime" in classes:  # R picks the unit by the values, so two files may differ in it.
                return timedelta(seconds=value * _SECONDS[self._values(attributes["units"])[0]])
        if "haven_labelled" in classes:
            low, high = self._attribute(vector, "na_range") or (None, None)
            if value in self._attribute(vector, "na_values") or (low is not None and low <= value <= high):
                return None
            if value in (codes := self._attribute(vector, "labels")):
                return Labelled(value, self._attribute(attributes["labels"], "names")[codes.index(value)])
        return value

    def _attribute(self, found: Any, name: str) -> list[Any]:
        attribute = self.pairs(found.attributes).get(name)
        return self._values(attribute) if attribute is not None else []

    def _values(self, vector: Any) -> list[Any]:
        """A vector's elements, with `None` for NA. An element of a list is a list, unless it has a single value."""
        kind = vector.info.type.name
        if kind == "STR":
            distinct = {id(item): item for item in vector.value}
            texts = {key: self._text(item) for key, item in distinct.items()}
            return list(map(texts.__getitem__, map(id, vector.value)))
        if kind == "VEC":
            return [items[0] if len(items) == 1 else items or None for items in map(self._values, vector.value)]
        values = vector.value.tolist() if kind in ("LGL", "INT", "REAL") else []
        return [None if value is None or math.isnan(value) else value for value in values]

    def _text(self, characters: Any) -> str | None:
        if characters.value is None:
            return None
        marks = characters.info.gp
        return str(
            characters.value.decode("utf-8" if marks & _UTF8 else "cp1252" if marks & _LATIN1 else self.encoding)
        )
