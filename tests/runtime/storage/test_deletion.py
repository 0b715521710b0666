"""Once a deletion is answered, no label and no file of the state holds the text."""

import asyncio
import random
import re
import shutil
import sqlite3
import threading
from contextlib import closing, suppress
from datetime import timedelta

import numpy as np
import pytest

from streamclust import Clusterer, InputError
from streamclust.core.config import Settings
from streamclust.core.engine import snapshot
from streamclust.core.online import ALGORITHMS
from streamclust.core.records import Edit, Snippet
from streamclust.core.text.markup import plain
from streamclust.derived.history import History
from streamclust.runtime.consumer import Consumer
from streamclust.runtime.storage import aside, cache
from streamclust.runtime.storage import state as storage
from streamclust.runtime.storage.database import Database
from streamclust.runtime.storage.state import Store
from streamclust.sources.protocol import Batch

SECRET = re.compile(rb"zebulon|quixl", re.IGNORECASE)


def leaks(directory):
    found = []
    for path in directory.iterdir():
        with suppress(FileNotFoundError):  # A running state drops old caches on another thread.
            if SECRET.search(path.read_bytes()):
                found.append(path.name)
    return found


def phrases_of(clusterer):
    found = ((c.id, phrase) for c in clusterer.clusters() for phrase in (*c.label.split(", "), *c.phrases))
    return [phrase for id, phrase in found if phrase != f"Topic {id}"]


def feed(state, snippets):
    state.commit(snippets, state.engine.feed(snippets), {})


def delete(state, *ids):
    state.engine.edit(Edit("delete", snippets=ids))
    state.commit_edit()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("algorithm", [*ALGORITHMS, "kmeans"])
def test_every_phrase_is_in_a_snippet_that_is_left(algorithm, seed, recordings):
    dice, clusterer = random.Random(seed), Clusterer(algorithm)
    texts = dict(enumerate(row["text"] for row in recordings["news"] + recordings["tickets"]))
    clusterer.add_many({"id": id, "text": text} for id, text in texts.items())
    for _ in range(25):
        phrase = dice.choice(phrases_of(clusterer)).lower()
        holders = [id for id, text in texts.items() if phrase in text.lower()][:12]
        clusterer.delete(holders)
        texts = {id: text for id, text in texts.items() if id not in holders}
        left = " ".join(plain("\n".join(texts.values())).lower().split())
        assert [phrase for phrase in phrases_of(clusterer) if phrase.lower() not in left] == []
    clusterer.check_invariants()


def test_a_label_goes_with_snippets_that_have_since_left_its_cluster():
    clusterer = Clusterer()
    clusterer.add_many([f"Zebulon Quixley wants refund {word}" for word in ("today", "now", "soon")])
    clusterer.add_many(["Piano tuning", "Piano tuning fork"])
    clusterer.engine.clustering().algorithm.board.counters["patience"] = np.inf
    clusterer.add_many(["Wants refund", "Wants refund badly"])
    for id in (1, 2, 3):
        clusterer.move(id, clusterer.cluster_of(4))
    assert any("Quixley" in cluster.label for cluster in clusterer.clusters() if "6" in cluster.members)
    clusterer.delete([1, 2, 3])
    assert {cluster.label for cluster in clusterer.clusters()} == {"Wants refund", "Piano tuning"}


def test_many_are_deleted_together_or_not_at_all():
    clusterer = Clusterer()
    clusterer.add_many(["Roof leak", "Roof leak again", "Piano tuning"])
    with pytest.raises(InputError, match="'9'"):
        clusterer.delete([1, 9])
    assert len(clusterer) == 3
    clusterer.delete(id for id in (1, "3", 1))
    assert clusterer.report()["unclustered"] == ["2"]


