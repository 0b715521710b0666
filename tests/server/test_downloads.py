"""GET /api/export gives what the command line does."""

import csv
import io

import openpyxl
import pytest

from tests.cli.conftest import rows, run  # noqa: F401
from tests.server.serving import serve

# ruff: noqa: F811


def download(server, query):
    with server.open("GET", f"/api/export?{query}") as reply:
        assert reply.status == 200
        return reply.read()


def sheets(data):
    return {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(io.BytesIO(data))}


@pytest.mark.parametrize("ids", [None, ["007", "007", *"cdefg"]])
def test_an_upload_comes_back_as_the_command_writes_it(run, rows, tmp_path, ids):
    path = tmp_path / "tickets.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        table = [["Città", "Body", "theme"], *(["=Łódź", row["text"], "mine"] for row in rows)]
        csv.writer(file).writerows(
            [[id, *row] for id, row in zip(["ID", *ids], table, strict=True)] if ids else table
        )
    run("cluster", path, "-o", tmp_path / "a.xlsx", "--topics", tmp_path / "topics.csv")
    printed = run("cluster", path, "-f", "csv").out
    with serve() as server:
        server.post("/api/files?name=tickets.csv", path.read_bytes())
        assert download(server, "format=csv").decode() == printed
        assert download(server, "format=csv&bom=true").decode() == "\ufeff" + printed
        assert download(server, "format=csv&table=topics&bom=true") == (tmp_path / "topics.csv").read_bytes()
        assert sheets(download(server, "format=xlsx")) == sheets((tmp_path / "a.xlsx").read_bytes())


def test_muted_clusters_and_all_text_are_exported(rows):
    with serve() as server:
        assert list(sheets(download(server, "format=xlsx"))) == ["Rows", "Topics"]
        ferry = server.post("/api/snippets", rows)["assignments"][0]["cluster_id"]
        server.post(f"/api/clusters/{ferry}/mute")
        report = server.get("/api/export")
        assert [("".join(c["members"]), c["muted"]) for c in report["clusters"]] == [
            ("bdf", False),
            ("ace", True),
        ]
        assert [(s["id"], s["text"], s["fields"]) for s in report["snippets"]] == [
            (r["id"], r["text"], r) for r in rows
        ]
        topics = csv.DictReader(server.get("/api/export?format=csv&table=topics").splitlines())
        assert [row["cluster_id"] for row in topics if row["muted"] == "True"] == [str(ferry)]
        for query in ("format=pdf", "format=csv&table=themes", "table=topics", "format=csv&bom=maybe"):
            server.get(f"/api/export?{query}", status=400)
