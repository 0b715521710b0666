"""Take back edits, the latest first, whatever has arrived, expired or been deleted since.

An edit notes what it is about to change by ids, which outlast slots, rows and a rebuild.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple
from zlib import crc32

from streamclust.core.engine.fixing import BY_EDIT
from streamclust.core.engine.relabelling import Label, labels_of, relabel
from streamclust.core.online.editor import Editor
from streamclust.errors import InputError

if TYPE_CHECKING:
    from streamclust.core.engine.clustering import Clustering

MOST_UNDONE = 20
_RANKING = "clarity", "score", "typical"


class Before(NamedTuple):
    """A cluster before an edit."""

    id: int
    name: str
    muted: bool
    edited: bool
    free: list[str]
    """The members that the edit moved or pinned, and that were not pinned until then."""
    pinned: list[str]
    """Those that were."""
    fixed_label: str
    look: list[Any] | None
    """A checksum of all its members, its built-in `Label`, and its `_RANKING`."""


class Step(NamedTuple):
    number: int
    """Counts the edits from 1."""
    action: str
    result: int
    """The id of the cluster that the edit resulted in."""
    clusters: list[Before]
    """The first is the one to show afterwards."""
    parts: list[tuple[int, int]]
    """For a merge, the items of `Holder.clusters`."""


class Steps:
    """The latest edits of one algorithm's clusters."""

    def __init__(self, count: int = 0, saved: Iterable[Sequence[Any]] = ()) -> None:
        self.count = count
        self.steps = [
            Step(number, action, result, [Before(*each) for each in clusters], list(map(tuple, parts)))
            for number, action, result, clusters, parts in saved
        ]

    def add(self, action: str, result: int, clusters: list[Before], parts: dict[int, int]) -> Step:
        self.count += 1
        self.steps.append(Step(self.count, action, result, clusters, list(parts.items())))
        del self.steps[:-MOST_UNDONE]
        return self.steps[-1]

    def snippets(self) -> Iterator[str]:
        return (id for step in self.steps for each in step.clusters for id in each.free + each.pinned)

    def erase(self, held: Collection[str]) -> None:
        """After a deletion, keep no label that a snippet gave, and no id that has left the window."""
        for step in self.steps:
            for at, cluster in enumerate(step.clusters):
                free, pinned = ([id for id in ids if id in held] for ids in (cluster.free, cluster.pinned))
                step.clusters[at] = cluster._replace(free=free, pinned=pinned, fixed_label="", look=None)


def before(clustering: "Clustering", row: int, slots: list[int] | None = None) -> Before:
    """Call it before changing a cluster. `slots` are the members that will be moved or pinned, if any move."""
    id, editor = clustering.id_of(row), clustering.algorithm.editor
    fixed_label = clustering.fixed.labels.get(id, "") if clustering.fixed else ""
    found = Before(id, clustering.names.get(id, ""), id in clustering.muted, False, [], [], fixed_label, None)
    if not editor:
        return found
    for member, flags in zip(clustering.window.ids_of(slots or []), editor.pins[slots or []], strict=True):
        (found.pinned if flags & BY_EDIT else found.free).append(member)
    for label in labels_of(editor.board, [row]) if slots is not None else ():
        ranking = [clustering.table[name][row].tolist() for name in _RANKING]
        found = found._replace(look=[_checksum(clustering, row), list(label), ranking])
    return found._replace(edited=bool(editor.edited[row] & BY_EDIT))


def undo(clustering: "Clustering") -> Step:
    if not clustering.edits.steps:
        raise InputError(
            f"There is nothing to undo. Only the latest {MOST_UNDONE} edits can be, and no deletion."
        )
    step = clustering.edits.steps.pop()
    if editor := clustering.algorithm.editor:
        _put_back(clustering, editor, step)
        _restore_looks(clustering, editor, step)
    clustering.mark(step.result, "", False)
    for cluster in step.clusters:
        clustering.mark(cluster.id, cluster.name, cluster.muted)
        if cluster.fixed_label and clustering.fixed and cluster.id in clustering.fixed.labels:
            clustering.fixed.labels[cluster.id] = cluster.fixed_label
    return step


def _put_back(clustering: "Clustering", editor: Editor, step: Step) -> None:
    clustering.expect(id for each in step.clusters for id in each.free + each.pinned)
    slots, row = clustering.window.slots, clustering.open_row(step.result)
    homes = {slots[id]: each.id for each in step.clusters for id in each.free + each.pinned if id in slots}
    released = [slots[id] for each in step.clusters for id in each.free if id in slots]
    members = editor.members(row).tolist() if row else []
    members.sort(key=clustering.algorithm.corpus.snippets.rows["order"].item)
    later = [slot for slot in members if slot not in homes]
    if step.action == "split":
        homes |= dict.fromkeys(later, step.clusters[0].id)
    elif step.action == "merge":
        holder, earlier = clustering.hold(), dict(step.parts)
        for slot, key in zip(later, holder.keys(step.result, later), strict=True):
            homes[slot] = earlier.get(key, key)
            released += [slot] * (key not in earlier)
        holder.part(step.result, earlier)
    editor.unpin(released)
    returning: dict[int, list[int]] = {
        cluster.id: [] for cluster in step.clusters if cluster.id != step.result
    }
    for slot in members:
        returning.get(homes.get(slot, 0), []).append(slot)
    clustering.regroup({id: own for id, own in returning.items() if own})
    for cluster in step.clusters:
        edited, row = editor.edited, clustering.open_row(cluster.id)
        edited[row] = edited[row] & ~BY_EDIT | BY_EDIT * cluster.edited


def _restore_looks(clustering: "Clustering", editor: Editor, step: Step) -> None:
    """A cluster that has its old members again has its old label and rank."""
    clustering.expect_members(clustering.open_row(cluster.id) for cluster in step.clusters if cluster.look)
    same = {
        row: cluster.look[1:]
        for cluster in step.clusters
        if cluster.look
        and (row := clustering.open_row(cluster.id))
        and cluster.look[0] == _checksum(clustering, row)
    }
    if not same:
        return
    labels = {label.id: label for label in labels_of(editor.board)}
    labels |= {label[0]: Label(*label) for label, _ in same.values()}
    relabel(editor, labels.values())
    for row, (_, ranking) in same.items():
        for name, value in zip(_RANKING, ranking, strict=True):
            clustering.table[name][row] = value


def _checksum(clustering: "Clustering", row: int) -> int:
    ids = sorted(clustering.window.ids_of(clustering.algorithm.members(row).tolist()))
    return crc32("\n".join(ids).encode(errors="surrogatepass"))
