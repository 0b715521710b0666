import copy
import pickle
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from operator import methodcaller

import pandas as pd
import pytest

import streamclust
from streamclust import Clusterer, InputError, TextClusterer
from streamclust.core.engine import snapshot
from streamclust.core.online import ALGORITHMS

TEXTS = ["Roof leak by the chimney", "Piano tuning", "Roof leak again", "Piano tuning costs", "Salsa"]


def pickled(value):
    return pickle.loads(pickle.dumps(value))


COPIERS = pytest.mark.parametrize("copier", [pickled, copy.copy, copy.deepcopy])


@pytest.fixture
def titles(recordings):
    return [row["title"] for row in recordings["news"]]


class Shouting:
    calls = 0

    def __call__(self, phrases, snippets):
        Shouting.calls += 1
        return snippets[0].upper()


@pytest.mark.parametrize("algorithm", [*sorted(ALGORITHMS), "kmeans", "lingo"])
def test_a_pickle_goes_on_as_the_original_does(algorithm, titles, caplog):
    original = Clusterer(algorithm, window=80, stop_words="city")
    original.add_many(titles[:100])
    original.delete("50")
    twin = pickled(original)
    assert twin.report() == original.report() and twin.clusters()
    assert twin.report()["lag_ms"] == original.report()["lag_ms"]
    assert twin.add_many(titles[100:]) == original.add_many(titles[100:])
    assert twin.report() == original.report() and not caplog.messages
    twin.check_invariants()


@COPIERS
def test_a_copy_has_the_edits_and_shares_nothing(copier):
    original = Clusterer()
    original.add_many(TEXTS)
    original.rename(original.cluster_of(1), "Repairs")
    original.note, before = "mine", original.report()
    original.events(), original.search("roof")
    twin = copier(original)
    assert twin.report() == before and twin.note == "mine" and len(twin.events()) == 2
    twin.add("Roof leak once more")
    assert original.report() == before != twin.report()
    assert len(copier(Clusterer())) == 0


@COPIERS
@pytest.mark.parametrize("algorithm", ["hybrid", "kmeans"])
def test_the_labeller_comes_along_and_is_not_asked_twice(copier, algorithm):
    original = Clusterer(algorithm, labeller=Shouting())
    original.add_many(TEXTS)
    clusters, calls = original.clusters(), Shouting.calls
    twin = copier(original)
    assert twin.clusters() == clusters != [] and Shouting.calls == calls
    twin.relabel(everything=True)
    assert all(cluster.label.isupper() for cluster in twin.clusters()) and Shouting.calls > calls


@pytest.mark.parametrize("retention", [None, "all"])
def test_a_copy_keeps_as_much_history_as_the_original(retention):
    items = [{"text": text, "time": 1.7e9 + 3600 * n} for n, text in enumerate(TEXTS * 8)]
    original = Clusterer(window=10, retention=retention)
    original.add_many(items[:20])
    twin = pickled(original)
    original.add_many(items[20:]), twin.add_many(items[20:])
    assert twin.topic_counts() == original.topic_counts()
    assert (sum(row["count"] for row in twin.topic_counts()) > 10) == bool(retention)


@pytest.mark.parametrize("algorithm", ["hybrid", "kmeans"])
def test_a_pickle_from_another_release_is_rebuilt(algorithm, titles, monkeypatch, caplog):
    original = Clusterer(algorithm)
    original.add_many(titles)
    data = pickle.dumps(original)
    monkeypatch.setattr(snapshot, "code_of", lambda _: "other")
    members = [{c.id: c.members for c in each.clusters()} for each in (original, pickle.loads(data))]
    assert members[0] == members[1] and "rebuilding" in caplog.text


def test_a_later_format_is_refused():
    saved = Clusterer().__getstate__()
    saved["state"][0] += 1
    with pytest.raises(InputError, match="Upgrade"):
        Clusterer().__setstate__(saved)


@COPIERS
def test_results_and_estimators_are_copied(copier):
    result = streamclust.cluster(pd.DataFrame({"text": TEXTS}, index=list("abcde")))
    twin = copier(result)
    assert twin == result and twin.rows.equals(result.rows) and twin.clusterer.search("roof").clusters
    model = TextClusterer().fit(TEXTS)
    twin = copier(model)
    assert twin.labels_.tolist() == model.labels_.tolist()
    twin.partial_fit(["Salsa"])
    assert twin.predict_one("Salsa") != -1 == model.predict_one("Salsa")


def test_they_go_to_and_from_a_process_pool():
    model = TextClusterer().fit(TEXTS)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert pool.submit(methodcaller("report"), model.clusterer_).result() == model.clusterer_.report()
        assert pool.submit(model.predict, TEXTS).result().tolist() == model.predict(TEXTS).tolist()
        result = pool.submit(streamclust.cluster, TEXTS).result()
    assert result == streamclust.cluster(TEXTS) and len(result.clusterer) == len(TEXTS)


def test_a_copy_goes_on_with_the_users_vectors():
    original = Clusterer()
    original.add_many([{"text": "Roof", "vector": [1, 0, 0]}, {"text": "Piano", "vector": [0, 1, 0]}] * 3)
    twin = pickled(original)
    for item in [{"text": "Gutter", "vector": [1, 0, 0.1]}, "Piano"]:
        assert twin.add_many([item]) == original.add_many([item])
    assert twin.cluster_of(7) == twin.cluster_of(1) is not None
