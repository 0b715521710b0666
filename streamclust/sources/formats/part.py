"""What the reader of a format is given, and what it yields."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from streamclust.core.config import Settings
from streamclust.sources.hints import Hints
from streamclust.sources.mapping import Record


class Head(NamedTuple):
    """The start of an input, from which its format is recognised."""

    data: bytes
    text: str
    """Its ASCII characters in any encoding, from the first that is not white space."""
    suffix: str
    """Of the file's name, in lower case and without that of a compression."""


class Part(NamedTuple):
    """Some records, in order. It is empty when a pipe has nothing yet."""

    records: Sequence[Record] = ()
    notes: Sequence[str] = ()
    query: str | None = None
    """The search that the input says it answers."""
    progress: float | None = None
    """From 0 to 1, where the bytes read so far do not show it."""
    settings: Settings | None = None
    """Those of the run that made a recording. Its records are finished snippets, in order of arrival."""


class Format(NamedTuple):
    matches: Callable[[Head], object]
    read: Callable[[Iterator[bytes], str, Hints], Iterator[Part]]
    """Takes the chunks, the input's name and what the user has said of it."""
    whole: bool = False
    """Whether it is parsed whole. If so, `read` gets one chunk."""
