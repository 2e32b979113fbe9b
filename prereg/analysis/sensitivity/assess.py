"""The sensitivity analysis that every run makes."""

from prereg.analysis.examination import Examination
from prereg.analysis.finding import Finding
from prereg.analysis.sample import about
from prereg.analysis.sensitivity.influence import influence
from prereg.analysis.sensitivity.multiverse import multiverses
from prereg.analysis.sensitivity.oracle import oracle
from prereg.analysis.sensitivity.region import region
from prereg.analysis.sensitivity.results import Sensitivity
from prereg.keys.priors import Point

SMALL_P = 0.05


def assess(examination: Examination) -> dict[str, Sensitivity]:
    """For each hypothesis, on the data of its registered result. Each part is `None` where it does not apply."""
    by_steps, found = multiverses(examination), {}
    for name, finding in examination.findings.items():
        with about(finding.hypothesis):
            found[name] = _of_finding(finding).model_copy(update={"multiverse": by_steps.get(name)})
    return found


def _of_finding(finding: Finding) -> Sensitivity:
    if finding.bayes_factor is None:
        return Sensitivity()
    # Against an H0 that is a range, the p value answers another question, so the two can't conflict.
    classical = finding.classical if isinstance(finding.hypothesis.h0, Point | None) else None
    return Sensitivity(
        region=region(finding),
        oracle=oracle(finding),
        influence=influence(finding),
        p_conflict=classical.p < SMALL_P and finding.weight.evidence != "h1" if classical else None,
    )
