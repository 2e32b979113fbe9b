"""A second front end gets results from another process, or keeps them as JSON."""

import io
import json
import pickle
import shutil
from pathlib import Path

import pytest

import prereg
from prereg.errors import Action, InputError
from support.commands import prereg as command

FROZEN = Path(__file__).resolve().parents[1] / "frozen" / "format-1"
CALLS = {
    "check": lambda study: study.check(),
    "status": lambda study: study.status(),
    "one hypothesis": lambda study: (found := study.status())[found.hypotheses[0].id],
    "diff": lambda study: study.diff(),
    "verify": lambda study: study.verify(),
    "audit": lambda study: prereg.audit(study.path.parent),
    "export": lambda study: study.export(study.path.parent / "prepared"),
    "receipt": lambda study: study.explain("D1", "It was a slip."),
    "design": lambda study: study.design(under=["h0"], sd=1, studies=100),
}
WAYS = {
    "pickled": lambda result: pickle.loads(pickle.dumps(result)),
    "as JSON": lambda result: type(result).model_validate_json(result.model_dump_json()),
}


@pytest.mark.parametrize("call", CALLS)
def test_a_result_works_the_same_after_a_round_trip(call, tmp_path):
    shutil.copytree(FROZEN / "every-deviation", tmp_path, dirs_exist_ok=True)
    result = CALLS[call](prereg.Study(tmp_path / "plan.yaml"))
    for way in WAYS.values():
        copy = way(result)
        assert copy == result
        assert (str(copy), copy._repr_html_()) == (str(result), result._repr_html_())
        assert copy.to_frame().to_csv() == result.to_frame().to_csv()


@pytest.mark.parametrize("way", WAYS)
def test_its_hypotheses_and_further_tables_do_too(way):
    results = prereg.Study(FROZEN / "every-step" / "plan.yaml").status()
    copy, name = WAYS[way](results), results.hypotheses[0].id
    assert str(copy[name]) == str(results[name])
    assert copy.to_frame("robustness").equals(results.to_frame("robustness"))


def test_its_json_is_that_of_the_command_and_what_shows_it():
    plan = FROZEN / "blind-interim" / "plan.yaml"
    dumped = json.loads(prereg.Study(plan).status().model_dump_json())
    assert dumped.pop("shown")["blocks"]
    assert dumped == command("status", plan, "--json").json


def test_each_front_end_words_an_action_in_its_own_way(tmp_path):
    with pytest.raises(InputError) as raised:
        prereg.init(tmp_path / "pilot.csv")
    assert pickle.loads(pickle.dumps(raised.value)).problems[0].action == Action(option="pilot")
    assert str(raised.value).endswith("pilot data (pilot=...).")
    assert command("init", tmp_path / "pilot.csv", status=2).err.strip().endswith("pilot data (--from).")


def test_a_bundle_can_be_an_open_file(tmp_path):
    bundle = next(FROZEN.glob("*/*.zip"))
    upload = io.BytesIO(bundle.read_bytes())
    upload.name = "upload.zip"
    assert prereg.verify(upload) == prereg.verify(bundle)
    assert prereg.Study(upload).status() == prereg.Study(bundle).status()
    assert prereg.Study(upload).export(tmp_path).files


def test_a_screen_without_commands_leads_with_what_comes_next():
    blocks = prereg.Study(FROZEN / "blind-interim" / "plan.yaml").status().blocks(commands=False)
    assert blocks[0].title.startswith("Continue") and "prereg" not in str(blocks) and "Then run" not in str(blocks)
