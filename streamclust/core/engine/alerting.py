"""Read the snippets of a burst that the judge has weighed, and raise its alert if they bear it out."""

from collections import Counter
from collections.abc import Callable
from itertools import chain, compress, takewhile
from typing import NamedTuple

import numpy as np

from streamclust.core.engine.alerts import FEWEST, Alert, Alerts, Sample
from streamclust.core.engine.clustering import Clustering
from streamclust.core.engine.quoting import one_line
from streamclust.core.engine.wording import words_in
from streamclust.core.kernels.jit import load
from streamclust.core.kernels.tables import NONE, Array
from streamclust.core.online.bursts import LATEST
from streamclust.core.online.evidence import evidence, list_latest
from streamclust.core.records import Snippet, lookup
from streamclust.core.text.markup import plain
from streamclust.core.tuning import BURST_EVIDENCE, BURST_LIFT, FEED_SHARE, SAME_STORY

AUTHORS = (
    *("author", "author_id", "author_name", "user", "user_id", "username", "user_name", "screen_name"),
    *("handle", "account", "did", "by", "creator", "sender", "from", "customer_id", "name"),
)
"""The usual names of the field, the likeliest first."""
_IDENTITIES = ("id", "did", "acct", "handle", "username", "screen_name", "login", "email", "name")
_NOBODY = ("", "[deleted]", "anonymous", "unknown")
_SAMPLES, _SAMPLE_LENGTH, _READ = 3, 200, 2000


def author_of(snippet: Snippet) -> str | None:
    for name in AUTHORS if snippet.fields else ():
        value = lookup(snippet.fields, name)
        if isinstance(value, dict):
            value = next((value[key] for key in _IDENTITIES if value.get(key) is not None), None)
        if isinstance(value, str | int) and (author := str(value).strip().casefold()) not in _NOBODY:
            return author
    return None


def _text(snippet: Snippet) -> str:
    return f"{plain(snippet.title[:_READ])}\n{plain(snippet.text[:_READ])}".casefold()


def _sample(id: str, snippet: Snippet) -> Sample:
    line = one_line(snippet)
    return Sample(id, line[:_SAMPLE_LENGTH], snippet.url, snippet.time)


def _story_of(alert: Alert) -> set[str]:
    """The words that several of its samples have."""
    told = Counter(chain.from_iterable(words_in(sample.text) for sample in alert.samples))
    return {word for word, count in told.items() if count > 1}


def _stands_out(word: str, count: int, among: int, others: list[str]) -> bool:
    """Whether a word that `count` of a burst's texts have is far rarer in the others, of which few are read."""
    usual = 0
    for text in others:
        usual += word in text and word in words_in(text)
        if count * len(others) <= 2 * BURST_LIFT * usual * among:
            return False
    return bool(others)


class Burst(NamedTuple):
    slots: Array
    """Newest first."""
    among: int
    """The arrivals since its first."""
    earlier: int
    """The snippets of its kind before those, in a window of `extent` arrivals."""
    extent: int


