"""Made-up data let any sound plan run, and come back unchanged from the files that are written of them."""

from pathlib import Path

import pytest

from prereg.analysis import examine
from prereg.analysis.made_up_data import simulate_for
from prereg.data.arrival import is_complete
from prereg.data.read import read_dataset
from prereg.data.simulate import simulated_files
from prereg.errors import InputError
from prereg.plan.text.load import load_plan, load_plan_text
from support.reading import plain, put

ONE_SAMPLE = "{type: one_sample, outcome: y, units: standardized}"
TWO_GROUPS = "{type: two_groups, outcome: y, group: g, levels: [a, b], units: standardized}"
PLANS = {
    "filters on derived values": (
        """
  participant: id
  complete_when: count(secs) == 70
  columns: {id: {type: integer}, secs: {type: number}, timeout: {type: boolean}, hit: {type: boolean},
    phase: {type: text}}
steps:
  - {do: derive, columns: {ms: secs * 1000}}
  - {do: keep_rows, when: 'phase == "test" and not timeout and 200 < ms < 1000'}
  - {do: summarize, columns: {y: mean(log(ms)), accuracy: mean(hit)}}
  - {do: exclude_rows, when: accuracy < 0.8}""",
        ONE_SAMPLE,
    ),
    "a recoded group among trials": (
        """
  participant: id
  columns: {id: {type: text, from: {file_name: "P{}_*.csv"}}, arm: {type: integer, from: {file_name: "*_arm{}.csv"}},
    p: {type: number}}
steps:
  - {do: recode, columns: [arm], names: [g], values: {1: a, 2: b}}
  - {do: summarize, by: [g], columns: {y: mean(logit(p))}}""",
        TWO_GROUPS,
    ),
    "long to wide": (
        """
  participant: id
  decimal: comma
  timezone: Asia/Tokyo
  header_rows: 2
  columns: {id: {type: text, from: 2}, time: {type: category, from: 5, codes: {pre: 1, post: 2}},
    x: {type: number, from: 1}, day: {type: datetime, from: 3, format: "%d/%m/%Y %H:%M"}}
steps:
  - {do: to_wide, columns: [x], factors: [time]}
  - {do: derive, columns: {y: x_post - x_pre}}""",
        ONE_SAMPLE,
    ),
    "joins": (
        """
  participant: id
  columns: {id: {type: text}, q1: {type: integer}, q2: {type: integer}}
  tables:
    people: {columns: {id: {type: text}, g: {type: category}, age: {type: integer}}}
    out: {files: "excluded_*.xlsx", columns: {id: {type: text}, why: {type: category, levels: [ill, late]}}}
    ratings: {columns: {id: {type: text}, rating: {type: number, min: 0, max: 1}}}
steps:
  - {do: join, table: people, by: id, unmatched: error}
  - {do: join, table: out, by: id}
  - {do: join, table: ratings, by: id, summarize: {rated: mean(rating)}}
  - {do: keep_rows, when: is_missing(why) and age >= 65}
  - {do: score, name: s, items: [q1, q2], reverse: [q2], range: [0, 3], method: sum}
  - {do: derive, columns: {y: s + rated}}""",
        TWO_GROUPS,
    ),
    "attention checks and a cut": (
        """
  columns: {y: {type: number, min: -3, max: 3}, iq: {type: number}, check: {type: integer}, said: {type: text},
    start: {type: datetime}, end: {type: datetime}, country: {type: category}}
steps:
  - {do: keep_rows, when: 'check == 4 and contains(said, "blue") and country in ["NL", "BE"] and end > start'}
  - {do: derive, columns: {g: 'if_else(iq > 100, "a", "b")'}}""",
        TWO_GROUPS,
    ),
}


def plan_of(name, stopping="{design: open}"):
    data, test = PLANS[name]
    hypothesis = f"{{id: H1, test: {test}, h1: {{family: cauchy, scale: 1}}}}"
    tail = f"hypotheses: [{hypothesis}]\nevidence: {{h1: 3, h0: 3}}\nstopping: {stopping}"
    return load_plan_text(f"format: 1\ntitle: T\ndata:{data}\n{tail}").plan


