"""The log says what the clusters did, whoever follows it and however the stream is cut."""

import random
from collections import Counter
from datetime import timedelta

import pytest

from streamclust import Clusterer
from streamclust.core.config import Settings
from streamclust.core.engine import Engine, snapshot
from streamclust.core.labels.board import MOST_NOTES
from streamclust.core.online import ALGORITHMS
from streamclust.core.records import Edit, Snippet
from streamclust.core.text import ahead
from streamclust.derived.departures import Departures


@pytest.fixture(scope="module")
def snippets(recordings):
    dice, rows = random.Random(0), [row for each in recordings.values() for row in each]
    picked = enumerate(dice.sample(rows, len(rows)) + dice.sample(rows, len(rows)))
    return [Snippet(row["text"], str(n - dice.choice([0, 0, 0, 9])), row["title"]) for n, row in picked]


def followed(algorithm, window=None):
    engine, log = Engine(Settings((algorithm,), window=window)), []
    engine.clustering().follow(log.extend)
    return engine, log


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_log_is_the_same_for_any_batches_and_leaves_no_mark(algorithm, snippets, monkeypatch):
    monkeypatch.setattr(ahead, "_has_second_core", lambda: False)  # With one, spare room depends on timing.
    (whole, log), (cut, other) = followed(algorithm, 300), followed(algorithm, 300)
    quiet = Engine(whole.settings)
    assert whole.feed(snippets) == quiet.feed(snippets)
    for snippet in snippets:
        cut.feed([snippet])
    assert log == other and {change.kind for change in log} >= {"opened", "grew", "left", "closed"}
    saved = [b"".join(snapshot.Snapshot(engine).arrays()) for engine in (whole, quiet)]
    assert len(saved[0]) == len(saved[1])
    assert algorithm == "stc" or saved[0] == saved[1]  # Finding a home in stc writes to scratch space.
    assert len(quiet.clustering().algorithm.board.notes) == 1


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_departure_has_the_cluster_and_label_of_that_moment(algorithm, snippets):
    engine = Engine(Settings((algorithm,), window=80))
    clustering, clusters, labels = engine.clustering(), {}, {}
    departures = Departures(clustering)
    for number, snippet in enumerate(snippets[:400]):
        if len(engine) == 80:
            oldest = next(iter(engine.ids))
            home = clustering.home_id(oldest)
            clusters[oldest] = (home,)
            if label := home and clustering.label(home):
                labels.setdefault(home, label)
        engine.feed([snippet._replace(id=str(number))])
    assert (departures.clusters, departures.labels) == (clusters, labels) and labels


def test_the_hybrid_says_when_it_merges_and_splits(snippets):
    engine, log = followed("hybrid")
    engine.feed(snippets)
    assert "merged" in {change.kind for change in log}
    for at, (kind, _, source, target, _, members, *_) in enumerate(log):
        if kind in ("merged", "split"):
            moves = [(c.kind, c.source, c.target) for c in log[at + 1 : at + 1 + members]]
            assert moves == [("moved", source, target)] * members


def test_edits_follow_what_they_did():
    engine, log = followed("hybrid")
    engine.feed([Snippet("Ferry crossing cancelled", id) for id in "abcde"])
    log.clear()
    split, deletion = Edit("split", 1, snippets=("a", "b")), Edit("delete", snippets=("a", "b"))
    part = engine.edit(split)
    engine.edit(deletion)
    assert [(c.kind, c.source, c.target, c.snippet or c.edit) for c in log] == [
        ("opened", 0, part, None),
        ("split", 1, part, None),
        ("moved", 1, part, "a"),
        ("moved", 1, part, "b"),
        ("edited", 0, 1, None),
        ("edited", 0, part, split),
        ("left", part, 0, "a"),
        ("left", part, 0, "b"),
        ("closed", part, 0, None),
        ("deleted", 0, 0, deletion),
    ]


@pytest.mark.parametrize("algorithm", ["hybrid", "stc"])
def test_nothing_is_lost_when_a_whole_window_comes_and_goes_at_once(algorithm):
    engine, log = followed(algorithm, timedelta(hours=1))
    count = 5 * MOST_NOTES
    engine.feed([Snippet(f"alpha{n // 2}x beta{n // 2}x", time=0) for n in range(count)])
    engine.feed([Snippet("Ferry crossing", time=10_000 + n) for n in range(200)])
    assert Counter(change.kind for change in log)["left"] == count == engine.counts["expired"]
    engine.feed([Snippet("Ferry crossing")])
    assert len(engine.clustering().algorithm.board.notes) < 4 * MOST_NOTES


def test_a_merge_is_named_however_much_comes_before_the_next_poll():
    clusterer = Clusterer()
    clusterer.add_many(["Ferry crossing cancelled"] * 2 + ["Tomato seedlings wilt"] * 3)
    clusterer.events()
    clusterer.add_many(["Piano tuning fork"] * 9)
    clusterer.merge(1, 2)
    clusterer.merge(2, 3)
    clusterer.add_many(f"alpha{n}x" for n in range(5 * MOST_NOTES))
    gone = [(event.type, event.cluster_id, event.other) for event in clusterer.events() if not event.size]
    assert gone == [("merged", 1, 3), ("merged", 2, 3)]
