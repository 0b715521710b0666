import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from streamclust.server import webhook
from tests.cli.conftest import run, save  # noqa: F401
from tests.doubles import Mirror

# ruff: noqa: F811

BURST = ["Tomato seedlings wilt in a greenhouse", "Violinist wins a prize"] * 200 + ["Ferry cancelled"] * 6


@pytest.mark.parametrize("statuses", [[204], [503, 200], [404]])
def test_a_new_topic_is_posted_and_only_a_passing_fault_is_retried(run, save, monkeypatch, statuses):
    monkeypatch.setattr(webhook, "RETRY_WAITS", (0, 0))
    received = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response_only(statuses[len(received) - 1])
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{server.server_port}/secret"
        try:
            result = run(
                "replay",
                save({"text": text, "time": 1.7e9 + n} for n, text in enumerate(BURST)),
                "--speed",
                "max",
                "--webhook",
                url,
            )
        finally:
            server.shutdown()
    assert result.status == 0 and "secret" not in result.err
    assert [(each["trend"], each["sample"]) for each in received] == [("new", BURST[-1])] * len(statuses)
    assert ("status 404" in result.err) == (statuses == [404])


def test_printed_events_give_the_report(run, save, recordings):
    replay, mirror = ("replay", save(recordings["news"]), "--rate", 2000, "--window", 80), Mirror()
    mirror.apply(map(json.loads, run(*replay, "--format", "jsonl", "--events").out.splitlines()))
    report = json.loads(run(*replay, "--format", "json").out)
    assert [list(c.members) for c in mirror.clusters()] == [c["members"] for c in report["clusters"]] != []
