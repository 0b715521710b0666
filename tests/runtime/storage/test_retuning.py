import csv
import io
import json
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from datetime import timedelta

import pytest

from streamclust import Clusterer
from streamclust.core.config import Settings
from streamclust.core.engine import Engine
from streamclust.core.engine.alerts import AlertRules
from streamclust.core.engine.retuning import retune
from streamclust.core.online import ALGORITHMS
from streamclust.core.records import Edit, Snippet
from streamclust.errors import InputError
from streamclust.runtime.storage import cache
from streamclust.runtime.storage import state as storage
from streamclust.runtime.storage.database import Database
from streamclust.runtime.storage.state import Store
from tests.runtime.storage.test_state import reports, session

CHANGES = [
    {"banned_labels": ["storm"]},
    {"stop_words": ["storm", "city"]},
    {"synonyms": {"storm": "ferry"}},
    {"granularity": 3},
    {"granularity": 0.3},
    {"stemmer": "none", "window": 10_000},
]


@pytest.fixture
def news(recordings):
    rows = recordings["news"] + recordings["search"]
    rows = list({row["text"]: row for row in rows}.values())[:300]
    assert len(rows) == 300
    return [{"id": f"n{n}", "text": row["text"], "title": row.get("title", "")} for n, row in enumerate(rows)]


@pytest.fixture
def saved(tmp_path, news):
    clusterer = Clusterer()
    clusterer.add_many(news[:120])
    clusterer.save(tmp_path / "state")
    return clusterer, tmp_path / "state"


def homes(clusterer):
    return {id: (found.id, found.label) for found in clusterer.clusters() for id in found.members}


def drop_cache(directory):
    for path in cache.files(directory):
        path.unlink()


@pytest.mark.parametrize("change", CHANGES, ids=str)
def test_snippets_and_edits_outlast_a_change(saved, change):
    old, directory = saved
    named, muted, first, second, source, target = old.clusters(6)
    old.rename(named.id, "Mine")
    old.mute(muted.id)
    merged = old.merge(first.id, second.id)
    old.move(source.members[0], target.id)
    old.save(directory)
    Clusterer.load(directory, **change).save(directory)
    new = Clusterer.load(directory)
    new.check_invariants()
    assert new.engine.settings == Clusterer(**change).engine.settings
    assert (list(new.engine.ids), new.engine.counts) == (list(old.engine.ids), old.engine.counts)
    assert new.engine.annotations() == old.engine.annotations()
    assert {homes(new)[id] for id in named.members} == {(named.id, "Mine")}
    assert {new.cluster_of(id) for id in muted.members} == {muted.id}
    assert {new.cluster_of(id) for id in first.members + second.members} == {merged}
    assert new.cluster_of(source.members[0]) == target.id


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_ban_moves_nothing_and_can_be_lifted(tmp_path, news, algorithm):
    old = Clusterer(algorithm)
    old.add_many(news[:120])
    old.save(tmp_path)
    top = old.clusters()[0]
    new = Clusterer.load(tmp_path, banned_labels=top.label.upper())
    assert {c.id: c.members for c in new.clusters()} == {c.id: c.members for c in old.clusters()}
    untouched = {(c.id, c.label) for c in old.clusters() if top.label not in (c.label, *c.phrases)}
    assert len(untouched - {(c.id, c.label) for c in new.clusters()}) <= 1
    new.add_many(news[120:])
    new.check_invariants()
    assert top.label not in [c.label for c in new.clusters()]
    new.save(tmp_path)
    assert Clusterer.load(tmp_path, banned_labels=[]).engine.settings == old.engine.settings


def test_a_stop_word_or_synonym_regroups_only_what_rests_on_it(tmp_path):
    old = Clusterer()
    old.add_many(
        ["Zorblat", "Zorblat!", "Quenchik", "Quenchik!", "Quenchik?", "Piano tuning", "Piano tuning!"]
    )
    old.save(tmp_path)
    before = homes(old)
    assert len(set(before.values())) == 3
    assert homes(Clusterer.load(tmp_path, stop_words="zorblat")) == {id: before[id] for id in "34567"}
    joined = homes(Clusterer.load(tmp_path, synonyms={"zorblat": "quenchik"}))
    assert joined == before | dict.fromkeys("12", before["3"])


def test_granularity_regroups_and_ids_stay_with_the_larger_part(saved):
    old, directory = saved
    finer, afresh = Clusterer.load(directory, granularity=4), Clusterer(granularity=4)
    afresh.add_many(snippet._replace(id=id) for id, snippet in old.engine.snippets())
    assert {c.members for c in finer.clusters()} == {c.members for c in afresh.clusters()}
    assert {c.members for c in finer.clusters()} != {c.members for c in old.clusters()}
    for cluster in old.clusters(5):
        parts = Counter(map(finer.cluster_of, cluster.members))
        assert parts[cluster.id] == max(size for id, size in parts.items() if id)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("window", [40, timedelta(hours=1)])
