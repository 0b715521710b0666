"""Users' corrections to one algorithm's clusters."""

from typing import Any

import numpy as np

from streamclust.core.batch import require_incremental
from streamclust.core.engine.clustering import Clustering, no_such_cluster
from streamclust.core.engine.fixing import BY_EDIT, Fixed
from streamclust.core.engine.suggestions import Suggestion
from streamclust.core.kernels.tables import NONE
from streamclust.core.labels.board import doubt_labels, new_board, new_id
from streamclust.core.online.partition import Partition
from streamclust.core.records import Edit
from streamclust.errors import InputError

MAX_LABEL_LENGTH = 200


def load_edit_kernels(clustering: Clustering) -> None:
    """So that the first edit does not stall a stream while they load or compile."""
    doubt_labels(new_board(), b"", 0)
    if editor := clustering.algorithm.editor:
        editor.load_regrouping()


def apply_edit(clustering: Clustering, edit: Edit) -> int:
    """Make an edit, or refuse it whole; return the id of the cluster that it results in."""
    require_incremental([clustering.name], "keep edits")
    if edit.cluster is None:
        raise InputError(f"To {edit.action}, name a cluster.")
    row, editor = clustering.row_of(edit.cluster), clustering.algorithm.editor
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
    elif not editor:
        clustering.require_words(f"{edit.action} clusters by hand")
        raise InputError(f"{clustering.name} cannot {edit.action} by hand. Use hybrid, or rename or mute.")
    elif edit.action == "merge":
        row = _merge(clustering, editor, row, clustering.row_of(edit.other or 0))
    else:
        slots = [clustering.window.slot_of(id) for id in dict.fromkeys(edit.snippets)]
        if not slots or any(editor.home(slot) == NONE for slot in slots):
            raise InputError(f"To {edit.action}, name one or more snippets that have content words.")
        if edit.action == "split":
            row = _split(editor, row, slots)
        else:
            editor.pin(editor.regroup(slots, row), slots)
    if editor:
        editor.pin(row, [])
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
    if clustering.fixed and cluster in clustering.fixed.labels:
        clustering.fixed.labels[cluster] = ""


def _merge(clustering: Clustering, editor: Partition, row: int, other: int) -> int:
    if other in (NONE, row):
        raise InputError("To merge, name two different clusters that are listed now.")
    larger, smaller = sorted((row, other), key=lambda r: (-len(editor.members(r)), clustering.id_of(r)))
    if name := clustering.names.pop(clustering.id_of(smaller), None):
        clustering.names.setdefault(clustering.id_of(larger), name)
    editor.regroup(editor.members(smaller).tolist(), larger)
    editor.pin(larger, editor.members(larger).tolist())
    return larger


def _split(editor: Partition, row: int, slots: list[int]) -> int:
    """The larger part keeps the id. Returns the other."""
    members, chosen = editor.members(row).tolist(), set(slots)
    if not chosen < set(members):
        raise InputError("To split a cluster, name some of its members, but not all.")
    rest = [slot for slot in members if slot not in chosen]
    smaller, larger = sorted((slots, rest), key=len)
    part = editor.regroup(smaller, id=int(new_id(editor.board)))
    editor.pin(row, larger)
    editor.pin(part, smaller)
    return part


def annotations(clustering: Clustering) -> dict[str, Any]:
    editor, rows = clustering.algorithm.editor, clustering.algorithm.board.clusters.rows
    alive = set(rows["id"].tolist())
    data: dict[str, Any] = {
        "names": sorted([id, name] for id, name in clustering.names.items() if id in alive),
        "muted": sorted(clustering.muted & alive),
    }
    if answers := [[id, *each] for id, each in clustering.suggestions.by_id.items() if not each.failed]:
        data["suggestions"] = answers
    if fixed := clustering.fixed:
        data["fixed"] = [sorted(map(list, fixed.labels.items())), fixed.entered, fixed.new]
    if editor:
        edited, pinned = editor.pinned()
        edited = edited[editor.topics.topics.rows["edited"][edited] & BY_EDIT > 0]
        pinned = pinned[editor.topics.members.rows["pinned"][pinned] & BY_EDIT > 0]
        data["edited"] = sorted(id for id in rows["id"][edited].tolist() if id)
        data["pinned"] = sorted(clustering.window.ids[slot] for slot in pinned)
    return data


def annotate(clustering: Clustering, data: dict[str, Any]) -> None:
    editor = clustering.algorithm.editor
    clustering.names, clustering.muted = dict(data["names"]), set(data["muted"])
    clustering.suggestions.by_id = {id: Suggestion(*rest) for id, *rest in data.get("suggestions", ())}
    if "fixed" in data:
        labels, entered, new = data["fixed"]
        clustering.fixed = Fixed(dict(labels), entered, new)
    if editor:
        slots = clustering.window.slots
        editor.pin(NONE, [slots[id] for id in data["pinned"] if id in slots])  # Some may have expired.
        for row in np.isin(editor.board.clusters.rows["id"], data["edited"]).nonzero()[0].tolist():
            editor.pin(row, [])
    clustering.forget_reads()
