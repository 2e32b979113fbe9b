"""The parts of a plan in English, with its labels: for Stage 1 and the registries' forms."""

from prereg.plan.describe import (
    describe_conditions,
    describe_decision,
    describe_hypothesis,
    describe_step,
    describe_thresholds,
)
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.plan.presentation import Means
from prereg.plan.shapes import shape_finder
from prereg.report.blocks.evidence_words import typeset
from prereg.report.blocks.labels import Labels
from prereg.report.blocks.text import Text, Words, sentences
from prereg.steps import Step
from prereg.words import capitalized, listed, sentence


class PlanWords:
    """Words one plan."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.labels = plan, Labels.of(plan)

    def step(self, step: Step) -> Text:
        """What a step does, why, and its alternatives."""
        return self.labels.step(step, describe_step)

    def own_steps(self, hypothesis: Hypothesis) -> list[Words]:
        """A hypothesis's own steps. Shared ones are given by their name."""
        parts = self.plan.by_shared_name(hypothesis.steps)
        return [f"Run the shared steps “{part}”." if isinstance(part, str) else self.step(part) for part in parts]

    def analysis(self, hypothesis: Hypothesis) -> Text:
        """Its test and its priors."""
        return typeset(self.labels.said(hypothesis, describe_hypothesis))

    def model(self, hypothesis: Hypothesis) -> list[str]:
        """What its direction means or, for a model given by a formula, its terms, codings and other priors."""
        return self.labels.model(hypothesis, shape_finder(self.plan)(hypothesis))

    def conditions(self, hypothesis: Hypothesis) -> list[Text]:
        """When it is tested, and its branches."""
        lines = self.labels.said(hypothesis, lambda each: "\0".join(describe_conditions(each, self.plan)))
        return [typeset(line) for line in lines.split("\0") if line]

    def thresholds(self) -> Text | None:
        """The plan's thresholds, if a Bayes factor decides anything."""
        deciding = [
            branch.by_bayes_factor for each in self.plan.hypotheses for branch in each.branches if each.aim == "test"
        ]
        if not self.plan.evidence or not any(deciding):
            return None
        where = None if all(deciding) else "Where no other rule is registered, the Bayes factor decides."
        return sentences(where, typeset(describe_thresholds(self.plan.evidence)))

    def own_decision(self, hypothesis: Hypothesis) -> Text | None:
        """How it is decided, unless that is by the plan's thresholds."""
        if hypothesis.by_bayes_factor and hypothesis.evidence == self.plan.evidence:
            return None
        return typeset(describe_decision(hypothesis))

    def warnings(self, *, mends: bool) -> list[Text]:
        """What a methodologist would question, each with its hypothesis. Only a draft can still take the `mends`."""
        from prereg.analysis.lint import lint

        said = []
        for fault in lint(self.plan):
            part, place = (*fault.path, "", "")[:2]
            name = self.plan.hypotheses[place].id if part == "hypotheses" and isinstance(place, int) else ""
            about = None if name in fault.cause else f"{name}:"
            cause = self.labels.within(fault.cause)
            cause = cause if cause.split()[0] == fault.cause.split()[0] else capitalized(cause)
            said.append(sentences(about, cause, fault.mend if mends else None))
        return said

    def descriptives(self) -> list[str]:
        """A sentence for each thing that the plan asks to be described."""
        plan, name, lines = self.plan, self.labels.column, []
        if asked := plan.demographics:
            groups = f", in all and by {name(asked.by)}" if asked.by else ""
            lines.append(f"A table of the {plan.unit.many} gives {listed(map(name, asked.columns))}{groups}.")
        lines += [self._means("A table", means) for means in plan.descriptives or ()]
        lines += [self._means("A figure", means) for means in plan.figures or ()]
        if plan.reliability:
            lines.append(
                f"Cronbach's α and McDonald's ω are given for {listed(name(each.scale) for each in plan.reliability)}."
            )
        return lines

    def _means(self, kind: str, means: Means) -> str:
        columns, by = (listed(map(self.labels.column, names)) for names in (means.columns, means.by))
        return f"{kind} gives the means of {columns}{by and f' by {by}'}: {sentence(means.title)}"
