"""The plan under the headings of two registries' forms, to paste. What the plan does not say is left in brackets."""

from collections.abc import Iterable, Iterator

from prereg.analysis.design.results import DesignAnalysis
from prereg.plan.describe import (
    describe_corrections,
    describe_data,
    describe_rules,
    describe_stopping,
)
from prereg.plan.describe.collection import describe_columns
from prereg.plan.describe.hypotheses import describe_robustness
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.plan.stopping import Open
from prereg.report.blocks.document import Block, Heading, Paragraph
from prereg.report.blocks.evidence_words import interpretations
from prereg.report.blocks.labels import Labels
from prereg.report.blocks.text import Words, join, sentences, text
from prereg.report.documents.design import sensitivity_summary
from prereg.report.documents.plan_words import PlanWords

CHOOSE = "[Choose on the form.]"
MISSING_DATA = "A participant who lacks a value that a test needs is left out of that test, and counted in the report."
BLIND = "Until collection has ended, the software shows no result, and says only whether to continue."
Answers = dict[str, Iterable[Words | None]]


def osf(plan: Plan, digest: str, design: DesignAnalysis | None) -> Iterator[Block]:
    """Answers for the OSF Preregistration form."""
    simulated = [
        text(h.id, ". ", found) for h in plan.hypotheses if design and (found := sensitivity_summary(design, h.id))
    ]
    blind = not isinstance(plan.stopping, Open) and plan.stopping.blind
    pages: dict[str, Answers] = {
        "Overview": {
            "Research questions or hypotheses": [plan.background, *map(_claim, _planned(plan))],
            "Foreknowledge of data or evidence": [CHOOSE],
            "Explanation of foreknowledge and managing unintended influences": [
                plan.existing_data or _lacking("existing_data")
            ],
        },
        "Research Design": {
            "Study type": [CHOOSE],
            "Intention for causal interpretation": [CHOOSE],
            "Blinding of experimental treatments": [CHOOSE],
            "Additional blinding during research or analysis": [BLIND if blind else "[Describe any.]"],
            "Study design": [plan.design or _lacking("design")],
            "Randomization": ["[Say how, if Study design does not.]"],
        },
        "Sampling": {
            "Data collection procedures": [plan.recruitment or _lacking("recruitment")],
            "Sample size": [_size(plan)],
            "Sample size rationale": [plan.stopping.rationale or _lacking("stopping.rationale"), *simulated],
            "Starting and stopping rules": ["[Say when collection starts.]", describe_stopping(plan)],
        },
        "Variables": {
            "Manipulated variables": ["[Name any that Study design describes.]"],
            "Measured variables": _measures(plan),
            "Indices": ["Any index is defined under Transformations."],
        },
        "Analysis Plan": {
            "Statistical models": _analyses(plan),
            "Transformations": _steps(plan, excluding=False),
            "Inference criteria": _criteria(plan),
            "Data inclusion and exclusion": _steps(plan, excluding=True),
            "Missing data": [MISSING_DATA],
            "Other planned analysis": _exploratory(plan),
        },
        "Other": {"Context and additional information": [_pledge(digest)]},
    }
    for page, answers in pages.items():
        yield Heading(page)
        yield from _answers(answers)


def as_predicted(plan: Plan, digest: str, design: DesignAnalysis | None) -> Iterator[Block]:
    """Answers for the AsPredicted form."""
    questions: Answers = {
        "1) Have any data been collected for this study already?": [CHOOSE, plan.existing_data],
        "2) What's the main question being asked or hypothesis being tested in this study?": map(
            _claim, _planned(plan)
        ),
        "3) Describe the key dependent variable(s) specifying how they will be measured.": [
            *_measures(plan),
            *_steps(plan, excluding=False),
        ],
        "4) How many and which conditions will participants be assigned to?": [plan.design or _lacking("design")],
        "5) Specify exactly which analyses you will conduct to examine the main question/hypothesis.": [
            *_analyses(plan),
            *_criteria(plan),
        ],
        "6) Describe exactly how outliers will be defined and handled, and your precise rule(s) for excluding "
        "observations.": [*_steps(plan, excluding=True), MISSING_DATA],
        "7) How many observations will be collected or what will determine sample size?": [describe_stopping(plan)],
        "8) Anything else you would like to pre-register?": [*_exploratory(plan), _pledge(digest)],
    }
    return _answers(questions)


