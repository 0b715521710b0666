"""Read a large batch on a second core, while the caller clusters the parts that have been read.

Reading only appends to the corpus, so the two can share it. Slots and terms are freed before the first part, and
the corpus grows on the caller's thread, between its kernels.
"""

from _thread import start_new_thread
from array import array
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from queue import SimpleQueue
from threading import Lock

from streamclust.core.cores import usable_cores
from streamclust.core.kernels.tables import lacks
from streamclust.core.records import SnippetValues
from streamclust.core.text.corpus import MAX_READ_BYTES
from streamclust.core.text.pipeline import Pipeline
from streamclust.core.text.vocabulary import lacks_words

_PART = 2500
"""Characters in the first part, for which the caller has to wait."""
_LARGEST = 4
"""Later ones grow to so many times that, since each hand-over may put a thread to sleep."""
_FEWEST_PARTS = 5
"""With fewer, starting a thread costs more than it saves."""
_SAMPLED = 64
_BYTES_A_WORD = 5
_NEW_WORDS, _NEW_WORDS_POWER = 3, 0.75
"""Heaps' law, generously: so many of a batch's words are new."""
_GROW = 0
Part = tuple["array[int]", int]
"""Steps that are ready for an algorithm, and how many of them arrive."""


def _has_second_core() -> bool:
    return usable_cores() > 1


def _make_room(pipeline: Pipeline, slots: int, size: int) -> None:
    """For all that a batch is likely to need, since both threads stand still while the corpus grows."""
    corpus, words = pipeline.corpus, size // _BYTES_A_WORD
    new = int(_NEW_WORDS * words**_NEW_WORDS_POWER)
    if (
        lacks(corpus.text, size)
        | lacks(corpus.words, words)
        | lacks(corpus.snippets, slots)
        | lacks_words(pipeline.reader.vocabulary, corpus, 2 * new)  # A word has two bytes at least.
    ):
        pipeline.grow()


def read_ahead(
    pipeline: Pipeline, steps: "array[int]", arrivals: Sequence[SnippetValues]
) -> Generator[Part, None, None]:
    """As `pipeline.feed`. Take every part, or close the iterator."""
    sample = arrivals[:: len(arrivals) // _SAMPLED + 1]
    sampled = sum([min(len(each[0]) + len(each[2]), MAX_READ_BYTES) for each in sample])
    size = sampled * len(arrivals) // max(len(sample), 1)
    if size < _FEWEST_PARTS * _PART or not _has_second_core():
        pipeline.feed(steps, arrivals)
        yield steps, len(arrivals)
        return
    _make_room(pipeline, len(steps), size)
    places = [at for at, step in enumerate(steps) if step > 0]
    reader = _Reader(
        pipeline, array("i", [steps[at] for at in places]), arrivals, _PART * len(arrivals) // size + 1
    )
    places[0], done = 0, 0
    places.append(len(steps))
    try:
        while done < len(arrivals):
            read = reader.wait(done)
            yield steps[places[done] : places[read]], read - done
            done = read
    finally:
        reader.stop()
    if len(steps) > len(arrivals):
        pipeline.feed(array("i", [step for step in steps if step < 0]), ())


class _Reader:
    """The caller reads for itself until the other thread has begun, so it never waits for a busy core."""

    def __init__(
        self, pipeline: Pipeline, slots: "array[int]", arrivals: Sequence[SnippetValues], at_once: int
    ) -> None:
        self._pipeline, self._slots, self._arrivals, self._at_once = pipeline, slots, arrivals, at_once
        self._turn, self._read, self._end = Lock(), 0, len(slots)
        self._reports: SimpleQueue[BaseException | int] = SimpleQueue()
        """From the other thread: that it has read a part, _GROW, or what went wrong."""
        self._answers: SimpleQueue[bool] = SimpleQueue()
        """To _GROW: whether to go on."""
        with suppress(RuntimeError):  # There is no thread to be had.
            start_new_thread(self._run, ())  # Thread.start would wait until it runs.

    def _read_part(self, grow: Callable[[], None]) -> None:
        size = min(self._at_once + self._read // 4, _LARGEST * self._at_once)
        part = slice(self._read, min(self._read + size, self._end))
        self._pipeline.feed(self._slots[part], self._arrivals[part], grow)
        self._read = part.stop

    def _run(self) -> None:
        with self._turn:
            try:
                while self._read < self._end:
                    self._read_part(self._ask_for_room)
                    self._reports.put(self._read)
            except BaseException as error:
                self._end = 0
                self._reports.put(error)

    def _ask_for_room(self) -> None:
        self._reports.put(_GROW)
        if not self._answers.get():
            raise InterruptedError

    def wait(self, done: int) -> int:
        """Return how many arrivals may be clustered, once that is more than `done`.

        Half of a long backlog is kept back, for the caller to work on after it has made room for the other thread.
        """
        while self._read == done or not self._reports.empty():
            if self._reports.empty() and self._end and self._turn.acquire(blocking=False):
                try:
                    if self._read == done and self._end:
                        self._read_part(self._pipeline.grow)
                finally:
                    self._turn.release()
            elif isinstance(report := self._reports.get(), BaseException):
                raise report
            elif report == _GROW:
                self._pipeline.grow()
                self._answers.put(True)
        read = self._read
        return (
            read if read == self._end else min(read, max(done + _LARGEST * self._at_once, (done + read) // 2))
        )

    def stop(self) -> None:
        """Once it returns, the other thread touches nothing."""
        self._end = 0
        self._answers.put(False)
        with self._turn:
            pass
