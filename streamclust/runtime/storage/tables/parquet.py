"""A table as Parquet. It needs the extra `parquet`."""

from contextlib import suppress
from typing import Any

import pyarrow
import pyarrow.parquet

from streamclust.derived.tables import Table
from streamclust.runtime.storage.tables.text import as_text


def parquet(table: Table) -> bytes:
    rows, file = list(table.rows), pyarrow.BufferOutputStream()
    columns = [_column([row.get(name) for row in rows]) for name in table.columns]
    pyarrow.parquet.write_table(pyarrow.table(columns, names=list(map(as_text, table.columns))), file)
    return bytes(file.getvalue())


def _column(values: list[Any]) -> Any:
    """A column has one type. Unless it is all numbers that fit or all booleans, that is text."""
    types = set(map(type, values)) - {type(None)}
    if types in ({bool}, {int}, {float}, {int, float}):
        with suppress(OverflowError, pyarrow.ArrowInvalid):
            return pyarrow.array(values)
    return pyarrow.array([None if value is None else as_text(value) for value in values], pyarrow.string())
