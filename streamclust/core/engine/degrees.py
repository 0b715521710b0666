"""How much snippets belong to clusters. `table` is the rows of the algorithm's board."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from streamclust.core.kernels.tables import Array
from streamclust.core.online.base import Grouping


def shares_of(algorithm: Grouping, slot: int, table: Array) -> dict[int, float]:
    """As `Clustering.memberships`."""
    home, ids = algorithm.home(slot), table["id"]
    if (degrees := algorithm.degrees()) is not None:
        own = degrees[[slot]]
        shares = dict(zip(own.indices.tolist(), own.data.tolist(), strict=True))
    else:
        if algorithm.abilities.disjoint:
            rows = [home] if table["size"][home] > 1 else []
        else:
            listed = np.flatnonzero(table["size"] > 1).tolist()
            rows = [row for row in listed if slot in algorithm.members(row)]
        shares = {row: 1 / len(rows) for row in rows}
    ranked = sorted(shares, key=lambda row: (row != home, -shares[row], ids.item(row)))
    return {ids.item(row): shares[row] for row in ranked}


def degrees_by_cluster(algorithm: Grouping, ids: Sequence[str], table: Array) -> dict[int, dict[str, float]]:
    """By the snippets' `ids`, highest first and then in order of arrival. Most algorithms have none."""
    if (degrees := algorithm.degrees()) is None:
        return {}
    entries, found = degrees.tocoo(), defaultdict[int, dict[str, float]](dict)
    order = np.lexsort((algorithm.corpus.snippets.rows["order"][entries.row], -entries.data))
    columns = table["id"][entries.col], entries.row, entries.data
    for cluster_id, slot, degree in zip(*(column[order].tolist() for column in columns), strict=True):
        found[cluster_id][ids[slot]] = degree
    return found
