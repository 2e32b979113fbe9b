"""The data of a test in a sentence: its means or counts, and a model's effect in the outcome's own units."""

import math
from collections.abc import Sequence
from dataclasses import replace

from prereg.analysis.exhibits import Descriptive, Exhibits
from prereg.analysis.results import Observed
from prereg.methods.pictures import Counts, Groups, ModelEffect, Scatter
from prereg.report.blocks import numbers
from prereg.report.blocks.labels import name_and_unit
from prereg.report.blocks.text import Text, em, join, listing_of, sentences, text
from prereg.report.documents.reported import Reported
from prereg.words import capitalized, listed

MOST_IN_A_SENTENCE = 6
CREDIBLE = ", 95% credible interval "


def mean_and_sd(found: Descriptive, among: Sequence[Descriptive] = ()) -> tuple[Text, Text]:
    """To the decimals that its spread calls for or, `among` others of one outcome, that the widest does."""
    widest = max(each.sd or 0 for each in (found, *among))
    mean, sd = numbers.aligned(found.mean, found.sd or 0, spread=widest / 2)
    return mean, text(numbers.NONE) if found.sd is None else sd


def means_sentence(found: Reported, exhibits: Exhibits) -> Text | None:
    """The means and SDs, or the counts; `None` if they are too many for a sentence."""
    picture, names, each = exhibits.picture, found.names, exhibits.descriptives
    if isinstance(picture, Counts):
        return _counts(picture, found)
    if not 0 < len(each) <= MOST_IN_A_SENTENCE:
        return None
    if isinstance(picture, Scatter) and picture.x_label not in (use.column for use in found.hypothesis.test.uses()):
        return None  # The picture is of adjusted values, whose means are 0.
    ranked = isinstance(picture, Groups) and picture.ranked
    outcome = picture.outcome if isinstance(picture, Groups) else ""
    sizes_differ = len({one.n for one in each}) > 1 or each[0].n != found.result.n
    parts: list[Text] = []
    for one in each:
        mean, sd = mean_and_sd(one, each if isinstance(picture, Groups) else ())
        median = text(em("Mdn"), " = ", numbers.number(one.median, 4)) if ranked else None
        size = text(em("n"), f" = {one.n:,}") if sizes_differ else None
        column = outcome or one.name
        label, unit = name_and_unit(named := names.name(column, is_column=True))
        figures = text(mean, unit, " (", join(", ", (text(em("SD"), " = ", sd), median, size)), ")")
        # A column's own name keeps its spelling, so it can't open a sentence.
        subject = f"the mean of {label} was " if named == column else f"{label} averaged "
        cell = names.name(one.name)
        cell = cell.replace(", ", " with ") if one.name.count(", ") == cell.count(", ") == 1 and names.levels else cell
        group = f" for {cell}" if outcome and len(each) > 1 else None
        parts.append(text(None if parts and outcome else subject if parts else capitalized(subject), figures, group))
    has_commas = len(parts) > 2 and any(", " in str(part).rpartition(")")[2] for part in parts)
    means = text(join("; ", parts[:-1]), "; and ", parts[-1]) if has_commas else listing_of(parts)
    return sentences(text(means, "."), _geometric_means(found, exhibits), _simple_differences(found, exhibits))


def _geometric_means(found: Reported, exhibits: Exhibits) -> Text | None:
    if not exhibits.logs_of:
        return None
    unit, each = name_and_unit(found.labels.column(exhibits.logs_of))[1], exhibits.descriptives
    means = listing_of(
        [text(numbers.number(_exp(one.mean), 4 if one.mean > math.log(1000) else 3), unit) for one in each]
    )
    these = "These natural logs correspond to geometric means" if each[1:] else "This natural log is a geometric mean"
    return text(f"{these} of ", means, ".")


def _simple_differences(found: Reported, exhibits: Exhibits) -> Text | None:
    """What an interaction of two factors with two levels each amounts to."""
    effect, cells = found.result.observed, [each.name.split(", ") for each in exhibits.descriptives]
    if not effect or effect.symbol.count("×") != 1 or [len(cell) for cell in cells] != [2] * 4:
        return None
    assert isinstance(exhibits.picture, Groups)
    unit = name_and_unit(found.labels.column(exhibits.logs_of or exhibits.picture.outcome))[1]
    means = [_exp(each.mean) if exhibits.logs_of else each.mean for each in exhibits.descriptives]
    gaps = means[0] - means[1], means[2] - means[3]
    shown = numbers.aligned(*gaps, spread=max(map(abs, gaps)) / 2)
    each = [text(gap, unit, f" for {found.names.name(cell[0])}") for gap, cell in zip(shown, cells[::2], strict=True)]
    first, second = (found.names.name(cell[1]) for cell in cells[:2])
    return text(f"The difference between those means, {first} minus {second}, was ", listing_of(each), ".")


