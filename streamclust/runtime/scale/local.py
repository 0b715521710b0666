"""Shards in the driver's own process, for tests and measurements."""

from concurrent.futures import Future

from streamclust.core.config import Settings
from streamclust.runtime.scale.shard import Shard


class LocalWorker:
    def __init__(self, settings: Settings) -> None:
        self.shard = Shard(settings)

    def __call__(self, request: bytes) -> "Future[bytes | None]":
        answer: Future[bytes | None] = Future()
        answer.set_result(self.shard.answer(request))
        return answer
