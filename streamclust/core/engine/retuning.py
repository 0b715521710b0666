"""Give an engine other settings, and keep its snippets, cluster ids and edits."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import fields, replace

import numpy as np

from streamclust.core.batch import require_heeded
from streamclust.core.config import Settings
from streamclust.core.engine import snapshot
from streamclust.core.engine.clustering import Clustering
from streamclust.core.engine.engine import Engine
from streamclust.core.engine.fixing import fix
from streamclust.core.engine.relabelling import Label, labels_of, relabel
from streamclust.core.kernels.tables import Array
from streamclust.core.text.markup import plain
from streamclust.errors import InputError

PERMANENT = "algorithms", "semantic", "model"
"""Ids and edits belong to an algorithm, and the saved vectors to a model."""
_IN_PLACE = {"window", "banned_labels"}
_WORD_LISTS = {"stop_words", "synonyms"}


def differing(old: Settings, new: Settings) -> list[str]:
    return [each.name for each in fields(old) if getattr(old, each.name) != getattr(new, each.name)]


def require_changeable(old: Settings, new: Settings) -> None:
    for name in differing(old, new):
        if name in PERMANENT:
            was = ", ".join(old.algorithms) if name == "algorithms" else getattr(old, name) or "not set"
            raise InputError(
                f"A saved state keeps its {name} setting ({was}). Leave that out, or start another state."
            )
    require_heeded(new)


def retune(engine: Engine, settings: Settings, fixed: bool | None = None) -> Engine:
    """Return the engine, or if the snippets have to be indexed again, one that takes its place.

    `fixed` says whether the topics are to be fixed as they then are. With None, they are if they were.
    """
    old = engine.settings
    require_changeable(old, settings)
    changed = set(differing(old, settings))
    fixed = bool(engine.clustering().fixed) if fixed is None else fixed
    if "window" in changed:
        engine.resize(settings.window)
    stays = unaffected(old, settings)
    if changed - _IN_PLACE:
        engine = _reindexed(engine, settings, stays, fixed, changed - _IN_PLACE <= _WORD_LISTS)
    elif "banned_labels" in changed:
        for clustering in engine.clusterings:
            algorithm = clustering.algorithm.searcher
            assert algorithm
            algorithm.settings = replace(algorithm.settings, banned_labels=settings.banned_labels)
            relabel(algorithm, _staying(clustering, stays))
    engine.settings = settings
    for clustering in engine.clusterings:
        if clustering.fixed:
            clustering.fixed.forget(lambda label: not stays(label))
            clustering.forget_reads()
        if fixed or clustering.fixed:
            fix(clustering, fixed)
    return engine


def _folded(phrase: str) -> str:
    return " ".join(plain(phrase).casefold().split())


def unaffected(old: Settings, new: Settings) -> Callable[[str], bool]:
    """A test of whether some labels, a line each, are free of the new bans and stop words."""
    banned = set(map(_folded, new.banned_labels))
    stopped = set(map(_folded, set(new.stop_words) - set(old.stop_words)))

    def stays(lines: str) -> bool:
        phrases = {_folded(part) for line in lines.splitlines() for part in (line, *line.split(", "))}
        return banned.isdisjoint(phrases) and stopped.isdisjoint(re.findall(r"\w+", lines.casefold()))

    return stays


def _staying(clustering: Clustering, stays: Callable[[str], bool]) -> list[Label]:
    return [label for label in labels_of(clustering.algorithm.board) if stays(label.text.decode())]


def _reindexed(
    old: Engine, settings: Settings, stays: Callable[[str], bool], fixed: bool, by_words: bool
) -> Engine:
    """Cluster the window afresh, and then put back what is *settled*: what the change has no bearing on.

    That is all that users have edited or fixed, and if only word lists have changed (`by_words`), the clusters in
    which most members have the same terms as before.
    """
    engine, annotations = Engine(settings), old.annotations()
    snippets = [snippet._replace(id=id) for id, snippet in old.snippets()]
    slots = engine.refeed(snippets, [clustering.last_id for clustering in old.clusterings])
    for before, after, edits in zip(old.clusterings, engine.clusterings, annotations, strict=True):
        homes, edited = before.home_ids(before.slots()), set(edits.get("edited", ()))
        settled = set(homes.tolist()) if fixed else set(edited)
        if by_words:
            same = _terms(before) == _terms(after)
            known, places = np.unique(homes, return_inverse=True)
            settled |= set(known[2 * np.bincount(places, same) > np.bincount(places)].tolist())
        ids = homes.tolist()
        if after.algorithm.editor:
            ids = _inherited(ids, after.home_ids(after.slots()).tolist(), settled - {0}, edited)
        algorithm = after.algorithm.searcher
        assert algorithm
        algorithm.adopt({slot: id for slot, id in zip(slots, ids, strict=True) if id})
        if after.algorithm.editor:
            relabel(algorithm, [label for label in _staying(before, stays) if label.id in settled])
    snapshot.set_counts(engine, dict(old.counts))
    snapshot.set_clock(engine.window, snapshot.clock_of(old.window))
    engine.annotate(annotations)
    engine.alerts.restore(old.alerts.saved(), old.alerts.last_id)
    engine.alerts.delivered = old.alerts.delivered
    if engine.judge and old.judge:
        engine.judge.arrivals = old.judge.arrivals
    return engine


def _terms(clustering: Clustering) -> Array:
    """For each snippet, oldest first, a hash of its terms that is the same in any engine."""
    algorithm = clustering.algorithm
    keys = algorithm.corpus.terms.rows["key"].take(algorithm.vectors.entries.rows["term"], mode="clip")
    sums = np.concatenate([np.zeros(1, np.uint64), keys.astype(np.uint64).cumsum()])
    vectors = algorithm.vectors.vectors.rows[clustering.slots()]
    first = np.where(vectors["size"] > 0, vectors["first"], 0)
    hashes: Array = sums[first + vectors["size"]] - sums[first]
    return hashes


def _inherited(old: list[int], fresh: list[int], settled: set[int], edited: set[int]) -> list[int]:
    """Each snippet's cluster id, from the one that it had and the one that clustering afresh gave it.

    Members of settled clusters stay. The others go by their fresh cluster, which takes the id that most of its
    members had, unless a larger part has that. It also joins a settled cluster that it holds most of.
    """
    sizes, heirs, taken, seen = Counter(old), dict[int, int](), set[int](), set[int]()
    for (new, id), shared in Counter(zip(fresh, old, strict=True)).most_common():
        if not (new and id):
            continue
        if id in settled:
            fits = new not in seen or (id not in edited and 2 * shared > max(sizes[id], 2))
            if fits and heirs.get(new) not in settled:
                heirs[new] = id
        elif new not in heirs and id not in taken:
            heirs[new] = id
            taken.add(id)
        seen.add(new)
    return [id if id in settled else heirs.get(new, new) for id, new in zip(old, fresh, strict=True)]
