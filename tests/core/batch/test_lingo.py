"""Lingo's phases, each against a brute-force oracle or a case with a plain answer."""

import random
from collections import defaultdict

import numpy as np
import pytest
from scipy.sparse import csr_array

from streamclust import Clusterer, InputError
from streamclust.core.batch.lingo.concepts import singular_vectors
from streamclust.core.batch.lingo.induction import LabelCandidates
from streamclust.core.batch.lingo.phrases import LONGEST, frequent_phrases, spell
from streamclust.core.batch.lingo.preprocessing import preprocess
from streamclust.core.batch.lingo.ranking import merge_and_rank
from streamclust.core.batch.problem import pose


def fed(texts, **settings):
    clusterer = Clusterer("lingo", language="en", **settings)
    clusterer.add_many(texts)
    return clusterer


def complete_phrases(texts):
    holders = defaultdict(list)
    for number, text in enumerate(texts):
        for words in map(str.split, text.split(". ")):
            for start in range(len(words)):
                for end in range(start + 1, min(start + LONGEST, len(words)) + 1):
                    if "of" not in (words[start], words[end - 1]):
                        holders[" ".join(words[start:end])].append(number)
    frequent = {phrase: found for phrase, found in holders.items() if len(set(found)) > 1}
    return {
        phrase: (len(set(found)), len(found))
        for phrase, found in frequent.items()
        if " " not in phrase
        or not any(phrase in other != phrase and len(also) >= len(found) for other, also in frequent.items())
    }


@pytest.mark.parametrize("seed", range(20))
def test_phrases_agree_with_brute_force(seed):
    draw, words = random.Random(seed), ["lava", "rock", "of", "flow", "island", "crater"]
    stock = [" ".join(draw.sample(words, draw.randint(2, 6))) for _ in range(6)]
    texts = [". ".join(draw.sample(stock, 2)) for _ in range(5)]
    engine = fed(texts).engine
    text = preprocess(pose(engine.pipeline.corpus, engine.clustering().algorithm.vectors, engine.settings))
    phrases = frequent_phrases(text)
    found = {
        spell(text, phrases, n): pair
        for n, pair in enumerate(zip(phrases.holders, phrases.uses, strict=True))
    }
    assert found == complete_phrases(texts)


def test_singular_vectors_agree_with_a_full_svd():
    draw = np.random.default_rng(0)
    matrix = draw.normal(size=(60, 40)) * 0.8 ** np.arange(40)
    cosines = singular_vectors(csr_array(matrix), 5) @ np.linalg.svd(matrix)[2][:5].T
    assert abs(cosines) == pytest.approx(np.eye(5), abs=1e-4)
    assert len(singular_vectors(csr_array(np.ones((9, 7))), 5)) == 1


def test_a_cluster_mostly_inside_a_better_one_merges_with_it():
    rows = [[0, 1, 2, 3, 4], [2, 3, 4, 5], [5, 6], [7]]
    assigned = csr_array(np.array([np.isin(range(8), each) for each in rows]))
    groups = merge_and_rank(LabelCandidates(list("abcd"), np.array([1.0, 1.0, 4.0, 9.0]), None), assigned)
    assert [(g.label, g.rows.tolist(), g.score) for g in groups] == [("c", [5, 6], 8), ("a", [*range(6)], 6)]


def test_labels_are_phrases_clusters_overlap_and_the_rest_is_left_out():
    texts = [f"Gulf of Mexico, {word}" for word in ("oil", "storms", "shrimp", "maps")]
    texts += [f"Hans Christian Andersen, {word}" for word in ("tales", "museum", "statue", "letters")]
    report = fed([*texts, "Hans Christian Andersen never saw the Gulf of Mexico", "Violin lessons"]).report()
    assert {cluster["label"]: cluster["members"] for cluster in report["clusters"]} == {
        "Gulf of Mexico": list("12349"),
        "Hans Christian Andersen": list("56789"),
    }
    assert report["unclustered"] == ["10"]


def test_too_many_clusters_are_refused():
    with pytest.raises(InputError, match="at most 500"):
        fed(["molten lava"] * 600, clusters=501).clusters()


@pytest.mark.parametrize(
    "texts", [["plumber", "plumbing"], ["the plumber", "the plumbing"], ["roof", "roofing"]], ids=str
)
def test_snippets_that_share_ngrams_but_no_word_have_no_label(texts):
    clusterer = Clusterer("lingo", stemmer="ngrams")
    clusterer.add_many(texts)
    assert clusterer.clusters() == []
