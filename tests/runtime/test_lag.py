import math
import random
import sys

from hypothesis import given
from hypothesis import strategies as st

from streamclust.runtime.lag import LagHistogram


@given(st.lists(st.tuples(st.floats(0, 1e5), st.integers(1, 50)), min_size=1), st.integers(1, 100))
def test_percentiles_agree_with_sorting(lags, percent):
    histogram = LagHistogram()
    for lag, count in lags:
        histogram.record(lag, count)
    ordered = sorted(lag for lag, count in lags for _ in range(count))
    true = ordered[math.ceil(len(ordered) * percent / 100) - 1]
    [found] = histogram.percentiles(percent)
    assert true * (1 - 1e-12) <= found <= max(true, 1e-6) * 1.01
    assert (histogram.count, histogram.max) == (len(ordered), ordered[-1])


def test_summary_is_in_milliseconds():
    histogram = LagHistogram()
    assert histogram.summary_ms() == {"p50": 0, "p99": 0, "max": 0}
    histogram.record(0.25)
    assert histogram.summary_ms() == {"p50": 250, "p99": 250, "max": 250}


def test_memory_is_bounded():
    histogram, draw = LagHistogram(), random.Random(1)
    for _ in range(50_000):
        histogram.record(10 ** draw.uniform(-9, 5))
    assert sum(map(sys.getsizeof, vars(histogram).values())) < 100_000
