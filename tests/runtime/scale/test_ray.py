import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

from streamclust.cli import main

SCENES = Path(__file__).with_name("on_ray.py")
SIZE = 8000
IDS = [f"s{number}" for number in range(SIZE)]


@pytest.fixture
def path(tmp_path, recordings):
    rows = random.Random(0).choices(recordings["news"], k=SIZE)
    lines = (json.dumps({"id": id, "text": row["text"]}) + "\n" for id, row in zip(IDS, rows, strict=True))
    (tmp_path / "a.jsonl").write_text("".join(lines))
    return tmp_path / "a.jsonl"


def held(report):
    return sorted(report["unclustered"] + [id for cluster in report["clusters"] for id in cluster["members"]])


def test_a_killed_worker_is_restarted_and_each_snippet_counts_once(isolated, path):
    done = isolated(SCENES, "killed", path)
    found = json.loads(done.stdout)
    assert found["ray"] == found["local"], "timing changes nothing"
    assert "was restarted" in done.stderr and "token" not in done.stderr
    assert len(found["actors"]) == 2 and found["victim"] not in found["actors"]
    assert held(found["killed"]) == sorted(IDS)
    assert found["killed"]["counts"]["read"] == SIZE
    assert found["home kept"] and found["other"] == "added"
    assert found["listening"] and all("127.0.0.1" in address for address in found["listening"])


def test_a_state_outlasts_a_killed_worker_and_a_killed_driver(isolated, path, tmp_path):
    texts = [json.loads(line)["text"] for line in path.read_text().splitlines()]
    (other := tmp_path / "b.jsonl").write_text(
        "".join(json.dumps({"text": text}) + "\n" for text in texts * 4)
    )
    found = json.loads(isolated(SCENES, "resumed", path, other).stdout)
    assert "going on after" in found["said"]
    assert held(found["report"]) == sorted(IDS + [f"2:{n + 1}" for n in range(4 * SIZE)])
    assert found["report"]["counts"]["read"] == 5 * SIZE


def test_commands_run_on_a_cluster(isolated, path, tmp_path):
    (other := tmp_path / "b.txt").write_text("Ferry fire in the harbour\nHarbour ferry on fire\n")
    found = json.loads(isolated(SCENES, "on_a_cluster", path, other).stdout)
    refused = found.pop("too many")
    assert refused["status"] == 2 and "2 free CPUs" in refused["error"]
    assert [each["status"] for each in found.values()] == [0, 0, 0], [
        each["error"] for each in found.values()
    ]
    assert held(json.loads(found["cluster"]["out"])) == sorted([*IDS, "2:1", "2:2"])
    assert [json.loads(line)["id"] for line in found["replay"]["out"].splitlines()] == IDS
    assert held(json.loads(found["tail"]["out"])) == sorted(IDS)


def test_a_worker_that_finds_no_cpu_to_restart_on_ends_the_run(isolated):
    done = isolated(SCENES, "without_a_cpu")
    assert "Worker 1 is waiting for a free CPU" in done.stderr
    assert "Worker 1 has found no free CPU" in done.stdout


def test_a_program_may_end_without_closing_its_workers(isolated):
    done = isolated(SCENES, "left_open")
    found = json.loads(done.stdout)
    assert [row["cluster_id"] for row in found["rows"]] == [1, 1]
    assert not done.stderr and not Path(found["folder"]).exists()


def test_a_closed_port_is_an_error(isolated, path):
    code = f"from streamclust.cli import main; print(main(['cluster', '{path}', '--ray', '127.0.0.1:1']))"
    done = isolated("-c", code)
    assert done.stdout == "1\n" and "Cannot join the Ray cluster at 127.0.0.1:1" in done.stderr


def test_a_server_on_workers_answers_each_post_with_its_own_assignments(isolated, path):
    found = json.loads(isolated(SCENES, "serving", path).stdout)
    assert found["posted"] == IDS[:1000]
    assert held(found["report"]) == sorted(IDS[:1000])
    assert sum(each["copies"] for each in found["detail"]["snippets"]) == found["top"]["size"]
    assert found["search"]["clusters"][0]["id"] == found["top"]["id"]
    assert found["split"]["cluster_id"] != found["top"]["id"]
    assert not found["left"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["cluster", "-a", "stc"], "stc cannot be sharded"),
        (["cluster", "--ray", "local"], "no address of a running Ray cluster"),
        (["cluster"], "pip install '.[ray]'"),
    ],
)
def test_what_workers_cannot_do_is_refused(path, capsys, monkeypatch, arguments, message):
    monkeypatch.setattr("os.environ", {})
    assert main([*arguments, str(path), "--workers", "2"]) == 2
    assert message in capsys.readouterr().err


def test_without_the_options_ray_is_not_imported(path):
    code = f"from streamclust.cli import main; import sys; main(['cluster', '{path}']); sys.exit('ray' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
