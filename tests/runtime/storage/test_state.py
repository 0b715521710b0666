import random
import resource
import shutil
import sqlite3
from contextlib import closing, suppress
from datetime import timedelta

import pytest

from streamclust.core.config import Settings
from streamclust.core.engine import Engine, snapshot
from streamclust.core.online import ALGORITHMS
from streamclust.core.records import Edit, Snippet
from streamclust.errors import InputError, StreamclustError
from streamclust.runtime.storage import state as storage
from streamclust.runtime.storage.state import Store

WINDOWS = [None, 120, timedelta(hours=2)]


@pytest.fixture(autouse=True)
def frequent_checkpoints(monkeypatch):
    monkeypatch.setattr(storage, "CHECKPOINT_EVERY", 50)


def feed(state, snippets, size=7):
    given = []
    for start in range(0, len(snippets), size):
        batch = snippets[start : start + size]
        assignments = state.engine.feed(batch)
        state.commit(batch, assignments, {"list": state.cursors.get("list", 0) + len(batch)})
        given += assignments[0]
    return given


def session(directory, settings, snippets, *, crash=False):
    with suppress(KeyboardInterrupt), Store(directory, settings) as state:
        given = feed(state, snippets)
        if crash:
            raise KeyboardInterrupt
    return state.engine, given


def reports(engine):
    return [clustering.report() for clustering in engine.clusterings]


