"""The build hook, on a copy of the package that precompiles one small kernel in place of them all."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
ONE_KERNEL = """
import numpy as np
from streamclust.derived.themes.kernels import highest
assert highest(np.array([[1.0, 3.0, 2.0]]), 1)[0].item() == 1
"""
SHIPPED = "streamclust/core/kernels/compiled/"


def python(code, folder, **variables):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("NUMBA_", "STREAMCLUST_"))}
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=folder, env=inherited | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


@pytest.fixture
def build(tmp_path):
    project = tmp_path / "project"
    for folder in ("streamclust", "replay_data", "tools/backend"):
        shutil.copytree(ROOT / folder, project / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, project)

    def built(precompiling, **variables):
        """What the build asked for and said, and the kernels' files in the wheel, which is unpacked."""
        (project / "streamclust/runtime/precompiling.py").write_text(precompiling)
        code = "import wheel_kernels as w; print(w.get_requires_for_build_wheel()); w.build_wheel('dist')"
        said = python(code, project, PYTHONPATH=str(project / "tools/backend"), **variables)
        with zipfile.ZipFile(*project.glob("dist/*.whl")) as wheel:
            wheel.extractall(tmp_path / "installed")
            return said, [name for name in wheel.namelist() if name.startswith(SHIPPED)]

    return built


def test_an_installed_wheel_loads_what_its_build_compiled(build, tmp_path):
    def first_run(cache):
        return python(ONE_KERNEL, tmp_path / "installed", NUMBA_CACHE_DIR=str(tmp_path / cache))

    said, kernels = build(ONE_KERNEL, NUMBA_BOUNDSCHECK="1", PYTHONSAFEPATH="1")
    assert "'numba>=" in said and sorted(Path(name).suffix for name in kernels) == [".nbc", ".nbi"]
    assert first_run("empty") == ""
    shutil.rmtree(tmp_path / "installed" / SHIPPED)
    assert "Compiling" in first_run("another")


def test_a_build_that_cannot_compile_says_so_and_still_gives_a_wheel(build):
    said, kernels = build("raise SystemExit(1)")
    assert "Not all kernels were compiled" in said and not kernels


def test_precompiling_can_be_turned_off(build):
    said, kernels = build("print('It ran')", STREAMCLUST_PRECOMPILE="0")
    assert "numba" not in said and "It ran" not in said and not kernels
