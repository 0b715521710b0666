"""The search engines that have no real server here, against mocks, and the tally that all of them keep."""

import re
from datetime import UTC, datetime

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from streamclust.core.times import parse_time
from streamclust.sources.live.tally import MOST_SPANS, Tally
from tests.sources.live.harness import NOW, follow, nothing, released, replies


@given(st.lists(st.integers(0, 40)), st.lists(st.integers(0, 40)), st.integers(1, 6))
def test_a_tallys_spans_hold_their_keys(keys, late, size):
    tally = Tally()
    for floor in (10, 25, 41):
        tally.advance(floor, sorted(key for key in keys if (tally.floor or 0) <= key < floor), size)
        tally = Tally(*tally.saved())

    def inside(span):
        return [key for key in keys + late if (span.low or 0) <= key < span.high]

    for span in tally.spans():
        if len(inside(span)) != span.documents:
            tally.recount(span, inside(span), size)
    assert sum(span.documents for span in tally.spans()) == len(keys + late)
    for span in tally.spans():
        assert span.documents == len(inside(span))
        assert span.documents <= size or len(set(inside(span))) == 1


def test_a_tally_keeps_only_its_latest_spans():
    tally = Tally()
    tally.advance(5000, range(5000), 1)
    assert [span.low for span in tally.spans()] == list(range(5000 - MOST_SPANS, 5000))


