"""Decide whether a suspected burst is worth an alert.

The judge is called in mid-batch, straight after the arrival that the lookout suspects, and reads only what the
algorithm holds at that moment. So the way that a stream is cut into batches changes no alert.
"""

from collections import Counter
from collections.abc import Callable
from itertools import compress
from typing import NamedTuple
from weakref import proxy

import numpy as np

from streamclust.core.engine.alerts import FEWEST, Alert, AlertRules, Alerts, Sample, words_in
from streamclust.core.engine.clustering import Clustering
from streamclust.core.engine.quoting import one_line
from streamclust.core.kernels.jit import load
from streamclust.core.kernels.tables import NONE, Array
from streamclust.core.online.bursts import PACES
from streamclust.core.online.evidence import LIFT, MEMORY, evidence, find_words, weigh_runs
from streamclust.core.records import Snippet, lookup
from streamclust.core.text.markup import plain

EVIDENCE = 19.0
"""The log-likelihood ratio that a burst needs. Lower is sooner, and raises alerts on steady streams."""
WORD_DOUBT, WORD_FEWEST = 3.0, 6
"""A word is the best of several, so its burst needs so much more evidence, and so many snippets."""
WARM_UP = 200
"""Arrivals before the first alert. Until then every topic is new."""
SUSPICION = 0.36
"""The lookout's bar, as a share of the evidence. Lower costs time, and higher misses bursts that come in parts."""
DRIFT = 1.2
"""The lookout's. With less, it suspects gentler rises."""
LONGEST = 256
"""The most snippets that are weighed as one burst, unless the least size asks for more."""
FEED_SHARE = 0.25
"""An author of this share of the other recent snippets is a feed, whose snippets all count."""
SAME_STORY = 500
"""Within so many arrivals of an alert, a burst of the same telling words in another cluster is the same story."""
PACE_OVER = 125
"""A burst's pace is taken over at least so many arrivals. With fewer, all that follows its first rush seems calm."""
LULL = 250
"""A cluster has calmed down once it was slow for so many arrivals. Fewer take a chance gap for an end."""
FASTER = 8.0
"""A burst of so many times the pace of the last one is news, even if the cluster never calmed down."""
AUTHORS = (
    *("author", "author_id", "author_name", "user", "user_id", "username", "user_name", "screen_name"),
    *("handle", "account", "did", "by", "creator", "sender", "from", "customer_id", "name"),
)
"""The usual names of the field, the likeliest first."""
_IDENTITIES = ("id", "did", "acct", "handle", "username", "screen_name", "login", "email", "name")
_NOBODY = ("", "[deleted]", "anonymous", "unknown")
_NOTHING = np.zeros(0, np.int64)
_SAMPLES, _SAMPLE_LENGTH, _READ, _WORDS_TRIED = 3, 200, 2000, 4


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


def _slowest(ages: Array) -> float:
    """The least share that snippets of these ascending ages had of `LULL` arrivals in a row."""
    ends = ages[ages + LULL <= ages[-1]] + LULL
    return int((ages.searchsorted(ends) - np.arange(len(ends))).min(initial=LULL)) / LULL


class _Burst(NamedTuple):
    slots: Array
    """Newest first."""
    among: int
    """The arrivals since its first."""
    earlier: int
    """The snippets of its kind before those, in a window of `extent` arrivals."""
    extent: int
    strength: float


