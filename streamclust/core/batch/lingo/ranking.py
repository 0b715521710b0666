"""Phase 5: score the clusters, and merge each into a better one that has most of its snippets."""

import numpy as np
from scipy.sparse import csr_array

from streamclust.core.batch.lingo.induction import LabelCandidates
from streamclust.core.batch.problem import Group, Groups

_OVERLAP = 0.7


def merge_and_rank(labels: LabelCandidates, assigned: csr_array) -> Groups:
    """Best first. A cluster scores its label's score times its size, and needs two snippets."""
    members = assigned.astype(np.int32)
    shared = (members @ members.T).toarray()
    sizes = shared.diagonal()
    merged: dict[int, list[int]] = {}
    for label in np.argsort(-labels.scores * sizes, kind="stable").tolist():
        if sizes[label] > 1:
            leaders = list(merged)
            near = np.flatnonzero(shared[label, leaders] >= _OVERLAP * sizes[label])
            merged.setdefault(leaders[near[0]] if len(near) else label, []).append(label)
    groups, rows_of = [], np.split(members.indices, members.indptr[1:-1])
    for leader, parts in merged.items():
        rows = np.unique(np.concatenate([rows_of[part] for part in parts]))
        widest = max(parts, key=sizes.__getitem__)  # its label is true of the most members
        groups.append(Group(rows, float(labels.scores[leader] * len(rows)), labels.texts[widest]))
    return sorted(groups, key=lambda group: -(group.score or 0))
