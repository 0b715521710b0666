"""Every snippet can be reached, and a list stays as it is."""

import re

import pytest
from playwright.sync_api import expect

from tests.server.serving import serve

STORY = "Tomato seedlings wilt in a hot greenhouse when the vents stay shut all afternoon"


def word(number):
    return "".join("bcdfghjkmp"[int(digit)] + "o" for digit in f"{number:04}")


def ferries(numbers):
    return [
        {
            "id": f"f{n}",
            "text": f"{word(n)}x harbour ferry crossing gales {'cancelled' * (n % 6 > 0)} {word(n)}z",
        }
        for n in numbers
    ]


def press(within, name):
    within.get_by_role("button", name=name, exact=True).first.click()


def listed(page, name="snippets"):
    return page.locator(f"#{name} li").evaluate_all("all => all.map(item => item.dataset.id)")


def show_all(page, name="snippets"):
    items, more = page.locator(f"#{name} > li"), page.locator(f"#more-{name}")
    while more.is_visible():
        count = items.count()
        more.click()
        expect(items.nth(count)).to_be_visible()
    return listed(page, name)


@pytest.fixture(scope="module")
def shared():
    with serve() as server:
        yield server


@pytest.fixture
def stream(shared, page):
    """150 snippets of one topic, 53 of none, and a topic with 60 copies of one story."""
    held = shared.get("/api/snippets?limit=0&fold=false&rest=true")["rest"]
    shared.post("/api/delete", {"snippets": [id for [id] in held]})
    loners = [{"id": f"u{n}", "text": f"{word(n)}q {word(n)}v"} for n in range(500, 553)]
    copies = [{"id": f"c{n}", "text": STORY} for n in range(60)]
    others = [{"id": "t", "text": "Why greenhouse tomato seedlings droop"}]
    shared.post("/api/snippets", ferries(range(150)) + loners + others + copies)
    shared.visit = lambda place: page.goto(f"http://127.0.0.1:{shared.port}/#{place}")
    return shared


def test_unclustered_snippets_are_listed_moved_and_deleted(page, stream):
    stream.visit("")
    page.get_by_role("button", name="Unclustered 53").click()
    expect(page.locator("#label")).to_have_text("Unclustered")
    assert show_all(page) == [f"u{n}" for n in range(552, 499, -1)]
    page.locator("#snippets input").last.check()
    press(page, "Move")
    page.locator(".choices button").first.click()
    expect(page.locator("#unclustered-count")).to_have_text("52")
    page.locator("#snippets input").first.check()
    press(page, "Delete")
    press(page.locator("dialog"), "Delete")
    expect(page.locator("#unclustered-count")).to_have_text("51")
    assert {"u500", "u552"}.isdisjoint(stream.get("/api/clusters")["unclustered"])

    press(page, "Outliers")
    expect(page.locator("#found li").first).to_be_visible()
    assert {f"u{n}" for n in range(501, 552)} < set(show_all(page, "found"))


def test_a_search_lists_every_match_and_marks_only_its_words(page, stream):
    stream.visit("q=cancelling+a+in")
    expect(page.locator("#listing")).to_have_text("125 of 150 match the search")
    expect(page.locator("#ignored")).to_have_text("Too common to search for: a, in")
    expected = {f"f{n}" for n in range(150) if n % 6}
    assert set(show_all(page)) == expected
    assert page.locator("#snippets mark").all_text_contents() == ["cancelled"] * 125

    label = page.locator("#label").text_content()
    press(page, "Best matches")
    expect(page.locator("#judged")).to_have_text("125 snippets")
    found = show_all(page, "found")
    assert set(found) == expected
    expect(page.locator("#found .home").last).to_have_text(label)
    page.locator("#found p").last.click()
    expect(page.locator("#snippets li").first).to_have_attribute("data-id", found[-1])
    assert sorted(show_all(page)) == sorted(f"f{n}" for n in range(150))


def test_a_fold_opens_and_is_judged_as_one(page, stream):
    stream.visit("q=tomato")
    fold = page.locator("#snippets > li", has_text="60 copies")
    fold.locator("input").check()
    expect(page.locator("#ticked")).to_have_text("60 snippets selected, 59 of them folded")
    fold.locator(".copies").click()
    fold.get_by_role("button", name="Show more snippets (19)").click()
    expect(fold.locator("input")).to_have_count(60)
    fold.locator("input").first.check()
    expect(page.locator("#ticked")).to_have_text("1 snippet selected")

    press(page, "Best matches")
    press(page.locator("#found li", has_text="60 copies"), "Less like this")
    expect(page.locator("#found p")).to_have_text(["Why greenhouse tomato seedlings droop"])


def test_refining_outlasts_the_judged_snippets(page, stream):
    stream.visit("q=droop")
    press(page.locator("#snippets"), "More like this")
    expect(page.locator("#found p")).to_have_text([STORY])
    stream.post("/api/delete", {"snippets": ["t", "c59"]})
    press(page.locator("#found"), "More like this")
    expect(page.locator("#judged")).to_have_text("Refined: more like 1")


def test_a_long_text_is_shown_as_written_round_the_match(page, stream):
    text = f"{'Some padding here. ' * 100}The <b> and <i> tags overlap &amp; nest. {'More of it. ' * 100}End"
    stream.post("/api/snippets", {"text": text})
    stream.visit("q=overlapping")
    shown = page.locator("#snippets p")
    expect(shown).to_have_text(re.compile(r"^….{1,99}<b> and <i> tags overlap &amp; nest.{1,400}…"))
    press(shown, "Show all")
    expect(shown).to_have_text(f"{text}Show less")


def test_a_post_in_html_shows_its_words_and_on_request_its_markup(page, stream):
    text = '<p>Otters &amp; herons at <a href="https://example.org/">the weir</a></p><p>Today</p>'
    stream.post("/api/snippets", {"text": text})
    stream.visit("q=otter")
    expect(page.locator("#snippets p")).to_have_text("Otters & herons at the weir Today")
    press(page, "Show markup")
    expect(page.locator("#snippets p")).to_have_text(text)


def test_a_list_stays_until_the_latest_are_asked_for(page, stream):
    stream.visit("")
    page.locator("#list button", has_text="150").click()
    expect(page.locator("#facts")).to_contain_text("150 snippets")
    page.mouse.move(0, 0)
    page.locator("#snippets p").first.select_text()
    stream.post("/api/snippets", ferries(range(150, 250)))
    expect(page.locator("#facts")).to_contain_text("250 snippets")
    assert word(149) in page.evaluate("String(getSelection())")
    assert show_all(page) == [f"f{n}" for n in range(149, -1, -1)]
    press(page, "Show the latest snippets")
    expect(page.locator("#snippets li").first).to_have_attribute("data-id", "f249")


def test_a_gathered_cluster_counts_only_what_is_left(page, stream):
    stream.visit("")
    press(page, "Regroup")
    for row in range(2):
        page.locator("#list button").nth(row).click()
    press(page, "Gather")
    expect(page.locator("#path li")).to_have_count(2)
    stream.post("/api/delete", {"snippets": [f"f{n}" for n in range(150)] + [f"c{n}" for n in range(48)]})
    page.wait_for_function(
        "() => [...document.querySelectorAll('#list .size')].reduce((sum, size) => sum + +size.textContent, 0) === 13"
    )
    stream.post("/api/delete", {"snippets": ["t"] + [f"c{n}" for n in range(48, 60)]})
    expect(page.locator("#empty")).to_contain_text("have left the window")
