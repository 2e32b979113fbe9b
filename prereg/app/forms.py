"""A plan's schema and what is written so far, as the fields of a form. No test, step or prior is named here."""

import math
import re
from typing import Any

from prereg.app import layout, words
from prereg.app.fields import Field, Option
from prereg.app.schema import Kinds, Schema, entry_of, fitting_shape, plan_schema, shapes_of
from prereg.keys.base import KeyPath, value_at
from prereg.plan.columns import TYPES_BY_KEY
from prereg.plan.text.coercion import meaning
from prereg.plan.text.yaml_writer import Bare
from prereg.study.drafting.draft import Draft

LONGEST_LINE = 1000
"""Text that may be longer than this is prose."""
MOST_CHIPS = 80
USE = "use:"
"""Starts the choice of a part that the standard, or the plan elsewhere, defines."""


def plan_form(draft: Draft, section: str, hypothesis: int | None = None) -> Field:
    """The top-level keys of one page, each problem at the nearest field. Given a `hypothesis`, the others have none."""
    known = {*plan_schema()["properties"], *(draft.values or {})}
    wanted = {key for key in known if layout.section_of(key) == section}
    schema = plan_schema() | {"properties": {k: v for k, v in plan_schema()["properties"].items() if k in wanted}}
    if not {"extends", "without"} & (draft.values or {}).keys():
        schema["properties"].pop("without", None)
    values = {key: value for key, value in (draft.values or {}).items() if key in wanted}
    form = _Builder(draft, hypothesis).filled(Field((), "key", "", value=values, required=True), schema)
    by_path = {each.path: each for each in form.walk()}
    for problem in draft.problems:
        if problem.key and problem.key[0] in wanted:
            paths = (problem.key[:depth] for depth in range(len(problem.key), -1, -1))
            holder = by_path[next(path for path in paths if path in by_path)]
            # A mend such as "Add spending" is shown at that field, which may be among the folded ones.
            wanted_key = re.match(r"(?:Add|Give|Set|Write) (\w+)", problem.mend)
            by_path.get((*holder.path, wanted_key[1] if wanted_key else ""), holder).problems.append(problem)
    return form


