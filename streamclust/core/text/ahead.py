"""Read a large batch on a second core, while the caller clusters the parts that have been read.

Reading only appends to the corpus, so the two can share it. Slots and terms are freed before the first part, and
the corpus grows on the caller's thread, between its kernels.
"""

import os
from array import array
from collections.abc import Generator, Sequence
from queue import SimpleQueue
from threading import Thread

from streamclust.core.kernels.tables import lacks
from streamclust.core.records import SnippetValues
from streamclust.core.text.pipeline import Pipeline

_PART = 2500
"""Characters. Less leaves the caller idle for less long, and costs more hand-overs."""
_FEWEST_PARTS = 5
"""With fewer, starting a thread costs more than it saves."""
_SAMPLED = 8
_BYTES_A_WORD = 5
_GROW = 0
Part = tuple["array[int]", int]
"""Steps that are ready for an algorithm, and how many of them arrive."""


def _has_second_core() -> bool:
    return (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1) > 1


def read_ahead(
    pipeline: Pipeline, steps: "array[int]", arrivals: Sequence[SnippetValues]
) -> Generator[Part, None, None]:
    """As `pipeline.feed`. Take every part, or close the iterator."""
    sample = arrivals[:: len(arrivals) // _SAMPLED + 1]
    size = sum([len(each[0]) + len(each[2]) for each in sample]) * len(arrivals) // max(len(sample), 1)
    if size < _FEWEST_PARTS * _PART or not _has_second_core():
        pipeline.feed(steps, arrivals)
        yield steps, len(arrivals)
        return
    corpus, places = pipeline.corpus, [at for at, step in enumerate(steps) if step > 0]
    if (
        lacks(corpus.text, size)
        | lacks(corpus.words, size // _BYTES_A_WORD)
        | lacks(corpus.snippets, len(steps))
    ):
        pipeline.grow()
    reader = _Reader(
        pipeline, array("i", [steps[at] for at in places]), arrivals, _PART * len(arrivals) // size + 1
    )
    places[0], done = 0, 0
    places.append(len(steps))
    reader.start()
    try:
        while done < len(arrivals):
            read = reader.wait(done)
            yield steps[places[done] : places[read]], read - done
            done = read
    finally:
        reader.stop()
    if len(steps) > len(arrivals):
        pipeline.feed(array("i", [step for step in steps if step < 0]), ())


class _Reader(Thread):
    def __init__(
        self, pipeline: Pipeline, slots: "array[int]", arrivals: Sequence[SnippetValues], at_once: int
    ) -> None:
        super().__init__(name="streamclust reader")
        self._pipeline, self._slots, self._arrivals, self._at_once = pipeline, slots, arrivals, at_once
        self._reports: SimpleQueue[int | BaseException] = SimpleQueue()
        """How many arrivals have been read, _GROW, or what went wrong."""
        self._answers: SimpleQueue[bool] = SimpleQueue()
        """To _GROW: whether to go on."""

    def run(self) -> None:
        try:
            for start in range(0, len(self._slots), self._at_once):
                end = min(start + self._at_once, len(self._slots))
                self._pipeline.feed(self._slots[start:end], self._arrivals[start:end], self._ask_for_room)
                self._reports.put(end)
        except BaseException as error:
            self._reports.put(error)

    def _ask_for_room(self) -> None:
        self._reports.put(_GROW)
        if not self._answers.get():
            raise InterruptedError

    def wait(self, done: int) -> int:
        """Return how many arrivals have been read, once that is more than `done`."""
        read = done
        while read == done or not self._reports.empty():
            report = self._reports.get()
            if isinstance(report, BaseException):
                raise report
            if report == _GROW:
                self._pipeline.grow()
                self._answers.put(True)
            else:
                read = report
        return read

    def stop(self) -> None:
        self._answers.put(False)
        self.join()
