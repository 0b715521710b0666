import pytest
from playwright.sync_api import expect

from tests.server.static.test_live_page import FERRY, TOMATO, press, rows


@pytest.fixture
def opened(page, server, tmp_path):
    """Starts a server with two topics and opens the larger. Gives the ids of both."""

    def start(*options):
        server.start("--state", tmp_path / "state", *options)
        server.call("snippets", rows(FERRY, "ferry") + rows(TOMATO, "tomato"))
        clusters = sorted(server.call("clusters")["clusters"], key=lambda cluster: -cluster["size"])
        page.goto(server.url)
        page.locator(f"#list [data-id='{clusters[0]['id']}']").click()
        expect(page.locator("#snippets > li")).to_have_count(clusters[0]["size"])
        return [cluster["id"] for cluster in clusters]

    page.expected_failures += ["status of 4", "status of 503", "net::ERR"]
    return start


def tick(page, count):
    for n in range(count):
        page.locator("#snippets input").nth(n).check()


def listed(server):
    return [(c["id"], c["label"], c["members"]) for c in server.call("clusters")["clusters"]]


def test_a_merge_is_undone_from_its_message_or_after_a_restart(page, server, opened, tmp_path):
    opened()
    before = listed(server)
    expect(page.locator("#undo-edit")).to_be_hidden()
    for restart in (False, True):
        press(page, "Merge")
        page.locator(".choices button").click()
        expect(page.locator("#snippets > li")).to_have_count(8)
        if restart:
            server.stop()
            server.start("--state", tmp_path / "state")
            page.reload()
        press(page, *(("Undo merge", "header") if restart else ("Undo", "#toasts")))
        expect(page.locator("#snippets > li")).to_have_count(5)
        expect(page.locator("#undo-edit")).to_be_hidden()
        assert listed(server) == before


def test_undo_leaves_alone_a_later_edit_that_the_page_has_not_seen(page, server, opened):
    _, tomato = opened()
    press(page, "Mute")
    expect(page.locator("#undo-edit")).to_have_text("Undo mute")
    server.call(f"clusters/{tomato}/rename", {"label": "Theirs"})
    press(page, "Undo", "#toasts")
    expect(page.locator("#toasts .error")).to_contain_text("no longer the latest")
    expect(page.locator("#undo-edit")).to_have_text("Undo rename")
    assert [label for _, label, _ in listed(server)] == ["Theirs"]


def test_a_failed_deletion_says_why_and_can_be_tried_again(page, server, opened):
    opened()
    tick(page, 3)
    page.route(
        "**/api/delete*", lambda route: route.fulfill(status=503, json={"error": "Disk full."}), times=1
    )
    press(page, "Delete")
    press(page, "Delete", "dialog")
    expect(page.locator("dialog [role=alert]")).to_have_text("Disk full.")
    server.call("delete", {"snippets": [page.locator("#snippets > li").first.get_attribute("data-id")]})
    press(page, "Delete", "dialog")
    expect(page.locator("#toasts")).to_have_text("Deleted 2 snippets. 1 other had already gone.")
    expect(page.locator("#snippets > li")).to_have_count(2)


def test_a_refused_name_stays_typed_and_the_automatic_one_comes_back(page, server, opened):
    _, tomato = opened()
    automatic, field = page.locator("#label").text_content(), page.get_by_label("Label", exact=True)
    server.call(f"clusters/{tomato}/rename", {"label": "Taken"})
    press(page, "Rename")
    field.fill("taken")
    field.press("Enter")
    expect(page.locator("dialog [role=alert]")).to_contain_text("already has the label")
    field.press("End")
    field.press_sequentially(" too\n")
    expect(page.locator("#label")).to_have_text("taken too")
    press(page, "Rename")
    press(page, "Use automatic name")
    expect(page.locator("#label")).to_have_text(automatic)


def test_a_split_keeps_the_name_with_the_rest_and_spares_a_pair(page, server, opened):
    ferry, _ = opened()
    server.call(f"clusters/{ferry}/rename", {"label": "Mine"})
    tick(page, 3)
    press(page, "Split off")
    expect(page.locator("#snippets > li")).to_have_count(2)
    expect(page.locator("#label")).to_have_text("Mine")
    press(page, "Split")
    press(page, "Split", "dialog")
    expect(page.locator("dialog [role=alert]")).to_contain_text("would leave no cluster")
    press(page, "Cancel")
    tick(page, 1)
    press(page, "Split off")
    expect(page.locator("#toasts")).to_contain_text("Both snippets are now unclustered")
    press(page, "Undo", "#toasts")
    expect(page.locator("#label")).to_have_text("Mine")
    expect(page.locator("#snippets > li")).to_have_count(2)


def test_a_muted_cluster_takes_snippets_and_a_merge_says_that_it_unmutes(page, server, opened):
    _, tomato = opened()
    server.call(f"clusters/{tomato}/mute", {})
    tick(page, 1)
    press(page, "Move")
    page.locator(".choices button", has_text="muted").click()
    expect(page.locator("#toasts")).to_contain_text("which is muted")
    expect(page.locator("#snippets > li")).to_have_count(4)
    press(page, "Merge")
    page.locator(".choices button", has_text="muted · 4").click()
    expect(page.locator("#toasts")).to_contain_text("Only one of the two was muted")
    expect(page.locator("#snippets > li")).to_have_count(8)


def test_stc_offers_only_what_it_can_do(page, opened):
    opened("--algorithm", "stc")
    expect(page.locator("#cluster-edits button:visible")).to_have_text(["Subtopics", "Rename", "Mute"])
    tick(page, 1)
    expect(page.locator("#snippet-edits button:visible")).to_have_text(["Delete"])
