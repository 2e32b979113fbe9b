"""The demographics, tables, figures and reliabilities that a plan registers, and each test's own descriptives."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from prereg.analysis.descriptives import Cell, Characteristic, Descriptives, Design
from prereg.analysis.exhibits import Descriptive, Exhibits
from prereg.analysis.reliability import Reliability
from prereg.methods.pictures import Counts, Groups
from prereg.plan.model import Plan
from prereg.plan.presentation import Means
from prereg.report.blocks import numbers
from prereg.report.blocks.document import Band, Block, Figure, Paragraph, Row, Table
from prereg.report.blocks.labels import Labels, as_heading, name_and_unit
from prereg.report.blocks.text import Text, Words, em, join, listing_of, sentences, text
from prereg.report.charts.means import MOST_ACROSS, MOST_LINES, Point, means_panel
from prereg.report.documents.means import mean_and_sd
from prereg.report.documents.reported import Reported
from prereg.words import capitalized, counted, listed, sentence

MOST_ANSWERS = 8
MOST_ROWS = 100
MOST_GROUPS = 5


def demographics_table(found: Sequence[Characteristic], plan: Plan) -> Iterator[Table]:
    """A column for each group and one for everyone; with many groups, a band for each."""
    if not found or not plan.demographics:
        return
    labels, by = Labels.of(plan), plan.demographics.by or ""
    groups = [*dict.fromkeys(each.group for each in found if each.group is not None), None]
    sizes = {each.group: each.n for each in found}

    def heading(group: str | None) -> Text:
        name = "All" if group is None else as_heading(labels.level(by, group))
        return text(name, " (", em("n"), f" = {sizes[group]:,})")

    def rows(shown: Sequence[str | None]) -> Iterator[Row]:
        for column, entries in groupby(found, lambda each: each.column):
            alike = list(entries)
            among = [each.numbers for each in alike if each.numbers]
            of_group = {each.group: _characteristic(each, among, labels) for each in alike}
            for line in of_group[None]:
                name = join(", " if among else ": ", (capitalized(labels.column(column)), line))
                yield Row(
                    [name, *(of_group[group].get(line, "0" if line == "missing" else numbers.NONE) for group in shown)]
                )

    varying = [labels.column(each.column) for each in found if each.varying and each.group is None]
    note = f"Where a participant's rows differ in {listed(varying, 'or')}, the first value counts." if varying else ""
    caption = f"Characteristics of the {plan.unit.many} in the analysis."
    if len(groups) <= MOST_GROUPS:
        header: list[Words] = ["Characteristic", *map(heading, groups)]
        yield Table(caption, header, list(rows(groups)), figures=range(1, len(header)), note=note)
    else:
        banded: list[Row | Band] = []
        for group in groups:
            banded += [Band(heading(group)), *rows([group])]
        yield Table(caption, ["Characteristic", "Value"], banded, figures=(1,), note=note)


def demographics_sentence(found: Sequence[Characteristic], plan: Plan) -> Text:
    """Everyone's demographics, as a paper gives them."""
    labels, means, shares = Labels.of(plan), [], []
    for each in found:
        name = labels.column(each.column)
        if each.group is None and each.numbers:
            among = [one.numbers for one in found if one.column == each.column and one.numbers]
            mean, sd = mean_and_sd(each.numbers, among)
            name, unit = name_and_unit(name)
            means.append(text(f"a mean {name} of ", mean, unit, " (", em("SD"), " = ", sd, ")"))
        elif each.group is None and each.counts and len(each.counts) <= MOST_GROUPS:
            counts = {labels.level(each.column, level): n for level, n in each.counts.items()}
            counts |= {"missing": each.missing} if each.missing else {}
            parts = [text(f"{numbers.percent(n / each.n)} {at} (", em("n"), f" = {n:,})") for at, n in counts.items()]
            shares.append(text(f"By {name}, the sample was ", listing_of(parts), "."))
    return sentences(text("The analysed sample had ", listing_of(means), ".") if means else None, *shares)


