"""The judge's kernels agree with plain Python."""

import random
from collections import Counter

import numpy as np
import pytest

from streamclust.core import tuning
from streamclust.core.config import Settings
from streamclust.core.engine import Engine
from streamclust.core.kernels.jit import load
from streamclust.core.online import evidence
from streamclust.core.records import Snippet
from streamclust.core.text.vectors import entries_of


@pytest.mark.parametrize("window", [90, 1000])
def test_the_words_tried_are_the_most_peculiar_that_most_of_a_burst_has(window):
    dice, words = random.Random(0), [f"qu{a}{b}x" for a in "bdfgk" for b in "aeiou"]
    engine, scales, tried = Engine(Settings(window=window)), evidence.new_scales(), 0
    algorithm = engine.clustering().algorithm
    corpus, vectors, scales.rules[0] = algorithm.corpus, algorithm.vectors, (-9, 1, 3, 256)
    for lap in range(20):
        rare = [f"story{'abcdefghijklmnopqrst'[lap]}{end}" for end in "bcdfghk"]
        texts = [dice.sample(words, 3) + dice.sample(rare, 5 * (n > 30)) for n in range(45)]
        engine.feed([Snippet(" ".join(text)) for text in texts])
        latest = list(engine.window.slots.values())[::-1][:256]
        burst, now = np.array(latest[:12], np.int64), engine.counts["read"] + 1
        terms = {slot: entries_of(vectors, slot)["term"].tolist() for slot in latest}
        expected = []
        for term, count in Counter(term for slot in latest[:12] for term in terms[slot]).items():
            if count > 6:
                holders = [slot for slot in latest if term in terms[slot]]
                commonness = vectors.terms.rows["holders"][term] / len(holders) ** 2
                expected.append((commonness, corpus.terms.rows["key"][term], term, holders))
        arguments = scales, algorithm.lookout, corpus, vectors, burst, now, 100_000
        found = scales.words[: load(evidence.weigh_words, *arguments)(*arguments)]
        assert [(word["term"], word["holders"][: word["count"]].tolist()) for word in found] == [
            each[2:] for each in sorted(expected)[: tuning.WORD_BURSTS_TRIED]
        ]
        assert not vectors.terms.rows["entry"].any()
        tried += len(found)
    assert tried > 60


def test_the_slowest_stretch_is_that_of_a_count():
    dice = random.Random(0)
    for _ in range(50):
        end = dice.randrange(2, 900)
        ages = sorted(dice.sample(range(1, end), dice.randrange(min(end, 60))))
        starts = [start for start in ages if start + tuning.LULL <= end]
        counts = [sum(start <= age < start + tuning.LULL for age in ages) for start in starts]
        assert evidence._slowest(ages, end) == min(counts, default=tuning.LULL) / tuning.LULL
