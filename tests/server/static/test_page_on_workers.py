import csv
import json
import re
import sys

from playwright.sync_api import expect

from tests.server.static.test_editing_page import tick
from tests.server.static.test_live_page import press

WITHOUT_RAY = [sys.executable, "-m", "tests.runtime.scale.crews"]


def test_reading_editing_and_exporting_over_a_restart(page, server, news, tmp_path):
    def homes():
        return {id: each["id"] for each in server.call("clusters")["clusters"] for id in each["members"]}

    def edit(*names):
        """Press buttons, the last in a dialog; with None the first of its choices. Return who has moved."""
        before = homes()
        press(page, names[0])
        with page.expect_response(lambda reply: reply.request.method == "POST"):
            press(page, names[1], "dialog") if names[1] else page.locator(".choices button").first.click()
        expect(page.locator("dialog[open]")).to_have_count(0)
        return {id for id, _ in homes().items() ^ before.items()}

    page.expected_failures += ["status of 4", "net::ERR"]
    options = "--workers", 2, "--state", tmp_path / "state"
    paths = sorted(news.parent.glob("*.jsonl"))
    rows = [json.loads(line) for path in paths for line in path.read_text(encoding="utf-8").splitlines()]
    server.start(*options, command=WITHOUT_RAY)
    server.call("snippets", rows)
    first = homes()
    page.goto(server.url)
    expect(page.locator("#read")).to_have_text(str(len(rows)))
    page.locator(".frame .head").first.click()
    page.locator("#zoom-out").click()

    page.locator("#range").click()
    page.locator("dialog").get_by_label("From").fill("2026-11-17T06:00")
    page.locator("dialog").get_by_label("Until").fill("2026-11-17T18:00")
    press(page, "Apply")
    expect(page.locator("#read")).not_to_have_text(str(len(rows)))
    page.locator("#presets").get_by_text("All").click()
    page.locator("#search").fill("ferry")
    expect(page.locator("#label")).to_contain_text(re.compile("ferry", re.I))
    expect(page.locator("#snippets mark").first).to_be_visible()
    page.locator("#search").fill("")
    expect(page.locator("#list li")).to_have_count(len(set(first.values())))

    tick(page, 2)
    assert len(edit("Move", None)) == 2
    assert edit("Merge", None) and edit("Split", "Split")
    server.stop()
    server.start(*options, command=WITHOUT_RAY)
    page.reload()
    for action in ("split", "merge", "move"):
        press(page, f"Undo {action}", "header")
    expect(page.locator("#undo-edit")).to_be_hidden()
    assert homes() == first

    page.reload()
    tick(page, 1)
    (deleted,) = edit("Delete", "Delete")
    press(page, "Export")
    with page.expect_download() as download:
        press(page, "CSV")
    saved = csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines())
    assert {row["id"]: row["cluster_id"] for row in saved} == {
        row["id"]: str(first.get(row["id"], "")) for row in rows if row["id"] != deleted
    }
