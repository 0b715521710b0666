"""Themes, the time range, alerts and the cards: on a server and on the one-file page, which must agree."""

import csv
import json
import re
from datetime import datetime
from itertools import chain

import pytest
from playwright.sync_api import expect

NOON, FIVE, SEVEN = (f"2026-11-17T{hour}:00:00Z" for hour in ("12", "17", "07"))


@pytest.fixture
def rows(recordings):
    """Enough topics for themes."""
    return sorted(chain(*recordings.values()), key=lambda row: row["time"])


@pytest.fixture(params=["served", "exported"])
def shown(request, page, rows, command, tmp_path):
    """Opens the page on a file of the rows, and gives its address and report."""
    (path := tmp_path / "rows.json").write_text(json.dumps(rows))
    if request.param == "exported":
        report = json.loads(
            command("cluster", path, "--format", "json", "--html", tmp_path / "a.html").stdout
        )
        url = (tmp_path / "a.html").as_uri()
    else:
        server = request.getfixturevalue("server")
        server.start()
        server.call("files?name=rows.json", rows)
        url, report = server.url, server.call("clusters")
    page.goto(url)
    return url, report


def ids(page, selector):
    return set(page.locator(selector).evaluate_all("all => all.map(each => Number(each.dataset.id))"))


def between(rows, since, until):
    start, end = map(datetime.fromisoformat, (since, until))
    return {row["id"] for row in rows if start <= datetime.fromisoformat(row["time"]) < end}


def test_a_file_shows_what_was_found_and_its_themes_zoom(page, shown):
    _, report = shown
    clustered, largest = report["counts"]["clustered"], max(report["clusters"], key=lambda c: c["size"])
    expect(page.locator("#share")).to_have_text(f"{clustered / 472:.0%}")
    expect(page.locator("#largest-note")).to_contain_text(f"{largest['size']} snippets")
    expect(page.locator("#lag")).to_be_hidden()
    expect(page.locator("#rate")).to_be_hidden()

    framed = [theme for theme in report["themes"] if len(theme["clusters"]) > 1]
    expect(page.locator(".frame")).to_have_count(len(framed))
    page.locator("#map").evaluate(
        "map => Promise.all(map.getAnimations({subtree: true}).map(a => a.finished))"
    )
    whole, tiles = page.locator("#map").bounding_box(), ids(page, ".tile")
    assert tiles > {theme["id"] for theme in report["themes"] if theme not in framed}
    for theme in framed:
        frame = page.locator(f".frame[data-theme='{theme['id']}']").bounding_box()
        share = frame["width"] * frame["height"] / (whole["width"] * whole["height"])
        assert share == pytest.approx(theme["size"] / clustered, rel=0.02)
        for id in tiles.intersection(theme["clusters"]):
            tile = page.locator(f".tile[data-id='{id}']").bounding_box()
            for side, length in ("x", "width"), ("y", "height"):
                assert frame[side] < tile[side] < tile[side] + tile[length] < frame[side] + frame[length]

    theme = framed[0]
    page.locator(f".frame[data-theme='{theme['id']}'] .head").click()
    for _ in range(2):
        expect(page.locator("#zoomed")).to_have_text(theme["label"])
        assert ids(page, ".tile") == ids(page, ".row[data-id]") == set(theme["clusters"])
        page.reload()
    page.locator("#zoom-out").click()
    expect(page.locator("#list li")).to_have_count(len(report["clusters"]))
    page.go_back()
    expect(page.locator("#zoomed")).to_be_visible()
    page.keyboard.press("-")
    expect(page.locator(f".frame[data-theme='{theme['id']}']")).to_be_focused()


def test_a_range_applies_to_the_whole_page(page, shown, rows):
    url, report = shown
    now, before = between(rows, NOON, FIVE), between(rows, SEVEN, NOON)
    counts = [(len(now.intersection(c["members"])), -c["id"], c) for c in report["clusters"]]
    counts = sorted((each for each in counts if each[0]), reverse=True)
    size, _, top = counts[0]
    page.goto(f"{url}#since={NOON}&until={FIVE}")

    expect(page.locator("#read")).to_have_text(str(len(now)))
    expect(page.locator("#list .size")).to_have_text([str(count) for count, *_ in counts])
    expect(page.locator(f".tile[data-id='{top['id']}'] .size")).to_have_text(str(size))
    expect(page.locator("#facts")).to_contain_text(f"{size} snippets")
    was = len(before.intersection(top["members"]))
    expect(page.locator("#top li").first).to_contain_text(f"{top['label']}{size}was {was}")
    texts = [row["text"] for row in rows if row["id"] in now]
    listed = page.locator("#snippets li").all_text_contents()
    assert listed and all(any(text in item for text in texts) for item in listed)

    page.locator("#search").fill("ferry")  # That story breaks in the evening.
    expect(page.locator("#empty")).to_contain_text("No cluster matches")
    page.locator("#later").click()
    expect(page.locator("#label")).to_contain_text(re.compile("ferry", re.I))
    page.locator("#search").fill("")
    expect(page).not_to_have_url(re.compile("ferry"))
    page.locator("#presets").get_by_text("All").click()
    expect(page.locator("#read")).to_have_text("472")

    chart = page.locator("#chart").bounding_box()
    page.mouse.move(chart["x"] + 0.3 * chart["width"], chart["y"] + 20)
    page.mouse.down()
    page.mouse.move(chart["x"] + 0.6 * chart["width"], chart["y"] + 20)
    promised = page.locator(".tip b").last.text_content()
    page.mouse.up()
    expect(page.locator("#read")).to_have_text(promised)
    assert 0 < int(promised) < 472

    page.expected_failures.append("400")
    page.goto(f"{url}#since=soon")
    page.reload()
    expect(page.locator("#problem")).to_contain_text("2026-03-01")
    page.locator("#presets").get_by_text("All").click()
    expect(page.locator("#read")).to_have_text("472")


