"""Snippets from files and standard input."""

import asyncio
import os
import sys
import threading
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import Future
from pathlib import Path

import orjson

from streamclust.errors import InputError
from streamclust.records import Snippet
from streamclust.sources.fields import FieldNames
from streamclust.sources.protocol import Batch, Rejected
from streamclust.times import parse_time

__all__ = ["FieldNames", "FileSource"]

BATCH_SIZE = 500


class FileSource:
    """Reads JSON Lines and plain lines. The path `-` is standard input."""

    def __init__(
        self,
        paths: Sequence[str],
        fields: FieldNames = FieldNames(),  # noqa: B008
        *,
        in_time_order: bool = False,
    ) -> None:
        for path in paths:
            if path != "-" and not Path(path).is_file():
                raise InputError(f"{path}: no such file. Check the path.")
        self.name = ", ".join("standard input" if path == "-" else path for path in paths)
        self.query: str | None = None
        self.live = "-" in paths
        self._paths = paths
        self._fields = FieldNames(*(a or b for a, b in zip(fields, FieldNames._fields, strict=True)))

    async def batches(self, cursor: int | None = None) -> AsyncIterator[Batch]:
        position = 0
        for path in self._paths:
            number, before = 0, position
            is_json = None
            async for lines in _lines(path):
                snippets, rejected = [], []
                for line in lines:
                    number += 1
                    if not line.strip():
                        continue
                    position += 1
                    is_json = line.startswith(b"{") if is_json is None else is_json
                    if position <= (cursor or 0):
                        continue
                    try:
                        snippets.append(self._snippet(line, is_json, position))
                    except (orjson.JSONDecodeError, AttributeError):
                        rejected.append(Rejected(f"{path}, line {number}", "Not a JSON object. Repair it."))
                yield Batch(snippets, rejected, cursor=position)
            if position == before:
                raise InputError(f"{path} is empty, so there is no text to cluster.")

    def _snippet(self, line: bytes, is_json: bool, position: int) -> Snippet:
        if not is_json:
            return Snippet(line.decode(errors="replace").strip(), str(position))
        row = orjson.loads(line)
        text, title, key, url, time = map(row.get, self._fields)
        key = position if key is None else key
        return Snippet(str(text or ""), str(key), str(title or ""), url, parse_time(time), row)


async def _lines(path: str) -> AsyncIterator[list[bytes]]:
    descriptor = os.dup(sys.stdin.fileno()) if path == "-" else os.open(path, os.O_RDONLY)
    rest = b""
    while chunk := await _read(descriptor):
        *lines, rest = (rest + chunk).split(b"\n")
        for start in range(0, len(lines), BATCH_SIZE):
            yield lines[start : start + BATCH_SIZE]
    os.close(descriptor)
    yield [rest]


async def _read(descriptor: int) -> bytes:
    done: Future[bytes] = Future()
    done.set_running_or_notify_cancel()
    threading.Thread(target=lambda: done.set_result(os.read(descriptor, 65536)), daemon=True).start()
    return await asyncio.wrap_future(done)
