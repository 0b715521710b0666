"""Parquet and Arrow (Feather) files, which need the extra `parquet`."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import Any

import orjson

from streamclust.core.cells import DateCell
from streamclust.errors import InputError
from streamclust.sources.formats.part import Head, Part
from streamclust.sources.formats.workbook import MAX_CELLS, MAX_EXPANDED_BYTES
from streamclust.sources.hints import NO_HINTS, Hints

PARQUET_MAGIC = b"PAR1\x15"
_ARROW_FILE = b"ARROW1\0\0"
_ARROW_STREAM = b"\xff\xff\xff\xff"
_PART_ROWS = 500


def matches(head: Head) -> bool:
    is_binary = head.data.startswith((PARQUET_MAGIC, _ARROW_FILE, _ARROW_STREAM))
    return is_binary or head.suffix in (".parquet", ".arrow", ".feather")


def read(chunks: Iterator[bytes], name: str, hints: Hints = NO_HINTS) -> Iterator[Part]:
    return _parts(next(chunks), name)


def read_in_place(path: str, name: str) -> Iterator[Part]:
    """A Parquet file on disk is read in steps, so it needs no limit."""
    return _parts(path, name)


def _parts(data: bytes | str, name: str) -> Iterator[Part]:
    try:
        import pyarrow
    except ImportError:
        raise InputError(
            f"{name}: Parquet and Arrow files need an extra. In the checkout, run: pip install '.[parquet]'"
        ) from None
    done = size = 0
    try:
        total, batches = _batches(data)
        for batch in batches:
            done, size = done + len(batch), size + batch.nbytes
            if isinstance(data, bytes) and (
                total * batch.num_columns > MAX_CELLS or size > MAX_EXPANDED_BYTES
            ):
                raise InputError(
                    f"{name}: it expands past the limit of {MAX_EXPANDED_BYTES // 10**6} MB or {MAX_CELLS:,} "
                    "cells. Split it, or save it as JSON Lines, which has no limit."
                )
            columns = [_in_microseconds(column).to_pylist() for column in batch.columns]
            rows = [dict(zip(batch.schema.names, cells, strict=True)) for cells in zip(*columns, strict=True)]
            # By way of JSON, so that every value is one that outputs and states can hold.
            yield Part(
                _with_dates(orjson.loads(orjson.dumps(rows, default=_spelled)), rows),
                progress=done / max(total, 1),
            )
    except InputError:
        raise
    except (pyarrow.ArrowException, OSError, OverflowError, TypeError, ValueError) as error:
        raise InputError(
            f"{name}: this is not a readable Parquet or Arrow file ({error}). Copy it again, or save it as CSV."
        ) from None


def _batches(data: bytes | str) -> tuple[int, Iterator[Any]]:
    """The count of rows, and the rows in batches, from a file's content or path."""
    import pyarrow.ipc
    import pyarrow.parquet

    source = pyarrow.BufferReader(data) if isinstance(data, bytes) else pyarrow.OSFile(data)
    if isinstance(data, bytes) and data.startswith((_ARROW_FILE, _ARROW_STREAM)):
        reader = pyarrow.ipc.open_file if data.startswith(_ARROW_FILE) else pyarrow.ipc.open_stream
        table = reader(source).read_all()
        table.validate(full=True)
        return len(table), iter(table.to_batches(_PART_ROWS))
    file = pyarrow.parquet.ParquetFile(source)
    return file.metadata.num_rows, file.iter_batches(_PART_ROWS, use_threads=False)


def _in_microseconds(column: Any) -> Any:
    """Python's times hold nothing finer."""
    import pyarrow

    if not pyarrow.types.is_timestamp(column.type):
        return column
    return column.cast(pyarrow.timestamp("us", column.type.tz), safe=False)


def _with_dates(spelled: list[Any], rows: list[Any]) -> list[Any]:
    for row, typed in zip(spelled, rows, strict=True):
        row.update({name: DateCell(row[name]) for name, value in typed.items() if isinstance(value, date)})
    return spelled


def _spelled(value: object) -> str | None:
    if not isinstance(value, bytes):
        return str(value)
    with suppress(UnicodeDecodeError):
        return value.decode()
    return None  # a picture, say
