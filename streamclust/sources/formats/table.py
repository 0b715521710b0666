"""Finding a table's header, and naming the cells below it."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from streamclust.sources.fields import Row, role_of

SAMPLE_ROWS = 50

_LETTER = re.compile(r"[^\W\d]")
_LONGEST_NAME = 30
_MOST_NAME_WORDS = 3


class Header(NamedTuple):
    cells: list[Any]
    """As they stand in the file; empty if the table has no header."""
    names: list[str]
    """One for each column. A nameless column is known by its number."""
    start: int
    """The index of the first row below the header and any title rows."""
    usual: int
    """How many of the names are usual ones."""

    def rows(self, table: Sequence[list[Any]]) -> list[Row]:
        """Name the cells of full-width rows, leaving out empty rows and repeats of the header."""
        names, header = self.names, self.cells
        return [
            dict(zip(names, cells))  # noqa: B905  the keyword costs a third of the time
            for cells in table
            if cells != header and ((cells[0] and not str(cells[0]).isspace()) or filled(cells))
        ]


def filled(cells: Sequence[Any]) -> list[str]:
    return [text for cell in cells if (text := str(cell).strip())]


def find_header(sample: Sequence[list[Any]]) -> Header:
    """Find the header among a table's first rows, of which at least one is not empty."""
    texts = [filled(cells) for cells in sample]
    counts = sorted(len(cells) for cells in texts if cells)
    typical = counts[len(counts) // 2]
    # A title fills fewer cells than the rows of the table, or has fewer usual names than the header.
    first, *later = (index for index, cells in enumerate(texts) if len(cells) * 2 > typical)
    # One usual name is too little to overrule a likely header, since a cell may well say "question".
    enough = 2 if len(texts[first]) >= typical and _all_names(texts[first]) else 1
    rivals = [
        i for i in later if len(texts[i]) >= typical and _all_names(texts[i]) and _usual(texts[i]) >= enough
    ]
    index = max([first, *rivals], key=lambda index: _usual(texts[index]))
    width = len(sample[index])
    if not _is_header(sample[index], sample[index + 1 :]):
        return Header([], [str(number + 1) for number in range(width)], index, 0)
    names: dict[str, None] = {}
    for number, cell in enumerate(sample[index], 1):
        name = str(cell).strip() or str(number)
        names[f"{name} ({number})" if name in names else name] = None
    return Header(sample[index], list(names), index + 1, _usual(texts[index]))


def _usual(cells: Sequence[str]) -> int:
    return len({role_of(cell) for cell in cells if len(cell) <= _LONGEST_NAME} - {None})


def _all_names(cells: Sequence[str]) -> bool:
    return all(len(cell) <= 2 * _LONGEST_NAME and _LETTER.search(cell) for cell in cells)


def _is_header(cells: list[Any], below: Sequence[list[Any]]) -> bool:
    texts = filled(cells)
    if _usual(texts):
        return True
    if not all(map(_LETTER.search, texts)):
        return False
    heads_numbers = any(
        (values := filled([row[index] for row in below if index < len(row)]))
        and not _LETTER.search("".join(values))
        for index, cell in enumerate(cells)
        if cell
    )
    most_words = _MOST_NAME_WORDS if len(texts) > 1 else 1
    return heads_numbers or all(len(t) <= _LONGEST_NAME and len(t.split()) <= most_words for t in texts)
