import asyncio
import gzip

import pytest

from streamclust.errors import InputError
from streamclust.sources.files import BATCH_SIZE, FileSource

LINES = '{"text": "one"}\nbroken\n\n{"text": "three"}\n{"text": "four"}\n{"text": "cut'


def test_positions_count_rejected_records_and_run_on_across_files(read, write):
    paths = write("a.jsonl", LINES), write("b.csv", "Report\ntitle,text\n\nA,six\n"), write("c", "\nseven\n")
    result = read(*paths)
    assert result.ids == ["1", "3", "4", "6", "7"]
    assert [place.rpartition(", ")[2] for place, _ in result.rejected] == ["line 2", "line 6"]
    assert [snippet.fields for snippet in result.snippets[-2:]] == [{"title": "A", "text": "six"}, None]


@pytest.mark.parametrize("cursor", range(8))
def test_a_cursor_resumes_after_that_many_records(read, write, cursor):
    result = read(write("a.jsonl", LINES), write("b.txt", "six\nseven"), cursor=cursor)
    assert result.ids == [str(n) for n in (1, 3, 4, 6, 7) if n > cursor]
    assert len(result.rejected) == sum(n > cursor for n in (2, 5))
    assert result.batches[-1].cursor == 7


def test_batches_are_small_and_progress_rises_to_one(read, write):
    result = read(write("a.txt", "some words\n" * 20_000), write("b.txt.gz", gzip.compress(b"more\n" * 900)))
    progress = [batch.progress for batch in result.batches]
    assert max(len(batch.snippets) for batch in result.batches) == BATCH_SIZE
    assert progress == sorted(progress)
    assert (progress[0], progress[-1]) == (pytest.approx(0.025, abs=0.01), 1)
    assert not result.source.live


def test_a_source_can_be_read_twice(write, read):
    source = FileSource([write("a.txt", "one\ntwo\n")])

    async def texts():
        return [snippet.text async for batch in source.batches() for snippet in batch.snippets]

    assert asyncio.run(texts()) == asyncio.run(texts()) == ["one", "two"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", "", "empty"),
        ("a.txt", "\n \n", "empty"),
        ("a.json", "[]", "empty"),
        ("a.csv", "id,text\n", "no text"),
        ("a.csv", "id,width\n1,20\n", "'id', 'width'"),
        ("a.jsonl", '{"id": "a", "text": null}\n', "no text"),
        ("a.jsonl", "{broken\n", "line 1"),
        ("a.pdf", "%PDF-1.7\n", "a PDF document"),
        ("a.png", bytes(range(256)) * 4, "not a format"),
    ],
)
def test_a_textless_file_is_refused_before_any_other_is_read(write, name, content, cause):
    with pytest.raises(InputError, match=cause):
        FileSource([write("good.txt", "some text"), write(name, content)])


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        FileSource([str(tmp_path / "absent")])


def test_text_may_start_late(read_rows):
    result = read_rows([{"id": n, "text": ""} for n in range(9000)] + [{"id": "x", "text": "at last"}])
    assert (len(result.texts), result.texts[-1]) == (9001, "at last")


@pytest.mark.parametrize(
    ("queries", "expected"),
    [
        (["jaguar", "Jaguar.", "jaguar"], "jaguar"),
        (["jaguar"] * 9000 + ["puma"], None),
        (["jaguar", None], None),
        (["jaguar"], None),
    ],
)
def test_a_query_that_every_row_has_is_the_files(read_rows, queries, expected):
    result = read_rows([{"text": "a big cat", "query": query} for query in queries])
    assert (result.source.query, len(result.snippets)) == (expected, len(queries))


def test_a_tables_query_column_counts_unless_it_is_the_text(read, write):
    path = write("a.csv", "Query,text\njaguar,a big cat\njaguar,a fast car\n")
    assert (read(path).source.query, read(path, text="Query").source.query) == ("jaguar", None)
