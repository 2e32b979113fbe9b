"""Plans to start from. The first line of each file is a comment that sums it up."""

import json
import re
from importlib.resources import files

from prereg.errors import InputError, suggest
from prereg.plan.text.coercion import meaning
from prereg.plan.text.yaml_tree import Node, parse
from prereg.words import listed

_ADVICE = (
    "# Change whatever does not fit your study. `prereg check` reads the plan back, and says what it still lacks.\n"
)
_GUESSED = (
    "# The columns were drafted from your file. Which of them play which part below is a guess: check each one.\n"
)
_DATA_BLOCK = re.compile(r"^data:.*\n(?: .*\n)+", re.MULTILINE)
_STANDS_FOR = {"number": ("number", "integer"), "integer": ("integer", "number"), "text": ("text", "category")}
_ALSO_CALLED = {
    "after": ("post", "posttest", "t2"),
    "before": ("pre", "pretest", "baseline", "t1"),
    "condition": ("group", "cond", "congruency", "treatment", "arm"),
    "correct": ("corr", "accuracy", "acc"),
    "effect_size": ("effect", "estimate", "es", "yi", "d", "g"),
    "rt": ("reaction_time", "response_time", "latency"),
    "standard_error": ("se", "sei"),
    "subject": ("id", "code", "person", "participant"),
}
_RARELY_TESTED = {
    *("age", "gender", "sex", "baseline", "pre", "pretest", "trial", "block", "case", "serial", "day"),
    *("attention", "check", "consent", "duration", "progress", "finished", "status"),
}


def templates() -> dict[str, str]:
    """Each name, with its summary."""
    return {name: text.partition("\n")[0].removeprefix("# ") for name, text in _texts().items()}


def template_text(name: str, data_block: str | None = None) -> str:
    """A `data_block` takes the place of the template's own, and its columns take the parts that they could play."""
    texts = _texts()
    if name not in texts:
        raise InputError.of(f"There is no template {name[:60]}.", suggest(name, texts))
    summary, _, text = texts[name].partition("\n")
    if data_block is None:
        return f"{summary}\n{_ADVICE}{text}"
    head, tail = _DATA_BLOCK.split(text)
    own, drafted = (parse(each, name)[0].keys["data"] for each in (text, data_block))
    names = _cast(own, drafted)
    if "participant" not in drafted.keys and (ids := names.get(own.text_of("participant"))):
        data_block = data_block.replace("data:\n", f"data:\n  participant: {ids}   # a guess\n", 1)
    lacking = [part for part in own.keys["columns"].keys if part not in names and _renamed(tail, {part: "_"}) != tail]
    remark = f"# No column could stand for {listed(lacking)}. Name one below, or take that part out.\n" * bool(lacking)
    return f"{summary}\n{_ADVICE}{head}{data_block.rstrip()}\n\n{_GUESSED}{remark}{_renamed(tail.lstrip(), names)}"


def _texts() -> dict[str, str]:
    found = sorted((file for file in files(__name__).iterdir() if file.name.endswith(".yaml")), key=lambda f: f.name)
    return {file.name.removesuffix(".yaml"): file.read_text(encoding="utf-8") for file in found}


def _cast(own: Node, drafted: Node) -> dict[str, str]:
    """The drafted column or level for each of the template's. One that has none is left for the check to name."""
    wanted, free = (dict(data.keys["columns"].keys) for data in (own, drafted))
    names = {}
    for key in ("order", "collected_at"):
        free.pop(drafted.text_of(key), None)
        wanted.pop(own.text_of(key), None)
    if ids := drafted.keys.get("participant"):
        theirs_id = str((ids.entries or [ids])[-1].value)  # After the site, if there is one.
        free.pop(theirs_id, None)
        if wanted.pop(own.text_of("participant"), None):
            names[own.text_of("participant")] = theirs_id
    # A column that is recognised by its name must not first be taken for another part.
    for name, column in sorted(wanted.items(), key=lambda item: not any(_sounds_like(each, item[0]) for each in free)):
        types = _STANDS_FOR.get(column.text_of("type"), (column.text_of("type"),))
        levels = _levels(column)
        ranks = {
            other: (_unlikeliness(other, name), types.index(kind), len(_levels(found)) - len(levels))
            for other, found in free.items()
            if (kind := found.text_of("type")) in types and len(_levels(found)) >= len(levels)
        }
        if ranks:
            names[name] = min(ranks, key=ranks.__getitem__)
            theirs = _levels(free.pop(names[name]))
            names |= {} if set(levels) <= set(theirs) else dict(zip(levels, theirs, strict=False))
    return names


def _unlikeliness(column: str, part: str) -> int:
    return 0 if _sounds_like(column, part) else 1 if _RARELY_TESTED.isdisjoint(column.split("_")) else 2


def _sounds_like(column: str, part: str) -> bool:
    return any(f"_{word}_" in f"_{column}_" for word in (part, *_ALSO_CALLED.get(part, ())))


def _levels(column: Node) -> list[str]:
    return [str(level.value) for level in column.keys["levels"].entries] if "levels" in column.keys else []


def _renamed(text: str, names: dict[str, str]) -> str:
    def rename(found: re.Match[str]) -> str:
        quote, word = found[1] or "", found[2]
        if word not in names:
            return found[0]
        is_plain = re.fullmatch(r"\w+", names[word]) and isinstance(meaning(names[word]), str)
        return names[word] if is_plain and not quote else json.dumps(names[word], ensure_ascii=False)

    # Comments, prose and keys (but for a contrast's weights) match as a whole, and so stay as they are.
    return re.sub(r'#.*|(?:claim|reason): .*|\w+: (?![-.\d]+[,}])|("?)(\w+)\1', rename, text)