@pytest.mark.parametrize("stemmer", ["light", "snowball", "ngrams"])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_save_after_a_deletion_leaves_no_trace(tmp_path, stream, algorithm, stemmer):
    clusterer = Clusterer(algorithm, stemmer=stemmer)
    clusterer.add_many(stream[:100])
    clusterer.add("Zebulon Quixley complains", id="x", url="https://example.org/quixley")
    clusterer.add("Zebulon Quixley complains again. " * 2000, id="y", fields={"name": "Zebulon"})
    clusterer.add("He complains", id="z")
    clusterer.save(tmp_path)
    assert len(leaks(tmp_path)) == 2
    clusterer.delete(["x", "y"])
    clusterer.save(tmp_path)
    assert leaks(tmp_path) == []
    assert Clusterer.load(tmp_path).report() == clusterer.report()


def test_the_vector_of_a_deleted_snippet_goes_too():
    clusterer, vectors = Clusterer(), np.random.default_rng(0).normal(size=(3, 16))
    for text, vector in zip(["Roof leak", "Roof leak again", "Piano tuning"], vectors, strict=True):
        clusterer.add(text, vector=vector)
    engine = clusterer.engine
    traces = (
        clusterer.snippet(3).vector,
        engine.clustering().algorithm.topics.meaning.parts.rows[48:64].tobytes(),
    )

    def held():
        arrays = b"".join(snapshot.Snapshot(engine).arrays())
        return [trace in arrays for trace in traces]

    assert held() == [True, True]
    clusterer.delete(3)
    assert held() == [False, False]


@pytest.mark.parametrize("window", [None, 150, timedelta(hours=3)])
def test_a_running_state_holds_no_version_of_a_deleted_snippet(tmp_path, stream, window, monkeypatch, caplog):
    monkeypatch.setattr(storage, "CHECKPOINT_EVERY", 50)
    settings, dice = Settings(algorithms=("hybrid", "stc"), window=window), random.Random(0)
    for start in range(0, 480, 80):
        with suppress(KeyboardInterrupt), Store(tmp_path, settings) as state:
            for at in range(start, start + 80, 10):
                secret = Snippet(
                    f"Zebulon Quixley, version {at}. " * dice.choice([1, 400]), dice.choice("xy")
                )
                feed(state, [*stream[at : at + 5], secret, *stream[at + 5 : at + 10]])
            assert leaks(tmp_path)
            delete(state, *state.engine.window.slots.keys() & {"x", "y"})
            assert leaks(tmp_path) == []
            raise KeyboardInterrupt
        loaded, _ = storage.load(tmp_path)
        assert [c.report() for c in loaded.clusterings] == [c.report() for c in state.engine.clusterings]
    assert "rebuilding" not in caplog.text


@pytest.mark.parametrize("window", [None, 120])
@pytest.mark.parametrize("seed", range(4))
def test_no_deletion_among_many_small_rows_leaves_a_copy(tmp_path, window, seed, monkeypatch):
    monkeypatch.setattr(storage, "CHECKPOINT_EVERY", 150)
    dice, texts = random.Random(seed), {}
    with Store(tmp_path, Settings(window=window)) as state:
        for _ in range(40):
            for _ in range(dice.randrange(12)):
                ids = [dice.randbytes(6).hex() for _ in range(dice.choice([1, 1, 1, 5]))]
                texts |= {id: f"Ferry w{id}z " * dice.choice([1, 3, 20, 400]) for id in ids}
                feed(state, [Snippet(texts[id], id) for id in ids])
            delete(state, *dice.sample(list(state.engine.ids), min(len(state.engine), 2)))
            data = b"".join(path.read_bytes() for path in tmp_path.iterdir())
            assert {id.decode() for id in re.findall(rb"w(\w{12})z", data)} & texts.keys() == state.engine.ids


def test_a_deletion_rewrites_little(tmp_path, stream, caplog):
    def blocks():
        files = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
        return {
            (name, at, data[at : at + 4096])
            for name, data in files.items()
            for at in range(0, len(data), 4096)
        }

    with suppress(KeyboardInterrupt), Store(tmp_path, Settings()) as state:
        for lap in range(40):
            feed(
                state,
                [s._replace(id=f"{lap}.{n}", text=f"{s.text} w{lap}x{n}") for n, s in enumerate(stream)],
            )
        delete(state, "0.0")
        before, statements = blocks(), []
        state._database._sql.set_trace_callback(statements.append)
        delete(state, "3.7")
        assert len(blocks() - before) < len(before) / 10 and "VACUUM" not in statements
        raise KeyboardInterrupt
    assert storage.load(tmp_path)[0].clustering().report() == state.engine.clustering().report()
    assert "rebuilding" not in caplog.text


