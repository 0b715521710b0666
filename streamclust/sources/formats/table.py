"""Finding a table's header, and naming the cells below it."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from streamclust.sources.fields import Row, role_of

SAMPLE_ROWS = 50

_LETTER = re.compile(r"[^\W\d]")
_FIGURE = re.compile(r"\W*\d[\W\d]*(?:T[\W\d]+)?(?:Z|UTC|[AP]M|E\+\d+)?", re.IGNORECASE)
_PROMPT = re.compile(
    r"Q\d|(?:please )?(?:tell us|describe|explain|anything else|any other)\b.*\byour?\b|.*[?？:]\W*$",
    re.IGNORECASE,
)
_ANSWERS = re.compile(r"answers?|responses?|remarks?|notes|suggestions|complaints|reviews|verbatims?", re.I)
_MOST_FURTHER_ROWS = 2
_LONGEST_NAME = 30
_MOST_NAME_WORDS = 3


class Header(NamedTuple):
    cells: list[Any]
    """As they stand in the file; empty if the table has no header."""
    names: list[str]
    """One for each column. A nameless column is known by its number."""
    start: int
    """The index of the first row below the title rows, the header and its further rows."""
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
    start = index + 1 + _further_rows(sample[index], sample[index + 1 :])
    return Header(sample[index], list(names), start, _usual(texts[index]))


def _figure_columns(rows: Sequence[list[Any]], width: int) -> list[int]:
    """Those in which every row has a number or a date."""
    rows = [row for row in rows if len(row) >= width and filled(row)]
    return [at for at in range(width) if rows and all(_FIGURE.fullmatch(str(row[at])) for row in rows)]


def _further_rows(header: list[Any], below: Sequence[list[Any]]) -> int:
    """Count the rows under a header that go on describing the columns, as survey tools write them.

    They show in the columns of numbers and dates, where each has a name of its own, or all are blank,
    or else by spelling out the header's codes as names and questions.
    """
    used = [index for index, row in enumerate(below) if filled(row)]
    for count in range(min(_MOST_FURTHER_ROWS, len(used) - 1), 0, -1):
        figures = _figure_columns(below[used[count] :], len(header))
        if all(_describes(below[index], header, figures, below[used[count] :]) for index in used[:count]):
            return used[count - 1] + 1
    return 0


def _describes(row: list[Any], header: list[Any], figures: Sequence[int], data: Sequence[list[Any]]) -> bool:
    cells = [str(row[at]).strip() if at < len(row) else "" for at in range(len(header))]
    if all(cell.startswith('{"ImportId"') for cell in filled(row)) or "Open-Ended Response" in cells:
        return True
    labels = [cells[at] for at in figures]
    if any(map(_FIGURE.fullmatch, labels)):
        return False
    named = {at for at in figures if len(cells[at]) > len("none")}
    spelled = {
        at
        for at, cell in enumerate(cells)
        if _LETTER.search(cell)
        and (
            _squeezed(cell) == _squeezed(str(header[at]))
            or _asks(cell, filled([r[at] for r in data if r[at:]]))
        )
    }
    if spelled and (len(spelled | named) > 1 or spelled & named):
        return True
    if not cells[0] and figures[:2] == [0, 1]:
        return True
    return len(labels) > 2 and len(set(filled(labels))) == len(labels)


def _asks(cell: str, texts: Sequence[str]) -> bool:
    """Whether a cell is a question, unlike the texts below it."""
    return bool(_PROMPT.match(cell)) and sum(bool(_PROMPT.match(text)) for text in texts) * 10 < len(texts)


def _squeezed(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _heads_one_column(cell: str, texts: Sequence[str]) -> bool:
    """Whether a cell is a question or a caption, unlike the texts below it."""
    if _PROMPT.match(cell):
        return _asks(cell, texts)
    words = cell.split()
    if len(words) > _MOST_NAME_WORDS or cell[-1] in ".!":
        return False
    is_short = len(texts) >= 5 and min(len(text.split()) for text in texts) > len(words) + 1
    return is_short or role_of(words[-1]) in ("text", "title") or bool(_ANSWERS.fullmatch(words[-1]))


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
    if len(cells) == 1 and _heads_one_column(texts[0], [text for row in below for text in filled(row)]):
        return True
    if len(cells) > 1 and _further_rows(cells, below):
        return True
    heads_numbers = any(
        (values := filled([row[index] for row in below if index < len(row)]))
        and not _LETTER.search("".join(values))
        for index, cell in enumerate(cells)
        if cell
    )
    most_words = _MOST_NAME_WORDS if len(texts) > 1 else 1
    return heads_numbers or all(len(t) <= _LONGEST_NAME and len(t.split()) <= most_words for t in texts)
