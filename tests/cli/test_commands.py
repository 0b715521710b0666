import json

import pytest

from streamclust.cli.demo import SAMPLES
from streamclust.core.batch import METHODS
from streamclust.core.config import MAX_SNIPPET_BYTES
from streamclust.core.online import ALGORITHMS


def groups(report):
    return sorted("".join(cluster["members"]) for cluster in report["clusters"])


@pytest.mark.parametrize("command", [["cluster"], ["replay"], ["replay", "--rate", "2000"]])
def test_the_report(run, save, rows, command):
    done = run(*command, save(rows), "--format", "json")
    report = json.loads(done.out)
    assert done.status == 0
    assert groups(report) == ["ace", "bdf"]
    assert (report["algorithm"], report["counts"]["read"]) == ("hybrid", 7)
    assert 0 < report["lag_ms"]["p50"] <= report["lag_ms"]["p99"] <= report["lag_ms"]["max"]
    assert report["finish_ms"] > 0


def test_several_algorithms_give_a_list(run, save, rows):
    reports = json.loads(run("cluster", save(rows), "-a", "STC", "-a", "all", "-f", "json").out)
    assert [report["algorithm"] for report in reports] == ["stc", *(a for a in ALGORITHMS if a != "stc")]


def test_algorithms_prints_bare_names_when_piped(run):
    assert run("algorithms").out.splitlines() == [*ALGORITHMS, *METHODS]


@pytest.mark.parametrize("name", SAMPLES)
def test_each_demo_finds_clusters(run, name):
    report = json.loads(run("demo", name, "--speed", "max", "--format", "json").out)
    assert len(report["clusters"]) >= 5
    assert report["counts"]["rejected"] == 0


def test_field_options_choose_the_fields(run, save, rows):
    path = save({"ref": row["id"], "words": row["text"], "text": "the same"} for row in rows)
    done = run("cluster", path, "--text-field", "words", "--id-field", "ref", "-f", "json")
    assert groups(json.loads(done.out)) == ["ace", "bdf"]


def test_bad_records_are_named_and_the_rest_is_clustered(run, save, rows):
    huge = {"id": "huge", "text": "word " * (MAX_SNIPPET_BYTES // 5 + 1)}
    done = run("replay", save([*rows[:2], '{"text": "cut', huge, *rows[2:]]), "-f", "json")
    report = json.loads(done.out)
    assert (done.status, report["counts"]["rejected"], groups(report)) == (0, 2, ["ace", "bdf"])
    assert "line 3" in done.err
    assert done.err.count("Rejected") == 2


def test_a_flood_of_bad_records_is_summed_up(run, save, rows):
    done = run("cluster", save([*rows * 100, *['{"cut'] * 150]), "-f", "json")
    assert done.err.count("Rejected") == 100
    assert "150 records were rejected" in done.err


def test_explain(run, save, rows):
    explanation = json.loads(run("cluster", save(rows), "--explain", "c", "-f", "json").out)
    shown = run("cluster", save(rows), "--explain", "c").out
    assert explanation["words"]
    for part in (rows[2]["text"], explanation["label"], *(word for word, _ in explanation["words"])):
        assert part in shown
    assert run("cluster", save(rows), "--explain", "nobody").status == 2


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("cluster missing.jsonl", "missing.jsonl"),
        ("cluster empty.jsonl", "empty.jsonl"),
        ("replay empty.jsonl", "empty.jsonl"),
        ("cluster numbers.jsonl", "text"),
        ("cluster", "FILE"),
        ("clutser rows.jsonl", "clutser"),
        ("cluster rows.jsonl --algorithm magic", "hybrid"),
        ("cluster rows.jsonl --language klingon", "klingon"),
        ("cluster rows.jsonl --format xml", "csv"),
        ("cluster rows.jsonl --window 0", "window"),
        ("cluster rows.jsonl --synonym car", "car=automobile"),
        ("cluster rows.jsonl --settings missing.toml", "missing.toml"),
        ("cluster rows.jsonl --explain a --format csv", "--explain"),
        ("replay rows.jsonl --rate -5", "--rate"),
        ("replay rows.jsonl --speed 0", "--speed"),
        ("replay rows.jsonl --speed nan", "--speed"),
        ("replay rows.jsonl --speed 2 --rate 2", "one of them"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(run, save, rows, monkeypatch, arguments, named):
    folder = save(rows).parent
    (folder / "empty.jsonl").touch()
    (folder / "numbers.jsonl").write_text('{"x": 1, "y": 2}\n{"x": 3, "y": 4}\n')
    monkeypatch.chdir(folder)
    done = run(*arguments.split())
    [line] = done.err.splitlines()
    assert (done.status, done.out) == (2, "")
    assert named in line
