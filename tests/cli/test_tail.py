import json
from contextlib import closing
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

from streamclust.core.config import STREAM_WINDOW, Settings
from streamclust.core.records import Snippet
from streamclust.runtime.storage.recorder import Recorder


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


def test_a_csv_under_a_state_is_whole_on_every_run(run, save, rows, tmp_path):
    given, state = ("--once", "-f", "csv"), ("--state", tmp_path / "state")
    unbroken = run("tail", save(rows), *given).out
    run("tail", save(rows[:3]), *given, *state)
    assert [run("tail", save(rows), *given, *state).out for _ in range(2)] == [unbroken] * 2
    assert len(unbroken.splitlines()) == 8


def test_a_lone_source_keeps_its_ids_in_a_recording_of_the_first_release(run, rows, tmp_path):
    """That release named a source with all its parameters."""
    (tmp_path / "api").write_text(json.dumps(rows))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        source, path = f"json+http://127.0.0.1:{server.server_port}/api?appid=k3y", tmp_path / "run.jsonl"
        with closing(Recorder(path, Settings(window=STREAM_WINDOW))) as recorder:
            recorder.append([{"arrived": 0.0, "source": source, **Snippet(**rows[0])._asdict()}])
        done = run("tail", source, "--once", "--record", path, "-f", "jsonl")
        server.shutdown()
    assert [json.loads(line)["snippet_id"] for line in done.out.splitlines()] == list("abcdefg")
    assert json.loads(run("cluster", path, "-f", "json").out)["counts"]["duplicates"] == 1