def test_a_crash_before_a_deletion_is_committed_leaves_the_cache_sound(tmp_path, stream, monkeypatch, caplog):
    with Store(tmp_path, Settings()) as state:
        feed(state, stream[:100])
    before = state.engine.clustering().report()
    with monkeypatch.context() as patch, suppress(ZeroDivisionError), Store(tmp_path, Settings()) as state:
        patch.setattr(Database, "commit", lambda *_, **__: 1 / 0)
        delete(state, next(iter(state.engine.ids)))
    assert storage.load(tmp_path)[0].clustering().report() == before and "rebuilding" not in caplog.text


def test_deleting_nothing_erases_what_has_expired(tmp_path):
    with Store(tmp_path, Settings(window=2)) as state:
        feed(state, [Snippet("Zebulon Quixley"), Snippet("Roof leak"), Snippet("Piano tuning")])
        delete(state)
        assert leaks(tmp_path) == []


@pytest.mark.parametrize(("owner", "step"), [(Database, "overwrite"), (Database, "scrub"), (cache, "scrub")])
def test_a_deletion_that_a_crash_cut_short_is_finished_on_opening(tmp_path, monkeypatch, owner, step):
    def crash(*_):
        raise KeyboardInterrupt

    with Store(tmp_path, Settings()) as state:
        feed(state, [Snippet("Zebulon Quixley " * 2000, "x"), Snippet("Roof leak")])
    with monkeypatch.context() as patch, suppress(KeyboardInterrupt), Store(tmp_path, Settings()) as state:
        patch.setattr(owner, step, crash)
        delete(state, "x")
    assert leaks(tmp_path)
    with Store(tmp_path, Settings()) as state:
        assert leaks(tmp_path) == [] and len(state.engine) == 1


def held_at(monkeypatch, owner, step):
    """Make the writing thread wait before a step. Return the events of its getting there and going on."""
    reached, released, real = threading.Event(), threading.Event(), getattr(owner, step)

    def waiting(*arguments):
        reached.set()
        assert released.wait(60)
        return real(*arguments)

    monkeypatch.setattr(owner, step, waiting)
    return reached, released


def seen(engine):
    return engine.clustering().report(), dict(engine.counts), History.of(engine).ledger().totals(0, 1e12)


@pytest.mark.parametrize(
    ("owner", "step"),
    [
        (cache, "patch"),
        (Database, "overwrite"),
        (Database, "scrub"),
        (cache, "scrub"),
        (Database, "take_in_aside"),
    ],
)
def test_batches_go_on_during_a_deletion_and_a_crash_loses_none(
    tmp_path, stream, monkeypatch, caplog, owner, step
):
    monkeypatch.setattr(storage, "CHECKPOINT_EVERY", 50)
    directory, settings = tmp_path / "state", Settings(window=120)
    with Store(directory, settings) as state:
        for at in range(0, 200, 20):
            feed(state, stream[at : at + 20])
        feed(state, [Snippet("Zebulon Quixley " * 2000, "x"), Snippet("Zebulon Quixley again", "y")])
        reached, released = held_at(monkeypatch, owner, step)
        steps = state.deleting(lambda: state.engine.edit(Edit("delete", snippets=("x", "y"))))
        next(steps).result()
        erasure = next(steps)
        try:
            assert reached.wait(60)
            for at in range(200, 300, 10):
                batch = stream[at : at + 10]
                state.commit(batch, state.engine.feed(batch), {"feed": at})
            crashed, expected = shutil.copytree(directory, tmp_path / "crashed"), seen(state.engine)
            assert seen(storage.load(directory)[0]) == expected
        finally:
            released.set()
        erasure.result()
        assert leaks(directory) == []
        feed(state, stream[300:310])
        assert list(steps) == [] and not (directory / aside.FILE).exists()
        assert seen(storage.load(directory)[0]) == seen(state.engine)
    with (crashed / aside.FILE).open("ab") as file:
        file.write((crashed / aside.FILE).read_bytes()[:40])  # A commit that was cut short.
    for _ in range(2):
        with Store(crashed, settings) as state:
            assert seen(state.engine) == expected and state.cursors == {"feed": 290} and leaks(crashed) == []
    assert "rebuilding" not in caplog.text


