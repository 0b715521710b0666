from urllib.parse import quote

import pytest
from playwright.sync_api import expect

FERRY = [
    "Ferry crossing cancelled as gales close the harbour",
    "Gales keep the ferry crossing shut, harbour master says",
    "Harbour ferry crossing delayed again by overnight gales",
    "Islanders stranded: no ferry crossing from the harbour in gales",
    "Ferry crossing resumes once harbour gales ease",
]
TOMATO = [
    "Tomato seedlings wilt in a hot greenhouse",
    "Why greenhouse tomato seedlings droop overnight",
    "Saving tomato seedlings from greenhouse mould",
]


def rows(texts, name):
    return [{"id": f"{name}/{number}", "text": text} for number, text in enumerate(texts)]


def press(page, name, within="body"):
    page.locator(within).get_by_role("button", name=name, exact=True).click()


@pytest.fixture
def two_topics(page, server, tmp_path):
    """The page, with the larger topic open. Gives the ids of both."""
    server.start("--state", tmp_path / "state")
    server.call("snippets", rows(FERRY, "ferry") + rows(TOMATO, "tomato"))
    clusters = sorted(server.call("clusters")["clusters"], key=lambda cluster: -cluster["size"])
    page.goto(server.url)
    page.locator(f"#map [data-id='{clusters[0]['id']}']").click()
    expect(page.locator("#snippets li")).to_have_count(5)
    return [cluster["id"] for cluster in clusters]


def test_a_dropped_recording_fills_the_page(page, server, news):
    server.start()
    page.goto(server.url)
    expect(page.locator("#empty")).to_contain_text("Waiting for snippets")
    transfer = page.evaluate_handle(
        "text => { const t = new DataTransfer(); t.items.add(new File([text], 'news.jsonl')); return t; }",
        news.read_text(encoding="utf-8"),
    )
    page.dispatch_event("main", "drop", {"dataTransfer": transfer})
    expect(page.locator("#read")).to_have_text("200")
    clusters = server.call("clusters")["clusters"]
    expect(page.locator("#list .label")).to_have_text([cluster["label"] for cluster in clusters])

    page.locator("#map").evaluate(
        "map => Promise.all(map.getAnimations({subtree: true}).map(a => a.finished))"
    )
    whole, total = page.locator("#map").bounding_box(), sum(cluster["size"] for cluster in clusters)
    for cluster in clusters:
        tile = page.locator(f"#map [data-id='{cluster['id']}']").bounding_box()
        share = tile["width"] * tile["height"] / (whole["width"] * whole["height"])
        assert share == pytest.approx(cluster["size"] / total, rel=0.02)

    trending = [cluster["label"] for cluster in clusters if cluster["trend"] in ("new", "rising")]
    assert 0 < len(trending) < len(clusters)
    page.locator("#kind").select_option("trending")
    expect(page.locator("#list .label")).to_have_text(trending)
    page.locator("#kind").select_option("")

    page.keyboard.press("/")
    page.keyboard.type("listeria")
    expect(page.locator("#snippets mark", has_text="listeria").first).to_be_visible()
    page.locator("#search").fill("zzzz")
    expect(page.locator("#empty")).to_contain_text("No cluster matches")

    press(page, "Export")
    with page.expect_download() as download:
        press(page, "CSV")
    text = download.value.path().read_text(encoding="utf-8")
    assert "Ossel" in text and text.startswith("\ufeff")
    press(page, "Export")
    with page.expect_download() as download:
        press(page, "Excel")
    assert download.value.suggested_filename == "clusters.xlsx"
    assert download.value.path().read_bytes().startswith(b"PK")


def test_edits_reach_the_server(page, server, two_topics):
    def sizes():
        return sorted(cluster["size"] for cluster in server.call("clusters")["clusters"])

    press(page, "Rename")
    page.get_by_label("Label", exact=True).fill("<b>Boats</b>")
    page.keyboard.press("Enter")
    expect(page.locator("#list .label", has_text="<b>Boats</b>")).to_be_visible()

    page.locator("#snippets input").first.check()
    press(page, "Move")
    page.locator(".choices button").click()
    expect(page.locator("#snippets li")).to_have_count(4)
    assert sizes() == [4, 4]

    press(page, "Merge")
    page.locator(".choices button").click()
    expect(page.locator("#snippets li")).to_have_count(8)

    page.locator("#snippets input").nth(0).check()
    page.locator("#snippets input").nth(1).check()
    press(page, "Split off")
    expect(page.locator("#snippets li")).to_have_count(6)
    assert sizes() == [2, 6]

    page.locator("#snippets input").first.check()
    press(page, "Delete")
    press(page, "Delete", "dialog")
    expect(page.locator("#snippets li")).to_have_count(5)

    press(page, "Mute")
    expect(page.locator("#list li")).to_have_count(1)
    assert sizes() == [2]
    page.locator("#kind").select_option("muted")
    page.locator("#list button", has_text="Boats").click()
    press(page, "Unmute")
    expect(page.locator("#toasts")).to_contain_text("Unmuted")
    assert sizes() == [2, 5]


