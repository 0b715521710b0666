"""What every source offers to the consumer."""

from collections.abc import AsyncIterator, Sequence
from typing import Any, NamedTuple, Protocol

from streamclust.core.records import Snippet


class Rejected(NamedTuple):
    """A record that could not be read. It is counted, and the stream goes on."""

    place: str
    """Such as "posts.jsonl, line 4"."""
    reason: str
    """The cause and the remedy."""


class Recorded(Snippet):
    """A snippet from a recording."""

    arrived: float | None = None
    """When the recorded run received it, in seconds since the epoch. A replay is paced by this."""


class Repeat(Recorded):
    """A row that an earlier file had. It counts as a duplicate, even if it has left the window since."""


class Batch(NamedTuple):
    """Records that arrived together."""

    snippets: list[Snippet]
    rejected: Sequence[Rejected] = ()
    notes: Sequence[str] = ()
    """Remarks for standard error, such as which fields were chosen."""
    progress: float | None = None
    """From 0 to 1, if the source knows where it ends."""
    cursor: Any = None
    """Plain data from which the source can resume after this batch."""
    arrived: list[float] | None = None
    """When each snippet's bytes were read, on the consumer's clock, if the source reads ahead."""
    passed: Sequence[Snippet] = ()
    """Rows before these that an earlier run has clustered. They are neither clustered nor counted again."""


class Arrival(NamedTuple):
    batch: Batch
    times: float | list[float]
    """When the whole batch arrived, or when each snippet did, in ascending order."""
    given: Sequence[Snippet] | None = None
    """The snippets as the source gave them, if they have been changed since."""


class Source(Protocol):
    """A stream of snippets.

    One that reads files has a cursor for each, and so a method `advance(batch)` too. It is called with every
    batch, or slice of one, that has been clustered, and returns the cursors that have moved, by name.
    """

    name: str

    def batches(self, cursor: Any = None) -> AsyncIterator[Batch]:
        """Yield what follows `cursor`, or everything if it is None."""
