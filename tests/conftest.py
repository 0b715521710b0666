"""Tests run the kernels with bounds checks, or under NUMBA_BOUNDSCHECK=0 as users do. Each has its own cache."""

import json
import os
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parents[1]
CHECKED = os.environ.setdefault("NUMBA_BOUNDSCHECK", "1") != "0"
os.environ["NUMBA_CACHE_DIR"] = str(ROOT / ".cache" / ("numba" if CHECKED else "numba-unchecked"))

settings.register_profile("seeded", deadline=None, derandomize=True, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def recordings():
    """The rows of each packaged recording, by name."""
    paths = (ROOT / "replay_data").glob("*.jsonl")
    return {p.stem: [json.loads(line) for line in p.read_text(encoding="utf-8").splitlines()] for p in paths}


def pytest_addoption(parser):
    parser.addoption("--forbid-skips", action="store_true", help="Fail if any test is skipped.")


def pytest_sessionfinish(session):
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    if skipped and session.config.getoption("--forbid-skips"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
