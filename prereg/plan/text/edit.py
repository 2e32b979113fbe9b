"""Changes one part of a plan's text, and leaves every other character, and so every comment, as it is.

Each change is read back. If the new text would say anything but what was meant, the change is refused.
"""

from collections.abc import Callable
from typing import Any

from ruamel.yaml.error import YAMLError

from prereg.errors import InputError
from prereg.keys.base import KeyPath, value_at
from prereg.plan.text.coercion import meaning
from prereg.plan.text.splicing import Splicer
from prereg.plan.text.yaml_tree import Node, parse, tidy
from prereg.plan.text.yaml_writer import Bare, as_read


def read_values(text: str) -> Any:
    """What the text says, as dicts, lists and text, with no default filled in."""
    return _value_of(parse(text, "")[0])


def put(text: str, path: KeyPath, value: Any) -> str:
    """Sets a key, or an entry of a list; the entry after the last one is appended. Missing holders are made."""
    meant = holder = read_values(text)
    for key, inner in zip(path, (*path[1:], None), strict=True):
        kind = list if isinstance(inner, int) else dict
        present = value_at(holder, (key,))
        new = as_read(value) if inner is None else present if isinstance(present, kind) else kind()
        if isinstance(holder, list):
            holder[int(key) : int(key) + 1] = [new]
        else:
            holder[key] = new
        holder = new
    return _changed(text, meant, lambda splicer: splicer.rewritten(path, meant))


def remove(text: str, path: KeyPath) -> str:
    """Takes out a key or an entry of a list, if it is there."""
    meant = read_values(text)
    if value_at(meant, path) is None:
        return text
    del value_at(meant, path[:-1])[path[-1]]
    return _changed(text, meant, lambda splicer: splicer.without(path, meant))


def rename(text: str, path: KeyPath, name: str) -> str:
    """Gives a key another name, in its place."""
    meant = read_values(text)
    holder = value_at(meant, path[:-1])
    if name != path[-1] and name in holder:
        raise InputError.of(f"There is already one called {name}.", "Choose another name.")
    entries = [(name if key == path[-1] else key, value) for key, value in holder.items()]
    holder.clear()
    holder.update(entries)
    return _changed(text, meant, lambda splicer: splicer.renamed(path, name, meant))


def swap(text: str, path: KeyPath, first: int) -> str:
    """Lets an entry of the list at `path` and the next one change places, each with its comments."""
    meant = read_values(text)
    entries = value_at(meant, path)
    if not 0 <= first < len(entries) - 1:
        return text
    entries[first], entries[first + 1] = entries[first + 1], entries[first]
    return _changed(text, meant, lambda splicer: splicer.swapped(path, first, meant))


def _changed(text: str, meant: Any, change: Callable[[Splicer], str]) -> str:
    if repr(meant) == repr(read_values(text)):
        return text
    try:
        new = change(Splicer(tidy(text).removesuffix("\n") + "\n"))
        if read_values(new) == meant:
            return new
    except (YAMLError, InputError):  # As when an anchor goes that is repeated elsewhere.
        pass
    raise InputError.of("The way in which this part is written keeps a form from changing it.", "Change it as text.")


def _value_of(node: Node) -> Any:
    if isinstance(node.value, dict):
        return {key: _value_of(each) for key, each in node.value.items()}
    if isinstance(node.value, list):
        return [_value_of(each) for each in node.value]
    return Bare(node.value) if node.bare and not isinstance(meaning(node.value), str) else node.value
