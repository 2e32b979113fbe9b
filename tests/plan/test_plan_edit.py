import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from prereg.errors import InputError
from prereg.keys.base import value_at
from prereg.plan.templates import template_text, templates
from prereg.plan.text import edit
from prereg.plan.text.yaml_writer import Bare

TEXT = """\
# Above all
title: Old   # the title
background: >-  # why
  Two
  lines
empty:
steps:   # in order
  # the first
  - do: a
    by: [x, y]   # groups
  - do: b   # the second

h1: {family: cauchy, scale: 0.707}   # the prior
"""


@pytest.mark.parametrize(
    ("change", "old", "new"),
    [
        (lambda: edit.put(TEXT, ("title",), "New: one"), "title: Old ", 'title: "New: one" '),
        (lambda: edit.put(TEXT, ("title",), "007"), "title: Old ", 'title: "007" '),
        (lambda: edit.put(TEXT, ("title",), "a\n\nb"), "Old   # the title\n", "|-   # the title\n  a\n\n  b\n"),
        (lambda: edit.put(TEXT, ("background",), "One"), ">-  # why\n  Two\n  lines", "One  # why"),
        (lambda: edit.put(TEXT, ("empty", "n"), 3), "empty:", "empty: {n: 3}"),
        (lambda: edit.put(TEXT, ("h1", "scale"), Bare("0.50")), "0.707", "0.50"),
        (lambda: edit.put(TEXT, ("h1", "why"), "a, b"), "0.707", '0.707, why: "a, b"'),
        (lambda: edit.put(TEXT, ("steps", 0, "id"), "s"), "# groups\n", "# groups\n    id: s\n"),
        (lambda: edit.put(TEXT, ("steps", 2), {"do": "c", "n": 1}), "second\n", "second\n  - do: c\n    n: 1\n"),
        (lambda: edit.remove(TEXT, ("steps", 0, "by", 0)), "[x, y]", "[y]"),
        (lambda: edit.remove(TEXT, ("steps", 0, "do")), "do: a\n    by", "by"),
        (lambda: edit.remove(TEXT, ("steps", 1)), "  - do: b   # the second\n", ""),
        (lambda: edit.remove(TEXT, ("h1", "scale")), ", scale: 0.707", ""),
        (lambda: edit.rename(TEXT, ("h1", "scale"), "sd"), "scale", "sd"),
        (
            lambda: edit.swap(TEXT, ("steps",), 0),
            "  # the first\n  - do: a\n    by: [x, y]   # groups\n  - do: b   # the second",
            "  - do: b   # the second\n  # the first\n  - do: a\n    by: [x, y]   # groups",
        ),
    ],
)
def test_a_change_touches_nothing_else(change, old, new):
    assert change() == TEXT.replace(old, new)


def test_comments_outlast_a_key_that_is_emptied_and_a_list_that_is_replaced():
    text = "a: 1\nlevels:  # two\n  - 'x # y'  # first\n  - z\nn: 3  # why\n"
    assert edit.remove(text, ("n",)) == text.replace("n: 3  # why", "# why")
    assert edit.put(text, ("levels",), ["z"]) == "a: 1\nlevels: [z]  # two\n# first\nn: 3  # why\n"


def test_json_stays_json():
    text = edit.put(json.dumps({"title": "a", "h1": {"sd": 1}}, indent=2), ("h1", "family"), "normal")
    assert json.loads(text) == {"title": "a", "h1": {"sd": 1, "family": "normal"}}


def test_a_repeat_is_written_out_and_its_original_is_not_changed_behind_the_authors_back():
    text = "a: &prior {sd: 1}\nb: *prior\n"
    assert edit.put(text, ("b", "sd"), 2) == "a: &prior {sd: 1}\nb: {sd: 2}\n"
    with pytest.raises(InputError, match="Change it as text"):
        edit.put(text, ("a", "sd"), 2)
    with pytest.raises(InputError, match="Change it as text"):
        edit.remove(text, ("a",))


def _leaves(value, path=()):
    if not isinstance(value, dict | list):
        return [path]
    pairs = value.items() if isinstance(value, dict) else enumerate(value)
    return [leaf for key, each in pairs for leaf in _leaves(each, (*path, key))]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.sampled_from(sorted(templates())), st.text("ab1 .,:#-'\"\\\n\t{}[]*&!|>%?é中😀", min_size=1), st.data())
def test_any_text_at_any_key_reads_back_in_a_yaml_loader_and_keeps_the_comments(name, words, data):
    text, load = template_text(name), YAML(typ="safe", pure=True).load
    expected = load(text)
    path = data.draw(st.sampled_from(_leaves(expected)))
    value_at(expected, path[:-1])[path[-1]] = words
    changed = edit.put(text, path, words)
    assert load(changed) == expected
    assert all(comment in changed for comment in re.findall("# .*", text))
