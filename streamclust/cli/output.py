"""The ways out of the process: results to standard output, remarks to standard error."""

import logging
import os
import re
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from streamclust.runtime.storage.tables.text import as_text, csv_blocks, to_json

# C0 and C1 controls but for tab and newline, and the marks that reorder a line's text.
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_C1_IN_UTF8 = re.compile(rb"\xc2([\x80-\x9f])")


def printable(text: str) -> str:
    """One line that a terminal shows and does not obey."""
    return CONTROLS.sub("", " ".join(text.split()))


def warn(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


class WarningHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(record.getMessage())


def write(data: bytes) -> None:
    while data:  # under PYTHONUNBUFFERED, a signal can cut a write short
        data = data[sys.stdout.buffer.write(data) :]
    sys.stdout.buffer.flush()


def end_torn_line() -> None:
    """A kill or a full disk can leave half a line in the file that is appended to. It would spoil the next."""
    with suppress(OSError):  # There is no such file, or it is empty.
        if not stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode):
            return
        with Path(f"/dev/fd/{sys.stdout.fileno()}").open("rb") as file:
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":
                write(b"\n")


def json_lines(values: Iterable[object]) -> bytes:
    """One value a line. JSON escapes only C0 controls by itself; terminals obey C1 controls too."""
    lines = b"\n".join([*map(to_json, values), b""]).replace(b"\x7f", rb"\u007f")
    return _C1_IN_UTF8.sub(lambda control: rb"\u%04x" % control[1][0], lines)


def write_json(*values: object) -> None:
    write(json_lines(values))


def write_csv(rows: Iterable[Iterable[object]]) -> None:
    if sys.stdout.isatty():
        rows = (["" if cell is None else CONTROLS.sub("", as_text(cell)) for cell in row] for row in rows)
    for block in csv_blocks(rows):
        write(block)


def leaves_terminal_free() -> bool:
    """Whether there is a terminal that results will not reach, not even by way of a pipe."""
    return sys.stderr.isatty() and stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
