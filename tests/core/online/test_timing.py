"""The time of arrival counts where topics come in bursts, and only there."""

import random

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from streamclust import Clusterer
from streamclust.core.kernels.jit import load
from streamclust.core.online.timing import distance_sum


def stories(count=30, length=60):
    """A third of each story's words are shared with nine others."""
    rng = random.Random(0)
    for story in range(count):
        words = [f"own{story}w{n}x" for n in range(6)] + [f"both{story % 3}w{n}x" for n in range(3)]
        yield from ((story, " ".join(rng.sample(words, 3))) for _ in range(length))


def cluster(rows, **settings):
    clusterer = Clusterer(**settings)
    clusterer.add_many(text for _, text in rows)
    return clusterer, clusterer.engine.clustering().algorithm


def test_bursts_are_told_apart_by_their_time():
    rows, timed, untimed = list(stories()), Clusterer(), Clusterer()
    untimed.engine.clustering().algorithm.topics.timing.control[0] = -1e9, 2000  # never to be trusted
    scores = []
    for clusterer in (timed, untimed):
        clusterer.add_many(text for _, text in rows)
        scores.append(
            adjusted_rand_score([story for story, _ in rows], clusterer.engine.clustering().homes())
        )
    assert scores[0] > scores[1] + 0.1


def test_a_shuffled_stream_earns_no_trust():
    rows = list(stories())
    random.Random(1).shuffle(rows)
    assert abs(cluster(rows)[1].topics.timing.control[0].nearness) < 0.1


@pytest.mark.parametrize("earlier", [0, 2**50])
def test_moments_give_the_distances_however_long_the_stream_has_run(earlier):
    clusterer = Clusterer(window=200)
    clusterer.engine.pipeline.reader.progress["arrived"] = earlier
    clusterer.add_many(text for _, text in stories(10))
    hybrid, now = clusterer.engine.clustering().algorithm, earlier + 500
    slots, moments = list(clusterer.engine.window.slots.values()), hybrid.topics.timing.moments.rows
    ticks, homes = hybrid.corpus.snippets.rows["order"][slots] // 16, hybrid.homes(slots)
    for row in {0, *homes}:
        expected = np.sum((ticks[(homes == row) | (row == 0)] - now // 16) ** 2)
        assert load(distance_sum, moments[row], now)(moments[row], now) == expected