class Alerter:
    def __init__(
        self, clustering: Clustering, alerts: Alerts, originals: Callable[[list[int]], list[int]]
    ) -> None:
        self._clustering, self._alerts, self._originals = clustering, alerts, originals
        self._algorithm, self._window = clustering.algorithm, clustering.window
        self._listing = self._algorithm.lookout, self._algorithm.corpus.snippets, np.zeros(LATEST, np.int64)
        self._list_latest = load(list_latest, *self._listing)

    @property
    def _arrivals(self) -> int:
        return int(self._algorithm.lookout.control["arrivals"].item())

    def consider(self, cluster_id: int, burst: Burst, fewest: int = FEWEST, doubt: float = 0.0) -> bool:
        """Return whether the burst is dealt with, by an alert or not."""
        window, rules, clustering = self._window, self._alerts.rules, self._clustering
        slots, (_, among, earlier, extent) = burst.slots[::-1].tolist(), burst
        if len(slots) * (2 if rules.watch else 1) < rules.least_size:
            return False
        if clustering.muted:  # Its story's words are in other clusters too.
            homes = clustering.home_ids(burst.slots).tolist()
            if 2 * sum(home in clustering.muted for home in homes) >= len(homes):
                return True
        snippets = window.recall(slots)
        texts = list(map(_text, snippets))
        counted = self._counted(slots, snippets, texts)
        watched = 2 * sum(bool(rules.watches(text)) for text in compress(texts, counted)) > sum(counted)
        count, ease = sum(counted), 2 if watched else 1
        strength = evidence(count, among - len(slots) + count, earlier, extent - among)
        if (
            count * ease < rules.least_size
            or count < fewest
            or (strength - doubt) * ease * rules.sensitivity < BURST_EVIDENCE
        ):
            return False
        label, *phrases = clustering.shown_phrases(cluster_id)
        if rules.ignores(label.casefold()) or self._retells(slots, list(compress(texts, counted)), among):
            return True
        cluster = clustering.table[clustering.row_of(cluster_id)]
        ids = [window.ids[slot] for slot in slots]
        shown = list(compress(zip(ids, snippets, strict=True), counted))[: -_SAMPLES - 1 : -1]
        self._alerts.add(
            Alert(
                id=self._alerts.last_id + 1,
                kind="new" if BURST_LIFT * earlier <= count else "rising",
                cluster_id=cluster_id,
                label=label,
                time=snippets[-1].time,
                since=snippets[0].time,
                count=count,
                before=round(earlier * among / (extent - among), 2),
                among=among,
                size=cluster["size"].item(),
                score=round(cluster["score"].item(), 3),
                snippets=tuple(ids),
                samples=tuple(_sample(*each) for each in shown),
                phrases=tuple(phrases),
                arrival=self._arrivals,
            )
        )
        return True

    def _others(self, burst: list[int], apart: int = 0) -> list[Snippet]:
        """The latest arrivals outside a burst. The last `apart` are left out, but never the oldest quarter."""
        algorithm, slots = self._algorithm, self._listing[-1][: self._list_latest(*self._listing)]
        held = algorithm.vectors.vectors.rows["size"][slots] if algorithm.searcher else algorithm.homes(slots)
        inside = set(burst)
        others = [slot for slot in slots[held != NONE].tolist() if slot not in inside]
        return self._window.recall(others[min(apart, 3 * len(others) // 4) :])

    def _counted(self, slots: list[int], snippets: list[Snippet], texts: list[str]) -> list[bool]:
        """Whether each is the first of its near-copies and of its author's, and has no ignored word."""
        authors = list(map(author_of, snippets))
        repeated = any(author and count > 1 for author, count in Counter(authors).items())
        others = self._others(slots) if repeated else []
        elsewhere = Counter(map(author_of, others))
        feeds = {author for author, count in elsewhere.items() if count >= FEED_SHARE * len(others)}
        seen: set[int | str | None] = set()
        counted = []
        for original, author, text in zip(self._originals(slots), authors, texts, strict=True):
            marks: set[int | str | None] = {original} if not author or author in feeds else {original, author}
            counted.append(seen.isdisjoint(marks) and not self._alerts.rules.ignores(text))
            if counted[-1]:
                seen |= marks
        return counted

    def _retells(self, slots: list[int], texts: list[str], among: int) -> bool:
        """Whether a recent alert was for the same story, which is in two clusters."""
        now, kept = self._arrivals, reversed(self._alerts.kept)
        if not (recent := list(takewhile(lambda alert: now - alert.arrival <= SAME_STORY + among, kept))):
            return False
        held = Counter(chain.from_iterable(map(words_in, texts)))
        common = {word for word, count in held.items() if 2 * count >= len(texts)}
        stories = [common & _story_of(alert) for alert in recent]
        if not any(stories):
            return False
        apart = among + now - recent[0].arrival + recent[0].among
        others = list(map(_text, self._others(slots, apart)))
        telling = {word for word in common if _stands_out(word, held[word], len(texts), others)}
        shared = max(len(story & telling) for story in stories)
        return shared > 1 or 2 * shared > len(telling)
