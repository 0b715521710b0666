"""Shards in the driver's own process, for tests and measurements."""

from collections.abc import Sequence

from streamclust.runtime.scale.crew import Host


class LocalWorkers:
    """A handle is the bytes themselves."""

    def __init__(self, count: int) -> None:
        self.hosts = [Host() for _ in range(count)]

    def __len__(self) -> int:
        return len(self.hosts)

    def run(self, shard: int, call: bytes, parcels: Sequence[bytes | None]) -> bytes | None:
        return self.hosts[shard].run(call, *parcels)

    def deal(self, shard: int, call: bytes) -> Sequence[bytes | None]:
        return self.hosts[shard].deal(call, len(self))

    def get(self, handles: Sequence[bytes | None]) -> list[bytes | None]:
        return list(handles)
