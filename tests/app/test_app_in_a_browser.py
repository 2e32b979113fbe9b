"""An author, a lab lead and a reviewer each do their whole job in Chromium."""

import re
import shutil

import numpy as np
import pytest

import prereg
from support import commands
from support.browsing import PHONE, serving

TYPED_BY_HAND = """\
format: 1
title: Does a nap help memory? (simulated)
authors: [Sleep lab]
data:
  participant: id
  columns:
    id: {type: text}
    group: {type: category, levels: [nap, wake]}
    words: {type: number, from: recalled}
    slept: {type: boolean}
steps:
  - do: exclude_participants
    when: group == "nap" and not slept
    reason: They did not fall asleep
hypotheses:
  - id: H1
    claim: A nap helps.
    test: {type: two_groups, outcome: words, group: group, levels: [nap, wake], units: standardized,
           variances: checked}
    direction: greater
    h1: {family: half_normal, sd: 0.8}
evidence: {h1: 6, h0: 10}
stopping: {design: sequential, count: per_group, min_n: 10, max_n: 60, every: 5}
"""


def _export(path, people, spoilt=False):
    """Simulated. Every seventh of the nap group stays awake."""
    lines = ["id,Email,group,recalled,slept,room"]
    for number in people:
        naps, noise = number % 2 == 0, np.random.default_rng(number).normal(0, 6)
        score = "twelve" if spoilt and number == people[2] else f"{30 + 4 * naps + noise:.1f}"
        group, slept = "nap" if naps else "wake", naps and number % 14 != 0
        lines.append(f"s{number},s{number}@example.org,{group},{score},{slept},{number % 3}")
    path.write_text("\n".join(lines))
    return path


def test_an_author_goes_from_an_empty_folder_to_a_bundle_with_the_command_lines_hash_and_results(user, tmp_path):
    page = user.page
    user.looks_at("empty")
    user.clicks("Start a study", "link")
    user.types("Title", "Does a nap help memory? (simulated)")
    page.get_by_label("Choose files").set_input_files(_export(tmp_path / "pilot.csv", range(200, 230)))
    user.looks_at("new")
    user.clicks("Start the study")

    (plan,) = (tmp_path / "lab").glob("*/plan.yaml")
    assert "may identify people: Email" in user.reads
    user.ticks("room", False)
    user.types("Name", "words", user.part("recalled"))
    user.looks_at("data")
    user.opens("About the study")
    user.types("Authors", "Sleep lab")

    user.opens("Exclusions and scoring")
    user.unfolds("Deal with outliers")
    user.clicks("Remove Step 1")
    user.unfolds("Add a step")
    user.looks_at("steps-empty")
    user.clicks("Exclude participants")
    page.keyboard.type('group == "nap" and not slep')
    user.sees("Did you mean slept?")
    user.looks_at("steps-mistake")
    page.keyboard.type("t")
    user.types("Why", "They did not fall asleep")
    assert "Removes 2 participants: s210 and s224" in user.reads
    user.looks_at("steps")

    user.opens("Hypotheses")
    user.types("Claim", "A nap helps.")
    user.chooses("Shape", "Half-normal")
    user.field("Standard deviation, as a slider").fill("0.8")
    # The quartiles of a half-normal are 0.319 and 1.150 SDs.
    user.sees("between 0.25 and 0.92")
    user.looks_at("hypothesis")

    user.opens("Evidence and sample size")
    before = page.get_by_role("img").first.get_attribute("alt")
    for label, number in (
        ("Bayes factor for H1", 6),
        ("First look at", 10),
        ("Stop at the latest at", 60),
        ("Look again after every", 5),
    ):
        user.types(label, str(number))
    assert page.get_by_role("img").first.get_attribute("alt") != before
    user.looks_at("size")
    assert "# the first minus the second" in plan.read_text() and "n: 600" not in plan.read_text()

    user.opens("Read back and lock")
    user.looks_at("read-back")
    user.ticks("it is final")
    user.clicks("Lock the plan")
    user.clicks("Copy plan hash")
    registered = page.evaluate("navigator.clipboard.readText()")
    user.looks_at("locked")

    user.clicks("Go to data and evidence", "link")
    user.looks_at("status-empty")
    user.adds_files(_export(tmp_path / "week1.csv", range(1, 35), spoilt=True))
    assert "twelve" in page.get_by_role("row", name="s3 ").inner_text()
    user.looks_at("bad-cells")
    user.adds_files(_export(tmp_path / "week1.csv", range(1, 35)))
    assert "34" in user.reads and "BF" not in user.reads and prereg.Study(plan).status().arrived == 0
    user.looks_at("preview")
    user.clicks("Record these data")
    user.looks_at("continue")
    assert "Continue" in user.reads
    user.clicks("Add more data", "link")
    user.adds_files(_export(tmp_path / "week2.csv", range(35, 140)))
    user.clicks("Record these data")
    assert "Stop" in user.reads and "UNDECLARED" in user.reads
    user.looks_at("stop")
    user.types("Why, in your own words", "They were booked already")
    user.clicks("Declare it")

    user.opens("Reports and bundle")
    user.looks_at("share")
    user.clicks("Make the bundle")
    user.looks_at("bundle")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the bundle").click()
    download.value.save_as(tmp_path / "sent.zip")

    (by_hand := tmp_path / "by-hand.yaml").write_text(TYPED_BY_HAND)
    assert commands.prereg("lock", by_hand, "--json").json["plan_hash"] == registered
    expected = commands.prereg("run", by_hand, tmp_path / "week1.csv", tmp_path / "week2.csv", "--json").json
    assert commands.prereg("status", plan, "--json").json["hypotheses"] == expected["hypotheses"]
    assert prereg.verify(tmp_path / "sent.zip", expect=registered).verdict == "declared_deviations"


