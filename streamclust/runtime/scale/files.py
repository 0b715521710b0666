"""The driver's side of the shards' files: how far each has got, filling shards from them, and removing old ones."""

import secrets
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from weakref import finalize

from streamclust.core.config import Settings
from streamclust.core.kernels.tables import Array
from streamclust.errors import StreamclustError
from streamclust.runtime.scale import restoring
from streamclust.runtime.scale.crew import ATTEMPTS, Crew, Lost, keeps_ending
from streamclust.runtime.scale.messages import Report
from streamclust.runtime.scale.parcels import divide
from streamclust.runtime.scale.shard import Post, Shard
from streamclust.runtime.storage.shares import Mark, Share, serial_of


class Earlier(NamedTuple):
    """Snippets to start with: in the files of some shards, or else in hand."""

    topics: Array
    """The topic's id for each place of those shards, or for each key of the `share`."""
    folder: Path = Path()
    marks: Sequence[Mark] = ()
    share: Share | None = None
    last_id: int = 0


class ShardFiles:
    def __init__(self, settings: Settings, crew: Crew, folder: Path | None) -> None:
        """Without a `folder`, they are in a temporary one that ends with the run."""
        run, self._crew, self.durable = secrets.token_hex(8), crew, folder is not None
        self.folder = (folder or Path(tempfile.gettempdir(), f"streamclust-{run}")).absolute()
        self._posts = [
            Post(settings, at, crew.size, self.folder, run, self.durable) for at in range(crew.size)
        ]
        self.marks = [Mark(f"{run}-{shard}-0", 0) for shard in range(crew.size)]
        """How far each shard's file had got at its last report."""
        self._swept: list[str] = []
        if not self.durable:
            self._remove_folder = finalize(self, shutil.rmtree, self.folder, ignore_errors=True)

    def fill(self, shards: list[int], earlier: Earlier, *, detailed: bool) -> dict[int, tuple[Report, Array]]:
        """Start these shards afresh. Return each one's report, and the key of each of its summaries."""
        for _ in range(ATTEMPTS):
            try:
                return dict(
                    zip(shards, self._crew.receive(self._start(shards, earlier, detailed)), strict=True)
                )
            except Lost as lost:
                shard = shards[lost.shards[0]]
        raise keeps_ending(shard)

    def _start(self, shards: list[int], earlier: Earlier, detailed: bool) -> list[Any]:
        crew, files = self._crew, (earlier.folder, earlier.marks)
        starts = {shard: (self._posts[shard], serial_of(self.marks[shard])) for shard in shards}
        if earlier.share:
            parcels = divide(earlier.share, crew.size)
            return [crew.send(at, restoring.take_over, [parcels[at]], start=starts[at]) for at in shards]
        if len(earlier.marks) in (0, crew.size):
            return [crew.send(at, restoring.take_back, *files, detailed, start=starts[at]) for at in shards]
        dealt = crew.deal(restoring.hand_out, [files] * crew.size, list(starts.values()))
        return [crew.send(at, restoring.take_over, parcels=dealt.parcels[at]) for at in shards]

    def sweep(self) -> None:
        """Remove the files that `marks` no longer name."""
        if self._swept != (names := [mark.name for mark in self.marks]):
            self._crew.ask_all(Shard.sweep, self.marks[:])
            self._swept = names

    def close(self) -> None:
        """Remove them all, unless they are to last."""
        if not self.durable:
            crew = self._crew
            with suppress(Lost, StreamclustError):
                crew.receive([crew.send(shard, Shard.sweep, None) for shard in range(crew.size)])
            self._remove_folder()
