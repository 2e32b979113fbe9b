"""The further tables that a test gives, as a journal sets them."""

import math
from collections.abc import Iterator, Sequence

from prereg.methods.base import Listing
from prereg.methods.shared.factors import INTERVAL
from prereg.report.blocks import numbers
from prereg.report.blocks.document import Row, Table
from prereg.report.blocks.text import Words, em, text
from prereg.report.documents.reported import Reported
from prereg.words import capitalized, counted, sentences

MOST_LISTED = 200
ADAPTED = "Where the plan stated no prior, a registered default was scaled to the data."


def listing_table(found: Reported, listing: Listing) -> Table:
    """With both ends of an interval in one column."""
    names, header = found.names, list[Words]()
    for name in listing.header:
        is_unnamed_factor = name in listing.log_bayes_factors and "BF" not in name and "Bayes" not in name
        header.append(em(name) if name == "p" else f"BF ({name.lower()})" if is_unnamed_factor else names.heading(name))
    rows = [
        list(listing_cells([names.cell(cell) if isinstance(cell, str) else cell for cell in row], listing))
        for row in listing.rows[:MOST_LISTED]
    ]
    is_number = [not any(isinstance(row[at], str) for row in listing.rows) for at in range(len(header))]
    for at in reversed(range(len(header))):
        if listing.header[at : at + 2] == INTERVAL[1:]:
            header[at : at + 2] = ["95% CrI" if INTERVAL[0] in listing.header else "95% interval"]
            del is_number[at + 1]
            for row in rows:
                lower, upper = row[at : at + 2]
                row[at : at + 2] = [lower if lower == upper == numbers.NONE else text("[", lower, ", ", upper, "]")]
    header = ["Posterior median" if name == INTERVAL[0] else name for name in header]
    for row in rows if found.formula or (names.columns and header[0] == "Term") else ():
        row[0] = capitalized(row[0]) if isinstance(row[0], str) else row[0]
    rest = len(listing.rows) - len(rows)
    note = sentences(
        "95% CrI" in header and "CrI = credible interval.",
        found.formula and found.hypothesis.side and "No prior is restricted by the predicted direction here.",
        found.formula and "Prior" in header and "by default" in found.model[-1] and ADAPTED,
        rest and f"{counted(rest, 'further row')} can be found in the JSON report.",
    )
    caption = f"{found.id}: {names.within(listing.title).rstrip('.')}."
    numeric = [at for at, numeric in enumerate(is_number) if numeric]
    return Table(caption, header, [Row(row) for row in rows], figures=numeric, note=note)


def listing_cells(row: Sequence[str | float | None], listing: Listing) -> Iterator[Words]:
    """Counts stay whole. In a row with an interval the other numbers share their decimals, if that shows them."""
    pairs = list(zip(listing.header, row, strict=True))
    plain = [value for name, value in pairs if isinstance(value, float) and name not in listing.log_bayes_factors]
    largest = max((abs(value) for value in plain if math.isfinite(value) and not value.is_integer()), default=0)
    is_shared = 1e-4 < largest < 1e9 and any(name.startswith("95%") for name in listing.header)
    decimals = max(0, 2 - math.floor(math.log10(largest))) if is_shared else None
    for name, value in pairs:
        if value is None or isinstance(value, str):
            yield value or numbers.NONE
        elif name in listing.log_bayes_factors:
            yield numbers.factor(value)
        elif name == "p":
            yield str(numbers.p_value(value)).removeprefix("p ").removeprefix("= ")
        elif decimals is not None and name in INTERVAL and abs(value) < 1e9:
            yield numbers.fixed(value, decimals)
        elif float(value).is_integer() and abs(value) < 1e9:
            yield numbers.fixed(value, 0)
        elif decimals is not None and 10.0**-decimals <= abs(value) < 1e9:
            yield numbers.fixed(value, decimals)
        else:
            yield numbers.number(value)
