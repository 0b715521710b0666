"""Users' corrections to one algorithm's clusters."""

from typing import Any

import numpy as np

from streamclust.core.batch import require_incremental
from streamclust.core.engine.clustering import Clustering, no_such_cluster
from streamclust.core.engine.fixing import BY_EDIT, Fixed
from streamclust.core.engine.relabelling import load_relabelling
from streamclust.core.engine.suggestions import Suggestion
from streamclust.core.engine.undoing import Before, Step, Steps, before, undo
from streamclust.core.kernels.tables import NONE
from streamclust.core.labels.board import doubt_labels, new_board, new_id
from streamclust.core.online.editor import Editor
from streamclust.core.records import Change, Edit
from streamclust.errors import InputError

MAX_LABEL_LENGTH = 200
_MARKING, _REGROUPING = ("rename", "mute", "unmute"), ("merge", "split", "move")


def load_edit_kernels(clustering: Clustering) -> None:
    """So that the first edit does not stall a stream while they load or compile."""
    doubt_labels(new_board(), b"", 0)
    if partition := clustering.algorithm.partition:
        partition.load_regrouping()
        load_relabelling()
        clustering.hold()


def possible_edits(clustering: Clustering) -> list[str]:
    abilities = clustering.abilities
    return [*_MARKING * abilities.incremental, *_REGROUPING * abilities.regroups, "delete"]


def apply_edit(clustering: Clustering, edit: Edit) -> list[Change]:
    """Make an edit, or refuse it whole. Return a change for each cluster that it concerns, the result last."""
    require_incremental([clustering.name], "keep edits")
    if edit.action == "undo":
        step = undo(clustering)
        ended = step.result if step.action == "split" else 0
        result = step.clusters[0].id
    else:
        step = _make(clustering, edit)
        ended = (
            next(each.id for each in step.clusters if each.id != step.result) if edit.action == "merge" else 0
        )
        result = step.result
    clustering.forget_reads()
    others = [each.id for each in step.clusters if each.id not in (result, ended)]
    changes = [Change("edited", clustering.name, target=id) for id in others]
    return [*changes, Change("edited", clustering.name, ended, result, edit=edit)]


def _make(clustering: Clustering, edit: Edit) -> Step:
    if edit.cluster is None:
        raise InputError(f"To {edit.action}, name a cluster.")
    row, editor, parts = clustering.row_of(edit.cluster), clustering.algorithm.editor, {}
    if row == NONE:
        raise no_such_cluster(edit.cluster)
    if edit.action in _MARKING:
        earlier = [before(clustering, row)]
        if edit.action == "rename":
            _rename(clustering, edit.cluster, " ".join(edit.label.split()))
        else:
            clustering.mark(edit.cluster, earlier[0].name, edit.action == "mute")
    elif edit.action not in _REGROUPING:
        raise InputError(
            f"There is no edit {edit.action!r}. Use {', '.join(_MARKING + _REGROUPING)} or undo."
        )
    elif not editor:
        raise InputError(f"{clustering.name} cannot {edit.action} by hand. Use hybrid, or rename or mute.")
    elif edit.action == "merge":
        other = clustering.row_of(edit.other or 0)
        if other in (NONE, row):
            raise InputError("To merge, name two different clusters that are listed now.")
        parts = clustering.hold().clusters([edit.cluster, clustering.id_of(other)])
        row, earlier = _merge(clustering, editor, [row, other])
    else:
        slots = clustering.window.slots_of(dict.fromkeys(edit.snippets))
        if not slots or any(editor.home(slot) == NONE for slot in slots):
            raise InputError(f"To {edit.action}, name one or more snippets that have content words.")
        row, earlier = (_split if edit.action == "split" else _move)(clustering, editor, row, slots)
    if editor:
        editor.pin(row, [])
    return clustering.edits.add(edit.action, clustering.id_of(row), earlier, parts)


