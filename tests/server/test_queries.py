"""POST /api/cluster, and Carrot2's route on the same pool."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families

from streamclust import Clusterer
from streamclust.server.one_query import FIELDS
from tests.server import specification
from tests.server.serving import serve

TEXTS = ["Ferry fares rise", "Tomato blight spreads", "Ferry fares fall", "Tomato blight returns"]


@pytest.fixture(scope="module")
def server():
    with serve("--query-processes", 2) as served:
        yield served


def groups(report):
    return sorted(cluster["members"] for cluster in report["clusters"])


def metric(server, name, **labels):
    samples = (s for family in text_string_to_metric_families(server.get("/metrics")) for s in family.samples)
    return sum(
        s.value for s in samples if s.name == f"streamclust_{name}" and labels.items() <= s.labels.items()
    )


def results(recordings, name):
    return [{key: row[key] for key in ("id", "title", "text") if key in row} for row in recordings[name]]


@pytest.mark.parametrize(
    "settings",
    [
        {"query": "jaguar"},
        {"granularity": 3, "language": "en", "stop_words": ["car"], "synonyms": {"cat": "feline"}},
        {"algorithm": "stc", "phrase_words": 2, "banned_labels": ["jaguar"]},
        {"algorithm": "fuzzy-cmeans", "clusters": 3},
    ],
    ids=lambda settings: ",".join(settings),
)
def test_the_report_is_that_of_a_clusterer(server, recordings, settings):
    snippets, clusterer = results(recordings, "search"), Clusterer(**settings)
    clusterer.add_many(snippets)
    report, expected = server.post("/api/cluster", settings | {"snippets": snippets}), clusterer.report()
    for name in ("algorithm", "unclustered", "counts", "themes"):
        assert report[name] == expected[name]
    assert groups(report) == groups(expected) != []
    timings = report["timings"]
    assert min(timings.values()) > 0 and timings.pop("total_ms") == pytest.approx(
        sum(timings.values()), abs=0.01
    )


def test_many_at_once_each_get_their_own_answer_and_leave_the_stream_alone(server):
    def ask(n):
        snippets = [{"id": f"{n}.{i}", "text": text} for i, text in enumerate(TEXTS)]
        return groups(server.post("/api/cluster", {"snippets": snippets}))

    before = metric(server, "queries_total", route="/api/cluster", outcome="answered")
    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(ask, range(40)))
    assert answers == [[[f"{n}.0", f"{n}.2"], [f"{n}.1", f"{n}.3"]] for n in range(40)]
    assert metric(server, "queries_total", route="/api/cluster", outcome="answered") == before + 40
    assert metric(server, "query_seconds_count", route="/api/cluster") == before + 40
    assert metric(server, "queries_open") == server.get("/api/clusters")["counts"]["read"] == 0


@pytest.mark.parametrize(
    ("snippets", "names"),
    [
        (TEXTS, {}),
        ([{"Headline": text, "link": f"https://example.org/{n}"} for n, text in enumerate(TEXTS)], {}),
        ([{"title": "", "content": text} for text in TEXTS], {}),
        ([{"hit": {"words": text}, "text": "Violins"} for text in TEXTS], {"text_field": "hit.words"}),
        ([{"text": text, "id": "x", "rank": n} for n, text in enumerate(TEXTS, 1)], {"id_field": "rank"}),
        ([{"text": text} for text in TEXTS], {"title_field": "text", "query": None}),
    ],
)
def test_fields_are_found_or_named_and_a_missing_id_is_the_position(server, snippets, names):
    assert groups(server.post("/api/cluster", names | {"snippets": snippets})) == [["1", "3"], ["2", "4"]]


def test_vectors_and_side_fields_are_taken(server):
    vectors = {"ferry": [1, 0, 0], "tomato": [0, 1, 0], "boat": [1, 0.1, 0]}
    snippets = [{"text": text, "vector": vector} for text, vector in vectors.items()]
    assert groups(server.post("/api/cluster", {"snippets": snippets})) == [["1", "3"]]
    snippets = [{"text": text, "site": text[0]} for text in TEXTS]
    assert (
        "site" in server.post("/api/cluster", {"snippets": snippets, "side_fields": ["site"]})["side_fields"]
    )


def test_no_result_vanishes(server):
    snippets = [
        {"id": "a", "text": TEXTS[0]},
        7,
        {"id": "a", "text": TEXTS[2]},
        {"id": "a", "text": TEXTS[0]},
    ]
    report = server.post("/api/cluster", {"snippets": snippets})
    assert groups(report) == [["a", "a#2"]] and "record 2" in report["rejected"][0]["place"]
    assert [report["counts"][name] for name in ("read", "rejected", "duplicates")] == [4, 1, 1]
    empty = server.post("/api/cluster", {"snippets": [], "text_field": "body"})
    assert (empty["clusters"], empty["counts"]["read"]) == ([], 0)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "not an object with snippets"),
        (b"{oops", "not valid JSON"),
        (b'{"snippets": ["caf\xe9"]}', "not UTF-8"),
        (b"[" * 100_000, "nested"),
        (TEXTS, "not an object with snippets"),
        ({"snippets": "Ferry"}, "snippets is not a list"),
        ({"snippets": [{"colour": "red"}]}, "colour"),
        ({"snippets": TEXTS, "model": "folder"}, "unknown field, 'model'"),
        ({"snippets": TEXTS, "synonyms": 5}, "synonyms is not"),
        ({"snippets": TEXTS, "stop_words": [[]]}, "stop_words"),
        ({"snippets": TEXTS, "granularity": 50}, "0.1"),
        ({"snippets": TEXTS, "algorithm": "magic"}, "no algorithm 'magic'"),
        ({"snippets": TEXTS, "language": "Elvish"}, "Elvish"),
        ({"snippets": [{"text": "Ferry"}], "text_field": "body"}, "drop the parameter text_field"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_bad_request_is_told_the_cause(server, body, cause):
    before = metric(server, "queries_total", outcome="invalid")
    assert cause in server.post("/api/cluster", body, status=400)["error"]
    assert metric(server, "queries_total", outcome="invalid") == before + 1


@pytest.mark.parametrize(
    ("language", "texts"),
    [
        ("Brazilian", ["Greve dos ônibus hoje", "Receita de bolo", "Greve dos ônibus acaba"]),
        ("Chinese-Simplified", ["渡轮票价上涨", "番茄病害蔓延", "渡轮票价下降"]),
        ("Chinese-Traditional", ["渡輪票價上漲", "番茄病害蔓延", "渡輪票價下降"]),
    ],
)
def test_carrot2_shares_the_pool_and_has_its_own_names_for_languages(server, language, texts):
    before = metric(server, "queries_total", route="/service/cluster")
    request = {"language": language, "algorithm": "STC", "documents": [{"title": text} for text in texts]}
    assert [each["documents"] for each in server.post("/service/cluster", request)["clusters"]] == [[0, 2]]
    assert language in server.get("/service/list")["algorithms"]["STC"]
    assert metric(server, "queries_total", route="/service/cluster") == before + 1


def test_no_process_starts_unasked_or_outlives_a_kill():
    with serve() as server:
        assert metric(server, "query_processes") == 0
        server.post("/api/cluster", {"snippets": TEXTS})
        assert metric(server, "query_processes") == 1
        server.process.kill()
        # The pool's processes share the server's pipes, which end only when the last of them has.
        assert "Traceback" not in server.process.communicate(timeout=60)[1]


def test_the_document_names_every_field_of_the_request():
    route = specification.SPEC["paths"]["/api/cluster"]["post"]
    assert route["requestBody"]["content"]["application/json"]["schema"]["properties"].keys() == FIELDS.keys()


@pytest.mark.parametrize("named", [{}, {"text_field": "body"}, {"text_field": "_source.body"}])
def test_hits_are_taken_as_elasticsearch_gives_them(server, named):
    hits = [
        {"_index": "site", "_id": id, "_source": {"body": text}, "highlight": {"body": ["<em>Some</em>"]}}
        for id, text in zip("abcd", TEXTS, strict=True)
    ]
    assert groups(server.post("/api/cluster", {"snippets": hits} | named)) == [["a", "c"], ["b", "d"]]
