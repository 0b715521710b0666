"""Counts over time equal those of a brute-force count, whatever happens to the stream and the state."""

import random
import shutil
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from math import ceil
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from streamclust import Clusterer, InputError
from streamclust.core.config import Settings
from streamclust.core.engine.dated import Dated
from streamclust.core.records import Edit, Snippet
from streamclust.derived.history import History, archive
from streamclust.derived.history.digest import Span, digest
from streamclust.derived.history.ledger import Ledger
from streamclust.runtime.storage import history as saved_history
from streamclust.runtime.storage import state as storage
from streamclust.runtime.storage.state import Store
from tests.conftest import ROOT

START, DAY = datetime(2026, 3, 26, tzinfo=UTC).timestamp(), 86_400
FERRY, TOMATO = "Ferry crossing cancelled by gales", "Tomato seedlings wilt in the greenhouse"


class Oracle:
    """Keeps every row, and relabels them one by one."""

    def __init__(self):
        self.times, self.left, self.listed, self.merges = {}, [], set(), 0

    def follow(self, engine):
        self.engine, self.changes = engine, []
        engine.clustering().follow(self.changes.extend)

    def feed(self, snippet):
        assignments = self.engine.feed([snippet])
        id, _, status = assignments[0][0]
        self.settle(replaced=id if status == "replaced" else None)
        if status in ("added", "replaced"):
            self.times[id] = snippet.time
        return assignments

    def edit(self, edit):
        kept = self.engine.edit(edit)
        if edit.action == "delete":
            self.changes.clear()
            self.left = [row for row in self.left if row[0] not in edit.snippets]
        self.settle()
        if edit.action == "merge":
            self.merge(edit.cluster + edit.other - kept, kept)

    def settle(self, replaced=None):
        for change in self.changes:
            if change.kind == "left" and change.snippet != replaced:
                self.listed |= {change.source} if change.label else set()
                topic = change.source if change.source in self.listed else 0
                self.left.append([change.snippet, self.times[change.snippet], topic])
            elif change.kind == "merged":
                self.merge(change.source, change.target)
        self.changes.clear()

    def merge(self, source, target):
        self.listed |= {target} if source in self.listed else set()
        for row in self.left:
            if row[2] == source:
                row[2], self.merges = target, self.merges + 1

    def count(self, start, end):
        clustering = self.engine.clustering()
        homes = {id: clustering.home_id(id) for id in self.engine.ids}
        held = [
            (self.times[id], h if h in self.listed or clustering.label(h) else 0) for id, h in homes.items()
        ]
        return Counter(topic for time, topic in held + [row[1:] for row in self.left] if start <= time < end)

    def check(self, ledger, dice):
        since = START + dice.randrange(5 * DAY)
        until = since + dice.randrange(1, 4 * DAY)
        result = digest(ledger, Span(since, until))
        for name, span in (("count", (since, until)), ("previous", (2 * since - until, since))):
            found = Counter(
                {t.id: getattr(t, name) for t in result.topics} | {0: result.totals["unclustered"][name]}
            )
            assert found == self.count(*span)
        for topic in result.largest:
            assert sum(topic.series) == topic.count + topic.previous
            assert all(since <= sample.time < until for sample in topic.samples)


def random_edit(oracle, dice):
    clusters = oracle.engine.clustering().clusters()
    first, second = dice.sample(clusters, 2)
    return dice.choice(
        [
            Edit("merge", first.id, second.id),
            Edit("split", first.id, snippets=first.members[:1]),
            Edit("move", first.id, snippets=second.members[:1]),
            Edit("delete", snippets=first.members[:1]),
            Edit("delete", snippets=(dice.choice(oracle.left)[0],) if oracle.left else ()),
        ]
    )


