import threading

import pytest

from streamclust import Clusterer, InputError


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
