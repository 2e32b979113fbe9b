"""A Bayes factor from the summary statistics in one line of a paper."""

import ast
import json
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, fields, replace
from typing import Any

from prereg.analysis.fit import estimate_of
from prereg.analysis.results import Classical, Estimate, Observed
from prereg.errors import InputError, PreregError, suggest
from prereg.evidence import posterior, priors
from prereg.evidence.statistic import OneParameter
from prereg.keys.priors import BasePrior, Prior
from prereg.report.blocks import evidence_words as words
from prereg.report.blocks import numbers
from prereg.report.blocks.document import Block, Paragraph, facts
from prereg.report.blocks.text import join, text
from prereg.result import Result
from prereg.study.bf.cases import SUMMARIES, AnySummary, Case, read_case
from prereg.study.view import View
from prereg.words import listed

# The option that tells each kind of statistic, and the options that are not named like their keys.
TELLING = {
    "t": "t",
    "estimate": "estimate",
    "mean": "mean",
    "r": "correlation",
    "spearman": "spearman",
    "tau": "kendall",
    "successes2": "two_proportions",
    "trials2": "two_proportions",
    "successes": "binomial",
}
OPTION_FOR_KEY = {"n1": "n", "successes1": "successes", "trials1": "trials"}
WIDTHS = {0.5: "half", 2.0: "twice"}
FROM_DF = "For one sample or pairs, --n is df + 1. For two groups, --n and --n2 add up to df + 2."
MOST_CHARACTERS_IN_PRIOR = 300


class AtWidth(Result):
    """The evidence with a narrower or a wider H1."""

    times: float
    """How many times as wide."""
    log_bf10: float
    """The log Bayes factor."""


class Weighed(View):
    """The evidence in one summary statistic."""

    stat: AnySummary
    """The statistic."""
    h1: Prior
    """The prior of H1, before the cut by direction."""
    h0: Prior | None
    """The prior of H0; null is a point at the null value."""
    direction: str | None
    """The direction of H1."""
    log_bf10: float
    """The log Bayes factor of H1 over H0."""
    error: float
    """An estimate of the numerical error of that log."""
    widths: tuple[AtWidth, ...]
    """With H1 half and twice as wide."""
    observed: Observed | None
    """The effect in the data, under no prior."""
    estimate: Estimate
    """The posterior under H1, without the cut by direction."""
    classical: Classical | None
    """The classical test, for comparison."""


def weigh_summary(
    given: Mapping[str, float | str | None], h1: str | None = None, h0: str | None = None, direction: str | None = None
) -> Weighed:
    """`given` maps the command's options to their values. Priors are written like `normal(mean=0.3, sd=0.15)`."""
    stat = _read_statistic({option: value for option, value in given.items() if value is not None})
    usual = SUMMARIES[stat["type"]].usual_prior
    if h1 is None and usual is None:
        mend = 'State what the theory predicts, as in --h1 "half_normal(15)" --direction greater.'
        raise InputError.of("There is no default prior in raw units.", mend)
    stated = {key: _read_prior(key, spelt) for key, spelt in (("h1", h1), ("h0", h0)) if spelt is not None}
    result = _weighed(read_case(json.dumps({"stat": stat, "h1": usual, "direction": direction, **stated})))
    return result.showing(lambda: _screen(result, by_default=h1 is None))


def _read_statistic(given: Mapping[str, Any]) -> dict[str, Any]:
    telling = next((option for option in TELLING if option in given), None)
    if telling is None:
        mend = "Give --t, --r, --spearman, --tau, --estimate, --mean or --successes, as in --t 2.11 --n 25."
        raise InputError.of("There is no statistic to weigh.", mend)
    model = SUMMARIES[TELLING[telling]]
    keys = {(OPTION_FOR_KEY | {"r": telling}).get(key, key): key for key in model.model_fields if key != "type"}
    missing = [option for option, key in keys.items() if model.model_fields[key].is_required() and option not in given]
    extra = [option for option in given if option not in keys]
    if missing or extra:
        cause = f"can't go with {_flags(extra)}" if extra else f"also needs {_flags(missing)}"
        mend = FROM_DF if telling == "t" and "df" in extra else f"This statistic takes {_flags(list(keys))}."
        raise InputError.of(f"--{telling} {cause}.", mend)
    values = {keys[option]: _read_prior(option, v) if isinstance(v, str) else v for option, v in given.items()}
    return {"type": TELLING[telling], **values}


def _flags(options: list[str]) -> str:
    return listed(f"--{option.replace('_', '-')}" for option in options)


