"""Arrow's arrays as NumPy's, and back. Arrow's own conversions import pandas, which takes longer than a whole run."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from prereg.table import Floats, Ints, Mask


def floats_of(array: Any) -> Floats:
    """Chunked doubles, with NaN for null."""
    return _joined(array.chunks, np.float64, null=np.nan)


def labels_of(chunks: Sequence[Any]) -> tuple[list[str], Ints]:
    """The distinct texts in chunks of text, and each row's place among them; one past the last for null."""
    import pyarrow as pa

    coded = [chunk if pa.types.is_dictionary(chunk.type) else chunk.dictionary_encode() for chunk in chunks]
    unified = pa.chunked_array(coded, pa.dictionary(pa.int32(), pa.string())).unify_dictionaries().chunks
    labels = unified[0].dictionary.to_pylist() if unified else []
    return labels, _joined([chunk.indices for chunk in unified], np.int32, null=len(labels)).astype(np.intp)


def flags_of(booleans: Any) -> Mask:
    """Booleans without nulls."""
    return np.from_dlpack(booleans.cast("uint8")).astype(bool)


def _joined(chunks: Sequence[Any], kind: type[np.number], null: float) -> NDArray[Any]:
    parts = [np.empty(0, kind)]
    for chunk in filter(len, chunks):
        values = np.frombuffer(chunk.buffers()[1], kind, len(chunk), parts[0].itemsize * chunk.offset)
        parts.append(np.where(flags_of(chunk.is_valid()), values, null) if chunk.null_count else values)
    return np.concatenate(parts)


def arrow_numbers(values: NDArray[Any], present: Mask) -> Any:
    """Numbers, with null where they are not `present`."""
    import pyarrow as pa

    valid = None if present.all() else pa.py_buffer(np.packbits(present, bitorder="little"))
    buffers = [valid, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def arrow_texts(texts: Sequence[str]) -> Any:
    """An array of these texts."""
    import pyarrow as pa

    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    return pa.LargeStringArray.from_buffers(len(texts), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))
