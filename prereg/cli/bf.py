"""`prereg bf`: Bayes factors from summary statistics, with no plan."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from prereg.cli.options import AsJson
from prereg.errors import InputError


def _option(help_text: str, *names: str, metavar: str = "X") -> Any:
    return typer.Option(*names, metavar=metavar, help=help_text, show_default=False)


def bf(
    t: Annotated[float | None, _option("A t value. It needs --n.", "--t")] = None,
    n: Annotated[
        int | None, _option("Participants or pairs, or the first group's size.", "--n", "--n1", metavar="N")
    ] = None,
    n2: Annotated[int | None, _option("The second group's size.", "--n2", metavar="N")] = None,
    r: Annotated[float | None, _option("Pearson's correlation. It needs --n.", "--r")] = None,
    spearman: Annotated[float | None, _option("Spearman's correlation. It needs --n.")] = None,
    controls: Annotated[int | None, _option("Variables held fixed in a partial correlation.", metavar="N")] = None,
    tau: Annotated[float | None, _option("Kendall's tau-b, of data with few ties. It needs --n.")] = None,
    estimate: Annotated[float | None, _option("An effect in raw units. It needs --se and --h1.")] = None,
    se: Annotated[float | None, _option("Its standard error.")] = None,
    df: Annotated[float | None, _option("Its degrees of freedom. Without them the likelihood is normal.")] = None,
    mean: Annotated[float | None, _option("A sample's mean. It needs --sd, --n, --sd-prior and --h1.")] = None,
    sd: Annotated[float | None, _option("The sample's standard deviation.")] = None,
    sd_prior: Annotated[str | None, _option("A prior on the true SD; a point if it is known.", metavar="PRIOR")] = None,
    successes: Annotated[int | None, _option("A count of successes. It needs --trials.", metavar="N")] = None,
    trials: Annotated[int | None, _option("Out of how many.", metavar="N")] = None,
    against: Annotated[float | None, _option("The success rate under H0 (default: 0.5).")] = None,
    successes2: Annotated[int | None, _option("Successes in a second group, to compare.", metavar="N")] = None,
    trials2: Annotated[int | None, _option("Out of how many.", metavar="N")] = None,
    baseline: Annotated[str | None, _option("The prior of their mean log odds.", metavar="PRIOR")] = None,
    h1: Annotated[
        str | None, _option('The prior of H1, like "cauchy(0.707)".', "--h1", "--prior", metavar="PRIOR")
    ] = None,
    h0: Annotated[str | None, _option("The prior of H0 (default: a point at the null value).", metavar="PRIOR")] = None,
    direction: Annotated[str | None, _option("greater or less (default: both).", metavar="SIDE")] = None,
    batch: Annotated[Path | None, _option("Cases as JSON Lines; - is standard input.", metavar="FILE")] = None,
    as_json: AsJson = False,
) -> None:
    """Compute a Bayes factor from summary statistics.

    \b
    prereg bf --t 2.11 --n 25 --n2 25
    prereg bf --r 0.39 --n 46 --direction greater
    prereg bf --estimate 10 --se 5 --h1 "half_normal(15)" --direction greater
    prereg bf --successes 459 --trials 596 --against 0.75
    """
    given = {
        name: value for name, value in locals().items() if name not in ("h1", "h0", "direction", "batch", "as_json")
    }
    if batch is None:
        from prereg.cli.terminal import present
        from prereg.study.bf.single import weigh_summary

        present(weigh_summary(given, h1, h0, direction), as_json)
        return
    if any(value is not None for value in (*given.values(), h1, h0, direction)):
        raise InputError.of("With --batch, each line of the file states its own case.", "Remove the other options.")
    from prereg.study.bf.batch import weigh_file

    sys.stdout.writelines(f"{answer.json()}\n" for answer in weigh_file(batch))
