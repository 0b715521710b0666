"""Shards and their coordinator in one process."""

import asyncio
import random
from collections import Counter
from datetime import timedelta

import numpy as np
import pytest
from sklearn.metrics import homogeneity_score

from streamclust.core.config import Settings
from streamclust.core.engine import Engine
from streamclust.core.engine.bisection import bisect
from streamclust.core.engine.times import Times
from streamclust.core.engine.window import Window
from streamclust.core.kernels.tables import LIVE, ring
from streamclust.core.online.meaning import row_of
from streamclust.core.records import Edit, Snippet
from streamclust.core.text.embedding import packed
from streamclust.core.text.vectors import entries_of
from streamclust.derived.departures import Departures
from streamclust.derived.events import Watcher
from streamclust.derived.explore import Explorer
from streamclust.derived.themes import Themer
from streamclust.errors import StreamclustError
from streamclust.runtime.consumer import Consumer
from streamclust.runtime.scale.parcels import owners
from streamclust.sources.protocol import Batch, Repeat
from tests.bursts import ferries, steady
from tests.core.online.test_topics import narrow
from tests.doubles import ListSource
from tests.runtime.scale.crews import fed, homes, nmi, restart, sharded, stream, word


def check_sums(sums):
    """Each topic's feature is the sum of its parts', computed afresh."""
    features, cells, parts = sums.features, {}, sums.members.rows
    for term in np.flatnonzero(features.postings.rows["room"]).tolist():
        first, size, *_ = features.postings.rows[term].tolist()
        for row, weight in features.cells.rows[first : first + size].tolist():
            cells.setdefault(row, {})[term] = weight
    terms = set()
    for row in np.flatnonzero(sums.board.clusters.rows["size"]).tolist():
        members, total = list(ring(parts, sums.topics.rows[row].first)), Counter()
        for part in members:
            entries, count = entries_of(sums.vectors, part).tolist(), parts["count"].item(part)
            total.update({term: count * weight for term, _, weight in entries})
        assert total == cells.pop(row)
        assert len(members) == sums.topics.rows[row]["parts"]
        own = np.array([row_of(sums.meaning, sums.meaning.parts, part) for part in members])
        dense = parts["count"][members].astype(int) @ own
        assert (dense == row_of(sums.meaning, sums.meaning.sums, row)).all()
        assert sums.meaning.features.rows[row].tolist()[1:] == (
            dense @ dense,
            parts["dense_squares"][members].sum(),
        )
        assert parts["count"][members].sum() == features.clusters.rows[row]["count"]
        assert sum(w * w for w in total.values()) == pytest.approx(features.clusters.rows[row].square)
        terms |= total.keys()
    assert not cells
    assert len(terms) == sums.numbers.head[LIVE], "terms are freed with their last part"


@pytest.mark.parametrize("shards", [2, 4, 8])
def test_shards_find_the_topics_that_one_process_finds(shards):
    snippets, truth = stream(4000)
    alone, shared = fed(Engine(Settings()), snippets), fed(sharded(shards), snippets)
    assert nmi(shared, snippets, truth) > nmi(alone, snippets, truth) - 0.01
    clusters = shared.clustering().clusters()
    assert len({cluster.label for cluster in clusters}) == len(clusters)
    for cluster in clusters[:10]:
        topic = Counter(truth[int(id[1:])] for id in cluster.members).most_common(1)[0][0]
        assert set(cluster.label.lower().replace(",", "").split()) <= set(
            map(word, range(10 * topic, 10 * topic + 10))
        )


@pytest.mark.parametrize("shards", [2, 8])
def test_a_narrow_stream_does_not_collapse_on_shards(shards):
    truth, texts = zip(*narrow(12_000), strict=True)
    snippets = [Snippet(text, str(at)) for at, text in enumerate(texts)]
    engine = fed(sharded(shards), snippets)
    found = [engine.clustering().cluster_of(s.id) or -1 - at for at, s in enumerate(snippets)]
    assert max(Counter(found).values()) < 0.08 * len(snippets)
    assert homogeneity_score(truth, found) > 0.8 and nmi(engine, snippets, truth) > 0.75
    check_sums(engine.coordinator.sums)


def odd_batches(rng, pool):
    """With duplicates, new versions, and snippets without words or ids."""
    for start in range(0, len(pool), 15):
        batch = []
        for at in range(start, start + rng.randrange(16)):
            new, old = pool[at], pool[max(at - rng.randrange(30), 0)]
            odd = [old, new._replace(id=old.id), new._replace(text="the of"), new._replace(id=None)]
            batch.append(rng.choice([new] * 8 + odd))
        yield [Snippet("x" * 1_000_001, "large"), *batch] if start == 300 else batch


