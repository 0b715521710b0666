import random

import pytest


def timed(times):
    return [{"text": "some words", "time": time} for time in times]


@pytest.mark.parametrize(
    "times",
    [
        [2, 1],
        [5, 4, 4e9, 3, None, 2, 1],
        [5, 4, 0, 3, "soon", 2],
        list(range(3000, 0, -1)),
        [3] * 1200 + [2] * 1200 + [1],
    ],
)
def test_a_newest_first_file_is_turned_round(read_rows, times):
    backwards = [str(n) for n in range(len(times), 0, -1)]
    assert read_rows(timed(times), in_time_order=True).ids == backwards
    assert read_rows(timed(times), in_time_order=True, cursor=1).ids == backwards[1:]
    assert read_rows(timed(times)).ids == backwards[::-1]


@pytest.mark.parametrize(
    "times",
    [
        [1, 2, 4e9, 3, 4],
        [None] * 3,
        random.Random(1).sample(range(100), 100),
        [*range(600, 0, -1), *range(1000, 3000)],
    ],
)
def test_other_orders_stay(read_rows, times):
    assert read_rows(timed(times), in_time_order=True).ids == [str(n + 1) for n in range(len(times))]
