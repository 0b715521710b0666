import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from river import compose
from scipy.sparse import csr_array
from sklearn.base import clone, is_clusterer
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.validation import check_is_fitted

import streamclust
from streamclust import Clusterer, InputError, TextClusterer
from streamclust.core.online import ALGORITHMS
from streamclust.derived.evaluation.quality import modularity

TEXTS = ["Roof leak by the chimney", "Piano tuning", None, "Roof leak again", "Piano tuning costs", "Salsa"]
LABELS = ["Roof leak", "Piano tuning", None, "Roof leak", "Piano tuning", None]


def test_cluster_gives_labels_in_input_order():
    frame = pd.DataFrame({"text": pd.array(TEXTS, "string")}, index=[9, 7, 5, 3, 1, 0])
    frame["label"] = streamclust.cluster(frame["text"])
    assert frame["label"].fillna("").tolist() == [label or "" for label in LABELS]
    assert streamclust.cluster(text for text in TEXTS) == LABELS
    assert streamclust.cluster({"id": 1, "text": text} for text in TEXTS) == LABELS
    assert streamclust.cluster([]) == []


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


def test_scikit_learn_pipelines_and_checks():
    model = TextClusterer(granularity=2)
    assert is_clusterer(model) and repr(model) == "TextClusterer(granularity=2)"
    with pytest.raises(NotFittedError):
        check_is_fitted(model)
    expected = model.fit_predict(TEXTS).tolist()
    check_is_fitted(model)
    frame = pd.DataFrame({"words": TEXTS, "stars": range(6)})
    for steps, given in [
        ((), TEXTS),
        ((), frame),
        ((FunctionTransformer(lambda rows: rows["words"]),), frame),
        ((make_column_transformer(("passthrough", ["words"])),), frame),
    ]:
        pipeline = make_pipeline(*steps, clone(model)).fit(given)
        check_is_fitted(pipeline)
        assert pipeline.predict(given).tolist() == pipeline.fit_predict(given).tolist() == expected
        assert "TextClusterer" in pipeline._repr_html_()


def test_later_frames_are_read_by_the_columns_of_the_first():
    model = TextClusterer().fit(pd.DataFrame({"words": TEXTS}))
    assert model.predict(pd.DataFrame({"text": ["Salsa"], "words": ["Roof leak"]})) == model.labels_[0]
    assert model.predict(pd.DataFrame({"words": [None]})) == -1
    with pytest.raises(InputError, match="'words'"):
        model.predict(pd.DataFrame({"text": ["Roof leak"]}))


@pytest.mark.parametrize(("scoring", "told"), [(None, False), (None, True), ("adjusted_rand_score", True)])
def test_a_grid_search_finds_the_better_setting(scoring, told):
    texts, topics = ["Roof leak", "Piano tuning", "Salsa class"] * 8, [0, 1, 2] * 8
    grid = {"textclusterer__stop_words": [["roof", "leak", "piano", "tuning"], []]}
    search = GridSearchCV(
        make_pipeline(TextClusterer()), grid, scoring=scoring, cv=KFold(2), error_score="raise"
    )
    search.fit(texts, topics if told else None)
    assert search.best_index_ == 1 and search.best_score_ == pytest.approx(1 if told else 2 / 3)
    assert adjusted_rand_score(topics, search.predict(texts)) == 1


def test_modularity_agrees_with_its_definition():
    random = np.random.default_rng(0)
    vectors, homes = random.random((30, 12)) * (random.random((30, 12)) < 0.2), random.integers(0, 5, 30)
    links = vectors @ vectors.T * (1 - np.eye(30))
    surplus = links - np.outer(links.sum(0), links.sum(0)) / links.sum()
    expected = surplus[homes[:, None] == homes].sum() / links.sum()
    assert modularity(homes.tolist(), csr_array(vectors)) == pytest.approx(expected)
    assert modularity([0, 1], csr_array(np.eye(2))) == 0


def test_river_pipelines_and_clones():
    def body(row):
        return row["body"]

    for pipeline in (
        compose.Pipeline(body, TextClusterer(granularity=2)),
        compose.FuncTransformer(body) | TextClusterer(granularity=2),
        body | TextClusterer(granularity=2),
    ):
        for text in TEXTS:
            pipeline.learn_one({"body": text})
        leak = {"body": "A leaking roof"}
        assert pipeline.predict_one(leak) == pipeline.clone(include_attributes=True).predict_one(leak) == 1
        fresh = pipeline.clone({"TextClusterer": {"query": "roof"}})
        assert fresh.predict_one(leak) == -1 and (fresh[-1].granularity, fresh[-1].query) == (2, "roof")
        assert "TextClusterer" in repr(pipeline) and "TextClusterer" in pipeline._repr_html_()


def test_neither_library_is_loaded_and_river_may_come_later():
    script = """
import sys, streamclust
model = streamclust.TextClusterer().clone().fit(["Roof leak", "Roof leak again"])
streamclust.cluster(["Roof leak"])
assert not {"river", "sklearn", "pandas", "polars", "narwhals"} & sys.modules.keys()
from river import compose
print(compose.Pipeline(model).predict_one("Roof leak"))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "1\n"
