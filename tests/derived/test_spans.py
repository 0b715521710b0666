from datetime import date, datetime, timedelta

import pytest

from streamclust.derived.spans import parse_span, parse_when, parse_zone, spelled
from streamclust.errors import InputError

NOW = datetime.fromisoformat("2026-03-30T01:15+02:00").timestamp()


@pytest.mark.parametrize(
    ("when", "zone", "expected"),
    [
        ("yesterday", "Europe/Berlin", "2026-03-29T00:00:00+01:00"),
        ("today", "Europe/Berlin", "2026-03-30T00:00:00+02:00"),
        ("today", None, "2026-03-29T00:00:00+00:00"),
        ("1d", "Europe/Berlin", "2026-03-29T00:15:00+01:00"),
        ("2 hours ago", "UTC", "2026-03-29T21:15:00+00:00"),
        (timedelta(weeks=1), "UTC", "2026-03-22T23:15:00+00:00"),
        ("2026-03-01", "Asia/Kolkata", "2026-03-01T00:00:00+05:30"),
        ("20260301", "+05:45", "2026-03-01T00:00:00+05:45"),
        ("2026-03", "UTC-3", "2026-03-01T00:00:00-03:00"),
        ("1 March 2026 2:30 PM", "+01:00", "2026-03-01T14:30:00+01:00"),
        ("2026-03-01T12:00Z", "+05:30", "2026-03-01T17:30:00+05:30"),
        ("2026-03-01 12:00:00-01:00", "+01:00", "2026-03-01T14:00:00+01:00"),
        (date(2026, 3, 1), "+01:00", "2026-03-01T00:00:00+01:00"),
        ("1772323200", "+01:00", "2026-03-01T01:00:00+01:00"),
    ],
)
def test_a_bound_is_read_in_the_zone(when, zone, expected):
    zone = parse_zone(zone)
    assert spelled(parse_when(when, NOW, zone), zone) == expected


@pytest.mark.parametrize(
    ("since", "until", "message"),
    [
        ("soon", None, "since is 'soon'"),
        (None, "01/02/2026", "day or the month"),
        ("99999999w", None, "not a time"),
        ("2026-03-01", "2026-03-01", "not before until"),
    ],
)
def test_a_bad_span_is_refused(since, until, message):
    with pytest.raises(InputError, match=message):
        parse_span(since, until, NOW)


@pytest.mark.parametrize("name", ["Mars/Olympus", "Europe", "+25:00"])
def test_an_unknown_zone_is_refused(name):
    with pytest.raises(InputError, match="no time zone"):
        parse_zone(name)
