import asyncio
import gzip

import pytest
from yarl import URL

from streamclust.sources.pages import fetcher
from streamclust.sources.pages.content import MOST_CHARACTERS, Unavailable
from streamclust.sources.pages.fetcher import Fetcher
from tests.sources.pages.conftest import PRIVATE, PUBLIC


def get(net, *places, home=None, waits=None, **options):
    """Each page's text, or why there is none. Time passes only while the fetcher sleeps."""
    waits = [] if waits is None else waits

    async def sleep(seconds):
        waits.append(seconds)

    async def one(client, place):
        try:
            page = await client.get(URL(net.url(place)), home=home and URL(net.url(home)))
            page.require_text()
        except Unavailable as error:
            return str(error)
        return page.text

    async def main():
        client = Fetcher(now=lambda: sum(waits), sleep=sleep, **options)
        return [await one(client, place) for place in places]

    return asyncio.run(main())


@pytest.mark.parametrize(
    "host",
    ["127.0.0.1", "localhost", "intranet.test", "2130706433", "127.1", "0177.0.0.1", "[::ffff:127.0.0.1]"],
)
def test_no_spelling_of_a_local_address_is_dialled(net, host):
    net.pages["a.test/"] = net.moved(f"{host}/")
    net.pages["b.test/robots.txt"] = net.moved(f"{host}/robots.txt")
    for reason in get(net, f"{host}/", "a.test/", "b.test/"):
        assert "--allow-private" in reason or "malformed" in reason
    assert set(net.dialled) == {PUBLIC}


def test_a_name_is_judged_by_what_it_resolves_to_each_time(net):
    net.names = {"a.test": [PUBLIC, PRIVATE], "home.test": [PUBLIC, PRIVATE], "0x7f.1": [PRIVATE]}
    for reason in get(net, "a.test/", "home.test/", "0x7f.1/", home="home.test/"):
        assert "--allow-private" in reason
    assert net.dialled == [PUBLIC, PUBLIC]


def test_the_user_can_allow_one_private_site_or_all(net):
    net.pages = {
        "intranet.test/": "ours",
        "intranet.test/out": net.moved("intranet2.test/"),
        "intranet2.test/": "theirs",
    }
    ours, theirs = get(net, "intranet.test/", "intranet.test/out", home="intranet.test/")
    assert ours == "ours" and "--allow-private" in theirs
    assert get(net, "intranet.test/out", allow_private=True) == ["theirs"]


@pytest.mark.parametrize(
    ("status", "allowed"), [(404, True), (403, True), (429, False), (500, False), (503, False)]
)
def test_robots_txt_that_cannot_be_had(net, status, allowed):
    net.pages = {"a.test/robots.txt": status, "a.test/": "words"}
    assert (get(net, "a.test/", "a.test/") == ["words"] * 2) == allowed
    assert len(net.requests) == 1 + 2 * allowed


def test_robots_txt_is_followed_through_five_redirects_and_holds_for_a_redirected_page(net):
    hops = ["a.test/robots.txt", *(f"b.test/{n}" for n in range(5))]
    net.pages = {here: net.moved(there) for here, there in zip(hops, hops[1:], strict=False)}  # noqa: RUF007
    net.pages |= {
        hops[-1]: "User-agent: *\nDisallow: /no\n" + "#" * 900_000,
        "c.test/": net.moved("a.test/no"),
    }
    assert get(net, "a.test/no", "c.test/") == ["robots.txt forbids it"] * 2
    assert "a.test/no" not in net.asked


def test_each_host_has_its_own_pace(net, monkeypatch):
    monkeypatch.setattr(fetcher, "PAUSE", 0.5)
    net.pages = {
        "b.test/robots.txt": "User-agent: *\nCrawl-delay: 7",
        "c.test/robots.txt": "User-agent: *\nCrawl-delay: 999",
        "a.test/2": {"status": 429, "headers": {"Retry-After": "30"}},
    }
    waits = []
    reasons = get(net, "a.test/1", "a.test/2", "a.test/3", "b.test/1", "b.test/2", "c.test/", waits=waits)
    assert waits == [0.5, 0.5, 30, 7, 7]
    assert "between requests" in reasons[-1]


def test_a_failing_host_is_left_alone(net):
    net.pages["a.test/"] = 503
    assert "left alone" in get(net, *["a.test/"] * 5)[-1]
    assert len(net.asked) == 3


def html(body, charset=None, **headers):
    kind = "text/html" + (f"; charset={charset}" if charset else "")
    return {
        "body": body,
        "headers": {"Content-Type": kind, **{k.replace("_", "-"): v for k, v in headers.items()}},
    }


PAGES = {
    "over the limit of 5 MB": html(gzip.compress(b"a" * 20_000_000), Content_Encoding="gzip"),
    "tags": "<div>" * 70_000,
    "neither HTML": {"body": b"%PDF-", "content_type": "application/pdf"},
    "more than 5 times": {"status": 301, "headers": {"Location": "/"}},
    "HTTP 302": {"status": 302, "headers": {"Location": "file:///nowhere"}},
    "marked noindex": '<META NAME="Robots" content="NOINDEX, follow">words',
    "is marked": html(b"words", X_Robots_Tag="streamclust: none"),
    "for others": html(b"for others", X_Robots_Tag="otherbot: noindex"),
    "no preview": '<meta name=robots content="max-image-preview: none">no preview',
    "no main text": "<nav>Home</nav><script>draw()</script>",
    "Привет": html("<meta charset=koi8-r>Привет".encode("koi8-r")),
    "“é”": html("<meta charset=utf-8>“é”".encode("cp1252"), "ISO-8859-1"),
    "a <b> c": {"text": "a <b> c"},
}


@pytest.mark.parametrize("expected", PAGES)
def test_a_page_is_read_or_the_reason_is_given(net, expected):
    net.pages["a.test/"] = PAGES[expected]
    assert expected in get(net, "a.test/")[0]


def test_menus_are_cut_even_if_unmarked_and_text_is_bounded(net):
    menu = "<div><a href=/>Home</a> | <a href=/s>Sport</a></div><a href=/c><p>Teaser</p><p>More</p></a>"
    net.pages = {
        "a.test/": f"{menu}<p>Gales shut <a href=/h>the harbour</a>.</p>",
        "a.test/long": "word " * 9000,
    }
    short, long = get(net, "a.test/", "a.test/long")
    assert (short, len(long)) == ("Gales shut the harbour.", MOST_CHARACTERS)
