"""Shared wording makes no base cluster."""

import pytest

from streamclust import Clusterer


@pytest.mark.parametrize("wording", ["Reader question: ", "Dear newsroom team, ", "Customer writes that "])
def test_wording_on_every_other_headline_joins_nothing(wording, recordings):
    plain, worded = Clusterer("stc"), Clusterer("stc")
    titles = [row["title"] for row in recordings["news"]]
    plain.add_many(titles)
    worded.add_many(title if number % 2 else wording + title for number, title in enumerate(titles))
    largest = max(cluster.size for cluster in plain.clusters())
    assert largest / 2 < max(cluster.size for cluster in worded.clusters()) < 2 * largest
