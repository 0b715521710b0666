"""Read one algorithm's current clusters. Nothing here changes them."""

import math
import threading
from collections import Counter
from typing import Any

import numpy as np

from streamclust.engine.window import Window
from streamclust.kernels.tables import NONE
from streamclust.online.base import Online
from streamclust.records import Cluster, Explanation
from streamclust.text.corpus import spelling, words_of
from streamclust.text.vectors import tf_idf

_EXPLAINED_BY = 200
"""The members that a snippet is compared with to explain it."""


def capitalised(phrase: str) -> str:
    """Start with a capital, unless the first word has its own, as iPhone has."""
    words = phrase.split()
    return " ".join([words[0][0].upper() + words[0][1:] if words[0].islower() else words[0], *words[1:]])


class Clustering:
    def __init__(self, name: str, algorithm: Online, window: Window, lock: threading.RLock) -> None:
        self.name, self.algorithm = name, algorithm
        self._window, self._lock = window, lock
        self._rows = algorithm.board.clusters.rows
        self._built: dict[int, Cluster] = {}
        """By version, which no two rows share: the clusters of the last read."""
        self._row_of: dict[int, int] = {}
        """By id; a hint that has to be checked."""
        self._indexed = -1

    def __len__(self) -> int:
        return int(np.count_nonzero(self._rows["size"] > 1))

    def clusters(self, limit: int | None = None) -> list[Cluster]:
        """The clusters of two or more, best first. Only those changed since the last call are rebuilt."""
        with self._lock:
            table = self._rows
            rows = (table["size"] > 1).nonzero()[0]
            rows = rows[np.lexsort((table["id"][rows], -table["score"][rows]))[:limit]]
            built, versions = self._built, table["version"][rows].tolist()
            clusters = [
                built.get(v) or self._build(row) for v, row in zip(versions, rows.tolist(), strict=True)
            ]
            self._built = dict(zip(versions, clusters, strict=True))
            return clusters

    def _build(self, row: int) -> Cluster:
        ids, table = self._window.ids, self._rows
        slots = self.algorithm.members(row)
        members = slots[self.algorithm.corpus.snippets.rows["order"][slots].argsort()].tolist()
        label, *phrases = self._phrases(row)
        typical = [ids[slot] for slot in table["typical"][row].tolist() if slot in members] or [
            ids[members[0]]
        ]
        id, score = table["id"].item(row), round(table["score"].item(row), 3)
        named = tuple(map(ids.__getitem__, members))
        return Cluster(id, label, len(members), score, named, tuple(phrases), tuple(typical))

    def _phrases(self, row: int) -> list[str]:
        lines = self._rows["text"][row].tobytes().decode().split("\n")[:-1]
        return [capitalised(line) for line in lines] or [f"Topic {self._rows['id'].item(row)}"]

    def home_id(self, id: str) -> int:
        """The id of a snippet's best cluster, listed or not, or NONE."""
        return int(self._rows["id"].item(self.algorithm.home(self._window.slot_of(id))))

    def cluster_of(self, id: str) -> int | None:
        """The id of a snippet's best listed cluster."""
        with self._lock:
            row = self.algorithm.home(self._window.slot_of(id))
            return self._rows["id"].item(row) if self._rows["size"].item(row) > 1 else None

    def label(self, cluster_id: int) -> str | None:
        """None while the cluster is not listed."""
        with self._lock:
            ids, row = self._rows["id"], self._row_of.get(cluster_id, NONE)
            version = self.algorithm.board.counters["version"].item()
            if ids.item(row) != cluster_id and self._indexed != version:
                rows = (self._rows["size"] > 1).nonzero()[0]
                self._row_of, self._indexed = (
                    dict(zip(ids[rows].tolist(), rows.tolist(), strict=True)),
                    version,
                )
                row = self._row_of.get(cluster_id, NONE)
            listed = ids.item(row) == cluster_id and self._rows["size"].item(row) > 1
            return self._phrases(row)[0] if listed else None

    def explain(self, id: str) -> Explanation:
        """The words that tie a snippet to the other members of its cluster."""
        with self._lock:
            slot, cluster_id = self._window.slot_of(id), self.cluster_of(id)
            if cluster_id is None:
                return Explanation(id, None, None, ())
            vectors, corpus = self.algorithm.vectors, self.algorithm.corpus
            members = self.algorithm.members(self.algorithm.home(slot))
            others: Counter[int] = Counter()
            for member in members[:: math.ceil(len(members) / _EXPLAINED_BY)].tolist():
                if member != slot:
                    others.update(tf_idf(vectors, member))
            shares = Counter({term: weight * others[term] for term, weight in tf_idf(vectors, slot).items()})
            places = {term: (start, size) for term, start, size, _ in words_of(corpus, slot).tolist()[::-1]}
            words = [
                (spelling(corpus, slot, *places[term]), round(share / shares.total(), 3))
                for term, share in shares.most_common(10)
                if share
            ]
            return Explanation(id, cluster_id, self.label(cluster_id), tuple(words))

    def report(self) -> dict[str, Any]:
        """The clusters, the snippets in none, and counts in which `read` is the sum of the rest."""
        with self._lock:
            clusters = self.clusters()
            clustered = set().union(*(cluster.members for cluster in clusters))
            unclustered = [id for id in self._window.slots if id not in clustered]
            counts = {
                "read": 0,
                "clustered": len(clustered),
                "unclustered": len(unclustered),
            } | self._window.counts
        lists = ("members", "phrases", "typical")
        listed = [c._asdict() | {name: list(getattr(c, name)) for name in lists} for c in clusters]
        return {"algorithm": self.name, "clusters": listed, "unclustered": unclustered, "counts": counts}
