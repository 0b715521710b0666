"""A worker may die at any call, and the driver between any two writes."""

import random
import shutil
from datetime import timedelta

import pytest

from streamclust.core.config import Settings
from streamclust.core.engine.bisection import bisect
from streamclust.core.records import Edit, Snippet
from streamclust.derived.explore import Explorer
from streamclust.derived.history import History
from streamclust.derived.themes import Themer
from streamclust.errors import StreamclustError
from streamclust.runtime.feeding import Feeder
from streamclust.runtime.scale import store
from streamclust.runtime.scale.store import SharedStore
from streamclust.runtime.storage.database import Database
from streamclust.runtime.storage.state import load
from tests.runtime.scale.crews import Mortal, fed, homes, restart, sharded, stream
from tests.runtime.scale.test_store import commit, edit, on_disk, opened

WHENS = "before", "during", "after"


def _rows(number, snippets, homes):
    return dict(zip((id for id, _ in snippets), homes, strict=True))


READS = {
    "outlines": lambda engine: {each.id: each.members[0] for each in engine.clustering().outlines()},
    "a page": lambda engine: engine.clustering().members(engine.clustering().listing()[0].item(0), 5),
    "rows": lambda engine: engine.on_shares(_rows),
    "themes": lambda engine: sum(each.size for each in Themer(engine, engine.clustering()).themes()),
    "snippets": lambda engine: list(engine.snippets()),
}


@pytest.mark.parametrize("read", READS)
def test_a_read_gives_the_same_if_a_worker_dies_in_it(read):
    engine, snippets = sharded(2, window=500), stream(1800)[0]
    for call in range(3):
        fed(engine, snippets[600 * call : 600 * call + 600])
        engine.crew.workers.die_in(call)
        found = READS[read](engine)
        engine.crew.workers.doom = None
        assert found == READS[read](engine)


@pytest.mark.parametrize("call", range(6))
def test_a_saved_clusterer_has_its_clusters_if_a_worker_dies_in_the_saving(tmp_path, call):
    engine = fed(sharded(2, window=300), stream(600)[0])
    first, second = engine.clustering().clusters(2)
    engine.edit(Edit("merge", first.id, second.id))
    before = homes(engine)
    engine.window.changed(unknown=True)
    engine.crew.workers.die_in(call)
    store.save(tmp_path, engine, {})
    assert homes(load(tmp_path)[0]) == before


def _edit(rng, engine):
    first, second = rng.sample(engine.clustering().clusters(6), 2)
    chosen = tuple(rng.sample(first.members, 2))
    edits = [
        Edit("merge", first.id, second.id),
        Edit("move", second.id, snippets=chosen),
        Edit("split", first.id, snippets=bisect(engine.clustering(), first)),
        *[Edit("delete", snippets=chosen)] * 2,
    ]
    return rng.choice(edits + [Edit("undo")] * 2 * bool(engine.clustering().edits.steps))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("window", [None, 200, timedelta(seconds=200)])
def test_every_commit_has_each_snippet_once_in_its_cluster(tmp_path, monkeypatch, window, seed):
    if seed % 2:
        monkeypatch.setattr("streamclust.runtime.scale.window._KNOWN_IDS", 0)
        monkeypatch.setattr("streamclust.runtime.storage.shares._SLACK", -300)
    rng, workers, state = random.Random(seed), Mortal(3), tmp_path / "state"
    snippets = [s._replace(text=f"{s.text} x{s.id}x", time=1e9 + s.time) for s in stream(900, 8, seed)[0]]
    usual, saved = Database.commit, {}

    def killed_first(*arguments, **named):
        if saved:
            assert homes(load(state)[0]).items() <= saved.items()
        usual(*arguments, **named)

    monkeypatch.setattr(Database, "commit", killed_first)
    with SharedStore(state, Settings(window=window), workers) as shared:
        engine, explorer = shared.engine, Explorer(shared.engine, shared.engine.clustering())
        commit(shared, snippets[:300])
        for start in range(300, 900, 30):
            workers.die_in(rng.randrange(8), rng.choice(WHENS))
            commit(shared, snippets[start : start + 30])
            made, saved = _edit(rng, engine), homes(engine)
            workers.die_in(rng.randrange(8), rng.choice(WHENS))
            result = edit(shared, *made)
            now, disk = homes(engine), on_disk(state)
            if made.action == "delete":
                assert now == {id: home for id, home in saved.items() if id not in made.snippets}
                assert not any(f"x{id}x".encode() in disk for id in made.snippets)
            elif made.action == "move":
                assert now == saved | dict.fromkeys(made.snippets, result)
            saved, counts, reader = now, engine.counts, load(state)[0]
            assert homes(reader).items() <= now.items()
            assert counts["read"] == start + 30 == len(now) + counts["expired"] + counts["deleted"]
            for each in (engine, reader):
                assert sum(History.of(each).ledger().weights) == start + 30 - counts["deleted"]
            workers.die_in(rng.randrange(8), rng.choice(WHENS))
            id = rng.choice(list(now))
            assert explorer.search(f"x{id}x").snippets[0].id == id
            engine.check_invariants()
        saved = {}


def test_a_worker_that_cannot_be_restored_never_goes_on_empty(tmp_path):
    with pytest.raises(StreamclustError, match=r"any more\. Cannot read"), opened(tmp_path, 2) as shared:
        commit(shared, stream(100)[0])
        shutil.move(tmp_path / "shares", tmp_path / "aside")
        (tmp_path / "shares").mkdir()
        restart(shared.engine, 0)
        with pytest.raises(StreamclustError, match=r"^Cannot read a worker's snippets"):
            Feeder(shared.engine).feed_many([f"ferry {n}" for n in range(10)])
        len(shared.engine)


def test_a_first_ctrl_c_waits_for_the_workers(ctrl_c):
    engine = fed(sharded(2), stream(100)[0])
    workers, usual = engine.crew.workers, Mortal.get

    def interrupted(*arguments):
        del workers.get
        ctrl_c()
        return usual(workers, *arguments)

    workers.get = interrupted
    with pytest.raises(KeyboardInterrupt):
        engine.feed_one(Snippet("ferry", "one"))
    workers.get = interrupted
    with pytest.raises(KeyboardInterrupt):
        engine.edit(Edit("delete", snippets=("s1",)))
    assert len(engine) == 100 and "one" in engine.ids
    engine.check_invariants()


def test_a_smaller_window_holds_from_the_opening_on(tmp_path):
    with opened(tmp_path, 2) as shared:
        commit(shared, [each._replace(time=1e9 + each.time) for each in stream(300)[0]])
    with opened(tmp_path, 2, window=100) as shared:
        assert (len(shared.engine), shared.engine.counts["expired"]) == (100, 200)
    assert sum(History.of(load(tmp_path)[0]).ledger().weights) == 300
