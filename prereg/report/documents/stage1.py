"""The Stage 1 document: the plan as a reviewer reads it, before any data."""

from collections.abc import Collection, Iterator, Sequence

from prereg.analysis.design.results import DesignAnalysis
from prereg.analysis.exhibits import Densities, prior_densities
from prereg.keys.prior_words import prior_label
from prereg.keys.priors import Prior
from prereg.plan.describe import (
    describe_data,
    describe_hypothesis,
    describe_missing_prose,
    describe_step,
    describe_stopping,
    describe_thresholds,
)
from prereg.plan.describe.collection import describe_columns
from prereg.plan.describe.hypotheses import describe_robustness
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.plan.text.canonical import plan_hash
from prereg.record.results import Version
from prereg.report.blocks.document import (
    Band,
    Block,
    Bullets,
    Callout,
    Document,
    Figure,
    Heading,
    Paragraph,
    Row,
    Table,
    facts,
    prose,
    section,
)
from prereg.report.blocks.evidence_words import ROLES, Notation, claim_heading, interpretations, typeset
from prereg.report.blocks.numbers import NONE
from prereg.report.blocks.text import Text, Words, code, em, join, sentences, shorten, strong, text
from prereg.report.blocks.verdicts import moment
from prereg.report.charts.densities import MOST_PRIORS, priors_panel
from prereg.report.documents import registry_forms as forms
from prereg.report.documents.design import design_blocks, sensitivity_summary
from prereg.report.documents.provenance import versions_table
from prereg.report.documents.standard import standard_blocks
from prereg.report.render.output import USUAL_FORMATS, Output, publish
from prereg.report.render.plain import to_text
from prereg.words import capitalized

NOT_STATED = em("Not stated.")
LONG_STEP = 300
DESIGN_TABLE = {
    "Question": 10,
    "Hypothesis": 11,
    "Sampling plan": 18,
    "Analysis plan": 22,
    "Rationale for deciding the sensitivity of the test": 14,
    "Interpretation given different outcomes": 14,
    "Theory that could be shown wrong by the outcomes": 11,
}


def stage1_report(
    plan: Plan,
    versions: Sequence[Version] = (),
    design: DesignAnalysis | None = None,
    formats: Collection[str] = USUAL_FORMATS,
) -> Output:
    """A draft, unless the plan is one of the record's `versions`."""
    digest = plan_hash(plan)
    version = next((each for each in reversed(versions) if each.plan_hash == digest), None)
    mark = "" if version else "Draft: this plan is not locked"
    blocks = [
        *_status(plan, digest, version, versions),
        *_blocks(plan, design),
        *(versions_table(versions) if version else ()),
        _design_table(plan, design),
    ]
    footer = f"{'Plan' if version else 'Draft'} {digest}"
    document = Document("Stage 1: analysis plan", plan.title, blocks, ", ".join(plan.authors), mark, footer)
    output = publish(document, "stage1", formats)
    texts = {
        f"{name}.txt": to_text(Document(kind, plan.title, list(answers(plan, digest, design)), mark=mark)).encode()
        for name, (kind, answers) in forms.FORMS.items()
    }
    return Output(output.files | texts, output.notes)


def _status(plan: Plan, digest: str, version: Version | None, versions: Sequence[Version]) -> Iterator[Block]:
    if version is None:
        why = "It differs from the locked plan." if versions else "It has not been locked."
        yield Callout("caution", "This plan is a draft", [f"{why} Any change to it will change its hash."])
    elif version.number > 1:
        amended = f"It replaced the locked plan after {plan.unit.counted(version.n_seen)} had been analysed."
        lines = [amended, f"The reason given: {version.reason}"]
        yield Callout("caution", f"This is version {version.number} of the plan", lines)
    else:
        lines = ["Its hash identifies every word and value in it. The Stage 2 report will flag any departure from it."]
        yield Callout("good", "This plan is locked", lines)
    yield from facts(
        ("Plan hash", code(digest)),
        ("In force from", f"{moment(version.at)}, by the authors' clock" if version else None),
        ("Sampling", describe_stopping(plan)),
        ("Evidence", typeset(describe_thresholds(plan.evidence))),
    )
    rows: list[Row | Band] = []
    for role, title in ROLES.items():
        chosen = [_line(place, each) for place, each in enumerate(plan.hypotheses, start=1) if each.role == role]
        rows += [Band(title), *chosen] if chosen else []
    yield Table("The hypotheses.", ["Hypothesis", "Analysis", "Prior"], rows, (40, 40, 20))
    if version is None and (gaps := describe_missing_prose(plan)):
        yield from (Heading("Prose that is still missing"), Bullets(gaps))


def _line(place: int, hypothesis: Hypothesis) -> Row:
    test = hypothesis.test.describe()
    name = text(strong(hypothesis.id), " ", shorten(hypothesis.claim or "", 150))
    side = f"Direction: {hypothesis.side}" if hypothesis.side else None
    cells: list[Words] = [name, capitalized(test), join("\n", (prior_label(hypothesis.h1), side))]
    return Row(cells, link=f"hypothesis-{place}")


