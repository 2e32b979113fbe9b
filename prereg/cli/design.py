"""The command that simulates a design."""

import re
from pathlib import Path
from typing import Annotated, Any

from typer.core import TyperCommand

import prereg
from prereg.cli import terminal
from prereg.cli.options import AsJson, Formats, PlanFile, option, out_folder
from prereg.cli.terminal import present
from prereg.errors import InputError

_NUMBER = re.compile(r"[-+]?[0-9.]+(e[-+]?[0-9]+)?")


class DesignCommand(TyperCommand):
    """Lets one `--effect` take several numbers, which no option of typer's can."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Reads `--effect 0 0.5` as `--effect 0 --effect 0.5`."""
        spelt_out: list[str] = []
        for word in args:
            is_further = spelt_out[-2:-1] == ["--effect"] and _NUMBER.fullmatch(word)
            spelt_out += ["--effect", word] if is_further else [word]
        return super().parse_args(ctx, spelt_out)


def design(
    plan: PlanFile,
    effect: Annotated[list[str] | None, option("X...", "True effects, as 0 0.5 or H1=0.5,H2=0.3. Repeatable.")] = None,
    under: Annotated[list[str] | None, option("h1|h0", "Draw effects from the plan's h1 or h0. Repeatable.")] = None,
    prior: Annotated[
        list[str] | None, option("PRIOR", 'Draw effects from a prior, as "family: normal, mean: 0.4, sd: 0.1".')
    ] = None,
    sd: Annotated[str | None, option("S", "The outcome's SD, for raw units: 80 or H1=80,H2=12.")] = None,
    baseline: Annotated[float | None, option("RATE", "The rate in the second group, for two rates.")] = None,
    trials: Annotated[int | None, option("N", "Trials for each participant and condition (default: 1).")] = None,
    random_sd: Annotated[str | None, option("TERM=S,...", "SDs of random terms, as id=1,id:condition=0.1.")] = None,
    levels: Annotated[str | None, option("NAME=N,...", "How many items or labs there are, as item=40.")] = None,
    coefficients: Annotated[str | None, option("NAME=X,...", "A formula's other coefficients: intercept=1.2.")] = None,
    heterogeneity: Annotated[float | None, option("S", "The true SD of the effects in a meta-analysis.")] = None,
    loss: Annotated[float | None, option("SHARE", "The share of participants whom you expect to lose.")] = None,
    n: Annotated[int | None, option("N", "Simulate this in place of the plan's n or max_n.")] = None,
    chance: Annotated[float | None, option("P", "Find the n or max_n with this chance of the right answer.")] = None,
    studies: Annotated[int | None, option("N", "Studies in each scenario (default: 10,000; slow tests: 500).")] = None,
    seed: Annotated[int | None, option("K", "The same seed gives the same result (default: 0).")] = None,
    workers: Annotated[int | None, option("N", "Processes (default: every core, where that pays).")] = None,
    dask: Annotated[str | None, option("ADDRESS", "Run on the Dask cluster whose scheduler is there.")] = None,
    out: Annotated[Path | None, out_folder("Also write a page with plots there.")] = None,
    formats: Formats = None,
    as_json: AsJson = False,
) -> None:
    """Simulate the plan: how likely is it to give an answer, and at what sample size?

    Options take the place of the plan's design_analysis. With no effect given, effects are drawn from h1 and from h0.
    """
    with terminal.progress("Simulating") as progress:
        found = prereg.Study(plan).design(
            effects=[_numbers(each, "--effect") for each in effect] if effect else None,
            under=[side.lower() for side in under] if under else None,
            priors=[_prior(each) for each in prior] if prior else None,
            sd=None if sd is None else _numbers(sd, "--sd"),
            baseline=baseline,
            trials=trials,
            random_sd=_named(random_sd, "--random-sd", "id=1,id:condition=0.1"),
            levels=_named(levels, "--levels", "item=40"),
            coefficients=_named(coefficients, "--coefficients", "intercept=1.2,load=0.3"),
            heterogeneity=heterogeneity,
            loss=loss,
            n=n,
            chance=chance,
            studies=studies,
            seed=seed,
            workers=workers,
            dask=dask,
            progress=progress,
        )
    written = None if out is None else found.write(out, formats=formats or ())
    present(found, as_json)
    if written:
        for line in (*written.notes, f"Wrote {', '.join(written.files)}"):
            terminal.note(line, "")


def _numbers(words: str, flag: str) -> float | dict[str, float] | None:
    try:
        return float(words)
    except ValueError:
        return _named(words, flag, "0.5, or one for each hypothesis, like H1=0.5,H2=0.3")


def _named(words: str | None, flag: str, example: str) -> dict[str, float] | None:
    if words is None:
        return None
    try:
        pairs = (pair.rsplit("=", 1) for pair in words.split(","))
        return {name.strip(): int(value) if value.strip().isdecimal() else float(value) for name, value in pairs}
    except ValueError:
        raise InputError.of(f"{flag} can't be {words}.", f"Write it like {example}.") from None


def _prior(words: str) -> object:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        return YAML(typ="safe").load(words if words.lstrip().startswith("{") else f"{{{words}}}")
    except YAMLError:
        mend = 'Write it as a plan would, in quotes: "family: normal, mean: 0.4, sd: 0.1".'
        raise InputError.of(f"--prior can't be {words}.", mend) from None