def _characteristic(found: Characteristic, among: Sequence[Descriptive], labels: Labels) -> dict[Words, Words]:
    """Each line's name and value."""
    lines: dict[Words, Words] = {}
    if values := found.numbers:
        mean, sd = mean_and_sd(values, among)
        lines[text(em("M"), " (", em("SD"), ")")] = text(mean, " (", sd, ")")
        lines["range"] = text(numbers.number(values.smallest, 4), " to ", numbers.number(values.largest, 4))
    for level, count in (found.counts or {}).items():
        lines[labels.level(found.column, level)] = f"{count:,} ({numbers.percent(count / max(found.n, 1))})"
    if not lines and found.missing < found.n:
        lines["with over 50 values, too many to list"] = f"{found.n - found.missing:,}"
    return lines | ({"missing": f"{found.missing:,}"} if found.missing else {})


def reliability_sentence(found: Reliability, labels: Labels) -> Text:
    """Cronbach's alpha with its interval, and McDonald's omega."""
    scale = f"the {found.items} items of {name_and_unit(labels.column(found.scale))[0]}"
    if found.alpha is None:
        return text(f"The reliability of {scale} could not be computed.")
    alpha = numbers.coefficient(found.alpha)
    interval = ", 95% CI [{}, {}]".format(*map(numbers.coefficient, found.interval)) if found.interval else ""
    omega = "" if found.omega is None else f", and McDonald's ω = {numbers.coefficient(found.omega)}"
    over = counted(found.n, "complete response")
    return text(f"The reliability of {scale} ({over}) was Cronbach's α = {alpha}{interval}{omega}.")


def registered_blocks(found: Descriptives, plan: Plan) -> Iterator[Block]:
    """The reliabilities, tables and figures that the plan asks for."""
    labels = Labels.of(plan)
    if found.reliability:
        yield Paragraph(sentences(*(reliability_sentence(each, labels) for each in found.reliability)))
    for means, design in zip(plan.descriptives or (), found.tables, strict=True):
        yield _means_table(means, design, labels)
    for means, design in zip(plan.figures or (), found.figures, strict=True):
        yield _means_figure(means, design, labels)


def cell_names(means: Means, design: Design, cell: Cell, labels: Labels) -> dict[str, str]:
    """A cell's level of each factor, in words. Repeated measures without `factors` are one factor with no name."""
    names = {"": labels.column(cell.column)} if len(means.columns) > 1 and not means.factors else {}
    each = zip(design.factors, cell.levels, strict=True)
    return names | {labels.column(factor): labels.level(factor, level) for factor, level in each}


def cell_figures(cell: Cell, design: Design) -> list[Text]:
    """Its mean, its SD, and the ends of the mean's interval. For one participant the last three are empty."""
    if cell.sd is None or cell.margin is None:
        return [numbers.number(cell.mean, 4), Text(), Text(), Text()]
    # Measures of one kind share their decimals.
    sd = max(each.sd or 0 for each in design.cells if (each.sd or 0) <= 10 * cell.sd)
    return numbers.aligned(cell.mean, cell.sd, cell.mean - cell.margin, cell.mean + cell.margin, spread=sd / 2)


def _measure(means: Means, labels: Labels) -> str:
    return means.measure or (labels.column(means.columns[0]) if len(means.columns) == 1 else "")


def _means_table(means: Means, design: Design, labels: Labels) -> Block:
    if not design.cells:
        return Paragraph(f"{sentence(means.title)} This can't be shown: it has no data, or over 1,000 cells.")
    named = [cell_names(means, design, cell, labels) or {"": _measure(means, labels)} for cell in design.cells]
    rows = []
    for names, cell in zip(named, design.cells, strict=True):
        mean, sd, lower, upper = cell_figures(cell, design)
        spread = [sd, text("[", lower, ", ", upper, "]")] if sd else [numbers.NONE] * 2
        rows.append(Row([*map(as_heading, names.values()), f"{cell.n:,}", mean, *spread]))
    header: list[Words] = [*(capitalized(name or "Measure") for name in named[0]), em("n"), em("M"), em("SD"), "95% CI"]
    measure = _measure(means, labels)
    note = (
        f"{measure and f'The measure is {measure}. '}Each participant contributes one mean to a cell, and the intervals"
        " include the differences between participants."
    )
    return Table(sentence(means.title), header, rows, figures=range(len(named[0]), len(header)), note=note)


