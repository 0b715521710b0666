import pytest

import streamclust
from streamclust import Clusterer, InputError, Results

TEXTS = {
    "a": "Ferry crossing cancelled as gales close the Harbour",
    "b": "Tomato seedlings wilt in a hot greenhouse",
    "c": "Gales keep the ferry crossing cancelled, harbour says",
    "d": "Why greenhouse tomato seedlings wilt overnight",
    "e": "Ferry crossing cancelled again by gales at the harbour",
    "f": "Saving tomato seedlings that wilt in the greenhouse",
    "g": "Violinist wins a prize",
}


def filled(**settings):
    clusterer = Clusterer(**settings)
    clusterer.add_many({"id": id, "text": text} for id, text in TEXTS.items())
    return clusterer


def ids(hits):
    return {hit.id for hit in hits}


def test_a_search_finds_other_forms_of_a_word():
    (match,) = filled().search("FERRIES").clusters
    assert ids(match.hits) == set("ace")


def test_a_snippet_in_no_cluster_is_found_and_is_the_outlier():
    clusterer = filled()
    found = clusterer.search("violinist")
    assert (found.clusters, [(hit.id, hit.cluster_id) for hit in found.snippets]) == ([], [("g", None)])
    assert clusterer.outliers(1) == [("g", 1.0, None)]


@pytest.mark.parametrize("stemmer", ["snowball", "ngrams", "none"])
def test_related_words_are_whole_and_spelled_as_usual(stemmer):
    words = {word for word, _ in filled(stemmer=stemmer).related("ferry", 4)}
    assert words == {"crossing", "cancelled", "gales", "harbour"}


def test_a_word_of_the_rarer_language_is_found():
    clusterer = filled()
    clusterer.add("Die Häuser in der Stadt sind nicht mehr zu bezahlen, sagt the Mayor", id="de")
    clusterer.add_many(f"It is the ferry that was late on day {day}" for day in range(30))
    assert ids(clusterer.search("Bezahlen").snippets) == {"de"}
    assert ids(clusterer.search("the unheard").snippets) == set()


def test_edits_show_at_once():
    clusterer = filled()
    ferries, tomatoes = clusterer.cluster_of("a"), clusterer.cluster_of("b")
    clusterer.search("ferry")
    clusterer.rename(ferries, "Boats")
    clusterer.move("g", ferries)
    assert [(match.label, match.size) for match in clusterer.search("violinist").clusters] == [("Boats", 4)]
    clusterer.mute(ferries)
    assert [match.id for match in clusterer.search("ferry tomato").clusters] == [tomatoes]


@pytest.mark.parametrize("algorithm", ["hybrid", "stc", "kmeans"])
def test_nothing_is_found_in_an_empty_window_or_for_no_words(algorithm):
    for clusterer, query in ((Clusterer(algorithm), "ferry"), (filled(algorithm=algorithm), "the ?")):
        assert clusterer.search(query) == clusterer.similar(query) == Results([], [])
        assert clusterer.related(query) == []
    assert Clusterer(algorithm).outliers() == []


def test_loaded_and_one_shot_clusterers_explore_too(tmp_path):
    filled().save(tmp_path)
    assert Clusterer.load(tmp_path).search("gales") == filled().search("gales")
    assert ids(streamclust.cluster(TEXTS.values()).clusterer.search("prize").snippets) == {"6"}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda c: c.search("ferry", 0), "limit is 0"),
        (lambda c: c.search("ferry", per_cluster="2"), "per_cluster is '2'"),
        (lambda c: c.search(b"ferry"), "not a string"),
        (lambda c: c.related("ferry " * 200_000), "over the limit"),
        (lambda c: c.similar(), "either a text or the id"),
        (lambda c: c.similar(id="z"), "No snippet in the window has the id 'z'"),
        (lambda c: c.feedback(unlike=["a"]), "nothing to look for"),
        (lambda c: c.subtopics(99), "no cluster 99"),
        (lambda c: c.subtopics(c.cluster_of("a"), "magic"), "no algorithm 'magic'"),
        (lambda c: c.gather([]), "No cluster was picked"),
        (lambda c: c.gather([c.cluster_of("a")]).gather([99]), "This view has no cluster 99"),
    ],
)
def test_bad_requests_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call(filled())
