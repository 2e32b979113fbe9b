"""The Stage 1 document: the plan as a reviewer reads it, before any data."""

from collections.abc import Collection, Iterator, Sequence

from prereg.analysis.design.results import DesignAnalysis
from prereg.analysis.exhibits import Densities, prior_densities
from prereg.keys.prior_words import prior_label
from prereg.keys.priors import Prior
from prereg.plan.describe import (
    describe_corrections,
    describe_data,
    describe_decision,
    describe_missing_prose,
    describe_rules,
    describe_stopping,
)
from prereg.plan.describe.collection import describe_columns
from prereg.plan.describe.hypotheses import describe_robustness
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.plan.text.canonical import plan_hash
from prereg.record.results import Version
from prereg.report.blocks.anonymous import anonymised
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
from prereg.report.blocks.labels import Labels
from prereg.report.blocks.numbers import NONE
from prereg.report.blocks.text import Text, Words, code, em, join, sentences, strong, text
from prereg.report.blocks.verdicts import moment
from prereg.report.charts.densities import MOST_PRIORS, priors_panel
from prereg.report.documents import registry_forms as forms
from prereg.report.documents.design import design_blocks, sensitivity_summary
from prereg.report.documents.participants import step_lines
from prereg.report.documents.plan_words import PlanWords
from prereg.report.documents.provenance import labels_table, versions_table
from prereg.report.documents.standard import standard_blocks
from prereg.report.render.output import USUAL_FORMATS, Output, publish
from prereg.report.render.plain import to_text
from prereg.words import capitalized

NOT_STATED = em("Not stated.")
RULES = {"p": "a p value", "interval": "an interval", "posterior": "a posterior probability"}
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
    *,
    anonymous: bool = False,
) -> Output:
    """A draft, unless the plan is one of the record's `versions`."""
    digest = plan_hash(plan)
    version = next((each for each in reversed(versions) if each.plan_hash == digest), None)
    mark = "" if version else "Draft: this plan is not locked"
    warnings = PlanWords(plan).warnings(mends=version is None)
    blocks = [
        *_status(plan, digest, version, versions),
        *section(Heading("Warnings about the plan"), [Bullets(warnings)] if warnings else []),
        *_blocks(plan, design),
        *(versions_table(versions) if version else ()),
        _design_table(plan, design),
    ]

    def shown(document: Document) -> Document:
        return anonymised(document, (plan,)) if anonymous else document

    footer = f"{'Plan' if version else 'Draft'} {digest}"
    document = Document("Stage 1: analysis plan", plan.title, blocks, ", ".join(plan.authors), mark, footer)
    output = publish(shown(document), "stage1", formats)
    texts = {
        f"{name}.txt": to_text(
            shown(Document(kind, plan.title, list(answers(plan, digest, design)), mark=mark))
        ).encode()
        for name, (kind, answers) in forms.FORMS.items()
    }
    return Output(output.files | texts, output.notes)


def _status(plan: Plan, digest: str, version: Version | None, versions: Sequence[Version]) -> Iterator[Block]:
    if version is None:
        why = "It differs from the locked plan." if versions else "It has not been locked."
        yield Callout("caution", "This plan is a draft", [f"{why} Any change to it will change its hash."])
    elif version.number > 1:
        amended = f"It replaced the locked plan after {plan.unit.counted(version.n_seen)} had been recorded."
        lines = [amended, f"The reason given: {version.reason}"]
        yield Callout("caution", f"This is version {version.number} of the plan", lines)
    else:
        lines = ["Its hash identifies every word and value in it. The Stage 2 report will flag any departure from it."]
        yield Callout("good", "This plan is locked", lines)
    yield from facts(
        ("Plan hash", code(digest)),
        ("In force from", f"{moment(version.at)}, by the authors' clock" if version else None),
        ("Sampling", describe_stopping(plan)),
        ("Evidence", PlanWords(plan).thresholds()),
    )
    rows: list[Row | Band] = []
    for role, title in ROLES.items():
        chosen = [
            _line(place, each, Labels.of(plan))
            for place, each in enumerate(plan.hypotheses, start=1)
            if each.role == role
        ]
        rows += [Band(title), *chosen] if chosen else []
    yield Table("The hypotheses.", ["Hypothesis", "Analysis", "Prior and rule"], rows, (40, 40, 20))
    if version is None and (gaps := describe_missing_prose(plan)):
        yield from (Heading("Prose that is still missing"), Bullets(gaps))


def _line(place: int, hypothesis: Hypothesis, labels: Labels) -> Row:
    test = labels.said(hypothesis.test, lambda test: test.describe())
    side = f"Direction: {hypothesis.side}" if hypothesis.side else None
    rule = f"Decided by {RULES[hypothesis.decide.by]}" if hypothesis.decide else None
    prior = prior_label(hypothesis.h1) if hypothesis.h1 else None
    cells: list[Words] = [
        sentences(strong(hypothesis.id), hypothesis.claim),
        capitalized(test),
        join("\n", (rule, prior, side)),
    ]
    return Row(cells, link=f"hypothesis-{place}")


