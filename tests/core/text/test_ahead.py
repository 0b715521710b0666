import threading

import pytest

from streamclust import Clusterer, StreamclustError
from streamclust.core.text import ahead, pipeline


@pytest.fixture
def items(recordings, monkeypatch):
    monkeypatch.setattr(ahead, "_has_second_core", lambda: True)
    rows = [row for name in sorted(recordings) for row in recordings[name]] * 3
    return [
        {"text": f"{row['text']} w{n:x}z", "id": n % 1100, "fields": {"desk": n % 5}}
        for n, row in enumerate(rows)
    ]


@pytest.mark.parametrize(
    "settings", [{}, {"window": 70, "side_fields": ["desk"]}, {"algorithm": "stc", "window": 300}]
)
def test_reading_ahead_gives_what_single_adds_give(items, settings, monkeypatch):
    single, batched, readers = Clusterer(**settings), Clusterer(**settings), set()
    expected = [single.add(**item) for item in items]
    monkeypatch.setattr(
        batched.engine.pipeline,
        "_plain",
        lambda text: readers.add(threading.get_ident()) or pipeline.plain(text),
    )
    assert batched.add_many(items[:700]) + batched.add_many(items[700:]) == expected
    assert batched.report() == single.report() and readers - {threading.get_ident()}
    batched.check_invariants()


def test_ordinary_text_finds_room_without_asking(recordings, monkeypatch):
    monkeypatch.setattr(ahead, "_has_second_core", lambda: True)
    clusterer, growths = Clusterer(), []
    grow = clusterer.engine.pipeline.grow
    monkeypatch.setattr(clusterer.engine.pipeline, "grow", lambda: growths.append(grow()))
    clusterer.add_many(row["text"] for rows in recordings.values() for row in rows)
    assert len(growths) == 1


@pytest.mark.parametrize("failing", ["reader", "algorithm"])
def test_a_failure_on_either_side_ends_both(items, failing, monkeypatch):
    def fail(_):
        raise MemoryError

    clusterer = Clusterer()
    if failing == "reader":
        monkeypatch.setattr(clusterer.engine.pipeline, "_plain", fail)
    else:
        monkeypatch.setattr(clusterer.engine.clustering().algorithm, "apply", fail)
    with pytest.raises(MemoryError):
        clusterer.add_many(items)
    with pytest.raises(StreamclustError, match="out of memory"):
        clusterer.clusters()
