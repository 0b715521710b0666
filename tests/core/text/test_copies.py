import pytest

from streamclust import Clusterer

LONG = " ".join(f"harbour{a}{b} ferry" for a in "abcdefgh" for b in "abcdefgh")


def folded(*texts):
    clusterer = Clusterer()
    clusterer.add_many(texts)
    return [copies.ids for copies in clusterer.fold(range(1, len(texts) + 1))]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Refund received for my order", "Refund not received for my order"),
        ("Refund received for my order", "Refund never received for my order"),
        ("I can open the parcel locker", "I can't open the parcel locker"),
        ("Card not working, app loading", "Card working, app not loading"),
        ("Die Erstattung für meine Bestellung kam an", "Die Erstattung für meine Bestellung kam nicht an"),
        ("Ferry fare to the island rises by 3 percent", "Ferry fare to the island rises by 30 percent"),
        ("Harbour United beat Island Rovers 2-1", "Harbour United beat Island Rovers 1-2"),
        ("Refund for order AB1234 is still missing today", "Refund for order AB1243 is still missing today"),
        pytest.param(f"{LONG} refund received", f"{LONG} refund not received", id="long"),
    ],
)
def test_texts_that_claim_different_things_fold_apart(one, other):
    assert folded(one, other, one, other) == [("1", "3"), ("2", "4")]


def test_the_same_claim_in_other_function_words_is_a_copy():
    texts = "Refund not received for order 12", "REFUND never received for my order 12!"
    assert folded(*texts) == [("1", "2")]
