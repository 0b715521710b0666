import csv
import io
import json

import pytest


@pytest.fixture
def file(save, rows):
    return save(rows)


@pytest.fixture
def ask(run):
    def ask(*arguments):
        done = run("search", *arguments, "--format", "json")
        assert done.status == 0, done.err
        return json.loads(done.out)

    return ask


def ids(hits):
    return {hit["id"] for hit in hits}


def test_words_find_clusters_and_then_other_snippets(run, ask, file):
    found = ask("ferry", "violinist", file)
    assert [ids(match["hits"]) for match in found["clusters"]] == [set("ace")]
    assert ids(found["snippets"]) == set("aceg")
    clustered, other = run("search", "ferry violinist", file).out.split("Other matches")
    assert "[a]" in clustered and "Violinist wins a prize [g]" in other
    rows = list(csv.DictReader(io.StringIO(run("search", "ferry violinist", file, "-f", "csv").out)))
    lines = run("search", "ferry violinist", file, "-f", "jsonl").out.splitlines()
    assert ids(rows) == ids(map(json.loads, lines)) == set("aceg")


def test_the_other_ways(run, ask, file):
    assert "greenhouse" in {each["word"] for each in ask("tomato", file, "--related")["words"]}
    assert ids(ask("a greenhouse, " * 30, file, "--similar")["snippets"]) == set("bdf")
    assert ids(ask(file, "--like", "a")["snippets"]) == set("ce")
    assert ids(ask("tomato ferry", file, "--unlike", "a", "-n", "3")["snippets"]) == set("bdf")
    assert ids(ask(file, "--outliers", "-n", "1")["snippets"]) == {"g"}
    for way in (["--outliers"], ["--like", "a"], ["--gather", "1,2"], []):
        assert "] " in run("search", file, *way).out.replace("\n", " ")


def test_subtopics_and_gathering_step_by_step(ask, save, recordings):
    file = save(recordings["news"])
    one, other = ask(file, "-n", "2")["clusters"]
    parts = ask(file, "--subtopics", one["id"], "--subclusters", "kmeans")
    assert {*parts["unclustered"]}.union(*(c["members"] for c in parts["clusters"])) == {*one["members"]}
    step = "--gather", f"{one['id']},{other['id']}"
    largest, inside = ask(file, *step)["clusters"][0], ask(file, *step, "--gather", "1")
    assert {*inside["unclustered"]}.union(*(c["members"] for c in inside["clusters"])) == {
        *largest["members"]
    }


def test_a_saved_state_is_searched_and_left_as_it_was(run, ask, file, tmp_path):
    state = tmp_path / "state"
    run("replay", file, "--state", state, "-a", "hybrid", "-a", "stc")
    before = {path: path.read_bytes() for path in state.rglob("*")}
    for algorithm in ("hybrid", "stc"):
        assert ask("ferry", "--state", state, "-a", algorithm) == ask("ferry", file, "-a", algorithm)
    assert {path: path.read_bytes() for path in state.rglob("*")} == before


def test_text_stays_text(run, save):
    file = save([{"id": "\x1b[31m", "text": "=ferry() \x1b[2J [bold]"}])
    table = run("search", "ferry", file).out
    assert "\x1b" not in table and "[bold]" in table
    assert "'=ferry()" in run("search", "ferry", file, "-f", "csv").out


def test_no_match_is_explained(run, file):
    done = run("search", "ferry", file, "--query", "ferry")
    assert (done.status, done.out) == (0, "") and "own query (ferry)" in done.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "nothing to search"),
        ("FILE ferry", "no file 'ferry'"),
        ("FILE --related", "needs words"),
        ("FILE -q ferry", "put the words before the file"),
        ("ferry FILE --outliers", "takes no words"),
        ("FILE --outliers --like a", "one at a time"),
        ("FILE --like z", "id 'z'"),
        ("FILE --subtopics 99999999999999999999", "no cluster 9"),
        ("FILE --gather one", "not a list of cluster ids"),
        ("FILE --subclusters kmeans", "Add one of those"),
        ("ferry FILE -a all", "one algorithm"),
        ("ferry FILE --state absent", "Search one of them"),
        ("ferry --state absent", "no saved state"),
        ("ferry --state absent --granularity 2", "Leave out --granularity"),
    ],
)
def test_bad_usage(run, file, arguments, message):
    done = run("search", *(file if each == "FILE" else each for each in arguments.split()))
    assert done.status == 2 and message in done.err


@pytest.mark.parametrize(
    ("span", "expected"),
    [
        (["--since", "2024-03-03"], "ce"),
        (["--until", "2024-03-03"], "a"),
        (["--since", "2024-03-02", "--until", "2024-03-05"], "c"),
        (["--since", "3d"], "e"),
        (["--since", "2024-03-03", "--tz", "-05:00"], "e"),
        (["--since", "2024-03-03", "--similar"], "ce"),
        (["--since", "2024-04-01"], ""),
    ],
)
def test_a_search_keeps_to_its_span(ask, save, rows, span, expected):
    found = ask("ferry", save(row | {"time": f"2024-03-0{day}"} for day, row in enumerate(rows, 1)), *span)
    assert ids(found["snippets"]) == set(expected)
    assert [ids(cluster["hits"]) for cluster in found["clusters"]] == ([set(expected)] if expected else [])


def test_a_span_counts_back_from_now_in_a_state(run, ask, save, rows, tmp_path):
    file = save(row | {"time": f"2024-03-0{day}"} for day, row in enumerate(rows, 1))
    run("replay", file, "--speed", "max", "--state", tmp_path / "state")
    assert ask("ferry", "--state", tmp_path / "state", "--since", "9d")["snippets"] == []
    assert ids(ask("ferry", "--state", tmp_path / "state", "--until", "9d")["snippets"]) == set("ace")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["ferry", "--since", "1d"], "No snippet has a time"),
        (["ferry", "--until", "soon"], "not a time"),
        (["--since", "1d"], "digest"),
    ],
)
def test_a_span_that_cannot_apply_is_refused(run, file, arguments, said):
    done = run("search", *arguments, file)
    assert done.status and said in done.err
