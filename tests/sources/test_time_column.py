import pytest

from streamclust.core.times import parse_time


def dated(values):
    return [{"text": "some words", "date": value} for value in values]


@pytest.mark.parametrize(("witness", "meant"), [("25/02/2024", "2024-02-01"), ("02/25/2024", "2024-01-02")])
@pytest.mark.parametrize("distance", [1, 3000])
def test_other_values_settle_day_and_month(read_rows, witness, meant, distance):
    result = read_rows(dated(["01/02/2024"] * distance + [witness]))
    assert result.times == [parse_time(meant)] * distance + [parse_time("2024-02-25")]
    assert "ambiguous" not in result.notes


def test_unsettled_dates_are_reported_once(read_rows):
    result = read_rows(dated(["01/02/2024"] * 600))
    assert result.times == [None] * 600
    assert result.notes.count("'01/02/2024' is ambiguous") == 1


def test_an_unreadable_time_costs_no_record(read_rows):
    result = read_rows(dated([1e9, "soon", None, ["2001-09-09T01:46:40Z"]]))
    assert result.times == [1e9, None, None, 1e9]
    assert "'soon'" in result.notes


def test_spreadsheet_days(read_rows):
    assert read_rows(dated([45365, "45365,5"])).times == [
        parse_time("2024-03-14"),
        parse_time("2024-03-14T12"),
    ]


def test_seconds_from_the_start_of_a_recording_are_not_days(read_rows):
    assert read_rows(dated([0, 0.5, 45365])).times == [0, 0.5, 45365]
