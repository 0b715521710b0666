"""A batch method behind the interface of the incremental algorithms."""

from array import array
from collections.abc import Callable, Sequence
from importlib import import_module

import numpy as np

from streamclust.core.batch import METHODS, require_fit
from streamclust.core.batch.problem import Groups, Matrix, Problem, lengths, pose, sums
from streamclust.core.batch.refining import load_refining
from streamclust.core.config import Settings
from streamclust.core.kernels.jit import kernel, load
from streamclust.core.kernels.maps import crowded, rehash
from streamclust.core.kernels.tables import DONE, LIVE, NONE, STALLED, Array, enlarge
from streamclust.core.labels.board import LABEL_BYTES, Board, ban, new_board, unname
from streamclust.core.labels.labeller import label, new_labeller
from streamclust.core.labels.sample import CANDIDATES
from streamclust.core.online.base import Online, driver
from streamclust.core.records import Abilities
from streamclust.core.text.corpus import Corpus
from streamclust.core.text.pipeline import Probe
from streamclust.core.text.vectors import Vectors, admit, dismiss, new_vectors, tf_idf
from streamclust.core.tuning import NEAR


@kernel
def _add(vectors: Vectors, corpus: Corpus, slot: int) -> int:
    return DONE if admit(vectors, corpus, slot) else STALLED


@kernel
def _remove(vectors: Vectors, corpus: Corpus, slot: int) -> None:
    dismiss(vectors, slot)


@kernel
def _finish(vectors: Vectors, corpus: Corpus, slot: int) -> int:
    return NONE


class BatchRunner(Online):
    """Arrivals are only counted. `refresh` runs the method, and puts its groups on a new board.

    A cluster's row and id are its rank, so that they do not depend on when the clusters were last read.
    """

    _apply = staticmethod(driver(_add, _remove, _finish))
    abilities = Abilities(incremental=False, disjoint=False, regroups=False)

    def __init__(self, name: str, corpus: Corpus, settings: Settings) -> None:
        super().__init__(corpus, settings)
        path, _, function = METHODS[name].target.partition(":")
        module = import_module(path)
        load_refining()
        if hasattr(module, "load_kernels"):
            module.load_kernels(corpus, settings)
        self._name = name
        self._method: Callable[[Problem], Groups] = getattr(module, function)
        self._labeller = new_labeller()
        self._label = load(label, self._labeller, self.board, corpus, self.vectors, 0, 0)
        self._unname = load(unname, self.board, 0)
        self._stale = True

    def _new_state(self) -> Vectors:
        return new_vectors()

    def _parts(self) -> tuple[Board, Vectors]:
        return new_board(), self.state

    def apply(self, steps: "array[int]") -> Sequence[int]:
        self._stale |= bool(steps)
        return super().apply(steps)

    def refresh(self) -> None:
        """Run the method, if the window has changed since it last ran."""
        if not self._stale:
            return
        require_fit([self._name], int(self.vectors.totals[0]["count"]))
        problem = pose(self.corpus, self.vectors, self.settings)
        found = self._method(problem) if len(problem.slots) > 1 else []
        found = [group._replace(rows=np.sort(group.rows)) for group in found if len(group.rows) > 1]
        totals = sums(problem.matrix, [group.rows for group in found])
        sizes = lengths(totals)
        scores = np.array(
            [size if g.score is None else g.score for g, size in zip(found, sizes, strict=True)]
        )
        ranks = np.argsort(-scores, kind="stable")
        self._terms, self._totals, self._lengths = problem.terms, totals[ranks], sizes[ranks]
        self._members = [problem.slots[:0], *(problem.slots[found[rank].rows] for rank in ranks)]
        self._homes = np.zeros(len(self.vectors.vectors.rows), np.int32)
        for row in range(len(found), 0, -1):
            self._homes[self._members[row]] = row
        self._degrees = self._graded(problem, [found[rank].degrees for rank in ranks])
        self._publish(scores[ranks], [found[rank].label for rank in ranks])
        self._stale = False

    def _graded(self, problem: Problem, degrees: list[tuple[Array, Array] | None]) -> Matrix | None:
        given = [pair for pair in degrees if pair is not None]
        if not given:
            return None
        slots = problem.slots[np.concatenate([rows for rows, _ in given])]
        clusters = np.repeat(np.arange(len(given)) + 1, [len(rows) for rows, _ in given])
        values, held = np.concatenate([values for _, values in given]).round(3), self._homes[slots] != NONE
        return Matrix((values[held], (slots[held], clusters[held])), (len(self._homes), len(given) + 1))

    def degrees(self) -> Matrix | None:
        """By slot and then row, if the method has degrees of membership. An unclustered snippet has none."""
        self.refresh()
        return self._degrees

    def _publish(self, scores: Array, labels: list[str | None]) -> None:
        board, listed = new_board(), slice(1, len(self._members))
        board.counters["version"] = self.board.counters["version"]
        self.board, rows = board, board.clusters.rows
        enlarge(rows, len(self._members))
        rows["id"], rows["size"] = range(len(rows)), [len(slots) for slots in self._members]
        rows["score"][listed] = scores
        ban(board, self.settings.banned_labels)
        own = {row: text for row, given in enumerate(labels, 1) if given and (text := _reserve(board, given))}
        if crowded(board.names, 2 * len(rows)):
            rehash(board.names)
        # Largest first, so that no cluster takes its label from one that has been labelled already.
        for row in (np.argsort(-rows["size"][listed], kind="stable") + 1).tolist():
            slots = self._members[row]
            offered = min(len(slots), CANDIDATES)
            self._labeller.candidates[:offered] = slots[np.arange(offered) * len(slots) // offered]
            self._label(self._labeller, board, self.corpus, self.vectors, row, offered)
            if row in own:  # The labeller's choice is only a runner-up, and stays free for others.
                self._unname(board, row)
        for row, text in own.items():
            lines = (text + rows["text"][row].tobytes())[:LABEL_BYTES]
            rows["text"][row] = list(lines[: lines.rindex(b"\n") + 1].ljust(LABEL_BYTES, b"\0"))

    def members(self, row: int) -> Array:
        self.refresh()
        return self._members[row]

    def home(self, slot: int) -> int:
        self.refresh()
        return int(self._homes[slot])

    def homes(self, slots: Array) -> Array:
        self.refresh()
        return self._homes[slots]

    def nearest(self, probe: Probe) -> int:
        self.refresh()
        vector = tf_idf(self.vectors, probe.emphases)
        weights = np.zeros(len(self.vectors.terms.rows))
        weights[list(vector)] = list(vector.values())
        cosines = self._totals @ weights[self._terms] / self._lengths
        return int(cosines.argmax()) + 1 if cosines.max(initial=0) > NEAR else NONE

    def check_invariants(self, slots: list[int]) -> None:
        self.refresh()
        assert self.vectors.totals[0]["count"] == len(slots)
        window = set(slots)
        for row, members in enumerate(self._members[1:], 1):
            assert 2 <= len(set(members.tolist()) & window) == self.board.clusters.rows["size"][row]
            assert all(NONE < self.home(slot) <= row for slot in members), "home is the best cluster"


def _reserve(board: Board, given: str) -> bytes | None:
    """Keep a group's own label from all others. Return its line, or None if it is not to be had."""
    line, before = " ".join(given.split()).encode(errors="replace") + b"\n", board.names.head[LIVE]
    ban(board, (given,))
    return line if board.names.head[LIVE] > before and 1 < len(line) <= LABEL_BYTES else None
