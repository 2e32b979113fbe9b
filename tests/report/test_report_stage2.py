import json
import math
import pickle
import re

import jsonschema
import pytest
from scipy import stats

from prereg.record.state import open_snapshot
from prereg.record.write.lock import amend
from prereg.report.blocks import numbers
from prereg.report.blocks.document import Paragraph
from prereg.report.blocks.verdicts import DEVIATION_KINDS
from prereg.report.documents.report_json import Report, result_schema
from prereg.report.documents.stage2 import Stage2, stage2_report
from prereg.report.documents.study import ReportedStudy
from prereg.report.render.html import to_fragment
from prereg.study.documents import stage2
from support.reports import Conducted, Page, locked, mean_of, plan_of, scores


def words_of(snapshot):
    return Page(stage2_report(snapshot, ["html"]).files["report.html"]).words


def in_order(words, *parts):
    return re.search(".*?".join(map(re.escape, parts)), words, re.DOTALL)


def test_a_faithful_study_says_so_with_its_result_and_both_hashes(tmp_path):
    meanings = {"h1": "Training works.", "h0": "Training fails.", "inconclusive": "Who knows."}
    plan = plan_of([mean_of("H1", direction="greater", interpretation=meanings)], {"design": "fixed", "n": 40})
    snapshot = locked(tmp_path, plan).run(data := scores(40))
    html = stage2_report(snapshot, ["html"]).files["report.html"]
    words = Page(html).words
    assert snapshot.state.plan_hash.encode() in html and snapshot.state.record_hash.encode() in html
    assert in_order(words, "The study followed its registered plan", "What is proven", "Evidence for H+")
    shown = re.search(r"the data were ([\d,.]+) times more likely under H\+ than under H0", words)[1]
    assert float(shown.replace(",", "")) == pytest.approx(math.exp(snapshot.state.hypotheses[0].log_bf10), rel=1e-3)
    assert f"t(39) = {stats.ttest_1samp(data['x'], 0).statistic:.2f}" in words
    assert f"{data['x'].mean():.2f}" in words
    assert "Training works." in words and "Training fails." not in words and "Who knows." not in words
    assert "Interim" not in words


def test_the_sample_has_one_deviation_of_each_standing_and_every_part(sample):
    assert [(each.kind, each.declared) for each in sample.state.deviations] == [
        ("amendment", True),
        ("data_changed", False),
    ]
    page = Page(stage2_report(sample, ["html"]).files["report.html"])
    assert in_order(page.words, "1 undeclared deviation", "as first locked", "as amended", "NOT DECLARED")
    assert in_order(page.words, "Confirmatory results", "H1: A nap", "Checks", "C1: Those", "Exploratory results", "E1")
    assert not re.search(r"\b(accept|reject|significan|no effect)", page.words, re.IGNORECASE)
    alts = [attributes["alt"] for tag, attributes in page.tags if tag == "img"]
    for opening in ("A flow", "The spread", "The prior and", "The Bayes factor as", "The Bayes factor over", "12 anal"):
        assert any(alt.startswith(opening) for alt in alts), opening
    ids = [attributes["id"] for _, attributes in page.tags if "id" in attributes]
    assert len(ids) == len(set(ids))
    assert {attributes["href"][1:] for tag, attributes in page.tags if tag == "a"} <= set(ids)


def test_every_deviation_is_shown_and_the_first_lock_comes_first(wayward):
    words = words_of(wayward)
    for kind in ("data_before_lock", "amendment", "data_changed", "stopped_early", "plan_edited"):
        assert DEVIATION_KINDS[kind] in words
    assert in_order(words, "3 undeclared deviations, and 2 declared", "as first locked", "H2", "as amended")
    assert in_order(words, "As first locked. In a", "As amended. In a")
    assert in_order(words, "Hypotheses removed by amendment", "H2")
    assert "registered after data had been seen" in words
    assert "The clock of one computer was wrong." in words and "0.125" in words
    assert in_order(words, "These are not the registered results", "BF0−")


def test_a_direction_that_was_edited_is_not_given_the_old_subscript(wayward):
    table = words_of(wayward).partition("without and with each deviation")[2].partition("Table")[0]
    assert set(re.findall(r"BF\S+", table)) in ({"BF10"}, {"BF10", "BF01"})


def test_an_amendment_before_any_data_does_not_displace_the_results(tmp_path):
    study = locked(tmp_path, plan_of([mean_of("H1")]))
    study.write(plan_of([mean_of("H1", direction="greater")]))
    amend(study.path, "The theory has a direction.")
    words = words_of(study.run(scores(30)))
    assert in_order(words, "1 declared deviation", "as amended", "Before any data", "as first locked")


def test_an_overrun_shows_all_the_data_beside_the_registered_stop(tmp_path):
    words = words_of(locked(tmp_path, plan_of([mean_of("H1")], {"design": "fixed", "n": 8})).run(scores(90)))
    assert DEVIATION_KINDS["overrun"] in words and "n = 90, with those who came after the stop" in words


