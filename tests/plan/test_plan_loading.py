import hashlib
import json
import random
import re
import subprocess
import sys

import pytest
from ruamel.yaml import YAML

from prereg.errors import InputError
from prereg.keys.base import Fault
from prereg.plan.text.canonical import canonical_bytes, plan_from_canonical, plan_hash
from prereg.plan.text.load import load_plan, load_plan_text
from support.plans import GROUPS, STROOP, edited, plan_of, refusals

ACCENTED = STROOP.replace("Stroop interference", "Étude 🙂")
SCRIPT = "steps:\n  - do: script\n    file: fit.R\n    columns: {mood: {type: number}, group: {type: text}}\n"
SCRIPTED = edited(GROUPS, "hypotheses:", SCRIPT + "hypotheses:")


@pytest.mark.parametrize(
    "saved",
    [
        ACCENTED.encode("utf-8-sig"),
        ACCENTED.replace("\n", "\r\n").encode("utf-16"),
        b"\xfe\xff" + ACCENTED.encode("utf-16-be"),
        ACCENTED.replace("\n", "\r").encode(),
        ACCENTED.replace("É", "E\u0301").encode(),
        ACCENTED.replace("\n  ", "\n\xa0\xa0").replace("title: ", "title:\xa0").encode(),
        f"%YAML 1.1\n---\n{ACCENTED}---\n".encode(),
        json.dumps(YAML(typ="safe").load(ACCENTED), indent="\t").encode(),
    ],
    ids=["bom", "notepad", "big-endian", "cr", "decomposed", "no-break spaces", "markers", "json"],
)
def test_however_it_is_saved_it_is_the_same_plan(saved, tmp_path):
    (tmp_path / "plan.yaml").write_bytes(saved)
    assert plan_hash(load_plan(tmp_path / "plan.yaml").plan) == plan_hash(plan_of(ACCENTED))


def test_what_looks_like_a_number_or_a_date_stays_as_written_where_text_is_meant():
    plan = plan_of(
        STROOP,
        *("Stroop interference", "2027-01-02"),
        *("[north, south]", "[007, 1.10, no, TRUE, 1e3, NULL]"),
        *("id: H2", "id: 2.10"),
        *("  participant:", "  missing: -99\n  participant:"),
    )
    assert plan.title == "2027-01-02"
    assert plan.data.columns["lab"].levels == ("007", "1.10", "no", "TRUE", "1e3", "NULL")
    assert (plan.hypotheses[1].id, plan.data.missing) == ("2.10", ("-99",))


def test_anchors_merges_and_empty_lists_are_understood():
    plan = plan_of(
        STROOP,
        *("h1: {family: half", "h1: &usual {family: half"),
        *("  - id: H2", "    steps:\n    robustness: [{<<: *usual, sd: 30}]\n  - id: H2"),
    )
    assert [(prior.family, prior.sd) for prior in plan.hypotheses[0].robustness] == [("half_normal", 30)]


def test_a_fault_at_a_default_is_located_at_the_part_that_holds_it():
    loaded = load_plan_text(STROOP, name="plan.yaml")
    assert loaded.locate(Fault(("hypotheses", 1, "robustness", 0), "Odd.")).place == "line 31"
    assert loaded.locate(Fault(("steps", 2, "cutoff"), "Odd.")).place == "line 18"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("title: " + "x" * 1_000_001, "larger than 1 MB"),
        ("title: " + "[" * 100_000, "nested over 20 deep"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)), "too large"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(2000)), "nested over 20 deep"),
        ("a: &a " + "x" * 30_000 + "\nb: [" + "*a, " * 1000 + "]", "too large"),
        ("title: &a [*a]", "there is none"),
        ("title: !!python/object/apply:os.getcwd []", "can't start with !"),
        ('title: "\\UFFFFFFFF"', "means nothing"),
        ('title: "\\ud800"', "control character"),
        ("%YAML 1.7\n---\ntitle: x", "means nothing"),
        ("{[a]: 1}", "where a key should"),
    ],
    ids=range(11),
)
def test_what_is_past_a_limit_or_no_text_is_refused(text, words):
    assert words in refusals(text)[0]


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.yaml: There is no such file"):
        load_plan(tmp_path / "gone.yaml")
    with pytest.raises(InputError, match="not a file"):
        load_plan(tmp_path)


