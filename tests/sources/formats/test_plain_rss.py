import random

from streamclust.sources.formats.feeds import parse_feed
from streamclust.sources.formats.plain_rss import plain_rows

FEED = (
    '<?xml version="1.0"?><rss version="2.0" xmlns:dc="http://purl.org/dc/elements/1.1/" '
    'xmlns:content="http://purl.org/rss/1.0/modules/content/"><channel><title>News</title>%s</channel></rss>'
)
ELEMENTS = [
    ["<guid>a1</guid>", '<guid isPermaLink="false"> a2 </guid>', "<guid>https://example.org/g</guid>"],
    ["<title> Café &amp; cake </title>", "<title>a &lt;b&gt; c</title>", "<title/>", "<title>CafÃ©</title>"],
    ["<description><![CDATA[<p>Wet &amp; cold</p>]]></description>", "<description>A <b>b</b></description>"],
    ["<content:encoded>In full</content:encoded>", "<content:encoded/>"],
    ["<link>https://example.org/?a=1&amp;b=2</link>", "<link>/?a&amp;amp;b</link>", "<link/>"],
    [
        f"<pubDate>{written}</pubDate>"
        for written in (
            "Fri, 14 Mar 2025 00:10:00 +0130",
            "4 Mar 2025 09:10:00 GMT",
            "31 Feb 2025 09:10:00 Z",
        )
    ],
    ["<author>a@example.org (A Name)</author>", "<dc:creator>A Name</dc:creator>"],
    ["<category>Rain</category><category>Sun</category>", "<category>Rain</category>" * 2],
    ['<enclosure url="u" type="audio/mpeg"/>', '<source url="u">Paper</source>', "<dc:date>2025</dc:date>"],
]


def test_what_is_read_the_quick_way_agrees_with_feedparser():
    rng, quick = random.Random(0), 0
    for _ in range(400):
        elements = [rng.choice(kinds) for kinds in rng.sample(ELEMENTS, rng.randint(1, 6))]
        document = (FEED % f"<item>{''.join(elements)}</item>").encode()
        if rows := plain_rows(document):
            quick += 1
            assert rows == parse_feed(document, "a").records, elements
    assert 100 < quick < 400


def test_a_long_feed_is_read_whole_and_a_cut_one_is_left_to_feedparser():
    document = (FEED % "".join(f"<item><title>Story {n}</title></item>" for n in range(5000))).encode()
    assert [row["title"] for row in plain_rows(document)] == [f"Story {n}" for n in range(5000)]
    assert plain_rows(document[:-30]) is None
