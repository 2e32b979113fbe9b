"""How templates show the values that they are given."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from flask import request, url_for
from jinja2 import Environment
from markupsafe import Markup, escape

from prereg.app import layout, words
from prereg.data.read.batch import BadCell
from prereg.errors import Problem
from prereg.expressions.functions import FUNCTIONS
from prereg.keys.base import KeyPath
from prereg.record.results.deviation import REASON_LABELS
from prereg.report.blocks import verdicts
from prereg.report.blocks.document import Block, Bullets, Heading
from prereg.report.blocks.text import printable
from prereg.report.render.html import to_markup
from prereg.study.what_if import Choice
from prereg.words import counted, listed

# What a problem's action is in the browser: by command, or else by option. Each is a label, a page and an anchor.
_BUTTONS = {
    "allow_scripts": ("Read the scripts", "studies.scripts", None),
    "accept_changes": ("See what would be recorded", "collecting.preview", None),
    "amend": ("Amend the plan", "collecting.changes", "amend"),
    "explain": ("Give a reason", "collecting.status", "explain"),
    "undo": ("Undo the last run", "collecting.changes", "undo"),
    "merge": ("Merge the copies", "collecting.changes", "merge"),
    "erase": ("Erase a participant", "collecting.changes", "erase"),
    "finish": ("End collection", "collecting.changes", "finish"),
    "run": ("Go to the data", "collecting.status", None),
    "status": ("See where the study stands", "collecting.status", None),
    "lock": ("Read back and lock", "planning.read_back", None),
    "check": ("Read the plan back", "planning.read_back", None),
    "diff": ("See the differences", "planning.read_back", None),
    "report": ("Go to the report", "studies.share", None),
    "bundle": ("Go to the bundle", "studies.share", None),
}


def install(environment: Environment) -> None:
    """Adds the filters and names that templates use."""
    environment.finalize = _printable
    environment.filters |= {"blocks": to_markup, "help": _help, "counted": counted, "listed": listed, "size": _size}
    environment.filters |= {"button": _button, "bad_rows": _bad_rows, "key_url": _key_url, "key_words": _key_words}
    environment.filters |= {"choice_words": _choice_words, "folded": _folded}
    environment.globals |= {
        "layout": layout,
        "words": words,
        "verdicts": verdicts,
        "reason_kinds": REASON_LABELS,
        "functions": FUNCTIONS,
    }
    environment.tests["bad_cell"] = lambda problem: isinstance(problem, BadCell)


def _printable(value: Any) -> Any:
    """A stranger's text must not turn the page's own words backwards."""
    return printable(value) if type(value) is str else value


def _help(description: str) -> Markup:
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(description))))


def _size(size: int) -> str:
    return f"{size / 10**6:,.1f} MB" if size >= 10**6 else f"{max(1, round(size / 1000)):,} kB"


def _button(problem: Problem) -> tuple[str, str] | None:
    """The label and the address of the button that carries out a problem's mend."""
    action = problem.action
    found = action and (_BUTTONS.get(action.option) or _BUTTONS.get(action.command))
    if not found or "study" not in request.args:
        return None
    return found[0], url_for(found[1], _anchor=found[2])


class BadRow(NamedTuple):
    """A row of a data file, with what is wrong in each of its bad cells."""

    file: str
    number: int
    cells: dict[str, str]
    causes: dict[str, str]


def _bad_rows(problems: Sequence[Problem]) -> list[list[BadRow]]:
    """A list of rows for each table. Columns with bad cells come first, where they are seen without scrolling."""
    cells = [problem for problem in problems if isinstance(problem, BadCell)]
    bad = {cell.column for cell in cells}
    rows: dict[tuple[str, int], BadRow] = {}
    for cell in cells:
        texts = dict(sorted(dict(cell.row).items(), key=lambda pair: pair[0] not in bad))
        row = rows.setdefault((cell.file, cell.number), BadRow(cell.file, cell.number, texts, {}))
        row.causes[cell.column] = cell.cause
    return [list(alike) for _, alike in groupby(rows.values(), key=lambda row: list(row.cells))]


def _folded(blocks: Sequence[Block]) -> list[tuple[Heading | None, list[Block]]]:
    """In parts. The details of one hypothesis among several come with their heading, to be folded under it."""
    is_detail = [
        isinstance(a, Heading) and a.level == 3 and isinstance(b, Bullets) for a, b in pairwise([*blocks, None])
    ]
    if sum(is_detail) < 2:
        return [(None, list(blocks))]
    parts: list[tuple[Heading | None, list[Block]]] = []
    for place, block in enumerate(blocks):
        if is_detail[place] and isinstance(block, Heading):
            parts.append((block, []))
        elif parts and (parts[-1][0] is None or not parts[-1][1]):
            parts[-1][1].append(block)
        else:
            parts.append((None, [block]))
    return parts


def _key_url(key: KeyPath) -> str:
    if not key or key[0] in layout.HIDDEN:
        return url_for("planning.text")
    item = key[1] if key[0] == "hypotheses" and len(key) > 1 else None
    anchor = "-".join(map(str, ("key", *(key[:-1] if key[-2:-1] == ("interpretation",) else key), "field")))
    return url_for("planning.form", section=layout.section_of(str(key[0])), item=item, _anchor=anchor)


def _key_words(key: KeyPath) -> str:
    """Such as "Hypothesis 2"."""
    if len(key) > 1 and isinstance(key[1], int):
        return f"{words.ENTRIES.get(str(key[0]), str(key[0])).capitalize()} {key[1] + 1}"
    return layout.SECTIONS[layout.section_of(str(key[0]))].title if key and key[0] not in layout.HIDDEN else "The text"


def _choice_words(choice: Choice) -> str:
    """Such as "H1: prior under H1, scale"."""
    key = choice.key
    if key[0] == "evidence":
        return words.title_of("Thresholds", str(key[-1]))
    where = choice.path.split(".")[1] if key[0] == "hypotheses" else _key_words(key)
    return f"{where}: " + ", ".join(words.title_of("Branch", each) for each in key[2:] if isinstance(each, str))
