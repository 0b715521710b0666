"""The commands trial and compare."""

import csv
import json
from xml.etree import ElementTree

import pytest

BOTH = ("-a", "kmeans", "-a", "lingo")


@pytest.fixture
def path(rows, save):
    topics = ["ferry", "tomato", "Ferry ", "tomato", "ferry", "tomato", None]
    return save([row | {"Topic": topic, "site": "x"} for row, topic in zip(rows, topics, strict=True)])


def texts_in(image):
    return {node.text for node in ElementTree.parse(image).iterfind(".//{*}text")}


def test_trial_times_each_size_form_and_algorithm(run, path):
    result = run("trial", path, *BOTH, "--sizes", "4,50", "--trials", 2, "-f", "json")
    timings = json.loads(result.out)
    assert [(t["documents"], t["form"], t["algorithm"]) for t in timings] == [
        (size, form, name)
        for size in (4, 7)
        for form in ("whole", "excerpts", "keywords")
        for name in BOTH[1::2]
    ]
    assert all(0 < t["finish_ms"]["mean"] <= t["total_ms"]["mean"] <= t["total_ms"]["max"] for t in timings)
    assert "has 7 documents" in result.err


@pytest.mark.parametrize("grouping", [(), ("--group-by", "site")])
def test_compare_scores_against_the_truth(run, path, grouping):
    (row,) = json.loads(run("compare", path, "-a", "lingo", "--truth", "topic", *grouping, "-f", "json").out)
    assert [row[name] for name in ("clusters", "ari", "outlier_f", "overlap")] == [2, 1, 1, 0]
    assert row["coverage"] == round(6 / 7, 4)


def test_compare_gives_a_row_for_each_value_of_a_setting(run, path, tmp_path):
    def scores(*more):
        found = json.loads(run("compare", path, *BOTH, *more, "-f", "json").out)
        return [{name: value for name, value in row.items() if not name.endswith("_ms")} for row in found]

    both = scores("--clusters", 1, "--clusters", 2, "--clusters", 1)
    assert [row.pop("clusters_asked") for row in both] == [1, 2, 1, 2]
    assert both[::2] == scores("--clusters", 1) != scores("--clusters", 2) == both[1::2]

    varied = "--granularity", 1, "--granularity", 3, "--stemmer", "none", "--stemmer", "light"
    table = run("compare", path, "-a", "hybrid", *varied, "--plot", tmp_path / "a.svg").out
    names = {f"hybrid, granularity {x}, stemmer {stemmer}" for x in (1, 3) for stemmer in ("none", "light")}
    assert all(name in table for name in names) and names <= texts_in(tmp_path / "a.svg")


@pytest.mark.parametrize("command", [("trial", "--trials", 1), ("trial", "--sizes", "3,6"), ("compare",)])
def test_every_format_and_the_plot_name_each_algorithm(run, path, command, tmp_path):
    def output(*more):
        return run(*command, path, *BOTH, *more).out

    lines = list(map(json.loads, output("-f", "jsonl").splitlines()))
    cells = list(csv.DictReader(output("-f", "csv").splitlines()))
    assert [row["algorithm"] for row in lines] == [row["algorithm"] for row in cells] != []
    assert {"kmeans", "lingo"} <= set(output("--plot", tmp_path / "a.svg").split()) & texts_in(
        tmp_path / "a.svg"
    )


@pytest.mark.parametrize(
    "arguments, remedy",
    [
        (("trial", "--sizes", "ten"), "100,1000"),
        (("trial", "--plot", "a.png"), ".svg"),
        (("compare", "--plot", "missing/a.svg"), "no folder"),
        (("compare", "--truth", "class"), "'Topic'"),
        (("compare", "--group-by", "id"), "no two rows"),
    ],
)
def test_mistakes_are_named(run, path, arguments, remedy):
    result = run(*arguments, path)
    assert (result.status, result.out) == (2, "") and remedy in result.err
