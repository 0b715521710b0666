"""What passes between the driver and a shard. Each message travels as one string of bytes."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import msgpack
import numpy as np

from streamclust.core.kernels.tables import Array

JOB_SIZE = 12_000
"""Enough snippets that the cost of a call hardly counts."""
_ARRAY = 1


class Request(NamedTuple):
    number: int
    """Counts a shard's requests. Number 0 empties the shard."""
    leaving: Array
    """The shard's slots whose snippets have left the window."""
    start: int
    stride: int
    """The arrivals' positions in the whole stream, roughly, which tell how near in time two clusters are."""
    texts: Sequence[str]
    titles: Sequence[str]
    reading: Sequence[Any] | None = None
    """A `Reading`, if the shard is to take the arrivals from its own files."""
    narrowness: float = 0.0
    """Of the whole stream. A shard's own would rise as its clusters get finer, and make them finer still."""


class Reading(NamedTuple):
    files: Sequence[tuple[int, str]]
    """The number, among all inputs, and the path of each."""
    fields: Sequence[str | None]
    done: int
    """The records that the driver has taken in. A shard that starts afresh goes on from there."""
    encoding: str | None = None

    @property
    def wanted(self) -> int:
        """The records for the next job: few at first, so that topics meet while they are young."""
        return min(max(self.done // 8, 1), JOB_SIZE)


class Read(NamedTuple):
    """Records from one file."""

    file: int
    columns: Sequence[Sequence[Any]]
    """The snippets' texts, ids, titles, URLs and times."""
    rejected: Sequence[tuple[str, str]]
    notes: Sequence[str]
    progress: float
    """Through this file."""


class Reply(NamedTuple):
    arrived: Array
    """The slot of each arrival."""
    moved: Array
    """The slots whose cluster is not the one last reported, and `rows` their clusters now."""
    rows: Array
    timing: Sequence[float]
    """How far the time of arrival has told the shard's topics apart: its `Timing.control`."""
    closed: Array
    """The rows that have emptied."""
    heads: bytes
    """The fields of `Summaries`, for the clusters that have changed enough; and then the voices' words."""
    terms: bytes
    voices: Array
    texts: Sequence[str]
    titles: Sequence[str]
    read: Sequence[Any] | None = None
    """A `Read`, unless the shard's files have ended or it was not asked to read."""


M = TypeVar("M", Request, Reply)


def pack(message: Request | Reply) -> bytes:
    def array(numbers: Array) -> Any:
        return msgpack.ExtType(_ARRAY, numbers.astype("<i4").tobytes())

    data: bytes = msgpack.packb(message, default=array, unicode_errors="surrogatepass")
    return data


def unpack(kind: type[M], data: bytes) -> M:
    def array(_: int, numbers: bytes) -> Array:
        return np.frombuffer(numbers, "<i4").astype(np.int64)

    return kind(*msgpack.unpackb(data, ext_hook=array, unicode_errors="surrogatepass"))