@pytest.fixture
def scripted(tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study/fit.R").write_bytes(b"a <- 1\r\n")
    (tmp_path / "study/plan.yaml").write_text(SCRIPTED)
    return tmp_path / "study/plan.yaml"


def test_a_script_is_hashed_whatever_its_line_ends(scripted):
    loaded, digest = load_plan(scripted), hashlib.sha256(b"a <- 1\n").hexdigest()
    assert loaded.plan.steps[0].sha256 == digest
    assert loaded.scripts == {digest: b"a <- 1\n"}


def test_a_changed_script_changes_the_plan_and_a_lost_one_does_not(scripted):
    locked = load_plan(scripted).plan
    scripted.with_name("fit.R").write_text("a <- 2\n")
    assert plan_hash(load_plan(scripted, locked=locked).plan) != plan_hash(locked)
    scripted.with_name("fit.R").unlink()
    assert plan_hash(load_plan(scripted, locked=locked).plan) == plan_hash(locked)
    with pytest.raises(InputError, match=r"line 9: The script fit\.R can't be read") as refused:
        load_plan(scripted)
    assert len(refused.value.problems) == 1


def test_a_stated_hash_must_be_the_scripts(scripted):
    scripted.write_text(edited(SCRIPTED, "fit.R\n", f"fit.R\n    sha256: {'a' * 64}\n"))
    with pytest.raises(InputError, match="does not have this hash"):
        load_plan(scripted)


@pytest.mark.parametrize("file", ["../outside.R", "link.R"])
def test_a_script_outside_the_folder_is_not_read(scripted, file):
    outside = scripted.parent.with_name("outside.R")
    outside.write_text("a <- 3\n")
    scripted.with_name("link.R").symlink_to(outside)
    scripted.write_text(edited(SCRIPTED, "fit.R", file))
    with pytest.raises(InputError, match="folder"):
        load_plan(scripted)


def test_loading_imports_nothing_heavy():
    code = "import sys; from prereg.plan.text.load import load_plan_text as f; f(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code, STROOP], capture_output=True, text=True, check=True).stdout
    assert not {"pandas", "jsonschema", "scipy.stats", "scipy.optimize"} & set(modules.split())


PIECES = [
    *"{}[]:,-#&*!|>'\"\t\n ?%\\",
    "null",
    "1e400",
    "-1",
    "0",
    "[]",
    "{}",
    "skip",
    "use: x",
    "\x00",
    "\u2028",
    "<<: ",
]


def mutated(text, rng):
    tokens = re.findall(r"\w+|\W", text)
    words = [position for position, token in enumerate(tokens) if token[0].isalnum()]
    for _ in range(rng.randint(1, 3)):
        if rng.random() < 0.6:
            tokens[rng.choice(words)] = rng.choice([tokens[rng.choice(words)], rng.choice(PIECES[-11:])])
        else:
            tokens[rng.randrange(len(tokens))] = rng.choice(["", *PIECES])
    return "".join(tokens)


def test_a_mangled_plan_loads_or_is_refused_in_plain_words():
    rng, refused = random.Random(1), 0
    for _ in range(200):
        try:
            content = canonical_bytes(load_plan_text(mutated(STROOP, rng)).plan)
        except InputError as error:
            refused += 1
            assert all(problem.mend for problem in error.problems)
            assert not re.search("Input should|pydantic|token|scalar", str(error))
        else:
            assert canonical_bytes(plan_from_canonical(content)) == content
    assert 100 < refused < 200
