"""Shards and their coordinator in one process."""

import asyncio
import json
import random
from collections import Counter
from datetime import timedelta

import numpy as np
import pytest
from sklearn.metrics import homogeneity_score, normalized_mutual_info_score

from streamclust.core.config import Settings
from streamclust.core.engine import Engine
from streamclust.core.kernels.tables import LIVE, ring
from streamclust.core.online.meaning import row_of
from streamclust.core.records import Edit, Snippet
from streamclust.core.text.vectors import entries_of
from streamclust.derived.departures import Departures
from streamclust.derived.events import Watcher
from streamclust.derived.explore import Explorer
from streamclust.errors import InputError, StreamclustError
from streamclust.runtime.consumer import Consumer
from streamclust.runtime.scale.consumer import ShardedConsumer
from streamclust.runtime.scale.engine import ShardedEngine
from streamclust.runtime.scale.local import LocalWorker
from streamclust.runtime.scale.shard import Shard
from streamclust.runtime.scale.shared_files import SharedFiles
from streamclust.sources.files import FileSource
from streamclust.sources.protocol import Batch, Repeat
from tests.bursts import ferries, steady
from tests.core.online.test_topics import narrow
from tests.doubles import ListSource

SYLLABLES = [a + b for a in "bdfgklmnprtvz" for b in "aiou"]


