"""A table as Parquet. It needs the extra `parquet`."""

from contextlib import suppress
from datetime import UTC, datetime, time
from typing import Any

import pyarrow
import pyarrow.parquet

from streamclust.core.cells import DateCell
from streamclust.derived.tables import Table
from streamclust.runtime.storage.tables.text import as_text


def parquet(table: Table) -> bytes:
    rows, file = list(table.rows), pyarrow.BufferOutputStream()
    columns = [_column([row.get(name) for row in rows]) for name in table.columns]
    pyarrow.parquet.write_table(pyarrow.table(columns, names=list(map(as_text, table.columns))), file)
    return bytes(file.getvalue())


def _column(values: list[Any]) -> Any:
    """A column has one type. Unless it is all numbers that fit, all booleans or all dates, that is text."""
    filled = [None if value == "" else value for value in values]  # A sheet's blank cell has no type.
    types = set(map(type, filled)) - {type(None)}
    if types == {DateCell} and (dates := _dates(filled)):
        return pyarrow.array(dates)
    if types in ({bool}, {int}, {float}, {int, float}):
        with suppress(OverflowError, pyarrow.ArrowInvalid):
            return pyarrow.array(filled)
    return pyarrow.array([None if value is None else as_text(value) for value in values], pyarrow.string())


def _dates(cells: list[DateCell | None]) -> list[Any] | None:
    """A sheet gives a date for a time at midnight. Times with and without a zone share no type."""
    dates: list[Any] = [cell and cell.value() for cell in cells]
    if datetime not in map(type, dates):
        return dates
    times = [
        each if each is None or type(each) is datetime else datetime.combine(each, time()) for each in dates
    ]
    if len({each.tzinfo is None for each in times if each}) > 1:
        return None
    return [each.astimezone(UTC) if each and each.tzinfo else each for each in times]
