"""A workbook with a sheet of rows and a sheet of topics. No text becomes a formula, link, number or date."""

import io
import logging
from collections.abc import Iterator
from datetime import date, datetime
from itertools import chain, count, islice
from tempfile import TemporaryDirectory
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from streamclust.core.cells import DateCell
from streamclust.derived.tables import Table
from streamclust.errors import InputError
from streamclust.runtime.storage.tables.text import as_text

# Excel's limits. A cell's length is in UTF-16 units, and a number keeps 15 digits.
MAX_ROWS, MAX_COLUMNS, MAX_LENGTH = 1_048_576, 16_384, 32_767
_MAX_NUMBER = 10**15
_FIRST_DAY = "1900-03-01"  # Excel miscounts the days before it, and has none before 1900.
_DATE_FORMATS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss"}
_SAMPLE_ROWS, _WIDEST = 100, 60


def workbook(rows: Table | None, topics: Table) -> bytes:
    """Rows that a sheet has no room for go on in "Rows 2"."""
    if rows and len(rows.columns) > MAX_COLUMNS:
        raise InputError(
            f"The rows have {len(rows.columns):,} columns, and xlsx holds {MAX_COLUMNS:,}. Use CSV or Parquet."
        )
    file = io.BytesIO()
    with TemporaryDirectory(prefix="streamclust-", ignore_cleanup_errors=True) as folder:
        book = _Book(file, folder)
        if rows:
            book.add("Rows", rows)
        book.add("Topics", topics, percentages="share")
        book.close()
    return file.getvalue()


class _Book:
    def __init__(self, file: io.BytesIO, folder: str) -> None:
        self._book = Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        self._bold = self._book.add_format({"bold": True})
        self._percent = self._book.add_format({"num_format": "0.0%"})
        self._dates = {
            kind: self._book.add_format({"num_format": form}) for kind, form in _DATE_FORMATS.items()
        }
        self._cut = 0

    def add(self, name: str, table: Table, percentages: str | None = None) -> None:
        rows = table.cells()
        for number in count(1):
            sample = list(islice(rows, min(_SAMPLE_ROWS, MAX_ROWS - 1)))
            if number > 1 and not sample:
                return
            sheet = self._book.add_worksheet(name if number == 1 else f"{name} {number}")
            for at, column in enumerate(zip(table.columns, *sample, strict=True)):
                width = min(max(len(str(value)) for value in column) + 3, _WIDEST)
                sheet.set_column(at, at, width, self._percent if column[0] == percentages else None)
            sheet.set_row(0, None, self._bold)
            sheet.freeze_panes(1, 0)
            last = self._fill(sheet, islice(chain([table.columns], sample, rows), MAX_ROWS))
            sheet.autofilter(0, 0, last, len(table.columns) - 1)

    def _fill(self, sheet: Any, rows: Iterator[list[Any]]) -> int:
        """Return the index of the last row."""
        for row, values in enumerate(rows):
            for column, value in enumerate(values):
                if value is None or value == "":
                    continue
                if type(value) is bool:
                    sheet.write_boolean(row, column, value)
                elif type(value) in (int, float) and abs(value) < _MAX_NUMBER:
                    sheet.write_number(row, column, value)
                elif type(value) is DateCell:
                    self._write_date(sheet, row, column, value)
                else:
                    self._write_text(sheet, row, column, as_text(value))
        return row

    def _write_date(self, sheet: Any, row: int, column: int, cell: DateCell) -> None:
        """A sheet has no time zones."""
        moment = cell.value()
        if cell < _FIRST_DAY or getattr(moment, "tzinfo", None):
            sheet.write_string(row, column, cell)
        else:
            sheet.write_datetime(row, column, moment, self._dates[type(moment)])

    def _write_text(self, sheet: Any, row: int, column: int, text: str) -> None:
        """XlsxWriter escapes the characters that XML forbids. A line break in a cell is a line feed alone."""
        text = text.replace("\r\n", "\n")
        if 2 * len(text) > MAX_LENGTH and len(units := text.encode("utf-16-le")) > 2 * MAX_LENGTH:
            text = units[: 2 * MAX_LENGTH - 2].decode("utf-16-le", "ignore") + "…"
            self._cut += 1
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter takes such a string for its own markup. In three runs, the fewest allowed, it is text,
            # though any control character in it is escaped twice, and so shows as its code.
            sheet.write_rich_string(row, column, text[0], text[1], text[2:])
        else:
            sheet.write_string(row, column, text)

    def close(self) -> None:
        try:
            self._book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        if self._cut:
            logging.getLogger("streamclust").warning(
                f"Cells cut to the {MAX_LENGTH:,} characters that xlsx holds: {self._cut:,}. "
                "CSV and Parquet keep them whole."
            )
