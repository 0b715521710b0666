"""Phase 1: the snippets as one run of stemmed words, and as a matrix of the terms that recur."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from streamclust.core.batch.problem import Problem
from streamclust.core.kernels.tables import Array
from streamclust.core.text.scanner import BREAK

NO_COLUMN = -1


class Text(NamedTuple):
    """The first six have an item for each word of each snippet."""

    term: Array
    """The place of its first appearance, so that no result depends on the corpus's own numbers."""
    flags: Array
    row: Array
    column: Array
    """NO_COLUMN for a stop word, a query word, or one that only one snippet has."""
    start: Array
    end: Array
    data: Array
    """The UTF-8 that `start` and `end` point into."""
    matrix: csr_array
    """Snippets by terms: tf-idf, scaled as it was before the other terms were dropped."""


def preprocess(problem: Problem) -> Text:
    corpus = problem.corpus
    snippets = corpus.snippets.rows[problem.slots]
    lengths = snippets["words"]
    row = np.repeat(np.arange(len(lengths)), lengths)
    place = np.arange(len(row)) - (lengths.cumsum() - lengths)[row]
    words = corpus.words.rows[snippets["first"][row] + place]

    first = np.full(len(corpus.terms.rows), len(words))
    np.minimum.at(first, words["term"], np.arange(len(words)))

    shared = np.flatnonzero(np.bincount(problem.matrix.indices) > 1)
    column_of = np.full(len(first), NO_COLUMN)
    column_of[problem.terms[shared]] = np.arange(len(shared))
    term, column, matrix = first[words["term"]], column_of[words["term"]], problem.matrix[:, shared]

    start = snippets["start"][row] + words["start"]
    flags = np.where(place == 0, words["flags"] | BREAK, words["flags"])
    return Text(term, flags, row, column, start, start + words["size"], corpus.text.rows, matrix)


def shares_a_word(text: Text) -> bool:
    """Whether two snippets have a word that could be a label. The matrix cannot tell, since it has n-grams too."""
    said = text.column != NO_COLUMN
    rows, columns, holder = text.row[said], text.column[said], np.zeros(text.matrix.shape[1], int)
    holder[columns] = rows
    return bool((holder[columns] != rows).any())
