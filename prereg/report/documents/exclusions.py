"""Who and what was left out, as a paper gives it."""

import re
from collections.abc import Iterator, Sequence

from prereg.plan.model import Plan
from prereg.report.blocks import numbers
from prereg.report.blocks.labels import Labels, name_and_unit
from prereg.report.blocks.text import Text, Words, em, listing_of, sentences, text
from prereg.report.documents.descriptives import MOST_GROUPS
from prereg.report.documents.methods_paragraphs import in_the_past
from prereg.report.documents.participants import not_analysed, remaining, why_removed
from prereg.report.documents.reported import Reported, split_unit
from prereg.report.documents.sentences import left_out, row_noun
from prereg.report.documents.study import ReportedStudy
from prereg.steps import Step, StepAccount
from prereg.steps.filtering import KEPT, UNKNOWN
from prereg.words import counted, listed

KEPT_ONLY = "rows are kept only if"
ONE_LEVEL = re.compile(" [^“”]+ is “([^“”]+)”")
UNDECIDED = re.compile(f"{KEPT} (.+) {UNKNOWN}")
AMENDED = "by a criterion that an amendment added or changed"


def flow_sentences(study: ReportedStudy) -> Text:
    """From everyone recorded to the tests."""
    state, plan = study.state, study.plan
    assert state.progress
    unit, early = plan.unit, not_analysed(state)
    first = f"Data were recorded from {unit.counted(state.progress.analysed + sum(n for n, _ in early))}"
    if labs := max((len(result.splits) for result in state.hypotheses), default=0):
        first += f" in {split_unit(plan).counted(labs)}"
    first += f", of whom we set aside {listed(f'{n:,} {why}' for n, why in early)}." if early else "."
    surplus = state.progress.surplus
    if plan.stopping.count != "rows" and 0 < surplus < state.progress.arrived - state.progress.analysed:
        first += f" Of those who came after the stop, {surplus:,} would have remained after exclusions."
    people, trimmed = _losses(study, plan.steps, state.steps)
    some_fewer = any(found.result.n < remaining(state) and not found.hypothesis.test.pools for found in study.findings)
    excluded: Words = f"No {unit.one} was excluded{' from the study as a whole' * some_fewer}."
    if people:
        total = f"We excluded {unit.counted(sum(n for n, _ in people))}"
        excluded = _with_reasons(total, people, f", which left {remaining(state):,}")
    return sentences(first, excluded, _by_group(study) if people else None, *trimmed, *_gaps(study))


def _gaps(study: ReportedStudy) -> Iterator[str]:
    """Who passed the steps and is missing from a test, and what they lacked."""
    alike: dict[str, list[Reported]] = {}
    for found in study.findings:
        if who := left_out(found):
            alike.setdefault(who, []).append(found)
    for who, findings in alike.items():
        ids = [found.id for found in findings]
        labels = (found.labels.column(name) for found in findings for name in study.exhibits[found.id].lacking)
        what = listed(dict.fromkeys(name_and_unit(label)[0] for label in labels), most=4)
        said = who.replace("missing data", f"missing data on {what}") if what else who
        yield f"The analys{'e' if ids[1:] else 'i'}s of {listed(ids)} left out {said}."


def _by_group(study: ReportedStudy) -> str | None:
    counts, labels = study.descriptives.excluded, Labels.of(study.plan)
    if not study.plan.demographics or not 1 < len(counts) <= MOST_GROUPS:
        return None
    by = study.plan.demographics.by or ""
    return f"The number excluded was {listed(f'{n:,} for {labels.level(by, level)}' for level, n in counts.items())}."


def own_exclusions(found: Reported, study: ReportedStudy) -> Iterator[Words]:
    """What a hypothesis's own steps removed."""
    accounts = found.result.steps
    people, trimmed = _losses(study, found.hypothesis.steps, accounts)
    if people:
        kept = found.plan.unit.counted(accounts[-1].participants_after)
        if len(people) == 1 and people[0][1].startswith(KEPT_ONLY):
            condition = people[0][1].removeprefix(KEPT_ONLY)
            level = ONE_LEVEL.fullmatch(condition)
            who = f"for whom{in_the_past(condition)}"
            if level:
                who = f"in {level[1]}" if level[1].startswith("the ") else f"in the “{level[1]}” subgroup"
            yield f"This analysis included the {kept} {who}."
        else:
            yield _with_reasons(f"This analysis included {kept}; we left out {sum(n for n, _ in people):,}", people)
    yield from (f"For this analysis, {mid_sentence(said)}." for said in trimmed)


def _losses(
    study: ReportedStudy, steps: Sequence[Step], accounts: Sequence[StepAccount]
) -> tuple[list[tuple[int, str]], list[str]]:
    """How many participants each step excluded, and why; and a sentence on each step that took only rows or values."""
    plan, people, trimmed = study.plan, list[tuple[int, str]](), list[str]()
    labels, as_locked = Labels.of(plan), _rules((*study.snapshot.plans, plan)[0])
    for step, account in zip(steps, accounts, strict=False):
        why = mid_sentence(why_removed(step, labels)) + f", {AMENDED}" * (step.describe() not in as_locked)
        if gone := account.participants_before - account.participants_after:
            people.append((gone, why))
        elif step.is_exclusion and step.removes and (gone := account.rows_before - account.rows_after) > 0:
            share = numbers.percent(gone / account.rows_before, 1)
            noun = row_noun(plan, account.rows_after, account.participants_after)
            removed = f"We removed {gone:,} of {counted(account.rows_before, noun)} ({share}"
            kept = why.replace(KEPT_ONLY, "keeping those for which")
            trimmed.append(f"{removed}; {why})." if kept == why else f"{removed}), {kept}.")
        elif step.is_exclusion and (altered := account.values_changed + account.values_set_missing):
            how = "changed" if account.values_changed else "set to missing"
            trimmed.append(f"We {how} {counted(altered, 'outlying value')} ({why}).")
        for undecided in filter(None, map(UNDECIDED.match, account.notes)):
            trimmed.append(f"We retained {undecided[1]} whose data on the criterion “{why}” were missing.")
    return people, trimmed


def _rules(plan: Plan) -> set[str]:
    """What each step does, without its reason, so that new wording is no new criterion."""
    own = (step for hypothesis in plan.hypotheses for branch in hypothesis.branches for step in branch.steps)
    return {step.describe() for step in (*plan.steps, *own)}


def _with_reasons(opening: str, people: Sequence[tuple[int, str]], close: str = "") -> Words:
    opening += " as registered" * (not any(AMENDED in why for _, why in people))
    reasons = [(n, why.replace(KEPT_ONLY, "did not meet the condition that")) for n, why in people]
    if len(reasons) == 1:
        return f"{opening} ({reasons[0][1]}){close}."
    each = [text(f"“{why}” (", em("n"), f" = {n:,})") for n, why in reasons]
    return text(f"{opening}{close}. The criteria, in the order applied, were ", listing_of(each), ".")


def mid_sentence(words: str) -> str:
    """Without its full stop, and without its capital unless the first word is an abbreviation or a name like H1."""
    words = " ".join(words.split()).removesuffix(".")
    first = words.partition(" ")[0]
    return words[0].lower() + words[1:] if first == "A" or (first[1:].islower() and "_" not in first) else words
