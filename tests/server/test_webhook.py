import asyncio
import json
import shutil
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from yarl import URL

from streamclust import Clusterer
from streamclust.core.config import Settings
from streamclust.core.engine.alerts import Alert, Sample
from streamclust.core.records import Edit, Snippet
from streamclust.runtime.storage.state import Store
from streamclust.server import webhook
from streamclust.server.messages import FORMATS, format_of
from tests.bursts import ferries, steady
from tests.cli.conftest import run, save  # noqa: F401
from tests.doubles import Mirror

# ruff: noqa: F811

BURST = [{"id": f"s{n}", "text": text, "time": 1e9 + n} for n, text in enumerate(steady(400))] + ferries(8)
REPLAY = "replay", "--speed", "max"


@contextmanager
def receiver(*statuses, headers=()):
    """Yield its address and the bodies that it gets. The last status is repeated."""
    received = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response_only(statuses[min(len(received), len(statuses)) - 1])
            for header in headers:
                self.send_header(*header)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/secret", received
        finally:
            server.shutdown()


@pytest.mark.parametrize("statuses", [[204], [503, 429, 408, 500, 200], [404], [400]])
def test_an_alert_is_posted_and_only_a_passing_fault_is_retried(run, save, monkeypatch, statuses):
    monkeypatch.setattr(webhook, "RETRY_WAITS", (0,))
    with receiver(*statuses) as (url, received):
        result = run(*REPLAY, save(BURST), "--webhook", url, "--alerts", "--format", "jsonl")
    assert result.status == 0 and "secret" not in result.err
    assert [(each["trend"], each["sample"]) for each in received] == [("new", BURST[404]["text"])] * len(
        statuses
    )
    assert (json.loads(result.out) | {"type": "trend"}).items() < received[0].items()
    assert ("Check " in result.err) == (statuses in ([404], [400]))


def test_retry_after_sets_the_wait(run, save, monkeypatch):
    waits, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: sleep(waits.append(seconds) or 0))
    with receiver(429, 200, headers=[("Retry-After", "77")]) as (url, received):
        run(*REPLAY, save(BURST), "--webhook", url)
    assert 77 in waits and len(received) == 2


def test_a_state_keeps_an_alert_until_it_is_taken_and_no_longer(run, save, tmp_path, monkeypatch):
    monkeypatch.setattr(webhook, "_PARTING_SECONDS", 0.3)
    posted, printed = [], []
    for status in (503, 404, 200, 200):
        with receiver(status) as (url, received):
            result = run(*REPLAY, save(BURST), "--state", tmp_path / "state", "--webhook", url, "--alerts")
        posted.append({each["id"] for each in received})
        printed.append(result.out.count("New: Ferry"))
    assert (posted, printed) == ([{1}, {1}, {1}, set()], [1, 0, 0, 0])


def test_a_state_keeps_its_rules_until_they_are_changed(run, save, tmp_path):
    def rules(*options):
        assert run(*REPLAY, save(BURST[:9]), "--state", tmp_path / "state", *options).status == 0
        saved = Clusterer.load(tmp_path / "state").engine.alerts.rules
        return saved.least_size, saved.watch

    assert rules("--alert-size", 7, "--alert-watch", "fire") == rules() == (7, ("fire",))
    assert rules("--alert-watch", "flood") == (7, ("fire", "flood"))
    assert rules("--reset", "alert-watch", "--alert-size", 4) == (4, ())


@pytest.mark.parametrize("cached", [True, False])
def test_alerts_outlast_a_kill_and_a_deletion_erases_them_from_the_files(tmp_path, cached):
    snippets, state = [Snippet(**row) for row in BURST], tmp_path / "killed"
    with Store(tmp_path / "state", Settings()) as store:
        store.commit(snippets, store.engine.feed(snippets), {})
        raised = list(store.engine.alerts.kept)
        shutil.copytree(tmp_path / "state", state)
    for path in () if cached else state.iterdir():
        if not path.name.startswith("state.sqlite"):
            path.unlink()
    assert Clusterer.load(state).alerts() == raised != []
    with Store(state, Settings()) as store:
        store.engine.edit(Edit("delete", snippets=tuple(each.id for each in snippets[400:])))
        store.commit_edit()
        assert not [path for path in state.iterdir() if b"erry crossing" in path.read_bytes()]
    assert [(alert.id, alert.samples) for alert in Clusterer.load(state).alerts()] == [(1, ())]


def test_each_receiver_gets_plain_text_in_its_own_form():
    text = "<!channel> @everyone [x](https://example.org) " + "*" * 150
    samples = (Sample("1", text, "https://example.org/" + "a" * 450, None),) * 3
    samples += (Sample("2", "odd link", "javascript:alert(1)", None),)
    alert = Alert(1, "new", 7, "<b> _x_", None, None, 5, 0.0, 9, 5, 1.0, ("1",), samples, (), 300)
    slack, discord, teams = (FORMATS[name](alert) for name in ("slack", "discord", "teams"))
    assert "<" not in slack["text"] and "@e" not in slack["text"] and slack["mrkdwn"] is False
    assert 1000 < len(discord["content"]) <= 2000 and discord["allowed_mentions"] == {"parse": []}
    assert r"\[x\]" in discord["content"] and r"\_x\_" in discord["content"]
    (attachment,) = teams["attachments"]
    assert attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
    runs = [block["inlines"][0] for block in attachment["content"]["body"]]
    assert (runs[2]["text"], runs[2]["selectAction"]["url"]) == (text, samples[0].url)
    assert "javascript" not in repr([slack["text"], discord, teams])


@pytest.mark.parametrize(
    ("url", "format"),
    [
        ("https://hooks.slack.com/services/T/B/x", "slack"),
        ("https://discord.com/api/webhooks/1/x", "discord"),
        ("https://discord.com/api/webhooks/1/x/slack", "slack"),
        ("https://prod-1.westus.logic.azure.com:443/workflows/x", "teams"),
        ("https://x.environment.api.powerplatform.com/powerautomate/x", "teams"),
        ("https://notdiscord.com/hook", "json"),
    ],
)
def test_a_receiver_is_told_by_its_host(url, format):
    assert format_of(URL(url)) == format


def test_printed_events_give_the_report(run, save, recordings):
    replay, mirror = ("replay", save(recordings["news"]), "--rate", 2000, "--window", 80), Mirror()
    mirror.apply(map(json.loads, run(*replay, "--format", "jsonl", "--events").out.splitlines()))
    report = json.loads(run(*replay, "--format", "json").out)
    assert [list(c.members) for c in mirror.clusters()] == [c["members"] for c in report["clusters"]] != []


def test_a_run_says_where_its_alerts_stand(run, save, tmp_path):
    def said(rows):
        return run(*REPLAY, save(rows), "--state", tmp_path / "state", "--alerts").err

    first, second, third = said(BURST[:50]), said(BURST), said(BURST)
    assert "The first 200 snippets" in first and "New snippets: 50. Alerts: 0." in first
    assert "after 50 snippets" in second and f"New snippets: {len(BURST) - 50}. Alerts: 1." in second
    assert "The first 200" not in third and "New snippets: 0. Alerts: 0." in third
