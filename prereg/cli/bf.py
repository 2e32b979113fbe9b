"""`prereg bf`: Bayes factors from summary statistics, with no plan."""

import sys
from pathlib import Path
from typing import Annotated

from prereg.cli.options import AsJson, option
from prereg.errors import InputError


def bf(
    t: Annotated[float | None, option("X", "A t value. It needs --n.", "--t")] = None,
    n: Annotated[int | None, option("N", "Participants or pairs, or the first group's size.", "--n", "--n1")] = None,
    n2: Annotated[int | None, option("N", "The second group's size.", "--n2")] = None,
    r: Annotated[float | None, option("X", "Pearson's correlation. It needs --n.", "--r")] = None,
    spearman: Annotated[float | None, option("X", "Spearman's correlation. It needs --n.")] = None,
    controls: Annotated[int | None, option("N", "Variables held fixed in a partial correlation.")] = None,
    tau: Annotated[float | None, option("X", "Kendall's tau-b, of data with few ties. It needs --n.")] = None,
    estimate: Annotated[float | None, option("X", "An effect in raw units. It needs --se and --h1.")] = None,
    se: Annotated[float | None, option("X", "Its standard error.")] = None,
    df: Annotated[float | None, option("X", "Its degrees of freedom. Without them the likelihood is normal.")] = None,
    mean: Annotated[float | None, option("X", "A sample's mean. It needs --sd, --n, --sd-prior and --h1.")] = None,
    sd: Annotated[float | None, option("X", "The sample's standard deviation.")] = None,
    sd_prior: Annotated[str | None, option("PRIOR", "A prior on the true SD; a point if it is known.")] = None,
    successes: Annotated[int | None, option("N", "A count of successes. It needs --trials.")] = None,
    trials: Annotated[int | None, option("N", "Out of how many.")] = None,
    against: Annotated[float | None, option("X", "The success rate under H0 (default: 0.5).")] = None,
    successes2: Annotated[int | None, option("N", "Successes in a second group, to compare.")] = None,
    trials2: Annotated[int | None, option("N", "Out of how many.")] = None,
    baseline: Annotated[str | None, option("PRIOR", "The prior of their mean log odds.")] = None,
    h1: Annotated[str | None, option("PRIOR", 'The prior of H1, like "cauchy(0.707)".', "--h1", "--prior")] = None,
    h0: Annotated[str | None, option("PRIOR", "The prior of H0 (default: a point at the null value).")] = None,
    direction: Annotated[str | None, option("SIDE", "greater or less (default: both).")] = None,
    batch: Annotated[Path | None, option("FILE", "Cases as JSON Lines; - is standard input.")] = None,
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
