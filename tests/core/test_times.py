from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamclust.core.times import parse_time

MOMENT = datetime(2024, 3, 14, 15, 30, tzinfo=UTC)
SECONDS = 1710430200


@pytest.mark.parametrize(
    "value",
    [
        MOMENT,
        MOMENT.replace(tzinfo=None),
        MOMENT.astimezone(timezone(timedelta(hours=9))),
        SECONDS,
        np.int64(SECONDS),
        SECONDS * 10**3,
        SECONDS * 10**6,
        SECONDS * 10**9,
        " 1710430200000 ",
        "1.7104302E+12",
        "2024-03-14T15:30:00Z",
        "2024-03-14 16:30:00+01:00",
        "2024/03/14 15:30",
        "20240314153000",
        "Thu, 14 Mar 2024 15:30:00 GMT",
        "Thu, 14 Mar 2024 10:30:00 EST",
        "14 Mar 2024 16:30:00 +0100",
        "Fri, 15 Mar 2024 02:30:00 AEDT",
        "March 14, 2024 21:00 +0530 IST",
        "Thu Mar 14 15:30:00 +0000 2024",
        "Thu Mar 14 2024 16:30:00 GMT+0100 (Central European Standard Time)",
        "March 14, 2024 3:30 PM",
        "3/14/24 3:30 pm",
        "14/03/2024 15:30:00",
        "14.03.2024, 15:30",
        "14/03/2024 16:30:00.0 +01:00",
    ],
)
def test_spellings_of_one_moment(value):
    assert parse_time(value) == SECONDS


def test_a_date_is_its_midnight():
    midnight = SECONDS - 15.5 * 3600
    assert {parse_time(v) for v in (date(2024, 3, 14), "20240314", "3/14/2024 12:00 AM")} == {midnight}


@pytest.mark.parametrize(
    "value",
    [None, True, "", "yesterday", "10:30", "March 4", "0000-00-00", "31/02/2024", float("nan"), 10**400, []],
)
def test_unreadable_values(value):
    assert parse_time(value) is None


@pytest.mark.parametrize("zone", ["IST", "XYZT"])
def test_an_unknown_zone_is_not_taken_for_utc(zone):
    assert parse_time(f"Thu, 14 Mar 2024 15:30:00 {zone}") is None


def test_day_and_month_are_not_guessed():
    assert parse_time("01/02/2024") is None
    assert parse_time("01/02/2024", day_first=True) == parse_time("2024-02-01")
    assert parse_time("01/02/2024", day_first=False) == parse_time("2024-01-02")
    assert parse_time("02/02/2024") == parse_time("2024-02-02")


@given(st.text("0123456789/.-:+ TZMarPe,", max_size=30))
def test_no_text_raises(text):
    assert isinstance(parse_time(text), float | None)
