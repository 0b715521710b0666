import json

import pytest

from streamclust.core import batch
from streamclust.core.batch import runner


@pytest.mark.parametrize("command", [["cluster"], ["replay", "--rate", "500"]])
def test_a_method_runs_once_and_its_rows_have_the_final_clusters(run, save, rows, command, monkeypatch):
    runs, pose = [], runner.pose
    monkeypatch.setattr(runner, "pose", lambda *given: runs.append(1) or pose(*given))
    done = run(*command, save(rows), "-a", "KMeans", "-f", "jsonl")
    first, second, *rest = [json.loads(line)["cluster_id"] for line in done.out.splitlines()]
    assert {first, second} == {1, 2} and rest == [first, second, first, second, None]
    assert len(runs) == 1


def test_the_count_and_similarity_come_from_options_or_a_file(run, save, rows, tmp_path):
    settings = tmp_path / "settings.toml"
    settings.write_text('algorithm = "group-average"\nclusters = 1\nsimilarity = "dice"\n')

    def count(*options):
        done = run("cluster", save(rows), "--settings", settings, "-f", "json", *options)
        return len(json.loads(done.out)["clusters"])

    assert (count(), count("--clusters", 2, "--similarity", "Jaccard")) == (1, 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["cluster", "-a", "kmeans", "--clusters", "0"], "a whole number from 1 up"),
        (["cluster", "--clusters", "3"], "cannot be set for hybrid"),
        (["cluster", "-a", "kmeans", "--similarity", "dice"], "Only single-link"),
        (["cluster", "-a", "single-link"], "at most 5. Use hybrid or buckshot"),
        (["replay", "-a", "kmeans", "--state", "state"], "cannot keep a state"),
        (["tail", "-a", "kmeans"], "cannot follow"),
        (["serve", "-a", "kmeans", "--port", "0"], "is a batch method"),
        (["replay", "-a", "kmeans", "--events"], "cannot give events"),
    ],
)
def test_refusals(run, save, rows, arguments, message, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(batch, "MAX_PAIRWISE_SNIPPETS", 5)
    done = run(*arguments, save(rows))
    assert (done.status, done.out) == (2, "")
    assert message in " ".join(done.err.split())
    assert not (tmp_path / "state").exists()


def test_degrees_of_membership_are_in_the_json_report(run, save, rows):
    clusters = json.loads(run("cluster", save(rows), "-a", "fuzzy-cmeans", "-f", "json").out)["clusters"]
    assert len(clusters) == 2
    assert all(cluster["degrees"][id] > 0.5 for cluster in clusters for id in cluster["members"])
