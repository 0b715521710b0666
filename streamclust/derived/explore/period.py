"""The span of the snippets' own times that a search keeps to."""

from math import floor
from typing import NamedTuple

from streamclust.core.engine.times import Times
from streamclust.derived.spans import When, Zone, parse_length, parse_span, parse_when, parse_zone
from streamclust.errors import InputError


class Period(NamedTuple):
    """`since` is included and `until` is not. "1d" counts back from `now`, or else from the newest snippet."""

    since: When = None
    until: When = None
    timezone: Zone = None
    now: float | None = None

    def bounds(self, times: Times) -> tuple[float | None, float | None]:
        zone = parse_zone(self.timezone)
        if self.since is None and self.until is None:
            return None, None
        newest = times.newest()
        if newest is None:
            raise InputError(
                "No snippet has a time, so since and until can match none. Leave them out, or give the snippets times."
            )
        now = newest if self.now is None else self.now

        def moment(when: When, name: str) -> float | None:
            """Lengths count from just after `now`, so that "1d" of daily rows is one day's."""
            by_length = when == "now" or parse_length(when) is not None
            return (
                None if when is None else parse_when(when, floor(now) + 1 if by_length else now, zone, name)
            )

        return parse_span(moment(self.since, "since"), moment(self.until, "until"), now, zone)
