"""Divide some snippets into a handful of labelled parts, with any algorithm."""

import math
from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from streamclust.batch import METHODS
from streamclust.config import Settings
from streamclust.engine import Engine
from streamclust.explore.space import Space, unit
from streamclust.records import Cluster, Snippet
from streamclust.text.corpus import KIND, spelling, words_of
from streamclust.text.pipeline import Pipeline
from streamclust.text.scanner import WEAK

HANDFUL = 8
_SAMPLE = 150
_SHARED_IN_ONE, _SHARED_IN_SEVERAL = 0.5, 0.8
"""A word that more than this share of the snippets hold is what they have in common, and not what parts them."""
_NEAR = 0.05
_USUAL_PART = 6
_FINER = 1, 2, 4
_SLIGHT, _LARGEST = 0.04, 0.75
"""Shares of the snippets. They are divided once more parts than parents are above the first, and none the second."""


def shared_words(snippets: Sequence[Snippet], settings: Settings, share: float) -> list[str]:
    """Those that more than `share` of the snippets hold, judged by an even sample. A pair is only a pair."""
    sample, pipeline = snippets[:: len(snippets) // _SAMPLE + 1], Pipeline(settings)
    slots = range(1, len(sample) + 1)
    pipeline.feed(array("i", slots), sample)
    holders, places = Counter[int](), {}
    for slot in slots:
        words = words_of(pipeline.corpus, slot).tolist()
        own = {term: (slot, start, size) for term, start, size, flags in words if flags & KIND >= WEAK}
        holders.update(own.keys())
        places |= own
    least = max(share * len(sample), min(2, len(sample) - 1))
    return [spelling(pipeline.corpus, *places[term]) for term, count in holders.items() if count > least]


def below(snippets: Sequence[Snippet], settings: Settings, labels: Sequence[str]) -> Settings:
    """The settings for the level below the clusters with these labels.

    What the snippets have in common is treated as their query: it joins none of them, and names no part alone.
    """
    if len(labels) == 1:
        common = [*labels, *shared_words(snippets, settings, _SHARED_IN_ONE)]
    else:
        common = shared_words(snippets, settings, _SHARED_IN_SEVERAL)
    query = "\n".join((settings.query, *common))
    return replace(settings, query=query, banned_labels=(*settings.banned_labels, *labels), window=None)


def divide(snippets: Sequence[Snippet], settings: Settings, algorithm: str, parents: int) -> list[Cluster]:
    """The parts, largest first and numbered from 1. A batch method is asked for a handful.

    An incremental algorithm finds what it finds, and looks again more finely if that is only the parents.
    Its best few are kept, and the rest join those where they can.
    """
    count = round(max(min(math.sqrt(len(snippets)), HANDFUL) * settings.granularity, 2 * parents, 2))
    if algorithm in METHODS:
        count = max(min(count, len(snippets) // _USUAL_PART), parents + 1, 2)
        tries = [replace(settings, clusters=count)]
    else:
        tries = [replace(settings, granularity=min(settings.granularity * finer, 10)) for finer in _FINER]
    parts: list[Cluster] = []
    for attempt in tries:
        engine = Engine(replace(attempt, algorithms=(algorithm,)))
        engine.feed(snippets)
        if not (found := engine.clustering().clusters(count)):
            break
        parts = _with_the_rest(engine, found) if len(engine.clustering()) > count else found
        sizes = [part.size / len(snippets) for part in parts]
        if max(sizes) <= _LARGEST and sum(size >= _SLIGHT for size in sizes) > parents:
            break
    parts.sort(key=lambda part: -part.size)
    return [part._replace(id=id, label=_own(part, id, settings)) for id, part in enumerate(parts, 1)]


def _with_the_rest(engine: Engine, parts: list[Cluster]) -> list[Cluster]:
    """Put each snippet that is in no part into the nearest. The labels stay those of the parts' cores."""
    space, slots = Space(engine, engine.clustering()), engine.window.slots
    space.catch_up()
    cores = [np.array([slots[id] for id in part.members]) for part in parts]
    cosines = np.array([space.cosines(unit(space.vector_of(core))) for core in cores])
    cosines[:, np.concatenate(cores)] = 0
    homes, grown = np.where(cosines.max(axis=0) > _NEAR, cosines.argmax(axis=0), -1), []
    for at, (part, core) in enumerate(zip(parts, cores, strict=True)):
        members = np.append(core, np.flatnonzero(homes == at))
        ids = tuple(engine.window.ids[slot] for slot in members[space.orders[members].argsort()].tolist())
        grown.append(part._replace(size=len(ids), members=ids))
    return grown


def _own(part: Cluster, id: int, settings: Settings) -> str:
    """A part for which no phrase was left is called after its number, as its parent may be too."""
    if part.label != f"Topic {part.id}":
        return part.label
    label = f"Part {id}"
    while label in settings.banned_labels:
        label += f".{id}"
    return label