def _means_figure(means: Means, design: Design, labels: Labels) -> Block:
    """The factor with the most levels runs across the chart. A design too large to draw gets a table."""
    named = [cell_names(means, design, cell, labels) or {"": "All"} for cell in design.cells]
    across = max(named[0], key=lambda factor: len({names[factor] for names in named})) if named else ""
    within = all(cell.within_margin is not None for cell in design.cells)
    points = [
        Point(
            as_heading(names[across]),
            as_heading(", ".join(level for factor, level in names.items() if factor != across)),
            cell.mean,
            (cell.within_margin if within else cell.margin) or 0,
        )
        for names, cell in zip(named, design.cells, strict=True)
    ]
    if not 0 < len({each.across for each in points}) <= MOST_ACROSS or len({each.line for each in points}) > MOST_LINES:
        return _means_table(means, design, labels)
    panel = means_panel(points, capitalized(across), capitalized(_measure(means, labels) or "mean"))
    bars = "within-participant 95% confidence intervals (Morey, 2008)" if within else "95% confidence intervals"
    caveat = " They serve for comparisons within participants only." * (within and design.has_groups)
    return Figure(
        means.title, f"{sentence(means.title)} Points are arithmetic means, and bars are {bars}.{caveat}", [panel]
    )


def tested_values_table(findings: Sequence[Reported], exhibits: Mapping[str, Exhibits]) -> Iterator[Table]:
    """The values in each test. Those that several tests take have one row."""
    tests: dict[tuple[str, str, Descriptive], list[str]] = {}
    widest: dict[str, float] = {}
    for found in findings:
        own = exhibits[found.id]
        outcome = found.names.name(own.picture.outcome, is_column=True) if isinstance(own.picture, Groups) else ""
        for each in own.descriptives[:MOST_ROWS]:
            name = found.names.name(each.name)
            widest[outcome or name] = max(widest.get(outcome or name, 0), each.sd or 0)
            tests.setdefault((outcome * (outcome != name), name, each), []).append(found.id)
    rows = []
    for (outcome, name, each), ids in tests.items():
        figures = (each.mean, math.nan if each.sd is None else each.sd, each.median, each.smallest, each.largest)
        shown = numbers.aligned(*figures, spread=widest[outcome or name] / 2)
        values = as_heading(f"{outcome}: {name.removeprefix('the ')}" if outcome else name)
        rows.append(Row([values, listed(ids, most=6), f"{each.n:,}", *shown]))
    if rows:
        header: list[Words] = ["Values", "In", em("n"), em("M"), em("SD"), "Median", "Smallest", "Largest"]
        cut = any(len(exhibits[found.id].descriptives) > MOST_ROWS for found in findings)
        note = f"Of a test's groups, the first {MOST_ROWS} are shown. The JSON report has all." if cut else ""
        yield Table("Descriptives of the data in each test.", header, rows, figures=range(2, 8), note=note)


def counts_table(found: Reported, picture: Counts) -> Table:
    """A test's counts, turned so that its longer side runs down the page."""
    across, down, cells = picture.answers, picture.groups, picture.counts
    if len(across) > max(MOST_ANSWERS, len(down)):
        across, down, cells = down, across, cells.T
    header = ["Count", *map(found.names.name, across[:MOST_ANSWERS])]
    lines = zip(map(found.names.name, down[:MOST_ROWS]), cells, strict=False)
    rows = [Row([label or "All", *(f"{n:,.0f}" for n in row[:MOST_ANSWERS])]) for label, row in lines]
    cut = len(across) > MOST_ANSWERS or len(down) > MOST_ROWS
    note = f"This is a corner of the whole table, which is {len(down):,} by {len(across):,}." if cut else ""
    return Table(f"The counts in {found.id}.", header, rows, figures=range(1, len(header)), note=note)