def test_the_page_follows_a_merge_made_elsewhere(page, server, two_topics):
    page.expected_failures.append("404")
    ferry, tomato = two_topics
    page.locator(f"#list [data-id='{tomato}']").click()
    expect(page.locator("#snippets li")).to_have_count(3)
    server.call(f"clusters/{ferry}/merge", {"other": tomato})
    expect(page.locator("#snippets li")).to_have_count(8)
    expect(page.locator("#list [aria-current=true]")).to_have_attribute("data-id", str(ferry))


def test_nothing_moves_under_the_pointer_or_while_paused(page, server, two_topics):
    tile = page.locator(f"#map [data-id='{two_topics[1]}']")
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now() / 1000") + 5)
    tile.hover()
    place = tile.get_attribute("style")
    server.call("snippets", rows([f"Greenhouse tomato seedlings, tip {n}" for n in range(20)], "more"))

    def tick_until(reached):
        for _ in range(100):
            page.clock.run_for(1000)
            page.wait_for_timeout(100)
            if reached():
                return
        pytest.fail("the page did not catch up")

    tick_until(lambda: tile.dispatch_event("pointermove") or tile.locator(".size").text_content() == "23")
    assert tile.get_attribute("style") == place
    press(page, "Pause")
    server.call("snippets", rows(["A violinist wins a prize"], "late"))
    page.clock.run_for(30_000)
    page.wait_for_timeout(300)
    expect(page.locator("#read")).to_have_text("28")
    press(page, "Resume")
    tick_until(lambda: page.locator("#read").text_content() == "29")
    assert tile.get_attribute("style") != place


def test_the_page_reconnects(page, server, two_topics, tmp_path):
    page.expected_failures.append("net::ERR_")
    server.stop()
    expect(page.locator("#status")).to_have_text("Disconnected")
    expect(page.locator("#list li")).to_have_count(2)
    server.start("--state", tmp_path / "state")
    server.call("snippets", rows(["A violinist wins a prize"], "late"))
    expect(page.locator("#read")).to_have_text("9")
    expect(page.locator("#problem")).to_be_hidden()


def test_markup_stays_text(page, server, markup_rows, assert_harmless):
    server.start()
    server.call("snippets", markup_rows)
    page.goto(server.url)
    assert_harmless()


def test_a_token_is_asked_for_or_comes_from_the_address(page, server):
    page.expected_failures.append("401")
    server.start("--token", token := "a+long/enough=token&for%20a-test")
    page.goto(server.url)
    expect(page.locator("#unlock")).to_contain_text("needs its token")
    for typed, answer in ("a guess", "That token is wrong"), (token, "Live"):
        page.get_by_label("Token").fill(typed)
        press(page, "Unlock")
        expect(page.get_by_text(answer).first).to_be_visible()
    page.reload()
    expect(page.locator("#status")).to_have_text("Live")

    for spelled in token, quote(token):
        tab = page.context.new_page()
        tab.goto(f"{server.url}#q=ferry&token={spelled}")
        expect(tab.locator("#status")).to_have_text("Live")
        assert tab.url == f"{server.url}#q=ferry"


def test_many_clusters_are_drawn_a_page_at_a_time(page, server):
    server.start()
    names = ["".join("bcdfghjkmp"[int(digit)] + "o" for digit in f"{n:04}") for n in range(2000)]
    server.call(
        "snippets", [{"text": f"{name}x {name}z {name}q {name}{end}"} for name in names for end in "vw"]
    )
    page.goto(server.url)
    expect(page.locator("#map .frame").first).to_be_visible()
    assert page.locator("#map .tile").count() < 100
    expect(page.locator("#list li")).to_have_count(100)
    press(page, "Show more clusters")
    expect(page.locator("#list li")).to_have_count(200)
    page.locator("#search").fill(names[-1])
    expect(page.locator("#list li")).to_have_count(1)
