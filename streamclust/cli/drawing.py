"""The pieces that the live view and the final table are drawn from.

Lines are lists of rich segments. A segment's text is never read as markup, and laying lines out by hand
takes a fraction of a rich table's time, which the live view would add to lag.
"""

from collections.abc import Iterable, Mapping

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment, Segments
from rich.style import Style

from streamclust.cli.output import printable

Line = list[Segment]

BOLD = Style(bold=True)
DIM = Style(dim=True)
ACCENT = Style(color="cyan")

_COLOURS = [Style(color=name) for name in ("cyan", "magenta", "green", "yellow", "blue", "red")]


def colour(cluster_id: int) -> Style:
    return _COLOURS[cluster_id % len(_COLOURS)]


def clip(text: str, width: int) -> str:
    """Make users' text printable, and cut it to at most `width` cells."""
    text = printable(text[: 4 * max(width, 0)])
    return text if cell_len(text) <= width else set_cell_size(text, width - 1) + "…"


def pad(text: str, width: int) -> str:
    return set_cell_size(clip(text, width), width)


def bar(share: float, width: int) -> str:
    """To half a cell, and never empty."""
    whole, half = divmod(max(1, round(min(share, 1) * width * 2)), 2)
    return "━" * whole + "╸" * half


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(milliseconds: float) -> str:
    if milliseconds >= 1000:
        return f"{milliseconds / 1000:,.1f} s"
    return f"{milliseconds:.{2 if milliseconds < 10 else 0}f} ms"


def lag_line(lag_ms: Mapping[str, float]) -> Line:
    line = [Segment("lag", DIM)]
    for name, value in lag_ms.items():
        line += [Segment(f"  {name} ", DIM), Segment(duration(value), BOLD)]
    return line


def joined(lines: Iterable[Line]) -> Segments:
    return Segments(segment for line in lines for segment in (*line, Segment.line()))
