"""Append arrivals to a recording."""

import zlib
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path

from filelock import lock_descriptor

from streamclust.core.config import STREAM_WINDOW, Settings
from streamclust.core.records import Snippet, from_values
from streamclust.errors import InputError, StreamclustError
from streamclust.runtime.storage.disk import sync
from streamclust.runtime.storage.recording import (
    LINES_START,
    PACKED_START,
    Frame,
    FrameReader,
    encode,
    header,
)
from streamclust.runtime.storage.values import require_same

_LINES_SUFFIXES = (".jsonl", ".ndjson", ".json")
_CHUNK_BYTES = 1 << 20
_MARKED_BYTES = 4096


class Recorder:
    """Each run starts with a header of its own, which tells its arrivals from another run's."""

    def __init__(self, path: Path, settings: Settings, mark: Sequence[int] | None = None) -> None:
        """Arrivals after `mark` were never committed to the state and will come again, so they are cut."""
        self._path, self._length = path, 0
        self.earlier = 0
        """How many arrivals other runs have recorded since the mark, or since the start."""
        self.held: OrderedDict[str, Snippet] = OrderedDict()
        """Those of them that a replay would have in its window at their end, by id."""
        self.first_ids: dict[str, str] = {}
        """By source: the id of the first of them."""
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a regular file. Give --record the name of one.")
        with self._errors(), ExitStack() as stack:
            self._file = stack.enter_context(path.open("a+b", buffering=0))
            if not lock_descriptor(self._file.fileno(), blocking=False):
                raise StreamclustError(
                    f"Another process is recording to {path}. Stop it, or record to another file."
                )
            start = self._read(0, len(LINES_START))
            if not (LINES_START.startswith(start) or PACKED_START.startswith(start[: len(PACKED_START)])):
                raise InputError(f"{path} is not a recording, and was left as it is. Record to another file.")
            self._as_lines = start[:1] == b"{" if start else path.suffix.lower() in _LINES_SUFFIXES
            self._length = self._sound_length(settings, mark)
            self._file.truncate(self._length)
            self.append([header(settings)])
            stack.pop_all()

    def append(self, frames: Sequence[Frame]) -> None:
        """On the disk when this returns. After a failure, the file is as it was."""
        data, written = encode(frames, self._as_lines), 0
        with self._errors():
            try:
                while written < len(data):
                    written += self._file.write(data[written:])
                sync(self._file.fileno())
            except OSError:
                self._file.truncate(self._length)
                raise
        self._length += written

    def mark(self) -> list[int]:
        """The length, and a checksum of the last bytes, by which the file is known again under any name."""
        return self._mark_at(self._length)

    def close(self) -> None:
        self._file.close()

    def _mark_at(self, length: int) -> list[int]:
        size = min(length, _MARKED_BYTES)
        return [length, zlib.crc32(self._read(length - size, size))]

    def _sound_length(self, settings: Settings, mark: Sequence[int] | None) -> int:
        start = at = mark[0] if mark and self._mark_at(mark[0]) == list(mark) else 0
        reader = FrameReader(str(self._path), self._as_lines, start)
        while chunk := self._read(at, _CHUNK_BYTES):
            self._remember(reader.feed(chunk), settings.window)
            at += len(chunk)
        reader.finish()
        if not reader.settings:
            self.earlier, self.held, self.first_ids = 0, OrderedDict(), {}
            return start
        require_same(reader.settings, settings, self._path, "record to another file")
        return reader.whole

    def _remember(self, frames: Sequence[Frame], window: int | timedelta | None) -> None:
        self.earlier += len(frames)
        most = STREAM_WINDOW if isinstance(window, timedelta) else window
        for frame in frames:
            if "rejected" not in frame:
                self.first_ids.setdefault(frame.get("source", ""), frame["id"])
                self.held[frame["id"]] = from_values(Snippet, map(frame.get, Snippet._fields))
                self.held.move_to_end(frame["id"])
                if most and len(self.held) > most:
                    self.held.popitem(last=False)

    def _read(self, at: int, size: int) -> bytes:
        self._file.seek(at)  # Writes still go to the end.
        return self._file.read(size)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise InputError(
                f"{self._path}: its folder does not exist. Make it, or check the path."
            ) from None
        except OSError as error:
            raise StreamclustError(
                f"Cannot record to {self._path} ({error.strerror}). What was recorded before is intact. "
                "Check the disk's free space and the permissions, then run again."
            ) from None