def check(plan, folder):
    dataset = simulate_for(plan)
    assert is_complete(plan.data, dataset.main).all()
    write_simulated(plan, dataset, folder)
    back = read_dataset(plan.data, [folder])
    assert back.notes == () and plain(back.dataset.main) == plain(dataset.main)
    assert all(plain(back.dataset.tables[name]) == plain(table) for name, table in dataset.tables.items())
    results = examine(plan, dataset).analysis.hypotheses
    assert all(result.log_bf10 is not None for result in results), plan.title
    return results


@pytest.mark.parametrize("name", PLANS)
def test_awkward_plans_run(tmp_path, name):
    assert check(plan_of(name), tmp_path)[0].n >= 35


def test_real_plans_run(shared, tmp_path):
    for path in sorted((shared / "acceptance/plans").glob("*.yaml")):
        check(load_plan(path).plan, tmp_path / path.stem)


def test_there_are_enough_participants_for_the_last_look(tmp_path):
    assert check(plan_of("joins", "{design: fixed, count: per_group, n: 80}"), tmp_path)[0].n >= 160


def test_the_seed_decides_and_other_data_are_safe(tmp_path):
    plan = plan_of("long to wide")
    first, again, other = (simulate_for(plan, seed, participants=5) for seed in (1, 1, 2))
    assert plain(first.main) == plain(again.main) != plain(other.main) and first.main.people == 5
    (path,) = write_simulated(plan, first, tmp_path)
    written = path.read_bytes()
    with pytest.raises(InputError, match="other data"):
        write_simulated(plan, other, tmp_path)
    assert path.read_bytes() == written


def test_no_pattern_writes_outside_the_folder(tmp_path):
    plan = plan_of("long to wide")
    plan = plan.model_copy(update={"data": plan.data.model_copy(update={"files": "../up.csv"})})
    with pytest.raises(InputError):
        write_simulated(plan, simulate_for(plan), tmp_path / "out")
    assert list(tmp_path.iterdir()) == []


def write_simulated(plan, dataset, out):
    contents = simulated_files(plan, dataset, out)
    put(out, {path.relative_to(out): content for path, content in contents.items()})
    return list(contents)


def test_made_up_files_fit_joined_ids_a_list_of_patterns_and_numbers_inside_text(tmp_path):
    plan = load_plan(Path(__file__).parents[1] / "frozen" / "format-1" / "ids-text-regression" / "plan.yaml").plan
    write_simulated(plan, simulate_for(plan), tmp_path)
    supplied = read_dataset(plan.data, [tmp_path])
    assert supplied.made_up and supplied.dataset.main["id"].levels[0].startswith("north/")
    assert examine(plan, simulate_for(plan)).analysis.hypotheses[0].n > 20


@pytest.mark.parametrize(
    ("columns", "keys"),
    [
        ("y: {type: number}, item: {type: text}", "formula: y ~ c + (1 | id) + (1 | item), likelihood: poisson"),
        ("y: {type: number}, n: {type: number}", "formula: y ~ c + (1 + c | id), likelihood: binomial, trials: n"),
        ("y: {type: integer}", "formula: y ~ c + (1 | id), likelihood: bernoulli, between: [c]"),
        ("y: {type: number}, lab: {type: text}", "formula: y ~ c + (1 | lab / id), likelihood: lognormal"),
    ],
)
def test_a_model_runs_on_its_made_up_data(columns, keys):
    plan = load_plan_text(f"""
format: 1
title: A model
data: {{participant: id, columns: {{id: {{type: text}}, c: {{type: category, levels: [a, b]}}, {columns}}}}}
hypotheses: [{{id: H1, test: {{type: coefficient, term: c, {keys}}}, h1: {{family: normal, mean: 0, sd: 1}}}}]
evidence: {{h1: 10, h0: 10}}
stopping: {{design: fixed, n: 20}}
""").plan
    assert examine(plan, simulate_for(plan)).analysis.hypotheses[0].log_bf10 is not None