def _rename(clustering: Clustering, cluster: int, label: str) -> None:
    """An empty label gives the naming back to the labeller."""
    if len(label) > MAX_LABEL_LENGTH:
        raise InputError(f"The label is over the limit of {MAX_LABEL_LENGTH} characters. Shorten it.")
    for other, taken in clustering.labels().items():
        if other != cluster and taken.casefold() == label.casefold():
            raise InputError(
                f"Cluster {other} already has the label {label!r}. Merge them, or choose another."
            )
    clustering.mark(cluster, label, cluster in clustering.muted)
    if clustering.fixed and cluster in clustering.fixed.labels:
        clustering.fixed.labels[cluster] = ""


def _merge(clustering: Clustering, editor: Editor, rows: list[int]) -> tuple[int, list[Before]]:
    """The larger keeps its id and any name. Nothing that was listed is hidden, so it is muted only if both were."""
    clustering.expect_members(rows)
    earlier = {row: before(clustering, row, editor.members(row).tolist()) for row in rows}
    larger, smaller = sorted(rows, key=lambda row: (-len(editor.members(row)), earlier[row].id))
    kept, ended = earlier[larger], earlier[smaller]
    clustering.mark(ended.id, "", False)
    clustering.mark(kept.id, kept.name or ended.name, kept.muted and ended.muted)
    clustering.hold().join(rows, kept.id)
    editor.regroup(editor.members(smaller).tolist(), larger)
    editor.pin(larger, editor.members(larger).tolist())
    return larger, list(earlier.values())


def _split(clustering: Clustering, editor: Editor, row: int, slots: list[int]) -> tuple[int, list[Before]]:
    """The larger part keeps the id, and the other is returned. Both are muted if the cluster was.

    A user's name stays with the members that were not chosen, unless they are too few to be listed.
    """
    members, chosen = editor.members(row).tolist(), set(slots)
    if not chosen < set(members):
        raise InputError("To split a cluster, name some of its members, but not all.")
    whole, rest = before(clustering, row, members), [slot for slot in members if slot not in chosen]
    smaller, larger = sorted((slots, rest), key=len)
    part = editor.regroup(smaller, id=int(new_id(editor.board)))
    editor.pin(row, larger)
    editor.pin(part, smaller)
    names = ("", whole.name) if smaller is rest and len(rest) > 1 else (whole.name, "")
    for each, name in zip((row, part), names, strict=True):
        clustering.mark(clustering.id_of(each), name, whole.muted)
    return part, [whole]


def _move(clustering: Clustering, editor: Editor, row: int, slots: list[int]) -> tuple[int, list[Before]]:
    homes: dict[int, list[int]] = {}
    for slot in slots:
        homes.setdefault(editor.home(slot), []).append(slot)
    homes.setdefault(row, [])
    clustering.expect_members(homes)
    earlier = [before(clustering, home, moved) for home, moved in homes.items()]
    editor.pin(editor.regroup(slots, row), slots)
    return row, earlier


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
    if (edits := clustering.edits).count:
        data["undo"] = [edits.count, [step._replace(clusters=step.clusters[:]) for step in edits.steps]]
    if clustering.holder and (parts := clustering.holder.saved()):
        data["parts"] = parts
    if editor:
        edited, pinned = (np.flatnonzero(flags & BY_EDIT) for flags in (editor.edited, editor.pins))
        data["edited"] = sorted(id for id in editor.board.clusters.rows["id"][edited].tolist() if id)
        data["pinned"] = sorted(clustering.window.ids_of(pinned.tolist()))
    return data


def annotate(clustering: Clustering, data: dict[str, Any]) -> None:
    editor = clustering.algorithm.editor
    clustering.names, clustering.muted = dict(data["names"]), set(data["muted"])
    clustering.suggestions.by_id = {id: Suggestion(*rest) for id, *rest in data.get("suggestions", ())}
    if "fixed" in data:
        labels, entered, new = data["fixed"]
        clustering.fixed = Fixed(dict(labels), entered, new)
    clustering.edits = Steps(*data.get("undo", ()))
    if "parts" in data:
        clustering.hold().restore(data["parts"])
    if editor:
        editor.pin(NONE, clustering.window.find(data["pinned"]))  # Some may have expired.
        for row in np.isin(editor.board.clusters.rows["id"], data["edited"]).nonzero()[0].tolist():
            editor.pin(row, [])
    clustering.forget_reads()
