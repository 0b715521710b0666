"""Fill new shards from saved shares. These run on the workers."""

from collections.abc import Sequence
from pathlib import Path

from streamclust.core.kernels.tables import Array
from streamclust.runtime.scale.arrays import NOTHING, joined
from streamclust.runtime.scale.messages import Report
from streamclust.runtime.scale.parcels import divide
from streamclust.runtime.scale.shard import Shard
from streamclust.runtime.storage.shares import Mark, Share, read_places, unpacked


def take_back(shard: Shard, folder: Path, marks: Sequence[Mark], detailed: bool) -> tuple[Report, Array]:
    """Its own share, in the same slots; or without `marks`, nothing. The keys are the places that it had."""
    slots, share = read_places(folder, marks, shard.post.number) if marks else (None, Share([], NOTHING))
    return shard.adopt(share, slots, detailed=detailed)


def hand_out(shard: Shard, folder: Path, marks: Sequence[Mark]) -> tuple[None, list[bytes]]:
    """Its part of the shares of another number of shards, as parcels for their new owners."""
    numbers = range(shard.post.number, len(marks), shard.post.shards)
    shares = [read_places(folder, marks, number)[1] for number in numbers]
    snippets = [snippet for share in shares for snippet in share.snippets]
    whole = Share(snippets, joined(share.orders for share in shares), joined(share.keys for share in shares))
    return None, divide(whole, shard.post.shards)


def take_over(shard: Shard, parcels: Sequence[bytes]) -> tuple[Report, Array]:
    share = unpacked(parcels)
    return shard.adopt(share.take(share.orders.argsort()))