class Judge:
    def __init__(
        self, clustering: Clustering, alerts: Alerts, originals: Callable[[list[int]], list[int]]
    ) -> None:
        self._clustering, self._alerts, self._originals = clustering, alerts, originals
        self._algorithm, self._window = clustering.algorithm, clustering.window
        self._lookout = self._algorithm.lookout
        judge = proxy(self)  # The engine holds it, and is freed without the garbage collector.
        self._algorithm.on_suspicion = lambda slot: judge.judge(slot)
        alerts.on_rules = lambda rules: judge.heed(rules)
        self.heed(alerts.rules)
        self._weigh_runs = load(weigh_runs, _NOTHING, 0, 0, 0, 0.0, _NOTHING.astype(float))
        if self._algorithm.searcher:
            self._find_words = load(
                find_words, self._algorithm.vectors, _NOTHING, 0, _NOTHING, _NOTHING.reshape(0, 2)
            )

    def heed(self, rules: AlertRules) -> None:
        """Set the lookout for these rules, and for the window's present size."""
        self._lookout.control[["drift", "fading"]] = DRIFT, 1 / min(MEMORY, max(self._window.limit, WARM_UP))
        self._lookout.control["bar"] = SUSPICION * self._bar(rules)

    @property
    def arrivals(self) -> int:
        """The clock of the alerts. Set it after a window has been fed again, so that it goes on."""
        return int(self._lookout.control["arrivals"].item())

    @arrivals.setter
    def arrivals(self, count: int) -> None:
        lookout, missed = self._lookout, count - self.arrivals
        lookout.control["arrivals"] += missed
        lookout.paces["last"] += missed
        lookout.latest[:] = np.roll(lookout.latest, missed)

    @staticmethod
    def _bar(rules: AlertRules) -> float:
        """The least evidence that any burst may do with."""
        return EVIDENCE / rules.sensitivity / (2 if rules.watch else 1)

    def judge(self, slot: int) -> None:
        """O(the cluster's size), and the lookout then passes over a share of as many of its arrivals."""
        algorithm, rules = self._algorithm, self._alerts.rules
        row, control = algorithm.home(slot), self._lookout.control[0]
        id, size = self._clustering.id_of(row), self._clustering.table["size"].item(row)
        if row == NONE or size < FEWEST or control["arrivals"] < WARM_UP:
            return
        slots = self._newest_first(algorithm.members(row))
        orders = algorithm.corpus.snippets.rows["order"]
        now = max(orders.item(slot), orders.item(slots[0])) + 1
        ages = now - orders[slots]
        held = algorithm.vectors.totals["count"].item() or len(
            self._window.slots
        )  # Workers have the vectors.
        extent, bar = max(held, ages.item(-1)), self._bar(rules)
        strengths = self._strengths(ages[: max(LONGEST, 2 * rules.least_size)], size, extent)
        pace = self._lookout.paces[id % PACES]
        pace["wait"] = size // LONGEST
        if strengths.max() < bar / 4 or id in self._clustering.muted:
            pace["count"], pace["run"], pace["score"] = control["exposure"] * size / extent, 0, 0
        elif strengths.max() >= bar / 2:
            strengths *= self._fresh(id, slots, ages, len(strengths), bar)
            length = int(strengths.argmax()) + 1
            own = _Burst(slots[:length], ages.item(length - 1), size - length, extent, strengths.max())
            if (
                own.strength < bar / 2
                or (own.strength >= bar and self._raise(id, own))
                or (
                    (spread := self._spread(own, now))
                    and spread.strength >= bar
                    and self._raise(id, spread, WORD_FEWEST, WORD_DOUBT)
                )
            ):
                pace["run"], pace["score"] = 0, 0
            else:
                pace["wait"] += length // 16

    def _newest_first(self, slots: Array) -> Array:
        ordered: Array = slots[(-self._algorithm.corpus.snippets.rows["order"][slots]).argsort()]
        return ordered

    def _strengths(self, ages: Array, total: int, extent: int) -> Array:
        """The evidence that the latest one, two and so on of `total` snippets are a burst."""
        strengths = np.zeros(len(ages))
        self._weigh_runs(ages, total, extent, FEWEST, self._alerts.rules.sensitivity, strengths)
        return strengths

    def _spread(self, own: _Burst, now: int) -> _Burst | None:
        """The strongest burst of a word that most of a cluster's own has, among the latest arrivals of any cluster.

        A story that is spread over several clusters, or hidden in a large one, stands out by its words.
        """
        if not self._algorithm.searcher:
            return None
        corpus, vectors, latest = self._algorithm.corpus, self._algorithm.vectors, self._latest()
        latest = latest.astype(np.int64)
        found = np.empty((vectors.vectors.rows["size"][latest].sum(), 2), np.int64)
        burst, least = (
            np.array([*{*latest.tolist()} & {*own.slots.tolist()}], np.int64),
            len(own.slots) // 2 + 1,
        )
        terms, slots = found[: self._find_words(vectors, burst, max(least, FEWEST), latest, found)].T
        words, counts = np.unique(terms, return_counts=True)
        words, counts = words[counts >= WORD_FEWEST], counts[counts >= WORD_FEWEST]
        totals, best = vectors.terms.rows["holders"][words], None
        for at in np.lexsort((corpus.terms.rows["key"][words], totals / counts**2))[:_WORDS_TRIED].tolist():
            holders, total = slots[terms == words[at]], totals.item(at)
            ages = now - corpus.snippets.rows["order"][holders]
            strengths = self._strengths(ages, total, own.extent) - WORD_DOUBT
            strengths[: WORD_FEWEST - 1] = 0
            length = int(strengths.argmax()) + 1
            told = (self._window.ids[slot] in self._alerts.by_snippet for slot in holders.tolist())
            if strengths.max() > (best.strength if best else 0) and not any(told):
                best = _Burst(
                    holders[:length], ages.item(length - 1), total - length, own.extent, strengths.max()
                )
        return best

    def _last_alert(self, cluster_id: int, slots: Array, ages: Array) -> tuple[Alert, int] | None:
        """The latest that a cluster has had, and its age.

        Bursts are known by their snippets, so merges and splits change nothing. If those have been deleted or
        moved, the cluster's id tells.
        """
        ids, told = self._window.ids, self._alerts.by_snippet
        for at, slot in enumerate(slots.tolist()):
            if ids[slot] in told:
                return told[ids[slot]], ages.item(at)
        for alert in reversed(self._alerts.kept):
            if (age := self.arrivals - alert.arrival + 1) > min(MEMORY, self._window.limit):
                break
            if alert.cluster_id == cluster_id:
                return alert, age
        return None

    def _fresh(self, cluster_id: int, slots: Array, ages: Array, longest: int, bar: float) -> Array:
        """For each length of burst: whether it is apart from the last one that had an alert.

        A new one has to stand out from the time since the last. The cluster must also have calmed down in that
        time, unless it was long or the new burst is far faster.
        """
        if not (found := self._last_alert(cluster_id, slots, ages)):
            return np.ones(longest, bool)
        (last, age), counts, among = found, np.arange(1, longest + 1), ages[:longest]
        since = ages[ages < age]
        between, pause = np.maximum(len(since) - counts, 0), np.maximum(age - among - 1, 0)
        pace = last.count / max(last.among, PACE_OVER)
        calmed = LIFT * _slowest(np.append(since, age)) < pace
        faster = (counts > FASTER * pace * np.maximum(among, PACE_OVER)) & (pause >= SAME_STORY)
        runs = zip(*(each.tolist() for each in (counts, among, between, pause)), strict=True)
        fresh: Array = (calmed | faster | (pause >= MEMORY)) & [evidence(*run) >= bar / 2 for run in runs]
        return fresh

    def _raise(self, cluster_id: int, burst: _Burst, fewest: int = FEWEST, doubt: float = 0.0) -> bool:
        """Read the burst's snippets. Return whether it is dealt with, by an alert or not."""
        window, rules, clustering = self._window, self._alerts.rules, self._clustering
        slots, (_, among, earlier, extent, _) = burst.slots[::-1].tolist(), burst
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
            or (strength - doubt) * ease * rules.sensitivity < EVIDENCE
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
                kind="new" if LIFT * earlier <= count else "rising",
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
                arrival=self.arrivals,
            )
        )
        return True

    def _latest(self) -> Array:
        """The slots of the latest arrivals that the algorithm still holds, newest first."""
        algorithm, slots = self._algorithm, np.unique(self._lookout.latest)
        held = algorithm.vectors.vectors.rows["size"][slots] if algorithm.searcher else algorithm.homes(slots)
        return self._newest_first(slots[(held != NONE) & (slots != NONE)])

    def _others(self, burst: list[int], apart: int = 0) -> list[Snippet]:
        """The latest arrivals outside a burst. The last `apart` are left out, but never the oldest quarter."""
        slots = np.setdiff1d(self._latest(), burst, assume_unique=True)
        return self._window.recall(slots[min(apart, 3 * len(slots) // 4) :].tolist())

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
        now = self.arrivals
        recent = [alert for alert in self._alerts.kept if now - alert.arrival <= SAME_STORY + among]
        if not recent:
            return False
        others = self._others(slots, apart=among + now - recent[-1].arrival + recent[-1].among)
        held = Counter(word for text in texts for word in words_in(text))
        usual = Counter(word for other in others for word in words_in(_text(other)))
        telling = {
            word
            for word, count in held.items()
            if 2 * count >= len(texts) and count * len(others) > 2 * LIFT * usual[word] * len(texts)
        }
        for alert in recent:
            told = Counter(word for sample in alert.samples for word in words_in(sample.text))
            shared = sum(told[word] > 1 for word in telling)
            if shared > 1 or 2 * shared > len(telling):
                return True
        return False
