"""What only a real process shows: signals, pipes, terminals and imports."""

import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from subprocess import PIPE

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def start():
    with ExitStack() as stack:

        def start(*arguments, python=(), variables=None, **streams):
            command = [sys.executable, *python, "-m", "streamclust", *map(str, arguments)]
            streams = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE} | streams
            environment = os.environ | {"TERM": "xterm", **(variables or {})}
            process = stack.enter_context(subprocess.Popen(command, cwd=ROOT, env=environment, **streams))
            stack.callback(process.kill)
            return process

        yield start


def test_help_loads_no_heavy_library(start):
    out, imported = start("replay", "--help", python=["-X", "importtime"]).communicate()
    assert b"--speed" in out
    assert b" click" in imported
    for library in (b" numba", b" numpy", b" rich", b" asyncio"):
        assert library not in imported


def test_ctrl_c_quits_the_first_compilation(start, save, rows, tmp_path):
    process = start("cluster", save(rows), variables={"NUMBA_CACHE_DIR": str(tmp_path)})
    assert b"Compiling" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=60) == (b"", b"Error: Interrupted.\n")
    assert process.returncode == 1


def test_standard_input_streams_and_sigterm_ends_it(start, rows):
    process = start("replay", "-", "--format", "jsonl")
    for row in rows:
        process.stdin.write(json.dumps(row).encode() + b"\n")
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["id"] == row["id"]
    process.terminate()
    assert process.wait(60) == 0


def test_ctrl_c_during_a_blocked_write_loses_no_output(start, save, rows):
    path = save({**row, "padding": list(range(50_000))} for row in rows)
    process = start("replay", path, "--format", "jsonl", python=["-u"])
    first = process.stdout.read(1)
    process.send_signal(signal.SIGINT)
    assert json.loads((first + process.stdout.read()).splitlines()[-1])["padding"][-1] == 49_999


def test_ctrl_c_ends_the_live_view_and_prints_the_report(start, save, rows):
    path = save({**row, "time": 1.8e9 + 600 * (row["id"] == "g")} for row in rows)
    screen, terminal = pty.openpty()
    process = start("replay", path, "--format", "json", stderr=terminal)
    os.close(terminal)
    with open(screen, "rb", buffering=0) as screen:  # noqa: PTH123
        shown = b""
        while b"2 clusters" not in shown:
            shown += screen.read(4096)
        process.send_signal(signal.SIGINT)
        while b"Stopped" not in shown:
            shown += screen.read(4096)
        out, _ = process.communicate(timeout=60)
    assert (process.returncode, json.loads(out)["counts"]["read"]) == (0, 6)
    assert shown.rindex(b"\x1b[?25h") > shown.rindex(b"\x1b[?25l"), "the cursor is shown again"


@pytest.mark.parametrize("arguments", [("replay", "--format", "jsonl"), ("cluster",)])
def test_a_closed_pipe_ends_quietly(start, save, rows, arguments):
    process = start(*arguments, save(rows))
    process.stdout.close()
    assert process.wait(300) == 0
    assert b"Error" not in process.stderr.read()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("arguments", [("cluster", "-f", "csv"), ("search", "ferry")])
def test_a_result_that_a_signal_cut_short_is_a_failure(start, rows, arguments, number):
    process = start(*arguments, "-")
    process.stdin.write(json.dumps(rows[0]).encode() + b"\n")
    process.stdin.flush()
    while b"text from" not in process.stderr.readline():
        assert process.poll() is None
    process.send_signal(number)
    assert process.wait(60) == 1
    assert b"Interrupted before the end" in process.stderr.read()


def test_the_rows_of_a_killed_run_are_written_by_the_next(start, run, save, rows, tmp_path):
    given = "tail", save(rows[:4]), "-f", "csv", "--state", tmp_path / "state"
    process = start(*given)
    while b"text from" not in process.stderr.readline():
        assert process.poll() is None
    process.kill()
    process.wait()
    save(rows)
    assert [line[0] for line in run(*given, "--once").out.splitlines()[1:]] == [*"abcdefg"]


def test_half_a_line_from_a_broken_run_spoils_no_row(start, save, rows, tmp_path):
    (out := tmp_path / "out.jsonl").write_text('{"id": "a", "te')
    with out.open("ab") as file:
        assert start("replay", save(rows), "-f", "jsonl", "--state", tmp_path / "s", stdout=file).wait() == 0
    assert [json.loads(line)["id"] for line in out.read_text().splitlines()[1:]] == [*"abcdefg"]


def test_running_out_of_memory_names_a_remedy(run, save, rows, monkeypatch):
    monkeypatch.setattr("streamclust.core.engine.Engine.feed", lambda *_: bytearray(1 << 62))
    done = run("cluster", save(rows))
    assert (done.status, done.out) == (1, "")
    assert "Error: Out of memory. Keep fewer snippets with --window" in done.err