def test_an_unfinished_study_is_marked_on_every_page(tmp_path, pdf_pages):
    snapshot = locked(tmp_path, plan_of([mean_of("H1")], {"design": "fixed", "n": 60})).run(scores(30))
    pages = pdf_pages(stage2_report(snapshot, ["pdf"]))
    assert len(pages) > 2
    assert all("INTERIM" in page.replace(" ", "") and snapshot.state.plan_hash in page for page in pages)


def test_a_blind_study_shows_no_result_in_any_format(tmp_path):
    stopping = {"design": "sequential", "min_n": 10, "max_n": 90, "every": 5}
    plan = plan_of([mean_of("H1", evidence={"h1": 1e9, "h0": 1e9})], stopping)
    (tmp_path / "open").mkdir()
    log = locked(tmp_path / "open", plan).run(scores(30)).state.hypotheses[0].log_bf10
    stopping["blind"] = True
    study = locked(tmp_path, plan)
    study.run(data := scores(30))
    data["x"][3] = 0.5
    files = stage2_report(study.run(data), ["html", "txt", "json", "svg"]).files
    assert list(files) == ["report.html", "report.txt", "report.json"]
    for content in (Page(files["report.html"]).words, files["report.txt"].decode()):
        assert "shows none" in content and "BF" not in content and str(numbers.factor(log)) not in content
    assert not re.search(rb'"log_bf10": [^n]', files["report.json"])


def test_a_study_with_no_data_and_a_dry_run_say_what_they_are(tmp_path):
    plan = plan_of([mean_of("H1")], {"design": "fixed", "n": 60})
    trial = words_of(Conducted(tmp_path, plan).run(scores(30), dry_run=True))
    assert "Dry run: not a registered result" in trial
    assert "followed" not in trial and "registered plan" not in trial and "prereg verify" not in trial
    assert "No data have arrived" in words_of(open_snapshot(locked(tmp_path, plan).path))


def test_extremes_are_put_into_words(extreme_files):
    words = Page(extreme_files["report.html"]).words
    assert re.search(r"BF\+0 = \d\.\d\d\s×\s10\^4\d\d", words)
    assert "BF10 = ∞" in words and "the data were impossible under H0" in words
    assert "(3 participants)" in words and "lone could not be computed" in words
    assert "counts as untested" in words and "Never to be shown." not in words
    assert not re.search(r"\b(nan|inf|None)\b", words)


def test_the_json_fits_its_schema_and_reads_back(extreme, extreme_files):
    content = json.loads(extreme_files["report.json"], parse_constant=pytest.fail)
    jsonschema.validate(content, result_schema(Report))
    assert Report.model_validate_json(extreme_files["report.json"]).study == extreme.state
    assert [each["id"] for each in content["statements"]] == [each.id for each in extreme.plan.hypotheses]


def test_a_mistyped_id_in_a_joined_table_is_named_to_the_author_alone(tmp_path):
    join = {"do": "join", "table": "ages", "by": ["id"]}
    plan = plan_of([mean_of("H1")], steps=[join])
    plan["data"]["tables"] = {"ages": {"columns": {"id": {"type": "text"}, "age": {"type": "number"}}}}
    (ages := tmp_path / "ages.csv").write_text("id,age\nP0,20\nP1,21\nQ2,22\nP3,23\n")
    output = stage2(locked(tmp_path, plan).run(scores(4), tables={"ages": [ages]}), ["html"])
    words = Page(output.files["report.html"]).words
    assert in_order(words, "Appendix", "ages.csv", "had no match in ages") and "P2" not in words
    assert "no match for participant P2" in output.notes[0]


def test_a_meta_analysis_counts_studies_and_draws_a_forest(tmp_path):
    test = {"type": "meta_analysis", "estimate": "x", "se": "se", "model": "fixed"}
    plan = plan_of([mean_of("H1", test=test)], columns={"x": {"type": "number"}, "se": {"type": "number"}})
    files = stage2_report(locked(tmp_path, plan).run(scores(7) | {"se": [0.5] * 7}), ["txt"]).files
    assert in_order(files["report.txt"].decode(), "7 studies arrived", "flow of studies", "A forest plot")


def test_a_linear_model_shows_its_own_tables(tmp_path):
    test = {"type": "model_comparison", "outcome": "x", "effect": ["dose"]}
    columns = {"x": {"type": "number"}, "dose": {"type": "category", "levels": ["low", "mid", "high"]}}
    plan = plan_of([mean_of("H1", test=test, h1={"family": "g"})], columns=columns)
    snapshot = locked(tmp_path, plan).run(scores(30) | {"dose": ["low", "mid", "high"] * 10})
    listing = snapshot.state.hypotheses[0].listings[0]
    assert in_order(words_of(snapshot), "n = 10) for low", listing.title.rstrip("."), "Posterior median", "95% CrI")


def test_no_line_ends_inside_a_number():
    page = to_fragment([Paragraph("p = .008, 3.75 × 10, [−0.18, 0.64]")])
    assert '<span class="whole">.008</span>, 3.75\u00a0×\u00a010, [−0.18,\u00a00.64]' in page


def test_page_one_says_what_an_edit_changed(wayward):
    opening = words_of(wayward).partition("Plan locked")[0]
    assert "H1.direction changed from" in opening


def test_a_document_survives_pickling(sample):
    document = Stage2(ReportedStudy(sample)).document()
    assert pickle.loads(pickle.dumps(document)) == document