class _Builder:
    def __init__(self, draft: Draft, hypothesis: int | None) -> None:
        self.draft, self.hypothesis = draft, hypothesis

    def filled(self, field: Field, schema: Schema, owner: Schema | None = None) -> Field:
        """`owner` is the model that has the key."""
        field.shapes = shapes_of(schema)
        if isinstance(field.value, Bare) and meaning(field.value) is None:
            field.value = None
        shape = fitting_shape(field.value, field.shapes)
        if shape is None:
            field.widget = "unreadable"
            return field
        field.shape = shape
        if shape == "value":
            self._value(field)
        elif shape == "list":
            self._list(field, owner)
        elif shape == "named":
            self._named(field)
        elif shape == "kinds":
            self._kinds(field)
        elif field.value is None and not field.required and not field.is_entry:
            field.widget = "absent"
        else:
            field.widget = "group"
            self._keys(field, field.schema)
        return field

    def _value(self, field: Field) -> None:
        schema, key = field.schema, field.key
        if schema["types"] <= {"boolean"}:
            field.blank = "As in the step" if "alternatives" in field.path else words.BLANKS.get(key, "The default")
        if schema["types"] == {"boolean"}:
            field.widget = "flag" if field.default is False else "choice"
            field.options = [Option("true", "Yes"), Option("false", "No")]
        elif not schema["types"]:
            field.widget = "choice"
            field.options = [Option(str(word), words.choice_of(key, str(word))) for word in schema["enum"]]
        elif "string" not in schema["types"]:
            field.widget, field.slider = "number", _slider(field)
        elif schema["is_expression"] or key == "formula":
            field.widget = "expression"
        elif names := self._names(field.path, key, schema):
            field.widget, field.options = "choice", [Option(name, name) for name in names]
        else:
            field.widget = "prose" if schema.get("maxLength", 0) > 2 * LONGEST_LINE or "\n" in field.text else "text"

    def _names(self, path: KeyPath, key: str, schema: Schema) -> list[str]:
        """What the plan offers for a key that names columns, levels or hypotheses. Empty for any other key."""
        values, holder = self.draft.values, path[: -2 if isinstance(path[-1], int) else -1]
        if key in layout.NAME_HYPOTHESES:
            others = value_at(values, ("hypotheses",)) or ()
            own = path[1] if path[0] == "hypotheses" else None
            ids = (value_at(each, ("id",)) for number, each in enumerate(others) if number != own)
            return [str(name) for name in ids if name]
        if key == "table":
            return list(self.draft.data.tables) if self.draft.data else []
        if key == "levels" and isinstance(group := value_at(values, (*holder, "group")), str):
            column = self.draft.columns_at(path).get(group)
            return list(column.levels or ()) if column else []
        of_another_table = key == "columns" and value_at(values, (*holder, "table"))
        # A column's name is short. Under these keys, longer text is something else, such as an order of means.
        if key in layout.NAME_COLUMNS and schema.get("maxLength", math.inf) <= 200 and not of_another_table:
            return list(self.draft.columns_at(path))
        return []

    def _list(self, field: Field, owner: Schema | None) -> None:
        entry, key = entry_of(field.schema), field.key
        shapes = shapes_of(entry)
        if not isinstance(field.value, list):
            field.value = [] if field.value is None else [field.value]
        are_values = "value" in shapes and not any(isinstance(each, dict | list) for each in field.value)
        if key == "alternatives" and owner:
            entry = {"anyOf": [_changes_to(owner), {"const": "skip"}]}
            field.shapes["list"] = field.schema | {"items": entry}
        elif are_values and field.schema.get("minItems") == field.schema.get("maxItems") == 2 >= len(field.value):
            field.widget = "pair"
            for place, title in enumerate(("First", "Second")):
                field.children.append(self.filled(_entry(field, place, place, title), entry))
            return
        elif are_values:
            one = shapes["value"]
            field.options = [Option(name, name) for name in self._names(field.path, key, one)]
            if not one["types"]:
                field.options = [Option(str(word), words.choice_of(key, str(word))) for word in one["enum"]]
            field.widget = "chips" if 0 < len(field.options) <= MOST_CHIPS else "words"
            return
        field.widget, field.noun = "list", "step" if field.is_steps else field.noun
        if "kinds" in shapes:
            field.options = self._kind_options(field, Kinds.of(shapes["kinds"]))
        for place in range(len(field.value)):
            title = f"{field.noun.capitalize()} {place + 1}"
            child = _entry(field, place, place, title)
            is_wanted = field.path != ("hypotheses",) or self.hypothesis in (None, place)
            field.children.append(self.filled(child, entry) if is_wanted else child)

    def _named(self, field: Field) -> None:
        field.widget = "named"
        field.options = [Option(name, name) for name in self._suggested(field)]
        for place, name in enumerate(field.value or ()):
            field.children.append(self.filled(_entry(field, place, name, name), entry_of(field.schema)))

    def _suggested(self, field: Field) -> list[str]:
        """Likely names for a new entry: the levels of the column that it is about, or else columns."""
        path, columns = field.path, self.draft.columns_at(field.path)
        if path == ("without",):
            return [str(step.id) for step in self.draft.standard.steps] if self.draft.standard else []
        about = [*path[-2:], *(value_at(self.draft.values, (*path[:-1], key)) for key in ("group", "outcome"))]
        levels = (columns[name].levels for name in about if isinstance(name, str) and name in columns)
        return list(next(filter(None, levels), () if field.key in ("columns", "tables") else columns))

    def _kinds(self, field: Field) -> None:
        kinds, written = Kinds.of(field.schema), field.value or {}
        field.widget = "group"
        word = f"{USE}{written['use']}" if "use" in written else written.get(kinds.tag)
        model = kinds.models.get(word) if isinstance(word, str) else None
        title = words.title_of("", kinds.tag) if kinds.tag != "by" else "Decided by"
        picker = Field((*field.path, kinds.tag), f"{field.id}-{kinds.tag}", title, widget="kind", value=word)
        picker.options = self._kind_options(field, kinds)
        picker.required, picker.help = field.required or field.is_entry, (model or {}).get("description", "")
        if field.path[2:3] == ("instead",) and len(field.path) == 5:
            picker.blank = "As in the hypothesis"
        elif kinds.tag == "by" and self.draft.standard and self.draft.standard.decide:
            picker.blank = "As the lab standard says"
        elif kinds.tag == "by":
            picker.default = "bayes_factor"
        else:
            picker.blank = words.BLANKS.get(field.key, "")
        field.children.append(picker)
        if model:
            self._keys(field, model, kinds.tag)

    def _kind_options(self, field: Field, kinds: Kinds) -> list[Option]:
        path, allowed, shared = field.path, list(kinds.models), list[str]()
        if kinds.tag == "family" and path[0] == "hypotheses" and path[2] in ("h1", "h0", "robustness"):
            test = self.draft.test(int(path[1]))
            allowed = list(test.parameter.families) if test else allowed
            shared = list(self.draft.standard.priors) if self.draft.standard else []
        elif kinds.tag == "do" and path[0] == "hypotheses":
            shared = list(value_at(self.draft.values, ("shared_steps",)) or ())
        elif kinds.tag == "do" and path[0] == "steps" and self.draft.standard:
            shared = [str(step.id) for step in self.draft.standard.steps]
        options = [
            Option(word, words.choice_of(kinds.tag, word), model.get("description", ""))
            for word, model in kinds.models.items()
            if word in allowed
        ]
        return [*(Option(f"{USE}{name}", f"Shared: {name}") for name in shared), *options]

    def _keys(self, field: Field, model: Schema, tag: str = "") -> None:
        name, written = model.get("title", ""), field.value or {}
        keys = [key for key in model["properties"] if key != tag and (key not in layout.HIDDEN or name == "ColumnSpec")]
        if name == "ColumnSpec":
            unfit = {key for key, types in TYPES_BY_KEY.items() if written.get("type") not in types}
            keys = [key for key in keys if key in written or key not in unfit]
        required = model.get("required", ())
        first = (*layout.FIRST.get(name, ()), *layout.FIRST[""], *required, *layout.LAST)
        common = [key for key in dict.fromkeys(first) if key in keys]
        if name == "Hypothesis" and (test := self.draft.test(int(field.path[1]))) and not test.parameter.directional:
            common = [key for key in common if key != "direction" or key in written]
        if model.get("is_change"):
            common = [key for key in keys if key in written or key in model["is_change"]]
        for key in dict.fromkeys([*common, *keys]):
            schema = model["properties"][key]
            child = Field((*field.path, key), f"{field.id}-{key}", words.title_of(name, key), value=written.get(key))
            child.help, child.default = words.help_of(name, key, schema.get("description", "")), schema.get("default")
            child.required, child.rare, child.noun = key in required, key not in common, words.noun_of(name, key)
            field.children.append(self.filled(child, schema, model))
        for place, key in enumerate(key for key in written if key not in model["properties"]):
            field.children.append(
                Field((*field.path, key), f"{field.id}-{place}", key, value=written[key], widget="unreadable")
            )


