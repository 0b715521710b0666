"""Run functions on the shards, wherever those are.

An *address* names a slot of a shard, and a *place* a row of its board. Each is the number within the shard times
the number of shards, plus the shard's own.
"""

import logging
import pickle
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from streamclust.core.kernels.tables import Array
from streamclust.errors import StreamclustError
from streamclust.runtime.scale.parcels import positions
from streamclust.runtime.scale.shard import Shard

ATTEMPTS = 3
Function = Callable[..., Any]
"""It is sent by name, so it has to be at the top of a module or class."""
Arguments = Mapping[int, tuple[object, ...]]
"""By shard."""


class Host:
    """What a worker's process holds. A new process has no shard, and answers None until it is given one."""

    def __init__(self) -> None:
        self.shard: Shard | None = None
        self.warnings: list[str] = []

    def run(self, call: bytes, *parcels: bytes | None) -> bytes | None:
        return self._answer(call, parcels)[0]

    def deal(self, call: bytes, shards: int) -> Sequence[bytes | None]:
        """For a function that returns an answer and a parcel for each shard."""
        answer, parcels = self._answer(call, (), dealing=True)
        return [answer, *parcels] if answer else [None] * (1 + shards)

    def _answer(
        self, call: bytes, parcels: Sequence[bytes | None], dealing: bool = False
    ) -> tuple[bytes | None, list[bytes]]:
        start, function, arguments = pickle.loads(call)
        if start:
            self.shard = None  # so that the two are never in memory together
            self.shard = Shard(*start)
        if None in parcels:  # Their sender has died. What comes later must not be taken before them.
            self.shard = None
        if not self.shard:
            return None, []
        result = function(self.shard, *arguments, *([parcels] if parcels else ()))
        result, dealt = result if dealing else (result, [])
        warnings, self.warnings[:] = self.warnings[:], []
        return pickle.dumps((result, warnings), pickle.HIGHEST_PROTOCOL), dealt


class Workers(Protocol):
    """Each calls its `Host` in the order in which it is asked. A handle stands for bytes that are to come."""

    def __len__(self) -> int: ...

    def run(self, shard: int, call: bytes, parcels: Sequence[Any]) -> Any:
        """`parcels` are handles, or bytes."""

    def deal(self, shard: int, call: bytes) -> Sequence[Any]: ...

    def get(self, handles: Sequence[Any]) -> list[bytes | None]:
        """Wait for them. None stands for an answer that was lost."""


class Dealt(NamedTuple):
    answers: list[Any]
    parcels: list[Sequence[Any]]
    """For each shard, a handle from each."""


class Lost(Exception):
    def __init__(self, shards: list[int]) -> None:
        self.shards = shards


def keeps_ending(shard: int) -> StreamclustError:
    return StreamclustError(
        f"Worker {shard + 1} keeps ending. If it lacks memory, set a smaller --window or use more machines."
    )


class Crew:
    restore: Callable[[list[int]], None]
    """Gives some shards again what they had at their last reports."""

    def __init__(self, workers: Workers) -> None:
        self.workers, self.size = workers, len(workers)
        self._said: set[str] = set()

    def send(
        self,
        shard: int,
        function: Function,
        *arguments: object,
        parcels: Sequence[Any] = (),
        start: object = None,
    ) -> Any:
        """Call `function(shard, *arguments)`, and with `parcels` those last. `start` makes a new `Shard` first."""
        return self.workers.run(shard, _call(start, function, arguments), parcels)

    def deal(
        self, function: Function, arguments: Sequence[tuple[object, ...]], starts: Sequence[object] = ()
    ) -> Dealt:
        """Have every shard make a parcel for each. They go from worker to worker, by `send`."""
        calls = (_call(starts and starts[at], function, own) for at, own in enumerate(arguments))
        answers, *parcels = zip(*(self.workers.deal(*each) for each in enumerate(calls)), strict=True)
        return Dealt(list(answers), list(parcels))

    def receive(self, handles: Sequence[Any]) -> list[Any]:
        """Wait for the answers. `Lost` tells the positions of any that will not come."""
        answers, lost = self._opened(handles)
        if lost:
            raise Lost(lost)
        return answers

    def ask(self, function: Function, arguments: Arguments | Callable[[], Arguments]) -> dict[int, Any]:
        """Of some shards, each with its own arguments. One that has died is restored, and asked again.

        It then has the same slots but other rows, so arguments that go by rows have to be given as a call.
        """
        found: dict[int, Any] = {}
        waiting: list[int] = []
        for _ in range(ATTEMPTS):
            own = arguments() if callable(arguments) else arguments
            waiting = waiting or list(own)
            answers, lost = self._opened([self.send(shard, function, *own[shard]) for shard in waiting])
            found.update(zip(waiting, answers, strict=True))
            if not (waiting := [waiting[at] for at in lost]):
                return found
            self.restore(waiting)
        raise keeps_ending(waiting[0])

    def ask_all(self, function: Function, *arguments: object) -> list[Any]:
        return list(self.ask(function, dict.fromkeys(range(self.size), arguments)).values())

    def split(self, addresses: Array) -> dict[int, Array]:
        """For each shard that has any of these, the positions of its own."""
        return {shard: at for shard, at in enumerate(positions(addresses % self.size, self.size)) if len(at)}

    def ask_owners(self, function: Function, addresses: Array, *arguments: object) -> dict[int, Any]:
        """Each shard that has any of these gets its slots."""
        parts = self.split(addresses)
        return self.ask(
            function, {shard: (addresses[at] // self.size, *arguments) for shard, at in parts.items()}
        )

    def addresses(self, shard: int, slots: Array) -> Array:
        """Or the places of rows. NONE stays so."""
        found: Array = (slots.astype(np.int64) * self.size + shard) * (slots > 0)
        return found

    def _opened(self, handles: Sequence[Any]) -> tuple[list[Any], list[int]]:
        answers, lost = [], []
        for at, data in enumerate(self.workers.get(handles)):
            answer, warnings = pickle.loads(data) if data else (None, ())
            lost += [at] * (not data)
            answers.append(answer)
            for warning in warnings:
                if warning not in self._said:
                    self._said.add(warning)
                    logging.getLogger("streamclust").warning("%s", warning)
        return answers, lost


def _call(start: object, function: Function, arguments: Sequence[object]) -> bytes:
    return pickle.dumps((start, function, arguments), pickle.HIGHEST_PROTOCOL)
