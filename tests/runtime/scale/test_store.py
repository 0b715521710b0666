"""States whose snippets are with workers."""

import json
import shutil

import pytest

from streamclust import Clusterer
from streamclust.cli import main
from streamclust.core.config import Settings
from streamclust.core.records import Edit, Snippet
from streamclust.derived.history import History
from streamclust.errors import InputError, StreamclustError
from streamclust.runtime.scale.local import LocalWorkers
from streamclust.runtime.scale.store import SharedStore
from streamclust.runtime.storage.state import Store, load
from tests.bursts import ferries, steady
from tests.runtime.scale.crews import homes, restart, stream, without_ray


def opened(path, workers, **settings):
    settings = Settings(**settings)
    return SharedStore(path, settings, LocalWorkers(workers)) if workers else Store(path, settings)


def commit(store, snippets, step=100):
    for at in range(0, len(snippets), step):
        part = snippets[at : at + step]
        store.commit(part, store.engine.feed(part), {"source": part[-1].id})


def edit(store, *values, **named):
    result = store.engine.edit(Edit(*values, **named))
    store.commit_edit()
    return result


def everything(engine):
    clustering = engine.clustering()
    return list(engine.snippets()), homes(engine), clustering.counts(), dict(clustering.names)


def on_disk(path):
    return b"".join(each.read_bytes() for each in path.rglob("*") if each.is_file())


@pytest.mark.parametrize("counts", [(2, 2, 5, 0), (0, 3, 1, 2)])
def test_snippets_cluster_ids_and_edits_stay_through_kills_and_other_numbers_of_workers(tmp_path, counts):
    snippets, earlier, pinned, most = stream(400 * len(counts))[0], None, {}, 0
    for run, workers in enumerate(counts):
        with opened(tmp_path / str(run), workers) as store:
            engine = store.engine
            if earlier:
                assert everything(engine) == earlier
                assert (
                    store.cursors == {"source": f"s{400 * run - 1}"} and engine.clustering().last_id >= most
                )
            commit(store, snippets[400 * run : 400 * run + 300])
            first, second, *_, last = engine.clustering().clusters(8)
            edit(store, "rename", first.id, label=f"Name {run}")
            edit(store, "move", last.id, snippets=second.members[-2:])
            pinned |= dict.fromkeys(second.members[-2:], last.id)
            if workers:
                restart(engine, 0)
            commit(store, snippets[400 * run + 300 : 400 * run + 400])
            assert pinned.items() <= homes(engine).items()
            engine.check_invariants()
            earlier, most = everything(engine), engine.clustering().last_id
            assert everything(load(tmp_path / str(run))[0]) == earlier, "a reader needs no workers"
            given = engine.feed(late := [Snippet("It is committed too late", "lost")])
            shutil.copytree(tmp_path / str(run), tmp_path / str(run + 1))  # as a kill leaves it
            store.commit(late, given, {})
    with opened(tmp_path / str(len(counts)), 2) as store:
        edit(store, "undo")
        assert {homes(store.engine)[id] for id in second.members[-2:]} == {second.id}


def test_the_files_stay_small_beside_a_window_and_the_history_counts_every_snippet(tmp_path, monkeypatch):
    for module in ("storage.shares", "scale.store"):
        monkeypatch.setattr(f"streamclust.runtime.{module}._SLACK", 50)
    snippets, sizes = [each._replace(time=1e9 + at) for at, each in enumerate(stream(4000)[0])], []
    for run, workers in enumerate((2, 3, 3, 2)):
        with opened(tmp_path, workers, window=200) as store:
            commit(store, snippets[1000 * run : 1000 * run + 1000], 50)
            assert len(store.engine) == 200
            assert sum(History.of(store.engine).ledger().totals(0, 2e9).values()) == 1000 * run + 1000
        sizes.append(len(on_disk(tmp_path / "shares")))
        assert len(list((tmp_path / "shares").iterdir())) == workers
    assert max(sizes) < 5 * 200 * 120