def test_a_smaller_window_keeps_what_it_would_have_kept(stream, algorithm, window):
    snippets = [snippet._replace(id=str(n)) for n, snippet in enumerate(stream[:300])]
    settings = Settings(algorithms=(algorithm,), window=window)
    engine, oracle = Engine(replace(settings, window=timedelta(days=9))), Engine(settings)
    engine.feed(snippets[:250])
    oracle.feed(snippets[:250])
    engine = retune(engine, settings)
    for more in ([], snippets[250:]):
        engine.feed(more)
        oracle.feed(more)
        engine.check_invariants()
        assert (list(engine.ids), engine.counts) == (list(oracle.ids), oracle.counts)


class InTurn(ThreadPoolExecutor):
    """So that no file changes while the directory is copied."""

    def submit(self, *call):
        wait([future := super().submit(*call)])
        return future


@pytest.mark.parametrize("step", [(cache, "write"), (Database, "commit"), (cache, "drop_others")])
def test_a_change_is_saved_whole_or_not_at_all(tmp_path, stream, monkeypatch, step):
    old, new = Settings(), Settings(stop_words=("storm",), window=100)
    before = session(tmp_path / "state", old, stream[:200], crash=True)[0]
    real, copies = getattr(*step), []

    def as_if_killed(*arguments, **options):
        copies.append(shutil.copytree(tmp_path / "state", tmp_path / f"copy{len(copies)}"))
        return real(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(storage, "ThreadPoolExecutor", InTurn)
        patch.setattr(*step, as_if_killed)
        with Store(tmp_path / "state", new) as state:
            outcomes = {False: reports(before), True: reports(state.engine)}
    assert copies
    for copy in [*copies, tmp_path / "state"]:
        engine, cursors = storage.load(copy)
        assert (reports(engine), cursors) == (outcomes[engine.settings == new], {"list": 200})
    assert engine.settings == new


def test_what_cannot_be_changed_is_refused(saved):
    for change, message in [({"semantic": True}, "keeps its semantic"), ({"stopwords": []}, "'stopwords'")]:
        with pytest.raises(InputError, match=message):
            Clusterer.load(saved[1], **change)


def test_a_rebuilt_index_keeps_the_labels(saved):
    drop_cache(saved[1])
    assert homes(Clusterer.load(saved[1])) == homes(saved[0])


@pytest.mark.parametrize("algorithm", ["hybrid", "birch", "single-pass"])
def test_fixed_topics_hold_through_arrivals_rebuilds_and_changes(tmp_path, news, algorithm):
    clusterer = Clusterer(algorithm)
    clusterer.add_many(news[:60])
    clusterer.save(tmp_path)
    for start, change in [(60, {"fixed_topics": True}), (140, {}), (220, {"granularity": 3})]:
        before = homes(clusterer)
        clusterer = Clusterer.load(tmp_path, **change)
        clusterer.add_many(news[start : start + 80])
        assert before.items() <= homes(clusterer).items()
        new = {c.id for c in clusterer.clusters()} - {id for id, _ in before.values()}
        assert {c.id for c in clusterer.new_clusters()} == new
        clusterer.save(tmp_path)
        drop_cache(tmp_path)
    assert clusterer.engine.annotations()[0]["pinned"] == []


def test_released_topics_go_on_as_if_never_fixed(saved, news):
    old, directory = saved
    old.move(old.clusters()[0].members[0], old.clusters()[1].id)
    old.save(directory)
    Clusterer.load(directory, fixed_topics=True).save(directory)
    released = Clusterer.load(directory, fixed_topics=False)
    for clusterer in (old, released):
        clusterer.add_many(news[120:])
    assert (released.report(), released.engine.annotations()) == (old.report(), old.engine.annotations())


def test_a_fixed_label_yields_to_a_ban_and_to_a_deletion(saved):
    old, directory = saved
    first, second = old.clusters(2)
    Clusterer.load(directory, fixed_topics=True).save(directory)
    clusterer = Clusterer.load(directory, banned_labels=[first.label])
    assert homes(clusterer)[first.members[0]][1] != first.label
    clusterer.delete(second.members)
    assert second.label not in str(clusterer.engine.annotations())


def test_a_deletion_leaves_no_saved_label_in_the_files(tmp_path, stream):
    secrets = [Snippet("Zorblatt Quenchik", f"s{n}") for n in range(2)]
    session(tmp_path, Settings(), stream[:600] + secrets)
    with Store(tmp_path, Settings()) as state:
        state.engine.edit(Edit("delete", snippets=("s0", "s1", *list(state.engine.ids)[:400])))
        state.commit_edit()
        assert not [path for path in tmp_path.iterdir() if b"orblatt" in path.read_bytes()]


def test_edits_in_a_state_of_format_1_outlast_opening_and_a_change(tmp_path, request):
    shutil.copytree(request.path.parent / "samples" / "edited-1", tmp_path / "state")
    for change in ({}, {"granularity": 2}):
        clusterer = Clusterer.load(tmp_path / "state", **change)
        listed = {c.id: (c.label, "".join(c.members)) for c in clusterer.clusters()}
        assert listed.keys() == {1, 2} and listed[1] == ("Sailings", "adgj") and listed[2][1] == "beh"
        assert "tomato seedlings" in listed[2][0].lower()
        assert (clusterer.cluster_of("c"), clusterer.engine.annotations()[0]["pinned"]) == (3, ["j"])


def export(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_options_that_are_not_given_again_stay_as_saved(run, tmp_path, news):
    state = "--state", tmp_path / "state"

    def settings_after(*arguments):
        assert run(*arguments, *state).status == 0
        return storage.saved_settings(state[1])

    week = export(tmp_path / "week.jsonl", news[:50])
    first = Settings(stop_words=("city",), query="news", granularity=2)
    assert settings_after("cluster", week, "--stop-word=city", "-q", "news", "--granularity=2") == first
    assert settings_after("replay", week) == first
    assert settings_after("cluster", "--stop-word=says") == replace(first, stop_words=("city", "says"))
    cleared = settings_after("cluster", "--reset=stop-word", "--reset=query", "--stop-word=new")
    assert cleared == Settings(stop_words=("new",), granularity=2)
    assert "30 of its 50 snippets have left" in run("cluster", *state, "--window=20").err


def test_a_change_keeps_the_alerts_and_history_and_can_set_their_rules(run, tmp_path, news):
    old = Clusterer(window=150)
    old.add_many(row | {"time": 1.7e9 + 600 * n} for n, row in enumerate(news))
    old.add_many(
        {"text": f"Zorblatt dam burst {row['text'].split()[2]}", "time": 1.7e9 + 180_000} for row in news[:40]
    )
    old.tune_alerts(watch="dam", ignore="piano")
    old.save(tmp_path)
    changes = "--granularity=2", "--window=100", "--alert-size=9", "--reset=alert-ignore"
    assert run("cluster", "--state", tmp_path, *changes).status == 0
    new, alerts = Clusterer.load(tmp_path), old.alerts()
    assert alerts and new.alerts() == alerts
    assert new.engine.alerts.rules == AlertRules(least_size=9, watch=("dam",))
    days = [Counter(), Counter()]
    for total, clusterer in zip(days, (old, new), strict=True):
        for row in clusterer.topic_counts():
            total[row["start"]] += row["count"]
    assert len(days[0]) > 1 and days[0] == days[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--state", "absent"], "no saved state in absent"),
        (["week.jsonl", "--fixed-topics"], "Add --state"),
        (["week.jsonl", "--state", "new", "--reset", "window"], "does not know 'window'"),
        (["week.jsonl", "--state", "new", "--fixed-topics", "-a", "stc"], "stc cannot keep its topics fixed"),
    ],
)
def test_mistakes_are_named(run, tmp_path, monkeypatch, news, arguments, message):
    monkeypatch.chdir(tmp_path)
    export(tmp_path / "week.jsonl", news[:5])
    result = run("cluster", *arguments)
    assert (result.status, message in result.err) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["week.jsonl"]


def test_a_weekly_report_prints_the_weeks_rows_under_last_weeks_names(run, tmp_path, saved, news):
    old, directory = saved
    top = old.clusters()[0]
    old.rename(top.id, "Mine")
    old.save(directory)
    again = {
        "id": "again",
        "text": old.snippet(top.typical[0]).text,
        "title": old.snippet(top.typical[0]).title,
    }
    novel = [{"id": f"z{n}", "text": "Zorblatt quenchik"} for n in range(3)]
    rows = [row | {"time": 1.7e9 - 60 * n} for n, row in enumerate([again, *news[120:200], *novel])]
    command = "cluster", export(tmp_path / "week.jsonl", rows), "--state", directory
    first = run(*command, "--fixed-topics", "-f", "csv").out
    printed = list(csv.DictReader(io.StringIO(first)))
    assert [row["id"] for row in printed] == [row["id"] for row in rows]
    assert [printed[0][key] for key in ("cluster_id", "cluster_label", "new_cluster")] == [
        str(top.id),
        "Mine",
        "False",
    ]
    assert printed[-1]["new_cluster"] == "True"
    repeated = run(*command, "-f", "csv")
    assert repeated.out == first and "going on after the 84 snippets" in repeated.err
    assert int(printed[-1]["cluster_id"]) in json.loads(run(*command, "-f", "json").out)["new_clusters"]
    assert "Zorblatt" in run(*command).out.partition("beside the fixed topics")[2]
    assert homes(old).items() <= homes(Clusterer.load(directory)).items()


@pytest.mark.parametrize(("ids", "held"), [("keep", 150), ("replace", 120)])
def test_ids_that_come_back_with_other_text_are_counted(run, tmp_path, saved, news, ids, held):
    week = export(tmp_path / "week.jsonl", [row | {"id": f"n{n}"} for n, row in enumerate(news[200:230])])
    notes = run("cluster", week, "--state", saved[1], "--ids", ids).err
    assert ("30 ids from earlier runs came back with other text" in notes) == (ids == "keep")
    assert ("--ids replace" in notes, len(Clusterer.load(saved[1]))) == (ids == "keep", held)
