import io
import json
import re
import shutil
import subprocess
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML
from scipy import integrate, stats

from prereg.errors import InputError
from prereg.plan.describe import describe_model
from prereg.plan.text.load import load_plan_text
from prereg.record.state import open_snapshot
from prereg.record.storage.folder import record_path
from prereg.record.write.declare import finish
from prereg.record.write.lock import amend
from prereg.report.blocks.document import Document, Paragraph
from prereg.report.blocks.labels import Labels
from prereg.report.documents.stage1 import stage1_report
from prereg.report.documents.stage2 import Stage2, stage2_report
from prereg.report.documents.study import ReportedStudy
from prereg.report.render.console import as_shown
from prereg.report.render.markdown import to_markdown
from prereg.report.render.output import publish
from prereg.report.screens.plan import plan_screen
from prereg.report.screens.state import state_screen
from prereg.study.documents import answer, stage2
from support.reports import HOSTILE, Page, locked, mean_of, plan_of, scores

NUMBER = {"type": "number"}
ARMS = {"x": NUMBER, "arm": {"type": "category", "levels": ["A", "B"]}}
BETWEEN = {"type": "two_groups", "outcome": "x", "group": "arm", "levels": ["A", "B"], "units": "standardized"}
LABELS = {"x": "recall (words)", "arm": {"label": "condition", "levels": {"A": "the nap group", "B": "the rest group"}}}