FORMS = {"osf": ("For the OSF Preregistration form", osf), "aspredicted": ("For the AsPredicted form", as_predicted)}


def _answers(answers: Answers) -> Iterator[Block]:
    for heading, parts in answers.items():
        yield Heading(heading, 2)
        yield Paragraph(join("\n\n", parts) or "None.")


def _lacking(key: str) -> str:
    return f"[The plan has no {key}.]"


def _planned(plan: Plan) -> list[Hypothesis]:
    return [hypothesis for hypothesis in plan.hypotheses if hypothesis.role != "exploratory"]


def _claim(hypothesis: Hypothesis) -> Words:
    role = " (outcome-neutral check)" if hypothesis.role == "check" else ""
    direction = "(Directional.)" if hypothesis.side or hypothesis.p_side else "(Non-directional.)"
    return sentences(f"{hypothesis.id}{role}:", hypothesis.question, hypothesis.claim or _lacking("claim"), direction)


def _analysis(hypothesis: Hypothesis, said: PlanWords) -> Words:
    steps = (text("For this hypothesis alone: ", step) for step in said.own_steps(hypothesis))
    why = f"Why this prior: {hypothesis.h1.justification}" if hypothesis.h1 and hypothesis.h1.justification else None
    then = (*said.model(hypothesis), why, describe_robustness(hypothesis), *said.conditions(hypothesis))
    return sentences(f"{hypothesis.id}:", *steps, said.analysis(hypothesis), *then)


def _analyses(plan: Plan) -> list[Words]:
    said = PlanWords(plan)
    shared = [
        sentences(f"The shared steps “{name}”:", *map(said.step, steps))
        for name, steps in (plan.shared_steps or {}).items()
    ]
    return [*shared, *(_analysis(hypothesis, said) for hypothesis in _planned(plan)), *describe_rules(plan)]


def _exploratory(plan: Plan) -> list[Words]:
    said, chosen = PlanWords(plan), (hypothesis for hypothesis in plan.hypotheses if hypothesis.role == "exploratory")
    analyses = (
        sentences("Exploratory.", each.claim, _analysis(each, said), said.own_decision(each)) for each in chosen
    )
    return [*analyses, *said.descriptives()]


def _criteria(plan: Plan) -> Iterator[Words]:
    said = PlanWords(plan)
    if thresholds := said.thresholds():
        everywhere = not any(hypothesis.decide for hypothesis in plan.hypotheses)
        yield sentences("Inference is by Bayes factors." if everywhere else None, thresholds)
    for hypothesis in _planned(plan):
        meanings = (text(outcome, ": ", meaning) for outcome, meaning in interpretations(hypothesis))
        if lines := join("\n", (said.own_decision(hypothesis), *meanings)):
            yield text(f"For {hypothesis.id}:\n", lines)
    yield from describe_corrections(plan)


def _measures(plan: Plan) -> list[Words | None]:
    columns = join("\n", (f"- {line}" for line in describe_columns(plan.data.columns)))
    labelled = join("\n", (f"- {name} is called “{label}”" for name, label in sorted(Labels.of(plan).columns.items())))
    return [plan.measures or _lacking("measures"), describe_data(plan), columns, labelled]


def _steps(plan: Plan, *, excluding: bool) -> list[Words]:
    """Steps keep their numbers, since their order matters and the forms part them."""
    said = PlanWords(plan)
    return [
        text(f"Step {place} of {len(plan.steps)}: ", said.step(step))
        for place, step in enumerate(plan.steps, start=1)
        if step.is_exclusion == excluding
    ]


def _size(plan: Plan) -> str:
    if isinstance(plan.stopping, Open):
        return "It is not under our control."
    sizes = dict.fromkeys((plan.stopping.sizes[0], plan.stopping.sizes[-1]))
    return f"{' to '.join(f'{n:,}' for n in sizes)} {plan.size_unit.many}, after exclusions."


def _pledge(digest: str) -> str:
    return f"The analysis will be run by prereg from a machine-readable plan, whose SHA-256 hash is {digest}."
