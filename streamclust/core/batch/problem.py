"""What a batch method is given, and what it returns."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from streamclust.core.config import Settings
from streamclust.core.kernels.tables import Array
from streamclust.core.text.corpus import Corpus
from streamclust.core.text.vectors import Vectors, tf_idf

Matrix: TypeAlias = csr_array
Lines = tuple[Array, Array, Array]
"""A matrix as kernels take it: where each row (or column) starts, then the indices and weights."""
OUT = -1
"""In an array of `homes`, which gives each row the number of its group: a row that is in none."""


@dataclass(frozen=True)
class Problem:
    matrix: Matrix
    """A unit tf-idf row for each snippet that has terms, oldest first; there are at least two.

    Columns are numbered by first appearance, so the matrix follows from the window's texts alone.
    """
    slots: Array
    """Of each row."""
    terms: Array
    """The corpus term of each column."""
    corpus: Corpus
    clusters: int | None
    """How many the user asked for, but no more than there are rows."""
    settings: Settings


class Group(NamedTuple):
    rows: Array
    """Distinct rows of the matrix. A group of fewer than two is not listed."""
    score: float | None = None
    """The default is the length of the rows' sum, which grows with size and cohesion."""
    label: str | None = None
    """The shared labeller chooses one if this is None, banned, or taken by a better group."""
    degrees: tuple[Array, Array] | None = None
    """From a method with degrees of membership: rows, its own and others, and how much each belongs to it."""


Groups = list[Group]
"""They may overlap, and may leave rows out."""


def pose(corpus: Corpus, vectors: Vectors, settings: Settings, only: Array | None = None) -> Problem:
    """The window as it stands, or `only` some of its slots."""
    runs = vectors.vectors.rows
    slots = np.flatnonzero(runs["size"]) if only is None else only[runs["size"][only] > 0]
    slots = slots[corpus.snippets.rows["order"][slots].argsort()].astype(np.int32)
    sizes = runs["size"][slots]
    starts = np.concatenate(([0], sizes.cumsum())).astype(np.int32)
    positions = np.arange(starts[-1])
    places = positions + np.repeat(runs["first"][slots] - starts[:-1], sizes)
    used = vectors.entries.rows["term"][places]

    first = np.full(len(vectors.terms.rows), len(used))
    np.minimum.at(first, used, positions)
    terms = used[first[used] == positions]
    column_of = np.zeros(len(first), np.int32)
    column_of[terms] = np.arange(len(terms))
    rarity = np.fromiter(tf_idf(vectors, dict.fromkeys(terms.tolist(), 1.0)).values(), float, len(terms))

    columns = column_of[used]
    weights = vectors.entries.rows["emphasis"][places] * rarity[columns]
    matrix = unit_rows(csr_array((weights, columns, starts), shape=(len(slots), len(terms))))
    matrix.sort_indices()
    clusters = settings.clusters and min(settings.clusters, len(slots))
    return Problem(matrix, slots, terms, corpus, clusters, settings)


def lines(matrix: Matrix) -> Lines:
    """Unsigned, which spares kernels a test for a negative index at every step."""
    return matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32), matrix.data


def lengths(matrix: Matrix) -> Array:
    """Of each row."""
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    return np.sqrt(np.bincount(rows, matrix.data**2, matrix.shape[0]))


def unit_rows(matrix: Matrix) -> Matrix:
    weights = matrix.data / np.repeat(lengths(matrix), np.diff(matrix.indptr))
    return csr_array((weights, matrix.indices, matrix.indptr), shape=matrix.shape)


def sums(matrix: Matrix, members: list[Array]) -> Matrix:
    """A row for each set of rows: their sum."""
    starts = np.cumsum([0, *map(len, members)], dtype=np.int32)
    rows = np.concatenate([np.zeros(0, np.int32), *members], dtype=np.int32)
    return csr_array((np.ones(len(rows)), rows, starts), shape=(len(members), matrix.shape[0])) @ matrix


def heaviest(matrix: Matrix, most: int) -> Matrix:
    """With only the greatest entries of each row. Ties go to the earlier entry."""
    sizes = np.diff(matrix.indptr)
    order = np.lexsort((-matrix.data.round(9), np.repeat(np.arange(len(sizes)), sizes)))
    kept = np.sort(order[np.arange(len(order)) - np.repeat(matrix.indptr[:-1], sizes) < most])
    starts = np.concatenate(([0], np.minimum(sizes, most).cumsum()))
    return csr_array((matrix.data[kept], matrix.indices[kept], starts), shape=matrix.shape)


def members_of(homes: Array) -> list[Array]:
    """The rows of each group that has any, by ascending group number."""
    rows = homes.argsort(kind="stable")[np.count_nonzero(homes == OUT) :]
    bounds = np.flatnonzero(np.diff(homes[rows], prepend=OUT, append=OUT)).tolist()
    return [rows[start:end] for start, end in pairwise(bounds)]


def follow(parents: Array) -> Array:
    """The root of each node in a forest whose roots are their own parents."""
    while not np.array_equal(parents, above := parents[parents]):
        parents = above
    return parents


def as_groups(members: list[Array]) -> Groups:
    return [Group(rows) for rows in members]
