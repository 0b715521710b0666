"""Topics over time: what has left the window is archived, and counted together with what is still in it."""

from collections import Counter
from collections.abc import Collection
from datetime import timedelta
from math import inf

from streamclust.core.config import Settings
from streamclust.core.engine import BaseEngine, Engine
from streamclust.core.engine.dated import dated
from streamclust.core.engine.times import Times
from streamclust.core.engine.wording import Wording
from streamclust.core.records import Change, ChangeKind, Snippet, from_values
from streamclust.derived.history.archive import Archive, Entry, key_of
from streamclust.derived.history.ledger import Ledger
from streamclust.derived.history.samples import sample_of
from streamclust.derived.spans import EARLIEST, LATEST, parse_length
from streamclust.errors import InputError

Retention = str | timedelta | None


def parse_retention(retention: Retention) -> float | None:
    """In seconds."""
    if retention is None:
        return None
    seconds = {"all": inf, "none": 0.0, "0": 0.0}.get(str(retention).strip().lower(), parse_length(retention))
    if seconds is None or seconds < 0:
        raise InputError(f"The retention is {retention!r:.60}. Use a span such as 30d or 52w, all or none.")
    return seconds


class History:
    """Follows the first algorithm's changes from now on. An engine has at most one, as its `past`."""

    def __init__(self, engine: BaseEngine, archive: Archive | None = None) -> None:
        self.archive = archive or Archive()
        self.journal: list[Entry] | None = None
        """If it is a list, each entry is added to it."""
        self.rewritten = False
        """Whether the archive has changed in a way that no entry tells."""
        self.erased = False
        """Whether a deletion or a shorter retention has taken out text, of which no file is to keep a trace."""
        self._attach(engine)

    def _attach(self, engine: BaseEngine) -> None:
        self._engine, self._clustering = engine, engine.clustering()
        self.times = Times(self._clustering)
        self.archiving = False
        engine.past = self
        if self.archive.days:
            self._follow()

    @classmethod
    def of(cls, engine: BaseEngine) -> "History":
        return engine.past if isinstance(engine.past, cls) else cls(engine)

    def keep(self, retention: Retention = None) -> "History":
        """Begin to archive, with this retention or else the one that it has. Without a window that costs nothing."""
        seconds = parse_retention(retention)
        if seconds not in (None, self.archive.retention):
            days = len(self.archive.days)
            self.archive.retain(seconds or 0.0)
            self.rewritten, self.erased = True, self.erased or len(self.archive.days) < days
        if self._engine.settings.window and self.archive.retention:
            self._follow()
        return self

    def ledger(self) -> Ledger:
        """The counts of this moment. The engine may be fed while they are read."""
        with self._engine.lock:
            return Ledger(self.archive, dated(self._engine, self._clustering, self.times))

    def retune(self, settings: Settings, fixed: bool | None) -> Engine:
        """Give the engine other settings. Return it, or the one that takes its place and its history."""
        from streamclust.core.engine.retuning import retune, unaffected

        old, before = self._engine, self._engine.settings
        assert isinstance(old, Engine)
        if settings.window and self.archive.retention:
            self._follow()
        engine = retune(old, settings, fixed)
        if (before.banned_labels, before.stop_words) != (settings.banned_labels, settings.stop_words):
            self.archive.keep_labels(unaffected(before, settings))
            self.rewritten = True
        if engine is not old:
            was, now = (dated(each, each.clustering()).homes.tolist() for each in (old, engine))
            vanished = (self.archive.topics.keys() & was) - set(now)
            for (source, target), _ in Counter(zip(was, now, strict=True)).most_common():
                if source in vanished and target:
                    vanished.remove(source)
                    self._enter("merged", source, target)
            self._attach(engine)
            self.keep()
        return engine

    def find(self, ids: Collection[str]) -> dict[str, str]:
        return self.archive.find(ids)

    def erase(self, ids: Collection[str], wording: Wording) -> None:
        self.archive.erase(ids, wording)
        self.rewritten = self.erased = True

    def _follow(self) -> None:
        if not self.archiving and self._clustering.abilities.incremental:
            self.archiving, self._expired = True, self._engine.watch_expiry()
            self._clustering.follow(self._note, ("left", "merged", "edited"))

    def _note(self, changes: list[Change]) -> None:
        """Most are departures, which take no more calls than they must."""
        archive, journal, expired = self.archive, self.journal, self._expired
        for kind, _, source, target, id, _, label, _ in changes:
            if id is None:
                self._regrouped(kind, source, target)
            elif values := expired(id):
                time, topic, key = values[4], 0, 0
                if time is not None and EARLIEST <= time <= LATEST and archive.retention:
                    topic, key = source if label or source in archive.topics else 0, key_of(id)
                else:
                    time = None
                if journal is not None:
                    journal.append(("left", time, topic, key))
                if archive.left(time, topic, key) and time is not None:
                    sample = sample_of(from_values(Snippet, (values[0], id, *values[2:])), time)
                    self._enter("sampled", topic, label or "", sample)
                    self._mark(topic)

    def _regrouped(self, kind: ChangeKind, source: int, target: int) -> None:
        known = self.archive.topics
        if kind == "edited" and target in known and known[target].into:  # Its merge was undone.
            self._enter("merged", target, 0)
        if source in known and source != target:
            self._enter("merged", source, target)
        if target in known:
            self._mark(target)

    def _mark(self, topic: int) -> None:
        """Users' names and mutes outlast a topic's time in the window."""
        marks = self._clustering.names.get(topic, ""), topic in self._clustering.muted
        if marks != self.archive.topics[topic][1:]:
            self._enter("marked", topic, *marks)

    def _enter(self, *entry: object) -> None:
        self.archive.apply(entry)
        if self.journal is not None:
            self.journal.append(entry)
