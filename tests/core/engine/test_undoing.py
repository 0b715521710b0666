import random

import pytest

from streamclust import Clusterer, InputError
from streamclust.core.config import Settings
from streamclust.core.records import Edit, Snippet
from streamclust.runtime.storage.state import Store
from tests.core.engine.test_edits import MOVABLE, rebuilt, started

WORDS = {
    "ferry": "ferry harbour crossing gales cancelled island sailing pier passengers",
    "bread": "bakery sourdough bread flour oven loaf yeast crust baker",
    "chess": "chess tournament grandmaster opening gambit rook endgame checkmate bishop",
    "virus": "vaccine virus clinic outbreak doses nurses infection fever hospital",
}


def stream(count, seed=0):
    """Bread is rare, so that a mean with ferries says little of it."""
    chance = random.Random(seed)
    for n, topic in enumerate(chance.choices(list(WORDS), [10, 2, 4, 4], k=count)):
        text = " ".join(chance.sample(WORDS[topic].split(), 5))
        yield {"id": f"{topic}-{seed}-{n}", "text": text, "time": 1e9 + 1e5 * seed + 60 * n}


def homes(clusterer, topic):
    return {clusterer.cluster_of(id) for id in clusterer.engine.ids if id.startswith(topic)}


def merged(algorithm="hybrid", window=120):
    clusterer = Clusterer(algorithm, window=window)
    clusterer.add_many(stream(120))
    (ferry,), (bread,) = homes(clusterer, "ferry"), homes(clusterer, "bread")
    assert clusterer.merge(bread, ferry) == ferry
    return clusterer, ferry, bread


def seen(clusterer):
    clustering = clusterer.engine.clustering()
    notes = {key: value for key, value in clusterer.engine.annotations()[0].items() if key != "undo"}
    return clustering.clusters(), clustering.clusters(muted=True), notes


def edit_at_random(clusterer, chance):
    clustering = clusterer.engine.clustering()
    a, b = chance.sample(clustering.clusters() + clustering.clusters(muted=True), 2)
    edit, *arguments = chance.choice(
        [
            (clusterer.rename, a.id, f"Mine {chance.random()}"),
            (clusterer.mute, a.id, a.id not in clustering.muted),
            (clusterer.merge, a.id, b.id),
            (clusterer.split, a.id, chance.sample(a.members, chance.randrange(1, a.size))),
            (clusterer.move, chance.choice(a.members), b.id),
        ]
    )
    edit(*arguments)


@pytest.mark.parametrize("algorithm", MOVABLE)
@pytest.mark.parametrize("seed", range(3))
def test_undoing_passes_through_every_earlier_state(algorithm, seed, recordings, tmp_path):
    (clusterer, _), chance, states = started(algorithm, recordings), random.Random(seed), []
    for _ in range(15):
        states.append(seen(clusterer))
        edit_at_random(clusterer, chance)
    clusterer.save(tmp_path)
    clusterer = Clusterer.load(tmp_path)
    while states:
        clusterer.undo()
        assert seen(clusterer) == states.pop()
    clusterer.check_invariants()
    with pytest.raises(InputError, match="nothing to undo"):
        clusterer.undo()


@pytest.mark.parametrize("algorithm", MOVABLE)
def test_edits_and_undoing_mix_with_arrivals_expiry_and_deletion(algorithm, recordings):
    clusterer, chance, listed = Clusterer(algorithm, window=100), random.Random(1), {}
    rows = recordings["news"] + recordings["tickets"]
    clusterer.add_many(rows[:100])
    for at in range(100, len(rows), 10):
        edit_at_random(clusterer, chance)
        clusterer.add_many(rows[at : at + 10])
        clusterer.delete(chance.choice(list(clusterer.engine.ids)))
        for _ in range(3 * (at % 40 == 0)):
            clusterer.undo()
        clusterer.check_invariants()
        listed |= {event.cluster_id: event.size for event in clusterer.events()}
        assert {id: n for id, n in listed.items() if n} == {c.id: c.size for c in clusterer.clusters()}


