"""The snippets that stand for a topic in its history."""

from collections.abc import Iterable
from typing import NamedTuple

import orjson

from streamclust.core.engine.quoting import one_line
from streamclust.core.records import Snippet, from_values
from streamclust.core.surrogates import encodable

LONGEST, _LONGEST_URL = 200, 500


class Sample(NamedTuple):
    id: str
    time: float
    text: str
    """The snippet as one plain line that may be cut short."""
    url: str | None


def sample_of(snippet: Snippet, time: float) -> Sample:
    text = one_line(snippet)
    text = text if len(text) <= LONGEST else text[: LONGEST - 1] + "…"
    url = encodable(snippet.url) if snippet.url and len(snippet.url) <= _LONGEST_URL else None
    return from_values(Sample, (encodable(str(snippet.id)), time, encodable(text), url))


def typical(samples: Iterable[Sample], label: str, most: int) -> list[Sample]:
    """Those with most of the label's words, and of those the first. No text comes twice."""
    words, by_text = label.casefold().replace(",", " ").split(), dict[str, Sample]()
    for sample in samples:
        by_text.setdefault(sample.text.casefold(), sample)
    ranked = sorted(by_text, key=lambda text: -sum(map(text.__contains__, words)))
    return [by_text[text] for text in ranked[:most]]


def packed(samples: Iterable[Sample]) -> bytes:
    """Most are never read again, and as bytes they are small and quick to load."""
    return bytes(memoryview(orjson.dumps([sample[:] for sample in samples])))  # without orjson's spare room


def unpacked(data: bytes) -> list[Sample]:
    return [from_values(Sample, values) for values in orjson.loads(data)]