def test_a_deletion_leaves_no_trace_of_what_has_left(tmp_path):
    secret = [
        Snippet(f"Zebulon Quixley wants refund {word}", word) for word in ("now", "soon", "again", "twice")
    ]
    with opened(tmp_path, 2) as store:
        commit(store, [*secret, Snippet("Aurelio Vantongeren", "old"), *stream(200)[0]])
        commit(store, [Snippet("A new version", "old")])
        edit(store, "mute", store.engine.clustering().clusters()[0].id)
        assert b"Quixley" in on_disk(tmp_path)
        edit(store, "delete", snippets=tuple(each.id for each in secret))
        assert b"uixley" not in on_disk(tmp_path) and b"antongeren" not in on_disk(tmp_path)


def test_alerts_and_their_readers_places_are_kept(tmp_path):
    snippets = [*map(Snippet, steady(600)), *(Snippet(**each) for each in ferries(24))]
    with opened(tmp_path, 2) as store:
        commit(store, snippets, 6)
        (alert,) = store.engine.alerts.take("reader")
    with opened(tmp_path, 3) as store:
        assert list(store.engine.alerts.kept) == [alert] and not store.engine.alerts.take("reader")


@pytest.mark.parametrize("harm", ["flip", "cut", "remove"])
def test_a_damaged_share_is_named_and_nothing_is_changed(tmp_path, harm):
    with opened(tmp_path, 2) as store:
        commit(store, stream(200)[0])
    share = next((tmp_path / "shares").iterdir())
    data = share.read_bytes()
    share.write_bytes(data[:-9] if harm == "cut" else data[:99] + bytes([data[99] ^ 1]) + data[100:])
    if harm == "remove":
        share.unlink()
    for workers in (2, 3, 0):
        with pytest.raises(InputError, match=share.name):
            opened(tmp_path, workers)
    share.write_bytes(data)
    with opened(tmp_path, 2) as store:
        assert len(store.engine) == 200


def test_other_settings_and_fixed_topics_are_refused(tmp_path):
    with opened(tmp_path, 2) as store:
        commit(store, stream(50)[0])
    with pytest.raises(InputError, match=r"granularity was 1.*without workers"):
        opened(tmp_path, 2, granularity=2)
    with Store(tmp_path, Settings(), fixed_topics=True):
        pass
    with pytest.raises(InputError, match="cannot keep topics fixed"):
        opened(tmp_path, 2)


def test_a_clusterer_on_workers(tmp_path, monkeypatch, capsys):
    without_ray(monkeypatch)
    rows = [{"text": each.text, "time": 1e9 + at * 600} for at, each in enumerate(stream(1500)[0])]
    with Clusterer(workers=3) as clusterer:
        assert [each.id for each in clusterer.add_many(rows)] == [str(n) for n in range(1, 1501)]
        top = clusterer.clusters()[0]
        assert clusterer.add(clusterer.snippet(top.typical[0]).text).cluster_id == top.id
        assert clusterer.search(top.label).clusters[0].id == top.id
        assert clusterer.themes() and clusterer.digest().topics and clusterer.events()
        assert top.label in repr(clusterer) and top.label in clusterer._repr_html_()
        clusterer.rename(top.id, "Mine")
        clusterer.save(tmp_path)
        before = homes(clusterer.engine)
        with pytest.raises(InputError, match="save and load"):
            clusterer.__getstate__()
    saved = on_disk(tmp_path / "shares")
    for workers in (2, None):
        with Clusterer.load(tmp_path, workers=workers) as loaded:
            assert homes(loaded.engine) == before and "Mine" in [each.label for each in loaded.clusters(3)]
            loaded.add("One more")
    assert on_disk(tmp_path / "shares") == saved
    assert main(["digest", "--state", str(tmp_path), "--since", "2001-01-01", "-f", "json"]) == 0
    assert sum(each["count"] for each in json.loads(capsys.readouterr().out)["topics"]) > 1400


def test_a_share_that_cannot_be_written_is_an_error_that_loses_nothing(tmp_path):
    with pytest.raises(StreamclustError, match="cannot save its snippets"), opened(tmp_path, 2) as store:
        commit(store, stream(100)[0])
        shutil.move(tmp_path / "shares", tmp_path / "aside")
        commit(store, [Snippet("ferry", "late")])
    shutil.move(tmp_path / "aside", tmp_path / "shares")
    assert len(load(tmp_path)[0]) == 100