def word(number):
    return "".join(SYLLABLES[number // len(SYLLABLES) ** place % len(SYLLABLES)] for place in range(3))


def stream(size, topics=40, seed=0):
    """Snippets with four of their topic's ten words and three of anyone's; and their topics."""
    rng = random.Random(seed)
    truth = rng.choices(range(topics), [1 / (rank + 3) for rank in range(topics)], k=size)
    words = ([*rng.sample(range(10 * t, 10 * t + 10), 4), *rng.sample(range(5000, 8000), 3)] for t in truth)
    return [Snippet(" ".join(map(word, each)), f"s{at}", time=at) for at, each in enumerate(words)], truth


def sharded(shards, **settings):
    return ShardedEngine(Settings(**settings), [LocalWorker(Settings(**settings)) for _ in range(shards)])


def fed(engine, snippets, step=100):
    for start in range(0, len(snippets), step):
        engine.feed(snippets[start : start + step])
    return engine


def nmi(engine, snippets, truth):
    homes = [engine.clustering().cluster_of(s.id) or -1 - at for at, s in enumerate(snippets)]
    return normalized_mutual_info_score(truth, homes)


def restart(engine, shard):
    engine.dispatch.workers[shard].shard = Shard(engine.settings)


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
        dense = parts["count"][members].astype(int) @ parts["dense"][members]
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
    homes = [engine.clustering().cluster_of(s.id) or -1 - at for at, s in enumerate(snippets)]
    assert max(Counter(homes).values()) < 0.08 * len(snippets)
    assert homogeneity_score(truth, homes) > 0.8 and nmi(engine, snippets, truth) > 0.75
    check_sums(engine.coordinator.sums)


@pytest.mark.parametrize("window", [None, 7, 150, timedelta(seconds=90)])
@pytest.mark.parametrize("seed", range(3))
def test_the_window_is_that_of_one_process_whatever_happens_to_the_shards(window, seed):
    rng, (pool, _) = random.Random(seed), stream(900, seed=seed)
    alone, shared = Engine(Settings(window=window)), sharded(3, window=window)
    under_way, watcher, listed = [], Watcher(shared.clustering()), set()
    for start in range(0, len(pool), 15):
        batch = []
        for at in range(start, start + rng.randrange(16)):
            new, old = pool[at], pool[max(at - rng.randrange(30), 0)]
            odd = [old, new._replace(id=old.id), new._replace(text="the of"), new._replace(id=None)]
            batch.append(rng.choice([new] * 8 + odd))
        if start == 300:
            batch.insert(1, Snippet("x" * 1_000_001, "large"))
        shared.submit(batch)
        under_way.append(batch)
        if rng.random() < 0.1:
            restart(shared, rng.randrange(3))
        while len(under_way) > rng.randrange(6):
            batch = under_way.pop(0)
            given, (expected,) = shared.take(shared.wait(), batch), alone.feed(batch)
            assert [(a.id, a.status) for a in given] == [(a.id, a.status) for a in expected]
            if len(alone) and rng.random() < 0.2:
                edit = Edit("delete", snippets=(rng.choice(list(alone.window.slots)),))
                alone.edit(edit)
                shared.edit(edit)
            assert list(shared.window.slots) == list(alone.window.slots)
            shared.check_invariants()
            report = shared.clustering().report()
            held = [id for cluster in report["clusters"] for id in cluster["members"]] + report["unclustered"]
            assert sorted(held) == sorted(alone.window.slots)
            assert 2 * report["counts"]["read"] == sum(report["counts"].values())
            shared.clustering().forget_reads()
            assert report == shared.clustering().report(), "every change shows in a row's version"
            for event in watcher.poll():
                (listed.discard if event.type in ("merged", "expired") else listed.add)(event.cluster_id)
            assert listed == {cluster["id"] for cluster in report["clusters"]}
    check_sums(shared.coordinator.sums)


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
    engine.dispatch.workers[0].shard.answer = lambda _: None
    with pytest.raises(StreamclustError, match="keeps ending"):
        engine.feed([Snippet("ferry")])


def test_summaries_grow_rarer_as_clusters_grow():
    snippets, _ = stream(16_000)
    engine = fed(sharded(2), snippets[:8000], 500)
    early = engine.coordinator.summaries
    assert fed(engine, snippets[8000:], 500).coordinator.summaries - early < early / 2


def test_what_needs_the_words_is_refused_and_the_rest_works():
    snippets, _ = stream(300)
    engine = fed(sharded(2), [*snippets, snippets[0]._replace(id="copy")])
    first, second = engine.clustering().clusters(2)
    explorer = Explorer(engine, engine.clustering())
    for refused in (
        lambda: explorer.search("ferry"),
        lambda: engine.edit(Edit("merge", first.id, second.id)),
        lambda: engine.take_vectors(snippets),
    ):
        with pytest.raises(InputError, match="without --workers"):
            refused()
    engine.edit(Edit("rename", first.id, label="Ferries"))
    assert engine.clustering().label(first.id) == "Ferries"
    assert [copies.ids for copies in engine.fold(["s0", "s1", "copy"])] == [("s0", "copy"), ("s1",)]
    assert set(explorer.selection(first.members).snippets) == set(first.members)


def save(path, snippets, ids=True):
    path.write_text(
        "".join(json.dumps({"text": s.text} | ({"id": s.id} if ids else {})) + "\n" for s in snippets)
    )
    return str(path)


def read_by_workers(paths, restart_after=None):
    consumer, batches = ShardedConsumer(sharded(2)), []
    consumer.subscribers.append(batches.append)
    consumer.subscribers.append(lambda _: len(batches) == restart_after and restart(consumer.engine, 0))
    asyncio.run(consumer.run([SharedFiles(FileSource(paths), consumer.engine)]))
    consumer.engine.check_invariants()
    return consumer


@pytest.mark.parametrize("restart_after", [None, 1, 4])
def test_workers_read_each_record_of_their_files_once(tmp_path, restart_after):
    snippets, _ = stream(7000)
    paths = [save(tmp_path / f"{n}.jsonl", snippets[n::3]) for n in range(3)]
    with (tmp_path / "0.jsonl").open("a") as file:
        file.write("{broken\n")
    consumer = read_by_workers(paths, restart_after)
    counts = consumer.reports()[0]["counts"]
    assert (counts["read"], counts["rejected"], counts["duplicates"]) == (7001, 1, 0)
    assert set(consumer.engine.window.slots) == {snippet.id for snippet in snippets}
    assert consumer.lag.count == 7000


def test_ids_repeated_across_files_lose_no_record(tmp_path):
    ferry, storm, train = (Snippet(text, "7") for text in ("ferry fire", "storm warning", "train strike"))
    files = [[ferry], [storm], [ferry], [train], [train]]
    paths = [save(tmp_path / f"{n}.jsonl", each, ids=n < 3) for n, each in enumerate(files)]
    engine = read_by_workers(paths).engine
    texts = {id: engine.snippet(id).text for id in engine.window.slots}
    assert sorted(texts.values()) == ["ferry fire", "storm warning", "train strike", "train strike"]
    assert {"7", "4:1", "5:1"} < texts.keys()
    assert engine.window.counts["duplicates"] == 1


def test_ids_repeated_within_and_across_files_lose_no_record(tmp_path):
    files = [[Snippet(f"ferry {file} {n}", str(n % 400)) for n in range(1200)] for file in range(2)]
    engine = read_by_workers([save(tmp_path / f"{n}.jsonl", each) for n, each in enumerate(files)]).engine
    assert len(engine) == 2400


def test_departures_and_repeats_on_workers():
    snippets = [Snippet("ferry fire at the harbour", str(n)) for n in range(30)]
    consumer, given = ShardedConsumer(sharded(2, window=10)), []
    departures = Departures(consumer.engine.clustering())
    consumer.subscribers.append(lambda applied: given.extend(applied.assignments[0]))
    batches = [*([snippet] for snippet in snippets), [Repeat(*snippets[0])]]
    asyncio.run(consumer.run([ListSource(*map(Batch, batches))]))
    assert list(departures.clusters) == [str(n) for n in range(20)]
    assert all(cluster in departures.labels for (cluster,) in departures.clusters.values())
    assert (given[-1], consumer.engine.window.counts["duplicates"]) == (("0", None, "duplicate"), 1)


def test_a_file_is_published_in_order_as_on_one_process(tmp_path):
    snippets, _ = stream(3000)
    path, published = save(tmp_path / "a.jsonl", snippets + snippets[-50:]), []
    for consumer in (Consumer(Engine(Settings(window=1000))), ShardedConsumer(sharded(3, window=1000))):
        published.append(seen := [])
        consumer.subscribers.append(lambda applied, seen=seen: seen.extend(applied.assignments[0]))
        asyncio.run(consumer.run([FileSource([path])]))
        assert consumer.lag.count == 3050
    assert [(a.id, a.status) for a in published[0]] == [(a.id, a.status) for a in published[1]]
    assert all(assignment.cluster_id for assignment in published[1])


@pytest.mark.parametrize("under_way", [False, True])
def test_no_label_comes_from_a_deleted_snippet(under_way):
    engine, words = sharded(2), ["today", "now", "soon", "again", "twice", "badly", "quickly", "please"]
    named = [Snippet(f"Zebulon Quixley wants refund {word}", word) for word in words]
    for part in (named[:4], named[4:]):
        engine.feed(part)
    others = [[Snippet(f"Wants refund {word}")] * (4 if under_way else 1) for word in ("fast", "here")]
    for part in others:
        engine.submit(part) if under_way else engine.feed(part)
    assert "Quixley" in str(engine.clustering().clusters())
    engine.edit(Edit("delete", snippets=tuple(words)))
    for part in others if under_way else ():
        engine.take(engine.wait(), part)
        assert "Quixley" not in str(engine.clustering().clusters())
    assert engine.clustering().clusters() and "Quixley" not in str(engine.clustering().clusters())
    for snippet in stream(300)[0]:
        engine.feed([snippet])
    engine.check_invariants()


def test_workers_raise_alerts():
    engine, snippets = sharded(2), [*map(Snippet, steady(600)), *(Snippet(**each) for each in ferries(24))]
    for start in range(0, len(snippets), 6):
        engine.feed(snippets[start : start + 6])
    assert [(alert.kind, alert.label[:5]) for alert in engine.alerts.kept] == [("new", "Ferry")]
