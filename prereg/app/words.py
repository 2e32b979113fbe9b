"""Plain words for the plan's keys, and hints on how to ask for each.

All of this is optional. A key that is not named here gets a field all the same, titled with its own name, among the
further options. A name may be narrowed by its model, as in `Thresholds.h1`, or by what holds it, as in `units.raw`.
"""

from dataclasses import dataclass

from prereg.words import capitalized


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
    "ModelComparison": ("outcome", "effect", "nuisance", "random"),
    "MetaAnalysis": ("estimate", "se", "of"),
    "Plan": (
        "title",
        "authors",
        "background",
        "design",
        "recruitment",
        "measures",
        "existing_data",
        "data",
        "steps",
        "hypotheses",
        "evidence",
        "stopping",
        "design_analysis",
        *SECTIONS["tables"].keys,
    ),
    "Branch": ("when", "test", "h1"),
    "Replication": ("t", "n1", "n2", "estimate", "se"),
    "ByP": ("alpha", "equivalence"),
    "ByInterval": ("region", "level", "interval"),
    "ByPosterior": ("lower", "upper"),
    "ColumnLabel": ("label", "levels"),
    "CoefficientsStep": ("outcome", "predictors"),
    "TwoGroups": ("outcome", "group", "levels"),
    "": ("outcome", "outcomes", "group", "formula", "likelihood", "term"),
}
"""Keys that come first, in this order, in one model or (under "") in any. Those that are required follow."""
LAST = ("against", "mean", "location", "df", "alpha", "coding", "by", "reason", "justification")
"""Optional keys that come next. All others are among the further options."""

ONLY_FOR = {
    "levels": ("category",),
    "codes": ("category", "boolean"),
    "min": ("number", "integer"),
    "max": ("number", "integer"),
    "format": ("datetime",),
}
"""A column's keys, and the types of column that have them."""

NAME_COLUMNS = {
    *("outcome", "outcomes", "group", "column", "columns", "by", "items", "reverse", "controls", "rows", "count"),
    *("participant", "order", "collected_at", "split_by", "estimate", "se", "df", "inputs", "between", "factors"),
    *("trials", "exposure", "predictors"),
}
NAME_HYPOTHESES = {"requires", "monitor", "of", "after", "hypotheses", "hypothesis"}
SLIDERS = {"scale", "sd", "mode", "mean", "location", "value", "a", "b", "h1", "h0", "n", "min_n", "max_n"}