def _blocks(plan: Plan, design: DesignAnalysis | None) -> Iterator[Block]:
    yield from section(Heading("Background"), prose(plan.background))
    yield Heading("Method")
    columns = describe_columns(plan.data.columns)
    columns += [f"In {name}, {line}" for name, t in plan.data.tables.items() for line in describe_columns(t.columns)]
    # A step that makes several columns is easier to check with each on a line.
    steps = [said.replace("; ", ";\n") if len(said) > LONG_STEP else said for said in map(describe_step, plan.steps)]
    parts: dict[str, list[Block]] = {
        "Design": [*prose(plan.design)],
        "Participants": [*prose(plan.recruitment)],
        "Sampling plan": [Paragraph(describe_stopping(plan)), *prose(plan.stopping.rationale)],
        "Measures": [*prose(plan.measures), Paragraph(describe_data(plan)), Bullets(columns)],
        "Exclusions and transformations": [Bullets(steps, numbered=True) if steps else Paragraph("There are none.")],
        "Existing data": [*prose(plan.existing_data)],
    }
    for title, blocks in parts.items():
        yield from section(Heading(title, 2), blocks)
    yield Heading("Hypotheses and analyses")
    for place, hypothesis in enumerate(plan.hypotheses, start=1):
        yield from _hypothesis(place, hypothesis, plan)
    yield from section(Heading("Design analysis"), design_blocks(plan, design) if design else ())
    yield from standard_blocks(plan)


def _hypothesis(place: int, hypothesis: Hypothesis, plan: Plan) -> Iterator[Block]:
    heading, rest = claim_heading(hypothesis)
    yield Heading(heading, 2, f"hypothesis-{place}")
    yield from prose(rest)
    yield Paragraph(typeset(describe_hypothesis(hypothesis)))
    priors = [prior for prior in (hypothesis.h1, hypothesis.h0, *hypothesis.robustness) if prior]
    own_thresholds = hypothesis.thresholds != plan.evidence and hypothesis.aim == "test"
    yield from facts(
        ("Role", {"check": "Outcome-neutral check", "exploratory": "Exploratory"}.get(hypothesis.role)),
        ("Question", hypothesis.question),
        ("Its own steps", join("\n", map(describe_step, hypothesis.steps))),
        ("Its own thresholds", typeset(describe_thresholds(hypothesis.thresholds)) if own_thresholds else None),
        *((f"Why {prior_label(prior)}", prior.justification) for prior in priors),
        ("Robustness", describe_robustness(hypothesis)),
    )
    yield from _priors_figure(hypothesis)


def _priors_figure(hypothesis: Hypothesis) -> Iterator[Figure]:
    def drawn(name: Words, prior: Prior | None, *, directed: bool = True) -> list[tuple[Words, Densities]]:
        densities = prior and prior_densities(hypothesis, prior, directed=directed)
        return [(text(name, prior_label(prior)), densities)] if prior and densities else []

    notation, tested = Notation.of(hypothesis), hypothesis.aim == "test"
    if not (own := drawn(text(notation.h1, ": ") if tested else "", hypothesis.h1)):
        return
    null = drawn(text(notation.h0, ": "), hypothesis.h0, directed=False) if tested else []
    panels = [priors_panel(hypothesis, "The registered priors" if tested else "The registered prior", own + null)]
    caption = f"What {hypothesis.id} predicts, before any data."
    if others := [each for prior in hypothesis.robustness[: MOST_PRIORS - 1] for each in drawn("", prior)]:
        title = "Robustness priors"
        if len(others) < len(hypothesis.robustness):
            title += f": the first {len(others)}"
        panels.append(priors_panel(hypothesis, title, [("As registered", own[0][1]), *others]))
        caption += " (A) The two accounts compared. (B) Other priors under which it is tested."
    yield Figure(f"{hypothesis.id} priors", caption, panels)


def _design_table(plan: Plan, design: DesignAnalysis | None) -> Table:
    sampling = sentences(describe_stopping(plan), plan.stopping.rationale)
    rows = []
    for place, hypothesis in enumerate(plan.hypotheses):
        role = {"confirmatory": None, "check": em("(Check.)"), "exploratory": em("(Exploratory.)")}[hypothesis.role]
        thresholds = typeset(describe_thresholds(hypothesis.thresholds)) if hypothesis.aim == "test" else None
        cells: list[Words | None] = [
            hypothesis.question,
            sentences(strong(hypothesis.id), hypothesis.claim, role),
            text("As for ", plan.hypotheses[0].id, ".") if place else sampling,
            sentences(
                *(step.describe() for step in hypothesis.steps), typeset(describe_hypothesis(hypothesis)), thresholds
            ),
            join("\n", (hypothesis.rationale, sensitivity_summary(design, hypothesis.id) if design else Text())),
            join("\n", (text(strong(text(outcome, ":")), " ", said) for outcome, said in interpretations(hypothesis))),
            hypothesis.theory,
        ]
        rows.append(Row([cell or (NOT_STATED if hypothesis.role == "confirmatory" else NONE) for cell in cells]))
    caption = "The study design table, in the layout of Peer Community in Registered Reports."
    return Table(caption, list(DESIGN_TABLE), rows, list(DESIGN_TABLE.values()), landscape=True)
