"""The forms in which a document can be clustered: whole, as an excerpt, or as keywords."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
from scipy.sparse import csr_array

from streamclust.core.batch.problem import Problem, pose
from streamclust.core.config import Settings
from streamclust.core.engine import Engine
from streamclust.core.engine.arrays import Arrays
from streamclust.core.records import Snippet
from streamclust.core.text.corpus import spelling, words_of
from streamclust.core.text.markup import plain
from streamclust.derived.evaluation.runs import numbered

EXCERPT_WORDS = 50
KEYWORDS = 10
_UNSPACED = "\u0e00-\u0e7f\u3040-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]{{1,2}}|[^\s{_UNSPACED}]+")
"""In a script without spaces, two characters count as a word."""


def excerpts(snippets: Sequence[Snippet]) -> list[Snippet]:
    """Each title, with the first words of its text."""
    return [_excerpt(snippet) for snippet in snippets]


def _excerpt(snippet: Snippet) -> Snippet:
    text = plain(snippet.text)
    beyond = next(islice(_WORD.finditer(text), EXCERPT_WORDS, None), None)
    return snippet._replace(text=text[: beyond.start()].rstrip()) if beyond else snippet


def keywords(snippets: Sequence[Snippet], settings: Settings) -> list[Snippet]:
    """Each snippet's heaviest words by tf-idf, in the order of its title and text."""
    problem, positions = _weighed(snippets, settings)
    corpus, matrix, texts = problem.corpus, problem.matrix, [""] * len(snippets)
    for row, (slot, position) in enumerate(zip(problem.slots.tolist(), positions, strict=True)):
        entries = slice(*matrix.indptr[row : row + 2])
        heaviest = matrix.indices[entries][np.argsort(-matrix.data[entries], kind="stable")[:KEYWORDS]]
        words = words_of(corpus, slot)
        firsts = np.sort((words["term"] == problem.terms[heaviest, None]).argmax(axis=1))
        texts[position] = " ".join(
            spelling(corpus, slot, start, size) for start, size in words[firsts][["start", "size"]].tolist()
        )
    return [snippet._replace(title="", text=text) for snippet, text in zip(snippets, texts, strict=True)]


def vectors(snippets: Sequence[Snippet], settings: Settings) -> csr_array:
    """A unit tf-idf row for each snippet, or an empty one if it has no terms."""
    problem, positions = _weighed(snippets, settings)
    rows = len(positions)
    return (
        csr_array((np.ones(rows), (positions, np.arange(rows))), shape=(len(snippets), rows)) @ problem.matrix
    )


def _weighed(snippets: Sequence[Snippet], settings: Settings) -> tuple[Problem, list[int]]:
    """The matrix that batch methods get, and the position of each of its rows."""
    engine = Engine(replace(settings, algorithms=("kmeans",), window=None))
    engine.feed(numbered(snippets))
    arrays = Arrays(engine, engine.clustering())
    problem = pose(arrays.corpus, arrays.vectors, settings)
    return problem, [int(arrays.ids[slot]) for slot in problem.slots]