def test_alerts_are_kept_and_lead_to_their_cluster(page, shown):
    expect(page.locator("#unseen")).to_have_text(re.compile(r"\d"))
    count = int(page.locator("#unseen").text_content())
    page.locator("#show-alerts").click()
    expect(page.locator("#alert-list .unseen")).to_have_count(count)
    page.locator("#alert-list button", has_text="ferry").first.click()
    expect(page.locator("#label")).to_contain_text(re.compile("ferry", re.I))
    page.reload()
    expect(page.locator("#read")).to_have_text("472")
    expect(page.locator("#unseen")).to_be_hidden()
    page.locator("#show-alerts").click()
    expect(page.locator("#alert-list li")).to_have_count(count)


def test_a_typed_range_is_in_the_browsers_zone_and_so_is_its_digest(browser, server, rows):
    server.start()
    server.call("snippets", rows)
    with browser.new_context(timezone_id="Asia/Kolkata", viewport={"width": 360, "height": 740}) as context:
        page = context.new_page()
        page.goto(server.url)
        expect(page.locator("#lag")).to_be_visible()
        expect(page.locator("#share")).to_be_hidden()
        page.locator("#range").click()
        page.get_by_label("From").fill("2026-11-17T17:30")
        page.get_by_label("Until").fill("2026-11-17T22:30")
        page.get_by_role("button", name="Apply").click()
        expect(page.locator("#read")).to_have_text(str(len(between(rows, NOON, FIVE))))
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.locator("#digest").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="CSV", exact=True).click()
        first = next(csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines()))
        assert download.value.path().read_bytes().startswith(b"\xef\xbb\xbfid,")
        assert (download.value.suggested_filename, first["since"]) == (
            "digest-2026-11-17.csv",
            "2026-11-17T17:30:00+05:30",
        )
        expect(page.locator("#top b").first).to_have_text(first["count"])


@pytest.mark.parametrize("exported", [False, True])
def test_dates_without_a_time_keep_their_day_in_the_west(browser, server, command, tmp_path, exported):
    rows = [
        {"text": f"Roof leak by the {part}", "date": f"2024-03-0{day}"}
        for day, part in enumerate(["chimney", "gutter", "skylight"], 1)
    ]
    if exported:
        (tmp_path / "rows.json").write_text(json.dumps(rows))
        command("cluster", tmp_path / "rows.json", "--html", tmp_path / "a.html")
    else:
        server.start()
        server.call("files?name=rows.json", rows)
    with browser.new_context(timezone_id="America/Los_Angeles", locale="en-US") as context:
        page = context.new_page()
        page.goto((tmp_path / "a.html").as_uri() if exported else server.url)
        expect(page.locator("#range")).to_have_text(re.compile(r"Mar 1\s–\s3, 2024"))
        expect(page.locator("#chart-note")).to_contain_text("per day")
        expect(page.locator("#snippets li", has_text="chimney")).to_contain_text("Mar 1, 2024")
        page.locator("#range").click()
        page.get_by_label("From").fill("2024-03-02T00:00")
        page.get_by_label("Until").fill("2024-03-03T00:00")
        page.get_by_role("button", name="Apply").click()
        expect(page.locator("#range")).to_have_text("Mar 2, 2024")
        page.locator("#list button").first.click()
        expect(page.locator("#snippets li p")).to_have_text(["Roof leak by the gutter"])


def test_a_small_laptop_has_room_for_the_ranking_beside_an_open_cluster(page, shown):
    page.set_viewport_size({"width": 1024, "height": 768})
    page.locator("#list button").first.click()
    expect(page.locator("#detail")).to_be_visible()
    room, row = (
        page.locator(part).first.bounding_box()["height"] for part in ("#ranking .scroll", "#list li")
    )
    assert room >= 3 * row
