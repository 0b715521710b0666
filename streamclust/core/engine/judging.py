"""Weigh a suspected burst. One with enough evidence goes on to `alerting`, which reads its snippets.

The judge is called in mid-batch, straight after the arrival that the lookout suspects, and reads only what the
algorithm holds at that moment. So the way that a stream is cut into batches changes no alert.
"""

from collections.abc import Callable
from itertools import compress, count
from weakref import proxy

import numpy as np

from streamclust.core.engine.alerting import Alerter, Burst
from streamclust.core.engine.alerts import FEWEST, Alert, AlertRules, Alerts
from streamclust.core.engine.clustering import Clustering
from streamclust.core.kernels.jit import load
from streamclust.core.kernels.tables import MAX_ROWS, NONE, Array
from streamclust.core.online.bursts import PACES
from streamclust.core.online.evidence import new_scales, strongest, weigh_cluster, weigh_words
from streamclust.core.tuning import (
    ALERT_WARM_UP,
    BURST_EVIDENCE,
    BURST_MEMORY,
    LONGEST_BURST,
    LOOKOUT_BAR,
    LOOKOUT_DRIFT,
    PACE_OVER,
    WORD_BURST_DOUBT,
    WORD_BURST_FEWEST,
)

_NOTHING = np.zeros(0, np.int64)


class Judge:
    def __init__(
        self, clustering: Clustering, alerts: Alerts, originals: Callable[[list[int]], list[int]]
    ) -> None:
        self._clustering, self._alerts = clustering, alerts
        self._algorithm = algorithm = clustering.algorithm
        self._window, self._lookout, self._scales = clustering.window, algorithm.lookout, new_scales()
        self._alerter = Alerter(clustering, alerts, originals)
        judge = proxy(self)  # The engine holds it, and is freed without the garbage collector.
        algorithm.on_suspicion = lambda slot: judge.judge(slot)
        alerts.on_rules = lambda rules: judge.heed(rules)
        self.heed(alerts.rules)
        self._weigh_cluster = load(weigh_cluster, self._scales, self._lookout, _NOTHING, 0, 0, 0)
        self._strongest = load(strongest, self._scales, _NOTHING, 0, 0, 0, 0, 0.0)
        if algorithm.searcher:
            self._words = self._scales, self._lookout, algorithm.corpus, algorithm.vectors
            self._weigh_words = load(weigh_words, *self._words, _NOTHING, 0, 0)

    def heed(self, rules: AlertRules) -> None:
        """Set the lookout and the scales for these rules, and for the window's present size."""
        self._bar = BURST_EVIDENCE / rules.sensitivity / (2 if rules.watch else 1)
        memory, longest = min(BURST_MEMORY, max(self._window.limit, ALERT_WARM_UP)), 2 * rules.least_size
        self._lookout.control[["bar", "drift", "fading"]] = LOOKOUT_BAR * self._bar, LOOKOUT_DRIFT, 1 / memory
        self._scales.rules[0] = (
            self._bar,
            rules.sensitivity,
            FEWEST,
            min(max(LONGEST_BURST, longest), MAX_ROWS),
        )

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

    def judge(self, slot: int) -> None:
        """O(the cluster's size), and the lookout then passes over a share of as many of its arrivals."""
        algorithm, bar = self._algorithm, self._bar
        row = algorithm.home(slot)
        if row == NONE or self.arrivals < ALERT_WARM_UP or len(slots := algorithm.members(row)) < FEWEST:
            return
        id, orders = algorithm.board.clusters.rows["id"].item(row), algorithm.corpus.snippets.rows["order"]
        own = orders[slots]
        ranks = own.argsort()[::-1]
        now = max(orders.item(slot), own.item(ranks.item(0))) + 1
        ages = now - own[ranks]
        held = algorithm.vectors.totals["count"].item() or len(
            self._window.slots
        )  # Workers have the vectors.
        extent, muted = max(held, ages.item(-1)), id in self._clustering.muted
        length, strength = self._weigh_cluster(self._scales, self._lookout, ages, id, extent, muted)
        if strength < bar / 2:
            return
        slots = slots[ranks].astype(np.int64)
        if found := self._last_alert(id, slots, ages):
            last, age = found
            pace = last.count / max(last.among, PACE_OVER)
            length, strength = self._strongest(self._scales, ages, len(ages), extent, FEWEST, age, pace)
        burst, paces = (
            Burst(slots[:length], ages.item(length - 1), len(ages) - length, extent),
            self._lookout.paces,
        )
        if (
            strength < bar / 2
            or (strength >= bar and self._alerter.consider(id, burst))
            or (
                (spread := self._spread(burst, now))
                and self._alerter.consider(id, spread, WORD_BURST_FEWEST, WORD_BURST_DOUBT)
            )
        ):
            paces["run"][id % PACES] = paces["score"][id % PACES] = 0
        else:
            paces["wait"][id % PACES] += length // 16

    def _spread(self, own: Burst, now: int) -> Burst | None:
        """The strongest burst of a word that most of a cluster's own has, among the latest arrivals of any cluster.

        A story that is spread over several clusters, or hidden in a large one, stands out by its words.
        """
        if not (
            self._algorithm.searcher
            and (tried := self._weigh_words(*self._words, own.slots, now, own.extent))
        ):
            return None
        best, most = None, 0.0
        for word in self._scales.words[:tried]:
            holders, length = word["holders"][: word["count"]], int(word["length"])
            if word["strength"] > most and self._first_told(holders) is None:
                among, earlier = int(word["ages"][length - 1]), int(word["total"]) - length
                best, most = Burst(holders[:length], among, earlier, own.extent), word["strength"]
        return best

    def _first_told(self, slots: Array) -> int | None:
        """The index of the first that an alert names."""
        ids, told = self._window.ids, self._alerts.by_snippet
        named = map(told.__contains__, map(ids.__getitem__, slots.data if told else ()))
        return next(compress(count(), named), None)

    def _last_alert(self, cluster_id: int, slots: Array, ages: Array) -> tuple[Alert, int] | None:
        """The latest that a cluster has had, and its age.

        Bursts are known by their snippets, so merges and splits change nothing. If those have been deleted or
        moved, the cluster's id tells.
        """
        if (at := self._first_told(slots)) is not None:
            return self._alerts.by_snippet[self._window.ids[slots.item(at)]], ages.item(at)
        now, memory = self.arrivals + 1, min(BURST_MEMORY, self._window.limit)
        for alert in reversed(self._alerts.kept):
            if (age := now - alert.arrival) > memory:
                break
            if alert.cluster_id == cluster_id:
                return alert, age
        return None
