"""What a source's address may hold that nobody else should see."""

import json
from urllib.parse import quote

import pytest
from aiohttp import web

from streamclust.errors import InputError
from streamclust.sources.live import open_sources
from streamclust.sources.live.base import Options
from tests.sources.live.harness import follow, plain, replies

SECRET = "s3cret-value-0123456789"


def name_of(argument):
    [source] = open_sources([argument], Options("solar"))
    return source.name


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("?appid=hush&q=solar&limit=5", "?appid=***&q=solar&limit=5"),
        ("?hush", "?***"),
        (";jsessionid=hush?x=hu;sh", ";jsessionid=***?x=***;***"),
        ("?feed=9f8e7d6c5b4a39281706", "?feed=***"),
        ("/private/9f8e7d6c5b4a39281706/feed.xml", "/private/***/feed.xml"),
        ("/123e4567-e89b-12d3-a456-426614174000.rss", "/***.rss"),
    ],
)
def test_a_name_shows_only_what_is_harmless(given, shown):
    assert name_of(f"https://a.test/x{given}").partition(" (")[0] == f"https://a.test/x{shown}"


@pytest.mark.parametrize(
    "rest",
    ["/2026/01/internationalization-in-10-steps?format=rss", "?atom", "?x={query}&y={page}&z=${MY_KEY}"],
)
def test_a_harmless_address_is_its_own_name(monkeypatch, rest):
    monkeypatch.setenv("MY_KEY", SECRET)
    assert name_of(f"https://a.test/{rest}") == f"https://a.test/{rest}"


def test_sources_that_differ_in_a_hidden_value_stay_apart_and_a_new_key_is_the_same_source():
    one, two = open_sources([f"https://a.test/?channel_id={n}" for n in (1, 2)], Options())
    assert one.name != two.name and one.tag != two.tag
    assert name_of("https://a.test/?x=1&api_key=old") == name_of("https://a.test/?x=1&api_key=new")


def test_a_bad_address_is_refused_without_its_values():
    with pytest.raises(InputError) as error:
        name_of("json+ftp://me:hush@a.test/?appid=hush")
    assert "hush" not in str(error.value)


@pytest.mark.parametrize(
    ("address", "secret"),
    [
        ("HOST/?p={page}&k=${MY_TOKEN}", SECRET),
        (f"HOST/?p={{page}}&api_key={SECRET}", SECRET),
        (f"HOST/?p={{page}}&whatever={SECRET}", SECRET),
        ("HOST/?p={page}&appid=SECRET", "SECRET"),
        ("HOST/?p={page}&appid=opensesame", "opensesame"),
        ("HOST/?p={page}&x=k3y%2Fwith%2Bodd%22signs", "signs"),
        (f"me:{SECRET}@HOST/?p={{page}}", "bWU6czNjcmV0"),
        (f"{SECRET}:X@HOST/?p={{page}}", "czNjcmV0"),
        ("me:pw@HOST/?p={page}", "bWU6cHc"),
        ("HOST/?p={page}#token=MY_TOKEN", SECRET),
    ],
)
def test_an_echoed_secret_goes_no_further(monkeypatch, address, secret):
    monkeypatch.setenv("MY_TOKEN", SECRET)
    echoes = []

    async def echo(request):
        pairs = " ".join(map("=".join, request.query.items()))
        url = str(request.rel_url)
        echoes.append(f"{request.headers.get('Authorization')} {url} {quote(url)} {json.dumps(pairs)}")
        if request.query["p"] == "1":
            return web.json_response([{"text": f"saw {echoes[-1]}", "more": [{echoes[-1]: 1}]}])
        return web.json_response({"message": f"bad {echoes[-1]}"}, status=401)

    got = follow(f"json+http://{address}", echo, once=True)
    assert secret in echoes[0]
    assert "(bad " in got.said and got.snippets[0].text.startswith("saw ")
    assert secret not in repr((got.snippets, got.notes, got.cursor, got.source.health, got.source.address))


def test_a_value_that_is_a_word_or_a_small_number_stays_in_the_records():
    row = {"text": "More on international-trade", "url": "https://a.test/?desk=international-trade&item=101"}
    got = follow("json+http://HOST/?desk=international-trade&item=101", replies([row]), once=True)
    assert (got.snippets[0].text, got.snippets[0].url) == (row["text"], row["url"])


def test_a_contact_goes_into_the_user_agent(monkeypatch):
    monkeypatch.setenv("STREAMCLUST_CONTACT", "me@example.org")
    server = replies([])
    follow("json+http://HOST/", server, once=True)
    assert server.requests[0].headers["User-Agent"] == "streamclust (me@example.org)"
    monkeypatch.setenv("STREAMCLUST_CONTACT", "two\nlines")
    with pytest.raises(InputError, match="STREAMCLUST_CONTACT"):
        name_of("wikimedia")


def test_an_error_does_not_repeat_a_token_in_the_path():
    token = "k3y4f1c09a2be77d0aa1"
    refusal = plain(status=404, text=f'{{"message": "No such feed: /private/{token}"}}')
    got = follow(f"json+http://HOST/private/{token}", refusal, once=True)
    assert "No such feed: /private/***" in got.said and token not in got.said + got.source.health.detail
