"""Methods that cluster a sample and assign the rest."""

from importlib import import_module

import pytest

from streamclust import Clusterer, InputError
from streamclust.core.batch import sampling, soft

SAMPLING = ["cure", "chameleon", "lsi", "nmf", "som", "frequent-terms", "galois", "fuzzy-cmeans", "mixture"]


@pytest.mark.parametrize("method", SAMPLING)
def test_snippets_outside_the_sample_join_their_topics(method, texts, monkeypatch):
    module = (
        soft
        if method in ("fuzzy-cmeans", "mixture")
        else import_module(f"streamclust.core.batch.{method.replace('-', '_')}")
    )
    monkeypatch.setattr(module, "draw", lambda problem, *_: sampling.draw(problem, 40))
    monkeypatch.setattr(soft, "MOST_ROWS", 40)
    clusterer = Clusterer(method)
    clusterer.add_many([*texts, "zebra"])
    found = {cluster.members for cluster in clusterer.clusters()}
    assert found == {tuple(map(str, range(first, 91, 3))) for first in (1, 2, 3)}


@pytest.mark.parametrize("method", ["bfr", "lsi", "nmf", "som", "fuzzy-cmeans", "mixture"])
def test_too_many_clusters_are_refused(method, texts):
    clusterer = Clusterer(method, clusters=501)
    clusterer.add_many(texts * 6)
    with pytest.raises(InputError, match=f"{method} makes at most 500 clusters"):
        clusterer.clusters()