@pytest.mark.parametrize("algorithm", MOVABLE)
def test_a_merge_holds_as_the_window_turns_and_can_still_be_undone(algorithm):
    clusterer, ferry, bread = merged(algorithm)
    for row in stream(600, seed=1):
        joined = clusterer.add(**row).cluster_id
        assert (joined == ferry) == row["id"].startswith(("ferry", "bread"))
    assert homes(clusterer, "ferry") == homes(clusterer, "bread") == {ferry}
    clusterer.undo()
    clusterer.add_many(stream(30, seed=2))
    assert (homes(clusterer, "ferry"), homes(clusterer, "bread")) == ({ferry}, {bread})
    clusterer.check_invariants()


def test_a_merge_holds_alike_in_any_batches_and_across_a_restart(tmp_path):
    one, other, rows = merged()[0], merged()[0], list(stream(400, seed=1))
    for row in rows:
        one.add(**row)
    other.add_many(rows[:150])
    other.save(tmp_path)
    other = Clusterer.load(tmp_path)
    other.add_many(rows[150:])
    assert seen(one) == seen(other)
    assert rebuilt(one).annotations() == one.engine.annotations()


def test_the_history_parts_what_an_undone_merge_had_joined():
    clusterer, untouched = Clusterer(window=120), Clusterer(window=120)
    for each in (clusterer, untouched):
        each.add_many(stream(300))
    clusterer.merge(*homes(clusterer, "ferry"), *homes(clusterer, "bread"))
    assert clusterer.topic_counts() != untouched.topic_counts()
    clusterer.undo()
    assert clusterer.topic_counts() == untouched.topic_counts()


@pytest.mark.parametrize("cached", [True, False])
def test_an_undo_is_saved_at_once(cached, tmp_path):
    with Store(tmp_path, Settings()) as store:
        engine, snippets = store.engine, [Snippet(**row) for row in stream(60)]
        store.commit(snippets, engine.feed(snippets), {})
        a, b = engine.clustering().clusters(2)
        for edit in Edit("rename", a.id, label="Mine"), Edit("merge", a.id, b.id), Edit("undo"):
            engine.edit(edit)
            store.commit_edit()
        for path in [] if cached else tmp_path.glob("*cache*"):
            path.unlink()
        loaded = Clusterer.load(tmp_path)
    assert [(c.label, c.members) for c in loaded.clusters(2)] == [("Mine", a.members), (b.label, b.members)]
    loaded.undo()
    assert loaded.clusters()[0].label == a.label


def test_undoing_brings_back_nothing_of_a_deleted_snippet():
    clusterer = Clusterer()
    clusterer.add_many(stream(40))
    clusterer.add_many({"id": f"secret{n}", "text": f"Zanzibar quokka {n}"} for n in range(3))
    clusterer.merge(*homes(clusterer, "ferry"), *homes(clusterer, "secret"))
    clusterer.delete([f"secret{n}" for n in range(3)])
    kept = repr(clusterer.engine.annotations()).lower()
    assert "secret" not in kept and "quokka" not in kept
    clusterer.undo()
    assert len(clusterer) == 40 and len(homes(clusterer, "ferry")) == 1


def test_a_name_stays_with_what_was_not_split_off_and_muting_with_both():
    clusterer, ferry, _ = merged()
    members = clusterer.clusters()[0].members
    clusterer.rename(ferry, "Mine")
    clusterer.mute(ferry)
    part = clusterer.split(ferry, members[3:])
    muted = {c.id: c for c in clusterer.engine.clustering().clusters(muted=True)}
    assert (muted[part].label, muted[part].members) == ("Mine", members[:3])
    assert muted[ferry].label != "Mine"


def test_a_merge_hides_nothing_that_was_listed():
    clusterer, ferry, _ = merged()
    (chess,), (virus,) = homes(clusterer, "chess"), homes(clusterer, "virus")
    for id in (ferry, chess):
        clusterer.mute(id)
    clusterer.merge(ferry, chess)
    assert [cluster.id for cluster in clusterer.clusters()] == [virus]
    clusterer.merge(ferry, virus)
    assert [cluster.size for cluster in clusterer.clusters()] == [120]


def test_stc_undoes_names_and_muting(recordings):
    clusterer, _ = started("stc", recordings)
    before = clusterer.clusters()
    clusterer.rename(before[0].id, "Mine")
    clusterer.mute(before[1].id)
    clusterer.undo()
    clusterer.undo()
    assert clusterer.clusters() == before
