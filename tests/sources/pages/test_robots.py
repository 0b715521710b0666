import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamclust.sources.pages.robots import MOST_BYTES, Robots


@pytest.mark.parametrize(
    ("file", "allowed", "forbidden"),
    [
        ("User-agent: *|Disallow: /a|Allow: /a/b|Disallow: /a/b/c", "/ /A /a/b", "/a /ab /a/b/c"),
        ("User-agent: *|Disallow: /a|Allow: /a", "/a", ""),
        ("User-agent: *|Disallow: *.gif$|Disallow: /*?", "/a.gif.txt", "/x/a.gif /a.gif.gif /a?b"),
        ("User-agent: *|Disallow: /|Allow: /index.html", "/robots.txt /index.html", "/"),
        ("User-agent: *|Disallow: /|User-agent: StreamClust/2", "/a", ""),
        ("User-agent: stream|User-agent: streamcluster|Allow: /|User-agent: *|Disallow: /", "", "/a"),
        (
            "user-agent: streamclust|disallow: /a|User-agent: x|Disallow: /b|USER-AGENT : streamclust|Disallow:/c",
            "/b",
            "/a /c",
        ),
        ("User-agent: streamclust|Crawl-delay: 1|Sitemap: /map||User-agent: x|Disallow: /a", "/b", "/a"),
        ("User-agent: streamclust|Disallow:|User-agent: x|Disallow: /", "/a", ""),
        ("Disallow: /a|nonsense|User-agent: * # all|Disallow: /b # not /c", "/a /c", "/b"),
        (
            "\ufeffUser-agent: *|Disallow: /ツ|Disallow: /%62az|Disallow: /a%2fb",
            "/a/b",
            "/%e3%83%84 /baz /a%2Fb",
        ),
        ("User-agent: *|Disallow: /a-%2A|Disallow: /b-%24|Disallow: /c$d", "/a-x /b- /c", "/a-* /b-$ /c$d"),
        ("User-agent: *|Disallow: /p?to=https://x", "/p", "/p?to=https://x /p?to=https%3A%2F%2Fx"),
        ("User-agent: *|Disallow: /p?to=https%3A%2F%2Fx", "/p", "/p?to=https://x /p?to=https%3a%2f%2fx"),
        ("User-agent: *|Disallow: /*%2Fx|Disallow: /*/y", "/a/x /a%2Fy", "/p?a=/x /p?a=%2Fx /p?a=%2Fy"),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_groups_and_rules(file, allowed, forbidden, end):
    robots = Robots(file.replace("|", end).encode())
    assert [path for path in f"{allowed} {forbidden}".split() if robots.allows(path)] == allowed.split()


PATTERNS = st.builds("/{}{}".format, st.text("ab*", max_size=4), st.sampled_from(["", "$"]))


@given(st.lists(st.tuples(PATTERNS, st.booleans()), max_size=5), st.text("ab", max_size=5).map("/{}".format))
def test_matching_agrees_with_regular_expressions(rules, path):
    lines = [f"{'Allow' if allows else 'Disallow'}: {pattern}" for pattern, allows in rules]
    matching = [
        (len(pattern), allows) for pattern, allows in rules if re.match(pattern.replace("*", ".*"), path)
    ]
    assert (
        Robots("\n".join(["User-agent: *", *lines]).encode()).allows(path)
        == max(matching, default=(0, True))[1]
    )


def test_a_rule_cut_by_the_size_limit_is_dropped():
    start, cut = b"User-agent: *\nDisallow: /\n", b"\nAllow: /a"
    assert not Robots(start.ljust(MOST_BYTES - len(cut), b"#") + cut + b"/public\n").allows("/a/secret")


def test_the_delay_is_that_of_our_group():
    assert (
        Robots(
            b"User-agent: x\nCrawl-delay: 9\nAllow: /\nUser-agent: *\nCrawl-delay: 2.5\nCrawl-delay: nan"
        ).delay
        == 2.5
    )
