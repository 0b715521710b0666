"""What holds for the readers of every engine: incremental, batch and sharded."""

import random
from contextlib import nullcontext

import pytest

from streamclust.core.config import Settings
from streamclust.core.engine import Engine
from streamclust.core.online import ALGORITHMS
from streamclust.core.records import Edit, Snippet
from streamclust.derived.events import Watcher
from streamclust.derived.explore import Explorer
from streamclust.derived.history import History
from streamclust.errors import InputError, NotFound
from streamclust.runtime.scale.engine import ShardedEngine
from streamclust.runtime.scale.local import LocalWorkers
from tests.doubles import Mirror

WINDOW = 150


@pytest.fixture(params=[*ALGORITHMS, "kmeans", "lingo", "sharded"])
def new_engine(request):
    if request.param != "sharded":
        return lambda: Engine(Settings((request.param,), window=WINDOW))
    settings = Settings(window=WINDOW)
    return lambda: ShardedEngine(settings, LocalWorkers(3))


@pytest.fixture(scope="module")
def batches(recordings):
    dice, rows = random.Random(0), recordings["news"] + recordings["tickets"]
    snippets = [Snippet(row["text"], str(n), row["title"]) for n, row in enumerate(rows)]
    for at in dice.sample(range(20, len(snippets)), 30):
        snippets[at] = dice.choice(
            [snippets[at - 7], snippets[at]._replace(id=str(at - 7)), Snippet("of the")]
        )
    return [snippets[at : at + 20] for at in range(0, len(snippets), 20)]


@pytest.fixture
def engine(new_engine, batches):
    engine = new_engine()
    for batch in batches[:-1]:
        engine.feed(batch)
    return engine


def paged(clustering, cluster_id, **order):
    ids, after = [], None
    while (page := clustering.members(cluster_id, 3, after=after, **order)).ids:
        ids, after = ids + page.ids, page.orders[-1]
    assert page.total == len(ids)
    return ids


def test_pages_reach_every_snippet_and_agree_with_the_counts(engine):
    clustering = engine.clustering()
    clusters, counts = clustering.clusters(), clustering.counts()
    assert [c for at in range(0, len(clusters), 4) for c in clustering.clusters(4, offset=at)] == clusters
    for cluster in clusters:
        assert paged(clustering, cluster.id) == list(cluster.members)
        assert paged(clustering, cluster.id, newest_first=True) == list(cluster.members[::-1])
        assert (clustering.cluster(cluster.id), clustering.label(cluster.id)) == (cluster, cluster.label)
        assert cluster.id in clustering.labelled(cluster.label.casefold().split())
    held, alone = {id for cluster in clusters for id in cluster.members}, paged(clustering, None)
    assert alone == [id for id in engine.ids if id not in held] and alone and held
    assert (counts["clustered"], counts["unclustered"]) == (len(held), len(alone))
    assert sum(counts.values()) == 2 * engine.counts["read"]
    assert list(engine.snippets()) == [(id, engine.snippet(id)) for id in engine.ids]
    assert engine.orders(engine.ids) == sorted(set(engine.orders(engine.ids)))


def test_arrivals_do_not_shift_a_later_page(engine):
    clustering = engine.clustering()
    engine.edit(Edit("delete", snippets=tuple(engine.ids)[:10]))
    engine.feed([Snippet("of the", id) for id in "abcd"])
    first = clustering.members(None, 2, newest_first=True)
    engine.feed([Snippet("of the", id) for id in "ef"])
    assert first.ids + clustering.members(None, 2, after=first.orders[-1], newest_first=True).ids == list(
        "dcba"
    )


def test_what_is_not_there_is_not_found(engine):
    clustering = engine.clustering()
    for read, key in ((engine.snippet, "none"), (clustering.cluster_of, "none"), (clustering.members, 10**6)):
        with pytest.raises(NotFound):
            read(key)
    assert clustering.cluster(10**6) is None


def test_it_does_what_it_declares_and_refuses_the_rest(engine):
    clustering = engine.clustering()
    abilities, (first, second, *_) = clustering.abilities, clustering.clusters()

    def only_if(able):
        return nullcontext() if able else pytest.raises(InputError, match="cannot")

    if abilities.disjoint:
        assert sum(cluster.size for cluster in clustering.clusters()) == clustering.counts()["clustered"]
    assert clustering.explain(first.typical[0]).words
    assert Explorer(engine, clustering).search(first.label).clusters
    with only_if(abilities.incremental):
        engine.edit(Edit("rename", first.id, label="Mine"))
        assert clustering.label(first.id) == "Mine"
    with only_if(abilities.regroups):
        kept = engine.edit(Edit("merge", first.id, second.id))
        assert clustering.members(kept).total == first.size + second.size
    engine.edit(Edit("delete", snippets=first.members))
    assert engine.ids.isdisjoint(first.members)
    engine.check_invariants()


def test_reading_and_following_change_nothing(new_engine, batches):
    watched, quiet, mirror = new_engine(), new_engine(), Mirror()
    watcher = Watcher(watched.clustering())
    for batch in batches:
        assert watched.feed(batch) == quiet.feed(batch)
        mirror.apply(event.as_dict() for event in watcher.poll())
        assert mirror.clusters() == watched.clustering().clusters()
    assert watched.clustering().report() == quiet.clustering().report()


def test_the_log_accounts_for_the_window_and_its_clusters(engine, batches):
    clustering, log = engine.clustering(), []
    abilities = clustering.abilities
    homes = dict(zip(engine.ids, clustering.homes(), strict=True))
    before = len(engine) - engine.counts["read"] + engine.counts["duplicates"]
    clustering.follow(log.extend)
    for batch in batches:
        engine.feed(batch)
    engine.edit(deletion := Edit("delete", snippets=tuple(engine.ids)[-5:]))
    assert (log[-1].kind, log[-1].edit) == ("deleted", deletion)
    clustering.catch_up()
    if not abilities.incremental:
        assert len(log) == 1
        return
    gone = before + engine.counts["read"] - engine.counts["duplicates"] - len(engine)
    assert sum(change.kind == "left" for change in log) == gone
    if abilities.disjoint:
        for change in log:
            if change.snippet:
                assert (homes.pop(change.snippet, None) or 0) == change.source
                homes[change.snippet] = change.target or None
        now = dict(zip(engine.ids, clustering.homes(), strict=True))
        assert {id: home for id, home in homes.items() if home} == {
            id: home for id, home in now.items() if home
        }


def test_history_counts_each_snippet_once(new_engine, batches):
    engine = new_engine()
    history = History.of(engine).keep()
    for batch in batches:
        engine.feed([snippet._replace(time=1e9) for snippet in batch])
    ledger = history.ledger()
    assert ledger.unrecorded == (0 if engine.incremental else engine.counts["expired"])
    assert sum(ledger.totals(0, 2e9).values()) + ledger.unrecorded == WINDOW + engine.counts["expired"]
