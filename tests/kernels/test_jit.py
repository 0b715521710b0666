"""The cache on disk, tried on a copy of the package with two small kernels added."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import streamclust

RUN = (
    "from streamclust.kernels.jit import load; from streamclust.outer import outer; print(load(outer, 1)(1))"
)
INNER = "from streamclust.kernels.jit import kernel\n@kernel\ndef inner(x):\n    return x + {}\n"


@pytest.fixture
def package(tmp_path):
    copy = tmp_path / "streamclust"
    shutil.copytree(Path(streamclust.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__"))
    (copy / "inner.py").write_text(INNER.format(1))
    (copy / "outer.py").write_text(
        "from streamclust.inner import inner\ndef outer(x):\n    return inner(x)\n"
    )
    return copy


def run(package, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA")}
    command = [sys.executable, "-B", "-c", RUN]
    done = subprocess.run(
        command, cwd=package.parent, env=environment | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return int(done.stdout), done.stderr


def test_compiles_once_and_again_after_damage_or_an_edit_elsewhere(package):
    assert "Compiling" in run(package)[1]
    assert run(package) == (2, "")
    for suffix in ("nbc", "nbi"):
        (file,) = package.glob(f"__pycache__/*.{suffix}")
        file.write_bytes(file.read_bytes()[:50])
        assert run(package)[0] == 2
    assert run(package) == (2, "")
    (package / "inner.py").write_text(INNER.format(5))
    assert run(package)[0] == 6
    assert len(list(package.glob("__pycache__/*.nbi"))) == 1


def test_works_where_no_cache_can_be_written(package):
    blocked = package / "__pycache__"
    blocked.write_text("a file, so that even root cannot make the folder")
    result, message = run(package, HOME=str(blocked), XDG_CACHE_HOME=str(blocked))
    assert result == 2
    assert "NUMBA_CACHE_DIR" in message
