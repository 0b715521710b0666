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
    assert labels(texts, query="jaguars") == ["Rainforest habitat, cubs"]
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


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("I would not recommend it,", "Would not recommend"),
        ("Not worth the money,", "Not worth the money"),
        ("My card isn't working,", "Card isn't working"),
        ("The lid won't close,", "Lid won't close"),
        ("Die Karte funktioniert nicht,", "Karte funktioniert nicht"),
        ("The server shut down,", "Server shut down"),
        ("A card top-up,", "Card top-up"),
        ("The A/B test,", "A/B test"),
    ],
)
def test_a_label_keeps_the_small_words_that_carry_its_meaning(start, expected):
    assert labels(f"{start} {ending}" for ending in ENDINGS) == [expected]


def test_a_negation_that_few_members_have_is_left_out():
    starts = ["Parcel arrived"] * 4 + ["Parcel not arrived"] * 2
    assert labels(map(", ".join, zip(starts, ENDINGS, strict=True))) == ["Parcel arrived"]


def test_function_words_do_not_keep_a_phrase_from_recurring():
    gaps = ["is not", "still not", "not", "is still not", "was not", "just not"]
    texts = (f"Heater {gap} working, {ending}" for gap, ending in zip(gaps, ENDINGS, strict=True))
    assert labels(texts) in (["Heater not working"], ["Heater is not working"])


def test_two_phrases_are_joined_where_no_single_one_recurs_and_either_can_be_banned():
    texts = [f"Kelderby {ending} flood" for ending in ENDINGS]
    assert labels(texts) == ["Kelderby, flood"]
    assert labels(texts, banned_labels=["Kelderby, flood"]) in (["Kelderby"], ["Flood"])
    assert labels(texts, banned_labels=["kelderby"]) == ["Flood"]


def test_a_name_alone_gives_way_to_what_happened():
    verbs = ["resigns", "resigns", "resigns", "smiles", "resigns", "waves"]
    texts = (f"Mara Halvex {verb}, {ending}" for verb, ending in zip(verbs, ENDINGS, strict=True))
    assert labels(texts)[0] == "Mara Halvex resigns"


def test_answers_that_say_nothing_get_no_label():
    assert labels(["N/A", "n/a", "N/A", "None"]) == []


def test_a_vague_cluster_ranks_under_a_smaller_clear_one():
    vague = [f"Guys, {ending}" for ending in ENDINGS]
    clear = [f"Lost luggage, {word}" for word in ("Norvale", "Averin", "Pellam")]
    assert labels([*vague, *clear]) == ["Lost luggage", "Guys"]


def test_a_label_follows_its_members_through_the_window():
    clusterer = Clusterer(window=30)
    for n in range(120):
        clusterer.add(f"Card {'fraud alert' if n < 60 else 'alert settings'}, q{chr(97 + n % 26)}{n} z{n}")
    assert [cluster.label for cluster in clusterer.clusters()] == ["Card alert settings"]


def test_a_deleted_spelling_leaves_a_joined_label():
    clusterer = Clusterer()
    clusterer.add_many(f"KelderBY {n} flood" for n in range(30))
    clusterer.add_many(f"Kelderby {n} flood" for n in range(30, 55))
    assert clusterer.clusters()[0].label == "KelderBY, flood"
    clusterer.delete(range(1, 31))
    assert clusterer.clusters()[0].label == "Kelderby, flood"


def test_a_word_that_few_members_have_does_not_narrow_the_label():
    clusterer = Clusterer(granularity=0.1)
    clusterer.add_many(f"{'swift ' * (n % 8 == 0)}transfer, q{n}x" for n in range(32))
    assert clusterer.clusters()[0][1:3] == ("Transfer", 32)


def test_a_prefix_that_other_snippets_have_too_is_no_label():
    texts = ["Panda cub sneezes", "BREAKING: Nurses vote", "Volcano erupts", "Comet passes", "Mayor resigns"]
    texts += [f"BREAKING: Tram extension {end}" for end in ("over budget", "opens", "is a waste", "delayed")]
    assert [label.casefold() for label in labels(texts)] == ["tram extension"]


def test_a_label_does_not_stop_inside_wording_that_goes_on():
    ends = ["Coastal Erosion", "Erosion on the Coast"]
    [label] = labels(f"Halvex Says New Harbour Wall Causes Needless {end}" for end in ends)
    assert not label.endswith("Needless")


def test_what_only_the_first_two_members_share_does_not_stay_in_the_label():
    texts = ["Regatta opens - Pellam Herald", "Regatta delayed - Pellam Herald"]
    clusterer = Clusterer()
    clusterer.add_many(f"Harbour {text}" for text in texts)
    clusterer.add_many(f"Harbour regatta {ending}" for ending in ENDINGS)
    assert clusterer.clusters()[0].label == "Harbour regatta"
