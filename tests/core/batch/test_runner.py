import subprocess
import sys

import numpy as np
import pytest

from streamclust import Clusterer, InputError
from streamclust.core import batch
from streamclust.core.batch import kmeans, linkage
from streamclust.core.batch.problem import Group


def test_groups_may_overlap_and_bring_their_own_scores_and_labels(texts, monkeypatch):
    groups = [
        Group(np.array([3, 0, 6]), 5.0, "hot rocks"),
        Group(np.array([1, 4, 0]), 9.0, "Hot Rocks"),
        Group(np.array([2, 5]), 1.0, "Secret"),
        Group(np.array([8]), 20.0, "Alone"),
    ]
    monkeypatch.setattr(kmeans, "kmeans", lambda problem: groups)
    clusterer = Clusterer("kmeans", banned_labels=["secret"])
    clusterer.add_many(texts)
    found = clusterer.clusters()
    assert [(c.score, "".join(c.members)) for c in found] == [(9, "125"), (5, "147"), (1, "36")]
    assert found[0].label == "Hot Rocks"
    for cluster, text in ((found[1], texts[3]), (found[2], texts[2])):
        assert all(part in text for part in cluster.label.lower().split(", "))
    assert [clusterer.cluster_of(id) for id in (1, 4, 9)] == [1, 2, None]


def test_too_many_pairs_are_refused_before_any_work_and_nothing_is_lost(texts, monkeypatch):
    monkeypatch.setattr(batch, "MAX_PAIRWISE_SNIPPETS", len(texts) - 1)
    clusterer = Clusterer("group-average")
    clusterer.add_many(texts)
    with monkeypatch.context() as patch, pytest.raises(InputError, match=r"at most 89\. Use hybrid"):
        patch.delattr(linkage, "distances")
        clusterer.clusters()
    clusterer.delete("1")
    assert sum(cluster.size for cluster in clusterer.clusters()) == 89


@pytest.mark.parametrize("method", ["kmeans", "group-average", "buckshot"])
def test_granularity_sets_how_fine_the_topics_are(method, recordings):
    counts = []
    for granularity in (0.4, 1, 3):
        clusterer = Clusterer(method, query="mercury", granularity=granularity)
        clusterer.add_many(recordings["search"])
        counts.append(len(clusterer.clusters()))
    assert counts[0] < counts[1] < counts[2]


def test_the_registry_loads_no_heavy_library():
    code = "import sys, streamclust.core.batch; print({'numpy', 'numba', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
