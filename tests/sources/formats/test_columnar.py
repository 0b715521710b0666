import sys
from decimal import Decimal
from pathlib import Path

import pyarrow
import pyarrow.feather
import pyarrow.ipc
import pyarrow.parquet
import pytest

from streamclust.errors import InputError
from streamclust.sources.formats import columnar, read_parts

TABLE = pyarrow.table(
    {
        "id": [7, 8],
        "text": pyarrow.array(["The café lift is broken", None]).dictionary_encode(),
        "created": pyarrow.array([60 * 10**9 + 1, None], pyarrow.timestamp("ns", "Europe/Warsaw")),
        "extra": [{"price": Decimal("1.50"), "photo": b"\xff\xd8", "score": float("nan")}, None],
    }
)


def write_stream(table, path):
    with pyarrow.ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table)


@pytest.fixture(params=[pyarrow.parquet.write_table, pyarrow.feather.write_feather, write_stream])
def path(request, tmp_path):
    request.param(TABLE, str(tmp_path / "data"))
    return str(tmp_path / "data")


def test_rows_are_read_as_plain_values(read, path):
    result = read(path)
    assert (result.ids, result.texts, result.times) == (
        ["7", "8"],
        ["The café lift is broken", ""],
        [60, None],
    )
    assert result.snippets[0].fields["extra"] == {"price": "1.50", "photo": None, "score": None}


def test_only_what_is_held_whole_has_a_limit(read, tmp_path, monkeypatch):
    monkeypatch.setattr(columnar, "MAX_CELLS", 7)
    pyarrow.parquet.write_table(TABLE, path := tmp_path / "a.parquet")
    assert read(str(path)).ids == ["7", "8"]
    with pytest.raises(InputError, match="7 cells"):
        list(read_parts(iter([path.read_bytes()]), "a"))


def test_a_cut_file_is_refused(read, write, path):
    with pytest.raises(InputError, match="not a readable Parquet or Arrow"):
        read(write("cut", Path(path).read_bytes()[:-30]))


def test_the_extra_is_named_if_it_is_missing(read, path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=r"\.\[parquet\]"):
        read(path)
