"""How kernels are called, and their cache on disk, tried on a copy of the package with two small ones added."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np
import pytest

import streamclust
from streamclust.core.kernels.cache import Files
from streamclust.core.kernels.jit import load
from streamclust.core.kernels.native import argument_type, run_of, without_negative_indices
from streamclust.core.kernels.tables import following, record

RUN = "from streamclust.core.kernels.jit import load; from streamclust.outer import outer; print(load(outer, 1)(1))"
INNER = "from streamclust.core.kernels.jit import kernel\n@kernel\ndef inner(x):\n    return x + {}\n"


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


def cut(data):
    return data[:50]


def zeroed(data):
    """Within the machine code, where unpickling notices nothing."""
    return data[:200] + bytes(512) + data[712:]


def test_compiles_once_and_again_after_damage_or_an_edit_elsewhere(package):
    assert "Compiling" in run(package)[1]
    assert run(package) == (2, "")
    for suffix, damage in [("nbc", cut), ("nbi", cut), ("nbc", zeroed)]:
        (file,) = package.glob(f"__pycache__/*.{suffix}")
        file.write_bytes(damage(file.read_bytes()))
        result, message = run(package)
        assert result == 2 and "Compiling" in message
    assert run(package) == (2, "")
    (package / "inner.py").write_text(INNER.format(5))
    assert run(package)[0] == 6
    assert len(list(package.glob("__pycache__/*.nbi"))) == 1


def test_what_the_wheel_brought_is_used_only_if_it_is_whole_and_for_this_cpu(package, tmp_path):
    run(package)
    (package / "__pycache__").rename(shipped := package / "core/kernels/compiled")
    assert run(package) == (2, "")
    assert run(package, NUMBA_CACHE_DIR=str(tmp_path / "elsewhere")) == (2, "")
    result, message = run(package, NUMBA_CACHE_DIR=str(tmp_path / "other"), NUMBA_CPU_NAME="generic")
    assert result == 2 and "Compiling" in message
    (file,) = shipped.glob("*.nbc")
    file.write_bytes(zeroed(file.read_bytes()))
    result, message = run(package, NUMBA_CACHE_DIR=str(tmp_path / "damaged"))
    assert result == 2 and "Compiling" in message


def test_processes_that_start_together_compile_once(package):
    with ThreadPoolExecutor() as pool:
        results, messages = zip(*pool.map(run, [package] * 2), strict=True)
    assert results == (2, 2)
    assert "".join(messages).count("Compiling") == 1


def test_a_table_is_derived_again_only_after_damage_or_an_edit(tmp_path):
    def table(fingerprint, value):
        return Files(tmp_path, "name", fingerprint).table(lambda: value)

    assert [table("a", 1), table("a", 2), table("b", 3)] == [1, 1, 3]
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:-1])
    assert [table("b", 4), table("b", 5)] == [4, 4]


def test_works_where_no_cache_can_be_written(package):
    blocked = package / "__pycache__"
    blocked.write_text("a file, so that even root cannot make the folder")
    result, message = run(package, HOME=str(blocked), XDG_CACHE_HOME=str(blocked))
    assert result == 2
    assert "NUMBA_CACHE_DIR" in message


class Inner(NamedTuple):
    grid: np.ndarray
    factor: int


class Outer(NamedTuple):
    rows: np.ndarray
    nothing: None
    inner: Inner


def weighed(state):
    total = 0.0
    for row in state.rows:
        total += row["value"]
    return total * state.inner.factor + state.inner.grid[1, 2] + 1000 * state.inner.grid.size


def test_a_kernel_sees_nested_arrays_as_they_are_at_each_call():
    state = Outer(np.ones(3, [("pad", "i2"), ("value", "f8")]), None, Inner(np.arange(12.0).reshape(3, 4), 7))
    compiled = numba.njit((argument_type(numba.typeof(state)),))(weighed)
    (entry,) = (overload.entry_point for overload in compiled.overloads.values())
    assert entry(state) == weighed(state)
    state.rows.resize(100_000, refcheck=False)
    state.rows["value"][-1] = 5
    assert entry(state) == weighed(state) == 8 * 7 + 6 + 12_000


def test_a_run_is_a_slice_that_is_not_clamped():
    @numba.njit(boundscheck=True)
    def mark(rows, start, count):
        run = run_of(rows, start, count)
        for row in run:
            row.value += 1
        return len(run)

    for start, count in (0, 5), (2, 2), (5, 0):
        rows = np.zeros(5, record(pad="i1", value="f8"))
        assert mark(rows, start, count) == count
        assert rows["value"].nonzero()[0].tolist() == list(range(start, start + count))
    for start, count in (4, 2), (-1, 2):
        with pytest.raises(IndexError):
            mark(rows, start, count)


@pytest.mark.skipif(not numba.config.BOUNDSCHECK, reason="Only a bounds check shows it.")
def test_only_this_package_loses_negative_indices():
    with without_negative_indices():
        assert numba.njit(lambda values, at: values[at])(np.arange(3), -1) == 2
    rows = np.zeros(3, record(next="i4"))
    with pytest.raises(IndexError):
        load(following, rows, 0, 0)(rows, 0, -1)
