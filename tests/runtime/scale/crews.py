"""Engines whose shards are in this process, and streams for them. As a program, it is the command with such workers."""

import random
import sys
from contextlib import contextmanager

import pytest
from sklearn.metrics import normalized_mutual_info_score

from streamclust.cli import main
from streamclust.core.config import Settings
from streamclust.core.records import Snippet
from streamclust.runtime.scale.crew import Host
from streamclust.runtime.scale.engine import ShardedEngine
from streamclust.runtime.scale.local import LocalWorkers

SYLLABLES = [a + b for a in "bdfgklmnprtvz" for b in "aiou"]


def word(number):
    return "".join(SYLLABLES[number // len(SYLLABLES) ** place % len(SYLLABLES)] for place in range(3))


def stream(size, topics=40, seed=0):
    """Snippets with four of their topic's ten words and three of anyone's; and their topics."""
    rng = random.Random(seed)
    truth = rng.choices(range(topics), [1 / (rank + 3) for rank in range(topics)], k=size)
    words = ([*rng.sample(range(10 * t, 10 * t + 10), 4), *rng.sample(range(5000, 8000), 3)] for t in truth)
    return [Snippet(" ".join(map(word, each)), f"s{at}", time=at) for at, each in enumerate(words)], truth


def sharded(shards, **settings):
    return ShardedEngine(Settings(**settings), Mortal(shards))


def fed(engine, snippets, step=100):
    for start in range(0, len(snippets), step):
        engine.feed(snippets[start : start + step])
    return engine


def nmi(engine, snippets, truth):
    homes = [engine.clustering().cluster_of(s.id) or -1 - at for at, s in enumerate(snippets)]
    return normalized_mutual_info_score(truth, homes)


def restart(engine, shard):
    engine.crew.workers.hosts[shard] = Host()


class Mortal(LocalWorkers):
    """It counts its calls. At call number `doom` the worker dies: before it, with the answer, or after giving it."""

    calls, doom, when = 0, None, "before"

    def die_in(self, calls, when="before"):
        self.doom, self.when = self.calls + calls, when

    def run(self, shard, call, parcels):
        when, self.calls = self.calls == self.doom and self.when, self.calls + 1
        answer = None if when == "before" else super().run(shard, call, parcels)
        if when:
            self.hosts[shard] = Host()
        return None if when == "during" else answer


def homes(engine):
    return dict(zip(engine.ids, engine.clustering().homes(), strict=True))


def without_ray(monkeypatch):
    """Commands and clusterers get workers in this process. Returns those that have been started."""
    crews = []

    @contextmanager
    def started(count, address):
        crews.append(Mortal(count))
        yield crews[-1]

    monkeypatch.setattr("streamclust.runtime.scale.actors.started", started)
    return crews


if __name__ == "__main__":
    with pytest.MonkeyPatch.context() as patch:
        without_ray(patch)
        sys.exit(main(sys.argv[1:]))
