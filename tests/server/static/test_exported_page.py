import json

import pytest
from playwright.sync_api import expect


@pytest.mark.parametrize("verb", [["cluster"], ["replay", "--speed", "max"]], ids=lambda verb: verb[0])
def test_the_page_shows_the_report_and_makes_no_requests(page, command, news, tmp_path, verb):
    path, requests = tmp_path / "news.html", []
    report = json.loads(command(*verb, news, "--format", "json", "--html", path).stdout)
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())

    expect(page.locator("#list .label")).to_have_text([cluster["label"] for cluster in report["clusters"]])
    expect(page.locator("#read")).to_have_text("200")
    page.locator("#search").fill("listeria")
    expect(page.locator("#snippets mark", has_text="listeria").first).to_be_visible()
    assert page.locator("#list li").count() < len(report["clusters"])
    for needs_a_server in ("#rename", "#subtopics", "#tools", "#picking", "#related", ".judges"):
        expect(page.locator(needs_a_server)).to_be_hidden()
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]


def test_the_page_holds_every_snippet(page, command, tmp_path):
    story = "Harbour ferry crossing cancelled as winter gales close the island port until further notice"
    texts = [f"{story}, Ossel", story, story, "Gales shut the harbour ferry", "A violinist wins a prize"]
    (rows := tmp_path / "rows.json").write_text(json.dumps([{"text": text} for text in texts]))
    command("cluster", rows, "--html", path := tmp_path / "page.html")
    page.goto(path.as_uri())
    page.locator("#snippets .copies").click()
    expect(page.locator("#snippets p")).to_have_count(4)
    for word in "Ossel", "violinist":
        page.locator("#search").fill(word[:5].lower())
        expect(page.locator("#snippets mark")).to_have_text([word])
    expect(page.locator("#label")).to_have_text("Unclustered")


def test_markup_stays_text(page, command, markup_rows, assert_harmless, tmp_path):
    rows, path = tmp_path / "<b>&amp;.json", tmp_path / "page.html"
    rows.write_text(json.dumps(markup_rows))
    command("cluster", rows, "--html", path)
    page.goto(path.as_uri())
    assert_harmless()
    expect(page).to_have_title("<b>&amp;.json · streamclust")


def test_keyboard_themes_and_a_phone(page, command, news, tmp_path):
    command("cluster", news, "--html", path := tmp_path / "news.html")
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(path.as_uri())
    second = page.locator("#list button").nth(1)
    page.locator("#list button").first.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#label")).to_have_text(second.locator(".label").text_content())
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.keyboard.press("Escape")
    expect(page.locator("#detail")).to_be_hidden()
    expect(second).to_be_focused()

    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.locator("#theme").click()
    expect(page.locator("body")).not_to_have_css("background-color", light)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("results.html", "both read and written"),
        ("rows.csv", "does not name a page"),
        ("no/a.html", "not a folder"),
    ],
)
def test_a_path_that_would_fail_or_lose_data_is_refused(command, tmp_path, name, cause):
    source = tmp_path / "results.html"
    source.write_text("<p>One line of text</p>")
    result = command("cluster", source, "--html", tmp_path / name)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr
    assert source.read_text() == "<p>One line of text</p>"
