"""Walk a compiled structure's state: nested named tuples of tables, maps and arrays."""

from collections.abc import Iterator
from functools import cached_property

from streamclust.kernels.maps import Map, load_rehash, rehash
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
        self._state = state
        load_rehash()

    @cached_property
    def _containers(self) -> list[Table | Map]:
        return list(containers(self._state))

    def __call__(self) -> None:
        for container in self._containers:
            if container.head[WANTED] > len(container.rows):
                if isinstance(container, Map):
                    rehash(container)
                else:
                    extend(container)
