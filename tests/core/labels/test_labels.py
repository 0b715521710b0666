from itertools import pairwise

import pytest

from streamclust import Clusterer

ENDINGS = ["delayed", "approved", "criticised", "explained", "funded", "photographed"]


def labels(texts, **settings):
    clusterer = Clusterer(**settings)
    clusterer.add_many(texts)
    return [cluster.label for cluster in clusterer.clusters()]


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("The Bank of England is", "Bank of England"),
        ("iPhone repairs", "iPhone repairs"),
        ("St. Louis e-bike scheme", "St. Louis e-bike scheme"),
        ("<b>wind</b>&nbsp;farms were", "Wind farms"),
        ("C++ templates", "C++ templates"),
        ("电动汽车充电桩", "电动汽车充电桩"),
    ],
)
def test_a_label_is_a_whole_phrase_as_it_was_written(start, expected):
    assert labels(f"{start} {ending}" for ending in ENDINGS) == [expected]


def test_the_commonest_spelling_wins():
    starts = ["SOLAR PANEL", "solar panels", "solar panels", "Solar Panel", "solar panels", "solar panel"]
    assert labels(map(" ".join, zip(starts, ENDINGS, strict=True))) == ["Solar panels"]


def test_the_query_is_never_the_whole_label_and_banned_labels_are_not_used():
    texts = [f"Jaguar, rainforest habitat, {ending}, cubs" for ending in ENDINGS]
    assert labels(texts, query="jaguars") == ["Rainforest habitat"]
    assert labels(texts, query="jaguar", banned_labels=["rainforest HABITAT"]) == ["Cubs"]


def test_a_word_in_every_snippet_is_no_label_even_without_a_query(recordings):
    found = labels(recordings["search"])
    assert len(found) > 5 and "Mercury" not in found


def test_copies_fold_and_do_not_outvote_other_wording():
    clusterer = Clusterer()
    for n in range(12):
        clusterer.add("Mayor unveils bold plan: tram extension", url=f"https://www.paper{n % 2}.example/{n}")
    clusterer.add_many(f"Tram extension {ending}" for ending in ENDINGS)
    (cluster,) = clusterer.clusters()
    assert (cluster.label, cluster.size) == ("Tram extension", 18)
    folded = clusterer.fold(cluster.members)
    assert [len(copies.ids) for copies in folded] == [12, 1, 1, 1, 1, 1, 1]
    assert folded[0].domains == ("paper0.example", "paper1.example")


def test_labels_settle(recordings):
    clusterer, shown = Clusterer(), []
    for row in recordings["news"]:
        clusterer.add(row["text"], title=row["title"])
        shown.append({c.id: c.label for c in clusterer.clusters() if c.size >= 5})
    changes = sum(
        before[id] != after[id] for before, after in pairwise(shown) for id in before.keys() & after
    )
    assert changes <= len(shown[-1])


def test_explain_names_the_shared_words():
    clusterer = Clusterer()
    clusterer.add_many(["Glaciers retreat fast", "The glacier retreats", "Glacier museum", "Pasta"])
    explanation = clusterer.explain(1)
    assert [word for word, _ in explanation.words] == ["Glaciers", "retreat"]
    assert sum(share for _, share in explanation.words) == pytest.approx(1, abs=0.01)
    assert explanation.label == clusterer.clusters()[0].label
    assert clusterer.explain(4) == ("4", None, None, ())


def test_no_phrase_starts_with_the_s_of_a_possessive():
    clusterer = Clusterer(banned_labels=["game plan"])
    clusterer.add_many(f"{name}'s game plan" for name in ("Norvale", "Kelderby", "Averin"))
    (cluster,) = clusterer.clusters()
    assert {cluster.label, *cluster.phrases} == {"Game", "Plan"}
