"""Walk a compiled structure's state: nested named tuples of tables, maps and arrays."""

from collections.abc import Iterator

from streamclust.kernels.maps import Map, new_map, rehash
from streamclust.kernels.tables import WANTED, Table, extend


def containers(state: object) -> Iterator[Table | Map]:
    if isinstance(state, Table | Map):
        yield state
    elif isinstance(state, tuple):
        for part in state:
            yield from containers(part)


class Grower:
    """Call it when a kernel has returned for lack of room."""

    def __init__(self, state: object) -> None:
        self._containers = list(containers(state))
        rehash(new_map(1))  # loads its kernel now, rather than in mid-stream

    def __call__(self) -> None:
        for container in self._containers:
            if container.head[WANTED] > len(container.rows):
                if isinstance(container, Map):
                    rehash(container)
                else:
                    extend(container)
