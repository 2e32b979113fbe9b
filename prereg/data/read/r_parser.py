"""All that rests on private parts of the library `rdata`, whose version is therefore pinned.

Its public parser refuses a workspace that also holds a fitted `glm` or `lmer`, and takes over ten times as long on a
table with text in it.
"""

from functools import partial
from typing import Any

from rdata.parser import DEFAULT_ALTREP_MAP, parse_data
from rdata.parser._xdr import ParserXDR

from prereg.data.read.limits import check_size

# R starts each object with four bytes of flags: the last is its type, and the one before says if it has attributes.
_TEXT, _WEAK_REFERENCE, _BYTES, _PACKAGE, _BASE_NAMESPACE, _NOT_COMPUTED, _NULL = 9, 23, 24, 248, 250, 252, 254
_BYTECODE = (2, 6, 21, 239, 240, 243, 244)
_HAS_ATTRIBUTES = 2


def _bounded(expand: Any, state: Any) -> Any:
    """R stores 1:n as three numbers, which the library would expand whatever n is."""
    check_size(int(state.value[0]), 1)
    return expand(state)


_OPTIONS: dict[str, Any] = {
    "expand_altrep": True,
    "altrep_constructor_dict": {
        name: partial(_bounded, expand) if name.startswith(b"compact") else expand
        for name, expand in DEFAULT_ALTREP_MAP.items()
    },
}


def parse(content: bytes, start: int) -> Any:
    """The library's tree of R objects. `start` is where the mark of the format stands: X for binary, A for text."""
    if content.startswith(b"X\n", start):
        return _Parser(memoryview(content)[start + 2 :]).parse_all()
    return parse_data(content, **_OPTIONS)


class _Parser(ParserXDR):
    def __init__(self, data: memoryview) -> None:
        super().__init__(data, **_OPTIONS)
        self._texts: dict[bytes, Any] = {}
        self._null = ParserXDR(memoryview(_NULL.to_bytes(4)), **_OPTIONS).parse_R_object()

    def parse_R_object(self, references: Any = None, repeats: Any = None, info_int: int | None = None) -> Any:
        """Parses each distinct text once, and gives NULL for the types that the library stops at."""
        if info_int in _BYTECODE:
            return super().parse_R_object(references, repeats, info_int)
        # What follows stands alone. Given the other arguments, the library would read it as part of the bytecode.
        at, references = self.file.tell(), [] if references is None else references
        head = self.file.read(8)
        kind, has_attributes, length = head[3], head[2] & _HAS_ATTRIBUTES, int.from_bytes(head[4:], signed=True)
        if kind == _TEXT and not has_attributes and length >= 0:
            stored = head + self.file.read(length)
            if stored not in self._texts:
                self.file.seek(at)
                self._texts[stored] = super().parse_R_object(references)
            return self._texts[stored]
        if kind == _BYTES and length >= 0:
            self.file.seek(at + 8 + length)
        elif kind == _PACKAGE:
            self._parse_vector_value(references)
        elif kind in (_WEAK_REFERENCE, _BASE_NAMESPACE, _NOT_COMPUTED):
            self.file.seek(at + 4)
        else:
            self.file.seek(at)
            return super().parse_R_object(references)
        if kind in (_PACKAGE, _WEAK_REFERENCE):
            references.append(self._null)
        if has_attributes:
            self.parse_R_object(references)
        return self._null
