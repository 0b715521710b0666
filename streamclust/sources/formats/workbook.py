"""Spreadsheets in Excel's xlsx format."""

import re
import zlib
from collections.abc import Iterable, Iterator
from datetime import date
from io import BytesIO
from itertools import chain, islice
from typing import Any

from streamclust.core.cells import DateCell
from streamclust.errors import InputError
from streamclust.sources.formats.part import Head, Part
from streamclust.sources.formats.table import SAMPLE_ROWS, filled, find_header
from streamclust.sources.hints import NO_HINTS, Hints

MAX_EXPANDED_BYTES = 512_000_000
MAX_CELLS = 20_000_000
"""In the rectangle round a sheet's values, all of which the parser holds in memory."""

_PART_ROWS = 500
_DIMENSION = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>')
_REMEDY = "Save the table as CSV, which has no limit."


def matches(head: Head) -> bool:
    return head.data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def read(chunks: Iterator[bytes], name: str, hints: Hints = NO_HINTS) -> Iterator[Part]:
    from zipfile import BadZipFile

    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    data = next(chunks)
    try:
        _check_size(data, name)
        workbook = CalamineWorkbook.from_filelike(BytesIO(data))
        titles = [
            sheet.name
            for sheet in workbook.sheets_metadata
            if (sheet.typ, sheet.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
        ]
        # A cover or a summary often comes before the sheet with the records.
        best = None
        for title in titles:
            sheet = workbook.get_sheet_by_name(title, load_merged_cells=False)
            rows = (_plain(cells) for cells in sheet.iter_rows()) if sheet.height else iter([])
            sample = list(islice(filter(filled, rows), SAMPLE_ROWS))
            if sample:
                header = find_header(sample)
                rank = (header.usual > 0, sheet.height)
                if best is None or rank > best[0]:
                    best = (rank, title, header, chain(sample[header.start :], rows))
    except (BadZipFile, CalamineError, RuntimeError, zlib.error) as error:
        raise InputError(
            f"{name}: this is not a readable xlsx workbook ({error}). "
            "Save it as xlsx, without a password, or as CSV."
        ) from None
    if best is None:
        return
    (_, height), title, header, table = best
    notes = [f"{name}: reading only the sheet {title!r}, of {len(titles)}."] if titles[1:] else []
    done = 0
    while block := list(islice(table, _PART_ROWS)):
        done += len(block)
        yield Part(header.rows(block), notes, progress=done / height if len(block) == _PART_ROWS else 1)
        notes = []


def _plain(cells: list[Any]) -> list[Any]:
    """Whole numbers lose the `.0` that a sheet never shows, and dates become ISO text."""
    return [cell if type(cell) is str else _plain_value(cell) for cell in cells]


def _plain_value(cell: Any) -> Any:
    if type(cell) is float:
        return int(cell) if cell.is_integer() and abs(cell) < 2**63 else cell
    if isinstance(cell, date):
        return DateCell(cell)
    return cell if isinstance(cell, int) else str(cell)


def _check_size(data: bytes, name: str) -> None:
    from zipfile import ZipFile

    with ZipFile(BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_EXPANDED_BYTES:
            raise InputError(
                f"{name}: it expands past the limit of {MAX_EXPANDED_BYTES // 10**6} MB. {_REMEDY}"
            )
        for member in archive.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]+", member):
                continue
            with archive.open(member) as sheet:
                start = sheet.read(4096)
                if 0 < _area(_DIMENSION.findall(start)) <= MAX_CELLS:
                    continue
                # Formatting alone can stretch the declared range, so look for the farthest values.
                blocks = chain([start], iter(lambda: sheet.read(1 << 20), b""))
                if _area(cell for block in blocks for cell in _FILLED_CELL.findall(block)) > MAX_CELLS:
                    raise InputError(
                        f"{name}: a sheet spans more than the limit of {MAX_CELLS:,} cells. "
                        f"Delete stray values far from the table. {_REMEDY}"
                    )


def _area(cells: Iterable[tuple[bytes, bytes]]) -> int:
    """The count of cells in the smallest range from A1 that holds these."""
    columns, height = set(), 0
    for letters, row in cells:
        columns.add(letters)
        height = max(height, int(row))
    widths = (sum((letter - 64) * 26**power for power, letter in enumerate(c[::-1])) for c in columns)
    return max(widths, default=0) * height