def _entry(holder: Field, place: int, key: str | int, title: str) -> Field:
    """Its id goes by its place, so that it keeps the focus when it is renamed."""
    value = value_at(holder.value, (key,))
    return Field((*holder.path, key), f"{holder.id}-{place}", title, value=value, is_entry=True)


def _changes_to(step: Schema) -> Schema:
    """An alternative may give any of its step's keys, and none has a default."""
    fixed = ("do", "id", "alternatives")
    keys = {key: schema | {"default": None} for key, schema in step["properties"].items() if key not in fixed}
    return {"title": step["title"], "properties": keys, "is_change": [*step["required"]]}


def _slider(field: Field) -> tuple[float, float, float] | None:
    """The ends and the step, for the numbers whose consequences are drawn beside the form."""
    path, schema = field.path, field.schema
    is_drawn = path[0] in ("evidence", "stopping") or (path[0] == "hypotheses" and path[2:-1] == ("h1",))
    value = meaning(field.text) if field.text else field.default
    if not is_drawn or path[-1] not in layout.SLIDERS or not isinstance(value, int | float) or not abs(value) < 1e9:
        return None
    reach = 2.5 * (abs(value) or 0.4)
    power = 10.0 ** math.floor(math.log10(max(reach, 1e-9)))
    upper = next(each * power for each in (1, 2, 3, 5, 10) if each * power >= reach)
    step = max(power / 100, 1) if "number" not in schema["types"] or path[0] == "evidence" else power / 100
    lowest: Any = schema.get("exclusiveMinimum", schema.get("minimum", -1))
    lower = -upper if lowest < 0 and path[0] != "evidence" else step * (2 if path[0] == "evidence" else 1)
    return lower, upper, step
