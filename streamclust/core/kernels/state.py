"""Walk a compiled structure's state: nested named tuples of tables, maps and arrays."""

from functools import cached_property

from streamclust.core.kernels.maps import Map, load_rehash, rehash
from streamclust.core.kernels.tables import WANTED, Table, extend


def containers(state: object) -> list[Table | Map]:
    found: list[Table | Map] = []
    parts = [state]
    for part in parts:
        if isinstance(part, tuple):
            if type(part) is Table or type(part) is Map:
                found.append(part)
            else:
                parts += part
    return found


class Grower:
    """Call it when a kernel has returned for lack of room."""

    def __init__(self, state: object) -> None:
        self._state = state
        load_rehash()

    @cached_property
    def _containers(self) -> list[Table | Map]:
        return containers(self._state)

    def __call__(self) -> None:
        for container in self._containers:
            if container.head[WANTED] > len(container.rows):
                if isinstance(container, Map):
                    rehash(container)
                else:
                    extend(container)
