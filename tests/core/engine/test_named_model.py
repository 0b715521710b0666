"""A named model, with a stand-in for sentence-transformers. The texts are model-written."""

import json
import os
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from streamclust import Clusterer, InputError, StreamclustError, TextClusterer, cluster
from streamclust.cli import main
from streamclust.core.text import embedding

TOPICS = [
    ["Volcano erupts", "Vulkan bricht aus", "Éruption du volcan"],
    ["Bank raises rates", "Zinsen steigen", "Hausse des taux"],
    ["Striker scores twice", "Stürmer trifft doppelt", "Doublé du buteur"],
]
TEXTS = [text for texts in zip(*TOPICS, strict=True) for text in texts]
GROUPS = {("1", "4", "7"), ("2", "5", "8"), ("3", "6", "9")}


@pytest.fixture(autouse=True)
def library(monkeypatch):
    """Its models know the topics, and as with padding, their vectors depend on the batch."""
    library = SimpleNamespace(loads=[], downloads=[], cached=set())

    class SentenceTransformer:
        max_seq_length = 128

        def __init__(self, name, *, trust_remote_code, local_files_only=False):
            assert not trust_remote_code and os.environ["HF_HUB_DISABLE_TELEMETRY"] == "1"
            if name not in library.cached:
                if local_files_only or name == "no/such":
                    raise OSError("It is not there.\nA long explanation.")
                library.downloads.append(name)
            library.loads.append(name)

        def encode(self, texts, batch_size=32, show_progress_bar=True):
            padding = min(batch_size, len(texts)) / 100
            return np.array([[*(text in topic for topic in TOPICS), padding] for text in texts])

    library.SentenceTransformer = SentenceTransformer
    monkeypatch.setitem(sys.modules, "sentence_transformers", library)
    monkeypatch.setattr(os, "environ", {k: v for k, v in os.environ.items() if "TELEMETRY" not in k})
    yield library
    embedding._named_encoder.cache_clear()


def groups_printed(capsys, *arguments):
    assert main([*map(str, arguments), "--format", "json"]) == 0
    return {tuple(found["members"]) for found in json.loads(capsys.readouterr().out)["clusters"]}


def test_it_joins_texts_whatever_their_batch(library):
    whole, single = Clusterer(model="some/model"), Clusterer(model="some/model")
    assert whole.add_many(TEXTS) == [single.add(text) for text in TEXTS]
    assert {found.members for found in whole.clusters()} == GROUPS
    assert all(whole.snippet(id).vector == single.snippet(id).vector for id in range(1, 10))
    assert whole.predict("Zinsen steigen") == whole.cluster_of(2)
    assert whole.gather([found.id for found in whole.clusters()], "kmeans").clusters
    assert whole.engine.settings.semantic and library.loads == library.downloads == ["some/model"]


def test_the_other_interfaces_take_it():
    estimator = TextClusterer(**TextClusterer(model="some/model").get_params())
    for ids in (cluster(TEXTS, model="some/model").cluster_ids, estimator.fit_predict(TEXTS).tolist()):
        assert ids == ids[:3] * 3 and len(set(ids)) == 3


def test_a_state_finds_its_folder_from_another_directory(library, tmp_path, monkeypatch):
    (folder := tmp_path.resolve() / "model").mkdir()
    library.cached.add(str(folder))
    monkeypatch.chdir(tmp_path)
    first = Clusterer(model="model")
    first.add_many(TEXTS[:6])
    first.save(tmp_path / "state")
    monkeypatch.chdir(folder)
    again = Clusterer.load(tmp_path / "state")
    again.add_many(TEXTS[6:])
    assert {found.members for found in again.clusters()} == GROUPS
    assert again.engine.settings == Clusterer(model=folder).engine.settings and not library.downloads


def test_the_command_line_keeps_to_one_model(tmp_path, capsys):
    source, state, recording, file = (tmp_path / name for name in ("a.txt", "state", "run.jsonl", "a.toml"))
    source.write_text("\n".join(TEXTS), encoding="utf-8")
    file.write_text('model = "some/model"')
    replay = "replay", source, "--speed", "max", "--state", state
    assert groups_printed(capsys, *replay, "--model", "some/model", "--record", recording) == GROUPS
    assert groups_printed(capsys, "cluster", source, "--settings", file) == GROUPS
    assert groups_printed(capsys, "cluster", recording) == GROUPS
    assert groups_printed(capsys, *replay, "--semantic") == GROUPS  # What is not given stays as saved.
    for arguments, cause in [
        ((*replay, "--model", "other/model"), "keeps its model setting (some/model)"),
        (("cluster", recording, "--model", "other/model"), "vectors of some/model, not of other/model"),
    ]:
        assert main(list(map(str, arguments))) != 0
        assert cause in " ".join(capsys.readouterr().err.split())


@pytest.mark.parametrize("model", ["", " ", 3, True, ["some/model"]])
def test_what_is_no_name_is_refused(model):
    with pytest.raises(InputError, match="name on Hugging Face or its folder"):
        Clusterer(model=model)


def test_a_model_that_cannot_be_had_is_named(library, tmp_path, monkeypatch):
    with pytest.raises(StreamclustError, match=r"'no/such' cannot be loaded \(It is not there\.\)"):
        Clusterer(model="no/such")
    with pytest.raises(StreamclustError, match="absent' cannot be loaded"):
        Clusterer(model=tmp_path / "absent")
    with pytest.raises(InputError, match="Only hybrid"):
        Clusterer("stc", model="some/model")
    assert not library.downloads
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(StreamclustError, match=r"needs sentence_transformers.*'\.\[models\]'"):
        Clusterer(model="some/model")
