import threading
from datetime import UTC, datetime, timedelta

import pytest

from streamclust import Clusterer, InputError

HOUR = 3600
START = 1_700_000_000


def kept(times, window="6h"):
    clusterer = Clusterer(window=window)
    for n, time in enumerate(times):
        clusterer.add("", id=n, time=START + time * HOUR if isinstance(time, int) else time)
    return [int(id) for id in clusterer.report()["unclustered"]]


def test_a_span_keeps_what_is_recent_by_the_snippets_own_times():
    assert kept([0, 1, 2, 5, 8]) == kept([0, 1, 2, 5, 8], timedelta(hours=6)) == [2, 3, 4]


@pytest.mark.parametrize(
    "wild", ["2099-01-01", "1970-01-01", "nonsense", None, datetime(1, 1, 1, tzinfo=UTC)]
)
def test_a_wild_date_neither_empties_the_window_nor_costs_its_snippet_a_place(wild):
    assert kept([0, 1, wild, 2]) == kept([wild, 0, 1, 2]) == [0, 1, 2, 3]
    assert kept([wild, 0, 1, 2, wild, 3, 7, 12, 13]) == [6, 7, 8]


def test_a_real_gap_is_believed_after_three_snippets():
    assert kept([0, 1, 50, 51, 52]) == [2, 3, 4]


def test_a_stream_sparser_than_its_window_still_lets_go():
    assert len(kept(list(range(0, 2400, 24)))) <= 5


def test_duplicates_are_ignored_and_new_text_replaces():
    clusterer = Clusterer()
    first = clusterer.add("kelp forest", id="a")
    clusterer.add("kelp forest survey", id="b")
    assert clusterer.add("kelp forest", id="a") == first._replace(status="duplicate")
    assert clusterer.add("tram timetable", id="a").status == "replaced"
    report = clusterer.report()
    assert report["unclustered"] == ["b", "a"]
    assert [report["counts"][name] for name in ("read", "duplicates", "replaced")] == [4, 1, 1]


def test_a_position_never_takes_another_snippets_id():
    clusterer = Clusterer()
    clusterer.add("kelp", id=2)
    assert clusterer.add("tram").status == "added"
    assert len(clusterer) == 2


@pytest.mark.parametrize(
    ("bad", "words"),
    [(b"bytes", "bytes"), ({"body": "x"}, "found: body"), ("é" * 600_000, "1,000,000 bytes"), (7, "int")],
    ids=["bytes", "no text", "too large", "number"],
)
def test_a_bad_item_is_named_and_those_before_it_are_kept(bad, words):
    clusterer = Clusterer()
    with pytest.raises(InputError, match=f"Item 3: .*{words}"):
        clusterer.add_many(["kelp forest", "kelp forest survey", bad])
    assert clusterer.add("kelp").cluster_id == clusterer.clusters()[0].id


@pytest.mark.parametrize(
    "settings",
    [{"algorithm": "k"}, {"window": 0}, {"window": "soon"}, {"language": "xx"}, {"phrase_words": 9}],
)
def test_bad_settings_name_a_remedy(settings):
    with pytest.raises(InputError, match="Use "):
        Clusterer(**settings)


def test_threads_may_share_a_clusterer(recordings):
    clusterer = Clusterer(window=150)

    def work():
        for row in recordings["news"]:
            clusterer.add(row["text"])
            clusterer.clusters()

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    clusterer.check_invariants()
    assert clusterer.report()["counts"]["read"] == 4 * len(recordings["news"])
