"""Side fields help as far as they agree with the text."""

import random
from collections import Counter

import pytest
from sklearn.metrics import normalized_mutual_info_score

from streamclust import Clusterer, Snippet
from streamclust.core.kernels.maps import mix
from streamclust.core.text.side import values_of


def muddled(count=900, topics=12):
    """Each text has two words of its own topic and one or two of another."""
    rng = random.Random(0)
    for _ in range(count):
        topic, other = rng.sample(range(topics), 2)
        words = [f"t{t}w{rng.randrange(8)}x" for t in [topic] * 2 + [other] * rng.randint(1, 2)]
        yield topic, " ".join(words), {"desk": f"d{topic}", "dice": rng.randrange(6)}


def run(algorithm, fields, **settings):
    clusterer, rows = Clusterer(algorithm, side_fields=fields, **settings), list(muddled())
    clusterer.add_many({"text": text, "fields": side} for _, text, side in rows)
    return clusterer, [topic for topic, _, _ in rows]


def nmi(algorithm, fields):
    clusterer, truth = run(algorithm, fields)
    return normalized_mutual_info_score(truth, clusterer.engine.clustering().homes())


@pytest.mark.parametrize("algorithm", ["hybrid", "single-pass"])
def test_a_helpful_field_raises_nmi_and_a_random_one_costs_nothing(algorithm):
    alone = nmi(algorithm, [])
    assert nmi(algorithm, ["desk"]) > alone + 0.03
    assert nmi(algorithm, ["dice", "desk"]) > alone + 0.03
    assert nmi(algorithm, ["dice"]) > alone - 0.005


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("algorithm", ["hybrid", "single-pass", "birch"])
def test_tallies_equal_a_count_of_the_window(algorithm):
    clusterer, _ = run(algorithm, ["desk", "dice"], window=150)
    first, second = clusterer.clusters()[:2]
    clusterer.merge(first.id, second.id)
    online, counted = clusterer.engine.clustering().algorithm, Counter()
    for slot in clusterer.engine.window.slots.values():
        for value in filter(None, online.corpus.sides.rows["values"][slot]):
            counted.update([mix(value, online.home(slot)), mix(value, 0)])
    assert {key: n for key, n in online.topics.side.tallies.rows.tolist() if key} == counted


def test_batches_and_restarts_change_nothing(tmp_path):
    whole, _ = run("hybrid", ["desk"], window=300)
    parts = Clusterer(side_fields="desk", window=300)
    for n, (_, text, side) in enumerate(muddled()):
        parts.add(text, fields=side)
        if n == 450:
            parts.save(tmp_path)
            parts = Clusterer.load(tmp_path)
    assert parts.report() == whole.report()


@pytest.mark.parametrize(
    ("field", "values"),
    [
        ("tags", ["linux", "big data"]),
        ("Labels", ["a", "b"]),
        ("user.name", ["7"]),
        ("empty", []),
        ("domain", ["example.org"]),
        ("links", ["www.example.org/a", "example.com/b"]),
    ],
)
def test_values(field, values):
    fields = {
        "tags": "Linux; big  data,",
        "labels": ["a", "b", "A"],
        "user": {"Name": 7},
        "empty": float("nan"),
    }
    snippet = Snippet("See http://example.com/b.", url="https://www.example.org/a", fields=fields)
    assert values_of(snippet, field) == values


def test_a_field_that_no_snippet_has_is_reported(caplog):
    run("hybrid", ["desk", "autor"])
    (message,) = [message for message in caplog.messages if "side field" in message]
    assert "'autor'" in message and "desk, dice" in message