def test_a_deletion_that_is_made_again_on_opening_clears_the_labels_of_expired_snippets(
    tmp_path, monkeypatch
):
    with (
        monkeypatch.context() as patch,
        suppress(ZeroDivisionError),
        Store(tmp_path, Settings(window=4)) as state,
    ):
        state.engine.clustering().algorithm.board.counters["patience"] = np.inf
        texts = ["Zebulon Quixley wants refund"] * 2 + ["Wants refund", "Wants refund badly", "Piano", "Roof"]
        for n, text in enumerate(texts):
            feed(state, [Snippet(text, str(n), time=1.7e9 + n)])
        state._begin_checkpoint()
        state._finish_checkpoint()
        assert "Quixley" in state.engine.clustering().clusters()[0].label
        patch.setattr(cache, "patch", lambda *_: 1 / 0)
        delete(state, "0", "1")
    with Store(tmp_path, Settings(window=4)) as state:
        assert state.engine.clustering().clusters()[0].label == "Wants refund" and leaks(tmp_path) == []


def test_a_deletion_that_overtakes_each_checkpoint_keeps_the_log_short(tmp_path, stream, monkeypatch):
    monkeypatch.setattr(storage, "CHECKPOINT_EVERY", 20)
    with Store(tmp_path, Settings(window=40)) as state:
        for at in range(0, 360, 30):
            feed(state, stream[at : at + 30])
            delete(state)
        assert len(list(state._database.log())) <= 4
        assert seen(storage.load(tmp_path)[0]) == seen(state.engine)


def test_the_consumer_takes_arrivals_until_a_deletion_is_answered(tmp_path, monkeypatch):
    class Later:
        name = "later"

        async def batches(self, cursor):
            yield Batch([Snippet("Roof leak", "y")], [])

    async def run(consumer):
        with pytest.raises(InputError):
            await consumer.delete(lambda: consumer.engine.edit(Edit("delete", snippets=("unknown",))))
        deletion = asyncio.create_task(
            consumer.delete(lambda: consumer.engine.edit(Edit("delete", snippets=("x",))))
        )
        try:
            assert await asyncio.to_thread(reached.wait, 60)
            await consumer.run([Later()])
            assert list(storage.load(tmp_path)[0].ids) == ["y"] and not deletion.done()
        finally:
            released.set()
        await deletion
        assert leaks(tmp_path) == []

    with Store(tmp_path, Settings()) as state:
        feed(state, [Snippet("Zebulon Quixley", "x")])
        reached, released = held_at(monkeypatch, Database, "scrub")
        asyncio.run(run(Consumer(state.engine, state=state)))


def test_a_crashed_span_of_format_1_opens_whole_and_loses_what_was_deleted(tmp_path, request):
    """Its model-written snippets include two that came days late, one before an edit and one after."""
    directory = shutil.copytree(request.path.parent / "samples" / "span-1", tmp_path / "state")
    assert leaks(directory)
    for _ in range(2):
        with Store(directory, Settings(window=timedelta(hours=6))) as state:
            clusters = {c.id: c.members for c in state.engine.clustering().clusters()}
            assert clusters == {1: ("c", "late", "e"), 2: ("b", "d", "later")}
            assert state.engine.clustering().label(2) == "Garden" and leaks(directory) == []
    with closing(sqlite3.connect(directory / "state.sqlite")) as sql:
        assert sql.execute("PRAGMA user_version").fetchone() == (2,)
    state.engine.feed([Snippet("Piano tuning", "f", time=1_700_000_000 + 8 * 3600)])
    assert list(state.engine.window.slots) == ["b", "c", "d", "e", "f"]
