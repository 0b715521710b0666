"""No kernel is loaded, or compiled, once a stream runs; and the wheel's build compiles all the usual ones."""

import json
import os
import re
import subprocess
import sys

import pytest

from streamclust.core.online import ALGORITHMS
from tests.conftest import ROOT
from tests.server.serving import serve

NEWS = ROOT / "replay_data/news.jsonl"
UNUSUAL = [
    {"id": "zh", "text": "渡船在港口起火"},
    {"id": "th", "text": "เรือข้ามฟากไฟไหม้"},
    {"id": "de", "text": "Die Fähre <b>brennt</b> im Hafen"},
    {"id": "vector", "text": "Ferry fire", "vector": [1, 0, 1]},
]
PRECOMPILE = """
from streamclust.core.kernels import jit
from streamclust.runtime import precompiling

for job in precompiling.jobs():
    job()
print(*(function.__name__ for function, _ in jit._loaded))
"""


@pytest.fixture
def telling_of_loads(monkeypatch):
    monkeypatch.setenv("NUMBA_DEBUG_CACHE", "1")
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")


def test_no_request_loads_a_kernel(telling_of_loads, tmp_path):
    with serve("--state", tmp_path, "--window", 150, "--retention", "all") as server:
        out = server.process.stdout.fileno()
        os.set_blocking(out, False)
        assert b"[cache]" in os.read(out, 1 << 20)
        server.post("/api/snippets", list(map(json.loads, NEWS.read_text().splitlines())))
        server.post("/api/snippets", UNUSUAL)
        first, second, third = (each["id"] for each in server.get("/api/clusters")["clusters"][:3])
        for path in (
            *("themes", "digest", "counts", "alerts", "outliers", "export", "related?q=ferry"),
            *("search?q=ferry", "search?q=%E8%88%B9", "snippets?fold=true", f"clusters/{first}?q=fire"),
        ):
            server.get(f"/api/{path}")
        server.post("/api/similar", {"id": "de"})
        server.post(f"/api/clusters/{first}/rename", {"label": "Ferries"})
        server.post(f"/api/clusters/{second}/merge", {"other": third})
        server.post("/api/snippets", [{"text": "Ferry fire again"}])
        server.post("/api/undo")
        server.post(f"/api/clusters/{first}/split", {})
        server.ask("DELETE", "/api/snippets/de")
        with pytest.raises(BlockingIOError):
            print(os.read(out, 1 << 20))


def test_a_replay_loads_nothing_between_its_first_row_and_its_last(telling_of_loads, tmp_path):
    rows = NEWS.read_text() + "".join(json.dumps(row) + "\n" for row in UNUSUAL)
    (file := tmp_path / "rows.jsonl").write_text(rows)
    options = "--rate", "2000", "--window", "150", "--state", tmp_path / "state", "--format", "jsonl"
    command = [sys.executable, "-X", "importtime", "-m", "streamclust", "replay", file, *options]
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=True)
    lines = done.stdout.decode().splitlines()
    results = [at for at, line in enumerate(lines) if line.startswith("{")]
    assert any("[cache]" in line for line in lines) and len(results) == rows.count("\n")
    assert [line for line in lines[results[0] : results[-1]] if not line.startswith("{")] == []


def test_the_build_compiles_every_kernel_but_those_of_workers():
    sources = [path for path in (ROOT / "streamclust").rglob("*.py") if path.parent.name != "scale"]
    texts = [text for path in sources if re.search(r"jit import.* load\b", text := path.read_text())]
    wanted = {name for text in texts for name in re.findall(r"(?<![\w.])load\(\s*(?:\w+\.)?(\w+),", text)}
    loaded = subprocess.check_output([sys.executable, "-c", PRECOMPILE], cwd=ROOT, text=True).split()
    # The first is the attribute for each algorithm's `apply`. The second runs only until its table is stored.
    assert wanted - set(loaded) <= {"_apply"}
    assert loaded.count("apply") == len(ALGORITHMS) + 1  # The batch methods share one.
