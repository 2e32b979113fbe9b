"""PCIbex names its columns in comments, and names them anew wherever a trial logs other ones."""

import re

from prereg.data.read.limits import check_size

_NAME = re.compile(rb"# (\d{1,4})\. (.+?)\.?\s*")
_ANNOUNCEMENT = b"# Columns below this comment are as follows"


def with_header(text: bytes) -> bytes | None:
    """The results under one header, which takes the place of the first comment. `None` for any other file.

    Lines keep their numbers. PCIbex writes a comma inside a value as %2C, so each comma ends a cell.
    """
    if not text.startswith(b"#") or _ANNOUNCEMENT not in text[:100_000]:
        return None
    lines = text.splitlines()
    announced: dict[int, bytes] = {}
    places: dict[bytes, int] = {}
    rows: dict[int, dict[int, bytes]] = {}
    for at, line in enumerate(lines):
        if found := _NAME.fullmatch(line):
            announced[int(found[1])] = found[2]
        elif line and not line.startswith(b"#"):
            row = rows[at] = {}
            for number, cell in enumerate(line.split(b","), start=1):
                name = announced.get(number, b"")
                if not name or places.get(name) in row:
                    name += b" %d" % number
                row[places.setdefault(name, len(places))] = cell
    check_size(len(rows), len(places))
    for at, row in rows.items():
        lines[at] = b",".join(_quoted(row.get(place, b"")) for place in range(len(places)))
    return b"\n".join([b",".join(map(_quoted, places)), *lines[1:], b""])


def _quoted(cell: bytes) -> bytes:
    return b'"%s"' % cell.replace(b'"', b'""') if b'"' in cell or b"," in cell else cell
