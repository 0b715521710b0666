"""Links that other sources follow."""

import json

from tests.sources.pages.conftest import PRIVATE

FEED = "<rss version='2.0'><channel><item><title>Ferry cancelled</title></item></channel></rss>"


def test_a_feed_in_a_list_may_be_private_only_by_leave(net, run, write):
    net.pages = {"intranet.test/": FEED, "a.test/": net.moved("intranet.test/")}
    outlines = "".join(f'<outline xmlUrl="{net.url(place)}"/>' for place in net.pages)
    path = write("list.opml", f"<opml><body>{outlines}</body></opml>")
    refused = run("tail", path, "--once")
    assert refused.status == 1 and "--allow-private" in refused.err and PRIVATE not in net.dialled
    assert json.loads(run("tail", path, "--once", "--allow-private", "-f", "json").out)["counts"]["read"] == 2


def test_a_next_page_may_be_private_only_on_the_typed_site(net, run):
    def reply(text, link):
        return json.dumps({"items": [{"text": text}], "next": net.url(link)})

    net.pages = {
        "intranet.test/1": reply("one", "intranet.test/2"),
        "intranet.test/2": reply("two", "intranet2.test/"),
    }
    result = run("tail", f"json+{net.url('intranet.test/1')}#next=next", "--once")
    assert "--allow-private" in result.err and net.asked == list(net.pages)
