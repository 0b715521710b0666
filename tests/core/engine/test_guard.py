"""Whatever cuts a change short, the clusterer is whole afterwards or refuses everything."""

import itertools
import sys

import numpy as np
import pytest

from streamclust import Clusterer, StreamclustError
from streamclust.core.kernels import tables
from streamclust.core.text import corpus

TEXTS = [
    f"{topic} {word}" for word in ("today", "again", "twice", "soon") for topic in ("Roof leak", "Ferry fire")
]
CHANGES = {
    "add": lambda c: c.add("Roof leak at night", id=1, time=1e9),
    "add_many": lambda c: c.add_many(["Piano tuning", "Piano tuning fork"]),
    "delete": lambda c: c.delete([1, 2]),
    "merge": lambda c: c.merge(1, 2),
    "split": lambda c: c.split(1, [1, 3]),
    "move": lambda c: c.move(1, 2),
    "rename": lambda c: c.rename(1, "Mine"),
}


def started():
    clusterer = Clusterer(window="6h")
    clusterer.add_many({"text": text, "time": 1e9} for text in TEXTS)
    return clusterer


def interrupted(change, fault):
    """Yield a clusterer for each of many lines of the change, with `fault` called at that line."""
    change(started())  # loads its kernels
    for line in itertools.count(0, 5):
        clusterer, lines = started(), itertools.count()

        def trace(frame, event, _, line=line, lines=lines):
            if "streamclust." not in frame.f_globals["__name__"] or frame.f_code.co_name == "change":
                return None  # Python handles no signal between leaving a `with` block and releasing its lock.
            if event == "line" and next(lines) == line:
                fault()
            return trace

        sys.settrace(trace)
        try:
            change(clusterer)
        except (KeyboardInterrupt, MemoryError):
            pass
        else:
            assert 0 < next(lines) <= line, "the fault was swallowed"
            return
        finally:
            sys.settrace(None)
        yield clusterer


def outcomes(change):
    after = started()
    change(after)
    return [started().report(), after.report()]


def uses(clusterer, path):
    return [
        *(lambda change=change: change(clusterer) for change in CHANGES.values()),
        *(clusterer.clusters, clusterer.report, clusterer.events, clusterer.outliers, clusterer.__len__),
        *(
            lambda read=read: read("1")
            for read in (clusterer.snippet, clusterer.cluster_of, clusterer.explain)
        ),
        *(
            lambda read=read: read("1")
            for read in (clusterer.memberships, clusterer.fold, clusterer.selection)
        ),
        *(
            lambda read=read: read("roof")
            for read in (clusterer.predict, clusterer.search, clusterer.related)
        ),
        lambda: clusterer.history(1),
        lambda: clusterer.save(path),
    ]


@pytest.mark.parametrize(
    ("error", "words"), [(KeyboardInterrupt, "interrupted"), (MemoryError, "out of memory")]
)
@pytest.mark.parametrize("name", CHANGES)
def test_a_change_that_is_cut_short_is_whole_or_refuses(name, error, words, tmp_path):
    def fault():
        raise error

    whole, refusals = outcomes(CHANGES[name]), 0
    if name == "add_many":
        whole += outcomes(lambda c: c.add("Piano tuning"))
    for clusterer in interrupted(CHANGES[name], fault):
        try:
            assert clusterer.report() in whole
            clusterer.check_invariants()
        except StreamclustError:
            refusals += 1
            for use in uses(clusterer, tmp_path / "state"):
                with pytest.raises(StreamclustError, match=words):
                    use()
    assert refusals and not (tmp_path / "state").exists()


@pytest.mark.parametrize("name", sorted(CHANGES.keys() - {"add"}))
def test_ctrl_c_lets_a_batch_or_an_edit_finish(name, ctrl_c):
    whole = outcomes(CHANGES[name]) + outcomes(lambda c: c.add("Piano tuning"))
    reports = [clusterer.report() for clusterer in interrupted(CHANGES[name], ctrl_c)]
    assert whole[1] in reports and all(report in whole for report in reports)


def test_a_second_ctrl_c_does_not_wait(ctrl_c, monkeypatch):
    clusterer = started()
    monkeypatch.setattr(
        clusterer.engine.pipeline, "feed", lambda *_: (ctrl_c(), ctrl_c(), pytest.fail("went on"))
    )
    with pytest.raises(KeyboardInterrupt):
        clusterer.add_many(TEXTS)
    with pytest.raises(StreamclustError, match="interrupted"):
        clusterer.clusters()


def test_a_full_index_refuses_arrivals_and_can_still_be_saved(tmp_path, monkeypatch):
    clusterer = started()
    monkeypatch.setattr(tables, "MAX_ROWS", 1_000_000)
    with pytest.raises(StreamclustError, match="index is full"):
        clusterer.add_many([text * 10 for text in TEXTS] * 10_000)
    clusterer.check_invariants()
    clusterer.save(tmp_path)
    assert Clusterer.load(tmp_path).report() == clusterer.report()


@pytest.mark.parametrize("algorithm", ["hybrid", "stc"])
def test_text_beyond_2_gb_is_labelled_and_its_room_reused(algorithm, recordings, monkeypatch):
    """The first 2 GB are never touched, so they take no memory."""

    def new_table(dtype, rows=256):
        table = tables.new_table(dtype, 2**31 + 2**20 if dtype is np.uint8 else rows)
        if dtype is np.uint8:
            table.head[tables.USED] = 2**31 - 4000
        return table

    usual = Clusterer(algorithm, window=60)
    monkeypatch.setattr(corpus, "new_table", new_table)
    large = Clusterer(algorithm, window=60)
    for row in recordings["news"]:
        assert large.add(row["text"]) == usual.add(row["text"])
        assert large.clusters() == usual.clusters()
    assert large.engine.pipeline.corpus.text.head[tables.USED] > 2**31
