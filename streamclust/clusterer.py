"""The Python interface: one algorithm, fed a snippet or a batch at a time."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, ExitStack, nullcontext
from datetime import timedelta
from functools import cached_property
from os import PathLike
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any, Self
from weakref import finalize

from numpy.typing import ArrayLike

from streamclust.core.batch import require_heeded, require_incremental
from streamclust.core.config import DEFAULT_ALGORITHM, Settings
from streamclust.core.engine.alerts import Alert, AlertRules
from streamclust.core.engine.arguments import changed, several
from streamclust.core.engine.base import BaseEngine
from streamclust.core.engine.clustering import no_such_cluster
from streamclust.core.engine.engine import Engine
from streamclust.core.engine.fixing import new_clusters
from streamclust.core.engine.guard import finishing
from streamclust.core.engine.items import Item, checked_text, checked_values
from streamclust.core.records import Assignment, Cluster, Copies, Edit, Event, Explanation, Snippet
from streamclust.derived.events import Watcher
from streamclust.derived.explore import (
    LIMIT,
    PER_CLUSTER,
    Explorer,
    Hit,
    Ids,
    Period,
    Results,
    Selection,
    View,
    Word,
)
from streamclust.derived.history import History, Retention
from streamclust.derived.history.digest import Digest, Span, digest, topic_counts
from streamclust.derived.naming import Labeller, Namer, require_labeller
from streamclust.derived.reprs import SHOWN, html_repr, text_repr
from streamclust.derived.spans import When, Zone
from streamclust.derived.themes import Theme, Themer, as_data
from streamclust.errors import InputError
from streamclust.runtime.feeding import Feeder, Report
from streamclust.runtime.lag import LagHistogram
from streamclust.runtime.progress import showing_progress

if TYPE_CHECKING:
    from streamclust.runtime.scale.crew import Workers


class Clusterer:
    """Clusters snippets as they arrive. After each call, `clusters()` is current.

    `window` keeps only the latest snippets: a count, or a span of their own times ("6h" or a timedelta).
    `retention` is how long topics' counts and samples outlast it, for `digest`: a span such as "90d", or "all".
    A `granularity` of 2 gives finer topics, and one of 0.5 coarser ones.
    The words of `query` and `stop_words` join no snippets. `synonyms` maps words to those they count as.
    `stemmer` is "light", "snowball", "ngrams" or "none". `side_fields` are keys of `fields`, or "domain" or "links".
    `semantic` adds a model's sentence vectors; it needs the extra of that name.
    `model` takes them from a sentence-transformers model, by hub name or folder; it needs the extra "models".
    `labeller(phrases, snippets)` returns a cluster's name. It is called when the cluster is read, never by `add`.
    A read with `wait=False` gives the labels as they are, and has the missing ones made in the background.

    `workers` divides the snippets among so many processes, on this machine or on the Ray cluster at the address
    `ray`. They need the extra "ray", and run until `close`, or the end of a `with` block.

    A batch method, such as "kmeans", assigns nothing on arrival: it runs when clusters are next read, and
    numbers them afresh. `clusters` sets its count, and `similarity` a linkage method's measure.
    """

    engine: BaseEngine
    _cursors: Mapping[str, Any] = {}
    """Those of the run that made a loaded state. They are saved again, so that the run can still resume."""
    _namer: Namer | None = None
    _closing: ExitStack | None = None

    def __init__(
        self,
        algorithm: str = DEFAULT_ALGORITHM,
        *,
        query: str | None = None,
        window: int | str | timedelta | None = None,
        language: str | None = None,
        stop_words: Iterable[str] = (),
        banned_labels: Iterable[str] = (),
        synonyms: Mapping[str, str] | None = None,
        granularity: float = Settings.granularity,
        phrase_words: int = Settings.phrase_words,
        clusters: int | None = None,
        similarity: str = Settings.similarity,
        stemmer: str = Settings.stemmer,
        side_fields: Iterable[str] = (),
        semantic: bool = False,
        model: str | PathLike[str] | None = None,
        labeller: Labeller | None = None,
        retention: Retention = None,
        workers: int | None = None,
        ray: str | None = None,
    ) -> None:
        require_labeller(labeller)
        settings = changed(
            Settings(algorithms=(algorithm,)),
            query=query,
            window=window,
            language=language,
            stop_words=stop_words,
            banned_labels=banned_labels,
            synonyms=synonyms,
            granularity=granularity,
            phrase_words=phrase_words,
            clusters=clusters,
            similarity=similarity,
            stemmer=stemmer,
            side_fields=side_fields,
            semantic=semantic,
            model=model,
        )
        require_heeded(settings)
        if workers is None and ray is None:
            self.engine = Engine(settings)
        else:
            from streamclust.runtime.scale.engine import ShardedEngine, require_shardable

            require_shardable(settings)
            self._on_workers(workers, ray, lambda crew: ShardedEngine(settings, crew))
        if retention is not None:  # It makes expiry slower, and keeps some text, so it has to be asked for.
            History.of(self.engine).keep(retention)
        self._attach(labeller)

    def _on_workers(
        self, count: int | None, address: str | None, make: "Callable[[Workers], BaseEngine]"
    ) -> None:
        from streamclust.runtime.scale.actors import started

        with ExitStack() as stack:
            self.engine = make(stack.enter_context(started(count, address)))
            stack.callback(self.engine.close)
            self._closing = stack.pop_all()
        finalize(self, self._closing.close)

    def close(self) -> None:
        """End the workers, if there are any. Their snippets go with them."""
        if self._closing:
            self._closing.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _attach(self, labeller: Labeller | None, lags: tuple[LagHistogram, float] | None = None) -> None:
        self._clustering, self._feeder = self.engine.clusterings[0], Feeder(self.engine, lags)
        if labeller is not None or self._clustering.suggestions:
            self._namer = Namer(self.engine, self._clustering, labeller)

    def _naming(self, wanted: Callable[[], Iterable[int | None]], wait: bool) -> AbstractContextManager[None]:
        """Every read that shows labels is made within this. `wanted` gives the ids of their clusters."""
        return self._namer.reading(wanted, wait) if self._namer else nullcontext()

    def _naming_best(self, limit: int | None, wait: bool) -> AbstractContextManager[None]:
        return self._naming(lambda: [cluster.id for cluster in self._clustering.clusters(limit)], wait)

    def _found(self, find: Callable[[], Results], wait: bool) -> Results:
        find = finishing()(find)
        with self._naming(lambda: [match.id for match in find().clusters], wait):
            return find()

    def add(
        self,
        text: str | None,
        id: str | int | None = None,
        title: str | None = "",
        url: str | None = None,
        time: object = None,
        fields: Mapping[str, Any] | None = None,
        vector: ArrayLike | None = None,
    ) -> Assignment:
        """Cluster one snippet. Its id becomes a string; without one it gets its 1-based position.

        `vector` is an embedding of your own, which lets snippets join that have no word in common.
        """
        return self._feeder.feed_one(checked_values(text, id, title, url, time, fields, vector))

    def add_many(self, items: Iterable[Item], *, progress: bool | None = None) -> list[Assignment]:
        """As `add` in a loop, but faster. Items are strings, or mappings with `add`'s argument names.

        A long call shows its `progress` on standard error: by default, if that is a terminal or a notebook.
        """
        with showing_progress(self.engine, items, progress):
            return self._feeder.feed_many(items)

    def clusters(self, limit: int | None = None, *, wait: bool = True) -> list[Cluster]:
        """The clusters of two or more snippets, best first."""
        with self._naming_best(limit, wait):
            return self._clustering.clusters(limit)

    def new_clusters(self, *, wait: bool = True) -> list[Cluster]:
        """Those of `clusters()` that have formed beside the fixed topics. See `load`."""
        with self._naming_best(None, wait), self.engine.lock:
            new = set(new_clusters(self._clustering))
            return [cluster for cluster in self._clustering.clusters() if cluster.id in new]

    def themes(self, *, wait: bool = True) -> list[Theme]:
        """Up to 20 broad themes, best first. Each cluster is in one; with 20 clusters or fewer, each is its own."""
        with self._naming_best(None, wait), finishing():
            return self._themer.themes()

    @cached_property
    def _themer(self) -> Themer:
        return Themer(self.engine, self._clustering)

    def events(self, *, wait: bool = True) -> list[Event]:
        """How `clusters()` has changed since the last call. The first call reports every cluster."""
        with self._naming_best(None, wait), finishing(), self.engine.lock:
            return self._watcher.poll()

    def alerts(self) -> list[Alert]:
        """The bursts since the last call, in order. Arrivals raise them, and the latest 1,000 are kept."""
        require_incremental(self.engine.settings.algorithms, "raise alerts")
        with self.engine.lock:
            return self.engine.alerts.take("python")

    def tune_alerts(
        self,
        *,
        least_size: int = AlertRules.least_size,
        sensitivity: float = AlertRules.sensitivity,
        watch: Iterable[str] = (),
        ignore: Iterable[str] = (),
    ) -> None:
        """Set the rules for later arrivals. One that is left out goes back to its default."""
        with self.engine.lock:
            self.engine.alerts.rules = AlertRules(least_size, sensitivity, several(watch), several(ignore))

    @finishing()
    def history(self, cluster_id: int) -> dict[str, Any]:
        """A cluster's `first_seen`, `last_seen`, `activity` over the window, and `trend`."""
        with self.engine.lock:
            if not (cluster := self._clustering.cluster(cluster_id)):
                raise no_such_cluster(cluster_id)
            return self._watcher.trends.history(cluster)

    def digest(
        self,
        since: When = None,
        until: When = None,
        *,
        timezone: Zone = None,
        limit: int = LIMIT,
        wait: bool = True,
    ) -> Digest:
        """The largest, new, growing and ended topics of a span, against the span before. `limit` is for each.

        Bounds are dates, times or text such as "yesterday" or "1w", which counts back from the newest snippet.
        The default is the latest day or week, in UTC.
        """
        with self._naming_best(None, wait), finishing():
            return digest(History.of(self.engine).ledger(), Span(since, until, timezone), limit)

    def topic_counts(
        self,
        by: str = "day",
        since: When = None,
        until: When = None,
        *,
        timezone: Zone = None,
        wait: bool = True,
    ) -> list[dict[str, Any]]:
        """Rows of `start`, `id`, `label` and `count`, by hour, day, week, month or year. A data frame takes them."""
        with self._naming_best(None, wait), finishing():
            return topic_counts(History.of(self.engine).ledger(), by, Span(since, until, timezone))

    @cached_property
    def _watcher(self) -> Watcher:
        return Watcher(self._clustering)

    def cluster_of(self, id: str | int) -> int | None:
        """The id of the best listed cluster that holds a snippet now."""
        return self._clustering.cluster_of(str(id))

    def memberships(self, id: str | int) -> dict[int, float]:
        """The degree to which a snippet belongs to each cluster, by id."""
        return self._clustering.memberships(str(id))

    @finishing()
    def predict(self, text: str, title: str = "", vector: ArrayLike | None = None) -> int | None:
        """The id of the listed cluster that suits a text best, if any does. The text is not added."""
        return self.engine.predict(checked_values(text, title=title, vector=vector))

    def explain(self, id: str | int, *, wait: bool = True) -> Explanation:
        """Which words put a snippet where it is."""
        with self._naming(lambda: [self.cluster_of(id)], wait):
            return self._clustering.explain(str(id))

    def snippet(self, id: str | int) -> Snippet:
        return self.engine.snippet(str(id))

    def fold(self, ids: Iterable[str | int]) -> list[Copies]:
        """Group the near-copies among some snippets, such as a cluster's members."""
        return self.engine.fold(map(str, several(ids)))

    def rename(self, cluster_id: int, label: str) -> None:
        """Give a cluster a label that stays. An empty one gives the naming back."""
        self._edit(Edit("rename", cluster_id, label=checked_text(label, "label")))

    def relabel(self, *, everything: bool = False) -> None:
        """Have later reads ask the `labeller` again where it failed, or for every cluster."""
        if self._namer:
            self._namer.forget(everything)

    def merge(self, cluster_id: int, other_id: int) -> int | None:
        """Join two clusters for good; return the id that is kept."""
        return self._edit(Edit("merge", cluster_id, other_id))

    def split(self, cluster_id: int, ids: Iterable[str | int]) -> int | None:
        """Part these members from the others for good; return the new id, which the smaller part gets."""
        return self._edit(Edit("split", cluster_id, snippets=tuple(map(str, several(ids)))))

    def move(self, id: str | int, cluster_id: int) -> None:
        self._edit(Edit("move", cluster_id, snippets=(str(id),)))

    def mute(self, cluster_id: int, muted: bool = True) -> None:
        """Leave a cluster out of `clusters`. It goes on taking in its snippets."""
        self._edit(Edit("mute" if muted else "unmute", cluster_id))

    def undo(self) -> None:
        """Take back the latest edit other than a deletion. Further calls go further back, up to 20 edits."""
        self._edit(Edit("undo"))

    def delete(self, id: str | int | Iterable[str | int]) -> None:
        """Take out one snippet or many, and their words from the labels. If one is unknown, all stay."""
        self._edit(Edit("delete", snippets=tuple(map(str, several(id) if id is not None else [id]))))

    @finishing()
    def _edit(self, edit: Edit) -> int | None:
        return self.engine.edit(edit)

    @cached_property
    def _explorer(self) -> Explorer:
        return Explorer(self.engine, self._clustering)

    def search(
        self,
        query: str,
        limit: int = LIMIT,
        per_cluster: int = PER_CLUSTER,
        *,
        since: When = None,
        until: When = None,
        timezone: Zone = None,
        wait: bool = True,
    ) -> Results:
        """The clusters that are most about some words, with their best snippets; and the best snippets of all.

        `since` and `until` keep to snippets of those times. A length such as "1d" counts back from the newest.
        """
        period = Period(since, until, timezone)
        return self._found(lambda: self._explorer.search(query, limit, per_cluster, period), wait)

    @finishing()
    def related(self, query: str, limit: int = LIMIT) -> list[Word]:
        """The words that occur most with the query's, to narrow or widen it by."""
        return self._explorer.related(query, limit)

    def similar(
        self, text: str | None = None, *, id: str | int | None = None, limit: int = LIMIT, wait: bool = True
    ) -> Results:
        """The snippets and clusters nearest to a text, or to the snippet with this id, which is left out."""
        return self._found(lambda: self._explorer.similar(text, id=id, limit=limit), wait)

    def feedback(
        self, like: Ids = (), unlike: Ids = (), query: str = "", limit: int = LIMIT, *, wait: bool = True
    ) -> Results:
        """More like some snippets and less like others, all of which are left out."""
        like, unlike = several(like), several(unlike)
        return self._found(lambda: self._explorer.feedback(like, unlike, query, limit), wait)

    @finishing()
    def outliers(self, limit: int = LIMIT) -> list[Hit]:
        """The snippets furthest from every cluster."""
        return self._explorer.outliers(limit)

    def subtopics(self, cluster_id: int, algorithm: str | None = None) -> list[Cluster]:
        """The parts of a cluster, numbered from 1. One that is all of a piece has none."""
        return self._explorer.subtopics(cluster_id, algorithm)

    def gather(self, cluster_ids: Iterable[int], algorithm: str | None = None) -> View:
        """Cluster the members of some clusters afresh. The view can `gather` in turn, and go `back`."""
        return self._explorer.gather(cluster_ids, algorithm)

    def selection(self, snippet_ids: Ids) -> Selection:
        """A copy of any snippets, such as those that a search found, to `cluster` on their own."""
        return self._explorer.selection(snippet_ids)

    def save(self, path: str | PathLike[str]) -> None:
        """Write everything to the directory `path`. A state there is replaced whole or not at all."""
        if self._closing:
            from streamclust.runtime.scale.store import save
        else:
            from streamclust.runtime.storage.state import save  # type: ignore[assignment]

        save(Path(path), self.engine, dict(self._cursors))  # type: ignore[arg-type]

    @classmethod
    def load(
        cls,
        path: str | PathLike[str],
        *,
        labeller: Labeller | None = None,
        fixed_topics: bool | None = None,
        retention: Retention = None,
        workers: int | None = None,
        ray: str | None = None,
        **settings: Any,
    ) -> Self:
        """Go on from a directory that `save` or `--state` wrote, with its settings, cluster ids and edits.

        Any `settings`, named as in the constructor, replace the saved ones. The directory changes only with `save`.
        With `fixed_topics`, the snippets that it holds keep their clusters, and those their labels.
        It may have been saved with any number of `workers`, or none.
        """
        from streamclust.runtime.storage import state

        require_labeller(labeller)
        clusterer = cls.__new__(cls)
        if workers is None and ray is None:
            engine, clusterer._cursors = state.load(Path(path))
            history = History.of(engine).keep(retention)
            clusterer.engine = history.retune(changed(engine.settings, **settings), fixed_topics)
        else:
            from streamclust.runtime.scale import store

            def load(crew: "Workers") -> BaseEngine:
                engine, clusterer._cursors = store.load(
                    Path(path), crew, lambda saved: changed(saved, **settings)
                )
                History.of(engine).keep(retention)
                return engine

            if fixed_topics:
                raise InputError("Workers cannot keep topics fixed. Leave out one of the two.")
            clusterer._on_workers(workers, ray, load)
        clusterer._attach(labeller)
        return clusterer

    def __getstate__(self) -> dict[str, Any]:
        """A saved state, the labeller and the lags; and any attributes that a subclass or a user has added."""
        from streamclust.runtime.storage.packing import packed

        if not isinstance(self.engine, Engine):
            raise InputError("A clusterer on workers cannot be pickled or copied. Use save and load.")
        rebuilt = {"engine", "_clustering", "_feeder", *vars(Clusterer)}
        state, labeller = packed(self.engine, dict(self._cursors)), self._namer and self._namer.function
        added = {name: value for name, value in vars(self).items() if name not in rebuilt}
        return {"state": state, "labeller": labeller, "lags": self._feeder.lags(), "added": added}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        from streamclust.runtime.storage.packing import unpacked

        self.engine, self._cursors = unpacked(saved["state"])
        self._attach(saved["labeller"], saved["lags"])
        vars(self).update(saved["added"])

    def report(self, *, wait: bool = True) -> Report:
        """What `--format json` prints. Two reports are equal if only `lag_ms` and `finish_ms` differ."""
        start = perf_counter()
        with self._naming_best(None, wait), finishing(), self.engine.lock:
            report, timings = self._clustering.report(), self._feeder.timings(start)
            return Report(report, themes=as_data(self._themer.themes()), **timings)

    def check_invariants(self) -> None:
        self.engine.check_invariants()

    def __repr__(self) -> str:
        with self._naming_best(SHOWN, wait=True):
            return text_repr(self.engine)

    def _repr_html_(self) -> str:
        with self._naming_best(SHOWN, wait=True):
            return html_repr(self.engine)

    def __len__(self) -> int:
        """The number of snippets in the window."""
        return len(self.engine)