@pytest.mark.parametrize("window", [None, 90, timedelta(days=1)])
def test_counts_survive_edits_expiry_and_kills(tmp_path, recordings, window, monkeypatch):
    monkeypatch.setattr(storage, "CHECKPOINT_EVERY", 70)
    monkeypatch.setattr(saved_history, "FOLD_EVERY", 60)
    dice, oracle, texts = random.Random(3), Oracle(), [row["text"] for row in recordings["tickets"]]
    for lap in range(6):
        with suppress(KeyboardInterrupt), Store(tmp_path, Settings(window=window)) as state:
            oracle.follow(state.engine)
            for n in range(100 * lap, 100 * lap + 100):
                id = f"s{n - dice.choice([0] * 9 + [7])}"
                snippet = Snippet(dice.choice(texts), id, time=START + n * 900 - dice.randrange(5000))
                state.commit([snippet], oracle.feed(snippet), {})
                if n > 80 and n % 13 == 0:
                    oracle.edit(random_edit(oracle, dice))
                    state.commit_edit()
                    oracle.check(History.of(state.engine).ledger(), dice)
            with storage.reading_history(tmp_path) as ledger:  # while it is in use
                oracle.check(ledger, dice)
            if lap % 3 != 1:
                raise KeyboardInterrupt
        if lap == 3:
            Clusterer.load(tmp_path).save(tmp_path)
        with storage.reading_history(tmp_path) as ledger:
            for _ in range(5):
                oracle.check(ledger, dice)
    assert window is None or oracle.merges


def fed(rows, **settings):
    clusterer = Clusterer(**{"retention": "90d"} | settings)
    clusterer.add_many({"id": n, "text": text, "time": START + at} for n, (text, at) in enumerate(rows))
    return clusterer


def test_a_closed_state_is_read_without_its_index(tmp_path, monkeypatch):
    clusterer = fed([(f"{text} {n}", n * 3000) for n in range(30) for text in (FERRY, TOMATO)], window=20)
    clusterer.save(tmp_path)
    monkeypatch.setattr(storage, "load", None)
    with storage.reading_history(tmp_path) as ledger:
        assert digest(ledger, Span()) == clusterer.digest()


def test_topics_are_new_growing_or_ended():
    piano, roof = "Piano tuning prices", "Roof leak by the chimney"
    before = [(FERRY, 100)] * 5 + [(TOMATO, 200)] * 9 + [(roof, 300)] * 30
    now = [(FERRY, DAY + 5)] * 25 + [(piano, DAY + 9)] * 9 + [(roof, 2 * DAY - 20)] * 33
    clusterer = fed(before + now, window=50)
    result = clusterer.digest("2026-03-27", "2026-03-28")
    told = [(t.samples[0].text, t.count, t.previous, t.change) for t in result.topics]
    assert told == [
        (roof, 33, 30, None),
        (FERRY, 25, 5, "growing"),
        (piano, 9, 0, "new"),
        (TOMATO, 0, 9, "ended"),
    ]
    first = clusterer.digest("2026-03-26", "2026-03-27")
    assert first.new == [] and "no snippets from before" in first.notes[0]


def ledger_of(rows):
    """`rows` are pairs of a topic's id and a time in days."""
    homes, days = np.array(rows).T
    labels = {id: f"Label {id}" for id, _ in rows}
    window = Dated(START + days * DAY, homes.astype(int), labels, [], 0, lambda _: {})
    return Ledger(archive.Archive(), window)


def changes_on(ledger, day):
    result = digest(ledger, Span(START + day * DAY, START + (day + 1) * DAY))
    return {topic.id: topic.change for topic in result.topics if topic.change}


def test_steady_topics_are_seldom_marked_and_real_changes_are():
    dice = random.Random(0)
    steady = [(id, dice.uniform(0, 20)) for id in range(1, 101) for _ in range(20 * (1 + id % 5))]
    planted = {101: (0, 19, 20), 102: (18, 18.3, 6), 103: (19, 20, 4), 104: (0, 20, 5)}
    rows = [
        (id, dice.uniform(a, b)) for id, (a, b, rate) in planted.items() for _ in range(ceil(b - a) * rate)
    ]
    ledger = ledger_of(steady + rows + [(104, dice.uniform(19, 20)) for _ in range(25)])
    found = changes_on(ledger, 19)
    assert [found.get(id) for id in planted] == ["ended", "ended", "new", "growing"]
    false = Counter(c for day in range(1, 20) for id, c in changes_on(ledger, day).items() if id <= 100)
    assert false["ended"] <= 2 and false["new"] <= 2 and false.total() < 19 * 100 / 50


