"""R's `write.table` starts each row with its name, and gives that column no header. Every header then stands one
column to the left of its values."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise

from prereg.data.read.layout import SAMPLE_ROWS, Layout
from prereg.errors import InputError
from prereg.plan.columns import TableSpec


def with_row_names(layout: Layout, below: Iterator[Sequence[str]], spec: TableSpec, *, quoted: bool) -> Layout:
    """The layout, moved past the row names if the file has them.

    `below` are the rows under the header. `quoted` says that the first and the header start with a quote, as R's do.
    """
    by_header = [name for name in layout.positions if isinstance(spec.columns[name].source, str)]
    named = len(layout.header) - (not layout.header[-1]) if layout.header else 0
    if spec.row_names is False or not by_header or not layout.header[0]:
        return layout
    rows = []
    for row in islice(filter(any, below), SAMPLE_ROWS):
        if len(row) != named + 1:
            return layout
        rows.append(row)
    if not rows:
        return layout
    names = [row[0] for row in rows]
    counts_up = all(name.isdecimal() for name in names) and all(
        (len(one), one) < (len(other), other) for one, other in pairwise(names)
    )
    overflows = any(row[-1] for row in rows)
    if len(layout.header) > named:
        # The header ends with a delimiter, or a spreadsheet has filled it up to the width of the rows.
        possible, certain = counts_up and len(rows) > 1 and all(row[-1] for row in rows), False
    else:
        possible = len(set(names)) == len(names) and (quoted or overflows or (counts_up and len(rows) > 1))
        certain = possible and quoted and (counts_up or overflows)
    if spec.row_names or certain:
        moved = {name: layout.positions[name] + 1 for name in by_header}
        return replace(layout, positions={**layout.positions, **moved}, width=named + 1, header=["", *layout.header])
    if possible:
        cause = f"The rows have {named + 1} cells, but there are {named} headers. The first cell may be a row's name."
        mend = "Set row_names: true if R wrote the file, or row_names: false if the first header is the first cell's."
        raise InputError.of(cause, mend, place=f"row {layout.start + 1}")
    return layout
