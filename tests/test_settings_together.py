"""Every way of reading and editing works under the settings that change what a snippet consists of."""

import re
import zlib

import numpy as np
import pytest

from streamclust import Clusterer

VARIETIES = {
    "ngrams": {"stemmer": "ngrams"},
    "ngrams, stc": {"stemmer": "ngrams", "algorithm": "stc"},
    "ngrams, kmeans": {"stemmer": "ngrams", "algorithm": "kmeans"},
    "ngrams, lingo": {"stemmer": "ngrams", "algorithm": "lingo"},
    "snowball, query": {"stemmer": "snowball", "query": "news"},
    "side fields": {"side_fields": ["domain", "truth"]},
    "vectors": {},
}


@pytest.mark.parametrize("variety", VARIETIES)
def test_reading_and_exploring(variety, recordings):
    clusterer, rows = Clusterer(**VARIETIES[variety]), recordings["news"]
    for row in rows:
        vector = np.random.default_rng(zlib.crc32(str(row["truth"]).encode())).normal(size=16)
        clusterer.add_many([row | {"fields": row, "vector": vector if variety == "vectors" else None}])
    text = " ".join(f"{row['title']} {row['text']}" for row in rows).casefold()
    found = clusterer.search("ferry").clusters[0]
    assert "ferry" in str(clusterer.snippet(found.hits[0].id)).casefold()
    assert clusterer.predict("A ferry is on fire off Skerrin") is not None
    assert clusterer.similar(id=found.hits[0].id).snippets and clusterer.outliers()
    related = [word.word.casefold() for word in clusterer.related("ferry")]
    assert related and all(re.search(rf"\b{re.escape(word)}\b", text) for word in related)
    explained = dict(clusterer.explain(found.hits[0].id).words)
    if variety == "vectors":  # Their share belongs to no word.
        assert explained.pop("(meaning)") > 0
    assert explained and all(re.search(rf"\b{re.escape(word.casefold())}\b", text) for word in explained)
    for algorithm in (None, "kmeans"):
        assert clusterer.gather([cluster.id for cluster in clusterer.clusters(3)], algorithm).clusters
    clusterer.check_invariants()