def test_nothing_typed_is_lost_and_nothing_on_disk_is_overwritten(user, tmp_path, small_study):
    page, plan = user.page, small_study(tmp_path / "lab" / "a").path
    page.goto(f"{user.address}study?study=a/plan.yaml")
    user.field("Background").fill("Typed <b>just</b> before a reload")
    page.reload()
    user.waits()
    assert user.field("Background").input_value() == "Typed <b>just</b> before a reload"

    plan.write_text(plan.read_text().replace("A small study", "Renamed in an editor"))
    user.sees("Renamed in an editor")
    user.opens("The plan as text")
    page.route("**/state?*", lambda route: route.fulfill(status=404))
    plan.write_text(theirs := plan.read_text() + "# theirs\n")
    user.field("The plan's text").press_sequentially("# mine\n")
    user.sees("That change was not saved")
    assert plan.read_text() == theirs == user.field("The plan's text").input_value()
    assert "# mine" in user.field("What you had typed, to copy from").input_value()
    user.looks_at("conflict")

    user.clicks("Close")
    user.types("The plan's text", theirs.replace("n: 12", "n: twelve"))
    user.looks_at("text-mistake")
    user.clicks("Undo")
    assert plan.read_text() == theirs


def _on_the_steps(user, folder, small_study):
    steps = "".join(f"  - {{do: keep_rows, when: score > -{bound}}}\n" for bound in (7, 8, 9))
    plan = small_study(folder / "lab" / "a", text=f"{small_study.text}steps:\n{steps}").path
    user.page.goto(f"{user.address}plan/steps?study=a/plan.yaml")
    user.waits()
    for summary in user.page.locator(".step > summary").all():
        summary.click()
    return plan


@pytest.mark.parametrize("arrives", [True, False])
def test_an_edit_that_a_reload_cuts_off_is_made_once(user, tmp_path, small_study, arrives):
    plan = _on_the_steps(user, tmp_path, small_study)

    def cut_off(route):
        if arrives:
            route.fetch(headers=route.request.all_headers() | {"origin": user.page.evaluate("origin")})
        user.page.evaluate("window.isCutOff = true")

    user.page.route(lambda address: "/plan/steps" in address, cut_off, times=1)
    user.page.get_by_role("button", name="Remove Step 1").click()
    while not user.page.evaluate("window.isCutOff"):
        user.page.wait_for_timeout(20)
    assert ("-7" not in plan.read_text()) == arrives
    user.page.reload()
    assert "not saved" not in user.reads.lower()
    assert re.findall(r"> -(\d)", plan.read_text()) == ["8", "9"]


def test_an_edit_never_lands_on_another_step(user, tmp_path, small_study):
    plan, held = _on_the_steps(user, tmp_path, small_study), []
    user.page.route(lambda address: "/plan/steps" in address, lambda route: held.append(route), times=1)
    user.page.get_by_role("button", name="Remove Step 1").dblclick()
    user.page.get_by_label("Condition", exact=True).nth(1).fill("score > -1")
    held[0].continue_()
    assert user.field("What you had typed, to copy from").input_value() == "score > -1"
    assert re.findall(r"> -(\d)", plan.read_text()) == ["8", "9"]


def test_a_new_name_outlasts_a_reload_and_no_choice_is_offered_twice(user, tmp_path, small_study):
    plan = small_study(tmp_path / "lab" / "a").path
    user.page.goto(f"{user.address}plan/data?study=a/plan.yaml")
    user.field("Name", user.part("score")).press_sequentially("my_")
    user.page.reload()
    user.waits()
    assert "outcome: my_score" in plan.read_text()
    user.opens("Hypotheses")
    assert user.field("Decided by").locator("option", has_text="Bayes factor").count() == 1


