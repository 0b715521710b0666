"""Which topics belong together.

Each sampled snippet votes for the topics that it suits, which links its own topic to them. Themes are the
groups with more links inside than chance would give: those of the highest modularity, by Louvain's method.
"""

import numpy as np

from streamclust.core.kernels.tables import Array
from streamclust.derived.themes import tuning
from streamclust.derived.themes.kernels import highest, settled, summed
from streamclust.derived.themes.sample import Sample, unit

NO_THEME = -1


def fits_to(sample: Sample, groups: Array, voters: int) -> Array:
    """How well each of the first snippets suits each group. `groups` has one, or NO_THEME, for each topic."""
    count, homes = int(groups.max()) + 1, groups[sample.topics]
    inside, entries = np.flatnonzero(homes != NO_THEME), np.flatnonzero(homes[sample.owners] != NO_THEME)
    # By the root of a group's sum, several shared words count for more than one frequent word.
    cells, weights = (sample.terms[entries], homes[sample.owners[entries]]), sample.weights[entries]
    sums = np.zeros((sample.term_count, count), np.float32)
    np.add.at(sums.ravel(), cells[0] * count + cells[1], weights.astype(np.float32))
    sums /= (np.bincount(cells[1], weights, count) + 1e-9).astype(np.float32)
    end = sample.owners.searchsorted(voters)
    weights = sample.weights[:end] * (1 - tuning.DENSE_SHARE * sample.dense.any())
    fits = summed(voters, sample.owners[:end], np.sqrt(sums, out=sums), sample.terms[:end], weights)
    centres = unit(summed(count, homes[inside], sample.dense, inside, np.ones(len(inside))))
    fits += sample.dense[:voters] @ (tuning.DENSE_SHARE * centres.T)
    return fits


def links_of(sample: Sample, sizes: Array) -> Array:
    """Between the leading topics, and from each to itself. A topic casts as many votes as it has members."""
    count = min(len(sizes), tuning.LEADING)
    topics = sample.topics[sample.topics < count]
    fits = fits_to(
        sample, np.where(np.arange(len(sizes)) < count, np.arange(len(sizes)), NO_THEME), len(topics)
    )
    home = np.arange(len(topics)), topics
    own, fits[home] = np.maximum(fits[home], 1e-3), 0
    others, values = highest(fits, tuning.NEIGHBOURS)
    votes = np.column_stack((values, tuning.OWN_FIT * own)).astype(np.float64) ** tuning.SHARPNESS
    votes *= ((sizes[:count] / np.bincount(topics))[topics] / votes.sum(axis=1))[:, None]
    cells = topics[:, None] * count + np.column_stack((others, topics))
    links = np.bincount(cells.ravel(), votes.ravel(), count * count).reshape(count, count)
    both_ways: Array = links + links.T
    return both_ways


def _gains(links: Array, resolution: float) -> Array:
    """What each pair adds to the modularity by being in one group."""
    shares = links / max(links.sum(), 1e-30)
    gains: Array = shares - resolution * np.outer(shares.sum(axis=1), shares.sum(axis=1))
    return gains


def communities(links: Array, resolution: float) -> Array:
    """A group for each item, such that neither moving an item nor joining two groups raises the modularity."""
    gains, groups = _gains(links, resolution), np.arange(len(links))
    while True:
        groups = settled(gains, groups)
        count = groups.max() + 1
        between = np.bincount((groups[:, None] * count + groups).ravel(), gains.ravel()).reshape(count, count)
        joined = settled(between, np.arange(count))
        if joined.max() + 1 == count:
            return groups
        groups = joined[groups]


def _trusted(links: Array) -> Array:
    """Links to itself keep a topic from joining others by chance. Cut them as far as the rest are clearly no chance."""
    own = np.diag(links.diagonal())
    groups = communities(links - own, 1)
    modularity = _gains(links - own, 1)[groups[:, None] == groups].sum()
    trusted: Array = links - own * np.interp(modularity, (tuning.CHANCE, tuning.CLEAR), (0, 1))
    return trusted


def _kept(groups: Array, sizes: Array) -> Array:
    """Number the largest groups from 0, and dissolve the rest. One place is left for topics that suit none."""
    totals = np.bincount(groups, sizes)
    ranked = np.argsort(-totals, kind="stable")[: tuning.MOST - 1]
    large = int((totals >= tuning.LEAST_SHARE * totals.sum()).sum())
    ranked = ranked[: max(large, tuning.FEWEST)]
    numbers = np.full(len(totals), NO_THEME)
    numbers[ranked] = np.arange(len(ranked))
    kept: Array = numbers[groups]
    return kept


def group(sample: Sample, sizes: Array) -> Array:
    """For each topic, the number of its theme, or NO_THEME."""
    links = _trusted(links_of(sample, sizes))
    resolution = tuning.RESOLUTION + tuning.FEW_TOPICS * (tuning.MOST / len(sizes)) ** 2
    for _ in range(tuning.RESOLUTION_TRIES):
        found = communities(links, resolution)
        totals = np.bincount(found, sizes[: len(links)])
        large = int((totals >= tuning.LEAST_SHARE * totals.sum()).sum())
        if tuning.FEWEST <= large < tuning.MOST:
            break
        lumped = large < tuning.FEWEST and totals.max() * tuning.FEWEST > totals.sum()
        resolution *= tuning.RESOLUTION_STEP if lumped else 1 / tuning.RESOLUTION_STEP
    groups = np.full(len(sizes), NO_THEME)
    groups[: len(links)] = _kept(found, sizes[: len(links)])
    if (groups != NO_THEME).all():
        return groups
    snippets, weights = np.arange(len(sample.topics)), 1 / np.bincount(sample.topics)[sample.topics]
    fits = summed(len(sizes), sample.topics, fits_to(sample, groups, len(snippets)), snippets, weights)
    joining = (groups == NO_THEME) & (fits.max(axis=1) >= tuning.LEAST_FIT)
    return np.where(joining, fits.argmax(axis=1), groups)
