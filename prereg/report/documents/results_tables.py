"""The table of results: a line for each hypothesis, in documents and on screens."""

from collections.abc import Iterator, Mapping, Sequence

from prereg.analysis.results import HypothesisResult
from prereg.methods.shared.linear_models import LinearTest
from prereg.plan.model import Plan
from prereg.record.results import Verification
from prereg.report.blocks.document import Band, Block, Callout, Paragraph, Row, Table
from prereg.report.blocks.evidence_words import ROLES, symbol
from prereg.report.blocks.text import Text, Words, em, join, sentences, strong, text
from prereg.report.documents.reported import Reported, reported
from prereg.report.documents.sentences import warnings_of
from prereg.words import listed

MOST_SCALES = 3
PARTS = {part: ROLES.get(part, "Estimates") for part in ("confirmatory", "check", "estimate", "exploratory")}
OBSERVED = "Observed effect [95% CI]"


def results_table(title: str, results: Sequence[HypothesisResult], plans: Sequence[Plan]) -> Table:
    """The short form. Each result's hypothesis is taken from the last of the `plans` that has it."""
    findings, rows = reported(plans, results), []
    for found in findings:
        role = found.result.role
        name = found.id + (f" ({role})" if role != "confirmatory" else "")
        conclusion = text(found.conclusion, " (contested)" * found.result.contested)
        rows.append(Row([name, f"{found.result.n:,}", found.figure, conclusion, found.observed(found.result.observed)]))
    return Table(title, ["Hypothesis", "n", _figure_name(findings), "Conclusion", OBSERVED], rows, figures=(1,))


def summary_table(
    caption: Words, findings: Sequence[Reported], anchors: Mapping[str, str], *, claims: bool = True
) -> Table:
    """The long form: by role, with what qualifies each conclusion, and linked to its section where it has an anchor."""
    rows: list[Row | Band] = []
    for part, title in PARTS.items():
        if chosen := [found for found in findings if found.part == part]:
            rows += [Band(title)] if claims else []
            rows += [_line(found, anchors.get(found.id, ""), claims) for found in chosen]
    header: list[Words] = [
        "Hypothesis",
        em("n"),
        _figure_name(findings),
        "Conclusion",
        OBSERVED.replace("% ", "%\u00a0"),
    ]
    # A number must not be broken.
    size = max(7, 4 + max(len(f"{found.result.n:,}") + 3 * bool(found.hypothesis.test.pools) for found in findings))
    pooled = [found.unit.many for found in findings if found.hypothesis.test.pools]
    counts = text(em("k"), f" is the number of {pooled[0]}.") if pooled else None
    credible = "A posterior is given as its median and 95% credible interval."
    note = sentences(
        counts, credible * any(found.hypothesis.aim == "estimate" for found in findings), *_scales(findings)
    )
    widths = (36 - size, size, 21, 19, 24) if claims else (27 - size, size, 22, 25, 26)
    return Table(caption, header, rows, widths, (1,), note)


def _scales(findings: Sequence[Reported]) -> list[Text]:
    """What each effect is, unless everyone knows its symbol. Beyond a few, each hypothesis's section must say."""
    users: dict[Text, list[str]] = {}
    for found in findings:
        if not (effect := found.result.observed):
            continue
        if isinstance(found.hypothesis.test, LinearTest) and " − " in effect.symbol:
            outcome = found.names.column(found.hypothesis.test.outcome)
            users.setdefault(text(f"the effect is on {outcome}"), []).append(found.id)
        elif (name := found.as_shown(effect)[0]) in ("b", "β", "Δ", "μ"):
            users.setdefault(text(symbol(name), " is ", found.parameter.split(", as ")[-1]), []).append(found.id)
    return [text(f"For {listed(ids)}, ", said, ".") for said, ids in users.items()] if len(users) <= MOST_SCALES else []


def tally_table(caption: Words, findings: Sequence[Reported]) -> Table:
    """The shortest form: the hypotheses that came to each conclusion."""
    alike: dict[tuple[str, Text], list[str]] = {}
    for found in sorted(findings, key=lambda found: list(ROLES).index(found.result.role)):
        conclusion = text(strong(found.conclusion), em(", contested") if found.result.contested else None)
        alike.setdefault((ROLES[found.result.role], conclusion), []).append(found.id)
    rows = [Row([role, said, f"{len(ids):,}", listed(ids, most=24)]) for (role, said), ids in alike.items()]
    header = ["Role", "Conclusion", "Count", "Hypotheses"]
    return Table(caption, header, rows, (22, 20, 8, 50), (2,), "The next page has a line for each.")


def _figure_name(findings: Sequence[Reported]) -> str:
    return "Bayes factor" if all(found.hypothesis.by_bayes_factor for found in findings) else "Result"


def _line(found: Reported, anchor: str, claims: bool) -> Row:
    result, hypothesis = found.result, found.hypothesis
    role = None if result.role == "confirmatory" else em(f"({result.role})")
    name = join(" ", (strong(found.id), hypothesis.claim if claims else role))
    figures = [found.figure]
    if hypothesis.decide and result.log_bf10 is not None:
        figures.append(
            text("(", "two-sided " * found.is_two_sided_beside, found.notation.bayes_factor(result.log_bf10), ")")
        )
    if result.all_data.evidence != result.evidence:
        figures.append(text(em("all data: "), found.deciding(result.all_data)))
    caveats = em(f"({'; '.join(found.caveats)})") if found.caveats else None
    conclusion = join("\n", (strong(found.conclusion), caveats))
    size = text(text(em("k"), "\u00a0=\u00a0") if hypothesis.test.pools else None, f"{result.n:,}")
    cells: list[Words] = [name, size, join("\n", figures), conclusion, found.observed(result.observed)]
    return Row(cells, "caution" if result.contested else "plain", anchor)


def results_blocks(found: Verification) -> Iterator[Block]:
    """Where the analysis was amended after data had been seen, the results as first locked come first."""
    tables: list[Block] = []
    if found.hypotheses:
        title = "As amended" if len(found.plans) > 1 else "Recomputed results"
        tables.append(results_table(f"{title} (interim)" if found.interim else title, found.hypotheses, found.plans))
    if found.as_locked:
        tables.append(results_table("As first locked", found.as_locked, found.plans[:1]))
    yield from reversed(tables) if found.as_locked_first else tables
    if found.as_locked_note:
        yield Paragraph(found.as_locked_note)
    for each in reported(found.plans, found.hypotheses):
        if warnings := warnings_of(each):
            yield Callout("caution", f"A warning about {each.id}", warnings)