def two_arms(n=40, shift=1.0):
    return {"x": scores(n, 5)["x"] + shift * (np.arange(n) % 2 == 0), "arm": ["A", "B"] * (n // 2)}


def results_of(snapshot):
    """The Results section without Markdown's marks."""
    return re.sub(r"[*~\\]", "", stage2_report(snapshot, ["md"]).files["results.md"].decode())


@pytest.fixture(scope="module")
def nap(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nap")
    trim = {"do": "outliers", "id": "trim", "column": "x", "method": "sd", "cutoff": 9, "reason": "Asked by Ada Quill"}
    hypothesis = mean_of("H1.1", test=BETWEEN, direction="greater", claim=HOSTILE)
    more = {"labels": LABELS, "authors": ["Ada Quill"], "steps": [trim]}
    more["figures"] = [{"title": "Recall", "columns": ["x"], "by": ["arm"]}]
    return locked(folder, plan_of([hypothesis], {"design": "fixed", "n": 40}, ARMS, **more)).run(two_arms())


def test_the_sentence_is_complete_and_in_the_plans_words(nap):
    said, x = results_of(nap), two_arms()["x"]
    a, b = x[::2], x[1::2]
    d = (a.mean() - b.mean()) / np.sqrt((a.var(ddof=1) + b.var(ddof=1)) / 2)
    for part in (
        f"Recall averaged {a.mean():.2f} words (SD = {a.std(ddof=1):.2f}, n = 20) for the nap group",
        "for the rest group. In a two-sample t test (40 participants)",
        f"d = {d:.2f}, 95% CI [",
        f"t(38) = {stats.ttest_ind(a, b).statistic:.2f}",
        "Cauchy(0, 0.707) on d under H+, restricted to values above 0",
        "on reaching the registered size",
        "the registered threshold of 10",
        " other priors (",
        "Assuming an effect, the posterior median under the two-sided form of the registered prior",
        "Rouder",
    ):
        assert part in said
    assert "P7" not in said


def test_a_unit_follows_its_number_and_the_missing_are_counted(tmp_path):
    test = {"type": "paired", "outcomes": ["x", "y"], "units": "standardized"}
    labels = {"x": "latency when tired (ms)", "y": "latency when rested (ms)"}
    hypothesis = mean_of("H1", test=test, decide={"by": "p", "alpha": 0.05, "direction": "greater"})
    plan = plan_of([hypothesis], columns={"x": NUMBER, "y": NUMBER}, labels=labels)
    said = results_of(locked(tmp_path, plan).run({"x": [500, 600, 700, 900], "y": [380, 400, 600, None]}))
    assert re.search(
        r"Latency when tired averaged 600\S* ms \(SD = 100\S*\) and latency when rested averaged 460", said
    )
    assert "In a paired t test (3 participants), the observed effect was dz = " in said
    assert "α = .05, latency when tired was significantly higher than latency when rested." in said
    assert "left out 1 participant with missing data on latency when rested." in said
    assert "For comparison, with the two-sided prior" in said


def test_a_test_that_turned_into_welchs_says_so_and_does_not_warn(tmp_path):
    noise = np.random.default_rng(8).normal(size=100)
    data = {"x": np.r_[1 + 4 * noise[:20], noise[20:]], "arm": ["A"] * 20 + ["B"] * 80}
    plan = plan_of([mean_of("H1", test=BETWEEN), mean_of("H2", test=BETWEEN, direction="less")], columns=ARMS)
    snapshot = (study := locked(tmp_path, plan)).run(data)
    said, welch = results_of(snapshot), stats.ttest_ind(data["x"][:20], data["x"][20:], equal_var=False)
    assert "that of Welch's t test (Welch, 1947). In that test (100 participants)" in said
    assert f"t({welch.df:.1f}) = {welch.statistic:.2f}" in said and "Welch, B. L. (1947)" in said
    screen = " ".join(as_shown(state_screen(snapshot, study.path, "data.csv")).split())
    assert "that of Welch's t test" in screen and "Warning" not in screen
    files = stage1_report(snapshot.plan, formats=["txt"]).files
    check = " ".join(as_shown(plan_screen(snapshot.plan)).split())
    for words in (check, files["stage1.txt"].decode(), files["osf.txt"].decode()):
        assert words.count("each gets its own") == 1


def test_the_read_back_names_the_levels_that_a_test_takes_and_what_its_direction_means():
    columns = {"x": NUMBER, "arm": {"type": "category", "levels": ["A", "B", "C"]}}
    columns["won"] = {"type": "category", "levels": ["yes", "no"]}
    linear = {"type": "model_comparison", "outcome": "x", "effect": ["arm"], "levels": {"arm": ["A", "B"]}}
    table = {"type": "contingency", "rows": "arm", "columns": "won", "sampling": "joint", "levels": {"arm": ["C", "A"]}}
    hypotheses = [
        mean_of("H1", test=linear, h1={"family": "g"}),
        mean_of("H2", test=table, h1={"family": "dirichlet"}, direction="greater"),
    ]
    plan = load_plan_text(json.dumps(plan_of(hypotheses, columns=columns))).plan
    assert [describe_model(each, plan) for each in plan.hypotheses] == [
        ["The levels of arm in the test are A and B."],
        ["A positive effect means that won is more often yes for C than for A."],
    ]


def test_a_meta_analysis_speaks_of_its_labs_and_of_their_heterogeneity(tmp_path):
    pooled = {"type": "meta_analysis", "of": "H1", "model": "random"}
    pooled["heterogeneity"] = {"family": "half_normal", "sd": 0.3}
    raw = mean_of("H1", test=BETWEEN | {"units": "raw"}, per_split=True)
    hypotheses = [raw, mean_of("M1", test=pooled, aim="estimate")]
    columns, labels = ARMS | {"lab": {"type": "text"}}, {"lab": "laboratory"}
    data = two_arms(60) | {"lab": np.repeat(["Oslo", "York", "Graz"], 20)}
    said = results_of(locked(tmp_path, plan_of(hypotheses, columns=columns, split_by="lab", labels=labels)).run(data))
    a, b = data["x"].reshape(3, 10, 2).transpose(2, 0, 1)
    effects, weights = a.mean(axis=1) - b.mean(axis=1), 10 / (a.var(axis=1, ddof=1) + b.var(axis=1, ddof=1))
    q = weights @ (effects - np.average(effects, weights=weights)) ** 2
    assert f"heterogeneity between laboratories gave Q(2) = {q:.2f}, p" in said
    assert "60 participants in 3 laboratories" in said and not re.search(r"\bstudies\b", said)
    assert "the prior Half-normal(0.3) on τ" in said and "the prior Cauchy(0, 0.707) on μ" in said
    assert "| Laboratory | Observed effect | Standard error | Posterior median | 95% CrI |" in said


def test_every_work_that_is_cited_is_listed(tmp_path):
    hypotheses = [mean_of(name, decide={"by": "p", "alpha": 0.05}) for name in ("H1", "H2")]
    plan = plan_of(hypotheses, corrections=[{"hypotheses": ["H1", "H2"], "method": "holm"}])
    body, _, references = results_of(locked(tmp_path, plan).run(scores(20))).partition("## References")
    cited = set(re.findall(r"[(;] ?([A-Z]\w+)[\w &.]*, (\d{4})", body))
    assert cited == set(re.findall(r"^(\w+),.*?\((\d{4})\)", references, re.M)) and ("Holm", "1979") in cited


def test_labels_reach_every_table_and_axis(nap):
    files = stage2_report(nap, ["txt", "svg"]).files
    body = files["report.txt"].decode().partition("Appendix")[0]
    drawn = " ".join(content.decode() for name, content in files.items() if name.endswith("svg"))
    assert not re.search(r"\bx\b(?!\(\))|\barm\b|\b[AB] \(", body)
    assert not re.search(r">(x|A \(n.*?)<", drawn) and "Recall (words)" in drawn


def test_a_column_named_like_an_english_word_takes_its_label_and_no_word_does():
    test = {"type": "paired", "outcomes": ["a", "test"], "units": "raw"}
    long = "if_else(a > 1 and test < 2, log(a + test * 3), sqrt(a * test - 1)) / (a + test + if_else(a < 0, a, test))"
    steps = [{"do": "derive", "columns": {"mean": "mean(a) + 1", "z": long, "w": 'if_else(a > 0, "a", "b")'}}]
    labels = {"a": "Anger", "test": "Fear", "mean": "Level"}
    written = plan_of([mean_of("H1", test=test)], columns={"a": NUMBER, "test": NUMBER}, steps=steps, labels=labels)
    plan = load_plan_text(json.dumps(written)).plan
    labelled = Labels.of(plan)
    assert (
        labelled.said(plan.hypotheses[0].test, lambda each: each.describe()) == "a paired t test of Anger against Fear"
    )
    step = labelled.step(plan.steps[0])
    assert "Level is (the mean of Anger) + 1" in str(step)
    assert "“a”" in str(step)
    assert [run.words for run in step.runs if run.style == "code"] == [long]


@pytest.mark.parametrize(
    ("decide", "shift", "said"),
    [
        ({"by": "p", "alpha": 0.05}, 2, "At the registered α = .05, x was significantly higher for A than for B."),
        ({"by": "p", "alpha": 0.05, "direction": "less"}, 2, "x was not significantly lower for A than for B."),
        ({"by": "p", "alpha": 0.05, "equivalence": [-2, 2]}, 0, "Two one-sided tests put the effect within −2 to 2"),
        ({"by": "interval", "region": [-0.1, 0.1]}, 3, "lies wholly outside the registered region"),
        ({"by": "posterior", "lower": 0, "probability": 0.95}, 2, "which meets the registered 95%"),
    ],
)
def test_only_the_registered_rule_gives_a_conclusion(tmp_path, decide, shift, said):
    plan = plan_of([mean_of("H1", test=BETWEEN, decide=decide)], columns=ARMS)
    snapshot = locked(tmp_path, plan).run(two_arms(shift=shift))
    report = Page(stage2_report(snapshot, ["html"]).files["report.html"]).words
    assert said in results_of(snapshot) and said in report
    assert not re.search("[Ee]vidence for H|Although|threshold", report)
    assert "stage1.html" in stage1_report(snapshot.plan, formats=["html"]).files


def test_a_branch_is_told_with_its_reason_and_the_other_beside_it(tmp_path):
    ranks = {"type": "rank_sum", "outcome": "x", "group": "arm", "levels": ["A", "B"]}
    hypothesis = mean_of("H1", test=BETWEEN, instead=[{"when": "max(x) > 1", "test": ranks}])
    said = results_of(locked(tmp_path, plan_of([hypothesis], columns=ARMS, labels=LABELS)).run(two_arms()))
    assert re.search(r"changed to another analysis, because.*In a rank-sum test.*apply\. A two-sample", said, re.S)
    assert "Branch 1" not in said


def test_both_counts_of_those_after_the_stop_are_explained(tmp_path):
    steps = [{"do": "exclude_rows", "when": "x > 50"}]
    plan = plan_of([mean_of("H1")], {"design": "fixed", "n": 10}, steps=steps)
    said = results_of(locked(tmp_path, plan).run({"x": [*scores(12)["x"], 99]}))
    assert "3 who came after the registered stop. Of those who came after the stop, 2 would have remained" in said
    assert re.search(r"2 participants came after [^.]*\. That count is after exclusions", said)


def test_each_lab_has_a_row_and_nothing_is_pooled_unasked(tmp_path):
    steps = [{"do": "exclude_rows", "when": "x > 6.5"}]
    columns = ARMS | {"lab": {"type": "text"}}
    plan = plan_of([mean_of("H1", test=BETWEEN, per_split=True)], columns=columns, split_by="lab", steps=steps)
    data = two_arms(80) | {"lab": ["Oslo"] * 40 + ["York"] * 40}
    said, york = results_of(locked(tmp_path, plan).run(data)), data["x"][40:]
    kept = york[::2][york[::2] <= 6.5]
    sizes = f"{(york <= 6.5).sum()} ({len(kept)}/{(york[1::2] <= 6.5).sum()})"
    assert f"| York | {(york > 6.5).sum()} | {sizes} | {kept.mean():.2f} ({kept.std(ddof=1):.2f})" in said
    assert "not on all the data together" in said and "observed effect was" not in said


def test_a_study_that_ended_early_is_marked_and_not_told_to_run_again(tmp_path):
    plan = plan_of([mean_of("H1"), mean_of("H2", "y")], {"design": "fixed", "n": 60}, {"x": NUMBER, "y": NUMBER})
    study = locked(tmp_path, plan)
    study.run(scores(20) | {"y": [None] * 19 + [1.0]})
    finish(study.path, "The money ran out.")
    files = stage2_report(open_snapshot(study.path), ["txt", "md"]).files
    for said in (files["report.txt"].decode(), files["results.md"].decode()):
        assert "ended early" in said and "times more likely" in said
        assert "H2 could not be computed" in said
        assert not re.search(r"\bagain\b|more data", said)


def test_values_by_name_are_those_of_the_text(nap):
    values = YAML(typ="safe").load(stage2_report(nap, ["values"]).files["values.yml"])
    found = values["H1_1"]
    assert float(found["bf10"].replace(",", "")) == pytest.approx(np.exp(nap.state.hypotheses[0].log_bf10), rel=1e-3)
    assert found["groups"]["A"]["mean"] == values["figure1"]["x_A"]["mean"] == f"{two_arms()['x'][::2].mean():.2f}"
    assert found["sentence"] in stage2_report(nap, ["md"]).files["results.md"].decode()
    assert values["study"]["n"] == "40"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_latex_sets_every_value(nap, tmp_path):
    (tmp_path / "values.tex").write_bytes(macros := stage2_report(nap, ["values"]).files["values.tex"])
    quoted = " ".join(rf"\prereg{{{name}}}" for name in re.findall(r"preregvalue\{(.*?)\}", macros.decode()))
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\input{{values}}\begin{{document}}{quoted}\end{{document}}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "-draftmode", "paper"], cwd=tmp_path, capture_output=True, timeout=60
    )
    assert done.returncode == 0, done.stdout.decode()[-500:]


@pytest.mark.skipif(not (shutil.which("Rscript") and shutil.which("pandoc")), reason="needs R and Pandoc")
def test_r_markdown_quotes_values_as_the_docs_say(nap, tmp_path):
    (tmp_path / "values.yml").write_bytes(stage2_report(nap, ["values"]).files["values.yml"])
    setup = '```{r, echo=FALSE}\nv <- yaml::read_yaml("values.yml")\n```'
    (tmp_path / "paper.Rmd").write_text(f"{setup}\n\nOf `r v$H1_1$n`, `r v$H1_1$bf`.\n")
    render = 'if (!requireNamespace("rmarkdown")) quit(status = 9); rmarkdown::render("paper.Rmd", "html_fragment")'
    if subprocess.run(["Rscript", "-e", render], cwd=tmp_path, capture_output=True, timeout=60).returncode == 9:
        pytest.skip("needs R's rmarkdown")
    factor = re.search(r"Of 40, BF<sub>\+0</sub> = ([\d.]+)\.", (tmp_path / "paper.html").read_text("utf-8"))[1]
    assert float(factor) == pytest.approx(np.exp(nap.state.hypotheses[0].log_bf10), rel=1e-3)


@given(st.text("`{}<>$*_[]():!\\#@ ar\n", max_size=30))
def test_no_text_becomes_code_or_markup_in_markdown(words):
    line = to_markdown(Document("", "T", [Paragraph(words)]), []).removeprefix("# T")
    assert not re.search(r"[`{}$*_#@]|<[\w/!]|\][(\[:]|^\s*>", re.sub(r"\\.|&#?\w+;", "x", line))


def test_a_version_for_blind_review_names_no_author(nap):
    formats = ["html", "docx", "json", "md", "txt", "svg", "values"]
    for anonymous in (False, True):
        files = stage2_report(nap, formats, anonymous=anonymous).files
        files |= stage1_report(nap.plan, formats=["html", "docx"], anonymous=anonymous).files
        for name in [name for name in files if name.endswith("docx")]:
            archive = zipfile.ZipFile(io.BytesIO(files[name]))
            files[name] = b"".join(archive.read(part) for part in archive.namelist() if part.endswith("xml"))
        assert any(b"Quill" in content for content in files.values()) != anonymous


def test_an_author_named_in_a_reason_is_masked_in_the_values_too(tmp_path):
    steps = [{"do": "exclude_rows", "when": "x > 1", "reason": "Judged too high by Ada Quill"}]
    snapshot = locked(tmp_path, plan_of([mean_of("H1")], steps=steps, authors=["Ada Quill"])).run(scores(20))
    for content in stage2_report(snapshot, ["values", "md"], anonymous=True).files.values():
        assert b"Quill" not in content and b"masked" in content


def test_a_what_if_is_marked_and_leaves_the_record_alone(tmp_path):
    trim = {"do": "exclude_rows", "id": "trim", "when": "x > 9"}
    study = locked(tmp_path, plan_of([mean_of("H1")], {"design": "fixed", "n": 30}, steps=[trim]))
    snapshot, x = study.run(scores(40)), scores(40)["x"][:30]

    def stored():
        return {path: path.read_bytes() for path in record_path(study.path).rglob("*") if path.is_file()}

    before, asked = stored(), ["hypotheses.H1.h1.scale=2", {"steps.trim.when": "x > 2"}]
    wider, trimmed = answer(snapshot, asked)
    t = stats.ttest_1samp(x, 0).statistic
    marginal = integrate.quad(lambda d: stats.nct.pdf(t, 29, d * 30**0.5) * stats.cauchy.pdf(d, 0, 2), -1, 2)[0]
    assert wider.results["H1"].log_bf10 == pytest.approx(np.log(marginal / stats.t.pdf(t, 29)), abs=1e-4)
    assert trimmed.results["H1"].n == (x <= 2).sum()
    words = Page(stage2(snapshot, ["html"], what_if=asked).files["report.html"]).words
    assert "These results are not registered" in words and "hypotheses.H1.h1.scale = 2" in words
    assert stored() == before
    with pytest.raises(InputError, match=r"what if.*gives no value"):
        answer(snapshot, "hypotheses.H1.h1")


def test_a_what_if_gives_an_estimate_under_the_reviewers_prior(tmp_path):
    test = {"type": "one_sample", "outcome": "x", "units": "raw", "sd_prior": {"family": "point", "value": 1}}
    hypothesis = mean_of("E1", test=test, aim="estimate", h1={"family": "normal", "mean": 0, "sd": 5})
    snapshot = locked(tmp_path, plan_of([hypothesis])).run(scores(25))
    report = stage2(snapshot, ["txt"], what_if="hypotheses.E1.h1.sd=0.2").files["report.txt"].decode()
    median = float(re.search(r"Not registered: posterior Δ = ([\d.]+) ", report)[1])
    assert median == pytest.approx(scores(25)["x"].mean() / 2, abs=0.005)  # The prior and the data weigh alike.


@pytest.mark.parametrize("hypotheses", [9, 22, 36])
def test_page_one_stays_one_page(tmp_path, pdf_pages, hypotheses):
    claim = "Those who took a nap after learning remember more of the words on the next day than those who rested."
    plan = plan_of([mean_of(f"H{place}", claim=claim) for place in range(hypotheses)])
    document = Stage2(ReportedStudy(locked(tmp_path, plan).run(scores(5)))).document()
    end = next(place for place, block in enumerate(document.blocks) if getattr(block, "new_page", False))
    (page,) = pdf_pages(publish(replace(document, blocks=document.blocks[:end]), "report", ["pdf"]))
    assert "H0" in page and "…" not in page


def test_a_vast_end_of_the_robustness_region_is_said_in_words(tmp_path):
    snapshot = locked(tmp_path, plan_of([mean_of("H1")])).run(scores(60, mean=2))
    assert snapshot.state.hypotheses[0].region.upper > 1e9
    region = stage2_report(snapshot, ["txt"]).files["report.txt"].decode().partition("Robustness region")[2]
    assert "to above 707." in region.splitlines()[0]


@pytest.mark.parametrize(
    ("arms", "said"), [("AAAABB", "8 more in the smallest group (B)"), ("AAABBB", "the smallest groups (A and B)")]
)
def test_the_run_screen_names_the_group_that_is_behind(tmp_path, arms, said):
    plan = plan_of([mean_of("H1", test=BETWEEN)], {"design": "fixed", "n": 10, "count": "per_group"}, ARMS)
    study = locked(tmp_path, plan)
    screen = state_screen(study.run(scores(6) | {"arm": list(arms)}), study.path, "data.csv")
    assert said in to_markdown(Document("", "T", list(screen)), []).replace("\\", "")


def test_an_exclusion_that_an_amendment_added_is_not_called_registered(tmp_path):
    plan = plan_of([mean_of("H1")], steps=[{"do": "exclude_participants", "when": 'id == "P1"', "reason": "Asleep"}])
    study = locked(tmp_path, plan)
    assert "We excluded 1 participant as registered (asleep)" in results_of(study.run(scores(20)))
    plan["steps"].append({"do": "exclude_participants", "when": 'id == "P2"', "reason": "Fire alarm"})
    study.write(plan)
    amend(study.path, "We had not foreseen a fire alarm.")
    said = results_of(open_snapshot(study.path))
    assert (
        "We excluded 2 participants, which left 18" in said and "fire alarm, by a criterion that an amendment" in said
    )
