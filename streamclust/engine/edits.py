"""Users' corrections to one algorithm's clusters."""

from typing import Any

import numpy as np

from streamclust.batch import require_incremental
from streamclust.engine.clustering import Clustering
from streamclust.errors import InputError, NotFound
from streamclust.kernels.jit import load
from streamclust.kernels.tables import NONE
from streamclust.labels.board import doubt_labels, new_board, new_id
from streamclust.online.partition import Partition
from streamclust.online.regrouping import regroup
from streamclust.records import Edit

MAX_LABEL_LENGTH = 200


def no_such_cluster(cluster_id: int) -> NotFound:
    return NotFound(f"There is no cluster {cluster_id}. It may have merged or expired; list them again.")


def load_edit_kernels(clustering: Clustering) -> None:
    """So that the first edit does not stall a stream while they load or compile."""
    doubt_labels(new_board(), b"", 0)
    if isinstance(algorithm := clustering.algorithm, Partition):
        load(
            regroup, algorithm.topics, algorithm.state.labeller, algorithm.corpus, np.zeros(0, np.int32), 0, 0
        )


def apply_edit(clustering: Clustering, edit: Edit) -> int:
    """Make an edit, or refuse it whole; return the id of the cluster that it results in."""
    require_incremental([clustering.name], "keep edits")
    if edit.cluster is None:
        raise InputError(f"To {edit.action}, name a cluster.")
    row, algorithm = clustering.row_of(edit.cluster), clustering.algorithm
    if row == NONE:
        raise no_such_cluster(edit.cluster)
    if edit.action == "rename":
        _rename(clustering, edit.cluster, " ".join(edit.label.split()))
    elif edit.action == "mute":
        clustering.muted.add(edit.cluster)
    elif edit.action == "unmute":
        clustering.muted.discard(edit.cluster)
    elif edit.action not in ("merge", "split", "move"):
        raise InputError(f"There is no edit {edit.action!r}. Use rename, merge, split, move, mute or unmute.")
    elif not isinstance(algorithm, Partition):
        raise InputError(f"{clustering.name} cannot {edit.action} by hand. Use hybrid, or rename or mute.")
    elif edit.action == "merge":
        row = _merge(clustering, algorithm, row, clustering.row_of(edit.other or 0))
    else:
        slots = [clustering.window.slot_of(id) for id in dict.fromkeys(edit.snippets)]
        if not slots or any(algorithm.home(slot) == NONE for slot in slots):
            raise InputError(f"To {edit.action}, name one or more snippets that have content words.")
        if edit.action == "split":
            row = _split(algorithm, row, slots)
        else:
            algorithm.pin(algorithm.regroup(slots, row), slots)
    if isinstance(algorithm, Partition):
        algorithm.pin(row, [])
    clustering.forget_reads()
    return clustering.id_of(row)


def _rename(clustering: Clustering, cluster: int, label: str) -> None:
    """An empty label gives the naming back to the labeller."""
    if len(label) > MAX_LABEL_LENGTH:
        raise InputError(f"The label is over the limit of {MAX_LABEL_LENGTH} characters. Shorten it.")
    for other, taken in clustering.labels().items():
        if other != cluster and taken.casefold() == label.casefold():
            raise InputError(
                f"Cluster {other} already has the label {label!r}. Merge them, or choose another."
            )
    if label:
        clustering.names[cluster] = label
    else:
        clustering.names.pop(cluster, None)


def _merge(clustering: Clustering, algorithm: Partition, row: int, other: int) -> int:
    if other in (NONE, row):
        raise InputError("To merge, name two different clusters that are listed now.")
    larger, smaller = sorted((row, other), key=lambda r: (-len(algorithm.members(r)), clustering.id_of(r)))
    if name := clustering.names.pop(clustering.id_of(smaller), None):
        clustering.names.setdefault(clustering.id_of(larger), name)
    algorithm.regroup(algorithm.members(smaller).tolist(), larger)
    algorithm.pin(larger, algorithm.members(larger).tolist())
    return larger


def _split(algorithm: Partition, row: int, slots: list[int]) -> int:
    """The larger part keeps the id. Returns the other."""
    members, chosen = algorithm.members(row).tolist(), set(slots)
    if not chosen < set(members):
        raise InputError("To split a cluster, name some of its members, but not all.")
    rest = [slot for slot in members if slot not in chosen]
    smaller, larger = sorted((slots, rest), key=len)
    part = algorithm.regroup(smaller, id=int(new_id(algorithm.board)))
    algorithm.pin(row, larger)
    algorithm.pin(part, smaller)
    return part


def annotations(clustering: Clustering) -> dict[str, Any]:
    algorithm, rows = clustering.algorithm, clustering.algorithm.board.clusters.rows
    alive = set(rows["id"].tolist())
    data: dict[str, Any] = {
        "names": sorted([id, name] for id, name in clustering.names.items() if id in alive),
        "muted": sorted(clustering.muted & alive),
    }
    if isinstance(algorithm, Partition):
        edited = algorithm.topics.topics.rows["edited"][: len(rows)].nonzero()[0]
        data["edited"] = sorted(id for id in rows["id"][edited].tolist() if id)
        pinned = algorithm.topics.members.rows["pinned"].nonzero()[0]
        data["pinned"] = sorted(clustering.window.ids[slot] for slot in pinned)
    return data


def annotate(clustering: Clustering, data: dict[str, Any]) -> None:
    algorithm = clustering.algorithm
    clustering.names, clustering.muted = dict(data["names"]), set(data["muted"])
    if isinstance(algorithm, Partition):
        slots = clustering.window.slots
        algorithm.pin(NONE, [slots[id] for id in data["pinned"] if id in slots])  # Some may have expired.
        for row in np.isin(algorithm.board.clusters.rows["id"], data["edited"]).nonzero()[0].tolist():
            algorithm.pin(row, [])
    clustering.forget_reads()
