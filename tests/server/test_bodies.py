import json
import random

import pytest

from streamclust import InputError
from streamclust.server import bodies
from streamclust.sources.fields import FieldNames
from streamclust.sources.ids import IdLedger

USUAL = {
    "text": ["Ferry fares rise", "12", "", "Tram late"],
    "title": ["Harbour", "Harbour", "7", ""],
    "id": ["a", " b ", "", 3, 0],
    "url": ["https://example.org/a", ""],
    "time": [1.7e9, 45000, "2024-03-01", "01/02/2024", "13/02/2024", "soon", None],
    "user": [{"id": 9, "text": "Not this", "url": "x"}, "A long remark that reads like prose, and goes on"],
}
RARE = ["Text", "body", "summary", "guid", "date", "vector", "user.id", "results", "other"]
ODD = [None, 2.5, True, ["one", "two"], {"text": "Nested"}, [{"text": "Listed"}], "é" * 600_000]
ODD.append(json.loads("[" * 70 + "]" * 70))


def read(records, ledger):
    try:
        if ledger:
            batch = bodies.read_records(records, FieldNames(), IdLedger())
        else:
            batch = bodies.read_post(json.dumps(records if records[1:] else records[0]).encode(), "")
    except InputError as error:
        return str(error)
    return batch.snippets, list(batch.rejected)


@pytest.mark.parametrize("ledger", [False, True])
def test_the_short_way_reads_a_post_as_the_mapper_does(ledger, monkeypatch):
    dice, posts = random.Random(1), []
    for _ in range(600):
        keys = [key for key in USUAL if dice.random() < (0.9 if key == "text" else 0.5)]
        post = [{key: dice.choice(USUAL[key]) for key in keys} for _ in range(dice.choice([1, 2, 8]))]
        if dice.random() < 0.4:
            dice.choice(post)[dice.choice([*USUAL, *RARE])] = dice.choice([*ODD, "Other words"])
        posts.append(post)
    assert 200 < sum(bodies._if_plain(post, None) is not None for post in posts) < 500
    short = [read(post, ledger) for post in posts]
    monkeypatch.setattr(bodies, "_if_plain", lambda *_: None)
    assert short == [read(post, ledger) for post in posts]
