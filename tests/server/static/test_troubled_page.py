"""What the page says when something goes wrong, and the way on from there."""

import pytest
from playwright.sync_api import expect

from tests.server.serving import serve

TABLE = b"""ask,answer
How do I reset my password today,Open the settings page and choose security
Where can I reset a lost password,Follow the link in the message we sent
"""


@pytest.fixture(scope="module")
def stream(recordings):
    with serve() as server:
        server.post("/api/snippets", recordings["news"])
        yield server


@pytest.fixture(autouse=True)
def opened(page, stream):
    page.expected_failures += ["net::ERR_", "400"]
    page.goto(f"http://127.0.0.1:{stream.port}/")
    expect(page.locator("#snippets li").first).to_be_visible()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def upload(page, name, content):
    page.locator("#files").set_input_files({"name": name, "mimeType": "text/csv", "buffer": content})


def test_the_columns_of_a_file_are_chosen_in_the_page(page, stream):
    assert "the parameter text_field" in stream.post("/api/files", TABLE, status=400)["error"]
    upload(page, "help.csv", TABLE)
    page.get_by_label("Text", exact=True).select_option("answer")
    page.get_by_label("Title", exact=True).select_option("ask")
    press(page, "Add")
    expect(page.locator("#toasts")).to_contain_text("help.csv: read 2 records")
    found = stream.get("/api/snippets?q=password+settings")["snippets"][0]
    assert [found["title"], found["text"]] == TABLE.decode().splitlines()[1].split(",")


def test_an_upload_shows_while_it_lasts_and_says_if_it_is_cut_off(page):
    held = []
    page.clock.install()
    page.route("**/api/files?*", lambda route: held.append(route), times=1)
    upload(page, "late.csv", b"text\nA violinist wins a prize\n")
    expect(page.locator(".working", has_text="late.csv")).to_be_visible()
    page.clock.fast_forward(16_000)
    expect(page.locator(".working", has_text="late.csv")).to_be_visible()
    held[0].abort()
    expect(page.locator("dialog")).to_contain_text("some of its rows may have been added")
    expect(page.locator(".working")).to_have_count(0)
    press(page, "Add again")
    expect(page.locator("#toasts")).to_contain_text("late.csv: read 1 record")


def test_a_failed_source_and_a_dead_server_show_even_while_paused(page):
    def with_sources(route):
        sources = [{"name": f"https://example.org/feeds/regional/{n}.xml", "state": "live"} for n in range(4)]
        sources[3] |= {"state": "failed", "detail": "It answered 410."}
        route.fulfill(json=route.fetch().json() | {"sources": sources})

    page.route("**/api/clusters?*", with_sources)
    expect(page.locator("#sources bdi").first).to_have_text("…/3.xml")
    press(page, "Pause")
    expect(page.locator("#status")).to_have_text("Paused · 1 source failed")
    expect(page.locator("#troubles")).to_contain_text("regional/3.xml has failed. It answered 410.")
    page.route("**/api/**", lambda route: route.abort())
    expect(page.locator("#status")).to_have_text("Disconnected")
    page.unroute_all(behavior="wait")


def test_a_cluster_chosen_in_an_outage_opens_after_it(page):
    page.route("**/api/**", lambda route: route.abort())
    (third := page.locator("#list button").nth(2)).click()
    expect(page.locator("#label")).to_be_hidden()
    page.unroute_all()
    expect(page.locator("#label")).to_have_text(third.locator(".label").text_content())


def test_keys_stay_in_a_dialog(page):
    press(page, "Rename")
    page.locator("dialog").wait_for()
    page.evaluate("document.activeElement.blur()")
    page.keyboard.press("p")
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_have_count(0)
    expect(page.locator("#label")).to_be_visible()
    expect(page.locator("#pause")).to_have_text("Pause")


def test_no_control_is_hidden_on_a_small_screen(page, stream):
    for cluster in stream.get("/api/clusters?limit=2")["clusters"]:
        stream.post(f"/api/clusters/{cluster['id']}/rename", {"label": f"{'Long' * 30}{cluster['id']}"})
    page.reload()
    page.locator("#search").fill("flood")
    expect(page.locator("#words button")).to_have_count(6)
    for width in 1280, 1024:
        page.set_viewport_size({"width": width, "height": 800})
        covered = page.locator("header button, #tools button, #related button").evaluate_all(
            """all => all.filter(button => {
                const { right, top, height } = button.getBoundingClientRect();
                return height && !button.contains(document.elementFromPoint(right - 6, top + height / 2));
            }).map(button => button.textContent)"""
        )
        assert covered == []

    page.set_viewport_size({"width": 360, "height": 640})
    press(page, "Close")
    page.locator("#search").fill("")
    expect(page.locator("#related")).to_be_hidden()
    press(page, "Regroup")
    for row in 0, 1, 2, 12:
        page.locator("#list button").nth(row).click()
    expect(page.locator("#gather")).to_be_in_viewport(ratio=1)
    press(page, "Gather")
    expect(page.locator("#path li").last).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    press(page, "Back")
    page.locator("#list button", has_text="LongLong").first.click()
    for part in "#label", "#close":
        expect(page.locator(part)).to_be_in_viewport(ratio=1)


def test_the_servers_field_options_apply_to_uploads_that_have_the_field(server):
    server.start("--text-field", "cure")
    server.call("files?name=a.json", [{"Fault": "The lift is broken", "Cure": "Send for the fitter"}])
    server.call(
        "files?name=b.json&text_field=Fault", [{"Fault": "No seats are left", "Cure": "Buy more chairs"}]
    )
    server.call("files?name=c.json", [{"body": "Piano tuning"}])
    texts = {snippet["text"] for snippet in server.call("snippets?unclustered=true")["snippets"]}
    assert texts == {"Send for the fitter", "No seats are left", "Piano tuning"}
