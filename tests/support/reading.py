import math

import pytest

from prereg.data.read import read_dataset
from prereg.errors import InputError
from prereg.plan.columns import DataSpec


def spec_of(columns, **keys):
    columns = {name: {"type": column} if isinstance(column, str) else column for name, column in columns.items()}
    spec = DataSpec.model_validate({"columns": columns, **keys})
    assert list(spec.faults()) == []
    return spec


def plain(table):
    """Each column as a list of numbers or labels, with None where a value is missing."""
    return {
        name: [None if math.isnan(x) else column.levels[int(x)] if column.is_labelled else x for x in column.values]
        for name, column in table.columns.items()
    }


def put(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def supplied(folder, content, columns, **keys):
    """`content` is one file's, or a mapping of a folder's files."""
    source = put(folder, content) if isinstance(content, dict) else put(folder, {"d.csv": content}) / "d.csv"
    return read_dataset(spec_of(columns, **keys), [source])


def read(folder, content, columns, **keys):
    return plain(supplied(folder, content, columns, **keys).dataset.main)


def refusal(folder, content, columns, **keys):
    with pytest.raises(InputError) as caught:
        supplied(folder, content, columns, **keys)
    return str(caught.value)


@pytest.fixture(params=["by row", "with Arrow"])
def engine(request, monkeypatch):
    """Small and large text files are parsed by different libraries, which must agree."""
    if request.param == "with Arrow":
        monkeypatch.setattr("prereg.data.read.formats.ARROW_PAYS_FROM_BYTES", 0)
