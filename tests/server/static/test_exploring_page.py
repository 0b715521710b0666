import pytest
from playwright.sync_api import expect

from tests.server.serving import serve


@pytest.fixture(scope="module")
def stream(recordings):
    """One server for all of these, since exploring changes nothing."""
    with serve() as server:
        server.post("/api/snippets", recordings["news"])
        yield server


@pytest.fixture(autouse=True)
def opened(page, stream):
    page.goto(f"http://127.0.0.1:{stream.port}/")
    expect(page.locator("#snippets li").first).to_be_visible()


def press(within, name):
    within.get_by_role("button", name=name, exact=True).first.click()


def expect_clusters(page, answer):
    rest = ["Other snippets"] if answer.get("unclustered") and "counts" not in answer else []
    expect(page.locator("#list .label")).to_have_text([c["label"] for c in answer["clusters"]] + rest)


def expect_found(page, answer):
    assert answer["snippets"]
    expect(page.locator("#found h3")).to_have_text([snippet["title"] for snippet in answer["snippets"]])
    expect(page.locator("#found")).to_be_visible()


def test_subtopics_open_and_the_browser_goes_back(page, stream):
    report = stream.get("/api/clusters")
    divided = ((c, stream.get(f"/api/clusters/{c['id']}/subtopics")) for c in report["clusters"])
    parent, view = next(pair for pair in divided if len(pair[1]["clusters"]) > 1)
    page.locator(f"#list [data-id='{parent['id']}']").click()
    expect(page.locator("#label")).to_have_text(parent["label"])
    press(page, "Subtopics")
    expect_clusters(page, view)
    expect(page.locator("#path li")).to_have_text(["All clusters", parent["label"]])
    members = stream.post("/api/lookup", {"snippets": view["clusters"][0]["members"]})["snippets"]
    expect(page.locator("#snippets li")).to_have_count(len(members))
    expect(page.locator("#rename")).to_be_hidden()

    page.go_back()
    expect_clusters(page, report)
    expect(page.locator("#label")).to_have_text(parent["label"])
    page.go_forward()
    expect_clusters(page, view)
    page.reload()
    expect_clusters(page, report)


def test_scatter_gather_by_keyboard_two_levels_down_and_back(page, stream):
    def gather_first(count):
        page.keyboard.press("g")
        page.locator("#list button").first.focus()
        for key in ["Space", "ArrowDown"] * count:
            page.keyboard.press(key)
        expect(page.locator("#map [aria-pressed=true]")).to_have_count(count)
        page.keyboard.press("g")

    report = stream.get("/api/clusters")
    first = stream.post("/api/gather", {"clusters": [c["id"] for c in report["clusters"][:4]]})
    picked = first["clusters"][:2]
    members = [id for cluster in picked for id in cluster["members"]]
    second = stream.post("/api/gather", {"snippets": members, "labels": [c["label"] for c in picked]})
    gather_first(4)
    expect(page.locator("#back")).to_be_focused()
    expect_clusters(page, first)
    gather_first(2)
    expect(page.locator("#path li")).to_have_count(3)
    expect_clusters(page, second)

    press(page, "Outliers")  # Back leaves the view, whatever was opened in it.
    expect(page.locator("#finding")).to_be_focused()
    press(page, "Back")
    expect(page.locator("#path li")).to_have_count(2)
    expect_clusters(page, first)
    page.go_back()
    expect_clusters(page, report)
    page.keyboard.press("g")
    page.keyboard.press("Escape")
    expect(page.locator("#pick")).to_be_focused()
    expect(page.locator("main [aria-pressed]")).to_have_count(0)


def test_keyword_search_ranks_clusters_then_snippets(page, stream):
    page.locator("#search").fill("floods trains")
    expect_clusters(page, report := stream.get("/api/clusters?q=floods+trains"))
    best = stream.get(f"/api/clusters/{report['clusters'][0]['id']}?q=floods+trains")
    page.locator("#list button").first.click()
    expect(page.locator("#snippets h3")).to_have_text([snippet["title"] for snippet in best["snippets"]])
    press(page, "Best matches")
    expect_found(page, stream.get("/api/snippets?q=floods+trains&limit=40"))


def test_a_related_word_joins_the_search(page, stream):
    words = [each["word"] for each in stream.get("/api/related?q=flood&limit=6")["words"]]
    page.locator("#search").fill("flood")
    expect(page.locator("#words button")).to_have_text(words)
    press(page.locator("#words"), words[1])
    expect(page.locator("#search")).to_have_value(f"flood {words[1]}")
    expect_clusters(page, stream.get(f"/api/clusters?q=flood+{words[1]}"))
    page.locator("#search").fill("")
    expect(page.locator("#related")).to_be_hidden()


def test_pasted_text_finds_snippets_and_their_cluster(page, stream):
    text = "<img src=x> Soft cheese is recalled for listeria"
    press(page, "By example")
    page.get_by_label("Text", exact=True).fill(text)
    press(page, "Find")
    expect_found(page, answer := stream.post("/api/similar?limit=40", {"text": text}))
    expect(page.locator("#finding-source")).to_contain_text(text)
    page.locator("#nearest button").first.click()
    expect(page.locator("#label")).to_have_text(answer["clusters"][0]["label"])
    expect(page.locator("#found")).to_be_hidden()


def test_more_and_less_like_this_refine_and_back_undoes(page, stream):
    example = page.locator("#snippets li").first.get_attribute("data-id")
    press(page.locator("#snippets"), "More like this")
    expect_found(page, similar := stream.post("/api/similar?limit=40", {"id": example}))
    body = {"like": [example, similar["snippets"][0]["id"]]}
    press(page.locator("#found"), "More like this")
    expect_found(page, more := stream.post("/api/feedback?limit=40", body))
    press(page.locator("#found"), "Less like this")
    expect_found(page, stream.post("/api/feedback?limit=40", body | {"unlike": [more["snippets"][0]["id"]]}))
    press(page, "Previous list")
    expect_found(page, more)


def test_outliers_on_a_phone(page, stream):
    page.set_viewport_size({"width": 360, "height": 740})
    press(page, "Close")
    press(page, "Outliers")
    expect_found(page, stream.get("/api/outliers?limit=40"))
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.keyboard.press("Escape")
    expect(page.locator("#detail")).to_be_hidden()
    expect(page.locator("#outliers")).to_be_focused()


def test_the_address_holds_the_view_and_back_stays_on_the_page(page, stream):
    page.set_viewport_size({"width": 360, "height": 740})
    press(page, "Close")
    for q in "flood", "flood trains":
        page.locator("#search").fill(q)
        expect_clusters(page, report := stream.get(f"/api/clusters?q={q.replace(' ', '+')}"))
    second = report["clusters"][1]
    page.locator("#list button").nth(1).click()
    expect(page).to_have_url(f"http://127.0.0.1:{stream.port}/#q=flood+trains&cluster={second['id']}")
    page.reload()
    expect(page.locator("#label")).to_have_text(second["label"])
    page.go_back()
    expect(page.locator("#detail")).to_be_hidden()
    expect(page.locator("#search")).to_have_value("flood trains")
    page.go_back()
    expect_clusters(page, stream.get("/api/clusters"))

    with page.expect_request(lambda request: "api/clusters?since=2020-01-01&" in request.url):
        page.evaluate("location.hash = 'since=2020-01-01'")
