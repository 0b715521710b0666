"""Divide some snippets into a handful of labelled parts, with any algorithm."""

import math
from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from streamclust.core.batch import METHODS
from streamclust.core.config import Settings
from streamclust.core.engine import Engine
from streamclust.core.engine.arrays import Arrays
from streamclust.core.engine.captions import stand_in
from streamclust.core.records import Cluster, Snippet
from streamclust.core.text.corpus import KIND, spelling, words_of
from streamclust.core.text.pipeline import Pipeline
from streamclust.core.text.scanner import WEAK
from streamclust.derived.explore.space import Space, unit

HANDFUL = 8
_SAMPLE = 150
_SHARED_IN_ONE, _SHARED_IN_SEVERAL = 0.35, 0.8
"""A word that more than this share of the snippets hold is what they have in common, and not what parts them."""
_FEW = 2
"""It takes this many more, since among a dozen snippets that share makes a part."""
_NEAR = 0.05
_USUAL_PART = 6
_FINER = 1.8


def shared_words(snippets: Sequence[Snippet], settings: Settings, share: float) -> list[str]:
    """Those that more than `share` of the snippets hold, judged by an even sample."""
    sample, pipeline = snippets[:: len(snippets) // _SAMPLE + 1], Pipeline(settings)
    slots = range(1, len(sample) + 1)
    pipeline.feed(array("i", slots), sample)
    holders, places = Counter[int](), dict[int, tuple[int, int, int]]()
    for slot in slots:
        words = words_of(pipeline.corpus, slot)[["term", "start", "size", "flags"]].tolist()
        own = {term: (slot, start, size) for term, start, size, flags in words if flags & KIND >= WEAK}
        holders.update(own.keys())
        places |= own
    least = share * len(sample) + _FEW
    return [spelling(pipeline.corpus, *places[term]) for term, count in holders.items() if count > least]


def below(snippets: Sequence[Snippet], settings: Settings, labels: Sequence[str]) -> Settings:
    """The settings for the level below the clusters with these labels.

    What the snippets have in common is treated as their query: it joins none of them, and names no part alone.
    """
    if len(labels) == 1:
        common = [*labels, *shared_words(snippets, settings, _SHARED_IN_ONE)]
    else:
        common = shared_words(snippets, settings, _SHARED_IN_SEVERAL)
    words = (settings.query, *settings.common_words, *common)
    return replace(
        settings, query="", common_words=words, banned_labels=(*settings.banned_labels, *labels), window=None
    )


def divide(snippets: Sequence[Snippet], settings: Settings, algorithm: str, parents: int) -> list[Cluster]:
    """The parts, largest first and numbered from 1."""

    def spread(parts: list[Cluster]) -> float:
        """Their entropy. It is low if one part has most of the snippets, or if most are in none."""
        return sum(part.size / len(snippets) * math.log(len(snippets) / part.size) for part in parts)

    count = round(max(min(math.sqrt(len(snippets)), HANDFUL) * settings.granularity, 2 * parents, 2))
    settings = replace(settings, algorithms=(algorithm,), semantic=False, model=None)
    if algorithm != "hybrid":
        snippets = [snippet._replace(vector=None) if snippet.vector else snippet for snippet in snippets]
    if algorithm in METHODS:
        count = max(min(count, len(snippets) // _USUAL_PART), parents + 1, 2)
        parts = _handful(snippets, replace(settings, clusters=count), count)
    else:  # It cannot be asked for a number, so it looks more finely as long as that divides them better.
        parts = _handful(snippets, settings, count)
        while parts and spread(parts) < math.log(parents + 1.5) and settings.granularity * _FINER <= 10:
            settings = replace(settings, granularity=settings.granularity * _FINER)
            if spread(finer := _handful(snippets, settings, count)) < spread(parts):
                break
            parts = finer
    parts = [part for part in parts if part.size < len(snippets) or parents != 1]  # That is the parent again.
    parts.sort(key=lambda part: -part.size)
    return [part._replace(id=id, label=_own(part, id, settings)) for id, part in enumerate(parts, 1)]


def _handful(snippets: Sequence[Snippet], settings: Settings, count: int) -> list[Cluster]:
    engine = Engine(settings)
    engine.feed(snippets)
    parts = engine.clustering().clusters(count)
    return _with_the_rest(engine, parts) if len(engine.clustering()) > count else parts


def _with_the_rest(engine: Engine, parts: list[Cluster]) -> list[Cluster]:
    """Put each snippet that is in no part into the nearest. The labels stay those of the parts' cores."""
    space = Space(Arrays(engine, engine.clustering()))
    space.catch_up()
    cores = [space.arrays.slots(part.members) for part in parts]
    cosines = np.array([space.cosines(unit(space.vector_of(core))) for core in cores])
    cosines[:, np.concatenate(cores)] = 0
    homes, grown = np.where(cosines.max(axis=0) > _NEAR, cosines.argmax(axis=0), -1), []
    for at, (part, core) in enumerate(zip(parts, cores, strict=True)):
        members = np.append(core, np.flatnonzero(homes == at))
        ids = tuple(space.arrays.ids[slot] for slot in members[space.orders[members].argsort()].tolist())
        grown.append(part._replace(size=len(ids), members=ids))
    return grown


def _own(part: Cluster, id: int, settings: Settings) -> str:
    """A part for which no phrase was left is called after its number, as its parent may be too."""
    if part.label != stand_in(part.id):
        return part.label
    label = f"Part {id}"
    while label in settings.banned_labels:
        label += f".{id}"
    return label
