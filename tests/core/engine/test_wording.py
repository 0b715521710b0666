"""One test of whether a label may quote deleted text serves all that keep labels."""

import pytest

from streamclust import Clusterer
from streamclust.core.engine.wording import Wording
from streamclust.core.text.markup import plain


@pytest.mark.parametrize(
    ("text", "label", "quotes"),
    [
        ("Quixley,\nZEBULON wants a refund", "Zebulon Quixley, Late parcel", ["Zebulon Quixley"]),
        ("Start the engine", "Art", []),
        ("Ask zebulon_quixley", "Quixley", ["Quixley"]),
        ("Die STRASSE", "Straße", ["Straße"]),
        ("東京都で地震", "東京, 大阪", ["東京"]),
        ("Roof leak", "", []),
    ],
)
def test_a_phrase_may_quote_a_text_that_has_its_words(text, label, quotes):
    assert Wording(text).quotes_in(label) == quotes


@pytest.mark.parametrize(
    "text",
    [
        "#ZebulonQuixley @zebulon_quixley's e-mail",
        "Ze\u00adbulon \uff31uixley &amp; C++ 3.5mm",
        "l'hôtel d'İzmir",
        "東京都でiPhone15が発売",
        "दिल्ली में भारी बारिश",
        "น้ำท่วมกรุงเทพ",
        "서울에서 지진이 발생했다",
    ],
)
def test_every_phrase_of_a_cluster_may_quote_its_members(text):
    clusterer = Clusterer()
    clusterer.add_many([text] * 3)
    (cluster,) = clusterer.clusters()
    for label in (cluster.label, *cluster.phrases):
        assert Wording(plain(text)).quotes_in(label) == label.split(", ")
