"""Between which clusters members have gone, summed from the log."""

from collections import Counter, defaultdict
from collections.abc import Container

from streamclust.core.records import Change


class Flows:
    """Of the members that the `published` clusters had when it was made. It never outgrows the window."""

    def __init__(self, published: Container[int]) -> None:
        self._published = published
        self._arrived: set[str] = set()
        self._moved: dict[str, tuple[int, int]] = {}
        """By snippet id: the cluster that it was in, and the one that it is in."""
        self._together = defaultdict[int, Counter[int]](Counter)
        """By target and then source: how many went in merges, splits and other moves of whole groups."""

    def add(self, changes: list[Change]) -> None:
        arrived, moved, together = self._arrived, self._moved, self._together
        left: dict[str, int] = {}
        for kind, _, source, target, id, members, _, _ in changes:
            if id is None:
                if kind in ("merged", "closed") and (earlier := together.pop(source, None)) and target:
                    together[target].update(earlier)
                if members and source in self._published:
                    together[target][source] += members
            elif kind == "left":
                if id in arrived:
                    arrived.remove(id)
                else:
                    left[id] = moved.pop(id, (source,))[0]
            elif kind == "grew":
                if id in left:  # It was replaced, and to a client it is the same member.
                    moved[id] = left.pop(id), target
                else:
                    arrived.add(id)
            elif id not in arrived:
                moved[id] = moved.get(id, (source,))[0], target

    def counts(self) -> Counter[tuple[int, int]]:
        """By source and target. The members of a merge may have entries of their own too, and count once."""
        groups = {(source, to): n for to, sources in self._together.items() for source, n in sources.items()}
        return Counter(self._moved.values()) | Counter(groups)