TITLES = {
    "authors": "Authors",
    "Plan.design": "Design",
    "recruitment": "Participants",
    "existing_data": "Data that exist already",
    "extends": "Lab standard",
    "without": "Steps of the standard to leave out",
    "split_by": "Also analyse separately by",
    "labels": "Names for the report",
    "shared_steps": "Steps that several hypotheses share",
    "corrections": "Corrections for several tests",
    "Plan.evidence": "Evidence that counts",
    "stopping": "When to stop",
    "design_analysis": "Design analysis",
    "participant": "Column with the participant's id",
    "collected_at": "Column with the date and time",
    "DataSpec.order": "Column with the order of arrival",
    "complete_when": "A participant is complete when",
    "tables": "Further tables",
    "ColumnSpec.type": "Holds",
    "from": "Heading in the file",
    "min": "Smallest possible value",
    "max": "Largest possible value",
    "missing": "Stands for a missing value",
    "ColumnSpec.format": "How dates are written",
    "files": "Files to read",
    "header_rows": "Rows above the data",
    "decimal": "Decimal mark",
    "timezone": "Time zone",
    "id": "Short name",
    "when": "Condition",
    "JoinStep.by": "Match rows on",
    "by": "Separately for each",
    "reason": "Why",
    "alternatives": "Other reasonable choices",
    "OutliersStep.method": "Measured in",
    "cutoff": "How far out",
    "side": "Which side",
    "action": "What happens to an outlier",
    "ScoreStep.name": "Name of the score",
    "ScoreStep.method": "Combine the items by",
    "reverse": "Reverse-scored items",
    "ScoreStep.range": "Lowest and highest answer",
    "min_items": "Fewest answered items",
    "DeriveStep.columns": "New columns",
    "SummarizeStep.columns": "Summaries",
    "type": "Kind of test",
    "family": "Shape",
    "design": "Rule",
    "role": "Role",
    "Hypothesis.h1": "What your theory predicts (the prior)",
    "Hypothesis.h0": "What the null hypothesis predicts",
    "Hypothesis.steps": "Steps for this hypothesis alone",
    "Hypothesis.evidence": "Thresholds for this hypothesis",
    "decide": "How it is decided",
    "instead": "What to do instead, if…",
    "only_if": "Test it only if",
    "after": "Start only after",
    "per_split": "Test each lab or sample alone",
    "robustness": "Other priors to try",
    "rough_maximum": "Largest plausible effect",
    "requires": "Checks that must pass first",
    "passes_on": "A check passes on",
    "probabilities": "Ranges to report the probability of",
    "question": "Research question",
    "theory": "Theory at stake",
    "justification": "Why this prior",
    "units": "The prior is in",
    "group": "Groups are in the column",
    "outcomes": "The two measures",
    "against": "Compared with",
    "effect": "Effects to test",
    "nuisance": "Terms in both models",
    "random": "Random terms",
    "controls": "Hold constant",
    "sd": "Standard deviation",
    "se": "Standard error",
    "df": "Degrees of freedom",
    "sd_prior": "Prior for the standard deviation",
    "location": "Centre",
    "lower": "Lower end",
    "upper": "Upper end",
    "outside": "Leave out the range",
    "a": "a",
    "b": "b",
    "t": "t",
    "n1": "Sample size",
    "n2": "Size of the second group",
    "of": "Pool the results of",
    "G.fixed": "Scale for factors",
    "G.random": "Scale for random effects",
    "G.continuous": "Scale for slopes",
    "Thresholds.h1": "Bayes factor for H1",
    "Thresholds.h0": "Bayes factor for H0",
    "Interpretation.h1": "If H1",
    "Interpretation.h0": "If H0",
    "Interpretation.inconclusive": "If neither",
    "n": "Sample size",
    "min_n": "First look at",
    "max_n": "Stop at the latest at",
    "every": "Look again after every",
    "Fixed.count": "Sizes count",
    "Sequential.count": "Sizes count",
    "Open.count": "Sizes count",
    "Sequential.when": "Stop when",
    "blind": "Keep me blind to the results",
    "monitor": "Hypotheses that decide the stop",
    "robust": "Require robust evidence",
    "allowance": "Allowance after the stop",
    "Fixed.rationale": "Why this sample size",
    "Sequential.rationale": "Why this rule",
    "effects": "True effects to try",
    "under": "Draw effects from",
    "chance": "Find the size with this chance",
    "studies": "Studies to simulate",
    "Branch.h1": "Prior under H1",
    "Branch.h0": "Prior under H0",
    "Branch.when": "If",
    "region": "Too small to matter",
    "equivalence": "Equivalence bounds",
    "spending": "How alpha is spent",
    "counted": "Who counts",
    "skip_files": "Files to leave out",
    "first": "The first value of a label",
    "no_rows": "A count over no rows",
    "random_sd": "SDs of the random terms",
    "loss": "Share of participants lost",
    "DesignSettings.trials": "Trials in each condition",
    "DesignSettings.sd": "SD of the outcome",
    "descriptives": "Tables of means",
    "figures": "Figures of means",
    "reliability": "Reliability of scales",
    "count": "Column with the counts",
    "likelihood": "The outcome is",
    "term": "Term to test",
    "between": "Constant within a participant",
    "h0_slopes": "H0 keeps the random slopes",
    "Coefficient.priors": "Other priors",
    "sd_robustness": "Other priors to try for the SDs",
    "p_value": "Classical test",
    "sparse": "p value of a sparse table",
    "sigma": "Residual SD",
    "OtherPriors.sd": "SDs of random effects",
    "Replication.t": "t of the original study",
    "ResidualsStep.name": "Name of the new column",
}

HELP = {
    "title": "",
    "authors": "",
    "claim": "",
    "reason": "",
    "Hypothesis.id": "",
    "Hypothesis.test": "",
    "Hypothesis.h1": "",
    "stopping": "",
    "DataSpec.columns": "",
    "OutliersStep.method": "",
    "labels": "What the report calls a column, with its unit, such as “reaction time (ms)”.",
    "decide": "",
    "Normal.sd": "How far from the mean the effect may well be.",
    "units": "",
    "role": "A check is a test that the study worked, such as of its manipulation.",
    "Hypothesis.direction": "“First” is the level or the measure that the test names first.",
    "participant": "Without one, each row is a participant.",
    "collected_at": "It lets the record show that the data came after the lock.",
    "codes": "Each level, with what stands for it in the file.",
    "alternatives": "The analysis is also run with each of these, to show whether the choice matters.",
    "min_n": "The sample size at which you first look at the evidence.",
    "max_n": "Collection ends here, whatever the evidence.",
    "Plan.evidence": "How many times more likely the data must be under one hypothesis than under the other.",
    "Thresholds.h1": "",
    "Thresholds.h0": "",
    "design_analysis": "Add it to choose what is simulated here, and to have the result in your Stage 1 document.",
}
"""In place of a description that only repeats the title, or that speaks of how the key is written."""

