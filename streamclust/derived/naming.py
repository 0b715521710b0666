"""Have a user's function name the clusters that are read. Arrivals know nothing of it."""

import inspect
import logging
import math
import re
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from streamclust.core.engine import BaseEngine, Clustering
from streamclust.core.engine.edits import MAX_LABEL_LENGTH
from streamclust.core.engine.suggestions import Suggestion
from streamclust.core.records import Cluster, Snippet
from streamclust.core.surrogates import encodable
from streamclust.core.text.markup import plain
from streamclust.errors import InputError

Labeller = Callable[[list[str], list[str]], str | None]
"""From a cluster's phrases and typical snippets to its name. None keeps the built-in label."""

_SHOWN, _SHOWN_LENGTH = 8, 500
"""The snippets that the function is given, and the characters of each."""
_SAMPLE = 32
"""The members that are remembered, to tell how much a cluster has changed."""

_log = logging.getLogger(__name__)


def require_labeller(function: object) -> None:
    if function is not None and not callable(function):
        raise InputError(
            f"The labeller is {type(function).__name__}, not a function. "
            "Give one that takes phrases and snippets, and returns a name."
        )
    if inspect.iscoroutinefunction(function):
        raise InputError("The labeller is async. Give a plain function, and read with wait=False.")


def _spread(members: Sequence[str], most: int) -> Sequence[str]:
    return members[:: math.ceil(len(members) / most)]


def _excerpt(snippet: Snippet) -> str:
    lines = (" ".join(plain(part[: 20 * _SHOWN_LENGTH]).split()) for part in (snippet.title, snippet.text))
    return "\n".join(filter(None, lines))[:_SHOWN_LENGTH]


def _checked(name: object) -> str:
    if name is None:
        return ""
    if not isinstance(name, str):
        raise TypeError(f"it returned {type(name).__name__}, not a string")
    name = " ".join(encodable(name).split())
    if not 0 < len(name) <= MAX_LABEL_LENGTH:
        raise ValueError(f"it returned {len(name)} characters, not 1 to {MAX_LABEL_LENGTH}")
    return name


class Namer:
    """Without a function, it keeps a loaded state's names for as long as they fit."""

    def __init__(self, engine: BaseEngine, clustering: Clustering, function: Labeller | None) -> None:
        self._engine, self._clustering, self.function = engine, clustering, function
        self._suggestions = clustering.suggestions
        self._suggestions.in_use = True
        clustering.forget_reads()
        self._turn = threading.Lock()
        """Held for each call, and never taken with the engine's lock held."""
        self._caller: int | None = None
        """The thread that the function is running in. If it reads the clusters, that asks for nothing."""
        self._answered = False
        """Whether there are answers that the next read must show. Showing each at once would cost O(clusters)."""
        self._queue: deque[int] = deque()
        """What the background thread has yet to finish. It runs while this is not empty."""

    @contextmanager
    def reading(self, wanted: Callable[[], Iterable[int | None]], wait: bool) -> Iterator[None]:
        """Name the wanted clusters, now or in the background, and then hold the engine's lock for the block."""
        with self._engine.lock:
            self._tidy()
            asking = self._caller != threading.get_ident()
            due = [id for id in wanted() if id and self._due(id)] if asking else []
            if not (wait and due):
                self._enqueue(due)
                yield
                return
        for id in due:
            self._name(id)
        with self._engine.lock:
            self._tidy()
            yield

    def forget(self, everything: bool) -> None:
        """Forget the failures, or every answer."""
        with self._engine.lock:
            known = self._suggestions.by_id
            self._keep({id: each for id, each in known.items() if not (everything or each.failed)})

    def _keep(self, suggestions: dict[int, Suggestion]) -> None:
        if self._answered or suggestions != self._suggestions.by_id:
            self._suggestions.by_id, self._answered = suggestions, False
            self._clustering.forget_reads()

    def _tidy(self, *new: tuple[int, Suggestion]) -> None:
        """Take in new answers, and drop those whose clusters have gone."""
        clustering, known = self._clustering, [*self._suggestions.by_id.items(), *new]
        if clustering.abilities.incremental:
            alive = clustering.versions(np.array([id for id, _ in known], int))
            self._keep({id: each for id, each in known if id in alive})
            return
        found = {}  # A batch method numbers its clusters afresh, so each is found again by its members.
        clusters, held = {cluster.id: cluster for cluster in clustering.clusters()}, self._engine.ids
        for former, each in known:
            if former in clusters and each.fits(clusters[former]) and former not in found:
                found[former] = each
                continue
            homes = Counter(home for id in each.sample if id in held for home in clustering.memberships(id))
            for id, _ in homes.most_common():
                if id not in found and each.fits(clusters[id]):
                    found[id] = each
                    break
        self._keep(found)

    def _due(self, id: int) -> Cluster | None:
        """The cluster, if it needs a name."""
        clustering, known = self._clustering, self._suggestions.by_id.get(id)
        if id in clustering.names or not clustering.versions(np.array([id])):
            return None
        [cluster] = clustering.some([id])
        return None if known and known.fits(cluster) else cluster

    def _enqueue(self, ids: list[int]) -> None:
        queued = set(self._queue)
        self._queue += [id for id in ids if id not in queued]
        if self._queue and not queued:
            threading.Thread(target=self._work, name="streamclust labeller", daemon=True).start()

    def _work(self) -> None:
        more = True
        while more:
            try:
                self._name(self._queue[0])
            except BaseException:
                self._queue.clear()
                raise
            with self._engine.lock:
                self._queue.popleft()
                more = bool(self._queue)

    def _name(self, id: int) -> None:
        with self._turn:
            with self._engine.lock:
                if not self._clustering.abilities.incremental:
                    self._tidy()
                if not (cluster := self._due(id)):
                    return
                phrases, texts = self._clustering.phrases(id), self._texts(cluster)
                read = "\n".join(texts.values()).casefold()
                borrowed = [w for w in re.findall(r"\w+", " ".join(phrases).casefold()) if w not in read]
                asked = Suggestion(cluster.size, _spread(cluster.members, _SAMPLE), [*texts], borrowed)
                self._suggestions.pending = asked
            name, failed = self._call(id, phrases, [*texts.values()])
            with self._engine.lock:
                stands, self._suggestions.pending = self._suggestions.pending is asked, None
                if not stands:  # A deletion came meanwhile.
                    return
                used = [word for word in borrowed if word in name.casefold()]
                answer = asked._replace(name=name, failed=failed, borrowed=used)
                if self._clustering.abilities.incremental:
                    self._suggestions.by_id[id], self._answered = answer, True
                else:
                    self._tidy((id, answer))

    def _texts(self, cluster: Cluster) -> dict[str, str]:
        """By id: the typical members and then others, no two alike."""
        ids: dict[str, str] = {}
        for id in (*cluster.typical, *_spread(cluster.members, _SHOWN)):
            ids.setdefault(_excerpt(self._engine.snippet(id)), id)
        return {id: text for text, id in [*ids.items()][:_SHOWN]}

    def _call(self, id: int, phrases: list[str], texts: list[str]) -> tuple[str, bool]:
        """The name, and whether the call failed."""
        if self.function is None:
            return "", True
        self._caller = threading.get_ident()
        try:
            return _checked(self.function(phrases, texts)), False
        except Exception as error:
            _log.warning(
                "The labeller failed on cluster %d (%s: %s), which has its built-in label. "
                "Call relabel() to try again.",
                id,
                type(error).__name__,
                error,
            )
            return "", True
        finally:
            self._caller = None