def _read_prior(option: str, spelt: str) -> dict[str, Any]:
    """`cauchy(0.707, lower=0)` as a plan would have it. Nothing in it is run."""
    place = _flags([option])
    found = re.fullmatch(r"\s*([A-Za-z_ -]+?)\s*(\(.*\))\s*", spelt[:MOST_CHARACTERS_IN_PRIOR].replace("−", "-"))
    try:
        call = ast.parse(f"f{found[2]}" if found else "", mode="eval").body
        if not (found and isinstance(call, ast.Call) and isinstance(call.func, ast.Name)):
            raise SyntaxError
        unnamed = [ast.literal_eval(value) for value in call.args]
        named = {str(each.arg): ast.literal_eval(each.value) for each in call.keywords}
        json.dumps([unnamed, named], allow_nan=False)
    except (SyntaxError, ValueError, TypeError):
        mend = 'Write it like "cauchy(0.707)" or "normal(mean=0.3, sd=0.15)".'
        raise InputError.of(f"{spelt[:60]} is not a prior.", mend, place=place) from None
    family = re.sub("[ -]", "_", found[1].lower())
    if family not in priors.FAMILIES:
        raise InputError.of(f"There is no family {family}.", suggest(family, priors.FAMILIES), place=place)
    keys = _keys_in_order(family)
    # Books put the location first and software puts it last, so neither order is guessed.
    room = 1 if family == "cauchy" else 0 if family == "student_t" else len(keys)
    if len(unnamed) > room or named.keys() & keys[: len(unnamed)] or len(named) < len(call.keywords):
        mend = f"Name each once, as in {family}({', '.join(f'{key}=...' for key in keys)})."
        raise InputError.of("It is not clear which number is which.", mend, place=place)
    return {**dict(zip(keys, unnamed, strict=False)), **named, "family": family}


def _keys_in_order(family: str) -> list[str]:
    return [field.name for field in fields(priors.FAMILIES[family]) if not field.kw_only]


def _spell_prior(prior: BasePrior) -> str:
    values = {key: getattr(prior, key, None) for key in (*_keys_in_order(prior.family), "lower", "upper")}
    parts = [f"{key}={value:.6g}" for key, value in values.items() if value is not None]
    if outside := getattr(prior, "outside", None):
        parts.append(f"outside=[{outside[0]:.6g}, {outside[1]:.6g}]")
    return f"{prior.family}({', '.join(parts)})"


def _weighed(case: Case) -> Weighed:
    statistic, h1, h0 = case.stat.build(), case.h1.build(), case.h0.build() if case.h0 else None
    result = statistic.weigh(h1, h0, case.side)
    # Beside a point elsewhere, a p value for the null value would answer another question.
    classical = statistic.classical(case.side) if statistic.origin(h0) == statistic.null else None
    observed = statistic.observed()
    return Weighed(
        stat=case.stat,
        h1=case.h1,
        h0=case.h0,
        direction=case.side,
        log_bf10=result.log_bf10,
        error=result.error,
        widths=tuple(_at_other_widths(statistic, h1, h0, case.side)),
        observed=Observed(**asdict(replace(observed, symbol=case.stat.parameter))) if observed else None,
        estimate=estimate_of(posterior(statistic, h1, h0=h0)),
        classical=Classical(**asdict(classical)) if classical else None,
    )


def _at_other_widths(
    statistic: OneParameter, h1: priors.Prior, h0: priors.Prior | None, direction: str | None
) -> Iterator[AtWidth]:
    """A point has no width, and a uniform that is narrowed may lose all that its cuts left of it."""
    if h1.width is None:
        return
    for times in WIDTHS:
        with suppress(PreregError):
            other = h1.with_width(h1.width * times, statistic.origin(h0))
            yield AtWidth(times=times, log_bf10=statistic.weigh(other, h0, direction).log_bf10)


def _screen(result: Weighed, by_default: bool) -> Iterator[Block]:
    notation, log, found = words.Notation.towards(result.direction), result.log_bf10, result.estimate
    yield Paragraph(text(notation.bayes_factor(log), ": ", notation.likelihood(log), "."))
    seen, null = result.observed, f"{result.stat.build().null:g}"
    side = {"greater": ", above the null value", "less": ", below the null value"}.get(result.direction or "", "")
    widths = (text(notation.bayes_factor(at.log_bf10), f" at {WIDTHS[at.times]} the width") for at in result.widths)
    interval = numbers.interval(found.median, found.lower, found.upper, ", 95% credible interval ")
    classical = words.classical(result.classical, result.direction) if result.classical else None
    yield from facts(
        (notation.h1, _spell_prior(result.h1) + side + " (the default prior)" * by_default),
        (notation.h0, _spell_prior(result.h0) if result.h0 else f"point(value={null})"),
        ("Other widths", join("; ", widths) if result.widths else None),
        (result.stat.parameter, numbers.interval(seen.value, seen.lower, seen.upper, ", 95% CI ") if seen else None),
        (text("If ", notation.h1, " holds"), text("median ", interval)),
        ("Classical", text(classical, f", against {null}") if classical else None),
        (text("log ", notation.bf10), f"{log:z.6f}" + f" ± {result.error:.0e}" * math.isfinite(log)),
    )
