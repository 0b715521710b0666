"""Character n-grams in place of stems."""

from hypothesis import given
from hypothesis import strategies as st

from streamclust import Clusterer
from streamclust.core.text.corpus import KIND, parts_of, spelling
from streamclust.core.text.scanner import NGRAM


def ngrams(clusterer, id):
    corpus, slot = clusterer.engine.pipeline.corpus, clusterer.engine.window.slot_of(id)
    parts = parts_of(corpus, slot).tolist()
    return [
        spelling(corpus, slot, start, size) for _, start, size, flags, _ in parts if flags & KIND == NGRAM
    ]


@given(st.lists(st.lists(st.text("xzéж", min_size=2, max_size=25), max_size=60), max_size=8))
def test_every_run_of_four_letters_is_a_part_and_is_freed(texts):
    clusterer = Clusterer(stemmer="ngrams", language="he", window=2)
    for words in texts:
        words = ["q" + word for word in words]
        id = clusterer.add(" ".join(words)).id
        assert ngrams(clusterer, id) == [w[i : i + 4] for w in words if len(w) > 4 for i in range(len(w) - 3)]
    clusterer.check_invariants()


def test_misspellings_and_compounds_meet_and_labels_stay_words():
    texts = ["Fußballweltmeisterschaft", "Weltmeisterschaften", "earthquake", "earthqauke", "eartquake"]
    stems, grams = Clusterer(), Clusterer(stemmer="ngrams")
    stems.add_many(texts), grams.add_many(texts)
    assert not stems.clusters()
    assert {c.members for c in grams.clusters()} == {("1", "2"), ("3", "4", "5")}
    assert {c.label.casefold() for c in grams.clusters()} <= {text.casefold() for text in texts}


def test_the_query_and_stop_words_have_no_ngrams():
    clusterer = Clusterer(stemmer="ngrams", query="jaguar", stop_words=["reuters"])
    assert ngrams(clusterer, clusterer.add("Reuters: jaguar hunts").id) == ["hunt", "unts"]


def test_without_a_stemmer_forms_stay_apart():
    for stemmer, count in (("snowball", 1), ("none", 0)):
        clusterer = Clusterer(stemmer=stemmer)
        clusterer.add_many(["hunting", "hunted"])
        assert len(clusterer.clusters()) == count
