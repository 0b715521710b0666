import json


def test_a_failed_source_stops_no_other_and_ids_stay_apart(run, save, rows, tmp_path):
    first = save(rows).rename(tmp_path / "first.jsonl")
    whole = tmp_path / "whole.json"
    whole.write_text(json.dumps(rows, indent=1))
    result = run("tail", whole, first, save(rows), "--once", "-f", "json")
    counts = json.loads(result.out)["counts"]
    assert (result.status, counts["read"], counts["duplicates"]) == (0, 14, 0)
    assert "whole.json failed" in result.err
    assert run("tail", whole, "--once").status == 1


def test_a_restart_resumes_and_the_recording_replays_alike(run, save, rows, tmp_path):
    kept = ("--once", "--state", tmp_path / "state", "--record", tmp_path / "run.msgpack", "-f", "json")
    run("tail", save(rows[:3]), *kept)
    resumed = json.loads(run("tail", save(rows), *kept).out)
    replayed = json.loads(run("replay", tmp_path / "run.msgpack", "--speed", "max", "-f", "json").out)
    assert (resumed["counts"]["read"], len(resumed["clusters"])) == (7, 2)
    assert replayed["clusters"] == resumed["clusters"]
    assert "both followed" in run("tail", save(rows), "--record", save(rows)).err


def test_a_lone_source_keeps_its_ids_and_one_added_later_cannot_take_them(run, save, rows, tmp_path):
    kept = ("--once", "--state", tmp_path / "state", "-f", "json")
    first = save(rows).rename(tmp_path / "first.jsonl")
    alone = json.loads(run("tail", first, *kept).out)
    assert alone["clusters"] == json.loads(run("cluster", first, "-f", "json").out)["clusters"]
    counts = json.loads(run("tail", save(rows), *kept).out)["counts"]
    assert (counts["read"], counts["duplicates"], counts["replaced"]) == (14, 0, 0)