CHOICES = {
    "number": "Numbers",
    "integer": "Whole numbers",
    "boolean": "True or false",
    "category": "Categories",
    "datetime": "Dates and times",
    "keep_rows": "Keep rows",
    "exclude_rows": "Exclude rows",
    "exclude_participants": "Exclude participants",
    "outliers": "Deal with outliers",
    "derive": "Compute new columns",
    "residuals": "Take residuals",
    "coefficients": "Fit a line for each participant",
    "score": "Score a questionnaire",
    "summarize": "Summarize each participant",
    "recode": "Recode values",
    "to_long": "Stack columns",
    "to_wide": "Spread rows into columns",
    "join": "Join a further table",
    "script": "Run a script",
    "method.sd": "Standard deviations from the mean",
    "method.mad": "Median absolute deviations",
    "method.iqr": "Interquartile ranges",
    "winsorize": "Move it to the bound",
    "set_missing": "Make it missing",
    "error": "Stop with an error",
    "one_sample": "One-sample t test",
    "paired": "Paired t test",
    "two_groups": "Two-group t test",
    "binomial": "Binomial",
    "estimate": "Estimate",
    "signed_rank": "Wilcoxon signed ranks",
    "rank_sum": "Mann–Whitney ranks",
    "type.model_comparison": "ANOVA or regression",
    "model_comparison": "Factorial ANOVA",
    "coefficient": "Mixed or logistic model",
    "ordering": "Order of means",
    "contingency": "Contingency table",
    "meta_analysis": "Meta-analysis",
    "standardized": "Cohen's d",
    "raw": "The outcome's own units",
    "direction.both": "Either direction",
    "direction.greater": "Greater (the first is higher)",
    "direction.less": "Less (the first is lower)",
    "check": "Check",
    "half_normal": "Half-normal",
    "student_t": "Student's t",
    "point": "One exact value",
    "g": "Default for linear models (g)",
    "design.fixed": "A fixed sample size",
    "design.sequential": "Sequential: stop when the evidence is clear",
    "design.open": "Open: no rule, all data count",
    "per_group": "Participants per group",
    "when.all": "All have met a threshold",
    "when.any": "Any has met a threshold",
    "when.agree": "All agree",
    "p": "p value",
    "likelihood.normal": "Continuous (normal)",
    "lognormal": "Positive and skewed (lognormal)",
    "bernoulli": "Yes or no (Bernoulli)",
    "likelihood.binomial": "Successes in trials (binomial)",
    "poisson": "A count (Poisson)",
    "sampling.poisson": "Nothing was fixed (Poisson)",
    "negative_binomial": "A count (negative binomial)",
    "ordinal": "A rating (ordinal)",
    "mixed_reaction_time": "Mixed model of times",
    "mixed_accuracy": "Mixed model of accuracy",
    "lkj": "LKJ",
    "reml": "REML",
    "knapp_hartung": "Knapp–Hartung",
    "dersimonian_laird": "DerSimonian–Laird",
    "by.interval": "An interval against a region",
    "by.posterior": "A posterior probability",
    "after_steps": "Whoever remains after the steps",
    "in_tests": "Only those in the tests",
    "obrien_fleming": "O'Brien–Fleming",
    "benjamini_hochberg": "Benjamini–Hochberg",
}

BLANKS = {"decide": "The Bayes factor, as usual", "h0": "Exactly the null value", "h1": "None"}
"""What it means to choose nothing."""

TEMPLATES = {
    "Means": ("two_groups", "paired", "one_sample", "model_comparison", "contrast", "ordering"),
    "Many trials from each participant": (
        "reaction_time",
        "repeated_measures",
        "mixed_reaction_time",
        "mixed_accuracy",
    ),
    "Associations and ranks": ("correlation", "regression", "rank_sum", "signed_rank"),
    "Counts and rates": ("two_proportions", "binomial", "contingency", "multinomial", "logistic_regression"),
}
"""Any other template is listed after these."""

ENTRIES = {
    "steps": "step",
    "hypotheses": "hypothesis",
    "columns": "column",
    "alternatives": "choice",
    "robustness": "prior",
    "priors": "prior",
    "tables": "table",
    "probabilities": "range",
    "instead": "branch",
    "corrections": "correction",
    "effects": "effect",
    "weights": "level or column",
    "coding": "factor",
    "terms": "term",
    "labels": "column",
    "descriptives": "table",
    "figures": "figure",
    "reliability": "scale",
    "levels": "level",
    "codes": "level",
    "proportions": "level",
    "values": "value",
    "factors": "factor",
}
"""What one entry of a list is called."""


def title_of(model: str, key: str) -> str:
    """What a form calls a key."""
    return TITLES.get(f"{model}.{key}") or TITLES.get(key) or capitalized(key.replace("_", " "))


def help_of(model: str, key: str, description: str) -> str:
    """What a form says below a key's field."""
    return HELP.get(f"{model}.{key}", HELP.get(key, " ".join(description.split())))


def choice_of(key: str, value: str) -> str:
    """What a form calls one of a key's values."""
    return CHOICES.get(f"{key}.{value}") or CHOICES.get(value) or capitalized(value.replace("_", " "))


def section_of(key: str) -> str:
    """The page that has a top-level key."""
    return next((name for name, section in SECTIONS.items() if key in section.keys), FURTHER_KEYS_GO_TO)
