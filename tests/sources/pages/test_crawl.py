import json

import pytest


@pytest.fixture
def crawl(net, run):
    def links(*targets):
        return "<nav>" + "".join(f'<a href="{target}">link</a>' for target in targets) + "</nav>"

    site = {
        "robots.txt": "User-agent: *\nDisallow: /no",
        "": "start"
        + links("a#top", "a", "/index.html", "no", "hidden", "away", "mailto:x@y.test", net.url("b.test/")),
        "index.html": "start",
        "a": "<base href=/deep/>first <a rel='ugc nofollow' href=/ad>ad</a>" + links("2", "/"),
        "hidden": "<meta name=robots content=noindex>hidden" + links("shy"),
        "shy": "<meta name=robots content=nofollow>shy" + links("never"),
        "away": net.moved("b.test/"),
        "deep/2": "second" + links("3"),
        "deep/3": "third",
    }
    net.pages = {f"intranet.test/{path}": page for path, page in site.items()}

    def crawl(settings="", *options, start="intranet.test/"):
        result = run("tail", f"crawl:{net.url(start)}{settings}", "--once", "-f", "jsonl", *options)
        result.texts = [json.loads(line)["text"] for line in result.out.splitlines()]
        return result

    return crawl


def test_a_crawl_keeps_to_its_site_depth_and_rules(crawl, net):
    assert crawl("#depth=0").texts == ["start"]
    assert crawl().texts == ["start", "first ad", "second", "shy"]
    net.requests.clear()
    assert crawl("#depth=9", "--fetch-pages").texts == ["start", "first ad", "second", "shy", "third"]
    assert [place.removeprefix("intranet.test/") for place in net.asked] == [
        *("", "a", "index.html", "hidden", "away", "deep/2", "shy", "deep/3")
    ]


def test_a_capped_crawl_says_so(crawl):
    result = crawl("#pages=2")
    assert result.texts == ["start", "first ad"] and "Raise #pages" in result.err


def test_a_later_crawl_brings_only_what_changed(crawl, net, tmp_path):
    crawl("", "--state", tmp_path / "state")
    net.pages["intranet.test/deep/2"] = "second edition"
    result = crawl("", "--state", tmp_path / "state")
    assert result.texts == ["second edition"] and '"replaced"' in result.out


def test_a_public_start_cannot_redirect_to_a_private_site(crawl, net):
    net.pages["a.test/"] = net.moved("intranet.test/")
    result = crawl(start="a.test/")
    assert (result.status, net.asked) == (1, ["a.test/"]) and "--allow-private" in result.err
    assert crawl("#depth=1", "--allow-private", start="a.test/").texts == ["start", "first ad"]


@pytest.mark.parametrize("setting", ["#depth=-1", "#pages=0", "#token=X"])
def test_bad_settings_are_refused(crawl, setting):
    assert crawl(setting).status == 2
