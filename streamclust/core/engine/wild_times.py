"""Which of the snippets' times to believe."""

import time

from streamclust.core.kernels.tables import Array

_AHEAD = 86_400
"""Seconds by which a time may be later than now, as one in the wrong zone is."""
_OUTER, _REACH = 0.01, 0.1
"""This share of the times at either end may lie beyond the others by this share of their span."""


def _latest_believed(earliest: float) -> float:
    """Times that lie ahead are mostly wrong, so they count only if the earliest does too."""
    limit = time.time() + _AHEAD
    return limit if earliest <= limit else float("inf")


def newest(times: Array) -> float | None:
    """The latest of some times, in any order, that is not wild."""
    return float(times[times <= _latest_believed(times.min())].max()) if len(times) else None


def extent(times: Array) -> tuple[float, float]:
    """The first and last of some sorted times, but for wild ones and a few that would squeeze the rest on an axis."""
    times = times[: times.searchsorted(_latest_believed(times.item(0)), "right")]
    outer = round(_OUTER * (len(times) - 1))
    low, high = times.item(outer), times.item(-1 - outer)
    if reach := _REACH * (high - low):
        times = times[times.searchsorted(low - reach) : times.searchsorted(high + reach, "right")]
    return times.item(0), times.item(-1)
