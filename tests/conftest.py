"""Tests run the kernels with bounds checks, or under NUMBA_BOUNDSCHECK=0 as users do. Each has its own cache."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parents[1]
ISOLATED = ROOT / "tools" / "isolated"
CHECKED = os.environ.setdefault("NUMBA_BOUNDSCHECK", "1") != "0"
os.environ["NUMBA_CACHE_DIR"] = str(ROOT / ".cache" / ("numba" if CHECKED else "numba-unchecked"))
sys.modules["ray"] = None  # It may start only under `isolated`, never in this process.

settings.register_profile("seeded", deadline=None, derandomize=True, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def recordings():
    """The rows of each packaged recording, by name."""
    paths = (ROOT / "replay_data").glob("*.jsonl")
    return {p.stem: [json.loads(line) for line in p.read_text(encoding="utf-8").splitlines()] for p in paths}


@pytest.fixture(scope="session")
def isolated():
    """Run Python in a network that has only loopback. Ray and Firefox are never started anywhere else."""
    if not shutil.which("unshare") or subprocess.run([ISOLATED, "true"], capture_output=True).returncode:
        pytest.skip("A private network namespace needs Linux, root and iproute2.")

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        command = [ISOLATED, sys.executable, *arguments]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=400)
        assert done.returncode == 0, done.stderr[-3000:]
        return done

    return run


@pytest.fixture
def ctrl_c():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: signal.raise_signal(signal.SIGINT)
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


def pytest_addoption(parser):
    parser.addoption("--forbid-skips", action="store_true", help="Fail if any test is skipped.")


def pytest_sessionfinish(session):
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    if skipped and session.config.getoption("--forbid-skips"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
