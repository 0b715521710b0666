"""A window that packs its snippets reads like one that does not."""

import gc
import random
from collections import OrderedDict
from datetime import date, timedelta

import numpy as np
import pytest

from streamclust import Clusterer
from streamclust.core.engine import contents, window
from streamclust.core.engine.contents import Block
from streamclust.core.engine.window import Window
from streamclust.core.records import Snippet


@pytest.fixture(autouse=True)
def packing_early(monkeypatch):
    monkeypatch.setattr(window, "LARGE", 0)
    monkeypatch.setattr(contents, "_LATEST", 3)
    monkeypatch.setattr(contents, "_BLOCK_SNIPPETS", 8)


def blocks():
    gc.collect()
    return [each for each in gc.get_objects() if type(each) is Block]


def is_packed(held, id):
    return isinstance(held._contents.entries[held.slots[id]], Block)


@pytest.mark.parametrize("seed", range(4))
def test_a_count_keeps_the_latest_whatever_is_replaced_deleted_or_resized(seed):
    dice, held, expected, limit, packed = random.Random(seed), Window(60), {}, 60, 0
    for turn in range(400):
        earlier, frozen = {slot: (id, expected[id]) for id, slot in held.slots.items()}, held.frozen()
        if expected and dice.random() < 0.1:
            held.delete([id := dice.choice(list(expected))])
            held.erase([id])
            del expected[id]
        elif dice.random() < 0.03:
            held.resize(limit := dice.randint(30, 90))
        else:
            ids = [str(dice.randrange(40 + 50 * seed)) for _ in range(dice.choice([1, 1, 20]))]
            batch = [
                Snippet(f"{turn} {at}", id, time=dice.choice([None, at + 0.5]), fields={"at": [at]})
                for at, id in enumerate(ids)
            ]
            held.plan(batch)
            for snippet in batch:
                expected.pop(snippet.id, None)
                expected = dict([*expected.items(), (snippet.id, snippet)][-limit:])
            assert held.recall(list(earlier)) == [snippet for _, snippet in earlier.values()]
        expected = dict(list(expected.items())[-limit:])
        assert [(id, held.snippet(slot)) for id, slot in held.slots.items()] == list(expected.items())
        times = np.array(held.times(held.slots.values()), float)
        np.testing.assert_equal(times, np.array([each.time for each in expected.values()], float))
        assert {slot: frozen(slot) for slot in earlier} == earlier
        packed += sum(is_packed(held, id) for id in expected)
    assert packed > 5000


class Unpicklable(str):
    def __reduce_ex__(self, protocol):
        raise AssertionError


def test_fields_come_back_equal_and_of_their_own_types():
    plain = (1, 2), {3}, frozenset("a"), 1 << 80, -0.0, b"x", bytearray(b"y"), "\ud800", {(1, None): True}
    own = object(), np.arange(3), np.float64(2), date.max, Unpicklable("z"), OrderedDict(a=1), len, Block, 1j
    held = Window(None)
    held.plan([Snippet("kelp", fields={"plain": plain, "own": own})] * 20)
    fields = held.snippet(held.slots["1"]).fields
    assert is_packed(held, "1") and repr(fields["plain"]) == repr(plain)
    assert list(map(id, fields["own"])) == list(map(id, own))


def test_large_or_deep_fields_stay_as_they_came():
    deep = []
    for _ in range(100_000):
        deep = [deep]
    for value in (deep, list(range(100_000)), "x" * 200_000):
        held = Window(None)
        held.plan([Snippet("kelp", fields={"value": value})] * 20)
        assert held.snippet(held.slots["1"]).fields["value"] is value


@pytest.mark.parametrize("size", [None, 500, timedelta(days=1)])
def test_a_few_snippets_that_stay_do_not_keep_many_that_have_left(size):
    held = Window(size)
    for turn in range(200):
        held.plan([Snippet("stays"), *(Snippet(f"version {turn}", f"id {at}") for at in range(15))])
    assert len(held.slots) < sum(len(block.slots) for block in blocks()) < 1.5 * len(held.slots)
    assert len(held._queue) <= 2 * len(held.slots) + 1


def test_deletion_reaches_blocks_and_the_earlier_versions_in_them():
    def secrets():
        return [text for block in blocks() for text, *_ in block.snippets() if "zebulon" in text]

    clusterer = Clusterer()
    for version in ("zebulon one", "zebulon two"):
        clusterer.add(version, id="secret")
        clusterer.add_many(["kelp forest"] * 30)
    assert clusterer.snippet("secret").text == "zebulon two" and len(secrets()) == 2
    clusterer.delete(["secret"])
    assert not secrets()
    assert [snippet.text for _, snippet in clusterer.engine.snippets()] == ["kelp forest"] * 60
