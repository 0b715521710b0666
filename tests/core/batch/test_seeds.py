import random

import pytest

from streamclust import Clusterer

ROOF = ["Roof leak by the chimney", "Roof leak again", "Roof repair quote"]
PIANO = ["Piano tuning", "Piano lessons"]


@pytest.mark.parametrize("algorithm", ["kmeans", "kmedoids"])
@pytest.mark.parametrize("copies", [1, 20])
def test_topics_that_share_no_word_each_get_a_seed_in_any_order(algorithm, copies):
    for seed in range(20):
        clusterer = Clusterer(algorithm, clusters=2)
        clusterer.add_many(random.Random(seed).sample((ROOF + PIANO) * copies, 5 * copies))
        assert sorted(cluster.size for cluster in clusterer.clusters()) == [2 * copies, 3 * copies]