def _exp(log: float) -> float:
    return math.exp(min(log, 700))


def as_ratio(found: Reported, exhibits: Exhibits) -> Text | None:
    """An observed difference of logs, on the original scale."""
    if not exhibits.logs_of or not (effect := found.result.observed) or "per unit" in effect.symbol:
        return None
    is_plain = effect.symbol == "Δ" and found.hypothesis.test.type in ("paired", "two_groups")
    if not 0 < (differences := is_plain or effect.symbol.count(" − ")) <= 2:
        return None
    ratio, lower, upper = numbers.ratio_with_interval(*map(_exp, (effect.value, effect.lower, effect.upper)))
    name = "ratio of ratios" if differences == 2 else "ratio"
    return text(f"On the original scale, this is a {name} of ", ratio, ", 95% CI [", lower, ", ", upper, "].")


def _counts(picture: Counts, found: Reported) -> Text | None:
    groups, answers = ([found.names.name(name) for name in names] for names in (picture.groups, picture.answers))

    def share(row: int, column: int) -> str:
        count, total = picture.counts[row, column], picture.counts[row].sum()
        return f"{count:,.0f} of {total:,.0f} ({numbers.percent(count / max(total, 1), 1)})"

    if len(groups) == 1 and len(answers) <= MOST_IN_A_SENTENCE:
        shown = enumerate(answers[:1] if len(answers) == 2 else answers)
        return text("The count was ", listed(f"{share(0, place)} for {answer}" for place, answer in shown), ".")
    if len(answers) == 2 and len(groups) <= MOST_IN_A_SENTENCE:
        each = listed(f"{share(place, 0)} for {group}" for place, group in enumerate(groups))
        return text(f"The count of {answers[0]} was {each}.")
    return None


def restated(found: Reported, exhibits: Exhibits) -> tuple[Text | None, Text | None]:
    """A model's observed coefficient as a ratio or a difference, and the means that its posterior gives."""
    picture = exhibits.picture
    if not isinstance(picture, Groups | Scatter) or not (effect := picture.effect):
        return None, None
    column = picture.outcome if isinstance(picture, Groups) else picture.y_label
    outcome, unit = name_and_unit(found.names.name(column, is_column=True))
    if exhibits.logs_of and effect.name and not effect.is_ratio:  # A linear model of logs is a lognormal model.
        effect = replace(effect, name=effect.name.replace("difference", "ratio"), is_ratio=True)
        outcome, unit = name_and_unit(found.labels.column(exhibits.logs_of))
    is_news = effect.name and (effect.is_ratio or effect.times != 1)
    return (
        _converted(found, effect, outcome, unit) if is_news else None,
        _model_means(found, effect, outcome, unit) if found.result.estimate else None,
    )


def _converted(found: Reported, effect: ModelEffect, outcome: str, unit: str) -> Text | None:
    """The observed effect or, where none is finite, the posterior."""
    if not (source := found.result.observed or found.result.estimate):
        return None
    middle, kind = (source.value, ", 95% CI ") if isinstance(source, Observed) else (source.median, CREDIBLE)
    values = [effect.times * value for value in (middle, source.lower, source.upper)]
    if effect.is_ratio:
        shown, unit = numbers.ratio_with_interval(*map(_exp, values)), ""
    else:
        shown = numbers.with_interval(*values)
    levels = [found.names.name(level) for level in effect.levels]
    compared = [f"{levels[0]} against {levels[1]}"] if levels else []
    if levels[2:]:
        compared[0] += f", with {levels[2]} relative to {levels[3]}"
    per = [f"each unit of {found.names.column(covariate)}" for covariate in effect.per]
    size = text(f"{'an' if effect.name[0] == 'o' else 'a'} {effect.name} of ", shown[0], unit)
    size = text(size, f" in median {outcome}") if effect.name == "ratio" else size
    interval = text(kind, "[", shown[1], ", ", shown[2], "]")
    return text(
        f"{'This' if found.result.observed else 'The posterior'} corresponds to ",
        size,
        interval,
        f", for {' and '.join([*compared, *per])}.",
    )


def _model_means(found: Reported, effect: ModelEffect, outcome: str, unit: str) -> Text | None:
    if not (gap := effect.difference):
        return None
    means = numbers.aligned(*effect.means, spread=gap.upper - gap.lower)
    each = [
        text(mean, unit, f" for {found.names.name(level)}") for mean, level in zip(means, effect.levels, strict=True)
    ]
    middle, lower, upper = numbers.with_interval(gap.estimate, gap.lower, gap.upper)
    difference = text(", a difference of ", middle, unit, CREDIBLE, "[", lower, ", ", upper, "]")
    return text(f"Under that posterior, the model-estimated mean of {outcome} was ", listing_of(each), difference, ".")
