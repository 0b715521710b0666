"""The format of a recording: a header, then one map for each arrival, in MessagePack or JSON Lines."""

import base64
import json
import re
from array import array
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, time
from typing import Any

from streamclust.core.config import MAX_DOCUMENT_BYTES, Settings
from streamclust.errors import InputError
from streamclust.runtime.storage import values

VERSION = 1
KEY = "streamclust_recording"
PACKED_START = b"\x82\xb5" + KEY.encode()
LINES_START = f'{{"{KEY}"'.encode()
_PACKED_ARRIVAL = re.compile(rb"\xa7arrived\xcb.{8}\xa6source", re.DOTALL)
_SNIPPET = {
    "id": str,
    "text": str,
    "title": str,
    "url": str | None,
    "time": int | float | None,
    "fields": dict | None,
}
_REJECTED = {"rejected": str, "place": str}

Frame = dict[str, Any]


def header(settings: Settings) -> Frame:
    return {KEY: VERSION, "settings": values.plain_settings(settings)}


def encode(frames: Iterable[Frame], as_lines: bool) -> bytes:
    """The standard library's JSON keeps big integers and lone surrogates, which orjson does not."""
    frames = map(_with_vector_spelled, frames)
    if as_lines:
        return "".join([_to_json(frame) + "\n" for frame in frames]).encode(errors="backslashreplace")
    return b"".join(map(values.packer().pack, frames))


def _with_vector_spelled(frame: Frame) -> Frame:
    frame = dict(frame)
    if vector := frame.pop("vector", None):
        frame["vector"] = base64.b64encode(vector).decode()
    return frame


def _spelled(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    return value.isoformat() if isinstance(value, date | time) else str(value)


_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_spelled).encode


class FrameReader:
    """Takes a recording's bytes piece by piece, and gives its whole frames."""

    def __init__(self, name: str, as_lines: bool, start: int = 0) -> None:
        self._name, self._as_lines, self._start = name, as_lines, start
        self._unpacker = values.unpacker()
        self.settings: Settings | None = None
        """From the latest header."""
        self.whole = start
        """The offset at which the last whole frame ends."""
        self.rest = bytearray()
        self._count = 0

    def feed(self, chunk: bytes) -> list[Frame]:
        """Return the arrivals that `chunk` completes."""
        self.rest += chunk
        start = self.whole
        try:
            arrivals = [frame for frame in self._frames(chunk) if self._is_arrival(frame)]
        except InputError:
            raise
        except (ValueError, TypeError, KeyError, AttributeError, ArithmeticError, RecursionError):
            raise self._damaged() from None
        del self.rest[: self.whole - start]
        if len(self.rest) > MAX_DOCUMENT_BYTES:
            raise self._damaged()
        return arrivals

    def finish(self) -> None:
        """A wrong length looks like a cut at the end, but leaves later frames inside the unread rest."""
        if not self._as_lines and len(_PACKED_ARRIVAL.findall(self.rest)) > 1:
            raise self._damaged()

    def _frames(self, chunk: bytes) -> Iterator[Any]:
        if not self._as_lines:
            self._unpacker.feed(chunk)
            for frame in self._unpacker:
                yield frame
                self.whole = self._start + self._unpacker.tell()
        elif b"\n" in chunk:
            for line in self.rest.split(b"\n")[:-1]:
                if line.strip():
                    yield json.loads(line)
                self.whole += len(line) + 1

    def _is_arrival(self, frame: Frame) -> bool:
        if KEY in frame:
            if frame[KEY] > VERSION:
                raise InputError(
                    f"{self._name} has recording format {frame[KEY]}, and this release reads up to "
                    f"{VERSION}. Upgrade streamclust."
                )
            self.settings = values.settings_of(frame["settings"])
            return False
        kinds: dict[str, Any] = _REJECTED if "rejected" in frame else _SNIPPET
        if not isinstance(frame["arrived"], int | float) or not all(
            map(isinstance, map(frame.__getitem__, kinds), kinds.values())
        ):
            raise self._damaged()
        if "vector" in frame:
            frame["vector"] = array("h", base64.b64decode(frame["vector"], validate=True)).tobytes()
        self._count += 1
        return True

    def _damaged(self) -> InputError:
        return InputError(
            f"{self._name}, byte {self.whole}: the recording is damaged after {self._count:,} records, and "
            f"was left as it is. Restore it from a backup, or copy its sound part with head -c {self.whole}."
        )
