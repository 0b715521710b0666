import random
from contextlib import suppress
from itertools import chain, islice

import pytest

from streamclust import Clusterer, InputError
from streamclust.derived.events import Watcher
from tests.doubles import Mirror

FERRY = "Ferry crossing cancelled as gales close the harbour"
TOMATO = "Tomato seedlings wilt in a hot greenhouse"


def disturb(clusterer, dice):
    one, other = dice.sample(clusterer.clusters(), 2)
    edits = [
        lambda: clusterer.merge(one.id, other.id),
        lambda: clusterer.split(one.id, one.members[::2]),
        lambda: clusterer.move(one.members[0], other.id),
        lambda: clusterer.rename(one.id, f"Name {dice.random()}"),
        lambda: clusterer.mute(one.id),
        lambda: clusterer.delete(one.members[-1]),
    ]
    with suppress(InputError):
        dice.choice(edits)()


@pytest.mark.parametrize("algorithm", ["hybrid", "stc"])
@pytest.mark.parametrize(("window", "polled"), [(None, 0.1), (60, 1), (90, 0.2)])
def test_a_client_that_applies_the_events_holds_the_clusters(algorithm, window, polled, recordings):
    dice, clusterer, mirror = random.Random(window), Clusterer(algorithm, window=window), Mirror()
    for number in range(500):
        row = dice.choice(recordings["news"])
        clusterer.add(row["text"], number - dice.choice([0, 0, 0, 15]), row["title"])
        if dice.random() < 0.05 and len(clusterer.clusters()) > 2:
            disturb(clusterer, dice)
        if dice.random() < polled:
            mirror.apply(event.as_dict() for event in clusterer.events())
            assert mirror.clusters() == clusterer.clusters()
            assert clusterer.events() == []


def test_each_change_has_its_name_in_hybrid():
    clusterer = Clusterer()

    def changes():
        return {(e.type, e.cluster_id, e.other) for e in clusterer.events() if e.type != "relabelled"}

    clusterer.add_many([FERRY, TOMATO] * 3)
    ferry, tomato = clusterer.cluster_of(1), clusterer.cluster_of(2)
    assert changes() == {("created", ferry, None), ("created", tomato, None)}
    clusterer.add_many([FERRY] * 2)
    assert changes() == {("grew", ferry, None)}
    clusterer.rename(ferry, "Boats")
    assert [(event.type, event.label) for event in clusterer.events()] == [("relabelled", "Boats")]
    part = clusterer.split(ferry, ["1", "3"])
    assert changes() == {("split", part, ferry), ("moved", ferry, None)}
    clusterer.merge(ferry, part)
    assert changes() == {("merged", part, ferry), ("moved", ferry, None)}
    clusterer.add(TOMATO, id="1")
    assert changes() == {("moved", ferry, None), ("moved", tomato, None)}
    clusterer.delete(["1", "2"])
    assert changes() == {("updated", tomato, None)}
    clusterer.delete("4")
    assert changes() == {("expired", tomato, None)}


@pytest.fixture
def short_steps(monkeypatch):
    monkeypatch.setattr("streamclust.core.engine.clustering._STEP", 1)


@pytest.mark.parametrize("algorithm", ["hybrid", "stc"])
def test_the_stream_may_go_on_between_the_steps_of_a_poll(algorithm, recordings, short_steps):
    dice, clusterer, mirror = random.Random(1), Clusterer(algorithm, window=70), Mirror()
    watcher = Watcher(clusterer.engine.clustering())
    for poll in range(60):
        for events in watcher.steps():
            mirror.apply(event.as_dict() for event in events)
            for row in dice.sample(recordings["news"], dice.choice([0, 0, 0, 0, 3])):
                clusterer.add(row["text"], title=row["title"])
            if dice.random() < 0.02 and len(clusterer.clusters()) > 2:
                disturb(clusterer, dice)
        if poll % 3 == 0:
            mirror.apply(event.as_dict() for event in watcher.poll())
            assert mirror.clusters() == clusterer.clusters()


@pytest.mark.parametrize("step", range(8))
def test_a_merge_is_named_at_whichever_step_it_falls(step, short_steps):
    clusterer = Clusterer()
    clusterer.add_many([FERRY, TOMATO] * 3 + [TOMATO])
    ferry, tomato = clusterer.cluster_of(1), clusterer.cluster_of(2)
    watcher = Watcher(clusterer.engine.clustering())
    watcher.poll()
    steps = watcher.steps()
    assert not any(islice(steps, step))
    clusterer.merge(ferry, tomato)
    events = [*chain.from_iterable(steps), *watcher.poll()]
    assert [(e.type, e.cluster_id, e.other) for e in events if not e.size] == [("merged", ferry, tomato)]


@pytest.mark.parametrize("algorithm", ["hybrid", "stc"])
@pytest.mark.parametrize("others", [0, 3])
def test_no_event_names_a_deleted_label(algorithm, others):
    clusterer = Clusterer(algorithm)
    clusterer.add_many([f"Zelda Quorn: {FERRY}", f"Zelda Quorn says {FERRY}", *[FERRY] * others, TOMATO])
    clusterer.rename(clusterer.cluster_of("1"), "Zelda Quorn")
    assert "Quorn" in repr(clusterer.events())
    clusterer.rename(clusterer.cluster_of("1"), "")
    clusterer.delete(["1", "2"])
    events = clusterer.events()
    assert events and "Quorn" not in repr(events)
