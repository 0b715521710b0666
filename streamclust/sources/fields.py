"""Which of a record's fields hold its text, title, id, url and time."""

from typing import NamedTuple


class FieldNames(NamedTuple):
    """Field names or dotted paths. Each one left as None is found by its usual names."""

    text: str | None = None
    title: str | None = None
    id: str | None = None
    url: str | None = None
    time: str | None = None