@pytest.mark.parametrize("remembering", [True, False])
@pytest.mark.parametrize("window", [None, 7, 150, timedelta(seconds=90)])
def test_each_shard_keeps_what_one_process_would_of_its_ids_whatever_happens(
    window, remembering, monkeypatch
):
    if not remembering:
        monkeypatch.setattr("streamclust.runtime.scale.window._KNOWN_IDS", 0)
        monkeypatch.setattr("streamclust.runtime.storage.shares._SLACK", 20)
    rng, shared = random.Random(str(window)), sharded(3, window=window)
    sizes = [len(range(shard, window, 3)) if isinstance(window, int) else window for shard in range(3)]
    oracles, watcher, listed = list(map(Window, sizes)), Watcher(shared.clustering()), set()
    for batch in odd_batches(rng, stream(900)[0]):
        if rng.random() < 0.1 and not isinstance(window, timedelta):  # A clock starts afresh.
            before = homes(shared)
            restart(shared, rng.randrange(3))
            shared.check_invariants()
            assert homes(shared) == before
            restart(shared, rng.randrange(3))
        for snippet, (id, _, status) in zip(batch, shared.feed(batch)[0], strict=True):
            *_, unusual = oracles[owners([id], 3).item()].plan([snippet._replace(id=id)])
            assert status == (unusual[0][2] if unusual else "added")
        if len(shared) and rng.random() < 0.2:
            shared.edit(Edit("delete", snippets=(id := rng.choice(list(shared.ids)),)))
            oracles[owners([id], 3).item()].delete([id])
        expected = {id: each.snippet(slot) for each in oracles for id, slot in each.slots.items()}
        report = shared.clustering().report()
        held = [id for cluster in report["clusters"] for id in cluster["members"]] + report["unclustered"]
        assert sorted(held) == sorted(expected) and dict(shared.snippets()) == expected
        assert shared.counts == {name: sum(each.counts[name] for each in oracles) for name in shared.counts}
        shared.clustering().forget_reads()
        assert report == shared.clustering().report(), "every change shows in a row's version"
        for event in watcher.poll():
            (listed.discard if event.type in ("merged", "expired") else listed.add)(event.cluster_id)
        assert listed == {cluster["id"] for cluster in report["clusters"]}
    shared.check_invariants()
    check_sums(shared.coordinator.sums)


def test_a_cluster_that_ends_while_trends_are_read_has_no_times():
    engine = fed(sharded(3, window=300), [Snippet("ferry fire", str(n)) for n in range(9)])
    (cluster,), times = engine.clustering().clusters(), Times(engine.clustering())
    with times.held():
        fed(engine, stream(600)[0])
        assert not engine.clustering().cluster(cluster.id) and not len(times.of_cluster(cluster))


def test_a_made_id_is_no_other_snippets():
    given = sharded(2).feed([Snippet("ferry", "2"), Snippet("storm"), Snippet("train")])[0]
    assert [(each.id, each.status) for each in given] == [("2", "added"), ("2'", "added"), ("3", "added")]


def test_large_topics_keep_their_ids_as_they_grow_and_across_a_restart():
    snippets, _ = stream(4000)
    engine = fed(sharded(2), snippets[:2000])
    before = {cluster.id: set(cluster.members) for cluster in engine.clustering().clusters(15)}
    restart(engine, 0)
    fed(engine, snippets[2000:])
    for id, members in before.items():
        assert len(members & set(engine.clustering().cluster(id).members)) > 0.9 * len(members)


def test_a_shard_that_never_lasts_is_an_error():
    engine = sharded(1)
    engine.crew.workers.run = lambda *_: None
    with pytest.raises(StreamclustError, match="keeps ending"):
        engine.feed([Snippet("ferry")])


def test_summaries_grow_rarer_as_clusters_grow():
    snippets, _ = stream(24_000)
    engine = fed(sharded(1), snippets[:12_000], 500)
    early = engine.coordinator.summaries
    assert fed(engine, snippets[12_000:], 500).coordinator.summaries - early < early / 2


def test_an_outline_has_the_typical_members_and_a_few_more():
    clustering = fed(sharded(3), stream(3000)[0]).clustering()
    for outline, cluster in zip(clustering.outlines(), clustering.clusters(), strict=True):
        assert outline._replace(members=()) == cluster._replace(members=())
        assert len(outline.members) == min(cluster.size, 12) and set(cluster.typical) <= set(outline.members)
        assert list(outline.members) == [id for id in cluster.members if id in outline.members]


def test_searches_find_what_they_find_in_one_process():
    snippets = [*stream(3000)[0], Snippet("zebra crossing", "odd"), Snippet("zebra crossing", "copy")]
    alone, shared = (fed(engine, snippets) for engine in (Engine(Settings()), sharded(3)))
    one, many = (Explorer(engine, engine.clustering()) for engine in (alone, shared))
    query = f"{word(31)} {word(32)} unheard"
    for read in (lambda each: each.search(query, 30), lambda each: each.similar(id="s7", limit=30)):
        expected, found = read(one), read(many)
        scores = {hit.id: hit.score for hit in expected.snippets}
        same = [hit for hit in found.snippets if hit.id in scores]
        assert len(same) > 20 and all(abs(hit.score - scores[hit.id]) < 0.08 for hit in same)
        assert abs(found.clusters[0].size - expected.clusters[0].size) < 0.1 * expected.clusters[0].size
    assert {each.word for each in many.related(query, 8)} == {each.word for each in one.related(query, 8)}
    assert many.spellings("Zebras", ["odd", "s1"]) == ["zebra"]
    assert [copies.ids for copies in shared.fold(["odd", "s1", "copy"])] == [("odd", "copy"), ("s1",)]
    assert shared.predict(Snippet(snippets[7].text)) == shared.clustering().cluster_of("s7")
    assert shared.predict(Snippet("unheard")) is None
    shared.feed([Snippet("quokka wombat", "alone")])
    assert many.outliers(1)[0][:2] == ("alone", 1.0)