def test_a_quiet_or_partly_covered_day_starts_grows_and_ends_nothing():
    dice = random.Random(0)
    rows = [(id, dice.uniform(0.8, 3)) for id in range(1, 11) for _ in range(100)]
    ledger = ledger_of([*rows, (1, 3.5), (2, 3.6), (1, 5.5)])
    assert [set(changes_on(ledger, day).values()) & {"new", "growing", "ended"} for day in (1, 3, 4)] == [
        set()
    ] * 3


@pytest.mark.parametrize("reloaded", [False, True])
def test_undoing_a_rename_gives_an_expired_topic_its_label_back(tmp_path, reloaded):
    clusterer = fed([(FERRY, n) for n in range(4)], window=4)
    label = clusterer.clusters()[0].label
    clusterer.rename(clusterer.cluster_of(0), "Boats")
    clusterer.add_many({"text": word, "time": START + 9} for word in ("piano", "roof", "violin", "cheese"))
    if reloaded:
        clusterer.save(tmp_path)
        clusterer = Clusterer.load(tmp_path)
    assert [t.label for t in clusterer.digest().topics] == ["Boats"]
    clusterer.undo()
    assert [(t.label, t.labels) for t in clusterer.digest().topics] == [(label, [])]


@pytest.mark.parametrize(("since", "days"), [(None, 1), ("yesterday", 2), ("2026-03-07", 3), ("2d", 2)])
def test_rows_with_only_dates_are_compared_over_as_many_days(since, days):
    clusterer = Clusterer()
    clusterer.add_many({"text": FERRY, "time": f"2026-03-0{1 + n // 100}"} for n in range(900))
    result = clusterer.digest(since)
    assert result.totals["all"] == {"count": 100 * days, "previous": 100 * days}
    assert result.growing == result.notes == []


def test_names_and_mutes_outlast_the_window():
    clusterer = fed([(FERRY, 0), (FERRY, 1), (TOMATO, 2), (TOMATO, 3)], window=4)
    clusterer.rename(clusterer.cluster_of(0), "Boats")
    clusterer.mute(clusterer.cluster_of(2))
    clusterer.add_many({"text": word, "time": START + 9} for word in ("piano", "roof", "violin", "cheese"))
    result = clusterer.digest()
    assert [(t.label, t.count) for t in result.topics] == [("Boats", 2)]
    assert {name: each["count"] for name, each in result.totals.items()} == {
        "all": 8,
        "unclustered": 4,
        "muted": 2,
    }


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Asia/Kathmandu", "America/St_Johns"])
@pytest.mark.parametrize("summed", [False, True])
def test_periods_are_those_of_the_zone(zone, summed, monkeypatch):
    """Berlin's clocks change on the fourth day."""
    monkeypatch.setattr(archive, "MOST_ROWS", 20 if summed else 1000)
    times = range(0, 6 * DAY, 700)
    clusterer = fed([(FERRY, at) for at in times], window=50)
    moments = [datetime.fromtimestamp(START + at, ZoneInfo(zone)) for at in times]
    for by, form in {"hour": "%F %H%z", "day": "%F", "week": "%G %V"}.items():
        rows = clusterer.topic_counts(by, timezone=zone)
        starts = Counter(f"{row['start']:{form}}" for row in rows for _ in range(row["count"]))
        assert starts == Counter(f"{moment:{form}}" for moment in moments)
        assert {row["start"].minute for row in rows} == {0}
    result = clusterer.digest("2026-03-29T03:07", "2026-03-30", timezone=zone)
    assert result.since.minute == (0 if summed else 7)
    assert result.totals["all"]["count"] == sum(result.since <= moment < result.until for moment in moments)


