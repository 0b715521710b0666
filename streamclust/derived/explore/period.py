"""The span of the snippets' own times that a search keeps to."""

from typing import NamedTuple

from streamclust.core.engine.times import Times
from streamclust.derived.spans import When, Zone, parse_span, parse_zone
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
        return parse_span(self.since, self.until, newest if self.now is None else self.now, zone)
