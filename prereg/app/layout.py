"""Where the forms put each of the plan's keys, and how they ask for it.

A key that is not named here gets a field all the same, among the further options.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Section:
    """One page of the plan's forms."""

    title: str
    lead: str
    keys: tuple[str, ...]


SECTIONS = {
    "about": Section(
        "About the study",
        "Only the title is needed to lock the plan. The rest goes into your Stage 1 document.",
        ("title", "authors", "background", "design", "recruitment", "measures", "existing_data"),
    ),
    "data": Section(
        "Data",
        "Say which columns your files will have. Nothing else in them is ever read into the record.",
        ("data", "split_by"),
    ),
    "steps": Section(
        "Exclusions and scoring",
        "Steps run from top to bottom, before any test.",
        ("steps", "without", "shared_steps"),
    ),
    "hypotheses": Section(
        "Hypotheses",
        "A hypothesis is a claim, a test, and what your theory predicts.",
        ("hypotheses", "corrections"),
    ),
    "size": Section(
        "Evidence and sample size",
        "Decide how strong the evidence must be, and when you will stop collecting.",
        ("evidence", "stopping", "design_analysis"),
    ),
    "tables": Section(
        "Tables and figures",
        "All of this is optional. The report shows the data of every test in any case.",
        ("labels", "demographics", "descriptives", "figures", "reliability"),
    ),
}
FURTHER_KEYS_GO_TO = "about"

HIDDEN = {"format", "standard", "sha256"}
"""Keys that prereg fills in."""

FIRST = {
    "Hypothesis": ("id", "role", "claim", "test", "direction", "h1", "decide"),
    "DataSpec": ("columns", "participant", "collected_at"),
    "ColumnSpec": ("type", "levels"),
    "Fixed": ("n", "count", "rationale"),
    "Sequential": ("min_n", "max_n", "every", "count", "blind", "rationale"),
    "DesignSettings": ("effects", "sd", "baseline", "trials", "loss", "n"),
    "Interpretation": ("h1", "h0", "inconclusive"),
    "Range": ("lower", "upper"),
    "ScoreStep": ("name", "items", "reverse", "range"),
    "RecodeStep": ("columns", "values"),
    "Contrast": ("outcome", "group", "weights"),
    "SignedRank": ("outcomes",),
    "ModelComparison": ("outcome", "effect", "nuisance", "random", "levels"),
    "OutliersStep": ("column", "method", "cutoff", "by"),
    "SummarizeStep": ("columns", "by"),
    "ResidualsStep": ("name", "outcome", "predictors", "by"),
    "Demographics": ("columns", "by"),
    "Means": ("title", "columns", "by"),
    "MetaAnalysis": ("estimate", "se", "of"),
    "Plan": (
        *SECTIONS["about"].keys,
        *("data", "steps", "hypotheses"),
        *SECTIONS["size"].keys,
        *SECTIONS["tables"].keys,
    ),
    "Branch": ("when", "test", "h1"),
    "Replication": ("t", "n1", "n2", "estimate", "se"),
    "ByP": ("alpha", "equivalence"),
    "ByInterval": ("region", "level", "interval"),
    "ByPosterior": ("lower", "upper"),
    "ColumnLabel": ("label", "levels"),
    "CoefficientsStep": ("outcome", "predictors", "by"),
    "TwoGroups": ("outcome", "group", "levels", "units", "variances"),
    "": ("outcome", "outcomes", "group", "formula", "likelihood", "term"),
}
"""Keys that come first, in this order, in one model or (under "") in any. Those that are required follow."""
LAST = ("against", "mean", "location", "df", "alpha", "coding", "reason", "justification")
"""Optional keys that come next. All others are among the further options."""

NAME_COLUMNS = {
    *("outcome", "outcomes", "group", "column", "columns", "by", "items", "reverse", "controls", "rows", "count"),
    *("participant", "order", "collected_at", "split_by", "estimate", "se", "df", "inputs", "between", "factors"),
    *("trials", "exposure", "predictors"),
}
HOLD_TERMS = {"effect", "nuisance", "random", "term"}
"""Their values join columns, as in group:time."""
NAME_HYPOTHESES = {"requires", "monitor", "of", "after", "hypotheses", "hypothesis"}
SLIDERS = {"scale", "sd", "mode", "mean", "location", "value", "a", "b", "h1", "h0", "n", "min_n", "max_n"}

TEMPLATES = {
    "Means": ("two_groups", "paired", "one_sample", "model_comparison", "contrast", "ordering"),
    "Many trials from each participant": (
        "reaction_time",
        "repeated_measures",
        "coefficient",
        "mixed_accuracy",
    ),
    "Associations and ranks": ("correlation", "regression", "rank_sum", "signed_rank"),
    "Counts and rates": ("two_proportions", "binomial", "contingency", "multinomial", "logistic_regression"),
}
"""Any other template is listed after these."""


def section_of(key: str) -> str:
    """The page that has a top-level key."""
    return next((name for name, section in SECTIONS.items() if key in section.keys), FURTHER_KEYS_GO_TO)