def test_retention_drops_old_days_but_not_for_a_wild_date():
    rows = [(FERRY, n * 1440) for n in range(600)]
    rows[300] = FERRY, 9000 * DAY
    clusterer = fed(rows, window=30, retention="3d")
    days = [row["start"].timestamp() for row in clusterer.topic_counts(until="2027-01-01")]
    assert days == [START + n * DAY for n in range(6, 10)]
    assert "past the retention" in " ".join(clusterer.digest("1w").notes)
    assert sum(row["count"] for row in fed(rows, window=30, retention="none").topic_counts()) == 30
    with pytest.raises(InputError, match="retention is 'long'"):
        Clusterer(retention="long")


@pytest.mark.parametrize("running", [False, True])
def test_deletion_reaches_samples_and_labels(tmp_path, running):
    def leaks():
        return [path.name for path in tmp_path.iterdir() if b"quixley" in path.read_bytes().lower()]

    secret = [(f"Zebulon Quixley complains {n}", n) for n in range(6)]
    clusterer, ids = fed(secret + [(FERRY, 9)] * 12, window=10), tuple(map(str, range(6)))
    clusterer.save(tmp_path)
    assert "Quixley" in clusterer.digest().markdown() and leaks()
    if running:
        with Store(tmp_path, Settings(window=10)) as state:
            state.engine.edit(Edit("delete", snippets=ids))
            state.commit_edit()
            assert leaks() == []
    else:
        clusterer.delete(ids)
        clusterer.save(tmp_path)
    assert leaks() == [] and Clusterer.load(tmp_path).digest().totals["all"]["count"] == 12


def test_a_shorter_retention_erases_samples(tmp_path):
    def leaks():
        return any(b"Quixley" in path.read_bytes() for path in tmp_path.iterdir())

    fed([("Zebulon Quixley complains", 0)] * 3 + [(FERRY, 9 * DAY)] * 20, window=10).save(tmp_path)
    assert leaks()
    with Store(tmp_path, Settings(window=10), retention="2d"):
        assert not leaks()


def test_a_state_of_format_1_has_its_window_counted(tmp_path):
    state = shutil.copytree(ROOT / "tests/runtime/storage/samples/span-1", tmp_path / "state")
    with storage.reading_history(state) as ledger:
        assert ledger.totals(0, 2e9) == {1: 3, 2: 2} and ledger.undated == 1


def test_users_text_stays_text():
    text = "Ferry &lt;img src=x&gt; [gale](https://example.org) | *cancelled*"
    clusterer = Clusterer()
    for url in ("javascript:alert(1)", 'https://example.org/a b)"'):
        clusterer.add(text + url[0], url=url, time=START)
    clusterer.rename(1, "<b>Boats</b>")
    page, markdown = clusterer.digest().html(), clusterer.digest().markdown()
    assert "<img" not in page and "<b>Boats" not in page and "javascript:" not in page + markdown
    assert r"\[gale\]" in markdown and r"\|" in markdown and "(https://example.org/a%20b%29%22)" in markdown


@pytest.mark.parametrize("changes", [{}, {"granularity": 0.5}, {"banned_labels": ("Piano tuning",)}])
def test_other_settings_keep_the_history(tmp_path, changes):
    texts = ["Piano tuning"] * 5 + [FERRY, TOMATO] * 6
    before = fed([(text, n) for n, text in enumerate(texts)])
    before.save(tmp_path)
    with suppress(KeyboardInterrupt), Store(tmp_path, Settings(window=6, **changes)) as state:
        batch = [Snippet(FERRY, f"f{n}", time=START + 99) for n in range(4)]
        state.commit(batch, state.engine.feed(batch), {})
        raise KeyboardInterrupt
    topics = Clusterer.load(tmp_path, window=4, stemmer="none").digest().topics
    assert [topic.count for topic in topics] == [10, 6, 5]
    assert (topics[2].label == "Piano tuning") == ("banned_labels" not in changes)
