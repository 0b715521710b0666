import csv
import json
import time
from collections import Counter

import pytest

from tests.server.serving import serve


@pytest.fixture
def dated(rows, save):
    return save(
        [
            row | {"id": f"{row['id']}{d}", "time": f"2026-03-{d:02}"}
            for d in range(1, 15)
            for row in rows[: d % 7 + 1]
        ]
    )


def test_counts_equal_those_of_the_clustered_rows(run, dated):
    rows = [json.loads(line) for line in run("cluster", dated, "-f", "jsonl").out.splitlines()]
    result = json.loads(run("digest", dated, "--since", "5d", "-f", "json").out)
    for name, first, last in (("count", "10", "14"), ("previous", "05", "09")):
        expected = Counter(
            r["cluster_id"] for r in rows if first <= r["time"][-2:] <= last and r["cluster_id"]
        )
        assert Counter({topic["id"]: topic[name] for topic in result["topics"]}) == expected
    table = csv.DictReader(run("digest", dated, "--by", "day", "-f", "csv").out.splitlines())
    assert {(row["start"][:10], row["id"]): int(row["count"]) for row in table} == Counter(
        (row["time"], str(row["cluster_id"] or "")) for row in rows
    )


@pytest.mark.parametrize("form", ["table", "csv", "markdown", "html"])
def test_each_form_names_the_latest_week_and_its_samples(run, dated, form):
    out = run("digest", dated, "-f", form).out
    assert "2026-03-08" in out and "2026-03-15" in out and "ferry crossing" in out.lower()


def test_a_state_keeps_its_retention(run, dated, tmp_path):
    def total(state):
        result = run("digest", "--state", state, "--since", "2026", "--until", "2027", "-f", "json")
        return json.loads(result.out)["totals"]["all"]["count"]

    replay = "replay", dated, "--speed", "max", "--window", 10, "--state", tmp_path / "state"
    run(*replay)
    assert total(tmp_path / "state") == 56
    run(*replay, "--retention", "none")
    run(*replay)
    assert total(tmp_path / "state") == 10


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--since", "soon"], "--since is 'soon'"),
        (["--tz", "Mars"], "no time zone"),
        (["--state", "x"], "either FILE or --state"),
        ([], "--time-field"),
    ],
)
def test_bad_input_is_refused(run, rows, save, arguments, message):
    result = run("digest", save(rows), *arguments)
    assert result.status == 2 and message in result.err


def test_a_served_state_is_read_while_it_runs_and_after_a_kill(run, rows, tmp_path):
    def counts(result):
        return sorted((topic["count"], topic["previous"]) for topic in result["topics"])

    def from_state():
        return json.loads(run("digest", "--state", tmp_path, "--since", "1d", "-f", "json").out)

    with serve("--state", tmp_path, "--window", 8) as server:
        assert server.get("/api/digest")["topics"] == [] == server.get("/api/counts")["counts"]
        for hours, part in ((30, rows[:6]), (2, rows[:5])):
            server.post(
                "/api/snippets", [{"text": row["text"], "time": time.time() - 3600 * hours} for row in part]
            )
        assert counts(server.get("/api/digest?since=1d")) == counts(from_state()) == [(2, 3), (3, 3)]
        assert [row["count"] for row in server.get("/api/counts?by=hour&cluster=1")["counts"]] == [3, 3]
        assert "<svg" in server.get("/api/digest?format=html")
        assert "no time zone" in server.get("/api/digest?timezone=Mars", status=400)["error"]
        assert "ferry" in run("search", "ferry", "--state", tmp_path).out.lower()
    assert counts(from_state()) == [(2, 3), (3, 3)]


@pytest.mark.parametrize(
    ("suffix", "form"), [("html", "html"), ("md", "markdown"), ("csv", "csv"), ("json", "json")]
)
def test_a_saved_digest_is_the_printed_one(run, dated, tmp_path, suffix, form):
    path = tmp_path / f"digest.{suffix}"
    saving = run("digest", dated, "-o", path, "-f", form)
    assert (saving.status, saving.out) == (0, "")
    assert path.read_text("utf-8-sig").splitlines() == run("digest", dated, "-f", form).out.splitlines()


def test_counts_are_saved_for_excel_and_never_over_the_input(run, dated, tmp_path):
    path = tmp_path / "days.csv"
    assert run("digest", dated, "--by", "day", "-o", path).status == 0
    saved = path.read_bytes()
    assert saved.startswith("\ufeffstart,id,label,count".encode())
    assert "both read and written" in run("digest", path, "-o", path).err
    assert path.read_bytes() == saved
    assert ".html, .md, .csv, .json" in run("digest", dated, "-o", tmp_path / "digest.pdf").err