def _blocks(plan: Plan, design: DesignAnalysis | None) -> Iterator[Block]:
    yield from section(Heading("Background"), prose(plan.background))
    yield Heading("Method")
    said = PlanWords(plan)
    columns = describe_columns(plan.data.columns)
    columns += [f"In {name}, {line}" for name, t in plan.data.tables.items() for line in describe_columns(t.columns)]
    steps = [step_lines(said.step(step)) for step in plan.steps]
    parts: dict[str, list[Block]] = {
        "Design": [*prose(plan.design)],
        "Participants": [*prose(plan.recruitment)],
        "Sampling plan": [Paragraph(describe_stopping(plan)), *prose(plan.stopping.rationale)],
        "Measures": [*prose(plan.measures), Paragraph(describe_data(plan)), Bullets(columns), *labels_table(plan)],
        "Exclusions and transformations": [Bullets(steps, numbered=True) if steps else Paragraph("There are none.")],
        **{
            f"The shared steps “{name}”": [Bullets([step_lines(said.step(step)) for step in shared], numbered=True)]
            for name, shared in (plan.shared_steps or {}).items()
        },
        "Descriptives": [Bullets(lines)] if (lines := said.descriptives()) else [],
        "If the data break an assumption": [Paragraph(typeset(rule)) for rule in describe_rules(plan)],
        "Corrections for multiple tests": [*map(Paragraph, describe_corrections(plan))],
        "Existing data": [*prose(plan.existing_data)],
    }
    for title, blocks in parts.items():
        yield from section(Heading(title, 2), blocks)
    yield Heading("Hypotheses and analyses")
    for place, hypothesis in enumerate(plan.hypotheses, start=1):
        yield from _hypothesis(place, hypothesis, said)
    yield from section(Heading("Design analysis"), design_blocks(plan, design) if design else ())
    yield from standard_blocks(plan)


def _hypothesis(place: int, hypothesis: Hypothesis, said: PlanWords) -> Iterator[Block]:
    heading, rest = claim_heading(hypothesis)
    yield Heading(heading, 2, f"hypothesis-{place}")
    yield from prose(rest)
    yield Paragraph(said.analysis(hypothesis))
    yield from map(Paragraph, said.model(hypothesis))
    priors = [prior for prior in (hypothesis.h1, hypothesis.h0, *hypothesis.robustness) if prior]
    yield from facts(
        ("Role", {"check": "Outcome-neutral check", "exploratory": "Exploratory"}.get(hypothesis.role)),
        ("Question", hypothesis.question),
        ("Its own steps", join("\n", said.own_steps(hypothesis))),
        ("Decision", said.own_decision(hypothesis)),
        ("Conditions", join("\n", said.conditions(hypothesis))),
        *((f"Why {prior_label(prior)}", prior.justification) for prior in priors),
        ("Robustness", describe_robustness(hypothesis)),
    )
    yield from _priors_figure(hypothesis, said.labels.said(hypothesis.test, lambda test: test.parameter.name))


def _priors_figure(hypothesis: Hypothesis, effect: str) -> Iterator[Figure]:
    def drawn(name: Words, prior: Prior | None, *, directed: bool = True) -> list[tuple[Words, Densities]]:
        densities = prior and prior_densities(hypothesis, prior, directed=directed)
        return [(text(name, prior_label(prior)), densities)] if prior and densities else []

    notation, tested = Notation.of(hypothesis), hypothesis.aim == "test"
    if not (own := drawn(text(notation.h1, ": ") if tested else "", hypothesis.h1)):
        return
    null = drawn(text(notation.h0, ": "), hypothesis.h0, directed=False) if tested else []
    panels = [
        priors_panel(hypothesis, "The registered priors" if tested else "The registered prior", own + null, effect)
    ]
    caption = f"What {hypothesis.id} predicts, before any data."
    if others := [each for prior in hypothesis.robustness[: MOST_PRIORS - 1] for each in drawn("", prior)]:
        title = "Robustness priors"
        if len(others) < len(hypothesis.robustness):
            title += f": the first {len(others)}"
        panels.append(priors_panel(hypothesis, title, [("As registered", own[0][1]), *others], effect))
        caption += " (A) The two accounts compared. (B) Other priors under which it is tested."
    yield Figure(f"{hypothesis.id} priors", caption, panels)


def _design_table(plan: Plan, design: DesignAnalysis | None) -> Table:
    sampling = sentences(describe_stopping(plan), plan.stopping.rationale)
    said, rows = PlanWords(plan), []
    for place, hypothesis in enumerate(plan.hypotheses):
        role = {"confirmatory": None, "check": em("(Check.)"), "exploratory": em("(Exploratory.)")}[hypothesis.role]
        cells: list[Words | None] = [
            hypothesis.question,
            sentences(strong(hypothesis.id), hypothesis.claim, role),
            text("As for ", plan.hypotheses[0].id, ".") if place else sampling,
            sentences(
                *said.own_steps(hypothesis),
                said.analysis(hypothesis),
                typeset(describe_decision(hypothesis)),
                *said.conditions(hypothesis),
            ),
            join("\n", (hypothesis.rationale, sensitivity_summary(design, hypothesis.id) if design else Text())),
            join(
                "\n",
                (text(strong(text(outcome, ":")), " ", meaning) for outcome, meaning in interpretations(hypothesis)),
            ),
            hypothesis.theory,
        ]
        rows.append(Row([cell or (NOT_STATED if hypothesis.role == "confirmatory" else NONE) for cell in cells]))
    caption = "The study design table, in the layout of Peer Community in Registered Reports."
    return Table(caption, list(DESIGN_TABLE), rows, list(DESIGN_TABLE.values()), landscape=True)
