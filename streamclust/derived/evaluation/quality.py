"""How good a clustering is, against true topics or by itself.

Snippets are numbered from 0. A clustering is a list of groups of those numbers, best first, which may
overlap and may leave snippets out. Every measure takes time linear in the input, but for a sort.
"""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Members = Sequence[Sequence[int]]
Counts = NDArray[np.int64]


class Agreement(NamedTuple):
    """Each is 1 for equal partitions."""

    ari: float
    """Adjusted Rand index: 0 for chance."""
    nmi: float
    """Mutual information over the mean of the two entropies."""
    purity: float
    pairwise_f: float
    bcubed_f: float


def partition(groups: Members, count: int) -> list[int]:
    """Each snippet's first group. One in no group stands alone, under a negative number."""
    homes = list(range(-count, 0))
    for number in reversed(range(len(groups))):
        for member in groups[number]:
            homes[member] = number
    return homes


def agreement(truth: Sequence[Hashable], found: Sequence[Hashable]) -> Agreement:
    """Compare two partitions of one or more snippets, given as a name for each snippet."""
    count, topic_of, cluster_of = len(truth), _numbered(truth), _numbered(found)
    topics, clusters = np.bincount(topic_of), np.bincount(cluster_of)
    keys, cells = np.unique(topic_of * count + cluster_of, return_counts=True)
    topic, cluster = np.divmod(keys, count)

    both, true_pairs, found_pairs = _pairs(cells), _pairs(topics), _pairs(clusters)
    chance = true_pairs * found_pairs / max(math.comb(count, 2), 1)
    mean_pairs = (true_pairs + found_pairs) / 2
    entropies = _entropy(topics) + _entropy(clusters)
    largest = np.zeros_like(clusters)
    np.maximum.at(largest, cluster, cells)
    precision, recall = (
        float((cells**2 / sizes).sum()) / count for sizes in (clusters[cluster], topics[topic])
    )
    same = both == mean_pairs  # which covers every case that would divide by zero
    return Agreement(
        ari=1.0 if same else (both - chance) / (mean_pairs - chance),
        nmi=1.0 if same else max(0.0, 2 - 2 * _entropy(cells) / entropies),
        purity=int(largest.sum()) / count,
        pairwise_f=1.0 if same else both / mean_pairs,
        bcubed_f=2 * precision * recall / (precision + recall),
    )


def outlier_f(truth: Sequence[Hashable | None], groups: Members) -> float | None:
    """The F measure of leaving out just the snippets that have no topic, or one of their own.

    None if there are no such snippets.
    """
    sizes = Counter(truth)
    outliers = {number for number, topic in enumerate(truth) if topic is None or sizes[topic] == 1}
    left_out = set(range(len(truth))).difference(*groups)
    return 2 * len(outliers & left_out) / (len(outliers) + len(left_out)) if outliers else None


def coverage(groups: Members, count: int) -> float:
    """The share of snippets that are in a group."""
    return len(set(chain(*groups))) / count


def overlap(groups: Members) -> float | None:
    """The share of grouped snippets that are in more than one group. None if there are no groups."""
    memberships = Counter(chain(*groups)).values()
    return sum(number > 1 for number in memberships) / len(memberships) if memberships else None


def cohesion(groups: Members, vectors: "csr_array") -> float | None:
    """A member's mean cosine with the others in its group, averaged over the members of all groups.

    `vectors` has a unit or empty row for each snippet. None if no group has two members.
    """
    from scipy.sparse import csr_array

    groups = [group for group in groups if len(group) > 1]
    if not groups:
        return None
    sizes = np.array([len(group) for group in groups])
    starts = np.concatenate(([0], sizes.cumsum()))
    members = csr_array(
        (np.ones(starts[-1]), np.concatenate(groups), starts), shape=(len(groups), vectors.shape[0])
    )
    # The square of a sum of vectors is the sum of all their products, each one's with itself included.
    products = (members @ vectors).power(2).sum(axis=1) - members @ vectors.power(2).sum(axis=1)
    return float((products / (sizes - 1)).sum() / sizes.sum())


def modularity(found: Sequence[Hashable], vectors: "csr_array") -> float:
    """The share of all similarity between snippets that lies within clusters, less what chance would put there.

    `found` names each snippet's cluster. One cluster of all scores 0, and no clusters score less.
    """
    from scipy.sparse import csr_array

    homes, own = _numbered(found), vectors.power(2).sum(axis=1)
    degrees = vectors @ vectors.sum(axis=0) - own
    if (total := degrees.sum()) < 1e-6 * max(len(homes), 1):  # It is only rounding.
        return 0.0
    members = csr_array((np.ones(len(homes)), (homes, np.arange(len(homes)))))
    within = (members @ vectors).power(2).sum() - own.sum()
    return float(within / total - ((members @ degrees / total) ** 2).sum())


def _numbered(names: Sequence[Hashable]) -> Counts:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in names], np.int64)


def _pairs(sizes: Counts) -> int:
    return int((sizes * (sizes - 1)).sum()) // 2


def _entropy(sizes: Counts) -> float:
    shares = sizes / sizes.sum()
    return -float(shares @ np.log(shares))
