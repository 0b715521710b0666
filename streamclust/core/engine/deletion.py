"""Take snippets out so that neither a label nor an array holds their text."""

from array import array
from collections.abc import Iterable

from streamclust.core.online.base import Online
from streamclust.core.text.pipeline import Pipeline


def delete(steps: "array[int]", earlier: str, pipeline: Pipeline, algorithms: Iterable[Online]) -> None:
    """`steps` are those that the window gave. `earlier` is the text of snippets that had already left it."""
    corpus, reader, slots = pipeline.corpus, pipeline.reader, [-step for step in steps]
    places = corpus.snippets.rows[["start", "size"]][slots].tolist()
    text = b"".join([corpus.text.rows[start : start + size].tobytes() for start, size in places])
    text += earlier.encode(errors="replace")
    pipeline.feed(steps, [])
    for algorithm in algorithms:
        algorithm.delete(steps, text)
    pipeline.feed(
        steps[:0], []
    )  # A snippet's text and words are freed, and so zeroed, as the next batch starts.
    for scratch in (reader.tokens, reader.passages, reader.vocabulary.new_text):
        scratch.rows.view("u1")[:] = 0
    for slot in slots:
        corpus.meanings.rows[slot * pipeline.width : (slot + 1) * pipeline.width] = 0
        corpus.sides.rows["values"][slot : slot + 1] = 0
