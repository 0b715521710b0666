"""-o and --topics."""

import csv
import errno
import json
import os
import signal

import openpyxl
import pandas
import pytest

from streamclust.cli import saving
from streamclust.runtime.consumer import Consumer

READERS = {
    "csv": pandas.read_csv,
    "XLSX": lambda path: pandas.read_excel(path, engine="openpyxl"),
    "parquet": pandas.read_parquet,
    "jsonl": lambda path: pandas.read_json(path, lines=True),
}


def records(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


@pytest.fixture
def path(rows, save):
    return save([row | {"Città": "Łódź", "votes": n} for n, row in enumerate(rows)])


@pytest.fixture
def earlier(tmp_path):
    (folder := tmp_path / "out").mkdir()
    (path := folder / "result.csv").write_text("earlier")
    return path


def is_untouched(earlier):
    return earlier.read_text() == "earlier" and list(earlier.parent.iterdir()) == [earlier]


@pytest.mark.parametrize("suffix", READERS)
def test_each_format_has_the_printed_rows_and_the_topics(run, path, tmp_path, suffix):
    out, topics = tmp_path / f"out.{suffix}", tmp_path / f"topics.{suffix}"
    done = run("cluster", path, "-o", out, "--topics", topics)
    assert (done.status, done.out) == (0, "")
    printed = list(map(json.loads, run("cluster", path, "-f", "jsonl").out.splitlines()))
    assert records(READERS[suffix](out)) == printed
    texts = {row["id"]: row["text"] for row in printed}
    assert [row | {"phrases": row["phrases"] or ""} for row in records(READERS[suffix](topics))] == [
        {
            "cluster_id": cluster["id"],
            "theme": cluster["label"],
            "label": cluster["label"],
            "size": 3,
            "share": pytest.approx(3 / 7, abs=1e-6),
            "phrases": "; ".join(cluster["phrases"]),
            "example": texts[cluster["typical"][0]],
        }
        for cluster in json.loads(run("cluster", path, "-f", "json").out)["clusters"]
    ]


@pytest.mark.parametrize("command", [["cluster"], ["replay"], ["tail", "--once"]])
def test_a_workbook_has_both_tables_of_each_algorithm(run, path, tmp_path, command):
    assert run(*command, path, "-a", "hybrid", "-a", "birch", "-o", tmp_path / "a.xlsx").status == 0
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert (book.sheetnames, book["Rows"].max_row) == (["Rows", "Topics"], 8)
    assert [cell.value for cell in book["Topics"]["A"]] == ["algorithm", *["hybrid"] * 2, *["birch"] * 2]


def test_a_csv_file_is_the_printed_one_with_the_mark_that_excel_needs(run, path, tmp_path):
    run("cluster", path, "-o", tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_bytes().decode() == "\ufeff" + run("cluster", path, "-f", "csv").out
    assert next(csv.reader(run("cluster", tmp_path / "a.csv", "-f", "csv").out.splitlines()))[0] == "id"


def test_json_is_the_report(run, path, tmp_path):
    run("cluster", path, "-o", tmp_path / "a.json")
    assert json.loads((tmp_path / "a.json").read_bytes())["unclustered"] == ["g"]


def test_events_are_printed_while_rows_are_saved(run, path, tmp_path):
    done = run("replay", path, "--events", "-o", tmp_path / "a.csv")
    assert "created" in done.out and len(pandas.read_csv(tmp_path / "a.csv")) == 7


@pytest.mark.parametrize("command", [["cluster"], ["replay"], ["tail", "--once"]])
@pytest.mark.parametrize("option", ["-o", "--topics"])
@pytest.mark.parametrize("link", [None, os.link, os.symlink])
def test_an_input_is_never_replaced(run, path, tmp_path, command, option, link):
    before, out = path.read_bytes(), tmp_path / "link.csv" if link else path
    if link:
        link(path, out)
    done = run(*command, path, option, out)
    assert (done.status, path.read_bytes()) == (2, before) and "another name" in done.err


def test_nor_is_the_file_on_standard_input(run, path):
    saved = os.dup(0)
    with path.open("rb") as file:
        os.dup2(file.fileno(), 0)
    try:
        assert "another name" in run("cluster", "-", "-o", path).err
    finally:
        os.dup2(saved, 0)
        os.close(saved)


@pytest.mark.parametrize(
    "arguments, remedy",
    [
        (("-o", "a.xls"), ".xlsx"),
        (("-o", "no/a.csv"), "not a folder"),
        (("-o", "a.xlsx", "-f", "csv"), "Leave out --format"),
        (("-o", "a.csv", "--topics", "./a.csv"), "another name"),
        (("-o", "a.json", "--explain", "a"), "Leave out --output"),
        (("-o", "a.parquet"), "[parquet]"),
    ],
)
def test_refusals_come_before_the_run(run, path, tmp_path, monkeypatch, arguments, remedy):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(saving, "find_spec", lambda _: None)
    done = run("cluster", path, *arguments, "--state", "state")
    assert (done.status, list(tmp_path.iterdir())) == (2, [path]) and remedy in done.err


def test_bad_input_leaves_the_earlier_file(run, save, earlier):
    assert run("cluster", save([]), "-o", earlier).status == 2
    assert is_untouched(earlier)


@pytest.mark.parametrize("command", [["cluster"], ["replay"], ["tail", "--once"]])
def test_an_interrupted_run_leaves_the_earlier_file(run, path, earlier, monkeypatch, command):
    whole = Consumer.run

    async def stopped(consumer, *arguments):
        await whole(consumer, *arguments)
        consumer.stop()

    monkeypatch.setattr(Consumer, "run", stopped)
    assert run(*command, path, "-o", earlier).status == 1
    assert is_untouched(earlier)


def test_so_does_a_stream_that_is_stopped_before_its_first_snippet(run, path, earlier, monkeypatch):
    async def stopped(consumer, *_):
        consumer.stop()

    monkeypatch.setattr(Consumer, "run", stopped)
    assert run("tail", path, "-o", earlier).status == 1
    assert is_untouched(earlier)


def fill_disk():
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("mishap", [fill_disk, lambda: signal.raise_signal(signal.SIGTERM)])
def test_a_broken_write_leaves_the_earlier_file(run, path, earlier, monkeypatch, mishap):
    def blocks(*_, **__):
        yield b"half"
        mishap()

    monkeypatch.setattr(saving, "csv_blocks", blocks)
    assert run("cluster", path, "-o", earlier).status == 1
    assert is_untouched(earlier)


def test_a_replaced_file_keeps_its_link_and_its_permissions(run, path, earlier, tmp_path):
    earlier.chmod(0o600)
    (link := tmp_path / "link.csv").symlink_to(earlier)
    run("cluster", path, "-o", link)
    assert link.is_symlink() and earlier.stat().st_mode & 0o777 == 0o600
    assert len(pandas.read_csv(earlier)) == 7