def test_slips_and_changes_are_declared_in_the_browser(user, tmp_path, small_study):
    page, study = user.page, small_study(tmp_path / "lab" / "a", people=8)
    page.goto(f"{user.address}study?study=a/plan.yaml")
    (tmp_path / "p1.csv").write_text("id,score\np1,9.9\n")
    user.adds_files(tmp_path / "p1.csv")
    user.looks_at("preview-changes")
    user.ticks("I mean to change data")
    user.clicks("Record these data")

    def declares(what, button, reason="A reason", label="Why, in your own words"):
        user.opens("Changes")
        user.unfolds(what)
        user.types(label, reason)
        if button == "Erase their data":
            user.types("Their ids, one on each line", "p2")
            user.ticks("leave the record for good")
            user.looks_at("changes")
        user.clicks(button)

    declares("Undo the last run", "Undo the last run")
    declares("Erase participants", "Erase their data", label="Why (name nobody)")
    user.looks_at("erased")

    user.opens("Hypotheses")
    assert user.field("Scale").is_disabled()
    user.looks_at("form-locked")
    user.clicks("Start an amendment")
    user.types("Scale", "1")
    assert study.path.read_text() == small_study.text
    user.clicks("Declare or discard", "link")
    user.types("Why, in your own words", "A reviewer asked")
    user.looks_at("amend")
    user.clicks("Declare the amendment")
    assert study.path.read_text() == small_study.text.replace("0.707", "1")

    declares("End collection early", "End collection")
    state = study.status()
    assert state.ended and state.erased == 1 and all(each.declared for each in state.deviations)
    assert {"run_undone", "amendment", "stopped_early"} <= {each.kind for each in state.deviations}


def test_a_colleagues_copy_is_merged(user, tmp_path, small_study):
    ours, theirs = small_study(tmp_path / "lab" / "ours", 0), tmp_path / "lab" / "theirs"
    shutil.copytree(ours.path.parent, theirs)
    for folder, ids in ((ours.path.parent, "abc"), (theirs, "xyz")):
        (folder / "data" / "all.csv").write_text("id,score\n" + "".join(f"{one},{ord(one) % 7}\n" for one in ids))
        prereg.Study(folder / "plan.yaml").run(folder / "data")
    user.page.goto(f"{user.address}changes?study=ours/plan.yaml#merge")
    user.chooses("The other copy", "theirs/plan.yaml")
    user.clicks("Merge")
    assert ours.status().arrived == 6


def test_a_lab_lead_sees_every_study_with_its_stage_standard_and_verdict(user, tmp_path, small_study):
    lab = tmp_path / "lab"
    (lab / "rules.yaml").write_text("format: 1\nname: House rules\nversion: 2\nevidence: {h1: 3, h0: 3}\n")
    small_study(lab / "done", 12, small_study.text + "extends: ../rules.yaml\n")
    small_study(lab / "year 2" / "running", 5)
    small_study(
        lab / "idea", text=small_study.text.replace("A small study (simulated)", "<img src=x onerror=alert(1)>")
    )
    edited = small_study(lab / "edited", 12).path
    edited.write_text(small_study.text.replace("0.707", "0.2"))
    data = next((small_study(lab / "tampered", 12).path.with_suffix(".prereg") / "rows").iterdir())
    data.write_bytes(data.read_bytes().replace(b"2.2", b"9.2"))
    user.page.reload()
    user.looks_at("lab")
    rows = {
        name: user.page.get_by_role("row", name=f"{name}/plan.yaml").inner_text()
        for name in ("done", "running", "idea", "edited", "tampered")
    }
    assert all(words in rows["done"] for words in ("Ended", "House rules", "Verified"))
    assert "Collecting" in rows["running"] and "Undeclared" in rows["edited"] and "Failed" in rows["tampered"]
    assert "Planning" in rows["idea"] and "<img src=x" in rows["idea"]
    user.clicks("Undeclared deviations", "link")
    user.sees("0.707")


def test_a_reviewer_checks_a_bundle_on_a_phone_and_moves_a_prior(visit, tmp_path, small_study):
    study = small_study(tmp_path / "a", 12)
    registered = study.bundle(tmp_path / "study.zip").plan_hash
    with serving("--review") as address:
        user = visit(address, PHONE)
        user.looks_at("review-empty")
        user.clicks("Check the study")
        user.sees("No bundle was chosen")
        user.page.get_by_label("Choose the file").set_input_files(tmp_path / "study.zip")
        user.page.get_by_label("The hash in the registration").fill("0" * 64)
        user.clicks("Check the study")
        user.sees("failed verification")
        user.looks_at("review-failed")
        user.page.get_by_label("The hash in the registration").fill(f"Our plan has the hash {registered}.")
        user.clicks("Check the study")
        user.sees("Verified: the record is sound")
        user.clicks("Move the priors")
        slider = user.page.get_by_role("slider")
        slider.press("Home")
        assert "at 0.0707, which was not registered" in slider.get_attribute("aria-valuetext")
        assert "another conclusion" in user.reads
        user.chooses("Change", "Bayes factor for H1 (3)")
        user.types("To", "10")
        user.clicks("Work it out")
        user.sees("These results are not registered")
        assert "inconclusive" in user.page.get_by_role("row", name="n = 12").inner_text()
        user.looks_at("review")
        user.clicks("Make the report")
        user.sees("Confirmatory results")
        user.looks_at("review-report", is_document=True)


def test_axe_core_was_there_to_check_the_screens():
    pytest.importorskip("axe_playwright_python", reason="without axe-core, no screen is checked for accessibility")
