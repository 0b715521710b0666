import json
import random

import pytest

from streamclust import Clusterer
from streamclust import clusterer as interface
from streamclust.runtime import feeding
from streamclust.runtime.lag import LagHistogram


def test_a_report_has_the_lag_and_finish_times(monkeypatch):
    clusterer, now, costs = Clusterer(), [0.0], iter([0.5, 0.001, 0.001, 0.001, 0.02, 0.003])
    change = clusterer.engine.guard.change

    def slow(*arguments):
        now[0] += next(costs)
        return change(*arguments)

    monkeypatch.setattr(clusterer.engine.guard, "change", slow)
    monkeypatch.setattr(feeding, "_UNCOUNTED", 2)
    for module in (feeding, interface):
        monkeypatch.setattr(module, "perf_counter", lambda: now[0])
    assert clusterer.report()["lag_ms"] == {"p50": 0, "p99": 0, "max": 0}
    for _ in range(4):
        clusterer.add("Roof leak")
    clusterer.add_many(["Piano tuning"] * 5)
    assert clusterer.report()["finish_ms"] == 20
    clusterer.add("Salsa")
    now[0] += 60
    report = json.loads(json.dumps(clusterer.report()))
    assert report["lag_ms"] == pytest.approx({"p50": 20, "p99": 500, "max": 500}, rel=0.01)
    assert report["finish_ms"] == 3


def test_reports_are_compared_without_their_timings():
    clusterer = Clusterer()
    clusterer.add_many(["Roof leak"] * 2)
    report = clusterer.report()
    slower, other = report | {"finish_ms": 1e9}, report | {"unclustered": ["1"]}
    assert report == slower and slower == report and (report != slower) is False
    assert report != other and (report == other) is False and report != []


def test_lags_count_the_same_together_as_one_by_one():
    draw = random.Random(1).lognormvariate
    lags, together, apart = [0.0, *(draw(-9, 3) for _ in range(2000))], LagHistogram(), LagHistogram()
    together.record_each(lags)
    for lag in lags:
        apart.record(lag)
    assert together.percentiles(*range(1, 101)) == apart.percentiles(*range(1, 101))
    assert (together.count, together.total) == (apart.count, pytest.approx(apart.total))
