"""The sensitivity analysis that every run makes."""

from prereg.analysis.examination import Examination
from prereg.analysis.fit import Fit
from prereg.analysis.sample import about
from prereg.analysis.sensitivity.influence import influence
from prereg.analysis.sensitivity.multiverse import multiverses
from prereg.analysis.sensitivity.oracle import oracle
from prereg.analysis.sensitivity.region import region
from prereg.analysis.sensitivity_results import Sensitivity

SMALL_P = 0.05


def assess(examination: Examination) -> dict[str, Sensitivity]:
    """For each hypothesis, on the data of its registered result. Each part is `None` where it does not apply."""
    by_steps, found = multiverses(examination), {}
    for name, fit in examination.fits.items():
        with about(fit.hypothesis):
            found[name] = _of_fit(fit).model_copy(update={"multiverse": by_steps.get(name)})
    return found


def _of_fit(fit: Fit) -> Sensitivity:
    hypothesis = fit.hypothesis
    if fit.bayes_factor is None:
        return Sensitivity(influence=influence(fit))
    decides = hypothesis.by_bayes_factor and fit.weight.tested
    # Against an H0 that is a range, the p value answers another question, so the two can't conflict.
    classical = fit.classical if decides and hypothesis.has_exact_null else None
    return Sensitivity(
        region=region(fit) if decides else None,
        oracle=oracle(fit),
        influence=influence(fit),
        p_conflict=classical.p < SMALL_P and fit.weight.evidence != "h1" if classical else None,
    )