class Algolia:
    def __init__(self, *stories):
        self.stories = list(stories)

    def add(self, ids, age, title="Rust"):
        self.stories += [{"objectID": n, "title": title, "created_at_i": NOW - age(n)} for n in ids]

    async def search(self, request):
        query = request.query
        bounds = [int(each.partition("=")[2]) for each in query["numericFilters"].split(",")]
        titles = ["Rust", *["Just"] * ("typoTolerance" not in query), *["Rusty"] * ("queryType" not in query)]
        titles += ["By the user rust"] * ("author" in query.get("restrictSearchableAttributes", "author"))
        found = [s for s in self.stories if bounds[0] <= s["created_at_i"] <= [*bounds, NOW][1]]
        found = sorted((s for s in found if s["title"] in titles), key=lambda s: -s["created_at_i"])
        size = int(query["hitsPerPage"])
        hits = found[:1000][int(query["page"]) * size :][:size]
        return web.json_response(
            {"hits": hits, "nbPages": -(-len(found[:1000]) // size), "nbHits": len(found)}
        )


def test_hacker_news_walks_back_through_equal_times_and_finds_late_stories():
    news = Algolia()
    news.add([0], lambda n: 2000)
    steps = [lambda: news.add(range(1, 1300), lambda n: n // 250), lambda: news.add([1300], lambda n: 3000)]
    assert sorted(map(int, follow("hn+http://HOST", news.search, steps=steps, query="rust").ids)) == [
        *range(1301)
    ]


def test_hacker_news_starts_with_the_newest_thousand_whole_words():
    news = Algolia()
    news.add(range(1500), lambda n: n * 600)
    for title in ("Just", "Rusty", "By the user rust"):
        news.add([title], lambda n: 5, title)
    got = follow("hn+http://HOST", news.search, steps=[nothing], query="rust")
    assert got.ids == list(map(str, range(1000)))


class Core:
    """Solr with the default schema's guessed fields, whose values are lists."""

    def __init__(self, is_versioned):
        self.is_versioned, self.documents, self.sent, self.clock = is_versioned, {}, 0, NOW * 1000 << 20

    def add(self, ids, age, title="Sun", version=None):
        for id in ids:
            self.clock += 2
            time = datetime.fromtimestamp(NOW - age(id), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
            number = {"_version_": version or self.clock} if self.is_versioned else {}
            self.documents[id] = {"id": f"{id:05}", "title": [title], "ts": [time], **number}

    async def select(self, request):
        query, found = request.query, list(self.documents.values())
        if "fq" in query:
            negated, field, low, high, end = re.fullmatch(
                r"(-?)(\w+):\[(\S+) TO (\S+)([]}])", query["fq"]
            ).groups()
            read = int if field == "_version_" else parse_time
            assert (end == "]") == (high == "*")
            keys = [each[field] if field == "_version_" else read(each[field][0]) for each in found]
            inside = [(low == "*" or read(low) <= key) and (high == "*" or key < read(high)) for key in keys]
            found = [each for each, is_in in zip(found, inside, strict=True) if is_in != bool(negated)]
        for field, way in re.findall(r"(\w+) (asc|desc)", query.get("sort", ""))[::-1]:
            found.sort(key=lambda each: each[field], reverse=way == "desc")
        mark = query.get("cursorMark", "*")
        start = 0 if mark == "*" else int(mark)
        page = found[start:][: int(query["rows"])]
        self.sent += len(page)
        following = str(start + len(page)) if page else mark
        return web.json_response(
            {"response": {"numFound": len(found), "docs": page}, "nextCursorMark": following}
        )


@pytest.mark.parametrize("is_versioned", [True, False])
def test_solr_reads_late_documents_and_not_the_whole_core_again(is_versioned):
    core, sent = Core(is_versioned), []
    core.add(range(3000), lambda n: n * 60)
    steps = [*[lambda: sent.append(core.sent)] * 2, lambda: core.add([3000], lambda n: 600)]
    first = follow("solr+http://HOST/solr/n", core.select, steps=steps)
    assert list(map(int, first.ids)) == [*range(3000)[::-1], 3000]
    assert sent[1] - sent[0] == (0 if is_versioned else 6)
    core.add([3001], lambda n: 10**7)
    assert follow("solr+http://HOST/solr/n", core.select, cursor=first.cursor, once=True).ids == ["03001"]


def test_solr_gives_edits_and_what_a_slow_shard_commits_late():
    core = Core(is_versioned=True)
    core.add(range(10), lambda n: n * 6000)
    steps = [
        lambda: core.add([9], lambda n: n * 6000, "Rain"),
        lambda: core.add([10], lambda n: 0, "Fog", version=core.clock - 7),
    ]
    got = follow("solr+http://HOST/solr/n", core.select, steps=steps)
    assert [each.title for each in got.snippets[10:]] == ["Rain", "Fog"]


@pytest.mark.parametrize("is_versioned", [True, False])
def test_solr_resumes_from_a_released_cursor(is_versioned):
    core = Core(is_versioned)
    core.add(range(100), lambda n: n * 100)
    cursor = released(core.documents[5]["ts"][0])
    got = follow("solr+http://HOST/solr/n", core.select, cursor=cursor, once=True)
    assert sorted(map(int, got.ids)) == list(range(9))


def test_solr_retries_partial_results():
    def page(mark, *ids, partial=False):
        docs = [{"id": id, "title": ["Sun"], "ts": "2026-01-05T10:00:00Z"} for id in ids]
        header = {"partialResults": partial}
        return {"responseHeader": header, "response": {"docs": docs}, "nextCursorMark": mark}

    solr = replies(page("*", "a"), page("A", "a"), page("A", partial=True), page("B", "b"), page("B"))
    assert follow("solr+http://HOST/solr/n#time=ts", solr, once=True).ids == list("ab")


def test_elasticsearch_without_sequence_numbers_is_read_by_time_and_retries_a_failed_shard():
    async def refuse(_):
        return web.json_response({"error": {"reason": "sequence numbers are disabled"}}, status=400)

    hit = {"_index": "n", "_id": "a", "_source": {"title": "Sun", "ts": 5}, "sort": [5, "a"]}
    empty = {"hits": {"hits": []}}
    server = replies(refuse, empty, {**empty, "_shards": {"failed": 1}}, {"hits": {"hits": [hit]}}, empty)
    assert follow("elasticsearch+http://HOST/n#time=ts&key=id", server, once=True).ids == ["n/a"]