def contents(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def tamper(directory, statement):
    with closing(sqlite3.connect(directory / "state.sqlite")) as sql, sql:
        sql.execute(statement)


@pytest.mark.parametrize("window", WINDOWS)
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_restarts_and_crashes_change_nothing(tmp_path, stream, algorithm, window, caplog):
    settings = Settings(algorithms=(algorithm,), window=window, query="storm")
    unbroken, given = Engine(settings), []
    for n, start in enumerate(range(0, len(stream), 101)):
        engine, assignments = session(tmp_path, settings, stream[start : start + 101], crash=n % 3 > 0)
        given += assignments
    assert given == unbroken.feed(stream)[0]
    assert reports(engine) == reports(unbroken)
    assert storage.load(tmp_path)[1] == {"list": len(stream)}
    assert "rebuilding" not in caplog.text
    engine.check_invariants()


@pytest.mark.parametrize("window", WINDOWS)
@pytest.mark.parametrize("harm", ["missing", "damaged", "other code"])
def test_without_its_cache_a_state_keeps_the_clusters(tmp_path, stream, harm, window, monkeypatch, caplog):
    settings = Settings(algorithms=tuple(ALGORITHMS), window=window)
    before, _ = session(tmp_path, settings, stream[:502])
    (cache,) = tmp_path.glob("*.cache")
    if harm == "missing":
        cache.unlink()
    elif harm == "damaged":
        cache.write_bytes(cache.read_bytes()[:-1] + b"\x7f")
    else:
        monkeypatch.setattr(snapshot, "code_of", lambda _: "other")
    with Store(tmp_path, settings) as state:
        after = state.engine
        assert list(after.window.slots) == list(before.window.slots)
        for old, new in zip(before.clusterings, after.clusterings, strict=True):
            assert new.last_id >= old.last_id
            assert new.name == "stc" or new.homes() == old.homes()
        feed(state, stream[502:])
    before.feed(stream[502:])
    assert after.window.counts == before.window.counts
    after.check_invariants()
    assert reports(storage.load(tmp_path)[0]) == reports(after)
    assert caplog.text.count("rebuilding") == 1


def some_edit(engine, dice):
    one, other = dice.sample(engine.clustering().clusters(), 2)
    action = dice.choice(["rename", "mute", "merge", "split", "move", "rename", "move", "delete"])
    snippets = (other if action == "move" else one).members[:1]
    return Edit(action, one.id, other.id, snippets, f"Name {dice.random()}")


@pytest.mark.parametrize("window", WINDOWS)
def test_edits_outlive_a_crash_with_the_cache_or_without(tmp_path, stream, window, caplog, monkeypatch):
    monkeypatch.setattr(storage, "MOST_EDITS", 4)
    settings, dice, kept = Settings(window=window), random.Random(0), tmp_path / "kept"
    unbroken, _ = session(kept, settings, stream[:300])
    for turn, start in enumerate(range(300, 500, 20)):
        with suppress(KeyboardInterrupt), Store(kept, settings) as state:
            for part in (stream[start : start + 20], [], []):
                feed(state, part)
                unbroken.feed(part)
                edit = some_edit(unbroken, dice)
                assert state.engine.edit(edit) == unbroken.edit(edit)
                state.commit_edit()
            if turn % 4:
                raise KeyboardInterrupt
        caplog.clear()
        assert reports(storage.load(kept)[0]) == reports(unbroken) and not caplog.text
        bare = shutil.copytree(kept, tmp_path / str(turn), ignore=shutil.ignore_patterns("*.cache"))
        rebuilt = storage.load(bare)[0]
        assert rebuilt.clustering().homes() == unbroken.clustering().homes()
        assert rebuilt.annotations() == unbroken.annotations()


def test_a_rebuild_after_a_crash_keeps_the_ids_that_were_given(tmp_path, stream):
    session(tmp_path, Settings(), stream[:300])
    _, given = session(tmp_path, Settings(), stream[300:340], crash=True)
    next(tmp_path.glob("*.cache")).unlink()
    clustering = storage.load(tmp_path)[0].clusterings[0]
    latest = {id: cluster for id, cluster, status in given if status != "duplicate"}
    assert {id: clustering.home_id(id) for id in latest} == latest


def test_the_state_stops_growing_once_the_window_is_full(tmp_path, stream):
    sizes = []
    for lap in range(6):
        session(tmp_path, Settings(window=200), [s._replace(id=f"{lap}.{n}") for n, s in enumerate(stream)])
        sizes.append(sum(map(len, contents(tmp_path).values())))
    assert max(sizes[2:]) < 1.1 * sizes[1]


def test_duplicates_take_no_room(tmp_path):
    session(tmp_path, Settings(), [Snippet("ferry " * 500, "a")] * 500)
    assert (tmp_path / "state.sqlite").stat().st_size < 50_000
    assert storage.load(tmp_path)[0].window.counts["duplicates"] == 499


def test_a_second_opening_is_refused_until_the_first_ends(tmp_path):
    for _ in range(2):
        with Store(tmp_path, Settings()), pytest.raises(StreamclustError, match="in use by another process"):
            Store(tmp_path, Settings())


def test_a_changed_setting_is_named(tmp_path, caplog):
    session(tmp_path, Settings(query="jaguar", window=50), [])
    session(tmp_path, Settings(window=50), [])
    assert "query was 'jaguar' and is now not set." in caplog.text
    with pytest.raises(InputError, match=r"keeps its algorithms setting \(hybrid\)"):
        Store(tmp_path, Settings(algorithms=("stc",)))


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        ("PRAGMA user_version = 3", "format 3, and this release reads up to 2"),
        ("PRAGMA application_id = 7", "another program's"),
        ("DELETE FROM log WHERE number = 0", "snippets are missing"),
        ("DELETE FROM facts WHERE name = CAST('head' AS BLOB)", "damaged"),
        (lambda data: data.replace(b" the ", b" teh "), "checksum"),
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda data: b"not a database" * 100, "damaged"),
        (lambda data: b"", "damaged"),
    ],
)
def test_a_damaged_or_newer_state_is_refused_and_left_alone(tmp_path, stream, harm, message):
    session(tmp_path, Settings(), stream[:100])
    path = tmp_path / "state.sqlite"
    path.write_bytes(harm(path.read_bytes())) if callable(harm) else tamper(tmp_path, harm)
    before = contents(tmp_path)
    with pytest.raises(InputError, match=message):
        Store(tmp_path, Settings())
    assert contents(tmp_path) == before


@pytest.mark.parametrize("room", [20_000, 300_000])
def test_a_full_disk_loses_nothing_that_was_committed(tmp_path, stream, room):
    """The smaller limit stops the log, and the larger one the cache."""
    unbroken, _ = session(tmp_path, Settings(), stream[:100])
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(StreamclustError, match="free space"), Store(tmp_path, Settings()) as state:
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            feed(state, stream[100:])
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    done = storage.load(tmp_path)[1]["list"]
    resumed, _ = session(tmp_path, Settings(), stream[done:])
    unbroken.feed(stream[100:])
    assert reports(resumed) == reports(unbroken)


def test_a_state_of_format_1_opens(tmp_path, request):
    shutil.copytree(request.path.parent / "samples" / "state-1", tmp_path / "state")
    engine, cursors = storage.load(tmp_path / "state")
    clusters = {cluster.id: cluster.members for cluster in engine.clusterings[0].clusters()}
    assert clusters == {1: ("a", "c", "e"), 2: ("b", "d", "f")}
    assert (engine.settings.query, engine.settings.window) == ("news", timedelta(hours=6))
    assert (engine.snippet("e").fields, cursors) == ({"n": 2**70}, {"feed": {"after": "f"}})
    assert engine.window.counts["read"] == 6
