"""What the user has said about an input, for the reader of its format."""

from typing import NamedTuple

from streamclust.sources.decoding import Encoding


class Hints(NamedTuple):
    encoding: Encoding | None = None
    paths: tuple[str, ...] = ()
    """The fields named by options. An object that has one is a record, whatever lists it holds."""


NO_HINTS = Hints()
