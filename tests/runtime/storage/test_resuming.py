"""--state and --record as a user meets them."""

import json
import os
import random
import subprocess
import sys
import time

import pytest

from streamclust.core.online import ALGORITHMS

KILLS = int(os.environ.get("STREAMCLUST_KILLS", "0"))
"""Kill every algorithm this many times, in place of the quick test."""


def write(path, snippets):
    rows = (json.dumps({"title": s.title, "text": s.text}) for s in snippets)
    path.write_text("".join(f"{row if n % 50 != 9 else '{broken'}\n" for n, row in enumerate(rows)))
    return path


@pytest.fixture
def report(run):
    def report(*arguments):
        result = run("replay", "--speed", "max", "--format", "json", *arguments)
        assert result.status == 0, result.err
        return {key: value for key, value in json.loads(result.out).items() if not key.endswith("_ms")}

    return report


def test_a_file_that_has_grown_is_read_from_where_it_stopped(tmp_path, stream, report, monkeypatch):
    monkeypatch.chdir(tmp_path)
    report(write(tmp_path / "a.jsonl", stream[:610]), "--state", "state")
    whole = report(write(tmp_path / "a.jsonl", stream))
    assert report("a.jsonl", "--state", "state") == report("./a.jsonl", "--state", "state") == whole


def test_other_files_are_added_under_ids_of_their_own(tmp_path, stream, report):
    state = ("--state", tmp_path / "state")
    report(write(tmp_path / "a.jsonl", stream[:100]), *state)
    report(write(tmp_path / "b.jsonl", stream[100:200]), *state)
    write(tmp_path / "a.jsonl", stream[:100] + stream[200:300])
    assert report(tmp_path / "a.jsonl", *state) == report(write(tmp_path / "whole.jsonl", stream[:300]))


def test_a_changed_file_adds_only_its_new_rows(tmp_path, stream, report):
    path, state = tmp_path / "a.jsonl", ("--state", tmp_path / "state")
    stream = [snippet._replace(title=f"Story {n}") for n, snippet in enumerate(stream)]
    report(write(path, stream[:100]), *state)
    counts = report(write(path, stream[50:200]), *state)["counts"]
    assert (counts["duplicates"], counts["clustered"] + counts["unclustered"]) == (49, 196)


def test_a_file_is_not_recorded_onto_itself(tmp_path, stream, run):
    path = write(tmp_path / "a.jsonl", stream[:5])
    assert "both replayed and recorded" in run("replay", path, "--record", path).err


def test_what_a_pipe_gives_after_a_restart_is_new(tmp_path):
    command = [sys.executable, "-m", "streamclust", "replay", "-", "-f", "jsonl", "--state", tmp_path]
    printed = [subprocess.check_output(command, input=b"Ferry crossing cancelled\n") for _ in range(2)]
    assert [(row["id"], row["cluster_id"]) for row in map(json.loads, printed)] == [("1", 1), ("2", 1)]


@pytest.mark.parametrize("algorithm", ALGORITHMS if KILLS else ["hybrid"])
def test_a_run_that_is_killed_again_and_again_ends_as_an_unbroken_one(
    tmp_path, stream, run, report, algorithm
):
    """Each kill falls at a random moment in a life that prints a random number of lines."""
    kills, dice = KILLS or 4, random.Random(algorithm)
    path = write(tmp_path / "a.jsonl", dice.choices(stream, k=3000 + 700 * kills))
    given = (path, "--algorithm", algorithm, "--window", "300")
    kept = ("--state", tmp_path / "state", "--record", tmp_path / "run.msgpack")
    unbroken = report(*given)
    lines = run("replay", *given, "--format", "jsonl").out.splitlines()
    expected = {row["id"]: row["cluster_id"] for row in map(json.loads, lines)}
    command = [sys.executable, "-m", "streamclust", "replay", *given, *kept, "--rate", "5000", "-f", "jsonl"]
    for _ in range(kills):
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            printed = [process.stdout.readline() for _ in range(dice.randint(1, 400))]
            time.sleep(dice.random() / 100)
            process.kill()
            printed += process.stdout.readlines()
        assert process.returncode == -9
        for row in (json.loads(line) for line in printed if line.endswith(b"\n")):
            assert expected[row["id"]] == row["cluster_id"], "as in the unbroken run"
    assert report(*given, *kept) == unbroken
    assert report(tmp_path / "run.msgpack") == unbroken
