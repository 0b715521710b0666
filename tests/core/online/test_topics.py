"""Topics neither swallow their neighbours nor fall apart, on streams made up to tempt them."""

import random
from collections import Counter

import pytest
from sklearn.metrics import adjusted_rand_score

from streamclust import Clusterer
from streamclust.core.tuning import CONFIRMED_PART, REVIEW_BUDGET

pytestmark = pytest.mark.parametrize("algorithm", ["hybrid", "birch"])


def narrow(count, topics=60, seed=0):
    """Requests to one firm. Each topic has one word of its own, and shares four with many others."""
    rng = random.Random(seed)
    common = [rng.sample(range(24), 4) for _ in range(topics)]
    for _ in range(count):
        topic = rng.randrange(topics)
        words = [f"common{n}x" for n in rng.sample(common[topic], 3)] + [f"own{topic}x"] * (
            rng.random() < 0.6
        )
        words.append(f"any{int(rng.paretovariate(0.5))}x")
        yield topic, " ".join(rng.sample(words, len(words)))


def stories(count, topics=20, seed=0):
    rng = random.Random(seed)
    for _ in range(count):
        topic = rng.randrange(topics)
        words = [f"story{topic}w{n}x" for n in rng.sample(range(5), 3)]
        yield topic, " ".join([*words, f"any{rng.randrange(3000)}x"])


def agreement(clusterer, rows):
    """Of the rows that are still in the window."""
    kept = range(len(rows) - len(clusterer), len(rows))
    return adjusted_rand_score([rows[n][0] for n in kept], [clusterer.cluster_of(n + 1) or -n for n in kept])


def cluster(algorithm, rows, **settings):
    clusterer = Clusterer(algorithm, **settings)
    clusterer.add_many(text for _, text in rows)
    return clusterer


@pytest.mark.parametrize("count", [3000, 20_000])
@pytest.mark.parametrize("order", [list, sorted])
def test_a_narrow_stream_does_not_collapse_however_long_or_sorted(algorithm, count, order):
    rows = order(narrow(count))
    clusterer = cluster(algorithm, rows)
    assert max(each.size for each in clusterer.clusters()) < 0.06 * count
    assert agreement(clusterer, rows) > 0.55


def test_a_narrow_stream_does_not_drift_as_the_window_turns(algorithm):
    rows, clusterer, scores = list(narrow(30_000)), Clusterer(algorithm, window=3000), []
    for end in range(3000, len(rows) + 1, 3000):
        clusterer.add_many(text for _, text in rows[end - 3000 : end])
        scores.append(agreement(clusterer, rows[:end]))
    assert min(scores) > max(scores[0] - 0.05, 0.55)
    clusterer.check_invariants()


def test_ids_stay_with_their_topics_on_a_steady_stream(algorithm):
    rows = list(narrow(6600))
    clusterer = cluster(algorithm, rows[:6000])
    before = [clusterer.cluster_of(id) for id in range(1, 6001)]
    clusterer.add_many(text for _, text in rows[6000:])
    assert sum(clusterer.cluster_of(id) == was for id, was in enumerate(before, 1)) > 0.9 * 6000


def test_a_large_topic_seldom_splits_only_to_merge_back(algorithm):
    """The stories have many words, so some cut of any sample looks good. By samples alone, over 270 are undone."""
    undone = 0
    for rng in map(random.Random, range(4)):
        clusterer, changes, texts = Clusterer(algorithm, window=20_000), [], []
        clusterer.engine.clustering().follow(changes.extend, ("merged", "split"))
        for story in rng.choices(range(6), [1 / rank for rank in range(1, 7)], k=20_000):
            starts = [int(200 ** rng.random()) for _ in range(4)]
            words = [f"story{story}w{start + n}x" for start in starts for n in range(2)]
            texts.append(" ".join(words + [f"any{int(20_000 ** rng.random())}x" for _ in range(8)]))
        clusterer.add_many(texts)
        parts = {each.target for each in changes if each.kind == "split" and each.members > CONFIRMED_PART}
        undone += sum(each.kind == "merged" and each.source in parts for each in changes)
    assert undone < {"hybrid": 120, "birch": 200}[algorithm]


@pytest.mark.parametrize("share", [0.5, 0.8])
def test_a_story_that_dominates_is_one_topic(algorithm, share):
    rng = random.Random(1)
    big = iter(text.replace("story", "big") for _, text in stories(3000, 1))
    rows = [(-1, next(big)) if rng.random() < share else row for row in stories(3000)]
    assert agreement(cluster(algorithm, rows), rows) > 0.95


@pytest.mark.parametrize("joint", [" as", ":", ","])
def test_a_new_story_is_not_absorbed_for_one_shared_word(algorithm, joint):
    rng = random.Random(0)
    old = ["Volcanoes helped life survive ice ages", "Volcano heat sheltered species in ice ages"]
    rows = [*stories(1500), *(("old", f"{rng.choice(old)} a{n}x") for n in range(40))]
    clusterer = cluster(algorithm, rng.sample(rows, len(rows)))
    ends = (
        "flights stop,ash spreads,villagers flee,lava flows,schools shut,ferries sail,sky darkens,cattle die"
    )
    new = clusterer.add_many(f"Skerrin volcano erupts{joint} {end}" for end in ends.split(","))
    ((home, count),) = Counter(clusterer.cluster_of(each.id) for each in new).most_common(1)
    (story,) = [each for each in clusterer.clusters() if each.id == home]
    assert story.size == count == len(new) and "Skerrin" in story.label


def test_edits_last_in_a_crowded_stream(algorithm):
    rows = list(narrow(9000))
    clusterer = cluster(algorithm, rows[:3000])
    first, second, third = clusterer.clusters(3)
    kept = clusterer.merge(first.id, second.id)
    clusterer.move(third.members[0], kept)
    clusterer.add_many(text for _, text in rows[3000:])
    assert {clusterer.cluster_of(id) for id in (*first.members, *second.members, third.members[0])} == {kept}


def test_long_texts_do_not_use_up_the_reviews_of_every_arrival(algorithm):
    """Among so many words, some are doubted by chance at each arrival."""
    rng, clusterer, reviews = random.Random(0), Clusterer(algorithm), 0
    schedule = clusterer.engine.clustering().algorithm.state.upkeep.schedule
    for n in range(200):
        words = [f"any{int(5000 ** rng.random())}x" for _ in range(500)]
        clusterer.add(" ".join(words + [f"story{n % 20}w{rng.randrange(40)}x" for _ in range(60)]))
        reviews += REVIEW_BUDGET - schedule["budget"].item()
    assert reviews < 200 * REVIEW_BUDGET / 2