@pytest.mark.parametrize("seed", range(3))
def test_edits_hold_through_arrivals_and_restarts_and_can_be_undone(seed):
    rng, (snippets, _) = random.Random(seed), stream(2400, seed=seed)
    engine = fed(sharded(3), snippets[:1200])
    clustering, before = engine.clustering(), homes(engine)
    first, second, third, fourth = clustering.clusters(4)
    half, moved = bisect(clustering, third), tuple(rng.sample(first.members, 3))
    merged = engine.edit(Edit("merge", first.id, second.id))
    part = engine.edit(Edit("split", third.id, snippets=half))
    engine.edit(Edit("move", fourth.id, snippets=moved))
    edited = {id: home for id, home in homes(engine).items() if home in (merged, part) or id in moved}
    assert edited == dict.fromkeys(first.members + second.members, merged) | dict.fromkeys(
        half, part
    ) | dict.fromkeys(moved, fourth.id)
    restart(engine, seed)
    if seed:
        fed(engine, snippets[1200:])
    assert edited.items() <= homes(engine).items()
    for _ in range(3):
        engine.edit(Edit("undo"))
    now = homes(engine)
    assert all(now[id] == before[id] for id in (edited if seed else before))
    engine.check_invariants()
    check_sums(engine.coordinator.sums)


def test_sentence_vectors_join_snippets_that_share_no_word():
    rng = np.random.default_rng(0)
    centres, truth = rng.normal(size=(6, 48)), rng.integers(6, size=900)
    vectors = (packed(centres[topic] + 0.4 * rng.normal(size=48)) for topic in truth)
    snippets = [
        Snippet(f"{word(at)} {word(at + 1000)}", str(at), vector=each) for at, each in enumerate(vectors)
    ]
    engine = fed(sharded(3), [*stream(50)[0], *snippets])
    restart(engine, 1)
    assert nmi(engine, snippets, truth) > 0.9
    assert Themer(engine, engine.clustering()).themes()
    engine.check_invariants()
    check_sums(engine.coordinator.sums)


def test_the_shares_of_a_run_without_a_state_are_private_and_end_with_it(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    engine = fed(sharded(2), [*stream(200)[0], Snippet("Zebulon Quixley", "secret")])
    (folder,) = tmp_path.iterdir()
    assert folder.stat().st_mode & 0o077 == 0 and any(
        b"Quixley" in each.read_bytes() for each in folder.iterdir()
    )
    engine.edit(Edit("delete", snippets=("secret",)))
    assert not any(b"Quixley" in each.read_bytes() for each in folder.iterdir())
    engine.close()
    assert not folder.exists()


def test_departures_and_repeats_on_workers():
    snippets = [Snippet("ferry fire at the harbour", str(n)) for n in range(30)]
    consumer, given = Consumer(sharded(1, window=10)), []
    departures = Departures(consumer.engine.clustering())
    consumer.subscribers.append(lambda applied: given.extend(applied.assignments[0]))
    batches = [*([snippet] for snippet in snippets), [Repeat(*snippets[0])]]
    asyncio.run(consumer.run([ListSource(*map(Batch, batches))]))
    assert list(departures.clusters) == [str(n) for n in range(20)]
    assert all(cluster in departures.labels for (cluster,) in departures.clusters.values())
    assert (given[-1], consumer.engine.window.counts["duplicates"]) == (("0", None, "duplicate"), 1)


def test_no_label_comes_from_a_deleted_snippet():
    engine, words = sharded(2), ["today", "now", "soon", "again", "twice", "badly", "quickly", "please"]
    engine.feed([Snippet(f"Zebulon Quixley wants refund {word}", word) for word in words])
    engine.feed([Snippet(f"Wants refund {word}") for word in ("fast", "here")])
    assert "Quixley" in str(engine.clustering().clusters())
    engine.edit(Edit("delete", snippets=tuple(words)))
    assert engine.clustering().clusters() and "Quixley" not in str(engine.clustering().clusters())
    fed(engine, stream(300)[0]).check_invariants()


def test_workers_raise_alerts():
    engine, snippets = sharded(2), [*map(Snippet, steady(600)), *(Snippet(**each) for each in ferries(24))]
    for start in range(0, len(snippets), 6):
        engine.feed(snippets[start : start + 6])
    assert [(alert.kind, alert.label[:5]) for alert in engine.alerts.kept] == [("new", "Ferry")]
