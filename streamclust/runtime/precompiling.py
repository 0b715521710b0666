"""Fill the cache of compiled kernels, in several processes. The wheel's build runs this module.

Given an algorithm and any side fields as arguments, it compiles just that, for as long as its input is open.
"""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from streamclust.core.batch import METHODS
from streamclust.core.config import Settings
from streamclust.core.cores import usable_cores
from streamclust.core.engine.engine import Engine, find_algorithm
from streamclust.core.online import ALGORITHMS
from streamclust.core.records import Snippet
from streamclust.core.text.corpus import new_corpus
from streamclust.core.text.pipeline import Pipeline
from streamclust.core.text.word_vectors import NO_WORD_VECTORS
from streamclust.runtime.preloading import load_for_requests

_MOST_PROCESSES = 4
"""No more have a large kernel to themselves."""


def load_algorithm(name: str, *side_fields: str) -> None:
    """Without the text pipeline's kernels, so that another process can compile those meanwhile."""
    find_algorithm(name)(new_corpus(NO_WORD_VECTORS), Settings(algorithms=(name,), side_fields=side_fields))


def _load_uses(name: str) -> None:
    engine = Engine(Settings(algorithms=(name,), query="ferry"))
    load_for_requests(engine)
    if name in ALGORITHMS:
        engine.predict(Snippet("Harbour"))


def _load_pipeline() -> None:
    Pipeline(Settings())


def jobs() -> Iterator[Callable[[], None]]:
    """They load all but the kernels for side fields and workers, which few need."""
    yield _load_pipeline
    yield from (partial(load_algorithm, name) for name in ALGORITHMS)
    yield from (partial(_load_uses, name) for name in (*ALGORITHMS, next(iter(METHODS))))


def _compile_all() -> None:
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(min(usable_cores(), _MOST_PROCESSES), context) as pool:
        for job in list(map(pool.submit, jobs())):
            job.result()


def _end_with_input() -> None:
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    if sys.argv[1:]:
        threading.Thread(target=_end_with_input, daemon=True).start()
        load_algorithm(*sys.argv[1:])
    else:
        _compile_all()
