"""The package works without what only POSIX systems have."""

import json
import subprocess
import sys

from tests.conftest import ROOT

WITHOUT_POSIX = """
import asyncio, os, pkgutil, signal, sys, types
from importlib import import_module

import aiohttp.web, filelock, numba, rich.console  # Each has its own way on Windows, which it would not take here.

whole_os = types.SimpleNamespace(**vars(os))
for name, module in list(sys.modules.items()):
    if name.startswith("filelock") and vars(module).get("os") is os:
        module.os = whole_os  # It has chosen its POSIX lock, which Windows never runs.

for name in ("fcntl", "grp", "pty", "pwd", "resource", "termios", "tty"):
    sys.modules[name] = None
for name in ("fchmod", "fork", "getuid", "killpg", "mkfifo", "pread", "pwrite", "O_NONBLOCK", "O_DIRECTORY"):
    delattr(os, name)
for name in ("SIGALRM", "SIGHUP", "SIGKILL", "SIGPIPE", "pthread_sigmask", "setitimer"):
    delattr(signal, name)
asyncio.SelectorEventLoop.add_signal_handler = None

import streamclust.cli

for module in pkgutil.walk_packages(streamclust.__path__, "streamclust."):
    if not module.name.endswith("__main__"):
        import_module(module.name)
sys.exit(max(streamclust.cli.main(command.split()) for command in sys.argv[1:]))
"""


def test_the_commands_run_without_the_posix_only_modules(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    (tmp_path / "a.txt").write_text("Roof leak by the chimney\nPiano tuning\nRoof leak again\n")
    commands = [
        "cluster a.txt -f json",
        "replay a.txt --state state --record run.msgpack -f json",
        "tail a.txt --once --state state --record run.msgpack -f json",
        "replay run.msgpack --speed max -f json",
    ]
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_POSIX, *commands], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    found = [json.loads(line)["clusters"][0]["members"] for line in done.stdout.splitlines()]
    assert found == [["1", "3"]] * 4
