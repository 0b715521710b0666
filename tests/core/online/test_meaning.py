"""Sentence vectors: the user's own, and the model's."""

import base64
import json
import os
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

from streamclust import Clusterer, InputError, StreamclustError
from streamclust.cli import main
from streamclust.runtime.storage.recorder import Recorder

PARAPHRASES = [
    ["The kitten naps on the sofa", "A cat sleeps upon our couch", "My feline dozes in an armchair"],
    ["Shares plunged on Wall Street", "Stock markets fell sharply", "Equities tumble as investors sell"],
    ["A physician treats the patient", "Doctors cure sick people", "The surgeon heals an illness"],
]
TEXTS = [text for turn in zip(*PARAPHRASES, strict=True) for text in turn]
GROUPS = {("1", "4", "7"), ("2", "5", "8"), ("3", "6", "9")}


def planted(count=300, topics=6, width=128, offset=1):
    """No two texts share a word. The first few, and every tenth, have no vector."""
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(topics, width)) + offset
    for n in range(count):
        vector = centres[n % topics] + 0.4 * rng.normal(size=width)
        yield {"text": f"a{n}x b{n}x", "vector": vector if n > 5 and n % 10 else None}


@pytest.mark.parametrize("offset", [0, 1, 3])
def test_own_vectors_join_snippets_that_share_no_word_however_alike_they_all_are(offset):
    clusterer = Clusterer()
    clusterer.add_many(planted(offset=offset))
    assert [len({int(id) % 6 for id in cluster.members}) for cluster in clusterer.clusters()] == [1] * 6
    assert sum(cluster.size for cluster in clusterer.clusters()) == 300 - 6 - 29


def test_features_stay_exact_through_batches_expiry_edits_and_restarts(tmp_path):
    whole, parts = Clusterer(window=70), Clusterer(window=70)
    given = whole.add_many(planted())
    for n, item in enumerate(planted()):
        assert parts.add(**item) == given[n]
        if n % 60 == 0:
            parts.check_invariants()
            parts.save(tmp_path)
            parts = Clusterer.load(tmp_path)
    assert parts.report() == whole.report()
    first, second = parts.clusters()[:2]
    parts.split(parts.merge(first.id, second.id), first.members[:2])
    parts.check_invariants()
    parts.add_many(f"plain c{n}x" for n in range(70))
    assert not parts.engine.clustering().algorithm.topics.meaning.sums.rows.any()


@pytest.mark.parametrize("vector", [[1.0, float("nan"), 0], [[1, 2, 3]], "cat", [], [1, 2]])
def test_a_bad_vector_is_refused_and_nothing_is_lost(vector):
    clusterer = Clusterer()
    clusterer.add("first", vector=[1, 2, 3])
    with pytest.raises(InputError, match="vector"):
        clusterer.add("second", vector=vector)
    assert clusterer.add("third", vector=[1e300, 2e300, 3e300]).cluster_id == 1
    assert len(clusterer) == 2


def test_only_hybrid_takes_vectors():
    with pytest.raises(InputError, match="Only hybrid"):
        Clusterer("stc").add("text", vector=[1, 2])
    with pytest.raises(InputError, match="Only hybrid"):
        Clusterer("birch", semantic=True)


def test_the_model_joins_paraphrases():
    words, whole, single = Clusterer(), Clusterer(semantic=True), Clusterer(semantic=True)
    words.add_many(TEXTS)
    assert whole.add_many(TEXTS) == [single.add(text) for text in TEXTS]
    assert not words.clusters()
    assert {cluster.members for cluster in whole.clusters()} == GROUPS
    assert all(cluster.label.lower() in " ".join(TEXTS).lower() for cluster in whole.clusters())


def command(*arguments, **variables):
    line = [sys.executable, "-m", "streamclust", *map(str, arguments), "--semantic", "--format", "json"]
    return subprocess.run(line, capture_output=True, text=True, env=os.environ | variables)


def test_the_command_line_keeps_vectors_in_its_state_and_recordings(tmp_path):
    source, recording = tmp_path / "texts.txt", tmp_path / "run.jsonl"
    source.write_text("\n".join(TEXTS))
    live = command("replay", source, "--state", tmp_path / "state", "--record", recording)
    for run in (live, command("cluster", recording)):
        assert {tuple(cluster["members"]) for cluster in json.loads(run.stdout)["clusters"]} == GROUPS
    recorded = json.loads(recording.read_text().splitlines()[1])["vector"]
    assert base64.b64decode(recorded) == Clusterer.load(tmp_path / "state").snippet(1).vector


@pytest.mark.parametrize("name", ["run.jsonl", "run.msgpack"])
def test_a_recording_replays_the_users_own_vectors(name, tmp_path, capsys):
    live = Clusterer()
    with closing(Recorder(tmp_path / name, live.engine.settings)) as recorder:
        for item in planted(60):
            id = live.add(**item).id
            recorder.append([{"arrived": 1.0, "source": "posts", **live.snippet(id)._asdict(), "id": id}])
    assert main(["cluster", str(tmp_path / name), "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out)["clusters"] == live.report()["clusters"] != []


def test_a_model_that_cannot_be_had_is_named(tmp_path, monkeypatch):
    (tmp_path / "texts.txt").write_text("\n".join(TEXTS))
    run = command("cluster", tmp_path / "texts.txt", HF_HUB_CACHE=str(tmp_path), HF_HUB_OFFLINE="1")
    assert run.returncode == 1 and "STREAMCLUST_MODEL" in run.stderr and "Traceback" not in run.stderr
    monkeypatch.setenv("STREAMCLUST_MODEL", str(tmp_path))
    with pytest.raises(StreamclustError, match=r"tokenizer\.json"):
        Clusterer(semantic=True)


def test_predict_and_explain_go_by_meaning_and_change_nothing():
    watched, quiet, items = Clusterer(), Clusterer(), list(planted())
    for item in items:
        watched.add(**item)
        watched.predict("unseen words", vector=items[7]["vector"])
    quiet.add_many(items)
    assert watched.report() == quiet.report()
    assert watched.predict("unseen words", vector=items[7]["vector"]) == watched.cluster_of(8) is not None
    assert watched.predict("unseen words") is None
    assert watched.explain(8).words == (("(meaning)", 1.0),)
    watched.check_invariants()
