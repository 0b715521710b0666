import asyncio
import gzip
import os
import subprocess
import sys

import msgpack
import pytest

from streamclust.core.config import MAX_DOCUMENT_BYTES
from streamclust.errors import InputError
from streamclust.sources.files import FileSource

PRINT_TEXTS = """
import asyncio, sys
from streamclust.sources.files import FileSource

async def main():
    source = FileSource(["-"])
    async for batch in source.batches():
        print(source.live, *(snippet.text for snippet in batch.snippets), flush=True)
        if "stop" in batch.snippets[-1].text:
            asyncio.get_running_loop().call_later(0.05, asyncio.current_task().cancel)

try:
    asyncio.run(main())
except asyncio.CancelledError:
    print("cancelled")
"""


@pytest.fixture
def pipe():
    reader, writer = os.pipe()
    with os.fdopen(writer, "wb", buffering=0) as file:
        yield f"/dev/fd/{reader}", file
    os.close(reader)


@pytest.mark.parametrize(
    "pieces",
    [
        [b"caf\xc3\xa9\nt", b"wo\n"],
        [b'{"text": "caf\xc3\xa9"}\n{"te', b'xt": "two"}\n'],
        [b'id;text\r\n1;caf\xe9\r\n2;"two\r\n', b'"\r\n'],
        [gzip.compress(b"caf\xc3\xa9\n"), gzip.compress(b"two\n")],
        [msgpack.packb({"text": "café"}), msgpack.packb({"text": "two"})],
    ],
)
def test_a_pipe_delivers_each_record_once_it_is_complete(pipe, pieces):
    path, writer = pipe

    async def follow():
        batches = FileSource([path]).batches()
        for piece, text in zip(pieces, ["café", "two"], strict=True):
            writer.write(piece)
            while not (batch := await asyncio.wait_for(anext(batches), 10)).snippets:
                pass
            assert [snippet.text.strip() for snippet in batch.snippets] == [text]
        writer.close()
        assert [batch async for batch in batches] == []

    asyncio.run(follow())


def test_a_whole_document_can_come_through_a_pipe(pipe, read):
    path, writer = pipe
    writer.write(b'[\n{"text": "one"},\n{"text": "two"}]')
    writer.close()
    assert read(path).texts == ["one", "two"]


def test_a_resumed_pipe_loses_nothing(pipe, read):
    path, writer = pipe
    writer.write(b"one\ntwo\n")
    writer.close()
    result = read(path, cursor=5)
    assert (result.ids, result.batches[-1].cursor) == (["6", "7"], 7)


def test_an_open_pipe_that_brings_no_text_is_refused(pipe, read):
    path, writer = pipe
    writer.write(b'{"n":1}\n' * 1000)
    with pytest.raises(InputError, match="no text"):
        read(path)


def test_an_empty_pipe_is_refused(pipe, read):
    path, writer = pipe
    writer.close()
    with pytest.raises(InputError, match="empty"):
        read(path)


def test_cancelling_does_not_wait_for_standard_input(pytestconfig):
    command = [sys.executable, "-c", PRINT_TEXTS]
    with subprocess.Popen(command, stdin=-1, stdout=-1, text=True, cwd=pytestconfig.rootpath) as process:
        print("stop", file=process.stdin, flush=True)
        assert process.wait(30) == 0
        assert process.stdout.read() == "True stop\ncancelled\n"


def test_standard_input_from_a_file_is_not_live(pytestconfig, tmp_path):
    (tmp_path / "a").write_text("one\ntwo\n")
    with (tmp_path / "a").open() as file:
        output = subprocess.check_output(
            [sys.executable, "-c", PRINT_TEXTS], stdin=file, cwd=pytestconfig.rootpath
        )
    assert output.split() == [b"False", b"one", b"two"]


def test_gzip_that_expands_without_end_is_refused(write):
    path = write("a.gz", gzip.compress(b"the same line\n" * 100_000) * (MAX_DOCUMENT_BYTES // 1_000_000))

    async def drain():
        async for _ in FileSource([path]).batches():
            pytest.fail("a record was delivered")

    with pytest.raises(InputError, match="limit of 250 times"):
        asyncio.run(drain())


@pytest.mark.parametrize(("end", "cause"), [(b"", "cut off"), (b"\xff" * 8, "damaged")])
def test_broken_gzip_is_named(read, write, end, cause):
    with pytest.raises(InputError, match=cause):
        read(write("a.gz", gzip.compress(b"one\ntwo\n")[:-8] + end))
