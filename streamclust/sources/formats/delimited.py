"""CSV and TSV, with any of the usual separators."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

from streamclust.core.config import MAX_DOCUMENT_BYTES, MAX_SNIPPET_BYTES, too_large
from streamclust.sources.decoding import TOO_LARGE, read_lines
from streamclust.sources.fields import names_text
from streamclust.sources.formats.part import Head, Part
from streamclust.sources.formats.table import SAMPLE_ROWS, Header, filled, find_header
from streamclust.sources.hints import NO_HINTS, Hints
from streamclust.sources.mapping import Record
from streamclust.sources.protocol import Rejected

if TYPE_CHECKING:
    from _csv import Reader

_SEPARATORS = "\t,;|"
_ONE_COLUMN = "\x1f"
_UNCLOSED = "A quote opens here and is not closed properly. Close it, and double any quotes inside the cell."


def matches(head: Head) -> bool:
    """Without the suffix to say so, a table shows itself by its header."""
    if head.suffix in (".csv", ".tsv", ".tab"):
        return True
    lines = head.text.splitlines()[:SAMPLE_ROWS]
    if not any(line.strip(_SEPARATORS + ' "') for line in lines):
        return False
    separator, header = _layout(lines)
    if separator == _ONE_COLUMN:
        return head.suffix != ".txt" and header.start == 1 and names_text(lines[:1])
    below = [cells for cells in _reader(lines, separator) if cells][header.start :]
    if sum(len(cells) == len(header.names) for cells in below) * 2 < len(below) - 1:
        return False
    # Prose puts a space after a comma; programs that write tables do not.
    terse = header.start == 1 and f"{separator} " not in lines[0]
    return header.usual >= 2 or (terse and (header.usual == 1 or (" " not in lines[0] and len(lines) > 2)))


def read(chunks: Iterator[bytes], name: str, hints: Hints = NO_HINTS) -> Iterator[Part]:
    table: _Table | None = None
    for first, lines in read_lines(chunks, name, hints.encoding):
        if table is None and any(line.strip(_SEPARATORS + ' "') for line in lines):
            table = _Table(name, first, *_layout(lines))
        yield Part(table.feed(lines) if table else ())
    if table:
        yield Part(table.feed([], final=True))


def _reader(lines: Sequence[str], separator: str, start: int = 0, strict: bool = False) -> "Reader":
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_BYTES))
    rest = (lines[index] + "\n" for index in range(start, len(lines)))
    return csv.reader(rest, delimiter=separator, strict=strict, skipinitialspace=True)


def _layout(lines: Sequence[str]) -> tuple[str, Header]:
    """Choose the separator that gives the best header and the most rows of its width."""
    layouts = []
    for separator in _ONE_COLUMN + _SEPARATORS:
        sample = list(islice(_reader(lines, separator), SAMPLE_ROWS))
        if not any(map(filled, sample)):
            continue
        header = find_header(sample)
        widths = [len(cells) for cells in sample[header.start :] if cells] or [len(header.names)]
        even = widths.count(len(header.names)) / len(widths)
        is_table = len(header.names) > 1 and (header.usual > 0 or even > (0.5 if header.cells else 0.9))
        if is_table or separator == _ONE_COLUMN:
            layouts.append(((header.usual, is_table, even, len(header.names)), separator, header))
    return max(layouts, key=lambda layout: layout[0])[1:]


class _Table:
    """Turns lines into records. A quoted cell may span lines, and calls of `feed`."""

    def __init__(self, name: str, first_line: int, separator: str, header: Header) -> None:
        self._name = name
        self._separator = separator
        self._header = header
        self._to_skip = header.start
        self._pending: list[str] = []
        self._shortfall = 0
        self._number = first_line  # of the first pending line

    def feed(self, lines: list[str], final: bool = False) -> Sequence[Record]:
        self._pending += lines
        self._shortfall -= sum(map(len, lines))
        if not final and (not lines or self._shortfall > 0):
            return ()
        lines = self._pending
        records: list[Record] = []
        done = self._skip_header(lines)
        while done < len(lines):
            done = self._read_sound_rows(lines, done, records)
            if done < len(lines):
                taken = self._read_odd_row(lines, done, records, final)
                if not taken:
                    break
                done += taken
        self._pending = lines[done:]
        # A huge open cell is parsed again only once it has doubled, which keeps the time linear.
        size = sum(map(len, self._pending))
        self._shortfall = size if size > MAX_SNIPPET_BYTES // 4 else 0
        self._number += done
        return records

    def _skip_header(self, lines: list[str]) -> int:
        if not self._to_skip:
            return 0
        reader = _reader(lines, self._separator)
        self._to_skip -= len(list(islice(reader, self._to_skip)))
        return reader.line_num

    def _read_sound_rows(self, lines: list[str], start: int, records: list[Record]) -> int:
        """Read rows of the header's width, and return the index of the line that stopped it."""
        reader = _reader(lines, self._separator, start, strict=True)
        width, table, taken = len(self._header.names), [], 0
        with suppress(csv.Error):
            for cells in reader:
                if len(cells) != width or len(lines[start + taken]) > MAX_SNIPPET_BYTES // 4:
                    break
                table.append(cells)
                taken = reader.line_num
        records += self._header.rows(table)
        return start + taken

    def _read_odd_row(self, lines: list[str], start: int, records: list[Record], final: bool) -> int:
        """Mend or reject one row. Return how many lines it took, or 0 if it may go on in later ones."""
        place = f"{self._name}, line {self._number + start}"
        width = len(self._header.names)
        if too_large(lines[start]):
            records.append(Rejected(place, TOO_LARGE))
            return 1
        reader = _reader(lines, self._separator, start, strict=True)
        try:
            cells, taken = next(reader), reader.line_num
        except csv.Error as error:
            unfinished = "end of data" in str(error)
            if unfinished and not final and sum(map(len, lines[start:])) <= MAX_DOCUMENT_BYTES // 4:
                return 0
            # Many programs write quotes as they come. The row stands if its own line holds all of it.
            cells, taken = lines[start].split(self._separator), 1
            if len(cells) != width or ((unfinished or reader.line_num > 1) and self._separator != "\t"):
                cells = next(_reader([lines[start]], self._separator))
                if len(cells) != width or cells[-1].endswith("\n"):
                    records.append(Rejected(place, _UNCLOSED))
                    return 1
        stray = len(cells) == 1 < width and not names_text(self._header.names[:1])
        if stray and filled(cells):
            records.append(Rejected(place, f"It has 1 cell for {width} columns. Complete or remove the row."))
        elif filled(cells[width:]):
            reason = f"It has {len(cells)} cells for {width} columns. Put quotes round cells that hold"
            records.append(Rejected(place, f"{reason} {self._separator!r}."))
        else:
            records += self._header.rows([(cells + [""] * width)[:width]])
        return taken
