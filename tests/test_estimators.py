import pandas as pd
import pytest
from sklearn.base import clone

import streamclust
from streamclust import Clusterer, InputError, TextClusterer
from streamclust.core.online import ALGORITHMS

TEXTS = ["Roof leak by the chimney", "Piano tuning", None, "Roof leak again", "Piano tuning costs", "Salsa"]
LABELS = ["Roof leak", "Piano tuning", None, "Roof leak", "Piano tuning", None]


def test_cluster_gives_labels_in_input_order():
    frame = pd.DataFrame({"text": pd.array(TEXTS, "string")}, index=[9, 7, 5, 3, 1, 0])
    frame["label"] = streamclust.cluster(frame["text"])
    assert frame["label"].fillna("").tolist() == [label or "" for label in LABELS]
    assert streamclust.cluster(text for text in TEXTS) == LABELS
    assert streamclust.cluster({"id": 1, "text": text} for text in TEXTS) == LABELS
    assert streamclust.cluster([]) == []
    with pytest.raises(InputError, match="column"):
        streamclust.cluster(frame)


def test_results_print_as_text_only():
    result = streamclust.cluster(["<x onload=1> roof leak \x1b[2J"] * 2)
    assert "1 clusters in 2 snippets" in repr(result) and "\x1b" not in repr(result)
    assert "<x" not in result._repr_html_() and "&lt;x" in result._repr_html_()


@pytest.mark.parametrize("algorithm", sorted(ALGORITHMS))
def test_the_wrappers_agree_with_the_engine_and_predict_learns_nothing(algorithm, recordings):
    texts = [row["title"] for row in recordings["news"]]
    plain, river, sklearn = Clusterer(algorithm), TextClusterer(algorithm), clone(TextClusterer(algorithm))
    assert river.predict_one(texts[0]) == -1
    for text in texts:
        plain.add(text)
        river.learn_one(text)
        river.predict_one(f"unseen {text} - Some Publisher")
    expected = [plain.cluster_of(n) or -1 for n in range(1, len(texts) + 1)]
    assert sklearn.partial_fit(texts[:50]).partial_fit(texts[50:]).labels_.tolist() == expected[50:]
    assert sklearn.fit_predict(texts).tolist() == expected
    assert [c[:4] for c in river.clusterer_.clusters()] == [c[:4] for c in plain.clusters()]
    ferry, nothing, empty = sklearn.predict(["The ferries", "Zebra origami", ""])
    members = next(c.members for c in sklearn.clusterer_.clusters() if c.id == ferry)
    assert sum("ferry" in texts[int(id)].lower() for id in members) > len(members) / 2
    assert nothing == empty == -1
