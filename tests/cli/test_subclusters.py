import csv
import io
import json

import pytest


@pytest.mark.parametrize("command", [["cluster"], ["replay", "--speed", "max"]], ids=lambda each: each[0])
def test_every_format_gives_the_same_directory(run, save, recordings, command):
    arguments = *command, save(recordings["tickets"]), "--subclusters", "kmeans", "--format"
    clusters = json.loads(run(*arguments, "json").out)["clusters"]
    parts = [(cluster, part) for cluster in clusters for part in cluster["subclusters"]]
    wanted = {id: (cluster["label"], part["label"]) for cluster, part in parts for id in part["members"]}
    assert len(wanted) > len(recordings["tickets"]) / 2
    for rows in (
        csv.DictReader(io.StringIO(run(*arguments, "csv").out)),
        map(json.loads, run(*arguments, "jsonl").out.splitlines()),
    ):
        assert {
            r["id"]: (r["cluster_label"], r["subcluster_label"]) for r in rows if r["subcluster_id"]
        } == wanted
    table = run(*arguments, "table").out
    assert all(f"{part['size']:10}  {part['label']}" in table for _, part in parts)


def test_each_algorithm_has_its_own_columns(run, save, rows):
    done = run("cluster", save(rows), "-a", "stc", "-a", "kmeans", "--subclusters", "hybrid", "-f", "jsonl")
    assert {"stc_subcluster_id", "kmeans_subcluster_label"} < json.loads(done.out.splitlines()[0]).keys()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["cluster", "--subclusters", "magic"], "no algorithm 'magic'"),
        (["cluster", "--subclusters", "stc", "--explain", "a"], "--explain"),
        (["replay", "--subclusters", "stc", "--events"], "--events"),
    ],
)
def test_bad_usage(run, save, rows, arguments, message):
    done = run(*arguments, save(rows))
    assert done.status == 2 and message in done.err
